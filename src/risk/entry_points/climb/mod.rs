//! Follows each handler up through the routers above it.

mod handlers;
mod rows;

use super::Finder;
use super::graph::*;
use super::path::{join, lies_under, normalized, split_method};
use crate::risk::limits::MAX_ROUTES_PER_HANDLER;
use crate::risk::rules::RouteOrder;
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
        let mounts = self.graph.mounts.get(&router.made).into_iter().flatten();
        let mounts = mounts.filter(|it| self.speaks_of_it(it.rule.kind) && agree(&it.context, &router.context));
        let (mut copies, mounts): (Vec<_>, Vec<_>) = mounts.partition(|it| it.rule.copies);
        copies.retain(|copy| self.finder.order(below, &copy.part) != Some(RouteOrder::Later));
        for &copy in &copies {
            let mut route = route.clone();
            route.middleware.splice(0..0, self.middleware_on(router, &route, below, Some(&copy.part)));
            self.pass(router, route, &[copy]);
        }
        if copies.is_empty() || !mounts.is_empty() || copies.iter().any(|it| self.finder.keeps_original(it.part.call)) {
            route.middleware.splice(0..0, self.middleware_on(router, &route, below, None));
            self.pass(router, route, &mounts);
        }
    }

    /// Adds what a router's class and the calls that change it say.
    fn pass(&mut self, router: &Value, mut route: Route, mounts: &[&Mount<'_>]) {
        let (graph, mut subject) = (self.graph, router.made);
        if let Made::Class(class) = router.made {
            let Some(prefixed) = self.enter_class(class, &mut route, !mounts.is_empty()) else { return };
            subject = Made::Class(prefixed);
        }
        if route.passed.len() == 1 {
            route.middleware.splice(0..0, self.class_decorators());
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
                self.leave(route, None, mounts);
            } else {
                makers.iter().for_each(|maker| self.leave(route.clone(), Some(maker), mounts));
            }
        }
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
                    Route { is_mounted: inner.is_mounted || !mount.rule.copies, is_apart: mount.rule.apart, ..inner },
                    &mount.part,
                    None,
                    !mount.rule.keeps_path,
                ) {
                    mount.on.iter().for_each(|outer| self.climb(outer, route.clone(), &mount.part));
                }
            }
        }
    }

    /// With a `copy`, only what was there when that was taken.
    fn middleware_on(&self, router: &Value, route: &Route, below: &Part, copy: Option<&Part>) -> Vec<String> {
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
                && copy.is_none_or(|copy| self.finder.order(&it.part, copy) != Some(RouteOrder::Later))
        };
        let all = self.graph.middleware.get(&router.made).into_iter().flatten();
        // A layer around the earlier routes is also around the earlier layers.
        let (layers, others): (Vec<_>, Vec<_>) =
            all.filter(stands_before).partition(|it| it.rule.before == Some(RouteOrder::Earlier));
        layers.into_iter().rev().chain(others).flat_map(|it| it.part.middleware.iter().cloned()).collect()
    }
}
