//! Packages whose names are declared across several files.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Module, Origin, World};
use crate::ir::*;
use crate::link::symbol::Symbol;

pub(super) type Declarers = SmallVec<[FileId; 1]>;

#[derive(Default)]
pub(super) struct PackageIndex {
    /// Has no row for a prelude.
    of_file: Vec<Option<u32>>,
    declarers: FxHashMap<(u32, Symbol), Declarers>,
}

impl World<'_> {
    pub(super) fn index_packages(&mut self) {
        let files = (0..self.program.files.len()).into_par_iter().map(FileId::from_index);
        let keys: Vec<Option<String>> = files.map(|file| self.dialect(file).modules.package_of(file)).collect();
        let mut index = PackageIndex::default();
        for (file, key) in self.program.files.ids().zip(keys) {
            let package = match key.map(|key| self.origin_of(self.files[file].dialect, Located::Package(key))) {
                Some(Origin::Module(Module::Package(package))) => Some(package),
                _ => None,
            };
            index.of_file.push(package);
            if let Some(package) = package {
                for &name in self.files[file].exports.keys() {
                    index.declarers.entry((package, name)).or_default().push(file);
                }
            }
        }
        self.package_index = index;
    }

    pub(in crate::link) fn package_of(&self, file: FileId) -> Option<u32> {
        self.package_index.of_file.get(file.index()).copied().flatten()
    }

    pub(in crate::link) fn distance(&self, viewer: FileId, declarer: FileId) -> Option<u32> {
        if viewer == declarer { Some(0) } else { self.dialect(declarer).modules.distance(viewer, declarer) }
    }

    /// Every file of the package that exports the name, whoever can see it.
    pub(in crate::link) fn declarers(&self, package: u32, name: Symbol) -> &[FileId] {
        self.package_index.declarers.get(&(package, name)).map_or(&[], |files| files)
    }

    pub(super) fn nearest_declarers(&self, viewer: FileId, package: u32, name: Symbol) -> Declarers {
        let visible: SmallVec<[(u32, FileId); 2]> = (self.declarers(package, name).iter())
            .filter_map(|&file| Some((self.distance(viewer, file)?, file)))
            .collect();
        let least = visible.iter().map(|&(distance, _)| distance).min();
        visible.iter().filter(|&&(distance, _)| Some(distance) == least).map(|&(_, file)| file).collect()
    }

    /// The files that a file depends on by importing a whole package other than its own.
    pub(in crate::link) fn files_run_by_import(&self, importer: FileId, package: u32) -> Vec<FileId> {
        match self.packages.get(package) {
            (dialect, Located::Package(key)) if self.package_of(importer) != Some(package) => {
                self.dialects[*dialect].modules.files_run_by_import(key)
            }
            _ => Vec::new(),
        }
    }
}
