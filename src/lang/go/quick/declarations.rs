//! A file's top level, and declarations wherever they stand.

use super::expressions::{Place, expression, expression_list};
use super::statements::block;
use super::types::{parameters, signature, ty, type_parameters};
use super::*;
use crate::lang::syntax::tokens::END;

pub(super) fn file(p: &mut Parser) -> Parsed {
    let item = |p: &mut Parser| {
        match p.peek() {
            "func" => function(p),
            "package" => p.node("package_clause", |p| p.expect("package").and_then(|()| name(p, "package_identifier"))),
            _ => declaration(p),
        }?;
        terminator(p, END)
    };
    p.node("source_file", |p| p.until(END, item))
}

fn function(p: &mut Parser) -> Parsed {
    let is_method = p.ahead(1) == "(";
    p.node(if is_method { "method_declaration" } else { "function_declaration" }, |p| {
        p.skip();
        if is_method {
            p.field("receiver", parameters)?;
        }
        p.field("name", |p| name(p, if is_method { "field_identifier" } else { "identifier" }))?;
        if !is_method && p.at("[") {
            p.field("type_parameters", type_parameters)?;
        }
        signature(p)?;
        if p.at("{") { p.field("body", block) } else { Ok(()) }
    })
}

pub(super) fn declaration(p: &mut Parser) -> Parsed {
    let (kind, list, spec): (_, _, fn(&mut Parser) -> Parsed) = match p.peek() {
        "import" => ("import_declaration", Some("import_spec_list"), import_spec),
        "var" => ("var_declaration", Some("var_spec_list"), |p| value_spec(p, "var_spec")),
        "const" => ("const_declaration", None, |p| value_spec(p, "const_spec")),
        "type" => ("type_declaration", None, type_spec),
        _ => return Err(GaveUp),
    };
    let group = |p: &mut Parser| {
        p.keep()?;
        p.until(")", |p| spec(p).and_then(|()| terminator(p, ")")))?;
        p.expect(")")
    };
    p.node(kind, |p| {
        p.skip();
        match list {
            _ if !p.at("(") => spec(p),
            Some(list) => p.node(list, group),
            None => group(p),
        }
    })
}

fn import_spec(p: &mut Parser) -> Parsed {
    p.node("import_spec", |p| {
        if !is_string(p.peek()) {
            p.field("name", |p| if p.at(".") { p.leaf("dot") } else { name(p, "package_identifier") })?;
        }
        require(is_string(p.peek()))?;
        p.field("path", |p| p.leaf(p.peek()))
    })
}

fn value_spec(p: &mut Parser, kind: &'static str) -> Parsed {
    p.node(kind, |p| {
        names(p, "identifier")?;
        if kind == "const_spec" && (is_terminator(p.peek()) || p.at(")")) {
            return Ok(());
        }
        if !p.at("=") {
            p.field("type", ty)?;
        }
        if p.eat("=") {
            p.field("value", |p| expression_list(p, Place::Elsewhere))
        } else {
            require(kind == "var_spec")
        }
    })
}

fn type_spec(p: &mut Parser) -> Parsed {
    let start = p.start();
    p.field("name", |p| name(p, "type_identifier"))?;
    // What could be either, as `[N *M]`, is an array's length.
    if p.at("[") && is_name(p.ahead(1)) && !p.fits(|p| p.between("[", "]", expression)) {
        p.field("type_parameters", type_parameters)?;
    }
    let kind = if p.eat("=") { "type_alias" } else { "type_spec" };
    p.field("type", ty)?;
    p.finish(start, kind)
}
