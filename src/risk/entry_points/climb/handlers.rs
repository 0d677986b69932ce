//! What a handler's registration, its decorators and its class say of its routes.

use super::{Climb, Route};
use crate::ir::*;
use crate::risk::code::Spot;
use crate::risk::entry_points::graph::*;
use crate::risk::entry_points::lookups::callee_name;
use crate::risk::entry_points::path::{join, split_method};
use crate::vocabulary::EntryKind;

impl Climb<'_, '_> {
    pub(super) fn handler_chunk(&self) -> Option<DefinitionRef> {
        match self.entry.handler? {
            Made::Function(function) => Some(self.finder.code.chunk_of(function)),
            Made::Class(class) => Some(class.file.with(self.finder.code.program[class].definition?)),
            Made::At(_) => None,
        }
    }

    fn handler_name(&self) -> &str {
        self.handler_chunk().map_or("", |it| self.finder.code.name_of(it))
    }

    pub(super) fn own_routes(&self) -> Vec<Route> {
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

    fn class_of_handler(&self) -> Option<ClassRef> {
        self.entry.on.iter().find_map(|it| if let Made::Class(class) = it.made { Some(class) } else { None })
    }

    /// Adds what a class has for the routes on it. Gives the class in its lineage whose decorators hold the prefix, or
    /// nothing if it does not serve the route.
    pub(super) fn enter_class(&self, class: ClassRef, route: &mut Route, is_mounted: bool) -> Option<ClassRef> {
        let (finder, rule, call) = (self.finder, self.entry.rule, self.entry.part.call);
        let has_path = |it: ClassRef| self.changes_of(Made::Class(it)).any(|it| !it.part.paths.is_empty());
        // A base serves nothing by itself.
        if !is_mounted && finder.code.is_extended(class) && !has_path(class) {
            return None;
        }
        if let Some(allowed) = rule.class_methods.as_ref().and_then(|it| finder.class_list(class, it)) {
            route.methods.extend(rule.method.clone().filter(|_| route.methods.is_empty()));
            let serves_any = route.methods.is_empty();
            route.methods.retain(|method| allowed.iter().any(|it| it.eq_ignore_ascii_case(method)));
            route.methods.extend(allowed.iter().filter(|_| serves_any).map(|&it| it.to_owned()));
            route.methods.first()?;
        }
        route.is_mounted |= has_path(class);
        // A handler's own list takes the place of its class's.
        if rule.middleware.iter().all(|place| finder.code.spots(place, call).is_empty()) {
            route.middleware.splice(0..0, finder.class_middleware(class, &rule.class_middleware));
        }
        let attribute = rule.class_path.as_ref().and_then(|it| finder.class_attribute(class, it));
        if let Some(prefix) = attribute.and_then(|it| finder.code.constant_text(it)) {
            route.path = join(&self.spelled(&prefix.into(), true), &route.path, false);
        }
        Some(finder.lineage(class).find(|&it| has_path(it)).unwrap_or(class))
    }

    /// A handler's own annotation takes the place of one of the same name on its class.
    pub(super) fn class_decorators(&self) -> Vec<String> {
        let Some(class) = self.class_of_handler() else { return Vec::new() };
        let name = |call: Spot| callee_name(self.finder.code, call);
        let own = self.entry.declared.into_iter().flat_map(|it| self.finder.decorators_of(Made::Function(it)));
        let own: Vec<&str> = own.map(|it| name(it.0)).collect();
        let inherited = self.finder.decorators_of(Made::Class(class)).map(|it| it.0);
        self.unmatched(inherited.filter(|&it| !own.contains(&name(it))))
    }
}
