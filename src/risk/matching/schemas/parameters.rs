//! The schema of a handler's parameter, where its framework enforces one.

use super::super::names::Word;
use super::classes::Declaration;
use super::*;
use crate::risk::code::Operands;
use crate::risk::rules::Descent;

impl Reader<'_> {
    pub(super) fn of_parameter(&self, parameter: Spot, index: u32) -> Option<Schema> {
        let (code, function) = (self.code, parameter.function);
        let body = &code.program[function];
        let mut expressions: Vec<Spot> =
            decorations(code, function.file, Decorated::Parameter(function.id, index)).collect();
        if !self.is_enabled(function, &expressions) {
            return None;
        }
        expressions.extend(default_of(body, parameter.value).map(|default| parameter.with(default)));
        let ty = body.signature.parameters[index as usize].ty.map(|ty| function.file.with(ty));
        let schema = self.of_declaration(&Declaration { ty, expressions, tag: "" }, Descent::Parameter);
        // A framework that goes by the parameter's class sees only a list, and validates none of its objects.
        Some(Schema { elements: schema.elements.filter(|_| self.library.rule.always_valid), ..schema })
    }

    /// For `valid("json")` in a handler that is registered beside `validator("json", schema)`.
    pub(super) fn of_middleware(&self, source: Spot) -> Option<Schema> {
        let (code, handler) = (self.code, source.function);
        let arguments = |call: Spot| {
            let operands = Operands::of(&code.program[call.function], call.value);
            operands.arguments.iter().map(|argument| code.origin(call.with(argument.value))).collect::<Vec<_>>()
        };
        let (body, getter) = (&code.program[handler], self.library.rule.middleware_getter.as_ref()?);
        let Op::Call(call) = body.op(source.value) else { return None };
        let Op::ReadField { name, .. } = body.op(body.calls[call].callee) else { return None };
        let part = code.text_of(*arguments(source).first().filter(|_| code.names(handler.file)[name] == **getter)?)?;
        let outer = handler.file.with(body.parent?);
        let calls = code.program[outer].instructions.iter().filter(|it| matches!(it.1.op, Op::Call(_)));
        let mut registrations = calls.map(|(value, _)| arguments(Spot { function: outer, value }));
        let is_handler = |&it: &Spot| self.matcher.function_at(it) == Some(handler);
        let beside = registrations.find(|it| it.iter().any(is_handler))?;
        if registrations.any(|it| it.iter().any(is_handler)) {
            return None;
        }
        let middleware =
            beside.into_iter().filter(|&it| self.has_sign(&self.matcher.written_names(it), Sign::Middleware));
        middleware.map(arguments).find_map(|given| match given[..] {
            [named, schema] if code.text_of(named) == Some(part) => self.of_expression(schema),
            _ => None,
        })
    }

    pub(super) fn is_disabled(&self, function: FunctionRef) -> bool {
        let (file, facts) = (function.file, self.code.program.facts(function.file));
        let mut types = self.code.program[function].signature.parameters.iter().filter_map(|parameter| parameter.ty);
        types.any(|ty| match (self.code.links.files[file].type_named(ty), &facts.types[ty]) {
            (Some(Meaning::External(name)), _) => self.has_sign(&self.matcher.outside[name].states, Sign::DisabledBy),
            // Among several imports of whole packages, only its own name is known.
            (None, Type::Named { path, .. }) => {
                let name = Word::Member(path.span.of(&facts.text));
                self.has_sign(&self.matcher.automaton.step(&States::start(), name), Sign::DisabledBy)
            }
            _ => false,
        })
    }

    fn is_enabled(&self, function: FunctionRef, own_decorators: &[Spot]) -> bool {
        let (code, rule, body) = (self.code, self.library.rule, &self.code.program[function]);
        if rule.enabled_by.is_empty() && rule.enabled_with.is_empty() {
            return true;
        }
        let class = if let Receiver::Instance(class) = body.receiver { Some(Decorated::Class(class)) } else { None };
        let outer = class
            .into_iter()
            .chain([Decorated::Function(function.id)])
            .flat_map(|it| decorations(code, function.file, it));
        let enables = |at: Spot| self.enables(code.origin(at));
        own_decorators.iter().copied().chain(outer).any(|decorator| {
            let operands = Operands::of(&code.program[decorator.function], decorator.value);
            enables(decorator) || operands.arguments.iter().any(|argument| enables(decorator.with(argument.value)))
        }) || self
            .library
            .enabled_services
            .get_or_init(|| self.enabled_services())
            .contains(&code.service_of(function.file))
    }

    fn enables(&self, at: Spot) -> bool {
        self.has_sign(&self.matcher.written_names(at), Sign::EnabledBy)
            && self.matcher.conditions_hold(self.library.id, at)
    }

    fn is_enabled_by_call_in(&self, file: FileId) -> bool {
        self.code.program.facts(file).functions.iter().any(|(id, body)| {
            let mut calls = body.instructions.iter().filter(|it| matches!(it.1.op, Op::Call(_)));
            calls.any(|(value, _)| self.enables(Spot { function: file.with(id), value }))
        })
    }

    fn enabled_services(&self) -> FxHashSet<ServiceId> {
        let (code, lists) = (self.code, self.library.rule.enabled_with.len());
        let uses = |file: FileId, sign| {
            let mut meanings =
                code.links.files[file].functions.rows().iter().flat_map(|function| function.all_meanings());
            meanings.any(
                |it| matches!(it.1, Meaning::External(name) if self.has_sign(&self.matcher.outside[name].states, sign)),
            )
        };
        let product = code.program.files.ids().filter(|&file| {
            lists > 0 && !code.program.files[file].is_test && self.matcher.applies(self.library.id, file)
        });
        let enabling = product.filter(|&file| (0..lists).all(|list| uses(file, Sign::EnabledWith(list))));
        let has_conditions = !code.rules[self.library.id].when.is_empty();
        let enabling = enabling.filter(|&file| !has_conditions || self.is_enabled_by_call_in(file));
        enabling.map(|file| code.service_of(file)).collect()
    }
}

pub(in crate::risk::matching) fn default_of(body: &Function, parameter: ValueId) -> Option<ValueId> {
    let later = body.instructions.rows()[parameter.index() + 1..].iter();
    later.take_while(|it| !matches!(it.op, Op::Parameter(_))).find_map(|it| match it.op {
        Op::Binary { operator: Binary::Either, left, right } if left == parameter => Some(right),
        _ => None,
    })
}

/// The parameter before the one that `report` is, with its index.
pub(in crate::risk) fn reported_parameter(code: &Code<'_>, report: Spot) -> Option<(Spot, u32)> {
    let body = &code.program[report.function];
    let Op::Parameter(index) = body.op(uncopied(body, report.value)) else { return None };
    let index = index.checked_sub(1)?;
    Some((report.with(body.instructions.iter().find(|it| it.1.op == Op::Parameter(index))?.0), index))
}
