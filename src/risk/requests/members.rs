//! The class of an object, and what its fields and methods give for that class.

use super::values::{Frame, Reader, Stack, Value, frame_of};
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::code::{Code, Operands, Spot, uncopied};
use crate::risk::limits::MAX_REQUEST_OPTIONS;

impl<'a> Reader<'_, 'a> {
    pub(super) fn classes(&self, spot: Spot) -> Vec<ClassRef> {
        let classes = self.code.links[spot.function].meanings(spot.value).filter_map(|meaning| match meaning {
            Meaning::Instance(class) | Meaning::Class(class) => Some(class),
            _ => None,
        });
        classes.collect()
    }

    /// The classes in which a member of the object is looked up.
    pub(super) fn classes_for(&mut self, object: Spot, name: &str, stack: &Stack) -> Vec<ClassRef> {
        let is_receiver = matches!(self.code.op(object), Op::Receiver | Op::Super(_));
        let Some(declared) = receiver_class(self.code, object.function).filter(|_| is_receiver) else {
            return Some(self.classes(object)).filter(|it| it.len() <= MAX_REQUEST_OPTIONS).unwrap_or_default();
        };
        let mut found = Vec::new();
        match frame_of(stack, object.function) {
            Some((Frame { class: Some(class), .. }, _)) => found.push(class),
            Some((Frame { call: Some((call, _)), .. }, outer)) => {
                let receiver =
                    Operands::of(&self.code.program[call.function], call.value).receiver.map(|it| call.with(it));
                let opened = self.open.len();
                let values = receiver.map(|it| self.values(it, &outer)).unwrap_or_default();
                self.open.truncate(opened);
                for value in values {
                    if let Value::Made(spot, stack) = value {
                        found.extend(self.bounded(Vec::new(), |reader| reader.classes_for(spot, name, &stack)));
                    }
                }
                if found.is_empty() && self.varying.is_none() {
                    found.extend(receiver.into_iter().flat_map(|it| self.classes(it)).take(MAX_REQUEST_OPTIONS));
                }
            }
            _ if !self.is_outermost(object.function) => {}
            _ if self.assumed.is_some() => found.extend(self.assumed),
            _ if self.lookups.descendants_of(declared).iter().any(|&it| self.declares(it, name)) => {
                self.varying = Some(declared);
                self.leave_open(object.function);
            }
            _ => {}
        }
        found.retain(|&class| self.lineage(class).any(|it| it == declared));
        found.dedup();
        if found.is_empty() && self.varying.is_none() { vec![declared] } else { found }
    }

    fn lineage(&self, class: ClassRef) -> impl Iterator<Item = ClassRef> + use<'a> {
        [class].into_iter().chain(self.code.links[class].ancestors.iter().copied())
    }

    fn method(&self, class: ClassRef, name: &str) -> Option<MemberKind> {
        let code = self.code;
        let named = code.program[class].members.iter().filter(|it| code.names(class.file)[it.name] == *name);
        named.map(|it| it.kind).find(
            |it| matches!(*it, MemberKind::Method(id) | MemberKind::Getter(id) if code.has_body(class.file.with(id))),
        )
    }

    /// The values that the class's own code gives a field.
    fn assigned(&self, class: ClassRef, name: &str) -> Vec<Spot> {
        let writes = self.lookups.writes_of_field(name).iter().filter(|it| it.function.file == class.file);
        let own = writes.filter_map(|&write| match self.code.op(write) {
            Op::WriteField { object, value, .. } => {
                let is_own = match self.code.op(write.with(uncopied(&self.code.program[write.function], object))) {
                    Op::Receiver => receiver_class(self.code, write.function) == Some(class),
                    _ => self.classes(write.with(object)) == [class],
                };
                is_own.then(|| write.with(value))
            }
            _ => None,
        });
        own.collect()
    }

    fn declares(&self, class: ClassRef, name: &str) -> bool {
        self.method(class, name).is_some() || !self.assigned(class, name).is_empty()
    }

    pub(super) fn member_of_class(&mut self, class: ClassRef, name: &str, stack: &Stack) -> Vec<Value> {
        let Some(owner) = self.lineage(class).find(|&it| self.declares(it, name)) else { return Vec::new() };
        let frame = |function| Frame { function, call: None, class: Some(class) };
        match self.method(owner, name) {
            Some(MemberKind::Getter(getter)) => self.returned(frame(owner.file.with(getter)), stack),
            Some(_) => vec![Value::Unknown],
            None => {
                let inside = |it: Spot| stack.iter().copied().chain([frame(it.function)]).collect();
                self.assigned(owner, name).into_iter().flat_map(|it| self.values(it, &inside(it))).collect()
            }
        }
    }

    /// What the class passes to its base's constructor, or else what the few calls that make an instance do.
    pub(super) fn constructor_argument(
        &mut self,
        callee: FunctionRef,
        index: u32,
        class: ClassRef,
        stack: &Stack,
    ) -> Vec<Value> {
        let (code, callers) = (self.code, self.lookups.callers_of(callee));
        let by_heir = |call: Spot| {
            let is_heir =
                |own: ClassRef| code.links[own].ancestors.iter().any(|&it| Some(it) == receiver_class(code, callee));
            receiver_class(code, call.function).filter(|&own| is_heir(own))
        };
        let mut chosen: Vec<_> = callers
            .iter()
            .filter(|it| by_heir(it.call).is_some_and(|own| self.lineage(class).any(|it| it == own)))
            .collect();
        if chosen.is_empty() {
            chosen.extend(callers.iter().filter(|it| it.constructs && self.classes(it.call).contains(&class)));
        }
        if chosen.is_empty() || chosen.len() > MAX_REQUEST_OPTIONS {
            return vec![Value::Unknown];
        }
        let mut found = Vec::new();
        for caller in chosen {
            let frame =
                by_heir(caller.call).map(|_| Frame { function: caller.call.function, call: None, class: Some(class) });
            let stack = stack.iter().copied().chain(frame).collect();
            found.extend(self.argument(callee, index, caller.call, caller.binding, &stack));
        }
        found
    }

    /// For a call on the function's own receiver, what runs for that one's class, where the linker gives every override.
    pub(super) fn own_callees(&mut self, call: Spot, stack: &Stack) -> Option<Vec<FunctionRef>> {
        let (code, body) = (self.code, &self.code.program[call.function]);
        let Op::Call(id) = code.op(call) else { return None };
        let Op::ReadField { object, name } = body.op(body.calls[id].callee) else { return None };
        let (receiver, name) = (code.origin(call.with(object)), &code.names(call.function.file)[name]);
        let declared = receiver_class(code, receiver.function).filter(|_| code.op(receiver) == Op::Receiver)?;
        self.lookups.descendants_of(declared).iter().find(|&&it| self.declares(it, name))?;
        let mut callees = Vec::new();
        for class in self.classes_for(receiver, name, stack) {
            let method = |owner: ClassRef| Some(owner.file.with(self.method(owner, name)?.function()?));
            callees.extend(self.lineage(class).find(|&it| self.declares(it, name)).and_then(method));
            for value in self.member_of_class(class, name, stack) {
                if let Value::Made(made, _) = value
                    && let Op::Closure(function) = code.op(made)
                {
                    callees.push(made.function.file.with(function));
                }
            }
        }
        Some(callees)
    }
}

fn receiver_class(code: &Code<'_>, function: FunctionRef) -> Option<ClassRef> {
    match code.program[function].receiver {
        Receiver::Instance(class) | Receiver::Class(class) => Some(function.file.with(class)),
        Receiver::None | Receiver::Dynamic => None,
    }
}
