//! The functions that a call may run when it computes their name: `getattr(self, "on_" + kind)(event)`.

use crate::ir::*;
use crate::link::dispatch::Dispatch;
use crate::link::evaluate::Evaluator;
use crate::link::limits::MAX_COMPUTED_TARGETS;
use crate::link::value::{Held, Value};
use crate::link::world::Module;

/// All that the owner has under a name which fits what the text shows of it.
pub(super) fn targets(evaluator: &mut Evaluator<'_>, dispatch: &Dispatch<'_>, call: &Call) -> Vec<FunctionRef> {
    let Some((owner, name)) = owner_and_name(evaluator, call.callee) else { return Vec::new() };
    if evaluator.values[name].iter().any(|held| matches!(held.value, Value::Text(_) | Value::Integer(_))) {
        return Vec::new();
    }
    let (world, rules) = (evaluator.world, evaluator.dialect.rules);
    let names = &world.facts(evaluator.function.file).names;
    let (start, end) = (affix(evaluator.body, names, name, true), affix(evaluator.body, names, name, false));
    let fits = |name: &str| {
        name.starts_with(start)
            && name.ends_with(end)
            && (!start.is_empty() || !name.starts_with(['_', '#', '[']))
            && !rules.constructors.contains(&name)
    };
    let mut found = Vec::new();
    for held in evaluator.concrete(owner) {
        match held.value {
            Value::Instance { class, .. } | Value::Class(class) if !world.is_prelude(class.file) => {
                let is_exact = matches!(held.value, Value::Instance { is_exact: true, .. });
                let heirs = dispatch.descendants(class).iter().copied().filter(|_| !is_exact);
                for class in [class].into_iter().chain(dispatch.ancestors(class)).chain(heirs) {
                    let members =
                        world[class].members.iter().filter(|it| fits(world.key(class.file.with(it.name)).text));
                    found.extend(members.filter_map(|member| match member.kind {
                        MemberKind::Method(method) => Some(class.file.with(method)),
                        _ => None,
                    }));
                }
            }
            Value::Module(Module::File(file)) => {
                let exports = world.facts(file).exports.iter().filter(|it| it.visibility != Visibility::Incidental);
                for name in exports.map(|export| world.key(file.with(export.name))).filter(|name| fits(name.text)) {
                    found.extend(evaluator.member(held, name).iter().filter_map(function_in));
                }
            }
            _ => {}
        }
    }
    let has_arguments = evaluator.body.arguments(call).iter().any(|it| it.kind == ArgumentKind::Positional);
    found.retain(|&function| {
        function != evaluator.function
            && !world.is_prelude(function.file)
            && (!world.is_test(function.file) || world.is_test(evaluator.function.file))
            && !(has_arguments && world[function].signature.parameters.is_empty())
    });
    // Of so many, a name that shows nothing says too little.
    if found.len() > MAX_COMPUTED_TARGETS && start.is_empty() && end.is_empty() { Vec::new() } else { found }
}

fn function_in(held: &Held) -> Option<FunctionRef> {
    if let Value::Function { function, .. } = held.value { Some(function) } else { None }
}

pub(super) fn uncopied(body: &Function, value: ValueId) -> ValueId {
    match body.op(value) {
        Op::Copy { value, .. }
        | Op::Cast { value, .. }
        | Op::Store { value, .. }
        | Op::Load { known: Some(value), .. } => uncopied(body, value),
        _ => value,
    }
}

fn owner_and_name(evaluator: &Evaluator<'_>, callee: ValueId) -> Option<(ValueId, ValueId)> {
    let (world, body) = (evaluator.world, evaluator.body);
    let read = |value| match body.op(uncopied(body, value)) {
        Op::ReadElement { object, key } if evaluator.dialect.rules.keys_are_fields => {
            // A symbol names one member.
            (!matches!(body.op(key), Op::Load { known: None, .. } | Op::Global(_))).then_some((object, key))
        }
        Op::Call(call) => {
            let [owner, name, ..] = body.arguments(&body.calls[call]) else { return None };
            let reads_member = |held: &Held| {
                let name = match held.value {
                    Value::External(name) => Some(name),
                    Value::Function { function, .. } if world.is_prelude(function.file) => {
                        world.name_of_builtin_function(function)
                    }
                    _ => None,
                };
                name.and_then(|name| evaluator.dialect.intrinsics.get(&name)) == Some(&Intrinsic::ReadMember)
            };
            evaluator.values[body.calls[call].callee].iter().any(reads_member).then_some((owner.value, name.value))
        }
        _ => None,
    };
    match body.op(uncopied(body, callee)) {
        Op::Phi(inputs) => body.operands(inputs).iter().find_map(|&input| read(input)),
        _ => read(callee),
    }
}

/// The constant text that a name starts, or else ends, with.
fn affix<'a>(body: &Function, names: &'a Names, name: ValueId, is_start: bool) -> &'a str {
    let of_format = |format: ValueId| {
        let text = affix(body, names, format, is_start);
        let mut parts = text.split("%s").flat_map(|part| part.split(['{', '}']));
        if is_start { parts.next() } else { parts.last() }.unwrap_or("")
    };
    match body.op(uncopied(body, name)) {
        Op::Constant(Constant::String(text)) => &names[text],
        Op::Binary { operator: Binary::Add, left, right } => {
            affix(body, names, if is_start { left } else { right }, is_start)
        }
        Op::Binary { operator: Binary::Remainder, left, .. } => of_format(left),
        Op::Concat(parts) => {
            let part = if is_start { body.operands(parts).first() } else { body.operands(parts).last() };
            part.map_or("", |&part| affix(body, names, part, is_start))
        }
        Op::Call(call) => match body.op(body.calls[call].callee) {
            Op::ReadField { object, .. } if affix(body, names, object, true).contains('{') => of_format(object),
            _ => "",
        },
        _ => "",
    }
}
