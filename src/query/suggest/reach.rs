//! How a change spreads to tests.
//!
//! A call that reaches a method by dispatch, or a function that flowed to it, can do so only in a test that
//! also reaches the method's class or the function's name. Going by those keeps a framework's one dispatcher
//! from selecting every test.

use super::runners::{Conventions, Fixtures, matches, serves_folder, split_path};
use super::spread::Dependents;
use super::suite::Suite;
use crate::Result;
use crate::graph::{
    ChunkKind, Confidence, Dispatch, EdgeType, Evidence, Node, NodeId, Resolution, SiteKind, Step, Toward,
};
use crate::ir::FileId;
use crate::query::flows::CONFIDENCE_WITHOUT_EVIDENCE;

/// A method that is read as a value has less where it may be a subclass's.
const LEAST_DIRECT_CONFIDENCE: f64 = 0.9;

pub(super) fn implied(to: NodeId, reason: &'static str) -> Step {
    Step::new(to, EdgeType::Usage, Evidence::Missing(reason), Confidence::new(CONFIDENCE_WITHOUT_EVIDENCE))
}

impl Suite<'_> {
    pub(super) fn top_level(&self, file: FileId) -> Result<NodeId> {
        Ok(NodeId(self.network.graph.file(file)?.nodes.start))
    }

    pub(super) fn dependents(&self, id: NodeId) -> Result<Dependents> {
        let (graph, mut steps) = (&self.network.graph, self.network.steps(id, Toward::Dependents)?);
        if let Some(removed) = self.network.removed(id) {
            // What is gone may have been a fixture or a hook, and nothing is left to say for which tests.
            let (folder, name) = split_path(&removed.file_rel_path);
            if serves_folder(name) {
                steps.extend(self.tests_under(folder, |_| true, "the runner loaded it for this file")?);
            }
            if removed.chunk_kind == ChunkKind::Module {
                steps.extend(self.spawner_steps(&removed.file_rel_path)?);
            }
            return Ok(Dependents { sure: steps, guarded: None });
        }
        let node = graph.node(id)?;
        let overriders = graph.incoming(id)?.into_iter().filter(|edge| edge.kind == SiteKind::Override);
        let overriders: rustc_hash::FxHashSet<Evidence> = overriders.map(|edge| Evidence::Site(edge.site)).collect();
        steps.retain(|step| {
            let runs_top_level = step.edge_type == EdgeType::Import && node.kind == ChunkKind::Module;
            let is_named =
                matches!(step.via, Dispatch::Direct | Dispatch::Constructor) && !overriders.contains(&step.evidence);
            let is_by_dispatch = node.kind == ChunkKind::Method
                && step.edge_type == EdgeType::Usage
                && step.confidence.value() < LEAST_DIRECT_CONFIDENCE;
            let is_use = is_named && !is_by_dispatch && matches!(step.edge_type, EdgeType::Call | EdgeType::Usage);
            step.resolution != Resolution::Ambiguous && (runs_top_level || is_use)
        });
        if node.kind == ChunkKind::Module {
            steps.extend(self.loader_steps(&node)?);
        }
        let (is_case, mut guarded) = (self.is_case(id)?, None);
        if is_case || self.is_block_of_tests(&node)? {
            // The block or the file around it only registers it, and its other cases are not affected.
            steps.retain(|step| step.to != node.parent);
            steps.extend(self.heirs(&node)?);
        } else if let Some(owner) = self.network.owner(id)? {
            if matches!(node.kind, ChunkKind::Method | ChunkKind::Field)
                && !self.is_test_code(node.file)
                && !self.is_named_in_settings(owner)?
            {
                guarded = self.members()?.possible_users(id)?.map(|users| (owner, users));
            }
            steps.extend(guarded.is_none().then(|| implied(owner, "it holds the affected code")));
        } else if node.kind == ChunkKind::Method {
            // It extends a type from outside, so no class says which tests can get to it.
            steps.extend(graph.incoming(id)?.into_iter().filter(|edge| edge.via == Dispatch::Override).map(Step::from));
        }
        if node.kind == ChunkKind::Class && !self.is_test_code(node.file) {
            steps.extend(self.members()?.listers_of(id).map(|chunk| implied(chunk, "it lists the subclasses")));
        }
        if let Some(conventions) = self.conventions(node.file)?.filter(|_| !is_case) {
            if conventions.names_code_in_strings {
                steps.extend(self.string_steps(&node, steps.is_empty())?);
                steps.extend(self.settings_steps(&node)?);
            }
            steps.extend(self.runner_steps(id, &node, conventions)?);
            steps.extend(self.registry_steps(&node)?);
            steps.extend(self.table_steps(id, &node)?);
            steps.extend(self.container_steps(id, &node, conventions)?);
            steps.extend(self.request_steps(id, &node)?);
            steps.extend(self.sender_steps(id)?);
            steps.extend(self.listener_steps(id)?);
        }
        Ok(Dependents { sure: steps, guarded })
    }

    /// Every edge, and every import of a file that holds affected code.
    pub(super) fn possible_steps(&self, id: NodeId) -> Result<Vec<Step>> {
        let (graph, likely) = (&self.network.graph, self.dependents(id)?);
        let mut steps = Vec::from_iter(likely.steps().map(|(step, _)| step));
        steps.extend(likely.guarded.map(|(class, _)| implied(class, "it holds the affected code")));
        steps.extend(self.steps_in_process(id)?);
        if let Some(removed) = self.network.removed(id) {
            if let Some(file) = graph.find_file(&removed.file_rel_path)? {
                steps.push(implied(self.top_level(file)?, "it held the removed code"));
            }
            return Ok(steps);
        }
        let node = graph.node(id)?;
        if node.kind != ChunkKind::Module {
            steps.push(implied(self.top_level(node.file)?, "it holds the affected code"));
            return Ok(steps);
        }
        for member in graph.nodes_in(node.file)?.skip(1) {
            let edges = graph.incoming(member)?.into_iter().filter(|edge| edge.via == Dispatch::Direct);
            steps.extend(edges.map(Step::from));
        }
        let (folder, name) = split_path(graph.path(node.file)?);
        if self.conventions(node.file)?.is_some_and(|conventions| matches(conventions.package_files, name)) {
            for file in graph.files_under(folder)? {
                steps.push(implied(self.top_level(file)?, "it is in the affected package"));
            }
        }
        Ok(steps)
    }

    fn is_block_of_tests(&self, node: &Node) -> Result<bool> {
        Ok(node.kind != ChunkKind::Class && self.files.contains(&node.file) && self.is_group(node)?)
    }

    /// The classes that inherit a case.
    fn heirs(&self, case: &Node) -> Result<Vec<Step>> {
        let (graph, mut steps) = (&self.network.graph, Vec::new());
        if graph.node(case.parent)?.kind == ChunkKind::Class {
            for edge in graph.incoming(case.parent)?.into_iter().filter(|edge| edge.kind == SiteKind::Usage) {
                steps.extend((graph.node(edge.other)?.kind == ChunkKind::Class).then(|| Step::from(edge)));
            }
        }
        Ok(steps)
    }

    /// A top-level variable that nothing uses, such as a table of routes, is there for whatever loads its module.
    fn string_steps(&self, node: &Node, is_unused: bool) -> Result<Vec<Step>> {
        let graph = &self.network.graph;
        let module = graph.name(graph.file(node.file)?.importable_name)?;
        let stands_for_module = node.kind == ChunkKind::Module || (node.kind == ChunkKind::Variable && is_unused);
        let by_module = if stands_for_module { self.chunks_quoting(module)? } else { &[] };
        let by_symbol = self.chunks_quoting(&format!("{module}.{}", graph.name(node.symbol)?))?;
        let steps = by_module.iter().chain(by_symbol).map(|&chunk| self.steps_to_quoter(chunk));
        Ok(steps.collect::<Result<Vec<_>>>()?.concat())
    }

    /// A function under `@app.route(...)` is part of `app`, which is all that a test's client names.
    fn registry_steps(&self, node: &Node) -> Result<Vec<Step>> {
        let (graph, mut steps) = (&self.network.graph, Vec::new());
        if node.kind != ChunkKind::Function || node.start_line == node.name_line {
            return Ok(steps);
        }
        let Some(source) = self.network.sources.get(graph, node.file)? else { return Ok(steps) };
        let decorators = source.lines(node.start_line, node.name_line).lines();
        let owners: Vec<&str> =
            decorators.filter_map(|line| Some(line.trim_start().strip_prefix('@')?.split_once('.')?.0)).collect();
        let imported = graph.outgoing(self.top_level(node.file)?)?.into_iter().map(|edge| edge.other);
        for other in graph.nodes_in(node.file)?.chain(imported).filter(|_| !owners.is_empty()) {
            let row = graph.node(other)?;
            if row.kind == ChunkKind::Variable && owners.contains(&graph.name(row.symbol)?) {
                steps.push(implied(other, "the affected code is registered with it"));
            }
        }
        Ok(steps)
    }

    /// What the runner does with no call or import in the source.
    fn runner_steps(&self, id: NodeId, node: &Node, conventions: &Conventions) -> Result<Vec<Step>> {
        let graph = &self.network.graph;
        let (folder, file_name) = split_path(graph.path(node.file)?);
        let (name, top_level) = (graph.name(node.name)?, self.top_level(node.file)?);
        let serves_folder = matches(conventions.folder_files, file_name);
        if let Some(fixtures) = &conventions.fixtures
            && node.start_line < node.name_line
            && let Some(mark) = self.mark(node, fixtures.marks)?
        {
            // A fixture in any other file reaches its tests as a plugin, or through an import.
            let scope = if serves_folder { Some(folder) } else { (!self.files.contains(&node.file)).then_some("") };
            return self.fixture_steps(id, node, Fixture::new(name, &mark, fixtures), scope);
        }
        if node.kind == ChunkKind::Class
            && node.parent == top_level
            && !conventions.tests_of_class.is_empty()
            && let Some(files) = self.named_after.get(name)
        {
            return files
                .iter()
                .map(|&file| Ok(implied(self.top_level(file)?, "it is named after the class")))
                .collect();
        }
        if name == "main" && node.parent == top_level && !conventions.finds_program.is_empty() {
            return self.program_steps(folder, conventions.finds_program);
        }
        if id == top_level && serves_folder {
            return self.tests_under(folder, |_| true, "the runner loads it for this file");
        }
        if node.parent == top_level && matches(conventions.folder_hooks, name) {
            return self.tests_under(folder, |path| split_path(path).0 == folder, "it runs before this file's tests");
        }
        let is_hook =
            node.parent == top_level && graph.file(node.file)?.is_test && matches(conventions.file_hooks, name);
        Ok(Vec::from_iter(is_hook.then(|| implied(top_level, "the runner calls it for this file"))))
    }

    /// `folder` is that of a program's `main`, somewhere under its package's `src`.
    fn program_steps(&self, folder: &str, signs: &[&str]) -> Result<Vec<Step>> {
        let (graph, mut steps) = (&self.network.graph, Vec::new());
        let Some((package, _)) = folder.rsplit_once("src/") else { return Ok(steps) };
        for file in graph.files_under(&format!("{package}tests/"))? {
            let Some(source) = self.network.sources.get(graph, file)? else { continue };
            let lines =
                (1..).zip(source.text().lines()).filter(|(_, line)| signs.iter().any(|sign| line.contains(sign)));
            let chunks = self.network.innermost_at(file, &Vec::from_iter(lines.map(|(number, _)| number)))?;
            steps.extend(chunks.into_iter().flatten().map(|chunk| implied(chunk, "it runs the program")));
        }
        Ok(steps)
    }

    pub(super) fn tests_under(
        &self,
        folder: &str,
        is_wanted: impl Fn(&str) -> bool,
        reason: &'static str,
    ) -> Result<Vec<Step>> {
        let (graph, mut steps) = (&self.network.graph, Vec::new());
        for file in graph.files_under(folder)?.filter(|file| self.files.contains(file)) {
            steps.extend(is_wanted(graph.path(file)?).then_some(implied(self.top_level(file)?, reason)));
        }
        Ok(steps)
    }

    /// `folder` is absent for a fixture that serves only its own file.
    fn fixture_steps(&self, id: NodeId, node: &Node, fixture: Fixture<'_>, folder: Option<&str>) -> Result<Vec<Step>> {
        const ALWAYS: &str = "the fixture applies to every test here";
        let graph = &self.network.graph;
        let files: Vec<FileId> = match folder {
            Some(folder) if fixture.is_always_used => return self.tests_under(folder, |_| true, ALWAYS),
            None if fixture.is_always_used => return Ok(vec![implied(node.parent, ALWAYS)]),
            Some(folder) => graph.files_under(folder)?.collect(),
            None => {
                let importers = graph.incoming(id)?.into_iter().map(|edge| Ok(graph.node(edge.other)?.file));
                importers.chain([Ok(node.file)]).collect::<Result<_>>()?
            }
        };
        let mut steps = Vec::new();
        for file in files {
            if file == node.file || graph.file(file)?.is_test {
                let users = self.network.chunks_with_word(file, fixture.name)?.into_iter().filter(|&user| user != id);
                steps.extend(users.map(|user| implied(user, "it asks for the fixture")));
            }
        }
        Ok(steps)
    }
}

struct Fixture<'a> {
    name: &'a str,
    is_always_used: bool,
}

impl<'a> Fixture<'a> {
    fn new(function: &'a str, mark: &'a str, fixtures: &Fixtures) -> Self {
        let arguments = mark.rsplit_once('\n').map_or(mark, |(before_name, _)| before_name);
        let argument = |wanted: &str| {
            let mut pairs = arguments.split(['(', ',', ')']).filter_map(|argument| argument.split_once('='));
            pairs.find(|(name, _)| name.trim() == wanted).map(|(_, value)| value.trim().trim_matches(['"', '\'']))
        };
        Self {
            name: argument(fixtures.name_argument).unwrap_or(function),
            is_always_used: argument(fixtures.always_argument).is_some_and(|value| value != "False"),
        }
    }
}
