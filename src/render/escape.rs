//! Keeps source text and file names inert in each kind of output.

use std::fmt::Write;

/// Control characters, and those that reorder or break a line without being seen.
fn is_hidden(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A runner of GitHub Actions obeys a line of its log that starts with the first, or has the second anywhere.
const COMMAND_START: &str = "::";
pub(crate) const OLD_COMMAND_START: &str = "##[";

/// One line with nothing that a terminal, or a runner that reads the log, acts on. A tab becomes a space.
pub(crate) fn terminal(text: &str) -> String {
    let mut shown = visible(text).replace(OLD_COMMAND_START, r"##\[");
    if shown.trim_start().starts_with(COMMAND_START) {
        shown.insert(shown.len() - shown.trim_start().len(), '\\');
    }
    shown
}

fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => shown.push(' '),
            _ if is_hidden(character) => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

/// Like [`terminal`], for a line whose columns must stay where they are. A tab is left to the caller.
pub(crate) fn one_for_one(character: char) -> char {
    if character != '\t' && is_hidden(character) { char::REPLACEMENT_CHARACTER } else { character }
}

/// The text of an HTML element, or the inside of a quoted attribute.
pub(crate) fn html(text: &str) -> String {
    visible(text)
        .replace('&', "&amp;")
        .replace(OLD_COMMAND_START, "##&#91;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

/// A Markdown code span, in which nothing links, mentions or formats.
pub(crate) fn code_span(text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text) + 1);
    let padding = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{}{padding}{fence}", terminal(text))
}

/// A code span for a table's cell, where a bar would end the cell even inside the span.
pub(crate) fn code_cell(text: &str) -> String {
    code_span(text).replace("\\|", "\\ |").replace('|', "\\|")
}

/// Lines with nothing that a terminal acts on, with their indentation.
pub(crate) fn terminal_lines(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| terminal(&line.replace('\t', "    ")))
}

/// A fenced Markdown block that its content cannot close.
pub(crate) fn code_block(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
    let lines: String = terminal_lines(text).map(|line| line + "\n").collect();
    format!("{fence}{language}\n{lines}{fence}\n")
}

/// The inside of a quoted Mermaid label.
pub(crate) fn mermaid(text: &str) -> String {
    let mut label = String::new();
    let text = terminal(text);
    for (at, character) in text.char_indices() {
        // Only at the edge of a word can `_` mark emphasis.
        let is_inside_word =
            || text[..at].ends_with(char::is_alphanumeric) && text[at + 1..].starts_with(char::is_alphanumeric);
        if character.is_alphanumeric() || (character == '_' && is_inside_word()) || " ./-,()".contains(character) {
            label.push(character);
        } else {
            write!(label, "#{};", u32::from(character)).expect("a string takes any text");
        }
    }
    label
}

/// The inside of a quoted DOT string.
pub(crate) fn dot(text: &str) -> String {
    terminal(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

/// One word of a POSIX shell's command line.
pub(crate) fn shell(text: &str) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_-./:,+@%=".contains(character);
    if !text.is_empty() && !text.starts_with(['=', ':']) && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        format!(
            "'{}'",
            text.split('\t')
                .map(visible)
                .collect::<Vec<_>>()
                .join("\t")
                .replace('\'', r"'\''")
                .replace(OLD_COMMAND_START, "##''[")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_gets_no_control_characters() {
        assert_eq!(terminal("é\t\x1b[2J\r\n\u{202e}"), r"é \u{1b}[2J\r\n\u{202e}");
    }

    #[test]
    fn a_runner_gets_no_commands() {
        assert_eq!([" ::error::a", "a::b ##[error]c"].map(terminal), [r" \::error::a", r"a::b ##\[error]c"]);
        assert_eq!(["::error::a", "##[error]"].map(shell), ["'::error::a'", "'##''[error]'"]);
    }

    #[test]
    fn markdown_text_cannot_leave_its_span_cell_or_block() {
        assert_eq!(code_span("a``b\n@all"), r"``` a``b\n@all ```");
        assert_eq!(code_cell(r"a|b\|c"), r"`a\|b\ \|c`");
        assert_eq!(code_block("python", "```\n\tx"), "````python\n```\n    x\n````\n");
    }

    #[test]
    fn labels_and_words_cannot_leave_their_quotes() {
        assert_eq!(mermaid(r#"<get:/a>"]"#), "#60;get#58;/a#62;#34;#93;");
        assert_eq!(dot(r#"a\"b"#), r#"a\\\"b"#);
        assert_eq!([shell("a/b.py"), shell("it's $(x)")], ["a/b.py", r"'it'\''s $(x)'"]);
    }
}
