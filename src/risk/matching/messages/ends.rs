//! Finds one file's producers and consumers, by the names that the linker gives.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::super::function::FileMatcher;
use super::super::names::{States, Use, Word};
use super::super::{Hints, Matcher};
use super::address::{Address, class_of, identity};
use super::handlers::Handlers;
use crate::ir::*;
use crate::link::{Meaning, SiteKind};
use crate::risk::code::{Identity, Operands, Spot, uncopied};
use crate::risk::rules::{ConsumerRule, Place, ProducerRule, Role, Root, RuleId, glob_matches};

pub(super) struct Producer<'a> {
    pub id: RuleId,
    pub rule: &'a ProducerRule,
    pub call: Spot,
    pub operands: Operands<'a>,
    pub is_deferred: bool,
    /// The handlers, where the call names them itself.
    pub named: Option<Vec<FunctionRef>>,
    pub address: Address<'a>,
}

pub(super) struct Consumer<'a> {
    pub rule: &'a ConsumerRule,
    pub function: FunctionRef,
    pub address: Address<'a>,
}

#[derive(Default)]
pub(super) struct Ends<'a> {
    pub producers: Vec<Producer<'a>>,
    pub consumers: Vec<Consumer<'a>>,
}

struct Finder<'a, 'f> {
    matcher: &'a Matcher<'a>,
    handlers: &'a Handlers<'a>,
    file: FileId,
    /// Only for rules with conditions.
    conditions: OnceCell<FileMatcher<'f>>,
    ends: Ends<'a>,
}

pub(super) fn in_file<'a>(matcher: &'a Matcher<'a>, handlers: &'a Handlers<'a>, file: FileId) -> Ends<'a> {
    let mut finder = Finder { matcher, handlers, file, conditions: OnceCell::new(), ends: Ends::default() };
    let (code, facts) = (matcher.code, matcher.code.program.facts(file));
    for (id, body) in facts.functions.iter() {
        for link in &code.links[file.with(id)].calls {
            if let (SiteKind::Written(CallKind::Call | CallKind::New), Op::Call(call)) = (link.kind, body.op(link.at)) {
                let (spot, runs_repo_code) =
                    (Spot { function: file.with(id), value: link.at }, code.followed(link).next().is_some());
                finder.call(spot, body.calls[call].callee, runs_repo_code);
            }
        }
    }
    facts.decorations.iter().for_each(|decoration| finder.decoration(decoration));
    facts.classes.ids().for_each(|class| finder.overrides(file.with(class)));
    finder.ends
}

impl<'a: 'f, 'f> Finder<'a, 'f> {
    fn linked_names(&self, spot: Spot) -> States {
        let mut names = States::default();
        let meanings = self.matcher.code.links[spot.function].meanings(spot.value);
        meanings.for_each(|meaning| self.matcher.add_names(meaning, &mut names));
        names
    }

    fn names(&self, spot: Spot) -> States {
        let (code, mut names) = (self.matcher.code, self.linked_names(spot));
        if let Op::ReadField { object, name } = code.op(spot) {
            let member = Word::Member(&code.names(self.file)[name]);
            names.add_all(&self.matcher.automaton.step(&self.linked_names(spot.with(object)), member));
        }
        names
    }

    /// A built-in rule for any method of some name is a guess, which a function of the repo's overrules.
    fn rules(&self, names: &States, usage: Use, call: Option<Spot>, runs_repo_code: bool) -> SmallVec<[RuleId; 2]> {
        let (code, source) = (self.matcher.code, &self.matcher.code.program.files[self.file]);
        let mut found = SmallVec::new();
        for hit in self.matcher.automaton.hits(names, usage) {
            let rule = &code.rules[hit.rule];
            let holds = |call| {
                let conditions = || FileMatcher::new(self.matcher, self.file, Hints::default());
                (rule.when.is_empty() && rule.unless.is_empty())
                    || self.conditions.get_or_init(conditions).conditions_hold(hit.rule, call)
            };
            if matches!(rule.role, Role::Producer(_) | Role::Consumer(_))
                && rule.applies_to(source)
                && !(hit.is_loose && rule.is_built_in && runs_repo_code)
                && !found.contains(&hit.rule)
                && call.is_none_or(holds)
            {
                found.push(hit.rule);
            }
        }
        found.sort_unstable();
        found
    }

    fn call(&mut self, call: Spot, callee: ValueId, runs_repo_code: bool) {
        let code = self.matcher.code;
        let operands = || Operands::of(&code.program[call.function], call.value);
        for id in self.rules(&self.names(call.with(callee)), Use::Call, Some(call), runs_repo_code) {
            match &code.rules[id].role {
                Role::Producer(rule) if rule.defers => self.deferred(call),
                Role::Producer(rule) => self.producer(id, rule, call, operands(), false),
                Role::Consumer(rule) => {
                    let given = rule.runs.iter().flat_map(|place| code.spots(place, call));
                    let handlers: Vec<_> = given.flat_map(|spot| self.handlers.at(spot, &rule.method)).collect();
                    handlers.into_iter().for_each(|handler| self.consumer(rule, handler, Some(call)));
                }
                _ => {}
            }
        }
    }

    fn deferred(&mut self, call: Spot) {
        let (code, body) = (self.matcher.code, &self.matcher.code.program[call.function]);
        let Some(first) = Operands::of(body, call.value).arguments.first().map(|first| first.value) else { return };
        let callee = call.with(uncopied(body, first));
        let runs_repo_code = code.links[call.function].meanings(first).any(|it| matches!(it, Meaning::Function(_)));
        for id in self.rules(&self.names(callee), Use::Call, None, runs_repo_code) {
            if let Role::Producer(rule) = &code.rules[id].role {
                self.producer(id, rule, call, Operands::of(body, call.value).deferred(body), true);
            }
        }
    }

    fn producer(&mut self, id: RuleId, rule: &'a ProducerRule, call: Spot, operands: Operands<'a>, is_deferred: bool) {
        let code = self.matcher.code;
        let at = |places: &[Place]| -> Vec<Spot> {
            places.iter().flat_map(|place| code.spots_among(place, call, &operands)).collect()
        };
        let named = rule.runs.as_ref().map(|place| {
            let handlers = |spot| match self.handlers.at(spot, &rule.method) {
                none if none.is_empty() && place.root != Root::Receiver => self.handlers.by_path(spot),
                found => found,
            };
            at(std::slice::from_ref(place)).into_iter().flat_map(handlers).collect()
        });
        let address = Address {
            queue: identity(code, &at(&rule.queue)),
            topic: identity(code, &at(&rule.topic)),
            class: rule.by_type.as_ref().map(|place| class_of(code, &at(std::slice::from_ref(place)))),
        };
        self.ends.producers.push(Producer { id, rule, call, operands, is_deferred, named, address });
    }

    fn decoration(&mut self, decoration: &Decoration) {
        let (code, file) = (self.matcher.code, self.file);
        let call = code.decorator_call(file, decoration);
        let Op::Call(id) = code.op(call) else { return };
        let names = self.names(call.with(code.program[call.function].calls[id].callee));
        for id in self.rules(&names, Use::Decorator, Some(call), false) {
            let Role::Consumer(rule) = &code.rules[id].role else { continue };
            let handlers = match decoration.subject {
                Decorated::Class(class) => self.handlers.methods(file.with(class), &rule.method),
                Decorated::Function(function) | Decorated::Parameter(function, _) => vec![file.with(function)],
                Decorated::Field(..) => Vec::new(),
            };
            handlers.into_iter().for_each(|handler| self.consumer(rule, handler, Some(call)));
        }
    }

    fn overrides(&mut self, class: ClassRef) {
        let (code, mut bases) = (self.matcher.code, States::default());
        let outside = code.links[class].external_bases.iter();
        outside.for_each(|&base| self.matcher.add_names(Meaning::External(base), &mut bases));
        for member in code.program[class].members.iter().filter(|_| !code.links[class].external_bases.is_empty()) {
            let (MemberKind::Method(method), name) = (member.kind, &code.names(class.file)[member.name]) else {
                continue;
            };
            for id in self.rules(&self.matcher.automaton.step(&bases, Word::Member(name)), Use::Function, None, false) {
                if let Role::Consumer(rule) = &code.rules[id].role
                    && (rule.method.is_empty() || rule.method.iter().any(|glob| glob_matches(glob, name)))
                {
                    self.consumer(rule, class.file.with(method), None);
                }
            }
        }
    }

    fn consumer(&mut self, rule: &'a ConsumerRule, function: FunctionRef, registration: Option<Spot>) {
        let (code, body) = (self.matcher.code, &self.matcher.code.program[function]);
        let part = |places: &[Place]| places.iter().find_map(|place| identity(code, &code.spots(place, registration?)));
        let class = rule.by_type.then(|| {
            let first = body.instructions.iter().find(|(_, it)| it.op == Op::Parameter(rule.skips.into()));
            class_of(code, first.map(|(value, _)| Spot { function, value }).as_slice())
        });
        let (queue, topic) = (part(&rule.queue).or_else(|| self.class_queue(rule, function)), part(&rule.topic));
        // What a listener names itself is more exact than the type of its parameter.
        let address = Address { queue, class: class.filter(|_| topic.is_none()), topic };
        self.ends.consumers.push(Consumer { rule, function, address });
    }

    fn class_queue(&self, rule: &ConsumerRule, method: FunctionRef) -> Option<Identity<'a>> {
        let code = self.matcher.code;
        let Receiver::Instance(class) = code.program[method].receiver else { return None };
        let decorations = code.program.facts(method.file).decorations.iter();
        let mut own = decorations.filter(|it| !rule.class_queue.is_empty() && it.subject == Decorated::Class(class));
        own.find_map(|decoration| {
            let call = code.decorator_call(method.file, decoration);
            rule.class_queue.iter().find_map(|place| identity(code, &code.spots(place, call)))
        })
    }
}
