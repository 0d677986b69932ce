//! Drivers and mappers write placeholders in their own ways, most of which are no SQL.

#[derive(Debug, Clone, PartialEq)]
pub(in crate::risk) enum Placeholder {
    /// From 0.
    Position(u32),
    /// It may be a path: `user.name`.
    Name(String),
}

/// The text with `$0`, `$1` and so on in place of its placeholders, and what each stands for.
pub(super) fn numbered(text: &str) -> (String, Vec<Placeholder>) {
    let (mut result, mut found, mut rest) = (String::new(), Vec::new(), text);
    let mut unlabelled = 0..;
    while let Some(first) = rest.chars().next() {
        let is_in_word = result.ends_with(|last: char| is_word(last) || last == ':');
        if let Some((label, after)) = split_placeholder(rest).filter(|_| !is_in_word || first == '?') {
            result.push_str(&format!(" ${} ", found.len()));
            found.push(match label.parse::<u32>() {
                Ok(number) => Placeholder::Position(number.saturating_sub(1)),
                Err(_) if label.is_empty() => Placeholder::Position(unlabelled.next().unwrap_or_default()),
                Err(_) => Placeholder::Name(label.to_owned()),
            });
            rest = after;
            continue;
        }
        let quoted = if first == '\'' { rest[1..].find('\'').map(|end| end + 2) } else { None };
        let (kept, after) = rest.split_at(quoted.unwrap_or(first.len_utf8()));
        result.push_str(kept);
        rest = after;
    }
    (result, found)
}

pub(super) fn find<'p>(written: &str, all: &'p [Placeholder]) -> Option<&'p Placeholder> {
    all.get(written.strip_prefix('$')?.parse::<usize>().ok()?)
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The name or number of the placeholder that the text starts with, and what follows it.
fn split_placeholder(text: &str) -> Option<(&str, &str)> {
    for (start, end) in [("#{", "}"), ("{:", "}"), ("%(", ")s"), ("%", "s")] {
        if let Some((inside, after)) = text.strip_prefix(start).and_then(|rest| rest.split_once(end))
            && (start != "%" || inside.is_empty())
        {
            return Some((inside.split(',').next()?.trim(), after));
        }
    }
    let rest = text.strip_prefix(['?', '$', ':', '@'])?;
    let is_in_label = |letter: char| match text.as_bytes()[0] {
        b'?' => letter.is_ascii_digit(),
        _ => is_word(letter) || letter == '.',
    };
    let (label, after) = rest.split_at(rest.find(|letter| !is_in_label(letter)).unwrap_or(rest.len()));
    (text.starts_with('?') || !label.is_empty()).then_some((label, after))
}
