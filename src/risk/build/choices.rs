//! A value that one branch chose is the same choice wherever that condition is tested again.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Builder;
use super::checks::{Shown, Subject};
use crate::ir::*;
use crate::risk::heap::Value;
use crate::risk::limits::MAX_LOOKUP_DEPTH;
use crate::risk::marks::Marks;

/// What a branch tests, in a form that is equal wherever it is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Test {
    Truthy(ValueId),
    Equal(ValueId, Constant),
}

#[derive(Default)]
pub(super) struct Choices<'a> {
    /// For each phi that a single test decides, what it is when the test fails and when it holds.
    by_phi: FxHashMap<ValueId, (Test, [Value<'a>; 2])>,
    tests: FxHashSet<Test>,
}

impl<'a> Builder<'a, '_> {
    /// Notes the test that decides the current phi, if there is just one.
    pub(super) fn note_choice(&mut self, inputs: &[Value<'a>]) {
        let ([first, second], &[one, other]) = (inputs, self.own.body.predecessors(self.control.block)) else { return };
        let branches = self.branch_before(one).zip(self.branch_before(other));
        let Some(((branch, truth), _)) = branches.filter(|&((branch, truth), opposite)| opposite == (branch, !truth))
        else {
            return;
        };
        let Exit::Branch { condition, .. } = self.own.body.blocks[branch].exit else { return };
        if !first.is_empty() || !second.is_empty() {
            let (test, holds) = self.test(condition, truth);
            let options = if holds { [second, first] } else { [first, second] };
            self.checks.choices.by_phi.insert(self.at, (test, options.map(Value::clone)));
            self.checks.choices.tests.insert(test);
        }
    }

    /// The nearest branch on the only way that leads through `from` to the current block, and its outcome.
    fn branch_before(&self, mut from: BlockId) -> Option<(BlockId, bool)> {
        let (body, mut to) = (self.own.body, self.control.block);
        for _ in 0..MAX_LOOKUP_DEPTH {
            match (body.blocks[from].exit, body.predecessors(from)) {
                _ if self.control.closes_loop(from, to) || body.blocks[from].handler == Some(to) => break,
                (Exit::Branch { then, otherwise, .. }, _) => return (then != otherwise).then_some((from, to == then)),
                (_, &[only]) => (from, to) = (only, from),
                _ => break,
            }
        }
        None
    }

    /// The test behind a condition, and whether it holds when the condition has this truth.
    fn test(&self, mut condition: ValueId, mut truth: bool) -> (Test, bool) {
        while let Op::Unary { operator: Unary::Not, value } = self.op(self.uncopied(condition)) {
            (condition, truth) = (value, !truth);
        }
        let condition = self.uncopied(condition);
        if let Op::Binary { operator: operator @ (Binary::Equal | Binary::NotEqual), left, right } = self.op(condition)
            && let Op::Constant(constant) = self.op(self.uncopied(right))
        {
            return (Test::Equal(self.uncopied(left), constant), truth == (operator == Binary::Equal));
        }
        (Test::Truthy(condition), truth)
    }

    pub(super) fn show_outcome(&mut self, condition: ValueId, truth: bool, shown: &mut Shown) {
        if self.checks.choices.tests.is_empty() {
            return;
        }
        let (test, holds) = self.test(condition, truth);
        // A test of a collection's truth is one of its contents, which may have changed since.
        let may_have_changed = matches!(test, Test::Truthy(value) if self.heap.is_written(&self.values[value]));
        if self.checks.choices.tests.contains(&test) && !may_have_changed {
            shown.push((self.checks.id(Subject::Outcome(test, holds)), self.new_check(condition, Marks::NONE, &[])));
        }
    }

    /// What a phi must be here, if its test has been repeated.
    pub(super) fn chosen(&self, value: ValueId) -> Option<Value<'a>> {
        let (test, options) = self.checks.choices.by_phi.get(&self.uncopied(value))?;
        let holds =
            [false, true].into_iter().find(|&holds| self.checks.get(Subject::Outcome(*test, holds)).is_some())?;
        Some(options[usize::from(holds)].clone())
    }
}
