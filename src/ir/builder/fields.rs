//! Collects a file's fields, then names and hashes them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::FileBuilder;
use super::outline::hash_of;
use crate::ir::*;

impl FileBuilder {
    /// Of several with one owner and name, the first that is declared counts. A class without a chunk has no fields.
    pub(crate) fn declare_field(&mut self, class: ClassId, name: Name, span: Span, name_span: Span) {
        if let Some(owner) = self.facts.classes[class].definition {
            self.declare_field_of(owner, None, name, span, name_span);
        }
    }

    pub(crate) fn declare_field_of(
        &mut self,
        owner: DefinitionId,
        record: Option<ClassId>,
        name: Name,
        span: Span,
        name_span: Span,
    ) {
        let (is_assigned, symbol, text_hash) = (false, name, [0; 32]);
        self.facts.fields.push(FieldDefinition {
            owner,
            record,
            name,
            span,
            name_span,
            is_assigned,
            symbol,
            text_hash,
        });
    }

    /// Notes that a method assigns a field of its receiver, at `target`.
    pub(crate) fn assign_field(&mut self, class: ClassId, name: Name, target: Span) {
        let count = self.facts.fields.len();
        self.declare_field(class, name, target, target);
        self.facts.fields[count..].iter_mut().for_each(|field| field.is_assigned = true);
    }

    /// `uses` counts the definitions that have each symbol, which come first in taking it.
    pub(super) fn outline_fields(&mut self, uses: &mut FxHashMap<Name, u32>) {
        let mut fields = std::mem::take(&mut self.facts.fields);
        if fields.is_empty() {
            return;
        }
        let FileFacts { definitions, names, .. } = &self.facts;
        // An assignment to a method's name runs a setter, or binds the method.
        let methods = definitions.rows().iter().filter(|it| it.kind == DefinitionKind::Method);
        let methods: FxHashSet<_> = methods.map(|method| (method.parent, method.name)).collect();
        let mut seen = FxHashSet::default();
        fields.sort_by_key(|field| (field.is_assigned, field.span.start));
        fields.retain(|field| {
            let is_whole = field.span.contains(field.name_span) && !names[field.name].is_empty();
            let is_method = field.is_assigned && methods.contains(&(Some(field.owner), field.name));
            is_whole && !is_method && seen.insert((field.owner, field.name))
        });
        fields.sort_by_key(|field| field.span.start);
        for field in &mut fields {
            let FileFacts { definitions, names, text, .. } = &self.facts;
            field.text_hash = hash_of(text, field.span);
            let symbol = format!("{}.{}", &names[definitions[field.owner].symbol], &names[field.name]);
            field.symbol = self.unique_symbol(&symbol, uses);
        }
        self.facts.fields = fields;
    }
}
