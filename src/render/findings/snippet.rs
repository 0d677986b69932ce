//! Lays marks over lines of source, as a compiler's message does.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Snippet};

use crate::Location;
use crate::query::findings::Excerpts;
use crate::render::escape;

pub(super) struct Mark<'a> {
    pub at: &'a Location,
    pub label: String,
    pub is_primary: bool,
}

/// A snippet for each run of marks that goes down one chunk, so that reading order is the data's order.
pub(super) fn snippets<'a>(excerpts: &Excerpts, marks: &[Mark<'_>]) -> Vec<Snippet<'a, Annotation<'a>>> {
    let continues = |above: &Mark<'_>, below: &Mark<'_>| {
        above.at.symbol_id == below.at.symbol_id && above.at.region.start_line <= below.at.region.start_line
    };
    marks.chunk_by(continues).map(|run| snippet(excerpts, run)).collect()
}

/// Lines that the index did not keep stay empty. They lie far from any mark, and so are folded away.
fn snippet<'a>(excerpts: &Excerpts, run: &[Mark<'_>]) -> Snippet<'a, Annotation<'a>> {
    let (file, first) = (&run[0].at.file, run[0].at.region.start_line);
    let (mut source, mut annotations) = (String::new(), Vec::new());
    let mut marks = run.iter().peekable();
    for number in first..=run[run.len() - 1].at.region.start_line {
        let line = excerpts.line(file, number).unwrap_or_default();
        while let Some(mark) = marks.next_if(|mark| mark.at.region.start_line == number) {
            let Range { start, end } = bytes_on_first_line(line, mark.at);
            let kind = if mark.is_primary { AnnotationKind::Primary } else { AnnotationKind::Context };
            annotations.push(kind.span(source.len() + start..source.len() + end).label(escape::terminal(&mark.label)));
        }
        source.extend(line.chars().map(escape::one_for_one));
        source.push('\n');
    }
    // As many bytes and columns as before, so that the marks stay in place.
    let source = source.replace(escape::OLD_COMMAND_START, "# [");
    Snippet::source(source).path(escape::terminal(file)).line_start(first as usize).annotations(annotations)
}

/// In the line as it is after [`escape::one_for_one`].
fn bytes_on_first_line(line: &str, at: &Location) -> Range<usize> {
    let offset = |column: u32| -> usize {
        line.chars().take(column.saturating_sub(1) as usize).map(|shown| escape::one_for_one(shown).len_utf8()).sum()
    };
    let end = if at.region.end_line == at.region.start_line { at.region.end_col } else { u32::MAX };
    offset(at.region.start_col)..offset(end)
}
