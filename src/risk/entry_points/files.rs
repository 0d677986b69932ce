//! Handlers that a framework finds by where their file lies.

use super::Finder;
use super::frameworks::users_of_frameworks;
use super::graph::*;
use super::path::{method_named, words};
use crate::ir::*;
use crate::link::ReferenceKind;
use crate::risk::code::Spot;
use crate::risk::rules::{Convention, EntryPointRule, RoutedFiles, RuleId, glob_matches};

/// Among `members`, the file as a whole.
const WHOLE_FILE: &str = "*";

impl<'a> Finder<'a> {
    pub(super) fn add_files(&self, graph: &mut Graph<'a>) {
        let code = self.code;
        for (id, convention) in code.rules.conventions() {
            let Convention::EntryPoint(rule @ EntryPointRule { files: Some(routed), .. }) = convention else {
                continue;
            };
            let users = users_of_frameworks(code, id);
            if users.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            for file in self.lookups.product_files().filter(|&it| code.rules[id].applies_to(&code.program.files[it])) {
                let path = code.program.files[file].path.as_str();
                let package = code.program.package_of(path);
                let inside = path[package.len()..].trim_start_matches('/');
                let route = routed
                    .folder
                    .iter()
                    .find_map(|folder| route_of(inside.strip_prefix(folder.as_str())?.strip_prefix('/')?, routed));
                if let Some((method, route)) = route.filter(|_| users.as_ref().is_none_or(|it| it.contains(&package))) {
                    let start = Spot { function: file.with(FunctionId::TOP_LEVEL), value: ValueId(0) };
                    let part = Part {
                        paths: vec![route.as_str().into()],
                        methods: Vec::from_iter(method),
                        ..Part::new(id, start)
                    };
                    graph.entries.extend(self.exported_handlers(id, rule, part));
                }
            }
        }
    }

    fn exported_handlers(&self, id: RuleId, rule: &'a EntryPointRule, part: Part) -> Vec<Entry<'a>> {
        let (code, file) = (self.code, part.call.function.file);
        let facts = code.program.facts(file);
        let handler = Some(Made::Function(part.call.function));
        let whole = Entry {
            rule,
            part: Part { rule: id, ..part },
            names: Vec::new(),
            handler,
            declared: None,
            on: Vec::new(),
            place: file.with(Span::new(0, 0)),
        };
        let exports = facts.exports.iter().map(|it| (&facts.names[it.name], Some(it.variable), it.span));
        let module =
            facts.module_value.filter(|_| facts.exports.is_empty()).map(|it| ("default", Some(it), whole.place.id));
        let mut entries = Vec::new();
        for (name, variable, span) in exports.chain(module).chain([(WHOLE_FILE, None, whole.place.id)]) {
            let Some(route) = rule.members.get(name) else { continue };
            let mut entry = Entry { place: file.with(span), ..whole.clone() };
            entry.serve(route);
            if let Some(variable) = variable {
                let mut wrappers = Vec::new();
                let stores = self.lookups.stores_of(file.with(variable)).into_iter();
                let mut handlers = stores
                    .flat_map(|it| self.in_each_context(|walk| walk.handlers((it, Context::new()), &mut wrappers)))
                    .flatten();
                entry.handler = handlers.next().or_else(|| self.reexported(file, span));
                entry.part.middleware = wrappers.into_iter().map(|it| self.callee_label(it)).collect();
            }
            entries.push(entry);
        }
        entries
    }

    fn reexported(&self, file: FileId, span: Span) -> Option<Made> {
        let references = &self.code.links.files[file].references;
        let target = references.iter().find(|it| it.kind == ReferenceKind::Export && it.span == span)?.to?;
        let mut functions = self.code.program.facts(target.file).functions.iter();
        functions.find(|it| it.1.definition == target.id).map(|it| Made::Function(target.file.with(it.0)))
    }
}

/// The HTTP method that a name such as `items.post.ts` has, and the path.
fn route_of(file: &str, routed: &RoutedFiles) -> Option<(Option<String>, String)> {
    let stem = file.rsplit_once('.').map_or(file, |it| it.0);
    let suffix =
        stem.rsplit_once('.').filter(|it| routed.separators.is_empty() && it.1.chars().all(char::is_lowercase));
    let method = suffix.and_then(|it| method_named(it.1));
    let stem = suffix.filter(|_| method.is_some()).map_or(stem, |it| it.0);
    let name = stem.rsplit('/').next().unwrap_or(stem);
    let is_among = |globs: &[String], text: &str| globs.iter().any(|glob| glob_matches(glob, text));
    let mut depth = 0;
    let is_separator = |it: char| {
        depth += i32::from(it == '[') - i32::from(it == ']');
        it == '/' || (depth == 0 && routed.separators.contains(it))
    };
    let parts = stem.split(is_separator).map(|it| it.trim_end_matches(|end| routed.trims.contains(end)));
    let parts: Vec<String> =
        parts.filter(|it| !is_among(&routed.skips, it)).map(|it| path_part(it, routed.sigil)).collect();
    let is_route = (routed.named.is_empty() || is_among(&routed.named, name)) && !is_among(&routed.except, file);
    is_route.then(|| (method, format!("/{}", parts.join("/"))))
}

fn path_part(written: &str, sigil: Option<char>) -> String {
    let variable = |text| format!("{{{}}}", words(text).next().unwrap_or("*"));
    match (sigil, written.split_once('[').zip(written.rsplit_once(']'))) {
        (Some(sigil), _) if written.trim_start_matches('(').starts_with(sigil) => variable(written),
        // Brackets then escape, and parentheses make a part optional.
        (Some(_), _) => written.replace(['[', ']', '(', ')'], ""),
        (None, Some(((before, inside), (_, after)))) => format!("{before}{}{after}", variable(inside)),
        (None, None) => written.to_owned(),
    }
}
