//! Annotations, which are lowered as decorators that are called with their elements.

use super::Lowerer;
use super::imports::words;
use super::modifiers;
use crate::ir::*;
use crate::lang::syntax::Node;

/// These speak only to the compiler.
const COMPILER_ANNOTATIONS: [&str; 5] =
    ["Override", "SuppressWarnings", "Deprecated", "FunctionalInterface", "SafeVarargs"];

pub(super) fn annotations_of(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    modifiers(declaration).filter(|modifier| modifier.kind().ends_with("annotation"))
}

/// Without its package.
pub(super) fn annotation_name(annotation: Node<'_>) -> &str {
    annotation.field("name").and_then(|name| words(name).pop()).unwrap_or_default()
}

fn elements(annotation: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    annotation.field("arguments").into_iter().flat_map(Node::children)
}

/// The text of an element's value, without quotes.
pub(super) fn option<'a>(annotation: Node<'a>, key: &str) -> Option<&'a str> {
    let pair = elements(annotation).find(|pair| pair.field("key").is_some_and(|written| written.text() == key))?;
    Some(pair.field("value")?.text().trim_matches('"'))
}

impl<'a> Lowerer<'a> {
    pub(super) fn note_annotations(&mut self, declaration: Node<'a>, subject: Option<Decorated>) {
        let annotations =
            annotations_of(declaration).filter(|&it| !COMPILER_ANNOTATIONS.contains(&annotation_name(it)));
        self.frame().annotations.extend(annotations.map(|annotation| (annotation, subject)));
    }

    pub(super) fn apply_annotations(&mut self) {
        for (annotation, subject) in std::mem::take(&mut self.frame().annotations) {
            let call = self.annotation(annotation);
            subject.into_iter().for_each(|subject| self.builder.decorate(subject, call));
        }
    }

    pub(super) fn annotation(&mut self, annotation: Node<'a>) -> ValueId {
        let name = annotation.field("name").unwrap_or(annotation);
        let callee = self.written_class(name);
        let argument = |element: Node<'a>| {
            let (key, value) = match element.field("key") {
                Some(key) => (key.text(), self.part(element, "value")),
                None => ("value", self.expression(element)),
            };
            Argument { kind: ArgumentKind::Keyword(self.builder.name(key)), value, span: element.span() }
        };
        let arguments: Vec<Argument> = elements(annotation).map(argument).collect();
        self.builder.call(NewCall {
            kind: CallKind::Decorator,
            callee,
            callee_span: name.span(),
            receiver: None,
            arguments: &arguments,
            type_arguments: &[],
            span: annotation.span(),
        })
    }
}
