//! Reads the text of one comment.

use crate::ir::Suppression;

/// Each before those that it starts with.
const DELIMITERS: [(&str, &str); 15] = [
    ("#", ""),
    ("///", ""),
    ("//!", ""),
    ("//-", ""),
    ("//", ""),
    ("/*", "*/"),
    ("<!--", "-->"),
    ("<%#", "%>"),
    ("{#-", "#}"),
    ("{#", "#}"),
    ("{% comment %}", "{% endcomment %}"),
    ("{{!--", "}}"),
    ("{{!", "}}"),
    ("{{~!--", "}}"),
    ("{{~!", "}}"),
];

const MAX_TYPOS: usize = 2;

/// One slip of the keys leaves one of these whole.
pub(super) fn may_be_in(text: &str) -> bool {
    let has = |part: &&str| memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some();
    ["pairof", "cleat", "Cleat", "CLEAT"].iter().any(has)
}

/// The categories and the reason. A comment that was only meant as a directive has no categories.
pub(super) fn read(comment: &str) -> Option<(Vec<String>, String)> {
    let body = body(comment);
    match body.strip_prefix(Suppression::DIRECTIVE) {
        Some(rest) => Some(categories_and_reason(rest.lines().next().unwrap_or_default())),
        None => is_meant_as_directive(body).then(Default::default),
    }
}

fn body(comment: &str) -> &str {
    let opened = DELIMITERS.iter().find_map(|&(opener, closer)| Some((comment.strip_prefix(opener)?, closer)));
    let (rest, closer) = opened.unwrap_or((comment, ""));
    let inside = rest.strip_suffix(closer).unwrap_or(rest);
    let is_margin = |letter: char| letter.is_whitespace() || (closer == "*/" && letter == '*');
    inside.trim_start_matches(is_margin).trim_end_matches(|letter| is_margin(letter) || matches!(letter, '-' | '~'))
}

fn categories_and_reason(mut rest: &str) -> (Vec<String>, String) {
    let mut categories = Vec::new();
    loop {
        rest = rest.trim_start();
        let (name, after) = rest.split_at(rest.find([' ', '\t', ',', ':']).unwrap_or(rest.len()));
        categories.extend((!name.is_empty()).then(|| name.to_owned()));
        match after.trim_start().strip_prefix(',') {
            Some(more) => rest = more,
            None => return (categories, after.trim_start_matches([' ', '\t', ':', '-']).trim_end().to_owned()),
        }
    }
}

/// A misspelt directive, or one that does not start its comment. One in quotes is only spoken of.
fn is_meant_as_directive(body: &str) -> bool {
    let is_quoted = |at: usize| body[..at].ends_with(['`', '"', '\'']);
    let letters = || body.chars().filter(char::is_ascii_alphabetic).map(|letter| letter.to_ascii_lowercase());
    let starts_like =
        |word: &&str| strsim::damerau_levenshtein(&letters().take(word.len()).collect::<String>(), word) <= MAX_TYPOS;
    body.match_indices(Suppression::DIRECTIVE).any(|(at, _)| !is_quoted(at))
        || (!body.starts_with(['`', '"', '\''])
            && ["pairofcleatsignore", "pairofcleatsdisable", "pairofcleatssuppress"].iter().any(starts_like))
}
