//! Which files are tests, which chunks are their cases, and which runner runs them.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::runners::{self, Conventions, DATA_FOLDERS, Runner, matches, split_path};
use crate::graph::{ChunkKind, Node, NodeId};
use crate::ir::FileId;
use crate::query::network::Network;
use crate::{Result, text};

pub(super) struct Suite<'a> {
    pub network: &'a Network<'a>,
    /// The files that a runner would run.
    pub files: BTreeSet<FileId>,
    /// Those that are named after a class, by the class's name.
    pub named_after: FxHashMap<&'a str, Vec<FileId>>,
    manifests: RefCell<FxHashMap<String, Option<String>>>,
    /// For each dotted name that is a whole string in a test file, the chunks that have it.
    quoted_names: OnceCell<FxHashMap<String, Vec<NodeId>>>,
}

impl<'a> Suite<'a> {
    pub(super) fn find(network: &'a Network<'a>) -> Result<Self> {
        let mut suite = Self {
            network,
            files: BTreeSet::new(),
            named_after: FxHashMap::default(),
            manifests: RefCell::default(),
            quoted_names: OnceCell::new(),
        };
        for file in network.graph.file_ids() {
            if suite.is_runnable(file)? {
                suite.files.insert(file);
                let name = split_path(network.graph.path(file)?).1;
                let patterns = suite.conventions(file)?.map_or(&[][..], |conventions| conventions.tests_of_class);
                for class in patterns.iter().filter_map(|pattern| runners::wildcard_of(pattern, name)) {
                    suite.named_after.entry(class).or_default().push(file);
                }
            }
        }
        Ok(suite)
    }

    pub(super) fn conventions(&self, file: FileId) -> Result<Option<&'static Conventions>> {
        let graph = &self.network.graph;
        Ok(runners::conventions(graph.name(graph.file(file)?.language_id)?))
    }

    fn is_runnable(&self, file: FileId) -> Result<bool> {
        let graph = &self.network.graph;
        let Some(conventions) = self.conventions(file)? else { return Ok(false) };
        let (folder, name) = split_path(graph.path(file)?);
        let is_collected = graph.file(file)?.is_test && matches(conventions.files, name);
        if !is_collected && !self.may_hold_cases(file, conventions)? {
            return Ok(false);
        }
        for node in graph.nodes_in(file)? {
            if self.is_case(node)? {
                return Ok(true);
            }
        }
        // Its cases may be inherited or generated, or it may be a plain script. A helper is imported.
        let is_data = folder.split('/').any(|part| DATA_FOLDERS.contains(&part));
        Ok(is_collected && !is_data && !name.ends_with(".d.ts") && !self.is_used_elsewhere(file)?)
    }

    /// Though it is product code. A runner collects a file by its name, whoever imports it.
    fn may_hold_cases(&self, file: FileId, conventions: &Conventions) -> Result<bool> {
        let name = split_path(self.network.graph.path(file)?).1;
        Ok(conventions.has_inline_tests || matches(conventions.files_beside_product, name))
    }

    fn is_used_elsewhere(&self, file: FileId) -> Result<bool> {
        let graph = &self.network.graph;
        for node in graph.nodes_in(file)? {
            if graph.incoming(node)?.iter().any(|edge| edge.kind == crate::SiteKind::Import) {
                return Ok(true);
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
        if self.quoted_names.get().is_none() {
            let names = self.find_quoted_names()?;
            self.quoted_names.get_or_init(|| names);
        }
        Ok(self.quoted_names.get().and_then(|names| names.get(dotted_name)).map_or(&[], Vec::as_slice))
    }

    fn find_quoted_names(&self) -> Result<FxHashMap<String, Vec<NodeId>>> {
        let (graph, mut found) = (&self.network.graph, FxHashMap::<String, Vec<NodeId>>::default());
        for file in graph.file_ids() {
            let is_searched =
                graph.file(file)?.is_test && self.conventions(file)?.is_some_and(|it| it.names_code_in_strings);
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

    /// What a file imports speaks before the manifests around it, but a runner that those name also
    /// runs tests that are written for another.
    pub(super) fn runners(&self, files: &[FileId], chosen: Option<Runner>) -> Result<BTreeMap<FileId, Runner>> {
        let (graph, mut imported) = (&self.network.graph, FxHashMap::<FileId, Vec<&str>>::default());
        for import in if files.is_empty() { Vec::new() } else { graph.imports()? } {
            let file = graph.node(graph.site(import.site)?.from)?.file;
            if self.files.contains(&file) {
                imported.entry(file).or_default().push(graph.text(import.specifier)?);
            }
        }
        let mut found = BTreeMap::new();
        for &file in files {
            let Some(conventions) = self.conventions(file)? else { continue };
            let (path, specifiers) = (graph.path(file)?, imported.get(&file).map_or(&[][..], Vec::as_slice));
            let known = || conventions.runners.iter();
            let by_import = known().find(|signs| specifiers.iter().any(|specifier| matches(signs.imports, specifier)));
            let by_manifest =
                || known().find(|signs| signs.manifests.iter().any(|&sign| self.has_manifest(path, sign)));
            let signs = (known().find(|signs| Some(signs.runner) == chosen))
                .or(by_import.filter(|signs| !signs.runner.is_portable()))
                .or_else(by_manifest)
                .or(by_import)
                .or(known().next_back());
            found.extend(signs.map(|signs| (file, signs.runner)));
        }
        Ok(found)
    }

    fn has_manifest(&self, test: &str, (name, word): (&str, &str)) -> bool {
        let mut manifests = self.manifests.borrow_mut();
        let mut folders = test.match_indices('/').map(|(slash, _)| &test[..=slash]).chain([""]);
        folders.any(|folder| {
            let read = |path: &String| {
                let path = self.network.index.root().join(path);
                path.symlink_metadata().ok().filter(|entry| entry.is_file()).and_then(|_| text::read(&path).ok())
            };
            let text = manifests.entry(format!("{folder}{name}")).or_insert_with_key(read);
            text.as_ref().is_some_and(|text| text.contains(word))
        })
    }
}
