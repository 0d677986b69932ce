//! The chunks of a text that is not in the tree, such as a file as it was before a change.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Checkout;
use super::isolation::attempt;
use super::relations::chunk_kind;
use crate::graph::ChunkKind;
use crate::identity;
use crate::ir::{DefinitionId, FieldDefinition, FileFacts, Import, ImportItem, LineIndex};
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
    /// Of what decides the number of an enum's member that has no value of its own.
    pub ordinal_hash: Option<u64>,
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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Chunk {
    Definition(DefinitionId),
    Field(usize),
}

fn code_hashes(facts: &FileFacts, tokens: &[Token]) -> FxHashMap<Chunk, u64> {
    let mut hashes = FxHashMap::<Chunk, u64>::default();
    let (mut earlier, mut follows_field) = (DefinitionId::TOP_LEVEL, false);
    for token in tokens {
        let (definition, text) = (facts.definition_around(token.span), token.span.of(&facts.text));
        let field = facts.field_around(token.span);
        // What parts two fields comes and goes with them.
        if field.is_none() && follows_field && (text == "," || text.trim().is_empty()) {
            continue;
        }
        follows_field = field.is_some();
        // A record's component is also the chunk of its accessor.
        if let Some(field) = field.filter(|&it| facts.definitions[definition].span.contains(facts.fields[it].span)) {
            let hash = hashes.entry(Chunk::Field(field)).or_default();
            *hash = xxh3_64_with_seed(text.as_bytes(), hash.wrapping_add(token.depth.into()));
            if facts.fields[field].owner == definition {
                earlier = definition;
                continue;
            }
        }
        let hash = hashes.entry(Chunk::Definition(definition)).or_default();
        // Code that moves past a definition may run before that exists.
        let passed = &facts.definitions[std::mem::replace(&mut earlier, definition)];
        if passed.parent == Some(definition) {
            *hash = xxh3_64_with_seed(facts.names[passed.name].as_bytes(), *hash);
        }
        *hash = xxh3_64_with_seed(text.as_bytes(), hash.wrapping_add(token.depth.into()));
    }
    hashes
}

/// What follows a field's name. Nothing, for an enum's member that is numbered by its place.
fn own_value<'a>(facts: &'a FileFacts, field: &FieldDefinition) -> Option<&'a str> {
    let between = |start: u32, end: u32| facts.text.get(start as usize..end as usize).unwrap_or_default().trim();
    let (owner, rest) = (&facts.definitions[field.owner], between(field.name_span.end, field.span.end));
    // A field of a Java enum has a type before its name, where a constant has at most annotations.
    let is_member = between(owner.span.start, owner.name_span.start).ends_with("enum")
        && !between(field.span.start, field.name_span.start).starts_with(char::is_alphabetic);
    let after_payload = if rest.starts_with(['(', '{']) { rest.rsplit([')', '}']).next()?.trim() } else { rest };
    match is_member {
        true => Some(after_payload).filter(|it| it.starts_with('=')),
        false => Some(rest).filter(|it| !it.contains("auto()")),
    }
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
            lines: lines.line(import.span.start)..=lines.last_line(import.span),
        }
    };
    let code_hash = |chunk| hashes.as_ref().map(|hashes| hashes.get(&chunk).copied().unwrap_or_default());
    let chunk = |&id: &DefinitionId| {
        let definition = &facts.definitions[id];
        let span = definition.span;
        OutlinedChunk {
            symbol: facts.names[definition.symbol].to_owned(),
            name: facts.names[definition.name].to_owned(),
            kind: chunk_kind(definition.kind),
            is_top_level: definition.parent == Some(DefinitionId::TOP_LEVEL) && definition.qualifier.is_none(),
            lines: lines.line(span.start)..=lines.last_line(span),
            text_hash: definition.text_hash,
            code_hash: code_hash(Chunk::Definition(id)),
            ordinal_hash: None,
            imports: facts.imports.rows().iter().filter(|_| id == DefinitionId::TOP_LEVEL).map(import).collect(),
        }
    };
    let mut last_names = FxHashMap::<DefinitionId, &str>::default();
    let mut counters = FxHashMap::<DefinitionId, u64>::default();
    let field = |(at, field): (usize, &FieldDefinition)| {
        // A field's place can be its value, or its place among a constructor's parameters, so to move it changes it.
        let before = last_names.insert(field.owner, &facts.names[field.name]).unwrap_or_default();
        let placed = |hash| xxh3_64_with_seed(before.as_bytes(), hash);
        let (value, counter) = (own_value(facts, field), counters.entry(field.owner).or_default());
        *counter = xxh3_64_with_seed(value.unwrap_or_default().as_bytes(), *counter);
        let chunk = OutlinedChunk {
            symbol: facts.names[field.symbol].to_owned(),
            name: facts.names[field.name].to_owned(),
            kind: ChunkKind::Field,
            is_top_level: false,
            lines: lines.line(field.span.start)..=lines.last_line(field.span),
            text_hash: identity::digest([before, &identity::hex(&field.text_hash)]),
            code_hash: code_hash(Chunk::Field(at)).map(placed),
            ordinal_hash: value.is_none().then_some(*counter),
            imports: Vec::new(),
        };
        (field.span.start, chunk)
    };
    let definitions = facts.definitions_in_order.iter().map(|id| (facts.definitions[*id].span.start, chunk(id)));
    let declared = facts.fields.iter().enumerate().filter(|(_, field)| !field.is_assigned);
    let mut chunks = Vec::from_iter(definitions.chain(declared.map(field)));
    chunks.sort_by_key(|&(start, _)| start);
    chunks.into_iter().map(|(_, chunk)| chunk).collect()
}
