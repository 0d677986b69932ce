//! Decides what a call does: what its rules say, what its targets do, or what any unknown code may.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::Interpreter;
use super::guards::{Shown, learn};
use super::invoke::Callee;
use super::memory::Write;
use crate::ir::*;
use crate::link::{Binding, Meaning, SiteKind, Via};
use crate::risk::code::{Operands, Spot, uncopied};
use crate::risk::domain::*;
use crate::risk::matching::Matched;
use crate::risk::rules::{Outcome, PropagatorRule, Role, Sink};

/// Numbers for the objects that one instruction may make besides its result.
pub(super) const REST: u64 = 1;
pub(super) const KEYWORDS: u64 = 2;
pub(super) const ENTRY: u64 = 3;
pub(super) const PROMISE: u64 = 4;
pub(super) const RECORD: u64 = 7;
pub(super) const FIRST_CALLBACK_PARAMETER: u64 = 8;

/// What a call is given.
#[derive(Clone, Default)]
pub(super) struct Actuals<'a> {
    pub callee: Value<'a>,
    pub receiver: Value<'a>,
    pub arguments: Cow<'a, [Argument]>,
    /// One for each argument.
    pub values: SmallVec<[Value<'a>; 4]>,
    /// The call as it is written, if it is one. Only then does a missing argument count as left out.
    pub written: Option<&'a Call>,
}

impl<'a> Actuals<'a> {
    pub(super) fn positional(
        callee: Value<'a>,
        receiver: Value<'a>,
        values: impl IntoIterator<Item = Value<'a>>,
    ) -> Self {
        let values: SmallVec<[Value<'a>; 4]> = values.into_iter().collect();
        let argument = Argument { kind: ArgumentKind::Positional, value: ValueId(0), span: Span::default() };
        Self { callee, receiver, arguments: vec![argument; values.len()].into(), values, written: None }
    }
}

impl<'a> Interpreter<'a, '_> {
    pub(super) fn call(&mut self, call: &'a Call) -> Value<'a> {
        self.may_throw();
        let binding = self.rules_at(self.at).next().map(|(_, found, _)| found.binding).unwrap_or_default();
        let written = Operands { receiver: self.receiver_of(call), arguments: self.body.arguments(call).into() };
        let Operands { receiver, arguments } = written.lined_up(binding);
        let actuals = Actuals {
            callee: self.operand(self.called_value(call)),
            receiver: receiver.map(|receiver| self.operand(receiver)).unwrap_or_default(),
            values: arguments.iter().map(|argument| self.operand(argument.value)).collect(),
            arguments,
            written: Some(call),
        };
        let (mut models, mut is_sink) = (SmallVec::<[&'a PropagatorRule; 2]>::new(), false);
        for (index, _, role) in self.rules_at(self.at) {
            match role {
                Role::Sink(sink) => {
                    is_sink = true;
                    self.check_sink(index, sink, &actuals);
                }
                Role::Propagator(model) => models.push(model),
                _ => {}
            }
        }
        let templates = self.linked_callees(|kind| kind == SiteKind::Template);
        if !templates.is_empty() {
            self.invoke(&templates, &actuals, true);
        }
        let mut callees = self.written_callees(&actuals);
        if is_sink {
            callees.retain(|callee| !self.is_sinks_own_library(callee.crossing.callee.file));
        }
        let is_cut = models.is_empty() && self.leave_out_remote(&mut callees);
        if call.kind == CallKind::New {
            self.initialize_fields(call, &actuals.callee);
        }
        let result = if !models.is_empty() {
            self.apply_models(&models, &actuals)
        } else if !callees.is_empty() {
            let mut result = self.run_callees(call, &callees, &actuals);
            if is_cut || self.may_run_outside_function(call, &actuals) {
                result.join(&self.unknown_call(call, &actuals, is_sink));
            }
            result
        } else if call.kind == CallKind::Protocol {
            let is_generator = actuals.receiver.nodes().any(|node| self.nodes[node].kind == Kind::Generator);
            if is_generator { self.read(&actuals.receiver, Key::ANY) } else { actuals.receiver }
        } else {
            self.unknown_call(call, &actuals, is_sink)
        };
        self.is_widened |= is_cut && result.is_live();
        let mut shown = Shown::new();
        self.show_rules(self.at, |outcome| outcome == Outcome::Returns, &mut shown);
        learn(&mut self.state, &shown);
        match self.instantiated_class(call) {
            Some(class) => result.with(Known::Instance(class)),
            None => result,
        }
    }

    /// A parameter that some callers give a function of the repo's, and others one from outside.
    fn may_run_outside_function(&self, call: &Call, actuals: &Actuals<'a>) -> bool {
        matches!(self.body.op(uncopied(self.body, call.callee)), Op::Parameter(_))
            && !matches!(actuals.callee.known, Known::Function(_))
            && self.meanings(call.callee).any(|meaning| matches!(meaning, Meaning::External(_)))
    }

    /// Whether the file is in the repo's copy of the library that a built-in sink here describes.
    /// Following the call into it would report the same data again from inside.
    fn is_sinks_own_library(&self, file: FileId) -> bool {
        let mut rules = self.rules_at(self.at).map(|(_, found, _)| &self.code.rules[found.rule]);
        rules.any(|rule| rule.sink().is_some() && self.code.is_in_library_of(rule, file))
    }

    /// The class that the call names, as opposed to one that a variable is only declared to hold.
    fn instantiated_class(&self, call: &Call) -> Option<ClassRef> {
        self.meanings(call.callee).find(|meaning| matches!(meaning, Meaning::Class(_)))?;
        let origin = self.code.origin(Spot { function: self.function, value: call.callee });
        let Op::Class { class, .. } = self.code.op(origin) else { return None };
        Some(origin.function.file.with(class))
    }

    /// A function that implements an interface is called through that interface's method.
    fn called_value(&self, call: &Call) -> ValueId {
        let is_run = |function| self.meanings(call.callee).any(|meaning| meaning == Meaning::Function(function));
        let is_function = |&receiver: &ValueId| {
            self.meanings(receiver).any(|meaning| matches!(meaning, Meaning::Function(function) if is_run(function)))
        };
        let mut targets = self.calls.at(self.at).iter().flat_map(|link| &link.targets);
        call.receiver.filter(is_function).filter(|_| targets.any(|it| it.via == Via::Override)).unwrap_or(call.callee)
    }

    /// The functions that the linker gives for one kind of call at the current instruction.
    pub(super) fn linked_callees(&self, is_wanted: impl Fn(SiteKind) -> bool) -> SmallVec<[Callee; 2]> {
        let mut callees = SmallVec::new();
        for (index, link) in self.calls.numbered(self.at).filter(|(_, link)| is_wanted(link.kind)) {
            callees.extend(self.code.followed(link).map(|(function, target)| Callee {
                crossing: Crossing { at: link.at, callee: function, link: Some(index), confidence: link.confidence },
                binding: target.binding,
                constructs: target.via == Via::Constructor,
            }));
        }
        callees
    }

    /// Where it is certain which function a value is, the linker's other targets are for other callers.
    pub(super) fn narrowed(&self, mut callees: SmallVec<[Callee; 2]>, known: Known<'a>) -> SmallVec<[Callee; 2]> {
        let Known::Function(function) = known else { return callees };
        callees.retain(|callee| callee.crossing.callee == function);
        if callees.is_empty() && !self.code.program[function].blocks.is_empty() {
            callees.push(self.unlinked(function));
        }
        callees
    }

    pub(super) fn unlinked(&self, function: FunctionRef) -> Callee {
        let crossing = Crossing { at: self.at, callee: function, link: None, confidence: 1.0 };
        Callee { crossing, binding: Binding::default(), constructs: false }
    }

    fn written_callees(&self, actuals: &Actuals<'a>) -> SmallVec<[Callee; 2]> {
        let mut callees = self.linked_callees(|kind| matches!(kind, SiteKind::Written(_)));
        // In `f.call(...)` the function is the receiver.
        if let Known::Function(function) = actuals.receiver.known
            && callees
                .iter()
                .any(|callee| callee.crossing.callee == function && callee.binding.receiver_is_first_argument)
        {
            callees.retain(|callee| callee.crossing.callee == function);
        }
        if let (Known::Instance(class), [_, _, ..]) = (actuals.receiver.known, &callees[..]) {
            let owner = |callee: &Callee| match self.code.program[callee.crossing.callee].receiver {
                Receiver::Instance(owner) => Some(callee.crossing.callee.file.with(owner)),
                _ => None,
            };
            let mut lineage = std::iter::once(class).chain(self.code.links[class].ancestors.iter().copied());
            if let Some(nearest) = lineage.find(|&class| callees.iter().any(|callee| owner(callee) == Some(class))) {
                callees.retain(|callee| owner(callee).is_none_or(|owner| owner == nearest));
            }
        }
        self.narrowed(callees, actuals.callee.known)
    }

    fn run_callees(&mut self, call: &Call, callees: &[Callee], actuals: &Actuals<'a>) -> Value<'a> {
        self.forget_lengths(actuals);
        let is_super = matches!(self.body.op(call.callee), Op::Super(_));
        if !is_super && (call.kind == CallKind::New || callees.iter().any(|callee| callee.constructs)) {
            let mut instance = if call.kind == CallKind::New {
                self.root_value(Base::Site(self.at, 0))
            } else {
                self.allocate(0, Kind::Unknown)
            };
            let actuals = Actuals { receiver: instance.clone(), ..actuals.clone() };
            self.connect_objects(callees, &actuals);
            let result = self.invoke(callees, &actuals, false);
            instance.add(&result);
            return instance;
        }
        if is_super {
            let receiver = self.root_value(Base::Receiver);
            return self.invoke(callees, &Actuals { receiver, ..actuals.clone() }, false);
        }
        // A method that only throws is usually there to be overridden, unless a branch ends in it.
        let ends_branch =
            self.block != BlockId::ENTRY && self.body.blocks[self.block].values().next_back() == Some(self.at);
        let connected = self.connect_objects(callees, actuals);
        let mut result = self.invoke(callees, actuals, false);
        result.include(&connected);
        // A chain of such calls works on one object, whether or not its first links have a summary.
        let returns_receiver = |callee: &Callee| self.code.habits(callee.crossing.callee).returns_receiver;
        if callees.iter().any(|it| it.binding == Binding::default() && returns_receiver(it)) {
            result.extend(actuals.receiver.atoms().iter().copied().filter(|atom| atom.node().is_some()));
        }
        if let [only] = callees
            && let Some(constant) = self.code.constant_result(only.crossing.callee)
        {
            result.known = self.constant(constant);
        }
        self.flow.has_stopped |= ends_branch && matches!(callees, [only] if self.never_returns(only.crossing.callee));
        result
    }

    /// Makes the object that `new` gives, and runs what its classes do for their fields.
    fn initialize_fields(&mut self, call: &Call, class: &Value<'a>) {
        let actuals = Actuals::positional(class.clone(), self.allocate(0, Kind::Unknown), []);
        for meaning in self.meanings(call.callee) {
            let Meaning::Class(class) = meaning else { continue };
            for initializer in self.code.links[class]
                .ancestors
                .iter()
                .rev()
                .chain([&class])
                .filter_map(|&it| self.code.initializer_of(it.file.with(self.code.program[it].definition?)))
            {
                self.invoke(&[self.unlinked(initializer)], &actuals, false);
            }
        }
    }

    fn never_returns(&self, function: FunctionRef) -> bool {
        let (body, rules) = (&self.code.program[function], self.code.rules);
        let stops = |at| {
            let mut matches = self.knowledge.matches.at(function, at).map(|(_, found)| found);
            matches.any(|it| {
                it.part == Matched::Instruction && rules[it.rule].propagator().is_some_and(|it| it.never_returns)
            })
        };
        let returns = |(id, block): (BlockId, &Block)| {
            let is_reached = id == BlockId::ENTRY || !body.predecessors(id).is_empty();
            matches!(block.exit, Exit::Return { .. }) && is_reached && !block.values().rev().take(2).any(stops)
        };
        !body.is_async && !body.is_generator && !body.blocks.iter().rev().any(returns)
    }

    /// A list that is handed over may come back with another length.
    fn forget_lengths(&mut self, actuals: &Actuals<'a>) {
        let handed =
            actuals.values.iter().zip(actuals.arguments.iter()).filter(|(_, it)| it.kind != ArgumentKind::Spread);
        handed.flat_map(|(value, _)| value.nodes()).for_each(|node| self.forget_length(node));
    }

    /// Runs a getter, setter or operator method, if the current instruction has one.
    pub(super) fn implied_call(
        &mut self,
        kind: SiteKind,
        receiver: ValueId,
        arguments: &[ValueId],
    ) -> Option<Value<'a>> {
        let callees = Some(self.linked_callees(|linked| linked == kind)).filter(|callees| !callees.is_empty())?;
        let (receiver, values) =
            (self.operand(receiver), arguments.iter().map(|&it| self.operand(it)).collect::<Vec<_>>());
        Some(self.invoke(&callees, &Actuals::positional(Value::default(), receiver, values), false))
    }

    /// Code that cannot be seen computes its result, and its callbacks' arguments, from what it is given.
    fn unknown_call(&mut self, call: &Call, actuals: &Actuals<'a>, is_sink: bool) -> Value<'a> {
        let mut data = if self.is_namespace(call, &actuals.receiver) {
            self.own_data(&actuals.receiver)
        } else {
            self.data_in(&actuals.receiver)
        };
        if call.receiver.is_none() {
            data.absorb(self.own_data(&actuals.callee));
            self.note_received(actuals);
        }
        actuals.values.iter().for_each(|value| data.absorb(self.data_in(value)));
        let data = if is_sink { Value::default() } else { self.bounded(data) };
        let data = self.noted(data, Note::Passed(call.callee_span));
        actuals.receiver.nodes().for_each(|node| self.forget_length(node));
        let mut result = data.clone();
        for index in (0..actuals.values.len()).filter(|_| call.kind != CallKind::Decorator) {
            let callees = self.callbacks(actuals, index);
            let Some(count) =
                callees.iter().map(|it| self.code.program[it.crossing.callee].signature.parameters.len()).max()
            else {
                continue;
            };
            let returned = self.run_callback(actuals, index, vec![data.clone(); count]);
            // What a handler returns to a framework does not come out of the call that registered it.
            if callees.len() == 1 && (count == 0 || !data.is_empty() || self.holds_taint(&actuals.values[index])) {
                result.absorb(self.data_in(&returned));
            }
        }
        result
    }

    /// Whether a method of the receiver is unlikely to have anything to do with the fields that we know of.
    fn is_namespace(&self, call: &Call, receiver: &Value<'a>) -> bool {
        let is_outside = |node| {
            matches!(self.nodes[node].base, Base::Shared(Cell::Outside(_) | Cell::Class(_)))
                && self.nodes[node].parent.is_none()
        };
        let is_instance = |receiver| self.meanings(receiver).any(|meaning| matches!(meaning, Meaning::Instance(_)));
        let has_fields = |node| self.nodes[node].liveness != Liveness::Clean || self.object(node).is_some();
        receiver.nodes().any(has_fields) && (receiver.nodes().any(is_outside) || call.receiver.is_some_and(is_instance))
    }

    /// A rule may ask what a function that it handed out was called with.
    fn note_received(&mut self, actuals: &Actuals<'a>) {
        let is_given = |atom: &Atom| {
            atom.node().is_some_and(|node| matches!(self.nodes[node].base, Base::Parameter(_) | Base::Captured(_)))
        };
        let callee: Value<'a> = actuals.callee.atoms().iter().copied().filter(is_given).collect();
        let Some(first) = actuals.values.first().filter(|_| !callee.is_empty()) else { return };
        if self.holds_taint(first) {
            let first = self.noted(first.clone(), Note::Returned);
            self.write(&callee, Key::RECEIVED, &first, Write::Add);
        }
    }

    pub(super) fn callbacks(&self, actuals: &Actuals<'a>, index: usize) -> SmallVec<[Callee; 2]> {
        let skipped = self.rules_at(self.at).any(|(_, found, _)| found.binding.receiver_is_first_argument);
        let argument = index as u32 + u32::from(skipped);
        let callees = self.linked_callees(|kind| kind == SiteKind::Callback { argument });
        self.narrowed(callees, actuals.values[index].known)
    }

    /// Runs the functions that an argument may be, which may also not run at all.
    pub(super) fn run_callback(
        &mut self,
        actuals: &Actuals<'a>,
        index: usize,
        parameters: Vec<Value<'a>>,
    ) -> Value<'a> {
        let argument = actuals.arguments[index].value;
        let receiver = match self.body.op(uncopied(self.body, argument)) {
            // An object is handed over for its own methods to be called.
            _ if self.meanings(argument).any(|it| matches!(it, Meaning::Instance(_))) => actuals.values[index].clone(),
            Op::ReadField { object, .. } => self.operand(object),
            _ => Value::default(),
        };
        let (callees, given) =
            (self.callbacks(actuals, index), Actuals::positional(actuals.values[index].clone(), receiver, parameters));
        let mut result = if callees.is_empty() {
            self.note_received(&given);
            given.values.first().map(|first| self.data_in(first)).unwrap_or_default()
        } else {
            self.invoke(&callees, &given, true)
        };
        // The call's result says that the callback accepted something only where a rule says so.
        let filters = self.rules_at(self.at).any(|(.., role)| matches!(role, Role::Propagator(it) if it.filters));
        if let Some([truthy, _]) = self.checks.by_helpers.remove(&self.at).filter(|_| filters) {
            self.checks.by_helpers.insert(self.at, [truthy, Shown::new()]);
        }
        let matches = self.matches.numbered(self.at);
        for (number, found) in matches.filter(|(_, found)| found.part == Matched::Callback(index as u32)) {
            match &self.code.rules[found.rule].role {
                Role::Sanitizer(sanitizer) => result = self.sanitized(&result, sanitizer.clears),
                Role::Sink(sink) => self.check_sink(number, sink, &given),
                Role::Propagator(model) if model.fills_receiver() => {
                    given.values.iter().for_each(|value| self.push_any_number(&given.receiver, value));
                }
                Role::Propagator(_) => result = self.converted(&result),
                _ => {}
            }
        }
        result
    }

    fn check_sink(&mut self, index: u32, sink: &Sink, actuals: &Actuals<'a>) {
        for place in &sink.inputs {
            self.values_at(actuals, place).iter().for_each(|value| self.reach_sink(index, sink, value));
        }
    }
}
