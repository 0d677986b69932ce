//! Values that hold no free text, by a type that the compiler enforces.

use crate::ir::*;
use crate::link::evaluate::Evaluator;
use crate::link::value::{Held, Value};
use crate::link::{ExternalName, Segment};

pub(super) fn gives_no_text(evaluator: &mut Evaluator<'_>, at: ValueId) -> bool {
    if !evaluator.concrete(at).iter().any(|&held| is_textless(evaluator, held)) {
        return false;
    }
    // What was seen to flow there proves nothing about what else may.
    let declared = evaluator.declared_values(at);
    let (names, types): (Vec<Held>, Vec<Held>) = declared.iter().partition(|it| matches!(it.value, Value::External(_)));
    match types[..] {
        // Several outside names are guesses at one type.
        [] => names.into_iter().any(|name| is_textless(evaluator, name)),
        _ => types.into_iter().all(|ty| is_textless(evaluator, ty)),
    }
}

fn is_textless(evaluator: &mut Evaluator<'_>, held: Held) -> bool {
    match held.value {
        _ if held.has_flowed => false,
        Value::Instance { class, .. } => is_textless_class(evaluator, class),
        Value::External(name) => evaluator.dialect.textless.contains(&name) || is_made_by_factory(evaluator, name),
        _ => false,
    }
}

/// `UUID.fromString(text)`: where every function belongs to a class, such a class's own give no text either.
fn is_made_by_factory(evaluator: &Evaluator<'_>, result: ExternalName) -> bool {
    let names = &evaluator.world.external;
    let class = || names.parent(names.parent(result).filter(|_| names.last_called(result).is_some())?);
    evaluator.dialect.nominal.is_some() && class().is_some_and(|class| is_textless_outside_class(evaluator, class))
}

fn is_textless_outside_class(evaluator: &Evaluator<'_>, class: ExternalName) -> bool {
    let instance = evaluator.world.external.existing_child(class, &Segment::Call);
    instance.is_some_and(|instance| evaluator.dialect.textless.contains(&instance))
}

fn is_textless_class(evaluator: &mut Evaluator<'_>, class: ClassRef) -> bool {
    let (world, listed) = (evaluator.world, evaluator.dialect.rules.textless_types);
    let declared = &world[class];
    if declared.role == ClassRole::Closed && !world.is_prelude(class.file) {
        let mut lineage = evaluator.self_and_ancestors(class);
        let is_field = |member: &Member| !member.is_static && matches!(member.kind, MemberKind::Field(_));
        if lineage.any(|part| world[part].members.iter().any(is_field)) {
            return false;
        }
        // An enum whose variants carry nothing.
        if declared.supertypes.is_empty() {
            return declared.members.iter().any(|it| it.is_static && matches!(it.kind, MemberKind::Field(_)));
        }
    }
    let builtin = evaluator.self_and_ancestors(class).find(|class| world.is_prelude(class.file));
    let name = builtin.and_then(|class| Some(world.name_of(class.file.with(world[class].definition?))));
    name.is_some_and(|name| listed.contains(&name.text))
}
