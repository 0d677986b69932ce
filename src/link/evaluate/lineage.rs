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
        self.replace(Cell::Bases(class), Values::in_order(found));
        Value::Class(class).into()
    }

    pub(in crate::link) fn linearize(world: &'a World<'a>, cells: &'a Cells, class: ClassRef) -> Effects {
        let mut evaluator = Self::new(world, cells, class.file.with(FunctionId::TOP_LEVEL));
        if world[class].role != ClassRole::Open {
            let lineage = evaluator.embedded_types(class);
            evaluator.replace(Cell::Lineage(class), lineage);
            return evaluator.into_effects();
        }
        let bases: Vec<Value> = evaluator.read(Cell::Bases(class)).iter().map(|held| held.value).collect();
        let mut chains: Vec<VecDeque<Value>> = bases.iter().map(|&base| evaluator.chain(base, class)).collect();
        let mut lineage = match &mut chains[..] {
            [only] => std::mem::take(only).into(),
            _ => {
                chains.push(chains.iter().filter_map(|chain| chain.front().copied()).collect());
                merge(chains)
            }
        };
        for supertype in evaluator.supertypes(class) {
            let unseen: Vec<Value> =
                evaluator.chain(supertype, class).into_iter().filter(|it| !lineage.contains(it)).collect();
            lineage.extend(unseen);
        }
        lineage.truncate(MAX_ANCESTORS);
        evaluator.replace(Cell::Lineage(class), Values::in_order(lineage));
        evaluator.into_effects()
    }

    fn supertypes(&mut self, class: ClassRef) -> Vec<Value> {
        let types = self.world[class].supertypes.iter();
        let instances = types.flat_map(|&ty| self.values_of_type(class.file.with(ty), Environment::EMPTY));
        let classes = instances.filter_map(|held| match held.value {
            Value::Instance { class, .. } => Some(Value::Class(class)),
            _ => None,
        });
        classes.collect()
    }

    /// A base and its ancestors, or nothing if inheriting from it would make a cycle.
    fn chain(&mut self, base: Value, heir: ClassRef) -> VecDeque<Value> {
        let mut chain = VecDeque::from([base]);
        if let Value::Class(base) = base {
            chain.extend(self.lineage(base).iter().map(|held| held.value));
        }
        if chain.contains(&Value::Class(heir)) { VecDeque::new() } else { chain }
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
