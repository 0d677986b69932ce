//! What a changed file is, where it is no code that the index can follow.

use super::runners::{matches, split_path};
use crate::query::projects::Ecosystem;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::query) enum Role {
    /// Documentation, an image, or the settings of a tool that runs no test.
    Inert,
    /// A manifest, a lock file or a runner's config.
    Build(Ecosystem),
    /// Anything may read it.
    Data,
}

/// Who may notice a file from outside its own package.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Audience {
    /// Only people: it is prose.
    Readers,
    /// It is a bundle, a style sheet or a font.
    Browsers,
    Anyone,
}

#[rustfmt::skip]
const BUILD_FILES: &[(Ecosystem, &[&str])] = &[
    (Ecosystem::Python, &[
        "requirements*.txt", "*requirements.txt", "constraints*.txt", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile*",
        "pytest.ini", "tox.ini", "noxfile.py", ".python-version",
    ]),
    (Ecosystem::Node, &[
        "package-lock.json", "yarn.lock", "pnpm-*.yaml", "bun.lock*", "lerna.json", "tsconfig*.json", "jsconfig*.json",
        "jest.*", "vitest.*", "vite.config.*", "babel.config.*", "playwright.config.*", "setupTests.*", ".mocharc.*", ".nvmrc",
    ]),
    (Ecosystem::Go, &["go.sum", "go.work*"]),
    (Ecosystem::Jvm, &["settings.gradle*", "gradle.properties"]),
    (Ecosystem::Cargo, &["Cargo.lock", "build.rs", "rust-toolchain*"]),
];
const PROSE: &[&str] = &["*.md", "*.mdx", "*.rst", "*.adoc"];
const ASSETS: &[&str] =
    &["*.js.map", "*.css.map", "*.min.js", "*.css", "*.scss", "*.less", "*.woff", "*.woff2", "*.ttf"];
const STRUCTURED: &[&str] = &["*.json", "*.yaml", "*.yml", "*.csv", "*.sql", "*.xml"];
const IMAGES: &[&str] = &["*.png", "*.jpg", "*.jpeg", "*.gif", "*.svg", "*.webp", "*.ico", "*.avif"];
#[rustfmt::skip]
const HOUSEKEEPING: &[&str] = &[
    "README", "README.*", "LICENSE", "LICENSE.*", "LICENCE", "CHANGELOG.md", "CODEOWNERS",
    ".gitignore", ".mailmap", ".git-blame-ignore-revs", ".editorconfig", ".pre-commit-config.yaml",
    ".readthedocs.y*", "mkdocs.yml", "renovate.json*", ".prettier*", ".eslint*", ".golangci.*", ".goreleaser.*",
];
/// Further down, a file of such a name may be a mail or a table.
const NOTICES: &[&str] =
    &["README*", "LICENSE*", "LICENCE*", "COPYING*", "NOTICE*", "AUTHORS*", "CHANGELOG*", "CHANGES*", "CONTRIBUTING*"];
const DOC_FOLDERS: &[&str] = &["docs", "doc", "documentation"];
const TOOL_FOLDERS: &[&str] = &[".github", ".vscode", ".idea", ".devcontainer", ".changeset"];
const FIXTURE_FOLDERS: &[&str] = &["testdata", "fixtures", "__fixtures__"];
/// Code reads what is in these, often by listing the folder.
const READ_FOLDERS: &[&str] =
    &["test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "__snapshots__", "resources", "templates"];

pub(in crate::query) fn role(path: &str) -> Role {
    let (folder, name) = split_path(path);
    let is_under = |names: &[&str]| folder.split('/').any(|part| names.contains(&part));
    let is_its_build_file = |it: &&(Ecosystem, &[&str])| it.0.manifests().contains(&name) || matches(it.1, name);
    let is_at_top = |names: &[&str]| folder.split('/').next().is_some_and(|top| names.contains(&top));
    match BUILD_FILES.iter().find(is_its_build_file) {
        Some(_) if is_under(FIXTURE_FOLDERS) => Role::Data,
        Some(&(ecosystem, _)) => Role::Build(ecosystem),
        None if matches(HOUSEKEEPING, name) && !is_under(READ_FOLDERS) => Role::Inert,
        None if folder.is_empty() && matches(NOTICES, name) && !matches(STRUCTURED, name) => Role::Inert,
        None if is_at_top(DOC_FOLDERS) && matches(STRUCTURED, name) => Role::Data,
        None if is_at_top(DOC_FOLDERS) || is_at_top(TOOL_FOLDERS) => Role::Inert,
        None if is_under(READ_FOLDERS) => Role::Data,
        // Markdown among code may be a prompt, a mail or a help text.
        None if matches(PROSE, name) && (folder.is_empty() || is_under(DOC_FOLDERS)) => Role::Inert,
        None if matches(IMAGES, &name.to_lowercase()) => Role::Inert,
        None => Role::Data,
    }
}

pub(super) fn audience(path: &str) -> Audience {
    let (folder, name) = split_path(path);
    let is_bundle = name.ends_with(".js") && folder.split('/').any(|part| part == "dist");
    match name {
        _ if matches(PROSE, name) => Audience::Readers,
        _ if is_bundle || matches(ASSETS, name) => Audience::Browsers,
        _ => Audience::Anyone,
    }
}
