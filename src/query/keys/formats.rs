//! The keys of a config file.

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::Value;
use serde_norway::Value as Yaml;
use toml::de::DeTable;

use crate::query::conventions::split_path;

const MERGE_KEY: &str = "<<";

/// A key with a value that is no table.
pub(super) struct Entry {
    /// With those of the tables around it, joined by dots.
    pub name: String,
    pub line: u32,
    pub value: String,
}

#[derive(Clone, Copy)]
pub(super) enum Format {
    Json,
    Yaml,
    Toml,
    Env,
    Properties,
}

impl Format {
    pub(super) fn of(path: &str) -> Option<Self> {
        let name = split_path(path).1;
        match name.rsplit_once('.')?.1 {
            "json" | "jsonc" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            "toml" => Some(Self::Toml),
            "properties" => Some(Self::Properties),
            "env" => Some(Self::Env),
            _ => name.starts_with(".env.").then_some(Self::Env),
        }
    }

    /// Also whether all of the text could be parsed.
    pub(super) fn entries(self, text: &str) -> (Vec<Entry>, bool) {
        let text = &text.replace("\r\n", "\n").replace('\r', "\n");
        let mut reader = Reader { text, lines: text.lines().collect(), line: 0, entries: Vec::new() };
        let is_parsed = match self {
            Self::Json => {
                let parsed = jsonc_parser::parse_to_serde_value::<Value>(text, &jsonc_parser::ParseOptions::default());
                parsed.map(|document| reader.add_members("", &document, false)).is_ok()
            }
            Self::Yaml => reader.add_yaml(),
            Self::Toml => DeTable::parse(text).map(|table| reader.add_table("", table.get_ref())).is_ok(),
            Self::Env | Self::Properties => {
                reader.add_lines(matches!(self, Self::Properties));
                true
            }
        };
        (reader.entries, is_parsed || text.trim().is_empty())
    }
}

/// A scalar keeps its tag as a part of its value.
fn without_tags(value: Yaml) -> Value {
    let key_of = |key| match without_tags(key) {
        Value::String(key) => key,
        other => other.to_string(),
    };
    match value {
        Yaml::Mapping(table) => table.into_iter().map(|(key, value)| (key_of(key), without_tags(value))).collect(),
        Yaml::Sequence(items) => items.into_iter().map(without_tags).collect(),
        Yaml::Tagged(tagged) => match without_tags(tagged.value) {
            table @ Value::Object(_) => table,
            other => format!("{} {other}", tagged.tag).into(),
        },
        Yaml::Null => Value::Null,
        Yaml::Bool(value) => value.into(),
        Yaml::Number(number) => number.to_string().parse().unwrap_or_else(|_| number.to_string().into()),
        Yaml::String(text) => text.into(),
    }
}

/// The members that YAML's `<<` gives a table which lacks them.
fn merged_members<'a>(merged: &'a Value, found: &mut Vec<(&'a String, &'a Value)>) {
    merged.as_array().into_iter().flatten().for_each(|table| merged_members(table, found));
    found.extend(merged.as_object().into_iter().flatten().filter(|(key, _)| *key != MERGE_KEY));
    merged.get(MERGE_KEY).into_iter().for_each(|inner| merged_members(inner, found));
}

struct Reader<'a> {
    text: &'a str,
    lines: Vec<&'a str>,
    /// That of the last key, from 0.
    line: usize,
    entries: Vec<Entry>,
}

impl Reader<'_> {
    fn add_yaml(&mut self) -> bool {
        let text = self.text;
        let documents = || serde_norway::Deserializer::from_str(text);
        // The first way refuses a key that is set twice, and the second a tag.
        documents().zip(documents()).all(|(first, second)| {
            let document = Yaml::deserialize(first).map(without_tags).or_else(|_| Value::deserialize(second));
            document.map(|document| self.add_members("", &document, false)).is_ok()
        })
    }

    /// The parsers give no positions, but keep the keys' order, so each is looked for from the line of the one before.
    /// The keys that an alias brings in have its line.
    fn add_members(&mut self, prefix: &str, table: &Value, is_aliased: bool) {
        for (key, value) in table.as_object().into_iter().flatten() {
            if !is_aliased {
                self.line += self.lines.iter().skip(self.line).position(|line| has_key(line, key)).unwrap_or(0);
            }
            if key == MERGE_KEY {
                let (mut members, mut seen) = (Vec::new(), FxHashSet::default());
                merged_members(value, &mut members);
                members.retain(|&(key, _)| table.get(key).is_none() && seen.insert(key));
                members.into_iter().for_each(|(key, value)| self.add_member(prefix, key, value, true));
            } else {
                let after_key = self.lines.get(self.line).and_then(|line| line.split_once(':')).unwrap_or_default().1;
                self.add_member(prefix, key, value, is_aliased || after_key.trim_start().starts_with('*'));
            }
        }
    }

    fn add_member(&mut self, prefix: &str, key: &str, value: &Value, is_aliased: bool) {
        match value {
            Value::Object(_) => self.add_members(&format!("{prefix}{key}."), value, is_aliased),
            _ => self.add(format!("{prefix}{key}"), self.line, value.to_string()),
        }
    }

    fn add_table(&mut self, prefix: &str, table: &DeTable<'_>) {
        for (key, value) in table {
            let name = format!("{prefix}{}", key.get_ref());
            match value.get_ref().as_table() {
                Some(inner) => self.add_table(&format!("{name}."), inner),
                None => {
                    let line = memchr::memchr_iter(b'\n', &self.text.as_bytes()[..key.span().start]).count();
                    self.add(name, line, self.text.get(value.span()).unwrap_or_default().to_owned());
                }
            }
        }
    }

    /// A value goes on to its closing quote in a `.env` file, and past a backslash at its line's end in the other.
    fn add_lines(&mut self, is_properties: bool) {
        let mut next = 0;
        while let Some(line) = self.lines.get(next).map(|line| line.trim_start().trim_start_matches("export ")) {
            let first = next;
            next += 1;
            let ends_key = |it: char| matches!(it, '=' | ':') || (is_properties && it.is_whitespace());
            let Some((key, value)) = line.split_once(ends_key).filter(|(key, _)| super::uses::is_key(key.trim()))
            else {
                continue;
            };
            let value = value.trim();
            match value.chars().next().filter(|it| !is_properties && matches!(it, '"' | '\'' | '`')) {
                Some(quote) if !has_closing(&value[1..], quote) => {
                    next += self.lines[next..].iter().position(|line| has_closing(line, quote)).map_or(0, |at| at + 1);
                }
                Some(_) => {}
                None => {
                    while is_properties && next < self.lines.len() && ends_with_escape(self.lines[next - 1]) {
                        next += 1;
                    }
                }
            }
            let value = [&[value], &self.lines[first + 1..next]].concat().join("\n");
            self.add(key.trim().to_owned(), first, value);
        }
    }

    fn add(&mut self, name: String, line: usize, value: String) {
        self.entries.push(Entry { name, line: line as u32 + 1, value });
    }
}

fn ends_with_escape(text: &str) -> bool {
    (text.len() - text.trim_end_matches('\\').len()) % 2 == 1
}

fn has_closing(text: &str, quote: char) -> bool {
    text.match_indices(quote).any(|(at, _)| quote != '"' || !ends_with_escape(&text[..at]))
}

fn has_key(line: &str, key: &str) -> bool {
    line.match_indices(key).any(|(at, _)| {
        let (before, after) = (line[..at].trim_end_matches(['"', '\'']).trim_end(), &line[at + key.len()..]);
        (before.is_empty() || before.ends_with(['{', ',']))
            && after.trim_start_matches(['"', '\'', ' ']).starts_with(':')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_gives_whole_names_with_their_lines() {
        let keys = |path, text| {
            let entries = Format::of(path).unwrap().entries(text).0;
            Vec::from_iter(entries.iter().map(|entry| format!("{}:{}", entry.name, entry.line))).join(" ")
        };
        assert_eq!(keys("a.yml", "db:\n  port: 1\nmail:\n  port: 2\n---\nx: [1]"), "db.port:2 mail.port:4 x:6");
        assert_eq!(keys("a.json", "{\n// note\n\"db\": {\"port\": 1},\n\"on\": true}"), "db.port:3 on:4");
        assert_eq!(keys("a.toml", "[db]\n\nport = 1"), "db.port:3");
        assert_eq!(keys(".env.example", "# A=1\nexport B=x:y\n"), "B:2");
        assert_eq!(keys("a.yml", "a: [\n"), "");
    }
}
