//! Reads the types in JSDoc comments: TypeScript's syntax, and Closure's additions to it.
//!
//! Comments are often wrong, so nothing here fails: what cannot be read is `any`.

use smallvec::SmallVec;

use super::Lowerer;
use super::scopes::Space;
use super::types::Primitive;
use crate::ir::*;

const MAX_DEPTH: usize = 32;

/// A position in the text of one tag.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    /// The file up to the tag's end.
    text: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str, start: u32, end: u32) -> Self {
        Self { text: &text[..end as usize], at: start as usize }
    }

    /// Skips spaces, and the `*` that starts each line of a comment.
    fn peek(&mut self) -> Option<u8> {
        let mut is_line_start = false;
        while let Some(&byte) = self.text.as_bytes().get(self.at) {
            match byte {
                b'\n' | b'\r' => is_line_start = true,
                b'*' if is_line_start => is_line_start = false,
                b' ' | b'\t' => {}
                _ => return Some(byte),
            }
            self.at += 1;
        }
        None
    }

    pub(super) fn eat_adjacent(&mut self, token: &str) -> bool {
        let is_next = self.text[self.at..].starts_with(token);
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        self.attempt(|ahead| (ahead.peek().is_some() && ahead.eat_adjacent(token)).then_some(())).is_some()
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.attempt(|ahead| ahead.word().filter(|&found| found == word)).is_some()
    }

    /// Moves on only if `read` gives something.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    pub(super) fn word(&mut self) -> Option<&'a str> {
        self.peek()?;
        let rest = &self.text[self.at..];
        let length =
            rest.bytes().take_while(|it| it.is_ascii_alphanumeric() || matches!(it, b'_' | b'$' | 0x80..)).count();
        self.at += length;
        (length > 0).then_some(&rest[..length])
    }

    pub(super) fn string(&mut self) -> Option<&'a str> {
        let quote = self.peek().filter(|byte| matches!(byte, b'"' | b'\'' | b'`'))?;
        let (content, _) = self.text[self.at + 1..].split_once(char::from(quote))?;
        self.at += content.len() + 2;
        Some(content)
    }

    /// Where a word that was read from this text stands.
    pub(super) fn span_of_last(&self, word: &str) -> Span {
        let start = self.text[..self.at].rfind(word).unwrap_or(self.at - word.len());
        Span::new(start as u32, (start + word.len()) as u32)
    }

    /// Moves past a bracket and its partner, if `open` is next.
    fn skip_group(&mut self, open: u8, close: u8) -> Option<()> {
        self.peek().filter(|&byte| byte == open)?;
        let mut depth = 0;
        self.at += 1 + self.text[self.at..].bytes().position(|byte| {
            depth += i32::from(byte == open) - i32::from(byte == close);
            depth == 0
        })?;
        Some(())
    }

    pub(super) fn skip_braces(&mut self) {
        self.skip_group(b'{', b'}');
    }

    fn import(&mut self) -> Option<&'a str> {
        self.attempt(|ahead| {
            (ahead.eat_word("import") && ahead.eat("(")).then_some(())?;
            ahead.string().filter(|specifier| !specifier.is_empty() && ahead.eat(")"))
        })
    }

    fn member(&mut self) -> Option<&'a str> {
        self.attempt(|ahead| ahead.eat(".").then(|| ahead.word())?)
    }

    /// The parts of `{import("specifier").member}`, if the type is no more than that.
    pub(super) fn only_import(mut self) -> Option<(&'a str, Option<&'a str>)> {
        let imported = (self.eat("{").then(|| self.import())??, self.member());
        self.eat("}").then_some(imported)
    }
}

/// A tag's `{Type}`.
#[derive(Clone, Copy)]
pub(super) struct Braced {
    pub ty: TypeId,
    /// `{...Type}`.
    pub is_rest: bool,
    /// `{Type=}`.
    pub is_optional: bool,
}

pub(super) struct TypeReader<'l, 'a, 't> {
    lowerer: &'l mut Lowerer<'a>,
    cursor: Cursor<'t>,
    depth: usize,
}

impl<'l, 'a, 't> TypeReader<'l, 'a, 't> {
    pub(super) fn braced(lowerer: &'l mut Lowerer<'a>, tag: &mut Cursor<'t>) -> Option<Braced> {
        let mut cursor = *tag;
        tag.skip_group(b'{', b'}')?;
        cursor.text = &cursor.text[..tag.at - 1];
        cursor.eat("{");
        let is_rest = cursor.eat("...");
        let mut reader = Self { lowerer, cursor, depth: 0 };
        Some(Braced { ty: reader.ty(), is_rest, is_optional: reader.cursor.eat("=") })
    }

    fn any(&mut self) -> TypeId {
        self.lowerer.primitive(Primitive::Any)
    }

    fn ty(&mut self) -> TypeId {
        if self.depth == MAX_DEPTH {
            self.cursor.at = self.cursor.text.len();
            return self.any();
        }
        self.depth += 1;
        let mut ty = self.union();
        if self.cursor.eat_word("extends") {
            self.union();
            let mut branches = Vec::new();
            for mark in ["?", ":"] {
                if self.cursor.eat(mark) {
                    branches.push(self.ty());
                }
            }
            ty = self.lowerer.any_of(branches);
        } else if self.cursor.eat_word("is") {
            self.ty();
            ty = self.lowerer.primitive(Primitive::Boolean);
        }
        self.depth -= 1;
        ty
    }

    fn union(&mut self) -> TypeId {
        self.cursor.eat("|");
        let first = self.operand();
        let mut parts = Vec::new();
        while self.cursor.eat("|") || self.cursor.eat("&") {
            parts.push(self.operand());
        }
        if parts.is_empty() {
            return first;
        }
        parts.push(first);
        self.lowerer.any_of(parts)
    }

    fn operand(&mut self) -> TypeId {
        while self.cursor.eat("?") || self.cursor.eat("!") {}
        let mut ty = self.primary();
        while self.cursor.eat_adjacent("[") {
            ty = match self.cursor.string() {
                Some(key) => {
                    let name = self.lowerer.builder.name(key);
                    self.lowerer.add_type(Type::Member { owner: ty, name })
                }
                None if self.cursor.peek() == Some(b']') => self.lowerer.builtin_type("Array", vec![ty]),
                None => self.used_only(Primitive::Any),
            };
            self.cursor.eat("]");
        }
        ty
    }

    fn used_only(&mut self, instead: Primitive) -> TypeId {
        self.ty();
        self.lowerer.primitive(instead)
    }

    fn primary(&mut self) -> TypeId {
        let mut after_brackets = self.cursor;
        if self.cursor.peek() == Some(b'<')
            || (after_brackets.skip_group(b'(', b')').is_some() && after_brackets.eat("=>"))
        {
            return self.callable();
        }
        if self.cursor.eat("(") {
            let inner = self.ty();
            self.cursor.eat(")");
            inner
        } else if self.cursor.eat("{") {
            self.record()
        } else if self.cursor.eat("[") {
            let items = self.list("]", Self::parameter).into_iter().filter_map(|item| item.ty).collect();
            self.lowerer.add_type(Type::Tuple(items))
        } else if self.cursor.string().is_some() {
            self.lowerer.primitive(Primitive::String)
        } else {
            _ = self.cursor.eat("*") || self.cursor.eat("-");
            self.keyword_or_name()
        }
    }

    fn keyword_or_name(&mut self) -> TypeId {
        let before = self.cursor;
        let primitive = match self.cursor.word() {
            None | Some("any" | "unknown" | "object" | "symbol" | "const") => Primitive::Any,
            Some("null" | "undefined" | "void" | "never") => Primitive::Nothing,
            Some("string") => Primitive::String,
            Some("boolean" | "true" | "false") => Primitive::Boolean,
            Some(word) if matches!(word, "number" | "bigint") || word.as_bytes()[0].is_ascii_digit() => {
                Primitive::Number
            }
            Some("this") => return self.lowerer.add_type(Type::Receiver),
            Some("readonly" | "unique" | "asserts" | "abstract") => return self.ty(),
            Some("keyof") => return self.used_only(Primitive::String),
            Some("infer") => {
                self.cursor.word();
                Primitive::Any
            }
            Some("function" | "new") if matches!(self.cursor.peek(), Some(b'(' | b'<')) => return self.callable(),
            Some("function") => Primitive::Any,
            Some("typeof") => return self.reference(true),
            Some(_) => {
                self.cursor = before;
                return self.reference(false);
            }
        };
        self.lowerer.primitive(primitive)
    }

    fn reference(&mut self, is_value: bool) -> TypeId {
        self.cursor.peek();
        let (start, specifier) = (self.cursor.at as u32, self.cursor.import());
        let mut names: SmallVec<[&str; 2]> = SmallVec::new();
        names.extend(specifier.is_none().then(|| self.cursor.word()).flatten());
        names.extend(std::iter::from_fn(|| self.cursor.member()));
        let at = Span::new(start, self.cursor.at as u32);
        let is_generic = self.cursor.eat_adjacent("<") || self.cursor.eat_adjacent(".<");
        let arguments = if is_generic { self.list(">", Self::ty) } else { Vec::new() };
        let path = match specifier {
            Some(specifier) => self.lowerer.imported_path(specifier, &names, at),
            None if names.is_empty() => return self.any(),
            None if is_value => self.lowerer.type_path(&names, Space::Value, at),
            None => return self.lowerer.named_type(&names, arguments, at),
        };
        self.lowerer.add_type(if is_value { Type::OfValue(path) } else { Type::Named { path, arguments } })
    }

    /// Reads items up to and with `close`.
    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut items = Vec::new();
        while !self.cursor.eat(close) {
            items.push(item(self));
            if !self.cursor.eat(",") && !self.cursor.eat(";") {
                self.cursor.eat(close);
                break;
            }
        }
        items
    }

    /// `<T>(a: A) => R`, `function(A): R`, or a method's `(a: A): R`.
    fn callable(&mut self) -> TypeId {
        let (mut cursor, depth) = (self.cursor, self.depth);
        let signature = self.lowerer.scoped(|lowerer| {
            let mut reader = TypeReader { lowerer, cursor, depth };
            let signature = reader.signature();
            cursor = reader.cursor;
            signature
        });
        self.cursor = cursor;
        self.lowerer.add_type(Type::Callable(signature))
    }

    fn signature(&mut self) -> Signature {
        let type_parameters = if self.cursor.eat("<") { self.list(">", Self::type_parameter) } else { Vec::new() };
        let mut parameters = if self.cursor.eat("(") { self.list(")", Self::parameter) } else { Vec::new() };
        let names = &self.lowerer.builder.facts.names;
        parameters.retain(|parameter| parameter.name.is_none_or(|name| !matches!(&names[name], "this" | "new")));
        let result = (self.cursor.eat("=>") || self.cursor.eat(":")).then(|| self.ty());
        Signature { type_parameters, parameters, result }
    }

    fn type_parameter(&mut self) -> VariableId {
        let variable = self.lowerer.declare(self.cursor.word().unwrap_or_default(), &[Space::Type]);
        let bound = self.cursor.eat_word("extends").then(|| self.ty());
        let default = self.cursor.eat("=").then(|| self.ty());
        self.lowerer.declare_type(variable, TypeMeaning::Parameter { bound: bound.or(default) });
        variable
    }

    /// `name?: Type`, `...name: Type[]`, or in Closure's form just `Type=` and `...Type`.
    fn parameter(&mut self) -> Parameter {
        let (is_rest, start) = (self.cursor.eat("..."), self.cursor.at as u32);
        let label = self.cursor.attempt(|ahead| Some((ahead.word()?, ahead.eat("?"))).filter(|_| ahead.eat(":")));
        let written = self.ty();
        Parameter {
            name: label.map(|(name, _)| self.lowerer.builder.name(name)),
            kind: if is_rest { ParameterKind::Rest } else { ParameterKind::Positional },
            is_optional: self.cursor.eat("=") || self.cursor.eat("?") || label.is_some_and(|label| label.1),
            ty: if is_rest && label.is_some() { self.lowerer.item_type(written) } else { Some(written) },
            span: Span::new(start, start),
        }
    }

    fn record(&mut self) -> TypeId {
        let mut class = Class::default();
        self.list("}", |this| this.record_member(&mut class));
        let class = self.lowerer.builder.facts.classes.push(class);
        self.lowerer.add_type(Type::Record(class))
    }

    fn record_member(&mut self, class: &mut Class) {
        self.cursor.eat_word("readonly");
        let is_indexed = self.cursor.skip_group(b'[', b']').is_some();
        let name = self.cursor.string().or_else(|| self.cursor.word());
        self.cursor.eat("?");
        let ty = if self.cursor.eat(":") { self.ty() } else { self.callable() };
        match (name, &self.lowerer.builder.facts.types[ty]) {
            _ if is_indexed => class.element_type = Some(ty),
            (None | Some("new"), Type::Callable(signature)) => class.call_signatures.push(signature.clone()),
            (None, _) => {}
            (Some(name), _) => {
                let name = self.lowerer.builder.name(name);
                class.members.push(Member { name, kind: MemberKind::Field(ty), is_static: false });
            }
        }
    }
}
