//! The ways from code to a test that pass through a table, a container or a loader.

use super::reach::implied;
use super::runners::Conventions;
use super::suite::Suite;
use crate::Result;
use crate::graph::{ChunkKind, Dispatch, Node, NodeId, SiteKind, Step};

impl Suite<'_> {
    /// An import of any one name runs all of a module's top level, and so does a runner for a setup file.
    pub(super) fn loader_steps(&self, module: &Node) -> Result<Vec<Step>> {
        let (graph, mut steps) = (&self.network.graph, Vec::new());
        for member in graph.nodes_in(module.file)?.skip(1) {
            steps.extend(
                graph.incoming(member)?.into_iter().filter(|edge| edge.kind == SiteKind::Import).map(Step::from),
            );
        }
        if let Some(folder) = self.network.folder_set_up_by(graph.path(module.file)?) {
            steps.extend(self.tests_under(folder, |_| true, "the runner loads it for this file")?);
        }
        steps.extend(self.spawner_steps(graph.path(module.file)?)?);
        Ok(steps)
    }

    pub(super) fn spawner_steps(&self, path: &str) -> Result<Vec<Step>> {
        Ok(self.named_paths()?.naming_file(path).map(|chunk| implied(chunk, "a string there names its file")).collect())
    }

    /// A decorator may put a function in a table, from which other code calls it. A wrapper's call is not followed,
    /// since it stands for all that the decorator wraps.
    pub(super) fn table_steps(&self, id: NodeId, node: &Node) -> Result<Vec<Step>> {
        let (graph, mut steps) = (&self.network.graph, Vec::new());
        if node.kind != ChunkKind::Function || node.start_line == node.name_line || self.is_test_code(node.file) {
            return Ok(steps);
        }
        for edge in graph.incoming(id)?.into_iter().filter(|it| (it.via, it.kind) == (Dispatch::Value, SiteKind::Call))
        {
            let around = graph.node(graph.node(edge.other)?.parent)?;
            steps.extend(matches!(around.kind, ChunkKind::Module | ChunkKind::Class).then(|| Step::from(edge)));
        }
        Ok(steps)
    }

    /// Nothing names a class that a container builds, so calls by dispatch count, and its configuration affects
    /// every test that starts it.
    pub(super) fn container_steps(&self, id: NodeId, node: &Node, conventions: &Conventions) -> Result<Vec<Step>> {
        let ([beans, configuration, starters], graph) = (conventions.container, &self.network.graph);
        let mut steps = Vec::new();
        if node.kind == ChunkKind::Method && self.mark(&graph.node(node.parent)?, beans)?.is_some() {
            steps.extend(graph.incoming(id)?.into_iter().filter(|edge| edge.via == Dispatch::Override).map(Step::from));
        }
        if node.kind != ChunkKind::Class || self.mark(node, configuration)?.is_none() {
            return Ok(steps);
        }
        for file in graph.file_ids().filter(|&file| self.is_test_code(file)) {
            for other in graph.nodes_in(file)? {
                let class = graph.node(other)?;
                if class.kind == ChunkKind::Class && self.mark(&class, starters)?.is_some() {
                    steps.push(implied(other, "it starts the container"));
                }
            }
        }
        Ok(steps)
    }
}
