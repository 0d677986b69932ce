//! Paths that one file writes to name another.

use crate::ir::{FileId, Program};

/// The repo-relative path that `written` means in the file `from`, unless it leaves the repo.
/// A leading `/` stands for the repo's root.
pub(super) fn resolve_from(from: &str, written: &str) -> Option<String> {
    let mut parts: Vec<&str> = if written.starts_with('/') { Vec::new() } else { from.split('/').collect() };
    parts.pop();
    for part in written.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

pub(super) fn file_at(program: &Program, path: &str) -> Option<FileId> {
    let position = program.files.rows().binary_search_by(|file| file.path.as_str().cmp(path));
    position.ok().map(|position| FileId(position as u32))
}
