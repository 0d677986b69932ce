//! Scripts that a JavaScript test runner loads with no import: manual mocks, and the setup files of its config.

use std::path::Path;

use crate::text;

const EXTENSIONS: &[&str] = &["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx", "json"];
const CONFIG_STEMS: &[&str] = &["package", "jest.config", "vitest.config", "vite.config"];
/// Each also stands for the longer keys that start so.
const KEYS: &[&str] = &["setupFiles", "globalSetup", "globalTeardown"];

pub(super) fn is_loaded_by_runner(root: &Path, path: &str) -> bool {
    let Some((stem, _)) = path.rsplit_once('.').filter(|(_, extension)| EXTENSIONS.contains(extension)) else {
        return false;
    };
    let mut folders = stem.match_indices('/').map(|(slash, _)| stem.split_at(slash + 1)).chain([("", stem)]);
    stem.split('/').any(|part| part == "__mocks__")
        || folders.any(|(folder, rest)| configs_in(&root.join(folder)).any(|config| names_as_setup(&config, rest)))
}

fn configs_in(folder: &Path) -> impl Iterator<Item = String> {
    let names =
        CONFIG_STEMS.iter().flat_map(|stem| EXTENSIONS.iter().map(move |extension| format!("{stem}.{extension}")));
    let files = names.map(|name| folder.join(name)).filter(|file| file.symlink_metadata().is_ok_and(|it| it.is_file()));
    files.filter_map(|file| text::read(&file).ok())
}

fn names_as_setup(config: &str, file: &str) -> bool {
    KEYS.iter().flat_map(|key| config.split(key).skip(1)).any(|rest| {
        let is_list = rest.split_once(':').is_some_and(|(_, value)| value.trim_start().starts_with('['));
        rest.split(if is_list { ']' } else { ',' }).next().is_some_and(|value| value.contains(file))
    })
}
