//! Lends a function roomy vectors while it is written, and leaves it ones of just the right size.

use std::mem::swap;

use crate::ir::*;

#[derive(Default)]
pub(super) struct Buffers {
    blocks: Table<BlockId, Block>,
    instructions: Table<ValueId, Instruction>,
    calls: Table<CallId, Call>,
    arguments: Vec<Argument>,
}

impl Buffers {
    pub(super) fn lend_to(mut self, function: &mut Function) {
        self.swap_with(function);
    }

    pub(super) fn take_back_from(function: &mut Function) -> Self {
        let mut buffers = Self {
            blocks: function.blocks.move_out(),
            instructions: function.instructions.move_out(),
            calls: function.calls.move_out(),
            arguments: function.arguments.to_vec(),
        };
        function.arguments.clear();
        buffers.swap_with(function);
        buffers
    }

    fn swap_with(&mut self, function: &mut Function) {
        swap(&mut self.blocks, &mut function.blocks);
        swap(&mut self.instructions, &mut function.instructions);
        swap(&mut self.calls, &mut function.calls);
        swap(&mut self.arguments, &mut function.arguments);
    }
}
