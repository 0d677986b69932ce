//! Finds where a handler asks whether its model's own hook was told of errors.
//!
//! The hook puts `true` under a constant key whenever there are errors, and a function of the repo's gives what lies there.

use super::*;
use crate::link::SiteKind;
use crate::risk::code::Operands;
use crate::risk::limits::{MAX_DERIVATION_DEPTH, MAX_LOOKUP_DEPTH};
use crate::risk::matching::{Match, Matched};
use crate::risk::rules::Role;

/// The function's one parameter that is a source, with its index.
pub(in crate::risk) fn bound_parameter<'m>(
    code: &Code<'_>,
    function: FunctionRef,
    matches: impl Iterator<Item = &'m Match>,
) -> Option<(Spot, u32)> {
    let sources =
        matches.filter(|it| it.part == Matched::Instruction && matches!(code.rules[it.rule].role, Role::Source(..)));
    let mut parameters = sources.filter_map(|found| match code.program[function].op(found.at) {
        Op::Parameter(index) => Some((Spot { function, value: found.at }, index)),
        _ => None,
    });
    parameters.next().filter(|first| parameters.all(|other| other.1 == first.1))
}

impl<'a> Schemas<'a> {
    /// The calls whose false result shows the parameter to be valid, each with its validator rule.
    pub(in crate::risk::matching) fn of_flag_tests(
        &'a self,
        parameter: Spot,
        index: u32,
    ) -> Vec<(ValueId, RuleId, Schema)> {
        let (code, mut found) = (self.matcher.code, Vec::new());
        for &(id, rule) in self.flagging.iter().filter(|it| self.matcher.applies(it.0, parameter.function.file)) {
            let (Some(hook), Some(reader)) = (&rule.flagged_by, self.reader(&rule.schema, parameter.function.file))
            else {
                continue;
            };
            let (mut classes, mut keys) = (code.instance_classes(parameter), Vec::new());
            let model = classes.next().filter(|&first| classes.all(|other| other == first));
            for (_, method) in model.into_iter().flat_map(|it| reader.methods_of(it)).filter(|it| it.0 == hook.method) {
                add_flagged_keys(code, method, hook.errors, 0, &mut keys);
            }
            let schema = (!keys.is_empty()).then(|| reader.of_parameter(parameter, index)).flatten();
            let Some(schema) = schema.filter(|it| !it.says_nothing()) else { continue };
            let written =
                code.links[parameter.function].calls.iter().filter(|it| matches!(it.kind, SiteKind::Written(_)));
            let tests = written.filter(|call| {
                code.only_target(call).is_some_and(|callee| keys.iter().any(|key| gives_flag(code, callee, key)))
            });
            found.extend(tests.map(|call| (call.at, id, schema.clone())));
        }
        found
    }
}

/// Follows the one path that the function takes when it is handed errors, as far as nothing else decides it.
fn add_flagged_keys<'a>(code: &Code<'a>, function: FunctionRef, errors: u32, depth: usize, keys: &mut Vec<&'a str>) {
    let body = &code.program[function];
    let at = |value| Spot { function, value };
    let op = |value| body.op(uncopied(body, value));
    let is_errors = |value| op(value) == Op::Parameter(errors);
    let is_count = |value| {
        let call = uncopied(body, value);
        matches!(body.op(call), Op::Call(_)) && {
            let operands = Operands::of(body, call);
            code.callee_name(at(call)).is_some_and(|name| name.eq_ignore_ascii_case("len"))
                && operands.receiver.into_iter().chain(operands.arguments.iter().map(|it| it.value)).any(is_errors)
        }
    };
    let mut next = body.blocks.ids().next().filter(|_| depth < MAX_DERIVATION_DEPTH);
    for _ in 0..MAX_LOOKUP_DEPTH {
        let Some(block) = next.map(|id| &body.blocks[id]) else { return };
        for value in block.values() {
            match body.op(value) {
                Op::WriteElement { key, value, .. } if op(value) == Op::Constant(Constant::Boolean(true)) => {
                    keys.extend(code.constant_text(at(key)));
                }
                Op::Call(_) => {
                    let callee = code.links[function].calls_at(value).first().and_then(|call| code.only_target(call));
                    let handed = Operands::of(body, value).arguments.iter().position(|it| is_errors(it.value));
                    if let Some((callee, index)) = callee.zip(handed) {
                        add_flagged_keys(code, callee, index as u32, depth + 1, keys);
                    }
                }
                _ => {}
            }
        }
        next = match block.exit {
            Exit::Goto(target) => Some(target),
            Exit::Branch { condition, then, otherwise } => match op(condition) {
                Op::Binary { operator, left, right }
                    if is_count(left) && op(right) == Op::Constant(Constant::Integer(0)) =>
                {
                    match operator {
                        Binary::Equal => Some(otherwise),
                        Binary::NotEqual | Binary::Greater => Some(then),
                        _ => None,
                    }
                }
                _ => None,
            },
            _ => None,
        };
    }
}

/// Whether the function returns what lies under the key, whenever something does.
fn gives_flag(code: &Code<'_>, function: FunctionRef, flag: &str) -> bool {
    let body = &code.program[function];
    let op = |value| body.op(uncopied(body, value));
    let is_flag = |value| code.constant_text(Spot { function, value }) == Some(flag);
    let is_read = |value| {
        let read = if let Op::Cast { value, .. } = op(value) { value } else { value };
        matches!(op(read), Op::ReadElement { key, .. } if is_flag(key))
    };
    let is_found = |value| matches!(op(value), Op::Binary { operator: Binary::In, left, .. } if is_flag(left));
    let mut next = body.blocks.ids().next();
    for _ in 0..MAX_LOOKUP_DEPTH {
        next = match next.map(|id| body.blocks[id].exit) {
            Some(Exit::Goto(target)) => Some(target),
            Some(Exit::Branch { condition, then, otherwise }) => match op(condition) {
                Op::Unary { operator: Unary::Not, value } if is_found(value) => Some(otherwise),
                _ => is_found(condition).then_some(then),
            },
            Some(Exit::Return { value: Some(value), .. }) => return is_read(value) || is_found(value),
            _ => return false,
        };
    }
    false
}
