//! What depends on all of a class's fields, though it names none: constructors, serializers and their like.
//!
//! Any mention of the class counts, but for two. A function that is only given an instance depends on the fields that it
//! touches, unless it uses the instance whole. And `Color.RED` depends on that constant alone.

use rustc_hash::FxHashSet;

use super::fields::{Fields, calls_by_callee, is_other_member};
use super::literals::Literals;
use super::marks::{handed_out, returned};
use crate::graph::NodeId;
use crate::ir::*;
use crate::link::{Meaning, ReferenceKind, Slot, Status};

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
            let with_literals = parameters_with_literals(function);
            let given = (0..).zip(&function.signature.parameters).filter(|(at, _)| !with_literals.contains(at));
            spans.extend(given.flat_map(|(_, parameter)| names_in_type(facts, parameter)));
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

/// The places that name the types which a parameter may have, without their arguments.
fn names_in_type(facts: &FileFacts, parameter: &Parameter) -> Vec<Span> {
    let (mut spans, mut pending) = (Vec::new(), Vec::from_iter(parameter.ty));
    while let Some(ty) = pending.pop() {
        match &facts.types[ty] {
            Type::Named { path, .. } => spans.push(path.span),
            Type::AnyOf(forms) => pending.extend(forms),
            _ => {}
        }
    }
    spans
}

/// A default that is a literal makes an instance.
fn parameters_with_literals(function: &Function) -> Vec<u32> {
    let defaulted = |instruction: &Instruction| match instruction.op {
        Op::Binary { operator: Binary::Either, left, right } => match (function.op(left), function.op(right)) {
            (Op::Parameter(at), Op::Allocate(_)) => Some(at),
            _ => None,
        },
        _ => None,
    };
    function.instructions.rows().iter().filter_map(defaulted).collect()
}

/// Whether a mention is the receiver's type, in a method that stands apart from its class.
pub(super) fn is_receiver_type(method: &Definition, mention: Span) -> bool {
    method.kind == DefinitionKind::Method && method.qualifier.is_some() && mention.end <= method.name_span.start
}

/// The first place in each chunk that hands an instance of a class to outside code, copies it, goes through its keys,
/// prints it, compares it, asks it for a member that the repo does not declare, or passes something else for one.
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
        let literals = Literals::new(function);
        let is_plain = |value| !linked.meanings(value).any(|meaning| matches!(meaning, Meaning::Instance(_)));
        let mut values = read_whole(facts, function);
        // A literal that is returned has no type that would lead on from its caller.
        let holders = Vec::from_iter(values.iter().copied().chain(returned(function)));
        values.extend(literals.contents(&holders, is_plain));
        let values = opened.chain(handed_out(function, &literals, linked, links)).chain(values);
        let instances = values.flat_map(|(value, span)| {
            linked.meanings(value).filter_map(move |meaning| match meaning {
                Meaning::Instance(class) => Some((fields.chunk_of(class)?, span)),
                _ => None,
            })
        });
        for (class, span) in instances.chain(structural_arguments(file.with(id), &literals, fields)) {
            let from = facts.definition_around(span);
            if file.with(from) != class && seen.insert((from, class)) {
                found.push((from, span, fields.numbering.node(class)));
            }
        }
    }
    found
}

/// `Color.RED` is one.
fn is_constant(facts: &FileFacts, function: &Function, value: ValueId) -> bool {
    match function.op(value) {
        Op::Constant(_) | Op::Closure(_) => true,
        Op::ReadField { name, .. } => facts.names[name].starts_with(char::is_uppercase),
        _ => false,
    }
}

/// The values that a function formats or compares, by code that may be derived from all of their fields.
fn read_whole(facts: &FileFacts, function: &Function) -> Vec<(ValueId, Span)> {
    let mut values = Vec::new();
    for (at, &Instruction { op, span }) in function.instructions.iter() {
        let is_read = match op {
            Op::Concat(_) | Op::Binary { operator: Binary::Add | Binary::Remainder, .. } => true,
            Op::Binary {
                operator:
                    Binary::Equal
                    | Binary::NotEqual
                    | Binary::Less
                    | Binary::LessOrEqual
                    | Binary::Greater
                    | Binary::GreaterOrEqual,
                left,
                right,
            } => !is_constant(facts, function, left) && !is_constant(facts, function, right),
            _ => false,
        };
        if is_read {
            function.for_each_operand(at, |operand| values.push((operand, span)));
        }
    }
    values
}

/// The types of the parameters that a function fills with values which only have their shape, such as literals.
fn structural_arguments(
    caller: FunctionRef,
    literals: &Literals<'_>,
    fields: &Fields<'_>,
) -> Vec<(DefinitionRef, Span)> {
    let (program, linked, mut found) = (fields.program, &fields.links[caller], Vec::new());
    let (body, names) = (&program[caller], &program.facts(caller.file).names);
    let is_instance = |value: ValueId, of: DefinitionRef| {
        linked.meanings(value).any(|meaning| {
            let Meaning::Instance(class) = meaning else { return false };
            let Some(own) = fields.chunk_of(class) else { return false };
            own == of || fields.links[class].ancestors.iter().any(|&base| fields.chunk_of(base) == Some(of))
        })
    };
    for link in linked.calls.iter().filter(|link| link.status.has_known_targets()) {
        let Op::Call(call) = body.op(link.at) else { continue };
        let arguments = body.arguments(&body.calls[call]);
        for target in &link.targets {
            let file = target.definition.file;
            let Some((source, callee)) = program.files.rows().get(file.index()).zip(target.function) else { continue };
            let (facts, references) = (&source.facts, &fields.links.files[file].references);
            let parameters = &facts.functions[callee].signature.parameters;
            target.binding.for_each_slot((arguments, names), (parameters, &facts.names), |index, _, slot| {
                let (Slot::Parameter(at) | Slot::InRest(at, _) | Slot::InKeywordRest(at, _)) = slot else { return };
                let value = arguments[index].value;
                if is_constant(program.facts(caller.file), body, value) {
                    return;
                }
                for name in names_in_type(facts, &parameters[at as usize]) {
                    let after = &references[references.partition_point(|it| it.span.start < name.start)..];
                    let here = after.iter().take_while(|it| it.span.start < name.end);
                    for ty in here.filter(|it| it.kind == ReferenceKind::Usage).filter_map(|it| it.to) {
                        let is_shaped = match program[ty].kind {
                            DefinitionKind::Type => true,
                            DefinitionKind::Class => literals.is_literal(value),
                            _ => false,
                        };
                        found.extend((is_shaped && !is_instance(value, ty)).then_some((ty, link.span)));
                    }
                }
            });
        }
    }
    found
}
