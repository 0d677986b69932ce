//! Where data lands in a builder or a stream that a function writes piece by piece.

use super::Builder;
use crate::ir::*;
use crate::risk::code::Operands;
use crate::risk::limits::MAX_LITERAL_LENGTH;
use crate::risk::rules::{Editing, Role, Root};
use crate::risk::text::Position;

impl Builder<'_, '_> {
    /// Where the writes before the current one have got to.
    pub(super) fn written_so_far(&self) -> Position {
        let Some(writer) = self.writer_of(self.at) else { return Position::SOMEWHERE };
        let is_made_here = matches!(self.op(writer), Op::Call(call) if self.own.body.calls[call].kind == CallKind::New);
        let mut position =
            if is_made_here { self.after_operands(writer, Position::START) } else { Position::SOMEWHERE };
        let first = self.at.index().saturating_sub(MAX_LITERAL_LENGTH);
        if first > writer.index() {
            position = Position::SOMEWHERE.without_quotes();
        }
        let (same, blocks) = (self.expression(writer, 0), self.own.body.blocks.rows());
        let block_of = |at: ValueId| blocks.iter().position(|block| block.values().any(|it| it == at));
        let sure = [Some(self.control.block.index()), block_of(writer)];
        for at in (first..self.at.index()).map(ValueId::from_index) {
            if self.writer_of(at).is_some_and(|other| self.expression(other, 0) == same) {
                let after = self.after_operands(at, position);
                position = if sure.contains(&block_of(at)) { after } else { position.join(after) };
            }
        }
        position
    }

    /// What a call writes to, behind any chain of writes.
    fn writer_of(&self, call: ValueId) -> Option<ValueId> {
        let writes =
            |at| self.rules_at(at).any(|(.., role)| matches!(role, Role::Edit(it) if it.does == Editing::Write));
        let receiver =
            |&at: &ValueId| Some(self.uncopied(writes(at).then(|| Operands::of(self.own.body, at).receiver)??));
        std::iter::successors(Some(call), receiver).skip(1).last()
    }

    fn after_operands(&self, call: ValueId, position: Position) -> Position {
        let first = Operands::of(self.own.body, call).select(&Root::position(0), self.own.names);
        first.iter().fold(position, |position, &written| match self.constant_text(self.spot(written)) {
            Some(text) => position.after(text),
            None => self.values[written].known.after(position),
        })
    }
}
