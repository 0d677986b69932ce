//! JSDoc comments: which code each is about, and what its tags declare.

use memchr::memchr_iter;
use oxc_ast::ast;
use smallvec::SmallVec;

use super::Lowerer;
use super::doc_types::{Cursor, TypeReader};
use super::naming::{Naming, Role};
use super::scopes::Space;
use super::types::Primitive;
use crate::ir::*;

const PARAMETER_TAGS: &[&str] = &["param", "arg", "argument"];
const DECLARING_TAGS: &[&str] = &["typedef", "callback", "import"];

#[derive(Default)]
pub(super) struct Docs {
    /// The content of each comment with tags, by where the code after it starts.
    attached: Vec<(u32, Span)>,
    /// Comments that declare types, and so are about no code.
    declaring: Vec<Span>,
}

#[derive(Clone, Copy)]
struct Tag<'a> {
    name: &'a str,
    /// From the `@` to the next tag.
    span: Span,
    rest: Cursor<'a>,
}

#[derive(Default)]
pub(super) struct Doc<'a> {
    tags: SmallVec<[Tag<'a>; 4]>,
}

impl Docs {
    pub(super) fn new(program: &ast::Program<'_>) -> Self {
        let (text, mut docs) = (program.source_text, Self::default());
        // Other comments may stand between a comment and its code.
        let mut following: Option<(u32, u32)> = None;
        for comment in program.comments.iter().rev() {
            let (start, end) = (comment.span.start, comment.span.end);
            let next = (text.len() - text[end as usize..].trim_start().len()) as u32;
            let code = following.filter(|&(start, _)| start == next).map_or(next, |(_, code)| code);
            following = Some((start, code));
            if end - start < 6 || !text[start as usize..].starts_with("/**") {
                continue;
            }
            let content = Span::new(start + 3, end - 2);
            if tag_starts(text, content).any(|at| DECLARING_TAGS.contains(&tag_name(text, at))) {
                docs.declaring.push(content);
            } else if docs.attached.last().is_none_or(|nearer| nearer.0 != code) && content.of(text).contains('@') {
                docs.attached.push((code, content));
            }
        }
        docs.attached.reverse();
        docs.declaring.reverse();
        docs
    }
}

fn tag_starts(text: &str, content: Span) -> impl Iterator<Item = u32> {
    let starts = memchr_iter(b'@', content.of(text).as_bytes()).map(move |at| content.start + at as u32);
    starts.filter(|&at| matches!(text.as_bytes()[at as usize - 1], b' ' | b'\t' | b'\n' | b'*'))
}

fn tag_name(text: &str, start: u32) -> &str {
    let rest = &text[start as usize + 1..];
    &rest[..rest.bytes().take_while(u8::is_ascii_alphabetic).count()]
}

impl<'a> Doc<'a> {
    fn new(text: &'a str, content: Span) -> Self {
        let mut starts = tag_starts(text, content).peekable();
        let tags = std::iter::from_fn(|| {
            let span = Span::new(starts.next()?, starts.peek().copied().unwrap_or(content.end));
            let name = tag_name(text, span.start);
            Some(Tag { name, span, rest: Cursor::new(text, span.start + 1 + name.len() as u32, span.end) })
        });
        Self { tags: tags.collect() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tags.is_empty()
    }

    fn tagged<'d>(&'d self, names: &'d [&str]) -> impl Iterator<Item = Cursor<'a>> + 'd {
        self.tags.iter().filter(|tag| names.contains(&tag.name)).map(|tag| tag.rest)
    }

    /// One comment may declare several types. Each takes the tags after it, and all the `@template`s.
    fn declarations(&self) -> impl Iterator<Item = (Tag<'a>, Doc<'a>)> {
        let runs = self.tags.chunk_by(|_, next| !DECLARING_TAGS.contains(&next.name));
        runs.filter(|run| DECLARING_TAGS.contains(&run[0].name)).map(|run| (run[0], Doc { tags: run[1..].into() }))
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn doc_at(&self, code: u32) -> Option<Doc<'a>> {
        let found = self.docs.attached.binary_search_by_key(&code, |doc| doc.0).ok()?;
        Some(Doc::new(self.text, self.docs.attached[found].1))
    }

    /// The `@type` of the code that starts here.
    pub(super) fn documented_type(&mut self, code: u32) -> Option<TypeId> {
        let doc = self.doc_at(code)?;
        self.tagged_type(&doc, &["type"])
    }

    pub(super) fn tagged_type(&mut self, doc: &Doc<'_>, names: &[&str]) -> Option<TypeId> {
        doc.tagged(names).find_map(|mut rest| TypeReader::braced(self, &mut rest)).map(|braced| braced.ty)
    }

    pub(super) fn tagged_types(&mut self, doc: &Doc<'_>, names: &[&str]) -> Vec<TypeId> {
        doc.tagged(names).filter_map(|mut rest| TypeReader::braced(self, &mut rest)).map(|it| it.ty).collect()
    }

    pub(super) fn documented_type_parameters(&mut self, doc: &Doc<'_>) -> Vec<VariableId> {
        let mut declared = Vec::new();
        for tag in doc.tagged(&["template"]) {
            let mut rest = tag;
            rest.skip_braces();
            rest.eat("[");
            rest.eat_word("const");
            while let Some(name) = rest.word() {
                declared.push((self.declare(name, &[Space::Type]), tag));
                if !rest.eat(",") {
                    break;
                }
            }
        }
        let with_bound = |(variable, mut tag)| {
            let bound = TypeReader::braced(self, &mut tag).map(|braced| braced.ty);
            self.declare_type(variable, TypeMeaning::Parameter { bound });
            variable
        };
        declared.into_iter().map(with_bound).collect()
    }

    pub(super) fn documented_parameters(&mut self, doc: &Doc<'_>) -> Vec<Parameter> {
        self.typed_names(doc, PARAMETER_TAGS)
    }

    /// Reads tags of the form `{Type} name`. `{Type} name.field` makes a record of the one before.
    fn typed_names(&mut self, doc: &Doc<'_>, names: &[&str]) -> Vec<Parameter> {
        let (mut found, mut record): (Vec<Parameter>, Option<ClassId>) = (Vec::new(), None);
        for mut rest in doc.tagged(names) {
            let before = TypeReader::braced(self, &mut rest);
            let is_bracketed = rest.eat("[");
            let Some(name) = rest.word() else { continue };
            let (name, span) = (Some(self.builder.name(name)), rest.span_of_last(name));
            if rest.eat_adjacent(".") {
                if let (Some(field), Some(braced), Some(owner)) = (rest.word(), before, found.last_mut())
                    && owner.name == name
                    && !rest.eat_adjacent(".")
                {
                    let class = *record.get_or_insert_with(|| self.builder.facts.classes.push(Class::default()));
                    if owner.ty.is_none_or(|ty| self.builder.facts.types[ty] == Type::Any) {
                        owner.ty = Some(self.add_type(Type::Record(class)));
                    }
                    let field = self.builder.name(field);
                    self.add_member(class, field, MemberKind::Field(braced.ty), false);
                }
                continue;
            }
            let braced = before.or_else(|| TypeReader::braced(self, &mut rest));
            let kind =
                if braced.is_some_and(|it| it.is_rest) { ParameterKind::Rest } else { ParameterKind::Positional };
            let is_optional = is_bracketed || braced.is_some_and(|it| it.is_optional);
            found.push(Parameter { name, kind, is_optional, ty: braced.map(|it| it.ty), span });
            record = None;
        }
        found
    }

    /// Lowers every `@typedef`, `@callback` and `@import`, as names of the module's scope.
    pub(super) fn doc_declarations(&mut self) {
        let comments = std::mem::take(&mut self.docs.declaring);
        let docs: Vec<Doc<'_>> = comments.into_iter().map(|content| Doc::new(self.text, content)).collect();
        let mut declared = Vec::new();
        for doc in &docs {
            for (tag, details) in doc.declarations() {
                let mut rest = tag.rest;
                if tag.name == "import" {
                    self.doc_import(tag);
                    continue;
                }
                rest.skip_braces();
                let Some(name) = rest.word() else { continue };
                let end = details.tags.last().map_or(tag.span.end, |last| last.span.end);
                let extent =
                    Span::new(tag.span.start, end).of(self.text).trim_end_matches([' ', '\t', '\r', '\n', '*']);
                let extent = Span::new(tag.span.start, tag.span.start + extent.len() as u32);
                let naming = Naming::new(self.builder.name(name), rest.span_of_last(name), extent, Role::Variable);
                declared.push((self.declare(name, &[Space::Type, Space::Namespace]), naming, doc, tag, details));
            }
        }
        for (variable, naming, doc, tag, details) in declared {
            // Renaming an import is the usual way to write one, and offers nothing new.
            let imported = tag.rest.only_import().filter(|_| details.is_empty());
            let visibility = if imported.is_some() { Visibility::Private } else { Visibility::Public };
            self.builder.facts.exports.push(Export { name: naming.name, variable, visibility, span: naming.name_span });
            if let Some((specifier, member)) = imported {
                let item = member.map_or(ImportItem::Module, |name| self.named_item(name));
                let import = self.add_import(specifier, item, Some(variable), naming.extent);
                self.mark_types_from(import, true);
                continue;
            }
            let definition = Some(self.define(naming, DefinitionKind::Type));
            self.scoped(|this| {
                let parameters = this.documented_type_parameters(doc);
                let ty = this.declared_doc_type(tag, &details);
                this.declare_type(variable, TypeMeaning::Alias { definition, parameters, ty });
            });
        }
    }

    fn declared_doc_type(&mut self, mut tag: Tag<'_>, details: &Doc<'_>) -> TypeId {
        if tag.name == "callback" {
            let (parameters, result) =
                (self.documented_parameters(details), self.tagged_type(details, &["returns", "return"]));
            return self.add_type(Type::Callable(Signature { type_parameters: Vec::new(), parameters, result }));
        }
        let written = TypeReader::braced(self, &mut tag.rest).map(|braced| braced.ty);
        let fields = self.typed_names(details, &["property", "prop"]).into_iter();
        let member = |it: Parameter| Some(Member { name: it.name?, kind: MemberKind::Field(it.ty?), is_static: false });
        let members: Vec<Member> = fields.filter_map(member).collect();
        if members.is_empty() {
            let ty = written.or_else(|| self.tagged_type(details, &["type"]));
            return ty.unwrap_or_else(|| self.primitive(Primitive::Any));
        }
        let class = self.builder.facts.classes.push(Class { members, ..Class::default() });
        self.add_type(Type::Record(class))
    }

    /// `@import Default, { A, B as C } from "specifier"`, or `* as name`.
    fn doc_import(&mut self, tag: Tag<'_>) {
        let (mut rest, mut names, mut is_braced) = (tag.rest, Vec::new(), false);
        while !rest.eat_word("from") {
            is_braced |= rest.eat("{");
            if rest.eat(",") || rest.eat("}") {
                continue;
            }
            let Some(first) = rest.eat("*").then_some("*").or_else(|| rest.word()) else { return };
            let local = if rest.eat_word("as") { rest.word().unwrap_or(first) } else { first };
            names.push((if is_braced || first == "*" { first } else { "default" }, local, rest.span_of_last(local)));
        }
        let Some(specifier) = rest.string() else { return };
        for (imported, local, at) in names {
            let item = if imported == "*" { ImportItem::Module } else { self.named_item(imported) };
            let variable = self.declare(local, &[Space::Type, Space::Namespace]);
            let import = self.add_import(specifier, item, Some(variable), at);
            self.mark_types_from(import, true);
        }
    }
}
