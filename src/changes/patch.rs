//! Reads a unified diff, from git or from `diff -u`, with any amount of context.

use super::{Changes, FileChange, Hunk, path_text};
use crate::{Error, ErrorKind, Result};

/// Text around the diffs, as in a mailed commit, is passed over. An empty patch has no changes.
pub(crate) fn parse_patch(patch: &[u8]) -> Result<Changes> {
    let mut reader = Reader::default();
    let ending = if patch.contains(&b'\n') { b'\n' } else { b'\r' };
    for (number, line) in (1..).zip(patch.strip_suffix(&[ending]).unwrap_or(patch).split(|&byte| byte == ending)) {
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        reader.line(line).ok_or_else(|| bad_patch(&format!("line {number} neither starts a hunk nor fits one")))?;
    }
    if reader.old_lines_left + reader.new_lines_left > 0 {
        return Err(bad_patch("it ends in the middle of a hunk"));
    }
    if reader.files.is_empty() && !patch.trim_ascii().is_empty() {
        return Err(bad_patch("it names no file"));
    }
    Ok(Changes { files: reader.files })
}

fn bad_patch(problem: &str) -> Error {
    let message = format!("the patch is not a unified diff: {problem}. Make it with `git diff --no-color`.");
    Error::new(ErrorKind::Usage, message)
}

#[derive(Default)]
struct Reader<'a> {
    files: Vec<FileChange>,
    /// Between a `diff --git` line and the file's first hunk.
    in_git_header: bool,
    /// The name on the line before, if that was a `---` line.
    old_name: Option<&'a [u8]>,
    old_lines_left: u64,
    new_lines_left: u64,
    next_line: u32,
}

impl<'a> Reader<'a> {
    fn line(&mut self, line: &'a [u8]) -> Option<()> {
        if self.old_lines_left + self.new_lines_left > 0 {
            return self.hunk_line(line);
        }
        let line = line.trim_ascii_end();
        let old_name = std::mem::replace(&mut self.old_name, line.strip_prefix(b"--- "));
        if let Some(names) = line.strip_prefix(b"diff --git ") {
            let path = shared_name(names);
            self.files.push(FileChange { old_path: path.clone(), new_path: path, ..FileChange::default() });
            self.in_git_header = true;
        } else if let (Some(old_name), Some(new_name)) = (old_name, line.strip_prefix(b"+++ ")) {
            self.names(old_name, new_name);
        } else if let Some(ranges) = line.strip_prefix(b"@@ -").filter(|_| !self.files.is_empty()) {
            self.start_hunk(ranges)?;
        } else if !self.files.is_empty() && (line.starts_with(b"@@") || line.starts_with(b"\x1b[")) {
            // A merge's combined hunk, or a header that was coloured or mangled: passing over it would lose a change.
            return None;
        } else if self.in_git_header {
            extended_header(self.files.last_mut()?, line);
        }
        Some(())
    }

    /// git's header has already named the file, and with no doubt about prefixes.
    fn names(&mut self, old_name: &[u8], new_name: &[u8]) {
        let is_named = self.files.last().is_some_and(|file| file.old_path.is_some() || file.new_path.is_some());
        if std::mem::take(&mut self.in_git_header) && is_named {
            return;
        }
        let [mut old_path, mut new_path] =
            [old_name, new_name].map(|name| Some(unquoted(name).0).filter(|name| name != "/dev/null"));
        let has = |path: &Option<String>, prefix| path.as_deref().is_none_or(|path| path.starts_with(prefix));
        let shared = old_path.as_deref().zip(new_path.as_deref()).and_then(|(old, new)| without_prefixes(old, new));
        if let Some(shared) = shared.map(str::to_owned) {
            (old_path, new_path) = (Some(shared.clone()), Some(shared));
        } else if has(&old_path, "a/") && has(&new_path, "b/") {
            [old_path, new_path] = [old_path, new_path].map(|path| path.map(|path| path[2..].to_owned()));
        } else if old_path.is_some() && new_path.is_some() {
            // `diff -u app.py.orig app.py` compares with a copy, and renames nothing.
            old_path.clone_from(&new_path);
        }
        self.files.push(FileChange { old_path, new_path, ..FileChange::default() });
    }

    /// `ranges` is `12,3 +14,2 @@ heading`.
    fn start_hunk(&mut self, ranges: &[u8]) -> Option<()> {
        let text = String::from_utf8_lossy(ranges);
        let (old, new) = text.split_once(" @@")?.0.split_once(" +")?;
        let range = |range: &str| {
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            start.parse::<u32>().ok().zip(count.parse::<u32>().ok())
        };
        let ((_, old_count), (start, new_count)) = (range(old)?, range(new)?);
        (self.old_lines_left, self.new_lines_left) = (old_count.into(), new_count.into());
        // An empty range is numbered by the line before it.
        self.next_line = start.checked_add(u32::from(new_count == 0))?;
        self.in_git_header = false;
        Some(())
    }

    fn hunk_line(&mut self, line: &[u8]) -> Option<()> {
        // Editors strip the space from an empty line of context.
        let (is_old, is_new) = match line.first().unwrap_or(&b' ') {
            b' ' => (true, true),
            b'-' => (true, false),
            b'+' => (false, true),
            b'\\' => return Some(()),
            _ => return None,
        };
        self.old_lines_left = self.old_lines_left.checked_sub(is_old.into())?;
        self.new_lines_left = self.new_lines_left.checked_sub(is_new.into())?;
        let at = self.next_line;
        self.next_line = at.checked_add(is_new.into())?;
        if is_old != is_new {
            let FileChange { hunks, removed_lines, added_lines, is_whole, .. } = self.files.last_mut()?;
            // A submodule with only uncommitted work has no mode in its header.
            *is_whole |= line.starts_with(b"+Subproject commit ");
            if is_old { removed_lines } else { added_lines }.push(crate::text::decode(line[1..].to_vec()));
            if hunks.last().is_none_or(|hunk| hunk.start + hunk.added != at) {
                hunks.push(Hunk { start: at, added: 0, removed: 0 });
            }
            let hunk = hunks.last_mut()?;
            hunk.added += u32::from(is_new);
            hunk.removed += u32::from(is_old);
        }
        Some(())
    }
}

fn extended_header(file: &mut FileChange, line: &[u8]) {
    const SUBMODULE_MODE: &[u8] = b" 160000";
    let named = |label: &[u8]| line.strip_prefix(label).map(|name| unquoted(name).0);
    if let Some(path) = named(b"rename from ") {
        file.old_path = Some(path);
    } else if let Some(path) = named(b"rename to ") {
        file.new_path = Some(path);
    } else if let Some(path) = named(b"copy to ") {
        *file = FileChange { new_path: Some(path), is_whole: true, ..FileChange::default() };
    } else if line.starts_with(b"new file mode ") {
        file.old_path = None;
    } else if line.starts_with(b"deleted file mode ") {
        file.new_path = None;
    }
    file.is_whole |=
        line.starts_with(b"Binary files ") || line == b"GIT binary patch" || line.ends_with(SUBMODULE_MODE);
}

/// The path in `a/path b/path`. A rename's two names differ, and its header gives them apart.
fn shared_name(names: &[u8]) -> Option<String> {
    let (old, new) = if names.starts_with(b"\"") {
        let (old, rest) = unquoted(names);
        (old, unquoted(rest.trim_ascii_start()).0)
    } else {
        let (old, new) = names.split_at(names.len() / 2);
        (path_text(old), path_text(new.strip_prefix(b" ")?))
    };
    without_prefixes(&old, &new).map(str::to_owned)
}

/// What two names of one file share, given that each may start with a folder of its own.
fn without_prefixes<'a>(old: &'a str, new: &'a str) -> Option<&'a str> {
    if old == new {
        return Some(new.strip_prefix("./").unwrap_or(new));
    }
    let (old, new) = (old.split_once('/')?.1, new.split_once('/')?.1);
    (old == new).then_some(new)
}

/// A name that ends at a tab or is quoted as in C, and what follows it.
fn unquoted(text: &[u8]) -> (String, &[u8]) {
    let Some(mut rest) = text.strip_prefix(b"\"") else {
        let (name, rest) = text.split_at(memchr::memchr(b'\t', text).unwrap_or(text.len()));
        return (path_text(name), rest);
    };
    let mut name = Vec::new();
    loop {
        let byte;
        (byte, rest) = match rest {
            [] => return (path_text(&name), rest),
            [b'"', after @ ..] => return (path_text(&name), after),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', after @ ..] => {
                (((high - b'0') << 6) | ((middle - b'0') << 3) | (low - b'0'), after)
            }
            [b'\\', letter, after @ ..] => {
                let control = b"abtnvfr".iter().position(|known| known == letter);
                (control.map_or(*letter, |index| 7 + index as u8), after)
            }
            [plain, after @ ..] => (*plain, after),
        };
        name.push(byte);
    }
}
