//! Reflection on constant names, which is also lowered as the plain call or access that it amounts to.

use super::calls::Arguments;
use super::expressions::without_parentheses;
use super::imports::{Words, words};
use super::scopes::{Binding, Namespace};
use super::{Lowerer, name_of};
use crate::ir::*;
use crate::lang::syntax::Node;

/// A lookup is a short chain of calls, and following every long chain to its start would be quadratic.
const MAX_CHAIN: usize = 4;

/// What an expression is known to describe. A class's name is empty where only an instance gives it.
#[derive(Clone)]
pub(super) enum Reflected<'a> {
    Text(&'a str),
    Class(Words<'a>),
    Constructor(Words<'a>),
    Method(Words<'a>, &'a str),
    Field(Words<'a>, &'a str),
}

impl<'a> Lowerer<'a> {
    /// A variable is taken to hold what was last assigned to it in the text.
    pub(super) fn note_reflection(&mut self, variable: VariableId, value: Node<'a>) {
        match self.reflected(value, MAX_CHAIN) {
            Some(reflected) => self.reflected.insert(variable, reflected),
            None => self.reflected.remove(&variable),
        };
    }

    fn reflected(&self, node: Node<'a>, steps: usize) -> Option<Reflected<'a>> {
        let (node, steps) = (without_parentheses(node), steps.checked_sub(1)?);
        match node.kind() {
            "string_literal" => Some(Reflected::Text(node.text().trim_matches('"'))),
            "class_literal" => Some(Reflected::Class(words(node.children().next()?))),
            "cast_expression" => self.reflected(node.field("value")?, steps),
            "identifier" => match *self.scopes.get(Namespace::Value, node.text())? {
                Binding::Local(variable) => self.reflected.get(&variable).cloned(),
                Binding::Constant(literal, _) => self.reflected(literal, 1),
                _ => None,
            },
            "method_invocation" => self.looked_up(node, steps),
            _ => None,
        }
    }

    fn looked_up(&self, call: Node<'a>, steps: usize) -> Option<Reflected<'a>> {
        let text = || match self.reflected(call.field("arguments")?.children().next()?, steps)? {
            Reflected::Text(text) => Some(text),
            _ => None,
        };
        let class = || match self.reflected(call.field("object")?, steps) {
            Some(Reflected::Class(class)) => Some(class),
            _ => None,
        };
        Some(match name_of(call).0 {
            "forName" if call.field("object")?.text().ends_with("Class") => {
                Reflected::Class(text()?.split(['.', '$']).collect())
            }
            "loadClass" => Reflected::Class(text()?.split(['.', '$']).collect()),
            "getClass" => Reflected::Class(Words::new()),
            "asSubclass" => Reflected::Class(class()?),
            "getConstructor" | "getDeclaredConstructor" => Reflected::Constructor(class()?),
            "getMethod" | "getDeclaredMethod" => Reflected::Method(class().unwrap_or_default(), text()?),
            "getField" | "getDeclaredField" => Reflected::Field(class()?, text()?),
            _ => return None,
        })
    }

    /// What `invoke`, `newInstance`, `get` or `set` does, where its receiver is known.
    pub(super) fn reflective_call(&mut self, call: Node<'a>, arguments: &[Argument]) -> Option<ValueId> {
        let (name, at) = (name_of(call).0, call.span());
        let subject = call.field("object").filter(|_| matches!(name, "invoke" | "newInstance" | "get" | "set"))?;
        match (self.reflected(subject, MAX_CHAIN)?, name, arguments) {
            (Reflected::Method(class, method), "invoke", [receiver, rest @ ..]) => {
                let (arguments, object) = (self.unpacked(rest), self.reflected_owner(&class, receiver.value, at));
                Some(self.implied_call((object, object), method, &arguments, at))
            }
            (Reflected::Class(class) | Reflected::Constructor(class), "newInstance", _) if !class.is_empty() => {
                let (arguments, class) = (self.unpacked(arguments), self.type_name(&class, at));
                let class = self.class_value(&class, at);
                Some(self.instantiate(class, subject.span(), &arguments, &[], at))
            }
            (Reflected::Field(class, field), "get", [receiver]) => {
                let object = self.reflected_owner(&class, receiver.value, at);
                Some(self.builder.read_field(object, field, at))
            }
            (Reflected::Field(class, field), "set", [receiver, value]) => {
                let object = self.reflected_owner(&class, receiver.value, at);
                self.builder.write_field(object, field, value.value, at);
                None
            }
            _ => None,
        }
    }

    /// A null receiver stands for the class.
    fn reflected_owner(&mut self, class: &[&'a str], receiver: ValueId, at: Span) -> ValueId {
        if class.is_empty() {
            return receiver;
        }
        let class = self.type_name(class, at);
        if self.op(receiver) == Op::Constant(Constant::Null) {
            return self.class_value(&class, at);
        }
        let ty = self.named_type(class, Vec::new(), at);
        self.cast(receiver, ty, at)
    }

    /// `new Object[] {a, b}` as the only argument holds the real ones.
    fn unpacked(&self, arguments: &[Argument]) -> Arguments {
        let mut arguments = Arguments::from_slice(arguments);
        if let [only] = &mut arguments[..]
            && matches!(self.op(only.value), Op::Cast { value, .. } if self.op(value) == Op::Allocate(Shape::List))
        {
            only.kind = ArgumentKind::Spread;
        }
        arguments
    }
}
