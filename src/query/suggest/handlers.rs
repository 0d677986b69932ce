//! The ways from the handler of a route, job or command to the tests that set it off.

use rustc_hash::{FxHashMap, FxHashSet};

use super::reach::implied;
use super::runners::split_path;
use super::suite::Suite;
use crate::graph::{ChunkKind, Evidence, Node, NodeId, Resolution, SiteKind, Step};
use crate::query::projects::Ecosystem;
use crate::{EntryKind, Result};

/// Django runs each module in such a folder as the command of its name.
const COMMANDS_FOLDER: &str = "/management/commands/";

impl Suite<'_> {
    /// From a handler to the tests that send its request themselves. A script's unit tests run against no server in
    /// another language.
    pub(super) fn sender_steps(&self, handler: NodeId) -> Result<Vec<Step>> {
        let (network, mut steps) = (self.network, Vec::new());
        let served = network.ecosystem(network.graph.node(handler)?.file)?;
        let edges = network.graph.incoming(handler)?.into_iter();
        for edge in edges.filter(|it| (it.kind, it.resolution) == (SiteKind::Request, Resolution::Resolved)) {
            let file = network.graph.node(edge.other)?.file;
            let drives_a_browser = || {
                Ok::<_, crate::Error>(
                    self.runner(network.graph.path(file)?, None)?.is_some_and(|it| it.runner.drives_a_browser()),
                )
            };
            let is_apart = network.ecosystem(file)? == Some(Ecosystem::Node) && served != Some(Ecosystem::Node);
            steps.extend((self.is_test_code(file) && (!is_apart || drives_a_browser()?)).then(|| Step::from(edge)));
        }
        Ok(steps)
    }

    /// Tests replace the server that product code sends its requests to, so those are left out.
    pub(super) fn steps_in_process(&self, id: NodeId) -> Result<Vec<Step>> {
        let mut steps = self.network.steps(id, crate::graph::Toward::Dependents)?;
        if self.network.removed(id).is_none() {
            let requests = self.network.graph.incoming(id)?.into_iter().filter(|it| it.kind == SiteKind::Request);
            let requests = FxHashSet::from_iter(requests.map(|it| Evidence::Site(it.site)));
            steps.retain(|step| !requests.contains(&step.evidence));
        }
        Ok(steps)
    }

    pub(super) fn find_inherited_handlers(&self) -> Result<FxHashMap<NodeId, usize>> {
        let (graph, mut by_class) = (&self.network.graph, FxHashMap::default());
        for (at, entry) in self.entries.iter().enumerate().filter(|(_, entry)| entry.kind == EntryKind::Http) {
            by_class.extend(entry.handler.as_deref().and_then(|it| it.rsplit_once('.')).map(|(class, _)| (class, at)));
        }
        let (rows, mut found) = (graph.ancestors()?, FxHashMap::default());
        let with_heirs = FxHashSet::from_iter(rows.iter().map(|row| row.ancestor));
        for row in rows.iter().filter(|row| !with_heirs.contains(&row.class)) {
            found.extend(by_class.get(graph.symbol_id(row.ancestor)?.as_str()).map(|&at| (row.class, at)));
        }
        Ok(found)
    }

    /// From a handler to the tests that ask for its route, job or command.
    pub(super) fn request_steps(&self, id: NodeId, node: &Node) -> Result<Vec<Step>> {
        let (network, mut steps) = (self.network, Vec::new());
        let (folder, name) = split_path(network.graph.path(node.file)?);
        if folder.ends_with(COMMANDS_FOLDER) {
            let callers = self.requests()?.commands.get(name.trim_end_matches(".py")).into_iter().flatten();
            steps.extend(callers.map(|&chunk| implied(chunk, "it runs the command")));
        }
        let (mut named, mut guessed) = (FxHashSet::default(), FxHashSet::default());
        let served = self.served_by.get(&network.graph.symbol_id(id)?).into_iter().flatten();
        // A view may inherit all of its handlers, and only say what they work on.
        let (path, lines) = (network.graph.path(node.file)?, node.start_line..=node.end_line);
        let candidates = if node.kind == ChunkKind::Class { &self.entries[..] } else { &[] };
        let inherited = candidates.iter().filter(|entry| {
            let is_from_elsewhere = entry.handler.as_ref().is_none_or(|handler| !handler.starts_with(path));
            lines.contains(&entry.line) && entry.file == path && is_from_elsewhere
        });
        let entries = Vec::from_iter(served.map(|&at| &self.entries[at]).chain(inherited));
        // Its route is then made in a way that no rule knows.
        if let Some(&at) =
            self.inherited_handlers()?.get(&id).filter(|_| entries.is_empty() && node.start_line < node.name_line)
        {
            guessed.extend(self.requests()?.guessing(&self.entries[at], false));
        }
        for entry in entries {
            let naming = self.requests()?.naming(entry);
            guessed.extend(self.requests()?.guessing(entry, !naming.is_empty()));
            named.extend(naming);
        }
        let ecosystem = network.ecosystem(node.file)?;
        for &chunk in named.union(&guessed) {
            if network.ecosystem(network.graph.node(chunk)?.file)? == ecosystem {
                let reason =
                    if named.contains(&chunk) { "it names the entry point" } else { "it may request the route" };
                steps.push(implied(chunk, reason));
            }
        }
        Ok(steps)
    }
}
