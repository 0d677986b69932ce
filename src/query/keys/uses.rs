//! The lines of source that spell something like a key.

use rustc_hash::FxHashMap;

use crate::Result;
use crate::graph::NodeId;
use crate::ir::FileId;
use crate::query::conventions::{CONVENTIONS, split_path};
use crate::query::network::Network;
use crate::query::sources::SourceText;

const MAX_KEY_BYTES: usize = 200;

pub(super) type Line = (FileId, u32);

/// By the word that they spell, in order.
#[derive(Default)]
pub(in crate::query) struct KeyUses(FxHashMap<String, Vec<Line>>);

pub(super) fn is_key(text: &str) -> bool {
    (1..=MAX_KEY_BYTES).contains(&text.len()) && text.chars().all(|it| it.is_alphanumeric() || "_-.".contains(it))
}

pub(super) fn is_in_capitals(name: &str) -> bool {
    name.len() > 1
        && name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

impl KeyUses {
    pub(super) fn of(&self, word: &str) -> &[Line] {
        self.0.get(word).map_or(&[], Vec::as_slice)
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    fn add(&mut self, word: &str, line: Line) {
        if is_key(word) {
            self.0.entry(word.to_owned()).or_default().push(line);
        }
    }

    fn add_source(&mut self, file: FileId, source: &SourceText) {
        for (line, _, text) in source.strings().filter(|&(line, ..)| !source.is_comment(line)) {
            // A path gives its file's name, and a struct's tag each of its values.
            let tagged = text.split(":\"").skip(1).filter_map(|rest| rest.split(['"', ',']).next());
            let placeholders = text.split("${").skip(1).filter_map(|rest| rest.split(['}', ':']).next());
            let name = Some(split_path(text).1).filter(|name| name.len() == text.len() || name.contains('.'));
            tagged.chain(placeholders).chain(name).for_each(|word| self.add(word, (file, line)));
        }
        for (line, text) in (1..).zip(source.text().lines()) {
            for (dot, _) in text.match_indices('.') {
                let rest = &text[dot + 1..];
                let member = rest.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or(rest);
                if is_in_capitals(member) && CONVENTIONS.key_holders.iter().any(|it| text[..dot].ends_with(it)) {
                    self.add(member, (file, line));
                }
            }
        }
    }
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
            let has_settings = CONVENTIONS.settings_bases.iter().any(|base| source.text().contains(base));
            for field in graph.fields_in(file)?.filter(|_| has_settings) {
                let field = graph.node(field)?;
                uses.add(&graph.name(field.name)?.to_uppercase(), (file, field.name_line));
            }
        }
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
