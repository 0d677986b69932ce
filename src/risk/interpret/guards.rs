//! What a condition shows about the values that it checks.
//!
//! A fact is kept under the value that was checked, under the expression that fetched it, so that
//! fetching it again gives a checked value too, and under the input that it is, for the summary.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::Interpreter;
use super::gates::Gates;
use crate::ir::*;
use crate::risk::code::{Operands, Spot, uncopied};
use crate::risk::domain::*;
use crate::risk::limits::{MAX_DERIVATION_DEPTH, MAX_GUARDED_INPUTS, MAX_LOOKUP_DEPTH};
use crate::risk::marks::Marks;
use crate::risk::rules::{Guard, Mark, Outcome, Role};

/// Facts by subject.
pub(super) type Shown = SmallVec<[(u32, Fact); 4]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Value(ValueId),
    Expression(u64),
    Input(NodeId),
}

#[derive(Default)]
pub(super) struct Checks {
    subjects: FxHashMap<Subject, u32>,
    pub inputs: Vec<(u32, NodeId)>,
    /// What a call of a helper shows when its result is truthy, and when it is falsy.
    pub by_helpers: FxHashMap<ValueId, [Shown; 2]>,
    /// The same for the first parameter of a call's callback.
    pub by_callbacks: FxHashMap<ValueId, [Marks; 2]>,
    pub gates: Gates,
    /// Conditions that may still be looked into for the current branch.
    budget: usize,
}

/// What is known of a call's result.
#[derive(Clone, Copy)]
enum Result {
    Truth(bool),
    /// Which of the sample indexes it may be.
    Among([bool; INDEXES.len()]),
}

const INDEXES: [i64; 4] = [-1, 0, 1, i64::MAX];

impl Result {
    fn is(self, outcome: Outcome) -> bool {
        match (outcome, self) {
            (Outcome::Truthy | Outcome::Falsy, Self::Truth(truth)) => truth == (outcome == Outcome::Truthy),
            (Outcome::Zero, Self::Truth(truth)) => !truth,
            (Outcome::Found, Self::Among([is_missing, ..])) => !is_missing,
            (Outcome::NotFound, Self::Among(possible)) => possible == [true, false, false, false],
            (Outcome::Zero, Self::Among(possible)) => possible == [false, true, false, false],
            _ => false,
        }
    }
}

fn hash(parts: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(parts)
}

impl<'a> Interpreter<'a, '_> {
    /// A value as it is here, after the checks that it has passed.
    pub(super) fn operand(&mut self, id: ValueId) -> Value<'a> {
        let value = self.values[id].clone();
        if self.state.facts.is_unused() || value.is_empty() {
            value
        } else {
            self.after(self.fact_about(id, MAX_DERIVATION_DEPTH), value)
        }
    }

    /// The same for what the current instruction has just fetched.
    pub(super) fn checked_again(&mut self, value: Value<'a>) -> Value<'a> {
        if self.state.facts.is_unused() || value.is_empty() {
            value
        } else {
            self.after(self.fact(Subject::Expression(self.expression(self.at, 0))).map(|it| it.1), value)
        }
    }

    fn fact(&self, subject: Subject) -> Option<(u32, Fact)> {
        let &key = self.checks.subjects.get(&subject)?;
        Some((key, *self.state.facts.get(key)?))
    }

    pub(super) fn fact_in(&self, state: &State<'a>, value: ValueId) -> Option<Fact> {
        state.facts.get(*self.checks.subjects.get(&Subject::Value(value))?).copied()
    }

    /// A value is also as safe as all that it was computed from, even if that was checked only afterwards.
    fn fact_about(&self, value: ValueId, depth: usize) -> Option<Fact> {
        let at = uncopied(self.body, value);
        if let Some((_, fact)) = self.fact(Subject::Value(at)) {
            return Some(fact);
        }
        let parts: SmallVec<[ValueId; 4]> = match self.body.op(at) {
            _ if depth == 0 => return None,
            Op::Concat(parts) => self.body.operands(parts).into(),
            Op::Binary { operator: Binary::Add | Binary::Divide | Binary::Remainder, left, right } => {
                SmallVec::from_slice(&[left, right])
            }
            Op::Call(_) if self.is_plain_outside_call(at) => {
                let operands = Operands::of(self.body, at);
                operands.receiver.into_iter().chain(operands.arguments.iter().map(|it| it.value)).collect()
            }
            _ => return None,
        };
        let mut facts =
            parts.into_iter().filter(|&it| self.holds_taint(&self.values[it])).map(|it| self.fact_about(it, depth - 1));
        let first = facts.next()??;
        let marks = facts.try_fold(first.marks & Marks::ALL_CLEARED, |marks, fact| Some(marks & fact?.marks))?;
        Some(Fact { marks, ..first })
    }

    fn is_plain_outside_call(&self, at: ValueId) -> bool {
        let brings_new_data = |role: &Role| match role {
            Role::Propagator(model) => model.marks == Some(Mark::Decoded),
            _ => matches!(role, Role::Source(..)),
        };
        self.calls.at(at).iter().all(|link| self.code.followed(link).next().is_none())
            && !self.rules_at(at).any(|(.., role)| brings_new_data(role))
    }

    fn after(&mut self, fact: Option<Fact>, value: Value<'a>) -> Value<'a> {
        let Some(fact) = fact else { return value };
        if value.atoms().iter().all(|atom| atom.marks.contains(fact.marks)) {
            return value;
        }
        let value = self.marked(value, fact.marks);
        self.noted_at(value, self.body.span(fact.check), Note::Sanitized(fact.marks))
    }

    pub(super) fn variable_expression(variable: VariableId) -> u64 {
        hash(("variable", variable))
    }

    /// The same for two instructions that fetch the same thing, unless it was written in between.
    fn expression(&self, value: ValueId, depth: usize) -> u64 {
        let value = uncopied(self.body, value);
        let part = |object, key: Key| hash((self.expression(object, depth + 1), key));
        match self.body.op(value) {
            _ if depth >= MAX_LOOKUP_DEPTH => hash(value),
            Op::Load { variable, .. } => Self::variable_expression(variable),
            Op::Global(name) => hash(("global", name)),
            Op::Receiver => hash("receiver"),
            Op::ReadField { object, name } => part(object, Key::name(&self.names[name])),
            Op::ReadElement { object, key } => match self.key(&self.values[object], self.values[key].known) {
                Key::ANY => hash((self.expression(object, depth + 1), uncopied(self.body, key))),
                key => part(object, key),
            },
            Op::Call(call) => {
                let call = &self.body.calls[call];
                let mut arguments = self.body.arguments(call).iter().map(|argument| self.values[argument.value].known);
                let is_lookup = call.receiver.is_some() && matches!(arguments.clone().next(), Some(Known::Text(_)));
                let add = |all, known: Known<'_>| known.is_constant().then(|| hash((all, known)));
                is_lookup
                    .then(|| arguments.try_fold(self.expression(call.callee, depth + 1), add))
                    .flatten()
                    .unwrap_or(hash(value))
            }
            _ => hash(value),
        }
    }

    fn subject(&mut self, subject: Subject) -> u32 {
        let next = self.checks.subjects.len() as u32;
        let key = *self.checks.subjects.entry(subject).or_insert(next);
        if let (Subject::Input(node), true) = (subject, key == next && self.checks.inputs.len() < MAX_GUARDED_INPUTS) {
            self.checks.inputs.push((key, node));
        }
        key
    }

    /// A written field is as safe as what was written, even in data that is tainted all through.
    pub(super) fn overwrite_checks(&mut self, object: ValueId, key: Key, value: &Value<'a>) {
        let is_tracked = |atom: &Atom| atom.node().is_some_and(|node| !self.nodes[node].is_many());
        let is_hidden = self.values[object].atoms().iter().any(|atom| atom.is_live() && !is_tracked(atom));
        if key == Key::ANY || (self.state.facts.is_unused() && !is_hidden) {
            return;
        }
        let expression = hash((self.expression(object, 0), key));
        self.forget_checks_on(expression);
        let marks = self.data_in(value).atoms().iter().fold(Marks::ALL_CLEARED, |marks, atom| marks & atom.marks);
        if is_hidden && marks != Marks::NONE {
            let key = self.subject(Subject::Expression(expression));
            *self.state.facts.slot(key) = Some(Fact { marks, check: self.at });
        }
    }

    pub(super) fn forget_checks_of(&mut self, value: ValueId) {
        self.forget_checks_on(self.expression(value, 0));
        if let Some((key, _)) = self.fact(Subject::Value(uncopied(self.body, value))) {
            *self.state.facts.slot(key) = None;
        }
    }

    pub(super) fn forget_checks_on(&mut self, expression: u64) {
        if let Some((key, _)) = self.fact(Subject::Expression(expression)) {
            *self.state.facts.slot(key) = None;
        }
    }

    pub(super) fn state_where(&mut self, condition: ValueId, truth: bool) -> State<'a> {
        let (mut state, mut shown) = (self.state.clone(), Shown::new());
        self.checks.budget = MAX_LOOKUP_DEPTH * 4;
        self.show_tested(condition, truth, &mut shown);
        self.show_choices(condition, truth, &mut shown);
        learn(&mut state, &shown);
        state
    }

    /// A variable that tests false is empty, so it holds nothing of the sender's.
    fn show_tested(&mut self, value: ValueId, truth: bool, shown: &mut Shown) {
        if !truth && matches!(self.body.op(value), Op::Copy { .. }) && self.values[value].is_live() {
            let subject = self.subject(Subject::Value(uncopied(self.body, value)));
            shown.push((subject, Fact { marks: Marks::ALL_CLEARED, check: value }));
        }
        self.show(value, Result::Truth(truth), shown);
    }

    fn show(&mut self, condition: ValueId, result: Result, shown: &mut Shown) {
        let (at, Some(budget)) = (uncopied(self.body, condition), self.checks.budget.checked_sub(1)) else { return };
        self.checks.budget = budget;
        match (self.body.op(at), result) {
            (Op::Unary { operator: Unary::Not, value }, Result::Truth(truth)) => self.show_tested(value, !truth, shown),
            // `~index` is zero for -1 alone.
            (Op::Unary { operator: Unary::ToNumber, value }, Result::Truth(truth)) => {
                self.show(value, Result::Among(INDEXES.map(|index| (index != -1) == truth)), shown);
            }
            (Op::Binary { operator, left, right }, Result::Truth(truth)) => {
                self.show_comparison(at, operator, [left, right], truth, shown)
            }
            (Op::Phi(inputs), Result::Truth(truth)) => self.show_any(at, self.body.operands(inputs), truth, shown),
            (Op::Call(_), _) => {
                self.show_rules(at, |outcome| result.is(outcome), shown);
                if let (Some(sides), Result::Truth(truth)) = (self.checks.by_helpers.get(&at), result) {
                    shown.extend_from_slice(&sides[usize::from(!truth)]);
                }
            }
            // A further result is an error, and there is none.
            (Op::Unary { operator: Unary::Result(_), value }, Result::Truth(false)) => {
                self.show_rules(value, |outcome| outcome == Outcome::Falsy, shown);
            }
            // `if (TABLE[name])` finds the name among the table's keys.
            (Op::ReadElement { object, key }, Result::Truth(true)) if self.is_fixed_for(object, key) => {
                self.clear_value(key, &[], Fact { marks: Marks::ALL_CLEARED, check: at }, shown);
            }
            _ => {}
        }
    }

    fn show_comparison(
        &mut self,
        at: ValueId,
        operator: Binary,
        [left, right]: [ValueId; 2],
        truth: bool,
        shown: &mut Shown,
    ) {
        let holds = truth != (operator == Binary::NotEqual);
        let fact = Fact { marks: Marks::ALL_CLEARED, check: at };
        self.show_rules(at, |outcome| Result::Truth(holds).is(outcome), shown);
        if operator == Binary::In && holds && self.is_fixed_for(right, left) {
            self.clear_value(left, &[], fact, shown);
        }
        let is_equality = matches!(operator, Binary::Equal | Binary::NotEqual);
        for (value, other, is_left) in [(left, right, true), (right, left, false)] {
            match self.values[other].known {
                Known::Boolean(expected) if is_equality => self.show(value, Result::Truth(holds == expected), shown),
                Known::Null if is_equality => self.show(value, Result::Truth(!holds), shown),
                Known::Integer(number) => {
                    let compare =
                        |index: i64| compare(operator, if is_left { index.cmp(&number) } else { number.cmp(&index) });
                    self.show(
                        value,
                        Result::Among(INDEXES.map(|index| compare(index).is_none_or(|it| it == truth))),
                        shown,
                    );
                }
                _ => {}
            }
            if is_equality && holds && self.is_fixed_for(other, value) {
                self.clear_value(value, &[], fact, shown);
            }
        }
    }

    /// What holds on every path that can give a phi this truth.
    fn show_any(&mut self, phi: ValueId, inputs: &[ValueId], truth: bool, shown: &mut Shown) {
        let Some(&block) = self.flow.phi_blocks.get(&phi) else { return };
        let mut common: Option<Shown> = None;
        for (position, (&input, &from)) in inputs.iter().zip(self.body.predecessors(block)).enumerate() {
            let Some(state) = self.flow.incoming(block).get(position).cloned().flatten() else { continue };
            if self.values[input].known.truth().or(self.truth_on_edge(input, from, block)) == Some(!truth) {
                continue;
            }
            let mut here = Shown::new();
            state.facts.differences(&self.state.facts, |key, fact, _| here.extend(fact.map(|&fact| (key, fact))));
            self.show_tested(input, truth, &mut here);
            let marks_here =
                |key| here.iter().filter(|it| it.0 == key).fold(Marks::NONE, |marks, it| marks | it.1.marks);
            let shared = |earlier: Shown| {
                earlier.into_iter().map(|(key, it)| (key, Fact { marks: it.marks & marks_here(key), ..it })).collect()
            };
            let mut remaining: Shown = common.take().map_or_else(|| here.clone(), shared);
            remaining.retain(|it| it.1.marks != Marks::NONE);
            if common.insert(remaining).is_empty() {
                return;
            }
        }
        shown.extend(common.into_iter().flatten());
    }

    /// Applies the guard rules at an instruction whose outcome passes `has_happened`.
    pub(super) fn show_rules(&mut self, at: ValueId, has_happened: impl Fn(Outcome) -> bool, shown: &mut Shown) {
        for (_, found, role) in self.rules_at(at) {
            let Role::Guard(Guard { checks, safe_when, clears, against, needs_normalized, is_by_callback }) = role
            else {
                continue;
            };
            let operands = Operands::of(self.body, at).lined_up(found.binding);
            let references = against.as_ref().map(|place| operands.select(&place.root, self.names)).unwrap_or_default();
            for checked in operands.select(checks, self.names).into_iter().filter(|_| has_happened(*safe_when)) {
                if references.iter().all(|&reference| self.is_fixed_for(reference, checked)) {
                    let clears = if *is_by_callback {
                        *clears & self.checked_by_callback(at, *safe_when != Outcome::Falsy)
                    } else {
                        *clears
                    };
                    let marks = if *needs_normalized { Marks::PREFIX_CHECKED } else { clears.without(found.spares) };
                    self.clear_value(checked, &[], Fact { marks, check: at }, shown);
                }
            }
        }
    }

    /// What the callback of a call has shown about its first parameter when its result has this truth.
    pub(super) fn checked_by_callback(&self, at: ValueId, truth: bool) -> Marks {
        self.checks.by_callbacks.get(&at).map_or(Marks::NONE, |sides| sides[usize::from(!truth)])
    }

    /// Whether the sender of `checked` has no say in `reference`. Another parameter is given the
    /// benefit of the doubt, as in a helper that takes a value and a list.
    fn is_fixed_for(&self, reference: ValueId, checked: ValueId) -> bool {
        let input = |atom: &Atom| if let Origin::Node(node) = atom.origin { Some(self.nodes[node].base) } else { None };
        let is_checked = |base| self.values[checked].atoms().iter().any(|atom| input(atom) == Some(base));
        let is_apart = |atom: &Atom| {
            atom.origin == Origin::Pending
                || input(atom)
                    .is_some_and(|base| matches!(base, Base::Parameter(_) | Base::Receiver) && !is_checked(base))
        };
        self.data_in(&self.values[reference]).atoms().iter().all(is_apart)
    }

    /// Notes a fact about a value, or a field of it, and about whatever that value is a view of.
    pub(super) fn clear_value(&mut self, value: ValueId, path: &[Key], mut fact: Fact, shown: &mut Shown) {
        let mut value = uncopied(self.body, value);
        for _ in 0..MAX_LOOKUP_DEPTH {
            let held = self.read_path(self.values[value].clone(), path);
            if self.holds_taint(&held) {
                let expression = path.iter().fold(self.expression(value, 0), |object, &key| hash((object, key)));
                let is_input =
                    |node: &NodeId| self.nodes[*node].liveness != Liveness::Clean && !self.nodes[*node].is_many();
                let input = held.only_node().filter(is_input).map(Subject::Input);
                let subjects = path
                    .is_empty()
                    .then_some(Subject::Value(value))
                    .into_iter()
                    .chain([Subject::Expression(expression)]);
                shown.extend(subjects.chain(input).map(|subject| (self.subject(subject), fact)));
            }
            let view =
                self.rules_at(value).find_map(|(.., role)| if let Role::View(view) = role { Some(view) } else { None });
            let Some(view) = view.filter(|_| path.is_empty()) else { return };
            let Some(&shown_value) = Operands::of(self.body, value).select(&view.of, self.names).first() else {
                return;
            };
            let viewer = value;
            fact.marks = fact.marks & (view.counts_for | Marks::PREFIX_CHECKED);
            value = uncopied(self.body, shown_value);
            // A view of a list that is written in place shows each item: `commonpath([base, path])`.
            if self.body.op(value) == Op::Allocate(Shape::List) {
                for item in self.code.items(Spot { function: self.function, value }, None) {
                    if item.value < viewer {
                        self.clear_value(item.value, &[], fact, shown);
                    }
                }
                return;
            }
        }
    }
}

pub(super) fn learn(state: &mut State<'_>, shown: &[(u32, Fact)]) {
    for &(key, fact) in shown {
        let slot = state.facts.slot(key);
        *slot = Some(Fact { marks: slot.map_or(Marks::NONE, |known| known.marks) | fact.marks, ..fact });
    }
}

fn compare(operator: Binary, order: std::cmp::Ordering) -> Option<bool> {
    Some(match operator {
        Binary::Equal => order.is_eq(),
        Binary::NotEqual => order.is_ne(),
        Binary::Less => order.is_lt(),
        Binary::LessOrEqual => order.is_le(),
        Binary::Greater => order.is_gt(),
        Binary::GreaterOrEqual => order.is_ge(),
        _ => return None,
    })
}
