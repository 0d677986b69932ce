//! Tells tests from the code that a framework serves by its place.

use super::{components, split_path};
use crate::ir::{FileFacts, Op, Program, SourceFile};
use crate::lang::is_in_test_folder;
use crate::lang::product::{declares_routes, imports_any};

/// The folders in which every file that exports a handler is served, or loaded by a listing of the folder.
const ROUTE_FOLDERS: &[&str] = &["api", "controllers", "functions", "handlers", "pages", "routes"];

const HANDLERS: &[&str] = &[
    "default",
    "handler",
    "onRequest",
    "loader",
    "action",
    "GET",
    "POST",
    "PUT",
    "PATCH",
    "DELETE",
    "HEAD",
    "OPTIONS",
    "ALL",
];

const FRAMEWORKS: &[&str] =
    &["@jest/globals", "@playwright/test", "ava", "bun:test", "chai", "mocha", "node:test", "tap", "tape", "vitest"];

pub(super) fn is_test(path: &str) -> bool {
    let (folder, stem) = (split_path(path).0, stem(path));
    // The folders below a router's own spell a URL.
    let router = match stem {
        "route" | "page" | "layout" => Some("app"),
        _ => (stem.starts_with('+') && !is_marked(stem)).then_some("routes"),
    };
    if let Some(outer) = router.and_then(|router| before_folder(path, |folder| folder == router)) {
        return is_in_test_folder(outer);
    }
    is_marked(stem)
        || matches!(stem, "test" | "tests")
        || ["_test", "-test", "_spec"].iter().any(|suffix| stem.ends_with(suffix))
        || is_in_test_folder(path)
        || folder.split('/').any(|folder| matches!(folder, "__test__" | "__fixtures__" | "js_tests" | "test-d"))
}

pub(super) fn is_routed(source: &SourceFile, program: &Program) -> bool {
    let SourceFile { path, facts, .. } = source;
    let package = program.package_of(path);
    let in_package = path[package.len()..].trim_start_matches('/');
    let is_among_routes = !is_in_test_folder(&format!("{package}/"))
        && !in_package.contains("/__")
        && before_folder(in_package, |folder| ROUTE_FOLDERS.contains(&folder)).is_some_and(|it| !is_in_test_folder(it));
    let exports = |names: &[&str]| facts.exports.iter().any(|export| names.contains(&&facts.names[export.name]));
    let exports_handler = facts.module_value.is_some()
        || components::language_id(path).is_some()
        || exports(HANDLERS)
        || (facts.text.is_empty() && !is_marked(stem(path)));
    let is_served = match is_among_routes {
        true => exports_handler || declares_routes(facts),
        false => !is_in_test_folder(path) && (exports(&["handler"]) || declares_routes(facts)),
    };
    is_served && !holds_cases(facts)
}

fn holds_cases(facts: &FileFacts) -> bool {
    let mut instructions = facts.functions.rows().iter().flat_map(|function| function.instructions.rows());
    let is_runners = |name: &str| matches!(name, "describe" | "it" | "test" | "suite" | "expect" | "jest" | "cy");
    imports_any(facts, FRAMEWORKS)
        || instructions.any(|it| matches!(it.op, Op::Global(name) if is_runners(&facts.names[name])))
}

fn stem(path: &str) -> &str {
    let file = split_path(path).1;
    file.rsplit_once('.').map_or(file, |(stem, _)| stem)
}

/// `cart.test`.
fn is_marked(stem: &str) -> bool {
    stem.split('.').skip(1).any(|word| matches!(word, "test" | "tests" | "spec" | "cy" | "e2e" | "e2e-spec" | "test-d"))
}

/// The start of the path, up to the first folder that is wanted.
fn before_folder(path: &str, is_wanted: impl Fn(&str) -> bool) -> Option<&str> {
    let mut starts = [0].into_iter().chain(path.match_indices('/').map(|(slash, _)| slash + 1));
    starts
        .find(|&start| path[start..].split_once('/').is_some_and(|(folder, _)| is_wanted(folder)))
        .map(|end| &path[..end])
}
