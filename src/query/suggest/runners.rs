//! All that is known of test runners: how each family of languages marks its tests, and what each runner takes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A program that runs tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Runner {
    /// pytest.
    Pytest,
    /// Python's unittest.
    Unittest,
    /// Jest.
    Jest,
    /// Vitest.
    Vitest,
    /// Mocha.
    Mocha,
    /// `node:test`, and scripts that Node runs as they are.
    #[value(alias = "node:test")]
    Node,
    /// `go test`.
    Go,
    /// JUnit under Maven.
    #[value(alias = "junit")]
    Maven,
    /// JUnit under Gradle.
    Gradle,
    /// `cargo test`.
    Cargo,
    /// Django's `manage.py test`.
    Django,
    /// AVA.
    Ava,
    /// Playwright Test.
    Playwright,
    /// Cypress.
    Cypress,
}

/// Patterns have `*` for any text. A mark is a decorator, annotation or attribute, by its last name.
pub(super) struct Conventions {
    pub language_ids: &'static [&'static str],
    /// The names of the files that a runner collects, of those that the index has as tests.
    pub files: &'static [&'static str],
    /// Those that it also collects when they are product code, because product code imports them.
    pub files_beside_product: &'static [&'static str],
    /// Whether tests also stand beside the code, in any file.
    pub has_inline_tests: bool,
    /// Whether a file of any name is a test, if it holds cases and nothing uses it.
    pub takes_any_name: bool,
    pub cases: &'static [&'static str],
    pub case_marks: &'static [&'static str],
    /// Groups of cases, other than classes.
    pub suites: &'static [&'static str],
    /// What runs for all the tests of its file, or of its folder.
    pub file_hooks: &'static [&'static str],
    pub folder_hooks: &'static [&'static str],
    /// Files that are loaded for every test in their folder and below it.
    pub folder_files: &'static [&'static str],
    /// Files that are loaded with any module in their folder and below it.
    pub package_files: &'static [&'static str],
    pub fixtures: Option<Fixtures>,
    /// Whether settings and patches name code by its dotted path, in a string.
    pub names_code_in_strings: bool,
    /// The names of a class's own test files, with `*` for the class. A container may be all that joins the two.
    pub tests_of_class: &'static [&'static str],
    /// The marks of classes that a container builds, of those that configure it, and of the tests that start it.
    pub container: [&'static [&'static str]; 3],
    /// Text by which a test finds its package's own program, and so runs `main`.
    pub finds_program: &'static [&'static str],
    /// The first whose signs are found, else the last.
    pub runners: &'static [Signs],
}

/// Functions that a test asks for by name.
pub(super) struct Fixtures {
    pub marks: &'static [&'static str],
    /// The mark's argument that gives another name, and the one that makes every test ask.
    pub name_argument: &'static str,
    pub always_argument: &'static str,
}

pub(super) struct Signs {
    pub runner: Runner,
    pub imports: &'static [&'static str],
    /// Parts of the paths of its tests.
    pub paths: &'static [&'static str],
    /// A file in the test's folder or above it, and a word that it holds.
    pub manifests: &'static [(&'static str, &'static str)],
}

const NONE: Conventions = Conventions {
    language_ids: &[],
    files: &["*"],
    files_beside_product: &[],
    has_inline_tests: false,
    takes_any_name: false,
    cases: &[],
    case_marks: &[],
    suites: &[],
    file_hooks: &[],
    folder_hooks: &[],
    folder_files: &[],
    package_files: &[],
    fixtures: None,
    names_code_in_strings: false,
    tests_of_class: &[],
    container: [&[]; 3],
    finds_program: &[],
    runners: &[],
};

const fn signs(
    runner: Runner,
    imports: &'static [&'static str],
    manifests: &'static [(&'static str, &'static str)],
) -> Signs {
    Signs { runner, imports, paths: &[], manifests }
}

#[rustfmt::skip]
const CONVENTIONS: &[Conventions] = &[
    Conventions {
        language_ids: &["python"],
        files: &["test*.py", "*_test.py", "*_tests.py"],
        files_beside_product: &["test_*.py", "*_test.py", "tests.py"],
        cases: &["test*", "runTest"],
        file_hooks: &["setUpModule", "tearDownModule", "load_tests", "setup*", "teardown*", "pytest_*", "pytestmark"],
        folder_files: &["conftest.py"],
        package_files: &["__init__.py"],
        names_code_in_strings: true,
        fixtures: Some(Fixtures { marks: &["fixture", "yield_fixture"], name_argument: "name", always_argument: "autouse" }),
        runners: &[
            signs(Runner::Pytest, &["pytest"], &[
                ("conftest.py", ""), ("pytest.ini", ""), ("pyproject.toml", "pytest"), ("setup.cfg", "pytest"), ("tox.ini", "pytest"),
            ]),
            signs(Runner::Django, &[], &[("manage.py", "django")]),
            signs(Runner::Unittest, &["unittest", "*.test"], &[]),
            signs(Runner::Pytest, &[], &[]),
        ],
        ..NONE
    },
    Conventions {
        language_ids: &["javascript", "typescript", "vue", "svelte"],
        files_beside_product: &["*.test.js", "*.test.jsx", "*.test.ts", "*.test.tsx", "*.spec.js", "*.spec.ts"],
        cases: &["<it>", "<it:*", "<it.*", "<fit:*", "<test>", "<test:*", "<test.*", "<specify:*", "<only:*", "<each:*", "<concurrent:*"],
        takes_any_name: true,
        suites: &["<describe*", "<fdescribe*", "<context:*", "<suite*"],
        runners: &[
            Signs { paths: &["/cypress/", ".cy."], ..signs(Runner::Cypress, &[], &[]) },
            signs(Runner::Vitest, &["vitest", "*/vitest"], &[
                ("vitest.config.", ""), ("vitest.workspace.", ""), ("vite.config.", "test:"), ("package.json", "\"vitest\""), ("package.json", "\"vitest "),
            ]),
            signs(Runner::Jest, &["@jest/globals"], &[
                ("jest.config.", ""), ("package.json", "\"jest\": {"), ("package.json", "\"jest\""), ("package.json", "\"jest "),
                ("package.json", "\"react-scripts"),
            ]),
            signs(Runner::Mocha, &["mocha"], &[
                (".mocharc.", ""), (".mocharc.jsonc", ""), (".mocharc.yaml", ""), (".mocharc.yml", ""), ("package.json", "\"mocha"),
            ]),
            signs(Runner::Ava, &["ava"], &[("package.json", "\"ava\"")]),
            signs(Runner::Playwright, &["@playwright/test", "playwright/test"], &[("playwright.config.", "")]),
            signs(Runner::Node, &["node:test"], &[]),
        ],
        ..NONE
    },
    Conventions {
        language_ids: &["go"],
        files: &["*_test.go"],
        cases: &["Test*", "Example*", "Fuzz*", "Benchmark*"],
        folder_hooks: &["TestMain", "init"],
        runners: &[signs(Runner::Go, &[], &[])],
        ..NONE
    },
    Conventions {
        language_ids: &["java"],
        files: &["Test*.java", "*Test.java", "*Tests.java", "*TestCase.java", "*IT.java"],
        cases: &["test*"],
        case_marks: &["*Test", "TestFactory", "TestTemplate"],
        takes_any_name: true,
        container: [
            &["Component", "Service", "Repository", "*Controller", "Named", "Singleton", "*Scoped"],
            &["*Configuration", "SpringBootApplication", "*ControllerAdvice", "Aspect", "ConfigurationProperties"],
            &["SpringBootTest", "WebMvcTest", "WebFluxTest", "Data*Test", "ContextConfiguration", "SpringJUnit*", "QuarkusTest", "MicronautTest"],
        ],
        tests_of_class: &["Test*.java", "*Test.java", "*Tests.java", "*IT.java", "*IntegrationTest.java"],
        runners: &[
            signs(Runner::Gradle, &[], &[("build.gradle", ""), ("build.gradle.kts", "")]),
            signs(Runner::Maven, &[], &[]),
        ],
        ..NONE
    },
    Conventions {
        language_ids: &["rust"],
        files: &[],
        has_inline_tests: true,
        case_marks: &["test", "rstest", "test_case", "*_test"],
        finds_program: &["CARGO_BIN_EXE_", "cargo_bin"],
        runners: &[signs(Runner::Cargo, &[], &[])],
        ..NONE
    },
];

/// Source files that a runner or a build reads by name, with no import that the index could follow.
const CONFIGURATION: &[&str] = &[
    "setup.py",
    "noxfile.py",
    "build.rs",
    "jest.config.*",
    "jest.setup.*",
    "vitest.config.*",
    "vitest.setup.*",
    "vitest.workspace.*",
    "vite.config.*",
    "playwright.config.*",
    "babel.config.*",
    "setupTests.*",
    ".mocharc.*",
];

/// Folders of files that tests read, which no runner collects.
pub(super) const DATA_FOLDERS: &[&str] = &["fixtures", "__fixtures__", "__mocks__", "testdata", "helpers", "support"];

pub(super) fn conventions(language_id: &str) -> Option<&'static Conventions> {
    CONVENTIONS.iter().find(|conventions| conventions.language_ids.contains(&language_id))
}

/// Whether a runner loads a file of this name for every test in its folder.
pub(super) fn serves_folder(name: &str) -> bool {
    CONVENTIONS.iter().any(|conventions| matches(conventions.folder_files, name))
}

pub(in crate::query) fn configures_tests(path: &str) -> bool {
    matches(CONFIGURATION, split_path(path).1)
}

pub(super) fn matches(patterns: &[&str], text: &str) -> bool {
    patterns.iter().any(|pattern| *pattern == text || wildcard_of(pattern, text).is_some())
}

/// The part of the text that the pattern's `*` stands for.
pub(super) fn wildcard_of<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    let (start, end) = pattern.split_once('*')?;
    text.strip_prefix(start)?.strip_suffix(end)
}

/// The folder, with its `/`, and the name.
pub(super) fn split_path(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

fn stem(path: &str) -> &str {
    let name = split_path(path).1;
    name.split_once('.').map_or(name, |(stem, _)| stem)
}

impl Runner {
    /// Whether other runners also run the tests that are written for it.
    pub(super) fn is_portable(self) -> bool {
        self == Self::Unittest
    }

    /// No other runner can run its tests.
    pub(super) fn drives_a_browser(self) -> bool {
        matches!(self, Self::Playwright | Self::Cypress)
    }

    /// Its config may make a file of any name a test.
    pub(super) fn collects_by_config(self) -> bool {
        matches!(self, Self::Jest | Self::Vitest | Self::Mocha | Self::Playwright)
    }

    pub(super) fn program(self) -> &'static [&'static str] {
        match self {
            Self::Pytest => &["pytest"],
            Self::Unittest => &["python", "-m", "unittest"],
            Self::Jest => &["npx", "jest"],
            Self::Vitest => &["npx", "vitest", "run"],
            Self::Mocha => &["npx", "mocha"],
            Self::Node => &["node", "--test"],
            Self::Go => &["go", "test"],
            Self::Maven => &["mvn", "test"],
            Self::Gradle => &["gradle", "test"],
            Self::Cargo => &["cargo", "test"],
            Self::Django => &["python", "manage.py", "test"],
            Self::Ava => &["npx", "ava"],
            Self::Playwright => &["npx", "playwright", "test"],
            Self::Cypress => &["npx", "cypress", "run"],
        }
    }

    /// What makes it run these files, from the folder that their paths start at. None of it can be taken for an option.
    pub(super) fn arguments(self, files: &[&str]) -> Vec<String> {
        let as_path = |file: &&str| if file.starts_with(['-', '@']) { format!("./{file}") } else { (*file).to_owned() };
        let each = |argument: fn(&str) -> String| {
            let mut seen = rustc_hash::FxHashSet::default();
            files.iter().map(|file| argument(file)).filter(|word| seen.insert(word.clone())).collect::<Vec<_>>()
        };
        match self {
            Self::Jest => ["--runTestsByPath".to_owned()].into_iter().chain(files.iter().map(as_path)).collect(),
            Self::Go => each(|file| format!("./{}", split_path(file).0.trim_end_matches('/'))),
            Self::Maven => {
                let classes = each(|file| stem(file).to_owned()).join(",");
                vec![format!("-Dtest={classes}"), "-Dsurefire.failIfNoSpecifiedTests=false".to_owned()]
            }
            Self::Gradle => each(|file| format!("--tests=*{}", stem(file))),
            Self::Django => each(|file| file.trim_end_matches(".py").trim_start_matches('-').replace('/', ".")),
            Self::Cypress => vec![format!("--spec={}", files.join(","))],
            _ => files.iter().map(as_path).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runner_gets_the_arguments_that_it_takes() {
        let words = |runner: Runner, files: &[&str]| runner.arguments(files).join(" ");
        assert_eq!(words(Runner::Pytest, &["-x_test.py", "t/test_a.py"]), "./-x_test.py t/test_a.py");
        assert_eq!(words(Runner::Jest, &["a.test.js"]), "--runTestsByPath a.test.js");
        assert_eq!(words(Runner::Go, &["db/a_test.go", "db/b_test.go", "c_test.go"]), "./db ./");
        assert!(words(Runner::Maven, &["x/ATest.java", "BTest.java"]).starts_with("-Dtest=ATest,BTest "));
        assert_eq!(words(Runner::Gradle, &["x/ATest.java"]), "--tests=*ATest");
        assert_eq!(words(Runner::Django, &["shop/tests/test_a.py"]), "shop.tests.test_a");
    }
}
