//! The start and end tags of HTML, as slices of its text.

use html5gum::Tokenizer;
use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};

#[derive(Default)]
pub(super) struct HtmlTag<'a> {
    /// In lower case, as the attributes' names are.
    pub name: String,
    /// The values are as they are written, without their quotes.
    pub attributes: Vec<(String, &'a str)>,
    pub source: &'a str,
    pub is_end: bool,
    pub closes_itself: bool,
}

impl<'a> HtmlTag<'a> {
    pub(super) fn attribute(&self, name: &str) -> Option<&'a str> {
        self.attributes.iter().find(|attribute| attribute.0 == name).map(|attribute| attribute.1)
    }
}

pub(super) fn tags(text: &str) -> impl Iterator<Item = HtmlTag<'_>> {
    let (mut open, mut start) = (HtmlTag::default(), 0);
    let named = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
    let slice = move |start: usize, end: usize| text.get(start..end).unwrap_or(&text[..0]);
    let mut emitter = CallbackEmitter::new(move |event: CallbackEvent<'_>, span: html5gum::Span<usize>| {
        match event {
            CallbackEvent::OpenStartTag { name } => {
                (open, start) = (HtmlTag { name: named(name), ..HtmlTag::default() }, span.start);
            }
            CallbackEvent::AttributeName { name } => open.attributes.push((named(name), slice(span.end, span.end))),
            CallbackEvent::AttributeValue { .. } => {
                open.attributes.last_mut().into_iter().for_each(|it| it.1 = slice(span.start, span.end));
            }
            CallbackEvent::CloseStartTag { self_closing } => {
                let source = slice(start, span.end);
                return Some(HtmlTag { source, closes_itself: self_closing, ..std::mem::take(&mut open) });
            }
            CallbackEvent::EndTag { name } => {
                let source = slice(span.start, span.end);
                return Some(HtmlTag { name: named(name), source, is_end: true, ..HtmlTag::default() });
            }
            _ => {}
        }
        None
    });
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(text, emitter).flatten().filter(|tag| !tag.source.is_empty())
}
