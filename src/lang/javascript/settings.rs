//! What a config that is code exports, as far as its literals spell that out.

use oxc_ast::ast::{
    Argument, ArrowFunctionBody, CallExpression, Declaration, Expression, ObjectPropertyKind, Statement,
};
use oxc_span::GetSpan;
use serde_json::{Map, Value, json};

use super::parse;
use crate::ir::FileFacts;
use crate::vocabulary::settings::{FOLDER, OPEN, REGEX};

/// Values that are looked at, so that a cycle of names ends.
const MAX_STEPS: usize = 5_000;
const MAX_DEPTH: usize = 24;
/// They add no settings of their own.
const PLAIN_WRAPPERS: [&str; 4] = ["defineConfig", "defineProject", "defineWorkspace", "mergeConfig"];

/// What is computed is null. [`crate::vocabulary::settings`] has the other marks.
pub(crate) fn exported_settings(path: &str, text: &str) -> Value {
    let mut exported = Value::Null;
    let parsed = parse::parse(path, text, |program| {
        let mut reader = Reader { text, scopes: vec![&program.body[..]], steps: 0 };
        exported =
            program.body.iter().rev().find_map(|it| reader.export(it)).map_or(Value::Null, |it| reader.value(it, 0));
        Ok(FileFacts::default())
    });
    if parsed.is_ok_and(|facts| facts.partial.is_none()) { exported } else { Value::Null }
}

struct Reader<'r, 'a> {
    text: &'r str,
    scopes: Vec<&'r [Statement<'a>]>,
    steps: usize,
}

impl<'r, 'a> Reader<'r, 'a> {
    fn source(&self, node: &impl GetSpan) -> &'r str {
        node.span().source_text(self.text)
    }

    fn export(&self, statement: &'r Statement<'a>) -> Option<&'r Expression<'a>> {
        match statement {
            Statement::ExportDefaultDeclaration(export) => export.declaration.as_expression(),
            Statement::ExpressionStatement(statement) => match &statement.expression {
                Expression::AssignmentExpression(it) if self.source(&it.left) == "module.exports" => Some(&it.right),
                _ => None,
            },
            _ => None,
        }
    }

    fn constant(&self, name: &str) -> Option<&'r Expression<'a>> {
        let statements = self.scopes.iter().rev().flat_map(|&scope| scope);
        let declarations = statements.filter_map(|statement| match statement.as_declaration()? {
            Declaration::VariableDeclaration(it) if it.kind.is_const() => Some(&it.declarations),
            _ => None,
        });
        declarations.flatten().find(|it| self.source(&it.id) == name)?.init.as_ref()
    }

    fn value(&mut self, expression: &'r Expression<'a>, depth: usize) -> Value {
        self.steps += 1;
        if self.steps > MAX_STEPS || depth > MAX_DEPTH {
            return Value::Null;
        }
        let depth = depth + 1;
        match expression.get_inner_expression() {
            it if ["__dirname", "import.meta.dirname"].contains(&self.source(it)) => FOLDER.into(),
            Expression::StringLiteral(it) => it.value.as_str().into(),
            Expression::BooleanLiteral(it) => it.value.into(),
            Expression::RegExpLiteral(it) => json!({ REGEX: it.regex.pattern.text.as_str() }),
            Expression::Identifier(it) => {
                self.constant(it.name.as_str()).map_or(Value::Null, |it| self.value(it, depth))
            }
            Expression::StaticMemberExpression(it) => self.value(&it.object, depth)[it.property.name.as_str()].clone(),
            Expression::TemplateLiteral(it) => {
                let mut text = String::new();
                for (at, quasi) in it.quasis.iter().enumerate() {
                    text.push_str(quasi.value.cooked.as_ref().map_or("", |it| it.as_str()));
                    match it.expressions.get(at).map(|it| self.value(it, depth)) {
                        Some(Value::String(part)) => text.push_str(&part),
                        Some(_) => return Value::Null,
                        None => {}
                    }
                }
                text.into()
            }
            Expression::ArrayExpression(it) => {
                let mut items = Vec::new();
                for element in &it.elements {
                    match element {
                        oxc_ast::ast::ArrayExpressionElement::SpreadElement(it) => {
                            match self.value(&it.argument, depth) {
                                Value::Array(more) => items.extend(more),
                                _ => items.push(Value::Null),
                            }
                        }
                        _ => items.extend(element.as_expression().map(|it| self.value(it, depth))),
                    }
                }
                items.into()
            }
            Expression::ObjectExpression(it) => {
                let mut object = Map::new();
                for property in &it.properties {
                    match property {
                        ObjectPropertyKind::ObjectProperty(it) => {
                            let key = it.key.static_name().map_or(OPEN.to_owned(), |it| it.into_owned());
                            object.insert(key, self.value(&it.value, depth));
                        }
                        ObjectPropertyKind::SpreadProperty(it) => match self.value(&it.argument, depth) {
                            Value::Object(more) => object.extend(more),
                            _ => _ = object.insert(OPEN.to_owned(), Value::Null),
                        },
                    }
                }
                object.into()
            }
            Expression::ArrowFunctionExpression(it) => match &it.body {
                ArrowFunctionBody::FunctionBody(body) => self.result(&body.statements, depth),
                body => body.as_expression().map_or(Value::Null, |it| self.value(it, depth)),
            },
            Expression::CallExpression(call) => self.call(call, depth),
            _ => Value::Null,
        }
    }

    /// Of a body that returns only at its end.
    fn result(&mut self, body: &'r [Statement<'a>], depth: usize) -> Value {
        let Some((Statement::ReturnStatement(last), before)) = body.split_last() else { return Value::Null };
        let returns_early = before.iter().any(|it| it.as_declaration().is_none() && self.source(it).contains("return"));
        self.scopes.push(body);
        let result = last.argument.as_ref().filter(|_| !returns_early).map_or(Value::Null, |it| self.value(it, depth));
        self.scopes.pop();
        result
    }

    fn call(&mut self, call: &'r CallExpression<'a>, depth: usize) -> Value {
        let name = self.source(&call.callee).rsplit('.').next().unwrap_or_default();
        let given = |it: &'r Argument<'a>| it.as_expression().map_or(Value::Null, |it| self.value(it, depth));
        let arguments: Vec<Value> = call.arguments.iter().map(given).collect();
        match (name, &arguments[..]) {
            ("join" | "resolve", [_, ..]) => {
                let parts: Option<Vec<&str>> = arguments.iter().map(Value::as_str).collect();
                parts.map_or(Value::Null, |parts| parts.join("/").into())
            }
            (_, [only]) if PLAIN_WRAPPERS.contains(&name) => only.clone(),
            _ if arguments.iter().any(Value::is_object) => {
                let start = if PLAIN_WRAPPERS.contains(&name) { json!({}) } else { json!({ OPEN: null }) };
                let known = arguments.into_iter().map(|it| if it.is_object() { it } else { json!({ OPEN: null }) });
                known.fold(start, merged)
            }
            _ => Value::Null,
        }
    }
}

fn merged(earlier: Value, later: Value) -> Value {
    match (earlier, later) {
        (Value::Object(mut object), Value::Object(more)) => {
            for (key, value) in more {
                let value = merged(object.remove(&key).unwrap_or_default(), value);
                object.insert(key, value);
            }
            object.into()
        }
        (Value::Array(items), Value::Array(more)) => [items, more].concat().into(),
        (_, later) => later,
    }
}
