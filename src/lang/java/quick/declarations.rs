//! A file's top level, classes of every kind, and their members.

use super::modifiers::{annotation, annotations, element_value, modifiers};
use super::operands::{arguments, initial_value};
use super::statements::{block, constructor_body};
use super::types::{dimensions, past_annotations, ty, type_parameters, unannotated_type};
use super::*;
use crate::lang::syntax::tokens::END;

/// What a member belongs to.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Class,
    Interface,
    Annotation,
    /// The class that is implied around the members of a file.
    File,
}

/// The declaration of a module, which holds no code, is left to tree-sitter.
pub(super) fn file(p: &mut Parser) -> Parsed {
    let item = |p: &mut Parser| match p.ahead(past_annotations(p)) {
        "package" => p.node("package_declaration", |p| {
            annotations(p)?;
            p.between("package", ";", dotted_name)
        }),
        "import" => p.node("import_declaration", |p| p.between("import", ";", imported)),
        ";" => p.expect(";"),
        _ => member(p, Owner::File),
    };
    p.node("program", |p| p.until(END, item))
}

fn imported(p: &mut Parser) -> Parsed {
    let is_module = p.at("module") && is_name(p.ahead(1));
    if is_module || p.at("static") {
        p.keep()?;
    }
    dotted_name(p)?;
    if !is_module && p.eat(".") { require(p.at("*")).and_then(|()| p.leaf("asterisk")) } else { Ok(()) }
}

/// Holds once the modifiers have been read.
pub(super) fn at_type_declaration(p: &Parser) -> bool {
    matches!(p.peek(), "class" | "interface" | "enum" | "@") || (p.at("record") && is_type_name(p.ahead(1)))
}

/// `start` is before the modifiers.
pub(super) fn type_declaration(p: &mut Parser, start: Start) -> Parsed {
    let (kind, rest): (_, fn(&mut Parser) -> Parsed) = match p.peek() {
        "class" => ("class_declaration", class),
        "interface" => ("interface_declaration", interface),
        "enum" => ("enum_declaration", enumeration),
        "record" => ("record_declaration", record),
        "@" if p.eat("@") => ("annotation_type_declaration", |p| body(p, "annotation_type_body", Owner::Annotation)),
        _ => return Err(GaveUp),
    };
    p.skip();
    require(is_type_name(p.peek()))?;
    p.field("name", name)?;
    p.field("body", |p| p.nested(rest))?;
    p.finish(start, kind)
}

fn class(p: &mut Parser) -> Parsed {
    type_parameters(p)?;
    if p.at("extends") {
        p.field("superclass", |p| after_keyword(p, "superclass", ty))?;
    }
    clause(p, "implements", "super_interfaces", "interfaces")?;
    clause(p, "permits", "permits", "permits")?;
    class_body(p)
}

fn interface(p: &mut Parser) -> Parsed {
    type_parameters(p)?;
    clause(p, "extends", "extends_interfaces", "")?;
    clause(p, "permits", "permits", "permits")?;
    body(p, "interface_body", Owner::Interface)
}

fn record(p: &mut Parser) -> Parsed {
    type_parameters(p)?;
    p.field("parameters", formal_parameters)?;
    clause(p, "implements", "super_interfaces", "interfaces")?;
    class_body(p)
}

fn enumeration(p: &mut Parser) -> Parsed {
    let constant = |p: &mut Parser| {
        modifiers(p)?;
        p.field("name", name)?;
        if p.at("(") {
            arguments(p)?;
        }
        if p.at("{") { p.field("body", class_body) } else { Ok(()) }
    };
    let inside = |p: &mut Parser| {
        if matches!(p.ahead(1), ";" | "}") {
            p.eat(",");
        }
        while !matches!(p.peek(), ";" | "}") {
            p.node("enum_constant", constant)?;
            require(p.eat(",") || matches!(p.peek(), ";" | "}"))?;
        }
        if p.at(";") { p.node("enum_body_declarations", |p| members(p, Owner::Class)) } else { Ok(()) }
    };
    clause(p, "implements", "super_interfaces", "interfaces")?;
    p.node("enum_body", |p| p.between("{", "}", inside))
}

/// A list of types, if its keyword is there.
fn clause(p: &mut Parser, keyword: &str, kind: &'static str, field: &str) -> Parsed {
    let types = |p: &mut Parser| p.node("type_list", |p| p.separated(",", ty));
    if p.at(keyword) { p.field(field, |p| after_keyword(p, kind, types)) } else { Ok(()) }
}

pub(super) fn class_body(p: &mut Parser) -> Parsed {
    body(p, "class_body", Owner::Class)
}

fn body(p: &mut Parser, kind: &'static str, owner: Owner) -> Parsed {
    p.node(kind, |p| p.between("{", "}", |p| members(p, owner)))
}

fn members(p: &mut Parser, owner: Owner) -> Parsed {
    p.until("}", |p| match (p.peek(), owner) {
        (";", _) => p.expect(";"),
        ("{", Owner::Class) => block(p),
        ("static", Owner::Class) if p.ahead(1) == "{" => after_keyword(p, "static_initializer", block),
        _ => member(p, owner),
    })
}

fn member(p: &mut Parser, owner: Owner) -> Parsed {
    let start = p.start();
    modifiers(p)?;
    if at_type_declaration(p) {
        return type_declaration(p, start);
    }
    let is_generic = p.at("<") && owner != Owner::Annotation;
    if is_generic {
        type_parameters(p)?;
    }
    if owner == Owner::Class && is_type_name(p.peek()) && (p.ahead(1) == "(" || (p.ahead(1) == "{" && !is_generic)) {
        return constructor(p, start);
    }
    annotations(p)?;
    p.field("type", unannotated_type)?;
    if p.ahead(1) != "(" && !is_generic {
        let is_constant = matches!(owner, Owner::Interface | Owner::Annotation);
        return declarators(p, start, if is_constant { "constant_declaration" } else { "field_declaration" });
    }
    p.field("name", name)?;
    if owner == Owner::Annotation { annotation_element(p, start) } else { method(p, start) }
}

fn constructor(p: &mut Parser, start: Start) -> Parsed {
    p.field("name", name)?;
    if p.at("{") {
        p.field("body", block)?;
        return p.finish(start, "compact_constructor_declaration");
    }
    p.field("parameters", formal_parameters)?;
    throws(p)?;
    p.field("body", constructor_body)?;
    p.finish(start, "constructor_declaration")
}

fn method(p: &mut Parser, start: Start) -> Parsed {
    p.field("parameters", formal_parameters)?;
    dimensions(p)?;
    throws(p)?;
    if !p.eat(";") {
        p.field("body", block)?;
    }
    p.finish(start, "method_declaration")
}

fn annotation_element(p: &mut Parser, start: Start) -> Parsed {
    p.between("(", ")", |_| Ok(()))?;
    dimensions(p)?;
    if p.eat("default") {
        p.field("value", element_value)?;
    }
    p.expect(";")?;
    p.finish(start, "annotation_type_element_declaration")
}

fn throws(p: &mut Parser) -> Parsed {
    if p.at("throws") { after_keyword(p, "throws", |p| p.separated(",", ty)) } else { Ok(()) }
}

pub(super) fn formal_parameters(p: &mut Parser) -> Parsed {
    in_parentheses(p, "formal_parameters", |p| {
        let (start, is_first) = (p.start(), p.behind(1) == "(");
        modifiers(p)?;
        p.field("type", unannotated_type)?;
        if is_first && (p.at("this") || p.ahead(1) == ".") {
            if !p.at("this") {
                name(p)?;
                p.skip();
            }
            p.expect("this")?;
            return p.finish(start, "receiver_parameter");
        }
        if p.ahead(past_annotations(p)) != "..." {
            variable_name(p)?;
            dimensions(p)?;
            return p.finish(start, "formal_parameter");
        }
        while p.at("@") {
            p.field("annotations", annotation)?;
        }
        p.expect("...")?;
        p.node("variable_declarator", variable_name)?;
        require(p.at(")"))?;
        p.finish(start, "spread_parameter")
    })
}

/// The rest of a declaration of variables, after their type.
pub(super) fn declarators(p: &mut Parser, start: Start, kind: &'static str) -> Parsed {
    let declarator = |p: &mut Parser| {
        variable_name(p)?;
        dimensions(p)?;
        if p.eat("=") { p.field("value", initial_value) } else { Ok(()) }
    };
    p.separated(",", |p| p.field("declarator", |p| p.node("variable_declarator", declarator)))?;
    p.expect(";")?;
    p.finish(start, kind)
}
