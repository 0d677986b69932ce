//! Pairs deleted files with the added files that they became.
//!
//! git's own detection sees no untracked file, and gives up on many. Like it, this asks that half of the text stays.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

/// A path and its text.
pub(crate) type NamedText<'a> = (&'a str, &'a str);

/// The new path of each old one that has one.
pub(crate) fn renames(deleted: &[NamedText<'_>], added: &[NamedText<'_>]) -> FxHashMap<String, String> {
    let (mut holders, mut sizes) = (FxHashMap::<&str, Vec<(usize, usize)>>::default(), Vec::new());
    for (file, (_, text)) in added.iter().enumerate() {
        let lines = bytes_by_line(text);
        sizes.push(lines.values().sum::<usize>());
        lines.into_iter().for_each(|(line, bytes)| holders.entry(line).or_default().push((file, bytes)));
    }
    let mut pairs = Vec::new();
    for &(old, text) in deleted {
        let (lines, mut shared) = (bytes_by_line(text), FxHashMap::<usize, usize>::default());
        for (line, &bytes) in &lines {
            for &(file, held) in holders.get(line).into_iter().flatten() {
                *shared.entry(file).or_default() += bytes.min(held);
            }
        }
        let size: usize = lines.values().sum();
        for (file, bytes) in shared {
            let (new, thousandths) = (added[file].0, 1000 * bytes / size.max(sizes[file]));
            let same_ending = old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
            pairs.extend((thousandths >= 500).then_some((Reverse((thousandths, same_ending)), old, new)));
        }
    }
    pairs.sort_unstable();
    let (mut renames, mut taken) = (FxHashMap::default(), FxHashSet::default());
    for (_, old, new) in pairs {
        if !renames.contains_key(old) && taken.insert(new) {
            renames.insert(old.to_owned(), new.to_owned());
        }
    }
    renames
}

/// Layout and lone brackets say nothing of where a file came from.
fn bytes_by_line(text: &str) -> FxHashMap<&str, usize> {
    let mut bytes = FxHashMap::default();
    for line in text.split(['\n', '\r']).map(str::trim).filter(|line| line.contains(char::is_alphanumeric)) {
        *bytes.entry(line).or_default() += line.len();
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_goes_to_the_most_like_it_and_then_to_its_namesake() {
        let deleted = [("a/x", "one\ntwo\n"), ("a/y", "one\ntwo\n"), ("near", "one\nsix\n"), ("gone", "ten\nnine\n")];
        let added =
            [("b/y", "one\r\n  two\r\n"), ("c/x", "one\ntwo\n"), ("edited", "six\nold\n"), ("new", "ten\nelse\n")];
        let mut found = Vec::from_iter(renames(&deleted, &added).into_iter().map(|(old, new)| format!("{old} {new}")));
        found.sort();
        assert_eq!(found, ["a/x c/x", "a/y b/y", "near edited"]);
    }
}
