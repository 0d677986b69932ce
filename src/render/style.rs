//! The few styles and turns of phrase that all text output shares.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

use super::escape;

pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const PLACE: Style = AnsiColor::Cyan.on_default();
pub(crate) const CAUTION: Style = AnsiColor::Yellow.on_default();
pub(crate) const DANGER: Style = AnsiColor::Red.on_default().bold();

/// Escapes the text, so it may come from the repo.
pub(crate) fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", escape::terminal(&text.to_string()))
}

/// `1 file`, `2 files`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
