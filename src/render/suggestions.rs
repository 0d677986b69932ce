//! The tests to run, for people and for runners.

use super::escape::{self, code_block, code_cell, code_span};
use super::listing::{bounded, document, table_head, table_row};
use super::style::{CAUTION, FAINT, PLACE, STRONG, counted, paint};
use super::tree;
use crate::{Direction, Invocation, SuggestedTest, TestCommand, TestSelection, TestsReport};

const MAX_NAMED_CASES: usize = 3;
const MAX_ROWS: usize = 30;
/// A longer command is better made with `--script`.
const MAX_COMMAND_BYTES: usize = 1000;

pub(super) fn headline(selection: &TestSelection) -> String {
    let unlisted =
        selection.truncation.iter().find(|record| record.cap == "maxTests").and_then(|record| record.omitted);
    let count = selection.tests.len() + unlisted.unwrap_or(0) as usize;
    let total = counted(selection.total_files, "test file");
    let listed = unlisted.map(|_| format!(" The first {} are listed.", selection.tests.len())).unwrap_or_default();
    match selection {
        TestSelection { total_files: 0, .. } => "The index has no test files.".to_owned(),
        TestSelection { run_all: true, .. } => {
            format!("Run the whole suite. {count} of {total} may be affected by what is known.{listed}")
        }
        _ if count == 0 && !selection.commands.is_empty() => format!("Run the doctests, and none of {total}."),
        _ if count == 0 => format!("No test is known to be affected, of {total}."),
        _ => format!("Run {count} of {total}.{listed}"),
    }
}

/// As a shell reads it at the repo's root.
fn invocation_line(invocation: &Invocation) -> String {
    // A shell takes `:` at the start of any word but the first.
    let quote = |word: &String| match word.strip_prefix(':') {
        Some(rest) => format!(":{}", escape::shell(rest)),
        None => escape::shell(word),
    };
    let line = invocation.words.iter().map(quote).collect::<Vec<_>>().join(" ");
    match invocation.folder.as_str() {
        "." => line,
        folder if folder.starts_with('-') => format!("(cd {} && {line})", escape::shell(&format!("./{folder}"))),
        folder => format!("(cd {} && {line})", escape::shell(folder)),
    }
}

fn command_lines(selection: &TestSelection) -> impl Iterator<Item = String> {
    let invocations = selection.commands.iter().filter(|_| !selection.run_all).flat_map(|it| &it.invocations);
    let lines = Vec::from_iter(invocations.map(invocation_line));
    let is_short = lines.iter().map(String::len).sum::<usize>() <= MAX_COMMAND_BYTES;
    if is_short { lines } else { vec!["pairofcleats suggest-tests ... --script > tests.sh && sh tests.sh".to_owned()] }
        .into_iter()
}

/// Runs every command, and fails if one did.
pub(crate) fn script<'a>(commands: impl Iterator<Item = &'a TestCommand>) -> String {
    let lines = commands.flat_map(|command| &command.invocations).map(|it| invocation_line(it) + " || failed=1\n");
    format!("failed=0\n{}exit $failed\n", String::from_iter(lines))
}

/// What the selection does not cover, a sentence for each kind.
fn omissions(selection: &TestSelection, code: impl Fn(&str) -> String) -> Vec<String> {
    let sentence = |start: &str, names: &[String]| {
        let named = names.iter().take(MAX_NAMED_CASES).map(|id| code(&tree::shortened(id)));
        let more = names.len().checked_sub(MAX_NAMED_CASES).filter(|&more| more > 0);
        let list = Vec::from_iter(named.chain(more.map(|more| format!("and {more} more")))).join(", ");
        (!list.is_empty()).then(|| format!("{start} {list}."))
    };
    let untested = sentence("No test is known to reach", &selection.untested);
    untested.into_iter().chain(sentence("No runner's config collects", &selection.left_out)).collect()
}

/// One word a line, quoted as `xargs` and a shell read it.
pub(crate) fn arguments(command: &TestCommand) -> String {
    command.arguments.iter().map(|word| escape::shell(word) + "\n").collect()
}

fn extent(test: &SuggestedTest) -> String {
    let groups = test.cases.iter().filter(|case| case.is_group).count();
    match (test.cases.len() - groups, groups) {
        _ if test.whole_file => "the whole file".to_owned(),
        (cases, 0) => counted(cases, "case"),
        (0, groups) => format!("{} of cases", counted(groups, "group")),
        (cases, groups) => format!("{} and {}", counted(cases, "case"), counted(groups, "group")),
    }
}

/// `seed ← helper ← test_it`.
fn chain(test: &SuggestedTest) -> String {
    if let Some(reason) = &test.reason {
        return reason.clone();
    }
    let first = test.path.first().map_or("changed itself", |hop| hop.from.label());
    [first].into_iter().chain(test.path.iter().map(|hop| hop.to.label())).collect::<Vec<_>>().join(" ← ")
}

/// `explains` gives every case, and each hop with its evidence.
pub(crate) fn text(report: &TestsReport, explains: bool) -> String {
    let mut lines = brief(&report.selection, 0);
    for test in &report.selection.tests {
        lines.push(String::new());
        lines.push(format!("{:.2}  {}  {}", test.score, paint(PLACE, &test.file), paint(FAINT, extent(test))));
        let named = if explains { test.cases.len() } else { MAX_NAMED_CASES };
        lines.extend(test.cases.iter().take(named).map(|case| format!("      {}", paint(STRONG, &case.name))));
        lines.extend(
            test.cases.len().checked_sub(named).filter(|&more| more > 0).map(|more| format!("      and {more} more")),
        );
        match test.path.first() {
            Some(first) if explains => {
                lines.push(format!("      {}", paint(FAINT, format!("because {} is", first.from.label()))));
                lines.extend(
                    test.path.iter().map(|hop| format!("        {}", tree::hop_line(hop, Direction::Downstream))),
                );
            }
            _ => lines.push(format!("      {}", paint(FAINT, chain(test)))),
        }
    }
    lines.extend(command_lines(&report.selection).flat_map(|line| [String::new(), line]));
    lines.join("\n")
}

/// The verdict, and the first files.
pub(super) fn brief(selection: &TestSelection, max_files: usize) -> Vec<String> {
    let mut lines = vec![paint(STRONG, headline(selection))];
    lines.extend(selection.reasons.iter().map(|reason| paint(CAUTION, format!("  {reason}"))));
    lines.extend(omissions(selection, str::to_owned).iter().map(|line| paint(CAUTION, format!("  {line}"))));
    let files = selection.tests.iter().take(max_files);
    lines.extend(files.map(|test| format!("  {}  {}", paint(PLACE, &test.file), paint(FAINT, extent(test)))));
    if let (1.., more @ 1..) = (max_files, selection.tests.len().saturating_sub(max_files)) {
        lines.push(format!("  and {more} more, which `pairofcleats suggest-tests` lists"));
    }
    lines
}

pub(crate) fn markdown(report: &TestsReport) -> String {
    document(
        ["## Tests to run".to_owned()]
            .into_iter()
            .chain(verdict(&report.selection))
            .chain([details(&report.selection)]),
    )
}

/// Sentences in Markdown.
pub(super) fn verdict(selection: &TestSelection) -> impl Iterator<Item = String> {
    [headline(selection)].into_iter().chain(omissions(selection, code_span))
}

pub(super) fn details(selection: &TestSelection) -> String {
    let reasons =
        bounded(selection.reasons.iter().take(5).map(|reason| format!("- {}", code_span(&tree::shortened(reason)))), 5);
    let row = |test: &SuggestedTest| table_row(&[code_cell(&test.file), extent(test), code_cell(&chain(test))]);
    let table =
        format!("{}\n{}", table_head(&["File", "Affected", "Why"]), bounded(selection.tests.iter().map(row), MAX_ROWS));
    let commands = command_lines(selection).collect::<Vec<_>>().join("\n");
    let table = (!selection.tests.is_empty()).then_some(table);
    let commands = (!commands.is_empty()).then(|| code_block("sh", &commands));
    document([reasons].into_iter().chain(table).chain(commands)).trim_end().to_owned()
}
