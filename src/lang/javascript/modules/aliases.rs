//! The aliases in the config of a bundler, of Jest or of Deno. Where it is code, only what its literals spell out is read.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::paths::{is_inside, join};
use super::{FAMILY, read_json, split_path, strings};
use crate::ir::*;

const TOOLS: [&str; 13] = [
    "jest", "vite", "vitest", "webpack", "rspack", "rollup", "svelte", "nuxt", "astro", "next", "vue", "craco", "babel",
];
/// Where a project keeps its configs apart from its root.
const CONFIG_FOLDERS: [&str; 4] = ["build", "config", "webpack", "scripts"];
const JEST_KEY: &str = "moduleNameMapper";

struct Alias<'a> {
    /// The folder of the files that it applies to.
    project: &'a str,
    config_folder: &'a str,
    name: Cow<'a, str>,
    target: String,
}

impl<'a> Alias<'a> {
    /// Of Jest's patterns, only those are read that are a whole name, or a prefix and a group for the rest.
    fn new(project: &'a str, config_folder: &'a str, name: Cow<'a, str>, target: &str) -> Option<Self> {
        let Some(target) = target.strip_prefix("<rootDir>") else {
            return Some(Self { project, config_folder, name, target: target.to_owned() });
        };
        let pattern = name.trim_start_matches('^').replace('\\', "");
        let prefix = ["(.*)$", "(.+)$", "(.*)", "(.+)"].iter().find_map(|rest| pattern.strip_suffix(rest));
        let (name, target) = prefix.zip(target.strip_suffix("$1")).unwrap_or((&pattern, target));
        let is_plain = !name.is_empty() && !name.contains(['(', '[', '*', '+', '|']);
        is_plain.then(|| Self { project, config_folder, name: name.to_owned().into(), target: target.to_owned() })
    }
}

pub(super) struct Aliases<'a>(Vec<Alias<'a>>);

impl<'a> Aliases<'a> {
    pub(super) fn new(program: &'a Program, manifests: &'a BTreeMap<String, String>) -> Self {
        let mut aliases = Vec::new();
        for file in program.files.rows().iter().filter(|file| file.family == FAMILY && is_config(&file.path)) {
            let config_folder = split_path(&file.path).0;
            let (outer, last) = split_path(config_folder);
            let project = if CONFIG_FOLDERS.contains(&last) { outer } else { config_folder };
            let entries = file.facts.functions.rows().iter().flat_map(|body| entries(body, &file.facts.names));
            aliases
                .extend(entries.filter_map(|(name, target)| Alias::new(project, config_folder, name.into(), &target)));
        }
        for (path, text) in manifests {
            let (folder, pointer) = match split_path(path) {
                (folder, "package.json") if text.contains(JEST_KEY) => (folder, "/jest/moduleNameMapper"),
                (folder, "deno.json" | "deno.jsonc") => (folder, "/imports"),
                _ => continue,
            };
            let manifest = read_json(path, text, &mut Vec::new());
            for (name, targets) in manifest.iter().filter_map(|it| it.pointer(pointer)?.as_object()).flatten() {
                let paths = strings(targets).filter(|target| target.starts_with(['.', '<']));
                aliases.extend(paths.filter_map(|target| Alias::new(folder, folder, name.clone().into(), target)));
            }
        }
        aliases.sort_by_key(|alias| std::cmp::Reverse((alias.project.len(), alias.name.len())));
        Self(aliases)
    }

    /// The paths that a specifier may mean, the likeliest first.
    pub(super) fn candidates(&self, importer: &str, specifier: &str) -> Vec<String> {
        let mut found = Vec::new();
        for Alias { project, config_folder, name, target } in self.0.iter().filter(|it| is_inside(importer, it.project))
        {
            // A closing `$` asks for the whole specifier.
            let rest = match name.strip_suffix('$').filter(|whole| !whole.is_empty()) {
                Some(whole) => (whole == specifier).then_some(""),
                None => specifier
                    .strip_prefix(name.trim_end_matches('*').trim_end_matches('/'))
                    .filter(|rest| rest.is_empty() || rest.starts_with('/')),
            };
            let paths =
                [config_folder, project].map(|folder| join(&join(folder, target.trim_end_matches('*'))?, rest?));
            found.extend(paths.into_iter().flatten());
        }
        found
    }
}

fn is_config(path: &str) -> bool {
    let name = split_path(path).1;
    name.split_once('.')
        .is_some_and(|(tool, rest)| TOOLS.contains(&tool) && (tool == "webpack" || rest.contains("conf")))
}

/// Those of `alias: { name: target }` and of `alias: [{ find, replacement }]`.
fn entries<'a>(body: &'a Function, names: &'a Names) -> Vec<(&'a str, String)> {
    let text = |value| match body.op(origin(body, value)) {
        Op::Constant(Constant::String(text)) => Some(&names[text]),
        _ => None,
    };
    let written = |literal: ValueId| {
        let literal = origin(body, literal);
        body.instructions.rows().iter().filter_map(move |instruction| match instruction.op {
            Op::WriteField { object, name, value } if object == literal => Some((Some(&names[name]), value)),
            Op::WriteElement { object, key, value } if object == literal => Some((text(key), value)),
            _ => None,
        })
    };
    let tables = body.instructions.rows().iter().filter_map(|instruction| match instruction.op {
        Op::WriteField { name, value, .. } if names[name] == *"alias" || names[name] == *JEST_KEY => Some(value),
        _ => None,
    });
    let entry = |(key, value): (Option<&'a str>, ValueId)| {
        let field = |wanted| written(value).find(|field| field.0 == Some(wanted)).map(|field| field.1);
        let (name, target) = match key {
            Some(name) => (name, value),
            None => (text(field("find")?)?, field("replacement")?),
        };
        let mut parts = Vec::new();
        texts_in(body, names, target, &mut parts);
        // A bare word is another package.
        let is_path = text(target).is_none_or(|path| path.contains(['.', '/']));
        (is_path && !parts.is_empty()).then(|| (name, parts.join("/")))
    };
    tables.flat_map(written).filter_map(entry).collect()
}

fn origin(body: &Function, value: ValueId) -> ValueId {
    match body.op(value) {
        Op::Copy { value, .. } | Op::Cast { value, .. } | Op::Load { known: Some(value), .. } => origin(body, value),
        _ => value,
    }
}

/// The strings that `path.resolve(__dirname, "src", "lib")` and the like are made of.
fn texts_in<'a>(body: &Function, names: &'a Names, value: ValueId, parts: &mut Vec<&'a str>) {
    const MAX_PARTS: usize = 16;
    let value = origin(body, value);
    match body.op(value) {
        Op::Constant(Constant::String(text)) => parts.push(&names[text]),
        Op::Call(_) | Op::Concat(_) | Op::Binary { .. } | Op::ReadField { .. } => {
            let receiver = if let Op::Call(call) = body.op(value) { body.calls[call].receiver } else { None };
            body.for_each_operand(value, |operand| {
                if Some(operand) != receiver && parts.len() < MAX_PARTS {
                    texts_in(body, names, operand, parts);
                }
            });
        }
        _ => {}
    }
}
