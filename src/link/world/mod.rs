//! What is known about the program before anything is evaluated.

mod components;
mod dialect;
mod file;
mod literals;
mod modules;
mod nominal;
mod packages;
mod settings;

use std::ops::Index;
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::environment::Environments;
use super::evaluate::Extensions;
use super::evaluate::KnownTypes;
use super::external::GrowingNames;
use super::interner::Interner;
use super::symbol::{Key, Symbol};
use super::{ExternalName, Segment};
use crate::ir::*;

pub(super) use components::Component;
pub(super) use dialect::Dialect;
pub(super) use file::{File, MemberEntry, Side};
pub(super) use modules::{Module, Origin, Origins};
pub(super) use nominal::Nominal;

pub(super) struct World<'a> {
    pub program: &'a Program,
    /// The program's files, then one prelude for each dialect.
    pub files: Table<FileId, File<'a>>,
    pub external: GrowingNames,
    pub environments: Environments,
    pub known_types: KnownTypes,
    pub extensions: Extensions,
    /// The outside names that each dialect's prelude declares.
    declared_outside: FxHashMap<(usize, ExternalName), VariableRef>,
    package_index: packages::PackageIndex,
    components: Table<FileId, Component>,
    setting_paths: OnceLock<settings::SettingPaths>,
    outside_writers: FxHashMap<(Component, Symbol), FileId>,
    dialects: Vec<Dialect<'a>>,
    packages: Interner<(usize, Located)>,
}

impl<'a> World<'a> {
    pub(super) fn new(program: &'a Program, semantics: &'a [Semantics<'a>]) -> Self {
        let dialect_of = |source: &SourceFile| {
            semantics.iter().position(|language| language.family == source.family).expect("every family has semantics")
        };
        let mut files: Vec<File<'a>> =
            program.files.rows().par_iter().map(|source| File::new(&source.facts, dialect_of(source))).collect();
        files.extend(semantics.iter().enumerate().map(|(dialect, language)| File::new(&language.prelude, dialect)));
        let external = GrowingNames::default();
        let dialects = (semantics.iter().zip(program.files.len()..))
            .map(|(language, prelude)| Dialect::new(language, FileId::from_index(prelude), &files[prelude], &external))
            .collect();
        let mut world = Self {
            program,
            known_types: KnownTypes::new(files.len()),
            files: files.into(),
            external,
            environments: Environments::default(),
            extensions: Extensions::default(),
            declared_outside: FxHashMap::default(),
            package_index: packages::PackageIndex::default(),
            components: Table::default(),
            setting_paths: OnceLock::new(),
            outside_writers: FxHashMap::default(),
            dialects,
            packages: Interner::default(),
        };
        world.index_packages();
        world.resolve_imports();
        world.index_nominal_types();
        world.components = world.find_components();
        world.outside_writers = world.find_outside_writers();
        world.extensions = Extensions::find(&world);
        world
    }

    pub(super) fn facts(&self, file: FileId) -> &'a FileFacts {
        self.files[file].facts
    }

    pub(super) fn dialect(&self, file: FileId) -> &Dialect<'a> {
        &self.dialects[self.files[file].dialect]
    }

    pub(super) fn is_prelude(&self, file: FileId) -> bool {
        file.index() >= self.program.files.len()
    }

    pub(super) fn is_test(&self, file: FileId) -> bool {
        self.program.files.rows().get(file.index()).is_some_and(|source| source.is_test)
    }

    pub(super) fn has_computed_default(&self, function: FunctionRef, parameter: u32) -> bool {
        self.files[function.file].computed_defaults.contains(&(function.id, parameter))
    }

    pub(super) fn key(&self, name: InFile<Name>) -> Key<'a> {
        let file = &self.files[name.file];
        Key { symbol: file.symbols[name.id], text: &file.facts.names[name.id] }
    }

    pub(super) fn member_entry(&self, class: ClassRef, name: Symbol) -> Option<&MemberEntry> {
        self.files[class.file].members.get(&(class.id, name))
    }

    /// What rules call a class of a prelude's: `Array`.
    pub(super) fn name_of_builtin_class(&self, class: ClassRef) -> Option<ExternalName> {
        let definition = class.file.with(self[class].definition?);
        *self.builtin_name(definition).get_or_init(|| Some(self.external.dotted(self.name_of(definition).text)))
    }

    /// What rules call a function of a prelude's: `sorted`, `Array.from`, `Array().push`.
    pub(super) fn name_of_builtin_function(&self, function: FunctionRef) -> Option<ExternalName> {
        let definition = function.file.with(self[function].definition);
        let make = || self.make_name_of_builtin_function(function, definition);
        // Code without a chunk of its own shares its definition with what is around it.
        let has_own_chunk = matches!(self[definition].kind, DefinitionKind::Function | DefinitionKind::Method);
        if has_own_chunk { *self.builtin_name(definition).get_or_init(make) } else { make() }
    }

    fn builtin_name(&self, definition: DefinitionRef) -> &OnceLock<Option<ExternalName>> {
        &self.dialect(definition.file).builtin_names[definition.id]
    }

    fn make_name_of_builtin_function(&self, function: FunctionRef, definition: DefinitionRef) -> Option<ExternalName> {
        let Some(parent) = self[definition].parent.filter(|&parent| parent != DefinitionId::TOP_LEVEL) else {
            return Some(self.external.root(self.name_of(definition)));
        };
        let mut owner = self.external.dotted(self.name_of(function.file.with(parent)).text);
        if matches!(self[function].receiver, Receiver::Instance(_)) {
            owner = self.external.child(owner, Segment::Call)?;
        }
        self.external.member(owner, self.name_of(definition))
    }

    /// Its name with those of what encloses it.
    pub(super) fn symbol_of(&self, definition: DefinitionRef) -> Symbol {
        self.files[definition.file].symbols[self[definition].symbol]
    }

    pub(super) fn symbol_of_package(&self, package: u32) -> Symbol {
        match &self.packages.get(package).1 {
            Located::Package(key) => Symbol::of(key),
            Located::Inline(file, prefix) => Symbol::of(prefix).then(Symbol::index(file.0 as i32)),
            _ => Symbol::ALL,
        }
    }

    pub(super) fn name_of(&self, definition: DefinitionRef) -> Key<'a> {
        self.key(definition.file.with(self[definition].name))
    }
}

index_across_files!(World<'_>);
