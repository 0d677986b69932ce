//! Finds the product code among the files that are named like tests.
//!
//! A name is only a guess. A file is product code when a framework routes to it, or when product code imports it,
//! however indirectly. That depends on other files, so it is worked out in every build and never cached.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::test_paths::is_test_tooling;
use super::{Language, Workspace};
use crate::ir::*;

/// The files that are marked as tests and are none. A file that could not be read has empty facts.
pub(crate) fn misnamed_product_files(languages: &[&dyn Language], workspace: Workspace<'_>) -> Vec<FileId> {
    let program = workspace.program;
    let named = program.files.iter().filter(|(_, source)| source.is_test);
    let (mut found, mut candidates) = (Vec::new(), FxHashMap::<&str, Vec<FileId>>::default());
    named.for_each(|(file, source)| candidates.entry(source.family).or_default().push(file));
    for &language in languages {
        if let Some(files) = candidates.get_mut(language.family()) {
            files.retain(|&file| !language.is_built_only_for_tests(&program.files[file].path));
            found.extend(Search::new(language, workspace, files).into_iter().flat_map(|search| search.run(files)));
        }
    }

    let homes: FxHashSet<&str> = found.iter().map(|&file| folder_of(&program.files[file].path)).collect();
    for language in languages {
        let is_at_home =
            |file: &&FileId| language.home(&program.files[**file].path).is_some_and(|it| homes.contains(it));
        found.extend(candidates.get(language.family()).into_iter().flatten().filter(is_at_home));
    }
    found
}

/// Follows the imports of one language.
struct Search<'a> {
    language: &'a dyn Language,
    program: &'a Program,
    modules: Box<dyn ModuleResolver + 'a>,
    /// The files that only an import can make product code: the candidates, and the tooling around tests.
    unproven: FxHashSet<FileId>,
    /// Those of them that are in a package of several files, by its key.
    by_package: FxHashMap<String, Vec<FileId>>,
    /// The same by folder, with the unread files, whose package is not known.
    by_folder: FxHashMap<&'a str, Vec<FileId>>,
}

impl<'a> Search<'a> {
    fn new(language: &'a dyn Language, workspace: Workspace<'a>, candidates: &[FileId]) -> Option<Self> {
        candidates.first()?;
        let program = workspace.program;
        let modules = language.modules(workspace, &mut Vec::new());
        let is_tooling = |source: &SourceFile| !source.is_test && is_test_tooling(&source.path);
        let tooling =
            program.files.iter().filter(|(_, source)| source.family == language.family() && is_tooling(source));
        let unproven: FxHashSet<FileId> = tooling.map(|(file, _)| file).chain(candidates.iter().copied()).collect();
        let (mut by_package, mut by_folder) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for &file in &unproven {
            if let Some(package) = modules.package_of(file) {
                by_package.entry(package).or_default().push(file);
                by_folder.entry(folder_of(&program.files[file].path)).or_default().push(file);
            }
        }
        Some(Self { language, program, modules, unproven, by_package, by_folder })
    }

    fn run(&self, candidates: &[FileId]) -> Vec<FileId> {
        let files = &self.program.files;
        let is_routed = |&&file: &&FileId| self.language.is_routed(&files[file], self.program);
        let mut reached: FxHashSet<FileId> = candidates.par_iter().filter(is_routed).copied().collect();
        let is_product = |&file: &FileId| {
            files[file].family == self.language.family() && !files[file].is_test && !self.unproven.contains(&file)
        };
        let mut frontier: Vec<FileId> = files.ids().filter(is_product).chain(reached.iter().copied()).collect();
        while !frontier.is_empty() {
            frontier = frontier.par_iter().flat_map_iter(|&file| self.used_by(file)).collect();
            frontier.retain(|&file| reached.insert(file));
        }
        candidates.iter().copied().filter(|file| reached.contains(file)).collect()
    }

    fn used_by(&self, file: FileId) -> Vec<FileId> {
        let facts = self.program.facts(file);
        let is_shipped = |import: &&Import| !facts.test_only.iter().any(|span| span.contains(import.span));
        let imports = facts.imports.rows().iter().filter(is_shipped);
        let imports = imports.map(|import| (&facts.names[import.specifier], import.item));
        let implied = self.language.implied_imports(facts).into_iter().map(|name| (name, ImportItem::Module));
        let mut used = Vec::new();
        for (specifier, item) in imports.chain(implied) {
            let module = self.modules.resolve(file, specifier);
            let inner = match item {
                ImportItem::Named(name) => self.modules.submodule(&module, &facts.names[name]),
                _ => None,
            };
            for located in [Some(module), inner].into_iter().flatten() {
                match located {
                    Located::File(target) | Located::Inline(target, _) => used.push(target),
                    Located::Package(key) => used.extend(self.members(file, &key, item)),
                    Located::External(_) | Located::Missing => {}
                }
            }
        }
        if self.unproven.contains(&file) {
            // The files of a package see each other without an import.
            let beside = self.by_folder.get(folder_of(&self.program.files[file].path)).into_iter().flatten();
            used.extend(beside.filter(|&&other| !self.language.holds_cases(self.program.facts(other))));
        }
        used.retain(|target| self.unproven.contains(target));
        used
    }

    /// A package may hold its own tests too, so a file counts only if the importer takes all or names what it exports.
    fn members(&self, importer: FileId, package: &str, item: ImportItem) -> impl Iterator<Item = FileId> {
        let names = &self.program.facts(importer).names;
        let is_used = move |&member: &FileId| {
            let facts = self.program.facts(member);
            let mut exports = facts.exports.iter().map(|export| &facts.names[export.name]);
            match item {
                ImportItem::Module => true,
                ImportItem::Named(name) => exports.any(|export| *export == names[name]),
                ImportItem::All | ImportItem::ReexportAll => exports.any(|export| names.iter().any(|it| it == export)),
            }
        };
        self.by_package.get(package).into_iter().flatten().copied().filter(is_used)
    }
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Whether the file registers a handler for a path, as `@app.post("/a")` and `app.get("/a", () => {})` do.
pub(super) fn declares_routes(facts: &FileFacts) -> bool {
    const VERBS: &[&str] = &["all", "api_route", "delete", "get", "patch", "post", "put", "route", "websocket"];
    let is_route = |function: &Function, call: &Call| {
        let mut arguments = function.arguments(call).iter().map(|argument| function.op(argument.value));
        let Some(Op::Constant(Constant::String(path))) = arguments.next() else { return false };
        let is_decorator =
            call.kind == CallKind::Decorator || facts.text[..call.callee_span.start as usize].ends_with('@');
        matches!(function.op(call.callee), Op::ReadField { name, .. } if VERBS.contains(&&facts.names[name]))
            && facts.names[path].starts_with('/')
            && (is_decorator || arguments.any(|argument| matches!(argument, Op::Closure(_) | Op::Load { .. })))
    };
    facts.functions.rows().iter().any(|function| function.calls.rows().iter().any(|call| is_route(function, call)))
}

/// Whether the file imports one of these modules, or something inside one.
pub(super) fn imports_any(facts: &FileFacts, modules: &[&str]) -> bool {
    let is_within = |specifier: &str, module: &str| {
        specifier.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
    };
    facts.imports.rows().iter().any(|it| modules.iter().any(|module| is_within(&facts.names[it.specifier], module)))
}
