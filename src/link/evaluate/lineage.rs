//! Puts a class's ancestors in the order in which members are looked up.

use std::collections::VecDeque;

use super::Evaluator;
use crate::ir::*;
use crate::link::cells::{Cell, Cells, Effects};
use crate::link::environment::Environment;
use crate::link::limits::MAX_ANCESTORS;
use crate::link::value::{Value, Values};
use crate::link::world::World;

impl<'a> Evaluator<'a> {
    pub(super) fn define_class(&mut self, class: ClassRef, bases: &[ValueId]) -> Values {
        let mut found = Vec::new();
        for &base in bases {
            let values = self.concrete(base);
            found.extend(values.iter().filter_map(|held| match held.value {
                // Every class ends in the root class, so naming it must not move it forward.
                Value::Class(base) => (Some(base) != self.dialect.object && base != class).then_some(held.value),
                Value::External(_) => Some(held.value),
                Value::Function { function, .. } => self.dialect.rules.prototype.map(|_| Value::Constructed(function)),
                _ => None,
            }));
        }
        // Bases only grow, or ancestors might never settle. One that is derived from its own heir has no end.
        let known = self.cells.get(Cell::Bases(class));
        let is_outside = |value: &Value| matches!(value, Value::External(_));
        let is_full = known.iter().filter(|held| is_outside(&held.value)).count() >= MAX_ANCESTORS;
        let bases = found.into_iter().filter(|base| !(is_full && is_outside(base))).map(Value::firm);
        let bases: Values = bases.chain(known.iter().copied()).collect();
        if bases.len() > known.len() {
            self.replace(Cell::Bases(class), bases);
        }
        Value::Class(class).into()
    }

    pub(in crate::link) fn linearize(
        world: &'a World<'a>,
        cells: &'a Cells,
        class: ClassRef,
        may_reorder: bool,
    ) -> Effects {
        let mut evaluator = Self::new(world, cells, class.file.with(FunctionId::TOP_LEVEL));
        let is_open = world[class].role == ClassRole::Open;
        let mut lineage = if is_open { evaluator.inherited_types(class) } else { evaluator.embedded_types(class) };
        let known = cells.get(Cell::Lineage(class));
        lineage.merge(known, false);
        let lineage = &lineage[..lineage.len().min(MAX_ANCESTORS)];
        if may_reorder || lineage.len() > known.len() {
            evaluator.replace(Cell::Lineage(class), Values::copy_of(lineage));
        }
        evaluator.into_effects()
    }

    fn inherited_types(&mut self, class: ClassRef) -> Values {
        let bases = self.read(Cell::Bases(class));
        let mut chains: Vec<VecDeque<Value>> = bases.iter().map(|base| self.chain(base.value, class)).collect();
        let inherited = match &mut chains[..] {
            [only] => std::mem::take(only).into(),
            _ => {
                chains.push(chains.iter().filter_map(|chain| chain.front().copied()).collect());
                merge(chains)
            }
        };
        let mut lineage: Values = inherited.into_iter().map(Value::firm).collect();
        for supertype in self.supertypes(class) {
            lineage.extend(self.chain(supertype, class).into_iter().map(Value::firm));
        }
        lineage
    }

    fn supertypes(&mut self, class: ClassRef) -> Vec<Value> {
        let (world, rules) = (self.world, self.dialect.rules);
        // An interface has all the members of an outside type that it extends. A class declares those that it implements.
        let takes_outside = rules.prototype.is_some()
            && world[class].definition.is_some_and(|it| world[class.file.with(it)].kind == DefinitionKind::Type);
        let types = world[class].supertypes.iter();
        let instances = types.flat_map(|&ty| self.values_of_type(class.file.with(ty), Environment::EMPTY));
        let classes = instances.filter_map(|held| match held.value {
            Value::Instance { class, .. } => Some(Value::Class(class)),
            Value::External(instance) if takes_outside => world.external.parent(instance).map(Value::External),
            _ => None,
        });
        classes.collect()
    }

    /// A base and its ancestors. In a cycle the heir is among those, and is left out.
    fn chain(&mut self, base: Value, heir: ClassRef) -> VecDeque<Value> {
        let mut chain = VecDeque::from([base]);
        if let Value::Class(base) = base {
            chain.extend(self.lineage(base).iter().map(|held| held.value));
        }
        chain.retain(|&ancestor| ancestor != Value::Class(heir));
        chain
    }
}

/// C3 linearization: takes the first head that is in no chain's tail. Where the chains contradict
/// each other, the first one wins.
fn merge(mut chains: Vec<VecDeque<Value>>) -> Vec<Value> {
    let mut merged = Vec::new();
    loop {
        let mut heads = chains.iter().filter_map(|chain| chain.front().copied());
        let Some(first) = heads.clone().next() else { return merged };
        let is_free = |head: &Value| chains.iter().all(|chain| chain.iter().skip(1).all(|later| later != head));
        let next = heads.find(is_free).unwrap_or(first);
        merged.push(next);
        chains.iter_mut().for_each(|chain| chain.retain(|&ancestor| ancestor != next));
    }
}
