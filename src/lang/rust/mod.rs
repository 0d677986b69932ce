//! The Rust front end, on rust-analyzer's parser.

mod builtins;
mod layout;
mod lower;
mod macro_arguments;
mod manifests;
mod modules;
#[cfg(test)]
mod tests;
mod tree;

use super::{Language, Refusal, Workspace};
use crate::ir::{BuiltinTypes, FileFacts, Intrinsic, MemberRules, ModuleResolver};

const FAMILY: &str = "rust";

pub(super) struct Rust;

impl Language for Rust {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn language_id(&self, path: &str) -> Option<&'static str> {
        path.ends_with(".rs").then_some(FAMILY)
    }

    fn is_manifest(&self, path: &str) -> bool {
        path.rsplit('/').next() == Some("Cargo.toml")
    }

    fn requirements(&self, _path: &str, text: &str) -> Vec<super::Requirement> {
        manifests::requirements(text)
    }

    /// What is under `src/bin` is named after a program.
    fn is_test(&self, path: &str) -> bool {
        path.split("src/bin/")
            .take(1)
            .flat_map(|outer| outer.split('/'))
            .any(|part| matches!(part, "tests" | "benches" | "tests.rs" | "test.rs"))
    }

    fn tokens(&self, _path: &str, text: &str) -> Option<Vec<super::Token>> {
        Some(layout::tokens(text))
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
        lower::lower(include_str!("prelude.rs.txt")).expect("the prelude is within every limit")
    }
}

static MEMBER_RULES: MemberRules = MemberRules {
    index_method: Some("index"),
    iteration_methods: ["into_iter", "next"],
    // `Type::method` is a function that takes the receiver first.
    classes_share_members: true,
    is_statically_typed: true,
    fields_are_apart: true,
    textless_types: builtins::TEXTLESS,
    transparent_methods: &[
        "as_mut",
        "as_ref",
        "borrow",
        "borrow_mut",
        "clone",
        "context",
        "expect",
        "get_ref",
        "into_inner",
        "map_err",
        "ok",
        "ok_or",
        "ok_or_else",
        "unwrap",
        "unwrap_or_else",
        "with_context",
    ],
    builtins: BuiltinTypes {
        string: "String",
        list: "Vec",
        map: "HashMap",
        set: "",
        // `?` and the patterns `Some` and `Ok` take a value out just as awaiting does elsewhere.
        promise: "Fallible",
        iterable: "Iterator",
        object: "Any",
    },
    intrinsics: &[("std.mem.take", Intrinsic::Identity), ("std.mem.replace", Intrinsic::Identity)],
    ..MemberRules::NONE
};
