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
    /// Only comments and new imports changed, which leave the chunks inside it as they were.
    pub is_inert: bool,
}

/// `import_lines` are those of the new version, in order.
pub(super) fn differences(
    (old, old_chunks): (&Version, Vec<OutlinedChunk>),
    (new, new_chunks): (&Version, Vec<OutlinedChunk>),
    import_lines: &[u32],
) -> Vec<Difference> {
    let hashes = |chunks: &[OutlinedChunk]| -> FxHashMap<String, [u8; 32]> {
        chunks.iter().map(|chunk| (chunk.symbol.clone(), chunk.text_hash)).collect()
    };
    let (old_hashes, new_hashes) = (hashes(&old_chunks), hashes(&new_chunks));
    let mut touched = Touched::default();
    touched.add(old, &old_chunks, &new_hashes, &[]);
    touched.add(new, &new_chunks, &old_hashes, import_lines);

    let mut found = Vec::new();
    for chunk in new_chunks {
        let change = match old_hashes.get(&chunk.symbol) {
            None => ChangeKind::Added,
            Some(hash) if *hash != chunk.text_hash && touched.at_all.contains(&chunk.symbol) => ChangeKind::Modified,
            Some(_) => continue,
        };
        let is_inert = change == ChangeKind::Modified && !touched.in_code.contains(&chunk.symbol);
        found.push(Difference { change, chunk, is_inert });
    }
    let removed = old_chunks.into_iter().filter(|chunk| !new_hashes.contains_key(&chunk.symbol));
    found.extend(removed.map(|chunk| Difference { change: ChangeKind::Removed, chunk, is_inert: false }));
    found
}

/// The symbols that have a changed line of their own.
#[derive(Default)]
struct Touched {
    at_all: FxHashSet<String>,
    in_code: FxHashSet<String>,
}

impl Touched {
    fn add(
        &mut self,
        version: &Version,
        chunks: &[OutlinedChunk],
        other: &FxHashMap<String, [u8; 32]>,
        imports: &[u32],
    ) {
        let lines: Vec<&str> = version.text.lines().collect();
        let (mut upcoming, mut open) = (chunks.iter().peekable(), Vec::<&OutlinedChunk>::new());
        for &line in &version.changed_lines {
            open.extend(std::iter::from_fn(|| upcoming.next_if(|chunk| *chunk.lines.start() <= line)));
            open.retain(|chunk| *chunk.lines.end() >= line);
            let text = lines.get(line as usize - 1).map_or("", |text| text.trim());
            let is_code = !is_comment(text) && imports.binary_search(&line).is_err();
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
