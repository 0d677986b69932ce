//! What depends on all of a class's fields, though it names none: constructors, serializers and their like.
//!
//! Any mention of the class counts, but for two. A function that is only given an instance depends on the fields that it
//! touches, unless it uses the instance whole. And `Color.RED` depends on that constant alone.

use rustc_hash::FxHashSet;

use super::fields::{Fields, calls_by_callee, is_other_member};
use super::marks::handed_out;
use crate::graph::NodeId;
use crate::ir::*;
use crate::link::{Meaning, Status};

/// The places in a file that name a class and depend on no more than the fields that they name.
pub(super) fn narrow_mentions(file: FileId, fields: &Fields<'_>) -> FxHashSet<Span> {
    let (facts, mut spans) = (fields.program.facts(file), FxHashSet::default());
    // A framework may fill a decorated function's parameters, field by field.
    let decorated = facts.decorations.iter().filter_map(|decoration| match decoration.subject {
        Decorated::Function(function) | Decorated::Parameter(function, _) => Some(function),
        Decorated::Class(_) | Decorated::Field(..) => None,
    });
    let decorated: FxHashSet<FunctionId> = decorated.collect();
    for (id, function) in facts.functions.iter() {
        let definition = &facts.definitions[function.definition];
        if matches!(definition.kind, DefinitionKind::Function | DefinitionKind::Method) && !decorated.contains(&id) {
            let mut pending = Vec::from_iter(function.signature.parameters.iter().filter_map(|it| it.ty));
            while let Some(ty) = pending.pop() {
                match &facts.types[ty] {
                    Type::Named { path, .. } => _ = spans.insert(path.span),
                    Type::AnyOf(forms) => pending.extend(forms),
                    _ => {}
                }
            }
        }
        for instruction in function.instructions.rows() {
            if let Op::ReadField { object, name } = instruction.op
                && facts.names[name].starts_with(char::is_uppercase)
                && !fields.of_value(file.with(id), object, &facts.names[name]).is_empty()
            {
                spans.insert(function.span(object));
            }
        }
    }
    // An `impl` names its type for its methods, each of which depends on what it touches.
    for extension in facts.classes.rows().iter().filter(|class| class.role == ClassRole::Extension) {
        if let Some(Type::Named { path, .. }) = extension.supertypes.first().map(|&ty| &facts.types[ty]) {
            spans.insert(path.span);
        }
    }
    spans
}

/// Whether a mention is the receiver's type, in a method that stands apart from its class.
pub(super) fn is_receiver_type(method: &Definition, mention: Span) -> bool {
    method.kind == DefinitionKind::Method && method.qualifier.is_some() && mention.end <= method.name_span.start
}

/// The first place in each chunk that hands an instance of a class to outside code, copies it, goes through its keys, or
/// asks it for a member that the repo does not declare.
pub(super) fn whole_uses(file: FileId, fields: &Fields<'_>) -> Vec<(DefinitionId, Span, NodeId)> {
    let (facts, links) = (fields.program.facts(file), &fields.links.files[file]);
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    for (id, function) in facts.functions.iter() {
        let (linked, calls) = (&links.functions[id], calls_by_callee(function));
        let is_undeclared = |at: ValueId, object: ValueId, name: &str| {
            let is_known = match calls.get(&at) {
                Some(&call) => linked.calls_at(call).first().is_none_or(|link| link.status == Status::Resolved),
                None => is_other_member(linked, at, name),
            };
            !is_known && fields.of_value(file.with(id), object, name).is_empty()
        };
        let opened = function.instructions.iter().filter_map(|(at, instruction)| match instruction.op {
            Op::Merge { from: object, .. }
            | Op::ReadElement { object, .. }
            | Op::Unary { operator: Unary::Key, value: object } => Some((object, instruction.span)),
            Op::ReadField { object, name } if is_undeclared(at, object, &facts.names[name]) => {
                Some((object, instruction.span))
            }
            _ => None,
        });
        for (value, span) in opened.chain(handed_out(function, linked, links)) {
            for meaning in linked.meanings(value) {
                let Meaning::Instance(class) = meaning else { continue };
                let Some(class) = fields.chunk_of(class) else { continue };
                let from = facts.definition_around(span);
                if file.with(from) != class && seen.insert((from, class)) {
                    found.push((from, span, fields.numbering.node(class)));
                }
            }
        }
    }
    found
}
