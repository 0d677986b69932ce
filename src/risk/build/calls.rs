//! Decides what a call does: what its rules say, what its targets do, or what any unknown code may.

use smallvec::SmallVec;

use super::Builder;
use super::arguments::{Actuals, CallTarget};
use super::checks::{Shown, learn};
use super::invoke::{Callees, Invocation};
use crate::ir::*;
use crate::link::{Meaning, SiteKind, Status, Via};
use crate::risk::code::{Operands, Spot};
use crate::risk::graph::*;
use crate::risk::heap::Value;
use crate::risk::marks::Marks;
use crate::risk::rules::{Outcome, PropagatorRule, Role, Root, Sink};

impl<'a> Builder<'a, '_> {
    pub(super) fn call(&mut self, call: &'a Call) -> Value<'a> {
        self.may_throw();
        let mut actuals = self.actuals(call);
        self.edit_operands(&mut actuals);
        self.fill_from_sources(&actuals);
        self.save_forms();
        let (mut models, mut is_sink) = (SmallVec::<[&'a PropagatorRule; 2]>::new(), false);
        let mut reported = Marks::NONE;
        for (index, found, role) in self.rules_at(self.at) {
            match role {
                Role::Sink(sink) => {
                    if !sink.passes_on {
                        (is_sink, reported) = (true, reported | Marks::cleared(sink.category));
                    }
                    self.check_sink(index, sink, &actuals);
                    self.check_formatting_call(index, sink, &actuals);
                    if !sink.command_line.is_empty() {
                        self.check_command_line(index, &self.code.rules[found.rule]);
                    }
                }
                Role::Propagator(model) => models.push(model.as_ref()),
                _ => {}
            }
        }
        let names_handler = self.send_messages(&actuals);
        let carrier = self.ask_for_context(&mut actuals);
        let mut callees = self.written_callees(&actuals);
        if is_sink {
            callees.targets.retain(|target| !self.is_sinks_own_library(target.function.file));
        }
        let instance = (call.kind == CallKind::New).then(|| self.new_instance(call, &actuals.callee));
        // A rule for the function that one caller hands over says nothing of another caller's.
        let runs_given_function = !callees.is_empty()
            && matches!(self.op(self.uncopied(call.callee)), Op::Parameter(_))
            && self.meanings(call.callee).any(|meaning| matches!(meaning, Meaning::External(_)));
        // A store that embeds its connection has methods of the same names.
        models.retain(|model| callees.is_empty() || (model.record.is_empty() && model.statement.is_empty()));
        let mut result = if let Some(rows) = self.run_declared_query(&actuals) {
            if !callees.is_empty() {
                self.run_callees(call, &callees, &actuals, None);
            }
            rows
        } else if !models.is_empty() && !callees.is_empty() && !is_sink && self.are_models_for_others() {
            self.run_callees_or_models(call, &callees, &models, &actuals)
        } else if !models.is_empty() && !runs_given_function {
            let result = self.apply_models(&models, &actuals);
            // What a sink gives back of its input has been reported there.
            let gives_input = models.iter().any(|model| model.to.iter().any(|to| to.root == Root::Return));
            self.heap.marked(result, if gives_input { reported } else { Marks::NONE })
        } else if !callees.is_empty() {
            let mut result = Some(self.run_callees(call, &callees, &actuals, instance.clone()));
            if self.may_run_outside_function(call, &actuals) {
                self.unknown_call(call, &actuals, is_sink).join_into(&mut result);
            }
            let mut result = result.unwrap_or_default();
            if !is_sink {
                self.add_outside_method(call, &actuals, &mut result);
            }
            result
        } else if names_handler {
            Value::default()
        } else if call.kind == CallKind::Protocol {
            let is_generator = self.heap.has_kind(&actuals.receiver, Kind::Generator);
            if is_generator { self.heap.read(&actuals.receiver, Key::ANY) } else { actuals.receiver.clone() }
        } else {
            self.unknown_call(call, &actuals, is_sink)
        };
        if !is_sink {
            self.add_candidates(&actuals, &mut result);
        }
        if let Some(instance) = instance.filter(|it| self.heap.is_written(it) && result.objects().next().is_none()) {
            result.include(&instance);
        }
        result.include(&self.render_after_call(carrier));
        let mut shown = Shown::new();
        self.show_rules(self.at, |outcome| outcome == Outcome::Returns, &mut shown);
        learn(&mut self.checks.passed, &shown);
        match self.instantiated_class(call) {
            Some(class) => result.with(Known::Instance(class)),
            None => result,
        }
    }

    pub(super) fn actuals(&mut self, call: &'a Call) -> Actuals<'a> {
        let binding = self.rules_at(self.at).next().map(|(_, found, _)| found.binding).unwrap_or_default();
        let written = Operands { receiver: self.receiver_of(call), arguments: self.own.body.arguments(call).into() };
        let Operands { receiver, arguments } = written.lined_up(binding);
        Actuals {
            callee: self.operand(self.called_value(call)),
            receiver: receiver.map(|receiver| self.operand(receiver)).unwrap_or_default(),
            values: arguments.iter().map(|argument| self.operand(argument.value)).collect(),
            arguments,
            written: Some(call),
            is_complete: true,
            context: Context::new(),
        }
    }

    /// A method that was read earlier and is called now has kept its receiver. A callable instance is its own.
    fn receiver_of(&self, call: &Call) -> Option<ValueId> {
        call.receiver.or_else(|| match self.op(self.uncopied(call.callee)) {
            Op::ReadField { object, .. } if self.code.is_method(self.meanings(call.callee)) => Some(object),
            // `getattr(owner, name)()`.
            Op::Call(getter) if self.own.calls.at(self.at).iter().any(|link| link.status == Status::Undecided) => {
                self.own.body.arguments(&self.own.body.calls[getter]).first().map(|owner| owner.value)
            }
            _ => self.is_instance(call.callee).then_some(call.callee),
        })
    }

    /// A function that implements an interface is called through that interface's method.
    fn called_value(&self, call: &Call) -> ValueId {
        let is_run = |function| self.meanings(call.callee).any(|meaning| meaning == Meaning::Function(function));
        let is_function = |&receiver: &ValueId| {
            self.meanings(receiver).any(|meaning| matches!(meaning, Meaning::Function(function) if is_run(function)))
        };
        let mut targets = self.own.calls.at(self.at).iter().flat_map(|link| &link.targets);
        call.receiver.filter(is_function).filter(|_| targets.any(|it| it.via == Via::Override)).unwrap_or(call.callee)
    }

    /// A parameter that some callers give a function of the repo's, and others one from outside.
    fn may_run_outside_function(&self, call: &Call, actuals: &Actuals<'a>) -> bool {
        matches!(self.op(self.uncopied(call.callee)), Op::Parameter(_))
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
        let origin = self.code.origin(Spot { function: self.own.function, value: call.callee });
        let Op::Class { class, .. } = self.code.op(origin) else { return None };
        Some(origin.function.file.with(class))
    }

    fn written_callees(&self, actuals: &Actuals<'a>) -> Callees {
        let mut callees = self.linked_callees(|kind| matches!(kind, SiteKind::Written(_)));
        // In `f.call(...)` the function is the receiver.
        if let Known::Function(function) = actuals.receiver.known
            && callees.targets.iter().any(|it| it.function == function && it.binding.receiver_is_first_argument)
        {
            callees.targets.retain(|target| target.function == function);
        }
        if actuals.receiver.known == Known::Foreign {
            callees.targets.retain(|target| !target.binding.receiver_is_first_argument);
        }
        if let (Known::Instance(class), [_, _, ..]) =
            (self.receiver_or_sender(actuals.receiver.known), &callees.targets[..])
        {
            let owner = |target: &CallTarget| match self.code.program[target.function].receiver {
                Receiver::Instance(owner) => Some(target.function.file.with(owner)),
                _ => None,
            };
            let mut lineage = std::iter::once(class).chain(self.code.links[class].ancestors.iter().copied());
            if let Some(nearest) = lineage.find(|&class| callees.targets.iter().any(|it| owner(it) == Some(class))) {
                callees.targets.retain(|target| owner(target).is_none_or(|owner| owner == nearest));
            }
        }
        self.narrowed(callees, actuals.callee.known)
    }

    pub(super) fn run_callees(
        &mut self,
        call: &Call,
        callees: &Callees,
        actuals: &Actuals<'a>,
        instance: Option<Value<'a>>,
    ) -> Value<'a> {
        // A list that is handed over may come back with another length.
        let handed =
            actuals.values.iter().zip(actuals.arguments.iter()).filter(|(_, it)| it.kind != ArgumentKind::Spread);
        let handed: SmallVec<[_; 4]> = handed.flat_map(|(value, _)| value.objects()).collect();
        handed.into_iter().for_each(|object| self.heap.forget_length(object));
        if matches!(self.op(call.callee), Op::Super(_)) {
            let receiver = self.heap.input(Input::Receiver).into();
            return self.invoke(callees, &Actuals { receiver, ..actuals.clone() }, Invocation::Direct);
        }
        if instance.is_none() && !callees.constructs {
            return self.invoke(callees, actuals, Invocation::Direct);
        }
        let mut instance = instance.unwrap_or_else(|| self.heap.allocate(Kind::Unknown, None).into());
        let result =
            self.invoke(callees, &Actuals { receiver: instance.clone(), ..actuals.clone() }, Invocation::Direct);
        if result != instance && callees.targets.iter().any(|target| self.returns_a_value(target.function)) {
            instance.include(&result);
        }
        instance
    }

    fn returns_a_value(&self, function: FunctionRef) -> bool {
        self.code.program[function]
            .blocks
            .rows()
            .iter()
            .any(|it| matches!(it.exit, Exit::Return { value: Some(_), .. }))
    }

    /// Makes the object that `new` gives, and runs what its classes do for their fields.
    fn new_instance(&mut self, call: &Call, class: &Value<'a>) -> Value<'a> {
        let code = self.code;
        let actuals = Actuals::positional(class.clone(), self.heap.allocate(Kind::Unknown, None).into(), []);
        for meaning in self.meanings(call.callee) {
            let Meaning::Class(class) = meaning else { continue };
            let lineage = code.links[class].ancestors.iter().rev().chain([&class]);
            for initializer in lineage.filter_map(|&it| code.initializer_of(it.file.with(code.program[it].definition?)))
            {
                self.invoke(&self.unlinked(Some(initializer)), &actuals, Invocation::Direct);
            }
        }
        actuals.receiver
    }

    /// Runs a getter, setter or operator method, if the current instruction has one.
    pub(super) fn implied_call(
        &mut self,
        kind: SiteKind,
        receiver: ValueId,
        arguments: &[ValueId],
    ) -> Option<Value<'a>> {
        self.own.calls.at(self.at).first()?;
        let callees = Some(self.linked_callees(|linked| linked == kind)).filter(|callees| !callees.is_empty())?;
        let (receiver, mut values) =
            (self.operand(receiver), arguments.iter().map(|&it| self.operand(it)).collect::<Vec<_>>());
        // A getter for missing members is told the name.
        if let Op::ReadField { name, .. } = self.op(self.at) {
            values.push(Known::Text(&self.own.names[name]).into());
        }
        Some(self.invoke(&callees, &Actuals::positional(Value::default(), receiver, values), Invocation::Direct))
    }

    /// Code that cannot be seen computes its result, and its callbacks' arguments, from what it is given.
    /// Of its receiver it reads the content, and not the fields that our code has named.
    fn unknown_call(&mut self, call: &Call, actuals: &Actuals<'a>, is_sink: bool) -> Value<'a> {
        let mut data = None;
        if call.receiver.is_none() {
            self.note_received(actuals);
        }
        if !is_sink {
            let (own, extent) = match call.receiver {
                Some(_) if self.heap.has_kind(&actuals.receiver, Kind::Map) => (&actuals.receiver, Extent::Opaque),
                Some(_) => (&actuals.receiver, Extent::Elements),
                None => (&actuals.callee, Extent::Own),
            };
            if !self.heap.is_namespace(own) {
                self.heap.derive(own, extent, &mut data);
            }
            for (value, argument) in actuals.values.iter().zip(actuals.arguments.iter()) {
                // A method hands over its own object to be called back, not to be read.
                let is_own_object = self.op(self.uncopied(argument.value)) == Op::Receiver;
                self.heap.derive(value, if is_own_object { Extent::Elements } else { Extent::Opaque }, &mut data);
            }
        }
        actuals.receiver.objects().for_each(|object| self.heap.forget_length(object));
        let mut result = self.noted(data.into(), Note::Passed(call.callee_span));
        let data = result.clone();
        for index in (0..actuals.values.len()).filter(|_| call.kind != CallKind::Decorator) {
            let callees = self.callbacks(actuals, index);
            let counts = callees.targets.iter().map(|it| self.code.program[it.function].signature.parameters.len());
            let Some(count) = counts.max() else { continue };
            let how = if count == 0 { Invocation::Callback } else { Invocation::Handler };
            let returned = self.run_callback(actuals, index, vec![data.clone(); count], how);
            result.include(&self.heap.derived(&returned, Extent::Opaque));
        }
        result
    }

    pub(super) fn check_sink(&mut self, index: u32, sink: &Sink, actuals: &Actuals<'a>) {
        for place in &sink.inputs {
            self.values_at(actuals, place).iter().for_each(|value| match &sink.looked_up {
                Some(rule) => self.check_lookups(index, rule, value),
                None => self.reach_sink(index, value),
            });
        }
    }

    pub(super) fn reach_sink(&mut self, index: u32, value: &Value<'a>) {
        let step = if self.heap.has_kind(value, Kind::Scalar) { Step::Derive(Extent::Deep) } else { Step::Copy };
        self.heap.connect(value, step, Target::Sink(index));
    }
}
