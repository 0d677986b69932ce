//! Finds the file that a specifier means, as Node, TypeScript and bundlers would once the repo's
//! packages were installed and built.
//!
//! `oxc_resolver` answers for a disk as it is, where workspace packages are links in `node_modules`
//! and entry points exist. Neither holds in a fresh checkout, so the lookup is done here.

mod aliases;
mod auto_imports;
mod computed;
mod configs;
mod exposure;
mod packages;
mod paths;

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::globals::{Globals, is_classic};
use super::{FAMILY, is_typescript, split_path};
use crate::ir::{Exposure, FileId, FunctionRef, Located, ModuleResolver, Program, ValueId, VariableRef};
use crate::lang::Requirement;
use crate::lang::Workspace;
use aliases::Aliases;
use auto_imports::AutoImports;
use configs::Configs;
pub(crate) use configs::extended_configs;
use packages::{Package, Packages};
use paths::{join, split_package, without_extension};

const TYPESCRIPT_FIRST: [&str; 10] = [".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts", ".vue"];
const JAVASCRIPT_FIRST: [&str; 10] = [".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".d.ts", ".vue"];

/// Where builds put their output, and where its sources usually are.
const OUTPUT_FOLDERS: &[&str] = &["dist", "build", "lib", "out", "esm", "cjs", "es", "umd", "types", "dts", "commonjs"];
const SOURCE_FOLDERS: [&str; 4] = ["src", "source", "lib", ""];

const NODE_MODULES: &str = "assert async_hooks buffer child_process cluster console constants crypto dgram \
    diagnostics_channel dns domain events fs http http2 https inspector module net os path perf_hooks process punycode \
    querystring readline repl stream string_decoder timers tls tty url util v8 vm wasi worker_threads zlib";

pub(super) fn is_manifest(path: &str) -> bool {
    let file = split_path(path).1;
    matches!(file, "package.json" | "pnpm-workspace.yaml" | "lerna.json" | "deno.json" | "deno.jsonc")
        || configs::is_config(path)
}

pub(super) fn requirements(path: &str, text: &str) -> Vec<Requirement> {
    let manifest = (split_path(path).1 == "package.json").then(|| read_json(path, text, &mut Vec::new())).flatten();
    let listed = |(key, is_for_development): (&str, bool)| {
        let names = manifest.as_ref().and_then(|it| it.get(key)?.as_object()).into_iter().flat_map(|it| it.keys());
        names.map(move |name| Requirement::new(name, is_for_development))
    };
    [("dependencies", false), ("devDependencies", true)].into_iter().flat_map(listed).collect()
}

/// Reads JSON as people write it, with comments and trailing commas.
fn read_json(path: &str, text: &str, warnings: &mut Vec<String>) -> Option<Value> {
    let parsed = jsonc_parser::parse_to_serde_value::<Value>(text, &jsonc_parser::ParseOptions::default());
    let problem = match parsed {
        Ok(object @ Value::Object(_)) => return Some(object),
        // To the compiler, an empty config has the defaults.
        Ok(Value::Null) => return Some(Value::Object(serde_json::Map::new())),
        Ok(_) => "it is not a JSON object".to_owned(),
        Err(error) => error.to_string(),
    };
    warnings.push(format!("{path} is not used to resolve imports: {problem}"));
    None
}

/// The strings that a value is or lists.
fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}

pub(in crate::lang) struct Modules<'a> {
    program: &'a Program,
    files: FxHashMap<&'a str, FileId>,
    packages: Packages<'a>,
    configs: Configs<'a>,
    aliases: Aliases<'a>,
    /// By the package's folder.
    entries: OnceLock<FxHashMap<String, exposure::Entries>>,
    globals: OnceLock<Globals>,
    auto_imports: OnceLock<AutoImports>,
}

impl<'a> Modules<'a> {
    pub(in crate::lang) fn new(workspace: Workspace<'a>, warnings: &mut Vec<String>) -> Self {
        let own = workspace.program.files.iter().filter(|(_, file)| file.family == FAMILY);
        let packages = Packages::new(workspace.manifests, warnings);
        Self {
            program: workspace.program,
            files: own.map(|(id, file)| (file.path.as_str(), id)).collect(),
            configs: Configs::new(workspace.manifests, &packages, warnings),
            aliases: Aliases::new(workspace.program, workspace.manifests),
            packages,
            entries: OnceLock::new(),
            globals: OnceLock::new(),
            auto_imports: OnceLock::new(),
        }
    }
}

impl ModuleResolver for Modules<'_> {
    fn resolve(&self, importer: FileId, specifier: &str) -> Located {
        if specifier.is_empty() {
            return Located::File(importer);
        }
        let path = self.program.files[importer].path.as_str();
        let extensions = if is_typescript(path) { &TYPESCRIPT_FIRST } else { &JAVASCRIPT_FIRST };
        Search { modules: self, importer: path, extensions }.resolve(specifier)
    }

    fn shared_globals(&self, viewer: FileId, name: &str) -> Vec<VariableRef> {
        if !is_classic(&self.program.files[viewer]) {
            return Vec::new();
        }
        self.globals.get_or_init(|| Globals::new(self.program)).find(self.program, viewer, name)
    }

    fn files_named_by(&self, function: FunctionRef, path: ValueId) -> Vec<FileId> {
        computed::files_named_by(self.program, function, path)
    }

    fn components_named(&self, viewer: FileId, element: &str) -> Vec<FileId> {
        let package = self.program.package_of(&self.program.files[viewer].path);
        self.auto_imports.get_or_init(|| AutoImports::new(self.program)).find(package, element)
    }

    fn exposure(&self, file: FileId) -> Exposure {
        exposure::of(self, file)
    }

    fn importable_name(&self, file: FileId) -> String {
        let stem = without_extension(&self.program.files[file].path);
        stem.strip_suffix("/index").unwrap_or(stem).to_owned()
    }
}

/// Its alias is in a config that only a build generates.
const SVELTEKIT_LIBRARY: &str = "$lib";

/// By convention these stand for a package's sources, in a bundler's config or in one that Nuxt generates.
const SOURCE_ALIASES: [&str; 4] = ["@/", "~/", "@@/", "~~/"];
const SOURCE_ROOTS: [&str; 3] = ["src", "app", "."];

/// One lookup, on behalf of one file.
struct Search<'a> {
    modules: &'a Modules<'a>,
    importer: &'a str,
    extensions: &'static [&'static str; 10],
}

impl Search<'_> {
    fn resolve(&self, specifier: &str) -> Located {
        let located = |file: Option<FileId>| file.map_or(Located::Missing, Located::File);
        if matches!(specifier.split('/').next(), Some("." | "..")) {
            // A query or a fragment makes a fresh instance of the module, but these make something else of it.
            let is_module = |query: &str| !["raw", "url", "worker", "inline"].iter().any(|kind| query.contains(kind));
            let bare = || self.relative(specifier.split_once(['?', '#']).filter(|(_, query)| is_module(query))?.0);
            return located(self.relative(specifier).or_else(bare));
        }
        if let Some(versioned) = specifier.strip_prefix("npm:") {
            let (name, subpath) = split_package(versioned);
            let name = name.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.is_empty()).unwrap_or(name);
            return Located::External(if subpath.is_empty() { name.to_owned() } else { format!("{name}/{subpath}") });
        }
        if let Some(builtin) = specifier.strip_prefix("node:") {
            return Located::External(builtin.to_owned());
        }
        let (name, subpath) = split_package(specifier);
        let (packages, configs) = (&self.modules.packages, &self.modules.configs);
        let is_outside = NODE_MODULES.split(' ').any(|module| module == name) || packages.declares(self.importer, name);
        let aliased = configs.candidates(self.importer, specifier, is_outside);
        let bundled = if is_outside { Vec::new() } else { self.modules.aliases.candidates(self.importer, specifier) };
        if let Some(file) = aliased.iter().chain(&bundled).find_map(|path| self.file_or_folder(path)) {
            return Located::File(file);
        }
        if specifier.starts_with('#') {
            return self.private_import(specifier);
        }
        if name == SVELTEKIT_LIBRARY {
            let in_package = |package: &Package<'_>| join(&join(package.folder, "src/lib")?, subpath);
            return located(packages.enclosing(self.importer).find_map(|it| self.file_or_folder(&in_package(it)?)));
        }
        match packages.find(self.importer, name) {
            Some(package) => located(self.in_package(package, subpath)),
            None if let Some(path) = SOURCE_ALIASES.iter().find_map(|alias| specifier.strip_prefix(alias)) => {
                let package = packages.enclosing(self.importer).next().map_or("", |package| package.folder);
                let in_root = |root: &&str| self.file_or_folder(&join(&join(package, root)?, path)?);
                located(SOURCE_ROOTS.iter().find_map(in_root).filter(|_| aliased.is_empty()))
            }
            // No package can have such a name, so it is an alias that only a bundler knows.
            None if specifier.starts_with(['/', '~', '$']) => Located::Missing,
            None => Located::External(specifier.to_owned()),
        }
    }

    fn relative(&self, specifier: &str) -> Option<FileId> {
        let path = join(split_path(self.importer).0, specifier)?;
        let names_folder = matches!(specifier.rsplit('/').next(), Some("" | "." | ".."));
        let found = if names_folder { self.folder(&path) } else { self.file_or_folder(&path) };
        let overlaid =
            || self.modules.configs.overlays(self.importer, &path).iter().find_map(|it| self.file_or_folder(it));
        found.or_else(overlaid).or_else(|| {
            let package = self.modules.packages.enclosing(&path).next()?;
            self.unbuilt(package, path[package.folder.len()..].trim_start_matches('/'))
        })
    }

    fn private_import(&self, specifier: &str) -> Located {
        let Some(package) = self.modules.packages.enclosing(self.importer).next() else { return Located::Missing };
        let locate = |target: &String| match target.strip_prefix("./") {
            Some(path) => self.entry(package, path).map(Located::File),
            None => (!target.starts_with('#')).then(|| self.resolve(target)),
        };
        package.imported(specifier).iter().find_map(locate).unwrap_or(Located::Missing)
    }

    fn in_package(&self, package: &Package<'_>, subpath: &str) -> Option<FileId> {
        let exported = package.exported(subpath).iter().find_map(|target| self.entry(package, target));
        exported.or_else(|| match subpath {
            "" => self.main(package),
            _ => self.entry(package, subpath),
        })
    }

    fn main(&self, package: &Package<'_>) -> Option<FileId> {
        package.entry_points().chain(["index", "src/index"]).find_map(|target| self.entry(package, target))
    }

    /// A path that a package's manifest gives. Sources beat the declarations built from them.
    fn entry(&self, package: &Package<'_>, target: &str) -> Option<FileId> {
        let path = join(package.folder, target)?;
        let built = self.file(&path).or_else(|| self.index(&path));
        let is_code = |file: &FileId| !self.modules.program.files[*file].path.ends_with(".d.ts");
        built.filter(is_code).or_else(|| self.unbuilt(package, target.trim_start_matches("./"))).or(built)
    }

    /// The source that a package's build would turn into `target`.
    fn unbuilt(&self, package: &Package<'_>, target: &str) -> Option<FileId> {
        let stem = without_extension(target);
        let source = |path: String| self.file(&path).or_else(|| self.index(&path));
        let configured = self.modules.configs.sources_of(package.folder, &join(package.folder, stem)?);
        configured.into_iter().find_map(source).or_else(|| {
            let inside = |path: &str| Some(OUTPUT_FOLDERS.iter().find(|it| paths::is_inside(path, it))?.len());
            let rests =
                std::iter::successors(Some(stem), |rest| inside(rest).map(|at| rest[at..].trim_start_matches('/')));
            let mut guesses = rests.skip(1).flat_map(|rest| SOURCE_FOLDERS.map(|folder| [folder, rest].join("/")));
            guesses.find_map(|guess| source(join(package.folder, &guess)?))
        })
    }

    fn file_or_folder(&self, path: &str) -> Option<FileId> {
        self.file(path).or_else(|| self.folder(path))
    }

    fn folder(&self, path: &str) -> Option<FileId> {
        self.modules.packages.at(path).and_then(|package| self.main(package)).or_else(|| self.index(path))
    }

    fn index(&self, folder: &str) -> Option<FileId> {
        self.with_extension(&join(folder, "index")?, self.extensions)
    }

    /// TypeScript names a file by what it compiles to, so `./a.js` may mean `a.ts`.
    fn file(&self, path: &str) -> Option<FileId> {
        let exact = self.modules.files.get(path).copied();
        let (stem, extension) = path.rsplit_once('.').unwrap_or((path, ""));
        let (sources, declarations): (&[&str], &[&str]) = match extension {
            "js" | "jsx" => (&[".ts", ".tsx"], &[".jsx", ".d.ts"]),
            "mjs" => (&[".mts"], &[".d.mts"]),
            "cjs" => (&[".cts"], &[".d.cts"]),
            _ => (&[], &[]),
        };
        (exact.filter(|_| !is_typescript(self.importer)))
            .or_else(|| self.with_extension(stem, sources))
            .or(exact)
            .or_else(|| self.with_extension(stem, declarations))
            .or_else(|| self.with_extension(path, self.extensions))
            .or_else(|| {
                let mut suffixes = self.modules.configs.module_suffixes(self.importer).iter();
                suffixes.find_map(|suffix| self.with_extension(&format!("{path}{suffix}"), self.extensions))
            })
    }

    fn with_extension(&self, stem: &str, extensions: &[&str]) -> Option<FileId> {
        let mut path = String::new();
        extensions.iter().find_map(|extension| {
            path.clear();
            path.extend([stem, extension]);
            self.modules.files.get(path.as_str()).copied()
        })
    }
}
