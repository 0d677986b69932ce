//! The lines of source that spell something like a key.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::formats::Format;
use crate::Result;
use crate::graph::NodeId;
use crate::ir::FileId;
use crate::query::conventions::{CONVENTIONS, split_path};
use crate::query::network::Network;
use crate::query::sources::SourceText;

const MAX_KEY_BYTES: usize = 200;
const MAX_KEY_PARTS: usize = 8;

pub(super) type Line = (FileId, u32);

#[derive(Default)]
pub(in crate::query) struct KeyUses {
    /// By the word that they spell.
    words: FxHashMap<String, Vec<Line>>,
    /// Those that read an environment variable, by its name.
    environment: BTreeMap<String, Vec<Line>>,
}

pub(super) fn is_key(text: &str) -> bool {
    (1..=MAX_KEY_BYTES).contains(&text.len()) && text.chars().all(|it| it.is_alphanumeric() || "_-.".contains(it))
}

pub(super) fn is_in_capitals(name: &str) -> bool {
    name.len() > 1
        && name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

fn reads_environment(code: &str) -> bool {
    let mut words = code.split(|letter: char| !letter.is_alphanumeric()).map(str::to_lowercase);
    words.any(|word| CONVENTIONS.environment_words.iter().any(|known| word.ends_with(known)))
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// `appConfig` is one, as `config` is.
fn ends_with_holder(code: &str) -> bool {
    let tail = |length: usize| code.get(code.len().checked_sub(length)?..);
    CONVENTIONS.key_holders.iter().any(|holder| tail(holder.len()).is_some_and(|it| it.eq_ignore_ascii_case(holder)))
}

/// The names of the `a.b?.c` that `code` starts with.
fn chain(mut code: &str) -> Vec<&str> {
    let mut names = Vec::new();
    while names.len() < MAX_KEY_PARTS && code.starts_with(is_in_name) {
        let (name, rest) = code.split_at(code.find(|it| !is_in_name(it)).unwrap_or(code.len()));
        names.push(name);
        code = rest.trim_start_matches(['?', '!']).strip_prefix('.').unwrap_or_default();
    }
    names
}

impl KeyUses {
    pub(super) fn of(&self, word: &str) -> &[Line] {
        self.words.get(word).map_or(&[], Vec::as_slice)
    }

    pub(super) fn environment(&self) -> impl Iterator<Item = (&str, &[Line])> {
        self.environment.iter().map(|(name, lines)| (name.as_str(), lines.as_slice()))
    }

    pub(super) fn add_variable(&mut self, name: &str, line: Line) {
        self.add(name, line, true);
    }

    fn add(&mut self, word: &str, line: Line, is_variable: bool) {
        if is_key(word) {
            self.words.entry(word.to_owned()).or_default().push(line);
        }
        if is_key(word) && is_in_capitals(word) && is_variable {
            self.environment.entry(word.to_owned()).or_default().push(line);
        }
    }

    /// Any of the first members may be the key, and the rest those of its value.
    fn add_members(&mut self, members: &[&str], line: Line, is_loaded: bool, is_variable: bool) {
        if let Some(first) = members.first().filter(|first| is_loaded || is_in_capitals(first)) {
            self.add(first, line, is_variable);
        }
        (2..=members.len()).for_each(|count| self.add(&members[..count].join("."), line, false));
    }

    fn add_source(&mut self, file: FileId, source: &SourceText) {
        let (mut loaded, mut judged) = (Vec::new(), (0, false));
        let mut is_of_environment = |line: u32| {
            if judged.0 != line {
                // A call's first argument may stand on the next line.
                let is_open = line > 1 && source.lines(line - 1, line - 1).trim_end().ends_with(['(', '[']);
                judged = (line, reads_environment(source.lines(line - u32::from(is_open), line)));
            }
            judged.1
        };
        for (line, before, text) in source.strings().filter(|&(line, ..)| !source.is_comment(line)) {
            // A path gives its file's name, and a struct's tag each of its values.
            let tagged = text.split(":\"").skip(1).filter_map(|rest| rest.split(['"', ',']).next());
            let placeholders = text.split("${").skip(1).filter_map(|rest| rest.split(['}', ':']).next());
            let name = Some(split_path(text).1).filter(|name| name.len() == text.len() || name.contains('.'));
            for word in tagged.chain(placeholders).chain(name) {
                let is_variable = is_in_capitals(word) && is_of_environment(line);
                self.add(word, (file, line), is_variable);
            }
            loaded.extend(Format::of(text).and_then(|_| declared_name(before)));
        }
        let text = source.text();
        let is_loaded = |code: &str| {
            loaded
                .iter()
                .any(|name: &&str| code.strip_suffix(*name).is_some_and(|before| !before.ends_with(is_in_name)))
        };
        for (dot, _) in text.match_indices('.') {
            let object = text[..dot].trim_end_matches(['?', '!']);
            if ends_with_holder(object) || is_loaded(object) {
                let (line, members) = (source.line_at(dot), chain(&text[dot + 1..]));
                let is_variable = members.first().is_some_and(|it| is_in_capitals(it)) && is_of_environment(line);
                self.add_members(&members, (file, line), is_loaded(object), is_variable);
            }
        }
        // `const { REGION, PORT: port } = process.env`
        for (end, _) in text.match_indices('}') {
            let Some(value) = text[end + 1..].trim_start().strip_prefix('=') else { continue };
            let Some(start) = text[..end].rfind(['{', '}']) else { continue };
            let object = chain(value.trim_start());
            let Some(holder) = object.iter().rposition(|it| ends_with_holder(it) || is_loaded(it)) else { continue };
            let mut at = start + 1;
            for property in text[start + 1..end].split_inclusive([',', '\n']) {
                let (line, name) = ((file, source.line_at(at)), chain(property.trim_start()));
                let members = [&object[holder + 1..], &name[..name.len().min(1)]].concat();
                self.add_members(&members, line, is_loaded(object[holder]), reads_environment(object[holder]));
                at += property.len();
            }
        }
    }
}

/// The `data` of `import data from` or `const data = require(`.
fn declared_name(code: &str) -> Option<&str> {
    let mut words = code.split(|it| !is_in_name(it)).filter(|word| !word.is_empty());
    words.find(|word| matches!(*word, "import" | "const" | "let" | "var"))?;
    words.find(|&word| word != "as")
}

impl Network<'_> {
    pub(super) fn key_uses(&self) -> Result<&KeyUses> {
        if let Some(uses) = self.key_uses.get() {
            return Ok(uses);
        }
        let (graph, mut uses) = (&self.graph, KeyUses::default());
        for file in graph.file_ids() {
            let Some(source) = self.sources.peek(graph, file)? else { continue };
            uses.add_source(file, &source);
        }
        self.add_settings_fields(&mut uses)?;
        Ok(self.key_uses.get_or_init(|| uses))
    }

    pub(super) fn lines_where(&self, lines: &[Line], is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Line>> {
        let mut wanted = Vec::new();
        for &(file, line) in lines {
            let source = self.sources.get(&self.graph, file)?;
            wanted.extend(source.is_some_and(|source| is_wanted(source.lines(line, line))).then_some((file, line)));
        }
        Ok(wanted)
    }

    /// The innermost chunks or fields on the lines, in order.
    pub(super) fn symbols_at(&self, mut lines: Vec<Line>) -> Result<Vec<NodeId>> {
        let mut symbols = Vec::new();
        lines.sort_unstable();
        for lines in lines.chunk_by(|one, other| one.0 == other.0) {
            let (file, numbers) = (lines[0].0, Vec::from_iter(lines.iter().map(|line| line.1)));
            for (&line, chunk) in numbers.iter().zip(self.innermost_at(file, &numbers)?) {
                let Some(chunk) = chunk else { continue };
                symbols.push(self.field_at(file, line, chunk)?.unwrap_or(chunk));
            }
        }
        symbols.sort_unstable();
        symbols.dedup();
        Ok(symbols)
    }
}
