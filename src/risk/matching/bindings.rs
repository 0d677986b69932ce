//! How a framework binds a request to a handler: by what the route names, by a parameter's type, or to annotated fields.

use rustc_hash::FxHashMap;

use super::Matcher;
use super::function::FileMatcher;
use super::names::{States, Use};
use super::schemas::{Schema, Validator, written_as};
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::code::{Operands, Spot, uncopied};
use crate::risk::rules::{Extractor, FunctionSelector, Role, RuleId, glob_matches};

/// The fields whose annotation a source names, by the field's name.
pub(super) type BoundFields = FxHashMap<Box<str>, Vec<(ClassRef, States)>>;

/// The methods that an extractor rule names, by the type that they are implemented for.
pub(super) type Extractors = FxHashMap<Meaning, Vec<FunctionRef>>;

impl FileMatcher<'_> {
    /// Whether the parameter at `at` meets the selector's keys about its route.
    pub(super) fn is_bound_as(&self, at: ValueId, selector: &FunctionSelector, routes: &[Spot]) -> bool {
        let Op::Parameter(index) = self.body().op(at) else { return false };
        (selector.in_route.is_empty() || routes.iter().any(|&route| self.is_named_in(route, index, &selector.in_route)))
            && (!selector.model_in_route || routes.iter().any(|&route| self.has_model_for(route, at)))
    }

    fn is_named_in(&self, route: Spot, index: u32, globs: &[String]) -> bool {
        let code = self.matcher.code;
        let Some(name) = self.body().signature.parameters[index as usize].name else { return false };
        let arguments = Operands::of(&code.program[route.function], route.value).arguments;
        let mut texts = arguments.iter().filter_map(|it| code.text_of(code.origin(route.with(it.value))));
        texts.any(|text| {
            globs.iter().any(|glob| glob_matches(&glob.replace("{}", &self.source.facts.names[name]), text))
        })
    }

    /// As `Form{}` is for a parameter of that type in `Post("/", bind(Form{}), handler)`.
    fn has_model_for(&self, route: Spot, parameter: ValueId) -> bool {
        let code = self.matcher.code;
        let arguments = |call: Spot| {
            let given =
                matches!(code.op(call), Op::Call(_)).then(|| Operands::of(&code.program[call.function], call.value));
            given.into_iter().flat_map(|it| it.arguments.to_vec()).map(move |it| call.with(it.value))
        };
        let is_model = |given: Spot| {
            let body = &code.program[given.function];
            let made = match body.op(given.value) {
                Op::Unary { operator: Unary::Fresh, value } => value,
                _ => given.value,
            };
            let mut types =
                code.links[given.function].meanings(given.value).filter(|it| !matches!(it, Meaning::Typed(_)));
            matches!(body.op(uncopied(body, made)), Op::Allocate(_))
                && types.any(|ty| code.links[self.function].meanings(parameter).any(|declared| declared == ty))
        };
        arguments(route).flat_map(|binder| arguments(code.origin(binder))).any(is_model)
    }

    pub(super) fn has_signature(&self, rule: RuleId, selector: &FunctionSelector) -> bool {
        let Signature { parameters, result, .. } = &self.body().signature;
        let mut taken = parameters.iter().filter_map(|it| it.ty);
        (selector.beside.is_empty() || taken.any(|ty| self.is_outside_type(ty, rule, Use::Beside)))
            && (selector.result.is_empty() || result.is_some_and(|ty| self.is_outside_type(ty, rule, Use::Result)))
            && (selector.declared_in.is_empty() || self.is_declared_in(&selector.declared_in))
    }

    fn is_outside_type(&self, ty: TypeId, rule: RuleId, usage: Use) -> bool {
        let (matcher, named) = (self.matcher, self.matcher.code.links.files[self.function.file].type_named(ty));
        let Some(Meaning::External(name)) = named else { return false };
        matcher.automaton.hit(&matcher.outside[name].states, rule, usage).is_some()
    }

    /// A generated file's own implementations, such as its client, serve nothing.
    fn is_declared_in(&self, globs: &[String]) -> bool {
        let code = self.matcher.code;
        let is_named = |file: FileId| globs.iter().any(|glob| glob_matches(glob, &code.program.files[file].path));
        code.links[self.function].overrides.iter().any(|declared| is_named(declared.file))
            && !is_named(self.function.file)
    }

    pub(super) fn match_bound_field(&mut self, at: ValueId, object: ValueId, name: &str) {
        let (matcher, function) = (self.matcher, self.function);
        let is_instance_of = |owner: ClassRef| {
            matcher.code.links[function].meanings(object).any(|meaning| {
                matches!(meaning, Meaning::Instance(it) if it == owner || matcher.code.links[it].ancestors.contains(&owner))
            })
        };
        let fields = matcher.bound_fields.get_or_init(|| matcher.find_bound_fields());
        for (_, names) in fields.get(name).into_iter().flatten().filter(|field| is_instance_of(field.0)) {
            self.record_all(at, names, Use::FieldAnnotation);
        }
    }
}

impl Matcher<'_> {
    fn find_bound_fields(&self) -> BoundFields {
        let (code, mut fields) = (self.code, BoundFields::default());
        for (file, source) in code.program.files.iter() {
            for decoration in &source.facts.decorations {
                let Decorated::Field(class, name) = decoration.subject else { continue };
                let names = self.written_names(written_as(code, file, decoration));
                if self.automaton.hits(&names, Use::FieldAnnotation).next().is_some() {
                    fields.entry(source.facts.names[name].into()).or_default().push((file.with(class), names));
                }
            }
        }
        fields
    }

    pub(super) fn find_extractors(&self) -> Extractors {
        let (code, mut found) = (self.code, Extractors::default());
        let rules = code.rules.rules.rows().iter().filter_map(|rule| match &rule.role {
            Role::Source(source, _) => source.extractor.as_ref(),
            _ => None,
        });
        let wanted: Vec<&String> = rules.flat_map(|rule| rule.method.iter()).collect();
        for (file, source) in code.program.files.iter() {
            for class in source.facts.classes.rows().iter().filter(|class| class.role == ClassRole::Extension) {
                let Some(ty) = class.supertypes.first().and_then(|&ty| code.links.files[file].type_named(ty)) else {
                    continue;
                };
                let methods =
                    class.members.iter().filter(|it| wanted.iter().any(|name| **name == source.facts.names[it.name]));
                methods
                    .filter_map(|it| it.kind.function())
                    .for_each(|it| found.entry(ty).or_default().push(file.with(it)));
            }
        }
        found
    }

    /// Sends a parameter's data through the method that makes its type, or that of the type which it wraps.
    pub(super) fn extracted(&self, known: &Extractors, rule: &Extractor, parameter: Spot) -> Option<Schema> {
        let (code, file) = (self.code, parameter.function.file);
        let Op::Parameter(index) = code.op(parameter) else { return None };
        let mut types = Vec::from_iter(code.program[parameter.function].signature.parameters[index as usize].ty);
        while let Some(ty) = types.pop() {
            let methods = code.links.files[file].type_named(ty).and_then(|named| known.get(&named));
            let is_wanted =
                |&method: &FunctionRef| rule.method.iter().any(|it| it == code.name_of(code.chunk_of(method)));
            if let Some(method) = methods.into_iter().flatten().copied().find(is_wanted) {
                let gives = rule.gives.iter().flat_map(|place| place.selectors.clone()).collect();
                let validator = Validator::Extractor { method, takes: rule.takes.clone(), gives };
                return Some(Schema { validators: vec![validator], ..Schema::default() });
            }
            types.extend(code.program.facts(file).types[ty].parts().into_iter().rev());
        }
        None
    }
}
