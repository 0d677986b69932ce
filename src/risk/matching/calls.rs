//! Matches calls, and tells callees what their callers know.

use smallvec::SmallVec;

use super::function::{Decorator, FileMatcher};
use super::names::{Hit, States, Use, Word};
use super::{Hint, Matched, Registration, values};
use crate::ir::*;
use crate::link::{CallLink, Meaning, Passed, SiteKind, Slot, Typed};
use crate::risk::code::{Operands, uncopied};
use crate::risk::limits::MAX_LITERAL_LENGTH;
use crate::risk::rules::{Convention, Mark, PropagatorRule, Role, RuleId};

/// The confidence of a match by a method's name alone.
const GUESS: f32 = 0.9;

impl<'a> FileMatcher<'a> {
    pub(super) fn call(&mut self, at: ValueId, call: &Call, states: &mut States) {
        let (code, body) = (self.matcher.code, self.body());
        let links = code.links[self.function].calls_at(at);
        let written = links.first().filter(|link| matches!(link.kind, SiteKind::Written(_)));
        let mut callee = self.states[call.callee].clone();
        if let Some(name) = self.variable_name(call.callee) {
            callee.add_all(&self.matcher.automaton.step(&States::default(), Word::Member(name)));
        }
        for (function, _) in written.into_iter().flat_map(|link| code.followed(link)) {
            self.matcher.add_names(Meaning::Function(function), &mut callee);
        }
        let runs_repo_code = written.is_some_and(|link| code.followed(link).next().is_some());
        // A class without a constructor of its own runs that of its base.
        for meaning in code.links[self.function].meanings(call.callee).filter(|_| !runs_repo_code) {
            let Meaning::Class(class) = meaning else { continue };
            let bases = code.links[class].external_bases.iter();
            bases.for_each(|&base| self.matcher.add_names(Meaning::External(base), &mut callee));
        }
        match call.receiver.filter(|_| call.kind == CallKind::Protocol) {
            Some(receiver) => states.add_all(&self.states[receiver]),
            None => states.add_all(&self.matcher.automaton.step(&callee, Word::Call)),
        };
        if let Some(&subject) = self.decorations.get(&(self.function.id, at)) {
            // A decorator's arguments are in the call that makes it, and an annotation's in its own.
            let made = Some(uncopied(body, call.callee)).filter(|&made| matches!(body.op(made), Op::Call(_)));
            let decorator = Decorator { names: callee.clone(), written: self.spot(made.unwrap_or(at)) };
            self.decorators.entry(subject).or_default().push(decorator);
        }

        if runs_repo_code || !self.match_indirect_call(at, call) {
            let earlier = self.matches.len();
            self.match_call(at, call, &callee, runs_repo_code);
            // A helper that the repo registers takes the place of the engine's, so its name says nothing.
            if runs_repo_code
                && self.source.facts.template.is_some()
                && !self.source.facts.is_page_script(self.function.id)
            {
                let cleans =
                    |rule: RuleId| code.rules[rule].is_built_in && matches!(code.rules[rule].role, Role::Sanitizer(_));
                let found = self.matches.split_off(earlier);
                self.matches.extend(found.into_iter().filter(|it| !cleans(it.rule)));
            }
        }
        if runs_repo_code {
            self.match_validating_constructor(at, call);
            self.match_words(at, call);
        }
        // A message's handler does not get the arguments as they are written.
        let direct = links.iter().filter(|link| !matches!(link.kind, SiteKind::Message { .. }));
        direct.for_each(|link| self.send_hints(link, call, &callee));
        self.hand_over(at, links, &callee);
        for (index, argument) in (0..).zip(body.arguments(call)).filter(|_| !runs_repo_code) {
            if matches!(body.op(argument.value), Op::Load { .. } | Op::Global(_) | Op::ReadField { .. }) {
                for hit in self.hits(&self.states[argument.value], Use::Call) {
                    let rule = &code.rules[hit.rule];
                    let converts = rule.propagator().is_some_and(|model| model.marks == Some(Mark::Number));
                    let is_firm = !(hit.is_loose && rule.is_built_in);
                    let acts_on_data = converts || matches!(rule.role, Role::Sanitizer(_) | Role::Sink(_));
                    let fills_receiver = rule.propagator().is_some_and(PropagatorRule::fills_receiver);
                    if (fills_receiver || (acts_on_data && is_firm)) && rule.when.is_empty() {
                        self.record(at, hit, argument.span, Matched::Callback(index));
                    }
                }
            }
        }
    }

    /// A model's base validates its fields, also where the front end has written the constructor.
    fn match_validating_constructor(&mut self, at: ValueId, call: &Call) {
        let (code, mut bases) = (self.matcher.code, States::default());
        let Some(class) = self.matcher.class_at(self.spot(call.callee)) else { return };
        code.links[class]
            .external_bases
            .iter()
            .for_each(|&base| self.matcher.add_names(Meaning::External(base), &mut bases));
        for hit in self.hits(&bases, Use::Call).into_iter().filter(|hit| code.rules[hit.rule].convention().is_some()) {
            self.record_checked(at, hit, self.call_span(at, call));
        }
    }

    /// The operator `<words>`: a function of the repo's is handed something that may be a program's option.
    fn match_words(&mut self, at: ValueId, call: &Call) {
        let (body, facts) = (self.body(), &self.source.facts);
        let is_option = |value: ValueId| matches!(body.op(value), Op::Constant(Constant::String(text)) if facts.names[text].starts_with(['-', '/']));
        let has_option = |argument: &Argument| match uncopied(body, argument.value) {
            list if body.op(list) == Op::Allocate(Shape::List) => {
                (list.0..at.0).take(MAX_LITERAL_LENGTH / 8).any(|it| is_option(ValueId(it)))
            }
            value => body.arguments(call).len() > 2 && is_option(value),
        };
        if body.arguments(call).iter().any(has_option) {
            self.match_operator(at, "<words>");
        }
    }

    /// Leaves no trace where the rule does not hold, as most calls and writes are not meant.
    pub(super) fn match_operator(&mut self, at: ValueId, name: &str) {
        for hit in self.hits(&self.matcher.automaton.step(&States::start(), Word::Member(name)), Use::Call) {
            if self.conditions_hold(hit.rule, self.spot(at)) {
                self.record(at, hit, self.body().span(at), Matched::Instruction);
            }
        }
    }

    fn variable_name(&self, value: ValueId) -> Option<&'a str> {
        let facts = &self.source.facts;
        let name = match self.body().op(value) {
            Op::Load { variable, .. } | Op::Copy { variable, .. } => facts.variables[variable].name,
            Op::Parameter(index) => self.body().signature.parameters[index as usize].name,
            _ => None,
        };
        name.map(|name| &facts.names[name])
    }

    /// A built-in rule for any method of some name is a guess, and better knowledge overrules it.
    fn match_call(&mut self, at: ValueId, call: &Call, callee: &States, runs_repo_code: bool) {
        let (code, first) = (self.matcher.code, self.matches.len());
        let mut hits = self.hits(callee, Use::Call);
        hits.sort_by_key(|hit| hit.is_loose);
        for hit in hits {
            let rule = &code.rules[hit.rule];
            // A repo's own router is often modelled on a framework's, and a route does no harm.
            if hit.is_loose && rule.convention().is_some_and(Convention::is_about_entry_points) {
                self.record_checked(at, Hit { confidence: hit.confidence.min(GUESS), ..hit }, self.call_span(at, call));
                continue;
            }
            if hit.confidence < 1.0 && rule.is_built_in && runs_repo_code && !self.runs_only_test_code(at) {
                continue;
            }
            let runs_only_repo_code =
                || runs_repo_code && !rule.propagator().is_some_and(|model| code.admits_guess(self.spot(at), model));
            let is_modelled = || {
                self.matches[first..]
                    .iter()
                    .any(|it| it.part != Matched::Unmet && code.rules[it.rule].propagator().is_some())
            };
            let is_overruled = || {
                rule.propagator().is_some()
                    && (self.is_module_function(call) || (is_modelled() && self.has_firm_hit(callee)))
            };
            let is_bare = || !matches!(self.body().op(call.callee), Op::ReadField { .. } | Op::ReadElement { .. });
            // A field that holds what a call gave is no method of a built-in type, though it may wrap a sink.
            let is_stored = || {
                !matches!(rule.role, Role::Sink(_) | Role::Source(..))
                    && matches!(code.op(code.origin(self.spot(call.callee))), Op::Call(_))
            };
            if !(hit.is_loose
                && rule.is_built_in
                && (runs_only_repo_code() || is_overruled() || is_bare() || is_stored()))
            {
                self.record_checked(at, hit, self.call_span(at, call));
            }
        }
    }

    /// A stand-in that a test passes says nothing about what the call really runs.
    fn runs_only_test_code(&self, at: ValueId) -> bool {
        let code = self.matcher.code;
        let written = code.links[self.function].calls_at(at).iter().take(1);
        written.flat_map(|link| code.followed(link)).all(|(function, _)| code.program.files[function.file].is_test)
    }

    /// Matches `exec.call(null, text)` as a call of `exec`. Returns whether any rule knows that function.
    fn match_indirect_call(&mut self, at: ValueId, call: &Call) -> bool {
        let binding = self.matcher.code.links[self.function].meanings(at).find_map(|meaning| match meaning {
            Meaning::Typed(Typed::Indirect(binding)) => Some(binding),
            _ => None,
        });
        let Some((binding, function)) = binding.zip(call.receiver) else { return false };
        let mut hits = self.hits(&self.states[function], Use::Call);
        // Conditions speak of the call as it is written.
        hits.retain(|hit| self.matcher.code.rules[hit.rule].when.is_empty());
        let first = self.matches.len();
        hits.iter().for_each(|&hit| self.record(at, hit, self.call_span(at, call), Matched::Instruction));
        self.matches[first..].iter_mut().for_each(|found| found.binding = binding);
        !hits.is_empty()
    }

    fn has_firm_hit(&self, callee: &States) -> bool {
        let rules = self.matcher.code.rules;
        self.hits(callee, Use::Call).iter().any(|hit| !hit.is_loose && rules[hit.rule].propagator().is_some())
    }

    /// `path.join(a, b)`, as opposed to `parts.join(separator)`.
    fn is_module_function(&self, call: &Call) -> bool {
        let is_plain = |meaning| matches!(meaning, Meaning::External(name) if self.matcher.outside[name].is_plain);
        let mut object = call.receiver.map(|receiver| uncopied(self.body(), receiver));
        while let Some(Op::ReadField { object: outer, .. }) = object.map(|object| self.body().op(object)) {
            object = Some(uncopied(self.body(), outer));
        }
        let is_named =
            object.is_some_and(|it| matches!(self.body().op(it), Op::Load { .. } | Op::Global(_) | Op::Import(_)));
        is_named && self.matcher.code.links[self.function].meanings(call.callee).any(is_plain)
    }

    /// In a chain over several lines, a call starts on the line that names its method.
    fn call_span(&self, at: ValueId, call: &Call) -> Span {
        let (span, callee) = (self.body().span(at), call.callee_span.of(&self.source.facts.text));
        match callee.rfind('\n').filter(|_| call.receiver.is_some() && span.contains(call.callee_span)) {
            Some(line_end) => Span::new(call.callee_span.end - callee[line_end..].trim_start().len() as u32, span.end),
            None => span,
        }
    }

    /// Tells callees the names that type rules gave their arguments.
    fn send_hints(&mut self, link: &'a CallLink, call: &Call, callee: &States) {
        let (code, arguments) = (self.matcher.code, self.body().arguments(call));
        for (target, how) in code.followed(link) {
            let parameters = &code.program[target].signature.parameters;
            let mut hints: SmallVec<[(u32, States); 2]> = SmallVec::new();
            if matches!(link.kind, SiteKind::Callback { .. }) {
                let of = |index| self.matcher.automaton.step(callee, Word::CallbackParameter(index));
                hints.extend((0..=u8::MAX).take(parameters.len()).map(|index| (index.into(), of(index))));
            } else if arguments.iter().any(|argument| !self.states[argument.value].is_empty()) {
                let names = code.names(target.file);
                how.binding.for_each_slot(
                    (arguments, &self.source.facts.names),
                    (parameters, names),
                    |index, passed, slot| {
                        let (Passed::Whole, Slot::Parameter(slot)) = (passed, slot) else { return };
                        let (value, states) = (arguments[index].value, self.states[arguments[index].value].assumed());
                        let is_hinted = matches!(self.body().op(uncopied(self.body(), value)), Op::Parameter(own)
                            if self.hints.parameters.contains_key(&(self.function.id, own)));
                        // The callee makes the same guess from the same name.
                        if !(states.is_guess()
                            && !is_hinted
                            && self.variable_name(value).is_some_and(|it| self.dialect.variable_rules.contains_key(it))
                            && parameters[slot as usize].name.map(|it| &names[it]) == self.variable_name(value))
                        {
                            hints.push((slot, states));
                        }
                    },
                );
            }
            for (index, states) in hints.into_iter().filter(|hint| !hint.1.is_empty()) {
                // The linker has named a callback's parameters too, but only this hint makes one a source.
                if !states.assumed().is_empty() || !self.hits(&states, Use::Read).is_empty() {
                    self.send(target, Hint::Parameter(target.id, index, states));
                }
            }
        }
    }

    pub(super) fn hand_over(&mut self, at: ValueId, links: &'a [CallLink], callee: &States) {
        let (code, hits) = (self.matcher.code, self.hits(callee, Use::PassedTo));
        if !hits.is_empty()
            && let Some((call, injection)) = self.matcher.injection_at(self.spot(at))
        {
            self.hand_to_providers(call, injection, &self.matcher.providers_at(call, injection));
        }
        for hit in hits {
            if !self.conditions_hold(hit.rule, self.spot(at)) {
                continue;
            }
            let callbacks = links.iter().filter(|link| matches!(link.kind, SiteKind::Callback { .. }));
            let mut handed: Vec<FunctionRef> = callbacks.flat_map(|link| code.followed(link)).map(|it| it.0).collect();
            for argument in Operands::of(self.body(), at).arguments.iter() {
                let given = self.spot(argument.value);
                let items = if values::is_list(code, given) { code.items(given, None) } else { SmallVec::new() };
                let meanings =
                    items.into_iter().chain([given]).flat_map(|it| code.links[it.function].meanings(it.value));
                handed.extend(meanings.filter_map(|meaning| match meaning {
                    Meaning::Function(function) => Some(function),
                    _ => None,
                }));
            }
            let registration = Registration { rule: hit.rule, confidence: hit.confidence, call: self.spot(at) };
            handed.into_iter().for_each(|it| self.send(it, Hint::HandedOver(it.id, registration)));
        }
    }

    pub(super) fn send(&mut self, to: FunctionRef, hint: Hint) {
        if to.file == self.function.file && to.id > self.function.id {
            self.hints.add(hint);
        } else {
            self.sent.push((to.file, hint));
        }
    }
}
