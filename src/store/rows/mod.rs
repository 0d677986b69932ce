//! The shape of every JSON artifact. These types are the one source of the schemas in `contracts/`.

mod code;
mod entry_point;
mod origin;
mod risk;
mod state;
mod witness;

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::ir::{LineIndex, Position, Span};

pub(crate) use code::*;
pub use entry_point::EntryPoint;
pub(crate) use entry_point::EntryPointRow;
pub(crate) use origin::*;
pub(crate) use risk::*;
pub(crate) use state::*;
pub use witness::FlowStepKind;
pub(crate) use witness::*;

/// The most that one row may hold, with its line ending.
pub(crate) const MAX_ROW_BYTES: usize = 32 * 1024;

/// The content of a JSON file, or one line of a JSONL file.
pub(crate) trait Artifact: Serialize + DeserializeOwned + JsonSchema + Send + Sync {
    const FILE: &'static str;
}

pub(crate) trait Row: Artifact {
    /// The fields of [`Self::key`], in words.
    const ORDER: &'static str;

    /// Rows rise strictly by this key.
    fn key(&self) -> impl Ord;

    /// Gives up the least useful part of a row that is too long. False when nothing more can go.
    fn trim(&mut self) -> bool {
        false
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SchemaVersion(pub u32);

impl Default for SchemaVersion {
    fn default() -> Self {
        Self(1)
    }
}

impl JsonSchema for SchemaVersion {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "SchemaVersion".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "const": Self::default().0 })
    }
}

/// Lines and columns count from 1, columns in code points.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Region {
    /// The first line.
    #[schemars(range(min = 1))]
    pub start_line: u32,
    /// The column of the first character.
    #[schemars(range(min = 1))]
    pub start_col: u32,
    /// The last line.
    #[schemars(range(min = 1))]
    pub end_line: u32,
    /// The column after the last character.
    #[schemars(range(min = 1))]
    pub end_col: u32,
}

impl Region {
    pub(crate) fn new(lines: &LineIndex<'_>, span: Span) -> Self {
        let (start, end) = (lines.position(span.start), lines.position(span.end));
        Self { start_line: start.line, start_col: start.column, end_line: end.line, end_col: end.column }
    }

    pub(crate) fn start(self) -> Position {
        Position { line: self.start_line, column: self.start_col }
    }

    pub(crate) fn end(self) -> Position {
        Position { line: self.end_line, column: self.end_col }
    }
}

/// Keeps the first half of a list that is longer than `least`.
fn halve<T>(items: &mut Vec<T>, least: usize) -> bool {
    let can_shrink = items.len() > least;
    items.truncate((items.len() / 2).max(least));
    can_shrink
}

/// Keeps the first half of a text.
fn halve_text(text: &mut String) -> bool {
    let can_shrink = !text.is_empty();
    text.truncate(text.floor_char_boundary(text.len() / 2));
    can_shrink
}
