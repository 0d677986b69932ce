//! Makes entry points of the routes that have got to the top.

use super::{Climb, Route};
use crate::risk::entry_points::graph::{Router, Text};
use crate::risk::entry_points::path::{join, normalized};
use crate::risk::rules::glob_matches;
use crate::risk::state::EntryPoint;
use crate::vocabulary::EntryKind;

impl Climb<'_, '_> {
    /// Adds what holds for the whole service.
    pub(super) fn finish(&mut self, route: Route) {
        if self.entry.rule.outside && !route.is_mounted && self.entry.rule.needs_mount {
            return;
        }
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

    pub(super) fn entry_points(&self, route: Route) -> Vec<EntryPoint> {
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
