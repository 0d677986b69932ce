//! The output tags of a template that stand where escaping for HTML is not enough.

use super::comments::Tag;
use crate::ir::Span;
use crate::markup::{Attribute, Element, Html};

/// Each such tag, in order, with a short piece of markup that ends in the same kind of place.
pub(super) type Places = Vec<(Span, &'static str)>;

pub(super) fn exposed(text: &str, tags: &[Tag]) -> Places {
    let (mut places, mut html, mut from, mut at) = (Places::new(), Html::Unseen, 0, 0);
    while let Some(start) = text[at..].find(['{', '<']).map(|offset| at + offset) {
        let rest = &text[start..];
        let Some(&(opener, closer, _)) = tags.iter().find(|tag| rest.starts_with(tag.0)) else {
            at = start + 1;
            continue;
        };
        let Some(length) = rest[opener.len()..].find(closer) else { break };
        (html, at) = (html.after(&text[from..start]), start + opener.len() + length + closer.len());
        from = at;
        let first_word =
            rest[opener.len()..].trim_start_matches(['-', '~']).split_whitespace().next().unwrap_or_default();
        let prints = match opener {
            "{{" => !first_word.starts_with(['#', '/']),
            _ => rest.starts_with("<%="),
        };
        places.extend(like(html).filter(|_| prints).map(|markup| (Span::new(start as u32, at as u32), markup)));
        if prints || matches!(first_word, "url" | "static") {
            html = html.after_unknown();
        }
    }
    places
}

/// An escaped value cannot end a string, so those of a script do not count.
fn like(html: Html) -> Option<&'static str> {
    match html {
        Html::Value(Element::Unseen, ..) => None,
        Html::Value(_, Attribute::Code, _) => Some("<a onclick=\""),
        Html::Value(_, _, None) => Some("<a title="),
        Html::Value(_, Attribute::Link, _) => Some("<a href=\""),
        Html::Tag(_) => Some("<a "),
        Html::Script(None) => Some("<script>"),
        Html::Script(Some(b'`')) => Some("<script>`"),
        _ => None,
    }
}
