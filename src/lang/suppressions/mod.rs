//! Finds the `pairofcleats-ignore: <category> <reason>` comments of a file, and the statement that each is about.
//!
//! A front end says only where its comments and statements are, so text in a string is never a directive.

mod directive;
mod scope;
#[cfg(test)]
mod tests;

use crate::ir::{FileFacts, Span, Suppression};

#[derive(Default)]
pub(super) struct Layout {
    /// With their delimiters, in order.
    pub comments: Vec<Span>,
    /// They may nest. Where there is none, a line stands for one.
    pub statements: Vec<Span>,
}

/// `layout` is asked only for the few files that may have a directive.
pub(super) fn with_suppressions(mut facts: FileFacts, layout: impl FnOnce() -> Layout) -> FileFacts {
    if !directive::may_be_in(&facts.text) {
        return facts;
    }
    let layout = layout();
    let scopes = scope::Scopes::new(&facts, &layout);
    let suppressions = layout.comments.iter().filter_map(|&comment| {
        let (categories, reason) = directive::read(comment.of(&facts.text))?;
        let (statement, focus) = scopes.of(comment).unwrap_or_default();
        Some(Suppression { comment, categories, reason, statement, focus })
    });
    facts.suppressions = suppressions.collect();
    facts
}
