//! Finds the `pairofcleats-ignore: <category> <reason>` comment that covers a sink.

use crate::ir::LineIndex;
use crate::store::rows::Region;

const MARKER: &str = "pairofcleats-ignore:";
const CLOSERS: [&str; 7] = ["*/}", "*/", "-->", "#}", "%>", "--}}", "}}"];

fn openers(family: &str) -> &'static [&'static str] {
    match family {
        "python" => &["#"],
        "javascript" => &["//", "/*", "{/*"],
        _ => &["//", "/*", "<!--", "{#", "<%#", "{{!"],
    }
}

/// The comment may be on the sink's first line, on its last (where formatters move it), or among
/// the comment lines right above it. Its reason may be empty.
pub(super) fn reason<'a>(lines: &LineIndex<'a>, family: &str, sink: Region, category: &str) -> Option<&'a str> {
    let openers = openers(family);
    let beside =
        [sink.start_line, sink.end_line].into_iter().filter_map(|line| comment(lines.line_text(line)?, openers));
    let above = (1..sink.start_line).rev().map_while(|line| whole_line_comment(lines.line_text(line)?, openers));
    beside.chain(above).find_map(|comment| reason_in(comment, category))
}

fn whole_line_comment<'a>(line: &'a str, openers: &[&str]) -> Option<&'a str> {
    let line = line.trim_start();
    let continues_a_block = openers.contains(&"/*") && (line.starts_with("* ") || ["*", "*/"].contains(&line));
    (continues_a_block || openers.iter().any(|opener| line.starts_with(opener))).then_some(line)
}

/// From the first comment opener that is not inside a string, so that data cannot suppress a finding.
fn comment<'a>(line: &'a str, openers: &[&str]) -> Option<&'a str> {
    if !line.contains(MARKER) {
        return None;
    }
    let mut quote = None;
    let mut characters = line.char_indices();
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (_, '\\') => drop(characters.next()),
            (Some(open), _) if character == open => quote = None,
            (None, '"' | '\'' | '`') => quote = Some(character),
            (None, _) if openers.iter().any(|opener| line[at..].starts_with(opener)) => return Some(&line[at..]),
            _ => {}
        }
    }
    None
}

/// Several categories are joined by commas.
fn reason_in<'a>(comment: &'a str, category: &str) -> Option<&'a str> {
    comment.split(MARKER).skip(1).find_map(|directive| {
        let directive = directive.trim();
        let mut rest = CLOSERS.iter().find_map(|closer| directive.strip_suffix(closer)).unwrap_or(directive);
        let mut is_named = false;
        loop {
            let (name, after) = rest.split_at(rest.find([' ', '\t', ',', ':']).unwrap_or(rest.len()));
            is_named |= name == category;
            match after.strip_prefix(',') {
                Some(more) => rest = more.trim_start(),
                None => return is_named.then(|| after.trim_start_matches([' ', '\t', ':', '-']).trim_end()),
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sink is on the line that holds `eval(`, and ends with the text.
    fn reason_for<'a>(family: &str, text: &'a str) -> Option<&'a str> {
        let start = text.find("eval(").unwrap() as u32;
        let lines = LineIndex::new(text);
        reason(&lines, family, Region::new(&lines, crate::ir::Span::new(start, text.len() as u32)), "xss")
    }

    #[test]
    fn a_comment_on_or_above_the_sink_gives_its_reason() {
        for (family, text) in [
            ("python", "eval(a)  # pairofcleats-ignore: xss admins only"),
            ("python", "eval('#', a)  # noqa # pairofcleats-ignore: xss -- admins only"),
            ("python", "# pairofcleats-ignore: xss admins only\n# More about it.\neval(a)"),
            ("python", "eval(\n  a\n)  # pairofcleats-ignore: ssrf, xss admins only"),
            ("javascript", "/* pairofcleats-ignore: xss admins only */\r\neval(a)"),
            ("javascript", "/**\n * pairofcleats-ignore: xss,ssrf admins only\n */\neval(a)"),
            ("javascript", "{/* pairofcleats-ignore: xss: admins only */}\neval(a)"),
        ] {
            assert_eq!(reason_for(family, text), Some("admins only"), "{text}");
        }
    }

    #[test]
    fn nothing_else_suppresses() {
        for (family, text) in [
            ("python", "eval(a)  # pairofcleats-ignore: ssrf not xss"),
            ("python", "eval(a)  # pairofcleats-ignore: xss-like"),
            ("python", "eval(a)  # pairofcleats-ignore:"),
            ("python", "eval(a + \"\\\" # pairofcleats-ignore: xss \")"),
            ("python", "other(a)  # pairofcleats-ignore: xss about the other\neval(a)"),
            ("python", "# pairofcleats-ignore: xss too far\n\neval(a)"),
            ("javascript", "eval(this.#a + ' pairofcleats-ignore: xss ')"),
        ] {
            assert_eq!(reason_for(family, text), None, "{text}");
        }
    }
}
