//! Finds packages by the clauses that declare them, wherever their files are.

use rustc_hash::FxHashSet;

use super::FAMILY;
use super::projects::Projects;
use crate::ir::{FileId, Located, ModuleResolver, Program};
use crate::lang::Workspace;

const IMPLICIT_PACKAGE: &str = "java.lang";

pub(super) struct Modules<'a> {
    program: &'a Program,
    packages: FxHashSet<&'a str>,
    implicit_classes: FxHashSet<&'static str>,
    projects: Projects<'a>,
}

impl<'a> Modules<'a> {
    pub(super) fn new(workspace: Workspace<'a>, warnings: &mut Vec<String>) -> Self {
        let program = workspace.program;
        let own_files = program.files.ids().filter(|&file| program.files[file].family == FAMILY);
        Self {
            program,
            packages: own_files.flat_map(|file| with_apparent_packages(package(program, file))).collect(),
            implicit_classes: include_str!("java_lang.txt").split_whitespace().collect(),
            projects: Projects::new(workspace, warnings),
        }
    }
}

/// Empty for the unnamed package.
fn package(program: &Program, file: FileId) -> &str {
    let facts = program.facts(file);
    facts.package.map_or("", |name| &facts.names[name])
}

/// A file takes `com.Acme.shop.Cart` for a member of the class `Acme` in `com`, so from there on each
/// part of such a package's name has to lead to the next.
fn with_apparent_packages(package: &str) -> impl Iterator<Item = &str> {
    let dots = package.match_indices('.').map(|(dot, _)| dot);
    dots.skip_while(|&dot| !package[dot + 1..].starts_with(char::is_uppercase))
        .map(|dot| &package[..dot])
        .chain([package])
}

impl ModuleResolver for Modules<'_> {
    fn resolve(&self, _importer: FileId, package: &str) -> Located {
        if self.packages.contains(package) {
            Located::Package(package.to_owned())
        } else {
            Located::External(package.to_owned())
        }
    }

    /// A library may hold the rest of a package that the repo adds to.
    fn submodule(&self, package: &Located, name: &str) -> Option<Located> {
        let Located::Package(package) = package else { return None };
        let inner = format!("{package}.{name}");
        Some(if self.packages.contains(&*inner) { Located::Package(inner) } else { Located::External(inner) })
    }

    fn package_of(&self, file: FileId) -> Option<String> {
        Some(package(self.program, file).to_owned())
    }

    fn distance(&self, viewer: FileId, declarer: FileId) -> Option<u32> {
        self.projects.distance(&self.program.files[viewer].path, &self.program.files[declarer].path)
    }

    fn implicit_import(&self, _file: FileId, name: &str) -> Option<Located> {
        let is_known = self.implicit_classes.contains(name);
        is_known.then(|| Located::External(format!("{IMPLICIT_PACKAGE}.{name}")))
    }

    fn importable_name(&self, file: FileId) -> String {
        package(self.program, file).to_owned()
    }
}
