//! Finds members along a class's ancestors.

use super::Evaluator;
use super::arguments::Passing;
use crate::ir::*;
use crate::link::cells::{Cell, Holder, Stage};
use crate::link::environment::Environment;
use crate::link::symbol::Key;
use crate::link::value::{Held, Value, Values};
use crate::link::world::{MemberEntry, Side};
use crate::link::{Binding, ExternalName, Segment, SiteKind};

/// One search for a name.
#[derive(Clone, Copy)]
struct Lookup<'k> {
    owner: Held,
    side: Side,
    name: Key<'k>,
}

fn classes_in(lineage: &[Held]) -> impl Iterator<Item = ClassRef> + Clone {
    lineage.iter().filter_map(|ancestor| match ancestor.value {
        Value::Class(class) => Some(class),
        _ => None,
    })
}

fn joined(mut values: Values, more: Values) -> Values {
    values.extend(more);
    values
}

impl<'a> Evaluator<'a> {
    pub(super) fn lineage(&mut self, class: ClassRef) -> &'a [Held] {
        self.read(Cell::Lineage(class))
    }

    /// The class, then its ancestors in the repo and the prelude.
    pub(in crate::link) fn self_and_ancestors(
        &mut self,
        class: ClassRef,
    ) -> impl Iterator<Item = ClassRef> + Clone + use<'a> {
        std::iter::once(class).chain(classes_in(self.lineage(class)))
    }

    pub(super) fn class_member(&mut self, owner: Held, class: ClassRef, side: Side, name: Key<'_>) -> Values {
        if self.cells.stage < Stage::Flow && self.world.member_entry(class, name.symbol).is_none() {
            self.waits_for(Stage::Flow);
            return Values::default();
        }
        let lookup = Lookup { owner, side, name };
        let classes = self.self_and_ancestors(class);
        if let Some(mixed_in) = self.mixed_in(classes.clone(), lookup) {
            return mixed_in;
        }
        self.search(classes.clone(), lookup).unwrap_or_else(|| self.undeclared_member(class, classes, lookup))
    }

    pub(super) fn inherited_member(&mut self, owner: Held, class: ClassRef, name: Key<'_>) -> Values {
        let side = if matches!(self.body.receiver, Receiver::Class(_)) { Side::Class } else { Side::Instance };
        let lookup = Lookup { owner, side, name };
        let classes = classes_in(self.lineage(class));
        self.search(classes.clone(), lookup).unwrap_or_else(|| self.undeclared_member(class, classes, lookup))
    }

    /// What was put on a prototype hides what its class inherits.
    fn mixed_in(&mut self, classes: impl Iterator<Item = ClassRef>, lookup: Lookup<'_>) -> Option<Values> {
        let world = self.world;
        self.dialect.rules.prototype?;
        let is_silent = |&class: &ClassRef| {
            !world.is_prelude(class.file) && world.member_entry(class, lookup.name.symbol).is_none()
        };
        let mut patched = classes.take_while(is_silent).map(|class| self.patched_member(class, lookup));
        patched.find(|members| members.iter().any(|held| matches!(held.value, Value::Function { .. })))
    }

    /// The method of that name that a class declares or inherits.
    pub(in crate::link) fn method(&mut self, class: ClassRef, name: Key<'_>) -> Option<FunctionRef> {
        let extensions = &self.world.extensions;
        self.self_and_ancestors(class).flat_map(|class| extensions.parts(class, name.symbol)).find_map(|ancestor| {
            let declared = &self.world.member_entry(ancestor, name.symbol)?.declared;
            declared.iter().rev().find_map(|&(kind, _)| match kind {
                MemberKind::Method(function) => Some(ancestor.file.with(function)),
                _ => None,
            })
        })
    }

    /// Gives nothing when no class declares or assigns the name.
    fn search(&mut self, classes: impl Iterator<Item = ClassRef>, lookup: Lookup<'_>) -> Option<Values> {
        let shares = self.dialect.rules.classes_share_members;
        let sees_instance_fields = lookup.side == Side::Instance && !matches!(lookup.owner.value, Value::Super(_));
        let mut found: Option<Values> = None;
        // A value in a class's body hides those above it, but not what constructors put on the instance.
        let mut is_hidden = false;
        let extensions = &self.world.extensions;
        let parts = |whole| extensions.parts(whole, lookup.name.symbol).map(move |part| (whole, part));
        for (whole, class) in classes.flat_map(parts) {
            let Some(entry) = self.world.member_entry(class, lookup.name.symbol) else { continue };
            if class != whole {
                if !self.world.is_within_reach(self.function.file, class.file) {
                    continue;
                }
                let rivals = self.rivals(whole, class, lookup.name.symbol);
                match rivals.into_iter().filter_map(|part| self.member_of_part(part, lookup)).reduce(joined) {
                    Some(members) => return Some(members),
                    None => continue,
                }
            }
            if !is_hidden && let Some(declared) = self.declared_member(class, entry, lookup) {
                let is_typed_field = entry.declared.iter().any(|(kind, _)| matches!(kind, MemberKind::Field(_)));
                return Some(match found {
                    Some(assigned) if is_typed_field => self.prefer_declared(declared, &assigned),
                    Some(assigned) => assigned.into_iter().chain(declared).collect(),
                    None => declared,
                });
            }
            if entry.is_assigned_on_instance && sees_instance_fields && !self.dialect.rules.fields_are_apart {
                let stored = self.read(Cell::Field(Holder::Instance(class), lookup.name.symbol));
                // What the nearest class assigns is the best guide.
                let is_farther = found.as_ref().is_some_and(|nearer| !nearer.is_empty());
                found.get_or_insert_default().merge(stored, is_farther);
            }
            if entry.is_assigned_on_class && !is_hidden && (shares || lookup.side == Side::Class) {
                let stored = self.read(Cell::Field(Holder::Class(class), lookup.name.symbol));
                found.get_or_insert_default().extend(stored.iter().map(|&held| self.bound_to_instance(held, lookup)));
                is_hidden = true;
            }
        }
        found
    }

    fn member_of_part(&mut self, part: ClassRef, lookup: Lookup<'_>) -> Option<Values> {
        self.declared_member(part, self.world.member_entry(part, lookup.name.symbol)?, lookup)
    }

    /// A method that the repo adds to an outside or a generated type.
    pub(super) fn lent_member(&mut self, owner: Held, outside: ExternalName, name: Key<'_>) -> Option<Values> {
        let (part, side) =
            self.world.extensions.part_of_outside(self.world.component(self.function.file), outside, name.symbol)?;
        self.member_of_part(part, Lookup { owner, side, name })
    }

    /// A plain function in a class's body takes the instance as its first parameter.
    fn bound_to_instance(&self, held: Held, lookup: Lookup<'_>) -> Held {
        match held.value {
            Value::Function { function, mut binding, environment }
                if lookup.side == Side::Instance && self.world[function].receiver == Receiver::None =>
            {
                binding.filled_parameters = binding.filled_parameters.saturating_add(1);
                held.with(Value::Function { function, binding, environment })
            }
            _ => held,
        }
    }

    fn declared_member(&mut self, class: ClassRef, entry: &MemberEntry, lookup: Lookup<'_>) -> Option<Values> {
        let shares = self.dialect.rules.classes_share_members;
        let mut found: Option<Values> = None;
        for &(kind, side) in entry.declared.iter().filter(|&&(_, side)| shares || side == lookup.side) {
            if !self.can_mean((kind, side), lookup.side) {
                continue;
            }
            let environment = self.environment_in(lookup.owner.value, class);
            let values = found.get_or_insert_default();
            match kind {
                MemberKind::Method(function) => {
                    let receiver_is_first_argument = side == Side::Instance && lookup.side == Side::Class;
                    let binding = Binding { receiver_is_first_argument, ..Binding::default() };
                    values.insert(Value::Function { function: class.file.with(function), binding, environment }.firm());
                }
                MemberKind::Getter(function) => {
                    let getter = class.file.with(function);
                    self.imply(SiteKind::Getter, getter, lookup.owner);
                    let passing = Passing::of_receiver(lookup.owner);
                    let signature = &self.world[getter].signature;
                    values.absorb(self.nested(|it| it.result_of(getter, signature, environment, &passing)), false);
                }
                MemberKind::Field(ty) => {
                    let declared = self.values_of_member_type(class.file.with(ty), environment, lookup.owner);
                    let is_on_class =
                        side == Side::Class || !entry.is_assigned_on_instance && entry.is_assigned_on_class;
                    let holder = if is_on_class { Holder::Class(class) } else { Holder::Instance(class) };
                    values.absorb(self.declared_or_stored(declared, Cell::Field(holder, lookup.name.symbol)), false);
                }
                MemberKind::Setter(_) => {}
            }
        }
        found
    }

    /// A name that no class mentions was put there from outside, or comes from an outside base.
    fn undeclared_member(
        &mut self,
        class: ClassRef,
        classes: impl Iterator<Item = ClassRef> + Clone,
        lookup: Lookup<'_>,
    ) -> Values {
        let Lookup { owner, side, name } = lookup;
        let rules = self.dialect.rules;
        if side == Side::Instance && rules.class_member == Some(name.text) && !matches!(owner.value, Value::Super(_)) {
            return Value::Class(class).into();
        }
        // A base without a constructor of its own has an implicit one.
        if matches!(owner.value, Value::Super(_))
            && rules.prototype.is_some()
            && rules.constructors.contains(&name.text)
            && let Some(&Held { value: Value::Class(base), .. }) = self.read(Cell::Bases(class)).first()
            && !self.world.is_prelude(base.file)
        {
            return Value::Class(base).into();
        }
        if self
            .search(self.dialect.object.into_iter().filter(|_| rules.missing_member_method.is_some()), lookup)
            .is_none()
        {
            self.imply_missing_member_method(owner, class);
        }
        let mut found = Values::default();
        let mut may_be_patched = false;
        for ancestor in classes.clone().filter(|ancestor| !self.world.is_prelude(ancestor.file)) {
            found.absorb(self.patched_member(ancestor, lookup), false);
            may_be_patched = true;
        }
        for base in self.lineage(class) {
            match base.value {
                Value::External(base) => found.extend(self.outside_member(base, lookup)),
                Value::Constructed(function) if rules.constructors.contains(&name.text) => {
                    found.insert(Value::function(function).firm());
                }
                Value::Constructed(_) => found.extend(self.stored_member(base.value, name)),
                _ => {}
            }
        }
        if !found.is_empty() {
            return found;
        }
        let builtin = self.builtin_member(classes, lookup);
        if may_be_patched { self.fallback(builtin) } else { builtin }
    }

    fn patched_member(&mut self, class: ClassRef, lookup: Lookup<'_>) -> Values {
        let rules = self.dialect.rules;
        let sides = [(Side::Instance, Value::instance(class)), (Side::Class, Value::Class(class))];
        let is_visible = |side| side == lookup.side || (side == Side::Class && rules.classes_share_members);
        let holders = sides.into_iter().filter(|&(side, _)| is_visible(side));
        let mut found = Values::default();
        holders.for_each(|(_, holder)| found.absorb(self.stored_member(holder, lookup.name), false));
        found
    }

    fn outside_member(&self, class: ExternalName, lookup: Lookup<'_>) -> Option<Held> {
        let names = &self.world.external;
        let owner = if lookup.side == Side::Instance { names.child(class, Segment::Call)? } else { class };
        let derivations = lookup.owner.inherited();
        Some(Held { derivations, ..Value::External(names.member(owner, lookup.name)?).firm() })
    }

    /// Preludes are short, so a built-in class has more members than it declares.
    fn builtin_member(&mut self, mut classes: impl Iterator<Item = ClassRef> + Clone, lookup: Lookup<'_>) -> Values {
        if let Some(found) = self.search(self.dialect.object.into_iter(), lookup) {
            return found;
        }
        if self.dialect.rules.keys_are_fields
            && let Some(indexed) = classes.clone().find(|&class| self.world[class].element_type.is_some())
            && self.world[indexed].members.is_empty()
        {
            return self.declared_elements(lookup.owner, indexed);
        }
        let builtin = classes.find(|class| self.world.is_prelude(class.file));
        let name = builtin.and_then(|class| self.world.name_of_builtin_class(class));
        name.and_then(|name| self.outside_member(name, lookup)).into_iter().collect()
    }

    /// Runs a setter, or says where the field lives: with the nearest class that knows the name.
    pub(super) fn holder_of_field(
        &mut self,
        owner: Held,
        class: ClassRef,
        name: Key<'_>,
        values: &[Held],
    ) -> Option<Holder> {
        let mut holder = None;
        for ancestor in self.self_and_ancestors(class) {
            let Some(entry) = self.world.member_entry(ancestor, name.symbol) else { continue };
            for &(kind, _) in &entry.declared {
                match kind {
                    MemberKind::Setter(setter) => {
                        let setter = ancestor.file.with(setter);
                        self.imply(SiteKind::Setter, setter, owner);
                        self.write(Cell::Parameter(setter, 0), values.iter().map(|held| held.flowed_if(true)));
                        return None;
                    }
                    MemberKind::Field(ty) => {
                        let expected = self.values_of_type(ancestor.file.with(ty), Environment::EMPTY);
                        self.expect(values, &expected);
                        self.note_conformance(values, ancestor.file.with(ty));
                        return self.writable(Value::instance(holder.unwrap_or(ancestor)));
                    }
                    MemberKind::Method(_) | MemberKind::Getter(_) => {}
                }
            }
            holder = holder.or(entry.is_assigned_on_instance.then_some(ancestor));
        }
        self.writable(Value::instance(holder.unwrap_or(class)))
    }
}
