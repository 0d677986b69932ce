//! Macro calls. The standard ones have their meaning, and any other is a call of its arguments.

use ra_ap_parser::SyntaxKind::*;
use smallvec::SmallVec;

use super::paths::{Segment, span_of};
use super::{Binding, Lowerer, Space, is_capitalized};
use crate::ir::*;
use crate::lang::rust::builtins::MACROS;
use crate::lang::rust::modules::MACRO;
use crate::lang::rust::tree::Node;

impl<'a> Lowerer<'a> {
    pub(super) fn macro_call(&mut self, call: Node<'a>) -> ValueId {
        let (path, span) = (self.path_in(call), call.span());
        let name = path.last().map_or("", |last| last.name);
        let array = call
            .listed(TOKEN_TREE, ARRAY_EXPR)
            .next()
            .filter(|array| array.children().next().is_some_and(|it| self.text(it).is_empty()));
        let holder = array.or(call.child(TOKEN_TREE));
        let written: SmallVec<[Node<'a>; 4]> = holder.into_iter().flat_map(Node::expressions).collect();
        match (name, &*written) {
            ("vec" | "smallvec", _) if let Some(array) = array => self.list(array),
            ("json", _) if let Some(object) = self.json_object(call, &written) => object,
            ("matches" | "dbg" | "pin" | "ready", &[only]) => self.expression(only),
            ("try", &[only]) => {
                let value = self.expression(only);
                self.builder.unary(Unary::Await, value, span)
            }
            ("format" | "format_args" | "concat", _) => self.formatted(&written, span),
            ("write" | "writeln", &[output, ref parts @ ..]) => {
                let (object, value) = (self.expression(output), self.formatted(parts, span));
                self.builder.emit(Op::Append { object, value }, span);
                self.builder.constant(Constant::Number, span)
            }
            ("panic" | "unreachable" | "todo" | "unimplemented" | "bail", _) => self.fail(&written, span),
            ("assert" | "ensure", &[test, ref message @ ..]) => {
                let [holds, fails] = self.labels();
                self.condition(Some(test), holds, fails);
                self.builder.enter(fails);
                self.fail(message, span);
                self.builder.enter(holds);
                self.null(span)
            }
            _ => {
                let values: SmallVec<[Node<'a>; 4]> = written.iter().map(|&it| self.named_argument(it).1).collect();
                let arguments = self.arguments(&values, name);
                values.iter().for_each(|&value| self.read_captured(value));
                self.invoke_macro(call, &arguments)
            }
        }
    }

    /// The items that it is given are lowered as if they stood beside it.
    pub(super) fn item_macro_call(&mut self, call: Node<'a>) {
        if call.listed(TOKEN_TREE, BLOCK_EXPR).next().is_some() {
            self.invoke_macro(call, &[]);
        } else {
            // A `panic!` among the items must not end the file's top level.
            self.detached(None, |this| _ = this.macro_call(call));
        }
    }

    fn invoke_macro(&mut self, call: Node<'a>, arguments: &[Argument]) -> ValueId {
        let path = self.path_in(call);
        let callee = self.macro_value(&path);
        self.emit_call((callee, span_of(&path)), None, (arguments, &[]), call.span())
    }

    /// A macro is found by its crate and its name, wherever in the crate it is declared.
    fn macro_value(&mut self, path: &[Segment<'a>]) -> ValueId {
        let span = span_of(path);
        let (krate, name) = match *path {
            [only] => match self.lookup(Space::Macros, only.name) {
                Some(Binding::Value(variable)) => return self.builder.load(variable, span),
                Some(Binding::Import(_, original, krate)) => (krate, original),
                _ => (MACROS.contains(&only.name).then_some("std"), only.name),
            },
            [first, .., last] => (self.crate_of(first.name), last.name),
            [] => return self.null(span),
        };
        let name = format!("{name}{MACRO}");
        if krate == Some("std") {
            let name = self.builder.name(&name);
            return self.builder.emit(Op::Global(name), span);
        }
        let import = self.path_import(&format!("{}::{name}", krate.unwrap_or("crate")), &name, span);
        self.builder.emit(Op::Import(import), span)
    }

    /// Any macro may take a format string, and `{LIMIT}` in one is a use of that constant, as `{order:?}` is of a local.
    fn read_captured(&mut self, argument: Node<'a>) {
        let placeholders = self.text(argument).split('{').skip(1).filter(|_| argument.kind() == LITERAL);
        for name in placeholders.filter_map(|rest| Some(&rest[..rest.find(['}', ':'])?])) {
            if is_capitalized(name) && self.lookup(Space::Values, name).is_some() {
                self.captured(name, argument);
            } else if matches!(self.lookup(Space::Values, name), Some(Binding::Local(_)))
                && let Some(value) = self.captured(name, argument)
            {
                let parts = self.builder.operands(&[value]);
                self.builder.emit(Op::Concat(parts), argument.span());
            }
        }
    }

    fn fail(&mut self, message: &[Node<'a>], span: Span) -> ValueId {
        let value = self.formatted(message, span);
        self.builder.throw(value, span);
        value
    }

    /// The two sides of `name = value`, or else no name and the argument.
    fn named_argument(&self, argument: Node<'a>) -> (&'a str, Node<'a>) {
        let sides = argument.expression().zip(argument.expressions().nth(1));
        sides
            .filter(|_| argument.kind() == BIN_EXPR && argument.has(EQ))
            .map_or(("", argument), |(name, value)| (self.text(name), value))
    }

    /// A format string with its arguments, as the pieces that it joins.
    fn formatted(&mut self, written: &[Node<'a>], span: Span) -> ValueId {
        let template = written.first().and_then(|&first| self.string(first));
        let given = written.iter().skip(usize::from(template.is_some())).map(|&argument| self.named_argument(argument));
        let given: SmallVec<[(&str, Node<'a>); 4]> = given.collect();
        let mut given: SmallVec<[(&str, ValueId, bool); 4]> =
            given.into_iter().map(|(name, value)| (name, self.expression(value), false)).collect();
        let mut parts: SmallVec<[ValueId; 8]> = SmallVec::new();
        let (mut rest, mut next) = (template.as_deref().unwrap_or_default(), 0);
        while !rest.is_empty() {
            let (text, after) = rest.split_once('{').unwrap_or((rest, ""));
            parts.extend((!text.is_empty()).then(|| self.builder.string(text, span)));
            let Some((placeholder, after)) = after.split_once('}').filter(|_| !after.starts_with('{')) else {
                rest = after.strip_prefix('{').unwrap_or_default();
                continue;
            };
            rest = after;
            let key = placeholder.split(':').next().unwrap_or_default().trim();
            next += usize::from(key.is_empty());
            let position = if key.is_empty() { Some(next - 1) } else { key.parse().ok() };
            match position.or_else(|| given.iter().position(|it| it.0 == key)).and_then(|at| given.get_mut(at)) {
                Some((_, value, is_used)) => {
                    parts.push(*value);
                    *is_used = true;
                }
                None => parts.extend(self.captured(key, written[0])),
            }
        }
        parts.extend(given.iter().filter(|(.., is_used)| !is_used).map(|&(_, value, _)| value));
        let parts = self.builder.operands(&parts);
        self.builder.emit(Op::Concat(parts), span)
    }

    /// The variable that `{name}` in a format string reads.
    fn captured(&mut self, name: &str, template: Node<'a>) -> Option<ValueId> {
        let text = self.text(template);
        let name = text.find(name).map(|at| &text[at..at + name.len()]).filter(|name| !name.is_empty())?;
        Some(match self.lookup(Space::Values, name) {
            Some(Binding::Local(it) | Binding::Value(it) | Binding::Import(it, ..)) => {
                self.builder.load(it, template.span())
            }
            _ => {
                let name = self.builder.name(name);
                self.builder.emit(Op::Global(name), template.span())
            }
        })
    }
}
