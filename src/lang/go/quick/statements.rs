//! Statements.

use super::declarations::declaration;
use super::expressions::{Place, expression, expression_in, expression_list};
use super::types::ty;
use super::*;

/// What stands where a simple statement may.
#[derive(PartialEq)]
enum Simple {
    /// It has no statement's node around it yet, since it may be a condition.
    Expression,
    Statement,
    /// The `a, b :=` of a `range`.
    Targets,
}

pub(super) fn block(p: &mut Parser) -> Parsed {
    p.node("block", |p| {
        p.expect("{")?;
        statement_list(p)?;
        require(p.at("}"))?;
        p.keep()
    })
}

fn ends_statements(token: &str) -> bool {
    matches!(token, "}" | "case" | "default")
}

fn statement_list(p: &mut Parser) -> Parsed {
    if ends_statements(p.peek()) {
        return Ok(());
    }
    p.node("statement_list", |p| {
        while !ends_statements(p.peek()) {
            statement(p)?;
            terminator(p, "}")?;
        }
        Ok(())
    })
}

fn statement(p: &mut Parser) -> Parsed {
    let after_keyword = |p: &mut Parser, kind, rest: fn(&mut Parser) -> Parsed| {
        p.node(kind, |p| {
            p.skip();
            rest(p)
        })
    };
    p.nested(|p| match p.peek() {
        ";" => Ok(()),
        token if is_name(token) && p.ahead(1) == ":" => p.node("labeled_statement", |p| {
            p.field("label", label)?;
            p.skip();
            if p.at("}") { Ok(()) } else { statement(p) }
        }),
        "if" => if_statement(p),
        "for" => after_keyword(p, "for_statement", |p| loop_header(p).and_then(|()| p.field("body", block))),
        "switch" => switch(p),
        "select" => after_keyword(p, "select_statement", |p| cases(p, "communication_case", communication)),
        "return" => after_keyword(p, "return_statement", |p| {
            if is_terminator(p.peek()) || p.at("}") { Ok(()) } else { expression_list(p, Place::Elsewhere) }
        }),
        "break" => after_keyword(p, "break_statement", optional_label),
        "continue" => after_keyword(p, "continue_statement", optional_label),
        "goto" => after_keyword(p, "goto_statement", label),
        "fallthrough" => p.leaf("fallthrough_statement"),
        "go" => after_keyword(p, "go_statement", expression),
        "defer" => after_keyword(p, "defer_statement", expression),
        "var" | "const" | "type" => declaration(p),
        "{" => block(p),
        _ => simple_statement(p, Place::Elsewhere),
    })
}

fn label(p: &mut Parser) -> Parsed {
    name(p, "label_name")
}

fn optional_label(p: &mut Parser) -> Parsed {
    if is_name(p.peek()) { label(p) } else { Ok(()) }
}

fn simple_statement(p: &mut Parser, place: Place) -> Parsed {
    let start = p.start();
    let found = simple(p, place)?;
    as_statement(p, start, found)
}

fn as_statement(p: &mut Parser, start: Start, found: Simple) -> Parsed {
    match found {
        Simple::Expression => p.finish(start, "expression_statement"),
        Simple::Statement => Ok(()),
        Simple::Targets => Err(GaveUp),
    }
}

fn is_assignment(token: &str) -> bool {
    matches!(token, "=" | ":=" | "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | ">>=" | "&^=")
}

fn simple(p: &mut Parser, place: Place) -> Parsed<Simple> {
    let start = p.start();
    expression_in(p, place)?;
    let kind = match p.peek() {
        "++" => p.expect("++").map(|()| "inc_statement")?,
        "--" => p.expect("--").map(|()| "dec_statement")?,
        "<-" => {
            p.label("channel");
            p.skip();
            p.field("value", |p| expression_in(p, place))?;
            "send_statement"
        }
        next if next == "," || is_assignment(next) => {
            while p.eat(",") {
                expression_in(p, place)?;
            }
            p.field("left", |p| p.finish(start, "expression_list"))?;
            let operator = p.peek();
            require(is_assignment(operator))?;
            p.keep()?;
            if p.at("range") && matches!(operator, "=" | ":=") {
                return Ok(Simple::Targets);
            }
            if operator != ":=" {
                p.label("operator");
            }
            p.field("right", |p| expression_list(p, place))?;
            if operator == ":=" { "short_var_declaration" } else { "assignment_statement" }
        }
        _ => return Ok(Simple::Expression),
    };
    p.finish(start, kind).map(|()| Simple::Statement)
}

fn header_expression(p: &mut Parser) -> Parsed {
    expression_in(p, Place::Header)
}

fn if_statement(p: &mut Parser) -> Parsed {
    p.node("if_statement", |p| {
        p.skip();
        let start = p.start();
        let first = if p.at(";") { None } else { Some(simple(p, Place::Header)?) };
        if first != Some(Simple::Expression) || p.at(";") {
            if let Some(first) = first {
                p.field("initializer", |p| as_statement(p, start, first))?;
            }
            p.expect(";")?;
            header_expression(p)?;
        }
        p.label("condition");
        p.field("consequence", block)?;
        if !p.eat("else") {
            return Ok(());
        }
        p.field("alternative", |p| if p.at("if") { p.nested(if_statement) } else { block(p) })
    })
}

fn loop_header(p: &mut Parser) -> Parsed {
    let start = p.start();
    let first = match p.peek() {
        "{" => return Ok(()),
        ";" => None,
        "range" => Some(Simple::Targets),
        _ => Some(simple(p, Place::Header)?),
    };
    match first {
        Some(Simple::Expression) if p.at("{") => return Ok(()),
        Some(Simple::Targets) => {
            p.skip();
            p.field("right", header_expression)?;
            return p.finish(start, "range_clause");
        }
        Some(first) => p.field("initializer", |p| as_statement(p, start, first))?,
        None => {}
    }
    p.between(";", ";", |p| if p.at(";") { Ok(()) } else { p.field("condition", header_expression) })?;
    if !p.at("{") {
        p.field("update", |p| simple_statement(p, Place::Header))?;
    }
    p.finish(start, "for_clause")
}

fn switch(p: &mut Parser) -> Parsed {
    let start = p.start();
    p.skip();
    if !p.eat(";") && !p.at("{") && p.attempt(|p| simple_statement(p, Place::Header).and_then(|()| p.expect(";"))) {
        p.label("initializer");
    }
    let has_alias = p.ahead(1) == ":=";
    if has_alias {
        p.field("alias", |p| p.node("expression_list", |p| name(p, "identifier")))?;
        p.skip();
    }
    if has_alias || !p.at("{") {
        p.field("value", header_expression)?;
    }
    if !has_alias && p.at("{") {
        cases(p, "expression_case", |p| p.field("value", |p| expression_list(p, Place::Elsewhere)))?;
        return p.finish(start, "expression_switch_statement");
    }
    require(!matches!(p.last_kind(), "unary_expression" | "binary_expression"))?;
    [".", "(", "type", ")"].into_iter().try_for_each(|token| p.expect(token))?;
    cases(p, "type_case", |p| p.separated(",", |p| p.field("type", ty)))?;
    p.finish(start, "type_switch_statement")
}

fn cases(p: &mut Parser, kind: &'static str, test: impl Fn(&mut Parser) -> Parsed) -> Parsed {
    let case = |p: &mut Parser| {
        p.node(if p.at("case") { kind } else { "default_case" }, |p| {
            if p.eat("case") { test(p) } else { p.expect("default") }?;
            p.expect(":")?;
            statement_list(p)
        })
    };
    p.between("{", "}", |p| p.until("}", case))
}

fn communication(p: &mut Parser) -> Parsed {
    let start = p.start();
    expression(p)?;
    if p.eat("<-") {
        p.label("channel");
        p.field("value", expression)?;
        return p.field("communication", |p| p.finish(start, "send_statement"));
    }
    if !p.at(":") {
        while p.eat(",") {
            expression(p)?;
        }
        p.field("left", |p| p.finish(start, "expression_list"))?;
        require(matches!(p.peek(), "=" | ":="))?;
        p.keep()?;
        expression(p)?;
    }
    p.label("right");
    p.field("communication", |p| p.finish(start, "receive_statement"))
}
