//! Reads `graph.bin` in place. Any read may find damage, so each gives a `Result`.

use std::ops::Range;
use std::path::Path;

use super::encoding::Encoded;
use super::pages::{Bytes, Pages};
use super::tables::{HEADER_BYTES, LONG_TEXT, MAGIC, SECTIONS, Section};
use super::*;
use crate::ir::{FileId, Run};
use crate::{Error, ErrorKind, Result, identity};

pub(crate) struct Graph {
    pages: Pages,
    sections: [Range<usize>; SECTIONS],
}

pub(super) fn damaged(why: &str) -> Error {
    let message = format!("graph.bin is damaged: {why}. Run `pairofcleats index build --full` to replace it");
    Error::new(ErrorKind::IndexCorrupt, message)
}

impl Graph {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = fs_err::File::open(path).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => damaged("the file is missing"),
            _ => error.into(),
        })?;
        // SAFETY: a published build is never written again, and a mapping outlives the file's removal.
        Self::new(Bytes::Mapped(unsafe { memmap2::Mmap::map(file.file()) }?))
    }

    #[cfg(any(test, fuzzing))]
    pub(crate) fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::new(Bytes::Owned(bytes))
    }

    fn new(bytes: Bytes) -> Result<Self> {
        let pages = Pages::new(bytes).ok_or_else(|| damaged("its length is wrong"))?;
        let header = pages.get(0..HEADER_BYTES).ok_or_else(|| damaged("its header fails its checksum"))?;
        let mut lengths = header.strip_prefix(MAGIC).ok_or_else(|| damaged("another version wrote it"))?;
        let mut end = HEADER_BYTES;
        let sections = std::array::from_fn(|_| {
            let start = end;
            end = end.saturating_add(u64::take(&mut lengths).unwrap_or(u64::MAX) as usize);
            start..end
        });
        if end > pages.content_bytes() {
            return Err(damaged("it is shorter than its header says"));
        }
        Ok(Self { pages, sections })
    }

    pub(crate) fn check_pages(&self) -> Result<()> {
        self.verified(0..self.pages.content_bytes()).map(|_| ())
    }

    fn verified(&self, range: Range<usize>) -> Result<&[u8]> {
        self.pages.get(range).ok_or_else(|| damaged("a page fails its checksum"))
    }

    fn bytes(&self, section: Section, start: usize, length: usize) -> Result<&[u8]> {
        let section = &self.sections[section as usize];
        if start + length > section.len() {
            return Err(damaged("a row points past the end of its table"));
        }
        self.verified(section.start + start..section.start + start + length)
    }

    pub(super) fn count<Row: Encoded>(&self, section: Section) -> u32 {
        (self.sections[section as usize].len() / Row::BYTES) as u32
    }

    pub(super) fn row<Row: Encoded>(&self, section: Section, index: u32) -> Result<Row> {
        decode(self.bytes(section, index as usize * Row::BYTES, Row::BYTES)?)
    }

    fn rows<Row: Encoded>(&self, section: Section, run: Run) -> Result<Vec<Row>> {
        let count = run.end.checked_sub(run.start).ok_or_else(|| damaged("a run ends before it starts"))?;
        let bytes = self.bytes(section, run.start as usize * Row::BYTES, count as usize * Row::BYTES)?;
        bytes.chunks_exact(Row::BYTES).map(decode).collect()
    }

    pub(super) fn all<Row: Encoded>(&self, section: Section) -> Result<Vec<Row>> {
        self.rows(section, Run { start: 0, end: self.count::<Row>(section) })
    }

    fn string(&self, section: Section, text: Text) -> Result<&str> {
        let start = text.0 as usize + 1;
        let bytes = match self.row(section, text.0)? {
            LONG_TEXT => {
                let length: u32 = decode(self.bytes(section, start, u32::BYTES)?)?;
                self.bytes(section, start + u32::BYTES, length as usize)?
            }
            length => self.bytes(section, start, length.into())?,
        };
        std::str::from_utf8(bytes).map_err(|_| damaged("a text is not UTF-8"))
    }

    /// A string of a [`File`] or a [`Node`].
    pub(crate) fn name(&self, text: Text) -> Result<&str> {
        self.string(Section::Names, text)
    }

    /// A string of a [`Site`], an [`Import`] or a [`Mark`].
    pub(crate) fn text(&self, text: Text) -> Result<&str> {
        self.string(Section::Texts, text)
    }

    /// In order of path.
    pub(crate) fn file_ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.count::<File>(Section::Files)).map(FileId)
    }

    pub(crate) fn file(&self, file: FileId) -> Result<File> {
        self.row(Section::Files, file.0)
    }

    pub(crate) fn path(&self, file: FileId) -> Result<&str> {
        self.name(self.file(file)?.path)
    }

    pub(crate) fn find_file(&self, path: &str) -> Result<Option<FileId>> {
        let count = self.count::<File>(Section::Files);
        let file = FileId(first_not(count, |index| Ok(self.path(FileId(index))? < path))?);
        Ok((file.0 < count && self.path(file)? == path).then_some(file))
    }

    /// `folder` is empty or ends with `/`, unless the start of a name follows.
    pub(crate) fn files_under(&self, folder: &str) -> Result<impl Iterator<Item = FileId> + use<>> {
        let (count, path) = (self.count::<File>(Section::Files), |index| self.path(FileId(index)));
        let start = first_not(count, |index| Ok(path(index)? < folder))?;
        let end = first_not(count, |index| path(index).map(|path| path < folder || path.starts_with(folder)))?;
        Ok((start..end).map(FileId))
    }

    pub(crate) fn node_ids(&self) -> impl ExactSizeIterator<Item = NodeId> + use<> {
        (0..self.count::<Node>(Section::Nodes)).map(NodeId)
    }

    /// The chunks that hold code, so no field. The file's top level comes first.
    pub(crate) fn nodes_in(&self, file: FileId) -> Result<impl Iterator<Item = NodeId> + use<>> {
        let nodes = self.file(file)?.nodes;
        Ok((nodes.start..nodes.end).map(NodeId))
    }

    /// In order of position.
    pub(crate) fn fields_in(&self, file: FileId) -> Result<impl Iterator<Item = NodeId> + use<>> {
        let fields = self.file(file)?.fields;
        Ok((fields.start..fields.end).map(NodeId))
    }

    pub(crate) fn symbols_of(&self, file: FileId) -> Result<impl Iterator<Item = NodeId> + use<>> {
        Ok(self.nodes_in(file)?.chain(self.fields_in(file)?))
    }

    pub(crate) fn node(&self, node: NodeId) -> Result<Node> {
        self.row(Section::Nodes, node.0)
    }

    pub(crate) fn symbol_id(&self, node: NodeId) -> Result<String> {
        let node = self.node(node)?;
        Ok(identity::symbol_id(self.path(node.file)?, self.name(node.symbol)?))
    }

    pub(crate) fn uid(&self, node: NodeId) -> Result<Uid> {
        self.row(Section::Uids, node.0)
    }

    /// In order of node.
    pub(crate) fn uids(&self) -> Result<Vec<Uid>> {
        self.all(Section::Uids)
    }

    pub(crate) fn site(&self, site: SiteId) -> Result<Site> {
        self.row(Section::Sites, site.0)
    }

    /// In order of position.
    pub(crate) fn sites_in(&self, node: NodeId) -> Result<impl Iterator<Item = (SiteId, Site)> + use<>> {
        let run = self.node(node)?.sites;
        Ok((run.start..).map(SiteId).zip(self.rows(Section::Sites, run)?))
    }

    pub(crate) fn evidence_id(&self, site: &Site) -> Result<String> {
        let prefix = match site.kind.edge_type() {
            EdgeType::Call => "callsite".to_owned(),
            other => other.to_string(),
        };
        let path = self.path(self.node(site.from)?.file)?;
        Ok(identity::evidence_id(&prefix, path, site.start, site.end, &site.kind.to_string(), self.text(site.raw)?))
    }

    /// What the node depends on, in order of site.
    pub(crate) fn outgoing(&self, node: NodeId) -> Result<Vec<Edge>> {
        self.rows(Section::Outgoing, self.row(Section::OutgoingRuns, node.0)?)
    }

    /// What depends on the node, in order of site.
    pub(crate) fn incoming(&self, node: NodeId) -> Result<Vec<Edge>> {
        self.rows(Section::Incoming, self.row(Section::IncomingRuns, node.0)?)
    }

    pub(crate) fn in_degree(&self, node: NodeId) -> Result<usize> {
        self.row::<Run>(Section::IncomingRuns, node.0).map(|run| run.end.saturating_sub(run.start) as usize)
    }

    /// In order of site.
    pub(crate) fn imports(&self) -> Result<Vec<Import>> {
        self.all(Section::Imports)
    }

    pub(crate) fn ancestors(&self) -> Result<Vec<Ancestor>> {
        self.all(Section::Ancestors)
    }

    /// In order.
    pub(crate) fn shape_uses(&self, class: NodeId) -> Result<Vec<SiteId>> {
        let rows = self.rows_with(Section::ShapeUses, class, |row: ShapeUse| row.class)?;
        Ok(rows.into_iter().map(|row| row.site).collect())
    }

    pub(crate) fn marks(&self) -> Result<Vec<Mark>> {
        self.all(Section::Marks)
    }

    /// The sites that ask for `name` and are not resolved, in order.
    pub(crate) fn mentions(&self, name: &str) -> Result<Vec<SiteId>> {
        let mentions = self.rows_with(Section::Mentions, hash_text(name), |mention: Mention| mention.name)?;
        Ok(mentions.into_iter().map(|mention| mention.site).collect())
    }

    /// For a section that is sorted by `key`.
    fn rows_with<Row: Encoded, K: Ord>(&self, section: Section, wanted: K, key: fn(Row) -> K) -> Result<Vec<Row>> {
        let (count, key_at) = (self.count::<Row>(section), |index| self.row(section, index).map(key));
        let start = first_not(count, |index| Ok(key_at(index)? < wanted))?;
        let end = first_not(count, |index| Ok(key_at(index)? <= wanted))?;
        self.rows(section, Run { start, end })
    }

    /// The share of the file's pages that have been read.
    #[cfg(test)]
    pub(crate) fn share_read(&self) -> f64 {
        self.pages.share_read()
    }
}

fn decode<Row: Encoded>(mut bytes: &[u8]) -> Result<Row> {
    Row::take(&mut bytes).ok_or_else(|| damaged("a row holds an unknown value"))
}

/// A binary search whose probes can fail.
fn first_not(count: u32, is_before: impl Fn(u32) -> Result<bool>) -> Result<u32> {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low.midpoint(high);
        if is_before(middle)? { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}
