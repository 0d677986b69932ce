//! Finds where an object is set up: `parser.setFeature(..)`, `res.status(200).type(..)`, `response.type = ..`.

use smallvec::SmallVec;

use crate::ir::*;
use crate::risk::code::{Code, Spot};
use crate::risk::limits::MAX_LOOKUP_DEPTH;

/// The calls and assignments under one of these names, on the object or a part of it, in the
/// functions where it is made and used. An element's assignment goes by its container's name.
pub(super) fn of(code: &Code<'_>, object: Spot, members: &[String]) -> SmallVec<[Spot; 2]> {
    let start = chain(code, object, false).last().map_or(object, |start| code.origin(start));
    let mut found = SmallVec::new();
    for function in [start.function].into_iter().chain((object.function != start.function).then_some(object.function)) {
        let (body, names) = (&code.program[function], code.names(function.file));
        for (value, instruction) in body.instructions.iter() {
            let member = match instruction.op {
                Op::Call(call) => body.op(body.calls[call].callee),
                Op::WriteElement { object, .. } => body.op(object),
                written @ Op::WriteField { .. } => written,
                _ => continue,
            };
            if let Op::ReadField { object, name } | Op::WriteField { object, name, .. } = member
                && members.iter().any(|member| names[name] == **member)
                && chain(code, Spot { function, value: object }, true).any(|link| is_same(code, link, start))
            {
                found.push(Spot { function, value });
            }
        }
    }
    found
}

/// A value, then the receivers that it is written after.
fn chain(code: &Code<'_>, last: Spot, through_fields: bool) -> impl Iterator<Item = Spot> {
    let before = move |&link: &Spot| match code.op(link) {
        Op::Call(call) => code.program[link.function].calls[call].receiver.map(|receiver| link.with(receiver)),
        Op::ReadField { object, .. } if through_fields => Some(link.with(object)),
        _ => None,
    };
    std::iter::successors(Some(last), before).take(MAX_LOOKUP_DEPTH)
}

/// Two reads of one object's field count as the same value.
fn is_same(code: &Code<'_>, mut left: Spot, mut right: Spot) -> bool {
    for _ in 0..MAX_LOOKUP_DEPTH {
        (left, right) = (code.origin(left), code.origin(right));
        match (code.op(left), code.op(right)) {
            (Op::ReadField { object: first, name }, Op::ReadField { object: second, name: other })
                if code.names(left.function.file)[name] == code.names(right.function.file)[other] =>
            {
                (left, right) = (left.with(first), right.with(second));
            }
            _ => break,
        }
    }
    left == right
}

/// Whether a function can get to `later` without passing `step`, exceptions aside.
pub(super) fn can_skip(code: &Code<'_>, step: Spot, later: Spot) -> bool {
    let blocks = &code.program[later.function].blocks;
    let holds = |block: BlockId, spot: Spot| blocks[block].values().any(|value| value == spot.value);
    let mut is_seen: Table<BlockId, bool> = vec![false; blocks.len()].into();
    let mut pending = if step.function == later.function { vec![BlockId::ENTRY] } else { Vec::new() };
    while let Some(block) = pending.pop() {
        if std::mem::replace(&mut is_seen[block], true) || holds(block, step) {
            continue;
        }
        if holds(block, later) {
            return true;
        }
        pending.extend(blocks[block].successors().filter(|&next| Some(next) != blocks[block].handler));
    }
    false
}
