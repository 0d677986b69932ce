//! The strongly connected components of the imports: of the static ones, and then with each later kind added.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashMap;

use super::baseline::Baseline;
use super::dependencies::Dependency;
use super::{Cycle, ModuleImport};
use crate::graph::{ImportKind, components};

pub(super) fn find(dependencies: &[Dependency<'_>], baseline: &Baseline) -> Vec<Cycle> {
    let mut imports: Vec<&Dependency<'_>> =
        dependencies.iter().filter(|it| it.from != it.to && !it.is_of_parent).collect();
    imports.sort_by_key(|it| (it.from, it.to, it.kind, it.file, it.line));
    imports.dedup_by_key(|it| (it.from, it.to));
    let modules = Vec::from_iter(imports.iter().flat_map(|it| [it.from, it.to]).collect::<BTreeSet<&str>>());
    let number = |module: &str| modules.partition_point(|&known| known < module);
    let mut cycles: Vec<Cycle> = Vec::new();
    for kind in [ImportKind::Static, ImportKind::Deferred, ImportKind::TypeOnly] {
        let counted = || imports.iter().filter(move |it| it.kind <= kind);
        let edges: Vec<(u32, u32)> = counted().map(|it| (number(it.from) as u32, number(it.to) as u32)).collect();
        let mut groups = components(modules.len(), &edges);
        groups.iter_mut().for_each(|group| group.sort_unstable());
        groups.sort_unstable();
        let mut group_of = vec![0; modules.len()];
        groups.iter().enumerate().for_each(|(at, group)| group.iter().for_each(|&module| group_of[module] = at));
        let mut inside = vec![Vec::new(); groups.len()];
        for (import, &(from, to)) in counted().zip(&edges) {
            if group_of[from as usize] == group_of[to as usize] {
                inside[group_of[from as usize]].push(*import);
            }
        }
        for (group, inside) in groups.iter().zip(inside).filter(|(group, _)| group.len() > 1) {
            let members: Vec<String> = group.iter().map(|&module| modules[module].to_owned()).collect();
            if cycles.iter().all(|cycle| cycle.members != members) {
                cycles.push(cycle(kind, members, inside.into_iter().map(Dependency::import).collect(), baseline));
            }
        }
    }
    cycles
}

fn cycle(kind: ImportKind, members: Vec<String>, imports: Vec<ModuleImport>, baseline: &Baseline) -> Cycle {
    let is_new = |import: &ModuleImport| !baseline.has_on_cycle(import, kind);
    let first = imports.iter().min_by_key(|import| (!is_new(import), import.kind != kind));
    let example = first.map(|first| way_round(first, &imports)).unwrap_or_default();
    Cycle { kind, members, example, is_new: imports.iter().any(is_new), imports }
}

/// `imports` are in order of importer.
fn way_round(first: &ModuleImport, imports: &[ModuleImport]) -> Vec<ModuleImport> {
    let mut reached_by = FxHashMap::from_iter([(first.to.as_str(), first)]);
    let mut waiting = VecDeque::from([first.to.as_str()]);
    while let Some(module) = waiting.pop_front() {
        let own = &imports[imports.partition_point(|import| import.from.as_str() < module)..];
        for import in own.iter().take_while(|import| import.from == module) {
            reached_by.entry(import.to.as_str()).or_insert_with(|| {
                waiting.push_back(import.to.as_str());
                import
            });
        }
    }
    let last = reached_by.get(first.from.as_str()).copied();
    let back = std::iter::successors(last, |import| {
        reached_by.get(import.from.as_str()).copied().filter(|_| import.from != first.from)
    });
    let mut way: Vec<ModuleImport> = back.cloned().collect();
    way.reverse();
    way
}
