//! The edits of a manifest that no test can notice without reading it.

use serde_json::Value;

use crate::changes::FileChange;

/// Tools that check or document code, and take no part in running it.
#[rustfmt::skip]
const CHECKERS: &[&str] = &[
    "ruff", "black", "isort", "flake8", "pylint", "mypy", "pyright", "pre-commit", "mkdocs", "mkdocs-material", "twine",
    "eslint", "prettier", "stylelint", "husky", "lint-staged", "@biomejs/biome", "checkstyle", "spotless", "spotbugs",
];
const NODE_DESCRIPTIONS: &[&str] = &[
    "version",
    "description",
    "keywords",
    "author",
    "contributors",
    "license",
    "homepage",
    "repository",
    "bugs",
    "funding",
];
const TOML_DESCRIPTIONS: &[&str] = &[
    "description",
    "keywords",
    "authors",
    "maintainers",
    "classifiers",
    "categories",
    "urls",
    "homepage",
    "repository",
];

/// Text by which code reads its own package's description.
#[rustfmt::skip]
const READS_DESCRIPTION: &[&str] = &[
    "CARGO_PKG_", "npm_package_", "/package'", "/package\"", "importlib.metadata", "importlib_metadata",
    "importlib import metadata", "pkg_resources",
];

/// A checker may also be a library, or a program that the code runs.
pub(super) fn signs_of_use(change: &FileChange) -> Vec<String> {
    let lines = || change.removed_lines.iter().chain(&change.added_lines);
    let checkers = CHECKERS.iter().filter(|checker| lines().any(|line| line.contains(*checker)));
    let uses = checkers.flat_map(|it| ["\"", "'", "import ", "from "].map(|before| format!("{before}{it}")));
    READS_DESCRIPTION.iter().map(|&sign| sign.to_owned()).chain(uses).collect()
}

/// Whether the two versions differ only in comments, layout, descriptions and the versions of checkers.
pub(super) fn is_cosmetic(path: &str, old: &str, new: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    essence(name, old).is_some_and(|old| Some(old) == essence(name, new))
}

fn essence(name: &str, text: &str) -> Option<Value> {
    let drop_keys = |manifest: &mut Value, pointer: &str, keys: &[&str]| {
        if let Some(table) = manifest.pointer_mut(pointer).and_then(Value::as_object_mut) {
            table.retain(|key, _| !keys.contains(&key.as_str()));
        }
    };
    match name {
        "package.json" => {
            let mut manifest: Value = serde_json::from_str(text).ok()?;
            drop_keys(&mut manifest, "", NODE_DESCRIPTIONS);
            drop_keys(&mut manifest, "/devDependencies", CHECKERS);
            // The first condition that fits is the one taken, and a parsed object may have lost its order.
            let conditions =
                ["\"exports\"", "\"imports\""].map(|key| text.split_once(key).map(|(_, rest)| keys_in_value(rest)));
            Some(serde_json::json!([manifest, conditions]))
        }
        "pyproject.toml" | "Cargo.toml" => {
            let mut manifest: Value = toml::from_str(text).ok()?;
            ["/project", "/tool/poetry", "/package"]
                .iter()
                .for_each(|it| drop_keys(&mut manifest, it, TOML_DESCRIPTIONS));
            drop_keys(&mut manifest, "/tool", CHECKERS);
            Some(manifest)
        }
        _ if name.ends_with(".txt") && name.contains("requirements") => Some(lines_that_count(text, |line| {
            line.starts_with('#')
                || line.split(['=', '<', '>', '~', ' ']).next().is_some_and(|it| CHECKERS.contains(&it))
        })),
        "pom.xml" => Some(lines_that_count(text, |line| {
            let property = line.strip_prefix('<').and_then(|it| it.split_once(".version>")).map(|(tool, _)| tool);
            line.strip_prefix("<!--")
                .is_some_and(|rest| rest.split_once("-->").is_some_and(|(_, after)| after.is_empty()))
                || property.is_some_and(|tool| CHECKERS.contains(&tool) && line.matches('<').count() == 2)
        })),
        _ => None,
    }
}

/// The text up to where the braces that open in it are closed, without white space.
fn keys_in_value(text: &str) -> String {
    let mut depth = 0;
    let inside = text.chars().take_while(|letter| {
        depth += i32::from(*letter == '{') - i32::from(*letter == '}');
        depth > 0 || !matches!(letter, '}' | ',')
    });
    inside.filter(|letter| !letter.is_whitespace()).collect()
}

fn lines_that_count(text: &str, is_idle: impl Fn(&str) -> bool) -> Value {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !is_idle(line)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_descriptions_comments_and_checkers_are_cosmetic() {
        for (name, old, new, expected) in [
            ("package.json", r#"{"name": "a", "version": "1"}"#, r#"{ "name": "a" }"#, true),
            (
                "package.json",
                r#"{"devDependencies": {"eslint": "8"}}"#,
                r#"{"devDependencies": {"eslint": "9"}}"#,
                true,
            ),
            ("package.json", r#"{"devDependencies": {"jest": "8"}}"#, r#"{"devDependencies": {"jest": "9"}}"#, false),
            (
                "package.json",
                r#"{"exports": {"node": "a", "default": "b"}}"#,
                r#"{"exports": {"default": "b", "node": "a"}}"#,
                false,
            ),
            ("package.json", "{", "{ ", false),
            ("package-lock.json", r#"{"version": "1"}"#, r#"{"version": "2"}"#, false),
            ("pyproject.toml", "[tool.ruff]\nfix = true", "# Lints.\n[tool.ruff]", true),
            ("pyproject.toml", "[project]\nversion = '1'", "[project]\nversion = '2'", false),
            ("requirements.txt", "mypy==1\ntrio==1", "# Types.\nmypy==2\ntrio==1", true),
            ("requirements.txt", "mypy-extensions==1", "mypy-extensions==2", false),
            ("pom.xml", "<checkstyle.version>1</checkstyle.version>", "<!-- Old. -->", true),
            ("pom.xml", "<java.version>17</java.version>", "<java.version>21</java.version>", false),
        ] {
            assert_eq!(is_cosmetic(name, old, new), expected, "{new}");
        }
    }
}
