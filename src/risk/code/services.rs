//! Which files run in one program, and so share events, globals of the runtime and a database.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::link::{Links, Status};
use crate::risk::disjoint_sets::DisjointSets;
use crate::risk::graph::ServiceId;

/// A package is a folder with a manifest. Those of one language that use each other's code are one service.
pub(super) fn services(program: &Program, links: &Links) -> Table<FileId, ServiceId> {
    let mut numbers = FxHashMap::default();
    let mut number = |file: &SourceFile| {
        let next = ServiceId::from_index(numbers.len());
        *numbers.entry((program.package_of(&file.path), file.family)).or_insert(next)
    };
    let packages: Table<FileId, ServiceId> = program.files.rows().iter().map(&mut number).collect();
    let uses = |file: FileId| {
        let references = links.files[file].references.iter().filter(|it| it.status == Status::Resolved);
        let used = references.filter_map(|reference| Some(reference.to?.file));
        let is_apart = |&used: &FileId| {
            packages[used] != packages[file] && program.files[used].family == program.files[file].family
        };
        // Templates run in the program that renders them.
        let renderings = links.files[file].functions.rows().iter().flat_map(|function| &function.renderings);
        let templates = renderings.flat_map(|rendering| &rendering.templates).map(|template| template.file);
        used.filter(is_apart).chain(templates).map(|used| (packages[file], packages[used])).collect::<Vec<_>>()
    };
    let product =
        (0..program.files.len()).into_par_iter().map(FileId::from_index).filter(|&it| !program.files[it].is_test);
    let mut services = DisjointSets::new(numbers.len());
    product.flat_map_iter(uses).collect::<Vec<_>>().into_iter().for_each(|(user, used)| services.unite(user, used));
    packages.rows().iter().map(|&package| services.leader(package)).collect()
}
