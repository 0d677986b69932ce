//! Attributes. One that runs a macro on a function is a decorator, which rules can name.

use ra_ap_parser::SyntaxKind::*;

use super::paths::span_of;
use super::{Lowerer, Space};
use crate::ir::*;
use crate::lang::rust::builtins::ATTRIBUTES;
use crate::lang::rust::tree::Node;

impl<'a> Lowerer<'a> {
    fn attribute_name(&self, attribute: Node<'a>) -> &'a str {
        let text = self.text(attribute).trim_start_matches(['#', '!', '[', ' ']);
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or_default()
    }

    pub(super) fn has_attribute(&self, item: Node<'a>, name: &str) -> bool {
        item.all(ATTR).any(|attribute| self.attribute_name(attribute) == name)
    }

    /// The items under `#[cfg(test)]` or `#[test]`.
    pub(super) fn test_only_items(&self, root: Node<'a>) -> Vec<Span> {
        let needs_tests = |attribute: Node<'a>| {
            let words =
                self.text(attribute).split(|letter: char| !letter.is_alphanumeric() && !"_\"-".contains(letter));
            let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
            matches!(words[..], ["test"] | [_, "test"] | ["cfg", "all", "test", ..])
        };
        let items = root.descendants().filter(|node| matches!(node.kind(), MODULE | USE | FN | IMPL));
        items.filter(|item| item.all(ATTR).any(needs_tests)).map(Node::span).collect()
    }

    /// What `#[path]` says, on any platform.
    pub(super) fn module_files(&self, module: Node<'a>) -> Vec<&'a str> {
        let attributes = module.all(ATTR).filter(|&it| matches!(self.attribute_name(it), "path" | "cfg_attr"));
        let values = attributes
            .flat_map(|attribute| self.text(attribute).split('"').zip(self.text(attribute).split('"').skip(1)));
        let is_path = |key: &str| key.trim_end().strip_suffix('=').is_some_and(|key| key.trim_end().ends_with("path"));
        values.filter(|&(key, _)| is_path(key)).map(|(_, path)| path).collect()
    }

    /// The call is given the strings that the attribute holds, such as a route.
    pub(super) fn decorate(&mut self, item: Node<'a>, function: FunctionId) {
        for attribute in item.all(ATTR) {
            let is_inert = ATTRIBUTES.contains(&self.attribute_name(attribute));
            let Some(path) = attribute.descendants().find(|it| it.kind() == PATH).filter(|_| !is_inert) else {
                continue;
            };
            let path = self.segments(path);
            let string = |token: Node<'a>| {
                let value = self.builder.string(self.text(token).trim_matches('"'), token.span());
                Argument { kind: ArgumentKind::Positional, value, span: token.span() }
            };
            let arguments: Vec<Argument> =
                attribute.descendants().filter(|it| it.kind() == STRING).map(string).collect();
            let callee = self.named_value(&path, Space::Macros);
            let call = self.builder.call(NewCall {
                kind: CallKind::Decorator,
                callee,
                callee_span: span_of(&path),
                receiver: None,
                arguments: &arguments,
                type_arguments: &[],
                span: attribute.span(),
            });
            self.builder.decorate(Decorated::Function(function), call);
        }
    }
}
