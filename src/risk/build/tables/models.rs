//! The columns that a model's class declares. Its other attributes, such as relations, hold no stored text.

use super::Builder;
use crate::ir::*;
use crate::risk::code::{Code, Spot};
use crate::risk::graph::*;
use crate::risk::rules::{Model, glob_matches};

impl Builder<'_, '_> {
    /// The step that keeps only a model's text columns, if the current call's rules say how it declares them.
    pub(super) fn only_columns_of(&mut self, class: ClassRef) -> Option<Step> {
        let columns = text_columns(self.code, self.rule_key(|it| it.model.as_ref())?, class)?;
        Some(self.heap.graph.only(columns))
    }
}

/// Sorted.
fn text_columns(code: &Code<'_>, model: &Model, class: ClassRef) -> Option<Box<[Key]>> {
    let [base] = code.links[class].external_bases[..] else { return None };
    let attributes = (code.links.external.text(base) == model.base).then(|| code.class_attributes(class));
    // One that declares nothing gets its columns in some other way.
    let attributes = attributes.filter(|attributes| !attributes.is_empty())?;
    let holds_text = |attribute: Spot| {
        let callee = code.callee_name(code.origin(attribute));
        callee.is_some_and(|callee| !model.textless.iter().any(|glob| glob_matches(glob, callee)))
    };
    let mut keys: Vec<Key> = attributes.into_iter().filter(|it| holds_text(it.1)).map(|it| Key::name(it.0)).collect();
    keys.sort_unstable();
    Some(keys.into())
}
