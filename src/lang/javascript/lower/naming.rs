//! Gives functions, classes and object literals the names that they are bound to.

use oxc_ast::ast::{self, Expression};

use super::{Lowerer, literal_string, span, start_of};
use crate::ir::*;

const MAX_LABEL_CHARACTERS: usize = 200;

const TEST_MODIFIERS: &[&str] =
    &["only", "skip", "each", "for", "concurrent", "serial", "sequential", "failing", "skipIf", "runIf", "effect"];

/// What a definition is called, and how much text it spans.
#[derive(Clone, Copy)]
pub(super) struct Naming {
    pub name: Name,
    pub qualifier: Option<Name>,
    pub name_span: Span,
    pub extent: Span,
    /// Where the code starts that a JSDoc comment about it would precede.
    pub documented_at: u32,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Variable,
    Property,
    /// The name is only a description, which the function's own name beats.
    Description,
    /// The value of `module.exports`.
    ModuleValue,
    /// An enclosing chunk already has the name.
    Enclosed,
}

impl Naming {
    pub(super) fn new(name: Name, name_span: Span, extent: Span, role: Role) -> Self {
        Self { name, qualifier: None, name_span, extent, documented_at: extent.start, role }
    }

    pub(super) fn qualified(self, qualifier: Option<Name>) -> Self {
        Self { qualifier, ..self }
    }

    fn is_weak(self) -> bool {
        matches!(self.role, Role::Description | Role::ModuleValue)
    }
}

/// The function, class or object literal that an expression is, under casts and assignments.
pub(super) fn nameable<'n, 'a>(mut expression: &'n Expression<'a>) -> Option<&'n Expression<'a>> {
    loop {
        match expression.get_inner_expression() {
            Expression::AssignmentExpression(chained) if chained.operator.is_assign() => expression = &chained.right,
            inner @ (Expression::FunctionExpression(_)
            | Expression::ArrowFunctionExpression(_)
            | Expression::ClassExpression(_)
            | Expression::ObjectExpression(_)) => return Some(inner),
            _ => return None,
        }
    }
}

pub(super) fn is_definition(expression: &Expression<'_>) -> bool {
    nameable(expression).is_some_and(|inner| !matches!(inner, Expression::ObjectExpression(_)))
}

/// The names in `a.b.c`, if the expression is no more than that.
pub(super) fn dotted_path<'a>(mut expression: &Expression<'a>) -> Option<Vec<&'a str>> {
    let mut path = Vec::new();
    loop {
        match expression {
            Expression::StaticMemberExpression(member) => {
                path.push(member.property.name.as_str());
                expression = &member.object;
            }
            Expression::Identifier(root) => {
                path.push(root.name.as_str());
                path.reverse();
                return Some(path);
            }
            _ => return None,
        }
    }
}

/// The callee's last name, passing over the modifiers of test runners: `it.only` is `it`.
fn callee_name<'a>(mut callee: &Expression<'a>) -> Option<&'a str> {
    loop {
        callee = match callee.get_inner_expression() {
            Expression::Identifier(name) => return Some(name.name.as_str()),
            Expression::Super(_) => return Some("super"),
            Expression::CallExpression(curried) if !curried.callee.is_call_expression() => &curried.callee,
            Expression::TaggedTemplateExpression(table) => &table.tag,
            other => {
                let member = other.as_member_expression()?;
                let root = dotted_path(member.object()).map(|path| path[0]);
                let name = member.static_property_name()?;
                let is_modifier = matches!(root, Some("describe" | "it" | "test")) && TEST_MODIFIERS.contains(&name);
                if !is_modifier {
                    return Some(name);
                }
                member.object()
            }
        };
    }
}

impl Lowerer<'_> {
    pub(super) fn define(&mut self, naming: Naming, kind: DefinitionKind) -> DefinitionId {
        let id = self.builder.define("", kind, naming.extent, naming.name_span);
        let definition = &mut self.builder.facts.definitions[id];
        (definition.name, definition.qualifier) = (naming.name, naming.qualifier);
        id
    }

    pub(super) fn naming_of(&mut self, id: &ast::BindingIdentifier<'_>, extent: Span) -> Naming {
        Naming::new(self.builder.name(&id.name), span(id), extent, Role::Variable)
    }

    /// Lowers an expression whose function, class or literal takes a name. In a chain of
    /// assignments the outermost real name wins.
    pub(super) fn named_expression(
        &mut self,
        expression: &Expression<'_>,
        naming: impl FnOnce(&mut Self) -> Naming,
    ) -> ValueId {
        if let Some(subject) = nameable(expression).map(span) {
            let naming = naming(self);
            match self.awaited_name {
                Some((awaiting, outer)) if awaiting == subject && (!outer.is_weak() || naming.is_weak()) => {}
                _ => self.awaited_name = Some((subject, naming)),
            }
        }
        self.expression(expression)
    }

    pub(super) fn take_naming(&mut self, subject: Span) -> Option<Naming> {
        self.awaited_name.take_if(|(awaiting, _)| *awaiting == subject).map(|(_, naming)| naming)
    }

    /// The name of a function or class expression.
    pub(super) fn expression_naming(&mut self, subject: Span, id: Option<&ast::BindingIdentifier<'_>>) -> Naming {
        match (self.take_naming(subject), id) {
            (Some(bound), Some(id)) if bound.is_weak() => self.naming_of(id, bound.extent),
            (Some(bound), _) => bound,
            (None, Some(id)) => self.naming_of(id, subject),
            (None, None) => self.description("<anonymous>", subject),
        }
    }

    pub(super) fn description(&mut self, text: &str, subject: Span) -> Naming {
        Naming::new(self.builder.name(text), start_of(subject), subject, Role::Description)
    }

    /// `<get:/users>` for a function that is passed to `app.get("/users", ...)`.
    pub(super) fn callback_naming(
        &mut self,
        callee: &Expression<'_>,
        arguments: &[ast::Argument<'_>],
        subject: Span,
    ) -> Naming {
        let mut text = format!("<{}", callee_name(callee).unwrap_or("anonymous"));
        if let Some(label) = arguments.iter().take(4).find_map(|argument| literal_string(argument.as_expression()?)) {
            text.push(':');
            text.extend(label.chars().take(MAX_LABEL_CHARACTERS).map(|it| if it.is_control() { ' ' } else { it }));
        }
        text.push('>');
        self.description(&text, subject)
    }

    /// The name that `target = ...` gives.
    pub(super) fn member_naming(&mut self, target: &ast::MemberExpression<'_>, extent: Span) -> Naming {
        let (name_span, name) = match target {
            ast::MemberExpression::PrivateFieldExpression(private) => {
                (span(&private.field), self.private_name(&private.field))
            }
            _ => match target.static_property_info() {
                Some((at, name)) => (Span::new(at.start, at.end), self.builder.name(name)),
                None => return self.description("<anonymous>", extent),
            },
        };
        let mut owners = dotted_path(target.object()).unwrap_or_default();
        owners.retain(|&owner| owner != "prototype");
        let is_exported = |owners: &[&str]| match owners {
            ["module", "exports", ..] => 2,
            ["exports", ..] => 1,
            _ => 0,
        };
        let mut owners = &owners[is_exported(&owners)..];
        let mut naming = Naming::new(name, name_span, extent, Role::Property);
        if &self.builder.facts.names[name] == "prototype"
            && let Some((class, outer)) = owners.split_last()
        {
            (naming.name, owners) = (self.builder.name(class), outer);
        }
        naming.qualified((!owners.is_empty()).then(|| self.builder.name(&owners.join("."))))
    }

    /// The qualifier of what is defined inside a literal or namespace that has this name.
    pub(super) fn qualifier_within(&mut self, naming: Naming) -> Option<Name> {
        match (naming.role, naming.qualifier) {
            (Role::Description | Role::ModuleValue | Role::Enclosed, _) => None,
            (_, None) => Some(naming.name),
            (_, Some(outer)) => {
                let names = &self.builder.facts.names;
                let path = [&names[outer], ".", &names[naming.name]].concat();
                Some(self.builder.name(&path))
            }
        }
    }

    pub(super) fn private_name(&mut self, private: &ast::PrivateIdentifier<'_>) -> Name {
        self.builder.name(&["#", private.name.as_str()].concat())
    }

    /// The field that a key stands for, where that is known without running anything.
    pub(super) fn static_key(&mut self, key: &ast::PropertyKey<'_>) -> Option<Name> {
        match key {
            ast::PropertyKey::StaticIdentifier(name) => Some(self.builder.name(&name.name)),
            ast::PropertyKey::PrivateIdentifier(private) => Some(self.private_name(private)),
            _ => self.constant_key(key.as_expression()?),
        }
    }

    pub(super) fn constant_key(&mut self, key: &Expression<'_>) -> Option<Name> {
        match key {
            Expression::StaticMemberExpression(symbol) if self.is_global(&symbol.object, "Symbol") => {
                Some(self.builder.name(&format!("[Symbol.{}]", symbol.property.name)))
            }
            _ => literal_string(key).map(|text| self.builder.name(text)),
        }
    }

    /// What a member is called, even if its key is computed.
    pub(super) fn key_name(&mut self, key: &ast::PropertyKey<'_>) -> Name {
        self.static_key(key).unwrap_or_else(|| {
            let text = match key.as_expression() {
                Some(Expression::NumericLiteral(number)) => number.value.to_string(),
                computed => format!("[{}]", computed.and_then(dotted_path).unwrap_or(vec!["computed"]).join(".")),
            };
            self.builder.name(&text)
        })
    }

    /// The chunk of the function or class that a value is.
    pub(super) fn definition_of(&self, mut value: ValueId) -> Option<DefinitionId> {
        let facts = &self.builder.facts;
        loop {
            value = match facts.functions[self.builder.current_function()].op(value) {
                Op::Closure(function) => return Some(facts.functions[function].definition),
                Op::Class { class, .. } => return facts.classes[class].definition,
                Op::Cast { value, .. } | Op::Binary { operator: Binary::Decorated, left: value, .. } => value,
                _ => return None,
            };
        }
    }
}
