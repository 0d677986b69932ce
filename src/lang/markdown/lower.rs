//! A section runs from its heading to the next one of the same or a higher level. Each anchor in it
//! is an export, so that a link to `page.md#anchor` is a named import.

use std::ops::Range;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};
use rustc_hash::FxHashMap;

use crate::ir::*;

/// An underlined paragraph is a heading too, however long.
const MAX_NAME_CHARACTERS: usize = 120;
const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_HEADING_ATTRIBUTES)
    .union(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS)
    .union(Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS);

struct Lowerer {
    builder: FileBuilder,
    /// The sections that have not ended, outermost first.
    open: Vec<(HeadingLevel, DefinitionId)>,
    /// The words so far of the heading being read.
    title: Option<String>,
    slug_uses: FxHashMap<String, u32>,
    /// Anchors that stand alone, and belong to a heading if one comes next.
    loose_anchors: Vec<(String, Span)>,
}

pub(super) fn lower(text: &str) -> FileFacts {
    let mut lowerer = Lowerer {
        builder: FileBuilder::new(text),
        open: Vec::new(),
        title: None,
        slug_uses: FxHashMap::default(),
        loose_anchors: Vec::new(),
    };
    for (event, Range { start, end }) in Parser::new_ext(text, OPTIONS).into_offset_iter() {
        lowerer.read(event, Span::new(start as u32, end as u32));
    }
    lowerer.settle_anchors();
    lowerer.builder.finish()
}

impl Lowerer {
    fn read(&mut self, event: Event<'_>, span: Span) {
        match event {
            Event::Start(Tag::Heading { level, id, .. }) => {
                self.start_section(level, span);
                self.loose_anchors.extend(id.map(|id| (id.to_string(), span)));
            }
            Event::End(TagEnd::Heading(_)) => self.name_section(span),
            Event::Start(Tag::Link { link_type, dest_url, .. }) if link_type != LinkType::Email => {
                self.link(&dest_url, span);
            }
            Event::Text(words) | Event::Code(words) => self.words(&words),
            Event::SoftBreak => self.words(" "),
            Event::Html(html) | Event::InlineHtml(html) => {
                attribute_values(&html, " href=").for_each(|target| self.link(target, span));
                let anchors = attribute_values(&html, " id=").chain(attribute_values(&html, " name="));
                self.loose_anchors.extend(anchors.map(|anchor| (anchor.to_owned(), span)));
            }
            _ => {}
        }
    }

    fn words(&mut self, words: &str) {
        match &mut self.title {
            Some(title) => title.push_str(words),
            None => self.settle_anchors(),
        }
    }

    fn start_section(&mut self, level: HeadingLevel, heading: Span) {
        while let Some((_, ended)) = self.open.pop_if(|(open, _)| *open >= level) {
            self.builder.facts.definitions[ended].span.end = heading.start;
        }
        let span = Span::new(heading.start, self.builder.facts.text.len() as u32);
        self.open.push((level, self.builder.define("", DefinitionKind::Section, span, heading)));
        self.title = Some(String::new());
    }

    fn name_section(&mut self, heading: Span) {
        let title = self.title.take().unwrap_or_default();
        let name: String = title.trim().chars().filter(|it| !it.is_control()).take(MAX_NAME_CHARACTERS).collect();
        let section = self.section();
        self.builder.facts.definitions[section].name =
            self.builder.name(if name.is_empty() { "<untitled>" } else { &name });

        let slug = slug(&title);
        let uses = self.slug_uses.entry(slug.clone()).or_default();
        self.loose_anchors.push((if *uses == 0 { slug } else { format!("{slug}-{uses}") }, heading));
        *uses += 1;
        self.settle_anchors();
    }

    fn section(&self) -> DefinitionId {
        self.open.last().map_or(DefinitionId::TOP_LEVEL, |&(_, section)| section)
    }

    fn settle_anchors(&mut self) {
        for (anchor, span) in std::mem::take(&mut self.loose_anchors) {
            let anchor = anchor.to_lowercase();
            let (name, variable) = (self.builder.name(&anchor), self.builder.variable(&anchor, FunctionId::TOP_LEVEL));
            self.builder.facts.variables[variable].definition = Some(self.section());
            self.builder.facts.exports.push(Export { name, variable, visibility: Visibility::ByName, span });
        }
    }

    fn link(&mut self, target: &str, span: Span) {
        let (address, anchor) = target.split_once('#').unwrap_or((target, ""));
        let path = address.split('?').next().unwrap_or_default();
        let has_scheme = path.split('/').next().is_some_and(|first| first.contains(':'));
        if has_scheme || path.starts_with("//") || (path.is_empty() && anchor.is_empty()) {
            return;
        }
        let item = match anchor {
            "" => ImportItem::Module,
            _ => ImportItem::Named(self.builder.name(&decode(anchor).to_lowercase())),
        };
        let specifier = self.builder.name(&decode(path));
        self.builder.facts.imports.push(Import { specifier, item, variable: None, span });
    }
}

/// A heading's anchor, as GitHub makes it.
fn slug(title: &str) -> String {
    let kept = title.trim().chars().filter(|&letter| letter.is_alphanumeric() || matches!(letter, ' ' | '-' | '_'));
    kept.flat_map(char::to_lowercase).map(|letter| if letter == ' ' { '-' } else { letter }).collect()
}

fn decode(text: &str) -> String {
    String::from_utf8_lossy(&percent_decode_str(text).collect::<Vec<u8>>()).into_owned()
}

/// The quoted text after each `key` in some HTML.
fn attribute_values<'a>(html: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    html.split(key).skip(1).filter(move |_| !html.starts_with("<!--")).filter_map(|rest| {
        let quote = rest.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
        Some(rest[1..].split_once(quote)?.0)
    })
}
