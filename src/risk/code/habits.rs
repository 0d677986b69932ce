//! What every call asks about its targets, kept together so that it need not fetch their code.

use super::uncopied;
use crate::ir::*;
use crate::risk::limits::MAX_ACCESSOR_LENGTH;

#[derive(Clone, Copy)]
pub(in crate::risk) struct Habits {
    pub has_body: bool,
    /// It is inside another function, so it may capture variables.
    pub is_nested: bool,
    /// It is small, and returns an object that others hold too.
    pub gives_alias: bool,
    pub returns_receiver: bool,
}

impl Habits {
    pub(super) fn of(body: &Function) -> Self {
        let results = || {
            body.blocks.rows().iter().filter_map(|block| match block.exit {
                Exit::Return { value, .. } => value,
                _ => None,
            })
        };
        let is_held_elsewhere = |value| match body.op(uncopied(body, value)) {
            Op::Load { .. } | Op::Receiver | Op::ReadField { .. } | Op::ReadElement { .. } | Op::Phi(_) => true,
            _ => matches!(body.op(value), Op::Load { .. }),
        };
        let is_receiver = |value| body.op(uncopied(body, value)) == Op::Receiver;
        Self {
            has_body: !body.blocks.is_empty(),
            is_nested: !matches!(body.parent, None | Some(FunctionId::TOP_LEVEL)),
            gives_alias: body.instructions.len() <= MAX_ACCESSOR_LENGTH && results().any(is_held_elsewhere),
            returns_receiver: !body.is_generator && results().next_back().is_some_and(is_receiver),
        }
    }
}
