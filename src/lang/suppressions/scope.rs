//! Decides which code a comment is about: the statement that it ends the line of, or else the one right below it.

use super::Layout;
use crate::ir::{DefinitionKind, FileFacts, Span};

/// What holds a comment in JSX and in EJS, and is no code of its own.
const WRAPPERS: [(&[u8], &[u8]); 2] = [(b"{", b"}"), (b"<%", b"%>")];

pub(super) struct Scopes<'a> {
    text: &'a str,
    /// The text with its comments blanked out.
    code: Vec<u8>,
    statements: &'a [Span],
    functions: Vec<Span>,
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

impl<'a> Scopes<'a> {
    pub(super) fn new(facts: &'a FileFacts, layout: &'a Layout) -> Self {
        let mut code = facts.text.as_bytes().to_vec();
        for comment in &layout.comments {
            let (start, end) = (comment.start as usize, comment.end as usize);
            let text = facts.text.as_bytes();
            let (before, after) = (text[..start].trim_ascii_end(), text[end..].trim_ascii_start());
            let wrapper =
                WRAPPERS.iter().find(|(opener, closer)| before.ends_with(opener) && after.starts_with(closer));
            // JSX writes `{/* ... */}` on one line. Braces on other lines are a block's.
            let is_on_one_line = !text[before.len()..start].iter().any(is_line_end)
                && !text[end..text.len() - after.len()].iter().any(is_line_end);
            let blank = wrapper
                .filter(|(opener, _)| *opener != b"{" || is_on_one_line)
                .map_or(start..end, |(opener, closer)| {
                    before.len() - opener.len()..text.len() - after.len() + closer.len()
                });
            code[blank].iter_mut().filter(|byte| !is_line_end(byte)).for_each(|byte| *byte = b' ');
        }
        let is_function = |kind| matches!(kind, DefinitionKind::Function | DefinitionKind::Method);
        let functions = facts.definitions.rows().iter().filter(|it| is_function(it.kind)).map(|it| it.span).collect();
        Self { text: &facts.text, code, statements: &layout.statements, functions }
    }

    /// The parts of the statement, and the focus.
    pub(super) fn of(&self, comment: Span) -> Option<(Vec<Span>, Span)> {
        let anchor = self.anchor(comment)?;
        let line = self.line_at(anchor);
        let around = self.statements.iter().filter(|it| (it.start..it.end).contains(&(anchor as u32)));
        let statement = around.min_by_key(|it| it.end - it.start).copied();
        let Some(statement) = statement else { return Some((vec![Span::new(0, line.end)], line)) };
        let is_elsewhere = |it: &Span| statement.contains(*it) && (it.end <= line.start || line.end <= it.start);
        let mut holes: Vec<Span> =
            self.statements.iter().chain(&self.functions).copied().filter(is_elsewhere).collect();
        holes.sort_unstable();
        // The brace that closes a block says nothing about the block's header.
        let is_at_an_end = line.start <= statement.start || (statement.end <= line.end && holes.is_empty());
        let (mut parts, mut from) = (Vec::new(), statement.start);
        for hole in holes.into_iter().chain([Span::new(statement.end, statement.end)]) {
            parts.extend((from < hole.start).then(|| Span::new(from, hole.start)));
            from = from.max(hole.end);
        }
        Some((parts, if is_at_an_end { statement } else { line }))
    }

    /// The byte of code that the comment stands beside or above.
    fn anchor(&self, comment: Span) -> Option<usize> {
        let (start, end) = (comment.start as usize, comment.end as usize);
        let previous = self.code[..start].trim_ascii_end().len().checked_sub(1);
        let next = Some(self.code.len() - self.code[end..].trim_ascii_start().len()).filter(|&at| at < self.code.len());
        let is_one_line = |from: usize, to: usize| !self.code[from..to].iter().any(is_line_end);
        if let Some(previous) = previous.filter(|&previous| is_one_line(previous, start)) {
            let leads = matches!(self.code[previous], b';' | b'{') && next.is_some_and(|next| is_one_line(end, next));
            if !leads {
                // Some grammars leave the separator out of the statement.
                return Some(previous.saturating_sub(matches!(self.code[previous], b';' | b',').into()));
            }
        }
        let next = next.filter(|&next| !b")]}".contains(&self.code[next]))?;
        let between = self.text[end..next].replace("\r\n", "\n");
        let has_blank_line = between
            .split(['\n', '\r'])
            .skip(1)
            .collect::<Vec<_>>()
            .split_last()
            .is_some_and(|(_, whole_lines)| whole_lines.iter().any(|line| line.trim().is_empty()));
        let is_deeper = |at: usize| self.indentation(at) > self.indentation(next);
        let ends_a_block = is_deeper(start) && previous.is_some_and(is_deeper);
        (!has_blank_line && !ends_a_block).then_some(next)
    }

    fn line_at(&self, at: usize) -> Span {
        let start = self.code[..at].iter().rposition(is_line_end).map_or(0, |end| end + 1);
        let end = self.code[at..].iter().position(is_line_end).map_or(self.code.len(), |length| at + length);
        Span::new(start as u32, end as u32)
    }

    fn indentation(&self, at: usize) -> usize {
        let line = self.line_at(at).of(self.text);
        line.len() - line.trim_start().len()
    }
}
