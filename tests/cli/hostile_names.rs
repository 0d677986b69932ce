//! A file's name stays text in a runner's log, in Markdown and among printed arguments.
#![cfg(unix)]

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::samples::INJECTION;
use crate::support::{Project, Run};

const NAMES: [&str; 5] =
    ["::error::MARK", "a\n::error::MARK", "a##[error]MARK", "`[MARK](x)|<b>@MARK", "a`\n\n# MARK *MARK*"];

/// Under each name: a finding, a partial file, a test, a broken manifest and an ignored file.
fn project() -> Project {
    let project = Project::new("# --- .gitignore\n*.out.py\n# --- core.py\ndef run(): pass").committed();
    for name in NAMES {
        project.write(&format!("{name}.py"), format!("import core\n{INJECTION}    core.run()  # ##[error]MARK\n"));
        project.write(&format!("{name}_test.py"), "import core\ndef test_it():\n    core.run()\n");
        project.write(&format!("{name}/package.json"), "{");
        project.write(&format!("{name}.js"), "(");
        project.write(&format!("{name}.out.py"), "");
    }
    project.write(
        ".pairofcleats.json",
        serde_json::json!({ "indexing": { "exclude": NAMES.map(|it| format!("{it}.no")) } }).to_string(),
    );
    project
}

const REPORTS: [&str; 4] =
    ["risk list --category xss --fail-on low", "risk list", "impact core.run", "suggest-tests core.run"];

#[test]
fn no_line_of_a_log_is_a_workflow_command() {
    let project = project();
    let formats = REPORTS.iter().flat_map(|report| ["text", "md", "json"].map(|it| format!("{report} --format {it}")));
    let others = [
        "index status",
        "index build --full",
        "search view",
        "suggest-tests core.run --args",
        "risk explain nothing.py:1",
    ];
    for words in formats.chain(others.map(str::to_owned)) {
        let run = project.run(&words);
        let log = run.stdout + &run.stderr;
        assert!(log.contains("MARK"), "{words}");
        let command = log.lines().find(|line| line.trim_start().starts_with("::") || line.contains("##["));
        assert_eq!(command, None, "{words}");
    }
}

#[test]
fn in_markdown_a_name_is_only_ever_code() {
    let project = project();
    for report in REPORTS {
        let markdown = project.run(&format!("{report} --format md")).stdout;
        assert!(markdown.contains("MARK"), "{report}");
        let mut is_in_block = false;
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(tag) => is_in_block = matches!(tag, Tag::CodeBlock(_)),
                Event::Text(text) => assert!(is_in_block || !text.contains("MARK"), "{text} in {markdown}"),
                Event::Html(html) | Event::InlineHtml(html) => assert!(!html.contains("<b>"), "{html}"),
                _ => {}
            }
        }
    }
}

#[test]
fn printed_arguments_reach_the_runner_as_they_are() {
    let project = Project::new("# --- core.py\ndef run(): pass");
    let names = ["##[a]_test.py", "$(x) 'y'\t\"z\"_test.py", "::a::_test.py"];
    names.iter().for_each(|name| project.write(name, "import core\ndef test_it():\n    core.run()\n"));
    let run = Run::of(&mut project.shell(r#""$0" suggest-tests core.run --args | xargs printf '%s\n'"#)).exits(0);
    assert_eq!(run.stdout.lines().collect::<Vec<_>>(), names);
}
