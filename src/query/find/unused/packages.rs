//! Tells libraries, whose public API others use, from applications.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::query::code::{Code, CodeFile};
use crate::query::conventions::{CONVENTIONS, split_path};
use crate::{EntryKind, EntryPoint, PublicApi, text};

pub(super) struct Libraries {
    /// For each file, whether it is in one.
    pub files: Vec<bool>,
    pub manifests: BTreeSet<String>,
}

#[derive(Default)]
struct Signs {
    serves: bool,
    has_main: bool,
    has_example_main: bool,
}

/// An application has no manifest, says that it is private, or serves requests or jobs from more than an example.
pub(super) fn libraries(code: &Code<'_>, root: &Path, entry_points: &[EntryPoint], choice: PublicApi) -> Libraries {
    if choice != PublicApi::Auto {
        return Libraries { files: vec![choice == PublicApi::Keep; code.files.len()], manifests: BTreeSet::new() };
    }
    let served = entry_points.iter().filter(|it| matches!(it.kind, EntryKind::Http | EntryKind::Rpc | EntryKind::Job));
    let serving: FxHashSet<&str> = served.map(|it| it.file.as_str()).collect();
    let mut known = FxHashMap::default();
    let manifests: Vec<Option<String>> = code.files.iter().map(|file| manifest_of(file, root, &mut known)).collect();
    let mut packages = BTreeMap::<&str, Signs>::new();
    for (file, manifest) in code.files.iter().zip(&manifests).filter(|(file, _)| !file.row.is_test) {
        let Some(manifest) = manifest else { continue };
        let is_example =
            CONVENTIONS.example_files.has(file.path[split_path(manifest).0.len()..].trim_start_matches('/'));
        let has_main = !file.language.start_names.is_empty() && file.nodes().any(|id| code.name(id) == "main");
        let signs = packages.entry(manifest).or_default();
        signs.serves |= !is_example && serving.contains(file.path);
        signs.has_main |= has_main && !is_example;
        signs.has_example_main |= has_main && is_example;
    }
    packages.retain(|manifest, signs| {
        let is_application = signs.serves && (signs.has_main || !signs.has_example_main);
        !is_application && !is_private(&root.join(manifest))
    });
    // A folder that is open to importers and has none in the repo is there for others, as a service's client is.
    let imported: FxHashSet<&str> =
        code.files.iter().filter(|it| it.is_linked_from_afar).map(|it| split_path(it.path).0).collect();
    let is_in_library = |(file, manifest): (&CodeFile<'_>, &Option<String>)| {
        manifest.as_deref().is_some_and(|it| packages.contains_key(it))
            || (file.language.publishes_folders && file.row.is_exposed && !imported.contains(split_path(file.path).0))
    };
    Libraries {
        files: code.files.iter().zip(&manifests).map(is_in_library).collect(),
        manifests: packages.into_keys().map(str::to_owned).collect(),
    }
}

/// The nearest of the file's language. `known` has the paths that were looked for.
fn manifest_of(file: &CodeFile<'_>, root: &Path, known: &mut FxHashMap<String, bool>) -> Option<String> {
    let folders = file.path.rmatch_indices('/').map(|(slash, _)| &file.path[..=slash]).chain([""]);
    let mut paths =
        folders.flat_map(|folder| file.language.manifests.iter().map(move |name| format!("{folder}{name}")));
    let is_file = |path: &str| root.join(path).symlink_metadata().is_ok_and(|it| it.is_file());
    paths.find(|path| *known.entry(path.clone()).or_insert_with(|| is_file(path)))
}

fn is_private(manifest: &Path) -> bool {
    let content: String = text::read(manifest).unwrap_or_default().split_whitespace().collect();
    CONVENTIONS.private_marks.iter().any(|mark| content.contains(mark))
}
