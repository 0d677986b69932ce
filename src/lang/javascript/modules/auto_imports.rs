//! The Vue components that markup uses with no import, as Nuxt and bundlers' plugins allow.

use rustc_hash::FxHashMap;

use crate::ir::{FileId, Program};

const FOLDER: &str = "components";
/// Nuxt loads a component on demand when its element starts so.
const LAZY: &str = "lazy";

/// By package and [`folded`] name.
#[derive(Default)]
pub(super) struct AutoImports {
    /// Nuxt puts the folders under `components` before a file's name, but for those that the name repeats.
    by_path: FxHashMap<(String, String), Vec<FileId>>,
    by_file_name: FxHashMap<(String, String), Vec<FileId>>,
}

/// The same for `UserCard` and `user-card`.
fn folded(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl AutoImports {
    pub(super) fn new(program: &Program) -> Self {
        let mut found = Self::default();
        for (id, file) in program.files.iter().filter(|(_, file)| file.language_id == "vue") {
            let package = program.package_of(&file.path);
            let below = file.path[package.len()..].split('/').skip_while(|&part| part != FOLDER).skip(1);
            let mut parts: Vec<String> = below.map(|part| folded(part.split('.').next().unwrap_or(part))).collect();
            parts.pop_if(|name| name == "index");
            let Some(name) = parts.pop() else { continue };
            let repeated = (0..parts.len()).find(|&at| name.starts_with(&parts[at..].concat()));
            let whole = parts[..repeated.unwrap_or(parts.len())].concat() + &name;
            found.by_path.entry((package.to_owned(), whole)).or_default().push(id);
            found.by_file_name.entry((package.to_owned(), name)).or_default().push(id);
        }
        found
    }

    pub(super) fn find(&self, package: &str, element: &str) -> Vec<FileId> {
        let name = folded(element);
        let named = |name: &str| {
            let key = (package.to_owned(), name.to_owned());
            self.by_path.get(&key).or_else(|| self.by_file_name.get(&key)).cloned()
        };
        named(&name).or_else(|| named(name.strip_prefix(LAZY)?)).unwrap_or_default()
    }
}
