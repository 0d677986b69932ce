//! The graph while it is built, and its layout in `graph.bin`.
//!
//! The file starts with [`MAGIC`] and the length of each [`Section`]. The sections follow, each a
//! flat table of rows of one size.

use std::io::{self, Write};

use rayon::prelude::*;

use super::encoding::Encoded;
use super::pages::Sealer;
use super::*;
use crate::ir::Run;

/// Its last character is the layout's version.
pub(super) const MAGIC: &[u8; 8] = b"pocgrph3";
pub(super) const SECTIONS: usize = Section::Texts as usize + 1;
pub(super) const HEADER_BYTES: usize = MAGIC.len() + SECTIONS * u64::BYTES;

/// A text's length takes one byte, or this byte and four more.
pub(super) const LONG_TEXT: u8 = u8::MAX;

#[derive(Clone, Copy)]
pub(super) enum Section {
    Files,
    Nodes,
    Uids,
    Sites,
    OutgoingRuns,
    Outgoing,
    IncomingRuns,
    Incoming,
    Imports,
    Mentions,
    Ancestors,
    ShapeUses,
    Marks,
    Names,
    Texts,
}

/// Strings end to end, each after its length.
#[derive(Default)]
pub(crate) struct Texts(Vec<u8>);

impl Texts {
    pub(crate) fn push(&mut self, text: &str) -> Text {
        let start = Text(self.0.len() as u32);
        match u8::try_from(text.len()) {
            Ok(length) if length < LONG_TEXT => self.0.push(length),
            _ => {
                self.0.push(LONG_TEXT);
                (text.len() as u32).put(&mut self.0);
            }
        }
        self.0.extend_from_slice(text.as_bytes());
        start
    }

    /// Returns what to add to the ids of `other`.
    fn append(&mut self, other: &Self) -> u32 {
        Run::append(&mut self.0, other.0.iter().copied()).start
    }
}

#[derive(Default)]
pub(crate) struct Tables {
    pub files: Vec<File>,
    pub nodes: Vec<Node>,
    pub uids: Vec<Uid>,
    pub sites: Vec<Site>,
    /// Each with its target as `other`, in order of site.
    pub edges: Vec<Edge>,
    pub imports: Vec<Import>,
    pub mentions: Vec<Mention>,
    pub ancestors: Vec<Ancestor>,
    pub shape_uses: Vec<ShapeUse>,
    pub marks: Vec<Mark>,
    /// The strings of files and nodes, apart from the rest so that a search reads few pages.
    pub names: Texts,
    pub texts: Texts,
}

impl Tables {
    /// Joins tables whose sites and texts are each numbered from 0. Their nodes have their final numbers.
    pub(crate) fn join(parts: Vec<Self>) -> Self {
        let mut all = Self::default();
        let total = |count: fn(&Self) -> usize| parts.iter().map(count).sum();
        all.nodes.reserve(total(|part| part.nodes.len()));
        all.sites.reserve(total(|part| part.sites.len()));
        all.edges.reserve(total(|part| part.edges.len()));
        all.mentions.reserve(total(|part| part.mentions.len()));
        all.names.0.reserve(total(|part| part.names.0.len()));
        all.texts.0.reserve(total(|part| part.texts.0.len()));
        parts.into_iter().for_each(|part| all.append(part));
        all
    }

    fn append(&mut self, part: Self) {
        let (names, texts) = (self.names.append(&part.names), self.texts.append(&part.texts));
        let sites = self.sites.len() as u32;
        let name = |text: Text| Text(text.0 + names);
        let text = |text: Text| Text(text.0 + texts);
        let site = |site: SiteId| SiteId(site.0 + sites);
        self.files.extend(part.files.into_iter().map(|file| File {
            path: name(file.path),
            language_id: name(file.language_id),
            importable_name: name(file.importable_name),
            ..file
        }));
        self.nodes.extend(part.nodes.into_iter().map(|node| Node {
            symbol: name(node.symbol),
            name: name(node.name),
            sites: Run { start: node.sites.start + sites, end: node.sites.end + sites },
            ..node
        }));
        self.uids.extend(part.uids);
        self.sites.extend(part.sites.into_iter().map(|row| Site { raw: text(row.raw), ..row }));
        self.edges.extend(part.edges.into_iter().map(|edge| Edge { site: site(edge.site), ..edge }));
        self.imports.extend(part.imports.into_iter().map(|import| Import {
            site: site(import.site),
            specifier: text(import.specifier),
            item: text(import.item),
            ..import
        }));
        self.ancestors.extend(part.ancestors);
        self.shape_uses.extend(part.shape_uses.into_iter().map(|row| ShapeUse { site: site(row.site), ..row }));
        self.marks.extend(part.marks.into_iter().map(|mark| Mark { name: text(mark.name), ..mark }));
        self.mentions.extend(part.mentions.into_iter().map(|row| Mention { site: site(row.site), ..row }));
    }

    pub(crate) fn source_of(&self, edge: &Edge) -> NodeId {
        self.sites[edge.site.0 as usize].from
    }

    #[cfg(any(test, fuzzing))]
    pub(crate) fn into_bytes(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes).expect("a vector takes any bytes");
        bytes
    }

    /// Writes `graph.bin`.
    pub(crate) fn write(mut self, output: &mut dyn Write) -> io::Result<()> {
        self.shape_uses.par_sort_unstable_by_key(|row| (row.class, row.site));
        let mut mentions = std::mem::take(&mut self.mentions);
        let ((incoming_runs, incoming), outgoing_runs) = rayon::join(
            || self.incoming(),
            || {
                mentions.par_sort_unstable_by_key(|mention| (mention.name, mention.site));
                self.runs(|edge| self.source_of(edge))
            },
        );
        let sections: [&dyn Rows; SECTIONS] = [
            &self.files,
            &self.nodes,
            &self.uids,
            &self.sites,
            &outgoing_runs,
            &self.edges,
            &incoming_runs,
            &incoming,
            &self.imports,
            &mentions,
            &self.ancestors,
            &self.shape_uses,
            &self.marks,
            &self.names,
            &self.texts,
        ];
        let mut sealer = Sealer::new(output);
        sealer.pending.extend(MAGIC);
        sections.iter().for_each(|rows| (rows.size() as u64).put(&mut sealer.pending));
        sections.iter().try_for_each(|rows| rows.write(&mut sealer))?;
        sealer.finish()
    }

    /// Where each node's edges stand once they are sorted by `end`.
    fn runs(&self, end: impl Fn(&Edge) -> NodeId) -> Vec<Run> {
        let mut counts = vec![0; self.nodes.len()];
        self.edges.iter().for_each(|edge| counts[end(edge).0 as usize] += 1);
        let mut next = 0;
        let run = |count| {
            next += count;
            Run { start: next - count, end: next }
        };
        counts.into_iter().map(run).collect()
    }

    fn incoming(&self) -> (Vec<Run>, Vec<Edge>) {
        let runs = self.runs(|edge| edge.other);
        let mut next: Vec<u32> = runs.iter().map(|run| run.start).collect();
        let mut incoming = self.edges.clone();
        for edge in &self.edges {
            let slot = &mut next[edge.other.0 as usize];
            incoming[*slot as usize] = Edge { other: self.source_of(edge), ..*edge };
            *slot += 1;
        }
        (runs, incoming)
    }
}

trait Rows {
    fn size(&self) -> usize;
    fn write(&self, sealer: &mut Sealer<'_>) -> io::Result<()>;
}

impl<Row: Encoded> Rows for Vec<Row> {
    fn size(&self) -> usize {
        self.len() * Row::BYTES
    }

    fn write(&self, sealer: &mut Sealer<'_>) -> io::Result<()> {
        self.iter().try_for_each(|row| {
            row.put(&mut sealer.pending);
            sealer.write_if_full()
        })
    }
}

impl Rows for Texts {
    fn size(&self) -> usize {
        self.0.len()
    }

    fn write(&self, sealer: &mut Sealer<'_>) -> io::Result<()> {
        self.0.chunks(1 << 16).try_for_each(|part| {
            sealer.pending.extend_from_slice(part);
            sealer.write_if_full()
        })
    }
}
