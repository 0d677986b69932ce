//! Overwrites broken code with spaces until the rest parses.
//!
//! oxc gives up a whole file for one error. Brackets cannot be trusted around an error, so
//! indentation says where a statement ends. Bytes are replaced one for one, and positions hold.

use std::ops::Range;

use crate::lang::conflicts::without_conflicts;

const MAX_PARSES: usize = 256;
const MAX_PARSED_BYTES: usize = 64 << 20;

/// `fatal_error` parses a text and says where that failed.
pub(super) fn repair(original: &str, fatal_error: impl Fn(&str) -> Option<usize>) -> String {
    let mut text = without_conflicts(original, true);
    let mut error = fatal_error(&text);
    if let Some(at) = error.filter(|_| text != original) {
        let one_side = without_conflicts(original, false);
        let later = fatal_error(&one_side);
        if later.is_none_or(|later| later > at) {
            (text, error) = (one_side, later);
        }
    }
    let mut parses = MAX_PARSES.min(MAX_PARSED_BYTES / original.len().max(1));
    while let Some(at) = error {
        let outline = Outline::new(&text);
        let attempts = outline.attempts(at).take(parses).inspect(|_| parses -= 1);
        let mut outcomes = attempts.map(|attempt| (fatal_error(&attempt), attempt));
        let Some(better) = outcomes.find(|(later, _)| later.is_none_or(|later| later > at)) else {
            return outline.sound_start(at, fatal_error);
        };
        drop(outcomes);
        (error, text) = better;
    }
    text
}

fn spaces(text: &str) -> impl Iterator<Item = char> {
    text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' })
}

fn open_brackets(code: &str) -> i32 {
    let depth = |byte| i32::from(matches!(byte, b'(' | b'[' | b'{')) - i32::from(matches!(byte, b')' | b']' | b'}'));
    code.bytes().map(depth).sum()
}

struct Line<'a> {
    start: usize,
    indentation: usize,
    code: &'a str,
}

impl Line<'_> {
    fn end(&self) -> usize {
        self.start + self.indentation + self.code.len()
    }

    fn closes(&self) -> bool {
        self.code.starts_with(['}', ')', ']', '>'])
    }

    fn continues(&self) -> bool {
        self.closes() || self.code == "{"
    }
}

/// The lines that hold code.
struct Outline<'a> {
    text: &'a str,
    lines: Vec<Line<'a>>,
}

impl<'a> Outline<'a> {
    fn new(text: &'a str) -> Self {
        let (mut lines, mut start) = (Vec::new(), 0);
        for line in text.split_inclusive(['\n', '\r']) {
            let code = line.trim();
            if !code.is_empty() && !["//", "/*", "* ", "*/"].iter().any(|it| code.starts_with(it)) && code != "*" {
                lines.push(Line { start, indentation: line.len() - line.trim_start().len(), code });
            }
            start += line.len();
        }
        Self { text, lines }
    }

    fn line_at(&self, at: usize) -> usize {
        self.lines.partition_point(|line| line.start <= at).saturating_sub(1)
    }

    /// Texts with one suspect statement mended or removed, the smallest change first.
    fn attempts(&self, at: usize) -> impl Iterator<Item = String> {
        let line = self.line_at(at);
        // Something left open is only noticed on the line after it, or much later.
        let near = [line, line.saturating_sub(1)].into_iter().filter(|&line| line < self.lines.len());
        let own_lines = near.clone().filter(|&line| !self.lines[line].continues());
        let unclosed = (0..line).find(|&line| self.is_unclosed(line));
        let outer = near.flat_map(|line| std::iter::successors(Some(self.head(line)), |&line| self.parent(line)));
        let mut outer: Vec<usize> = outer.collect();
        outer.sort_by_key(|&line| (self.statement(line).len(), line));
        outer.dedup();
        let closed = unclosed.into_iter().filter_map(|line| self.with_closing_brace(line));
        let blanked = |line| self.blanked(self.statement(line));
        let unbalanced = outer.iter().copied().find(|&line| self.has_unbalanced_frame(line));
        let suspects = self.left_open_before(line).into_iter().chain(unbalanced);
        closed.chain(suspects.chain(own_lines).chain(unclosed).chain(outer).map(blanked))
    }

    /// The statement before the one that `line` starts, if it opens more brackets than it closes.
    fn left_open_before(&self, line: usize) -> Option<usize> {
        let indentation = self.lines.get(line).filter(|it| !it.continues())?.indentation;
        let before = self.lines[..line].iter().rposition(|it| it.indentation <= indentation && !it.continues())?;
        let is_sibling = self.lines[before].indentation == indentation;
        (is_sibling && open_brackets(&self.text[self.statement(before)]) > 0).then_some(before)
    }

    /// Whether a statement's outermost lines open more brackets than they close, or fewer. Then the
    /// fault is there, though the parser only stumbles in the body.
    fn has_unbalanced_frame(&self, head: usize) -> bool {
        let end = self.statement(head).end;
        let lines = self.lines[head..].iter().take_while(|line| line.start < end);
        let frame = lines.filter(|line| line.indentation == self.lines[head].indentation);
        frame.clone().count() > 1 && frame.map(|line| open_brackets(line.code)).sum::<i32>() != 0
    }

    /// The line that starts the statement which `line` closes or starts.
    fn head(&self, line: usize) -> usize {
        let indentation = self.lines[line].indentation;
        self.lines[..=line].iter().rposition(|it| it.indentation <= indentation && !it.continues()).unwrap_or(line)
    }

    fn parent(&self, line: usize) -> Option<usize> {
        let indentation = self.lines[line].indentation;
        Some(self.head(self.lines[..line].iter().rposition(|it| it.indentation < indentation)?))
    }

    fn statement(&self, head: usize) -> Range<usize> {
        let first = &self.lines[head];
        let belongs = |line: &&Line<'_>| {
            line.indentation > first.indentation || (line.indentation == first.indentation && line.continues())
        };
        first.start..self.lines[head + 1..].iter().take_while(belongs).last().unwrap_or(first).end()
    }

    fn after_body(&self, head: usize) -> usize {
        let body = self.lines[head + 1..].iter().take_while(|line| line.indentation > self.lines[head].indentation);
        head + 1 + body.count()
    }

    fn is_unclosed(&self, head: usize) -> bool {
        let line = &self.lines[head];
        line.code.ends_with('{') && {
            let after = self.after_body(head);
            let is_closer = |next: &Line<'_>| next.closes() && next.indentation == line.indentation;
            after > head + 1 && !self.lines.get(after).is_some_and(is_closer)
        }
    }

    fn with_closing_brace(&self, head: usize) -> Option<String> {
        let end = self.lines[self.after_body(head) - 1].end();
        Some([&self.text[..end], "}", self.text.get(end + 1..)?].concat())
    }

    fn blanked(&self, range: Range<usize>) -> String {
        let mut text = String::with_capacity(self.text.len());
        text.push_str(&self.text[..range.start]);
        text.extend(spaces(&self.text[range.clone()]));
        text.push_str(&self.text[range.end..]);
        text
    }

    /// The last resort: the top-level statements before the error, if those parse.
    fn sound_start(&self, at: usize, fatal_error: impl Fn(&str) -> Option<usize>) -> String {
        let is_top = |line: &&Line<'_>| line.start <= at && line.indentation == 0 && !line.continues();
        let mut starts = self.lines.iter().rev().filter(is_top).take(4).map(|line| &self.text[..line.start]);
        starts.find(|start| fatal_error(start).is_none()).unwrap_or_default().to_owned()
    }
}
