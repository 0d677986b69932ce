//! Source text for reports. It comes from the tree, and only from files that still are as they were indexed.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use crate::graph::{Graph, hash_text};
use crate::ir::FileId;
use crate::{Result, text};

const MAX_EXCERPT_BYTES: usize = 200;
/// Lines kept above the line of interest when a snippet cannot start at the top.
const LEADING_LINES: u32 = 3;

/// Consecutive lines of a file.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Snippet {
    /// The number of the first line.
    pub start_line: u32,
    /// The lines, joined by `\n`.
    pub text: String,
    /// Whether part of the chunk did not fit.
    pub truncated: bool,
}

pub(super) struct SourceText {
    text: String,
    /// Where each line starts, and then where the text ends.
    starts: Vec<usize>,
}

impl SourceText {
    pub(super) fn new(text: String) -> Self {
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text };
        let mut starts: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).collect();
        starts.insert(0, 0);
        starts.push(text.len());
        Self { text, starts }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// Both ends count from 1 and are included.
    pub(super) fn lines(&self, first: u32, last: u32) -> &str {
        let start_of = |index: u32| self.starts.get(index as usize).copied().unwrap_or(self.text.len());
        let lines = self.text.get(start_of(first.saturating_sub(1))..start_of(last)).unwrap_or_default();
        lines.strip_suffix('\n').unwrap_or(lines)
    }

    pub(super) fn line_at(&self, offset: usize) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32
    }

    /// In order.
    pub(super) fn lines_with_word(&self, word: &str) -> Vec<u32> {
        let is_in_word = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$');
        let is_whole = |&at: &usize| {
            !self.text[..at].ends_with(is_in_word) && !self.text[at + word.len()..].starts_with(is_in_word)
        };
        let found = memchr::memmem::find_iter(self.text.as_bytes(), word).filter(|_| !word.is_empty()).filter(is_whole);
        found.map(|at| self.line_at(at)).collect()
    }

    /// Strings such as `"app.urls"`, each after its line, in order.
    pub(super) fn quoted_dotted_names(&self) -> impl Iterator<Item = (u32, &str)> {
        memchr::memchr2_iter(b'"', b'\'', self.text.as_bytes()).filter_map(|quote| {
            let rest = &self.text[quote + 1..];
            let (name, after) =
                rest.split_at(rest.find(|letter: char| !letter.is_alphanumeric() && !"_.".contains(letter))?);
            let is_wanted = name.contains('.') && after.starts_with(&self.text[quote..=quote]);
            is_wanted.then(|| (self.line_at(quote), name))
        })
    }

    /// What stands between two like quotes on one line, each after its line and the text before it there.
    pub(super) fn strings(&self) -> impl Iterator<Item = (u32, &str, &str)> {
        (1..).zip(self.text.lines()).flat_map(|(number, line)| {
            let mut at = 0;
            std::iter::from_fn(move || {
                loop {
                    let open = at + memchr::memchr3(b'"', b'\'', b'`', &line.as_bytes()[at..])?;
                    at = open + 1;
                    if let Some(length) = memchr::memchr(line.as_bytes()[open], &line.as_bytes()[at..]) {
                        at += length + 1;
                        return Some((number, &line[..open], &line[open + 1..at - 1]));
                    }
                }
            })
        })
    }

    /// Whether a line starts as a comment does in any language.
    pub(super) fn is_comment(&self, line: u32) -> bool {
        let text = self.lines(line, line).trim_start();
        ["//", "/*", "* ", "# "].iter().any(|opener| text.starts_with(opener))
    }

    /// One line without its indentation, cut short.
    pub(super) fn excerpt(&self, line: u32) -> String {
        let text = self.lines(line, line).trim();
        text[..text.floor_char_boundary(MAX_EXCERPT_BYTES)].to_owned()
    }

    /// As many of the lines as fit, `focus` among them.
    pub(super) fn snippet(&self, first: u32, last: u32, focus: u32, max_bytes: usize) -> Snippet {
        let focus = focus.clamp(first, last.max(first));
        let mut starts = [first, focus.saturating_sub(LEADING_LINES).max(first)].into_iter();
        let start_line = starts.find(|&start| self.lines(start, focus).len() <= max_bytes).unwrap_or(focus);
        let rest = self.lines(start_line, last);
        let mut end = rest.floor_char_boundary(max_bytes);
        if end < rest.len() && !rest[end..].starts_with('\n') {
            end = rest[..end].rfind('\n').unwrap_or(end);
        }
        Snippet { start_line, text: rest[..end].to_owned(), truncated: start_line > first || end < rest.len() }
    }
}

pub(super) struct Sources<'a> {
    root: &'a Path,
    read: RefCell<FxHashMap<FileId, Option<Rc<SourceText>>>>,
}

impl<'a> Sources<'a> {
    pub(super) fn new(root: &'a Path) -> Self {
        Self { root, read: RefCell::default() }
    }

    /// Nothing, if the file is gone or has changed.
    pub(super) fn get(&self, graph: &Graph, file: FileId) -> Result<Option<Rc<SourceText>>> {
        let source = self.peek(graph, file)?;
        self.read.borrow_mut().insert(file, source.clone());
        Ok(source)
    }

    /// The same, but the text is not kept, for a pass over all files.
    pub(super) fn peek(&self, graph: &Graph, file: FileId) -> Result<Option<Rc<SourceText>>> {
        if let Some(known) = self.read.borrow().get(&file) {
            return Ok(known.clone());
        }
        let (path, indexed_hash) = (self.root.join(graph.path(file)?), graph.file(file)?.text_hash);
        let text = path.is_file().then(|| text::read(&path).ok()).flatten();
        let source = text.filter(|text| hash_text(text) == indexed_hash).map(|text| Rc::new(SourceText::new(text)));
        if source.is_none() {
            self.read.borrow_mut().insert(file, None);
        }
        Ok(source)
    }

    /// Says so if some source was asked for and could not be given.
    pub(super) fn warning(&self) -> Option<String> {
        let missing = self.read.borrow().values().filter(|text| text.is_none()).count();
        (missing > 0).then(|| format!("no source is shown for {missing} file(s) that changed after they were indexed"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snippet_fits_its_limit_and_holds_the_line_of_interest() {
        let source = SourceText::new("one\r\ntwo\rthree\nfour\nfive\nsix\nsévén".to_owned());
        let snippet = |focus, max_bytes| {
            let Snippet { start_line, text, truncated } = source.snippet(1, 7, focus, max_bytes);
            (start_line, text, truncated)
        };
        assert_eq!(snippet(7, 99), (1, "one\ntwo\nthree\nfour\nfive\nsix\nsévén".into(), false));
        assert_eq!(snippet(1, 9), (1, "one\ntwo".into(), true));
        assert_eq!(snippet(6, 19), (3, "three\nfour\nfive\nsix".into(), true));
        assert_eq!(snippet(7, 2), (7, "s".into(), true));
    }
}
