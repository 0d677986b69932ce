//! The distributions that a project asks for, in each of the files that may list them.

use toml::{Table, Value};

use super::split_path;
use crate::lang::Requirement;

const DEVELOPMENT_WORDS: [&str; 5] = ["dev", "test", "doc", "lint", "example"];

pub(super) fn package_of_list(path: &str) -> Option<&str> {
    let (folder, file) = split_path(path);
    match (split_path(folder), file.ends_with(".txt")) {
        ((outer, "requirements"), true) => Some(outer),
        (_, is_text) => {
            ((is_text && file.contains("requirements")) || matches!(file, "Pipfile" | "setup.py")).then_some(folder)
        }
    }
}

pub(super) fn read(path: &str, text: &str) -> Vec<Requirement> {
    let (folder, file) = split_path(path);
    let after = |key| text.split_once(key).map_or("", |(_, rest)| rest);
    let table = text.parse::<Table>().map(Value::Table).ok();
    let specifiers: Vec<&str> = match file {
        "pyproject.toml" | "Pipfile" => {
            let keys = ["project.dependencies", "tool.poetry.dependencies", "packages"];
            let at = |key: &str| key.split('.').try_fold(table.as_ref()?, |value, part| value.get(part));
            keys.into_iter().filter_map(at).flat_map(listed).collect()
        }
        "setup.py" => {
            let list = after("install_requires").trim_start_matches(['=', ' ']).strip_prefix('[').unwrap_or_default();
            // An extra's bracket is inside quotes, where the parts have odd numbers.
            let parts =
                list.split(['"', '\'']).enumerate().take_while(|(index, it)| index % 2 == 1 || !it.contains(']'));
            parts.skip(1).step_by(2).map(|(_, specifier)| specifier).collect()
        }
        "setup.cfg" => after("install_requires").lines().skip(1).take_while(|it| it.starts_with([' ', '\t'])).collect(),
        _ => direct_lines(text),
    };
    let names = [file, split_path(folder).1];
    let is_for_development = file.ends_with(".txt")
        && DEVELOPMENT_WORDS.iter().any(|word| {
            names
                .iter()
                .any(|it| it.starts_with(word) || it.contains(&format!("-{word}")) || it.contains(&format!("_{word}")))
        });
    let name = |specifier: &str| {
        let name = specifier.trim().split(|it: char| !it.is_alphanumeric() && !"-_.".contains(it)).next()?;
        name.starts_with(char::is_alphanumeric).then(|| Requirement::new(&name.replace('_', "-"), is_for_development))
    };
    specifiers.into_iter().filter_map(name).collect()
}

/// A compiled list says under each line what has asked for it: another file, or other distributions.
fn direct_lines(text: &str) -> Vec<&str> {
    let lines: Vec<&str> = text.lines().collect();
    let entries = lines.chunk_by(|_, next| next.starts_with([' ', '\t']));
    let is_direct = |entry: &&[&str]| {
        let says = |words: &[&str]| entry.iter().any(|line| words.iter().any(|word| line.contains(word)));
        !says(&["# via"]) || says(&[" -r ", ".toml)", ".py)", ".cfg)"])
    };
    entries.filter(is_direct).map(|entry| entry[0]).collect()
}

fn listed(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        Value::Table(table) => table.keys().map(String::as_str).collect(),
        _ => Vec::new(),
    }
}
