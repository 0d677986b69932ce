//! A comment that accepts the flows through one statement.

use rkyv::{Archive, Deserialize, Serialize};

use super::Span;

#[derive(Debug, Clone, Default, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Suppression {
    pub comment: Span,
    /// As written. There are none if the comment only looks like a directive.
    pub categories: Vec<String>,
    pub reason: String,
    /// The text of its statement, without the statements and functions on other lines inside it.
    pub statement: Vec<Span>,
    /// All of the statement or, for a comment in the middle of a long one, one line.
    pub focus: Span,
}

impl Suppression {
    pub(crate) const DIRECTIVE: &str = "pairofcleats-ignore:";

    /// Whether it is about a source or a step. A literal around the comment's line also holds other data.
    pub(crate) fn covers_step(&self, span: Span) -> bool {
        self.covers_sink(span) && (self.focus.start <= span.start || span.end <= self.focus.end)
    }

    pub(crate) fn covers_sink(&self, span: Span) -> bool {
        let starts_in = |part: &Span| (part.start..part.end).contains(&span.start);
        span.start < self.focus.end && self.focus.start < span.end && self.statement.iter().any(starts_in)
    }
}
