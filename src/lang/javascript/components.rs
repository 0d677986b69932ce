//! Vue and Svelte components: script blocks among markup.

use std::ops::Range;

use crate::ir::Span;
use crate::lang::suppressions::Layout;

pub(super) struct Component {
    /// The file with all but its scripts and `raw_html` blanked out, byte for byte so that positions hold.
    pub code: String,
    /// A file name that says how to parse the code.
    pub parse_as: &'static str,
    /// Every word of the markup that could be a name from the scripts.
    pub words: Vec<Span>,
    /// Where each statement starts that stands for an expression that the markup prints unescaped.
    pub raw_html: Vec<u32>,
}

pub(super) fn language_id(path: &str) -> Option<&'static str> {
    ["vue", "svelte"].into_iter().find(|&id| path.rsplit_once('.').is_some_and(|(_, extension)| extension == id))
}

impl Component {
    pub(super) fn new(text: &str) -> Self {
        let blank = |byte| if matches!(byte, b'\n' | b'\r') { byte } else { b' ' };
        let mut code: Vec<u8> = text.bytes().map(blank).collect();
        let (mut parse_as, mut markup, mut markup_start, mut at) = ("component.js", Vec::new(), 0, 0);
        while let Some(start) = text[at..].find('<').map(|offset| at + offset) {
            at = start + 1;
            let Some((name, body, end)) = raw_element(text, start) else { continue };
            markup.push(markup_start..start);
            (markup_start, at) = (end, end);
            let tag = &text[start..body.start];
            let is_data = attribute(tag, "type").is_some_and(|ty| ty != "module" && !ty.ends_with("script"));
            if name != "script" || is_data {
                continue;
            }
            match attribute(tag, "lang").or(attribute(tag, "type")) {
                Some("tsx") => parse_as = "component.tsx",
                Some("ts" | "typescript" | "text/typescript") if parse_as != "component.tsx" => {
                    parse_as = "component.ts"
                }
                _ => {}
            }
            // A block's first statement must not continue the last one of the block before.
            code[start] = b';';
            code[body.clone()].copy_from_slice(text[body].as_bytes());
        }
        markup.push(markup_start..text.len());
        let (mut words, mut raw_html) = (Vec::new(), Vec::new());
        for stretch in markup {
            add_words(text, stretch.clone(), &mut words);
            for Range { start, end } in raw_expressions(text, stretch) {
                code[start - 2..start].copy_from_slice(b";(");
                code[start..end].copy_from_slice(&text.as_bytes()[start..end]);
                code[end] = b')';
                raw_html.push(start as u32 - 1);
            }
        }
        Self { code: String::from_utf8(code).expect("only whole characters were copied"), parse_as, words, raw_html }
    }
}

/// The expressions of `v-html="..."` and `{@html ...}`.
fn raw_expressions(text: &str, markup: Range<usize>) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), markup.start);
    while let Some(offset) = text[at..markup.end].find("html") {
        let before = &text[markup.start..at + offset];
        at += offset + "html".len();
        let rest = &text[at..markup.end];
        let (start, length) = match rest.as_bytes() {
            [b'=', quote @ (b'"' | b'\''), ..]
                if before.strip_suffix("v-").is_some_and(|it| it.ends_with(char::is_whitespace)) =>
            {
                (at + 2, rest[2..].find(char::from(*quote)))
            }
            [b' ' | b'\t' | b'\r' | b'\n', ..] if before.ends_with("{@") => (at, length_before_closing_brace(rest)),
            _ => continue,
        };
        let Some(length) = length else { break };
        found.extend((!text[start..start + length].trim().is_empty()).then_some(start..start + length));
        at = start + length + 1;
    }
    found
}

fn length_before_closing_brace(code: &str) -> Option<usize> {
    let mut depth = 1;
    code.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })
}

/// The name, content and end of what starts here, if that is a comment, script or style.
fn raw_element(text: &str, start: usize) -> Option<(&'static str, Range<usize>, usize)> {
    let rest = &text[start + 1..];
    let opens = |name: &&str| {
        rest.strip_prefix(name).is_some_and(|after| *name == "!--" || after.starts_with([' ', '\t', '\r', '\n', '>']))
    };
    let name = ["script", "style", "!--"].into_iter().find(opens)?;
    let (from, closer) = match name {
        "!--" => (start + "<!--".len(), "-->"),
        "script" => (start + tag_length(&text[start..]), "</script"),
        _ => (start + tag_length(&text[start..]), "</style"),
    };
    if text[..from].ends_with("/>") {
        return Some((name, from..from, from));
    }
    let to = text[from..].find(closer).map_or(text.len(), |length| from + length);
    Some((name, from..to, text.len().min(to + closer.len())))
}

/// Adds the markup's comments. None can stand inside a tag, so the lines of a long one count as one statement.
pub(super) fn add_markup(text: &str, layout: &mut Layout) {
    let mut at = 0;
    while let Some(start) = text[at..].find('<').map(|offset| at + offset) {
        at = start + 1;
        if let Some((name, _, end)) = raw_element(text, start) {
            layout.comments.extend((name == "!--").then(|| Span::new(start as u32, end as u32)));
            at = end;
        } else if text[at..].starts_with(char::is_alphabetic) {
            at = start + tag_length(&text[start..]);
            let line_end = || text[at..].find('\n').map_or(text.len(), |length| at + length);
            layout
                .statements
                .extend(text[start..at].contains('\n').then(|| Span::new(start as u32, line_end() as u32)));
        }
    }
    layout.comments.sort_unstable();
}

/// An attribute may hold a `>`, as `generic="T extends List<U>"` does.
fn tag_length(tag: &str) -> usize {
    let mut quote = None;
    let is_end = |byte: u8| {
        match (quote, byte) {
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
        quote.is_none() && byte == b'>'
    };
    tag.bytes().position(is_end).map_or(tag.len(), |end| end + 1)
}

fn attribute<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
    let value = tag.split_whitespace().find_map(|word| word.strip_prefix(name)?.strip_prefix('='))?;
    value.trim_start_matches(['"', '\'']).split(['"', '\'', '>']).next()
}

/// The name of the element that a word of the markup starts, unless it is spelled as HTML's own are.
pub(super) fn element_at(text: &str, word: Span) -> Option<Span> {
    let (before, rest) = text.split_at(word.start as usize);
    let name = before.ends_with('<').then(|| rest.split(|letter| !is_in_name(letter) && letter != '-').next())??;
    let is_component = name.contains(|letter: char| letter == '-' || letter.is_uppercase());
    is_component.then(|| Span::new(word.start, word.start + name.len() as u32))
}

fn add_words(text: &str, markup: Range<usize>, words: &mut Vec<Span>) {
    let mut start = markup.start;
    for piece in text[markup].split_inclusive(|letter| !is_in_name(letter)) {
        let length = piece.trim_end_matches(|letter| !is_in_name(letter)).len();
        let before = &text[..start];
        if length > 0 && (!before.ends_with('.') || before.ends_with("...")) {
            words.push(Span::new(start as u32, (start + length) as u32));
        }
        start += piece.len();
    }
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$')
}
