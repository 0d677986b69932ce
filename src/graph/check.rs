//! Checks the whole of a graph.

use super::reader::damaged;
use super::tables::Section;
use super::*;
use crate::Result;

fn require(holds: bool, fault: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(fault)) }
}

impl Graph {
    /// Verifies every page, and that every row refers only to rows that agree with it.
    pub(crate) fn check(&self) -> Result<()> {
        self.check_pages()?;
        self.check_files()?;
        self.node_ids().try_for_each(|node| self.check_node(node))?;
        self.check_edges()?;
        for import in self.imports()? {
            require(self.site(import.site)?.kind == SiteKind::Import, "an import's site is not an import")?;
            self.text(import.specifier).and(self.text(import.item))?;
        }
        self.ancestors()?.iter().try_for_each(|row| self.node(row.class).and(self.node(row.ancestor)).map(drop))?;
        self.marks()?.iter().try_for_each(|mark| self.node(mark.node).and(self.text(mark.name)).map(drop))?;
        let shape_uses = self.all::<ShapeUse>(Section::ShapeUses)?;
        require(shape_uses.is_sorted_by_key(|row| row.class), "its uses of shapes are out of order")?;
        shape_uses.iter().try_for_each(|row| self.node(row.class).and(self.site(row.site)).map(drop))?;
        let mentions = self.all::<Mention>(Section::Mentions)?;
        require(mentions.is_sorted_by_key(|mention| mention.name), "its mentions are out of order")?;
        mentions.iter().try_for_each(|mention| self.site(mention.site).map(|_| ()))
    }

    fn check_files(&self) -> Result<()> {
        let (mut previous_path, mut next_node) = ("", 0);
        for id in self.file_ids() {
            let (file, path) = (self.file(id)?, self.path(id)?);
            self.name(file.language_id).and(self.name(file.importable_name))?;
            require(previous_path < path && file.nodes.start == next_node, "its files are out of order")?;
            require(file.fields.start == file.nodes.end, "its fields are out of place")?;
            for node in self.symbols_of(id)? {
                require(self.node(node)?.file == id, "a chunk is in the wrong file")?;
            }
            (previous_path, next_node) = (path, file.fields.end);
        }
        require(next_node as usize == self.node_ids().len(), "a chunk is in no file")
    }

    fn check_node(&self, id: NodeId) -> Result<()> {
        let node = self.node(id)?;
        self.uid(id).and(self.name(node.symbol)).and(self.name(node.name))?;
        require(node.parent <= id && self.node(node.parent)?.file == node.file, "a chunk has the wrong parent")?;
        for (_, site) in self.sites_in(id)? {
            self.text(site.raw)?;
            require(site.from == id, "a site is in the wrong chunk")?;
        }
        Ok(())
    }

    fn check_edges(&self) -> Result<()> {
        let mut expected = vec![Vec::new(); self.node_ids().len()];
        for node in self.node_ids() {
            for edge in self.outgoing(node)? {
                let site = self.site(edge.site)?;
                let agrees = (site.from, site.kind, site.resolution) == (node, edge.kind, edge.resolution);
                require(agrees && (edge.other.0 as usize) < expected.len(), "an edge disagrees with its site")?;
                expected[edge.other.0 as usize].push(Edge { other: node, ..edge });
            }
        }
        for (node, edges) in self.node_ids().zip(expected) {
            require(self.incoming(node)? == edges, "the two directions of an edge disagree")?;
        }
        Ok(())
    }
}
