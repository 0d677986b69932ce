//! What the operands of a registration are: a router, what is mounted, handlers.

use rustc_hash::FxHashSet;

use super::Finder;
use super::graph::{Context, Made, Value};
use super::walk::{Aim, At, Walk};
use crate::ir::*;
use crate::link::{Meaning, ReferenceKind};
use crate::risk::code::{Operands, Spot};
use crate::risk::limits::MAX_ROUTE_FORKS;
use crate::risk::rules::{Place, Root, RuleId, Selector};

/// What a search for mounted routers goes by.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'w> {
    pub holders: &'w FxHashSet<Made>,
    pub module_variable: Option<&'w str>,
}

impl Walk<'_, '_> {
    pub(super) fn at_places(&mut self, places: &[Place], call: Spot) -> Vec<At> {
        places.iter().flat_map(|place| self.at_place(place, call)).collect()
    }

    fn at_place(&mut self, place: &Place, call: Spot) -> Vec<At> {
        let code = self.finder.code;
        let arguments = Operands::of(&code.program[call.function], call.value).arguments;
        let mut backwards = arguments.iter().rev().filter(|_| place.root == Root::LastArgument);
        let roots = match backwards.find(|it| !self.handles_errors(&(call.with(it.value), Context::new()))) {
            Some(last) if matches!(last.kind, ArgumentKind::Positional | ArgumentKind::Spread) => {
                vec![call.with(last.value)]
            }
            _ => code.spots(&place.root.clone().into(), call).into_vec(),
        };
        let mut found: Vec<At> = roots.into_iter().map(|spot| (spot, Context::new())).collect();
        for selector in &place.selectors {
            let inner = |outer: At| match selector {
                Selector::Field(name) => self.written_under(outer, name),
                Selector::Index(index) => self.at_index(outer, *index),
                Selector::Element | Selector::Item => {
                    self.chosen_additions(outer).iter().flat_map(|it| self.added_by(it)).collect()
                }
                Selector::Keys => self.chosen_additions(outer),
                Selector::KeyedBy(_) | Selector::Error => Vec::new(),
            };
            found = found.into_iter().flat_map(inner).collect();
        }
        found
    }

    fn handles_errors(&mut self, at: &At) -> bool {
        let (Some(arity), program) = (self.error_arity, self.finder.code.program) else { return false };
        let has_arity = |function: FunctionRef| {
            let parameters = program[function].signature.parameters.iter();
            parameters.filter(|it| it.kind == ParameterKind::Positional).count() == arity as usize
        };
        let values = self.results(at.clone());
        !values.is_empty() && values.iter().all(|it| it.made.function().is_some_and(has_arity))
    }

    /// A list gives its items, a handler of errors nothing, and anything else itself.
    pub(super) fn flattened(&mut self, at: At) -> Vec<At> {
        let code = self.finder.code;
        let is_list = |value: &Value| matches!(value.made, Made::At(it) if matches!(code.op(it), Op::Allocate(Shape::List | Shape::Set)));
        if !self.makers(at.0, &at.1).iter().any(is_list) {
            return if self.handles_errors(&at) { Vec::new() } else { vec![at] };
        }
        self.guarded(at.0, Aim::Items, |walk| {
            let items: Vec<At> = walk.additions(at).iter().flat_map(|it| walk.added_by(it)).collect();
            items.into_iter().flat_map(|it| walk.flattened(it)).collect()
        })
    }

    /// The routers that a call acts on. Empty where it is called on a module, or on nothing.
    pub(super) fn routers_of(&mut self, rule: RuleId, call: Spot, on: Option<&Place>) -> Vec<Value> {
        let place = on.cloned().unwrap_or(Root::Receiver.into());
        if place.root == Root::Return {
            return Vec::new();
        }
        let routers: Vec<Value> = self.at_place(&place, call).into_iter().flat_map(|it| self.routers(it)).collect();
        let is_made_for_it = |it: &Value| it.made.spot().is_some_and(|it| self.finder.sites.making.contains(&it));
        if routers.iter().any(is_made_for_it) { routers } else { self.group_around(rule, call).unwrap_or(routers) }
    }

    /// The innermost group of the rule's framework whose callback is running.
    fn group_around(&mut self, rule: RuleId, call: Spot) -> Option<Vec<Value>> {
        let (code, callbacks) = (self.finder.code, &self.finder.sites.callbacks);
        let is_related = |other: RuleId| code.rules[other].origin == code.rules[rule].origin;
        let mut function = callbacks.running.iter().any(|&it| is_related(it)).then_some(call.function)?;
        for _ in 0..MAX_ROUTE_FORKS {
            let groups = callbacks.run_inside.get(&function).into_iter().flatten().filter(|it| is_related(it.0));
            let groups: Vec<Value> = groups.map(|it| Made::At(it.1).into()).collect();
            if !groups.is_empty() {
                return Some(groups);
            }
            let caller = self.caller_of(function, &Context::new()).map(|it| it.function);
            function = caller.or(code.program[function].parent.map(|it| function.file.with(it)))?;
        }
        None
    }

    /// An outside method gives its receiver, unless a rule says that it makes a router.
    pub(super) fn routers(&mut self, at: At) -> Vec<Value> {
        let mut routers = Vec::new();
        for value in self.results(at) {
            let call = value.made.spot().filter(|it| !self.finder.sites.making.contains(it) && !value.is_given());
            let outer = call.and_then(|call| Some((call, self.finder.receiver_of(call)?))).map(|(call, receiver)| {
                self.guarded(call, Aim::Router, |walk| walk.routers((receiver, value.context.clone())))
            });
            routers.extend(outer.filter(|it| !it.is_empty()).unwrap_or_else(|| vec![value]));
        }
        routers
    }

    /// The routers in a value: itself, its items, or what it wraps.
    pub(super) fn mounted(&mut self, (spot, context): At, wanted: Wanted<'_>) -> Vec<Value> {
        let united = std::mem::replace(&mut self.unites_items, true);
        let mut values = self.makers(spot, &context);
        values.extend(self.finder.instances(spot).map(Value::from));
        let mut found: Vec<Value> = values.into_iter().flat_map(|it| self.mounted_in(it, wanted)).collect();
        if let Some(variable) = wanted.module_variable.filter(|_| found.is_empty()) {
            for stored in self.finder.module_variable(spot, variable) {
                found.extend(self.guarded(stored, Aim::Items, |walk| walk.mounted((stored, Context::new()), wanted)));
            }
        }
        self.unites_items = united;
        found
    }

    fn mounted_in(&mut self, value: Value, wanted: Wanted<'_>) -> Vec<Value> {
        let Finder { code, lookups, sites, .. } = self.finder;
        // A call that fills a group in a callback gives the router that it is called on.
        let is_block = |it: Spot| sites.callbacks.blocks.contains(&it) && self.finder.receiver_of(it).is_some();
        if wanted.holders.contains(&value.made) && (value.is_given() || !value.made.spot().is_some_and(is_block)) {
            return vec![value];
        }
        let Some(spot) = value.made.spot() else { return Vec::new() };
        let at = |inner: ValueId| (spot.with(inner), value.context.clone());
        let additions = lookups.additions_to(spot).into_iter();
        let added: Vec<At> = additions.flat_map(|it| self.added_by(&(it, value.context.clone()))).collect();
        let (mut inner, mut wrapped) = (Vec::new(), Vec::new());
        match code.op(spot) {
            Op::Binary { operator: Binary::Add, left, right } => inner.extend([at(left), at(right)]),
            Op::Unary { operator: Unary::Element, value } | Op::ReadElement { object: value, .. } => {
                inner.push(at(value))
            }
            Op::Call(_) => {
                let Operands { receiver, arguments } = Operands::of(&code.program[spot.function], spot.value);
                let returned = self.returned(&value);
                inner.extend(if returned.is_empty() { Vec::from_iter(receiver.map(at)) } else { returned });
                wrapped.extend(arguments.iter().filter(|_| !sites.matched.contains(&spot)).map(|it| at(it.value)));
            }
            _ => {}
        }
        self.guarded(spot, Aim::Contents, |walk| {
            let mut search = |all: Vec<At>| all.into_iter().flat_map(|it| walk.mounted(it, wanted)).collect::<Vec<_>>();
            let (found, added) = (search(inner), search(added));
            let wrapped = if found.is_empty() { search(wrapped) } else { Vec::new() };
            walk.wrappers.extend((!wrapped.is_empty()).then_some(spot));
            [found, wrapped, added].concat()
        })
    }

    /// Functions and classes, and the calls that wrap them, outermost first. Of a list, the last is the handler.
    pub(super) fn handlers_at(&mut self, places: &[Place], call: Spot) -> (Vec<Made>, Vec<Spot>) {
        let (mut handlers, mut before) = (Vec::new(), Vec::new());
        for at in self.at_places(places, call) {
            let mut items = self.flattened(at);
            let last = items.pop();
            before.extend(items.into_iter().map(|it| it.0));
            handlers.extend(last.into_iter().flat_map(|it| self.handlers(it, &mut before)));
        }
        (handlers, before)
    }

    pub(super) fn handlers(&mut self, (spot, context): At, wrappers: &mut Vec<Spot>) -> Vec<Made> {
        let mut handlers = Vec::new();
        for value in self.makers(spot, &context) {
            match value.made {
                Made::At(made) => {
                    handlers.extend(self.guarded(made, Aim::Handler, |walk| walk.handlers_in(made, &value, wrappers)))
                }
                declared => handlers.push(declared),
            }
        }
        if handlers.is_empty() { self.finder.instances(spot).collect() } else { handlers }
    }

    fn handlers_in(&mut self, spot: Spot, value: &Value, wrappers: &mut Vec<Spot>) -> Vec<Made> {
        let code = self.finder.code;
        let instances: Vec<Made> = self.finder.instances(spot).collect();
        if !matches!(code.op(spot), Op::Call(_)) || !instances.is_empty() {
            let functions = code.links[spot.function].meanings(spot.value).filter_map(|meaning| match meaning {
                Meaning::Function(function) => Some(Made::Function(function)),
                _ => None,
            });
            return functions.chain(instances).collect();
        }
        let Operands { receiver, arguments } = Operands::of(&code.program[spot.function], spot.value);
        let at = |inner: ValueId| (spot.with(inner), value.context.clone());
        for argument in arguments.iter().rev().filter(|it| it.kind == ArgumentKind::Positional) {
            let mut inner = vec![spot];
            let mut found = self.handlers(at(argument.value), &mut inner);
            found.retain(|it| it.function().is_some());
            if !found.is_empty() {
                wrappers.extend(inner);
                return found;
            }
        }
        let returned = self.returned(value);
        let sources = if returned.is_empty() { Vec::from_iter(receiver.map(at)) } else { returned };
        sources.into_iter().flat_map(|it| self.handlers(it, wrappers)).collect()
    }
}

impl Finder<'_> {
    pub(super) fn receiver_of(&self, call: Spot) -> Option<Spot> {
        let Op::Call(id) = self.code.op(call) else { return None };
        self.code.program[call.function].calls[id].receiver.map(|it| call.with(it))
    }

    pub(super) fn instances(&self, spot: Spot) -> impl Iterator<Item = Made> {
        self.code.links[spot.function].meanings(spot.value).filter_map(|meaning| match meaning {
            Meaning::Instance(class) => Some(Made::Class(class)),
            _ => None,
        })
    }

    /// What a variable is assigned in the module that a value is, or names.
    fn module_variable(&self, module: Spot, name: &str) -> Vec<Spot> {
        let (code, file) = (self.code, module.function.file);
        let files: Vec<FileId> = match (code.constant_text(module), code.op(module)) {
            (Some(dotted), _) => {
                let is_named = |&it: &FileId| code.links.files[it].importable_name == dotted;
                let mut named: Vec<FileId> = self.lookups.product_files().filter(is_named).collect();
                if named.len() > 1 {
                    named.retain(|&it| code.service_of(it) == code.service_of(file));
                }
                named
            }
            (_, Op::Load { variable, .. }) => {
                let imports = code.program.facts(file).imports.iter().filter(|it| it.1.variable == Some(variable));
                let kinds: Vec<ReferenceKind> = imports.map(|it| ReferenceKind::Import(it.0)).collect();
                let targets = code.links.files[file].references.iter().filter(|it| kinds.contains(&it.kind));
                targets.filter_map(|it| it.to).filter(|it| it.id == DefinitionId::TOP_LEVEL).map(|it| it.file).collect()
            }
            _ => Vec::new(),
        };
        files.into_iter().flat_map(|file| self.top_level_values(file, name)).collect()
    }

    pub(super) fn top_level_values(&self, file: FileId, name: &str) -> Vec<Spot> {
        let facts = self.code.program.facts(file);
        let is_it =
            |it: &Variable| it.owner == FunctionId::TOP_LEVEL && it.name.is_some_and(|it| facts.names[it] == *name);
        let variables = facts.variables.iter().filter(|it| is_it(it.1));
        variables.flat_map(|(id, _)| self.lookups.stores_of(file.with(id))).collect()
    }
}
