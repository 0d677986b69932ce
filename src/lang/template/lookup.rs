//! Finds the template that a name means. A repo does not state its template folders, so a name is
//! tried against each folder that looks like one, and the one nearest to the caller wins.
//! Projects that lie side by side, with no manifest above them, do not see each other's templates.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{FAMILY, is_among_templates, is_template_folder, renders, split_extension};
use crate::ir::{FileId, Located, ModuleResolver, Program, Rendering, Table};
use crate::lang::Workspace;
use crate::lang::paths::resolve_from;

pub(super) struct Templates<'a> {
    pub program: &'a Program,
    /// Each template under every tail of its path, with and without the extension, and the folder before that tail.
    by_name: FxHashMap<&'a str, Vec<(FileId, &'a str)>>,
    projects: Table<FileId, Option<&'a str>>,
    /// The files in which a call turns escaping off for every template.
    unescaping: Vec<FileId>,
}

impl<'a> Templates<'a> {
    pub(super) fn new(workspace: Workspace<'a>) -> Self {
        let program = workspace.program;
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (file, source) in program.files.iter().filter(|(_, source)| source.family == FAMILY) {
            let path = source.path.as_str();
            for start in [0].into_iter().chain(path.match_indices('/').map(|(slash, _)| slash + 1)) {
                let (root, name) = (path[..start].trim_end_matches('/'), &path[start..]);
                let stem = split_extension(name).map(|(stem, _)| stem);
                for name in [name].into_iter().chain(stem).chain(stem.and_then(|stem| stem.strip_suffix("/index"))) {
                    by_name.entry(name).or_default().push((file, root));
                }
            }
        }
        Self {
            program,
            by_name,
            projects: workspace.outermost_projects(),
            unescaping: renders::unescaping_files(program),
        }
    }

    fn are_apart(&self, one: FileId, other: FileId) -> bool {
        self.projects[one].zip(self.projects[other]).is_some_and(|(one, other)| one != other)
    }

    pub(super) fn is_escaping_off(&self, caller: FileId) -> bool {
        let family = |file: FileId| self.program.files[file].family;
        self.unescaping.iter().any(|&file| family(file) == family(caller) && !self.are_apart(file, caller))
    }

    pub(super) fn find(&self, caller: FileId, name: &str) -> Option<FileId> {
        let source = &self.program.files[caller];
        // A test's template is a stand-in, which the code under test does not run.
        let is_visible = |&(file, _): &(FileId, &str)| {
            (source.is_test || !self.program.files[file].is_test) && !self.are_apart(caller, file)
        };
        let named = |name: &str| self.by_name.get(name).into_iter().flatten().copied().filter(is_visible);
        let beside = || named(&resolve_from(&source.path, name)?).find(|(_, root)| root.is_empty());
        let in_folder = || {
            let tail = name.trim_start_matches("../").trim_start_matches("./").trim_start_matches('/');
            let is_root = |&(file, root): &(FileId, &str)| {
                let folder = root.rsplit('/').next().unwrap_or_default();
                root.is_empty() || is_template_folder(folder) || !is_among_templates(&self.program.files[file].path)
            };
            named(tail)
                .filter(is_root)
                .min_by_key(|&(_, root)| (Reverse(shared_folders(root, &source.path)), root.len()))
        };
        // Only in these dialects is a plain name relative to the template that holds it.
        let is_relative = name.starts_with('.') || matches!(source.language_id, "ejs" | "pug");
        let found = if is_relative { beside().or_else(in_folder) } else { in_folder().or_else(beside) };
        found.map(|(file, _)| file)
    }
}

fn shared_folders(left: &str, right: &str) -> usize {
    left.split('/').zip(right.split('/')).take_while(|(left, right)| left == right).count()
}

impl ModuleResolver for Templates<'_> {
    fn resolve(&self, importer: FileId, specifier: &str) -> Located {
        self.find(importer, specifier).map_or(Located::Missing, Located::File)
    }

    fn importable_name(&self, file: FileId) -> String {
        self.program.files[file].path.clone()
    }

    fn renderings(&self, caller: FileId) -> Vec<Rendering> {
        renders::renderings(self, caller)
    }
}
