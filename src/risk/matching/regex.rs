//! Tells whether a regular expression confines text to characters that it lists.

use crate::risk::rules::RegexKind;

pub(super) struct Regex<'a> {
    body: &'a str,
    is_multiline: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token {
    Start,
    End,
    Open,
    Close,
    Or,
    Repeat,
    /// One of the characters that the pattern spells out.
    Listed,
    /// Any character but those that it spells out.
    Unlisted,
    Wildcard,
}

impl<'a> Regex<'a> {
    pub(super) fn plain(body: &'a str) -> Self {
        Self { body, is_multiline: body.starts_with("(?m") }
    }

    /// `/body/flags`.
    pub(super) fn literal(text: &'a str) -> Self {
        let (body, flags) = text.strip_prefix('/').and_then(|rest| rest.rsplit_once('/')).unwrap_or((text, ""));
        Self { body, is_multiline: flags.contains('m') }
    }

    /// What its character classes spell out. A literal outside them has a fixed place, and does not count.
    pub(super) fn listed_in_classes(&self) -> String {
        let (mut letters, mut listed, mut is_in_class) = (self.body.chars(), String::new(), false);
        while let Some(letter) = letters.next() {
            let escaped = (letter == '\\').then(|| letters.next()).flatten();
            match (letter, escaped) {
                ('[' | ']', _) => is_in_class = letter == '[',
                _ if !is_in_class => {}
                (_, Some('s' | 'n')) => listed.push('\n'),
                _ => listed.push(escaped.unwrap_or(letter)),
            }
        }
        listed
    }

    pub(super) fn is(&self, kind: RegexKind) -> bool {
        let tokens = tokens(self.body);
        let is_strict = !tokens.iter().any(|token| matches!(token, Token::Unlisted | Token::Wildcard));
        let is_anchored = |anchor| {
            let mut tokens = tokens.clone();
            if anchor == Token::End {
                tokens.reverse();
            }
            !self.is_multiline && each_choice_starts_with(&tokens, anchor)
        };
        match kind {
            RegexKind::Strict => is_strict,
            RegexKind::StrictToEnd => is_strict && is_anchored(Token::End),
            RegexKind::Anchored => is_strict && is_anchored(Token::Start) && is_anchored(Token::End),
            RegexKind::Complement => tokens
                .iter()
                .filter(|token| !matches!(token, Token::Open | Token::Close | Token::Repeat))
                .eq([&Token::Unlisted]),
        }
    }
}

/// Works on reversed tokens too, since only the depth of groups counts.
fn each_choice_starts_with(tokens: &[Token], anchor: Token) -> bool {
    let (mut depth, mut is_first) = (0i32, true);
    for &token in tokens {
        if std::mem::take(&mut is_first) && token != anchor {
            return false;
        }
        match token {
            Token::Open => depth += 1,
            Token::Close => depth -= 1,
            Token::Or => is_first = depth == 0,
            _ => {}
        }
    }
    !is_first
}

fn tokens(pattern: &str) -> Vec<Token> {
    let mut letters = pattern.strip_prefix("(?i)").unwrap_or(pattern).chars();
    let mut tokens = Vec::new();
    while let Some(letter) = letters.next() {
        tokens.push(match letter {
            '^' => Token::Start,
            '$' => Token::End,
            '(' => Token::Open,
            ')' => Token::Close,
            '|' => Token::Or,
            '*' | '+' | '?' => Token::Repeat,
            '.' => Token::Wildcard,
            '[' => class(&mut letters),
            '\\' => match letters.next() {
                Some('A') => Token::Start,
                Some('Z' | 'z') => Token::End,
                Some('W' | 'D') => Token::Unlisted,
                Some('S') => Token::Wildcard,
                _ => Token::Listed,
            },
            _ => Token::Listed,
        });
    }
    tokens
}

/// Reads up to the closing bracket.
fn class(letters: &mut std::str::Chars<'_>) -> Token {
    let is_negated = letters.as_str().starts_with('^');
    let (mut is_wide, mut lists_letters, mut previous) = (false, false, None);
    while let Some(letter) = letters.next().filter(|&letter| letter != ']') {
        let escaped = (letter == '\\').then(|| letters.next()).flatten();
        let is_range =
            letter == '-' && previous.is_some_and(|it| it != '^') && !letters.as_str().starts_with([']', '\\']);
        // A range that starts or ends at punctuation takes in more of it.
        is_wide |= matches!(escaped, Some('W' | 'D' | 'S'))
            || (is_range
                && !(previous.is_some_and(char::is_alphanumeric)
                    && letters.as_str().starts_with(char::is_alphanumeric))
                && previous != Some('\\'));
        lists_letters |= is_range || matches!(escaped, Some('w' | 'd'));
        previous = Some(letter);
    }
    match (is_wide, is_negated) {
        (false, false) => Token::Listed,
        (false, true) if lists_letters => Token::Unlisted,
        _ => Token::Wildcard,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_anchored_pattern_lists_its_characters_and_anchors_every_choice() {
        for text in [r"/^[a-z0-9_-]+$/i", r"/^\d{1,3}(\.\d+)*$/", "/^(a|b)$/", "/^a$|^b$/", r"/^[\w-.]+$/"] {
            assert!(Regex::literal(text).is(RegexKind::Anchored), "{text}");
        }
        for text in
            ["/^.+$/", "/[a-z]+$/", "/^[a-z]+/", "/^a|b$/", "/^[a-z]+$/m", "/^[^;]+$/", "/^[ -~]+$/", r"/^\S+$/"]
        {
            assert!(!Regex::literal(text).is(RegexKind::Anchored), "{text}");
        }
    }

    #[test]
    fn a_complement_matches_all_but_a_list_of_letters() {
        assert!(Regex::plain("[^a-z0-9]+").is(RegexKind::Complement) && Regex::plain(r"\W").is(RegexKind::Complement));
        assert!(!Regex::plain("[^;]").is(RegexKind::Complement) && !Regex::plain("a[^a-z]").is(RegexKind::Complement));
    }
}
