//! The functions that a framework finds by the name under which a file exports them.

use super::function::FileMatcher;
use super::{Hint, Registration};
use crate::ir::*;
use crate::link::{Meaning, ReferenceKind};
use crate::risk::code::{Code, Operands, Spot};
use crate::risk::limits::{MAX_DERIVATION_DEPTH, MAX_LITERAL_LENGTH};
use crate::risk::rules::glob_matches;

impl FileMatcher<'_> {
    /// Tells each function which `exportedAs` it meets, since it may be defined in another file.
    pub(super) fn announce_exports(&mut self) {
        let (code, file) = (self.matcher.code, self.function.file);
        for (rule, selector) in self.dialect.export_selectors_for(&self.source.path) {
            for call in selector.exported_as.iter().flat_map(|name| exported_values(code, file, name)) {
                for function in functions_behind(code, call) {
                    self.send(function, Hint::HandedOver(function.id, Registration { rule, confidence: 1.0, call }));
                }
            }
        }
    }
}

/// `wanted` is a glob over an export's name and, after a dot, one over the fields of the literal that it is.
pub(super) fn exported_values(code: &Code<'_>, file: FileId, wanted: &str) -> Vec<Spot> {
    let (name, field) = wanted.split_once('.').map_or((wanted, None), |(name, field)| (name, Some(field)));
    let exports = code.program.facts(file).exports.iter().filter(|it| glob_matches(name, &code.names(file)[it.name]));
    let values = exports.filter_map(|export| value_of(code, file.with(export.variable)));
    match field {
        Some(field) => values.flat_map(|object| fields(code, object, field)).collect(),
        None => values.collect(),
    }
}

fn value_of(code: &Code<'_>, variable: VariableRef) -> Option<Spot> {
    code.stored_value(variable).or_else(|| {
        let mut imports = code.program.facts(variable.file).imports.iter();
        let import = ReferenceKind::Import(imports.find(|it| it.1.variable == Some(variable.id))?.0);
        let targets = code.links.files[variable.file].references.iter().filter(|it| it.kind == import);
        let target = targets.filter_map(|it| it.to).find(|to| to.id != DefinitionId::TOP_LEVEL)?;
        let mut declared = code.program.facts(target.file).variables.iter();
        code.stored_value(target.file.with(declared.find(|it| it.1.definition == Some(target.id))?.0))
    })
}

fn fields(code: &Code<'_>, object: Spot, wanted: &str) -> Vec<Spot> {
    let literal = code.origin_through_helpers(object);
    let (body, names) = (&code.program[literal.function], code.names(literal.function.file));
    let later = body.instructions.rows()[literal.value.index()..].iter().take(MAX_LITERAL_LENGTH);
    let written = later.filter_map(|instruction| match instruction.op {
        Op::WriteField { object, name, value } if object == literal.value && glob_matches(wanted, &names[name]) => {
            Some(literal.with(value))
        }
        _ => None,
    });
    written.collect()
}

/// What runs when the value is called. A wrapper that cannot be seen is taken to pass its arguments on.
pub(super) fn functions_behind(code: &Code<'_>, value: Spot) -> Vec<FunctionRef> {
    let mut found = Vec::new();
    collect(code, value, 0, &mut found);
    found
}

fn collect(code: &Code<'_>, value: Spot, depth: usize, found: &mut Vec<FunctionRef>) {
    let origin = code.origin(value);
    match code.op(origin) {
        Op::Closure(function) => found.push(origin.function.file.with(function)),
        Op::Call(_) if depth < MAX_DERIVATION_DEPTH => {
            let first = found.len();
            for (returned, _) in code.returned_by(origin) {
                if matches!(code.op(code.origin(returned)), Op::Closure(_) | Op::Call(_)) {
                    collect(code, returned, depth + 1, found);
                }
            }
            let names_its_arguments = |&function: &FunctionRef| {
                code.program[function].signature.parameters.first().is_some_and(|it| it.kind != ParameterKind::Rest)
            };
            if !found[first..].iter().any(names_its_arguments) {
                let arguments = Operands::of(&code.program[origin.function], origin.value).arguments;
                arguments.iter().for_each(|argument| collect(code, origin.with(argument.value), depth + 1, found));
            }
        }
        // What other callers hand to a wrapper is not behind this value.
        Op::Parameter(_) => {}
        _ => found.extend(code.links[value.function].meanings(value.value).filter_map(|meaning| match meaning {
            Meaning::Function(function) => Some(function),
            _ => None,
        })),
    }
}
