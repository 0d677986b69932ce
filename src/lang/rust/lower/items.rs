//! Structs, enums, traits, `impl` blocks and the other items.

use ra_ap_parser::SyntaxKind::*;

use super::imports::items_in;
use super::types::bounds_of;
use super::{Binding, Lowerer, Owner, Space, with_stack};
use crate::ir::*;
use crate::lang::rust::tree::Node;

/// A variant's fields are fields of its enum, under this name.
pub(super) fn variant_field(variant: &str, field: impl std::fmt::Display) -> String {
    format!("{variant}.{field}")
}

impl<'a> Lowerer<'a> {
    pub(super) fn item(&mut self, item: Node<'a>) {
        let outer = self.owner.take();
        let variable = match self.lookup(Space::of(item), self.name_in(item)) {
            Some(Binding::Value(variable) | Binding::Type(variable)) => Some(variable),
            _ => None,
        };
        with_stack(|| match item.kind() {
            FN | CONST | STATIC | MACRO_RULES => self.value_item(item, variable),
            STRUCT | ENUM | UNION | TRAIT | TYPE_ALIAS if let Some(variable) = variable => {
                self.scoped(|this| this.type_item(item, variable));
            }
            IMPL => self.scoped(|this| this.implementation(item)),
            MODULE => self.inline_module(item),
            MACRO_CALL => self.item_macro_call(item),
            _ => {}
        });
        self.owner = outer;
    }

    /// The names of the modules around it stay visible, which covers `use super::*`.
    fn inline_module(&mut self, item: Node<'a>) {
        let Some((list, &number)) = item.child(ITEM_LIST).zip(self.module_at.get(&item.span().start)) else { return };
        self.module_path.push((self.name_in(item), number));
        self.scopes.push(self.modules[number].clone());
        items_in(list).into_iter().for_each(|inner| self.item(inner));
        self.scopes.pop();
        self.module_path.pop();
    }

    /// `owner` is the type of the `impl` that the item stands in.
    pub(super) fn define(&mut self, item: Node<'a>, kind: DefinitionKind, owner: Option<&str>) -> DefinitionId {
        let (name, span) = (Some(self.name_in(item)).filter(|name| !name.is_empty()), item.span());
        let name_span = item.child(NAME).map_or(Span::new(span.start, span.start), Node::span);
        let definition = self.builder.define(name.unwrap_or("_"), kind, span, name_span);
        let is_outermost = self.frames.len() == 1 && self.owner.is_none_or(|owner| owner.node.kind() == IMPL);
        let modules = self.module_path.iter().map(|&(name, _)| name).filter(|_| is_outermost);
        let qualifier = modules.chain(owner).collect::<Vec<_>>().join(".");
        self.builder.facts.definitions[definition].qualifier =
            (!qualifier.is_empty()).then(|| self.builder.name(&qualifier));
        definition
    }

    fn value_item(&mut self, item: Node<'a>, variable: Option<VariableId>) {
        let is_chunk = item.kind() == FN || self.frames.len() == 1;
        let kind = if item.kind() == FN { DefinitionKind::Function } else { DefinitionKind::Variable };
        let definition = is_chunk.then(|| self.define(item, kind, None));
        let span = item.child(NAME).unwrap_or(item).span();
        let value = match definition.filter(|_| item.kind() == FN) {
            Some(definition) => {
                let function = self.function(item, definition);
                self.builder.emit(Op::Closure(function), span)
            }
            None if item.kind() == MACRO_RULES => {
                let bodies = item.child(TOKEN_TREE).into_iter().flat_map(Node::expressions);
                self.detached(definition, |this| bodies.for_each(|body| _ = this.expression(body)));
                self.null(span)
            }
            None => self.optional_expression(item.expression(), span),
        };
        let Some(variable) = variable else { return };
        let ty = item.ty().map(|ty| self.ty(ty));
        let declared = &mut self.builder.facts.variables[variable];
        (declared.ty, declared.definition) = (ty, declared.definition.or(definition));
        self.builder.store(variable, value, span);
    }

    fn type_item(&mut self, item: Node<'a>, variable: VariableId) {
        let is_class = matches!(item.kind(), STRUCT | UNION);
        let definition = self.define(item, if is_class { DefinitionKind::Class } else { DefinitionKind::Type }, None);
        self.builder.facts.variables[variable].definition.get_or_insert(definition);
        let (parameters, span) = (self.type_parameters(item), self.builder.facts.definitions[definition].name_span);
        let (meaning, value) = if item.kind() == TYPE_ALIAS {
            let (ty, path) = (self.optional_type(item.ty()), item.ty().map(|ty| self.path_in(ty)).unwrap_or_default());
            let value = if path.is_empty() { self.null(span) } else { self.type_value(&path) };
            (TypeMeaning::Alias { definition: Some(definition), parameters, ty }, value)
        } else {
            let role = if item.kind() == TRAIT { ClassRole::Open } else { ClassRole::Closed };
            let class =
                Class { definition: Some(definition), role, type_parameters: parameters.clone(), ..Class::default() };
            let class = self.builder.facts.classes.push(class);
            let arguments = parameters.into_iter().map(|parameter| self.type_of(parameter, Vec::new(), span)).collect();
            let owner = Owner { class, node: item, ty: self.type_of(variable, arguments, span) };
            self.owner = Some(owner);
            self.members(owner);
            (TypeMeaning::Class(class), self.builder.emit(Op::Class { class, bases: Run::default() }, span))
        };
        self.builder.store(variable, value, span);
        self.builder.facts.type_declarations.push(TypeDeclaration { variable, meaning });
    }

    fn type_of(&mut self, variable: VariableId, arguments: Vec<TypeId>, span: Span) -> TypeId {
        let path = TypePath { root: TypeRoot::Variable(variable), members: Vec::new(), span };
        self.add_type(Type::Named { path, arguments })
    }

    fn add_member(&mut self, class: ClassId, name: &str, kind: MemberKind, is_static: bool) {
        let name = self.builder.name(name);
        self.builder.facts.classes[class].members.push(Member { name, kind, is_static });
    }

    fn members(&mut self, Owner { class, node, ty }: Owner<'a>) {
        self.fields(class, node, None);
        for variant in node.listed(VARIANT_LIST, VARIANT) {
            let name = self.name_in(variant);
            self.fields(class, variant, Some(name));
            self.declare_field(class, variant);
            let constructor = Type::Callable(Signature { result: Some(ty), ..Signature::default() });
            let ty = if variant.has(TUPLE_FIELD_LIST) { self.add_type(constructor) } else { ty };
            self.add_member(class, name, MemberKind::Field(ty), true);
        }
        let supertypes = bounds_of(node).map(|bound| self.ty(bound)).collect();
        self.builder.facts.classes[class].supertypes = supertypes;
        self.associated_items(class, node, None);
    }

    fn fields(&mut self, class: ClassId, holder: Node<'a>, variant: Option<&str>) {
        let fields = holder.listed(RECORD_FIELD_LIST, RECORD_FIELD).chain(holder.listed(TUPLE_FIELD_LIST, TUPLE_FIELD));
        for (position, field) in fields.enumerate() {
            let name = if field.has(NAME) { self.name_in(field).to_owned() } else { position.to_string() };
            let (name, ty) =
                (variant.map_or(name.clone(), |it| variant_field(it, name)), self.optional_type(field.ty()));
            self.add_member(class, &name, MemberKind::Field(ty), false);
            if variant.is_none() {
                self.declare_field(class, field);
            }
        }
    }

    /// One that has only a position is part of its type.
    fn declare_field(&mut self, class: ClassId, field: Node<'a>) {
        if let Some(written) = field.child(NAME) {
            let name = self.builder.name(self.name_in(field));
            self.builder.declare_field(class, name, field.span(), written.span());
        }
    }

    fn implementation(&mut self, item: Node<'a>) {
        let type_parameters = self.type_parameters(item);
        let Some(written) = item.types().last() else { return };
        let implemented = item.ty().filter(|_| item.has(FOR_KW));
        let class =
            self.builder.facts.classes.push(Class { role: ClassRole::Extension, type_parameters, ..Class::default() });
        let ty = self.ty(written);
        self.owner = Some(Owner { class, node: item, ty });
        let mut supertypes = vec![ty];
        // What a type dereferences to, or iterates over, lends it members as a trait does.
        let last_name = |this: &Self, ty: Node<'a>| this.path_in(ty).last().map_or("", |last| last.name);
        supertypes.extend(implemented.map(|implemented| match last_name(self, implemented) {
            "Deref" => self.optional_type(self.associated_type(item, "Target")),
            "Iterator" | "IntoIterator" => {
                let element = self.optional_type(self.associated_type(item, "Item"));
                self.prelude_type("Iterator", vec![element], implemented.span())
            }
            _ => self.ty(implemented),
        }));
        self.builder.facts.classes[class].supertypes = supertypes;
        let named = std::iter::successors(Some(written), |ty| ty.ty()).find(|ty| ty.kind() == PATH_TYPE);
        let label = implemented.map(|implemented| {
            let last = self.path_in(implemented).last().map_or(implemented, |last| last.node);
            format!("({})", self.text(last).split_whitespace().collect::<String>())
        });
        self.associated_items(
            class,
            item,
            Some((named.map_or("<impl>", |named| last_name(self, named)), label.as_deref())),
        );
    }

    /// `names` are those of an `impl`'s type and trait.
    fn associated_items(&mut self, class: ClassId, holder: Node<'a>, names: Option<(&str, Option<&str>)>) {
        for item in holder.child(ASSOC_ITEM_LIST).into_iter().flat_map(items_in) {
            let kind = match item.kind() {
                FN => DefinitionKind::Method,
                CONST => DefinitionKind::Variable,
                _ => continue,
            };
            let definition = self.define(item, kind, names.map(|(owner, _)| owner));
            let label = names.and_then(|(_, label)| label).map(|label| self.builder.name(label));
            self.builder.facts.definitions[definition].overload = label;
            let member = if item.kind() == FN {
                let function = self.function(item, definition);
                // A trait's methods are as visible as the trait.
                let is_inherent = names.is_some_and(|(_, implemented)| implemented.is_none());
                self.builder.facts.functions[function].is_internal =
                    is_inherent && self.visibility(item) != Visibility::Public;
                MemberKind::Method(function)
            } else {
                item.expression().into_iter().for_each(|value| _ = self.expression(value));
                MemberKind::Field(self.optional_type(item.ty()))
            };
            let is_static = item.listed(PARAM_LIST, SELF_PARAM).next().is_none();
            self.add_member(class, self.name_in(item), member, is_static);
        }
    }
}
