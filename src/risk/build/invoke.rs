//! Hands values to functions of the repo.

use smallvec::SmallVec;

use super::arguments::{Actuals, CallTarget, Given, Inputs};
use super::contexts::{in_context, parameter_context};
use super::dispatch::Dispatch;
use super::effects::{apply, pass, result_of};
use super::{Builder, Depth};
use crate::ir::*;
use crate::link::{Binding, CallLink, Meaning, SiteKind, Via};
use crate::risk::code::{Captures, Spot};
use crate::risk::graph::*;
use crate::risk::heap::Value;
use crate::risk::limits::{BY_KNOWN_VALUE, MAX_KEY_FORWARDS, MAX_TARGETS_FOR_CONSTANTS, MAX_TARGETS_FOR_FUNCTIONS};
use crate::risk::policy::Reach;

/// The functions that one call may run.
#[derive(Clone)]
pub(super) struct Callees {
    pub targets: SmallVec<[CallTarget; 1]>,
    site: Site,
    pub constructs: bool,
    /// The linker's only target, whose full facts are at hand unless it calls back.
    only_linked: Option<FunctionRef>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Invocation {
    Direct,
    /// Outside code may run it, or not.
    Callback,
    /// The same, and what it returns of its own accord goes to a framework, not to the call that registered it.
    Handler,
}

impl Callees {
    pub(super) fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }
}

impl<'a> Builder<'a, '_> {
    /// The functions that the linker gives for one kind of call at the current instruction.
    pub(super) fn linked_callees(&self, is_wanted: impl Fn(SiteKind) -> bool) -> Callees {
        let mut callees = self.unlinked(None);
        for (index, link) in self.own.calls.numbered(self.at).filter(|(_, link)| is_wanted(link.kind)) {
            for (function, target) in self.code.followed(link) {
                if callees.is_empty() {
                    callees.site = Site { at: link.at, link: Some(index), confidence: link.confidence };
                    callees.only_linked = self.code.only_target(link);
                }
                callees.targets.push(CallTarget { function, binding: target.binding });
                callees.constructs |= target.via == Via::Constructor;
            }
        }
        callees
    }

    /// One target of the link that has this place among the function's.
    pub(super) fn one_of(&self, index: u32, link: &CallLink, function: FunctionRef, binding: Binding) -> Callees {
        let site = Site { at: link.at, link: Some(index), confidence: link.confidence };
        Callees { targets: [CallTarget { function, binding }].into(), site, ..self.unlinked(None) }
    }

    pub(super) fn unlinked(&self, function: Option<FunctionRef>) -> Callees {
        let targets =
            function.map(|function| CallTarget { function, binding: Binding::default() }).into_iter().collect();
        Callees {
            targets,
            site: Site { at: self.at, link: None, confidence: 1.0 },
            constructs: false,
            only_linked: None,
        }
    }

    /// Where it is certain which function a value is, the linker's other targets are for other callers.
    pub(super) fn narrowed(&self, mut callees: Callees, known: Known<'a>) -> Callees {
        let Known::Function(function) = known else {
            return if known == Known::Foreign { self.unlinked(None) } else { callees };
        };
        let is_override = |target: &CallTarget| self.code.links[target.function].overrides.contains(&function);
        callees.targets.retain(|target| target.function == function || is_override(target));
        // How many other functions flow there says nothing against this one.
        callees.site.confidence = callees.site.confidence.max(BY_KNOWN_VALUE);
        if callees.is_empty() { self.unlinked(Some(function).filter(|&it| self.code.has_body(it))) } else { callees }
    }

    /// Any one of the callees runs.
    pub(super) fn invoke(&mut self, callees: &Callees, actuals: &Actuals<'a>, how: Invocation) -> Value<'a> {
        if self.library.policy.reach == Reach::Sources {
            return Value::default();
        }
        self.publish_cells();
        self.heap.epoch += 1;
        let (callee, given, facts) = match callees.targets[..] {
            [only] => self.single_call(only, callees.only_linked, actuals),
            _ => self.dispatched_call(&callees.targets, actuals),
        };
        let has_functions = callee.context.iter().any(|it| matches!(it.1, Known::Function(_)));
        let outputs = SmallVec::from_iter([(Output::Thrown, self.thrown_node())]);
        let own_data = match how {
            Invocation::Handler => OwnData::Ignored,
            _ if callees.targets.len() > 1 && actuals.written.is_some_and(|call| self.calls_wrapped_function(call)) => {
                OwnData::Confined
            }
            _ => OwnData::Returned,
        };
        let call = GraphCall { callee, site: Some(callees.site), outputs, own_data };
        let passed = self.checks.passed.clone();
        let call = self.with_checked_variables(&passed, |this| pass(&mut this.heap, call, &given));
        let nothing = FunctionFacts::default();
        let (known_changes, facts) = (facts.filter(|_| !has_functions), facts.unwrap_or(&nothing));
        apply(&mut self.heap, call, &given, (facts, known_changes), how != Invocation::Direct);
        let result = result_of(&mut self.heap, call, &given, facts);
        self.may_throw();
        self.apply_proofs(&facts.proofs, &given, actuals, how != Invocation::Direct);
        // A method that only throws is usually there to be overridden, unless a branch ends in it.
        let block = self.control.block;
        let ends_branch = block != BlockId::ENTRY && self.own.body.blocks[block].values().next_back() == Some(self.at);
        self.control.has_stopped |= facts.never_returns && ends_branch && how == Invocation::Direct;
        result
    }
}

type Prepared<'a, 'l> = (UnitKey<'a>, Inputs<'a>, Option<&'l FunctionFacts<'a>>);

impl<'a, 'l> Builder<'a, 'l> {
    fn single_call(
        &mut self,
        target: CallTarget,
        only_linked: Option<FunctionRef>,
        actuals: &Actuals<'a>,
    ) -> Prepared<'a, 'l> {
        let (library, function) = (self.library, target.function);
        let mut given = actuals.bind(&mut self.heap, self.code, self.own.names, target);
        let closure = self.closure_input(&[target], actuals);
        given.extend(closure);
        if self.depth == Depth::Shallow {
            return (function.into(), given, None);
        }
        self.forget_computed_constants(&mut given, actuals);
        self.add_fixed_keys(&mut given, actuals, function);
        let mut context = parameter_context(library, &self.heap, function, &given);
        self.add_message_context(actuals, function, &mut context);
        self.add_captured_functions(function, &mut context);
        actuals.written.into_iter().for_each(|call| self.add_wrapped_functions(call, function, &mut context));
        let is_below =
            only_linked == Some(function) && !library.call_graph.are_in_one_cycle(function, self.own.function);
        let facts = library.facts(function, if is_below { Depth::Full } else { Depth::Shallow });
        (UnitKey { callee: Callee::Function(function), context }, given, Some(facts))
    }

    fn dispatched_call(&mut self, targets: &[CallTarget], actuals: &Actuals<'a>) -> Prepared<'a, 'l> {
        let (library, mut given) = (self.library, actuals.as_inputs());
        let closure = self.closure_input(targets, actuals);
        given.extend(closure);
        if self.depth == Depth::Shallow {
            return (targets[0].function.into(), given, None);
        }
        self.forget_computed_constants(&mut given, actuals);
        let has_keywords = actuals.arguments.iter().any(|it| matches!(it.kind, ArgumentKind::Keyword(_)));
        let id = library.intern(Dispatch {
            targets: targets.to_vec(),
            arguments: actuals.arguments.iter().map(|argument| argument.kind).collect(),
            keywords_from: has_keywords.then_some(self.own.function.file),
            is_complete: actuals.is_complete,
        });
        let counts = |known: Known<'a>| match known {
            Known::Function(_) => targets.len() <= MAX_TARGETS_FOR_FUNCTIONS,
            _ => {
                known.is_constant()
                    && targets.len() <= MAX_TARGETS_FOR_CONSTANTS
                    && self.has_context_parameters(targets)
            }
        };
        let entry = |given: &Given<'a>| match given.input {
            Input::Parameter(index) if counts(given.value.known) => Some((Key::index(index), given.value.known)),
            _ => None,
        };
        let context = given.iter().filter_map(entry).collect();
        (UnitKey { callee: Callee::Dispatch(id), context }, given, Some(&library.built_dispatch(id).facts))
    }

    fn has_context_parameters(&self, targets: &[CallTarget]) -> bool {
        targets.iter().any(|target| self.library.context_parameters(target.function).has_constants())
    }

    /// What is computed from a context makes no new one, or a recursion that counts would make them without end.
    fn forget_computed_constants(&self, given: &mut [Given<'a>], actuals: &Actuals<'a>) {
        for Given { value, actual, .. } in given.iter_mut().filter(|_| !self.context.is_empty()) {
            let is_literal = matches!((*actual, actuals.written), (Some(Input::Parameter(index)), Some(_))
                if matches!(self.op(self.uncopied(actuals.arguments[index as usize].value)), Op::Constant(_) | Op::Load { .. }));
            let is_handed_on = || self.context.iter().any(|it| it.1 == value.known);
            if matches!(value.known, Known::Integer(_) | Known::Text(_)) && !is_literal && !is_handed_on() {
                value.known = Known::Nothing;
            }
        }
    }

    /// A key that a class keeps in a field names one entry, as it would if it were written out.
    fn add_fixed_keys(&self, given: &mut [Given<'a>], actuals: &Actuals<'a>, callee: FunctionRef) {
        for Given { input, value, actual } in given.iter_mut().filter(|_| actuals.written.is_some()) {
            if let (Input::Parameter(slot), Some(Input::Parameter(index))) = (*input, *actual)
                && self.library.key_parameters(callee, MAX_KEY_FORWARDS).checked_shr(slot).is_some_and(|it| it & 1 == 1)
                && let argument = actuals.arguments[index as usize].value
                && let Some(text) = self.code.fixed_field_text(Spot { function: self.own.function, value: argument })
            {
                value.known = Known::Text(text);
            }
        }
    }

    /// The variables that the targets capture: this function's own where it has them, or else the closure's.
    fn closure_input(&mut self, targets: &[CallTarget], actuals: &Actuals<'a>) -> Option<Given<'a>> {
        let (code, mut value) = (self.code, Value::default());
        for target in targets {
            let captures = code.captures(target.function);
            let is_made_in_scope = self.is_in_scope(target.function);
            if (captures.is_some() && !is_made_in_scope) || (target.binding.filled_parameters > 0 && targets.len() > 1)
            {
                value.include(actuals.function_value(target.binding).0);
            }
            let is_visible = |&variable: &VariableRef| {
                variable.file == self.own.function.file
                    && code.encloses(code.program[variable].owner, self.own.function)
            };
            match captures {
                Some(captures @ Captures::All) if target.function.file == self.own.function.file => {
                    value.include(&self.heap.closure(captures).into());
                }
                Some(captures @ Captures::Only(variables)) if variables.iter().any(is_visible) => {
                    value.include(&self.heap.closure(captures).into());
                }
                _ => {}
            }
        }
        (!value.is_empty()).then_some(Given { input: Input::Closure, value, actual: Some(Input::Closure) })
    }

    /// Whether the function is declared by this one, or by one around it.
    fn is_in_scope(&self, function: FunctionRef) -> bool {
        let parent = self.code.program[function].parent.filter(|_| function.file == self.own.function.file);
        parent.is_some_and(|parent| self.code.encloses(parent, self.own.function))
    }

    /// A closure calls the very function that its maker was given.
    fn add_captured_functions(&self, closure: FunctionRef, context: &mut Context<'a>) {
        let captures = self.code.captures(closure).filter(|_| !self.context.is_empty() && self.is_in_scope(closure));
        let Some(Captures::Only(variables)) = captures else { return };
        for &variable in variables {
            let known = match self.code.only_value(variable) {
                Some(spot) if spot.function == self.own.function => self.values[spot.value].known,
                _ => in_context(self.context, Key::capture(variable)),
            };
            context.extend(
                matches!(known, Known::Function(_) | Known::Foreign).then_some((Key::capture(variable), known)),
            );
        }
    }

    /// Whether the call is of a parameter of a function around this one, directly or by `call` or `apply`.
    fn calls_wrapped_function(&self, call: &Call) -> bool {
        let is_captured_parameter = |value| {
            let origin = self.code.origin(Spot { function: self.own.function, value });
            origin.function != self.own.function && matches!(self.code.op(origin), Op::Parameter(_))
        };
        let is_indirect = self
            .own
            .calls
            .at(self.at)
            .iter()
            .flat_map(|link| &link.targets)
            .any(|it| it.binding.receiver_is_first_argument);
        is_captured_parameter(call.receiver.filter(|_| is_indirect).unwrap_or(call.callee))
    }

    /// After `wrapped = wrap(f)`, a call of `wrapped` runs the closure that has `f`.
    fn add_wrapped_functions(&self, call: &Call, closure: FunctionRef, context: &mut Context<'a>) {
        let Some(Captures::Only(variables)) = self.code.captures(closure).filter(|_| !self.is_in_scope(closure)) else {
            return;
        };
        let (code, made) = (self.code, self.code.origin(Spot { function: self.own.function, value: call.callee }));
        let (body, links) = (&code.program[made.function], code.links[made.function].calls_at(made.value));
        let (Op::Call(making), Some(maker)) = (code.op(made), links.first().and_then(|link| code.only_target(link)))
        else {
            return;
        };
        for &variable in variables {
            let parameter = code.only_value(variable).filter(|spot| spot.function == maker).map(|spot| code.op(spot));
            if let Some(Op::Parameter(index)) = parameter
                && let Some(argument) = body.arguments(&body.calls[making]).get(index as usize)
                && argument.kind == ArgumentKind::Positional
                && let Some(wrapped) = self.function_at(made.with(argument.value))
            {
                context.push((Key::capture(variable), wrapped));
            }
        }
    }

    fn function_at(&self, spot: Spot) -> Option<Known<'a>> {
        let (code, origin) = (self.code, self.code.origin(spot));
        if let Op::Closure(function) = code.op(origin) {
            return Some(Known::Function(origin.function.file.with(function)));
        }
        let mut meanings = code.links[origin.function].meanings(origin.value).peekable();
        let is_named = meanings.peek().is_some() && !matches!(code.op(origin), Op::Parameter(_) | Op::Call(_));
        (is_named && meanings.all(|it| matches!(it, Meaning::External(_)))).then_some(Known::Foreign)
    }

    /// A closure that outlives the function may run at any later time, with the variables as they are left.
    pub(super) fn hand_to_closures(&mut self) {
        let function = self.own.function;
        if function.id == FunctionId::TOP_LEVEL
            || self.depth == Depth::Shallow
            || self.library.policy.reach != Reach::Everything
        {
            return;
        }
        for closure in self.code.closures_in(function).iter().map(|&id| function.file.with(id)) {
            let target = CallTarget { function: closure, binding: Binding::default() };
            if self.code.has_body(closure) && !self.library.call_graph.is_only_called_by(closure, function) {
                let (given, mut callee) = (self.closure_input(&[target], &Actuals::default()), UnitKey::from(closure));
                self.add_captured_functions(closure, &mut callee.context);
                let call = GraphCall { callee, site: None, outputs: SmallVec::new(), own_data: OwnData::Ignored };
                let passed = self.checks.before_closures.get(&closure.id).cloned().unwrap_or_default();
                self.with_checked_variables(&passed, |this| pass(&mut this.heap, call, given.as_slice()));
            }
        }
    }
}
