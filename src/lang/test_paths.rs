//! The conventions for test code that all languages share.

const TEST_FOLDERS: &[&str] = &["test", "tests", "__tests__", "__mocks__", "spec", "e2e", "cypress"];

const TOOLING_FOLDERS: &[&str] = &[
    ".storybook",
    "mocks",
    "test-helpers",
    "test-utils",
    "test_utils",
    "testhelper",
    "testhelpers",
    "testing",
    "testutil",
    "testutils",
];

/// How the name of a file starts.
const TOOLING_FILES: &[&str] = &[
    "cypress.config.",
    "jest.",
    "karma.conf.",
    "noxfile.py",
    "playwright.config.",
    "run_tests.py",
    "runtests.py",
    "setupTests.",
    "vitest.",
];

pub(crate) fn is_in_test_folder(path: &str) -> bool {
    path.rsplit('/').skip(1).any(|folder| TEST_FOLDERS.contains(&folder))
}

/// For a folder that cannot be looked into. Its own name is not enough, unless no program could import it.
pub(crate) fn holds_only_tests(folder: &str) -> bool {
    is_in_test_folder(folder) || folder.split('/').any(|name| matches!(name, "testdata" | "__tests__" | "__mocks__"))
}

/// Code that is no test itself, but is there to run or to serve tests.
pub(super) fn is_test_tooling(path: &str) -> bool {
    let mut parts = path.rsplit('/');
    let name = parts.next().unwrap_or_default();
    TOOLING_FILES.iter().any(|start| name.starts_with(start))
        || [".stories.", "_testing."].iter().any(|mark| name.contains(mark))
        || parts.any(|folder| TOOLING_FOLDERS.contains(&folder))
}
