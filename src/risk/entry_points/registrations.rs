//! Reads each call that registers a handler, makes a router or mounts one.

use super::Finder;
use super::graph::*;
use super::lookups::callee_name;
use super::operands::Wanted;
use super::path::method_named;
use super::sites::{Site, is_result};
use super::walk::{At, Walk};
use crate::ir::*;
use crate::risk::code::Spot;
use crate::risk::limits::MAX_ROUTE_FORKS;
use crate::risk::rules::{Convention, EntryPointRule, MountRule, Place, Root, RouterRule, RuleId, Selector};

impl<'a> Finder<'a> {
    pub(super) fn add_entries(&self, graph: &mut Graph<'a>) {
        let is_prefix =
            |call| matches!(self.sites.decorated_by(call), Some(Made::Class(_))) && self.sites.making.contains(&call);
        for site in self.sites.entries.iter().filter(|site| !is_prefix(site.call)) {
            graph.entries.extend(self.in_each_context(|walk| walk.entries(site)).into_iter().flatten());
        }
    }

    pub(super) fn add_routers(&self, graph: &mut Graph<'a>) {
        for site in &self.sites.routers {
            let (rule, call) = (site.rule, site.call);
            let subject = self.sites.decorated_by(call).or_else(|| self.function_with_default(call));
            let is_middleware = rule.middleware.iter().any(|it| it.root == Root::Return);
            let subject = subject.or_else(|| self.class_with_attribute(call).filter(|_| is_middleware));
            // `@RequestMapping` gives a class its prefix, and makes a method a handler.
            if subject.is_some_and(|it| it.function().is_some()) && self.sites.registering.contains(&call) {
                continue;
            }
            for (changed, router) in self.in_each_context(|walk| walk.router(site, subject)) {
                if !rule.r#for.is_empty() {
                    graph.service_wide.push(router);
                } else if changed.is_empty() {
                    graph.holders.extend(router.on.iter().map(|it| it.made).chain([Made::At(call)]));
                    graph.routers.entry(Made::At(call)).or_default().push(router);
                } else {
                    for value in changed {
                        let part = Part {
                            context: [value.context, router.part.context.clone()].concat().into(),
                            ..router.part.clone()
                        };
                        let change = Router { rule, part, on: Vec::new(), except: Vec::new() };
                        graph.changes.entry(value.made).or_default().push(change);
                    }
                }
            }
        }
        for (id, convention) in self.code.rules.conventions() {
            let Convention::Router(rule) = convention else { continue };
            for name in rule.variable.iter() {
                let files = self
                    .lookups
                    .product_files()
                    .filter(|&it| self.code.rules[id].applies_to(&self.code.program.files[it]));
                for value in files.flat_map(|file| self.top_level_values(file, name)) {
                    for middleware in self.in_each_context(|walk| walk.labels((value, Context::new()))) {
                        let part = Part { middleware, ..Part::new(id, value) };
                        graph.service_wide.push(Router { rule, part, on: Vec::new(), except: Vec::new() });
                    }
                }
            }
        }
    }

    /// The function of which the call gives a parameter's default, as `Depends(login)` does.
    fn function_with_default(&self, call: Spot) -> Option<Made> {
        let (facts, span) =
            (self.code.program.facts(call.function.file), self.code.program[call.function].span(call.value));
        let is_default = |it: &Instruction| matches!(it.op, Op::Binary { operator: Binary::Either, right, .. } if right == call.value);
        let body = &facts.functions[call.function.id];
        let is_given = body.instructions.rows()[call.value.index()..].iter().take(2).any(is_default);
        (is_given || body.signature.parameters.iter().any(|it| it.span.contains(span)))
            .then_some(Made::Function(call.function))
    }

    /// The class whose body assigns the call's result.
    fn class_with_attribute(&self, call: Spot) -> Option<Made> {
        let (code, body) = (self.code, &self.code.program[call.function]);
        let mut later = body.instructions.rows()[call.value.index()..].iter().take(4);
        later.find_map(|instruction| match instruction.op {
            Op::WriteField { object, value, .. } if code.origin(call.with(value)) == call => {
                let Op::Class { class, .. } = code.op(code.origin(call.with(object))) else { return None };
                Some(Made::Class(call.function.file.with(class)))
            }
            _ => None,
        })
    }

    pub(super) fn add_mounts(&self, graph: &mut Graph<'a>) {
        // A class may have nothing but methods that mount others.
        graph.holders.extend(self.sites.mounts.iter().filter_map(|site| {
            let method = self.sites.decorated_by(site.call)?.function()?;
            let Receiver::Instance(class) = self.code.program[method].receiver else { return None };
            site.rule.mounts.iter().any(|it| it.root == Root::Return).then_some(Made::Class(method.file.with(class)))
        }));
        graph.holders.extend(graph.entries.iter().flat_map(|entry| &entry.on).map(|it| it.made));
        for site in self.sites.mounts.iter().filter(|site| !site.rule.copies) {
            let outer = self.in_each_context(|walk| walk.routers_or_itself(site.id, site.call, site.rule.on.as_ref()));
            graph.holders.extend(outer.into_iter().flatten().map(|it| it.made));
        }
        let mut unchanged = self.copies();
        unchanged.retain(|&copy| graph.holders.insert(copy));
        for site in &self.sites.mounts {
            let wanted = Wanted { holders: &graph.holders, module_variable: site.rule.module.as_deref() };
            for (inner, part, on) in self.in_each_context(|walk| walk.mount(site, wanted)) {
                let mount =
                    |value: Value, on| Mount { rule: site.rule, part: part.clone(), context: value.context, on };
                if !inner.is_empty() {
                    graph.mounting.entry(site.call).or_default().push(part.context.clone());
                    inner
                        .into_iter()
                        .for_each(|it| graph.mounts.entry(it.made).or_default().push(mount(it, on.clone())));
                } else if !part.middleware.is_empty() {
                    on.into_iter()
                        .for_each(|it| graph.middleware.entry(it.made).or_default().push(mount(it, Vec::new())));
                }
            }
        }
        graph.forget_idle_copies(unchanged);
    }
}

impl<'a> Walk<'_, 'a> {
    /// Gives each the choices of this run too.
    fn in_this_context(&self, mut values: Vec<Value>) -> Vec<Value> {
        values.iter_mut().for_each(|it| it.context.insert_from_slice(0, &self.context));
        values
    }

    fn routers_or_itself(&mut self, rule: RuleId, call: Spot, on: Option<&Place>) -> Vec<Value> {
        let mut routers = self.routers_of(rule, call, on);
        routers.extend(routers.is_empty().then(|| Made::At(call).into()));
        self.in_this_context(routers)
    }

    fn spots_at(&mut self, places: &[&[Place]], call: Spot) -> Vec<Spot> {
        places.iter().flat_map(|places| self.at_places(places, call)).map(|it| it.0).collect()
    }

    fn entries(&mut self, site: &Site<'a, EntryPointRule>) -> Vec<Entry<'a>> {
        let (finder, Site { id, rule, call, .. }) = (self.finder, *site);
        self.error_arity = rule.error_arity;
        let subject =
            if rule.function.is_some() { Some(Made::Function(call.function)) } else { finder.sites.decorated_by(call) };
        let (handlers, wrappers) = match subject {
            Some(subject) => (vec![subject], Vec::new()),
            None => self.handlers_at(&rule.handler, call),
        };
        let mut part = Part { context: self.context.clone(), ..Part::new(id, call) };
        let (mut names, mut on) = (Vec::new(), Vec::new());
        if rule.function.is_none() {
            (part.paths, names) = (self.texts_at(&rule.path, call), self.texts_at(&rule.name, call));
            part.methods = self.methods_at(&rule.method_at, call);
            let taken = self.spots_at(&[&rule.handler, &rule.path, &rule.name, &rule.method_at], call);
            part.middleware = self.middleware_at(&rule.middleware, call, &taken);
            part.middleware.extend(wrappers.into_iter().map(|it| finder.callee_label(it)));
            let routers = self.routers_of(id, call, rule.on.as_ref());
            on = self.in_this_context(routers);
        }
        let listed = self.texts_at(&rule.members_at, call);
        let named_after = match rule.function {
            Some(_) => finder.code.name_of(finder.code.chunk_of(call.function)),
            None => callee_name(finder.code, call),
        };
        if part.methods.is_empty() && rule.method.is_none() {
            part.methods.extend(method_named(named_after));
        }
        // The repo's own wrapper is a registration by itself, or a guess has found no function.
        let is_inside_another = self.context.iter().any(|(_, it)| finder.sites.registering.contains(it));
        let has_no_handler =
            subject.is_none() && rule.operations.is_empty() && self.at_places(&rule.handler, call).is_empty();
        if is_inside_another || has_no_handler || (site.is_guess && handlers.is_empty()) {
            return Vec::new();
        }
        let is_loose = on.is_empty() && subject.is_some();
        on.extend(
            self.in_this_context(Vec::from_iter(on.is_empty().then(|| subject.unwrap_or(Made::At(call)).into()))),
        );
        let place = finder.place_of(site, &self.context);
        let entry = Entry { rule, part, names, handler: None, declared: subject.and_then(Made::function), on, place };
        if !rule.operations.is_empty() {
            return finder.operations_of(&entry, &self.texts_at(&rule.operations, call));
        }
        let with = |handler: Made| match handler {
            Made::Class(class) if !listed.is_empty() => finder.listed_members(&entry, class, &listed),
            Made::Class(class) => finder.members_of(&entry, class),
            Made::Function(method) if is_loose => finder.in_each_class(&entry, method),
            _ => vec![Entry { handler: Some(handler), ..entry.clone() }],
        };
        if handlers.is_empty() { vec![entry.clone()] } else { handlers.into_iter().flat_map(with).collect() }
    }

    /// With what it changes, if it makes no router.
    fn router(&mut self, site: &Site<'a, RouterRule>, subject: Option<Made>) -> (Vec<Value>, Router<'a>) {
        let Site { id, rule, call, .. } = *site;
        let paths = self.texts_at(&rule.path, call);
        let taken = self.spots_at(&[&rule.path, rule.runs.as_slice(), &rule.method_at], call);
        let taken: Vec<Spot> = taken.into_iter().filter(|&it| it != call).collect();
        let (methods, middleware) =
            (self.methods_at(&rule.method_at, call), self.middleware_at(&rule.middleware, call, &taken));
        let part = Part { rule: id, call, context: self.context.clone(), paths, methods, middleware };
        let changes_receiver = rule.is.as_ref().is_some_and(|it| it.root == Root::Receiver);
        let (mut changed, mut on) = (Vec::from_iter(subject.map(Value::from)), Vec::new());
        if changes_receiver && subject.is_none() {
            let mut chain = std::iter::successors(self.finder.receiver_of(call), |&it| self.finder.receiver_of(it));
            changed = match chain.find(|it| self.finder.sites.registering.contains(it)) {
                Some(route) => vec![Made::At(route).into()],
                None => self.routers_of(id, call, None),
            };
        } else if subject.is_none() && rule.r#for.is_empty() {
            let routers = self.routers_of(id, call, None);
            on = self.in_this_context(routers);
        }
        (changed, Router { rule, part, on, except: self.texts_at(&rule.except, call) })
    }

    /// Goes down through plain objects, and adds each key to the names.
    fn under_keys(&mut self, mut at: At, names: &mut [Text]) -> At {
        let code = self.finder.code;
        let is_object = |it: &Value| it.made.spot().is_some_and(|it| code.op(it) == Op::Allocate(Shape::Object));
        for _ in 0..MAX_ROUTE_FORKS {
            if !self.makers(at.0, &at.1).iter().any(is_object) {
                break;
            }
            let [addition] = &self.chosen_additions(at.clone())[..] else { break };
            let Some((key, value)) = self.finder.key_of(addition.0).zip(self.added_by(addition).pop()) else { break };
            names.iter_mut().for_each(|name| name.written = format!("{}.{key}", name.written));
            at = value;
        }
        at
    }

    /// The inner routers, what it adds, and the outer ones.
    fn mount(&mut self, site: &Site<'a, MountRule>, wanted: Wanted<'_>) -> (Vec<Value>, Part, Vec<Value>) {
        let Site { id, rule, call, .. } = *site;
        if let Some(located) = self.located(site, wanted) {
            return located;
        }
        self.error_arity = rule.error_arity;
        let on = self.routers_or_itself(id, call, rule.on.as_ref());
        let (mut part, mut inner, mut taken) =
            (Part { context: self.context.clone(), ..Part::new(id, call) }, Vec::new(), Vec::new());
        let (paths, others) =
            (self.spots_at(&[&rule.path], call), self.spots_at(&[&rule.mounts, &rule.middleware], call));
        part.paths = self.texts_at(&rule.path, call);
        // Where the path is optional, a value of which nothing is known is a router or middleware.
        if paths.iter().any(|it| others.contains(it)) {
            part.paths.retain(|it| {
                it.written != Text::HOLE.to_string() || others.len() > 1 && self.finder.is_named_like_path(&it.unknown)
            });
        }
        taken.extend(paths.into_iter().filter(|_| !part.paths.is_empty()));
        let path_spots = taken.clone();
        let goes_by_keys = rule.path.iter().any(|place| place.selectors.last() == Some(&Selector::Keys));
        for at in self.at_places(&rule.mounts, call) {
            let at = if goes_by_keys { self.under_keys(at, &mut part.paths) } else { at };
            let spot = at.0;
            let mut found = if path_spots.contains(&spot) { Vec::new() } else { self.mounted(at, wanted) };
            found.retain(|it| !on.iter().any(|outer| outer.made == it.made && agree(&outer.context, &it.context)));
            inner.extend(found);
            // What is listed after a router runs only if that serves nothing.
            taken.extend((!inner.is_empty()).then_some(spot));
        }
        part.middleware = self.middleware_at(&rule.middleware, call, &taken);
        part.middleware
            .extend(self.wrappers.iter().rev().filter(|_| rule.wrapped).map(|&it| self.finder.callee_label(it)));
        if let Some(Made::Function(function)) =
            self.finder.sites.decorated_by(call).filter(|_| !is_result(rule.on.as_ref()))
        {
            part.middleware = vec![self.finder.code.name_of(self.finder.code.chunk_of(function)).to_owned()];
        }
        (self.in_this_context(inner), part, on)
    }
}

impl<'a> Walk<'_, 'a> {
    /// A decorated method that mounts what it returns on its own class.
    fn located(&mut self, site: &Site<'a, MountRule>, wanted: Wanted<'_>) -> Option<(Vec<Value>, Part, Vec<Value>)> {
        let (Site { id, rule, call, .. }, code) = (*site, self.finder.code);
        rule.mounts.iter().find(|it| it.root == Root::Return)?;
        self.finder.sites.decorated_by(call)?;
        let (mut inner, mut on) = (Vec::new(), Vec::new());
        if let Some(Made::Function(function)) = self.finder.sites.decorated_by(call)
            && let Receiver::Instance(class) = code.program[function].receiver
            && !self
                .finder
                .decorators_of(Made::Function(function))
                .any(|it| self.finder.sites.registering.contains(&it.0))
        {
            for block in code.program[function].blocks.rows() {
                let Exit::Return { value: Some(value), .. } = block.exit else { continue };
                inner.extend(self.finder.instances(Spot { function, value }).filter(|it| wanted.holders.contains(it)));
            }
            on.push(Made::Class(function.file.with(class)).into());
        }
        let part = Part { paths: self.texts_at(&rule.path, call), ..Part::new(id, call) };
        Some((inner.into_iter().map(Value::from).collect(), part, on))
    }
}

impl<R> Clone for Site<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Site<'_, R> {}

impl Finder<'_> {
    fn is_named_like_path(&self, unknown: &[String]) -> bool {
        let is_so = |code: &String| ["path", "prefix", "url", "base"].iter().any(|it| code.to_lowercase().contains(it));
        unknown.iter().any(|code| is_so(code) && !code.contains('('))
    }

    /// The row of a table that gives the handler, or else the registration itself.
    fn place_of(&self, site: &Site<'_, EntryPointRule>, context: &Context) -> InFile<Span> {
        let row = context.iter().find(|it| matches!(it.0, Fork::ItemOf(_)));
        let span_of = |spot: Spot| spot.function.file.with(self.code.program[spot.function].span(spot.value));
        row.map_or(site.call.function.file.with(site.span), |it| span_of(it.1))
    }
}
