//! Gives each call its targets, its status and its confidence.

use rustc_hash::FxHashMap;

use super::Tables;
use super::meanings::variables_behind;
use crate::ir::*;
use crate::link::dispatch::{Dispatch, demote_implementations, only_implementation};
use crate::link::evaluate::{Callable, Callee, Evaluator, Implied};
use crate::link::limits::{MAX_RESOLVED_CALLBACKS, MAX_RESOLVED_FLOWED, MAX_RESOLVED_LISTED};
use crate::link::symbol::Key;
use crate::link::value::{Held, Input, Value};
use crate::link::{AMBIGUOUS, Binding, CallLink, Cuts, SiteKind, Status, Target, Via};

/// The callee's own name leads to its definition.
const NAMED: f32 = 1.0;
/// A declared or inferred type does.
const TYPED: f32 = 0.9;
/// Only a value that was seen to flow there does, or only subclasses have the method.
const FLOWED: f32 = 0.7;

pub(super) struct CallRecorder<'a> {
    tables: &'a Tables<'a>,
    dispatch: &'a Dispatch<'a>,
    max_candidates: usize,
    pub cuts: Cuts,
}

/// What is known about one call so far.
#[derive(Default)]
struct Evidence {
    targets: Vec<Target>,
    is_named: bool,
    is_firmly_external: bool,
    may_be_external: bool,
    /// The receiver came back from outside code.
    is_on_result: bool,
    /// One call seldom runs all of so many functions, though it runs no other.
    is_wide: bool,
    /// The callee is outside code that is known to run nothing that it is given.
    only_stores_arguments: bool,
}

impl Evidence {
    fn add(&mut self, target: Target) {
        self.targets.push(target);
    }

    /// Keeps the best reason for each target.
    fn drop_repeats(&mut self) {
        self.targets.sort_by_key(|target| (target.definition, target.function, target.via, target.binding));
        self.targets.dedup_by_key(|target| (target.definition, target.function));
    }

    fn add_external(&mut self, has_flowed: bool) {
        self.may_be_external = true;
        self.is_firmly_external |= !has_flowed;
    }

    fn has(&self, via: Via) -> bool {
        self.targets.iter().any(|target| target.via == via)
    }
}

fn function_target(evaluator: &Evaluator<'_>, function: FunctionRef, via: Via, binding: Binding) -> Target {
    let definition = function.file.with(evaluator.world[function].definition);
    Target { definition, via, function: Some(function.id), binding }
}

fn link(
    evaluator: &Evaluator<'_>,
    at: ValueId,
    kind: SiteKind,
    callee_span: Span,
    mut targets: Vec<Target>,
) -> CallLink {
    let span = evaluator.body.span(at);
    let caller = evaluator.world.facts(evaluator.function.file).definition_at(span);
    targets.sort_by_key(|target| (target.via, target.definition));
    let confidence = if targets.first().is_some_and(|target| target.via == Via::Direct) { TYPED } else { FLOWED };
    CallLink { at, kind, caller, span, callee_span, status: Status::Resolved, confidence, targets: targets.into() }
}

impl<'a> CallRecorder<'a> {
    pub(super) fn new(tables: &'a Tables<'a>, max_candidates: usize) -> Self {
        Self { tables, dispatch: &tables.dispatch, max_candidates, cuts: Cuts::default() }
    }

    pub(super) fn calls_of(&mut self, evaluator: &mut Evaluator<'_>) -> Vec<CallLink> {
        let body = evaluator.body;
        let implied = std::mem::take(&mut evaluator.implied);
        let mut calls = Vec::with_capacity(body.calls.len());
        for (at, instruction) in body.instructions.iter() {
            if let Op::Call(call) = instruction.op {
                evaluator.move_to(at);
                self.written_call(evaluator, at, &body.calls[call], &mut calls);
            }
        }
        for group in implied.chunk_by(|a, b| (a.at, a.kind) == (b.at, b.kind)) {
            calls.extend(self.implied_call(evaluator, group));
        }
        calls.sort_by_key(|call| call.at);
        calls
    }

    fn written_call(&mut self, evaluator: &mut Evaluator<'_>, at: ValueId, call: &Call, calls: &mut Vec<CallLink>) {
        let mut evidence = self.evidence(evaluator, call);
        let member = match evaluator.body.op(call.callee) {
            Op::ReadField { object, name } => Some((object, evaluator.world.key(evaluator.function.file.with(name)))),
            _ => None,
        };
        if let Some((object, name)) = member {
            self.add_overrides(evaluator, object, name, &mut evidence);
            evidence.is_firmly_external &= !may_be_lent(evaluator, call, name);
        }
        if member.is_none() && !evidence.has(Via::Direct) {
            for function in super::computed::targets(evaluator, self.dispatch, call) {
                evidence.add(function_target(evaluator, function, Via::Value, Binding::default()));
                evidence.is_wide = true;
            }
            evidence.drop_repeats();
        }
        self.tables.variants.complete(evaluator.world, evaluator.function.file, &mut evidence.targets);
        if call.kind == CallKind::Protocol && evidence.targets.is_empty() {
            return;
        }
        let may_run_elsewhere =
            evidence.may_be_external || evidence.targets.iter().all(|target| target.function.is_none());
        let only_stores_arguments = evidence.only_stores_arguments;
        let status = self.settle(evaluator, member, &mut evidence);
        let mut written = link(evaluator, at, SiteKind::Written(call.kind), call.callee_span, evidence.targets);
        written.status = status;
        let has_namesakes = |(_, name): (_, Key<'_>)| {
            !self.tables.namesakes.of(evaluator.world, evaluator.function.file, name.symbol).is_empty()
        };
        let may_be_own = evidence.is_on_result && member.is_some_and(has_namesakes);
        written.confidence = match status {
            Status::Resolved if evidence.is_named => NAMED,
            Status::Resolved => written.confidence,
            Status::External if evidence.is_firmly_external && !may_be_own => NAMED,
            Status::External | Status::Undecided => FLOWED,
            Status::Ambiguous => AMBIGUOUS,
            Status::Unresolved => 0.0,
        };
        calls.push(written);
        if may_run_elsewhere && call.kind != CallKind::Decorator && !only_stores_arguments {
            let handed = callbacks(evaluator, at, call, calls);
            calls.extend(handed);
        }
    }

    fn evidence(&mut self, evaluator: &mut Evaluator<'_>, call: &Call) -> Evidence {
        let world = evaluator.world;
        let values = evaluator.unfolded(call.callee);
        let callees = evaluator.callees(&values);
        let named: Vec<DefinitionRef> = (variables_behind(evaluator, call.callee).into_iter())
            .filter_map(|variable| Some(variable.file.with(world[variable].definition?)))
            .collect();
        let is_firm_code = |callee: &&Callee<'_>| {
            !callee.has_flowed && matches!(callee.callable, Callable::Function { .. } | Callable::Class(_))
        };
        let is_only = callees.iter().filter(is_firm_code).count() == 1;
        let is_member = matches!(evaluator.body.op(call.callee), Op::ReadField { .. });
        let only_stores_arguments =
            !callees.is_empty() && callees.iter().all(|it| evaluator.runs_no_argument(it.callable));
        let mut evidence = Evidence { only_stores_arguments, ..Evidence::default() };
        let is_flowed_code = |callee: &&Callee<'_>| match callee.callable {
            Callable::Function { function, .. } => callee.has_flowed && !world.is_prelude(function.file),
            Callable::Class(class) => callee.has_flowed && !world.is_prelude(class.file),
            _ => false,
        };
        let flowed = callees.iter().filter(is_flowed_code).count();
        for Callee { callable, has_flowed } in callees {
            let via = |definition, is_method| {
                if !has_flowed && (is_only || is_method || named.contains(&definition)) {
                    Via::Direct
                } else {
                    Via::Value
                }
            };
            match callable {
                Callable::Function { function, binding, .. } if !world.is_prelude(function.file) => {
                    let definition = function.file.with(world[function].definition);
                    let is_method = is_member && world[definition].kind == DefinitionKind::Method;
                    evidence.add(function_target(evaluator, function, via(definition, is_method), binding));
                }
                Callable::Class(class) if !world.is_prelude(class.file) => {
                    if let Some(definition) = world[class].definition.map(|definition| class.file.with(definition)) {
                        evidence.add(Target {
                            definition,
                            via: via(definition, false),
                            function: None,
                            binding: Binding::default(),
                        });
                    }
                    for constructor in evaluator.constructors(class).into_iter().filter(|it| !world.is_prelude(it.file))
                    {
                        evidence.add(function_target(evaluator, constructor, Via::Constructor, Binding::default()));
                    }
                }
                Callable::Function { .. } | Callable::Class(_) => evidence.add_external(has_flowed),
                Callable::External(name, _) => {
                    let loader = evaluator.dialect.rules.module_loader.filter(|_| is_member);
                    let is_loaded = loader.is_some_and(|loader| world.external.starts_with_call_of(name, loader));
                    evidence.add_external(has_flowed || is_loaded);
                    evidence.is_on_result |= is_member && world.external.is_behind_result(name);
                }
                Callable::Typed { .. } => {}
            }
        }
        evidence.drop_repeats();
        let values = evidence.targets.iter().filter(|target| target.via == Via::Value).count();
        // Each caller of a shared helper runs only its own function.
        evidence.is_wide = values > MAX_RESOLVED_LISTED
            || values.min(flowed) > MAX_RESOLVED_FLOWED
            || (evidence.targets.len() > MAX_RESOLVED_CALLBACKS && calls_parameter(evaluator, call));
        // A top-level variable is the declared target when what it holds has no name of its own.
        if !evidence.has(Via::Direct) && !evidence.is_firmly_external {
            for &definition in named.iter().filter(|&&definition| world[definition].kind == DefinitionKind::Variable) {
                evidence.add(Target { definition, via: Via::Direct, function: None, binding: Binding::default() });
            }
        }
        evidence.is_named =
            evidence.targets.iter().any(|target| target.via == Via::Direct && named.contains(&target.definition));
        evidence
    }

    fn add_overrides(
        &mut self,
        evaluator: &mut Evaluator<'_>,
        object: ValueId,
        name: Key<'_>,
        evidence: &mut Evidence,
    ) {
        if evaluator.dialect.nominal.is_some() {
            return self.dispatch.add_overriders(evaluator, (object, name), &mut evidence.targets);
        }
        let receivers = evaluator.unfolded(object);
        let is_declared = evidence.has(Via::Direct);
        let (world, is_typed) = (evaluator.world, evaluator.dialect.rules.is_statically_typed);
        let is_private =
            |target: &Target| target.function.is_some_and(|it| world[target.definition.file.with(it)].is_private);
        if evidence.targets.iter().any(is_private) {
            return;
        }
        // The methods of what flowed in behind an outside interface are what dispatch may reach.
        if is_typed && evidence.is_firmly_external {
            let is_flowed =
                |it: &&mut Target| it.via == Via::Value && world[it.definition].kind == DefinitionKind::Method;
            evidence.targets.iter_mut().filter(is_flowed).for_each(|target| target.via = Via::Override);
        }
        // A class with an abstract method has no instances of its own, though `typeof Base` seems to make one.
        let is_abstract = evidence
            .targets
            .iter()
            .any(|target| target.function.is_some_and(|it| world[target.definition.file.with(it)].blocks.is_empty()));
        let mut overrides = Vec::new();
        for receiver in receivers.iter().filter(|receiver| !receiver.has_flowed || !is_declared) {
            let (class, is_super) = match receiver.value {
                Value::Instance { class, is_exact, .. } if !is_exact || (is_abstract && !is_typed) => (class, false),
                Value::Class(class) if evaluator.is_receiver(object) || is_typed => (class, false),
                Value::Super(class) => (class, true),
                _ => continue,
            };
            if !evaluator.world.is_prelude(class.file) {
                overrides.extend_from_slice(self.dispatch.implementations(class, name.symbol, is_super));
            }
        }
        // Once it may hold an implicit interface, that is a variable's type, whatever else was assigned.
        demote_implementations(evaluator.world, &mut evidence.targets);
        if overrides.len() > 1
            && let Some(only) = only_implementation(evaluator, object, name)
        {
            overrides = vec![only];
        }
        self.demote_narrower_targets(evaluator, &receivers, name, evidence);
        self.unite_flowed_targets(evaluator, &receivers, name, evidence);
        overrides.sort_unstable();
        overrides.dedup();
        let known: FxHashMap<DefinitionRef, usize> =
            evidence.targets.iter().enumerate().rev().map(|(position, it)| (it.definition, position)).collect();
        for target in overrides
            .into_iter()
            .map(|function| function_target(evaluator, function, Via::Override, Binding::default()))
        {
            match known.get(&target.definition).map(|&position| &mut evidence.targets[position]) {
                Some(known) if known.via == Via::Value && is_declared => known.via = Via::Override,
                Some(_) => {}
                None => evidence.targets.push(target),
            }
        }
    }

    /// Where a receiver may be a class or its subclass, the class's method is the declared one.
    fn demote_narrower_targets(
        &self,
        evaluator: &mut Evaluator<'_>,
        receivers: &[Held],
        name: Key<'_>,
        evidence: &mut Evidence,
    ) {
        let open_class = |held: &Held| match held.value {
            Value::Instance { class, is_exact: false, .. } if !held.has_flowed => Some(class),
            _ => None,
        };
        let open: Vec<ClassRef> = receivers.iter().filter_map(open_class).collect();
        for receiver in receivers.iter().filter(|_| receivers.len() > 1 && !open.is_empty()) {
            let Value::Instance { class, .. } = receiver.value else { continue };
            let wider = self.dispatch.ancestors(class).find(|it| open.contains(it));
            if let Some(declared) = wider.and_then(|wider| evaluator.method(wider, name))
                && let Some(own) = evaluator.method(class, name).filter(|&own| own != declared)
            {
                let is_own =
                    |target: &&mut Target| target.definition.file == own.file && target.function == Some(own.id);
                evidence.targets.iter_mut().filter(is_own).for_each(|target| target.via = Via::Override);
            }
        }
    }

    /// Where several kinds of instance flow to a receiver, the method of the class that they all
    /// inherit from is the declared one, and their own are what dispatch may reach.
    fn unite_flowed_targets(
        &self,
        evaluator: &mut Evaluator<'_>,
        receivers: &[Held],
        name: Key<'_>,
        evidence: &mut Evidence,
    ) {
        let world = evaluator.world;
        let is_flowed_method =
            |target: &Target| target.via == Via::Value && world[target.definition].kind == DefinitionKind::Method;
        if evidence.targets.len() < 2 || !evidence.targets.iter().any(is_flowed_method) {
            return;
        }
        if !evidence.has(Via::Direct) {
            let classes = receivers.iter().filter_map(|receiver| match receiver.value {
                Value::Instance { class, .. } if !world.is_prelude(class.file) => Some(class),
                _ => None,
            });
            let Some(common) = self.dispatch.common_ancestor(classes).and_then(|class| evaluator.method(class, name))
            else {
                return;
            };
            if world.is_prelude(common.file) {
                return;
            }
            evidence.add(function_target(evaluator, common, Via::Direct, Binding::default()));
            evidence.drop_repeats();
        }
        evidence
            .targets
            .iter_mut()
            .filter(|target| is_flowed_method(target))
            .for_each(|target| target.via = Via::Override);
    }

    /// Decides the status, and adds candidates where only a name is known.
    fn settle(
        &mut self,
        evaluator: &Evaluator<'_>,
        member: Option<(ValueId, Key<'_>)>,
        evidence: &mut Evidence,
    ) -> Status {
        if (evidence.is_wide && !evidence.has(Via::Direct))
            || member.is_some_and(|(_, name)| are_undecided_overloads(evaluator, name, evidence))
        {
            return Status::Undecided;
        }
        if are_rivals(evaluator, &evidence.targets) {
            evidence.targets.iter_mut().for_each(|target| target.via = Via::Candidate);
            return Status::Ambiguous;
        }
        if !evidence.targets.is_empty() {
            // Beside a declared target, so many functions are its implementations.
            let values = evidence.targets.iter_mut().filter(|target| evidence.is_wide && target.via == Via::Value);
            values.for_each(|target| target.via = Via::Override);
            return Status::Resolved;
        }
        if evidence.is_firmly_external {
            return Status::External;
        }
        let (world, file) = (evaluator.world, evaluator.function.file);
        let namesakes = member.map_or(&[][..], |(_, name)| self.tables.namesakes.of(world, file, name.symbol));
        let total = namesakes.len();
        for &function in namesakes.iter().take(self.max_candidates) {
            evidence.add(function_target(evaluator, function, Via::Candidate, Binding::default()));
        }
        if total > self.max_candidates {
            self.cuts.calls_over_max_candidates += 1;
            self.cuts.omitted_candidates += (total - self.max_candidates) as u64;
            self.cuts.most_candidates = self.cuts.most_candidates.max(total as u64);
        }
        match (total, evidence.may_be_external) {
            (1.., _) => Status::Ambiguous,
            (0, true) => Status::External,
            (0, false) => Status::Unresolved,
        }
    }

    fn implied_call(&mut self, evaluator: &mut Evaluator<'_>, group: &[Implied]) -> Option<CallLink> {
        let Implied { at, kind, .. } = group[0];
        let op = evaluator.body.op(at);
        // Lookups made for a call or a type also pass getters, which the program does not run there.
        if !matches!(op, Op::ReadField { .. } | Op::WriteField { .. } | Op::ReadElement { .. } | Op::Unary { .. }) {
            return None;
        }
        let mut evidence = Evidence::default();
        for implied in group {
            let via = if implied.has_flowed { Via::Value } else { Via::Direct };
            evidence.add(function_target(evaluator, implied.function, via, Binding::default()));
        }
        evidence.drop_repeats();
        if let (Op::ReadField { object, name }, SiteKind::Getter) = (op, kind) {
            evaluator.move_to(at);
            self.add_overrides(
                evaluator,
                object,
                evaluator.world.key(evaluator.function.file.with(name)),
                &mut evidence,
            );
        }
        Some(link(evaluator, at, kind, evaluator.body.span(at), evidence.targets))
    }
}

/// Whether an outside value's method may be one that the repo adds to outside types.
fn may_be_lent(evaluator: &Evaluator<'_>, call: &Call, name: Key<'_>) -> bool {
    call.receiver.is_some()
        && evaluator.world.extensions.is_lent(evaluator.world.component(evaluator.function.file), name.symbol)
        && evaluator.values[call.callee].iter().all(|held| matches!(held.value, Value::External(_)))
}

/// Whether the targets are several implementations for one type, of which the compiler takes one.
fn are_rivals(evaluator: &Evaluator<'_>, targets: &[Target]) -> bool {
    let world = evaluator.world;
    let implementer = |target: &Target| {
        let (file, function) = (target.definition.file, target.function.filter(|_| target.via == Via::Direct)?);
        world.facts(file).definitions[target.definition.id].overload?;
        let declares = |class: &Class| class.members.iter().any(|member| member.kind == MemberKind::Method(function));
        let mut classes = world.facts(file).classes.iter().filter(|(_, class)| class.role == ClassRole::Extension);
        classes.find(|(_, class)| declares(class)).map(|(id, _)| world.extensions.whole(file.with(id)))
    };
    let [first, rest @ ..] = targets else { return false };
    !rest.is_empty()
        && evaluator.dialect.rules.is_statically_typed
        && implementer(first).is_some_and(|class| rest.iter().all(|other| implementer(other) == Some(class)))
}

/// Whether the targets are methods of one name with different parameters, of which the compiler takes one.
fn are_undecided_overloads(evaluator: &Evaluator<'_>, name: Key<'_>, evidence: &Evidence) -> bool {
    let world = evaluator.world;
    let is_open = |target: &&Target| target.via == Via::Value && world.name_of(target.definition).symbol == name.symbol;
    let mut methods =
        evidence.targets.iter().filter(is_open).filter_map(|it| Some(it.definition.file.with(it.function?)));
    evaluator.dialect.nominal.is_some()
        && !evidence.has(Via::Direct)
        && methods
            .next()
            .is_some_and(|first| methods.any(|it| !world.replaces(it, first) && !world.replaces(first, it)))
}

fn calls_parameter(evaluator: &Evaluator<'_>, call: &Call) -> bool {
    let function = match evaluator.body.op(call.callee) {
        Op::ReadField { object, name } => {
            let name = evaluator.world.key(evaluator.function.file.with(name));
            evaluator.function_member_named(name.text).map_or(call.callee, |_| object)
        }
        _ => call.callee,
    };
    evaluator.values[function].iter().any(|held| matches!(held.value, Value::Input(_, Input::Parameter(_))))
}

/// One site for each argument that hands functions to code that is not in the repo, or not known.
fn callbacks(evaluator: &mut Evaluator<'_>, at: ValueId, call: &Call, earlier: &[CallLink]) -> Vec<CallLink> {
    let mut links = Vec::new();
    for (index, argument) in (0..).zip(evaluator.body.arguments(call)) {
        let mut evidence = Evidence::default();
        let mut handed = evaluator.callbacks_in(argument.value);
        // A call gives only what its declared method returns, which for an abstract one is no task.
        let maker = super::computed::uncopied(evaluator.body, argument.value);
        let made = earlier.get(earlier.partition_point(|it| it.at < maker)).filter(|it| it.at == maker);
        for target in made.iter().flat_map(|it| it.targets.iter()).filter(|it| it.via == Via::Override) {
            if let Some(method) = target.function.filter(|_| evaluator.dialect.nominal.is_some()) {
                handed.extend(evaluator.tasks_returned_by(target.definition.file.with(method)));
            }
        }
        for held in handed {
            if let Value::Function { function, binding, .. } = held.value {
                evidence.add(function_target(evaluator, function, Via::Value, binding));
            }
        }
        evidence.drop_repeats();
        if !evidence.targets.is_empty() {
            links.push(link(evaluator, at, SiteKind::Callback { argument: index }, call.callee_span, evidence.targets));
        }
    }
    links
}
