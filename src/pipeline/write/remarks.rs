//! What the analysis has to say of one line, in the terms that rows use. None of it is stored.

use super::Locator;
use crate::ir::{Program, Span};
use crate::link::Links;
use crate::risk::{self, Rules};
use crate::store::rows::{ExcerptRow, LineRemarks, Region, RemarkRow};

/// Nothing, if the program has no such file or line.
pub(crate) fn line_remarks(
    program: &Program,
    links: &Links,
    rules: &Rules,
    path: &str,
    line: u32,
) -> Option<LineRemarks> {
    let (file, _) = program.files.iter().find(|(_, file)| file.path == path)?;
    let locator = Locator::new(program);
    locator.lines(file).line_text(line)?;
    let asked = Region { start_line: line, end_line: line, ..locator.region(file, Span::default()) };
    let mut excerpts: Vec<_> = ExcerptRow::of_region(path, locator.lines(file), asked).collect();
    let remarks = risk::explain_line(program, links, rules, file, line).into_iter().map(|remark| {
        let file = remark.chunk.file;
        let (path, region) = (locator.path(file), locator.region(file, remark.span));
        excerpts.extend(ExcerptRow::of_region(path, locator.lines(file), region));
        let symbol_id = locator.symbol_id(remark.chunk);
        RemarkRow { rule_id: remark.rule_id, symbol_id, file: path.to_owned(), region, message: remark.message }
    });
    Some(LineRemarks { remarks: remarks.collect(), excerpts })
}
