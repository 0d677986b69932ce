//! Finds the document that a link's path means.

use super::EXTENSIONS;
use crate::ir::{FileId, Located, ModuleResolver, Program};
use crate::lang::paths::{file_at, resolve_from};

/// What a link to a folder shows.
const FOLDER_PAGES: [&str; 3] = ["README.md", "readme.md", "index.md"];

pub(super) struct Documents<'a>(pub &'a Program);

impl ModuleResolver for Documents<'_> {
    fn resolve(&self, importer: FileId, specifier: &str) -> Located {
        if specifier.is_empty() {
            return Located::File(importer);
        }
        let Some(path) = resolve_from(&self.0.files[importer].path, specifier) else { return Located::Missing };
        // Wikis and site generators link to a page without its extension, or by the name of its output.
        let stem = path.strip_suffix(".html").unwrap_or(&path);
        let pages = EXTENSIONS.iter().map(|extension| format!("{stem}.{extension}"));
        let in_folder = FOLDER_PAGES.iter().map(|page| format!("{path}/{page}").trim_start_matches('/').to_owned());
        let found = file_at(self.0, &path).or_else(|| pages.chain(in_folder).find_map(|path| file_at(self.0, &path)));
        found.map_or(Located::Missing, Located::File)
    }

    fn importable_name(&self, file: FileId) -> String {
        self.0.files[file].path.clone()
    }
}
