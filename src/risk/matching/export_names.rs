//! The functions that a framework finds by the name under which a file exports them.

use rustc_hash::FxHashMap;

use super::function::FileMatcher;
use super::{Hint, Registration};
use crate::ir::*;
use crate::link::{Meaning, ReferenceKind};
use crate::risk::code::{Code, Operands, Spot};
use crate::risk::limits::{MAX_DERIVATION_DEPTH, MAX_LITERAL_LENGTH, MAX_WRAPPER_TARGETS};
use crate::risk::rules::{FunctionSelector, RuleId, glob_matches};

impl FileMatcher<'_> {
    /// Tells each function that meets the rule's `exportedAs` so, since it may be defined in another file.
    pub(super) fn announce_exports(&mut self, rule: RuleId, selector: &FunctionSelector) {
        let (code, file) = (self.matcher.code, self.function.file);
        for call in selector.exported_as.iter().flat_map(|name| exported_values(code, file, name)) {
            for function in functions_behind(code, call) {
                self.send(function, Hint::HandedOver(function.id, Registration { rule, confidence: 1.0, call }));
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
    let mut search = WrapperSearch { code, found: Vec::new(), visited: FxHashMap::default() };
    search.collect(value, 0);
    search.found
}

struct WrapperSearch<'c, 'a> {
    code: &'c Code<'a>,
    found: Vec<FunctionRef>,
    /// What each call gave at each depth, since many ways may lead to one.
    visited: FxHashMap<(FunctionRef, ValueId, usize), bool>,
}

impl WrapperSearch<'_, '_> {
    /// Returns whether one of the functions behind the value names its arguments.
    fn collect(&mut self, value: Spot, depth: usize) -> bool {
        let (code, origin) = (self.code, self.code.origin(value));
        match code.op(origin) {
            Op::Closure(function) => self.add(origin.function.file.with(function)),
            Op::Call(_) if depth < MAX_DERIVATION_DEPTH => {
                let key = (origin.function, origin.value, depth);
                self.visited.get(&key).copied().unwrap_or_else(|| {
                    let names_arguments = self.collect_from_call(origin, depth + 1);
                    self.visited.insert(key, names_arguments);
                    names_arguments
                })
            }
            // What other callers hand to a wrapper is not behind this value.
            Op::Parameter(_) => false,
            _ => code.links[value.function].meanings(value.value).fold(false, |names, meaning| match meaning {
                Meaning::Function(function) => self.add(function) | names,
                _ => names,
            }),
        }
    }

    fn collect_from_call(&mut self, call: Spot, depth: usize) -> bool {
        let code = self.code;
        let links = code.links[call.function].calls_at(call.value);
        let is_seen = links.first().is_some_and(|link| link.targets.len() <= MAX_WRAPPER_TARGETS);
        let returned = if is_seen { code.returned_by(call) } else { Vec::new() };
        let made = returned.into_iter().filter(|it| matches!(code.op(code.origin(it.0)), Op::Closure(_) | Op::Call(_)));
        made.fold(false, |names, (returned, _)| self.collect(returned, depth) | names) || {
            let arguments = Operands::of(&code.program[call.function], call.value).arguments;
            arguments.iter().fold(false, |names, argument| self.collect(call.with(argument.value), depth) | names)
        }
    }

    fn add(&mut self, function: FunctionRef) -> bool {
        self.found.push(function);
        self.code.program[function].signature.parameters.first().is_some_and(|it| it.kind != ParameterKind::Rest)
    }
}
