//! Finds the chunks that differ between two versions of a file.
//!
//! Lines alone would blame a function for a lambda on its line, and hashes alone would blame a class for
//! the blank line before a new method. So a chunk is modified when both say so.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ChangeKind;
use crate::changes::Version;
use crate::graph::ChunkKind;
use crate::repo::OutlinedChunk;

pub(super) struct Difference {
    pub change: ChangeKind,
    pub chunk: OutlinedChunk,
    pub scope: Scope,
}

/// How much a difference stands for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    /// Imports came or went with the code that uses them.
    Incidental,
    /// The chunks inside it are as they were.
    Own,
    Members,
}

pub(super) fn differences(
    (old, old_chunks): (&Version, Vec<OutlinedChunk>),
    (new, new_chunks): (&Version, Vec<OutlinedChunk>),
    outline: impl Fn(&str) -> Option<Vec<OutlinedChunk>>,
) -> Vec<Difference> {
    let hashes = |chunks: &[OutlinedChunk]| -> FxHashMap<String, [u8; 32]> {
        chunks.iter().map(|chunk| (chunk.symbol.clone(), chunk.text_hash)).collect()
    };
    let (old_hashes, new_hashes) = (hashes(&old_chunks), hashes(&new_chunks));
    let mut touched = Touched::default();
    touched.add(old, &old_chunks, &new_hashes);
    touched.add(new, &new_chunks, &old_hashes);
    let old_code: FxHashMap<&str, u64> =
        old_chunks.iter().filter_map(|chunk| Some((chunk.symbol.as_str(), chunk.code_hash?))).collect();
    let of_imports = scope_of_imports((old, &old_chunks[0]), (new, &new_chunks[0]));

    // The line where a function starts or ends may hold code of the top level too, which only its tokens can tell.
    let beside_imports = |version: &Version, top_level| {
        let kept = (1..).zip(version.text.lines()).filter(|&(line, text)| !is_import(top_level, line, text.trim()));
        outline(&kept.flat_map(|(_, text)| [text, "\n"]).collect::<String>())?.first()?.code_hash
    };
    if touched.in_code.contains(&new_chunks[0].symbol)
        && beside_imports(old, &old_chunks[0]).is_some_and(|hash| Some(hash) == beside_imports(new, &new_chunks[0]))
        && [(old, &old_chunks[0]), (new, &new_chunks[0])].into_iter().all(only_imports_on_import_lines)
    {
        touched.in_code.remove(&new_chunks[0].symbol);
    }
    let mut displaced = super::order::displaced((old, &old_chunks), (new, &new_chunks));
    displaced.extend(renumbered(&old_chunks, &new_chunks));

    let mut found = Vec::new();
    for chunk in new_chunks {
        let change = match old_hashes.get(&chunk.symbol) {
            None => ChangeKind::Added,
            Some(_) if displaced.contains(&chunk.symbol) => ChangeKind::Modified,
            Some(_) if chunk.code_hash.is_some_and(|hash| old_code.get(chunk.symbol.as_str()) == Some(&hash)) => {
                continue;
            }
            Some(hash) if *hash != chunk.text_hash && touched.at_all.contains(&chunk.symbol) => ChangeKind::Modified,
            Some(_) => continue,
        };
        let scope = match chunk.kind {
            _ if change == ChangeKind::Added || touched.in_code.contains(&chunk.symbol) => Scope::Members,
            ChunkKind::Module => of_imports,
            _ => Scope::Own,
        };
        found.push(Difference { change, chunk, scope });
    }
    let removed = old_chunks.into_iter().filter(|chunk| !new_hashes.contains_key(&chunk.symbol));
    found.extend(removed.map(|chunk| Difference { change: ChangeKind::Removed, chunk, scope: Scope::Members }));
    found
}

/// The members of enums whose numbers may have changed with the members before them.
fn renumbered(old: &[OutlinedChunk], new: &[OutlinedChunk]) -> Vec<String> {
    let old: FxHashMap<&str, u64> = old.iter().filter_map(|it| Some((it.symbol.as_str(), it.ordinal_hash?))).collect();
    let differs = |it: &&OutlinedChunk| old.get(it.symbol.as_str()).is_some_and(|&hash| Some(hash) != it.ordinal_hash);
    new.iter().filter(differs).map(|it| it.symbol.clone()).collect()
}

/// `const app = require("./app")(options)` also runs code.
fn only_imports_on_import_lines((version, top_level): (&Version, &OutlinedChunk)) -> bool {
    let lines = (1..).zip(version.text.lines()).filter(|(line, _)| version.changed_lines.binary_search(line).is_ok());
    lines.filter(|&(line, text)| is_import(top_level, line, text.trim())).all(|(_, text)| text.matches('(').count() < 2)
}

/// A name that lost its import and is still used means something else now. An import that nothing uses is there for its effect.
fn scope_of_imports(old: (&Version, &OutlinedChunk), new: (&Version, &OutlinedChunk)) -> Scope {
    let only_in = |one: &OutlinedChunk, other: &OutlinedChunk| -> Vec<String> {
        let kept: FxHashSet<_> = other.imports.iter().map(|it| (&it.specifier, &it.item, &it.name)).collect();
        let lost = one.imports.iter().filter(|it| !kept.contains(&(&it.specifier, &it.item, &it.name)));
        lost.map(|it| it.name.clone()).collect()
    };
    let [old_words, new_words] = [old, new].map(|(version, top_level)| {
        let code = (1..).zip(version.text.lines()).filter(|&(line, text)| !is_import(top_level, line, text.trim()));
        let words = code.flat_map(|(_, text)| text.split(|it: char| !it.is_alphanumeric() && !"_$".contains(it)));
        words.collect::<FxHashSet<&str>>()
    });
    let removed = only_in(old.1, new.1).into_iter().map(|name| match &*name {
        name if new_words.contains(name) => Scope::Members,
        name if old_words.contains(name) => Scope::Incidental,
        // It may have brought in every name of its module.
        _ => Scope::Members,
    });
    let added = only_in(new.1, old.1).into_iter().map(|name| match &*name {
        name if new_words.contains(name) => Scope::Incidental,
        _ => Scope::Own,
    });
    removed.chain(added).max().unwrap_or(Scope::Own)
}

/// The lines around a list of imported names count too.
fn is_import(top_level: &OutlinedChunk, line: u32, text: &str) -> bool {
    let is_on = |line| top_level.imports.iter().any(|import| import.lines.contains(&line));
    is_on(line)
        || (["import ", "from ", "use "].iter().any(|start| text.starts_with(start)) && is_on(line + 1))
        || ((matches!(text, ")" | "};") || text.starts_with("} from ")) && is_on(line - 1))
}

/// The symbols that have a changed line of their own.
#[derive(Default)]
struct Touched {
    at_all: FxHashSet<String>,
    in_code: FxHashSet<String>,
}

impl Touched {
    fn add(&mut self, version: &Version, chunks: &[OutlinedChunk], other: &FxHashMap<String, [u8; 32]>) {
        let lines: Vec<&str> = version.text.lines().collect();
        let (mut upcoming, mut open) = (chunks.iter().peekable(), Vec::<&OutlinedChunk>::new());
        for &line in &version.changed_lines {
            open.extend(std::iter::from_fn(|| upcoming.next_if(|chunk| *chunk.lines.start() <= line)));
            open.retain(|chunk| *chunk.lines.end() >= line);
            let text = lines.get(line as usize - 1).map_or("", |text| text.trim());
            let is_code = !is_comment(text) && !is_import(&chunks[0], line, text);
            for chunk in open.iter().rev() {
                // A blank line may be part of a string, but not between the members of a file or a class.
                if !(text.is_empty() && matches!(chunk.kind, ChunkKind::Module | ChunkKind::Class)) {
                    self.at_all.insert(chunk.symbol.clone());
                    self.in_code.extend(is_code.then(|| chunk.symbol.clone()));
                }
                if has_line_to_itself(chunk, line, other.get(&chunk.symbol)) {
                    break;
                }
            }
        }
    }
}

/// The `export` before a named chunk and the `;` after it belong to its parent, yet come and go with the chunk.
fn has_line_to_itself(chunk: &OutlinedChunk, line: u32, other_hash: Option<&[u8; 32]>) -> bool {
    let is_at_an_end = line == *chunk.lines.start() || line == *chunk.lines.end();
    !is_at_an_end || (other_hash.is_none() && !chunk.name.starts_with('<'))
}

fn is_comment(line: &str) -> bool {
    matches!(line, "#" | "*") || ["//", "/*", "*/", "* ", "# "].iter().any(|opener| line.starts_with(opener))
}
