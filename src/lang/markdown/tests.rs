use std::collections::BTreeMap;

use super::*;
use crate::ir::{DefinitionRef, LineIndex, Program, SourceFile};
use crate::lang::{PROSE, semantics};
use crate::link::{self, ReferenceKind};

fn lower(text: &str) -> FileFacts {
    let facts = Markdown.lower("a.md", text).unwrap();
    assert_eq!(facts.broken_laws(), Vec::<String>::new());
    facts
}

/// The edges out of the first file. Files are given in order of path.
fn edges(files: &[(&str, &str)]) -> Vec<String> {
    let source = |&(path, text): &(&str, &str)| SourceFile {
        path: path.to_owned(),
        language_id: FAMILY,
        family: FAMILY,
        is_test: false,
        facts: lower(text),
    };
    let program = Program::new(files.iter().map(source).collect(), []);
    let workspace = Workspace { program: &program, manifests: &BTreeMap::new() };
    let links = link::link(&program, &semantics(PROSE, workspace, &mut Vec::new()), 1);
    let symbol = |at: DefinitionRef| {
        format!("{}#{}", program.files[at.file].path, &program.facts(at.file).names[program[at].symbol])
    };
    let references = links.files.rows()[0].references.iter();
    references
        .inspect(|reference| assert_eq!(reference.kind, ReferenceKind::Usage))
        .map(|reference| reference.to.map_or("unresolved".to_owned(), symbol))
        .collect()
}

#[test]
fn a_section_ends_at_the_next_heading_of_its_level() {
    let facts = lower("---\ntitle: x\n---\n# Guide\n## Use `it`\n```\n# code\n```\n## Use `it`\n\nEnd\n===\n#\n");
    let lines = LineIndex::new(&facts.text);
    let sections = facts.definitions.rows()[1..].iter();
    let found: Vec<_> =
        sections.map(|it| (&facts.names[it.symbol], lines.line(it.span.start), lines.line(it.span.end - 1))).collect();
    let expected =
        [("Guide", 4, 10), ("Guide.Use it", 5, 8), ("Guide.Use it~2", 9, 10), ("End", 11, 12), ("<untitled>", 13, 13)];
    assert_eq!(found, expected);
}

#[test]
fn a_link_reaches_the_section_that_its_anchor_names() {
    let links = "# Top\n[a](b.md#whats-new) [b](b.md#whats-new-1) [c][ref] [d](b.md#old) \n# Next\n[e](#top) [f](b.md#%C3%A9t%C3%A9)\n\n\
                 [ref]: b.md#own\n";
    let page = "# What's new?\n# What's new?\n# Named {#own}\n<a name=\"old\"></a>\n\n# Moved\n# Été\n";
    let expected = ["b.md#What's new?", "b.md#What's new?~2", "b.md#Named", "b.md#Moved", "a.md#Top", "b.md#Été"];
    assert_eq!(edges(&[("a.md", links), ("b.md", page)]), expected);
}

#[test]
fn paths_resolve_as_a_browser_would() {
    let links = "[a](../b%20c.md?plain=1) [b](/docs/) <a href='../docs/page'>c</a> [d](gone.md) [e](../../b%20c.md)\n\
                 [f](https://example.com/a.md) <me@example.com> ![g](a.png) `[h](../docs/)`";
    let found = edges(&[("a/a.md", links), ("b c.md", ""), ("docs/README.md", ""), ("docs/page.md", "")]);
    let expected = ["b c.md#<module>", "docs/README.md#<module>", "docs/page.md#<module>", "unresolved", "unresolved"];
    assert_eq!(found, expected);
}

#[test]
fn a_broken_anchor_is_recorded_and_still_reaches_its_page() {
    let mut found = edges(&[("a.md", "[a](b.md#gone)"), ("b.md", "# Here")]);
    found.sort();
    assert_eq!(found, ["b.md#<module>", "unresolved"]);
}
