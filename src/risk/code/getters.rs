//! Private fields that a getter shows as they are: `get name() { return this.#name; }`.
//!
//! Such a field goes by the getter's name, so that code which does not know the object's class reads it too.

use rustc_hash::FxHashSet;

use super::uncopied;
use crate::ir::*;

/// A setter may change what it is given, so a field that has one keeps its own name.
pub(super) fn shown_fields(facts: &FileFacts) -> FxHashSet<Box<str>> {
    let members = || facts.classes.rows().iter().flat_map(|class| class.members.iter());
    let shown = |(name, getter): (Name, FunctionId)| {
        let body = &facts.functions[getter];
        let mut returned = body.blocks.rows().iter().filter_map(|block| match block.exit {
            Exit::Return { value, .. } => value,
            _ => None,
        });
        let Op::ReadField { name: field, .. } = body.op(uncopied(body, returned.next()?)) else { return None };
        let is_plain = facts.names[field].strip_prefix('#') == Some(&facts.names[name])
            && body.calls.rows().is_empty()
            && !members().any(|it| it.name == name && matches!(it.kind, MemberKind::Setter(_)));
        is_plain.then(|| Box::from(&facts.names[field]))
    };
    let getters = members().filter_map(|member| match member.kind {
        MemberKind::Getter(getter) => Some((member.name, getter)),
        _ => None,
    });
    getters.filter_map(shown).collect()
}
