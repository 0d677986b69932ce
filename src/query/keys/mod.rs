//! Config keys and environment variables, with the code that reads them by name.
//!
//! The index has neither. They are found in the tree when a query asks, and only those that some code reads count.

mod formats;
mod uses;

use std::collections::{BTreeMap, BTreeSet};

use super::conventions::{CONVENTIONS, split_path};
use super::fields::unproven_use;
use super::network::Network;
use super::seeds::{Start, split_line};
use super::{ChangeKind, Extent, Lines, Place, ResolvedSeed};
use crate::changes::FileChange;
use crate::config::Glob;
use crate::graph::{ChunkKind, Dispatch, NodeId, Step};
use crate::{Result, identity};
use formats::Format;
pub(super) use uses::KeyUses;
use uses::{Line, is_in_capitals};

/// Starts the symbol of a variable that no file of the repo's sets.
const ENVIRONMENT: &str = "env:";
const READS_BY_NAME: &str = "it reads the key by name";

pub(super) struct Key {
    pub name: String,
    /// Where it is set or, if nowhere, first read.
    pub place: Place,
    readers: Vec<Line>,
}

impl Key {
    fn new(name: &str, symbol: &str, (path, line): (&str, u32), readers: Vec<Line>) -> Option<Self> {
        let place = Place {
            symbol_id: identity::symbol_id(path, symbol),
            chunk_uid: None,
            chunk_kind: ChunkKind::Key,
            file_rel_path: path.to_owned(),
            lines: Lines { start: line, end: line },
        };
        (!readers.is_empty()).then(|| Self { name: name.to_owned(), place, readers })
    }
}

fn reads_environment(line: &str) -> bool {
    let mut words = line.split(|letter: char| !letter.is_alphanumeric()).map(str::to_lowercase);
    words.any(|word| CONVENTIONS.environment_words.iter().any(|known| word.ends_with(known)))
}

impl Network<'_> {
    fn is_config(&self) -> impl Fn(&str) -> bool {
        let excluded = Glob::matcher(&self.index.config().indexing.exclude);
        move |path| {
            // A patch may name a path that is not in the repo.
            let is_inside = !path.starts_with('/') && !path.split('/').any(|part| part == "..");
            is_inside
                && Format::of(path).is_some()
                && !self.index.is_manifest(path)
                && !excluded.matched_path_or_any_parents(path, false).is_ignore()
        }
    }

    /// Those of files come first, in order of place.
    pub(super) fn keys(&self, mut is_wanted: impl FnMut(&str) -> bool) -> Result<Vec<Key>> {
        let mut keys = Vec::new();
        for (path, text) in self.other_files(self.is_config()) {
            let entries = Format::of(&path).map(|format| format.entries(&text)).unwrap_or_default();
            for entry in entries.iter().filter(|entry| is_wanted(&entry.name)) {
                keys.extend(self.declared_key(&entry.name, &path, entry.line)?);
            }
        }
        let uses = self.key_uses()?;
        for name in BTreeSet::from_iter(uses.words().filter(|word| is_in_capitals(word) && is_wanted(word))) {
            let readers = self.lines_where(uses.of(name), reads_environment)?;
            if let Some(&(file, line)) = readers.first().filter(|_| keys.iter().all(|key| key.name != name)) {
                keys.extend(Key::new(name, &format!("{ENVIRONMENT}{name}"), (self.graph.path(file)?, line), readers));
            }
        }
        Ok(keys)
    }

    /// A plain word such as `port` is in too many strings to say anything alone.
    fn declared_key(&self, name: &str, path: &str, line: u32) -> Result<Option<Key>> {
        let (uses, parts) = (self.key_uses()?, Vec::from_iter(name.split('.')));
        let mut readers = if parts.len() > 1 || is_in_capitals(name) { uses.of(name).to_vec() } else { Vec::new() };
        let (last, loaders) = (uses.of(parts[parts.len() - 1]), uses.of(split_path(path).1));
        readers.extend(last.iter().filter(|line| loaders.iter().any(|loader| loader.0 == line.0)));
        if let [tables @ .., _] = &parts[..]
            && !tables.is_empty()
        {
            let has_tables = |line: &&Line| tables.iter().all(|table| uses.of(table).contains(line));
            readers.extend(last.iter().filter(has_tables));
        }
        for (dot, _) in name.match_indices('.') {
            let reads_section = |line: &str| CONVENTIONS.section_readers.iter().any(|word| line.contains(word));
            readers.extend(self.lines_where(uses.of(&name[..dot]), reads_section)?);
        }
        Ok(Key::new(name, name, (path, line), readers))
    }

    pub(super) fn start_of_key(&self, Key { place, readers, .. }: Key) -> Result<Start> {
        let steps = self.symbols_at(readers)?.into_iter().map(|reader| unproven_use(reader, READS_BY_NAME));
        let nodes = vec![self.add_absent(place.clone(), steps.collect())];
        Ok(Start { seed: ResolvedSeed { kind: Extent::Symbol, place }, nodes })
    }

    /// For a name, a `symbolId` or a `file:line`. A name stands for the key in every file that sets it.
    pub(super) fn keys_typed(&self, typed: &str) -> Result<Vec<Key>> {
        if let Some((path, line)) = split_line(typed) {
            let text = self.is_config()(path).then(|| self.projects.read("", path)).flatten();
            let entries = Format::of(path).zip(text).map(|(format, text)| format.entries(&text)).unwrap_or_default();
            let on_line = entries.iter().filter(|entry| entry.line == line);
            return on_line.filter_map(|entry| self.declared_key(&entry.name, path, line).transpose()).collect();
        }
        let (file, symbol) = typed.split_once('#').map_or((None, typed), |(file, symbol)| (Some(file), symbol));
        let name = symbol.strip_prefix(ENVIRONMENT).unwrap_or(symbol);
        let mut keys = if uses::is_key(name) { self.keys(|key| key == name)? } else { Vec::new() };
        keys.retain(|key| file.is_none() || key.place.symbol_id == typed);
        Ok(keys)
    }

    /// The keys whose values a change to a config file sets, alters or takes away.
    pub(super) fn changed_keys(&self, change: &FileChange, is_patch: bool) -> Result<Vec<(ChangeKind, Start)>> {
        let path = change.new_path.as_ref().or(change.old_path.as_ref()).filter(|path| self.is_config()(path));
        let Some((path, format)) = path.and_then(|path| Some((path, Format::of(path)?))) else { return Ok(Vec::new()) };
        let text = self.projects.read("", path).map(|text| text.replace("\r\n", "\n")).unwrap_or_default();
        let texts = match change.is_whole {
            true => Some([String::new(), text]),
            false => change.versions(&text, is_patch).map(|versions| versions.map(|version| version.text)),
        };
        let [old, new] = texts.unwrap_or_default().map(|text| {
            // Several documents of one file may each set a key.
            let mut keys = BTreeMap::<String, (u32, Vec<String>)>::new();
            for entry in format.entries(&text) {
                keys.entry(entry.name).or_insert((entry.line, Vec::new())).1.push(entry.value);
            }
            keys
        });
        let mut changed = Vec::new();
        for name in BTreeSet::from_iter(old.keys().chain(new.keys())) {
            let (kind, line) = match (old.get(name), new.get(name)) {
                (Some(old), Some(new)) if old.1 != new.1 => (ChangeKind::Modified, new.0),
                (None, Some(new)) => (ChangeKind::Added, new.0),
                (Some(old), None) => (ChangeKind::Removed, old.0),
                _ => continue,
            };
            if let Some(key) = self.declared_key(name, path, line)? {
                changed.push((kind, self.start_of_key(key)?));
            }
        }
        Ok(changed)
    }

    /// From a variable of a settings module to what reads it as `settings.NAME`, which no import leads to.
    pub(super) fn setting_steps(&self, id: NodeId) -> Result<Vec<Step>> {
        let (graph, node) = (&self.graph, self.graph.node(id)?);
        if node.kind != ChunkKind::Variable
            || !is_in_capitals(graph.name(node.symbol)?)
            || !CONVENTIONS.settings_files.has(graph.path(node.file)?)
        {
            return Ok(Vec::new());
        }
        let has_holder = |line: &str| CONVENTIONS.key_holders.iter().any(|holder| line.contains(holder));
        let mut lines = self.lines_where(self.key_uses()?.of(graph.name(node.symbol)?), has_holder)?;
        lines.retain(|line| line.0 != node.file);
        // The framework reads settings too, so these are not all that a change may affect. As values that only flowed,
        // they do not narrow a choice of tests.
        let step = |reader| Step { via: Dispatch::Value, ..unproven_use(reader, READS_BY_NAME) };
        Ok(self.symbols_at(lines)?.into_iter().map(step).collect())
    }
}
