//! A value that one branch chose is the same choice wherever that condition is tested again.

use rustc_hash::FxHashMap;

use super::Interpreter;
use super::guards::Shown;
use crate::ir::*;
use crate::risk::code::uncopied;
use crate::risk::domain::*;
use crate::risk::limits::{MAX_GATES_PER_TEST, MAX_LOOKUP_DEPTH};
use crate::risk::marks::Marks;

/// What a branch tests, in a form that is equal wherever it is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Test {
    Truthy(ValueId),
    Equal(ValueId, Constant),
}

/// A phi that may be tainted, and that a single test decides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Gate {
    phi: ValueId,
    /// What the phi is when the test fails, and when it holds.
    choices: [ValueId; 2],
}

pub(super) type Gates = FxHashMap<Test, Vec<Gate>>;

impl Interpreter<'_, '_> {
    /// Notes the test that decides the current phi, if there is just one.
    pub(super) fn note_gate(&mut self, inputs: &[ValueId]) {
        let (&[first, second], &[one, other]) = (inputs, self.body.predecessors(self.block)) else { return };
        let Some(((branch, truth), opposite)) = self.branch_before(one).zip(self.branch_before(other)) else { return };
        let Exit::Branch { condition, .. } = self.body.blocks[branch].exit else { return };
        let (test, holds) = self.test(condition, truth);
        let gate = Gate { phi: self.at, choices: if holds { [second, first] } else { [first, second] } };
        if opposite == (branch, !truth) {
            let gates = self.checks.gates.entry(test).or_default();
            if gates.len() < MAX_GATES_PER_TEST && !gates.contains(&gate) {
                gates.push(gate);
            }
        }
    }

    /// The nearest branch on the only way that leads through `from` to the current block, and its outcome.
    fn branch_before(&self, mut from: BlockId) -> Option<(BlockId, bool)> {
        let mut to = self.block;
        for _ in 0..MAX_LOOKUP_DEPTH {
            match (self.body.blocks[from].exit, self.body.predecessors(from)) {
                _ if from >= to || self.body.blocks[from].handler == Some(to) => break,
                (Exit::Branch { then, otherwise, .. }, _) => return (then != otherwise).then_some((from, to == then)),
                (_, &[only]) => (from, to) = (only, from),
                _ => break,
            }
        }
        None
    }

    /// The test behind a condition, and whether it holds when the condition has this truth.
    fn test(&self, mut condition: ValueId, mut truth: bool) -> (Test, bool) {
        while let Op::Unary { operator: Unary::Not, value } = self.body.op(uncopied(self.body, condition)) {
            (condition, truth) = (value, !truth);
        }
        let condition = uncopied(self.body, condition);
        if let Op::Binary { operator: operator @ (Binary::Equal | Binary::NotEqual), left, right } =
            self.body.op(condition)
            && let Op::Constant(constant) = self.body.op(uncopied(self.body, right))
        {
            return (Test::Equal(uncopied(self.body, left), constant), truth == (operator == Binary::Equal));
        }
        (Test::Truthy(condition), truth)
    }

    /// Each phi that the condition decides is as safe as the choice that it made.
    pub(super) fn show_choices(&mut self, condition: ValueId, truth: bool, shown: &mut Shown) {
        let (test, holds) = self.test(condition, truth);
        // A test of a collection's truth is one of its contents, which may have changed since.
        let is_object = |value| self.values[value].nodes().any(|node| self.object(node).is_some());
        if matches!(test, Test::Truthy(value) if is_object(value)) {
            return;
        }
        for Gate { phi, choices } in self.checks.gates.get(&test).cloned().unwrap_or_default() {
            let data = self.data_in(&self.values[choices[usize::from(holds)]]);
            let marks = data.atoms().iter().fold(Marks::ALL_CLEARED, |marks, atom| marks & atom.marks);
            if marks != Marks::NONE {
                self.clear_value(phi, &[], Fact { marks, check: condition }, shown);
            }
        }
    }
}
