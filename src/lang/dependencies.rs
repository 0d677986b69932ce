//! What the repo's packages depend on.

use std::collections::BTreeMap;

use super::Language;
use crate::ir::{Dependency, FileId, Program, SourceFile, Table};

pub(crate) struct Requirement {
    pub name: String,
    pub is_for_development: bool,
}

impl Requirement {
    pub(super) fn new(name: &str, is_for_development: bool) -> Self {
        Self { name: name.to_owned(), is_for_development }
    }
}

/// Takes the mere lists of dependencies out of `manifests`, since they make no package and resolve no import.
pub(crate) fn program_of(
    languages: &[&dyn Language],
    files: Table<FileId, SourceFile>,
    manifests: &mut BTreeMap<String, String>,
) -> Program {
    let mut dependencies = Vec::new();
    for (path, text) in manifests.iter() {
        let own_folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        for language in languages {
            let folder = language.package_of_list(path).or(language.is_manifest(path).then_some(own_folder));
            let Some(folder) = folder else { continue };
            dependencies.extend(language.requirements(path, text).into_iter().map(|it| Dependency {
                manifest: path.clone(),
                folder: folder.to_owned(),
                family: language.family(),
                name: it.name,
                is_for_development: it.is_for_development,
            }));
        }
    }
    let descriptions = manifests.iter().filter(|it| may_describe_api(it.0));
    let api_descriptions = descriptions.map(|(path, text)| (path.clone(), text.clone())).collect();
    let is_extended = |path: &str| (path.ends_with(".json") || path.ends_with(".jsonc")) && !may_describe_api(path);
    manifests.retain(|path, _| is_extended(path) || languages.iter().any(|language| language.is_manifest(path)));
    Program { dependencies, api_descriptions, ..Program::new(files, manifests.keys()) }
}

/// By its name alone, so that a repo's other YAML and JSON is never read.
pub(crate) fn may_describe_api(path: &str) -> bool {
    let Some((stem, "yaml" | "yml" | "json")) = path.rsplit_once('.') else { return false };
    let mut words = stem.rsplit('/').take(2).flat_map(|part| part.split(['_', '-', '.']));
    words.any(|word| matches!(word, "openapi" | "swagger"))
        || (!path.ends_with(".json")
            && stem.rsplit(['/', '_', '-']).next().is_some_and(|it| it == "api" || it == "spec"))
}
