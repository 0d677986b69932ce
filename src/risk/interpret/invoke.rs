//! Hands values to a function of the repo, and asks for its summary if they may be tainted.

use smallvec::SmallVec;

use super::apply::Among;
use super::calls::{Actuals, KEYWORDS, REST};
use super::contents::Leaf;
use super::memory::Write;
use super::{Interpreter, Recalled, START};
use crate::ir::*;
use crate::link::{Binding, Passed, Slot};
use crate::risk::code::uncopied;
use crate::risk::domain::*;
use crate::risk::limits::{LIVE_INPUT_DEPTH, MAX_ACCESSOR_LENGTH, MAX_WRITING_TARGETS, WORK_PER_RUN};
use crate::risk::marks::Marks;
use crate::risk::policy::Reach;

#[derive(Clone, Copy)]
pub(super) struct Callee {
    pub crossing: Crossing,
    pub binding: Binding,
    pub constructs: bool,
}

/// One of a call's arguments, which all of its targets are handed.
pub(super) struct HandedValue<'a> {
    id: ValueId,
    value: Value<'a>,
    leaves: Option<Recalled<Vec<Leaf>>>,
}

type Handed<'a> = Vec<HandedValue<'a>>;

/// A callee's inputs, each with the caller's value that it is if it is just one.
#[derive(Default)]
pub(super) struct Inputs<'a> {
    pub given: SmallVec<[(Base, Value<'a>, Option<ValueId>); 4]>,
    pub closure: Value<'a>,
}

impl<'a> Interpreter<'a, '_> {
    /// Any one of the callees runs or, if `is_optional`, none.
    pub(super) fn invoke(&mut self, callees: &[Callee], actuals: &Actuals<'a>, is_optional: bool) -> Value<'a> {
        if self.policy.reach == Reach::Sources {
            return Value::default();
        }
        self.publish_globals();
        let is_emitter = |function| self.knowledge.emitters.contains(&function);
        let is_wanted = [&actuals.receiver, &actuals.callee].into_iter().chain(&actuals.values).any(|value| {
            matches!(value.known, Known::Function(function) if is_emitter(function)) || self.holds_taint(value)
        });
        let is_worth_running = |callee: &&Callee| {
            let function = callee.crossing.callee;
            is_wanted
                || is_emitter(function)
                || !self.code.captures(function).is_empty()
                || self.may_give_alias(function)
        };
        let running: SmallVec<[&Callee; 2]> = callees.iter().filter(is_worth_running).collect();
        if running.len() > MAX_WRITING_TARGETS || self.work() > WORK_PER_RUN.of(self.values.len()) {
            return self.run_for_results(&running, actuals);
        }
        // Keeping the state from before would make each write copy what it changes.
        if let ([only], false) = (callees, is_optional) {
            let result = if running.is_empty() {
                Value::default()
            } else {
                self.run(only, actuals, Among::Only, &mut Handed::default())
            };
            return self.bounded(result);
        }
        let (before, mut handed) = (self.state.clone(), Handed::default());
        let mut after = (is_optional || running.len() < callees.len()).then(|| before.clone());
        let mut result = (running.len() < callees.len()).then(Value::default);
        for callee in running {
            self.state = before.clone();
            let among = if callees.len() == 1 { Among::Only } else { Among::Few };
            self.run(callee, actuals, among, &mut handed).join_into(&mut result);
            result = result.map(|result| self.bounded(result));
            let state = std::mem::take(&mut self.state);
            after = Some(after.map_or(state.clone(), |after| self.join_states(&after, &state)));
        }
        self.state = after.unwrap_or(before);
        result.unwrap_or_default()
    }

    fn run_for_results(&mut self, callees: &[&Callee], actuals: &Actuals<'a>) -> Value<'a> {
        let (mut results, mut handed) = (Value::default(), Handed::default());
        for callee in callees {
            results.absorb(self.run(callee, actuals, Among::Many, &mut handed));
            results = self.bounded(results);
        }
        results
    }

    fn run(&mut self, callee: &Callee, actuals: &Actuals<'a>, among: Among, handed: &mut Handed<'a>) -> Value<'a> {
        let function = callee.crossing.callee;
        let inputs = self.bind(callee, actuals);
        let leaves = self.leaves_of(&inputs, (among != Among::Only).then_some(handed));
        let context = self.context(function, &inputs);
        let is_emitter = |function| self.knowledge.emitters.contains(&function);
        if leaves.is_empty()
            && !is_emitter(function)
            && !self.may_give_alias(function)
            && !context.iter().any(|it| matches!(it.1, Known::Function(it) if is_emitter(it)))
        {
            return Value::default();
        }
        let unit = self.hand_over(function, context, leaves, Some(callee.crossing));
        let summary = unit.and_then(|unit| self.knowledge.units[unit].summary);
        self.callees.extend(unit.map(|unit| (unit, summary)));
        match unit.zip(summary) {
            Some((unit, summary)) => self.apply(unit, summary, callee.crossing, &inputs, among),
            None => Atom { origin: Origin::Pending, mode: Mode::Deep, marks: Marks::NONE, trace: Some(START) }.into(),
        }
    }

    /// Whether a small function returns an object that others hold too, and that the caller goes on
    /// to use. Nothing is tainted yet, but a later write through the result would be lost.
    fn may_give_alias(&self, function: FunctionRef) -> bool {
        let at = self.at;
        let uses_result = |later: &Instruction| match later.op {
            Op::ReadField { object, .. } | Op::WriteField { object, .. } | Op::WriteElement { object, .. } => {
                uncopied(self.body, object) == at
            }
            _ => false,
        };
        self.code.habits(function).gives_alias
            && self.body.instructions.rows()[at.index()..].iter().take(MAX_ACCESSOR_LENGTH).any(uses_result)
    }

    pub(super) fn leaves_of(&self, inputs: &Inputs<'a>, mut handed: Option<&mut Handed<'a>>) -> Vec<(Base, Leaf)> {
        let mut all = Vec::new();
        for (base, value, id) in inputs.given.iter().filter(|given| !given.1.is_empty()) {
            match handed.as_mut().zip(*id) {
                Some((handed, id)) => {
                    let index =
                        handed.iter().position(|known| known.id == id && known.value == *value).unwrap_or_else(|| {
                            handed.push(HandedValue { id, value: value.clone(), leaves: None });
                            handed.len() - 1
                        });
                    let leaves = self.recall(&mut handed[index].leaves, || self.leaves(value));
                    all.extend(leaves.iter().map(|leaf| (*base, leaf.clone())));
                }
                None => all.extend(self.leaves(value).into_iter().map(|leaf| (*base, leaf))),
            }
        }
        all
    }

    /// Records the edges into a function, and asks for whatever its unit does not cover yet.
    pub(super) fn hand_over(
        &mut self,
        function: FunctionRef,
        context: Context<'a>,
        leaves: Vec<(Base, Leaf)>,
        crossing: Option<Crossing>,
    ) -> Option<UnitId> {
        let unit = self.knowledge.unit_for(function, &context);
        let mut inputs: Vec<(Base, Path)> = Vec::new();
        for same in leaves.chunk_by(|a, b| a.0 == b.0) {
            let base = same[0].0;
            let live = unit.and_then(|unit| self.knowledge.units[unit].inputs.get(&base));
            let is_new = |path: &[Key]| !live.is_some_and(|live| live.covers(path));
            for (_, leaf) in same.iter().filter(|(_, leaf)| is_new(&leaf.path[..leaf.path.len().min(LIVE_INPUT_DEPTH)]))
            {
                let paths = self.live_paths(leaf, LIVE_INPUT_DEPTH).into_iter().filter(|path| is_new(path));
                inputs.extend(paths.map(|path| (base, path)));
            }
        }
        if unit.is_none() || !inputs.is_empty() {
            self.demands.push(Demand { function, context, inputs });
        }
        self.lacks_units |= unit.is_none();
        for (base, leaf) in leaves {
            self.add_edge(leaf.atom, leaf.except, (Holder::Input(unit?, base), leaf.path), crossing);
        }
        unit
    }

    fn bind(&mut self, callee: &Callee, actuals: &Actuals<'a>) -> Inputs<'a> {
        let (function, binding) = (callee.crossing.callee, callee.binding);
        let (target, names) = (&self.code.program[function], self.code.names(function.file));
        let parameters = &target.signature.parameters;
        let mut slots: SmallVec<[(Option<Value<'a>>, Option<ValueId>); 4]> =
            SmallVec::from_elem((None, None), parameters.len());
        let mut receiver = (actuals.receiver.clone(), actuals.written.and_then(|call| call.receiver));
        let closure = if binding.receiver_is_first_argument && actuals.receiver.nodes().next().is_some() {
            &actuals.receiver
        } else {
            &actuals.callee
        };
        binding.for_each_slot((&actuals.arguments, self.names), (parameters, names), |index, passed, slot| {
            let whole = &actuals.values[index];
            let id = actuals.written.filter(|_| passed == Passed::Whole).map(|_| actuals.arguments[index].value);
            let value = match passed {
                Passed::Whole => whole.clone(),
                Passed::Element(index) => self.read(whole, index.map_or(Key::ANY, Key::index)),
                Passed::Entry(name) => self.read(whole, name.map_or(Key::ANY, |name| Key::name(&names[name]))),
            };
            match slot {
                Slot::Receiver => receiver = (value, id),
                Slot::Parameter(slot) => {
                    let (given, given_id) = &mut slots[slot as usize];
                    *given_id = id.filter(|_| given.is_none());
                    value.join_into(given);
                }
                Slot::InRest(slot, at) => {
                    let list = self.collection(&mut slots[slot as usize].0, REST, Kind::List);
                    if at.is_some() { self.push(&list, &value) } else { self.push_any_number(&list, &value) }
                }
                Slot::InKeywordRest(slot, name) => {
                    let map = self.collection(&mut slots[slot as usize].0, KEYWORDS, Kind::Map);
                    self.write(&map, name.map_or(Key::ANY, |name| Key::name(&self.names[name])), &value, Write::Add);
                }
            }
        });
        let mut inputs = Inputs { closure: closure.clone(), ..Inputs::default() };
        if target.receiver != Receiver::None {
            inputs.given.push((Base::Receiver, receiver.0, receiver.1));
        }
        for (index, ((value, id), parameter)) in (0..).zip(slots.into_iter().zip(parameters)) {
            let value = value.unwrap_or_else(|| match parameter.kind {
                _ if index < u32::from(binding.filled_parameters) => self.own_data(&actuals.callee),
                ParameterKind::Positional | ParameterKind::KeywordOnly if actuals.written.is_some() => {
                    Known::Absent.into()
                }
                _ => Value::default(),
            });
            inputs.given.push((Base::Parameter(index), value, id));
        }
        self.add_captures(function, &mut inputs);
        inputs
    }

    pub(super) fn add_captures(&mut self, function: FunctionRef, inputs: &mut Inputs<'a>) {
        for &variable in self.code.captures(function) {
            let holder = self.captured(function, &inputs.closure, variable);
            inputs.given.push((Base::Captured(variable), holder, None));
        }
    }

    /// The new object that gathers a rest parameter's arguments.
    fn collection(&mut self, slot: &mut Option<Value<'a>>, number: u64, kind: Kind) -> Value<'a> {
        let base = Base::Site(self.at, number);
        if !slot.iter().flat_map(Value::nodes).any(|node| self.nodes[node].base == base) {
            self.allocate(number, kind).join_into(slot);
        }
        self.root_value(base)
    }
}
