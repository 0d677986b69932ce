//! Tells tests from the modules that an application serves.

use super::split_path;
use crate::ir::{Constant, DefinitionId, DefinitionKind, FileFacts, Op, SourceFile};
use crate::lang::product::{declares_routes, imports_any};

pub(super) fn is_test(path: &str) -> bool {
    let file = split_path(path).1;
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    stem.starts_with("test_")
        || stem.ends_with("_test")
        || matches!(stem, "tests" | "conftest")
        || is_in_test_folder(path)
}

fn is_in_test_folder(path: &str) -> bool {
    let mut folders = split_path(path).0.split('/');
    // Deeper down, `test` is usually a library's own package of tools for its users' tests.
    let is_in_top_test_folder = folders.clone().find(|&folder| folder != "src") == Some("test");
    is_in_top_test_folder || folders.any(|folder| matches!(folder, "tests" | "__tests__" | "e2e"))
}

/// A server or a plugin that nothing imports. Among tests, such a module is the application that they try out.
pub(super) fn is_routed(SourceFile { path, facts, .. }: &SourceFile) -> bool {
    !is_in_test_folder(path) && declares_routes(facts) && !holds_cases(facts)
}

fn holds_cases(facts: &FileFacts) -> bool {
    let mut top_level = facts.definitions.rows().iter().filter(|it| it.parent == Some(DefinitionId::TOP_LEVEL));
    imports_any(facts, &["pytest", "unittest", "django.test"])
        || top_level.any(|definition| {
            definition.kind == DefinitionKind::Function
                && facts.names[definition.name].starts_with("test")
                && !definition.span.of(&facts.text).starts_with('@')
        })
}

/// The packages around each imported module, and the modules that strings name, as in `include("shop.urls")`.
pub(super) fn implied_imports(facts: &FileFacts) -> Vec<&str> {
    let instructions = facts.functions.rows().iter().flat_map(|function| function.instructions.rows());
    let strings = instructions.filter_map(|instruction| match instruction.op {
        Op::Constant(Constant::String(text)) => Some(&facts.names[text]),
        _ => None,
    });
    let is_identifier = |word: &str| !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() || it == '_');
    let is_dotted_name = |text: &&str| text.contains(['.', ':']) && text.split(['.', ':']).all(is_identifier);
    let imported = facts.imports.rows().iter().map(|import| &facts.names[import.specifier]);
    // No other name can lead to a file that is named like a test, and resolving every string would be slow.
    let names =
        strings.filter(is_dotted_name).chain(imported).filter(|name| name.contains("test") || name.contains("e2e"));
    names.flat_map(with_prefixes).collect()
}

fn with_prefixes(name: &str) -> impl Iterator<Item = &str> {
    let ends = name.match_indices(['.', ':']).map(|(end, _)| end).chain([name.len()]);
    ends.map(|end| &name[..end]).filter(|prefix| !prefix.trim_start_matches('.').is_empty())
}
