//! Parameters that a framework fills with what a provider gives, as with FastAPI's `Depends(provider)`.

use smallvec::SmallVec;

use super::function::{FileMatcher, Subject};
use super::names::{States, Use, Word};
use super::schemas::default_of;
use super::{Hint, Matcher, Registration};
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::code::Spot;
use crate::risk::rules::Injection;

/// What rules call a parameter whose provider is a class with a generated constructor, so that the
/// framework binds its fields.
const BOUND_CLASS: &str = "<bound-class>";

impl<'a> FileMatcher<'a> {
    /// Notes the parameter's providers, and gives the names that those and its type's alias annotate it with.
    pub(super) fn inject(&mut self, at: ValueId, index: u32, meanings: &[(ValueId, Meaning)]) -> States {
        let (matcher, code, body) = (self.matcher, self.matcher.code, self.body());
        let (parameter, mut names) = (&body.signature.parameters[index as usize], States::default());
        let mut written = parameter.ty.map(|ty| matcher.alias_extras(self.function.file.with(ty))).unwrap_or_default();
        written.iter().for_each(|&extra| _ = names.add_all(&matcher.written_names(code.origin(extra))));
        let decorators = self.decorators.get(&Subject::Parameter(self.function.id, index)).into_iter().flatten();
        written.extend(decorators.map(|decorator| decorator.written));
        written.extend(parameter.is_optional.then(|| default_of(body, at)).flatten().map(|it| self.spot(it)));
        for (call, injection) in written.into_iter().filter_map(|it| matcher.injection_at(it)) {
            let mut providers = matcher.providers_at(call, injection);
            if code.spots(&injection.provider, call).is_empty() {
                let declared = meanings.iter().filter_map(|&(_, meaning)| match meaning {
                    Meaning::Instance(class) => Some(Meaning::Class(class)),
                    _ => None,
                });
                providers.extend(declared.take(1));
                self.hand_to_providers(call, injection, &providers);
            }
            for provider in providers {
                match provider {
                    Meaning::External(_) => matcher.add_names(provider, &mut names),
                    Meaning::Class(class) if matcher.is_bound_class(class, injection) => {
                        names.add_all(&matcher.automaton.step(&States::start(), Word::Member(BOUND_CLASS)));
                    }
                    // What a constructor leaves in a field, every reader of the class gets.
                    Meaning::Class(_) => {}
                    _ => {
                        let function = matcher.run_by(provider, injection).filter(|&it| code.has_body(it));
                        let hint = function.map(|function| Hint::Provided(self.function.id, at, function));
                        hint.into_iter().for_each(|hint| self.send(self.function, hint));
                    }
                }
            }
        }
        names
    }

    /// A class or a callable object that is named as a provider counts as handing over the method that runs.
    pub(super) fn hand_to_providers(&mut self, call: Spot, injection: &Injection, providers: &[Meaning]) {
        let matcher = self.matcher;
        let methods = providers.iter().filter(|it| !matches!(it, Meaning::Function(_)));
        for method in methods.filter_map(|&provider| matcher.run_by(provider, injection)) {
            for hit in self.hits(&matcher.written_names(call), Use::PassedTo) {
                let registration = Registration { rule: hit.rule, confidence: hit.confidence, call };
                self.send(method, Hint::HandedOver(method.id, registration));
            }
        }
    }
}

impl<'a> Matcher<'a> {
    /// The call that names a provider: the expression itself, or the one that made the decorator which it calls.
    pub(super) fn injection_at(&self, written: Spot) -> Option<(Spot, &'a Injection)> {
        let (code, call) = (self.code, self.code.origin(written));
        let Op::Call(id) = code.op(call) else { return None };
        let maker = code.origin(call.with(code.program[call.function].calls[id].callee));
        [call, maker].into_iter().filter(|&it| matches!(code.op(it), Op::Call(_))).find_map(|call| {
            let names = self.written_names(call);
            let mut hits =
                self.automaton.hits(&names, Use::Call).filter(|it| self.applies(it.rule, call.function.file));
            hits.find_map(|hit| code.rules[hit.rule].propagator()?.injects.as_ref()).map(|injection| (call, injection))
        })
    }

    pub(super) fn providers_at(&self, call: Spot, injection: &Injection) -> SmallVec<[Meaning; 2]> {
        let (code, given) = (self.code, self.code.spots(&injection.provider, call));
        let meanings = given.iter().flat_map(|it| code.links[it.function].meanings(it.value));
        meanings.filter(|it| !matches!(it, Meaning::Variable(_) | Meaning::Typed(_))).collect()
    }

    /// The function of the repo's that calling the provider runs, unless the front end has written it.
    fn run_by(&self, provider: Meaning, injection: &Injection) -> Option<FunctionRef> {
        match provider {
            Meaning::Function(function) => Some(function),
            Meaning::Instance(class) => self.method(class, &injection.call_method),
            Meaning::Class(class) => self.method(class, &injection.constructor).filter(|&it| !self.is_generated(it)),
            _ => None,
        }
    }

    fn method(&self, class: ClassRef, name: &str) -> Option<FunctionRef> {
        let code = self.code;
        [class].iter().chain(&code.links[class].ancestors).find_map(|&owner| {
            let member = code.program[owner].members.iter().find(|it| code.names(owner.file)[it.name] == *name)?;
            Some(owner.file.with(member.kind.function()?))
        })
    }

    fn is_generated(&self, method: FunctionRef) -> bool {
        self.code.program[self.code.chunk_of(method)].kind == DefinitionKind::Class
    }

    /// A class with a field that is itself injected is a service.
    fn is_bound_class(&self, class: ClassRef, injection: &Injection) -> bool {
        let (code, constructor) = (self.code, self.method(class, &injection.constructor));
        let lineage = || [class].into_iter().chain(code.links[class].ancestors.iter().copied());
        let is_injected = |owner: ClassRef| {
            let facts = code.program.facts(owner.file);
            let aliases = code.program[owner].members.iter().flat_map(|member| match member.kind {
                MemberKind::Field(ty) => self.alias_extras(owner.file.with(ty)),
                _ => SmallVec::new(),
            });
            let annotations = (facts.decorations.iter())
                .filter(|it| matches!(it.subject, Decorated::Field(of, _) if of == owner.id))
                .map(|it| Spot { function: owner.file.with(it.function), value: it.call });
            let values = self.attributes(owner).into_iter().map(|it| it.1);
            values.chain(aliases).chain(annotations).any(|it| self.injection_at(it).is_some())
        };
        // A model's fields are not seen from a base in another file, so there no constructor is written.
        let is_model = || lineage().count() > 1 && !code.links[class].external_bases.is_empty();
        let has_fields = || lineage().flat_map(|it| &code.program[it].members).any(|it| it.kind.function().is_none());
        constructor.map_or_else(|| is_model() && has_fields(), |it| self.is_generated(it))
            && !lineage().any(is_injected)
    }

    /// What follows the type in the alias that a type names: `Slug = Annotated[str, Field(pattern=...)]`.
    fn alias_extras(&self, ty: InFile<TypeId>) -> SmallVec<[Spot; 2]> {
        match self.code.links.files[ty.file].type_named(ty.id) {
            Some(Meaning::Variable(variable)) => self.extras_of(variable),
            _ => SmallVec::new(),
        }
    }

    pub(super) fn extras_of(&self, alias: VariableRef) -> SmallVec<[Spot; 2]> {
        let code = self.code;
        let Some(value) = code.only_value(alias).map(|value| code.origin(value)) else { return SmallVec::new() };
        let (body, text) = (&code.program[value.function], &code.program.facts(value.function.file).text);
        match code.op(value) {
            Op::ReadElement { object, key } if body.span(object).of(text).ends_with("Annotated") => {
                code.items(value.with(key), None).into_iter().skip(1).collect()
            }
            _ => SmallVec::new(),
        }
    }
}
