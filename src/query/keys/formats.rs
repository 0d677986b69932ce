//! The keys of a config file.

use serde::Deserialize;
use serde_json::Value;
use toml::de::DeTable;

use crate::query::conventions::split_path;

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
    /// `key=value`, a line each.
    Lines,
}

impl Format {
    pub(super) fn of(path: &str) -> Option<Self> {
        let name = split_path(path).1;
        match name.rsplit_once('.')?.1 {
            "json" | "jsonc" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            "toml" => Some(Self::Toml),
            "properties" | "env" => Some(Self::Lines),
            _ => name.starts_with(".env.").then_some(Self::Lines),
        }
    }

    /// None, of a text that cannot be parsed.
    pub(super) fn entries(self, text: &str) -> Vec<Entry> {
        let mut reader = Reader { text, lines: text.lines().collect(), line: 0, entries: Vec::new() };
        match self {
            Self::Json => {
                let parsed = jsonc_parser::parse_to_serde_value::<Value>(text, &jsonc_parser::ParseOptions::default());
                parsed.iter().for_each(|document| reader.add_members("", document));
            }
            Self::Yaml => {
                let documents = serde_norway::Deserializer::from_str(text).map_while(|it| Value::deserialize(it).ok());
                documents.for_each(|document| reader.add_members("", &document));
            }
            Self::Toml => DeTable::parse(text).iter().for_each(|table| reader.add_table("", table.get_ref())),
            Self::Lines => reader.add_lines(),
        }
        reader.entries
    }
}

struct Reader<'a> {
    text: &'a str,
    lines: Vec<&'a str>,
    /// That of the last key, from 0.
    line: usize,
    entries: Vec<Entry>,
}

impl Reader<'_> {
    /// The parsers give no positions, but keep the keys' order, so each is looked for from the line of the one before.
    fn add_members(&mut self, prefix: &str, table: &Value) {
        for (key, value) in table.as_object().into_iter().flatten() {
            self.line += self.lines.iter().skip(self.line).position(|line| has_key(line, key)).unwrap_or(0);
            match value {
                Value::Object(_) => self.add_members(&format!("{prefix}{key}."), value),
                _ => self.add(format!("{prefix}{key}"), self.line, value.to_string()),
            }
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

    fn add_lines(&mut self) {
        for (number, line) in self.text.lines().enumerate() {
            let Some((key, value)) = line.trim_start().trim_start_matches("export ").split_once(['=', ':']) else {
                continue;
            };
            if super::uses::is_key(key.trim()) {
                self.add(key.trim().to_owned(), number, value.trim().to_owned());
            }
        }
    }

    fn add(&mut self, name: String, line: usize, value: String) {
        self.entries.push(Entry { name, line: line as u32 + 1, value });
    }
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
            let entries = Format::of(path).unwrap().entries(text);
            Vec::from_iter(entries.iter().map(|entry| format!("{}:{}", entry.name, entry.line))).join(" ")
        };
        assert_eq!(keys("a.yml", "db:\n  port: 1\nmail:\n  port: 2\n---\nx: [1]"), "db.port:2 mail.port:4 x:6");
        assert_eq!(keys("a.json", "{\n// note\n\"db\": {\"port\": 1},\n\"on\": true}"), "db.port:3 on:4");
        assert_eq!(keys("a.toml", "[db]\n\nport = 1"), "db.port:3");
        assert_eq!(keys(".env.example", "# A=1\nexport B=x:y\n"), "B:2");
        assert_eq!(keys("a.yml", "a: [\n"), "");
    }
}
