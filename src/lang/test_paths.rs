//! The conventions for test code that all languages share.

const TEST_FOLDERS: &[&str] = &["test", "tests", "__tests__", "__mocks__", "spec", "e2e", "cypress"];

pub(crate) fn is_in_test_folder(path: &str) -> bool {
    path.rsplit('/').skip(1).any(|folder| TEST_FOLDERS.contains(&folder))
}
