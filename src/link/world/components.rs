//! Which files have to do with each other. Guesses by name or by shape never leave such a group.

use rustc_hash::FxHashMap;

use super::{Module, Origin, World};
use crate::ir::*;

/// Files that imports, packages and folders connect, in either direction. It is named by one of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::link) struct Component(FileId);

impl Component {
    pub(in crate::link) fn file(self) -> FileId {
        self.0
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Group<'a> {
    Folder(&'a str),
    Package(u32),
}

impl World<'_> {
    /// Comes after imports are resolved.
    pub(super) fn find_components(&self) -> Table<FileId, Component> {
        let mut leaders: Table<FileId, FileId> = self.files.ids().collect();
        let mut first_members = FxHashMap::default();
        for (file, source) in self.program.files.iter() {
            let tables = &self.files[file];
            let mut first_of = |group| *first_members.entry((tables.dialect, group)).or_insert(file);
            let folder = source.path.rsplit_once('/').map_or("", |(folder, _)| folder);
            unite(&mut leaders, file, first_of(Group::Folder(folder)));
            let own_package = self.package_of(file).map(|package| Origin::Module(Module::Package(package)));
            for &origin in
                tables.sources.rows().iter().chain(tables.origins.rows().iter().flatten()).chain(&own_package)
            {
                let other = match origin {
                    Origin::Variable(variable) => variable.file,
                    Origin::Module(Module::File(other)) | Origin::MemberOfModuleValue(other, _) => other,
                    Origin::Module(Module::Package(package)) => first_of(Group::Package(package)),
                    Origin::External(_) | Origin::Missing => continue,
                };
                if !self.is_prelude(other) {
                    unite(&mut leaders, file, other);
                }
            }
        }
        self.files.ids().map(|file| Component(leader(&mut leaders, file))).collect()
    }

    pub(in crate::link) fn component(&self, file: FileId) -> Component {
        self.components[file]
    }

    /// Whether `viewer` may mean what `file` declares. Everything may mean a prelude's declarations.
    pub(in crate::link) fn is_within_reach(&self, viewer: FileId, file: FileId) -> bool {
        self.is_prelude(file) || self.components[viewer] == self.components[file]
    }
}

fn unite(leaders: &mut Table<FileId, FileId>, one: FileId, other: FileId) {
    let (one, other) = (leader(leaders, one), leader(leaders, other));
    leaders[one.max(other)] = one.min(other);
}

fn leader(leaders: &mut Table<FileId, FileId>, mut file: FileId) -> FileId {
    while leaders[file] != file {
        leaders[file] = leaders[leaders[file]];
        file = leaders[file];
    }
    file
}
