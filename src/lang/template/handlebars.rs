//! Handlebars and Mustache. A block that changes the context binds a variable to the new one.

use super::steps::*;
use crate::ir::Span;

struct Parser<'a> {
    text: &'a str,
    parsed: Parsed,
    blocks: Vec<Block<'a>>,
}

struct Block<'a> {
    /// The variable that holds the context, if the block changes it.
    context: Option<String>,
    /// The names in `as |item key|`.
    parameters: Vec<&'a str>,
}

pub(super) fn parse(text: &str) -> Parsed {
    let mut parser = Parser { text, parsed: Parsed::default(), blocks: Vec::new() };
    let mut rest = text;
    while let Some((before, tag)) = rest.split_once("{{") {
        let Some((inside, after)) = tag.split_once(if tag.starts_with("!--") { "--}}" } else { "}}" }) else { break };
        rest = after;
        if !before.ends_with('\\') {
            parser.tag(inside.trim_matches('~').trim_end_matches('}').trim());
        }
    }
    parser.parsed
}

impl<'a> Parser<'a> {
    fn tag(&mut self, inside: &'a str) {
        let span = span_of(inside, self.text);
        match inside.split_at_checked(1).unwrap_or_default() {
            ("!", _) => {}
            ("{" | "&", mut rest) => {
                let value = self.invocation(&mut rest, 0).wrap(Kind::Raw);
                self.parsed.steps.push(Step::Evaluate(value));
            }
            (">", rest) => self.partial(rest, span),
            ("#" | "^", rest) if !rest.is_empty() => self.open(rest, span),
            ("/", _) => {
                self.blocks.pop();
                self.parsed.steps.push(Step::Close);
            }
            _ if inside == "^" || split_word(inside, "").0 == "else" => {
                self.blocks.last_mut().into_iter().for_each(|block| block.context = None);
                self.parsed.steps.extend([Step::Close, Step::Open]);
            }
            _ => {
                let value = self.invocation(&mut { inside }, 0);
                self.parsed.steps.push(Step::Evaluate(value));
            }
        }
    }

    fn open(&mut self, inside: &'a str, span: Span) {
        self.parsed.steps.push(Step::Open);
        let (head, names) = inside.split_once(" as |").unwrap_or((inside, ""));
        let parameters: Vec<&str> = names.trim_end_matches('|').split_whitespace().collect();
        let (helper, mut rest) = split_word(head.trim_start(), "-./@");
        let subject = self.entries(&mut rest, 0).into_iter().next().map(|(_, subject)| subject);
        let context = match (helper, subject) {
            ("", _) if head.starts_with('>') => {
                self.partial(&head[1..], span);
                None
            }
            ("each", Some(subject)) => {
                for name in ["@key"].iter().chain(parameters.get(1)) {
                    self.parsed.steps.push(Step::Bind((*name).to_owned(), subject.clone().wrap(Kind::Key)));
                }
                Some(subject.wrap(Kind::Element))
            }
            ("with", subject) => subject,
            // A section is a loop, a new context or a condition, depending on its value.
            (_, None) => {
                let subject = self.path(helper);
                Some(Kind::Either(vec![subject.clone().wrap(Kind::Element), subject, self.context(0, span)]).at(span))
            }
            _ => None,
        };
        let variable = context.map(|context| {
            let variable = "this".to_owned() + &"'".repeat(self.contexts().count());
            self.parsed.steps.extend(parameters.first().map(|&name| Step::Bind(name.to_owned(), context.clone())));
            self.parsed.steps.push(Step::Bind(variable.clone(), context));
            variable
        });
        if self.blocks.len() < MAX_DEPTH {
            self.blocks.push(Block { context: variable, parameters });
        } else {
            self.parsed.note_too_deep();
        }
    }

    fn partial(&mut self, inside: &'a str, span: Span) {
        let inside = inside.trim_start();
        let (name, mut rest) = split_string(inside).unwrap_or_else(|| split_word(inside, "-./"));
        let (given, named): (Vec<_>, Vec<_>) = self.entries(&mut rest, 0).into_iter().partition(|it| it.0.is_none());
        let context = given.into_iter().next().map_or_else(|| self.context(0, span), |(_, context)| context);
        let (template, contexts) = (Kind::Text(name.to_owned()).at(span), vec![context, Kind::Map(named).at(span)]);
        self.parsed.steps.push(Step::Include(Include { template, contexts, is_unescaped: false, span }));
    }

    /// A lone value, or a helper with its arguments.
    fn invocation(&mut self, rest: &mut &'a str, depth: usize) -> Expr {
        let whole = rest.trim_start();
        let mut entries = self.entries(rest, depth);
        let span = span_of(whole[..whole.len().saturating_sub(rest.len())].trim_end(), self.text);
        if entries.len() < 2 {
            return entries.pop().map_or(Kind::Harmless.at(span), |(_, value)| value);
        }
        let helper = entries.remove(0).1.span;
        Kind::Call(Box::new(Kind::Name(helper.of(self.text).to_owned()).at(helper)), entries).at(span)
    }

    fn entries(&mut self, rest: &mut &'a str, depth: usize) -> Vec<Entry> {
        let (mut entries, mut keyword) = (Vec::new(), None);
        if depth > MAX_DEPTH {
            self.parsed.note_too_deep();
            *rest = &rest[rest.len()..];
        }
        loop {
            let next = rest.trim_start();
            let Some(first) = next.chars().next() else { return entries };
            let (word, after) = split_word(next, "-./@$[]");
            *rest = if word.is_empty() { &next[first.len_utf8()..] } else { after };
            let value = match (first, split_string(next)) {
                (')', _) => return entries,
                ('(', _) => self.invocation(rest, depth + 1),
                (_, Some((text, after))) => {
                    *rest = after;
                    Kind::Text(text.to_owned()).at(span_of(text, self.text))
                }
                _ if word.is_empty() => continue,
                _ if after.starts_with('=') => {
                    keyword = Some(word.to_owned());
                    continue;
                }
                _ => self.path(word),
            };
            entries.push((keyword.take(), value));
        }
    }

    /// Innermost first.
    fn contexts(&self) -> impl Iterator<Item = &String> {
        self.blocks.iter().rev().filter_map(|block| block.context.as_ref())
    }

    fn context(&self, levels_up: usize, span: Span) -> Expr {
        self.contexts().nth(levels_up).map_or(Kind::Context, |variable| Kind::Name(variable.clone())).at(span)
    }

    fn path(&self, path: &str) -> Expr {
        let span = span_of(path, self.text);
        let parts = path.split(['.', '/']).map(|part| part.trim_matches(['[', ']']));
        let mut parts = parts.filter(|part| !matches!(*part, "" | "this")).take(MAX_DEPTH).peekable();
        let is_bound = |name: &&str| *name == "@key" || self.blocks.iter().any(|block| block.parameters.contains(name));
        let root = match parts.next_if(|first| *first == "@root" || is_bound(first)) {
            Some("@root") => Kind::Context.at(span),
            Some(name) => Kind::Name(name.to_owned()).at(span),
            None => self.context(path.matches("../").count(), span),
        };
        parts.fold(root, |object, name| object.field(name, span))
    }
}
