//! The paths and patterns in the configs of test runners. Each path here starts with `/`, which is the repo's root.

use globset::{GlobBuilder, GlobMatcher};
use regex::Regex;
use serde_json::Value;

use crate::vocabulary::settings::FOLDER;

const ROOT_DIR: &str = "<rootDir>";

#[derive(Clone)]
pub(super) enum Pattern {
    Glob(GlobMatcher),
    Regex(Regex),
    /// It is computed, or written in a way that cannot be read.
    Unknown,
}

impl Pattern {
    /// An extglob's choices count once at most.
    pub(super) fn glob(written: &str) -> Self {
        let (mut glob, mut closers, mut letters) = (String::new(), Vec::new(), written.chars().peekable());
        while let Some(letter) = letters.next() {
            match letter {
                '!' if letters.peek() == Some(&'(') => return Self::Unknown,
                '?' | '*' | '+' | '@' if letters.next_if_eq(&'(').is_some() => {
                    closers.push(if matches!(letter, '?' | '*') { ",}" } else { "}" });
                    glob.push('{');
                }
                '(' => {
                    closers.push("}");
                    glob.push('{');
                }
                '|' if !closers.is_empty() => glob.push(','),
                ')' => glob.push_str(closers.pop().unwrap_or(")")),
                _ => glob.push(letter),
            }
        }
        let glob =
            GlobBuilder::new(&glob).literal_separator(true).empty_alternates(true).backslash_escape(true).build();
        glob.map_or(Self::Unknown, |glob| Self::Glob(glob.compile_matcher()))
    }

    /// A path, and all under it.
    pub(super) fn under(path: &str) -> Self {
        Self::regex(&format!("^{}(/|$)", regex::escape(path)))
    }

    pub(super) fn regex(written: &str) -> Self {
        Regex::new(written).map_or(Self::Unknown, Self::Regex)
    }

    fn has(&self, path: &str) -> Option<bool> {
        match self {
            Self::Glob(glob) => Some(glob.is_match(path)),
            Self::Regex(regex) => Some(regex.is_match(path)),
            Self::Unknown => None,
        }
    }
}

/// Nothing, where only a pattern that is not known could have it.
pub(super) fn any_has(patterns: &[Pattern], path: &str) -> Option<bool> {
    let answers = Vec::from_iter(patterns.iter().map(|pattern| pattern.has(path)));
    if answers.contains(&Some(true)) { Some(true) } else { (!answers.contains(&None)).then_some(false) }
}

/// What a config's paths are relative to. The repo's root is empty.
#[derive(Clone)]
pub(super) struct Folders {
    pub config: String,
    pub root: String,
}

impl Folders {
    pub(super) fn new(config: &str, root: &str) -> Self {
        Self { config: normalized(config), root: normalized(root) }
    }

    /// With the root that a setting gives. Nothing, if that is computed.
    pub(super) fn rooted(&self, root: Option<&Value>) -> Option<Self> {
        let root = root.map_or(Some(self.root.clone()), |it| Some(self.path(it.as_str()?)))?;
        Some(Self { root, ..self.clone() })
    }

    fn split<'t>(&self, written: &'t str) -> (&str, &'t str) {
        match written.strip_prefix(FOLDER) {
            Some(rest) => (&self.config, rest),
            None => (&self.root, written.strip_prefix(ROOT_DIR).unwrap_or(written)),
        }
    }

    pub(super) fn path(&self, written: &str) -> String {
        let (folder, rest) = self.split(written);
        normalized(&format!("{folder}/{rest}"))
    }

    pub(super) fn glob(&self, written: &str) -> Pattern {
        let (folder, rest) = self.split(written);
        let escaped = folder.chars().flat_map(|it| "*?[]{}\\".contains(it).then_some('\\').into_iter().chain([it]));
        if folder.contains(['(', ')']) {
            return Pattern::Unknown;
        }
        Pattern::glob(&normalized(&format!("{}/{rest}", String::from_iter(escaped))))
    }

    /// A glob, or a folder with all that is in it.
    pub(super) fn glob_or_folder(&self, written: &str) -> [Pattern; 2] {
        [self.glob(written), self.glob(&format!("{written}/**"))]
    }

    pub(super) fn regex(&self, written: &str) -> Pattern {
        Pattern::regex(&written.replace(ROOT_DIR, &format!("^{}", regex::escape(&self.root))))
    }
}

fn normalized(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.into_iter().flat_map(|part| ["/", part]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extglobs_and_braces_are_choices() {
        let has = |glob, path| Pattern::glob(glob).has(path);
        for path in ["/a/b.test.js", "/spec.tsx", "/a/b.c.spec.mts"] {
            assert_eq!(has("**/?(*.)+(spec|test).?([mc])[jt]s?(x)", path), Some(true), "{path}");
        }
        assert_eq!(has("**/?(*.)+(spec|test).[jt]s?(x)", "/a/latest.js"), Some(false));
        assert_eq!(has("/a/*.{js,ts}", "/a/b/c.js"), Some(false));
        assert_eq!(has("**/!(b).js", "/a.js"), None);
    }
}
