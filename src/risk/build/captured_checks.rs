//! Lets closures see their variables as the checks before them have left them.

use super::Builder;
use super::checks::{Check, Passed, Shown, Subject, variable_expression};
use crate::ir::*;
use crate::risk::graph::*;
use crate::risk::heap::Write;

impl Builder<'_, '_> {
    /// Notes a check of the variable that a value was read from, if closures may read that too.
    pub(super) fn clear_variable(&mut self, mut value: ValueId, check: &Check, shown: &mut Shown) {
        while let Op::Copy { value: earlier, .. } = self.op(value) {
            value = earlier;
        }
        let (Op::Load { variable, .. } | Op::Store { variable, .. }) = self.op(value) else { return };
        let shared = self.own.function.file.with(variable);
        let mut later = self.own.body.instructions.rows()[value.index() + 1..].iter();
        let is_assigned_again = later.any(|it| matches!(it.op, Op::Store { variable: other, .. } if other == variable));
        if !self.code.is_global(shared, self.own.function.file) && !is_assigned_again {
            let subject = self.checks.id(Subject::Expression(variable_expression(variable)));
            self.checks.variables.insert(subject, shared);
            shown.push((subject, check.clone()));
        }
    }

    /// A closure that outlives the function has passed the checks that came before it was made.
    pub(super) fn note_closure(&mut self, closure: FunctionId) {
        if !self.checks.variables.is_empty() {
            self.checks.before_closures.insert(closure, self.checks.passed.clone());
        }
    }

    /// Runs `hand_over` while each variable that has passed a check holds its checked value.
    pub(super) fn with_checked_variables<T>(&mut self, passed: &Passed, hand_over: impl FnOnce(&mut Self) -> T) -> T {
        let checked = self.checks.variables.iter().filter_map(|(id, &variable)| Some((variable, passed.get(id.0)?)));
        let checked: Vec<(VariableRef, &Check)> = checked.collect();
        if checked.is_empty() {
            return hand_over(self);
        }
        let before = self.heap.state().clone();
        for (variable, check) in checked {
            let (scope, key) = (self.heap.scope_of(variable).into(), Key::capture(variable));
            let value = self.heap.read(&scope, key);
            let value = self.after(check, value);
            self.heap.write(&scope, key, &value, Write::Replace);
        }
        let result = hand_over(self);
        self.heap.set_state(before);
        result
    }
}
