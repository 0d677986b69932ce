//! The Go front end. Tree-sitter parses what the quick parser gives up on.

mod constraints;
mod lower;
mod manifests;
mod modules;
mod parse;
mod prelude;
mod quick;
#[cfg(test)]
mod tests;

use super::{Language, Refusal, Workspace};
use crate::ir::{BuiltinTypes, FileFacts, Intrinsic, MemberRules, ModuleResolver};

const FAMILY: &str = "go";

pub(super) struct Go;

impl Language for Go {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn language_id(&self, path: &str) -> Option<&'static str> {
        path.ends_with(".go").then_some(FAMILY)
    }

    fn is_manifest(&self, path: &str) -> bool {
        matches!(split_path(path).1, "go.mod" | "go.work")
    }

    fn requirements(&self, path: &str, text: &str) -> Vec<super::Requirement> {
        let direct: Vec<&str> = text.lines().filter(|line| !line.contains("// indirect")).collect();
        let manifest = manifests::Manifest::read(split_path(path).0, &direct.join("\n"));
        manifest.requires.iter().map(|name| super::Requirement::new(name, false)).collect()
    }

    /// The folders under `cmd` are named after programs.
    fn is_test(&self, path: &str) -> bool {
        let folders = || split_path(path).0.split('/');
        is_test_file(path)
            || folders().any(|it| it == "testdata")
            || folders().take_while(|&it| it != "cmd").any(|it| matches!(it, "test" | "tests" | "e2e"))
    }

    fn is_built_only_for_tests(&self, path: &str) -> bool {
        is_test_file(path)
    }

    fn tokens(&self, _path: &str, text: &str) -> Option<Vec<super::Token>> {
        // An example's output and cgo's preamble are comments.
        let has_code_in_comments = ["utput:", "import \"C\""].iter().any(|mark| text.contains(mark));
        (!has_code_in_comments).then(|| super::tokens::between_comments(text, &super::syntax::comments(text), "`"))
    }

    fn lower(&self, _path: &str, text: &str) -> Result<FileFacts, Refusal> {
        lower::lower(text)
    }

    fn modules<'a>(&self, workspace: Workspace<'a>, warnings: &mut Vec<String>) -> Box<dyn ModuleResolver + 'a> {
        Box::new(modules::Modules::new(workspace, warnings))
    }

    fn member_rules(&self) -> &'static MemberRules {
        &MEMBER_RULES
    }

    fn prelude(&self) -> FileFacts {
        prelude::facts()
    }
}

/// A path's folder, which is empty at the root, and its last part.
fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn is_test_file(path: &str) -> bool {
    path.ends_with("_test.go")
}

fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

static MEMBER_RULES: MemberRules = MemberRules {
    // `T.Method` is a function that takes the receiver first.
    classes_share_members: true,
    is_statically_typed: true,
    // Text is made of bytes and runes, so they are not here.
    textless_types: &[
        "bool",
        "int",
        "int8",
        "int16",
        "int64",
        "uint",
        "uint16",
        "uint32",
        "uint64",
        "uintptr",
        "float32",
        "float64",
        "complex64",
        "complex128",
        "time.Duration",
        "time.Location",
        "time.Month",
        "time.Time",
        "time.Weekday",
        "reflect.Kind",
        "reflect.Type",
        "github.com/gofrs/uuid.UUID",
        "github.com/google/uuid.UUID",
    ],
    is_private_to_package: |name| !is_exported(name),
    builtins: BuiltinTypes {
        string: "string",
        list: prelude::SLICE,
        map: prelude::MAP,
        iterable: prelude::ITERABLE,
        ..MemberRules::NONE.builtins
    },
    intrinsics: &[
        ("cmp.Or", Intrinsic::Identity),
        ("maps.Clone", Intrinsic::Identity),
        ("max", Intrinsic::Identity),
        ("min", Intrinsic::Identity),
        ("slices.All", Intrinsic::Identity),
        ("slices.Backward", Intrinsic::Identity),
        ("slices.Clip", Intrinsic::Identity),
        ("slices.Clone", Intrinsic::Identity),
        ("slices.Compact", Intrinsic::Identity),
        ("slices.Concat", Intrinsic::Identity),
        ("slices.Delete", Intrinsic::Identity),
        ("slices.Grow", Intrinsic::Identity),
        ("slices.Insert", Intrinsic::Identity),
        ("slices.Values", Intrinsic::Identity),
        ("sync.OnceFunc", Intrinsic::Identity),
        ("sync.OnceValue", Intrinsic::Identity),
        ("sync.OnceValues", Intrinsic::Identity),
    ],
    ..MemberRules::NONE
};
