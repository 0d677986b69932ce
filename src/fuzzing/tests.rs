//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.

use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config as Settings, RngSeed, TestRunner, contextualize_config};

use super::*;
use crate::{BuildOptions, Repo};

/// What tends to upset a reader.
const FRAGMENTS: &[&str] = &[
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "<",
    ">",
    "\"",
    "'",
    "`",
    "\\",
    "\n",
    "\r",
    "\t",
    " ",
    "\0",
    "é",
    "\u{2028}",
    "😀",
    ",",
    ".",
    ":",
    ";",
    "*",
    "=",
    "@",
    "#",
    "/",
    "-",
    "0",
    "4294967295",
    "null",
];

#[derive(Debug, Clone, Copy)]
enum Mutation {
    FlipBit,
    Insert,
    Cut,
    /// Whole lines and words mostly leave the syntax alone, and so reach the later stages.
    RemoveLine,
    CopyLine,
    ReplaceWord,
}

impl Mutation {
    const ALL: &[Self] = &[Self::FlipBit, Self::Insert, Self::Cut, Self::RemoveLine, Self::CopyLine, Self::ReplaceWord];

    fn apply(self, bytes: &mut Vec<u8>, place: Index, choice: Index) {
        let (at, other) = (place.index(bytes.len()), choice.index(bytes.len()));
        let around = |at: usize, is_edge: fn(&u8) -> bool| {
            let start = bytes[..at].iter().rposition(is_edge).map_or(0, |edge| edge + 1);
            start..bytes[at..].iter().position(is_edge).map_or(bytes.len(), |edge| at + edge)
        };
        let line = |at| around(at, |&byte| byte == b'\n');
        let word = |at| around(at, |byte| !byte.is_ascii_alphanumeric());
        let (range, replacement) = match self {
            Self::FlipBit => (at..at + 1, vec![bytes[at] ^ (1 << choice.index(8))]),
            Self::Insert => (at..at, choice.get(FRAGMENTS).as_bytes().to_vec()),
            Self::Cut => (at..bytes.len().min(at + choice.index(16)), Vec::new()),
            Self::RemoveLine => (line(at), Vec::new()),
            Self::CopyLine => (line(at).start..line(at).start, [&bytes[line(other)], b"\n"].concat()),
            Self::ReplaceWord => (word(at), bytes[word(other)].to_vec()),
        };
        bytes.splice(range, replacement);
        bytes.resize(bytes.len().max(1), 0);
    }
}

fn survives(read: impl Fn(&[u8]), cases: u32, seeds: &[Vec<u8>], mutations: &'static [Mutation]) {
    let mutated = |seed: Index, steps: &[(Mutation, Index, Index)]| {
        let mut bytes = seed.get(seeds).clone();
        steps.iter().for_each(|&(mutation, place, choice)| mutation.apply(&mut bytes, place, choice));
        bytes
    };
    let settings = Settings { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Settings::default() };
    let steps = prop::collection::vec((prop::sample::select(mutations), any::<Index>(), any::<Index>()), 1..8);
    let outcome = TestRunner::new(contextualize_config(settings)).run(&(any::<Index>(), steps), |(seed, steps)| {
        read(&mutated(seed, &steps));
        Ok(())
    });
    match outcome {
        Ok(()) => {}
        Err(proptest::test_runner::TestError::Fail(why, (seed, steps))) => {
            panic!("{why}, given:\n{}", String::from_utf8_lossy(&mutated(seed, &steps)))
        }
        Err(aborted) => panic!("{aborted}"),
    }
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn files_under(folder: &Path) -> impl Iterator<Item = (String, Vec<u8>)> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| (file.file_name().to_string_lossy().into_owned(), std::fs::read(file.path()).unwrap()))
}

fn contents_under(path: &str) -> Vec<Vec<u8>> {
    files_under(&in_project(path)).map(|(_, content)| content).collect()
}

fn build_of_the_example_app() -> BTreeMap<String, Vec<u8>> {
    let index = tempfile::tempdir().unwrap();
    let repo = Repo::at(in_project("fixtures/example-app")).unwrap().with_index_root(index.path());
    files_under(&repo.build(BuildOptions::default()).unwrap().build_dir).collect()
}

#[test]
fn mutated_source() {
    survives(source, 200, &contents_under("fixtures/cases"), Mutation::ALL);
}

#[test]
fn mutated_settings() {
    let config = serde_json::to_vec_pretty(&Config::default()).unwrap();
    survives(settings, 16, &[config], Mutation::ALL);
    // A user's rule may not take the id of a built-in one.
    let own = |rules: Vec<u8>| String::from_utf8(rules).unwrap().replace("\"id\": \"", "\"id\": \"own.").into_bytes();
    survives(
        settings,
        48,
        &Vec::from_iter(contents_under("src/risk/rules/builtin").into_iter().map(own)),
        Mutation::ALL,
    );
}

#[test]
fn mutated_patches() {
    let seed = "diff --git a/src/a.py \"b/src/\\303\\251.py\"\nrename from src/a.py\nrename to \"src/\\303\\251.py\"\n\
                --- a/src/a.py\n+++ \"b/src/\\303\\251.py\"\n@@ -1,2 +1,2 @@\n x\n-y\n+z\n\\ No newline at end of file\n\
                --- old/b.py\t2026-02-01\n+++ new/b.py\t2026-02-01\n@@ -7,0 +8 @@\n+w\n";
    assert_eq!(changes::parse_patch(seed.as_bytes()).unwrap().files.len(), 2);
    survives(patch, 2000, &[seed.into()], Mutation::ALL);
}

#[test]
fn mutated_indexes() {
    let mut build = build_of_the_example_app();
    survives(graph, 200, &[build.remove(store::GRAPH_FILE).unwrap()], &[Mutation::FlipBit]);
    let files = build.iter().flat_map(|(name, content)| [b"# --- ", name.as_bytes(), b"\n", content].concat());
    let validate = |bytes: &[u8]| artifacts(bytes, tempfile::tempdir().unwrap().path());
    survives(validate, 32, &[files.collect()], Mutation::ALL);
}
