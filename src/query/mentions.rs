//! The words that may use a chunk or a file where the graph has no edge: in strings, markup, calls that are not resolved,
//! and files that are not indexed.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, CodeFile, is_comment, is_in_word};
use crate::Result;
use crate::graph::{ChunkKind, Dispatch, NodeId, Resolution, hash_text};
use crate::query::conventions::{CONVENTIONS, split_path};
use crate::query::network::Network;

const QUOTES: [char; 3] = ['"', '\'', '`'];
/// Stands for the part of a path that is computed, or matched by a glob.
const ANY: &str = "*";

/// An index into [`Mentions::bearers`].
pub(super) type NameId = usize;

#[derive(Default)]
pub(super) struct Mentions {
    /// The chunks that have each name.
    pub bearers: Vec<Vec<NodeId>>,
    pub name_of: FxHashMap<NodeId, NameId>,
    /// The names that each chunk's own lines have, beyond what its edges account for.
    pub by_chunk: FxHashMap<NodeId, BTreeSet<NameId>>,
    /// Those of files that are not indexed.
    pub outside: BTreeSet<NameId>,
    /// The classes on lines that list subclasses.
    pub listers: FxHashSet<NodeId>,
    /// A name that only its own file can see is kept under that file's top level.
    names: BTreeMap<String, FxHashMap<Option<NodeId>, NameId>>,
    known_words: FxHashSet<u64>,
    /// Each two neighbouring parts of a path or a dotted name, as hashes.
    path_parts: FxHashSet<[u64; 2]>,
    /// The names of elements, [`folded`].
    tags: BTreeSet<String>,
}

/// The same for `UserCard` and `user-card`.
fn folded(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn camel_case(stem: &str) -> String {
    let mut words = stem.split('-');
    let first = words.next().unwrap_or_default().chars();
    let capitalized =
        words.flat_map(|word| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)));
    first.chain(capitalized).collect()
}

/// Each longest run of the letters, with the text before it and after it.
fn runs(line: &str, is_in_run: fn(char) -> bool) -> impl Iterator<Item = (&str, &str, &str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + line[end..].find(is_in_run)?;
        end = line[start..].find(|letter| !is_in_run(letter)).map_or(line.len(), |length| start + length);
        Some((&line[..start], &line[start..end], &line[end..]))
    })
}

/// As in `"on_" + kind`, `f"visit_{kind}"` and `"do_%s"`.
fn starts_computed_name(before: &str, word: &str, after: &str) -> bool {
    let is_joined = after.strip_prefix(QUOTES).is_some_and(|rest| rest.trim_start().starts_with('+'));
    word.trim_end_matches('$').len() > 1 && before.ends_with(QUOTES) && (is_joined || after.starts_with(['{', '%']))
}

impl Mentions {
    pub(super) fn read(code: &Code<'_>, network: &Network<'_>) -> Result<Self> {
        let mut mentions = Self::default();
        code.ids().for_each(|id| mentions.add_bearer(code, id));
        code.files.iter().try_for_each(|file| mentions.read_source(code, file))?;
        mentions.read_other_files(network);
        Ok(mentions)
    }

    fn add_bearer(&mut self, code: &Code<'_>, id: NodeId) {
        let (file, owner) = (code.file_of(id), code.owner(id));
        let name = match code.name(id) {
            _ if code.is_module(id) && file.language.files_are_components => file.stem().to_owned(),
            _ if code.is_module(id) => return,
            // What is inside a function or an object lives and dies with it.
            _ if !matches!(code.node(owner).kind, ChunkKind::Module | ChunkKind::Class)
                && code.node(id).parent == owner =>
            {
                return;
            }
            "default" if file.language.has_explicit_exports => camel_case(file.stem()),
            name => name.trim_start_matches('#').to_owned(),
        };
        // The names of a script that is no module are global.
        let is_local = file.language.has_explicit_exports
            && !code.is_module(id)
            && code.is_module(owner)
            && !code.exported.contains(&id)
            && (file.language.files_are_components
                || code.members(file.top).iter().any(|it| code.exported.contains(it)));
        self.known_words.insert(hash_text(&name));
        let next = self.bearers.len();
        let number = *self.names.entry(name).or_default().entry(is_local.then_some(file.top)).or_insert(next);
        self.bearers.resize_with(next.max(number + 1), Vec::new);
        self.bearers[number].push(id);
        self.name_of.insert(id, number);
    }

    fn named(&self, word: &str, top: Option<NodeId>) -> impl Iterator<Item = NameId> {
        let scopes = self.known_words.contains(&hash_text(word)).then(|| self.names.get(word)).flatten();
        scopes
            .into_iter()
            .flat_map(move |scopes| [None, top].into_iter().filter_map(|scope| scopes.get(&scope).copied()))
    }

    fn read_source(&mut self, code: &Code<'_>, file: &CodeFile<'_>) -> Result<()> {
        let Some(source) = &file.source else { return Ok(()) };
        let lines: Vec<&str> = source.text().lines().collect();
        let mut innermost = vec![file.top; lines.len() + 1];
        for id in file.nodes() {
            let extent = code.node(id).start_line as usize..=(code.node(id).end_line as usize).min(lines.len());
            innermost.get_mut(extent).unwrap_or_default().fill(id);
        }
        let mut explained = explained_words(code, file)?;
        for (number, line) in (1_u32..).zip(lines).filter(|(_, line)| !is_comment(line)) {
            let (chunk, mut found) = (innermost[number as usize], Vec::new());
            for (before, word, after) in runs(line, is_in_word) {
                if starts_computed_name(before, word, after) {
                    let start = word.trim_end_matches('$');
                    let fitting = self.names.range(start.to_owned()..).take_while(|(name, _)| name.starts_with(start));
                    found.extend(fitting.filter_map(|(_, scopes)| scopes.get(&None).copied()));
                }
                match explained.get_mut(&(number, word)) {
                    Some(count) if *count > 0 => *count -= 1,
                    // A format's width is written `{:NAME$}`.
                    _ => found.extend(
                        [word, word.trim_end_matches('$')].into_iter().flat_map(|it| self.named(it, Some(file.top))),
                    ),
                }
            }
            if CONVENTIONS.subclass_listers.iter().any(|word| line.contains(word)) {
                let named = runs(line, is_in_word).flat_map(|(_, word, _)| self.named(word, Some(file.top)));
                let classes: Vec<NodeId> = named.flat_map(|name| self.bearers[name].iter().copied()).collect();
                self.listers.extend(classes.into_iter().chain([chunk, code.owner(chunk)]));
            }
            self.by_chunk.entry(chunk).or_default().extend(found);
            self.read_paths(line, true);
        }
        Ok(())
    }

    fn read_other_files(&mut self, network: &Network<'_>) {
        for (_, content) in network.other_files(|_| true) {
            for line in content.lines() {
                let found: Vec<NameId> =
                    runs(line, is_in_word).flat_map(|(_, word, _)| self.named(word, None)).collect();
                self.outside.extend(found);
                self.read_paths(line, false);
            }
        }
    }

    /// In code, only what follows a quote can be a path.
    fn read_paths(&mut self, line: &str, is_code: bool) {
        let is_in_path = |letter: char| letter.is_alphanumeric() || "_-./*".contains(letter);
        let Some(start) = line.find(['"', '\'', '`', '<']).or((!is_code).then_some(0)) else { return };
        for (before, path, after) in runs(&line[start..], is_in_path) {
            if before.ends_with('<') {
                self.tags.insert(folded(path));
            }
            let is_open = |part: &str| is_code && (part.is_empty() || part.contains(ANY));
            let parts = path.split(['/', '.']).map(|part| hash_text(if is_open(part) { ANY } else { part }));
            self.path_parts.extend(parts.clone().zip(parts.skip(1)).map(<[u64; 2]>::from));
            if (before.ends_with(QUOTES) && after.starts_with(QUOTES))
                || after.starts_with(':') && !after.starts_with(": ")
            {
                self.path_parts.insert([hash_text(path), hash_text("")]);
            }
        }
    }

    /// Whether some text spells the file's name, the end of its path, or a pattern for its folder.
    pub(super) fn names_file(&self, file: &CodeFile<'_>) -> bool {
        let (folder, name) = split_path(file.path);
        let (mut parts, (above, parent)) = (name.split('.'), split_path(folder));
        let (first, second) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let as_folder = (file.stem() != first).then(|| [[split_path(above).1, parent], [split_path(above).1, ANY]]);
        let own = [[first, second], [parent, first], [file.stem(), ""], [parent, ANY]];
        own.into_iter()
            .chain(as_folder.into_iter().flatten())
            .any(|parts| self.path_parts.contains(&parts.map(hash_text)))
    }

    /// A framework may put the names of folders before a component's own.
    pub(super) fn has_tag_for(&self, file: &CodeFile<'_>) -> bool {
        let name = folded(file.stem());
        self.tags.iter().any(|tag| tag.ends_with(&name))
    }
}

/// How often each word of each line is a definition's own name, or surely leads somewhere that the graph knows.
fn explained_words<'a>(code: &Code<'a>, file: &CodeFile<'_>) -> Result<FxHashMap<(u32, &'a str), u32>> {
    let mut places = FxHashSet::default();
    for id in file.nodes() {
        places.insert((code.node(id).name_line, 0, code.name(id)));
        for edge in code.outgoing(id)? {
            if (edge.resolution, edge.via) == (Resolution::Resolved, Dispatch::Direct) && edge.confidence.value() >= 0.9
            {
                let start = code.graph.site(edge.site)?.start;
                places.insert((start.line, start.column, code.name(edge.other)));
            }
        }
        let sites = code.graph.sites_in(id)?.map(|(_, site)| site);
        for site in sites.filter(|site| site.resolution == Resolution::External && site.confidence.value() >= 1.0) {
            // The receiver of `$x.area()` is whatever a macro is given.
            let raw = Some(code.graph.text(site.raw)?).filter(|raw| !(file.language.is_compiled && raw.contains('$')));
            let name = raw.and_then(|raw| raw.rsplit(|letter| !is_in_word(letter)).next());
            places.extend(name.map(|name| (site.start.line, site.start.column, name)));
        }
    }
    let mut counts = FxHashMap::default();
    places
        .into_iter()
        .for_each(|(line, _, name)| *counts.entry((line, name.trim_start_matches('#'))).or_default() += 1);
    Ok(counts)
}
