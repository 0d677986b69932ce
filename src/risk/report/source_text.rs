//! The text of a source without its layout, from which an origin is made.

use super::sink_text::normalized;
use crate::ir::*;
use crate::risk::code::Code;
use crate::risk::sites::{MatchRef, Sites};

/// Instructions after a source among which the read of its key is looked for.
const LOOKAHEAD: usize = 16;

/// A rule matches `request.args`, and `request.args["a"]` is another input than `request.args["b"]`.
pub(super) fn source_text(code: &Code<'_>, sites: &Sites<'_>, source: MatchRef) -> String {
    let (found, facts, body) = (sites.found(source), code.program.facts(source.0.file), &code.program[source.0]);
    let parameter = body.signature.parameters.iter().find(|parameter| parameter.span == found.span);
    let text = match parameter.and_then(|parameter| parameter.name) {
        Some(name) => facts.names[name].to_owned(),
        None => normalized(facts, found.span),
    };
    match key_read(body, found.at).filter(|_| !text.contains('"')) {
        Some(key) => format!("{text}.{}", &facts.names[key]),
        None => text,
    }
}

/// The first field or constant key that the same expression reads from a value, past calls without arguments.
fn key_read(body: &Function, source: ValueId) -> Option<Name> {
    let constant = |key| if let Op::Constant(Constant::String(name)) = body.op(key) { Some(name) } else { None };
    let start = body.instructions.rows().get(source.index())?.span.start;
    let later = (source.index() + 1..body.instructions.len()).take(LOOKAHEAD).map(ValueId::from_index);
    let (mut value, mut field) = (source, None);
    for at in later.filter(|&at| body.span(at).start == start) {
        match body.op(at) {
            Op::ReadField { object, name } if object == value && field.is_none() => field = Some((at, name)),
            Op::ReadElement { object, key } if object == value => return constant(key),
            Op::Call(call) if field.is_some_and(|(method, _)| method == body.calls[call].callee) => {
                match body.arguments(&body.calls[call]) {
                    [] => (value, field) = (at, None),
                    [first, ..] => return constant(first.value),
                }
            }
            _ => {}
        }
    }
    field.map(|(_, name)| name)
}
