//! Types and signatures.

use super::expressions::expression;
use super::*;

pub(super) fn starts_type(token: &str) -> bool {
    is_name(token) || matches!(token, "*" | "(" | "<-") || starts_type_literal(token)
}

pub(super) fn starts_type_literal(token: &str) -> bool {
    matches!(token, "[" | "map" | "chan" | "func" | "struct" | "interface")
}

pub(super) fn ty(p: &mut Parser) -> Parsed {
    if is_name(p.peek()) {
        return named_type(p);
    }
    p.nested(|p| match p.peek() {
        "*" => p.node("pointer_type", |p| p.expect("*").and_then(|()| ty(p))),
        "(" => p.node("parenthesized_type", |p| p.between("(", ")", ty)),
        "[" => list_type(p),
        "map" => p.node("map_type", |p| {
            p.skip();
            p.between("[", "]", |p| p.field("key", ty))?;
            p.field("value", ty)
        }),
        "chan" | "<-" => p.node("channel_type", |p| {
            let receives = p.eat("<-");
            p.expect("chan")?;
            if !receives {
                p.eat("<-");
            }
            p.field("value", ty)
        }),
        "func" => p.node("function_type", |p| p.expect("func").and_then(|()| signature(p))),
        "struct" => p.node("struct_type", |p| {
            p.skip();
            p.node("field_declaration_list", |p| lines(p, "{", "}", field_declaration))
        }),
        "interface" => p.node("interface_type", |p| {
            p.skip();
            lines(p, "{", "}", interface_element)
        }),
        _ => Err(GaveUp),
    })
}

/// `T` or `pkg.T`.
pub(super) fn type_name(p: &mut Parser) -> Parsed {
    require(is_name(p.peek()))?;
    if p.ahead(1) != "." {
        return p.leaf("type_identifier");
    }
    p.node("qualified_type", |p| {
        p.field("package", |p| p.leaf("package_identifier"))?;
        p.skip();
        p.field("name", |p| name(p, "type_identifier"))
    })
}

fn named_type(p: &mut Parser) -> Parsed {
    let start = p.start();
    type_name(p)?;
    if !p.at("[") {
        return Ok(());
    }
    p.label("type");
    p.field("type_arguments", type_arguments)?;
    p.finish(start, "generic_type")
}

pub(super) fn type_arguments(p: &mut Parser) -> Parsed {
    require(p.ahead(1) != "]")?;
    p.nested(|p| p.node("type_arguments", |p| p.list("[", "]", |p| p.node("type_elem", ty))))
}

fn list_type(p: &mut Parser) -> Parsed {
    p.node(if p.ahead(1) == "]" { "slice_type" } else { "array_type" }, |p| {
        p.between("[", "]", |p| if p.at("]") { Ok(()) } else { p.field("length", expression) })?;
        p.field("element", ty)
    })
}

/// `A | ~B`.
fn union(p: &mut Parser) -> Parsed {
    p.separated("|", |p| match p.peek() {
        "~" => p.node("negated_type", |p| p.expect("~").and_then(|()| ty(p))),
        _ => ty(p),
    })
}

pub(super) fn type_parameters(p: &mut Parser) -> Parsed {
    let declaration = |p: &mut Parser| {
        names(p, "identifier")?;
        p.field("type", |p| p.node("type_constraint", union))
    };
    require(p.ahead(1) != "]")?;
    p.node("type_parameter_list", |p| p.list("[", "]", |p| p.node("type_parameter_declaration", declaration)))
}

/// Whether a name is followed by its type, or is itself the start of one as in `List[T]`.
fn has_type_after_name(p: &Parser, name: usize) -> bool {
    match p.ahead(name + 1) {
        "[" => starts_type(p.ahead(p.past_brackets(name + 1))),
        next => next == "..." || starts_type(next),
    }
}

fn field_declaration(p: &mut Parser) -> Parsed {
    p.node("field_declaration", |p| {
        if !p.eat("*") && (p.ahead(1) == "," || has_type_after_name(p, 0)) {
            names(p, "field_identifier")?;
            p.field("type", ty)?;
        } else {
            p.field("type", named_type)?;
        }
        if is_string(p.peek()) { p.field("tag", |p| p.leaf(p.peek())) } else { Ok(()) }
    })
}

fn interface_element(p: &mut Parser) -> Parsed {
    if !(is_name(p.peek()) && p.ahead(1) == "(") {
        return p.node("type_elem", union);
    }
    p.node("method_elem", |p| {
        p.field("name", |p| p.leaf("field_identifier"))?;
        signature(p)
    })
}

pub(super) fn signature(p: &mut Parser) -> Parsed {
    p.field("parameters", parameters)?;
    match p.peek() {
        "(" => p.field("result", parameters),
        next if starts_type(next) => p.field("result", ty),
        _ => Ok(()),
    }
}

/// Either all have names or none has, and the first run of names shows which.
pub(super) fn parameters(p: &mut Parser) -> Parsed {
    let mut last = 1;
    while is_name(p.ahead(last)) && p.ahead(last + 1) == "," {
        last += 2;
    }
    let have_names = is_name(p.ahead(last)) && has_type_after_name(p, last);
    let parameter = |p: &mut Parser| {
        let (start, is_variadic) = (p.start(), p.ahead(usize::from(have_names)) == "...");
        if have_names {
            names(p, "identifier")?;
        }
        require(p.eat("...") == is_variadic)?;
        p.field("type", ty)?;
        p.finish(start, if is_variadic { "variadic_parameter_declaration" } else { "parameter_declaration" })
    };
    p.node("parameter_list", |p| p.list("(", ")", parameter))
}
