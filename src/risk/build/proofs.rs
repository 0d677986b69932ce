//! Carries checks across calls: what a function's outcome proves about its inputs.

use super::Builder;
use super::arguments::{Actuals, Given, resolve};
use super::checks::{Check, Passed, Shown, Subject, learn, part_expression, variable_expression};
use crate::ir::*;
use crate::risk::code::Spot;
use crate::risk::graph::*;
use crate::risk::heap::{ObjectId, Value};
use crate::risk::limits::MAX_LOOKUP_DEPTH;
use crate::risk::marks::Marks;
use crate::risk::rules::{Mark, Role};

impl<'a> Builder<'a, '_> {
    /// What returning this value here proves.
    pub(super) fn proofs_at_return(&mut self, value: Option<ValueId>) -> Proofs {
        // A promise that is returned is the caller's to await.
        let is_deferred = value.is_some_and(|value| self.settle_proofs(value)) || self.own.body.is_async;
        let known =
            value.map_or(Some(false), |it| self.values[it].known.truth().or(self.is_something(it).then_some(true)));
        let mut side = |truth: bool| {
            let is_possible = known.is_none_or(|known| known == truth);
            let passed = value.filter(|_| is_possible).map(|value| self.passed_where(value, truth));
            is_possible.then(|| self.proofs_of(passed.as_ref().unwrap_or(&self.checks.passed)))
        };
        let (if_true, if_false, on_return) = (side(true), side(false), Some(self.proofs_of(&self.checks.passed)));
        let viewed = value.filter(|_| known != Some(false)).map(|value| self.viewed_input(value).into_iter().collect());
        Proofs { if_true, if_false, on_return, viewed, is_deferred }
    }

    fn viewed_input(&self, result: ValueId) -> Option<Proof> {
        let views = std::iter::successors(self.view_behind(self.uncopied(result)), |&(value, scope)| {
            self.view_behind(self.uncopied(value)).map(|(viewed, inner)| (viewed, scope & inner))
        });
        let (value, marks) = views.last()?;
        let Subject::Input(object) = self.input_subject(&self.values[value])? else { return None };
        Some(Proof { subject: self.heap.access_path(object)?, marks, references: Vec::new() })
    }

    /// Learns what an asynchronous helper proves, now that its result is awaited. Returns whether it is one.
    pub(super) fn settle_proofs(&mut self, promise: ValueId) -> bool {
        let call = self.uncopied(promise);
        let Some((sides, on_return)) = self.checks.deferred.get(&call).cloned() else { return false };
        learn(&mut self.checks.passed, &on_return);
        self.checks.by_helpers.insert(call, sides);
        true
    }

    fn proofs_of(&self, passed: &Passed) -> Vec<Proof> {
        let mut proofs = Vec::new();
        for &(id, object) in self.checks.inputs.iter().filter(|_| !passed.is_unused()) {
            let Some((check, subject)) = passed.get(id.0).zip(self.heap.access_path(object)) else { continue };
            if matches!(subject.base, Base::Shared(_)) || self.heap.is_changed_after(object, check.writes) {
                continue;
            }
            if check.firm != Marks::NONE {
                proofs.push(Proof { subject: subject.clone(), marks: check.firm, references: Vec::new() });
            }
            if let Some(references) =
                (check.marks != check.firm).then(|| self.outer_references(check, object)).flatten()
            {
                proofs.push(Proof { subject, marks: check.marks, references });
            }
        }
        proofs
    }

    /// Callers judge the references that they can see. One that the function computes counts as fixed,
    /// unless it may come from a source or from the checked input itself.
    fn outer_references(&self, check: &Check, subject: ObjectId) -> Option<Vec<AccessPath>> {
        let (mut outer, mut computed) = (Vec::new(), Vec::new());
        for reference in check.references.iter().map(|&id| &self.checks.references[id]) {
            match &reference.outer {
                Some(paths) => outer.extend(paths.iter().cloned()),
                None => computed.push(reference.node),
            }
        }
        let sources = self.heap.graph.graph.sources.iter().map(|source| source.1);
        let starts = sources.chain(self.heap.initial_if_made(subject));
        (computed.is_empty() || !self.heap.graph.reaches(starts, &computed)).then_some(outer)
    }

    /// Whether the current block returns something that cannot be null: a new error, or a value just found not to be.
    fn is_something(&self, value: ValueId) -> bool {
        let (body, mut block) = (self.own.body, self.control.block);
        let origin = self.code.origin(Spot { function: self.own.function, value });
        let mut matches = self.library.matches.at(origin.function, origin.value);
        let marks_error = |rule| self.code.rules[rule].propagator().is_some_and(|it| it.marks == Some(Mark::Error));
        if self.code.op(origin) == Op::Allocate(Shape::Object) || matches.any(|(_, found)| marks_error(found.rule)) {
            return true;
        }
        // Where no type is declared, a value that is not null may still be falsy.
        for _ in (0..MAX_LOOKUP_DEPTH).filter(|_| body.signature.result.is_some()) {
            let &[from] = body.predecessors(block) else { break };
            if let Exit::Branch { condition, then, .. } = body.blocks[from].exit
                && let Op::Binary { operator, left, right } = body.op(condition)
                && self.uncopied(left) == self.uncopied(value)
                && self.values[right].known == Known::Null
            {
                return (operator == Binary::NotEqual) == (then == block);
            }
            block = from;
        }
        false
    }

    /// Learns what a callee's return proves, and keeps what its result will prove for when that is tested.
    pub(super) fn apply_proofs(
        &mut self,
        proofs: &Proofs,
        given: &[Given<'a>],
        actuals: &Actuals<'a>,
        is_callback: bool,
    ) {
        if !is_callback && !self.checks.passed.is_unused() {
            self.checks.before_calls.insert(self.at, self.checks.passed.clone());
        }
        if proofs.is_deferred && is_callback {
            return;
        }
        let mut of_first_parameter = [None, None];
        let mut side = |proofs: &Option<Vec<Proof>>, mut first: Option<&mut Option<Check>>| {
            let mut shown = Shown::new();
            for proof in proofs.iter().flatten() {
                let references: Vec<Value<'a>> =
                    proof.references.iter().map(|it| resolve(&mut self.heap, given, it)).collect();
                let check = self.new_check(self.at, proof.marks, &references);
                match first.as_mut().filter(|_| is_callback && proof.subject.is(Input::Parameter(0))) {
                    Some(first) => **first = Some(first.take().map_or(check.clone(), |earlier| earlier.and(&check))),
                    None => self.show_proof(&proof.subject, check, given, actuals, &mut shown),
                }
            }
            shown
        };
        let [if_true, if_false] = &mut of_first_parameter;
        let sides = [side(&proofs.if_true, Some(if_true)), side(&proofs.if_false, Some(if_false))];
        if !is_callback {
            let shown = side(&proofs.on_return, None);
            self.note_view(proofs, given, actuals);
            if proofs.is_deferred {
                let shows_anything = sides.iter().chain([&shown]).any(|shown| !shown.is_empty());
                return self.checks.deferred.extend(shows_anything.then_some((self.at, (sides, shown))));
            }
            learn(&mut self.checks.passed, &shown);
        }
        if sides.iter().any(|shown| !shown.is_empty()) {
            self.checks.by_helpers.insert(self.at, sides);
        }
        if of_first_parameter.iter().any(Option::is_some) {
            self.checks.by_callbacks.insert(self.at, of_first_parameter);
        }
    }

    /// A call that `filters` is truthy only if its callback was. Over a constant list, the callback has also run.
    pub(super) fn keep_callback_proofs(&mut self, actuals: &Actuals<'a>, filters: bool) {
        let Some([truthy, falsy]) = self.checks.by_helpers.remove(&self.at) else { return };
        let asks =
            filters || self.rules_at(self.at).any(|(.., role)| matches!(role, Role::Guard(it) if it.is_by_callback));
        if asks && actuals.written.is_some_and(|call| !self.constants_gone_through(self.own.function, call).is_empty())
        {
            self.checks.by_helpers.insert(self.at, [truthy, falsy]);
        } else if filters {
            self.checks.by_helpers.insert(self.at, [truthy, Shown::new()]);
        }
    }

    fn note_view(&mut self, proofs: &Proofs, given: &[Given<'a>], actuals: &Actuals<'a>) {
        if let Some([Proof { subject, marks, .. }]) = proofs.viewed.as_deref()
            && let Some(Given { actual: Some(Input::Parameter(index)), .. }) =
                given.iter().find(|it| subject.is(it.input))
            && actuals.written.is_some()
        {
            self.checks.views.insert(self.at, (actuals.arguments[*index as usize].value, *marks));
        }
    }

    fn show_proof(
        &mut self,
        subject: &AccessPath,
        check: Check,
        given: &[Given<'a>],
        actuals: &Actuals<'a>,
        shown: &mut Shown,
    ) {
        let Some(input) = given.iter().find(|given| subject.base == Base::Input(given.input)) else { return };
        match (input.actual, actuals.written, &subject.keys[..]) {
            (Some(Input::Receiver), Some(Call { receiver: Some(id), .. }), keys) => {
                self.clear_value(*id, keys, check, shown)
            }
            (Some(Input::Parameter(index)), Some(_), keys) => {
                self.clear_value(actuals.arguments[index as usize].value, keys, check, shown);
            }
            // A rest parameter is the list of the arguments from its place on.
            (None, Some(_), []) if self.heap.is_list(&input.value) => {
                let Input::Parameter(first) = input.input else { return };
                let rest = actuals.arguments.iter().skip(first as usize);
                for argument in rest.filter(|it| matches!(it.kind, ArgumentKind::Positional | ArgumentKind::Spread)) {
                    self.clear_value(argument.value, &[], check.clone(), shown);
                }
            }
            (.., [first, keys @ ..]) => {
                let Some(variable) = first.as_capture().filter(|it| it.file == self.own.function.file) else { return };
                let (expression, value) =
                    (part_expression(variable_expression(variable.id), keys), resolve(&mut self.heap, given, subject));
                let subjects = [Subject::Expression(expression)].into_iter().chain(self.input_subject(&value));
                shown.extend(subjects.map(|subject| (self.checks.id(subject), check.clone())));
                if let Some(store) = self.only_store_so_far(variable) {
                    self.clear_value(store, keys, check, shown);
                }
            }
            _ => {}
        }
    }

    fn only_store_so_far(&self, stored: VariableRef) -> Option<ValueId> {
        let is_store = |&at: &ValueId| matches!(self.op(at), Op::Store { variable, .. } if variable == stored.id);
        let mut stores = self.own.body.instructions.ids().take(self.at.index()).filter(is_store);
        stores.next().filter(|_| stores.next().is_none() && self.code.program[stored].owner == self.own.function.id)
    }
}
