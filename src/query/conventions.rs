//! What runtimes and frameworks load or call by name, as `conventions.json` has it.

use std::sync::LazyLock;

use globset::GlobSet;
use ignore::gitignore::Gitignore;
use serde::{Deserialize, Deserializer, de};

use crate::config::Glob;

pub(super) static CONVENTIONS: LazyLock<Conventions> = LazyLock::new(|| {
    serde_json::from_str(include_str!("conventions.json")).expect("the built-in conventions are well-formed")
});

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Conventions {
    /// Something loads these by their place, and may read any of their exports.
    pub loaded_files: Files,
    /// Something runs these by their place.
    pub start_files: Files,
    /// Nothing in these is ever called unused.
    pub kept_files: Files,
    /// What these serve does not make their package an application.
    pub example_files: Files,
    /// Prose, data and the folders of tools, whose words use no code.
    pub unread_files: Files,
    /// What a manifest that is not published has, without its white space.
    pub private_marks: Vec<String>,
    /// In lower case, as the head of a generated file has them.
    pub generated_marks: Vec<String>,
    /// Outside bases that call no method of a subclass.
    pub passive_bases: Vec<String>,
    /// Outside bases that may call its methods, but make no use of a subclass that nothing names.
    pub unregistered_bases: Vec<String>,
    /// Words that give a class a list of its subclasses.
    pub subclass_listers: Vec<String>,
    /// Decorators that hand their subject to nobody.
    pub inert_decorators: Vec<String>,
    /// Modules whose variables in capitals are read through a framework's object.
    pub settings_files: Files,
    /// Objects whose members in capitals are settings or environment variables.
    pub key_holders: Vec<String>,
    /// In lower case. A line that reads an environment variable has a word that ends with one.
    pub environment_words: Vec<String>,
    /// Bases of the classes whose fields are read from the environment.
    pub settings_bases: Vec<String>,
    /// The options of such a class that give what its variables' names start with.
    pub settings_prefixes: Vec<String>,
    /// The options of such a field that give its variable another name.
    pub settings_aliases: Vec<String>,
    /// A line with one of these reads all the keys under the one that it names.
    pub section_readers: Vec<String>,
    languages: Vec<LanguageConventions>,
    /// Stands in for those of templates and prose.
    #[serde(skip)]
    pub none: LanguageConventions,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(super) struct LanguageConventions {
    ids: Vec<String>,
    pub manifests: Vec<String>,
    /// Nothing loads one of its files by its path.
    pub is_compiled: bool,
    /// An import names a folder, whose files see each other without one.
    pub imports_folders: bool,
    /// Any exposed folder can be imported from elsewhere, even an application's.
    pub publishes_folders: bool,
    pub has_implicit_interfaces: bool,
    pub has_explicit_exports: bool,
    /// Markup may use a file by its name, with no import.
    pub files_are_components: bool,
    /// Text may stand between tags, with no quotes.
    pub has_markup: bool,
    pub line_comment: String,
    /// What encloses a string on one line, and one that may have several.
    pub quotes: Vec<String>,
    pub long_quotes: Vec<String>,
    /// Definitions that run with no caller.
    pub start_names: Vec<String>,
    /// Members that a runtime or a serializer uses once their owner is in use.
    #[serde(deserialize_with = "name_patterns")]
    pub called_names: GlobSet,
    /// Methods that libraries often call on an object that they are given.
    #[serde(deserialize_with = "name_patterns")]
    pub protocol_names: GlobSet,
}

impl Conventions {
    /// Nothing for templates and prose.
    pub(super) fn of(&self, language_id: &str) -> Option<&LanguageConventions> {
        self.languages.iter().find(|language| language.ids.iter().any(|id| id == language_id))
    }
}

/// The files that some globs select.
#[derive(Deserialize)]
#[serde(from = "Vec<Glob>")]
pub(super) struct Files(Gitignore);

impl From<Vec<Glob>> for Files {
    fn from(globs: Vec<Glob>) -> Self {
        Self(Glob::matcher(&globs))
    }
}

impl Files {
    pub(super) fn has(&self, path: &str) -> bool {
        self.0.matched_path_or_any_parents(path, false).is_ignore()
    }

    /// For a walk, which has judged the folders above.
    pub(super) fn has_entry(&self, path: &std::path::Path, is_folder: bool) -> bool {
        self.0.matched(path, is_folder).is_ignore()
    }
}

fn name_patterns<'de, D: Deserializer<'de>>(input: D) -> Result<GlobSet, D::Error> {
    let mut patterns = GlobSet::builder();
    for pattern in Vec::<String>::deserialize(input)? {
        patterns.add(globset::Glob::new(&pattern).map_err(de::Error::custom)?);
    }
    patterns.build().map_err(de::Error::custom)
}

/// A path's folder, which is empty at the root, and its last part.
pub(super) fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
