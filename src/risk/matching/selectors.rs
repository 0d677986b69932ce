//! Rules that pick a function by its name, decorators or use, and then its parameters or result.

use smallvec::SmallVec;

use super::function::{Decorator, FileMatcher, Meanings, Subject};
use super::names::{Hit, States, Use, Word};
use super::schemas::default_of;
use super::{Matched, Registration, exports};
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::code::Spot;
use crate::risk::rules::{FunctionSelector, Pattern, Place, Role, RuleId, glob_matches};

/// A selector that the function at hand meets, `exported` aside, and how surely.
pub(super) struct Chosen<'a> {
    rule: RuleId,
    selector: &'a FunctionSelector,
    confidence: f32,
    registrations: SmallVec<[Spot; 1]>,
}

impl Chosen<'_> {
    /// Fails when there is none.
    fn require(&mut self, registrations: impl Iterator<Item = Registration>) -> Option<()> {
        let kept = registrations.inspect(|registration| self.registrations.push(registration.call));
        self.confidence = self.confidence.min(kept.map(|registration| registration.confidence).reduce(f32::max)?);
        Some(())
    }

    fn hit(&self, confidence: f32) -> Hit {
        Hit { rule: self.rule, confidence: self.confidence.min(confidence), is_loose: false }
    }
}

impl<'a> FileMatcher<'a> {
    pub(super) fn chosen_selectors(&self) -> SmallVec<[Chosen<'a>; 8]> {
        if self.function.id == FunctionId::TOP_LEVEL {
            return SmallVec::new();
        }
        let (names, decorators) = (self.function_names(), self.own_decorators());
        let handed_over = self.hints.handed_over.get(&self.function.id).map_or(&[][..], Vec::as_slice);
        let choose = |&(rule, selector): &(RuleId, &'a FunctionSelector)| {
            let confidence = self.name_test(&selector.function, &names, rule, Use::Function)?;
            if !selector.except_class.is_empty() && self.is_in_class(&selector.except_class) {
                return None;
            }
            let mut chosen = Chosen { rule, selector, confidence, registrations: SmallVec::new() };
            if !selector.decorator.is_empty() {
                let own = self.decorators.get(&Subject::Definition(self.body().definition)).map_or(0, |own| own.len());
                let counted = if selector.own_decorator { &decorators[..own] } else { &decorators[..] };
                chosen.require(counted.iter().filter_map(|decorator| {
                    let confidence = self.matcher.automaton.hit(&decorator.names, rule, Use::Decorator)?;
                    let call = decorator.written;
                    self.conditions_hold(rule, call).then_some(Registration { rule, confidence, call })
                }))?;
            }
            if !selector.passed_to.is_empty() || !selector.exported_as.is_empty() || !selector.handler_of.is_empty() {
                let by_name = selector.named_at.iter().flat_map(|place| self.naming_calls(rule, place));
                chosen.require(handed_over.iter().copied().filter(|it| it.rule == rule).chain(by_name))?;
            }
            let is_also = |it: &&Decorator| self.matcher.automaton.hit(&it.names, rule, Use::AlsoDecorator).is_some();
            let has_both = selector.also_decorator.is_empty() || decorators.iter().any(is_also);
            (has_both && self.has_signature(rule, selector)).then_some(chosen)
        };
        self.selectors.iter().filter_map(choose).collect()
    }

    /// The calls in the bodies of the method's class, its bases and those that mix it in, which give its name at a place.
    fn naming_calls(&self, rule: RuleId, place: &Place) -> Vec<Registration> {
        let (matcher, code) = (self.matcher, self.matcher.code);
        let (Some(class), name) = (self.class(), code.name_of(code.chunk_of(self.function))) else { return Vec::new() };
        let users = matcher.mixin(class).into_iter().flat_map(|mixin| &mixin.users);
        let owners = code.links[class].ancestors.iter().chain([&class]).chain(users);
        let attributes = owners.flat_map(|&it| matcher.attributes(it));
        let registration = |(_, value): (Name, Spot)| {
            let call = code.origin(value);
            let Op::Call(id) = code.op(call) else { return None };
            code.spots(place, call).iter().find(|&&it| code.constant_text(it) == Some(name))?;
            let mut names = matcher.written_names(call);
            let made = matcher.class_at(call.with(code.program[call.function].calls[id].callee));
            for &base in made.iter().flat_map(|&made| &code.links[made].external_bases) {
                matcher.add_names(Meaning::External(base), &mut names);
            }
            let confidence = matcher.automaton.hit(&names, rule, Use::PassedTo)?;
            self.conditions_hold(rule, call).then_some(Registration { rule, confidence, call })
        };
        attributes.filter_map(registration).collect()
    }

    pub(super) fn name_receiver(&self, meanings: Meanings<'_>, chosen: &[Chosen<'_>], states: &mut States) {
        for chosen in chosen.iter().filter(|it| it.selector.receiver && self.is_exported_as_wanted(it.selector)) {
            self.assume(chosen.rule, chosen.confidence, meanings, states);
        }
    }

    /// No patterns pass anything.
    fn name_test(&self, patterns: &[Pattern], states: &States, rule: RuleId, usage: Use) -> Option<f32> {
        if patterns.is_empty() { Some(1.0) } else { self.matcher.automaton.hit(states, rule, usage) }
    }

    fn class(&self) -> Option<ClassRef> {
        match self.body().receiver {
            Receiver::Instance(class) | Receiver::Class(class) => Some(self.function.file.with(class)),
            Receiver::None | Receiver::Dynamic => None,
        }
    }

    /// A function that is assigned to a prototype counts too, as does one inside any of these.
    fn is_in_class(&self, wanted: &[String]) -> bool {
        let (code, facts) = (self.matcher.code, &self.source.facts);
        let is_wanted = |name: &str| wanted.iter().any(|it| it == name);
        let is_class = |name: Name, scope| {
            let mut declared = facts.definitions.rows().iter().filter(|it| (it.name, it.parent) == (name, scope));
            declared.any(|it| matches!(it.kind, DefinitionKind::Class | DefinitionKind::Function))
        };
        let inherits = |class: ClassId| {
            let links = &code.links[self.function.file.with(class)];
            let mut bases = links.external_bases.iter().map(|&base| code.links.external.text(base));
            links.ancestors.iter().filter_map(|&it| code.class_name(it)).any(is_wanted)
                || bases.any(|base| base.rsplit('.').next().is_some_and(is_wanted))
        };
        std::iter::successors(Some(self.body().definition), |&it| facts.definitions[it].parent).any(|id| {
            let definition = &facts.definitions[id];
            let mut classes = facts.classes.iter().filter(|it| it.1.definition == Some(id));
            match (definition.kind, definition.qualifier) {
                (DefinitionKind::Class, _) => {
                    is_wanted(&facts.names[definition.name]) || classes.any(|it| inherits(it.0))
                }
                (_, Some(owner)) => is_wanted(&facts.names[owner]) && is_class(owner, definition.parent),
                _ => false,
            }
        })
    }

    fn function_names(&self) -> States {
        let (matcher, mut names) = (self.matcher, States::default());
        matcher.add_names(Meaning::Function(self.function), &mut names);
        let Some(class) = self.class() else { return names };
        let links = &matcher.code.links[class];
        let mut bases = States::default();
        let ancestors = links.ancestors.iter().map(|&ancestor| Meaning::Class(ancestor));
        let mixed_in = matcher.mixin(class).into_iter().flat_map(|mixin| &mixin.bases);
        let outside = links.external_bases.iter().chain(mixed_in).map(|&base| Meaning::External(base));
        ancestors.chain(outside).chain([Meaning::Instance(class)]).for_each(|base| matcher.add_names(base, &mut bases));
        names.add_all(
            &matcher.automaton.step(&bases, Word::Member(matcher.code.name_of(matcher.code.chunk_of(self.function)))),
        );
        names
    }

    fn own_decorators(&self) -> SmallVec<[&Decorator; 4]> {
        let class = self.class().and_then(|class| self.matcher.code.program[class].definition);
        let subjects = [self.body().definition].into_iter().chain(class).map(Subject::Definition);
        subjects.filter_map(|subject| self.decorators.get(&subject)).flatten().collect()
    }

    pub(super) fn is_no_source_here(&self, rule: RuleId) -> bool {
        let (matcher, automaton) = (self.matcher, &self.matcher.automaton);
        let Role::Source(source, _) = &matcher.code.rules[rule].role else { return false };
        let is_beside = |&(_, meaning): &(ValueId, Meaning)| match meaning {
            Meaning::External(name) => automaton.hit(&matcher.outside[name].states, rule, Use::ExceptBeside).is_some(),
            _ => false,
        };
        (source.fixed_by_route && self.has_only_fixed_routes())
            || (!source.except_in.is_empty() && automaton.hit(&self.function_names(), rule, Use::ExceptIn).is_some())
            || (!source.except_beside.is_empty()
                && matcher.code.links[self.function].all_meanings().iter().any(is_beside))
    }

    fn has_only_fixed_routes(&self) -> bool {
        let routes = self.own_decorators().into_iter().filter_map(|decorator| self.route(decorator.written));
        let mut paths = routes.filter(|route| route.starts_with('/')).peekable();
        paths.peek().is_some() && paths.all(|path| !path.contains(['<', '{', ':', '*', '(']))
    }

    /// Whether every route of the function turns the parameter into something harmless.
    fn is_converted(&self, name: &str, Chosen { selector, registrations, .. }: &Chosen<'_>) -> bool {
        let converts =
            |route: &str| selector.except_in_route.iter().any(|text| route.contains(&text.replace("{}", name)));
        !registrations.is_empty() && registrations.iter().all(|&call| self.route(call).is_some_and(converts))
    }

    /// Asked last, since finding a file's exports costs more than all other tests.
    fn is_exported_as_wanted(&self, selector: &FunctionSelector) -> bool {
        let exported = || self.exported.get_or_init(|| exports::offered(self.matcher.code, self.function.file));
        let is_exported = || exported().contains(&self.body().definition);
        let is_public = || {
            let (code, api) = (self.matcher.code, &self.matcher.public_api);
            let is_in_api = || api.get_or_init(|| exports::public_api(code)).contains(&code.chunk_of(self.function));
            if self.source.is_test { is_exported() } else { !self.body().is_internal && is_in_api() }
        };
        selector.exported.is_none_or(|wanted| wanted == is_exported())
            && selector.public.is_none_or(|wanted| wanted == is_public())
    }

    pub(super) fn parameter(
        &mut self,
        at: ValueId,
        index: u32,
        meanings: Meanings<'_>,
        chosen: &[Chosen<'_>],
        states: &mut States,
    ) {
        let parameter = &self.body().signature.parameters[index as usize];
        let name = parameter.name.map(|name| &self.source.facts.names[name]);
        let is_among = |globs: &[String]| name.is_some_and(|name| globs.iter().any(|glob| glob_matches(glob, name)));
        let mut annotations = None;
        let (declared, injected) = (states.clone(), self.inject(at, index, meanings));
        if let Some(hinted) = self.hints.parameters.get(&(self.function.id, index)).cloned() {
            states.add_all(&hinted);
            self.record_all(at, &self.matcher.automaton.of_callback_parameter(&hinted), Use::Read);
        }
        let mut guesses: SmallVec<[Hit; 2]> = SmallVec::new();
        for chosen in chosen {
            let Chosen { rule, selector, .. } = *chosen;
            let role = &self.matcher.code.rules[rule].role;
            let is_placed = !selector.receiver && (selector.index.is_empty() || selector.index.contains(&index));
            let is_named = (selector.name.is_empty() || is_among(&selector.name)) && !is_among(&selector.except_name);
            if !is_placed
                || !is_named
                || matches!(role, Role::Sink(_) | Role::Propagator(_) | Role::Convention(_))
                || name.is_some_and(|it| self.is_converted(it, chosen))
                || !self.is_bound_as(at, selector, &chosen.registrations)
                || self.is_no_source_here(rule)
                || !self.is_exported_as_wanted(selector)
            {
                continue;
            }
            let mut confidence = Some(1.0);
            if !selector.annotation.is_empty() || !selector.except_annotation.is_empty() {
                let (names, written) = annotations.get_or_insert_with(|| {
                    let written = parameter.ty.and_then(|ty| self.outside_type_names(ty));
                    let names = |known_as: &States| self.annotation_names(at, index, known_as, injected.clone());
                    (names(&declared), written.as_ref().map(names))
                });
                // What merely flows to the parameter, as a caller's default does, is no annotation of it.
                let is_excepted = self.matcher.automaton.hit(names, rule, Use::ExceptAnnotation).is_some()
                    || written
                        .as_ref()
                        .is_some_and(|it| self.name_test(&selector.annotation, it, rule, Use::Annotation).is_none());
                confidence =
                    self.name_test(&selector.annotation, names, rule, Use::Annotation).filter(|_| !is_excepted);
            }
            match (confidence.map(|confidence| chosen.hit(confidence)), role) {
                (None, _) => {}
                (Some(hit), Role::Type(_)) if self.matcher.code.rules[rule].confidence < 1.0 => guesses.push(hit),
                (Some(hit), Role::Type(_)) => self.assume(rule, hit.confidence, meanings, states),
                (Some(hit), _) => self.record(at, hit, parameter.span, Matched::Instruction),
            }
        }
        guesses.into_iter().for_each(|hit| self.assume(hit.rule, hit.confidence, meanings, states));
        self.name_variable(parameter.name, meanings, states);
    }

    /// The names of a parameter's declared type, of its decorators, and of what gives its default.
    fn annotation_names(&self, at: ValueId, index: u32, known_as: &States, mut names: States) -> States {
        for decorator in self.decorators.get(&Subject::Parameter(self.function.id, index)).into_iter().flatten() {
            names.add_all(&decorator.names);
        }
        if let Some(ty) = self.body().signature.parameters[index as usize].ty {
            names.add_all(known_as);
            self.add_written_names(ty, &mut names);
        }
        if let Some(Op::Call(call)) = default_of(self.body(), at).map(|default| self.body().op(default)) {
            let meanings = self.matcher.code.links[self.function].meanings(self.body().calls[call].callee);
            meanings.for_each(|meaning| self.matcher.add_names(meaning, &mut names));
        }
        names
    }

    /// The names of the instances of a type and of its arguments, unless one of those is the repo's own.
    fn outside_type_names(&self, ty: TypeId) -> Option<States> {
        let (written, mut names) = (&self.source.facts.types[ty], States::default());
        match (written, self.matcher.code.links.files[self.function.file].type_named(ty)) {
            (Type::Nothing | Type::AnyOf(_), _) => {}
            (_, Some(Meaning::External(name))) => {
                names = self.matcher.automaton.step(&self.matcher.outside[name].states, Word::Call)
            }
            _ => return None,
        }
        for part in written.parts() {
            names.add_all(&self.outside_type_names(part)?);
        }
        Some(names)
    }

    /// A primitive type has no values that the linker names.
    fn add_written_names(&self, ty: TypeId, names: &mut States) {
        match &self.source.facts.types[ty] {
            Type::Named { path: TypePath { root: TypeRoot::Global(name), members, .. }, .. } if members.is_empty() => {
                names.add_all(
                    &self.matcher.automaton.step(&States::start(), Word::Member(&self.source.facts.names[*name])),
                );
            }
            Type::AnyOf(options) => options.iter().for_each(|&option| self.add_written_names(option, names)),
            _ => {}
        }
    }

    pub(super) fn match_whole_function(&mut self, chosen: &[Chosen<'_>]) {
        let (code, has_code) = (self.matcher.code, !self.body().instructions.is_empty());
        for chosen in chosen.iter().filter(|_| has_code) {
            let rule = &code.rules[chosen.rule];
            if rule.propagator().is_none()
                && !(rule.convention().is_some() && self.is_exported_as_wanted(chosen.selector))
            {
                continue;
            }
            let name = code.program[code.chunk_of(self.function)].name_span;
            self.record(ValueId(0), chosen.hit(1.0), name, Matched::Function);
        }
    }

    pub(super) fn match_returns(&mut self, chosen: &[Chosen<'_>]) {
        let (rules, body) = (self.matcher.code.rules, self.body());
        for chosen in chosen.iter().filter(|chosen| rules[chosen.rule].takes_results()) {
            for (id, block) in body.blocks.iter() {
                if let Exit::Return { value: Some(value), span } = block.exit
                    && !matches!(body.op(value), Op::Constant(_))
                    && self.result_conditions_hold(chosen.rule, self.spot(value))
                    && self.is_exported_as_wanted(chosen.selector)
                {
                    self.record(value, chosen.hit(1.0), span, Matched::Returned(id));
                }
            }
        }
    }
}
