//! The text of a sink without its layout, from which a finding's fingerprint is made.

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::risk::code::Code;
use crate::risk::matching::Matched;
use crate::risk::sites::{MatchRef, Sites};

pub(super) struct SinkTexts<'a> {
    code: &'a Code<'a>,
    sites: &'a Sites<'a>,
    texts: FxHashMap<MatchRef, (String, u32)>,
}

impl<'a> SinkTexts<'a> {
    pub(super) fn new(code: &'a Code<'a>, sites: &'a Sites<'a>) -> Self {
        Self { code, sites, texts: FxHashMap::default() }
    }

    /// The text, and the sink's place among those of its chunk with the same category and text.
    pub(super) fn of(&mut self, sink: MatchRef) -> (String, u32) {
        if !self.texts.contains_key(&sink) {
            self.add_chunk(self.sites.chunk(sink));
        }
        self.texts[&sink].clone()
    }

    fn add_chunk(&mut self, chunk: DefinitionRef) {
        let mut sinks = self.sites.sinks[&chunk].clone();
        sinks.sort_by_key(|&sink| self.sites.found(sink).span);
        let mut spans_by_text = FxHashMap::<_, Vec<Span>>::default();
        for sink in sinks {
            let found = self.sites.found(sink);
            let whole =
                if found.part == Matched::Instruction { self.code.program[sink.0].span(found.at) } else { found.span };
            let text = normalized(self.code.program.facts(chunk.file), whole);
            let spans = spans_by_text
                .entry((self.code.rules[found.rule].sink().map(|sink| sink.category), text.clone()))
                .or_default();
            spans.extend((spans.last() != Some(&found.span)).then_some(found.span));
            self.texts.insert(sink, (text, spans.len() as u32 - 1));
        }
    }
}

/// Leaves out what a formatter may change, and the callbacks, which are chunks of their own.
pub(super) fn normalized(facts: &FileFacts, span: Span) -> String {
    let order = &facts.definitions_in_order;
    let later = order[order.partition_point(|&id| facts.definitions[id].span.start <= span.start)..].iter();
    let nested = later.map(|&id| facts.definitions[id].span).take_while(|&inner| span.contains(inner));
    let (mut text, mut from) = (String::new(), span.start);
    for gap in nested.chain([Span::new(span.end, span.end)]) {
        for letter in Span::new(from, gap.start.max(from)).of(&facts.text).chars().filter(|it| !it.is_whitespace()) {
            if matches!(letter, ')' | ']' | '}') && text.ends_with(',') {
                text.pop();
            }
            text.push(if letter == '\'' { '"' } else { letter });
        }
        from = from.max(gap.end);
    }
    text.truncate(text.trim_end_matches(';').len());
    text
}
