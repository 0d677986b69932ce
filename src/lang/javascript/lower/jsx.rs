//! JSX: an element is a call of its component with one object of props.

use oxc_ast::ast::{self, JSXAttributeItem, JSXAttributeValue, JSXChild, JSXElementName, JSXMemberExpressionObject};

use super::calls::{Callee, positional};
use super::naming::{Naming, Role};
use super::{Lowerer, span, with_stack};
use crate::ir::*;

impl Lowerer<'_> {
    pub(super) fn jsx_element(&mut self, element: &ast::JSXElement<'_>) -> ValueId {
        let (opening, at) = (&*element.opening_element, span(element));
        let callee = Callee { value: self.component(&opening.name), receiver: None, span: span(&opening.name) };
        let type_arguments = self.type_arguments(opening.type_arguments.as_deref());
        let props = self.builder.emit(Op::Allocate(Shape::Object), at);
        for attribute in &opening.attributes {
            match attribute {
                JSXAttributeItem::Attribute(attribute) => self.prop(props, attribute),
                JSXAttributeItem::SpreadAttribute(spread) => {
                    let from = self.expression(&spread.argument);
                    self.builder.emit(Op::Merge { object: props, from }, span(attribute));
                }
            }
        }
        let mut children = element.children.iter().filter(|child| !matches!(child, JSXChild::Text(_)));
        let children = match (children.next(), children.next()) {
            (Some(only), None) => self.jsx_child(only),
            (Some(_), Some(_)) => Some(self.jsx_children(&element.children, at)),
            (None, _) => None,
        };
        children.into_iter().for_each(|children| self.builder.write_field(props, "children", children, at));
        self.emit_call(CallKind::Element, callee, &[positional(props, span(opening))], &type_arguments, at)
    }

    pub(super) fn jsx_children(&mut self, children: &[JSXChild<'_>], at: Span) -> ValueId {
        let object = self.builder.emit(Op::Allocate(Shape::List), at);
        for child in children {
            if let Some(value) = self.jsx_child(child) {
                self.builder.emit(Op::Append { object, value }, span(child));
            }
        }
        object
    }

    fn jsx_child(&mut self, child: &JSXChild<'_>) -> Option<ValueId> {
        with_stack(|| match child {
            JSXChild::Text(_) => None,
            JSXChild::Element(element) => Some(self.jsx_element(element)),
            JSXChild::Fragment(fragment) => Some(self.jsx_children(&fragment.children, span(child))),
            JSXChild::ExpressionContainer(it) => it.expression.as_expression().map(|value| self.expression(value)),
            JSXChild::Spread(spread) => Some(self.expression(&spread.expression)),
        })
    }

    fn prop(&mut self, object: ValueId, attribute: &ast::JSXAttribute<'_>) {
        let (name_span, at) = (span(&attribute.name), span(attribute));
        let name = self.builder.name(name_span.of(self.text));
        let value = match &attribute.value {
            Some(JSXAttributeValue::StringLiteral(string)) => self.builder.string(&string.value, span(&**string)),
            Some(JSXAttributeValue::Element(element)) => with_stack(|| self.jsx_element(element)),
            Some(JSXAttributeValue::Fragment(fragment)) => self.jsx_children(&fragment.children, at),
            Some(JSXAttributeValue::ExpressionContainer(it)) if let Some(value) = it.expression.as_expression() => {
                self.named_expression(value, |_| Naming::new(name, name_span, at, Role::Variable))
            }
            _ => self.builder.constant(Constant::Boolean(true), at),
        };
        self.builder.emit(Op::WriteField { object, name, value }, at);
    }

    /// A lower-case tag is a member of the global `JSX`, so that rules can name it.
    fn component(&mut self, name: &JSXElementName<'_>) -> ValueId {
        let at = span(name);
        match name {
            JSXElementName::IdentifierReference(component) => self.load_name(&component.name, at),
            JSXElementName::MemberExpression(member) => self.component_member(member),
            JSXElementName::ThisExpression(_) => self.this_value(at),
            JSXElementName::Identifier(_) | JSXElementName::NamespacedName(_) => {
                let tags = self.global("JSX", at);
                self.builder.read_field(tags, at.of(self.text), at)
            }
        }
    }

    fn component_member(&mut self, member: &ast::JSXMemberExpression<'_>) -> ValueId {
        let object = match &member.object {
            JSXMemberExpressionObject::IdentifierReference(root) => self.load_name(&root.name, span(&**root)),
            JSXMemberExpressionObject::MemberExpression(inner) => with_stack(|| self.component_member(inner)),
            JSXMemberExpressionObject::ThisExpression(this) => self.this_value(span(&**this)),
        };
        self.builder.read_field(object, &member.property.name, span(member))
    }
}
