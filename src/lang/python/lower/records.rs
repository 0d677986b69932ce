//! Classes whose constructor a library writes from their fields: dataclasses and their like.

use ruff_python_ast::{self as ast, Expr, Stmt};

use super::known::{Form, Known, head};
use super::{Lowerer, span};
use crate::ir::*;

#[derive(Clone)]
pub(super) struct Record {
    style: Style,
    /// Those inherited from classes of this file come first.
    fields: Vec<Parameter>,
    takes_keywords_only: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Dataclass,
    NamedTuple,
    /// Its subclasses are records too, without a decorator.
    Model,
}

impl Lowerer<'_> {
    /// The record before its own fields, if the class is one.
    pub(super) fn inherited_record(&mut self, class: &ast::StmtClassDef) -> Option<Record> {
        let mut decorators = class.decorator_list.iter().map(|decorator| &decorator.expression);
        let decorator = decorators.find(|decorator| self.known_head(decorator) == Some(Known::Dataclass));
        let mut style = decorator.map(|_| Style::Dataclass);
        let mut fields = Vec::new();
        for base in class.bases().iter().rev() {
            match self.known_head(base) {
                Some(Known::NamedTuple) if !base.is_call_expr() => style = Some(Style::NamedTuple),
                Some(Known::Model) => style = Some(Style::Model),
                _ if self.records.is_empty() => {}
                _ => {
                    let Some(inherited) = self.variable_of(head(base)).and_then(|base| self.record(base)) else {
                        continue;
                    };
                    inherited.fields.iter().for_each(|field| add_field(&mut fields, field.clone()));
                    style = style.or(Some(inherited.style).filter(|&style| style == Style::Model));
                }
            }
        }
        if decorator.is_some_and(|decorator| flag(decorator, "init") == Some(false)) {
            return None;
        }
        let takes_keywords_only =
            style? == Style::Model || decorator.is_some_and(|decorator| flag(decorator, "kw_only") == Some(true));
        Some(Record { style: style?, fields, takes_keywords_only })
    }

    fn record(&self, class: VariableId) -> Option<&Record> {
        self.records.get(self.classes.get(&class)?)
    }

    /// The field that a class pattern's argument at `position` matches.
    pub(super) fn record_field(&self, class: VariableId, position: usize) -> Option<Name> {
        self.record(class)?.fields.get(position)?.name
    }

    pub(super) fn complete_record(
        &mut self,
        statement: &ast::StmtClassDef,
        class: ClassId,
        definition: DefinitionId,
        mut record: Record,
    ) {
        statement.body.iter().for_each(|member| self.collect_field(member, class, &mut record));
        record.fields.sort_by_key(|field| field.kind == ParameterKind::KeywordOnly);
        if !record.fields.is_empty() && self.member(class, "__init__").is_none() {
            self.write_constructor(class, definition, &record, span(&statement.name));
        }
        self.records.insert(class, record);
    }

    fn member(&mut self, class: ClassId, name: &str) -> Option<MemberKind> {
        let name = self.builder.name(name);
        self.builder.facts.classes[class].members.iter().find(|member| member.name == name).map(|member| member.kind)
    }

    fn collect_field(&mut self, statement: &Stmt, class: ClassId, record: &mut Record) {
        let (target, value) = match statement {
            Stmt::AnnAssign(field) => match self.known_head(&field.annotation) {
                Some(Known::Form(Form::ClassVariable)) => return,
                Some(Known::KeywordOnlyMarker) => return record.takes_keywords_only = true,
                _ => (Some(&*field.target), field.value.as_deref()),
            },
            Stmt::Assign(field) if self.known_head(&field.value) == Some(Known::Field) => {
                (field.targets.first(), Some(&*field.value))
            }
            _ => return,
        };
        let Some(Expr::Name(name)) = target else { return };
        let described = value.filter(|value| self.known_head(value) == Some(Known::Field));
        let option = |name| described.and_then(|described| flag(described, name));
        if option("init") == Some(false) {
            return;
        }
        let is_keyword_only = option("kw_only").unwrap_or(record.takes_keywords_only);
        let field = Parameter {
            name: Some(self.builder.name(&name.id)),
            kind: if is_keyword_only { ParameterKind::KeywordOnly } else { ParameterKind::Positional },
            is_optional: value.is_some(),
            ty: if let Some(MemberKind::Field(ty)) = self.member(class, &name.id) { Some(ty) } else { None },
            span: span(name),
        };
        add_field(&mut record.fields, field);
    }

    fn write_constructor(&mut self, class: ClassId, definition: DefinitionId, record: &Record, class_name: Span) {
        let extent = self.builder.facts.definitions[definition].span;
        let mut parameters = record.fields.clone();
        // An inherited field is written in another chunk.
        parameters.iter_mut().filter(|field| !extent.contains(field.span)).for_each(|field| field.span = class_name);
        let function = self.builder.declare_function(definition, Receiver::Instance(class));
        self.builder.open_body(function);
        let object = self.builder.emit(Op::Receiver, class_name);
        for (index, &Parameter { name, span, .. }) in (0..).zip(&parameters) {
            let (value, Some(name)) = (self.builder.emit(Op::Parameter(index), span), name) else { continue };
            self.builder.emit(Op::WriteField { object, name, value }, span);
            if record.style == Style::NamedTuple {
                let key = self.builder.constant(Constant::Integer(index as i32), span);
                self.builder.emit(Op::WriteElement { object, key, value }, span);
            }
        }
        let hooks = ["__post_init__", "__attrs_post_init__", "model_post_init"];
        if let Some(hook) = hooks.into_iter().find(|hook| self.member(class, hook).is_some()) {
            self.protocol_call(object, hook, class_name, class_name);
        }
        self.builder.close_body();
        self.builder.facts.functions[function].signature.parameters = parameters;
        self.add_member(class, "__init__", MemberKind::Method(function), false);
    }
}

/// A field that is declared again keeps its place.
fn add_field(fields: &mut Vec<Parameter>, field: Parameter) {
    match fields.iter_mut().find(|earlier| earlier.name == field.name) {
        Some(earlier) => *earlier = field,
        None => fields.push(field),
    }
}

/// A keyword argument that is `True` or `False`.
fn flag(call: &Expr, name: &str) -> Option<bool> {
    Some(call.as_call_expr()?.arguments.find_keyword(name)?.value.as_boolean_literal_expr()?.value)
}
