//! Where a template's comments are: the dialect's own, HTML's, and those of its scripts.

use crate::ir::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Comment,
    Expression,
    Script,
    Markup,
}

/// An opener, its closer, and what lies between. Each comes before those that it starts with.
pub(super) type Tag = (&'static str, &'static str, Content);

pub(super) const EJS: &[Tag] = &[("<%#", "%>", Content::Comment), ("<%", "%>", Content::Script)];

pub(super) const HANDLEBARS: &[Tag] = &[
    ("{{!--", "--}}", Content::Comment),
    ("{{!", "}}", Content::Comment),
    ("{{~!", "}}", Content::Comment),
    ("{{", "}}", Content::Expression),
];

pub(super) const JINJA: &[Tag] = &[
    ("{#", "#}", Content::Comment),
    ("{% comment %}", "{% endcomment %}", Content::Comment),
    ("{% raw %}", "{% endraw %}", Content::Expression),
    ("{% verbatim %}", "{% endverbatim %}", Content::Expression),
    ("{%", "%}", Content::Expression),
    ("{{", "}}", Content::Expression),
];

pub(super) const GO: &[Tag] =
    &[("{{/*", "}}", Content::Comment), ("{{- /*", "}}", Content::Comment), ("{{", "}}", Content::Expression)];

pub(super) const FREEMARKER: &[Tag] = &[("<#--", "-->", Content::Comment)];

pub(super) const JSP: &[Tag] = &[("<%--", "--%>", Content::Comment), ("<%", "%>", Content::Script)];

/// `outer` is what the text between the tags is.
pub(super) fn comments(text: &str, tags: &[Tag], outer: Content) -> Vec<Span> {
    let (mut found, mut at) = (Vec::new(), 0);
    let (mut is_script, mut is_in_element, mut quote) = (outer == Content::Script, false, None);
    // An opener that nothing closes is text.
    let tags: Vec<(Tag, usize)> = tags.iter().filter_map(|&tag| Some((tag, text.rfind(tag.1)?))).collect();
    while let Some(letter) = text[at..].chars().next() {
        let rest = &text[at..];
        let own = tags.iter().find(|(tag, last_closer)| rest.starts_with(tag.0) && at < *last_closer).map(|it| it.0);
        let tag = own.or_else(|| match quote {
            None if rest.starts_with("<!--") => Some(("<!--", "-->", Content::Comment)),
            None if is_script && rest.starts_with("/*") => Some(("/*", "*/", Content::Comment)),
            None if is_script && rest.starts_with("//") => Some(("//", "\n", Content::Comment)),
            _ => None,
        });
        if let Some((opener, closer, content)) = tag {
            let inside = rest[opener.len()..].split(closer).next().unwrap_or_default();
            let start = at + opener.len();
            let end = text.len().min(start + inside.len() + closer.trim().len());
            match content {
                Content::Comment => found.push(Span::new(at as u32, end as u32)),
                Content::Script => {
                    let shifted = |it: Span| Span::new(it.start + start as u32, it.end + start as u32);
                    found.extend(comments(inside, &[], content).into_iter().map(shifted));
                }
                Content::Expression | Content::Markup => {}
            }
            at = end;
            continue;
        }
        at += letter.len_utf8();
        match (quote, letter) {
            (Some(_), '\\') if is_script => at = text.ceil_char_boundary(at + 1),
            (Some('"' | '\''), '\n') if is_script => quote = None,
            (Some(open), _) => quote = quote.filter(|_| letter != open),
            (None, '"' | '\'' | '`') if is_script || is_in_element => quote = Some(letter),
            (None, '<') if outer == Content::Markup => {
                is_script = rest.starts_with("<script") || (is_script && !rest.starts_with("</script"));
                is_in_element = rest[1..].starts_with(char::is_alphabetic);
            }
            (None, '>') => is_in_element = false,
            _ => {}
        }
    }
    found
}
