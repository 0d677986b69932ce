//! How well a symbol's name matches a query.

use schemars::JsonSchema;
use serde::Serialize;
use smallvec::SmallVec;

/// How a symbol matches a query, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Match {
    /// The query is its name, or the end of its symbol.
    Exact,
    /// Its name has the query's words and no others, whatever their case and separators.
    Spelling,
    /// Its name starts with the query.
    Prefix,
    /// Each word of the query starts a word of its name.
    Words,
    /// Likewise, but some are words of what holds it.
    Owner,
    /// Its name holds the query.
    Substring,
    /// A string in it has the query's words.
    String,
    /// Its docstring or a comment has them.
    Doc,
}

impl Match {
    pub(crate) fn as_str(self) -> &'static str {
        ["exact", "spelling", "prefix", "words", "owner", "substring", "string", "doc"][self as usize]
    }

    pub(super) fn base(self) -> f64 {
        [0.9, 0.8, 0.65, 0.5, 0.35, 0.2, 0.05, 0.04][self as usize]
    }
}

type Words<'a> = SmallVec<[&'a str; 8]>;

/// `parse`, `HTTP`, `Url` and `2` of `parseHTTPUrl_2`.
fn words(text: &str) -> Words<'_> {
    let mut found = Words::new();
    for run in text.split(|letter: char| !letter.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let (mut start, mut previous, mut letters) = (0, None::<char>, run.char_indices().peekable());
        while let Some((at, letter)) = letters.next() {
            let is_lower_next = letters.peek().is_some_and(|(_, next)| next.is_lowercase());
            let starts_word = previous.is_some_and(|previous| {
                previous.is_numeric() != letter.is_numeric()
                    || (letter.is_uppercase() && (!previous.is_uppercase() || is_lower_next))
            });
            if starts_word {
                found.push(&run[std::mem::replace(&mut start, at)..at]);
            }
            previous = Some(letter);
        }
        found.push(&run[start..]);
    }
    found
}

fn squeeze(text: &str, into: &mut String) {
    into.clear();
    into.extend(text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase));
}

pub(super) struct Matcher {
    typed: String,
    words: Vec<String>,
    /// The letters and digits of the query, and of the last name tried, in lower case.
    squeezed: String,
    name: String,
}

impl Matcher {
    pub(super) fn new(query: &str) -> Self {
        let words: Vec<String> = words(query).iter().map(|word| word.to_lowercase()).collect();
        let typed = query.trim().trim_end_matches("()").replace("::", ".");
        Self { typed, squeezed: words.concat(), words, name: String::new() }
    }

    /// The score, from 0 to 1, grows within a kind of match with the share of the name that the query covers.
    pub(super) fn score(&mut self, name: &str, symbol: &str) -> Option<(Match, f64)> {
        squeeze(name, &mut self.name);
        let kind = self.kind(name, symbol)?;
        let share =
            if kind <= Match::Spelling { 1.0 } else { (self.squeezed.len() as f64 / self.name.len() as f64).min(1.0) };
        let is_less_public = name.starts_with('_') && !self.typed.starts_with('_');
        Some((kind, kind.base() + 0.1 * share - if is_less_public { 0.01 } else { 0.0 }))
    }

    fn kind(&self, name: &str, symbol: &str) -> Option<Match> {
        let is_tail =
            symbol.strip_suffix(&self.typed).is_some_and(|rest| rest.is_empty() || rest.ends_with(['.', '/']));
        if name == self.typed || is_tail {
            return Some(Match::Exact);
        }
        if !self.words.iter().any(|word| self.name.contains(word)) {
            return None;
        }
        let are_among = |text: &str| {
            let known: SmallVec<[String; 8]> = words(text).iter().map(|word| word.to_lowercase()).collect();
            self.words.iter().all(|word| known.iter().any(|known| known.starts_with(word)))
        };
        match self.name.strip_prefix(&self.squeezed) {
            Some("") => Some(Match::Spelling),
            Some(_) => Some(Match::Prefix),
            None if are_among(name) => Some(Match::Words),
            None if self.words.len() > 1 && are_among(symbol) => Some(Match::Owner),
            None => self.name.contains(&self.squeezed).then_some(Match::Substring),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_at_case_digits_and_separators() {
        assert_eq!(words("parseHTTPUrl_2é.__init__").join(" "), "parse HTTP Url 2 é init");
    }

    #[test]
    fn each_kind_of_match_is_told_apart() {
        let kind = |query, symbol: &str| {
            Matcher::new(query).score(symbol.rsplit('.').next().unwrap(), symbol).map(|found| found.0)
        };
        assert_eq!(kind("Store.save", "db.Store.save"), Some(Match::Exact));
        assert_eq!(kind("parse url", "parseURL"), Some(Match::Spelling));
        assert_eq!(kind("parseU", "parse_url"), Some(Match::Prefix));
        assert_eq!(kind("url pars", "safeParseUrl"), Some(Match::Words));
        assert_eq!(kind("store save", "Store.save_all"), Some(Match::Owner));
        assert_eq!(kind("split", "urlsplit"), Some(Match::Substring));
        assert_eq!([kind("store", "Store.save"), kind("parse url", "parse"), kind("+", "a")], [None; 3]);
    }
}
