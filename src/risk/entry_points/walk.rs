//! Follows a value back to where it is made: through variables, imports, parameters, fields and tables.
//!
//! A parameter has a value for each caller, and a loop's variable one for each item. So that a path stays with its
//! handler, a walk that meets such a fork is run again for each option.

use super::Finder;
use super::graph::{Context, Fork, Made, Value, option_at};
use crate::ir::*;
use crate::link::{Meaning, Passed, Slot};
use crate::risk::code::{Operands, Spot, uncopied};
use crate::risk::limits::{MAX_ROUTE_CONTEXTS, MAX_ROUTE_FORKS, MAX_ROUTE_STEPS, MAX_ROUTE_STEPS_IN_ALL};

pub(super) struct Walk<'f, 'a> {
    pub finder: &'f Finder<'a>,
    pub context: Context,
    /// The first fork that `context` says nothing about, with its options.
    undecided: Option<(Fork, Vec<Spot>)>,
    /// Whether a loop's variable is all items at once.
    pub unites_items: bool,
    /// The number of parameters by which the current rule knows a handler of errors.
    pub error_arity: Option<u32>,
    /// The calls around the routers that have been found mounted, innermost first.
    pub wrappers: Vec<Spot>,
    active: Vec<(Spot, Aim)>,
    steps: usize,
}

/// What a value is being asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Aim {
    Maker,
    Result,
    Router,
    Contents,
    Handler,
    Text,
    Items,
}

/// An instruction, in a context.
pub(super) type At = (Spot, Context);

impl<'a> Finder<'a> {
    pub(super) fn in_each_context<T>(&self, mut run: impl FnMut(&mut Walk<'_, 'a>) -> T) -> Vec<T> {
        let (mut pending, mut results, mut count) = (vec![Context::new()], Vec::new(), 1);
        let mut steps = 0;
        while let Some(context) = pending.pop() {
            let mut walk = Walk {
                finder: self,
                context,
                undecided: None,
                unites_items: false,
                error_arity: None,
                wrappers: Vec::new(),
                active: Vec::new(),
                steps: 0,
            };
            let result = run(&mut walk);
            steps += walk.steps;
            let has_time = walk.steps <= MAX_ROUTE_STEPS && steps <= MAX_ROUTE_STEPS_IN_ALL;
            let has_room =
                |options: usize| walk.context.len() < MAX_ROUTE_FORKS && count + options <= MAX_ROUTE_CONTEXTS;
            match &walk.undecided {
                Some((fork, options)) if has_time && has_room(options.len()) => {
                    count += options.len();
                    let extended = |&option| walk.context.iter().copied().chain([(*fork, option)]).collect();
                    pending.extend(options.iter().rev().map(extended));
                }
                _ => results.push(result),
            }
        }
        results
    }
}

impl Walk<'_, '_> {
    /// Gives nothing on a cycle.
    pub(super) fn guarded<T: Default>(&mut self, spot: Spot, aim: Aim, run: impl FnOnce(&mut Self) -> T) -> T {
        self.steps += 1;
        if self.steps > MAX_ROUTE_STEPS || self.active.contains(&(spot, aim)) {
            return T::default();
        }
        self.active.push((spot, aim));
        let result = run(self);
        self.active.pop();
        result
    }

    pub(super) fn choose(&mut self, fork: Fork, context: &Context, options: &[Spot]) -> Option<Spot> {
        let chosen = option_at(context, fork).or(option_at(&self.context, fork));
        if chosen.is_none() && !options.is_empty() {
            self.undecided.get_or_insert_with(|| (fork, options.to_vec()));
        }
        chosen
    }

    pub(super) fn caller_of(&mut self, function: FunctionRef, context: &Context) -> Option<Spot> {
        let fork = Fork::CallerOf(function);
        option_at(context, fork).or(option_at(&self.context, fork)).or_else(|| {
            let callers = self.finder.lookups.callers_of(function).iter().map(|it| it.call);
            self.choose(fork, context, &callers.filter(|it| it.function != function).collect::<Vec<_>>())
        })
    }

    pub(super) fn makers_of_all(&mut self, all: impl IntoIterator<Item = At>) -> Vec<Value> {
        let mut values = Vec::new();
        for value in all.into_iter().flat_map(|(spot, context)| self.makers(spot, &context)) {
            values.extend((!values.contains(&value)).then_some(value));
        }
        values
    }

    /// It stops at calls. What comes from outside the repo has no maker.
    pub(super) fn makers(&mut self, spot: Spot, context: &Context) -> Vec<Value> {
        let code = self.finder.code;
        let body = &code.program[spot.function];
        let spot = spot.with(uncopied(body, spot.value));
        let here = |made| vec![Value { made, context: context.clone() }];
        let at = |value| (spot.with(value), context.clone());
        self.guarded(spot, Aim::Maker, |walk| match code.op(spot) {
            Op::Phi(inputs) => walk.makers_of_all(body.operands(inputs).iter().map(|&it| at(it))),
            Op::Binary { operator: Binary::Either, left, right } => {
                let given = walk.makers(spot.with(left), context);
                if given.is_empty() { walk.makers(spot.with(right), context) } else { given }
            }
            Op::Binary { operator: Binary::Decorated, left: value, .. }
            | Op::Unary { operator: Unary::Fresh | Unary::Slice, value } => walk.makers(spot.with(value), context),
            Op::Binary { operator: Binary::Nearer, left, right } => walk.makers_of_all([at(left), at(right)]),
            Op::Closure(function) => vec![Made::Function(spot.function.file.with(function)).into()],
            Op::Class { class, .. } => vec![Made::Class(spot.function.file.with(class)).into()],
            Op::Parameter(index) => walk.parameter(spot, index, context).unwrap_or_else(|| here(Made::At(spot))),
            Op::Receiver | Op::Super(_) => walk.receiver(spot, context),
            Op::Load { .. } | Op::Global(_) | Op::Import(_) => {
                let stored = walk.stored(spot, context);
                if stored.is_empty() { walk.finder.declared(spot) } else { stored }
            }
            Op::ReadField { object, name } => walk.field(spot, at(object), &code.names(spot.function.file)[name]),
            Op::ReadElement { object, key } => {
                let written = walk.keyed(at(object), spot.with(key));
                if written.is_empty() { here(Made::At(spot)) } else { walk.makers_of_all(written) }
            }
            Op::Unary { operator: Unary::Element, value } => {
                let additions = walk.chosen_additions(at(value));
                let items: Vec<At> = additions.iter().flat_map(|it| walk.added_by(it)).collect();
                if items.is_empty() { here(Made::At(spot)) } else { walk.makers_of_all(items) }
            }
            Op::Constant(Constant::Null) => Vec::new(),
            _ => here(Made::At(spot)),
        })
    }

    /// Like [`Self::makers`], and through the repo's own functions.
    pub(super) fn results(&mut self, (spot, context): At) -> Vec<Value> {
        let mut values = Vec::new();
        for value in self.makers(spot, &context) {
            let returned = self.returned(&value);
            match value.made.spot().filter(|_| !returned.is_empty()) {
                Some(call) => values.extend(self.guarded(call, Aim::Result, |walk| {
                    returned.into_iter().flat_map(|it| walk.results(it)).collect::<Vec<_>>()
                })),
                None => values.push(value),
            }
        }
        values
    }

    /// What the repo's functions return to this call, unless a rule speaks of it.
    pub(super) fn returned(&self, value: &Value) -> Vec<At> {
        let Some(call) = value.made.spot().filter(|it| !self.finder.sites.matched.contains(it)) else {
            return Vec::new();
        };
        let inside = |(result, _): (Spot, BlockId)| {
            (result, value.context.iter().copied().chain([(Fork::CallerOf(result.function), call)]).collect())
        };
        self.finder.code.returned_by(call).into_iter().map(inside).collect()
    }

    fn parameter(&mut self, spot: Spot, index: u32, context: &Context) -> Option<Vec<Value>> {
        let Finder { code, lookups, sites, .. } = self.finder;
        if let Some(calls) = sites.callbacks.given_router.get(&(spot.function, index)) {
            let given =
                |&call| Value { made: Made::At(call), context: [(Fork::CallerOf(spot.function), call)][..].into() };
            return Some(calls.iter().map(given).collect());
        }
        let call = self.caller_of(spot.function, context)?;
        let binding = lookups.callers_of(spot.function).iter().find(|it| it.call == call)?.binding;
        let (arguments, mut given) = (Operands::of(&code.program[call.function], call.value).arguments, Vec::new());
        binding.for_each_slot(
            (&arguments, code.names(call.function.file)),
            (&code.program[spot.function].signature.parameters, code.names(spot.function.file)),
            |argument, passed, slot| {
                if matches!((passed, slot), (Passed::Whole, Slot::Parameter(it) | Slot::InRest(it, _)) if it == index) {
                    given.push(call.with(arguments[argument].value));
                }
            },
        );
        // The caller may be inside another call of this function.
        let outside: Context = context.iter().copied().filter(|it| it.0 != Fork::CallerOf(spot.function)).collect();
        Some(self.makers_of_all(given.into_iter().map(|it| (it, outside.clone()))))
    }

    fn receiver(&mut self, spot: Spot, context: &Context) -> Vec<Value> {
        let (Receiver::Instance(class) | Receiver::Class(class)) = self.finder.code.program[spot.function].receiver
        else {
            return vec![Made::At(spot).into()];
        };
        let is_constructor = self.finder.lookups.callers_of(spot.function).iter().any(|it| it.constructs);
        let call = is_constructor.then(|| self.caller_of(spot.function, context)).flatten();
        vec![call.map_or(Made::Class(spot.function.file.with(class)), Made::At).into()]
    }

    /// What a variable, an import or a module's member holds.
    fn stored(&mut self, spot: Spot, context: &Context) -> Vec<Value> {
        let code = self.finder.code;
        let mut variables: Vec<VariableRef> = code.variables(spot.function, spot.value).collect();
        if let (Op::Load { variable, .. }, true) = (code.op(spot), variables.is_empty()) {
            variables.push(spot.function.file.with(variable));
        }
        let mut values = Vec::new();
        for variable in variables {
            // A global is one object, whichever call led to it.
            let context = if code.is_global(variable, spot.function.file) { Context::new() } else { context.clone() };
            let stores = self.finder.lookups.stores_of(variable);
            values.extend(self.makers_of_all(stores.into_iter().map(|it| (it, context.clone()))));
        }
        values
    }

    /// Where nothing assigns the field, it is taken for a view of its object, as `router.urls` is.
    fn field(&mut self, read: Spot, object: At, name: &str) -> Vec<Value> {
        let mut values = self.stored(read, &object.1);
        if values.is_empty() {
            let written = self.written_under(object.clone(), name);
            values = self.makers_of_all(written);
        }
        if values.is_empty() {
            values = self.finder.declared(read);
        }
        if values.is_empty() { self.makers(object.0, &object.1) } else { values }
    }

    pub(super) fn written_under(&mut self, object: At, name: &str) -> Vec<At> {
        let Finder { code, lookups, .. } = self.finder;
        let has_name = |addition: &At| self.finder.key_of(addition.0) == Some(name);
        let mut additions = self.additions(object.clone());
        additions.retain(has_name);
        if additions.is_empty() {
            let classes = |spot: Spot| {
                code.links[spot.function].meanings(spot.value).filter_map(|meaning| match meaning {
                    Meaning::Instance(class) | Meaning::Class(class) => Some(class),
                    _ => None,
                })
            };
            let lineage: Vec<ClassRef> =
                classes(object.0).flat_map(|it| code.links[it].ancestors.iter().copied().chain([it])).collect();
            let is_its_own = |&&write: &&Spot| matches!(code.op(write), Op::WriteField { object, .. } if classes(write.with(object)).any(|it| lineage.contains(&it)));
            let writes = if lineage.is_empty() { &[] } else { lookups.writes_of_field(name) };
            additions.extend(writes.iter().filter(is_its_own).map(|&write| (write, Context::new())));
        }
        additions.iter().flat_map(|it| self.added_by(it)).collect()
    }

    fn keyed(&mut self, object: At, key: Spot) -> Vec<At> {
        match (self.finder.code.op(key), self.finder.code.constant_text(key)) {
            (_, Some(name)) => self.written_under(object, name),
            (Op::Constant(Constant::Integer(index)), _) => self.at_index(object, index.into()),
            _ => Vec::new(),
        }
    }

    pub(super) fn at_index(&mut self, list: At, index: i64) -> Vec<At> {
        let code = self.finder.code;
        let is_there = |(write, _): &&At| {
            matches!(code.op(*write), Op::WriteElement { key, .. }
                if matches!(code.op(write.with(key)), Op::Constant(Constant::Integer(at)) if index == i64::from(at)))
        };
        self.additions(list).iter().filter(is_there).flat_map(|it| self.added_by(it)).collect()
    }

    /// The instructions that fill a list or an object.
    pub(super) fn additions(&mut self, object: At) -> Vec<At> {
        let lookups = &self.finder.lookups;
        let of = |value: Value| {
            let additions = value.made.spot().map(|it| lookups.additions_to(it)).unwrap_or_default();
            additions.into_iter().map(move |it| (it, value.context.clone()))
        };
        self.results(object).into_iter().flat_map(of).collect()
    }

    /// The one that this run is about.
    pub(super) fn chosen_additions(&mut self, object: At) -> Vec<At> {
        let mut additions = self.additions(object.clone());
        let Some(fork) = additions.first().map(|first| Fork::ItemOf(first.0)) else { return additions };
        let options: Vec<Spot> = additions.iter().map(|it| it.0).filter(|_| !self.unites_items).collect();
        if let Some(chosen) = self.choose(fork, &object.1, &options) {
            additions.retain(|it| it.0 == chosen);
        }
        additions
    }

    pub(super) fn added_by(&self, (addition, context): &At) -> Vec<At> {
        let code = self.finder.code;
        let added = match code.op(*addition) {
            Op::WriteField { value, .. }
            | Op::WriteElement { value, .. }
            | Op::Append { value, .. }
            | Op::Merge { from: value, .. } => vec![value],
            _ => Operands::of(&code.program[addition.function], addition.value)
                .arguments
                .iter()
                .map(|it| it.value)
                .collect(),
        };
        added.into_iter().map(|value| (addition.with(value), context.clone())).collect()
    }
}

impl<'a> Finder<'a> {
    /// The functions and classes that the linker knows it to be.
    fn declared(&self, spot: Spot) -> Vec<Value> {
        let declared = self.code.links[spot.function].meanings(spot.value).filter_map(|meaning| match meaning {
            Meaning::Function(function) => Some(Made::Function(function).into()),
            Meaning::Class(class) => Some(Made::Class(class).into()),
            _ => None,
        });
        declared.collect()
    }

    pub(super) fn key_of(&self, addition: Spot) -> Option<&'a str> {
        match self.code.op(addition) {
            Op::WriteField { name, .. } => Some(&self.code.names(addition.function.file)[name]),
            Op::WriteElement { key, .. } => self.code.constant_text(addition.with(key)),
            _ => None,
        }
    }
}
