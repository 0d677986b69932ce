//! Functions that several files of a package declare in each other's place, one for each platform.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::*;
use crate::link::symbol::Symbol;
use crate::link::world::World;
use crate::link::{Target, Via};

pub(super) struct Variants(FxHashMap<(u32, Symbol), SmallVec<[FunctionRef; 1]>>);

fn key(world: &World<'_>, function: FunctionRef) -> Option<(u32, Symbol)> {
    let symbol = world[function.file.with(world[function].definition)].symbol;
    Some((world.package_of(function.file)?, world.key(function.file.with(symbol)).symbol))
}

impl Variants {
    pub(super) fn new(world: &World<'_>) -> Self {
        let mut groups = FxHashMap::<_, SmallVec<[FunctionRef; 1]>>::default();
        for file in world.program.files.ids().filter(|&file| world.package_of(file).is_some()) {
            let functions = world.facts(file).functions.iter();
            for (id, _) in functions.filter(|(_, function)| function.definition != DefinitionId::TOP_LEVEL) {
                let Some(key) = key(world, file.with(id)) else { continue };
                let group = groups.entry(key).or_default();
                if group.last().is_none_or(|last| last.file != file) {
                    group.push(file.with(id));
                }
            }
        }
        groups.retain(|_, group| group.len() > 1);
        Self(groups)
    }

    /// Makes the variant nearest to the caller the direct target, and the others that it can see overrides.
    pub(super) fn complete(&self, world: &World<'_>, caller: FileId, targets: &mut Vec<Target>) {
        if self.0.is_empty() {
            return;
        }
        let group_of = |target: &Target| self.0.get(&key(world, target.definition.file.with(target.function?))?);
        let is_direct = |target: &&Target| target.via == Via::Direct && target.definition.file != caller;
        let Some((&found, group)) = targets.iter().filter(is_direct).find_map(|it| Some((it, group_of(it)?))) else {
            return;
        };
        let mut visible: Vec<(u32, FunctionRef)> =
            group.iter().filter_map(|&variant| Some((world.distance(caller, variant.file)?, variant))).collect();
        visible.sort_unstable();
        match visible.first() {
            None => return,
            Some(&(_, nearest)) if nearest.file == caller => visible.truncate(1),
            Some(_) => {}
        }
        targets.retain(|target| group_of(target) != Some(group));
        targets.extend(visible.iter().enumerate().map(|(rank, &(_, variant))| Target {
            definition: variant.file.with(world[variant].definition),
            via: if rank == 0 { Via::Direct } else { Via::Override },
            function: Some(variant.id),
            ..found
        }));
    }
}
