//! The chunks whose text is as it was, and whose meaning changed with their place.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::changes::Version;
use crate::graph::ChunkKind;
use crate::repo::OutlinedChunk;

type Side<'a> = (&'a Version, &'a [OutlinedChunk]);

pub(super) fn displaced(old: Side<'_>, new: Side<'_>) -> FxHashSet<String> {
    let (old_order, new_order) = (ordered(old), ordered(new));
    let [old_order, new_order] = [(&old_order, &new_order), (&new_order, &old_order)].map(|(own, other)| {
        let other = FxHashSet::from_iter(other.iter().copied());
        Vec::from_iter(own.iter().copied().filter(|symbol| other.contains(symbol)))
    });
    let moved = old_order.iter().zip(&new_order).filter(|(old, new)| old != new).map(|(_, new)| *new);
    let (old_counts, new_counts) = (counted(old), counted(new));
    let shifted = new_counts.iter().filter(|(symbol, value)| old_counts.get(*symbol).is_some_and(|old| old != *value));
    let early = FxHashSet::from_iter(used_early(old));
    let newly_early = used_early(new).into_iter().filter(|symbol| !early.contains(symbol));
    moved.chain(newly_early).chain(shifted.map(|(symbol, _)| *symbol)).map(str::to_owned).collect()
}

fn with_first_lines<'a>((version, chunks): Side<'a>) -> impl Iterator<Item = (&'a OutlinedChunk, &'a str)> {
    let lines = Vec::from_iter(version.text.lines());
    chunks.iter().map(move |chunk| (chunk, lines.get(*chunk.lines.start() as usize - 1).map_or("", |line| line.trim())))
}

/// Initializers and decorators run in the order of the text. A plain function may stand anywhere, and a
/// field's hash has its place.
fn ordered(side: Side<'_>) -> Vec<&str> {
    let counts = |(chunk, line): &(&OutlinedChunk, &str)| match chunk.kind {
        ChunkKind::Module | ChunkKind::Type | ChunkKind::Field => false,
        ChunkKind::Function | ChunkKind::Method | ChunkKind::Class => {
            line.starts_with('@') && !line.starts_with("@Override")
        }
        _ => true,
    };
    with_first_lines(side).filter(counts).map(|(chunk, _)| chunk.symbol.as_str()).collect()
}

/// The variables and classes whose first line names a definition that stands further down, and so may not exist yet.
fn used_early(side: Side<'_>) -> Vec<&str> {
    let top_level = side.1.iter().filter(|chunk| chunk.is_top_level);
    let starts = FxHashMap::from_iter(top_level.map(|chunk| (chunk.name.as_str(), *chunk.lines.start())));
    let is_early = |(chunk, line): &(&OutlinedChunk, &str)| {
        let mut words = line.split(|it: char| !it.is_alphanumeric() && !"_$".contains(it));
        chunk.is_top_level
            && matches!(chunk.kind, ChunkKind::Variable | ChunkKind::Class)
            && words.any(|word| starts.get(word).is_some_and(|start| start > chunk.lines.end()))
    };
    with_first_lines(side).filter(is_early).map(|(chunk, _)| chunk.symbol.as_str()).collect()
}

/// In Go, a constant that is a bare name repeats the expression above it, and `iota` is its place in the group.
fn counted(side: Side<'_>) -> FxHashMap<&str, (&str, usize)> {
    let (lines, mut found) = (Vec::from_iter(side.0.text.lines().map(code_of)), FxHashMap::default());
    for (chunk, line) in with_first_lines(side).filter(|(chunk, _)| chunk.kind == ChunkKind::Variable) {
        if code_of(line).split(',').any(|name| name.trim().contains([' ', '\t', '=', ':'])) && !line.contains("iota") {
            continue;
        }
        let above = lines[..(*chunk.lines.start() as usize).min(lines.len())].iter().rev();
        let group = Vec::from_iter(above.take_while(|line| !line.starts_with("const")).filter(|line| !line.is_empty()));
        let expression = group.iter().find_map(|line| line.split_once('=')).map_or("", |(_, value)| value);
        found.insert(chunk.symbol.as_str(), (expression, if expression.contains("iota") { group.len() } else { 0 }));
    }
    found
}

fn code_of(line: &str) -> &str {
    line.split("//").next().unwrap_or(line).trim()
}
