//! What ties a component's markup to its scripts.

use rustc_hash::FxHashSet;

use super::Lowerer;
use super::scopes::Space;
use crate::ir::*;

impl Lowerer<'_> {
    /// The component is its whole file: importers depend on the top level, where the markup is, and
    /// that uses the default export and each name of the scripts that the markup mentions.
    pub(super) fn finish_component(&mut self, text: &str, words: &[Span]) {
        let mut used = FxHashSet::default();
        for &word in words {
            // Svelte writes `$count` for the value of the store `count`.
            let names = [word.of(text), word.of(text).trim_start_matches('$')];
            let variable = names.into_iter().find_map(|name| self.lookup(name, Space::Value));
            if let Some(variable) = variable.filter(|&variable| used.insert(variable)) {
                self.builder.load(variable, word);
            }
        }
        let default = self.builder.name("default");
        let facts = &mut self.builder.facts;
        if let Some(position) = facts.exports.iter().position(|export| export.name == default) {
            let variable = facts.exports.remove(position).variable;
            facts.module_value = Some(variable);
            self.builder.load(variable, Span::default());
        }
    }
}
