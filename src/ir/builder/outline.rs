//! Nests a file's definitions by their spans, then names and hashes them.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use super::FileBuilder;
use crate::ir::*;

impl FileBuilder {
    pub(super) fn outline(&mut self) {
        let definitions = &self.facts.definitions;
        let mut order: Vec<DefinitionId> = definitions.ids().collect();
        order.sort_by_key(|&id| (definitions[id].span.start, Reverse(definitions[id].span.end), id));
        self.facts.definitions_in_order = order;
        nest_and_hash(&mut self.facts);
        self.assign_symbols();
    }

    fn assign_symbols(&mut self) {
        let mut uses: FxHashMap<Name, u32> = FxHashMap::default();
        let mut symbol = String::new();
        for position in 1..self.facts.definitions_in_order.len() {
            let FileFacts { definitions, definitions_in_order, names, .. } = &self.facts;
            let id = definitions_in_order[position];
            let definition = &definitions[id];
            let parent = definition.parent.filter(|&parent| parent != DefinitionId::TOP_LEVEL);
            symbol.clear();
            for owner in parent.map(|parent| definitions[parent].symbol).into_iter().chain(definition.qualifier) {
                symbol.push_str(&names[owner]);
                symbol.push('.');
            }
            symbol.push_str(&names[definition.name]);
            symbol.extend(definition.overload.map(|overload| &names[overload]));
            self.facts.definitions[id].symbol = self.unique_symbol(&symbol, &mut uses);
        }
        self.outline_fields(&mut uses);
    }

    pub(super) fn unique_symbol(&mut self, symbol: &str, uses: &mut FxHashMap<Name, u32>) -> Name {
        let name = self.name(symbol);
        let count = uses.entry(name).or_default();
        *count += 1;
        if *count > 1 { self.name(&format!("{symbol}~{count}")) } else { name }
    }
}

/// As that of a definition with nothing nested in it.
pub(super) fn hash_of(text: &str, span: Span) -> [u8; 32] {
    let mut whole = Enclosing { id: DefinitionId::TOP_LEVEL, hash: Sha256::new(), hashed_to: span.start };
    whole.hash_up_to(text, span.end);
    whole.hash.finalize().into()
}

/// A definition whose end has not been reached, with the hash of its own text so far.
struct Enclosing {
    id: DefinitionId,
    hash: Sha256,
    hashed_to: u32,
}

impl Enclosing {
    fn hash_up_to(&mut self, text: &str, end: u32) {
        let mut rest = &text.as_bytes()[self.hashed_to.min(end) as usize..end as usize];
        while let Some(at) = memchr::memchr(b'\r', rest) {
            self.hash.update(&rest[..at]);
            rest = &rest[at + 1..];
            if rest.first() != Some(&b'\n') {
                self.hash.update(b"\n");
            }
        }
        self.hash.update(rest);
    }

    fn close(mut self, text: &str, definitions: &mut Table<DefinitionId, Definition>) {
        self.hash_up_to(text, definitions[self.id].span.end);
        definitions[self.id].text_hash = self.hash.finalize().into();
    }
}

fn nest_and_hash(facts: &mut FileFacts) {
    let FileFacts { text, definitions, definitions_in_order, .. } = facts;
    let mut enclosing: Vec<Enclosing> = Vec::new();
    for &id in definitions_in_order.iter() {
        let span = definitions[id].span;
        while let Some(ended) = enclosing.pop_if(|outer| !definitions[outer.id].span.contains(span)) {
            ended.close(text, definitions);
        }
        if let Some(outer) = enclosing.last_mut() {
            definitions[id].parent = Some(outer.id);
            outer.hash_up_to(text, span.start);
            outer.hashed_to = span.end;
        }
        enclosing.push(Enclosing { id, hash: Sha256::new(), hashed_to: span.start });
    }
    for ended in enclosing {
        ended.close(text, definitions);
    }
}
