//! Byte spans, and the lines and columns that they are written out as.

use std::sync::OnceLock;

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

/// Counting every column from the start of a very long line would be quadratic.
const BYTES_PER_CHECKPOINT: usize = 1024;

/// Lines end at `\n`, `\r\n` or a lone `\r`.
pub(crate) struct LineIndex<'a> {
    text: &'a str,
    starts: Vec<u32>,
    is_ascii: bool,
    /// The code points before each multiple of [`BYTES_PER_CHECKPOINT`].
    checkpoints: OnceLock<Vec<usize>>,
}

impl<'a> LineIndex<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
        let starts = std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect();
        Self { text, starts, is_ascii: text.is_ascii(), checkpoints: OnceLock::new() }
    }

    pub(crate) fn line(&self, offset: u32) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32
    }

    /// That of the last character, so that a final line ending adds no line.
    pub(crate) fn last_line(&self, span: Span) -> u32 {
        self.line(span.end.saturating_sub(1).max(span.start))
    }

    pub(crate) fn position(&self, offset: u32) -> Position {
        let line = self.line(offset);
        let (start, offset) = (self.starts[line as usize - 1] as usize, offset as usize);
        let width = match offset - start {
            bytes if self.is_ascii => bytes,
            ..BYTES_PER_CHECKPOINT => code_points(&self.text.as_bytes()[start..offset]),
            _ => self.code_points_before(offset) - self.code_points_before(start),
        };
        Position { line, column: width as u32 + 1 }
    }

    fn code_points_before(&self, offset: usize) -> usize {
        let bytes = self.text.as_bytes();
        let checkpoints = self.checkpoints.get_or_init(|| {
            let totals = bytes.chunks(BYTES_PER_CHECKPOINT).scan(0, |total, block| {
                *total += code_points(block);
                Some(*total)
            });
            std::iter::once(0).chain(totals).collect()
        });
        let block = offset / BYTES_PER_CHECKPOINT;
        checkpoints[block] + code_points(&bytes[block * BYTES_PER_CHECKPOINT..offset])
    }

    /// The text of a line without its ending, or nothing past the end of the file.
    pub(crate) fn line_text(&self, line: u32) -> Option<&'a str> {
        let start = *self.starts.get((line as usize).checked_sub(1)?)?;
        let end = self.starts.get(line as usize).copied().unwrap_or(self.text.len() as u32);
        Some(Span::new(start, end).of(self.text).trim_end_matches(['\r', '\n']))
    }
}

/// Every byte of UTF-8 starts one, except those of the form `10xxxxxx`.
fn code_points(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_right_all_along_a_long_line() {
        let text = format!("é\n{}", "a€é😀".repeat(500));
        let lines = LineIndex::new(&text);
        for (column, (offset, _)) in (1..).zip(text.char_indices().skip(2)) {
            assert_eq!(lines.position(offset as u32), Position { line: 2, column });
        }
    }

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
