//! What a component's markup binds: the variables of its loops, and the props of the components that it uses.
//!
//! Only a plain path such as `post.body` is read, so that no markup can make the scripts unreadable.

use crate::ir::Span;
use crate::lang::html;

pub(super) struct Binding {
    pub target: Bound,
    pub path: Span,
}

pub(super) enum Bound {
    /// The variable that takes each element.
    Item(Span),
    /// Both as a script spells them.
    Prop { component: String, name: String },
}

/// In order of position.
pub(super) fn bindings(text: &str) -> Vec<Binding> {
    let span = |part: &str| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        Span::new(start as u32, (start + part.len()) as u32)
    };
    let each = |variable: &str, items: &str| {
        let variable = variable.trim().trim_start_matches('(').split([',', ' ', ')']).next().and_then(plain_path)?;
        Some(Binding { target: Bound::Item(span(variable)), path: span(plain_path(items)?) })
    };
    let blocks = text.split("{#each ").skip(1).filter_map(|block| block.split('}').next()?.split_once(" as "));
    let mut found: Vec<Binding> = blocks.filter_map(|(items, variable)| each(variable, items)).collect();
    for tag in html::tags(text).filter(|tag| !tag.is_end) {
        let written = tag.source.get(1..=tag.name.len()).unwrap_or_default();
        let is_component = written.contains(|it: char| it == '-' || it.is_uppercase());
        let items = tag.attribute("v-for").and_then(|it| it.split_once(" in ").or_else(|| it.split_once(" of ")));
        found.extend(items.and_then(|(variable, items)| each(variable, items)));
        for (lowercase, value) in tag.attributes.iter().filter(|_| is_component) {
            let before = text[..span(value).start as usize].trim_end_matches(['=', '"', '\'']);
            let name = before.get(before.len().saturating_sub(lowercase.len())..).unwrap_or_default();
            let bound = name.strip_prefix(':').or(name.strip_prefix("v-bind:")).map(|name| (name, *value));
            let braced = || in_braces(name).map(|name| (name, name)).or_else(|| Some((name, in_braces(value)?)));
            if let Some((name, path)) = bound.or_else(braced).and_then(|(name, value)| Some((name, plain_path(value)?)))
            {
                let target = Bound::Prop { component: camel_case(&format!("-{written}")), name: camel_case(name) };
                found.push(Binding { target, path: span(path) });
            }
        }
    }
    found.sort_by_key(|binding| binding.path.start);
    found
}

fn in_braces(text: &str) -> Option<&str> {
    text.strip_prefix('{')?.trim_end_matches('/').strip_suffix('}')
}

fn plain_path(code: &str) -> Option<&str> {
    let is_name = |name: &str| {
        name.starts_with(|first: char| !first.is_numeric())
            && name.trim_end_matches('?').chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '$'))
    };
    Some(code.trim()).filter(|code| code.split('.').all(is_name))
}

/// Each letter after a dash becomes a capital.
pub(super) fn camel_case(name: &str) -> String {
    let mut words = name.split('-');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| {
        let (initial, rest) = word.split_at_checked(1).unwrap_or(("", word));
        name + &initial.to_uppercase() + rest
    })
}
