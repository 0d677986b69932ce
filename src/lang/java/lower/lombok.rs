//! The members that Lombok writes: accessors, constructors, builders and loggers.

use super::annotations::{annotation_name, annotations_of, option};
use super::classes::{Declared, Field, Frame};
use super::generated::declares;
use super::{Lowerer, has_modifier, start_of};
use crate::ir::*;
use crate::lang::syntax::Node;

/// Each annotation, with the type of the `log` field that it adds.
const LOGGERS: [(&str, &[&str]); 5] = [
    ("Slf4j", &["org", "slf4j", "Logger"]),
    ("Log4j", &["org", "apache", "log4j", "Logger"]),
    ("Log4j2", &["org", "apache", "logging", "log4j", "Logger"]),
    ("CommonsLog", &["org", "apache", "commons", "logging", "Log"]),
    ("Log", &["java", "util", "logging", "Logger"]),
];

/// The first of these annotations on the first of these declarations that has one.
fn find<'a>(declarations: &[Node<'a>], names: &[&str]) -> Option<Node<'a>> {
    declarations.iter().flat_map(|&it| annotations_of(it)).find(|&it| names.contains(&annotation_name(it)))
}

fn is_enabled(annotation: Option<Node<'_>>) -> bool {
    annotation.is_some_and(|annotation| !annotation.text().contains("NONE"))
}

fn capitalized(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

impl<'a> Lowerer<'a> {
    pub(super) fn lombok_members(&mut self, declared: &Declared<'a>, fields: &[Field<'a>]) {
        if !self.uses_lombok {
            return;
        }
        fields.iter().for_each(|field| self.accessors(declared, field));
        let class = [declared.node];
        let is_immutable = find(&class, &["Value"]).is_some();
        let is_final = |field: &Field<'a>| is_immutable || has_modifier(field.declaration, "final");
        let has_value = |field: &Field<'a>| field.declarator.field("value").is_some();
        let has_default = |field: &Field<'a>| find(&[field.declaration], &["Default"]).is_some();
        let is_settable = |field: &Field<'a>| !is_final(field) || !has_value(field) || has_default(field);
        let all: Vec<Field<'a>> = fields.iter().copied().filter(|it| !it.is_static && is_settable(it)).collect();
        let is_required = |field: &Field<'a>| is_final(field) || find(&[field.declaration], &["NonNull"]).is_some();
        let required: Vec<Field<'a>> = all.iter().copied().filter(|it| is_required(it) && !has_value(it)).collect();
        self.constructors(declared, &all, &required);
        if let Some(annotation) = find(&[&class[..], &declared.members].concat(), &["Builder", "SuperBuilder"]) {
            self.builder_class(annotation, &all);
        }
        for (annotation, logger) in LOGGERS.into_iter().filter_map(|(name, it)| Some((find(&class, &[name])?, it))) {
            let name = self.qualified_type(logger, annotation.span());
            let ty = self.named_type(name, Vec::new(), annotation.span());
            self.add_member("log", MemberKind::Field(ty), true);
            self.bind_static_field("log");
        }
    }

    /// A getter's chunk is the point before the field's name, and a setter's the point after it.
    fn accessors(&mut self, declared: &Declared<'a>, field: &Field<'a>) {
        let both = [field.declaration, declared.node];
        let places = if field.is_static { &both[..1] } else { &both[..] };
        let is_on = |key| find(places, &["Accessors"]).and_then(|it| option(it, key)).is_some_and(|it| it == "true");
        let is_boolean = field.declaration.field("type").is_some_and(|ty| ty.text() == "boolean");
        let after_is = field.name.strip_prefix("is").filter(|rest| is_boolean && rest.starts_with(char::is_uppercase));
        let property = capitalized(after_is.unwrap_or(field.name));
        let named = |prefix| if is_on("fluent") { field.name.to_owned() } else { format!("{prefix}{property}") };
        let (getter, setter) = (named(if is_boolean { "is" } else { "get" }), named("set"));

        if is_enabled(find(places, &["Getter", "Data", "Value"])) && !declares(declared, &getter, 0) {
            let at = start_of(field.name_span);
            let chunk = self.builder.define(&getter, DefinitionKind::Method, at, at);
            self.getter(&getter, chunk, field);
        }
        let is_settable = !has_modifier(field.declaration, "final") && !declares(declared, &setter, 1);
        if is_enabled(find(places, &["Setter", "Data"])) && is_settable {
            let at = Span::new(field.name_span.end, field.name_span.end);
            let chunk = self.builder.define(&setter, DefinitionKind::Method, at, at);
            self.setter(&setter, chunk, field, (is_on("chain") || is_on("fluent")) && !field.is_static, at);
        }
        if is_enabled(find(places, &["With"])) {
            let Frame { definition, name_span, .. } = *self.frame();
            let (function, own) =
                (self.add_method(&format!("with{property}"), definition, false), self.own_type(name_span));
            self.generate(function, &[(field.name, field.ty)], Some(own), name_span, |this, values| {
                let copy = this.copy_of_receiver(name_span);
                this.builder.write_field(copy, field.name, values[0], name_span);
                Some(copy)
            });
        }
    }

    fn setter(&mut self, name: &str, definition: DefinitionId, field: &Field<'a>, is_chained: bool, at: Span) {
        let function = self.add_method(name, definition, field.is_static);
        let result = self.add_type(if is_chained { Type::Receiver } else { Type::Nothing });
        self.generate(function, &[(field.name, field.ty)], Some(result), at, |this, values| {
            let owner = this.owner_at(this.frames.len() - 1, field.is_static, at);
            this.builder.write_field(owner, field.name, values[0], at);
            is_chained.then_some(owner)
        });
    }

    fn constructors(&mut self, declared: &Declared<'a>, all: &[Field<'a>], required: &[Field<'a>]) {
        let class = [declared.node];
        let kinds =
            [("NoArgsConstructor", &[][..]), ("RequiredArgsConstructor", required), ("AllArgsConstructor", all)];
        let mut wanted: Vec<&[Field<'a>]> =
            kinds.into_iter().filter(|(name, _)| find(&class, &[name]).is_some()).map(|(_, fields)| fields).collect();
        if wanted.is_empty() && declared.members.iter().all(|member| member.kind() != "constructor_declaration") {
            let is_record = declared.node.kind() == "record_declaration";
            let takes_all = find(&class, &["Value", "Builder"]).filter(|_| !is_record).map(|_| all);
            wanted.extend(takes_all.or(find(&class, &["Data"]).map(|_| required)));
        }
        wanted.dedup_by_key(|fields| fields.len());
        wanted.into_iter().for_each(|fields| _ = self.constructor_of(fields));
    }

    /// The builder keeps each value in a field of the same name, and has no chunk of its own.
    fn builder_class(&mut self, annotation: Node<'a>, fields: &[Field<'a>]) {
        let Frame { definition, name_span: at, class: built, .. } = *self.frame();
        let class = self.builder.facts.classes.push(Class::default());
        let name = format!("{}Builder", self.frame().name);
        let (variable, owner) = (self.class_variable(&name, class), self.frame().variable);
        let name = self.builder.name(&name);
        self.declare_type(owner, TypeMeaning::NamespaceMember { name, member: variable });
        let (own, builder) = (self.own_type(at), self.variable_type(variable, Vec::new(), at));

        let start = self.add_method(option(annotation, "builderMethodName").unwrap_or("builder"), definition, true);
        self.generate(start, &[], Some(builder), at, |this, _| {
            Some(this.builder.emit(Op::Allocate(Shape::Object), at))
        });
        if option(annotation, "toBuilder") == Some("true") {
            let restart = self.add_method("toBuilder", definition, false);
            self.generate(restart, &[], Some(builder), at, |this, _| Some(this.copy_of_receiver(at)));
        }
        self.frame().class = class;
        fields.iter().for_each(|field| self.setter(field.name, definition, field, true, at));
        let finish = self.add_method(option(annotation, "buildMethodName").unwrap_or("build"), definition, false);
        self.generate(finish, &[], Some(own), at, |this, _| Some(this.copy_of_receiver(at)));
        self.frame().class = built;
    }

    fn copy_of_receiver(&mut self, at: Span) -> ValueId {
        let (from, object) = (self.this(at), self.builder.emit(Op::Allocate(Shape::Object), at));
        self.builder.emit(Op::Merge { object, from }, at);
        object
    }
}
