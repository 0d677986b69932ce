//! Dispatch where methods are overloaded, so that only one with the same parameters overrides another.

use super::Dispatch;
use crate::ir::*;
use crate::link::cells::Cell;
use crate::link::evaluate::Evaluator;
use crate::link::symbol::{Key, Symbol};
use crate::link::value::Value;
use crate::link::{Target, Via};

impl Dispatch<'_> {
    /// Adds what dispatch may reach to the methods that a call names.
    pub(in crate::link) fn add_overriders(
        &self,
        evaluator: &mut Evaluator<'_>,
        (object, name): (ValueId, Key<'_>),
        targets: &mut Vec<Target>,
    ) {
        let world = evaluator.world;
        if targets.is_empty() || !self.is_dispatched(evaluator.function.file, name) {
            return;
        }
        let receivers = evaluator.concrete(object);
        let is_typed = receivers.iter().any(|held| !held.has_flowed);
        let mut overrides = Vec::new();
        for target in targets.iter_mut().filter(|target| target.via != Via::Constructor) {
            let Some(method) = target.function.map(|function| target.definition.file.with(function)) else { continue };
            let mut is_declared = false;
            for receiver in receivers.iter() {
                let (Value::Instance { class, .. } | Value::Class(class) | Value::Super(class)) = receiver.value else {
                    continue;
                };
                if !self.offers(class, name.symbol, method) {
                    continue;
                }
                is_declared |= !receiver.has_flowed;
                if matches!(receiver.value, Value::Instance { is_exact: false, .. }) && !world[method].is_private {
                    let find = || self.find_overriders(class, name.symbol, method);
                    overrides.extend_from_slice(self.overriders.get_or((class, method), find));
                }
            }
            // It was reached through a value that flowed in behind the declared type.
            if is_typed && !is_declared {
                target.via = Via::Override;
            }
        }
        overrides.sort_unstable();
        overrides.dedup();
        let known = targets.len();
        for function in overrides {
            let definition = function.file.with(world[function].definition);
            if !targets[..known].iter().any(|known| known.definition == definition) {
                targets.push(Target {
                    definition,
                    via: Via::Override,
                    function: Some(function.id),
                    binding: Default::default(),
                });
            }
        }
    }

    fn is_dispatched(&self, file: FileId, name: Key<'_>) -> bool {
        // What a front end makes up, such as a constructor, has a name that no code could write.
        !self.world.dialect(file).rules.constructors.contains(&name.text) && !name.text.starts_with('<')
    }

    fn offers(&self, class: ClassRef, name: Symbol, method: FunctionRef) -> bool {
        let root = self.world.dialect(class.file).nominal.as_ref().map(|nominal| nominal.root);
        let mut lineage = std::iter::once(class).chain(self.ancestors(class)).chain(root);
        lineage
            .any(|declarer| declarer.file == method.file && self.world.overloads(declarer, name).any(|it| it == method))
    }

    pub(super) fn find_overriders(&self, class: ClassRef, name: Symbol, method: FunctionRef) -> Vec<FunctionRef> {
        let world = self.world;
        let Receiver::Instance(declarer) = world[method].receiver else { return Vec::new() };
        let nearest = |&descendant: &ClassRef| {
            let lineage = std::iter::once(descendant).chain(self.ancestors(descendant));
            lineage.flat_map(|it| world.overloads(it, name)).find(|&it| it == method || world.replaces(it, method))
        };
        let mut found: Vec<FunctionRef> =
            self.hierarchy.descendants.get(&class).into_iter().flatten().filter_map(nearest).collect();
        if world.is_call_signature(method) {
            found.extend(self.functions_in(Cell::Implementations(method.file.with(declarer), Symbol::ALL)));
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The nearest method with the same parameters on each line of ancestry.
    pub(in crate::link) fn replaced_by(&self, class: ClassRef, name: Key<'_>, method: FunctionRef) -> Vec<FunctionRef> {
        let world = self.world;
        let mut found: Vec<(ClassRef, FunctionRef)> = Vec::new();
        let is_virtual = self.is_dispatched(class.file, name) && world[method].receiver != Receiver::None;
        for ancestor in self.ancestors(class).filter(|_| is_virtual) {
            let replaced =
                world.overloads(ancestor, name.symbol).find(|&it| !world[it].is_private && world.replaces(method, it));
            if replaced.is_some() && !found.iter().any(|nearer| self.ancestors(nearer.0).any(|it| it == ancestor)) {
                found.extend(replaced.map(|replaced| (ancestor, replaced)));
            }
        }
        found.into_iter().map(|(_, replaced)| replaced).collect()
    }
}
