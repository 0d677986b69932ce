//! A function's control-flow graph.
//!
//! Blocks own consecutive runs of instructions, in order. An operand has a lower number than the
//! instruction that uses it, except in a phi. Phis come first in their block.

use rkyv::{Archive, Deserialize, Serialize};

use super::*;

#[derive(Debug, Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Function {
    /// Its own chunk or, for code that has none (a top level, field initializers), the enclosing one.
    pub definition: DefinitionId,
    pub parent: Option<FunctionId>,
    pub receiver: Receiver,
    pub signature: Signature,
    /// The signatures that callers see, where they differ from the implementation's.
    pub overloads: Vec<Signature>,
    pub is_async: bool,
    pub is_generator: bool,
    /// A method that subclasses neither inherit nor override.
    pub is_private: bool,
    /// Its language keeps other packages from calling it.
    pub is_internal: bool,
    /// Empty for a declaration without a body.
    pub blocks: Table<BlockId, Block>,
    pub instructions: Table<ValueId, Instruction>,
    pub calls: Table<CallId, Call>,
    pub(super) operands: Vec<ValueId>,
    pub(super) arguments: Vec<Argument>,
    pub(super) type_arguments: Vec<TypeId>,
    pub(super) predecessors: Vec<BlockId>,
}

/// What [`Op::Receiver`] holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) enum Receiver {
    None,
    Instance(ClassId),
    /// The class itself, as in a class method.
    Class(ClassId),
    /// Whichever object the function is stored on or constructs.
    Dynamic,
}

#[derive(Debug, Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Block {
    pub(super) instructions: Run,
    pub(super) predecessors: Run,
    pub exit: Exit,
    /// Where an exception goes. No variable changes between a point that can throw and the
    /// block's end, so the edge leaves from the end like any other.
    pub handler: Option<BlockId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) enum Exit {
    Goto(BlockId),
    /// On whether `condition` is truthy.
    Branch {
        condition: ValueId,
        then: BlockId,
        otherwise: BlockId,
    },
    /// Either way, on a condition that no value holds: whether an iterator has more.
    Fork(BlockId, BlockId),
    Return {
        value: Option<ValueId>,
        span: Span,
    },
    Throw {
        value: ValueId,
        span: Span,
    },
}

impl Exit {
    #[cfg(any(test, fuzzing))]
    pub(crate) fn operand(mut self) -> Option<ValueId> {
        self.operand_mut().copied()
    }

    pub(super) fn operand_mut(&mut self) -> Option<&mut ValueId> {
        match self {
            Self::Branch { condition: value, .. } | Self::Throw { value, .. } => Some(value),
            Self::Return { value, .. } => value.as_mut(),
            Self::Goto(_) | Self::Fork(..) => None,
        }
    }

    pub(super) fn targets_mut(&mut self) -> [Option<&mut BlockId>; 2] {
        match self {
            Self::Goto(target) => [Some(target), None],
            Self::Branch { then, otherwise, .. } | Self::Fork(then, otherwise) => [Some(then), Some(otherwise)],
            Self::Return { .. } | Self::Throw { .. } => [None, None],
        }
    }
}

impl Block {
    pub(crate) fn values(&self) -> impl DoubleEndedIterator<Item = ValueId> + use<> {
        (self.instructions.start..self.instructions.end).map(ValueId)
    }

    /// The exit's targets, then the handler.
    pub(crate) fn successors(&self) -> impl Iterator<Item = BlockId> + use<> {
        let mut exit = self.exit;
        let [first, second] = exit.targets_mut().map(|target| target.copied());
        [first, second, self.handler].into_iter().flatten()
    }
}

impl Function {
    pub(crate) fn op(&self, value: ValueId) -> Op {
        self.instructions[value].op
    }

    pub(crate) fn span(&self, value: ValueId) -> Span {
        self.instructions[value].span
    }

    pub(crate) fn operands(&self, run: Run) -> &[ValueId] {
        run.of(&self.operands)
    }

    pub(crate) fn arguments(&self, call: &Call) -> &[Argument] {
        call.arguments.of(&self.arguments)
    }

    pub(crate) fn type_arguments(&self, call: &Call) -> &[TypeId] {
        call.type_arguments.of(&self.type_arguments)
    }

    /// In the order of a phi's operands. Code that cannot be reached precedes no code that can.
    pub(crate) fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.blocks[block].predecessors.of(&self.predecessors)
    }

    /// Visits every value that the instruction reads.
    pub(crate) fn for_each_operand(&self, value: ValueId, mut visit: impl FnMut(ValueId)) {
        let mut op = self.op(value);
        op.inline_operands_mut().into_iter().flatten().for_each(|operand| visit(*operand));
        match op {
            Op::Phi(run) | Op::Concat(run) | Op::Unknown(run) | Op::Class { bases: run, .. } => {
                self.operands(run).iter().copied().for_each(visit);
            }
            Op::Call(call) => {
                let call = &self.calls[call];
                let arguments = self.arguments(call).iter().map(|argument| argument.value);
                std::iter::once(call.callee).chain(call.receiver).chain(arguments).for_each(visit);
            }
            _ => {}
        }
    }
}
