//! What the repo's code leaves for other code to find by name: dotted paths in settings, and fields of outside objects.

use rustc_hash::FxHashMap;

use super::{Component, Origin, World};
use crate::ir::*;
use crate::link::symbol::Symbol;

pub(super) type SettingPaths = FxHashMap<Symbol, Vec<InFile<Name>>>;

impl World<'_> {
    pub(in crate::link) fn module_named(&self, importer: FileId, name: &str) -> Origin {
        if !is_dotted_path(name) {
            return Origin::Missing;
        }
        self.origin_of(self.files[importer].dialect, self.dialect(importer).modules.resolve(importer, name))
    }

    /// The dotted paths in the top-level statements that assign a name in capitals.
    pub(in crate::link) fn paths_in_setting(&self, name: Symbol) -> &[InFile<Name>] {
        self.setting_paths.get_or_init(|| self.find_setting_paths()).get(&name).map_or(&[], Vec::as_slice)
    }

    fn find_setting_paths(&self) -> SettingPaths {
        let mut found = SettingPaths::default();
        let imports_by_path = |file| self.dialect(file).rules.intrinsics.iter().any(|it| it.1 == Intrinsic::Import);
        for file in self.program.files.ids().filter(|&file| !self.is_test(file) && imports_by_path(file)) {
            let (facts, mut paths) = (self.facts(file), Vec::new());
            for instruction in facts.functions[FunctionId::TOP_LEVEL].instructions.rows() {
                let assigned = match instruction.op {
                    Op::Constant(Constant::String(text)) => {
                        let path = &facts.names[text];
                        paths.extend((path.contains(['.', ':']) && is_dotted_path(path)).then_some(file.with(text)));
                        continue;
                    }
                    Op::Store { variable, .. } | Op::Copy { variable, .. } => facts.variables[variable].name,
                    Op::WriteField { name, .. } => Some(name),
                    _ => continue,
                };
                let Some(name) = assigned.map(|name| self.key(file.with(name))) else { continue };
                if !paths.is_empty() && !name.text.contains(char::is_lowercase) {
                    found.entry(name.symbol).or_default().extend(&paths);
                }
                paths.clear();
            }
        }
        found
    }

    pub(super) fn find_outside_writers(&self) -> FxHashMap<(Component, Symbol), FileId> {
        let mut writers = FxHashMap::default();
        let is_untyped = |file| !self.dialect(file).rules.is_statically_typed && self.dialect(file).nominal.is_none();
        for file in self.program.files.ids().filter(|&file| !self.is_test(file) && is_untyped(file)) {
            let names = self.files[file].outside_writes.iter();
            names.for_each(|&name| _ = writers.entry((self.component(file), name)).or_insert(file));
        }
        writers
    }

    /// One file among those which may assign a field of this name to an outside object. It owns the field's cell.
    pub(in crate::link) fn writer_of_outside_field(&self, viewer: FileId, name: Symbol) -> Option<FileId> {
        self.outside_writers.get(&(self.component(viewer), name)).copied()
    }
}

fn is_dotted_path(text: &str) -> bool {
    text.split(['.', ':']).all(|part| !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || it == '_'))
}
