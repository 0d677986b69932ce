//! Recovers both versions of a changed file from the one in the tree.

use super::FileChange;

/// One version of a file, with the lines that the other lacks.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Version {
    pub text: String,
    pub changed_lines: Vec<u32>,
}

/// A hunk's first line on one side, counted from 0, and its lines there.
type Side<'a> = (usize, &'a [String]);

impl FileChange {
    /// The file before and after. `text` is either of them, and has `\n` for line ends. Nothing, if it is neither.
    pub(crate) fn versions(&self, text: &str, may_be_unapplied: bool) -> Option<[Version; 2]> {
        let lines: Vec<&str> = text.lines().collect();
        let (old, new) = self.sides()?;
        let is_applied = holds(&lines, &new);
        // A patch that only removes lines seems applied to any text.
        let is_unapplied = may_be_unapplied
            && holds(&lines, &old)
            && (!is_applied || (self.added_lines.is_empty() && !self.removed_lines.is_empty()));
        let version = |text, sides: &[Side<'_>]| {
            let numbers = sides.iter().flat_map(|&(start, lines)| start + 1..=start + lines.len());
            Version { text, changed_lines: numbers.map(|line| line as u32).collect() }
        };
        // Both end alike, or a file with no final newline would seem to have changed at its top level.
        let ending = if text.ends_with('\n') { "\n" } else { "" };
        let other = |from: &[Side<'_>], to: &[Side<'_>]| Some(replace(&lines, from, to)? + ending);
        if is_unapplied {
            return Some([version(text.to_owned(), &old), version(other(&old, &new)?, &new)]);
        }
        let before = is_applied.then(|| other(&new, &old))??;
        Some([version(before, &old), version(text.to_owned(), &new)])
    }

    fn sides(&self) -> Option<(Vec<Side<'_>>, Vec<Side<'_>>)> {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        let (mut removed, mut added) = (0, 0);
        for hunk in &self.hunks {
            let start = (hunk.start as usize).checked_sub(1)?;
            let old_start = (start + removed).checked_sub(added)?;
            old.push((old_start, self.removed_lines.get(removed..removed + hunk.removed as usize)?));
            new.push((start, self.added_lines.get(added..added + hunk.added as usize)?));
            (removed, added) = (removed + hunk.removed as usize, added + hunk.added as usize);
        }
        Some((old, new))
    }
}

fn holds(lines: &[&str], sides: &[Side<'_>]) -> bool {
    sides.iter().all(|&(start, wanted)| lines.get(start..start + wanted.len()).is_some_and(|found| found == wanted))
}

fn replace(lines: &[&str], from: &[Side<'_>], to: &[Side<'_>]) -> Option<String> {
    let (mut result, mut next) = (Vec::new(), 0);
    for (&(start, gone), (_, replacement)) in from.iter().zip(to) {
        result.extend(lines.get(next..start)?);
        result.extend(replacement.iter().map(String::as_str));
        next = start + gone.len();
    }
    result.extend(lines.get(next..)?);
    Some(result.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::changes::parse_patch;

    #[test]
    fn either_version_gives_both_and_another_text_neither() {
        let patch = parse_patch(b"--- a/x\n+++ b/x\n@@ -1,4 +1,4 @@\n-a\n b\n-c\n+C\n+D\n d\n").unwrap();
        let version = |text: &str, lines: &[u32]| Version { text: text.to_owned(), changed_lines: lines.to_vec() };
        let both = Some([version("a\nb\nc\nd\n", &[1, 3]), version("b\nC\nD\nd\n", &[2, 3])]);
        assert_eq!(patch.files[0].versions("b\nC\nD\nd\n", false), both);
        assert_eq!(patch.files[0].versions("a\nb\nc\nd\n", true), both);
        assert_eq!(patch.files[0].versions("a\nb\nc\nd\n", false), None);
        assert_eq!(patch.files[0].versions("x\n", true), None);
    }
}
