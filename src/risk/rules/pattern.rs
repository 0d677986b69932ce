//! Patterns over qualified names: `express.Router().(get|post){0}.query`.

use schemars::JsonSchema;
use serde::Deserialize;

/// A qualified name. `*` is a wildcard, `(a|b)` a choice, `()` a call's result, `[]` an element
/// and `{0}` a parameter of a callback.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(crate) struct Pattern {
    pub text: String,
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Part {
    /// A member with one of these names, each of which may hold a `*`.
    Member(Vec<Box<str>>),
    /// A lone `*`: one member or more or, at the start, anything at all.
    AnyMembers,
    Call,
    Element,
    CallbackParameter(u8),
}

impl Pattern {
    /// Whether it spells one name, with no wildcard or choice.
    pub(crate) fn is_exact(&self) -> bool {
        !self.text.contains(['*', '|'])
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let parts = parse(&text).map_err(|problem| format!("`{text}` is not a valid name: {problem}"))?;
        Ok(Self { text, parts })
    }
}

fn parse(text: &str) -> Result<Vec<Part>, &'static str> {
    let mut parts = Vec::new();
    let mut rest = text.strip_prefix("node:").unwrap_or(text);
    // The file of a `symbolId` is one part, dots and all.
    if let Some(at) = rest.find('#').filter(|&at| !rest[..at].ends_with('.')) {
        parts.push(Part::Member(vec![rest[..=at].into()]));
        rest = &rest[at + 1..];
    }
    loop {
        rest = parse_member(rest, &mut parts)?;
        while let Some((part, after)) = parse_suffix(rest)? {
            parts.push(part);
            rest = after;
        }
        match rest.strip_prefix('.') {
            Some(after) => rest = after,
            None if rest.is_empty() => return Ok(parts),
            None => return Err("after a name may come only `.`, `()`, `[]` or `{0}`"),
        }
    }
}

fn parse_member<'a>(text: &'a str, parts: &mut Vec<Part>) -> Result<&'a str, &'static str> {
    let (names, rest) = match text.strip_prefix('(') {
        Some(choice) => choice.split_once(')').ok_or("a `(` is not closed")?,
        None => text.split_at(text.find(['.', '(', ')', '[', '{', '|']).unwrap_or(text.len())),
    };
    let names: Vec<Box<str>> = names.split('|').map(Box::from).collect();
    if names.iter().any(|name| name.is_empty() || name.contains([' ', '.', '('])) {
        return Err("each part between dots must be one word, or a choice of words such as `(get|post)`");
    }
    parts.push(if names.len() == 1 && &*names[0] == "*" { Part::AnyMembers } else { Part::Member(names) });
    Ok(rest)
}

fn parse_suffix(text: &str) -> Result<Option<(Part, &str)>, &'static str> {
    if let Some(rest) = text.strip_prefix("()") {
        return Ok(Some((Part::Call, rest)));
    }
    if let Some(rest) = text.strip_prefix("[]") {
        return Ok(Some((Part::Element, rest)));
    }
    let Some(rest) = text.strip_prefix('{') else { return Ok(None) };
    let parameter = rest.split_once('}').and_then(|(index, rest)| Some((index.parse().ok()?, rest)));
    let (index, rest) = parameter.ok_or("a callback's parameter is written as its number, as in `{0}`")?;
    Ok(Some((Part::CallbackParameter(index), rest)))
}

/// Whether `text` is `glob` with any text in place of each `*`.
pub(crate) fn glob_matches(glob: &str, text: &str) -> bool {
    // Every field read is tried against every glob, and nearly all differ at one end.
    let agree = |wanted: Option<u8>, found| wanted == Some(b'*') || wanted == found;
    if !agree(glob.bytes().next(), text.bytes().next()) || !agree(glob.bytes().next_back(), text.bytes().next_back()) {
        return false;
    }
    let Some((first, later)) = glob.split_once('*') else { return glob == text };
    let (middle, last) = later.rsplit_once('*').unwrap_or(("", later));
    let inner = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inner
        .is_some_and(|inner| middle.split('*').try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1)).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_part_is_read() {
        let member = |names: &[&str]| Part::Member(names.iter().map(|&name| name.into()).collect());
        assert_eq!(
            parse("node:http.*().(on|once){1}[]").unwrap(),
            [
                member(&["http"]),
                Part::AnyMembers,
                Part::Call,
                member(&["on", "once"]),
                Part::CallbackParameter(1),
                Part::Element
            ]
        );
        assert_eq!(parse("a/b.py#C.m").unwrap(), [member(&["a/b.py#"]), member(&["C"]), member(&["m"])]);
    }

    #[test]
    fn malformed_names_are_refused() {
        for text in ["", "a..b", "a.", "a(b)", "a.(b|", "a{x}", "a|b", "a b"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_glob_matches_the_whole_text() {
        assert!(glob_matches("read*Sync", "readFileSync") && glob_matches("*..*", "a..b") && glob_matches("*", ""));
        assert!(!glob_matches("read*Sync", "readSyncs") && !glob_matches("ab*ba", "aba"));
    }
}
