//! Handlers that an OpenAPI file names.

use rustc_hash::FxHashMap;

use super::Finder;
use super::graph::{Entry, Made, Text};
use super::openapi::read_api;
use super::path::join;
use crate::ir::*;

impl<'a> Finder<'a> {
    /// One for each operation of the file that the entry's call is given. Its own path replaces the file's base.
    pub(super) fn operations_of(&self, entry: &Entry<'a>, named: &[Text]) -> Vec<Entry<'a>> {
        let (program, caller) = (self.code.program, entry.part.call.function.file);
        // What comes before the last constant part is the way to the repo, or to a folder of it.
        let endings = named.iter().filter_map(|it| it.written.rsplit([Text::HOLE, '/']).next());
        let endings: Vec<&str> = endings.filter(|it| !it.is_empty()).collect();
        let package = program.package_of(&program.files[caller].path);
        let is_meant = |path: &str| {
            path.starts_with(package)
                && (endings.is_empty() || path.rsplit('/').next().is_some_and(|name| endings.contains(&name)))
        };
        let apis = program.api_descriptions.iter().filter(|it| is_meant(&it.0));
        let (functions, mut entries) = (self.functions_by_name(caller), Vec::new());
        let warn = |warning: String| _ = self.warnings.borrow_mut().insert(warning);
        if apis.clone().next().is_none() && !endings.is_empty() {
            let (caller, name) = (&program.files[caller].path, endings[0]);
            let causes = "it is absent, too large, or not named like an OpenAPI file";
            warn(format!("{name}, from which {caller} takes routes, was not read: {causes}"));
        }
        for (path, text) in apis {
            let invalid =
                |problem| warn(format!("{path} is no valid OpenAPI file, so its routes are missing: {problem}"));
            let Ok(api) = read_api(path, text).map_err(invalid) else { continue };
            api.malformed
                .iter()
                .for_each(|it| warn(format!("{path}: the path {it} is not valid, so its routes are missing")));
            let base = entry.part.paths.first().cloned().unwrap_or(api.base_path.as_str().into());
            for operation in api.operations {
                let mut entry = entry.clone();
                entry.part.paths = vec![Text { written: join(&base.written, &operation.path, true), ..base.clone() }];
                entry.part.methods = vec![operation.method.to_owned()];
                entry.part.middleware.extend(operation.security);
                if let Some(function) = operation.handler.and_then(|id| self.function_named(&functions, &id)) {
                    (entry.handler, entry.declared) = (Some(Made::Function(function)), Some(function));
                    entry.place = function.file.with(program[self.code.chunk_of(function)].name_span);
                }
                entries.push(entry);
            }
        }
        entries
    }

    /// Those of one file's language.
    fn functions_by_name(&self, like: FileId) -> FxHashMap<&'a str, Vec<FunctionRef>> {
        let (code, mut functions) = (self.code, FxHashMap::<&str, Vec<FunctionRef>>::default());
        let files = &code.program.files;
        for file in self.lookups.product_files().filter(|&it| files[it].family == files[like].family) {
            for function in files[file].facts.functions.ids().skip(1).map(|id| file.with(id)) {
                functions.entry(code.name_of(code.chunk_of(function))).or_default().push(function);
            }
        }
        functions
    }

    /// A resolver may put a package in front of the id, so the only function whose name ends so will do.
    fn function_named(&self, functions: &FxHashMap<&str, Vec<FunctionRef>>, id: &str) -> Option<FunctionRef> {
        let code = self.code;
        let whole_name = |function: FunctionRef| {
            let symbol = &code.names(function.file)[code.program[code.chunk_of(function)].symbol];
            format!("{}.{symbol}", code.links.files[function.file].importable_name)
        };
        let namesakes = functions.get(id.rsplit('.').next()?)?.iter().copied();
        let mut endings = namesakes.clone().filter(|&it| whole_name(it).ends_with(&format!(".{id}")));
        let exact = namesakes.clone().find(|&it| whole_name(it) == id);
        exact.or_else(|| endings.next().filter(|_| endings.next().is_none()))
    }
}
