//! Classes, interfaces, enums and records.

use smallvec::SmallVec;

use super::imports::declared_name;
use super::scopes::{Binding, Namespace};
use super::{Lowerer, has_modifier, name_of, start_of, understood};
use crate::ir::*;
use crate::lang::java::ARRAY;
use crate::lang::syntax::Node;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Class,
    Interface,
    Enum,
    Record,
    Anonymous,
}

/// A class whose name is known before any code is lowered, since code may precede it.
pub(super) struct Declared<'a> {
    pub node: Node<'a>,
    pub kind: Kind,
    pub name: &'a str,
    pub class: ClassId,
    pub variable: VariableId,
    pub members: Vec<Node<'a>>,
    nested: Vec<Declared<'a>>,
}

/// A class that is being lowered.
pub(super) struct Frame<'a> {
    pub kind: Kind,
    pub name: &'a str,
    pub class: ClassId,
    pub variable: VariableId,
    pub definition: DefinitionId,
    pub name_span: Span,
    pub has_superclass: bool,
    pub has_interfaces: bool,
    pub has_initializers: bool,
    /// For an inner class, the field that holds the instance around it.
    pub outer_field: Option<Name>,
    /// The inner classes that it declares.
    pub inner: Vec<VariableId>,
    /// The receiver of its method that is being lowered.
    pub this: Option<VariableId>,
    /// Annotations wait for the class's static initializer, where their arguments are evaluated.
    pub annotations: Vec<(Node<'a>, Option<Decorated>)>,
}

#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub declaration: Node<'a>,
    pub declarator: Node<'a>,
    pub name: &'a str,
    pub name_span: Span,
    pub ty: TypeId,
    pub is_static: bool,
}

pub(super) fn class_kind(node: Node<'_>) -> Option<Kind> {
    match node.kind() {
        "class_declaration" => Some(Kind::Class),
        "interface_declaration" | "annotation_type_declaration" => Some(Kind::Interface),
        "enum_declaration" => Some(Kind::Enum),
        "record_declaration" => Some(Kind::Record),
        _ => None,
    }
}

fn is_field(node: Node<'_>) -> bool {
    matches!(node.kind(), "field_declaration" | "constant_declaration" | "local_variable_declaration")
}

impl<'a> Lowerer<'a> {
    pub(super) fn compilation_unit(&mut self, root: Node<'a>, stem: &'a str) {
        let (mut package, mut classes, mut loose) = (String::new(), Vec::new(), Vec::new());
        for node in understood(root) {
            match node.kind() {
                "package_declaration" => {
                    package = declared_name(node).join(".");
                    self.builder.facts.package = Some(self.builder.name(&package));
                }
                "import_declaration" => self.import(node),
                "module_declaration" => {}
                _ if let Some(kind) = class_kind(node) => classes.extend(self.declare_class(node, kind, &package)),
                _ => loose.push(node),
            }
        }
        // Members outside any class form one named after the file, as do those of a class with a broken header.
        if let (Some(first), Some(last)) = (loose.first(), loose.last()) {
            let span = Span::new(first.span().start, last.span().end);
            let definition = self.builder.define(stem, DefinitionKind::Class, span, start_of(span));
            classes.insert(0, self.declare_with(root, Kind::Class, (stem, definition), loose));
        }
        for declared in &classes {
            self.bind_type(declared.name, declared.variable);
            if !self.is_prelude {
                let is_public = has_modifier(declared.node, "public");
                let visibility = if is_public { Visibility::Public } else { Visibility::Private };
                self.export(declared.name, declared.variable, visibility, name_of(declared.node).1);
            }
        }
        classes.iter().for_each(|declared| _ = self.class(declared, None));
    }

    pub(super) fn export(&mut self, name: &str, variable: VariableId, visibility: Visibility, span: Span) {
        let name = self.builder.name(name);
        self.builder.facts.exports.push(Export { name, variable, visibility, span });
    }

    pub(super) fn local_class(&mut self, node: Node<'a>, kind: Kind) {
        if let Some(declared) = self.declare_class(node, kind, "") {
            self.bind_type(declared.name, declared.variable);
            self.class(&declared, None);
        }
    }

    /// `node` is the expression or enum constant that has the class's body.
    pub(super) fn anonymous_class(&mut self, node: Node<'a>, body: Node<'a>, name: &str, name_span: Span) -> ValueId {
        // Its arguments run outside it, so they must not lie within its chunk.
        let has_arguments = node.field("arguments").is_some_and(|list| list.children().next().is_some());
        let start = if has_arguments { body.span().start } else { name_span.start };
        let name_span = if has_arguments { start_of(body.span()) } else { name_span };
        let definition = self.builder.define(name, DefinitionKind::Class, Span::new(start, body.span().end), name_span);
        let declared = self.declare_with(node, Kind::Anonymous, ("", definition), understood(body));
        self.class(&declared, None)
    }

    fn declare_class(&mut self, node: Node<'a>, kind: Kind, qualifier: &str) -> Option<Declared<'a>> {
        let (name, name_span) = name_of(node);
        let is_qualified = self.is_prelude && !qualifier.is_empty();
        let label = if is_qualified { &format!("{qualifier}.{name}") } else { name };
        let is_class = matches!(kind, Kind::Class | Kind::Record);
        let chunk = if is_class { DefinitionKind::Class } else { DefinitionKind::Type };
        let definition = self.builder.define(label, chunk, node.span(), name_span);
        let members = node.field("body").map(understood).unwrap_or_default();
        let declared = self.deeper(|this| this.declare_with(node, kind, (name, definition), members))?;
        if self.is_prelude {
            self.export(label, declared.variable, Visibility::Public, name_span);
        }
        Some(declared)
    }

    fn declare_with(
        &mut self,
        node: Node<'a>,
        kind: Kind,
        (name, definition): (&'a str, DefinitionId),
        members: Vec<Node<'a>>,
    ) -> Declared<'a> {
        let facts = &mut self.builder.facts;
        let class = facts.classes.push(Class { definition: Some(definition), ..Class::default() });
        let label = facts.names[facts.definitions[definition].name].to_owned();
        let variable = self.class_variable(&label, class);
        let nested: Vec<Declared<'a>> =
            members.iter().filter_map(|&member| self.declare_class(member, class_kind(member)?, &label)).collect();
        for inner in &nested {
            let name = self.builder.name(inner.name);
            self.declare_type(variable, TypeMeaning::NamespaceMember { name, member: inner.variable });
        }
        Declared { node, kind, name, class, variable, members, nested }
    }

    pub(super) fn class_variable(&mut self, name: &str, class: ClassId) -> VariableId {
        let variable = self.builder.variable(name, self.builder.current_function());
        self.builder.facts.variables[variable].definition = self.builder.facts.classes[class].definition;
        self.declare_type(variable, TypeMeaning::Class(class));
        variable
    }

    /// `outer` is the value of the class that it is a member of.
    fn class(&mut self, declared: &Declared<'a>, outer: Option<ValueId>) -> ValueId {
        let mark = self.scopes.mark();
        let (mut frame, value) = self.class_header(declared);
        if let Some(outer) = outer {
            self.builder.write_field(outer, declared.name, value, start_of(frame.name_span));
            frame.outer_field = self.outer_field(&frame);
        }
        self.frames.push(frame);
        self.deeper(|this| {
            let fields = this.bind_members(declared);
            this.note_annotations(declared.node, Some(Decorated::Class(declared.class)));
            // It holds the annotations, and rules look for those before they look at the methods.
            let definition = this.frame().definition;
            let static_code = this.builder.declare_function(definition, Receiver::None);
            this.generated_members(declared, &fields);
            this.methods(declared, &fields);
            this.initializers(declared, &fields, static_code);
            declared.nested.iter().for_each(|nested| _ = this.class(nested, Some(value)));
        });
        self.frames.pop();
        self.scopes.unwind(mark);
        value
    }

    fn class_header(&mut self, declared: &Declared<'a>) -> (Frame<'a>, ValueId) {
        let &Declared { node, kind, name, class, variable, .. } = declared;
        let definition = self.builder.facts.classes[class].definition.expect("a written class has a chunk");
        let name_span = self.builder.facts.definitions[definition].name_span;
        let type_parameters = self.type_parameters(node);
        let superclass = node.field("superclass").and_then(|clause| clause.children().next());
        let superclass = superclass.or(node.field("type").filter(|_| kind == Kind::Anonymous));
        let clause = node.field("interfaces").or(node.child("extends_interfaces"));
        let interfaces = clause.and_then(|clause| clause.child("type_list")).into_iter().flat_map(Node::children);

        let (mut bases, mut supertypes) = (SmallVec::<[ValueId; 4]>::new(), Vec::new());
        if kind == Kind::Enum {
            let own = self.variable_type(variable, Vec::new(), name_span);
            supertypes.push(self.language_type("Enum", vec![own], name_span));
            let base = self.type_name(&["Enum"], name_span);
            bases.push(self.class_value(&base, start_of(name_span)));
        } else if node.kind() == "enum_constant" {
            let enumeration = self.frame().variable;
            supertypes.push(self.variable_type(enumeration, Vec::new(), name_span));
            bases.push(self.builder.load(enumeration, start_of(name_span)));
        }
        let has_superclass = superclass.is_some() || !bases.is_empty();
        for written in superclass.into_iter().chain(interfaces) {
            supertypes.push(self.ty(written));
            bases.push(self.written_class(written));
        }
        let bases = self.builder.operands(&bases);
        let value = self.builder.emit(Op::Class { class, bases }, name_span);
        self.builder.store(variable, value, name_span);
        if self.is_prelude && name == ARRAY {
            self.builder.facts.classes[class].element_type =
                Some(self.variable_type(type_parameters[0], vec![], name_span));
        }
        let lowered = &mut self.builder.facts.classes[class];
        (lowered.type_parameters, lowered.supertypes) = (type_parameters, supertypes);

        let is_inner = |nested: &&Declared<'a>| {
            nested.kind == Kind::Class && kind != Kind::Interface && !has_modifier(nested.node, "static")
        };
        let frame = Frame {
            kind,
            name,
            class,
            variable,
            definition,
            name_span,
            has_superclass,
            has_interfaces: clause.is_some(),
            has_initializers: false,
            outer_field: None,
            inner: declared.nested.iter().filter(is_inner).map(|nested| nested.variable).collect(),
            this: None,
            annotations: Vec::new(),
        };
        (frame, value)
    }

    /// Declares the field through which an inner class reaches the innermost open class.
    fn outer_field(&mut self, inner: &Frame<'a>) -> Option<Name> {
        self.frame().inner.contains(&inner.variable).then(|| {
            let (name, ty) = (self.outer_field_name(inner.name), self.own_type(inner.name_span));
            let member = Member { name, kind: MemberKind::Field(ty), is_static: false };
            self.builder.facts.classes[inner.class].members.push(member);
            name
        })
    }

    pub(super) fn outer_field_name(&mut self, inner: &str) -> Name {
        self.builder.name(&format!("<outer of {inner}>"))
    }

    /// Brings the members' names into scope, and declares the fields.
    fn bind_members(&mut self, declared: &Declared<'a>) -> Vec<Field<'a>> {
        let depth = self.frames.len() - 1;
        declared.nested.iter().for_each(|nested| self.bind_type(nested.name, nested.variable));
        let components = declared.node.field("parameters").filter(|_| declared.kind == Kind::Record);
        let mut fields = Vec::new();
        for component in components.into_iter().flat_map(Node::children) {
            let declarator = component.child("variable_declarator").unwrap_or(component);
            fields.extend(self.field(component, declarator, false));
            self.note_field_annotations(component, declarator);
        }
        for &member in &declared.members {
            if is_field(member) {
                let is_static = declared.kind == Kind::Interface || has_modifier(member, "static");
                fields.extend(member.fields("declarator").filter_map(|it| self.field(member, it, is_static)));
                self.note_field_annotations(member, member.field("declarator").unwrap_or(member));
            } else if member.kind() == "enum_constant" {
                let ((name, at), variable) = (name_of(member), declared.variable);
                let ty = self.variable_type(variable, Vec::new(), at);
                self.add_member(name, MemberKind::Field(ty), true);
                self.declare_field(name, member.span(), at);
                self.scopes.bind(Namespace::Value, name, Binding::Member { depth, is_static: true });
            } else if member.kind() == "method_declaration" {
                // Where overloads differ, an instance can call them all.
                let name = name_of(member).0;
                let is_on_instance = matches!(self.scopes.get(Namespace::Method, name),
                    Some(&Binding::Member { depth: owner, is_static: false }) if owner == depth);
                let is_static = !is_on_instance && has_modifier(member, "static");
                self.scopes.bind(Namespace::Method, name, Binding::Member { depth, is_static });
            }
        }
        self.frame().has_initializers = declared.members.iter().any(|member| member.kind() == "block")
            || fields.iter().any(|field| !field.is_static && field.declarator.field("value").is_some());
        fields
    }

    fn note_field_annotations(&mut self, declaration: Node<'a>, declarator: Node<'a>) {
        let field = Decorated::Field(self.frame().class, self.builder.name(name_of(declarator).0));
        self.note_annotations(declaration, Some(field));
    }

    fn field(&mut self, declaration: Node<'a>, declarator: Node<'a>, is_static: bool) -> Option<Field<'a>> {
        let (name, name_span) = name_of(declarator);
        let mut ty = self.declared_type(declaration.field("type"), declarator)?;
        if declaration.kind() == "spread_parameter" {
            ty = self.array_of(ty, name_span);
        }
        self.add_member(name, MemberKind::Field(ty), is_static);
        // Fields that share a declaration cannot each span it.
        let is_shared = declaration.fields("declarator").nth(1).is_some();
        self.declare_field(name, if is_shared { declarator.span() } else { declaration.span() }, name_span);
        let is_final = self.frame().kind == Kind::Interface || has_modifier(declaration, "final");
        let binding = match declarator.field("value") {
            Some(value) if is_final && super::literals::is_literal(value) => Binding::Constant(value, ty),
            _ => Binding::Member { depth: self.frames.len() - 1, is_static },
        };
        self.scopes.bind(Namespace::Value, name, binding);
        Some(Field { declaration, declarator, name, name_span, ty, is_static })
    }

    fn declare_field(&mut self, name: &str, span: Span, name_span: Span) {
        let (name, class) = (self.builder.name(name), self.frame().class);
        self.builder.declare_field(class, name, span, name_span);
    }

    pub(super) fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("all code is in a class")
    }

    /// The innermost class, with its own type parameters as its arguments.
    pub(super) fn own_type(&mut self, at: Span) -> TypeId {
        let Frame { class, variable, .. } = *self.frame();
        let parameters = self.builder.facts.classes[class].type_parameters.clone();
        let arguments = parameters.into_iter().map(|parameter| self.variable_type(parameter, Vec::new(), at)).collect();
        self.variable_type(variable, arguments, at)
    }

    pub(super) fn add_member(&mut self, name: &str, kind: MemberKind, is_static: bool) {
        let (name, class) = (self.builder.name(name), self.frame().class);
        self.builder.facts.classes[class].members.push(Member { name, kind, is_static });
    }
}
