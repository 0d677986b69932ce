//! Follows imports and exports to the variable that a name stands for.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::World;
use crate::ir::*;
use crate::link::ExternalName;
use crate::link::symbol::{Key, Symbol};

const STACK_RED_ZONE: usize = 64 * 1024;
const STACK_GROWTH: usize = 4 * 1024 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::link) enum Module {
    File(FileId),
    /// A number in the world's table of packages that have no file.
    Package(u32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::link) enum Origin {
    Variable(VariableRef),
    Module(Module),
    External(ExternalName),
    /// Not an export, but perhaps a member of the value that the module is.
    MemberOfModuleValue(FileId, InFile<Name>),
    Missing,
}

/// Usually one. A name that is imported in a `try` and defined in its handler has two.
pub(in crate::link) type Origins = SmallVec<[Origin; 1]>;

impl World<'_> {
    pub(super) fn resolve_imports(&mut self) {
        let sources = self.for_each_import(|file, _, import| {
            let specifier = &self.facts(file).names[import.specifier];
            self.origin_of(self.files[file].dialect, self.dialect(file).modules.resolve(file, specifier))
        });
        self.files.rows_mut().iter_mut().zip(sources).for_each(|(file, sources)| file.sources = sources);
        let origins = self.for_each_import(|file, id, _| Trace::run(self, file, |trace| trace.import(file.with(id))));
        self.files.rows_mut().iter_mut().zip(origins).for_each(|(file, origins)| file.origins = origins);
    }

    fn for_each_import<T: Send>(
        &self,
        visit: impl Fn(FileId, ImportId, &Import) -> T + Sync,
    ) -> Vec<Table<ImportId, T>> {
        let of_file = |file| self.facts(file).imports.iter().map(|(id, import)| visit(file, id, import)).collect();
        (0..self.program.files.len()).into_par_iter().map(FileId::from_index).map(of_file).collect()
    }

    pub(super) fn origin_of(&self, dialect: usize, located: Located) -> Origin {
        match located {
            Located::File(file) => Origin::Module(Module::File(file)),
            Located::External(name) => Origin::External(self.external.dotted(&name)),
            Located::Missing => Origin::Missing,
            Located::Package(_) | Located::Inline(..) => {
                let package = (dialect, located);
                let hash = FxBuildHasher.hash_one(&package);
                Origin::Module(Module::Package(self.packages.intern(hash, |it| *it == package, || package.clone())))
            }
        }
    }

    pub(in crate::link) fn variable_origins(&self, variable: VariableRef) -> Origins {
        let file = &self.files[variable.file];
        let Some(imports) = file.imports_of_variable.get(&variable.id) else {
            return SmallVec::from_buf([Origin::Variable(variable)]);
        };
        let imported = imports.iter().flat_map(|&import| file.origins.rows().get(import.index())).flatten().copied();
        imported.chain(self.is_also_defined(variable).then_some(Origin::Variable(variable))).collect()
    }

    fn is_also_defined(&self, variable: VariableRef) -> bool {
        let file = &self.files[variable.file];
        file.is_assigned[variable.id] || !file.type_meanings(variable.id).is_empty()
    }

    pub(in crate::link) fn member_origins(&self, viewer: FileId, module: Module, name: Key<'_>) -> Origins {
        Trace::run(self, viewer, |trace| trace.member(module, name))
    }

    /// For use once the world is complete, since the answer is kept.
    pub(in crate::link) fn origins_of_global(&self, name: InFile<Name>) -> Origins {
        let find = || self.global_origins(name.file, self.key(name));
        self.files[name.file]
            .globals
            .get(&name.id)
            .map_or_else(find, |known| Origins::from_slice(known.get_or_init(find)))
    }

    /// A name that the file does not declare comes from its package, a star import, the prelude or outside.
    pub(super) fn global_origins(&self, file: FileId, name: Key<'_>) -> Origins {
        if let Some(known) = self.files[file].nominal.globals.get(&name.symbol) {
            return known.clone();
        }
        let stars = &self.files[file].star_imports;
        let sees_stars = stars.iter().any(|&import| self.facts(file).imports[import].item == ImportItem::All);
        let mut origins = Trace::run(self, file, |trace| {
            self.package_of(file).is_some_and(|package| trace.package(package, name))
                || (sees_stars && trace.stars(file, name))
        });
        if origins.is_empty() {
            let prelude = self.dialect(file).prelude;
            match self.files[prelude].exports.get(&name.symbol) {
                Some(exports) => origins.extend(exports.iter().map(|it| Origin::Variable(prelude.with(it.variable)))),
                None if let Some(located) = self.dialect(file).modules.implicit_import(file, name.text) => {
                    origins.push(self.origin_of(self.files[file].dialect, located));
                }
                None => {
                    origins.push(Origin::External(self.external.root(name)));
                    let shared = (file != prelude).then(|| self.dialect(file).modules.shared_globals(file, name.text));
                    origins.extend(shared.into_iter().flatten().map(Origin::Variable));
                    origins.extend(self.behind_external_stars(file, name).filter(|_| sees_stars));
                }
            }
        }
        origins
    }

    fn behind_external_stars(&self, file: FileId, name: Key<'_>) -> impl Iterator<Item = Origin> {
        let file = &self.files[file];
        file.star_imports.iter().filter_map(move |&import| match file.sources[import] {
            Origin::External(package) => self.external.member(package, name).map(Origin::External),
            _ => None,
        })
    }
}

/// One search through re-exports. Each step returns whether it found anything.
struct Trace<'a> {
    world: &'a World<'a>,
    viewer: FileId,
    visited: SmallVec<[(FileId, Symbol); 8]>,
    /// Takes over when a long chain has filled `visited`.
    visited_later: FxHashSet<(FileId, Symbol)>,
    found: Origins,
}

impl<'a> Trace<'a> {
    fn run(world: &'a World<'a>, viewer: FileId, search: impl FnOnce(&mut Self) -> bool) -> Origins {
        let mut trace = Self {
            world,
            viewer,
            visited: SmallVec::new(),
            visited_later: FxHashSet::default(),
            found: Origins::new(),
        };
        search(&mut trace);
        trace.found
    }

    fn add(&mut self, origin: Origin) -> bool {
        if origin != Origin::Missing && !self.found.contains(&origin) {
            self.found.push(origin);
        }
        origin != Origin::Missing
    }

    fn is_first_visit(&mut self, place: (FileId, Symbol)) -> bool {
        if self.visited.contains(&place) {
            return false;
        }
        if self.visited.len() < self.visited.inline_size() {
            self.visited.push(place);
            return true;
        }
        self.visited_later.insert(place)
    }

    fn import(&mut self, import: InFile<ImportId>) -> bool {
        let world = self.world;
        let source = world.files[import.file].sources[import.id];
        let ImportItem::Named(name) = world.facts(import.file).imports[import.id].item else {
            return self.add(source);
        };
        let written = import.file.with(name);
        let name = world.key(written);
        let is_default = world.dialect(import.file).rules.default_export == Some(name.text);
        match source {
            Origin::Module(module) => {
                self.member(module, name)
                    || matches!(module, Module::File(file) if world.facts(file).module_value.is_some()
                        && self.add(Origin::MemberOfModuleValue(file, written)))
            }
            Origin::External(package) if !is_default => {
                self.add(world.external.member(package, name).map_or(source, Origin::External))
            }
            _ => self.add(source),
        }
    }

    fn member(&mut self, module: Module, name: Key<'_>) -> bool {
        let world = self.world;
        let file = match module {
            Module::File(file) => file,
            Module::Package(package) => {
                let (dialect, located) = world.packages.get(package);
                return self.package(package, name) || self.submodule(*dialect, located, name);
            }
        };
        if self.export(file, name, |_| true) || self.submodule(world.files[file].dialect, &Located::File(file), name) {
            return true;
        }
        if world.dialect(file).rules.default_export == Some(name.text) {
            return self.add(Origin::Module(module));
        }
        world.behind_external_stars(file, name).filter(|&origin| self.add(origin)).count() > 0
    }

    fn package(&mut self, package: u32, name: Key<'_>) -> bool {
        if let (_, Located::Inline(file, prefix)) = self.world.packages.get(package) {
            return self.inline_member(*file, prefix, name);
        }
        let declarers = self.world.nearest_declarers(self.viewer, package, name.symbol);
        declarers.into_iter().filter(|&file| self.export(file, name, |_| true)).count() > 0
    }

    /// The modules in one file share its star imports.
    fn inline_member(&mut self, file: FileId, prefix: &str, name: Key<'_>) -> bool {
        let qualified = format!("{prefix}{}", name.text);
        let qualified = Key::of(&qualified);
        if self.world.files[file].exports.contains_key(&qualified.symbol) {
            return self.export(file, qualified, |_| true);
        }
        self.is_first_visit((file, qualified.symbol))
            && stacker::maybe_grow(STACK_RED_ZONE, STACK_GROWTH, || self.stars(file, name))
    }

    fn submodule(&mut self, dialect: usize, package: &Located, name: Key<'_>) -> bool {
        let located = self.world.dialects[dialect].modules.submodule(package, name.text);
        located.is_some_and(|located| self.add(self.world.origin_of(dialect, located)))
    }

    fn export(&mut self, file: FileId, name: Key<'_>, is_visible: impl Fn(Visibility) -> bool) -> bool {
        if !self.is_first_visit((file, name.symbol)) {
            return false;
        }
        stacker::maybe_grow(STACK_RED_ZONE, STACK_GROWTH, || match self.world.files[file].exports.get(&name.symbol) {
            Some(exports) => {
                let visible = exports.iter().filter(|export| is_visible(export.visibility));
                visible.filter(|export| self.variable(file.with(export.variable))).count() > 0
            }
            None => self.stars(file, name),
        })
    }

    /// A later star import hides an earlier one.
    fn stars(&mut self, file: FileId, name: Key<'_>) -> bool {
        let (viewer, modules, file) = (file, self.world.dialect(file).modules, &self.world.files[file]);
        let is_passed_on =
            |visibility| matches!(visibility, Visibility::Public | Visibility::Restricted | Visibility::Incidental);
        file.star_imports.iter().rev().any(|&import| match file.sources[import] {
            Origin::Module(Module::File(source)) => {
                self.export(source, name, |it| is_passed_on(it) || modules.sees_private_names(viewer, source))
            }
            Origin::Module(Module::Package(package)) => self.package(package, name),
            _ => false,
        })
    }

    fn variable(&mut self, variable: VariableRef) -> bool {
        let Some(imports) = self.world.files[variable.file].imports_of_variable.get(&variable.id) else {
            return self.add(Origin::Variable(variable));
        };
        let is_imported = imports.iter().filter(|&&import| self.import(variable.file.with(import))).count() > 0;
        (self.world.is_also_defined(variable) && self.add(Origin::Variable(variable))) || is_imported
    }
}
