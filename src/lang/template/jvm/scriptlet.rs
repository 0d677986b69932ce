//! The Java in a JSP's `<% ... %>`. A scriptlet may open a block that a later one closes, so it is read statement by statement.

use super::code_length;
use super::expression::{Cursor, Syntax};
use crate::lang::template::steps::*;

pub(super) fn parse<'a>(code: &'a str, text: &'a str, parsed: &mut Parsed) {
    let mut rest = code;
    loop {
        rest = without_comments(rest);
        let length = code_length(rest, &[';', '{', '}']).unwrap_or(rest.len());
        let (statement, after) = rest.split_at(length);
        let (head, body) = split_head(statement);
        let is_block = after.starts_with('{');
        parsed.steps.extend((is_block || head.is_some()).then_some(Step::Open));
        if let Some((variable, items)) = head.and_then(|head| head.split_once(':')).filter(|it| !it.0.contains('?')) {
            let items = Cursor::new(items, text, Syntax::Java, parsed).expression();
            parsed.steps.push(Step::Bind(last_word(variable).to_owned(), items.wrap(Kind::Element)));
        }
        if !body.trim().is_empty() && !is_block {
            let step = simple_statement(body, text, parsed);
            parsed.steps.push(step);
        }
        parsed.steps.extend((head.is_some() && !is_block).then_some(Step::Close));
        parsed.steps.extend(after.starts_with('}').then_some(Step::Close));
        let Some(after) = after.get(1..) else { return };
        rest = after;
    }
}

fn without_comments(code: &str) -> &str {
    let mut rest = code.trim_start();
    while let Some(closer) = [("//", "\n"), ("/*", "*/")].iter().find(|it| rest.starts_with(it.0)).map(|it| it.1) {
        rest = rest.split_once(closer).map_or(&rest[rest.len()..], |(_, after)| after.trim_start());
    }
    rest
}

/// Splits what stands in the brackets of an `if` or a loop from the statement that it governs.
fn split_head(statement: &str) -> (Option<&str>, &str) {
    let (mut keyword, mut after) = split_word(statement, "");
    if keyword == "else" {
        let body = after;
        (keyword, after) = split_word(after.trim_start(), "");
        if keyword != "if" {
            return (Some(&body[..0]), body);
        }
    }
    let inside = after.trim_start().strip_prefix('(').filter(|_| matches!(keyword, "if" | "for" | "while"));
    match inside.and_then(|inside| Some(inside.split_at(code_length(inside, &[')'])?))) {
        Some((head, body)) => (Some(head), &body[1..]),
        None => (None, statement),
    }
}

fn last_word(code: &str) -> &str {
    code.trim_end().rsplit(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default()
}

fn simple_statement<'a>(code: &'a str, text: &'a str, parsed: &mut Parsed) -> Step {
    let assignment = code.split_once('=').filter(|(target, value)| !target.contains('(') && !value.starts_with('='));
    let mut value = Cursor::new(assignment.map_or(code, |it| it.1), text, Syntax::Java, parsed).expression();
    let span = value.span;
    if let Some((target, _)) = assignment {
        let name = last_word(target.trim_end_matches('+')).to_owned();
        if target.ends_with('+') {
            value = Kind::Joined(vec![Kind::Name(name.clone()).at(span), value]).at(span);
        }
        return Step::Assign(name, value);
    }
    if let Kind::Call(callee, arguments) = &value.kind
        && let Kind::Field(object, method) = &callee.kind
    {
        let is_writer = matches!(&object.kind, Kind::Name(name) if name == "out");
        match (method.as_str(), &arguments[..]) {
            ("print" | "println" | "write" | "append", [(_, text)]) if is_writer => {
                return Step::print_raw(text.clone());
            }
            ("setAttribute", [(_, Expr { kind: Kind::Text(name), .. }), (_, value)]) => {
                return Step::Assign(name.clone(), value.clone());
            }
            _ => {}
        }
    }
    Step::Evaluate(value)
}
