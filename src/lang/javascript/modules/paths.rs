//! Repo-relative paths and specifiers, as strings. The root is the empty string.

use super::split_path;

/// Gives nothing for a path that leaves the repo.
pub(super) fn join(folder: &str, relative: &str) -> Option<String> {
    let mut path = String::with_capacity(folder.len() + relative.len() + 1);
    path.push_str(folder);
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." if path.is_empty() => return None,
            ".." => path.truncate(path.rfind('/').unwrap_or(0)),
            _ if path.is_empty() => path.push_str(part),
            _ => path.extend(["/", part]),
        }
    }
    Some(path)
}

/// The folders that hold a path, nearest first.
pub(super) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(split_path(path).0), |folder| (!folder.is_empty()).then(|| split_path(folder).0))
}

/// Whether `path` is `folder` or something under it.
pub(super) fn is_inside(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub(super) fn without_extension(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((stem, "ts" | "mts" | "cts")) => stem.strip_suffix(".d").unwrap_or(stem),
        Some((stem, "tsx" | "js" | "jsx" | "mjs" | "cjs")) => stem,
        _ => path,
    }
}

/// A bare specifier's package, and the path inside it.
pub(super) fn split_package(specifier: &str) -> (&str, &str) {
    let end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    end.map_or((specifier, ""), |(at, _)| (&specifier[..at], &specifier[at + 1..]))
}

/// The entry whose key fits best, with what its `*` stands for. A key without one beats all others,
/// and then the longest text before the `*` wins.
pub(super) fn best_match<'k, 's, T>(
    entries: impl Iterator<Item = (&'k String, T)>,
    specifier: &'s str,
) -> Option<(&'k str, T, &'s str)> {
    let fitting = entries.filter_map(|(key, value)| {
        let (rank, star) = match key.split_once('*') {
            Some((before, after)) => (before.len(), specifier.strip_prefix(before)?.strip_suffix(after)?),
            None => (key == specifier).then_some((usize::MAX, ""))?,
        };
        Some(((rank, key.len()), (key.as_str(), value, star)))
    });
    fitting.max_by_key(|(rank, _)| *rank).map(|(_, found)| found)
}
