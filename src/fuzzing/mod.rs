//! The readers of bytes that others wrote, each as a function that must not panic whatever it is given.
//!
//! `tools/fuzz` drives them with libFuzzer, and the tests here with seeded mutations of real inputs.

use std::collections::BTreeMap;
use std::path::Path;

use crate::config::{Config, Mode};
use crate::graph::{Caps, Graph};
use crate::ir::{Program, SourceFile};
use crate::lang::{self, Language, Workspace};
use crate::pipeline::relations::Parts;
use crate::risk::{self, Rules};
use crate::{changes, graph, link, store, text};

/// A line `# --- path` or `// --- path` starts a file, as in `fixtures/cases`.
fn split_files(bytes: &[u8]) -> BTreeMap<String, String> {
    let text = format!("\n{}", text::decode(bytes.to_vec())).replace("\n// --- ", "\n# --- ");
    let files = text.split("\n# --- ").filter_map(|file| file.split_once('\n'));
    let is_plain = |path: &str| path.split('/').all(|part| !matches!(part, "" | "." | ".."));
    files.filter(|(path, _)| is_plain(path)).map(|(path, text)| (path.to_owned(), format!("{text}\n"))).collect()
}

/// Every stage from source to the graph and the flows, with each one's own check.
pub fn source(bytes: &[u8]) {
    static RULES: std::sync::LazyLock<Rules> =
        std::sync::LazyLock::new(|| load_rules("{}").expect("they are built in"));
    let files = split_files(bytes);
    for (mode, languages) in [(Mode::Code, lang::CODE), (Mode::Prose, lang::PROSE)] {
        let program = Program::new(files.iter().filter_map(|(path, text)| lower(languages, path, text)).collect(), []);
        let mut manifests = files.clone();
        manifests.retain(|path, _| languages.iter().any(|language| language.is_manifest(path)));
        let semantics =
            lang::semantics(languages, Workspace { program: &program, manifests: &manifests }, &mut Vec::new());
        let links = link::link(&program, &semantics, 25);
        let graph = Graph::from_bytes(
            Parts::new(&program, &links).relate(&program, &links, &[], &Caps::default()).tables.into_bytes(),
        );
        graph.and_then(|graph| graph.check()).expect("a graph that was just built is whole");
        if mode == Mode::Code {
            risk::analyze(&program, &links, &RULES, &Default::default(), risk::FurtherFlows::UpToCaps);
        }
    }
}

fn lower(languages: &[&dyn Language], path: &str, text: &str) -> Option<SourceFile> {
    let (language, language_id) =
        languages.iter().find_map(|language| Some((language, language.language_id(path)?)))?;
    let facts = language.lower(path, text).ok()?;
    assert_eq!(facts.broken_laws(), Vec::<String>::new(), "{path}");
    Some(SourceFile { path: path.to_owned(), language_id, family: language.family(), is_test: false, facts })
}

/// The bytes as a config, and as a rule file.
pub fn settings(bytes: &[u8]) {
    let text = text::decode(bytes.to_vec());
    load_rules(&text).ok();
    Config::parse("config.json".into(), text).ok();
}

fn load_rules(file: &str) -> crate::Result<Rules> {
    let config = Config::parse("config.json".into(), "{indexing: {riskRules: {paths: ['rules.json']}}}".to_owned())?;
    Rules::load(&config, &|_| Ok(file.to_owned()))
}

/// The bytes as a unified diff.
pub fn patch(bytes: &[u8]) {
    changes::parse_patch(bytes).map(|changes| changes.within("src/")).ok();
}

/// The bytes as the content of `graph.bin`, under checksums that let them reach the reader.
pub fn graph(bytes: &[u8]) {
    Graph::from_bytes(graph::seal(bytes.to_vec())).and_then(|graph| graph.check()).ok();
}

/// The bytes as the text files of a build, which are written into the empty `folder`.
pub fn artifacts(bytes: &[u8], folder: &Path) {
    for (name, text) in split_files(bytes).iter().filter(|(name, _)| !name.contains(['/', '\\', ':'])) {
        std::fs::write(folder.join(name), text).ok();
    }
    store::validate(folder);
}

#[cfg(test)]
mod tests;
