//! The columns that a model's class declares. Its relations and numbers hold no stored text.

use super::Builder;
use crate::ir::*;
use crate::risk::code::{Code, Spot};
use crate::risk::graph::*;
use crate::risk::rules::{Model, glob_matches};

/// The names of a model's attributes.
#[derive(Default)]
pub(super) struct Attributes<'a> {
    text: Vec<&'a str>,
    textless: Vec<&'a str>,
}

impl<'a> Builder<'a, '_> {
    /// Gives nothing unless the current call's rules say how the class declares its columns.
    pub(super) fn attributes_of(&self, class: ClassRef) -> Option<Attributes<'a>> {
        declared_attributes(self.code, self.rule_key(|it| it.model.as_ref())?, class)
    }

    /// Keeps what may lie in one of the model's columns. A relation has one for the other record's key.
    pub(super) fn only_columns(&mut self, Attributes { text, textless }: &Attributes<'_>) -> Step {
        let keys = textless.iter().map(|name| Key::name(&format!("{name}_id")));
        self.heap.graph.only(sorted(text.iter().copied().map(Key::name).chain(keys)))
    }

    /// What is written under a key that is not known may be in any text column. A name counts even if the class
    /// does not declare it, since libraries add columns.
    pub(super) fn write_columns(&mut self, row: NodeId, attributes: &Attributes<'_>, table: Target) {
        let (graph, [text, textless]) = (&mut self.heap.graph, [&attributes.text, &attributes.textless]);
        let any = graph.only(sorted(text.iter().copied().map(Key::name)));
        let named = graph.without(sorted(textless.iter().copied().map(Key::name).chain([Key::ANY])));
        for step in [any, named] {
            let columns = graph.after(row, step);
            graph.connect(columns, Step::Copy, table);
        }
    }
}

fn sorted(keys: impl Iterator<Item = Key>) -> Box<[Key]> {
    let mut keys: Box<[Key]> = keys.collect();
    keys.sort_unstable();
    keys
}

fn declared_attributes<'a>(code: &Code<'a>, model: &Model, class: ClassRef) -> Option<Attributes<'a>> {
    let [base] = code.links[class].external_bases[..] else { return None };
    let assigned = (code.links.external.text(base) == model.base).then(|| code.class_attributes(class));
    let callee = |attribute: Spot| code.callee_name(code.origin(attribute));
    let mut attributes = Attributes::default();
    // One that declares nothing gets its columns in some other way.
    for (name, attribute) in assigned.filter(|assigned| !assigned.is_empty())? {
        let Some(callee) = callee(attribute) else { continue };
        let is_textless = model.textless.iter().any(|glob| glob_matches(glob, callee));
        if is_textless { &mut attributes.textless } else { &mut attributes.text }.push(name);
    }
    Some(attributes)
}
