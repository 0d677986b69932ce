//! The rows of the graph's tables.

use super::encoding::{define_rows, encode_fields};
use super::{ChunkKind, Dispatch, ImportKind, MarkKind, Resolution, SiteKind};
use crate::ir::{FileId, Position, Run, define_ids};

define_ids! {
    /// Chunks are numbered by file, then outer before inner and earlier before later. A file's fields come last.
    NodeId,
    /// Sites are numbered by chunk, then by position.
    SiteId,
    /// Where a string starts among the graph's texts.
    Text,
}

encode_fields!(NodeId { 0: u32 });
encode_fields!(SiteId { 0: u32 });
encode_fields!(Text { 0: u32 });

/// Kept in thousandths, so that reports hold no rounding noise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Confidence(u16);

encode_fields!(Confidence { 0: u16 });

impl Confidence {
    pub(crate) fn new(value: f64) -> Self {
        Self((value.clamp(0.0, 1.0) * 1000.0).round() as u16)
    }

    pub(crate) fn value(self) -> f64 {
        f64::from(self.0) / 1000.0
    }
}

define_rows! {
    struct File {
        path: Text,
        language_id: Text,
        /// What an importer would call it.
        importable_name: Text,
        is_test: bool,
        /// Whether other packages are meant to import it.
        is_exposed: bool,
        /// From [`hash_text`] of what was indexed, to tell whether the tree's file still has these lines.
        text_hash: u64,
        /// The first is the file's top level.
        nodes: Run,
        /// They follow `nodes`, and have no sites: the code in a field's declaration is its owner's.
        fields: Run,
    }

    /// A chunk.
    struct Node {
        file: FileId,
        /// The part of its `symbolId` after the `#`.
        symbol: Text,
        name: Text,
        kind: ChunkKind,
        /// A top level is its own parent.
        parent: NodeId,
        start_line: u32,
        end_line: u32,
        name_line: u32,
        sites: Run,
    }

    /// A call, usage, import or export in the source: the evidence for its edges, if it has any.
    struct Site {
        from: NodeId,
        kind: SiteKind,
        resolution: Resolution,
        confidence: Confidence,
        start: Position,
        end: Position,
        /// The callee, or the whole of any other site, as rows quote it.
        raw: Text,
    }

    /// An edge as one of its ends sees it. It repeats what a walk needs of its site.
    struct Edge {
        other: NodeId,
        site: SiteId,
        kind: SiteKind,
        resolution: Resolution,
        confidence: Confidence,
        via: Dispatch,
    }

    /// What an import asks for.
    struct Import {
        site: SiteId,
        specifier: Text,
        /// Empty when the import names no item.
        item: Text,
        kind: ImportKind,
        /// It takes every public name of its module.
        is_star: bool,
    }

    /// A class or an interface, and one of the repo's that it extends or implements, however indirectly.
    struct Ancestor {
        class: NodeId,
        ancestor: NodeId,
    }

    /// A site that may depend on any field of a class: it makes an instance, names the class other than as a
    /// parameter's type, or uses an instance whole.
    struct ShapeUse {
        class: NodeId,
        site: SiteId,
    }

    struct Mark {
        node: NodeId,
        kind: MarkKind,
        /// The name of an outside base, where it is known. Otherwise empty.
        name: Text,
    }

    /// A site that is not resolved, under the [`hash_text`] of the name that it asks for.
    struct Mention {
        name: u64,
        site: SiteId,
    }
}

pub(crate) fn hash_text(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

/// The name under which an unresolved import of this path is mentioned. No identifier starts with a slash.
pub(crate) fn module_mention(path: &str) -> String {
    format!("/{}", path.rsplit('/').next().unwrap_or(path))
}

/// A `chunkUid` as a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Uid(u128);

encode_fields!(Uid { 0: u128 });

impl Uid {
    pub(crate) fn new(digest: [u8; 12]) -> Self {
        Self(digest.into_iter().fold(0, |number, byte| number << 8 | u128::from(byte)))
    }

    pub(crate) fn parse(chunk_uid: &str) -> Option<Self> {
        let digits = chunk_uid.strip_prefix("ck:").filter(|digits| digits.len() == 24)?;
        u128::from_str_radix(digits, 16).ok().map(Self)
    }
}

impl std::fmt::Display for Uid {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "ck:{:024x}", self.0)
    }
}
