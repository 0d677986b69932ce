//! The checks that values have passed, and what a value is after them.
//!
//! A check is kept under the value that was checked, under the expression that fetched it, so that
//! fetching it again gives a checked value too, and under the input that it is, for the function's facts.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::Builder;
use super::choices::{Choices, Test};
use super::lookups::lookup;
use crate::ir::*;
use crate::risk::code::Operands;
use crate::risk::graph::*;
use crate::risk::heap::{ObjectId, Persistent, Value};
use crate::risk::limits::{MAX_DERIVATION_DEPTH, MAX_LOOKUP_DEPTH};
use crate::risk::marks::Marks;
use crate::risk::rules::{Editing, Mark, Role};
use crate::risk::text::Facts;

define_ids! { SubjectId, ReferenceId }

/// By subject.
pub(super) type Passed = Persistent<Check>;
pub(super) type Shown = SmallVec<[(SubjectId, Check); 2]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Value(ValueId),
    Expression(u64),
    Input(ObjectId),
    /// No value: the test has had this outcome.
    Outcome(Test, bool),
}

#[derive(Clone, PartialEq)]
pub(super) struct Check {
    /// What the data gains, if none of the references is tainted.
    pub marks: Marks,
    /// What it gains in any case.
    pub firm: Marks,
    pub references: SmallVec<[ReferenceId; 2]>,
    pub at: ValueId,
    /// The heap's count of writes. What is put in an object later has not been checked.
    pub writes: u32,
}

/// What a value was compared with.
pub(super) struct Reference {
    pub node: NodeId,
    /// Where callers find it, if it is nothing but objects from before the function ran.
    pub outer: Option<Vec<AccessPath>>,
}

#[derive(Default)]
pub(super) struct Checks<'a> {
    pub passed: Passed,
    subjects: FxHashMap<Subject, SubjectId>,
    pub inputs: Vec<(SubjectId, ObjectId)>,
    pub references: Table<ReferenceId, Reference>,
    /// What a call of a helper shows when its result is truthy, and when it is falsy.
    pub by_helpers: FxHashMap<ValueId, [Shown; 2]>,
    /// The same for the first parameter of a call's callback.
    pub by_callbacks: FxHashMap<ValueId, [Option<Check>; 2]>,
    /// What a call of an asynchronous helper will show by its result, and by returning, once it is awaited.
    pub deferred: FxHashMap<ValueId, ([Shown; 2], Shown)>,
    /// The argument that a call of a helper shows, with what a check of its result counts for.
    pub views: FxHashMap<ValueId, (ValueId, Marks)>,
    /// The checked variables that closures may read, and the checks that came before each closure.
    pub variables: BTreeMap<SubjectId, VariableRef>,
    pub before_closures: FxHashMap<FunctionId, Passed>,
    /// The checks that came before each call of the repo's.
    pub before_calls: FxHashMap<ValueId, Passed>,
    /// Those that came before each read of an element.
    pub before_lookups: FxHashMap<ValueId, Passed>,
    pub choices: Choices<'a>,
    /// The last instruction that came before a check.
    pub latest: Option<ValueId>,
}

impl Check {
    /// What holds whichever of the two was passed.
    pub(super) fn meet(&self, other: &Self) -> Self {
        Self { marks: self.marks.meet(other.marks), firm: self.firm.meet(other.firm), ..self.with_references_of(other) }
    }

    pub(super) fn and(&self, later: &Self) -> Self {
        Self { marks: self.marks | later.marks, firm: self.firm | later.firm, ..self.with_references_of(later) }
    }

    fn with_references_of(&self, other: &Self) -> Self {
        let mut both = Self { writes: self.writes.min(other.writes), ..other.clone() };
        both.references.extend(self.references.iter().copied().filter(|it| !other.references.contains(it)));
        both
    }

    pub(super) fn implies(&self, other: &Self) -> bool {
        self.marks.meet(other.marks) == other.marks && self.firm.meet(other.firm) == other.firm
    }

    pub(super) fn made_at(self, writes: u32) -> Self {
        Self { writes, ..self }
    }

    pub(super) fn map(self, map: impl Fn(Marks) -> Marks) -> Self {
        Self { marks: map(self.marks), firm: map(self.firm), ..self }
    }
}

impl Checks<'_> {
    /// Subjects keep their ids, so that what was learnt about loops still applies.
    pub(super) fn restart(&mut self) {
        let (subjects, inputs) = (std::mem::take(&mut self.subjects), std::mem::take(&mut self.inputs));
        *self = Self { subjects, inputs, ..Self::default() };
    }

    pub(super) fn id(&mut self, subject: Subject) -> SubjectId {
        let next = SubjectId::from_index(self.subjects.len());
        let id = *self.subjects.entry(subject).or_insert(next);
        if let (Subject::Input(object), true) = (subject, id == next) {
            self.inputs.push((id, object));
        }
        id
    }

    pub(super) fn get(&self, subject: Subject) -> Option<&Check> {
        self.among(&self.passed, subject)
    }

    pub(super) fn among<'p>(&self, passed: &'p Passed, subject: Subject) -> Option<&'p Check> {
        passed.get(self.subjects.get(&subject)?.0)
    }

    pub(super) fn forget(&mut self, subject: Subject) {
        if self.get(subject).is_some() {
            *self.passed.slot(self.subjects[&subject].0) = None;
        }
    }
}

pub(super) fn learn(passed: &mut Passed, shown: &[(SubjectId, Check)]) {
    for (subject, check) in shown {
        let slot = passed.slot(subject.0);
        *slot = Some(slot.as_ref().map_or_else(|| check.clone(), |known| known.and(check)));
    }
}

fn hash(parts: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(parts)
}

pub(super) fn variable_expression(variable: VariableId) -> u64 {
    hash(("variable", variable))
}

pub(super) fn part_expression(object: u64, keys: &[Key]) -> u64 {
    keys.iter().fold(object, |object, key| hash((object, key)))
}

impl<'a> Builder<'a, '_> {
    /// A check that gives `marks`, as long as the sender has no say in the `references`.
    pub(super) fn new_check(&mut self, at: ValueId, marks: Marks, references: &[Value<'a>]) -> Check {
        let mut check = Check { marks, firm: marks, references: SmallVec::new(), at, writes: self.heap.writes() };
        for value in references {
            if let Some(node) = self.heap.node_of(value) {
                let is_outer = value.objects().next().is_some();
                let outer = value.objects().map(|it| self.heap.access_path(it)).collect::<Option<Vec<_>>>();
                check
                    .references
                    .push(self.checks.references.push(Reference { node, outer: outer.filter(|_| is_outer) }));
                check.firm = Marks::NONE;
            }
        }
        check
    }

    /// A value as it is here, after the checks that it has passed.
    pub(super) fn operand(&mut self, id: ValueId) -> Value<'a> {
        if self.checks.passed.is_unused() || self.values[id].is_empty() {
            return self.values[id].clone();
        }
        let value = self.chosen(id).unwrap_or_else(|| self.values[id].clone());
        match self.check_of(id, MAX_DERIVATION_DEPTH) {
            Some(check) => self.after(&check, value),
            None => value,
        }
    }

    /// The same for what the current instruction has just fetched.
    pub(super) fn checked_again(&mut self, value: Value<'a>) -> Value<'a> {
        if self.checks.passed.is_unused() || value.is_empty() {
            return value;
        }
        let expression = match self.op(self.at) {
            Op::Load { variable, .. } => variable_expression(variable),
            _ => self.expression(self.at, 0),
        };
        match self.checks.get(Subject::Expression(expression)).cloned() {
            Some(check) => self.after(&check, value),
            None => value,
        }
    }

    /// A value is also as safe as all that it was computed from, even if that was checked only afterwards.
    fn check_of(&mut self, value: ValueId, depth: usize) -> Option<Check> {
        let at = self.uncopied(value);
        if let Some(check) = self.checks.get(Subject::Value(at)) {
            return Some(check.clone());
        }
        let parts: SmallVec<[ValueId; 4]> = match self.op(at) {
            _ if depth == 0 || self.checks.latest < Some(at) => return None,
            Op::Concat(parts) => self.own.body.operands(parts).into(),
            Op::Binary { operator: Binary::Add | Binary::Divide | Binary::Remainder, left, right } => {
                SmallVec::from_slice(&[left, right])
            }
            Op::Call(_) if self.is_plain_outside_call(at) => {
                let operands = Operands::of(self.own.body, at);
                operands.receiver.into_iter().chain(operands.arguments.iter().map(|it| it.value)).collect()
            }
            _ => return None,
        };
        let (mut common, mut unchecked) = (None::<Check>, SmallVec::<[ValueId; 4]>::new());
        for part in parts {
            match self.check_of(part, depth - 1) {
                Some(check) => common = Some(common.map_or(check.clone(), |common| common.meet(&check))),
                None => unchecked.push(part),
            }
        }
        // A path that was normalized before the check has lost the fact that it follows a base.
        let appends = self.rules_at(at).any(|(.., role)| matches!(role, Role::Edit(it) if it.does == Editing::Append));
        let common = common?.map(|marks| {
            marks.of_parts() | Marks::from(Facts::PREFIXED).only_if(appends && marks.facts().contains(Facts::NO_PARENT))
        });
        let unchecked: Vec<Value<'a>> = unchecked.iter().map(|&part| self.values[part].clone()).collect();
        Some(common.meet(&self.new_check(common.at, Marks::ALL_CLEARED, &unchecked)))
    }

    fn is_plain_outside_call(&self, at: ValueId) -> bool {
        let brings_new_data = |role: &Role| match role {
            Role::Propagator(model) => model.marks == Some(Mark::Decoded) || model.reads_shared_state(),
            _ => matches!(role, Role::Source(..) | Role::Store(_)),
        };
        self.own.calls.at(at).iter().all(|link| self.code.followed(link).next().is_none())
            && !self.rules_at(at).any(|(.., role)| brings_new_data(role))
    }

    /// A new version of the value, which still sees what is later put in the objects that it is.
    pub(super) fn after(&mut self, check: &Check, value: Value<'a>) -> Value<'a> {
        if check.marks == Marks::NONE {
            return value;
        }
        let mut node = None;
        let checked = self.heap.marked(value.clone(), check.marks);
        let checked = match check.marks == Marks::from(Facts::OTHER_ERROR) {
            true => checked,
            false => self.heap.noted(checked, self.own.body.span(check.at), Note::Sanitized(check.marks)),
        };
        self.heap.feed(&checked, Step::Copy, &mut node);
        let in_any_case = self.heap.marked(value.clone(), check.firm);
        for &reference in &check.references {
            self.heap.feed(&in_any_case, Step::IfTainted(self.checks.references[reference].node), &mut node);
        }
        for object in value.objects() {
            if let Some(change) = self.heap.changes_after(object, check.writes) {
                self.heap.graph.feed(change.node, Step::Copy, &mut node);
            }
        }
        if value.objects().next().is_none() {
            return Value::from(node).with(value.known);
        }
        let initial = node.unwrap_or_else(|| self.heap.graph.node());
        Value::from(self.heap.new_version(&value, initial)).with(value.known)
    }

    /// The same for two instructions that fetch the same thing, unless it was written in between.
    pub(super) fn expression(&self, value: ValueId, depth: usize) -> u64 {
        let value = self.uncopied(value);
        let part = |object, key: Key| part_expression(self.expression(object, depth + 1), &[key]);
        match self.op(value) {
            _ if depth >= MAX_LOOKUP_DEPTH => hash(value),
            Op::Load { variable, .. } => variable_expression(variable),
            Op::Global(name) => hash(("global", name)),
            Op::Receiver => hash("receiver"),
            Op::ReadField { object, name } => part(object, self.field_key(name)),
            Op::ReadElement { object, key } => match self.heap.key(&self.values[object], self.values[key].known) {
                Key::ANY | Key::ELEMENT => hash((self.expression(object, depth + 1), self.uncopied(key))),
                key => part(object, key),
            },
            Op::Call(_) => lookup(self.code, self.spot(value)).map_or(hash(value), |(object, key)| part(object, key)),
            _ => hash(value),
        }
    }

    pub(super) fn forget_checks_of(&mut self, value: ValueId, keys: &[Key]) {
        if !self.checks.passed.is_unused() {
            self.checks.forget(Subject::Expression(part_expression(self.expression(value, 0), keys)));
        }
    }

    /// The input that a value is, also after a default or an earlier check has made a new version of it.
    pub(super) fn input_subject(&self, value: &Value<'a>) -> Option<Subject> {
        let object = self.heap.original(value.only_object()?)?;
        self.heap.is_outer(object).then_some(Subject::Input(object))
    }
}
