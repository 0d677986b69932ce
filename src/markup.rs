//! Follows HTML far enough to tell text from an attribute or a script.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Html {
    /// No markup so far. It may be a piece that is put anywhere later.
    Unseen,
    Text,
    /// Text in a script that holds a template or data.
    Template,
    /// Between attributes.
    Tag(Element),
    /// In an attribute's value, which has this quote around it.
    Value(Element, Attribute, Option<u8>),
    /// In a string with this quote, or in code.
    Script(Option<u8>),
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Element {
    Script,
    /// Its `src` runs nothing.
    Media,
    Other,
    /// A script that holds a template or data.
    Template,
    /// One in such a script, which `</script` ends wherever it stands.
    InTemplate {
        is_media: bool,
    },
    /// The piece started inside a tag, if it is HTML at all.
    Unseen,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Attribute {
    Plain,
    /// A URL that is followed or loaded, and has no scheme yet.
    Link,
    /// Its entities are decoded, and then it runs.
    Code,
}

impl Html {
    pub(crate) fn after(mut self, text: &str) -> Self {
        let bytes = text.as_bytes();
        for (at, &byte) in bytes.iter().enumerate().filter(|it| it.1.is_ascii()) {
            self = match (self, byte) {
                (Self::Unknown, _) => break,
                (Self::Unseen | Self::Text, b'<') => Element::opened_by(&text[at + 1..]).map_or(self, Self::Tag),
                (_, b'<') if self.is_in_template() && starts_with(&text[at..], "</script") => Self::Tag(Element::Other),
                (Self::Template, b'<') => {
                    Element::opened_by(&text[at + 1..]).map_or(self, |element| Self::Tag(element.in_template()))
                }
                (Self::Unseen, b'=') if matches!(bytes.get(at + 1), Some(b'"' | b'\'')) => {
                    Self::Value(Element::Unseen, Attribute::named(Element::Unseen, &text[..at]), None)
                }
                (Self::Tag(Element::Script), b'=') if declares_data(&text[..at], &text[at + 1..]) => {
                    Self::Value(Element::Template, Attribute::Plain, None)
                }
                (Self::Tag(element), b'=') => Self::Value(element, Attribute::named(element, &text[..at]), None),
                (Self::Tag(element) | Self::Value(element, _, None), b'>') => element.content(),
                (Self::Value(element, attribute, None), b'"' | b'\'') => Self::Value(element, attribute, Some(byte)),
                (Self::Value(element, _, None), b' ' | b'\n') if !text[..at].trim_end().ends_with('=') => element.tag(),
                (Self::Value(element, _, Some(quote)), _) if quote == byte => element.tag(),
                (Self::Value(element, Attribute::Link, quote), b':' | b'/' | b'?' | b'#') => {
                    let runs = byte == b':' && text[..at].ends_with("script");
                    Self::Value(element, if runs { Attribute::Code } else { Attribute::Plain }, quote)
                }
                (Self::Script(_), b'<') if starts_with(&text[at..], "</script") => Self::Tag(Element::Other),
                (Self::Script(None), b'"' | b'\'' | b'`') => Self::Script(Some(byte)),
                (Self::Script(Some(quote)), _) if quote == byte && !text[..at].ends_with('\\') => Self::Script(None),
                _ => self,
            };
        }
        self
    }

    pub(crate) fn is_in_template(self) -> bool {
        matches!(
            self,
            Self::Template | Self::Tag(Element::InTemplate { .. }) | Self::Value(Element::InTemplate { .. }, ..)
        )
    }

    /// Text that is not known is taken to leave things as they are, but for giving a link its scheme.
    pub(crate) fn after_unknown(self) -> Self {
        match self {
            Self::Value(element, Attribute::Link, quote) => Self::Value(element, Attribute::Plain, quote),
            _ => self,
        }
    }

    /// After a piece that was followed on its own, and ended at `piece`.
    pub(crate) fn after_piece(self, piece: Self) -> Self {
        match (self, piece) {
            (Self::Unseen, _) => piece,
            (_, Self::Unseen) => self.after_unknown(),
            (Self::Text | Self::Template, Self::Value(Element::Unseen, ..)) => Self::Unknown,
            (Self::Template, Self::Text) => self,
            (Self::Template, Self::Tag(element)) => Self::Tag(element.in_template()),
            (Self::Template, Self::Value(element, attribute, quote)) => {
                Self::Value(element.in_template(), attribute, quote)
            }
            (Self::Text | Self::Template, _) => piece,
            _ => Self::Unknown,
        }
    }

    pub(crate) fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unseen, Self::Text | Self::Template) | (Self::Text | Self::Template, Self::Unseen) => Self::Unseen,
            (Self::Text, Self::Template) | (Self::Template, Self::Text) => Self::Template,
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }
}

impl Element {
    /// `rest` follows a `<`.
    fn opened_by(rest: &str) -> Option<Self> {
        let name = rest.split(|letter: char| !letter.is_ascii_alphanumeric()).next().unwrap_or_default();
        let is = |names: &[&str]| names.iter().any(|it| it.eq_ignore_ascii_case(name));
        match rest.bytes().next()? {
            _ if is(&["script"]) => Some(Self::Script),
            _ if is(&["img", "audio", "video", "source", "track", "input", "link"]) => Some(Self::Media),
            b'/' | b'!' | b'a'..=b'z' | b'A'..=b'Z' => Some(Self::Other),
            _ => None,
        }
    }

    fn tag(self) -> Html {
        if self == Self::Unseen { Html::Unseen } else { Html::Tag(self) }
    }

    fn content(self) -> Html {
        match self {
            Self::Script => Html::Script(None),
            Self::Template | Self::InTemplate { .. } => Html::Template,
            _ => Html::Text,
        }
    }

    fn in_template(self) -> Self {
        Self::InTemplate { is_media: self.is_media() }
    }

    fn is_media(self) -> bool {
        matches!(self, Self::Media | Self::InTemplate { is_media: true })
    }
}

impl Attribute {
    /// By the last word of `before`.
    fn named(element: Element, before: &str) -> Self {
        let name = before.trim_end().rsplit(|letter: char| !letter.is_ascii_alphabetic() && letter != '-').next();
        match name.unwrap_or_default().to_ascii_lowercase().as_str() {
            "href" | "src" | "action" | "formaction" if !element.is_media() => Self::Link,
            "srcdoc" => Self::Code,
            name if name.starts_with("on") && element != Element::Unseen => Self::Code,
            _ => Self::Plain,
        }
    }
}

/// Whether a script's attribute, given by the text on either side of its `=`, is a type of data or of a template.
fn declares_data(before: &str, after: &str) -> bool {
    const DATA: [&str; 6] = ["json", "template", "tmpl", "html", "handlebars", "mustache"];
    let is_type = before.split_whitespace().next_back().is_some_and(|name| name.eq_ignore_ascii_case("type"));
    let value = after.strip_prefix(['"', '\'']).and_then(|rest| rest.split_once(['"', '\'']));
    let value = value.map(|(value, _)| value.trim().to_ascii_lowercase()).unwrap_or_default();
    is_type && DATA.iter().any(|word| value.contains(word))
}

fn starts_with(text: &str, prefix: &str) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}
