//! The chunks of a text that is not in the tree, such as a file as it was before a change.

use super::Checkout;
use super::isolation::attempt;
use super::relations::chunk_kind;
use crate::graph::ChunkKind;
use crate::ir::{DefinitionId, FileFacts, LineIndex};

pub(crate) struct OutlinedChunk {
    pub symbol: String,
    pub name: String,
    pub kind: ChunkKind,
    pub is_top_level: bool,
    pub lines: std::ops::RangeInclusive<u32>,
    pub text_hash: [u8; 32],
}

impl Checkout {
    /// Outer before inner and earlier before later. Nothing, if no front end reads the text.
    /// `language_id` is for a script whose path does not tell.
    pub(crate) fn outline(&self, path: &str, language_id: Option<&str>, text: &str) -> Option<Vec<OutlinedChunk>> {
        let languages = || self.languages().iter();
        let by_path = languages().find(|language| language.language_id(path).is_some());
        let language = by_path.or_else(|| languages().find(|language| Some(language.family()) == language_id))?;
        if text.len() as u64 > self.config.indexing.max_file_bytes {
            return None;
        }
        let lower = || attempt(|| language.lower(path, text)).ok()?.ok();
        stacker::grow(super::build::WORKER_STACK_BYTES, lower).as_ref().map(chunks)
    }

    pub(crate) fn is_manifest(&self, path: &str) -> bool {
        self.languages().iter().any(|language| language.is_manifest(path))
    }
}

fn chunks(facts: &FileFacts) -> Vec<OutlinedChunk> {
    let lines = LineIndex::new(&facts.text);
    let chunk = |&id: &DefinitionId| {
        let definition = &facts.definitions[id];
        let span = definition.span;
        OutlinedChunk {
            symbol: facts.names[definition.symbol].to_owned(),
            name: facts.names[definition.name].to_owned(),
            kind: chunk_kind(definition.kind),
            is_top_level: definition.parent == Some(DefinitionId::TOP_LEVEL) && definition.qualifier.is_none(),
            lines: lines.line(span.start)..=lines.line(span.end.saturating_sub(1).max(span.start)),
            text_hash: definition.text_hash,
        }
    };
    facts.definitions_in_order.iter().map(chunk).collect()
}
