//! Goes over a function's instructions, and evaluates those that may give something new.
//!
//! An instruction's values depend only on the cells that it reads and on its operands. So after the
//! first time it runs only when one of those has changed, and the result is that of running them all.

use smallvec::SmallVec;

use super::Evaluator;
use super::kept::Computed;
use crate::ir::*;
use crate::link::cells::{Cells, Stage};
use crate::link::unfolding::Unfolding;
use crate::link::value::{Held, Values};
use crate::link::world::World;

/// The instructions that read a cell which has changed since.
pub(in crate::link) type Stale = SmallVec<[ValueId; 4]>;

/// One for each instruction. Before the pass gets to it, whether it must run; after, whether it changed.
type Flags = Table<ValueId, bool>;

impl<'a> Evaluator<'a> {
    pub(in crate::link) fn run(world: &'a World<'a>, cells: &'a Cells, function: FunctionRef) -> Self {
        Self::new(world, cells, function).run_all()
    }

    /// Evaluates a function with all that folds stand for.
    pub(in crate::link) fn run_unfolded(unfolding: &'a Unfolding<'a>, function: FunctionRef) -> Self {
        Self::new(unfolding.world, unfolding.cells, function).unfolding(unfolding).run_all()
    }

    fn run_all(self) -> Self {
        let mut evaluator = self;
        let instructions = evaluator.body.instructions.len();
        evaluator.values = Computed::new(instructions);
        evaluator.effects.iter_mut().for_each(|effects| effects.reads.reserve(instructions));
        evaluator.settle(vec![true; instructions].into());
        evaluator
    }

    pub(in crate::link) fn update(mut self, stale: &[ValueId]) -> Self {
        let mut flags: Flags = vec![false; self.body.instructions.len()].into();
        stale.iter().for_each(|&at| flags[at] = true);
        self.settle(flags);
        self
    }

    fn settle(&mut self, mut flags: Flags) {
        let mut is_first = true;
        while !self.pass(&mut flags, std::mem::take(&mut is_first)) {
            flags.rows_mut().fill(false);
        }
        if self.effects.is_some() && !self.body.instructions.is_empty() && !self.waits_for(Stage::Flow) {
            self.publish_results();
        }
    }

    /// Returns whether the loops have settled. The first pass takes nothing from their earlier turns.
    fn pass(&mut self, flags: &mut Flags, is_first: bool) -> bool {
        let body = self.body;
        let mut implied_before = std::mem::take(&mut self.implied).into_iter().peekable();
        let (mut loop_phis, mut has_any_changed) = (Vec::new(), false);
        for block in body.blocks.rows() {
            self.recent.forget();
            let mut has_run_in_block = false;
            for at in block.values() {
                let op = body.op(at);
                self.move_to(at);
                let written = self.track_writes(op);
                let must_run = match op {
                    Op::Phi(inputs) if body.operands(inputs).iter().any(|&input| input >= at) => {
                        loop_phis.push((at, inputs));
                        true
                    }
                    _ => {
                        flags[at]
                            || written.is_some_and(|written| flags[written])
                            || (has_run_in_block && self.may_read_recent_write(op))
                            || (has_any_changed && self.has_new_operand(op, flags))
                    }
                };
                while let Some(implied) = implied_before.next_if(|implied| implied.at == at) {
                    self.implied.extend((!must_run).then_some(implied));
                }
                if must_run {
                    let is_loop = loop_phis.last().is_some_and(|phi| phi.0 == at);
                    let values = match (written, op) {
                        (Some(written), _) => self.values.copy(written),
                        (_, Op::Phi(inputs)) if is_loop && !is_first => {
                            self.next_turn(at, inputs).unwrap_or_else(|| self.values.copy(at))
                        }
                        (_, Op::Phi(inputs)) => self.join(inputs, Some(at)),
                        _ if self.waits_for_declarations(op) => Values::default(),
                        _ => self.evaluate(op),
                    };
                    let values = if is_loop { values } else { self.folded(values) };
                    (flags[at], has_run_in_block) = (self.values.set(at, &values), true);
                    has_any_changed |= flags[at];
                }
            }
        }
        loop_phis.into_iter().all(|(at, inputs)| self.next_turn(at, inputs).is_none())
    }

    /// What a loop's variable holds after one more turn, if that is more. It grows as a cell does, so the passes end.
    fn next_turn(&mut self, at: ValueId, inputs: Run) -> Option<Values> {
        let known = self.values.copy(at);
        let news: Values =
            self.join(inputs, None).into_iter().map(Held::stored).filter(|&it| !known.covers(it)).collect();
        if news.is_empty() {
            return None;
        }
        self.move_to(at);
        let grown = self.grown(&known, news);
        (*grown != *known).then_some(grown)
    }

    /// Code that looks past an instruction's own operands must be listed here. A test compares with a whole evaluation.
    fn has_new_operand(&self, op: Op, has_changed: &Flags) -> bool {
        let (body, at) = (self.body, self.at);
        let mut is_new = false;
        let mut note = |operand: ValueId| is_new |= has_changed[operand];
        body.for_each_operand(at, &mut note);
        match op {
            // A call's arguments choose among the overloads of the method that is fetched for it.
            Op::ReadField { .. } | Op::Load { .. } | Op::Global(_) | Op::Import(_) | Op::ReadElement { .. } => {
                if let Some(Op::Call(call)) = body.instructions.rows().get(at.index() + 1).map(|next| next.op) {
                    body.arguments(&body.calls[call]).iter().for_each(|argument| note(argument.value));
                }
            }
            // These look through an operand, at the function that is bound or that gave the results.
            Op::Call(call) => body.for_each_operand(body.calls[call].callee, note),
            Op::Unary { operator: Unary::Result(_), value } => body.for_each_operand(value, note),
            _ => {}
        }
        is_new
    }

    /// Leaves out the inputs from `end` on.
    pub(super) fn join(&self, inputs: Run, end: Option<ValueId>) -> Values {
        let inputs = self.body.operands(inputs);
        // Where a narrowed variable meets its wider self, the narrowing is over.
        let is_narrowing = |input| match self.body.op(input) {
            Op::Cast { value, .. } => match self.body.op(value) {
                Op::Load { known: Some(wider), .. } => inputs.contains(&wider),
                _ => inputs.contains(&value),
            },
            _ => false,
        };
        let mut joined = Values::default();
        for &input in inputs.iter().filter(|&&input| end.is_none_or(|end| input < end) && !is_narrowing(input)) {
            if *joined != self.values[input] {
                joined.merge(&self.values[input], false);
            }
        }
        joined
    }
}
