//! The Java front end. Tree-sitter parses what the quick parser gives up on.

mod lower;
mod modules;
mod projects;
mod quick;
mod repair;
#[cfg(test)]
mod tests;

use super::product::imports_any;
use super::{Language, Refusal, Workspace};
use crate::ir::{BuiltinTypes, FileFacts, MemberRules, ModuleResolver, NominalTyping, Program, SourceFile};

const FAMILY: &str = "java";
const CONSTRUCTOR: &str = "<init>";
/// The prelude's class for `T[]`.
const ARRAY: &str = "array";
const REFERENCE_PREFIX: &str = "::";

/// Each with the one that it widens to.
const PRIMITIVES: [(&str, Option<&str>); 8] = [
    ("boolean", None),
    ("double", None),
    ("float", Some("double")),
    ("long", Some("float")),
    ("int", Some("long")),
    ("short", Some("int")),
    ("char", Some("int")),
    ("byte", Some("short")),
];

const WEB_FRAMEWORKS: &[&str] = &[
    "io.micronaut.http",
    "jakarta.servlet",
    "jakarta.ws.rs",
    "javax.servlet",
    "javax.ws.rs",
    "org.springframework.stereotype",
    "org.springframework.web",
];

pub(super) struct Java;

impl Language for Java {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn language_id(&self, path: &str) -> Option<&'static str> {
        path.ends_with(".java").then_some(FAMILY)
    }

    fn is_manifest(&self, path: &str) -> bool {
        projects::is_build_file(path)
    }

    fn requirements(&self, path: &str, text: &str) -> Vec<super::Requirement> {
        projects::requirements(path, text)
    }

    /// Under a main source root, folders are packages, and `test` or `spec` is a common name for one.
    fn is_test(&self, path: &str) -> bool {
        match projects::source_set(path) {
            Some(set) => projects::is_test_set(set),
            None => path.rsplit('/').skip(1).any(|folder| matches!(folder, "test" | "tests" | "javatests")),
        }
    }

    fn is_built_only_for_tests(&self, path: &str) -> bool {
        projects::source_set(path).is_some_and(projects::is_test_set)
    }

    /// A container finds a controller by scanning. Here the folder that is named like a test is part of its package.
    fn is_routed(&self, SourceFile { path, facts, .. }: &SourceFile, _: &Program) -> bool {
        let depth = facts.package.map_or(0, |name| facts.names[name].split('.').count());
        let source_root = path.rsplitn(depth + 2, '/').nth(depth + 1).unwrap_or_default();
        imports_any(facts, WEB_FRAMEWORKS) && !self.is_test(&format!("{source_root}/")) && !self.holds_cases(facts)
    }

    fn holds_cases(&self, facts: &FileFacts) -> bool {
        imports_any(facts, &["junit", "org.junit", "org.testng"])
    }

    fn tokens(&self, _path: &str, text: &str) -> Option<Vec<super::Token>> {
        Some(super::tokens::between_comments(text, &super::syntax::comments(text), "\"\"\""))
    }

    fn lower(&self, path: &str, text: &str) -> Result<FileFacts, Refusal> {
        lower::source(path, text)
    }

    fn modules<'a>(&self, workspace: Workspace<'a>, warnings: &mut Vec<String>) -> Box<dyn ModuleResolver + 'a> {
        Box::new(modules::Modules::new(workspace, warnings))
    }

    fn member_rules(&self) -> &'static MemberRules {
        &MEMBER_RULES
    }

    fn prelude(&self) -> FileFacts {
        lower::prelude(include_str!("prelude.java.txt")).expect("the prelude is within every limit")
    }
}

static MEMBER_RULES: MemberRules = MemberRules {
    constructors: &[CONSTRUCTOR],
    classes_share_members: true,
    builtins: BuiltinTypes {
        string: "java.lang.String",
        list: ARRAY,
        iterable: "java.lang.Iterable",
        ..MemberRules::NONE.builtins
    },
    // Text is made of bytes and characters, so they are not here.
    textless_types: &[
        "boolean",
        "short",
        "int",
        "long",
        "float",
        "double",
        "java.lang.Boolean",
        "java.lang.Short",
        "java.lang.Integer",
        "java.lang.Long",
        "java.lang.Float",
        "java.lang.Double",
        "java.lang.Enum",
        "java.lang.Class",
        "java.math.BigDecimal",
        "java.math.BigInteger",
        "java.sql.Date",
        "java.sql.Time",
        "java.sql.Timestamp",
        "java.time.DayOfWeek",
        "java.time.Duration",
        "java.time.Instant",
        "java.time.LocalDate",
        "java.time.LocalDateTime",
        "java.time.LocalTime",
        "java.time.Month",
        "java.time.MonthDay",
        "java.time.OffsetDateTime",
        "java.time.OffsetTime",
        "java.time.Period",
        "java.time.Year",
        "java.time.YearMonth",
        "java.time.ZoneId",
        "java.time.ZoneOffset",
        "java.time.ZonedDateTime",
        "java.util.Calendar",
        "java.util.Date",
        "java.util.TimeZone",
        "java.util.UUID",
    ],
    nominal: Some(&NominalTyping {
        root: "java.lang.Object",
        integer: "int",
        boolean: "boolean",
        boxes: &[
            ("boolean", "java.lang.Boolean"),
            ("byte", "java.lang.Byte"),
            ("char", "java.lang.Character"),
            ("short", "java.lang.Short"),
            ("int", "java.lang.Integer"),
            ("long", "java.lang.Long"),
            ("float", "java.lang.Float"),
            ("double", "java.lang.Double"),
        ],
        is_class_name: |name| name.starts_with(char::is_uppercase),
        reference_prefix: REFERENCE_PREFIX,
    }),
    ..MemberRules::NONE
};
