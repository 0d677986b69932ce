//! Builds programs from multi-file strings, for tests.
//!
//! A line `# --- path` or `// --- path` starts a file. Expectations are comments on the line that
//! they are about, such as `# calls: app/shell.py#run`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::config::{Config, FILE_NAME};
use crate::ir::{FileId, Program, Semantics, SourceFile};
use crate::lang::{self, Workspace};
use crate::link::{self, Links};
use crate::risk::{self, Rules};

pub(crate) struct Fixture {
    pub program: Program,
    pub links: Links,
    /// Every file by path, whether or not it is source.
    pub files: BTreeMap<String, String>,
    manifests: BTreeMap<String, String>,
}

/// The text after `marker:` in a comment, with where it stands.
pub(crate) struct Expectation<'a> {
    pub file: FileId,
    pub line: u32,
    pub text: &'a str,
}

impl Fixture {
    pub(crate) fn new(text: &str) -> Self {
        let files = split_files(text);
        let mut manifests = files.clone();
        let mut program = lang::program_of(
            lang::CODE,
            files.iter().filter_map(|(path, text)| lower(path, text)).collect(),
            &mut manifests,
        );
        for file in lang::misnamed_product_files(lang::CODE, Workspace { program: &program, manifests: &manifests }) {
            program.files[file].is_test = false;
        }
        let workspace = Workspace { program: &program, manifests: &manifests };
        let links = link::link(&program, &lang::semantics(lang::CODE, workspace, &mut Vec::new()), 25);
        Self { program, links, files, manifests }
    }

    /// The config and the rules of its file `.pairofcleats.json`. Those without one share their rules, which are slow to read.
    pub(crate) fn settings(&self) -> (Config, Arc<Rules>) {
        static DEFAULT_RULES: OnceLock<Arc<Rules>> = OnceLock::new();
        let text = self.files.get(FILE_NAME);
        let config = Config::parse(FILE_NAME.into(), text.map_or("{}", String::as_str).to_owned()).unwrap();
        let load = || Arc::new(self.load_rules(&config));
        let rules = if text.is_some() { load() } else { DEFAULT_RULES.get_or_init(load).clone() };
        (config, rules)
    }

    pub(crate) fn load_rules(&self, config: &Config) -> Rules {
        let read =
            |path: &Path| self.files.get(path.to_str().unwrap()).cloned().ok_or(std::io::ErrorKind::NotFound.into());
        Rules::load(config, &read).unwrap()
    }

    fn with_messages(mut self) -> Self {
        let (_, rules) = self.settings();
        risk::link_messages(&self.program, &mut self.links, &rules);
        self
    }

    pub(crate) fn semantics(&self) -> Vec<Semantics<'_>> {
        lang::semantics(lang::CODE, Workspace { program: &self.program, manifests: &self.manifests }, &mut Vec::new())
    }

    /// Several expectations on one line are separated by `;`.
    pub(crate) fn expectations(&self, marker: &str) -> Vec<Expectation<'_>> {
        let mut found = Vec::new();
        for (file, source) in self.program.files.iter() {
            for (line, text) in (1..).zip(source.facts.text.lines()) {
                let comment =
                    ["# ", "// "].iter().filter_map(|opener| text.rfind(opener).map(|at| at + opener.len())).max();
                for part in comment.into_iter().flat_map(|start| text[start..].split(';')) {
                    if let Some(text) = part.trim().strip_prefix(marker).and_then(|rest| rest.strip_prefix(':')) {
                        found.push(Expectation { file, line, text: text.trim() });
                    }
                }
            }
        }
        found
    }
}

/// Runs `check` on every case under `fixtures/cases/<folder>`, and fails with all that it reports.
/// The environment variable `CASE` keeps only the cases whose path contains it.
pub(crate) fn check_cases(folder: &str, check: impl Fn(&Fixture) -> Vec<String>) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/cases");
    let entries = walkdir::WalkDir::new(root.join(folder)).sort_by_file_name().into_iter().map(Result::unwrap);
    let cases: Vec<PathBuf> =
        entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect();
    assert!(!cases.is_empty(), "no cases in {folder}");
    let only = std::env::var("CASE").unwrap_or_default();
    let mut failures = Vec::new();
    for case in cases.iter().filter(|case| case.to_string_lossy().contains(&only)) {
        let fixture = Fixture::new(&std::fs::read_to_string(case).unwrap()).with_messages();
        let name = case.strip_prefix(&root).unwrap().display();
        failures.extend(check(&fixture).into_iter().map(|failure| format!("{name}: {failure}")));
    }
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

fn split_files(text: &str) -> BTreeMap<String, String> {
    let mut files = BTreeMap::<String, String>::new();
    let mut current = None;
    for line in text.lines() {
        if let Some(path) = line.strip_prefix("# --- ").or_else(|| line.strip_prefix("// --- ")) {
            current = Some(files.entry(path.trim().to_owned()).or_default());
        } else if let Some(file) = &mut current {
            file.push_str(line);
            file.push('\n');
        }
    }
    files
}

fn lower(path: &str, text: &str) -> Option<SourceFile> {
    let (language, language_id) =
        lang::CODE.iter().find_map(|language| Some((language, language.language_id(path)?)))?;
    let facts = language.lower(path, text).unwrap_or_else(|refusal| panic!("{path}: {refusal:?}"));
    assert_eq!(facts.broken_laws(), Vec::<String>::new(), "{path}");
    assert_eq!((&facts.partial, facts.unknown_instructions()), (&None, 0), "{path}");
    Some(SourceFile {
        path: path.to_owned(),
        language_id,
        family: language.family(),
        is_test: language.is_test(path),
        facts,
    })
}
