//! What declared types say about reads and writes that the instructions themselves cannot.

use super::textless::gives_no_text;
use crate::ir::*;
use crate::link::evaluate::Evaluator;
use crate::link::symbol::Key;
use crate::link::value::Value;
use crate::link::{Binding, Typed};

pub(super) fn of_instruction(evaluator: &mut Evaluator<'_>, at: ValueId) -> Option<Typed> {
    if let Some(binding) = indirect_call(evaluator, at) {
        return Some(Typed::Indirect(binding));
    }
    if let (Some(fields), Op::ReadField { name, .. } | Op::WriteField { name, .. }) =
        (evaluator.dialect.rules.fields_member, evaluator.body.op(at))
        && evaluator.world.key(evaluator.function.file.with(name)).text == fields
    {
        return Some(Typed::Embedded);
    }
    let is_nominal = evaluator.dialect.nominal.is_some();
    if !evaluator.dialect.rules.is_statically_typed && !is_nominal {
        return None;
    }
    match evaluator.body.op(at) {
        Op::ReadField { object, name } | Op::WriteField { object, name, .. }
            if !is_nominal && is_embedded(evaluator, object, evaluator.function.file.with(name)) =>
        {
            Some(Typed::Embedded)
        }
        Op::WriteElement { object, key, .. } if !is_nominal => {
            let field = evaluator.concrete(object).iter().find_map(|&owner| evaluator.field_at(owner, key))?;
            // A tuple struct's fields are read by position too.
            evaluator.world.key(field).text.parse::<u32>().err()?;
            Some(if is_embedded(evaluator, object, field) { Typed::Embedded } else { Typed::Field(field) })
        }
        Op::ReadField { .. }
        | Op::ReadElement { .. }
        | Op::Parameter(_)
        | Op::Call(_)
        | Op::Unary { operator: Unary::Await | Unary::Result(_), .. } => {
            gives_no_text(evaluator, at).then_some(Typed::Number)
        }
        _ => None,
    }
}

fn indirect_call(evaluator: &Evaluator<'_>, at: ValueId) -> Option<Binding> {
    let (body, names) = (evaluator.body, &evaluator.world.facts(evaluator.function.file).names);
    let Op::Call(call) = body.op(at) else { return None };
    let Op::ReadField { name, .. } = body.op(body.calls[call].callee) else { return None };
    let member = evaluator.function_member_named(&names[name]).filter(|&member| member != FunctionMember::Bind)?;
    let arguments_are_packed = member == FunctionMember::Apply;
    (body.arguments(&body.calls[call]).first()?.kind == ArgumentKind::Positional).then_some(Binding {
        receiver_is_first_argument: true,
        arguments_are_packed,
        filled_parameters: 0,
    })
}

/// Only a struct of the repo's counts, since only its fields are known.
fn is_embedded(evaluator: &mut Evaluator<'_>, object: ValueId, field: InFile<Name>) -> bool {
    let (world, name) = (evaluator.world, evaluator.world.key(field));
    let is_that_struct = |class: ClassRef, name: Key<'_>| {
        let declared = &world[class];
        declared.role == ClassRole::Closed
            && declared.members.first().is_some_and(|member| matches!(member.kind, MemberKind::Field(_)))
            && declared.definition.is_some_and(|it| world.name_of(class.file.with(it)).symbol == name.symbol)
    };
    evaluator.concrete(object).iter().any(|owner| match owner.value {
        Value::Instance { class, .. } => evaluator.self_and_ancestors(class).skip(1).any(|it| is_that_struct(it, name)),
        _ => false,
    })
}
