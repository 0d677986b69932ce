//! What each `Cargo.toml` says about its package and its dependencies.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use toml::{Table, Value};

use crate::lang::Requirement;

/// Names are as code writes them, with `_` for `-`.
pub(super) struct Package {
    pub name: String,
    pub library: String,
    /// The library's root, from the manifest's folder.
    pub root: String,
    pub is_first_edition: bool,
    /// By the name that code knows each by.
    pub dependencies: FxHashMap<String, Dependency>,
}

pub(super) struct Dependency {
    pub package: String,
    /// Whether it is in the repo, and not a release of the same name.
    pub is_local: bool,
}

pub(super) fn requirements(text: &str) -> Vec<Requirement> {
    let manifest = text.parse::<Table>().unwrap_or_default();
    let listed = manifest.get("dependencies").and_then(Value::as_table).into_iter().flatten();
    listed
        .map(|(name, it)| Requirement::new(it.get("package").and_then(Value::as_str).unwrap_or(name), false))
        .collect()
}

/// Each package, after the path of its folder with a slash.
pub(super) fn packages<'a>(texts: &'a BTreeMap<String, String>, warnings: &mut Vec<String>) -> Vec<(&'a str, Package)> {
    let mut manifests = FxHashMap::default();
    let folders = || texts.keys().filter_map(|path| path.strip_suffix("Cargo.toml"));
    for (path, text) in texts {
        let Some(folder) = path.strip_suffix("Cargo.toml") else { continue };
        match text.parse::<Table>() {
            Ok(manifest) => _ = manifests.insert(folder, Value::Table(manifest)),
            Err(error) => warnings.push(format!("{path} is ignored: {}", error.message())),
        }
    }
    let read = |folder: &'a str| {
        let manifest = manifests.get(folder)?;
        let mut around = folders_around(folder).filter_map(|folder| manifests.get(folder));
        let workspace = around.find(|manifest| manifest.get("workspace").is_some());
        Some((folder, package(manifest, workspace.unwrap_or(manifest))?))
    };
    folders().filter_map(read).collect()
}

/// From the nearest to the repo's root, each with its slash.
pub(super) fn folders_around(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..=at]).chain([""])
}

fn package(manifest: &Value, workspace: &Value) -> Option<Package> {
    let text = |table: &str, key: &str| manifest.get(table)?.get(key)?.as_str();
    let name = text("package", "name")?.replace('-', "_");
    let holders = std::iter::once(manifest).chain(entries(manifest.get("target")).map(|(_, target)| target));
    let tables =
        holders.flat_map(|it| ["dependencies", "dev-dependencies", "build-dependencies"].map(|key| it.get(key)));
    let dependencies =
        tables.flat_map(entries).map(|(alias, it)| (alias.replace('-', "_"), dependency(alias, it, workspace)));
    Some(Package {
        library: text("lib", "name").unwrap_or(&name).to_owned(),
        root: text("lib", "path").unwrap_or("src/lib.rs").to_owned(),
        is_first_edition: manifest.get("package")?.get("edition").is_none_or(|it| it.as_str() == Some("2015")),
        dependencies: dependencies.collect(),
        name,
    })
}

fn dependency(alias: &str, written: &Value, workspace: &Value) -> Dependency {
    let inherited = || workspace.get("workspace")?.get("dependencies")?.get(alias);
    let full = written.get("workspace").and_then(|_| inherited()).unwrap_or(written);
    let package = full.get("package").and_then(Value::as_str).unwrap_or(alias);
    let mut patches = entries(workspace.get("patch")).filter_map(|(_, registry)| registry.get(package));
    let is_local = full.get("path").or(full.get("workspace")).is_some() || patches.any(|it| it.get("path").is_some());
    Dependency { package: package.replace('-', "_"), is_local }
}

fn entries(table: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    table.and_then(Value::as_table).into_iter().flatten()
}
