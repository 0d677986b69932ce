//! Where a text that is being built has got to. Which syntax it has is only known at a sink, so all are followed.

use crate::markup::Html;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::risk) struct Position {
    pub(super) url: Url,
    pub(super) html: Html,
    pub(super) quote: Quote,
    pub(super) sql: Sql,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Url {
    /// Nothing has come yet.
    Start,
    /// Only a slash has.
    Slash,
    /// Just after `//`.
    Authority,
    Host,
    Port,
    /// The host is fixed.
    Located,
    /// After `javascript:`.
    Script,
    Unknown,
}

/// The quotes of a shell, of SQL or of code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Quote {
    Outside,
    Inside(u8),
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Sql {
    Unseen,
    Seen,
    /// A name or a value comes next, with no quote before it.
    Operand,
}

const SQL_WORDS: [&str; 12] =
    ["select", "insert", "update", "delete", "from", "where", "and", "or", "by", "values", "limit", "offset"];

impl Position {
    pub(in crate::risk) const START: Self =
        Self { url: Url::Start, html: Html::Unseen, quote: Quote::Outside, sql: Sql::Unseen };
    /// After text of which nothing is known.
    pub(in crate::risk) const SOMEWHERE: Self = Self { url: Url::Unknown, ..Self::START };
    pub(in crate::risk) const AFTER_HOST: Self = Self { url: Url::Located, ..Self::START };

    /// Whether text that follows can no longer choose a URL's host.
    pub(in crate::risk) fn fixes_host(self) -> bool {
        self.url == Url::Located
    }

    /// For data that may also land in other places of the text.
    pub(in crate::risk) fn without_quotes(self) -> Self {
        Self { html: Html::Unknown, quote: Quote::Unknown, ..self }
    }

    pub(in crate::risk) fn after(self, text: &str) -> Self {
        if text.is_empty() {
            return self;
        }
        let is_sql_word = |word: &str| SQL_WORDS.iter().any(|it| it.eq_ignore_ascii_case(word));
        let is_sql = self.sql != Sql::Unseen || text.split(|it: char| !it.is_ascii_alphanumeric()).any(is_sql_word);
        let sql = match text.ends_with([' ', '=', '<', '>', '(', ',', '\n']) {
            _ if !is_sql => Sql::Unseen,
            true => Sql::Operand,
            false => Sql::Seen,
        };
        Self { url: self.url.after(text), html: self.html.after(text), quote: self.quote.after(text), sql }
    }

    pub(in crate::risk) fn after_unknown(self) -> Self {
        self.after_piece(Self::SOMEWHERE)
    }

    /// After a piece that was built on its own, and ended at `piece`.
    pub(in crate::risk) fn after_piece(self, piece: Self) -> Self {
        let url = match (self.url, piece.url) {
            (Url::Start, url) | (url, Url::Start) => url,
            (Url::Script, _) => Url::Script,
            (Url::Located | Url::Slash, _) | (_, Url::Located | Url::Slash) => Url::Located,
            (Url::Authority | Url::Host, Url::Unknown) => Url::Host,
            (url, Url::Unknown) | (_, url) => url,
        };
        let quote = match (self.quote, piece.quote) {
            (quote, Quote::Outside) | (Quote::Outside, quote) => quote,
            _ => Quote::Unknown,
        };
        let sql = piece.sql.max(self.sql.min(Sql::Seen));
        Self { url, html: self.html.after_piece(piece.html), quote, sql }
    }

    /// What holds at either.
    pub(in crate::risk) fn join(self, other: Self) -> Self {
        Self {
            url: match (self.url, other.url) {
                (Url::Authority, Url::Host) | (Url::Host, Url::Authority) => Url::Host,
                (url, other) if url == other => url,
                _ => Url::Unknown,
            },
            html: self.html.join(other.html),
            quote: if self.quote == other.quote { self.quote } else { Quote::Unknown },
            sql: self.sql.min(other.sql),
        }
    }
}

impl Url {
    fn after(self, text: &str) -> Self {
        let in_host = |rest: &str| match rest {
            _ if rest.contains(['/', '?', '#']) => Self::Located,
            _ if rest.ends_with(':') => Self::Port,
            _ => Self::Host,
        };
        match (self, text.split_once("//")) {
            (Self::Located | Self::Script, _) => self,
            (Self::Start, _) if text.starts_with("javascript:") => Self::Script,
            (Self::Start, _) if text == "/" => Self::Slash,
            (Self::Slash, _) if text == "/" => Self::Authority,
            (Self::Slash, _) => Self::Located,
            (_, Some((before, _))) if before.contains(['?', '#']) => Self::Located,
            (_, Some((_, ""))) => Self::Authority,
            (_, Some((_, rest))) => in_host(rest),
            (Self::Authority | Self::Host | Self::Port, None) => in_host(text),
            _ if text.contains(['/', '?', '#']) => Self::Located,
            _ => Self::Unknown,
        }
    }
}

impl Quote {
    fn after(mut self, text: &str) -> Self {
        // A piece that starts so closes a quote which some other piece has opened.
        if self == Self::Outside && matches!(text.as_bytes(), [b'\'' | b'"', b' ' | b',' | b')', _, ..]) {
            return Self::Outside.after(&text[1..]);
        }
        let mut bytes = text.bytes();
        while let Some(byte) = bytes.next() {
            self = match (self, byte) {
                (_, b'\\') => bytes.next().map_or(Self::Unknown, |_| self),
                (Self::Outside, b'\'' | b'"' | b'`') => Self::Inside(byte),
                (Self::Inside(quote), _) if quote == byte => Self::Outside,
                _ => self,
            };
        }
        self
    }
}
