//! Classes and their members.

use oxc_ast::ast::{self, ClassElement, Expression, MethodDefinitionKind};

use super::calls::positional;
use super::declarations::Container;
use super::functions::Written;
use super::naming::{Naming, Role, dotted_path};
use super::scopes::Space;
use super::{Lowerer, span, start_of};
use crate::ir::*;

/// A property or an `accessor`, which differ in nothing that matters here.
#[derive(Clone, Copy)]
struct Field<'n, 'a> {
    key: &'n ast::PropertyKey<'a>,
    ty: Option<&'n ast::TSTypeAnnotation<'a>>,
    value: Option<&'n Expression<'a>>,
    decorators: &'n [ast::Decorator<'a>],
    is_static: bool,
    is_private: bool,
    span: Span,
}

impl<'n, 'a> Field<'n, 'a> {
    fn of(element: &'n ClassElement<'a>) -> Option<Self> {
        let (key, ty, value, decorators) = match element {
            ClassElement::PropertyDefinition(it) => (&it.key, &it.type_annotation, &it.value, &it.decorators),
            ClassElement::AccessorProperty(it) => (&it.key, &it.type_annotation, &it.value, &it.decorators),
            _ => return None,
        };
        let (is_static, span) = (element.r#static(), span(element));
        let is_private = element.accessibility() == Some(ast::TSAccessibility::Private);
        Some(Self { key, ty: ty.as_deref(), value: value.as_ref(), decorators, is_static, is_private, span })
    }

    /// A field that holds an arrow function is a method that keeps its receiver.
    fn method(&self) -> Option<Written<'n, 'a>> {
        match self.value? {
            Expression::ArrowFunctionExpression(arrow) if self.ty.is_none() => Some(Written::arrow(arrow)),
            _ => None,
        }
    }

    fn initializer(&self) -> Option<&'n Expression<'a>> {
        self.value.filter(|_| self.method().is_none())
    }
}

fn method_in<'n, 'a>(element: &'n ClassElement<'a>) -> Option<&'n ast::MethodDefinition<'a>> {
    match element {
        ClassElement::MethodDefinition(method) => Some(method),
        _ => None,
    }
}

fn is_overload_of(first: &ClassElement<'_>, next: &ClassElement<'_>) -> bool {
    method_in(first).zip(method_in(next)).is_some_and(|(first, next)| {
        first.value.body.is_none()
            && (first.kind, first.r#static) == (next.kind, next.r#static)
            && first.key.name().is_some_and(|name| next.key.name() == Some(name))
    })
}

fn receiver(class: ClassId, is_static: bool) -> Receiver {
    if is_static { Receiver::Class(class) } else { Receiver::Instance(class) }
}

impl Lowerer<'_> {
    pub(super) fn class_expression(&mut self, written: &ast::Class<'_>) -> ValueId {
        let naming = self.expression_naming(span(written), written.id.as_ref());
        self.scoped(|this| {
            let itself = written.id.as_ref().map(|id| this.declare(&id.name, &[Space::Value, Space::Type]));
            this.class(written, naming, itself)
        })
    }

    pub(super) fn class_declaration(&mut self, written: &ast::Class<'_>, statement: Span, container: Container) {
        let start = written.decorators.first().map_or(statement.start, |first| first.span.start.min(statement.start));
        let extent = Span::new(start, statement.end);
        let naming = match &written.id {
            Some(id) => self.naming_of(id, extent).qualified(container.qualifier()),
            None => self.description("default", extent),
        };
        let name = written.id.as_ref().map_or("default", |id| &id.name);
        let variable = self.declare(name, &[Space::Value, Space::Type]);
        let value = self.class(written, naming, Some(variable));
        self.variable(variable).definition = self.definition_of(value);
    }

    fn class(&mut self, written: &ast::Class<'_>, naming: Naming, variable: Option<VariableId>) -> ValueId {
        let (definition, at) = (self.define(naming, DefinitionKind::Class), naming.name_span);
        let class = self.builder.facts.classes.push(Class { definition: Some(definition), ..Class::default() });
        let base = written.heritage_expression().map(|base| self.expression(base));
        let bases = self.builder.operands(base.as_slice());
        let value = self.builder.emit(Op::Class { class, bases }, at);
        if let Some(variable) = variable {
            self.builder.store(variable, value, at);
            self.declare_type(variable, TypeMeaning::Class(class));
        }
        self.scoped(|this| {
            this.class_types(written, class, naming);
            let elements = &written.body.body;
            elements.chunk_by(is_overload_of).for_each(|run| this.class_member(class, run));
            this.instance_initializers(elements, class, definition);
            this.static_initializers(elements, class, value);
        });
        let subject = Some(Decorated::Class(class));
        let Some(decorated) = self.apply_decorators(&written.decorators, subject, Some(positional(value, at))) else {
            return value;
        };
        variable.into_iter().for_each(|variable| self.builder.store(variable, decorated, at));
        decorated
    }

    fn class_types(&mut self, written: &ast::Class<'_>, class: ClassId, naming: Naming) {
        let doc = self.doc_at(written.span.start).or_else(|| self.doc_at(naming.documented_at)).unwrap_or_default();
        let type_parameters = self.type_parameters(written.type_parameters.as_deref(), &doc);
        let mut supertypes = self.tagged_types(&doc, &["extends", "augments", "implements"]);
        if let Some(ast::ClassHeritage { expression, type_arguments: Some(arguments), .. }) = &written.heritage {
            let arguments = self.type_arguments(Some(arguments));
            let path = dotted_path(expression).map(|path| self.type_path(&path, Space::Value, span(expression)));
            supertypes.extend(path.map(|path| self.add_type(Type::Named { path, arguments })));
        }
        for interface in &written.implements {
            supertypes.push(self.type_reference(&interface.expression, interface.type_arguments.as_deref()));
        }
        let declared = &mut self.builder.facts.classes[class];
        (declared.type_parameters, declared.supertypes) = (type_parameters, supertypes);
    }

    /// `run` is one element, or the overloads of one method.
    fn class_member(&mut self, class: ClassId, run: &[ClassElement<'_>]) {
        let last = &run[run.len() - 1];
        if let Some(method) = method_in(last) {
            self.method(class, method, run);
        } else if let Some(field) = Field::of(last) {
            self.field(class, field);
        } else if let ClassElement::TSIndexSignature(index) = last {
            self.builder.facts.classes[class].element_type = self.annotation(Some(&index.type_annotation));
        }
    }

    fn member_key(&mut self, key: &ast::PropertyKey<'_>, extent: Span) -> Naming {
        if self.static_key(key).is_none() {
            self.evaluate(key.as_expression());
        }
        Naming::new(self.key_name(key), span(key), extent, Role::Property)
    }

    fn method(&mut self, class: ClassId, method: &ast::MethodDefinition<'_>, run: &[ClassElement<'_>]) {
        let naming = self.member_key(&method.key, Span::new(span(&run[0]).start, method.span.end));
        let function = self.function(Written::function(&method.value), naming, receiver(class, method.r#static));
        self.add_overloads(function, run.iter().filter_map(method_in).map(|it| Written::function(&it.value)));
        let kind = match method.kind {
            MethodDefinitionKind::Get => MemberKind::Getter(function),
            MethodDefinitionKind::Set => MemberKind::Setter(function),
            MethodDefinitionKind::Method | MethodDefinitionKind::Constructor => MemberKind::Method(function),
        };
        self.builder.facts.functions[function].is_internal =
            method.accessibility == Some(ast::TSAccessibility::Private);
        self.add_member(class, naming.name, kind, method.r#static);
        for (index, parameter) in (0..).zip(&method.value.params.items) {
            self.apply_decorators(&parameter.decorators, Some(Decorated::Parameter(function, index)), None);
            let Parameter { name, ty, .. } =
                self.builder.facts.functions[function].signature.parameters[index as usize];
            if let Some(name) = name.filter(|_| parameter.has_modifier()) {
                self.builder.assign_field(class, name, span(&parameter.pattern));
            }
            if let (true, Some(name), Some(ty)) = (parameter.has_modifier(), name, ty) {
                self.add_member(class, name, MemberKind::Field(ty), false);
            }
        }
        self.decorate_method(&method.decorators, function, naming.name_span);
    }

    fn decorate_method(&mut self, decorators: &[ast::Decorator<'_>], function: FunctionId, at: Span) {
        if !decorators.is_empty() {
            let closure = self.builder.emit(Op::Closure(function), at);
            self.apply_decorators(decorators, Some(Decorated::Function(function)), Some(positional(closure, at)));
        }
    }

    fn field(&mut self, class: ClassId, field: Field<'_, '_>) {
        let naming = self.member_key(field.key, field.span);
        if let Some(written) = field.method() {
            let function = self.function(written, naming, receiver(class, field.is_static));
            self.builder.facts.functions[function].is_internal = field.is_private;
            self.add_member(class, naming.name, MemberKind::Method(function), field.is_static);
            return self.decorate_method(field.decorators, function, naming.name_span);
        }
        self.builder.declare_field(class, naming.name, field.span, naming.name_span);
        if let Some(ty) = self.annotation(field.ty).or_else(|| self.documented_type(field.span.start)) {
            self.add_member(class, naming.name, MemberKind::Field(ty), field.is_static);
        }
        self.apply_decorators(field.decorators, Some(Decorated::Field(class, naming.name)), None);
    }

    /// They run in a function of their own, since they do not see the constructor's scope.
    fn instance_initializers(&mut self, elements: &[ClassElement<'_>], class: ClassId, definition: DefinitionId) {
        let fields = elements.iter().filter_map(Field::of);
        let mut fields = fields.filter(|field| !field.is_static && field.initializer().is_some()).peekable();
        let Some(at) = fields.peek().map(|first| start_of(first.span)) else { return };
        let function = self.builder.declare_function(definition, Receiver::Instance(class));
        self.within(function, |this| {
            this.bind_receiver(None, at);
            fields.for_each(|field| this.initialize(field));
        });
    }

    fn static_initializers(&mut self, elements: &[ClassElement<'_>], class: ClassId, value: ValueId) {
        let outer = self.this;
        for element in elements {
            if let ClassElement::StaticBlock(block) = element {
                self.bind_this(value, Some(class), true, start_of(span(element)));
                self.scoped(|this| {
                    this.hoist_variables(&block.body);
                    this.statements(&block.body, Container::Local);
                });
            } else if let Some(field) = Field::of(element).filter(|field| field.is_static) {
                self.bind_this(value, Some(class), true, start_of(field.span));
                self.initialize(field);
            }
        }
        self.this = outer;
    }

    fn initialize(&mut self, field: Field<'_, '_>) {
        let Some(initializer) = field.initializer() else { return };
        let (name, object) = (self.key_name(field.key), self.this_value(field.span));
        let value =
            self.named_expression(initializer, |_| Naming::new(name, span(field.key), field.span, Role::Property));
        self.builder.emit(Op::WriteField { object, name, value }, field.span);
    }

    pub(super) fn add_member(&mut self, class: ClassId, name: Name, kind: MemberKind, is_static: bool) {
        if let Some(function) = kind.function() {
            self.builder.facts.functions[function].is_private = self.builder.facts.names[name].starts_with('#');
        }
        self.builder.facts.classes[class].members.push(Member { name, kind, is_static });
    }
}
