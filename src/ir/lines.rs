//! Byte spans, and the lines and columns that they are written out as.

use rkyv::{Archive, Deserialize, Serialize};

/// Byte offsets into a file's text; `end` is exclusive.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Archive, Serialize, Deserialize)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub(crate) const fn new(start: u32, end: u32) -> Self {
        Self { start, end }
    }

    pub(crate) fn contains(self, inner: Self) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }

    pub(crate) fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }
}

/// Both count from 1, and columns count code points.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    pub line: u32,
    pub column: u32,
}

/// Lines end at `\n`, `\r\n` or a lone `\r`.
pub(crate) struct LineIndex<'a> {
    text: &'a str,
    starts: Vec<u32>,
    is_ascii: bool,
}

impl<'a> LineIndex<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
        let starts = std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect();
        Self { text, starts, is_ascii: text.is_ascii() }
    }

    pub(crate) fn line(&self, offset: u32) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32
    }

    pub(crate) fn position(&self, offset: u32) -> Position {
        let line = self.line(offset);
        let before = Span::new(self.starts[line as usize - 1], offset).of(self.text);
        let width = if self.is_ascii { before.len() } else { before.chars().count() };
        Position { line, column: width as u32 + 1 }
    }

    /// The text of a line without its ending, or nothing past the end of the file.
    pub(crate) fn line_text(&self, line: u32) -> Option<&'a str> {
        let start = *self.starts.get((line as usize).checked_sub(1)?)?;
        let end = self.starts.get(line as usize).copied().unwrap_or(self.text.len() as u32);
        Some(Span::new(start, end).of(self.text).trim_end_matches(['\r', '\n']))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_ending_starts_a_line_and_columns_count_code_points() {
        let text = "a\r\né = b\rc\nd";
        let lines = LineIndex::new(text);
        let at = |needle| lines.position(text.find(needle).unwrap() as u32);
        assert_eq!(at('b'), Position { line: 2, column: 5 });
        assert_eq!(at('c'), Position { line: 3, column: 1 });
        assert_eq!(at('d'), Position { line: 4, column: 1 });
        assert_eq!(lines.line_text(1), Some("a"));
        assert_eq!(lines.line_text(5), None);
    }
}
