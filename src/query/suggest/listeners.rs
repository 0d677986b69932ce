//! The classes whose use sets a listener off, as saving a model sets off the receivers of its signals.

use rustc_hash::FxHashMap;

use super::reach::implied;
use super::suite::Suite;
use crate::graph::{ChunkKind, NodeId, SiteKind, Step};
use crate::{EntryKind, EntryPoint, Result};

/// A model's fields through which another can make or delete its records.
const RELATIONS: &[&str] = &["ForeignKey(", "OneToOneField(", "ManyToManyField(", "relationship("];

impl<'a> Suite<'a> {
    fn events_of(&self, id: NodeId) -> Result<impl Iterator<Item = &EntryPoint>> {
        let served = self.served_by.get(&self.network.graph.symbol_id(id)?).into_iter().flatten();
        Ok(served.map(|&at| &self.entries[at]).filter(|entry| entry.kind == EntryKind::Event))
    }

    /// Whether it listens in the tests' own process, and neither a class nor a linked sender says to what.
    pub(super) fn listens_to_anything(&self, id: NodeId) -> Result<bool> {
        let has_sender = self.network.graph.incoming(id)?.iter().any(|edge| edge.via != crate::Dispatch::Direct);
        Ok(self.events_of(id)?.next().is_some() && !has_sender && self.listener_steps(id)?.is_empty())
    }

    /// Nothing, unless each of its registrations names a class of the repo's.
    pub(super) fn listener_steps(&self, id: NodeId) -> Result<Vec<Step>> {
        let (graph, mut steps) = (&self.network.graph, Vec::new());
        for entry in self.events_of(id)? {
            let Some(file) = graph.find_file(&entry.file)? else { return Ok(Vec::new()) };
            let mut classes = Vec::new();
            for chunk in
                self.network.innermost_at(file, &[entry.line])?.into_iter().flatten().chain([self.top_level(file)?])
            {
                for edge in graph.outgoing(chunk)?.into_iter().filter(|edge| edge.kind == SiteKind::Usage) {
                    let is_named = graph.site(edge.site)?.start.line == entry.line;
                    classes
                        .extend((is_named && graph.node(edge.other)?.kind == ChunkKind::Class).then_some(edge.other));
                }
            }
            if classes.is_empty() {
                return Ok(Vec::new());
            }
            let source = self.network.sources.get(graph, file)?;
            let cascades = source.is_none_or(|it| it.lines(entry.line, entry.line).contains("delete"));
            let related = self.with_related(classes, cascades)?;
            steps.extend(related.into_iter().map(|class| implied(class, "the affected code listens to its records")));
        }
        Ok(steps)
    }

    fn with_related(&self, mut classes: Vec<NodeId>, is_transitive: bool) -> Result<Vec<NodeId>> {
        let (graph, named, mut next) = (&self.network.graph, classes.len(), 0);
        while let Some(&class) = classes.get(next).filter(|_| is_transitive || next < named) {
            let node = graph.node(class)?;
            let source = self.network.sources.get(graph, node.file)?;
            let text = source.as_ref().map_or("", |it| it.lines(node.start_line, node.end_line));
            for arguments in RELATIONS.iter().flat_map(|field| text.split(field).skip(1)) {
                let first = arguments.split([',', ')']).next().unwrap_or_default().trim().trim_end_matches(['"', '\'']);
                let name = first.rsplit(['.', '=', '"', '\'']).next().unwrap_or_default().to_lowercase();
                let others = self.classes_by_name()?.get(&name).into_iter().flatten();
                classes.extend(Vec::from_iter(others.filter(|other| !classes.contains(other))));
            }
            next += 1;
        }
        Ok(classes)
    }

    /// By their names in lower case, as a model may be named in a string.
    pub(super) fn find_classes_by_name(&self) -> Result<FxHashMap<String, Vec<NodeId>>> {
        let (graph, mut found) = (&self.network.graph, FxHashMap::<_, Vec<_>>::default());
        for id in graph.node_ids() {
            let node = graph.node(id)?;
            if node.kind == ChunkKind::Class && !self.is_test_code(node.file) {
                found.entry(graph.name(node.name)?.to_lowercase()).or_default().push(id);
            }
        }
        Ok(found)
    }
}
