//! Config keys and environment variables, with the code that reads them by name.
//!
//! The index has neither. They are found in the tree when a query asks, and only those that some code reads count.

mod formats;
mod settings_classes;
mod uses;

use std::collections::{BTreeMap, BTreeSet};

use super::conventions::{CONVENTIONS, split_path};
use super::fields::unproven_use;
use super::network::Network;
use super::seeds::{Start, split_line};
use super::{ChangeKind, Extent, Lines, Place, ResolvedSeed};
use crate::changes::FileChange;
use crate::config::Glob;
use crate::graph::{ChunkKind, Dispatch, Step};
use crate::{Result, identity};
use formats::{Entry, Format};
pub(super) use uses::KeyUses;
use uses::{Line, is_in_capitals};

/// Starts the symbol of a variable that no file of the repo's sets.
const ENVIRONMENT: &str = "env:";
const MAX_NAMED_FILES: usize = 10;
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

    fn entries(&self, path: &str, text: &str) -> Vec<Entry> {
        let Some((entries, is_parsed)) = Format::of(path).map(|format| format.entries(text)) else { return Vec::new() };
        self.unparsed_configs.borrow_mut().extend((!is_parsed).then(|| path.to_owned()));
        entries
    }

    /// A parser's own message is left out, since it may quote a value.
    pub(super) fn unparsed_warning(&self) -> Option<String> {
        let paths = self.unparsed_configs.borrow();
        let named = Vec::from_iter(paths.iter().take(MAX_NAMED_FILES).map(String::as_str)).join(", ");
        let rest = match paths.len().saturating_sub(MAX_NAMED_FILES) {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        let remedy = "correct such files, or name them in indexing.exclude";
        (!paths.is_empty())
            .then(|| format!("{named}{rest} could not be parsed, so config keys may be missing; {remedy}"))
    }

    /// Those of files come first, in order of place.
    pub(super) fn keys(&self, mut is_wanted: impl FnMut(&str) -> bool) -> Result<Vec<Key>> {
        let mut keys = Vec::new();
        for (path, text) in self.other_files(self.is_config()) {
            for entry in self.entries(&path, &text).iter().filter(|entry| is_wanted(&entry.name)) {
                keys.extend(self.declared_key(&entry.name, &path, entry.line)?);
            }
        }
        for (name, readers) in self.key_uses()?.environment().filter(|(name, _)| is_wanted(name)) {
            if let Some(&(file, line)) = readers.first().filter(|_| keys.iter().all(|key| key.name != name)) {
                keys.extend(Key::new(
                    name,
                    &format!("{ENVIRONMENT}{name}"),
                    (self.graph.path(file)?, line),
                    readers.to_vec(),
                ));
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
            let file = self.is_config()(path).then(|| self.other_files(|it| it == path).next()).flatten();
            let entries = file.map(|(_, text)| self.entries(path, &text)).unwrap_or_default();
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
        let Some(path) = path else { return Ok(Vec::new()) };
        let text = self.projects.read("", path).map(|text| text.replace("\r\n", "\n")).unwrap_or_default();
        // Git takes a file whose lines end with CR alone for one line.
        let fitted = |text: &str| change.versions(text, is_patch).filter(|_| !change.is_whole);
        let versions = fitted(&text).or_else(|| fitted(&text.replace('\r', "\n")));
        // With no earlier version to compare, any key may differ.
        let is_compared = versions.is_some() || change.old_path.is_none();
        let texts = versions.map_or([String::new(), text], |versions| versions.map(|version| version.text));
        let [old, new] = texts.map(|text| {
            // Several documents of one file may each set a key.
            let mut keys = BTreeMap::<String, (u32, Vec<String>)>::new();
            for entry in self.entries(path, &text) {
                keys.entry(entry.name).or_insert((entry.line, Vec::new())).1.push(entry.value);
            }
            keys
        });
        let mut changed = Vec::new();
        for name in BTreeSet::from_iter(old.keys().chain(new.keys())) {
            let (kind, line) = match (old.get(name), new.get(name)) {
                (Some(old), Some(new)) if old.1 != new.1 => (ChangeKind::Modified, new.0),
                (None, Some(new)) if !is_compared => (ChangeKind::Modified, new.0),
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
    pub(super) fn setting_steps(&self, path: &str, name: &str) -> Result<Vec<Step>> {
        if !is_in_capitals(name) || !CONVENTIONS.settings_files.has(path) {
            return Ok(Vec::new());
        }
        let has_holder = |line: &str| CONVENTIONS.key_holders.iter().any(|holder| line.contains(holder));
        let (mut lines, own) = (self.lines_where(self.key_uses()?.of(name), has_holder)?, self.graph.find_file(path)?);
        lines.retain(|line| Some(line.0) != own);
        // The framework reads settings too, so these are not all that a change may affect. As values that only flowed,
        // they do not narrow a choice of tests.
        let step = |reader| Step { via: Dispatch::Value, ..unproven_use(reader, READS_BY_NAME) };
        Ok(self.symbols_at(lines)?.into_iter().map(step).collect())
    }
}
