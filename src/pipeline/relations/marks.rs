//! What one file shows of classes' ancestors, and of the ways in which outside code may come to use a chunk.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::Numbering;
use super::literals::Literals;
use crate::graph::{Ancestor, Mark, MarkKind, NodeId, Tables};
use crate::ir::*;
use crate::link::{ExternalNames, FileLinks, FunctionLinks, Meaning, Status};

pub(super) fn tables_of(
    file: FileId,
    program: &Program,
    links: &FileLinks,
    outside: &ExternalNames,
    numbering: &Numbering,
) -> Tables {
    let facts = program.facts(file);
    let own = |definition: DefinitionId| numbering.node(file.with(definition));
    let class_node = |class: ClassRef| {
        // A class of a prelude is in no file of the program.
        let definition = program.files.rows().get(class.file.0 as usize)?.facts.classes[class.id].definition?;
        Some(numbering.node(class.file.with(definition)))
    };
    let (mut tables, mut marks) = (Tables::default(), BTreeSet::<(NodeId, MarkKind, String)>::new());
    let with_bases = classes_with_bases(facts);
    for (id, class) in facts.classes.iter() {
        let linked = &links.classes[id];
        if class.role == ClassRole::Extension && class.supertypes.len() > 1 {
            let methods = class.members.iter().filter_map(|member| member.kind.function());
            for method in methods.filter(|&method| links.functions[method].overrides.is_empty()) {
                marks.insert((own(facts.functions[method].definition), MarkKind::OutsideBase, String::new()));
            }
        }
        let Some(node) = class.definition.filter(|_| class.role != ClassRole::Extension).map(own) else { continue };
        let ancestors: Vec<NodeId> = linked.ancestors.iter().filter_map(|&ancestor| class_node(ancestor)).collect();
        tables.ancestors.extend(ancestors.iter().map(|&ancestor| Ancestor { class: node, ancestor }));
        let mut bases: Vec<String> = linked.external_bases.iter().map(|&base| outside.text(base)).collect();
        if bases.is_empty() && ancestors.is_empty() && (with_bases.contains(&id) || !class.supertypes.is_empty()) {
            bases.push(String::new());
        }
        // A mixin's methods serve the bases of the classes that take it in.
        for &marked in ancestors.iter().chain([&node]) {
            marks.extend(bases.iter().map(|base| (marked, MarkKind::OutsideBase, base.clone())));
        }
    }
    let mut escaping = FxHashSet::default();
    for (id, function) in facts.functions.iter() {
        if function.is_internal || function.is_private {
            marks.insert((own(function.definition), MarkKind::Internal, String::new()));
        }
        let linked = &links.functions[id];
        let values = handed_out(function, &Literals::new(function), linked, links);
        let meanings = values.into_iter().flat_map(|(value, _)| linked.meanings(value));
        escaping.extend(meanings.filter_map(|meaning| match meaning {
            Meaning::Instance(class) | Meaning::Class(class) => class_node(class),
            _ => None,
        }));
    }
    marks.extend(escaping.into_iter().map(|node| (node, MarkKind::Escapes, String::new())));
    let for_tests =
        facts.definitions.iter().filter(|(_, it)| facts.test_only.iter().any(|span| span.contains(it.span)));
    marks.extend(for_tests.map(|(id, _)| (own(id), MarkKind::TestOnly, String::new())));
    tables.marks = marks
        .iter()
        .map(|(node, kind, name)| Mark { node: *node, kind: *kind, name: tables.texts.push(name) })
        .collect();
    tables
}

fn classes_with_bases(facts: &FileFacts) -> FxHashSet<ClassId> {
    let functions = facts.functions.rows().iter().filter(|_| !facts.classes.is_empty());
    let with_bases = |instruction: &Instruction| match instruction.op {
        Op::Class { class, bases } if bases.end > bases.start => Some(class),
        _ => None,
    };
    functions.flat_map(|function| function.instructions.rows()).filter_map(with_bases).collect()
}

/// The values that a function gives to outside calls, puts in outside objects, or returns as an outside type, and where.
/// Those that it has put inside such a value count too.
pub(super) fn handed_out(
    function: &Function,
    literals: &Literals<'_>,
    linked: &FunctionLinks,
    links: &FileLinks,
) -> Vec<(ValueId, Span)> {
    let is_outside = |meaning: Meaning| matches!(meaning, Meaning::External(_));
    let mut values = Vec::new();
    for link in linked.calls.iter().filter(|link| matches!(link.status, Status::External | Status::Unresolved)) {
        if let Op::Call(call) = function.op(link.at) {
            values.extend(function.arguments(&function.calls[call]).iter().map(|argument| (argument.value, link.span)));
        }
    }
    for instruction in function.instructions.rows() {
        match instruction.op {
            Op::WriteField { object, value, .. } if linked.meanings(object).any(is_outside) => {
                values.push((value, instruction.span))
            }
            Op::Cast { value, ty } if links.type_named(ty).is_some_and(is_outside) => {
                values.push((value, instruction.span))
            }
            _ => {}
        }
    }
    if function.signature.result.and_then(|ty| links.type_named(ty)).is_some_and(is_outside) {
        values.extend(returned(function));
    }
    values.extend(literals.contents(&values, |_| true));
    values
}

pub(super) fn returned(function: &Function) -> impl Iterator<Item = (ValueId, Span)> {
    function.blocks.rows().iter().filter_map(|block| match block.exit {
        Exit::Return { value, span } => Some((value?, span)),
        _ => None,
    })
}
