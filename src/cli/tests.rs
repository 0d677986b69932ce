//! The help and the manual against the real command line.

use clap::{Arg, Args};

use super::*;

const PROGRAM: &str = "pairofcleats ";
const REFERENCE_PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
const GENERATED_FROM_HERE: &str = "<!-- The rest is the help: `UPDATE_DOCS=1 cargo test --lib cli` rewrites it. -->\n";

/// Every command that does something, with the words that call it.
fn commands() -> Vec<(String, clap::Command)> {
    fn under(words: String, command: &clap::Command) -> Vec<(String, clap::Command)> {
        if !command.has_subcommands() {
            return vec![(words, command.clone())];
        }
        command.get_subcommands().flat_map(|inner| under(format!("{words} {}", inner.get_name()), inner)).collect()
    }
    under(PROGRAM.trim().to_owned(), &Arguments::command())
}

/// The words of each call in some lines of shell. Two spaces end a call, since a description follows them.
fn calls_in(script: &str) -> Vec<Vec<String>> {
    let script = script.split("\\\n").map(str::trim_start).collect::<String>();
    let starts = script.match_indices(PROGRAM).map(|(at, _)| script.split_at(at));
    let calls = starts.filter(|(before, _)| before.trim_end_matches(' ').ends_with(['\n', '$', '(', '|', '&']));
    calls.map(|(_, rest)| words_of(rest.split("  ").next().unwrap())).collect()
}

fn words_of(call: &str) -> Vec<String> {
    let (mut words, mut quote) = (vec![String::new()], None);
    for character in call.chars() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None, '\'' | '"') => quote = Some(character),
            (None, ' ') => words.push(String::new()),
            (None, '#') if words.last().is_some_and(String::is_empty) => break,
            (None, '\n' | '|' | '>' | '<' | ')' | ';' | '&') => break,
            _ => words.last_mut().unwrap().push(character),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

fn refusals(calls: &[Vec<String>]) -> Vec<String> {
    let refusal =
        |words| with_aliases(Arguments::command()).try_get_matches_from(words).err().filter(clap::Error::use_stderr);
    calls.iter().filter_map(|words| Some(format!("{}: {}", words.join(" "), refusal(words)?))).collect()
}

fn page(path: &str) -> String {
    fs_err::read_to_string(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

#[test]
fn no_two_flags_share_a_name() {
    with_aliases(Arguments::command()).debug_assert();
}

#[test]
fn every_command_has_examples_that_parse() {
    let mut calls = calls_in(EXAMPLES);
    for (words, command) in commands() {
        let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        assert!(examples.contains(&words), "`{words} --help` has no example");
        calls.extend(calls_in(&examples));
    }
    assert!(calls.len() > commands().len());
    assert_eq!(refusals(&calls), Vec::<String>::new());
}

#[test]
fn every_call_in_the_manual_parses() {
    let docs = fs_err::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    let docs = docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    let pages: String =
        docs.chain(["README.md".to_owned()]).filter(|path| path.ends_with(".md")).map(|path| page(&path)).collect();
    let calls: Vec<_> = pages.split("```").filter(|block| block.starts_with("sh\n")).flat_map(calls_in).collect();
    assert!(!calls.is_empty());
    assert_eq!(refusals(&calls), Vec::<String>::new());
}

fn flag_table<'a>(flags: impl Iterator<Item = &'a Arg>) -> String {
    let rows = flags.filter(|flag| !flag.is_hide_set()).map(|flag| {
        let choices = flag.get_possible_values();
        let choices: Vec<_> =
            choices.iter().filter(|choice| !choice.is_hide_set()).map(|choice| choice.get_name()).collect();
        let named = flag.get_value_names().map(|names| names[0].to_string()).unwrap_or_default();
        let value = if choices.is_empty() { named } else { choices.join("\\|") };
        let value = flag.get_action().takes_values().then_some(value);
        let usage: Vec<_> = flag.get_long().map(|name| format!("--{name}")).into_iter().chain(value).collect();
        let default = flag.get_default_values().first().map(|value| format!(" [default: {}]", value.display()));
        let help = flag.get_help().unwrap_or_else(|| panic!("{usage:?} has no help")).to_string();
        let help = help.replace('|', "\\|").replace("<repo>", "REPO") + &default.unwrap_or_default();
        format!("| `{}` | {help} |\n", usage.join(" "))
    });
    let rows: String = rows.collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
}

fn reference() -> String {
    let freshness = FreshnessFlags::augment_args(clap::Command::new("freshness"));
    let is_about_freshness = |flag: &&Arg| freshness.get_arguments().any(|shared| shared.get_id() == flag.get_id());
    let mut text = format!("\n## Flags of every command\n{}", flag_table(Arguments::command().get_arguments()));
    text += &format!("\n## Freshness flags\n{}", flag_table(freshness.get_arguments()));
    for (words, command) in commands() {
        let (shared, own): (Vec<_>, Vec<_>) = command.get_arguments().partition(is_about_freshness);
        let note = if shared.is_empty() { "" } else { " It takes the [freshness flags](#freshness-flags)." };
        let (name, about) = (&words[PROGRAM.len()..], command.get_about().unwrap());
        text += &format!("\n## `{name}`\n\n{about}.{note}\n{}", flag_table(own.into_iter()));
    }
    text
}

#[test]
fn the_reference_matches_the_help() {
    let written = fs_err::read_to_string(REFERENCE_PAGE).unwrap().replace("\r\n", "\n");
    let expected = [written.split_once(GENERATED_FROM_HERE).unwrap().0, GENERATED_FROM_HERE, &reference()].concat();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs_err::write(REFERENCE_PAGE, expected).unwrap();
    } else {
        assert!(written == expected, "docs/commands.md is out of date; run `UPDATE_DOCS=1 cargo test --lib cli`");
    }
}
