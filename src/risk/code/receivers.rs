//! What else a receiver may be, beside the classes of the repo's that the linker has seen there.
//!
//! A helper that carries a class with `get` may carry a dict too. Other callers' values must not hide its flows.

use rustc_hash::FxHashMap;

use super::{Code, Spot, uncopied};
use crate::ir::*;
use crate::link::{CallLink, Meaning, SiteKind, Status, Via};
use crate::risk::graph::ServiceId;
use crate::risk::rules::{PropagatorRule, Root, Selector};

/// The product's methods, by name.
pub(super) type Methods = FxHashMap<(ServiceId, Box<str>), Vec<FunctionRef>>;

/// By growing evidence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::risk) enum OtherReceivers {
    /// None was seen, but nothing declares the receiver's class either.
    Unseen,
    Outside,
    /// A string or a collection of the language's.
    BuiltIn,
}

impl<'a> Code<'a> {
    /// Gives nothing unless the instruction calls a method of the repo's, and may run another of its name.
    pub(in crate::risk) fn other_receivers(&self, at: Spot) -> Option<OtherReceivers> {
        let (link, call) = self.method_call(at)?;
        let mut targets = self.followed(link).map(|it| it.1).peekable();
        if targets.peek()?.binding.receiver_is_first_argument {
            return None;
        }
        let outside = self.links[at.function].meanings(call.callee).filter_map(|meaning| match meaning {
            Meaning::External(name) if is_built_in(&self.links.external.text(name)) => Some(OtherReceivers::BuiltIn),
            Meaning::External(_) => Some(OtherReceivers::Outside),
            _ => None,
        });
        outside.max().or_else(|| targets.all(|it| it.via == Via::Value).then_some(OtherReceivers::Unseen))
    }

    /// Whether a rule's effects can stand beside those of the repo's methods that the call may run.
    pub(in crate::risk) fn runs_beside_methods(&self, at: Spot, model: &PropagatorRule) -> bool {
        let is_seen = |(link, _)| self.followed(link).any(|it| it.1.via != Via::Override);
        model.touches_only_operands() && self.method_call(at).is_some_and(is_seen)
    }

    /// Whether a rule for any method of some name is worth following, though the repo has such a method.
    pub(in crate::risk) fn admits_guess(&self, at: Spot, model: &PropagatorRule) -> bool {
        let Some(others) = self.other_receivers(at).filter(|_| self.runs_beside_methods(at, model)) else {
            return false;
        };
        others == OtherReceivers::BuiltIn || self.reads_one_entry(at, model)
    }

    /// Any other read would take the fields of the repo's object for a collection's content.
    fn reads_one_entry(&self, at: Spot, model: &PropagatorRule) -> bool {
        let Some((_, call)) = self.method_call(at) else { return false };
        let is_constant = |index: u32| {
            let key = self.program[at.function].arguments(call).get(index as usize);
            key.is_none_or(|key| matches!(self.op(self.origin(at.with(key.value))), Op::Constant(_)))
        };
        model.moves.iter().any(|moved| match (&moved.from.root, &moved.from.selectors[..]) {
            (Root::Receiver, [Selector::Index(_)]) => true,
            (Root::Receiver, &[Selector::KeyedBy(index)]) => is_constant(index),
            _ => false,
        })
    }

    /// The methods that only their name speaks for, where no method of the repo's is known to run.
    pub(in crate::risk) fn candidates(&self, at: Spot) -> Vec<FunctionRef> {
        let Some((link, call)) = self.method_call(at) else { return Vec::new() };
        let body = &self.program[at.function];
        match (link.status, body.op(call.callee)) {
            (Status::Ambiguous, _) => {
                link.targets.iter().filter_map(|it| Some(it.definition.file.with(it.function?))).collect()
            }
            // A handler for a library's class says nothing of what the errors of its subclasses carry.
            (Status::External, Op::ReadField { object, name }) if is_in_caught_error(body, object) => {
                let key = (self.service_of(at.function.file), self.names(at.function.file)[name].into());
                self.methods.get_or_init(|| self.all_methods()).get(&key).cloned().unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    fn all_methods(&self) -> Methods {
        let mut methods = Methods::default();
        for (file, source) in self.program.files.iter().filter(|it| !it.1.is_test) {
            for member in source.facts.classes.rows().iter().flat_map(|class| &class.members) {
                if let MemberKind::Method(method) = member.kind {
                    let key = (self.service_of(file), source.facts.names[member.name].into());
                    methods.entry(key).or_default().push(file.with(method));
                }
            }
        }
        methods
    }

    /// A call on anything but the function's own object.
    fn method_call(&self, at: Spot) -> Option<(&'a CallLink, &'a Call)> {
        let body = &self.program[at.function];
        let Op::Call(call) = body.op(at.value) else { return None };
        let (link, call) = (self.links[at.function].calls_at(at.value).first()?, &body.calls[call]);
        let is_own = matches!(body.op(uncopied(body, call.receiver?)), Op::Receiver | Op::Super(_));
        let is_method = matches!(body.op(call.callee), Op::ReadField { .. });
        (link.kind == SiteKind::Written(CallKind::Call) && is_method && !is_own).then_some((link, call))
    }
}

/// `dict().get`: a method of a class that is in no module.
fn is_built_in(name: &str) -> bool {
    name.split_once("().").is_some_and(|(class, method)| !class.contains('.') && !method.contains(['.', '(']))
}

/// Whether the value is read from an error that its function has caught.
fn is_in_caught_error(body: &Function, value: ValueId) -> bool {
    let holder = |&value: &ValueId| match body.op(uncopied(body, value)) {
        Op::ReadField { object, .. } | Op::ReadElement { object, .. } => Some(object),
        _ => None,
    };
    std::iter::successors(holder(&value), holder).last().is_some_and(|it| body.op(uncopied(body, it)) == Op::Catch)
}
