//! Checks the direction of imports between the crate's modules.

use std::collections::BTreeSet;
use std::path::Path;

/// Small modules that import no layer, and that any layer may use.
const FOUNDATIONS: &[&str] = &["clock", "error", "markup", "text", "vendored", "vocabulary"];

/// Each layer, from the bottom up, with those that it may import.
const LAYERS: &[(&str, &[&str])] = &[
    ("ir", &[]),
    ("identity", &["ir"]),
    ("lang", &["ir"]),
    ("link", &["ir"]),
    ("graph", &["ir", "identity"]),
    ("config", &["graph"]),
    ("discover", &["config"]),
    ("changes", &["discover"]),
    ("risk", &["ir", "identity", "link", "config"]),
    ("store", &["ir", "identity", "graph", "config"]),
    ("pipeline", &["ir", "identity", "lang", "link", "graph", "config", "discover", "changes", "risk", "store"]),
    ("repo", &["ir", "link", "config", "discover", "risk", "store", "pipeline"]),
    ("query", &["ir", "identity", "graph", "config", "changes", "risk", "store", "repo"]),
    ("render", &["identity", "graph", "config", "risk", "store", "pipeline", "query"]),
    ("mcp", &["graph", "config", "changes", "store", "repo", "query", "render"]),
    ("calibrate", &["graph", "config", "store", "repo", "query"]),
    ("cli", &["graph", "config", "changes", "store", "pipeline", "repo", "query", "render", "mcp", "calibrate"]),
];

/// The layers that compute from values alone.
const WITHOUT_IO: &[&str] = &["ir", "lang", "link", "risk"];
const IO: &[&str] = &["std::fs", "fs_err", "std::process", "std::env", "println!"];

/// Parts of the names of the crates that only front ends may use.
const PARSERS: &[&str] = &["oxc_", "ruff_python", "tree_sitter", "ra_ap_", "pulldown_cmark", "html5gum", "roxmltree"];

struct SourceFile {
    /// Relative to `src`.
    path: String,
    /// Without comments and tests.
    code: String,
}

impl SourceFile {
    fn module(&self) -> &str {
        self.path.split(['/', '.']).next().unwrap()
    }
}

fn source_files() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
    let paths = entries.map(|entry| entry.path().strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/"));
    let is_for_tests = |path: &str| {
        path.split(['/', '.']).any(|part| matches!(part, "tests" | "testing" | "contracts" | "fuzzing" | "layers"))
    };
    let files = paths.filter(|path| path.ends_with(".rs") && !is_for_tests(path)).map(|path| {
        let text = fs_err::read_to_string(root.join(&path)).unwrap();
        let lines =
            text.lines().take_while(|&line| line != "mod tests {").filter(|line| !line.trim().starts_with("//"));
        SourceFile { code: lines.collect::<Vec<_>>().join("\n"), path }
    });
    files.filter(|file| !matches!(file.module(), "lib" | "main")).collect()
}

/// The first name of each path that starts with `prefix`, whether it stands alone or in braces.
fn names_after<'a>(code: &'a str, prefix: &str) -> BTreeSet<&'a str> {
    let first_name =
        |path: &'a str| path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    let mut names = BTreeSet::new();
    for rest in code.split(prefix).skip(1) {
        names.insert(first_name(rest));
        let mut depth = 0;
        for (at, character) in rest.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            match (depth, character) {
                (..=0, _) => break,
                (1, '{' | ',') => names.extend([first_name(&rest[at + 1..])]),
                _ => {}
            }
        }
    }
    names
}

#[test]
fn paths_are_found_alone_and_in_braces() {
    let names = names_after("use crate::{a::{x, y},\n B}; crate::c::d(e, f)", "crate::");
    assert_eq!(names, BTreeSet::from(["", "B", "a", "c"]));
}

#[test]
fn the_layers_hold_no_cycle() {
    for (height, (layer, below)) in LAYERS.iter().enumerate() {
        assert!(below.iter().all(|name| LAYERS[..height].iter().any(|(lower, _)| lower == name)), "{layer}");
    }
}

#[test]
fn each_module_imports_only_what_its_layer_may() {
    let mut faults = Vec::new();
    for file in source_files() {
        let module = file.module();
        let allowed = match LAYERS.iter().find(|(layer, _)| *layer == module) {
            Some((_, below)) => *below,
            None if FOUNDATIONS.contains(&module) => &[],
            None => panic!("give `{module}` its place in LAYERS"),
        };
        let used = names_after(&file.code, "crate::");
        let layers = LAYERS.iter().map(|&(layer, _)| layer).filter(|layer| used.contains(layer));
        let mut forbidden: Vec<_> = layers.filter(|layer| *layer != module && !allowed.contains(layer)).collect();
        forbidden.extend(IO.iter().filter(|name| WITHOUT_IO.contains(&module) && file.code.contains(**name)));
        forbidden.extend(PARSERS.iter().filter(|name| module != "lang" && file.code.contains(**name)));
        faults.extend(forbidden.iter().map(|name| format!("{} uses {name}", file.path)));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn no_front_end_imports_another() {
    let files = source_files();
    let front_end = |file: &SourceFile| Some(file.path.strip_prefix("lang/")?.split_once('/')?.0.to_owned());
    let is_its_root = |file: &&SourceFile| file.code.contains("impl Language for");
    let front_ends: BTreeSet<_> = files.iter().filter(is_its_root).filter_map(front_end).collect();
    assert!(front_ends.contains("python"));
    for (file, own) in files.iter().filter_map(|file| Some((file, front_end(file)?))) {
        let used = [names_after(&file.code, "lang::"), names_after(&file.code, "super::")];
        // A page's scripts are JavaScript.
        let is_apart = |other: &str| other != own && (own.as_str(), other) != ("template", "javascript");
        let other =
            front_ends.iter().find(|other| is_apart(other) && used.iter().any(|names| names.contains(other.as_str())));
        assert_eq!(other, None, "{}", file.path);
    }
}
