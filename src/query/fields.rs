//! What depends on a field, beyond the reads and writes that lead to it.

use rustc_hash::FxHashSet;

use super::flows::CONFIDENCE_WITHOUT_EVIDENCE;
use super::network::Network;
use crate::Result;
use crate::graph::{Ancestor, ChunkKind, Confidence, EdgeType, Evidence, MarkKind, NodeId, SiteKind, Step};
use crate::ir::FileId;
use crate::store::rows::EntryPointRow;

/// What the whole index says of classes.
pub(super) struct Classes {
    ancestors: Vec<Ancestor>,
    with_outside_base: FxHashSet<NodeId>,
    /// The `symbolId`s of entry points' handlers.
    handlers: FxHashSet<String>,
}

pub(super) fn unproven_use(user: NodeId, reason: &'static str) -> Step {
    Step::new(user, EdgeType::Usage, Evidence::Missing(reason), Confidence::new(CONFIDENCE_WITHOUT_EVIDENCE))
}

impl Network<'_> {
    fn classes(&self) -> Result<&Classes> {
        if let Some(classes) = self.classes.get() {
            return Ok(classes);
        }
        let marks = self.graph.marks()?.into_iter().filter(|mark| mark.kind == MarkKind::OutsideBase);
        let entry_points = self.build.rows_if_present::<EntryPointRow>()?.into_iter();
        let classes = Classes {
            ancestors: self.graph.ancestors()?,
            with_outside_base: marks.map(|mark| mark.node).collect(),
            handlers: entry_points.filter_map(|row| row.entry_point.handler).collect(),
        };
        Ok(self.classes.get_or_init(|| classes))
    }

    /// Nothing for any other chunk. `known` are the steps that its edges give, and each dependent gets only one reason.
    pub(super) fn field_steps(&self, id: NodeId, known: &[Step]) -> Result<Vec<Step>> {
        let (owner, name, mut steps) = match self.removed(id) {
            Some(place) if place.chunk_kind == ChunkKind::Field => {
                let file = self.graph.find_file(&place.file_rel_path)?;
                let Some((file, (owner, name))) = file.zip(place.symbol().rsplit_once('.')) else {
                    return Ok(Vec::new());
                };
                let Some(&owner) = self.symbols_in(file)?.get(owner) else { return Ok(Vec::new()) };
                (owner, name, vec![unproven_use(owner, "its fields changed")])
            }
            Some(_) => return Ok(Vec::new()),
            None => match self.graph.node(id)? {
                node if node.kind == ChunkKind::Field => (node.parent, self.graph.name(node.name)?, Vec::new()),
                _ => return Ok(Vec::new()),
            },
        };
        let ancestors = &self.classes()?.ancestors;
        let heirs = ancestors.iter().filter(|row| row.ancestor == owner).map(|row| row.class);
        let holders = Vec::from_iter([owner].into_iter().chain(heirs));
        steps.extend(self.steps_through_bases(&holders, name)?);
        for &class in &holders {
            for id in self.graph.shape_uses(class)? {
                let site = self.graph.site(id)?;
                steps.push(Step::new(site.from, site.kind.edge_type(), Evidence::Site(id), site.confidence));
            }
        }
        steps.extend(self.steps_by_text(id, owner, name)?);
        steps.extend(self.handler_steps(owner)?);
        let mut seen: FxHashSet<NodeId> = known.iter().map(|step| step.to).chain([id]).collect();
        steps.retain(|step| seen.insert(step.to));
        Ok(steps)
    }

    /// A base or a mixin reads what a subclass declares, whether or not it declares the name too.
    fn steps_through_bases(&self, holders: &[NodeId], name: &str) -> Result<Vec<Step>> {
        let (graph, holders) = (&self.graph, FxHashSet::from_iter(holders));
        let rows = self.classes()?.ancestors.iter().filter(|row| holders.contains(&row.class));
        let mut bases = Vec::from_iter(rows.map(|row| row.ancestor).filter(|base| !holders.contains(base)));
        bases.sort_unstable();
        bases.dedup();
        let mut steps = Vec::new();
        for &base in &bases {
            for field in self.fields_of(base)? {
                if graph.name(graph.node(field)?.name)? == name {
                    let reads = graph.incoming(field)?.into_iter().filter(|edge| edge.kind == SiteKind::Read);
                    steps.extend(reads.map(Step::from));
                }
            }
        }
        for id in if bases.is_empty() { Vec::new() } else { graph.mentions(name)? } {
            let site = graph.site(id)?;
            let mut around = graph.node(site.from)?;
            while matches!(graph.node(around.parent)?.kind, ChunkKind::Function | ChunkKind::Method) {
                around = graph.node(around.parent)?;
            }
            if site.kind == SiteKind::Read && bases.binary_search(&around.parent).is_ok() {
                let confidence = Confidence::new(CONFIDENCE_WITHOUT_EVIDENCE);
                steps.push(Step::new(site.from, EdgeType::Usage, Evidence::Site(id), confidence));
            }
        }
        Ok(steps)
    }

    /// A class's own code and its users also name fields in strings, in decorators and as a `switch`'s labels. A read of a
    /// removed field on an unknown object leaves no site, so for one of those all of their files count.
    fn steps_by_text(&self, field: NodeId, owner: NodeId, name: &str) -> Result<Vec<Step>> {
        let (graph, is_removed, mut steps) = (&self.graph, self.removed(field).is_some(), Vec::new());
        let users = graph.incoming(owner)?.into_iter().filter(|edge| is_removed || edge.kind == SiteKind::Usage);
        let mut near: FxHashSet<NodeId> = users.map(|edge| edge.other).collect();
        near.extend(self.with_members(owner)?);
        let files = near.iter().map(|&node| Ok(graph.node(node)?.file));
        for file in files.collect::<Result<std::collections::BTreeSet<_>>>()? {
            let Some(source) = self.sources.get(graph, file)? else { continue };
            let mut lines = source.lines_with_word(name);
            lines.retain(|&line| !source.is_comment(line));
            for (&line, chunk) in lines.iter().zip(self.innermost_at(file, &lines)?) {
                let Some(chunk) = chunk.filter(|chunk| is_removed || near.contains(chunk)) else { continue };
                let user = self.field_at(file, line, chunk)?.unwrap_or(chunk);
                let is_own_line = !is_removed && {
                    let own = graph.node(field)?;
                    own.file == file && (own.start_line..=own.end_line).contains(&line)
                };
                steps.extend((!is_own_line).then(|| unproven_use(user, "its text has the field's name")));
            }
        }
        Ok(steps)
    }

    /// A framework reads a view's fields, such as who may call it, before it runs a handler.
    fn handler_steps(&self, owner: NodeId) -> Result<Vec<Step>> {
        let (classes, mut steps) = (self.classes()?, Vec::new());
        for member in if classes.with_outside_base.contains(&owner) { self.with_members(owner)? } else { Vec::new() } {
            if classes.handlers.contains(&self.graph.symbol_id(member)?) {
                steps.push(unproven_use(member, "its framework may read the field"));
            }
        }
        Ok(steps)
    }

    pub(super) fn fields_of(&self, owner: NodeId) -> Result<Vec<NodeId>> {
        let mut fields = Vec::new();
        for field in self.graph.fields_in(self.graph.node(owner)?.file)? {
            fields.extend((self.graph.node(field)?.parent == owner).then_some(field));
        }
        Ok(fields)
    }

    /// The field that is declared on a line whose innermost chunk is `owner`, unless that starts there too.
    pub(super) fn field_at(&self, file: FileId, line: u32, owner: NodeId) -> Result<Option<NodeId>> {
        let around = self.graph.node(owner)?;
        let is_class = matches!(around.kind, ChunkKind::Class | ChunkKind::Type) && around.name_line < line;
        for id in self.graph.fields_in(file)?.filter(|_| is_class) {
            let field = self.graph.node(id)?;
            if field.parent == owner && (field.start_line..=field.end_line).contains(&line) {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }
}
