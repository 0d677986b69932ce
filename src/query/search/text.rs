//! Finds words in strings, docstrings and comments. The index holds no text, so the files are read.

use rustc_hash::FxHashSet;

use super::Match;
use crate::Result;
use crate::graph::NodeId;
use crate::ir::FileId;
use crate::query::conventions::{CONVENTIONS, LanguageConventions};
use crate::query::network::Network;
use crate::query::sources::SourceText;

/// Words that stand apart, or in another order, count for this much of what they do as a phrase.
const SCATTERED_SHARE: f64 = 0.5;

pub(super) struct TextHit {
    pub node: NodeId,
    pub line: u32,
    pub matched: Match,
    pub score: f64,
}

/// A string or a comment, and the line on which it starts.
struct Passage<'a> {
    kind: Match,
    line: u32,
    text: &'a str,
}

/// The length of a string's content, which starts `rest`. Nothing, if it is not closed where it must be.
fn content_length(rest: &str, quote: &str, is_long: bool) -> Option<usize> {
    let (bytes, mut at) = (rest.as_bytes(), 0);
    while !bytes.get(at..)?.starts_with(quote.as_bytes()) {
        match bytes.get(at)? {
            b'\n' if !is_long => return None,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    Some(at)
}

/// Goes by quotes and comment marks alone, so a quote in a regular expression may pass for the start of a string.
fn passages<'a>(text: &'a str, language: &LanguageConventions) -> Vec<Passage<'a>> {
    let (mut found, mut at, mut line, mut counted) = (Vec::new(), 0, 1, 0);
    while let Some(offset) = text[at..].find(['"', '\'', '`', '/', '#']) {
        let (before, rest) = text.split_at(at + offset);
        line += memchr::memchr_iter(b'\n', &before.as_bytes()[counted..]).count() as u32;
        counted = before.len();
        let long = language.long_quotes.iter().map(|quote| (quote, true));
        let quote = long.chain(language.quotes.iter().map(|it| (it, false))).find(|it| rest.starts_with(it.0));
        let (kind, length) = if rest.starts_with(&language.line_comment) {
            (Some(Match::Doc), rest.find('\n').unwrap_or(rest.len()))
        } else if language.line_comment == "//" && rest.starts_with("/*") {
            (Some(Match::Doc), rest.find("*/").map_or(rest.len(), |end| end + 2))
        } else if rest.starts_with("'\"'") {
            (None, 3)
        } else if let Some((quote, is_long)) = quote
            && let Some(length) = content_length(&rest[quote.len()..], quote, is_long)
        {
            let starts_line = before.trim_end_matches([' ', '\t', 'r']).chars().next_back().is_none_or(|it| it == '\n');
            (Some(if quote.len() == 3 && starts_line { Match::Doc } else { Match::String }), length + 2 * quote.len())
        } else {
            (None, 1)
        };
        found.extend(kind.map(|kind| Passage { kind, line, text: &rest[..length] }));
        at = before.len() + length;
    }
    found
}

/// The text between the tags and expressions of JSX or a component. Code has `<` and `>` too, but seldom so placed.
fn markup_passages(text: &str) -> Vec<Passage<'_>> {
    let (mut found, mut at, mut line) = (Vec::new(), 0, 1);
    for piece in text.split_inclusive(['<', '>', '{', '}']) {
        let (before, after) = (&text[..at], &text[at + piece.len()..]);
        let follows_tag = before.strip_suffix('>').is_some_and(|tag| !tag.trim_end_matches(' ').ends_with('='));
        let is_text = match piece.chars().next_back() {
            Some('<') if after.starts_with('/') => true,
            Some('<' | '{') => {
                let is_code = piece.contains(['=', '&', '|'])
                    || piece.contains(";\n")
                    || piece.trim_start().starts_with([')', '(']);
                !is_code && (follows_tag || before.ends_with("}}"))
            }
            _ => false,
        };
        let is_script = after.starts_with("/script") || after.starts_with("/style");
        found.extend((is_text && !is_script).then_some(Passage { kind: Match::String, line, text: piece }));
        line += piece.matches('\n').count() as u32;
        at += piece.len();
    }
    found
}

/// The place of the first word, and whether the words stand as a phrase. All are in lower case.
fn find_words(text: &str, words: &[String]) -> Option<(usize, bool)> {
    let starts_word = |at: &usize| !text[..*at].ends_with(char::is_alphanumeric);
    let is_phrase = |at: &usize| {
        words.iter().try_fold(&text[*at..], |rest, word| rest.trim_start().strip_prefix(word.as_str())).is_some()
    };
    let places = |word: &String| Vec::from_iter(text.match_indices(word.as_str()).map(|it| it.0).filter(starts_word));
    let first = places(words.first()?);
    let scattered = || first.first().filter(|_| words[1..].iter().all(|word| !places(word).is_empty()));
    first.iter().find(|at| is_phrase(at)).map(|&at| (at, true)).or_else(|| Some((*scattered()?, false)))
}

impl Network<'_> {
    /// The best for each chunk. All of a template or a document is text.
    pub(super) fn text_hits(&self, file: FileId, words: &[String]) -> Result<Vec<TextHit>> {
        let Some(source) = self.sources.peek(&self.graph, file)? else { return Ok(Vec::new()) };
        let lower = source.text().to_lowercase();
        if !words.iter().all(|word| lower.contains(word)) {
            return Ok(Vec::new());
        }
        let passages = match CONVENTIONS.of(self.graph.name(self.graph.file(file)?.language_id)?) {
            Some(language) if language.has_markup && lower.contains("</") => {
                passages(&lower, language).into_iter().chain(markup_passages(&lower)).collect()
            }
            Some(language) => passages(&lower, language),
            None => (1..).zip(lower.lines()).map(|(line, text)| Passage { kind: Match::String, line, text }).collect(),
        };
        let mut hits = Vec::new();
        for passage in passages {
            let Some((at, is_phrase)) = find_words(passage.text, words) else { continue };
            let line = passage.line + passage.text[..at].matches('\n').count() as u32;
            let score = passage.kind.base() * if is_phrase { 1.0 } else { SCATTERED_SHARE };
            let node = self.subject(file, &source, &passage, line)?;
            hits.extend(node.map(|node| TextHit { node, line, matched: passage.kind, score }));
        }
        hits.sort_by(|one, other| other.score.total_cmp(&one.score));
        let mut seen = FxHashSet::default();
        hits.retain(|hit| seen.insert(hit.node));
        Ok(hits)
    }

    /// The symbol that a comment stands right above, or else the innermost one around the line.
    fn subject(&self, file: FileId, source: &SourceText, passage: &Passage<'_>, line: u32) -> Result<Option<NodeId>> {
        if passage.kind == Match::Doc && source.is_comment(passage.line) {
            let after = passage.line + passage.text.lines().count() as u32;
            let below = (after..).find(|&line| !source.is_comment(line));
            for id in self.graph.symbols_of(file)?.skip(1) {
                if Some(self.graph.node(id)?.start_line) == below {
                    return Ok(Some(id));
                }
            }
        }
        let Some(chunk) = self.innermost_at(file, &[line])?[0] else { return Ok(None) };
        Ok(self.field_at(file, line, chunk)?.or(Some(chunk)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_and_comments_are_told_from_code() {
        let found = |language, text| {
            let passages = passages(text, CONVENTIONS.of(language).unwrap());
            Vec::from_iter(passages.iter().map(|it| format!("{} {} {}", it.line, it.kind.as_str(), it.text)))
        };
        assert_eq!(
            found("python", "a = 'x\\'#' # b\n'''c\nd'''"),
            ["1 string 'x\\'#'", "1 doc # b", "2 doc '''c\nd'''"]
        );
        assert_eq!(found("rust", "fn f<'a>() { '\"'; /* é */\n\"é\" }"), ["1 doc /* é */", "2 string \"é\""]);
    }
}
