//! Finds the template that a name means. A repo does not state its template folders, so a name is
//! tried against each folder that looks like one, and the one nearest to the caller wins.
//! Projects that lie side by side, with no manifest above them, do not see each other's templates.

use std::cmp::Reverse;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::dialect::{PAGE_EXTENSIONS, is_among_templates, is_template_folder, split_extension};
use super::renders;
use crate::ir::*;
use crate::lang::Workspace;
use crate::lang::javascript::{Globals, Modules};
use crate::lang::paths::resolve_from;

pub(super) struct Templates<'a> {
    pub program: &'a Program,
    /// Each template under every tail of its path, with and without the extension, and the folder before that tail.
    by_name: FxHashMap<&'a str, Vec<(FileId, &'a str)>>,
    parts: FxHashMap<&'a str, Vec<FunctionRef>>,
    projects: Table<FileId, Option<&'a str>>,
    /// For the scripts in pages.
    script_modules: Option<Modules<'a>>,
    script_globals: OnceLock<Globals>,
}

impl<'a> Templates<'a> {
    pub(super) fn new(workspace: Workspace<'a>) -> Self {
        let program = workspace.program;
        let (mut by_name, mut parts) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for (file, SourceFile { path, facts, .. }) in program.files.iter() {
            let Some(template) = &facts.template else { continue };
            for &(name, function) in &template.parts {
                parts.entry(&facts.names[name]).or_default().push(file.with(function));
            }
            let starts = [0].into_iter().chain(path.match_indices('/').map(|(slash, _)| slash + 1));
            for start in starts.filter(|_| template.renderers.is_some()) {
                let (root, name) = (path[..start].trim_end_matches('/'), &path[start..]);
                let stem = split_extension(name).map(|(stem, _)| stem);
                let inner = stem.and_then(split_extension).filter(|it| PAGE_EXTENSIONS.contains(&it.1)).map(|it| it.0);
                let folder = stem.and_then(|stem| stem.strip_suffix("/index"));
                for name in [Some(name), stem, inner, folder].into_iter().flatten() {
                    by_name.entry(name).or_default().push((file, root));
                }
            }
        }
        let imports = |it: &SourceFile| it.facts.is_page_script(FunctionId::TOP_LEVEL) && !it.facts.imports.is_empty();
        let script_modules = program.files.rows().iter().any(imports).then(|| Modules::new(workspace, &mut Vec::new()));
        let projects = workspace.outermost_projects();
        Self { program, by_name, parts, projects, script_modules, script_globals: OnceLock::new() }
    }

    pub(super) fn has_pages(&self) -> bool {
        !self.by_name.is_empty()
    }

    pub(super) fn are_apart(&self, one: FileId, other: FileId) -> bool {
        self.projects[one].zip(self.projects[other]).is_some_and(|(one, other)| one != other)
    }

    /// A test's template is a stand-in, which the code under test does not run.
    pub(super) fn sees(&self, caller: FileId, file: FileId) -> bool {
        (self.program.files[caller].is_test || !self.program.files[file].is_test) && !self.are_apart(caller, file)
    }

    pub(super) fn find(&self, caller: FileId, name: &str) -> Option<FileId> {
        let source = &self.program.files[caller];
        let named =
            |name: &str| self.by_name.get(name).into_iter().flatten().copied().filter(|it| self.sees(caller, it.0));
        let beside = || named(&resolve_from(&source.path, name)?).find(|(_, root)| root.is_empty());
        let in_folder = || {
            let tail = name.trim_start_matches("../").trim_start_matches("./").trim_start_matches('/');
            let is_among = |file: FileId| is_among_templates(&self.program.files[file].path);
            let is_root = |&(file, root): &(FileId, &str)| {
                let folder = root.rsplit('/').next().unwrap_or_default();
                root.is_empty() || is_template_folder(folder) || is_among_templates(tail) || !is_among(file)
            };
            // Of two that are as near, one in a folder of templates wins over a page that merely looks like one.
            let distance = |&(file, root): &(FileId, &str)| {
                (Reverse(shared_folders(root, &source.path)), !is_among(file), root.len())
            };
            named(tail).filter(is_root).min_by_key(distance)
        };
        // Only in these dialects is a plain name relative to the template that holds it.
        let is_relative = name.starts_with('.') || matches!(source.language_id, "ejs" | "pug" | "jsp" | "freemarker");
        let found = if is_relative { beside().or_else(in_folder) } else { in_folder().or_else(beside) };
        found.map(|(file, _)| file)
    }

    /// The parts of this name in the caller's own file, or else in those nearest to it.
    pub(super) fn find_parts(&self, caller: FileId, name: &str) -> Vec<FunctionRef> {
        let path = |file: FileId| self.program.files[file].path.as_str();
        let parts = self.parts.get(name).into_iter().flatten().copied().filter(|part| self.sees(caller, part.file));
        let nearness = |part: &FunctionRef| shared_folders(path(part.file), path(caller));
        let nearest = parts.clone().map(|part| nearness(&part)).max();
        parts.filter(|part| Some(nearness(part)) == nearest).collect()
    }

    pub(super) fn part_of(&self, file: FileId, name: &str) -> Option<FunctionRef> {
        self.parts.get(name)?.iter().copied().find(|part| part.file == file)
    }

    /// Whether a page's scripts, and not its tags, use the name without declaring it.
    fn is_global_of_script(&self, page: FileId, name: &str) -> bool {
        let facts = self.program.facts(page);
        let scripts = facts.functions.iter().take_while(|&(id, _)| facts.is_page_script(id));
        let mut instructions = scripts.flat_map(|(_, function)| function.instructions.rows());
        instructions.any(|instruction| matches!(instruction.op, Op::Global(used) if facts.names[used] == *name))
    }
}

fn shared_folders(left: &str, right: &str) -> usize {
    left.split('/').zip(right.split('/')).take_while(|(left, right)| left == right).count()
}

impl ModuleResolver for Templates<'_> {
    fn resolve(&self, importer: FileId, specifier: &str) -> Located {
        let has_scripts = self.program.facts(importer).is_page_script(FunctionId::TOP_LEVEL);
        match (self.find(importer, specifier), &self.script_modules) {
            (Some(template), _) => Located::File(template),
            (None, Some(modules)) if has_scripts => modules.resolve(importer, specifier),
            _ => Located::Missing,
        }
    }

    fn shared_globals(&self, viewer: FileId, name: &str) -> Vec<VariableRef> {
        if self.is_global_of_script(viewer, name) {
            self.script_globals.get_or_init(|| Globals::new(self.program)).find(self.program, viewer, name)
        } else {
            Vec::new()
        }
    }

    fn importable_name(&self, file: FileId) -> String {
        self.program.files[file].path.clone()
    }

    /// No other package calls a page's functions.
    fn exposure(&self, _: FileId) -> Exposure {
        Exposure::Closed
    }

    fn template_links(&self, linked: &dyn Linked) -> TemplateLinks {
        renders::template_links(self, linked)
    }
}
