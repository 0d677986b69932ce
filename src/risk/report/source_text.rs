//! The text of a source without its layout, from which an origin is made.

use super::sink_text::normalized;
use crate::ir::*;
use crate::risk::code::{Code, Spot};
use crate::risk::sites::{MatchRef, Sites};

/// Instructions after a source among which the reads of its keys are looked for.
const LOOKAHEAD: usize = 24;

/// A rule matches `request.args`, and `request.args["a"]` is another input than `request.args["b"]`.
pub(super) fn source_text(code: &Code<'_>, sites: &Sites<'_>, source: MatchRef) -> String {
    let (found, facts, body) = (sites.found(source), code.program.facts(source.0.file), &code.program[source.0]);
    let parameter = body.signature.parameters.iter().find(|parameter| parameter.span == found.span);
    let text = match parameter.and_then(|parameter| parameter.name) {
        Some(name) => facts.names[name].to_owned(),
        None => normalized(facts, found.span),
    };
    let keys = keys_read(code, Spot { function: source.0, value: found.at }, text.contains('"'));
    keys.into_iter().fold(text, |text, key| format!("{text}.{key}"))
}

/// The fields and constant keys that the same expression goes on to read from a value.
fn keys_read<'a>(code: &Code<'a>, source: Spot, has_key: bool) -> Vec<&'a str> {
    let (body, names) = (&code.program[source.function], code.names(source.function.file));
    let constant = |key| code.text_of(code.origin(source.with(key)));
    let later = (source.value.index() + 1..body.instructions.len()).take(LOOKAHEAD).map(ValueId::from_index);
    let (mut value, mut keys) = (source.value, Vec::new());
    let Some(mut span) = body.instructions.rows().get(value.index()).map(|it| it.span) else { return keys };
    for at in later {
        match body.op(at) {
            // `a || b` is a phi, which has no place of its own.
            Op::Phi(operands) if body.operands(operands).contains(&value) => {
                value = at;
                continue;
            }
            _ if !body.span(at).contains(span) => continue,
            Op::Cast { value: inner, .. } | Op::Unary { operator: Unary::Await, value: inner } if inner == value => {}
            Op::ReadField { object, name } if object == value => keys.push(&names[name]),
            Op::ReadElement { object, key } if object == value => keys.extend(constant(key)),
            Op::Call(call) if body.calls[call].callee == value => {
                // The arguments of `split` and the like are no keys, unless the source has none yet.
                let is_lookup = keys.pop() == Some("get") || (keys.is_empty() && !has_key);
                match body.arguments(&body.calls[call]).first() {
                    Some(first) if is_lookup => keys.extend(constant(first.value)),
                    Some(_) => break,
                    None => {}
                }
            }
            _ => continue,
        }
        (value, span) = (at, body.span(at));
    }
    keys
}
