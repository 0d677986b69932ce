//! Front ends: each turns one family of languages into facts, and says how its modules and
//! members are found.

mod conflicts;
mod dependencies;
mod go;
mod html;
mod java;
mod javascript;
mod markdown;
mod paths;
mod product;
mod python;
mod rust;
mod suppressions;
mod syntax;
mod template;
mod test_paths;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::{FileFacts, FileId, MemberRules, ModuleResolver, Program, Semantics, SourceFile, Table};

use dependencies::Requirement;
pub(crate) use dependencies::{may_describe_api, program_of};
pub(crate) use javascript::{exported_settings, extended_configs};
pub(crate) use product::misnamed_product_files;
pub(crate) use test_paths::{holds_only_tests, is_in_test_folder};
pub(crate) use tokens::Token;

pub(crate) trait Language: Sync {
    /// The name that rules use for it in `languages`.
    fn family(&self) -> &'static str;

    /// The `languageId` of a file that this front end reads, judged by its path.
    fn language_id(&self, path: &str) -> Option<&'static str>;

    /// The `languageId` of a script without an extension, from the program that its shebang names.
    fn language_id_of_interpreter(&self, _program: &str) -> Option<&'static str> {
        None
    }

    /// Whether linking the file takes this front end.
    fn is_needed_for(&self, file: &SourceFile) -> bool {
        file.family == self.family()
    }

    /// Whether the file's content can change how imports resolve.
    fn is_manifest(&self, _path: &str) -> bool {
        false
    }

    /// For a file that only lists dependencies, the folder of the package that it does so for.
    fn package_of_list<'a>(&self, _path: &'a str) -> Option<&'a str> {
        None
    }

    /// What a manifest, or such a list, asks for directly.
    fn requirements(&self, _path: &str, _text: &str) -> Vec<Requirement> {
        Vec::new()
    }

    /// Whether the file is named like a test. The methods after this one let [`product`] overrule that.
    fn is_test(&self, path: &str) -> bool {
        is_in_test_folder(path)
    }

    /// Whether the language's own tools keep the file out of the product, whatever imports its package.
    fn is_built_only_for_tests(&self, _path: &str) -> bool {
        false
    }

    /// Whether a framework runs the file with no import of it.
    fn is_routed(&self, _file: &SourceFile, _program: &Program) -> bool {
        false
    }

    /// Whether a file in a package of product code is still a test.
    fn holds_cases(&self, _facts: &FileFacts) -> bool {
        false
    }

    /// The specifiers of the modules that a file loads without an import of their own.
    fn implied_imports<'a>(&self, _facts: &'a FileFacts) -> Vec<&'a str> {
        Vec::new()
    }

    /// For a file that nothing imports, the folder of the code that it belongs to.
    fn home<'a>(&self, _path: &'a str) -> Option<&'a str> {
        None
    }

    /// A pure function of its arguments. A syntax error gives partial facts, not a refusal.
    fn lower(&self, path: &str, text: &str) -> Result<FileFacts, Refusal>;

    /// For a text that was lowered whole. Nothing, if comments cannot be told from what runs.
    fn tokens(&self, _path: &str, _text: &str) -> Option<Vec<Token>> {
        None
    }

    /// Adds a message to `warnings` for each manifest that it cannot read. The message starts with the path.
    fn modules<'a>(&self, workspace: Workspace<'a>, warnings: &mut Vec<String>) -> Box<dyn ModuleResolver + 'a>;

    fn member_rules(&self) -> &'static MemberRules {
        &MemberRules::NONE
    }

    /// See [`Semantics::prelude`].
    fn prelude(&self) -> FileFacts {
        crate::ir::FileBuilder::new("").finish()
    }
}

/// Why a file was not lowered at all. Users see it as the file's `reason`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Refusal(pub String);

/// All that module resolution may look at. Every part of it is covered by the build signature.
#[derive(Clone, Copy)]
pub(crate) struct Workspace<'a> {
    pub program: &'a Program,
    /// The text of each manifest, by path.
    pub manifests: &'a BTreeMap<String, String>,
}

impl<'a> Workspace<'a> {
    /// For each file, the outermost folder above it that has a manifest.
    fn outermost_projects(self) -> Table<FileId, Option<&'a str>> {
        let folders: BTreeSet<&str> =
            self.manifests.keys().map(|path| path.rsplit_once('/').map_or("", |(folder, _)| folder)).collect();
        let project = |file: &SourceFile| {
            let above = file.path.match_indices('/').map(|(slash, _)| &file.path[..slash]);
            [""].into_iter().chain(above).find_map(|folder| folders.get(folder).copied())
        };
        self.program.files.rows().iter().map(project).collect()
    }
}

/// The front ends of code mode.
pub(crate) static CODE: &[&dyn Language] =
    &[&go::Go, &java::Java, &javascript::JavaScript, &python::Python, &rust::Rust, &template::Template];

/// The front ends of prose mode.
pub(crate) static PROSE: &[&dyn Language] = &[&markdown::Markdown];

/// Whether a file is taken for a manifest only in case another extends it, as `typescript-rules.json` is.
pub(crate) fn may_be_other_data(manifest: &str) -> bool {
    let name = manifest.rsplit('/').next().unwrap_or(manifest);
    let is_known = ["package.", "tsconfig.", "jsconfig.", "lerna."].iter().any(|it| name.starts_with(it));
    (name.ends_with(".json") && !is_known) || may_describe_api(manifest)
}

/// What the linker needs for each of `languages` that the program uses.
pub(crate) fn semantics<'a>(
    languages: &[&dyn Language],
    workspace: Workspace<'a>,
    warnings: &mut Vec<String>,
) -> Vec<Semantics<'a>> {
    let files = workspace.program.files.rows();
    (languages.iter())
        .filter(|language| files.iter().any(|file| language.is_needed_for(file)))
        .map(|language| Semantics {
            family: language.family(),
            modules: language.modules(workspace, warnings),
            members: language.member_rules(),
            prelude: language.prelude(),
        })
        .collect()
}
