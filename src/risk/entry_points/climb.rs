//! Follows each handler up through the routers above it.

use super::Finder;
use super::graph::*;
use super::lookups::callee_name;
use super::path::{join, lies_under, normalized, split_method};
use crate::ir::*;
use crate::risk::code::Spot;
use crate::risk::limits::MAX_ROUTES_PER_HANDLER;
use crate::risk::rules::{RouteOrder, glob_matches};
use crate::risk::state::EntryPoint;
use crate::vocabulary::EntryKind;

/// An entry point, as far as the routers below some point give it.
#[derive(Clone, Default)]
struct Route {
    /// Or the name, for a kind that has none.
    path: String,
    unknown: Vec<String>,
    methods: Vec<String>,
    middleware: Vec<String>,
    is_mounted: bool,
    /// The next router's own middleware does not stand before it.
    is_apart: bool,
    passed: Vec<Value>,
}

struct Climb<'c, 'a> {
    finder: &'c Finder<'a>,
    graph: &'c Graph<'a>,
    entry: &'c Entry<'a>,
    kind: EntryKind,
    finished: Vec<Route>,
}

impl<'a> Finder<'a> {
    pub(super) fn entry_points(&self, graph: &Graph<'a>) -> Vec<EntryPoint> {
        let is_mount =
            |part: &Part| graph.mounting.get(&part.call).into_iter().flatten().any(|it| agree(it, &part.context));
        let entries = graph.entries.iter().filter(|entry| !is_mount(&entry.part));
        let climb = |entry| Climb {
            finder: self,
            graph,
            entry,
            kind: entry.rule.kind.unwrap_or_default(),
            finished: Vec::new(),
        };
        let mut all: Vec<EntryPoint> = entries.flat_map(|entry| climb(entry).run()).collect();
        // Of two readings of one registration, that with less middleware is the one to beware of.
        all.sort_by(|left, right| {
            (left.key(), left.middleware.len(), &left.middleware).cmp(&(
                right.key(),
                right.middleware.len(),
                &right.middleware,
            ))
        });
        all.dedup_by(|later, earlier| later.key() == earlier.key());
        all
    }
}

impl Climb<'_, '_> {
    fn run(mut self) -> Vec<EntryPoint> {
        let entry = self.entry;
        for route in self.own_routes() {
            entry.on.iter().for_each(|router| self.climb(router, route.clone(), &entry.part));
            if entry.on.is_empty() {
                self.finish(route);
            }
        }
        std::mem::take(&mut self.finished).into_iter().flat_map(|route| self.entry_points(route)).collect()
    }

    fn handler_chunk(&self) -> Option<DefinitionRef> {
        match self.entry.handler? {
            Made::Function(function) => Some(self.finder.code.chunk_of(function)),
            Made::Class(class) => Some(class.file.with(self.finder.code.program[class].definition?)),
            Made::At(_) => None,
        }
    }

    fn handler_name(&self) -> &str {
        self.handler_chunk().map_or("", |it| self.finder.code.name_of(it))
    }

    fn own_routes(&self) -> Vec<Route> {
        let Entry { rule, part, names, declared, .. } = self.entry;
        let given = if self.kind == EntryKind::Http { &part.paths } else { names };
        let default = [Text::from(if rule.written.is_some() { self.handler_name() } else { "" })];
        let file = self.finder.code.program.files[self.entry.place.file].path.rsplit('/').next().unwrap_or_default();
        let file = file.split('.').next().unwrap_or(file);
        let route = |text: &Text| {
            let written = rule
                .written
                .as_ref()
                .map_or(text.written.clone(), |it| it.replace("FILE", file).replace("PATH", &text.written));
            let (method, path) = split_method(&written);
            let text = Text { written: path.to_owned(), unknown: text.unknown.clone() };
            let methods = method.map_or(part.methods.clone(), |it| vec![it.to_owned()]);
            let guards =
                self.entry.handler.and_then(Made::function).map(|it| self.finder.guards_of(it, &rule.guard_methods));
            let middleware = [part.middleware.clone(), self.decorators(), guards.unwrap_or_default()].concat();
            Route { path: self.spelled(&text, false), unknown: text.unknown, methods, middleware, ..Route::default() }
        };
        let routes = if given.is_empty() { &default[..] } else { given }.iter().map(route).collect();
        let subjects =
            declared.map(Made::Function).into_iter().chain(self.entry.handler.filter(|&it| it.function() != *declared));
        let subjects = subjects.filter(|it| it.function().is_some()).chain([Made::At(part.call)]);
        let subjects = subjects.chain(self.classes_beside_router().into_iter().map(Made::Class));
        // A route that is its own router is changed as that.
        let subjects = subjects.filter(|&it| !self.entry.on.iter().any(|on| on.made == it));
        subjects.fold(routes, |routes, subject| self.changed(routes, subject, &part.context))
    }

    /// A method that is put on a router of its own still has what its class and the bases add.
    fn classes_beside_router(&self) -> Vec<ClassRef> {
        let Some(method) = self.entry.declared.filter(|_| self.class_of_handler().is_none()) else { return Vec::new() };
        match self.finder.code.program[method].receiver {
            Receiver::Instance(class) => self.finder.lineage(method.file.with(class)).collect(),
            _ => Vec::new(),
        }
    }

    /// The handler's other decorators. One that is applied after a router has been handed the function does not run.
    fn decorators(&self) -> Vec<String> {
        let (finder, entry) = (self.finder, self.entry);
        let is_on_router = entry.on.iter().any(|it| it.made.spot().is_some());
        let registered = finder.sites.decorations.get(&entry.part.call).filter(|_| is_on_router).map(|it| it.call);
        let functions =
            [entry.declared, entry.handler.and_then(Made::function).filter(|&it| Some(it) != entry.declared)];
        let all = functions.into_iter().flatten().flat_map(|it| finder.decorators_of(Made::Function(it)));
        self.unmatched(all.filter(|it| registered.is_none_or(|registered| it.1 < registered)).map(|it| it.0))
    }

    fn unmatched(&self, decorators: impl Iterator<Item = Spot>) -> Vec<String> {
        let finder = self.finder;
        let mut kept: Vec<Spot> = decorators.filter(|it| !finder.sites.matched.contains(it)).collect();
        kept.sort_by_key(|it| finder.code.program[it.function].span(it.value).start);
        kept.into_iter().map(|it| finder.label(it)).collect()
    }

    fn spelled(&self, text: &Text, is_prefix: bool) -> String {
        if self.kind == EntryKind::Http {
            return normalized(text, is_prefix, self.entry.rule.name_first);
        }
        text.unknown.iter().fold(text.written.clone(), |name, code| name.replacen(Text::HOLE, code, 1))
    }

    fn speaks_of_it(&self, kind: Option<EntryKind>) -> bool {
        kind.unwrap_or_default() == self.kind
    }

    fn under(&self, mut route: Route, part: &Part, written: Option<&str>, adds_path: bool) -> Vec<Route> {
        route.middleware.splice(0..0, part.middleware.iter().cloned());
        if route.methods.is_empty() {
            route.methods.clone_from(&part.methods);
        }
        let prefixed = |text: &Text| {
            let written = written.map_or(text.written.clone(), |it| it.replace("PATH", &text.written));
            let prefix = self
                .spelled(&Text { written: split_method(&written).1.to_owned(), unknown: text.unknown.clone() }, true);
            let path = match self.kind {
                EntryKind::Http => join(&prefix, &route.path, self.entry.rule.trailing_slash),
                _ if route.path.is_empty() => prefix,
                _ => format!("{prefix}.{}", route.path),
            };
            Route { path, unknown: [&*text.unknown, &route.unknown].concat(), ..route.clone() }
        };
        match (&*part.paths, written) {
            ([], Some(fixed)) if !fixed.contains("PATH") => vec![prefixed(&Text::default())],
            ([_, ..], _) if adds_path => part.paths.iter().map(prefixed).collect(),
            _ => vec![route],
        }
    }

    fn changes_of(&self, subject: Made) -> impl DoubleEndedIterator<Item = &Router<'_>> {
        self.graph.changes.get(&subject).into_iter().flatten().filter(|it| self.speaks_of_it(it.rule.kind))
    }

    fn changed(&self, routes: Vec<Route>, subject: Made, context: &Context) -> Vec<Route> {
        self.changes_of(subject).rev().filter(|it| agree(&it.part.context, context)).fold(routes, |routes, change| {
            routes
                .into_iter()
                .flat_map(|it| self.under(it, &change.part, change.rule.written.as_deref(), true))
                .collect()
        })
    }

    /// `below` is what has put the route on this router.
    fn climb(&mut self, router: &Value, mut route: Route, below: &Part) {
        if self.finished.len() >= MAX_ROUTES_PER_HANDLER || route.passed.contains(router) {
            return;
        }
        route.passed.push(router.clone());
        route.middleware.splice(0..0, self.middleware_on(router, &route, below));
        let (graph, mut subject) = (self.graph, router.made);
        let mounts: Vec<&Mount<'_>> = graph
            .mounts
            .get(&subject)
            .into_iter()
            .flatten()
            .filter(|it| self.speaks_of_it(it.rule.kind) && agree(&it.context, &router.context))
            .collect();
        if let Made::Class(class) = router.made {
            let has_path = |it: ClassRef| self.changes_of(Made::Class(it)).any(|it| !it.part.paths.is_empty());
            // A base serves nothing by itself.
            if mounts.is_empty() && self.finder.code.is_extended(class) && !has_path(class) {
                return;
            }
            route.is_mounted |= has_path(class);
            subject = Made::Class(self.finder.lineage(class).find(|&it| has_path(it)).unwrap_or(class));
            let (rule, call) = (self.entry.rule, self.entry.part.call);
            // A handler's own list takes the place of its class's.
            if rule.middleware.iter().all(|place| self.finder.code.spots(place, call).is_empty()) {
                route.middleware.splice(0..0, self.finder.class_middleware(class, &rule.class_middleware));
            }
            let attribute = self.entry.rule.class_path.as_ref().and_then(|it| self.finder.class_attribute(class, it));
            if let Some(prefix) = attribute.and_then(|it| self.finder.code.constant_text(it)) {
                route.path = join(&self.spelled(&prefix.into(), true), &route.path, false);
            }
        }
        if let Some(class) = self.class_of_handler().filter(|_| route.passed.len() == 1) {
            // So does an annotation that both have.
            let name = |call: Spot| callee_name(self.finder.code, call);
            let own = self.entry.declared.into_iter().flat_map(|it| self.finder.decorators_of(Made::Function(it)));
            let own: Vec<&str> = own.map(|it| name(it.0)).collect();
            let inherited = self.finder.decorators_of(Made::Class(class)).map(|it| it.0);
            route.middleware.splice(0..0, self.unmatched(inherited.filter(|&it| !own.contains(&name(it)))));
        }
        let makers: Vec<&Router<'_>> = graph
            .routers
            .get(&router.made)
            .into_iter()
            .flatten()
            .filter(|it| self.speaks_of_it(it.rule.kind) && agree(&it.part.context, &router.context))
            .collect();
        for route in self.changed(vec![route], subject, &router.context) {
            if makers.is_empty() {
                self.leave(route, None, &mounts);
            } else {
                makers.iter().for_each(|maker| self.leave(route.clone(), Some(maker), &mounts));
            }
        }
    }

    fn class_of_handler(&self) -> Option<ClassRef> {
        self.entry.on.iter().find_map(|it| if let Made::Class(class) = it.made { Some(class) } else { None })
    }

    /// Goes on to the router that made this one, and to those that mount it.
    fn leave(&mut self, mut route: Route, maker: Option<&Router<'_>>, mounts: &[&Mount<'_>]) {
        let is_apart = std::mem::take(&mut route.is_apart);
        let own = |climb: &Self, adds_path| match maker {
            Some(maker) if is_apart => {
                let part = Part { middleware: Vec::new(), ..maker.part.clone() };
                climb.under(route.clone(), &part, maker.rule.written.as_deref(), adds_path)
            }
            Some(maker) => climb.under(route.clone(), &maker.part, maker.rule.written.as_deref(), adds_path),
            None => vec![route.clone()],
        };
        match maker.filter(|it| !it.on.is_empty()) {
            Some(maker) if mounts.is_empty() => {
                for route in own(self, true) {
                    maker.on.iter().for_each(|outer| self.climb(outer, route.clone(), &maker.part));
                }
            }
            None if mounts.is_empty() => own(self, true).into_iter().for_each(|route| self.finish(route)),
            _ => {}
        }
        for mount in mounts {
            let is_replaced = mount.rule.replaces_prefix && !mount.part.paths.is_empty();
            for inner in own(self, !is_replaced) {
                for route in self.under(
                    Route { is_mounted: true, is_apart: mount.rule.apart, ..inner },
                    &mount.part,
                    None,
                    !mount.rule.keeps_path,
                ) {
                    mount.on.iter().for_each(|outer| self.climb(outer, route.clone(), &mount.part));
                }
            }
        }
    }

    fn middleware_on(&self, router: &Value, route: &Route, below: &Part) -> Vec<String> {
        let covers = |text: &Text, is_exact: bool| {
            let prefix = normalized(text, true, false);
            text.unknown.is_empty()
                && lies_under(&route.path, &prefix)
                && (!is_exact || prefix.ends_with('*') || lies_under(&prefix, &route.path))
        };
        let stands_before = |it: &&Mount<'_>| {
            self.speaks_of_it(it.rule.kind)
                && agree(&it.context, &router.context)
                && (it.part.paths.is_empty() || it.part.paths.iter().any(|path| covers(path, it.rule.exact_path)))
                && it.rule.before.is_none_or(|wanted| self.finder.order(below, &it.part) == Some(wanted))
        };
        let all = self.graph.middleware.get(&router.made).into_iter().flatten();
        // A layer around the earlier routes is also around the earlier layers.
        let (layers, others): (Vec<_>, Vec<_>) =
            all.filter(stands_before).partition(|it| it.rule.before == Some(RouteOrder::Earlier));
        layers.into_iter().rev().chain(others).flat_map(|it| it.part.middleware.iter().cloned()).collect()
    }

    fn finish(&mut self, route: Route) {
        let (code, part) = (self.finder.code, &self.entry.part);
        let applies = |it: &&Router<'_>| {
            it.rule.r#for.iter().any(|glob| glob_matches(glob, &code.rules[part.rule].id))
                && code.service_of(it.part.call.function.file) == code.service_of(part.call.function.file)
        };
        let is_it = |path: &Text| join("", &normalized(path, false, false), false) == join("", &route.path, false);
        // Two programs of one service may each set the same prefix.
        let repeats = |left: &Router<'_>, right: &Router<'_>| {
            left.part.rule == right.part.rule && !left.part.paths.is_empty() && left.part.paths == right.part.paths
        };
        let all: Vec<&Router<'_>> = self.graph.service_wide.iter().filter(applies).collect();
        let counts = |&(index, it): &(usize, &&Router<'_>)| {
            !it.except.iter().any(is_it)
                && !all[..index].iter().any(|earlier| repeats(earlier, it))
                && !all.iter().any(|other| repeats(other, it) && other.except.iter().any(is_it))
        };
        let routes = all.iter().enumerate().rev().filter(counts).fold(vec![route.clone()], |routes, (_, it)| {
            routes.into_iter().flat_map(|route| self.under(route, &it.part, it.rule.written.as_deref(), true)).collect()
        });
        self.finished.extend(routes);
    }

    fn entry_points(&self, route: Route) -> Vec<EntryPoint> {
        let (entry, is_http) = (self.entry, self.kind == EntryKind::Http);
        let given = if is_http {
            entry.names.first().map(|it| it.written.as_str()).filter(|it| !it.contains(Text::HOLE))
        } else {
            Some(route.path.as_str())
        };
        let symbol =
            self.handler_chunk().map(|it| &self.finder.code.names(it.file)[self.finder.code.program[it].symbol]);
        let name = given.filter(|it| !it.is_empty()).or(symbol.filter(|_| !is_http));
        let path = (is_http && (route.is_mounted || !entry.rule.needs_mount)).then(|| join(&route.path, "", true));
        let path = path.map(|it| it.strip_suffix("/*").map_or(it.clone(), |start| format!("{start}/{{*}}")));
        let mut middleware: Vec<String> = Vec::new();
        route.middleware.iter().for_each(|it| middleware.extend((!middleware.contains(it)).then(|| it.clone())));
        let default = [entry.rule.method.clone().unwrap_or("ANY".to_owned())];
        let methods = if route.methods.is_empty() || !is_http { &default[..] } else { &route.methods };
        let entry_point = |method: &String| EntryPoint {
            kind: self.kind,
            method: is_http.then(|| method.to_uppercase()),
            path: path.clone(),
            name: name.map(str::to_owned),
            handler: self.handler_chunk(),
            place: entry.place,
            middleware: middleware.clone(),
            unknown_parts: route.unknown.clone(),
            rule_id: self.finder.code.rules[entry.part.rule].id.clone(),
        };
        methods.iter().map(entry_point).collect()
    }
}
