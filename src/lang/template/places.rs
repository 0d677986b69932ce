//! The output tags of a template that stand where escaping for HTML is not enough.

use super::comments::Tag;
use super::steps::{Gives, TemplateTag};
use crate::ir::Span;
use crate::markup::{Attribute, Element, Html};

/// Each such tag, in order, with a short piece of markup that ends in the same kind of place.
pub(super) type Places = Vec<(Span, &'static str)>;

pub(super) const LINK: &str = "<a href=\"";

pub(super) fn exposed(text: &str, tags: &[TemplateTag]) -> Places {
    let (mut places, mut html, mut from) = (Places::new(), Html::Unseen, 0);
    for &TemplateTag { span, gives } in tags {
        (html, from) = (html.after(Span::new(from, span.start).of(text)), span.end);
        places.extend(like(html).filter(|_| gives == Gives::Value).map(|markup| (span, markup)));
        if gives != Gives::Nothing {
            html = html.after_unknown();
        }
    }
    places
}

/// The tags of a dialect whose delimiters say all about them.
pub(super) fn delimited(text: &str, delimiters: &[Tag]) -> Vec<TemplateTag> {
    let (mut tags, mut at) = (Vec::new(), 0);
    while let Some(start) = text[at..].find(['{', '<']).map(|offset| at + offset) {
        let rest = &text[start..];
        let Some(&(opener, closer, _)) = delimiters.iter().find(|tag| rest.starts_with(tag.0)) else {
            at = start + 1;
            continue;
        };
        let Some(length) = rest[opener.len()..].find(closer) else { break };
        at = start + opener.len() + length + closer.len();
        at += usize::from(rest.starts_with("{{{") && text[at..].starts_with('}'));
        let first_word =
            rest[opener.len()..].trim_start_matches(['-', '~']).split_whitespace().next().unwrap_or_default();
        let gives = match opener {
            "{{" if !first_word.starts_with(['#', '/']) && !first_word.starts_with("else}") => Gives::Value,
            "<%" if rest.starts_with("<%=") || rest.starts_with("<%-") => Gives::Value,
            _ if matches!(first_word, "url" | "static") => Gives::Address,
            _ => Gives::Nothing,
        };
        tags.push(TemplateTag { span: Span::new(start as u32, at as u32), gives });
    }
    tags
}

/// An escaped value cannot end a string, so those of a script do not count.
fn like(html: Html) -> Option<&'static str> {
    match html {
        Html::Value(Element::Unseen, ..) => None,
        Html::Value(_, Attribute::Code, _) => Some("<a onclick=\""),
        Html::Value(_, _, None) => Some("<a title="),
        Html::Value(_, Attribute::Link, _) => Some(LINK),
        Html::Tag(_) => Some("<a "),
        Html::Script(None) => Some("<script>"),
        Html::Script(Some(b'`')) => Some("<script>`"),
        _ => None,
    }
}
