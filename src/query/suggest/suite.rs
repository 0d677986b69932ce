//! Which files are tests, which chunks are their cases, and which runner runs them.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::choice::Imports;
use super::collection::Verdict;
use super::members::Members;
use super::paths::NamedPaths;
use super::requests::Requests;
use super::runners::{self, Conventions, DATA_FOLDERS, matches, split_path};
use crate::config::Glob;
use crate::graph::{ChunkKind, Node, NodeId};
use crate::ir::FileId;
use crate::query::network::Network;
use crate::query::projects::Ecosystem;
use crate::store::rows::{EntryPointRow, FileMetaRow, FileStatus};
use crate::{EntryPoint, Result};

pub(super) struct Suite<'a> {
    pub network: &'a Network<'a>,
    /// The files that a runner would run.
    pub files: BTreeSet<FileId>,
    /// Those that have cases, and that their runner's config does not collect.
    pub left_out: BTreeSet<FileId>,
    /// Those that are named after a class, by the class's name.
    pub named_after: FxHashMap<&'a str, Vec<FileId>>,
    /// Every source file, whether or not it was read.
    pub rows: Vec<FileMetaRow>,
    /// The places in `rows` of all test files, with those that were skipped.
    runnable: Vec<usize>,
    pub entries: Vec<EntryPoint>,
    /// Their places there, by the handler's `symbolId`.
    pub served_by: FxHashMap<String, Vec<usize>>,
    requests: OnceCell<Requests>,
    pub imports: OnceCell<Imports<'a>>,
    members: OnceCell<Members<'a>>,
    named_paths: OnceCell<NamedPaths>,
    classes_by_name: OnceCell<FxHashMap<String, Vec<NodeId>>>,
    /// For each class, the place in `entries` of a route whose handler it inherits. Classes with heirs are left out.
    inherited_handlers: OnceCell<FxHashMap<NodeId, usize>>,
    /// For each dotted name that is a whole string in a test file or in settings, the chunks that have it.
    quoted_names: OnceCell<FxHashMap<String, Vec<NodeId>>>,
}

impl<'a> Suite<'a> {
    pub(super) fn find(network: &'a Network<'a>) -> Result<Self> {
        let mut suite = Self {
            network,
            files: BTreeSet::new(),
            left_out: BTreeSet::new(),
            named_after: FxHashMap::default(),
            rows: network.build.rows()?,
            runnable: Vec::new(),
            entries: network.build.rows_if_present::<EntryPointRow>()?.into_iter().map(|row| row.entry_point).collect(),
            served_by: FxHashMap::default(),
            requests: OnceCell::new(),
            imports: OnceCell::new(),
            members: OnceCell::new(),
            named_paths: OnceCell::new(),
            classes_by_name: OnceCell::new(),
            inherited_handlers: OnceCell::new(),
            quoted_names: OnceCell::new(),
        };
        let named =
            network.index.config().tests.rules.iter().flat_map(|rule| &rule.run).filter(|it| it.as_str() != "**");
        let named = Glob::matcher(&Vec::from_iter(named.cloned()));
        for file in network.graph.file_ids() {
            let (path, looks_like_test) = (network.graph.path(file)?, suite.looks_like_test(file)?);
            let is_runnable = match suite.verdict_on(file, looks_like_test)? {
                Verdict::LeftOut => looks_like_test && named.matched_path_or_any_parents(path, false).is_ignore(),
                Verdict::Collected => looks_like_test || !(path.ends_with(".d.ts") || suite.is_used_elsewhere(file)?),
                Verdict::Unknown => looks_like_test,
            };
            for node in network.graph.nodes_in(file)?.filter(|_| looks_like_test && !is_runnable) {
                suite.left_out.extend(suite.is_case(node)?.then_some(file));
            }
            if is_runnable {
                suite.files.insert(file);
                let name = split_path(network.graph.path(file)?).1;
                let patterns = suite.conventions(file)?.map_or(&[][..], |conventions| conventions.tests_of_class);
                for class in patterns.iter().filter_map(|pattern| runners::wildcard_of(pattern, name)) {
                    suite.named_after.entry(class).or_default().push(file);
                }
            }
        }
        for (at, row) in suite.rows.iter().enumerate() {
            let is_read = network.graph.find_file(&row.file)?.is_some_and(|file| suite.files.contains(&file));
            suite.runnable.extend((is_read || is_skipped_test(row)).then_some(at));
        }
        for (at, handler) in suite.entries.iter().enumerate().filter_map(|(at, it)| Some((at, it.handler.clone()?))) {
            suite.served_by.entry(handler).or_default().push(at);
        }
        Ok(suite)
    }

    /// Every test file, in order.
    pub(super) fn paths(&self) -> impl Iterator<Item = (&str, Ecosystem)> {
        let rows = self.runnable.iter().map(|&at| &self.rows[at]);
        rows.filter_map(|row| Some((row.file.as_str(), Ecosystem::of_language(&row.language_id)?)))
    }

    /// The files of these chunks that would be tests, but for their runner's config.
    pub(super) fn left_out_among(&self, nodes: &[NodeId]) -> Result<Vec<String>> {
        let (graph, mut found) = (&self.network.graph, BTreeSet::new());
        for &node in nodes.iter().filter(|&&it| !self.left_out.is_empty() && self.network.removed(it).is_none()) {
            found.extend(self.left_out.get(&graph.node(node)?.file).copied());
        }
        found.into_iter().map(|file| Ok(graph.path(file)?.to_owned())).collect()
    }

    /// Those whose imports are not all known.
    pub(super) fn unread(&self) -> impl Iterator<Item = &FileMetaRow> {
        self.runnable.iter().map(|&at| &self.rows[at]).filter(|row| row.status != FileStatus::Ok)
    }

    /// A test, or what serves tests.
    pub(super) fn is_test_code(&self, file: FileId) -> bool {
        let graph = &self.network.graph;
        self.files.contains(&file)
            || graph.file(file).is_ok_and(|file| file.is_test)
            || graph.path(file).is_ok_and(|path| path.split('/').any(|part| part == "testing"))
    }

    pub(super) fn requests(&self) -> Result<&Requests> {
        once(&self.requests, || Requests::find(self))
    }

    pub(super) fn members(&self) -> Result<&Members<'a>> {
        once(&self.members, || Members::read(self.network))
    }

    pub(super) fn named_paths(&self) -> Result<&NamedPaths> {
        once(&self.named_paths, || NamedPaths::find(self))
    }

    pub(super) fn classes_by_name(&self) -> Result<&FxHashMap<String, Vec<NodeId>>> {
        once(&self.classes_by_name, || self.find_classes_by_name())
    }

    pub(super) fn inherited_handlers(&self) -> Result<&FxHashMap<NodeId, usize>> {
        once(&self.inherited_handlers, || self.find_inherited_handlers())
    }

    pub(super) fn conventions(&self, file: FileId) -> Result<Option<&'static Conventions>> {
        let graph = &self.network.graph;
        Ok(runners::conventions(graph.name(graph.file(file)?.language_id)?))
    }

    fn looks_like_test(&self, file: FileId) -> Result<bool> {
        let graph = &self.network.graph;
        let Some(conventions) = self.conventions(file)? else { return Ok(false) };
        let (folder, name) = split_path(graph.path(file)?);
        let is_collected = graph.file(file)?.is_test && matches(conventions.files, name);
        let is_named = is_collected || self.may_hold_cases(file, conventions)?;
        if !is_named && !conventions.takes_any_name {
            return Ok(false);
        }
        let is_test = graph.file(file)?.is_test;
        for node in graph.nodes_in(file)? {
            if self.is_case(node)? {
                return Ok(is_named || !self.is_used_elsewhere(file)?);
            }
            let name = graph.name(graph.node(node)?.name)?;
            if !is_test && name.contains(':') && name.starts_with('<') && matches(conventions.cases, name) {
                return Ok(!self.is_used_elsewhere(file)?);
            }
        }
        if name.starts_with("test-") && self.imports_runner(file, conventions)? {
            return Ok(!self.is_used_elsewhere(file)?);
        }
        // Its cases may be inherited or generated, or it may be a plain script. A helper is imported.
        let is_data = folder.split('/').any(|part| DATA_FOLDERS.contains(&part));
        Ok(is_collected && !is_data && !name.ends_with(".d.ts") && !self.is_used_elsewhere(file)?)
    }

    /// Though it is product code. A runner collects a file by its name, whoever imports it.
    fn may_hold_cases(&self, file: FileId, conventions: &Conventions) -> Result<bool> {
        let path = self.network.graph.path(file)?;
        Ok(conventions.has_inline_tests
            || self.files.contains(&file)
            || matches(conventions.files_beside_product, split_path(path).1)
            || (path.ends_with(".py") && self.network.is_in_python_files(path)))
    }

    fn imports_runner(&self, file: FileId, conventions: &Conventions) -> Result<bool> {
        let Some(source) = self.network.sources.get(&self.network.graph, file)? else { return Ok(false) };
        Ok(source.strings().any(|(.., text)| conventions.runners.iter().any(|signs| signs.imports.contains(&text))))
    }

    fn is_used_elsewhere(&self, file: FileId) -> Result<bool> {
        let graph = &self.network.graph;
        for node in graph.nodes_in(file)? {
            for edge in graph.incoming(node)? {
                let user = graph.node(edge.other)?;
                let is_heir = edge.kind == crate::SiteKind::Usage && user.kind == ChunkKind::Class && user.file != file;
                if is_heir || edge.kind == crate::SiteKind::Import {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// A case counts in any test file, since a file that runs may inherit it from one that does not.
    pub(super) fn is_case(&self, id: NodeId) -> Result<bool> {
        let graph = &self.network.graph;
        let node = graph.node(id)?;
        let Some(conventions) = self.conventions(node.file)? else { return Ok(false) };
        let may_hold_tests = graph.file(node.file)?.is_test || self.may_hold_cases(node.file, conventions)?;
        if !may_hold_tests || !matches!(node.kind, ChunkKind::Function | ChunkKind::Method) {
            return Ok(false);
        }
        let (name, parent) = (graph.name(node.name)?, graph.node(node.parent)?);
        let is_local = matches!(parent.kind, ChunkKind::Function | ChunkKind::Method) && !name.starts_with('<');
        if is_local || matches(conventions.folder_hooks, name) {
            return Ok(false);
        }
        Ok(matches(conventions.cases, name) || self.mark(&node, conventions.case_marks)?.is_some())
    }

    /// A class of tests, or a `describe` block.
    pub(super) fn is_group(&self, node: &Node) -> Result<bool> {
        let suites = self.conventions(node.file)?.map_or(&[][..], |conventions| conventions.suites);
        Ok(node.kind == ChunkKind::Class || matches(suites, self.network.graph.name(node.name)?))
    }

    /// If one of the marks stands before the chunk's name, the text from there to the name's line.
    pub(super) fn mark(&self, node: &Node, marks: &[&str]) -> Result<Option<String>> {
        if marks.is_empty() {
            return Ok(None);
        }
        let Some(source) = self.network.sources.get(&self.network.graph, node.file)? else { return Ok(None) };
        let head = source.lines(node.start_line, node.name_line);
        let mut marked = ["@", "#["].into_iter().flat_map(|opener| head.split(opener).skip(1));
        let has_mark = |text: &&str| {
            let path = text.split(|letter: char| !letter.is_alphanumeric() && !"_.:".contains(letter)).next();
            path.and_then(|path| path.rsplit(['.', ':']).next()).is_some_and(|name| matches(marks, name))
        };
        Ok(marked.find(has_mark).map(str::to_owned))
    }

    pub(super) fn chunks_quoting(&self, dotted_name: &str) -> Result<&[NodeId]> {
        Ok(once(&self.quoted_names, || self.find_quoted_names())?.get(dotted_name).map_or(&[], Vec::as_slice))
    }

    /// Those that quote any name in the module.
    pub(super) fn chunks_quoting_in(&self, module: &str) -> Result<Vec<NodeId>> {
        let names = once(&self.quoted_names, || self.find_quoted_names())?.iter();
        let inside = names.filter(|(name, _)| name.strip_prefix(module).is_some_and(|rest| rest.starts_with('.')));
        Ok(inside.flat_map(|(_, chunks)| chunks).copied().collect())
    }

    fn find_quoted_names(&self) -> Result<FxHashMap<String, Vec<NodeId>>> {
        let (graph, mut found) = (&self.network.graph, FxHashMap::<String, Vec<NodeId>>::default());
        for file in graph.file_ids() {
            let is_searched = self.conventions(file)?.is_some_and(|it| it.names_code_in_strings)
                && (graph.file(file)?.is_test || self.project_set_up_by(file)?.is_some());
            let Some(source) = is_searched.then(|| self.network.sources.get(graph, file)).transpose()?.flatten() else {
                continue;
            };
            let (lines, names): (Vec<u32>, Vec<&str>) = source.quoted_dotted_names().unzip();
            for (name, chunk) in names.into_iter().zip(self.network.innermost_at(file, &lines)?) {
                found.entry(name.to_owned()).or_default().extend(chunk);
            }
        }
        Ok(found)
    }
}

pub(super) fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

fn is_skipped_test(row: &FileMetaRow) -> bool {
    let (folder, name) = split_path(&row.file);
    let is_named = |it: &Conventions| matches(if it.files == ["*"] { it.files_beside_product } else { it.files }, name);
    row.status == FileStatus::Skipped
        && row.is_test
        && !folder.split('/').any(|part| DATA_FOLDERS.contains(&part))
        && runners::conventions(&row.language_id).is_some_and(is_named)
}
