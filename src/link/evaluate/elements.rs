//! Indexing, iteration and the other operations on containers.

use smallvec::SmallVec;

use super::Evaluator;
use super::arguments::Passing;
use crate::ir::*;
use crate::link::cells::{Cell, Holder};
use crate::link::limits::MAX_TRACKED_INDEX;
use crate::link::symbol::{Key, Symbol};
use crate::link::value::{Held, Value, Values};
use crate::link::{Segment, SiteKind};

/// A constant key.
#[derive(Clone, Copy)]
pub(super) enum Position<'k> {
    Index(i32),
    Entry(Key<'k>),
}

impl<'a> Evaluator<'a> {
    /// The constants that a key may be, or one `None` if it may be anything.
    fn positions(&self, key: Option<ValueId>) -> SmallVec<[Option<Position<'a>>; 1]> {
        let position = |held: &Held| match held.value {
            Value::Integer(index) if (0..MAX_TRACKED_INDEX).contains(&index) => Some(Position::Index(index)),
            Value::Text(text) => Some(Position::Entry(self.world.key(text))),
            _ => None,
        };
        let positions: SmallVec<[_; 1]> = key.iter().flat_map(|&key| self.values[key].iter()).map(position).collect();
        if positions.is_empty() || positions.iter().any(Option::is_none) {
            SmallVec::from_buf([None])
        } else {
            positions
        }
    }

    pub(super) fn only_position(&self, key: ValueId) -> Option<Position<'a>> {
        match *self.positions(Some(key)) {
            [only] => only,
            _ => None,
        }
    }

    pub(super) fn only_key(&self, key: ValueId) -> Option<Symbol> {
        self.only_position(key).map(|position| self.symbol_at(position))
    }

    fn symbol_at(&self, position: Position<'_>) -> Symbol {
        match position {
            Position::Index(index) if self.dialect.rules.keys_are_fields => Symbol::digits(index),
            Position::Index(index) => Symbol::index(index),
            Position::Entry(key) if self.dialect.rules.keys_are_fields => key.symbol,
            Position::Entry(key) => key.symbol.as_entry(),
        }
    }

    pub(super) fn read_element(&mut self, object: ValueId, key: ValueId) -> Values {
        let owners = self.unfolded(object);
        if let Some(members) = self.members_under_symbol(&owners, key) {
            return members;
        }
        let mut found = Values::default();
        self.positions(Some(key)).into_iter().for_each(|at| found.absorb(self.elements(&owners, at), false));
        found
    }

    /// A member that is declared under a computed key is named by that key as written: `[kState]`.
    fn members_under_symbol(&mut self, owners: &[Held], key: ValueId) -> Option<Values> {
        let is_named = matches!(self.body.op(key), Op::Load { .. } | Op::ReadField { .. });
        if !is_named || !self.dialect.rules.keys_are_fields {
            return None;
        }
        let mut found: Option<Values> = None;
        for &owner in owners {
            let Value::Instance { class, .. } = owner.value else { continue };
            let written = format!("[{}]", self.body.span(key).of(&self.world.facts(self.function.file).text));
            let name = Key::of(&written);
            if self.self_and_ancestors(class).any(|class| self.world.member_entry(class, name.symbol).is_some()) {
                found.get_or_insert_default().extend_through(owner, &self.member(owner, name));
            }
        }
        found
    }

    pub(super) fn elements(&mut self, owners: &[Held], position: Option<Position<'_>>) -> Values {
        let mut found = Values::default();
        for &owner in owners {
            found.absorb(self.element(owner, position), owner.has_flowed);
        }
        found
    }

    fn element(&mut self, owner: Held, position: Option<Position<'_>>) -> Values {
        match (owner.value, position) {
            (Value::Object(_, Shape::Object), Some(Position::Entry(name))) => self.member(owner, name),
            (Value::Object(..), _) => self.stored_elements(owner.value, position),
            (_, Some(Position::Entry(name))) if self.dialect.rules.keys_are_fields => self.member(owner, name),
            (Value::Structural { ty, environment }, _) => {
                let Type::Tuple(items) = &self.world[ty] else { return Values::default() };
                let chosen = match position {
                    Some(Position::Index(index)) => items.get(index as usize..=index as usize).unwrap_or_default(),
                    _ => items,
                };
                chosen.iter().flat_map(|&item| self.values_of_type(ty.file.with(item), environment)).collect()
            }
            (Value::Instance { class, .. }, Some(Position::Index(index)))
                if let Some(field) = self.numbered_field(owner, class, index) =>
            {
                field
            }
            (Value::Instance { class, .. }, _) => self.indexed_instance(owner, class),
            (Value::External(name), _) => {
                Values::from(self.external_child(name, Segment::Element)).derived_from(owner.inherited())
            }
            // Subscripting something generic gives that thing.
            (Value::Class(_) | Value::Function { .. }, _) if !self.dialect.rules.keys_are_fields => owner.value.into(),
            _ => Values::default(),
        }
    }

    fn indexed_instance(&mut self, owner: Held, class: ClassRef) -> Values {
        let by_method = self.dialect.rules.index_method.and_then(|method| self.run_operator(owner, class, method));
        by_method.unwrap_or_else(|| {
            let indexed = self.self_and_ancestors(class).find(|&class| self.world[class].element_type.is_some());
            indexed.map(|indexed| self.declared_elements(owner, indexed)).unwrap_or_default()
        })
    }

    pub(super) fn declared_elements(&mut self, owner: Held, indexed: ClassRef) -> Values {
        let environment = self.environment_in(owner.value, indexed);
        let ty = self.world[indexed].element_type;
        ty.map(|ty| self.values_of_type(indexed.file.with(ty), environment)).unwrap_or_default()
    }

    fn run_operator(&mut self, owner: Held, class: ClassRef, name: &str) -> Option<Values> {
        let method = self.method(class, Key::of(name))?;
        self.imply(SiteKind::Operator, method, owner);
        let environment = match self.world[method].receiver {
            Receiver::Instance(declarer) => self.environment_in(owner.value, method.file.with(declarer)),
            _ => return None,
        };
        let passing = Passing::of_receiver(owner);
        let results = self.nested(|this| this.result_of(method, &this.world[method].signature, environment, &passing));
        Some(self.expand(&results))
    }

    pub(super) fn stored_elements(&mut self, container: Value, position: Option<Position<'_>>) -> Values {
        let mut found = Values::default();
        let mut pending = Values::from(container);
        let mut next = 0;
        while let Some(&held) = pending.get(next) {
            next += 1;
            let Value::Object(site, _) = held.value else {
                found.extend_through(held, &self.nested(|this| this.element(held, position)));
                continue;
            };
            let holder = Holder::Object(site);
            match position {
                Some(position) => {
                    found.extend_through(held, self.read(Cell::Field(holder, self.symbol_at(position))));
                    found.extend_through(held, self.read(Cell::Field(holder, Symbol::UNKNOWN_KEY)));
                }
                None => found.extend_through(held, self.read(Cell::Field(holder, Symbol::ALL))),
            }
            let delegates = Values::copy_of(self.read(Cell::Delegates(holder)));
            pending.absorb(self.unfold(delegates), held.has_flowed);
        }
        found
    }

    pub(super) fn write_element(&mut self, object: ValueId, key: Option<ValueId>, value: ValueId) {
        // Tables of constants are common and say nothing about calls.
        if matches!(self.body.op(value), Op::Constant(_)) {
            return;
        }
        let values = self.storable(value);
        if values.is_empty() {
            return;
        }
        for owner in self.written_owners(object) {
            if let Some(field) = key.and_then(|key| self.field_at(owner, key)) {
                self.store_member(owner, self.world.key(field), &values);
            }
            if matches!(owner.value, Value::Instance { .. } | Value::Constructed(_)) {
                self.bind_receivers(owner, &values);
            }
            for position in self.positions(key) {
                match position {
                    Some(Position::Entry(name)) if self.dialect.rules.keys_are_fields => {
                        self.store_member(owner, name, &values)
                    }
                    _ => self.store_elements(owner, position, &values),
                }
            }
        }
    }

    pub(super) fn store_elements(&mut self, container: Held, position: Option<Position<'_>>, values: &[Held]) {
        let Value::Object(site, _) = container.value else { return };
        let stored = values.iter().map(|held| held.flowed_if(container.has_flowed));
        let key = match position {
            Some(Position::Index(MAX_TRACKED_INDEX..)) | None => Symbol::UNKNOWN_KEY,
            Some(position) => self.symbol_at(position),
        };
        self.write(Cell::Field(Holder::Object(site), key), stored.clone());
        self.write(Cell::Field(Holder::Object(site), Symbol::ALL), stored);
    }

    pub(super) fn iterate(&mut self, iterables: &[Held]) -> Values {
        let (rules, mut found) = (self.dialect.rules, Values::default());
        for &iterable in iterables {
            let items = match iterable.value {
                Value::Object(site, Shape::Map) if !rules.keys_are_fields && !rules.is_statically_typed => {
                    self.read(Cell::Field(Holder::Object(site), Symbol::KEYS)).iter().copied().collect()
                }
                Value::Object(_, Shape::Map) => {
                    let instance = self.as_builtin(iterable.value);
                    instance.and_then(|instance| self.wrapped_by(instance, self.dialect.iterable)).unwrap_or_default()
                }
                Value::Instance { class, .. } => self.iterate_instance(iterable, class),
                Value::Class(class) => Value::instance(class).into(),
                _ => self.element(iterable, None),
            };
            found.extend_through(iterable, &items);
        }
        found
    }

    fn iterate_instance(&mut self, iterable: Held, class: ClassRef) -> Values {
        let [start, advance] = self.dialect.rules.iteration_methods;
        let is_its_own = self.method(class, Key::of(start)).is_some_and(|method| !self.world.is_prelude(method.file));
        if !is_its_own {
            return self.wrapped_by(iterable.value, self.dialect.iterable).unwrap_or_default();
        }
        let mut items = Values::default();
        for iterator in self.run_operator(iterable, class, start).unwrap_or_default() {
            match iterator.value {
                Value::Instance { class, .. } if !self.world.is_prelude(class.file) => {
                    let results = self.run_operator(iterator, class, advance).unwrap_or_default();
                    items.extend(self.items_in(results));
                }
                Value::Object(_, Shape::Object) => {
                    let methods = self.member(iterator, Key::of(advance));
                    for method in methods.iter() {
                        if let Value::Function { function, .. } = method.value {
                            self.imply(SiteKind::Operator, function, iterable);
                        }
                    }
                    let results = self.results_of_any_call(&methods);
                    items.extend(self.items_in(results));
                }
                _ => items.extend(self.nested(|this| this.iterate(&[iterator]))),
            }
        }
        items
    }

    fn items_in(&mut self, results: Values) -> Values {
        match self.dialect.rules.iteration_item {
            Some(field) => self.members(&results, Key::of(field)),
            None => results,
        }
    }

    pub(super) fn awaited(&mut self, values: &[Held]) -> Values {
        let mut settled = Values::default();
        for &held in values {
            match self.wrapped_by(held.value, self.dialect.promise) {
                Some(inner) if self.dialect.rules.is_statically_typed => settled.extend_through(held, &inner),
                Some(inner) => settled.extend_through(held, &self.nested(|this| this.awaited(&inner))),
                None => settled.extend([held]),
            }
        }
        settled
    }

    pub(super) fn slice(&mut self, value: ValueId) -> Values {
        let sources = self.unfolded(value);
        self.copy_lists(&sources)
    }

    /// Lists become one new list, whose positions are not known. Other values stay as they are.
    fn copy_lists(&mut self, sources: &[Held]) -> Values {
        let copy = Value::Object(self.site(), Shape::List);
        let mut copies = Values::default();
        for &source in sources {
            if matches!(source.value, Value::Object(_, Shape::List) | Value::Structural { .. }) {
                let items = self.elements(&[source], None);
                self.store_elements(copy.firm(), None, &items);
                copies.insert(source.with(copy));
            } else {
                copies.extend(self.generalize(source));
            }
        }
        copies
    }

    /// Joining strings, collections or outside values gives another of the same kind.
    pub(super) fn combine(&mut self, operator: Binary, left: ValueId, right: ValueId) -> Values {
        let mut operands = self.concrete(left);
        if matches!(operator, Binary::Add | Binary::BitOr) {
            let rights = self.concrete(right);
            let is_text = |held: &Held| matches!(held.value, Value::Text(_));
            operands.extend(rights.into_iter().filter(|held| is_text(held) || matches!(held.value, Value::Object(..))));
        }
        let keeps_its_kind = |held: &Held| match held.value {
            Value::Text(_) | Value::Object(..) | Value::External(_) => true,
            Value::Instance { class, .. } => self.world.is_prelude(class.file),
            _ => false,
        };
        let kept: Values = operands.into_iter().filter(keeps_its_kind).collect();
        self.copy_lists(&kept)
    }
}
