//! Turns a diff into seeds: the innermost chunks that it changed, added or removed.

mod compare;
mod manifests;
mod order;
mod packages;
mod referrers;

use schemars::JsonSchema;
use serde::Serialize;

use super::network::Network;
use super::seeds::Start;
use super::sources::SourceText;
use super::{Extent, Lines, Place, ResolvedSeed, Seed};
use crate::changes::{self, FileChange};
use crate::graph::{ChunkKind, NodeId};
use crate::ir::FileId;
use crate::repo::OutlinedChunk;
use crate::store::rows::{FileMetaRow, FileStatus};
use crate::{Error, ErrorKind, Result, identity};
use compare::{Difference, Scope, differences};
use referrers::Removal;

/// What a diff changed, as the index sees it.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ChangeSummary {
    /// How many files the diff names.
    pub files: usize,
    /// The innermost chunks that differ, in order of file and line.
    pub symbols: Vec<ChangedSymbol>,
    /// The changed files whose effects the index cannot follow, by path.
    pub uncovered: Vec<UncoveredFile>,
}

/// A chunk or a whole file that a diff touches.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangedSymbol {
    /// What happened to it.
    pub change: ChangeKind,
    /// A removed chunk has the lines that it had.
    #[serde(flatten)]
    pub seed: ResolvedSeed,
}

/// What a diff did to a chunk or a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ChangeKind {
    /// It is new.
    Added,
    /// Its own text differs.
    Modified,
    /// It is gone, or has another name now.
    Removed,
    /// It is a file that had another path.
    Renamed,
}

impl ChangeKind {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Modified => "modified",
            Self::Removed => "removed",
            Self::Renamed => "renamed",
        }
    }
}

/// A changed file that the index does not cover.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UncoveredFile {
    /// Its path.
    pub file: String,
    /// Why the index does not cover it.
    pub reason: String,
}

/// Where a query starts.
#[derive(Default)]
pub(super) struct Origin {
    pub starts: Vec<Start>,
    pub changes: Option<ChangeSummary>,
    /// The paths that the diff names.
    pub paths: Vec<String>,
    /// The top levels whose imports only follow the changes of their files' code.
    pub incidental: Vec<NodeId>,
    /// The manifests that differ in nothing that runs, each with the text by which code may still depend on that.
    pub cosmetic: std::collections::BTreeMap<String, Vec<String>>,
    pub warnings: Vec<String>,
}

impl Network<'_> {
    /// Also adds the edges from what still refers to removed code.
    pub(super) fn origin<'a>(
        &mut self,
        seeds: impl IntoIterator<Item = &'a Seed>,
        since: Option<&str>,
        diff: Option<&str>,
    ) -> Result<Origin> {
        let (root, mut starts) = (self.index.root(), self.resolve(seeds)?);
        let usage = |message| Err(Error::new(ErrorKind::Usage, message));
        let changes = match (since, diff) {
            (Some(_), Some(_)) => return usage("give `since` or `diff`, not both"),
            (None, None) if starts.is_empty() => return usage("nothing to start from; give a seed, `since` or `diff`"),
            (None, None) => return Ok(Origin { starts, ..Origin::default() }),
            (Some(revision), None) => changes::since(root, revision)?,
            (None, Some(patch)) => changes::parse_patch(patch.as_bytes())?.in_repo(root),
        };
        let mut mapper = Mapper {
            files: self.build.rows()?,
            network: self,
            is_patch: diff.is_some(),
            changed: Vec::new(),
            removals: Vec::new(),
            incidental: Vec::new(),
            uncovered: Vec::new(),
            warnings: Vec::new(),
        };
        changes.files.iter().try_for_each(|change| mapper.add_file(change))?;
        let Mapper { mut changed, removals, mut uncovered, incidental, warnings, .. } = mapper;
        self.link_referrers(&removals)?;
        changed.sort_by_cached_key(|(_, start)| (start.seed.place.file_rel_path.clone(), start.seed.place.lines.start));
        uncovered.sort();
        uncovered.dedup();
        let symbols = changed.iter().map(|(change, start)| ChangedSymbol { change: *change, seed: start.seed.clone() });
        let summary = ChangeSummary { files: changes.files.len(), symbols: symbols.collect(), uncovered };
        starts.extend(changed.into_iter().map(|(_, start)| start));
        let cosmetic =
            changes.files.iter().filter_map(|change| self.cosmetic_manifest(change, diff.is_some())).collect();
        let mut paths = Vec::from_iter(changes.files.into_iter().flat_map(|it| [it.old_path, it.new_path]).flatten());
        paths.dedup();
        Ok(Origin { starts, changes: Some(summary), paths, incidental, cosmetic, warnings })
    }

    fn cosmetic_manifest(&self, change: &FileChange, is_patch: bool) -> Option<(String, Vec<String>)> {
        let path = change.new_path.as_ref().filter(|_| change.old_path == change.new_path && !change.is_whole)?;
        let is_manifest = matches!(super::suggest::role(path), super::suggest::Role::Build(_));
        let text = SourceText::new(is_manifest.then(|| self.projects.read("", path))??.to_string());
        let [old, new] = change.versions(text.text(), is_patch)?;
        manifests::is_cosmetic(path, &old.text, &new.text).then(|| (path.clone(), manifests::signs_of_use(change)))
    }
}

struct Mapper<'a, 'b> {
    network: &'a mut Network<'b>,
    files: Vec<FileMetaRow>,
    /// A patch, unlike what git reports, need not have been applied to the tree.
    is_patch: bool,
    changed: Vec<(ChangeKind, Start)>,
    removals: Vec<Removal>,
    incidental: Vec<NodeId>,
    uncovered: Vec<UncoveredFile>,
    warnings: Vec<String>,
}

impl Mapper<'_, '_> {
    fn add_file(&mut self, change: &FileChange) -> Result<()> {
        self.changed.extend(self.network.changed_keys(change, self.is_patch)?);
        let (old_path, new_path) = (change.old_path.as_deref(), change.new_path.as_deref());
        let find = |path: Option<&str>| path.map_or(Ok(None), |path| self.network.graph.find_file(path));
        let (old_file, new_file) = (find(old_path)?, find(new_path)?);
        if let Some(path) = old_path.filter(|_| old_path != new_path) {
            match old_file {
                Some(file) => self.add_whole(file, ChangeKind::Removed)?,
                None => self.add_removed_file(path, change),
            }
        }
        let Some(path) = new_path else { return Ok(()) };
        self.check_coverage(path);
        match new_file {
            None => Ok(()),
            Some(file) if old_path.is_none() => self.add_whole(file, ChangeKind::Added),
            Some(file) if old_path != new_path => self.add_whole(file, ChangeKind::Renamed),
            Some(file) if change.is_whole => self.add_whole(file, ChangeKind::Modified),
            Some(file) => self.add_hunks(file, path, change),
        }
    }

    fn check_coverage(&mut self, path: &str) {
        let row = self.files.binary_search_by(|row| row.file.as_str().cmp(path)).ok().map(|at| &self.files[at]);
        let why = row.and_then(|row| row.reason.as_deref()).unwrap_or_default();
        let reason = match row.map(|row| row.status) {
            _ if self.is_manifest(path) => "it is a manifest".to_owned(),
            _ if self.network.is_loaded_by_runner(path) => "the test runner loads it".to_owned(),
            Some(FileStatus::Ok) => return,
            Some(FileStatus::Partial) => format!("it was only partly read: {why}"),
            Some(FileStatus::Skipped) => format!("it was skipped: {why}"),
            None => "it is not indexed".to_owned(),
        };
        self.uncovered.push(UncoveredFile { file: path.to_owned(), reason });
    }

    fn is_manifest(&self, path: &str) -> bool {
        self.network.index.is_manifest(path) || super::suggest::configures_tests(path)
    }

    fn add_whole(&mut self, file: FileId, change: ChangeKind) -> Result<()> {
        let nodes: Vec<NodeId> = self.network.graph.nodes_in(file)?.collect();
        let seed = ResolvedSeed { kind: Extent::File, place: self.network.place(nodes[0])? };
        self.changed.push((change, Start { seed, nodes }));
        Ok(())
    }

    fn add_removed_file(&mut self, path: &str, change: &FileChange) {
        let text = if change.new_path.is_none() { change.removed_lines.join("\n") } else { String::new() };
        let chunks = self.network.index.outline(path, None, &text).unwrap_or_default();
        if chunks.is_empty() || self.is_manifest(path) || self.network.is_loaded_by_runner(path) {
            self.check_coverage(path);
        }
        let Some((top_level, members)) = chunks.split_first() else { return };
        let mut nodes = vec![self.add_phantom(path, None, top_level)];
        nodes.extend(members.iter().map(|chunk| self.add_phantom(path, None, chunk)));
        let seed = ResolvedSeed { kind: Extent::File, place: absent_place(path, top_level) };
        self.changed.push((ChangeKind::Removed, Start { seed, nodes }));
    }

    /// A node for a chunk that the index does not have.
    fn add_phantom(&mut self, path: &str, file: Option<FileId>, chunk: &OutlinedChunk) -> NodeId {
        let node = self.network.add_removed(absent_place(path, chunk));
        let (name, is_top_level) = (chunk.name.clone(), chunk.is_top_level);
        self.removals.push(Removal { node, path: path.to_owned(), file, name, is_top_level });
        node
    }

    fn add_hunks(&mut self, file: FileId, path: &str, change: &FileChange) -> Result<()> {
        let Some(differences) = self.compare(file, path, change)? else {
            self.warnings.push(format!("the diff does not fit {path} as it was indexed, so all of the file counts"));
            return self.add_whole(file, ChangeKind::Modified);
        };
        let symbols = self.network.symbols_in(file)?;
        let found = differences.iter().map(|difference| symbols.get(difference.chunk.symbol.as_str()).copied());
        for (node, Difference { change, chunk, scope }) in Vec::from_iter(found).into_iter().zip(differences) {
            self.incidental.extend(node.filter(|_| scope == Scope::Incidental));
            let nodes = match node {
                Some(node) if scope != Scope::Members => vec![node],
                Some(_) if chunk.kind == ChunkKind::Module => self.network.graph.nodes_in(file)?.collect(),
                Some(node) => self.network.with_members(node)?,
                None if change == ChangeKind::Removed => vec![self.add_phantom(path, Some(file), &chunk)],
                None => vec![self.network.add_removed(absent_place(path, &chunk))],
            };
            let seed = ResolvedSeed { kind: Extent::Symbol, place: self.network.place(nodes[0])? };
            self.changed.push((change, Start { seed, nodes }));
        }
        Ok(())
    }

    fn compare(&self, file: FileId, path: &str, change: &FileChange) -> Result<Option<Vec<Difference>>> {
        let (graph, index) = (&self.network.graph, self.network.index);
        let language_id = graph.name(graph.file(file)?.language_id)?;
        let Some(source) = self.network.sources.get(graph, file)? else { return Ok(None) };
        let Some([old, new]) = change.versions(source.text(), self.is_patch) else { return Ok(None) };
        let outline = |text: &str| index.outline(path, Some(language_id), text);
        let [old_chunks, new_chunks] = [&old, &new].map(|version| outline(&version.text));
        let Some((old_chunks, new_chunks)) = old_chunks.zip(new_chunks) else { return Ok(None) };
        Ok(Some(differences((&old, old_chunks), (&new, new_chunks), outline)))
    }
}

fn absent_place(path: &str, chunk: &OutlinedChunk) -> Place {
    Place {
        symbol_id: identity::symbol_id(path, &chunk.symbol),
        chunk_uid: None,
        chunk_kind: chunk.kind,
        file_rel_path: path.to_owned(),
        lines: Lines { start: *chunk.lines.start(), end: *chunk.lines.end() },
    }
}
