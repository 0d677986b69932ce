//! JSP, where `${...}` and `<%= ... %>` escape nothing, and `<c:out>` does.

use super::expression::{Cursor, Syntax};
use super::{code_length, scriptlet};
use crate::ir::Span;
use crate::lang::html::{self, HtmlTag};
use crate::lang::template::steps::*;

/// The actions whose body may not run, or run again.
const BLOCKS: [&str; 5] = ["if", "when", "otherwise", "foreach", "fortokens"];

struct Parser<'a> {
    text: &'a str,
    parsed: Parsed,
}

pub(in crate::lang::template) fn parse(text: &str) -> Parsed {
    let mut parser = Parser { text, parsed: Parsed { offered: Offered::Attributes, ..Parsed::default() } };
    let mut rest = text;
    while let Some(at) = rest.find(['$', '<']) {
        let (is_escaped, tag) = (rest[..at].ends_with('\\'), &rest[at..]);
        let (prefix, after) = split_word(tag[1..].strip_prefix('/').unwrap_or(&tag[1..]), "");
        let found = if tag.starts_with("<%") {
            parser.scripting(tag)
        } else if tag.starts_with("${") && !is_escaped {
            parser.expression(tag)
        } else if tag.starts_with('<') && !prefix.is_empty() && after.starts_with(':') {
            html::tags(tag).next().map(|action| (span_of(action.source, tag).end as usize, parser.action(&action)))
        } else {
            rest = &tag[1..];
            continue;
        };
        let Some((length, gives)) = found else { break };
        parser.parsed.tags.push(TemplateTag { span: span_of(&tag[..length], text), gives });
        rest = &tag[length..];
    }
    parser.parsed
}

impl<'a> Parser<'a> {
    fn cursor(&mut self, code: &'a str, syntax: Syntax) -> Cursor<'a, '_> {
        Cursor::new(code, self.text, syntax, &mut self.parsed)
    }

    fn print(&mut self, code: &'a str, syntax: Syntax) -> Gives {
        let value = self.cursor(code, syntax).expression();
        self.parsed.steps.push(Step::print_raw(value));
        Gives::Value
    }

    /// Like the next, gives the tag's length.
    fn expression(&mut self, tag: &'a str) -> Option<(usize, Gives)> {
        let length = code_length(&tag[2..], &['}'])?;
        Some((length + 3, self.print(&tag[2..length + 2], Syntax::Jsp)))
    }

    fn scripting(&mut self, tag: &'a str) -> Option<(usize, Gives)> {
        let closer = if tag.starts_with("<%--") { "--%>" } else { "%>" };
        let (inside, _) = tag[2..].split_once(closer)?;
        let length = inside.len() + closer.len() + 2;
        match inside.split_at_checked(1).unwrap_or_default() {
            ("=", code) => return Some((length, self.print(code, Syntax::Java))),
            ("@", directive) if directive.trim_start().starts_with("include") => {
                let span = span_of(&tag[..length], self.text);
                let file = directive.find(['"', '\'']).and_then(|quote| split_string(&directive[quote..]));
                self.parsed.steps.extend(file.map(|(file, _)| Step::include(file, vec![Kind::Context.at(span)], span)));
            }
            ("-" | "@" | "!" | "", _) => {}
            _ => scriptlet::parse(inside, self.text, &mut self.parsed),
        }
        Some((length, Gives::Nothing))
    }

    fn value(&mut self, action: &HtmlTag<'a>, attribute: &str) -> Option<Expr> {
        let written = action.attribute(attribute)?;
        Some(match written.strip_prefix("<%=").and_then(|it| it.strip_suffix("%>")) {
            Some(code) => self.cursor(code, Syntax::Java).expression(),
            None => self.cursor(written, Syntax::Jsp).interpolated(written).at(span_of(written, self.text)),
        })
    }

    /// An action goes by its name, whatever prefix the page gives its library.
    fn action(&mut self, action: &HtmlTag<'a>) -> Gives {
        let (prefix, name) = action.name.split_once(':').unwrap_or_default();
        let (span, variable) = (span_of(action.source, self.text), action.attribute("var"));
        if BLOCKS.contains(&name) && !action.closes_itself {
            self.parsed.steps.push(if action.is_end { Step::Close } else { Step::Open });
        }
        let step = match (name, variable) {
            _ if action.is_end => None,
            ("out", _) => self.value(action, "value").map(|value| match action.attribute("escapexml") {
                Some("false") => Step::print_raw(value),
                _ => Step::Evaluate(value),
            }),
            ("param", _) if prefix == "fmt" => self.value(action, "value").map(Step::print_raw),
            ("foreach" | "fortokens", Some(variable)) => {
                self.value(action, "items").map(|items| Step::Bind(variable.to_owned(), items.wrap(Kind::Element)))
            }
            ("set", Some(variable)) => {
                Some(Step::Assign(variable.to_owned(), self.value(action, "value").unwrap_or(Kind::Harmless.at(span))))
            }
            ("url", Some(variable)) => Some(Step::Assign(variable.to_owned(), Kind::Harmless.at(span))),
            ("redirect", _) => self.value(action, "url").map(|url| Step::Evaluate(redirect(url, span))),
            ("include" | "forward" | "import", _) => {
                let (template, contexts) = (self.value(action, "page"), vec![Kind::Context.at(span)]);
                let template = template.or_else(|| self.value(action, "url"));
                template.map(|template| Step::Include(Include { template, contexts, is_unescaped: false, span }))
            }
            _ => None,
        };
        self.parsed.steps.extend(step);
        match name {
            _ if action.is_end || variable.is_some() => Gives::Nothing,
            "out" => Gives::Value,
            "url" => Gives::Address,
            _ => Gives::Nothing,
        }
    }
}

fn redirect(url: Expr, span: Span) -> Expr {
    Kind::Global("response".to_owned()).at(span).field("sendRedirect", span).call(vec![url], span)
}
