//! The facts of a whole repo, and references that reach across its files.

use std::collections::BTreeSet;
use std::ops::Index;

use super::*;

/// Files are sorted by path, so ids give the output order.
#[derive(Debug, Default)]
pub(crate) struct Program {
    pub files: Table<FileId, SourceFile>,
    /// The folders that hold a manifest of any language. The repo's root is the empty string.
    pub package_folders: BTreeSet<String>,
    /// In order of manifest.
    pub dependencies: Vec<Dependency>,
    /// The path and text of each file that is named like an OpenAPI description.
    pub api_descriptions: Vec<(String, String)>,
}

/// A package that a manifest asks for directly.
#[derive(Debug)]
pub(crate) struct Dependency {
    pub manifest: String,
    /// Of the package that asks.
    pub folder: String,
    pub family: &'static str,
    pub name: String,
    pub is_for_development: bool,
}

#[derive(Debug)]
pub(crate) struct SourceFile {
    /// Relative to the repo's root, with `/`.
    pub path: String,
    /// The `languageId` in artifacts: `typescript`.
    pub language_id: &'static str,
    /// The front end that lowered it: `javascript` for TypeScript too.
    pub family: &'static str,
    pub is_test: bool,
    pub facts: FileFacts,
}

impl Program {
    pub(crate) fn new<'m>(files: Table<FileId, SourceFile>, manifests: impl IntoIterator<Item = &'m String>) -> Self {
        let folder = |path: &String| path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
        Self { files, package_folders: manifests.into_iter().map(folder).collect(), ..Self::default() }
    }

    /// The nearest folder around a path that holds a manifest, or else the root.
    pub(crate) fn package_of(&self, path: &str) -> &str {
        path.rmatch_indices('/').find_map(|(end, _)| self.package_folders.get(&path[..end])).map_or("", String::as_str)
    }

    pub(crate) fn facts(&self, file: FileId) -> &FileFacts {
        &self.files[file].facts
    }
}

/// An id of one file's, with that file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct InFile<I> {
    pub file: FileId,
    pub id: I,
}

impl FileId {
    pub(crate) fn with<I>(self, id: I) -> InFile<I> {
        InFile { file: self, id }
    }
}

pub(crate) type DefinitionRef = InFile<DefinitionId>;
pub(crate) type FunctionRef = InFile<FunctionId>;
pub(crate) type ClassRef = InFile<ClassId>;
pub(crate) type VariableRef = InFile<VariableId>;

/// Lets a type with a `facts(file)` method be indexed by references into any file.
macro_rules! index_across_files {
    ($container:ty) => {
        index_across_files! {
            $container:
            DefinitionId => definitions: Definition,
            FunctionId => functions: Function,
            ClassId => classes: Class,
            VariableId => variables: Variable,
            TypeId => types: Type
        }
    };
    ($container:ty: $($id:ty => $table:ident: $row:ty),*) => {$(
        impl Index<InFile<$id>> for $container {
            type Output = $row;

            fn index(&self, at: InFile<$id>) -> &$row {
                &self.facts(at.file).$table[at.id]
            }
        }
    )*};
}
pub(crate) use index_across_files;

index_across_files!(Program);
