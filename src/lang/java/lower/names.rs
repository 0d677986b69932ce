//! Simple and dotted names in expressions.
//!
//! A name that this file does not declare may be inherited by any enclosing class, or imported on
//! demand. The candidates are then joined by [`Binary::Nearer`], and the linker picks one.

use smallvec::SmallVec;

use super::functions::OBJECT_METHODS;
use super::imports::{Words, is_capitalized};
use super::scopes::{Binding, Namespace};
use super::{Lowerer, start_of};
use crate::ir::*;
use crate::lang::syntax::Node;

fn is_camel_case(word: &str) -> bool {
    is_capitalized(word) && word.contains(char::is_lowercase)
}

impl<'a> Lowerer<'a> {
    pub(super) fn this(&mut self, at: Span) -> ValueId {
        self.owner_at(self.frames.len() - 1, false, at)
    }

    /// The instance of an enclosing class that code here can reach, or else the class.
    pub(super) fn owner_at(&mut self, depth: usize, is_static: bool, at: Span) -> ValueId {
        let instance = if is_static { None } else { self.instance_at(depth, at) };
        instance.unwrap_or_else(|| self.builder.load(self.frames[depth].variable, at))
    }

    pub(super) fn instance_at(&mut self, depth: usize, at: Span) -> Option<ValueId> {
        if let Some(this) = self.frames[depth].this {
            return Some(self.builder.load(this, at));
        }
        let name = self.frames.get(depth + 1)?.outer_field?;
        let object = self.instance_at(depth + 1, at)?;
        Some(self.builder.emit(Op::ReadField { object, name }, at))
    }

    pub(super) fn bind_static_field(&mut self, name: &'a str) {
        self.scopes.bind(Namespace::Value, name, Binding::Member { depth: self.frames.len() - 1, is_static: true });
    }

    /// What has the member that a simple name means. The member must be read or written next.
    pub(super) fn owner_of(&mut self, namespace: Namespace, name: &'a str, at: Span) -> ValueId {
        let at = start_of(at);
        let is_method = namespace == Namespace::Method;
        let declarer = match self.scopes.get(namespace, name) {
            _ if is_method && OBJECT_METHODS.contains(&name) => return self.this(at),
            Some(Binding::Imported(owner)) => return self.class_value(&owner.clone(), at),
            Some(&Binding::Member { depth, is_static }) => Some((depth, is_static)),
            _ => None,
        };
        let mut candidates = SmallVec::<[ValueId; 4]>::new();
        for depth in (declarer.map_or(0, |(depth, _)| depth + 1)..self.frames.len()).rev() {
            let frame = &self.frames[depth];
            // An interface's fields are constants, and Lombok's methods are not bound in scope.
            let is_offered_by_interfaces = frame.has_interfaces && (is_method || !name.starts_with(char::is_lowercase));
            if frame.has_superclass || is_offered_by_interfaces || (is_method && self.uses_lombok) {
                candidates.push(self.owner_at(depth, false, at));
            }
        }
        match declarer {
            Some((depth, is_static)) => candidates.push(self.owner_at(depth, is_static, at)),
            None => candidates.extend(self.imports.on_demand.clone().iter().map(|owner| self.class_value(owner, at))),
        }
        let nearer = |farther, nearer| self.builder.binary(Binary::Nearer, nearer, farther, at);
        candidates.into_iter().rev().reduce(nearer).unwrap_or_else(|| self.this(at))
    }

    pub(super) fn read_name(&mut self, name: &'a str, at: Span) -> ValueId {
        match self.scopes.get(Namespace::Value, name) {
            Some(&(Binding::Local(variable) | Binding::Parameter(variable, _))) => self.builder.load(variable, at),
            Some(&Binding::Constant(literal, ty)) => {
                self.builder.facts.inlined_reads.push((literal.span(), at));
                let value = self.literal(literal, at);
                if literal.kind() == "string_literal" { value } else { self.cast(value, ty, at) }
            }
            _ => {
                let owner = self.owner_of(Namespace::Value, name, at);
                self.builder.read_field(owner, name, at)
            }
        }
    }

    /// What stands before a dot, which may be a type as well as a value.
    pub(super) fn qualifier(&mut self, node: Node<'a>) -> ValueId {
        let at = node.span();
        match node.kind() {
            "super" => {
                let class = self.frame().class;
                self.builder.emit(Op::Super(class), at)
            }
            "identifier" => self.simple_qualifier(node.text(), at),
            "field_access" if let Some(words) = self.package_qualified(node) => {
                let name = self.qualified_type(&words, at);
                self.class_value(&name, at)
            }
            _ => self.expression(node),
        }
    }

    pub(super) fn simple_qualifier(&mut self, name: &'a str, at: Span) -> ValueId {
        let is_value = self.scopes.get(Namespace::Value, name).is_some();
        let is_type = self.scopes.get(Namespace::Type, name).is_some();
        if is_value || !(is_type || is_capitalized(name)) {
            return self.read_name(name, at);
        }
        let class = self.type_name(&[name], at);
        let class = self.class_value(&class, at);
        let may_inherit = self.frames.iter().any(|frame| frame.has_superclass || frame.has_interfaces);
        if is_type || is_camel_case(name) || (!may_inherit && self.imports.on_demand.is_empty()) {
            return class;
        }
        // `URI` is a class and `LOG` a constant, and nothing in this file says which.
        let constant = self.read_name(name, at);
        self.builder.binary(Binary::Either, constant, class, at)
    }

    /// The words of `java.util.List`, if the node is such a name.
    fn package_qualified(&self, mut node: Node<'a>) -> Option<Words<'a>> {
        let class = node.field("field")?.text();
        let mut words = Words::from_slice(&[class]);
        while node.kind() == "field_access" && is_capitalized(class) {
            node = node.field("object")?;
            words.push(node.field("field").unwrap_or(node).text());
            if !words[words.len() - 1].starts_with(char::is_lowercase) {
                return None;
            }
        }
        words.reverse();
        let is_package = node.kind() == "identifier" && self.scopes.get(Namespace::Value, node.text()).is_none();
        (is_package && (words.len() > 2 || is_camel_case(class))).then_some(words)
    }

    pub(super) fn field_access(&mut self, access: Node<'a>) -> ValueId {
        let (at, name) = (access.span(), access.field("field").map_or("", Node::text));
        if name == "this" {
            let class = access.field("object").and_then(|object| object.text().rsplit('.').next());
            let depth = self.frames.iter().rposition(|frame| Some(frame.name) == class);
            return self.owner_at(depth.unwrap_or(self.frames.len() - 1), false, at);
        }
        let object = self.field_owner(access);
        self.builder.read_field(object, name, at)
    }

    /// Fields do not dispatch, so `super.size` is this instance's own.
    pub(super) fn field_owner(&mut self, access: Node<'a>) -> ValueId {
        match access.field("object") {
            Some(object) if access.child("super").is_none() => self.qualifier(object),
            _ => self.this(access.span()),
        }
    }
}
