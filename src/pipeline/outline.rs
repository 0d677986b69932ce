//! The chunks of a text that is not in the tree, such as a file as it was before a change.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Checkout;
use super::isolation::attempt;
use super::relations::chunk_kind;
use crate::graph::ChunkKind;
use crate::ir::{DefinitionId, FileFacts, Import, ImportItem, LineIndex};
use crate::lang::Token;

pub(crate) struct OutlinedChunk {
    pub symbol: String,
    pub name: String,
    pub kind: ChunkKind,
    pub is_top_level: bool,
    pub lines: std::ops::RangeInclusive<u32>,
    pub text_hash: [u8; 32],
    /// Of its own text without comments and layout, if the front end can tell those apart.
    pub code_hash: Option<u64>,
    /// The top level has all of the file's.
    pub imports: Vec<OutlinedImport>,
}

pub(crate) struct OutlinedImport {
    pub specifier: String,
    pub item: String,
    /// What the file calls it.
    pub name: String,
    pub lines: std::ops::RangeInclusive<u32>,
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
        stacker::grow(super::build::WORKER_STACK_BYTES, || {
            let facts = attempt(|| language.lower(path, text)).ok()?.ok()?;
            let tokens =
                facts.partial.is_none().then(|| attempt(|| language.tokens(path, &facts.text)).ok()?).flatten();
            Some(chunks(&facts, tokens.as_deref()))
        })
    }

    pub(crate) fn is_manifest(&self, path: &str) -> bool {
        self.languages().iter().any(|language| language.is_manifest(path))
    }
}

fn code_hashes(facts: &FileFacts, tokens: &[Token]) -> FxHashMap<DefinitionId, u64> {
    let mut hashes = FxHashMap::<DefinitionId, u64>::default();
    let mut earlier = DefinitionId::TOP_LEVEL;
    for token in tokens {
        let definition = facts.definition_around(token.span);
        let hash = hashes.entry(definition).or_default();
        // Code that moves past a definition may run before that exists.
        let passed = &facts.definitions[std::mem::replace(&mut earlier, definition)];
        if passed.parent == Some(definition) {
            *hash = xxh3_64_with_seed(facts.names[passed.name].as_bytes(), *hash);
        }
        *hash = xxh3_64_with_seed(token.span.of(&facts.text).as_bytes(), hash.wrapping_add(token.depth.into()));
    }
    hashes
}

fn chunks(facts: &FileFacts, tokens: Option<&[Token]>) -> Vec<OutlinedChunk> {
    let (lines, hashes) = (LineIndex::new(&facts.text), tokens.map(|tokens| code_hashes(facts, tokens)));
    let import = |import: &Import| {
        let specifier = &facts.names[import.specifier];
        let item = if let ImportItem::Named(item) = import.item { &facts.names[item] } else { "" };
        let bound = import.variable.and_then(|variable| facts.variables[variable].name).map(|name| &facts.names[name]);
        let unbound = if item.is_empty() { specifier.rsplit(['/', '.']).next().unwrap_or_default() } else { item };
        OutlinedImport {
            specifier: specifier.to_owned(),
            item: item.to_owned(),
            name: bound.unwrap_or(unbound).to_owned(),
            lines: lines.line(import.span.start)..=lines.line(import.span.end.saturating_sub(1).max(import.span.start)),
        }
    };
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
            code_hash: hashes.as_ref().map(|hashes| hashes.get(&id).copied().unwrap_or_default()),
            imports: facts.imports.rows().iter().filter(|_| id == DefinitionId::TOP_LEVEL).map(import).collect(),
        }
    };
    facts.definitions_in_order.iter().map(chunk).collect()
}
