//! The functions after which a framework renders a template, with what they return or leave in a model.

use rustc_hash::FxHashMap;

use super::conventions::CONVENTIONS;
use super::values::{Decorator, Value};
use super::{Finder, new_rendering};
use crate::ir::*;

/// How many calls of a chain such as `view(name).with(a).with(b)` are followed.
const MAX_CHAIN: usize = 32;

/// What lies outside a class and decides which templates it renders.
#[derive(Default)]
pub(super) struct ClassUses {
    descendants: FxHashMap<ClassRef, Vec<ClassRef>>,
    /// The names that are given where the class is made a view.
    configured: FxHashMap<ClassRef, Vec<Value>>,
}

impl<'a> Finder<'a> {
    pub(super) fn views(&self) -> Vec<(FunctionRef, Rendering)> {
        self.code.in_files(|file| {
            let (family, decorators) = (self.code.program.files[file].family, self.code.decorators(file));
            let mut by_function: FxHashMap<FunctionId, Vec<&Decorator<'a>>> = FxHashMap::default();
            for decorator in &decorators {
                if let Decorated::Function(function) | Decorated::Parameter(function, _) = decorator.subject {
                    by_function.entry(function).or_default().push(decorator);
                }
            }
            let gives_bodies = decorators.iter().any(|it| {
                matches!(it.subject, Decorated::Class(_)) && CONVENTIONS.handlers.except_decorators.matches(it.name)
            });
            let mut found = Vec::new();
            for function in self.code.functions_in(file) {
                let own = by_function.get(&function.id).map_or(&[][..], Vec::as_slice);
                let mut renderings = self.decorated_view(function, own);
                match family {
                    _ if family == CONVENTIONS.handlers.family => {
                        renderings.extend(self.handler(function, own, gives_bodies))
                    }
                    _ if family == CONVENTIONS.class_views.family => renderings.extend(self.class_view(function)),
                    _ if family == CONVENTIONS.controllers.family => renderings.extend(self.controller(function)),
                    _ => {}
                }
                found.extend(renderings.into_iter().filter(|it| !it.templates.is_empty()).map(|it| (function, it)));
            }
            found
        })
    }

    /// Each with its index and its value.
    pub(super) fn parameters(
        &self,
        function: FunctionRef,
    ) -> impl Iterator<Item = (u32, ValueId, &'a Parameter)> + use<'a> {
        let body = &self.code.program[function];
        body.instructions.iter().filter_map(move |(at, instruction)| match instruction.op {
            Op::Parameter(index) => Some((index, at, &body.signature.parameters[index as usize])),
            _ => None,
        })
    }

    fn on_each_return(
        &self,
        function: FunctionRef,
        templates: &[FunctionRef],
        context: impl Fn(ValueId) -> Vec<ContextPart>,
    ) -> Vec<Rendering> {
        let rendering = |(value, span)| Rendering {
            templates: templates.to_vec(),
            context: context(value),
            ..new_rendering(value, Moment::Returning, span)
        };
        self.code.returned(function).map(rendering).collect()
    }

    fn decorated_view(&self, function: FunctionRef, decorators: &[&Decorator<'a>]) -> Vec<Rendering> {
        let (code, mut templates) = (&self.code, Vec::new());
        for call in decorators.iter().filter(|it| CONVENTIONS.decorators.matches(it.name)).filter_map(|it| it.call) {
            let names = code.arguments(call).iter().enumerate().filter(|(index, argument)| match argument.kind {
                ArgumentKind::Keyword(name) => CONVENTIONS.name_keywords.matches(code.name(function.file, name)),
                _ => *index == 0,
            });
            templates.extend(names.flat_map(|(_, name)| self.named_by((call.0, name.value), function.file)));
        }
        if templates.is_empty() {
            return Vec::new();
        }
        self.on_each_return(function, &templates, |value| vec![ContextPart::variables(value)])
    }

    fn handler(&self, function: FunctionRef, decorators: &[&Decorator<'a>], gives_bodies: bool) -> Vec<Rendering> {
        let (code, rules, file) = (&self.code, &CONVENTIONS.handlers, function.file);
        let mut parameters = code.program[function].signature.parameters.iter();
        let returns_name = !gives_bodies
            && !decorators.iter().any(|it| rules.except_decorators.matches(it.name))
            && (decorators.iter().any(|it| rules.decorators.matches(it.name))
                || parameters.any(|it| rules.model_types.matches(code.type_name(file, it.ty))));
        let naming =
            code.calls_in(function).filter(|(_, call)| rules.naming_calls.matches(code.callee_name(function, call)));
        let named = |(at, _): (Value, &Call)| {
            Some((self.objects_behind(at), self.named_by((function, code.arguments(at).first()?.value), file)))
        };
        let naming: Vec<(Vec<Value>, Vec<FunctionRef>)> = naming.filter_map(named).collect();
        if !returns_name && naming.is_empty() {
            return Vec::new();
        }
        let model = self.model(function, decorators);
        let rendering = |(value, span)| {
            let mut rendering = Rendering { context: model.clone(), ..new_rendering(value, Moment::Returning, span) };
            let objects = self.objects_behind((function, value));
            let own = naming.iter().filter(|(named, _)| named.iter().any(|it| objects.contains(it)));
            rendering.templates.extend(own.flat_map(|(_, templates)| templates));
            if !rendering.templates.is_empty() {
                rendering.context.push(ContextPart::variables(value));
            } else if returns_name {
                rendering.templates = self.named_by((function, value), file);
            }
            rendering
        };
        code.returned(function).map(rendering).collect()
    }

    /// Where a value is made, and the objects that a chain of methods gave it from.
    fn objects_behind(&self, value: Value) -> Vec<Value> {
        let mut found = self.code.origins(value);
        for index in 0..MAX_CHAIN {
            let Some(&at) = found.get(index) else { break };
            let receiver = self.code.call_at(at).and_then(|call| call.receiver);
            found.extend(receiver.into_iter().flat_map(|receiver| self.code.origins((at.0, receiver))));
        }
        found
    }

    /// A handler's parameters that the template sees: the model, and each bean that is bound from the request.
    fn model(&self, function: FunctionRef, decorators: &[&Decorator<'a>]) -> Vec<ContextPart> {
        let (code, rules) = (&self.code, &CONVENTIONS.handlers);
        let part = |(index, value, parameter): (u32, ValueId, &Parameter)| {
            let is_own = |it: &&&Decorator<'a>| it.subject == Decorated::Parameter(function.id, index);
            let own = decorators.iter().filter(is_own).find(|it| !rules.neutral_decorators.matches(it.name));
            let given = own.and_then(|it| code.constant((it.call?.0, code.arguments(it.call?).first()?.value)));
            let ty = code.type_name(function.file, parameter.ty);
            match own {
                Some(own) if own.name != rules.attribute_decorator => None,
                None if rules.model_types.matches(ty) || rules.context_types.matches(ty) => {
                    Some(ContextPart::variables(value))
                }
                _ => {
                    let (first, rest) = ty.split_at_checked(1)?;
                    let name = given.or(rules.named_types.get(ty).map(String::as_str)).map(str::to_owned);
                    Some(ContextPart::variable(&name.unwrap_or_else(|| first.to_lowercase() + rest), value))
                }
            }
        };
        self.parameters(function).filter_map(part).collect()
    }

    fn class_view(&self, function: FunctionRef) -> Vec<Rendering> {
        let (code, rules, body) = (&self.code, &CONVENTIONS.class_views, &self.code.program[function]);
        let Receiver::Instance(class) = body.receiver else { return Vec::new() };
        let (class, name) = (
            function.file.with(class),
            code.name(function.file, code.program[function.file.with(body.definition)].name),
        );
        let templates = || self.class_templates(class, &rules.name_field);
        let mut found = Vec::new();
        if rules.context_methods.matches(name) {
            found = self.on_each_return(function, &templates(), |value| vec![ContextPart::variables(value)]);
        } else if let Some(variable) = rules.object_methods.get(name) {
            let other_names =
                code.field_of(class, &rules.object_name_field).iter().filter_map(|&name| code.constant(name));
            let names: Vec<&str> = other_names.chain([variable.as_str()]).collect();
            found = self.on_each_return(function, &templates(), |value| {
                names.iter().map(|name| ContextPart::variable(name, value)).collect()
            });
        }
        // The field is assigned, or what it holds is changed.
        let mention = body.instructions.iter().find_map(|(at, instruction)| match instruction.op {
            Op::ReadField { object, name } | Op::WriteField { object, name, .. } => {
                (code.name(function.file, name) == rules.context_field).then_some((at, object))
            }
            _ => None,
        });
        found.extend(mention.map(|(at, object)| Rendering {
            templates: templates(),
            context: vec![ContextPart::variables_in(object, &rules.context_field)],
            ..new_rendering(at, Moment::Leaving, body.span(at))
        }));
        found
    }

    /// Those of the class, and of each class that inherits its methods.
    pub(super) fn class_templates(&self, class: ClassRef, field: &'a str) -> Vec<FunctionRef> {
        let uses = self.class_uses.get_or_init(|| self.find_class_uses());
        let classes = uses.descendants.get(&class).into_iter().flatten().copied().chain([class]);
        let names = classes
            .flat_map(|it| self.code.field_of(it, field).iter().chain(uses.configured.get(&it).into_iter().flatten()));
        let mut templates: Vec<FunctionRef> = names.flat_map(|&name| self.named_by(name, name.0.file)).collect();
        templates.sort_unstable();
        templates.dedup();
        templates
    }

    fn find_class_uses(&self) -> ClassUses {
        let (code, rules, mut uses) = (&self.code, &CONVENTIONS.class_views, ClassUses::default());
        for (file, source) in code.program.files.iter().filter(|(_, it)| it.family == rules.family && !it.is_test) {
            for class in source.facts.classes.ids().map(|id| file.with(id)) {
                code.linked.ancestors(class).iter().for_each(|&it| uses.descendants.entry(it).or_default().push(class));
            }
            let functions = source.facts.text.contains(&rules.configured_by).then(|| code.functions_in(file));
            for (at @ (function, _), call) in
                functions.into_iter().flatten().flat_map(|function| code.calls_in(function))
            {
                let is_name = |it: &&Argument| matches!(it.kind, ArgumentKind::Keyword(name) if code.name(file, name) == rules.name_field);
                let name = code
                    .arguments(at)
                    .iter()
                    .find(is_name)
                    .filter(|_| code.callee_name(function, call) == rules.configured_by);
                let Some((name, receiver)) = name.zip(call.receiver) else { continue };
                for class in code.linked.classes(function, receiver) {
                    uses.configured.entry(class).or_default().push((function, name.value));
                }
            }
        }
        uses
    }

    fn controller(&self, function: FunctionRef) -> Vec<Rendering> {
        let (code, rules) = (&self.code, &CONVENTIONS.controllers);
        let rendering = |(at, instruction): (ValueId, &Instruction)| match instruction.op {
            Op::WriteField { object, name, value } if rules.name_fields.matches(code.name(function.file, name)) => {
                Some(Rendering {
                    templates: self.named_by((function, value), function.file),
                    context: vec![ContextPart::variables_in(object, &rules.context_field)],
                    ..new_rendering(at, Moment::Leaving, instruction.span)
                })
            }
            _ => None,
        };
        code.program[function].instructions.iter().filter_map(rendering).collect()
    }
}
