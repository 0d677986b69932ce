//! The classes that stand for a database's records, and their fields.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::{Code, Spot, uncopied};
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::graph::Key;
use crate::risk::limits::{MAX_DERIVATION_DEPTH, MAX_LOOKUP_DEPTH, MAX_RECORD_CLASSES};

pub(in crate::risk) type Classes = SmallVec<[ClassRef; 1]>;

pub(in crate::risk) struct EntityField<'a> {
    pub name: &'a str,
    pub key: Key,
    /// The names that its struct tag gives it.
    pub aliases: Vec<&'a str>,
    /// The class of the record, or records, that it holds in place of a value.
    pub related: Option<ClassRef>,
    pub ty: InFile<TypeId>,
}

impl<'a> Code<'a> {
    /// The classes that a value is, is an instance of, or is a collection of.
    pub(in crate::risk) fn record_classes(&self, mut spot: Spot) -> Classes {
        for _ in 0..MAX_LOOKUP_DEPTH {
            let mut classes = self.classes_at(spot);
            classes.retain(|class| self.is_entity(*class));
            if !classes.is_empty() {
                return if classes.len() <= MAX_RECORD_CLASSES { classes } else { Classes::new() };
            }
            if let Some(class) = self.declared_class(spot) {
                return [class].into();
            }
            spot = match self.op(spot) {
                Op::Copy { value, .. }
                | Op::Cast { value, .. }
                | Op::Store { value, .. }
                | Op::Unary { value, .. }
                | Op::Load { known: Some(value), .. } => spot.with(value),
                Op::Phi(inputs) if let [first, ..] = *self.program[spot.function].operands(inputs) => spot.with(first),
                Op::Allocate(Shape::List) if let [first, ..] = self.items(spot, None)[..] => first,
                _ => break,
            };
        }
        Classes::new()
    }

    pub(in crate::risk) fn classes_at(&self, spot: Spot) -> Classes {
        let classes = self.links[spot.function].meanings(spot.value).filter_map(|meaning| match meaning {
            Meaning::Instance(class) | Meaning::Class(class) => Some(class),
            _ => None,
        });
        classes.collect()
    }

    fn is_entity(&self, class: ClassRef) -> bool {
        self.links[class].has_constructor.is_some() || self.instance_fields(class).next().is_some()
    }

    fn declared_class(&self, spot: Spot) -> Option<ClassRef> {
        let (file, body) = (spot.function.file, &self.program[spot.function]);
        let ty = match self.op(spot) {
            Op::Cast { ty, .. } => ty,
            Op::Copy { variable, .. } | Op::Store { variable, .. } | Op::Load { variable, .. } => {
                self.program[file.with(variable)].ty?
            }
            Op::Parameter(index) => body.signature.parameters[index as usize].ty?,
            Op::ReadField { object, name } => {
                let owner = *self.classes_at(spot.with(object)).first()?;
                let (_, ty) = self.instance_fields(owner).find(|it| *self.name_in(it.0) == self.names(file)[name])?;
                return self.class_in_type(ty, 0);
            }
            Op::Call(call) => {
                let mut written = body.type_arguments(&body.calls[call]).iter();
                return written.find_map(|&ty| self.class_in_type(file.with(ty), 0)).or_else(|| {
                    let callee = self.declared_callee(spot)?;
                    self.class_in_type(callee.file.with(self.program[callee].signature.result?), 0)
                });
            }
            _ => return None,
        };
        self.class_in_type(file.with(ty), 0)
    }

    /// The function that a call names, with or without a body.
    pub(in crate::risk) fn declared_callee(&self, call: Spot) -> Option<FunctionRef> {
        let link = self.links[call.function].calls_at(call.value).first().filter(|it| it.status.has_known_targets())?;
        let target = link.targets.first()?;
        Some(target.definition.file.with(target.function?))
    }

    /// The first entity that a type names, itself or among its arguments.
    pub(in crate::risk) fn class_in_type(&self, ty: InFile<TypeId>, depth: usize) -> Option<ClassRef> {
        let named = || {
            let Meaning::Variable(variable) = self.links.files[ty.file].type_named(ty.id)? else { return None };
            let declarations = &self.program.facts(variable.file).type_declarations;
            match declarations.iter().find(|it| it.variable == variable.id)?.meaning {
                TypeMeaning::Class(class) => Some(variable.file.with(class)).filter(|&class| self.is_entity(class)),
                TypeMeaning::Alias { ty, .. } => self.class_in_type(variable.file.with(ty), depth + 1),
                _ => None,
            }
        };
        let parts = || self.program.facts(ty.file).types[ty.id].parts().into_iter();
        let inner = || parts().find_map(|part| self.class_in_type(ty.file.with(part), depth + 1));
        (depth < MAX_DERIVATION_DEPTH).then(|| named().or_else(inner))?
    }

    /// `User`, for a class that extends `Repository<User, Long>`.
    pub(in crate::risk) fn entity_of_repository(&self, repository: ClassRef) -> Option<ClassRef> {
        self.own_and_ancestors(repository).find_map(|class| {
            let types = &self.program.facts(class.file).types;
            let mut arguments = self.program[class].supertypes.iter().flat_map(|&it| types[it].parts());
            arguments.find_map(|argument| self.class_in_type(class.file.with(argument), 0))
        })
    }

    fn own_and_ancestors(&self, class: ClassRef) -> impl Iterator<Item = ClassRef> + use<'a> {
        std::iter::once(class).chain(self.links[class].ancestors.iter().copied())
    }

    fn name_in(&self, name: InFile<Name>) -> &'a str {
        &self.names(name.file)[name.id]
    }

    fn instance_fields(&self, class: ClassRef) -> impl Iterator<Item = (InFile<Name>, InFile<TypeId>)> + use<'a> {
        let program = self.program;
        self.own_and_ancestors(class).flat_map(move |owner| {
            program[owner].members.iter().filter_map(move |member| match member.kind {
                MemberKind::Field(ty) if !member.is_static => Some((owner.file.with(member.name), owner.file.with(ty))),
                _ => None,
            })
        })
    }

    /// The properties of a class that have a getter and no setter, sorted.
    pub(in crate::risk) fn computed_fields(&self, class: ClassRef) -> Box<[Key]> {
        let (mut read, mut written) = (Vec::new(), Vec::new());
        for owner in self.own_and_ancestors(class) {
            for member in self.program[owner].members.iter().filter(|member| !member.is_static) {
                let key = || self.field_key(owner.file, self.name_in(owner.file.with(member.name)));
                match member.kind {
                    MemberKind::Getter(_) => read.push(key()),
                    MemberKind::Setter(_) => written.push(key()),
                    _ => {}
                }
            }
        }
        read.retain(|key| !written.contains(key));
        read.sort_unstable();
        read.into()
    }

    /// The fields that a mapper keeps, where a compiler fixes them. `tag` is the key of its struct tags.
    pub(in crate::risk) fn entity_fields(&self, class: ClassRef, tag: Option<&str>) -> Option<Vec<EntityField<'a>>> {
        let options = |field: InFile<Name>| {
            let mut owners = self.own_and_ancestors(class).filter(|owner| owner.file == field.file);
            let &(_, tags) = owners.find_map(|owner| self.program[owner].tags.iter().find(|it| it.0 == field.id))?;
            let (_, rest) = self.name_in(field.file.with(tags)).split_once(&format!("{}:\"", tag?))?;
            rest.split('"').next()
        };
        let field = |(field, ty): (InFile<Name>, InFile<TypeId>)| {
            let (name, related, options) = (self.name_in(field), self.class_in_type(ty, 0), options(field));
            let key = self.field_key(field.file, name);
            let is_embedded = related.is_some_and(|it| self.links[class].ancestors.contains(&it));
            let words = options.into_iter().flat_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_'));
            (!key.is_private() && !is_embedded && options != Some("-")).then(|| EntityField {
                name,
                key,
                aliases: words.filter(|it| !it.is_empty()).collect(),
                related,
                ty,
            })
        };
        self.links[class].has_constructor.is_none().then(|| self.instance_fields(class).filter_map(field).collect())
    }

    /// What the bodies of a class and its ancestors assign, the nearest winning.
    pub(in crate::risk) fn class_attributes(&self, class: ClassRef) -> BTreeMap<&'a str, Spot> {
        let mut attributes = BTreeMap::new();
        for InFile { file, id: owner } in self.own_and_ancestors(class) {
            let body = &self.program[file.with(FunctionId::TOP_LEVEL)];
            for instruction in body.instructions.rows().iter().rev() {
                if let Op::WriteField { object, name, value } = instruction.op
                    && matches!(body.op(uncopied(body, object)), Op::Class { class, .. } if class == owner)
                {
                    let spot = Spot { function: file.with(FunctionId::TOP_LEVEL), value };
                    attributes.entry(self.name_in(file.with(name))).or_insert(spot);
                }
            }
        }
        attributes
    }
}
