//! Reads and writes named members of any kind of value.

use super::Evaluator;
use crate::ir::*;
use crate::link::cells::{Cell, Holder};
use crate::link::limits::{MAX_FIRM_OWNERS, MAX_SEARCHED_APART};
use crate::link::symbol::{Key, Symbol};
use crate::link::value::{Held, Site, Value, Values};
use crate::link::world::{Origin, Side};

impl<'a> Evaluator<'a> {
    pub(super) fn members(&mut self, owners: &[Held], name: Key<'_>) -> Values {
        match owners {
            [only] if !only.has_flowed => self.member(*only, name),
            _ if owners.len() > MAX_SEARCHED_APART && self.is_unfolding() => self.members_together(owners, name),
            _ => {
                let mut members = Values::default();
                for &owner in owners {
                    let found = self.member(owner, name);
                    members.absorb(found, owner.has_flowed);
                }
                members
            }
        }
    }

    pub(in crate::link) fn member(&mut self, owner: Held, name: Key<'_>) -> Values {
        let is_prototype = self.dialect.rules.prototype == Some(name.text);
        match owner.value {
            Value::Module(module) => self.values_from(&self.world.member_origins(self.function.file, module, name)),
            Value::External(_) if self.dialect.rules.default_export == Some(name.text) => {
                Values::from(owner.value).derived_from(owner.inherited())
            }
            Value::External(instance) if let Some(lent) = self.lent_member(owner, instance, name) => lent,
            Value::External(parent) => {
                let member = Values::from(self.world.external.member(parent, name).map(Value::External));
                let mut members = member.derived_from(owner.inherited());
                members.extend(self.kept_on_outside(parent, name).iter().copied());
                members
            }
            Value::Class(class) if is_prototype => Value::instance(class).into(),
            Value::Function { function, .. } if is_prototype => self.constructed_by(function).into(),
            Value::Class(class) => self.class_member(owner, class, Side::Class, name),
            Value::Instance { class, .. } => self.class_member(owner, class, Side::Instance, name),
            Value::Super(class) => self.inherited_member(owner, class, name),
            Value::Function { .. } => self.function_member(owner, name),
            Value::Constructed(_) | Value::Object(_, Shape::Object) => self.object_member(owner, name),
            Value::Object(..) | Value::Text(_) | Value::Structural { .. } => match self.as_builtin(owner.value) {
                Some(instance) => self.member(owner.with(instance), name),
                None => self.function_member(owner, name),
            },
            Value::Integer(_) | Value::Input(..) | Value::Hole(_) | Value::Folded(..) => Values::default(),
        }
    }

    /// Using a function as a constructor says what its receiver is.
    pub(super) fn constructed_by(&mut self, function: FunctionRef) -> Value {
        let instance = Value::Constructed(function);
        self.write(Cell::Receiver(function), [instance.firm()]);
        instance
    }

    pub(in crate::link) fn function_member_named(&self, name: &str) -> Option<FunctionMember> {
        self.dialect.rules.function_members.iter().find(|member| member.0 == name).map(|member| member.1)
    }

    fn function_member(&mut self, owner: Held, name: Key<'_>) -> Values {
        match (self.function_member_named(name.text), owner.value) {
            (Some(FunctionMember::Bind), _) => {
                let functions = self.world.external.dotted("Function");
                let instance = self.world.external.child(functions, crate::link::Segment::Call);
                instance.and_then(|instance| self.world.external.member(instance, name)).map(Value::External).into()
            }
            (Some(member), Value::Function { function, mut binding, environment }) => {
                binding.receiver_is_first_argument = true;
                binding.arguments_are_packed = member == FunctionMember::Apply;
                Value::Function { function, binding, environment }.into()
            }
            (Some(_), typed) => typed.into(),
            (None, _) => self.stored_member(owner.value, name),
        }
    }

    fn object_member(&mut self, owner: Held, name: Key<'_>) -> Values {
        let found = self.stored_member(owner.value, name);
        if !found.is_empty() {
            return found;
        }
        let fallback = match (self.dialect.object, owner.value) {
            (Some(object), _) if self.world.member_entry(object, name.symbol).is_some() => {
                self.class_member(owner, object, Side::Instance, name)
            }
            // A registry is filled under computed keys and read under a constant one.
            (_, Value::Object(site, _)) => self
                .read(Cell::Field(Holder::Object(site), Symbol::UNKNOWN_KEY))
                .iter()
                .map(|it| it.flowed_if(true))
                .collect(),
            _ => found,
        };
        self.fallback(fallback)
    }

    pub(super) fn delegate(&mut self, objects: &[Held], delegates: &[Held]) {
        let delegates: Values = delegates.iter().copied().filter(|held| !is_constant(held.value)).collect();
        for object in objects {
            if let Some(holder) = self.writable(object.value) {
                self.write(Cell::Delegates(holder), delegates.iter().map(|held| held.flowed_if(object.has_flowed)));
                if matches!(holder, Holder::Instance(_) | Holder::Constructed(_)) {
                    self.adopt_methods(*object, &delegates);
                }
            }
        }
    }

    /// The functions of a literal that becomes a prototype run on the instances.
    fn adopt_methods(&mut self, instance: Held, literals: &[Held]) {
        for literal in literals {
            if let Value::Object(site, Shape::Object) = literal.value {
                for (_, values) in self.literal_fields(site) {
                    self.bind_receivers(instance, values);
                }
            }
        }
    }

    /// The fields that an object literal spells out, with what each holds.
    pub(in crate::link) fn literal_fields(&mut self, site: Site) -> Vec<(Key<'a>, &'a [Held])> {
        let function = &self.world[site.function];
        let Some((literal, rest)) = function.instructions.rows().get(site.at.index()..).and_then(<[_]>::split_first)
        else {
            return Vec::new();
        };
        let inside = rest.iter().take_while(|instruction| instruction.span.start < literal.span.end);
        let names = inside.filter_map(|instruction| match instruction.op {
            Op::WriteField { object, name, .. } if object == site.at => {
                Some(self.world.key(site.function.file.with(name)))
            }
            _ => None,
        });
        let names: Vec<Key<'a>> = names.collect();
        names.into_iter().map(|name| (name, self.read(Cell::Field(Holder::Object(site), name.symbol)))).collect()
    }

    /// Built-in classes are shared by the whole program, so nothing is stored on them.
    pub(super) fn writable(&self, value: Value) -> Option<Holder> {
        Holder::of(value).filter(|holder| !self.world.is_prelude(holder.file()))
    }

    pub(super) fn write_member(&mut self, object: ValueId, name: Key<'_>, value: ValueId) {
        let values = self.storable(value);
        if !values.is_empty() || !matches!(self.body.op(object), Op::Allocate(_)) {
            for owner in self.written_owners(object) {
                self.store_member(owner, name, &values);
            }
        }
    }

    /// A write runs on one owner at a time, so where there are very many, it says little about each.
    pub(super) fn written_owners(&mut self, object: ValueId) -> Values {
        let (owners, mut written) = (self.unfolded(object), Values::default());
        let are_many = owners.len() > MAX_FIRM_OWNERS;
        written.absorb(owners, are_many);
        written
    }

    pub(super) fn store_member(&mut self, owner: Held, name: Key<'_>, values: &[Held]) {
        if self.dialect.rules.prototype == Some(name.text) {
            let instances = self.member(owner, name);
            return self.delegate(&instances, values);
        }
        let holder = match owner.value {
            Value::Module(module) => {
                for origin in self.world.member_origins(self.function.file, module, name) {
                    if let Origin::Variable(variable) = origin {
                        let is_foreign = variable.file != self.function.file;
                        self.write(Cell::Variable(variable), values.iter().map(|held| held.flowed_if(is_foreign)));
                    }
                }
                return;
            }
            Value::External(outside) => return self.keep_on_outside(outside, name, values),
            Value::Instance { class, .. } => self.holder_of_field(owner, class, name, values),
            value => self.writable(value),
        };
        let Some(holder) = holder else { return };
        let is_doubtful = owner.has_flowed || holder.file() != self.function.file;
        let stored = values.iter().map(|held| held.flowed_if(is_doubtful));
        self.write(Cell::Field(holder, name.symbol), stored.clone());
        if matches!(holder, Holder::Object(_)) && self.dialect.rules.keys_are_fields {
            self.write(Cell::Field(holder, Symbol::ALL), stored);
        }
        self.bind_receivers(owner, values);
    }

    pub(super) fn bind_receivers(&mut self, owner: Held, values: &[Held]) {
        for held in values {
            if let Value::Function { function, .. } = held.value
                && self.world[function].receiver == Receiver::Dynamic
            {
                self.write(Cell::Receiver(function), [owner.flowed_if(held.has_flowed)]);
            }
        }
    }
}

fn is_constant(value: Value) -> bool {
    matches!(value, Value::Text(_) | Value::Integer(_))
}
