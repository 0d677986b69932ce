//! The Python front end, on Ruff's parser.

mod layout;
mod lower;
mod modules;
mod parse;
mod projects;
mod requirements;
mod test_code;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use super::{Language, Refusal, Workspace};
use crate::ir::{BuiltinTypes, FileFacts, Gives, Intrinsic, Mapper, MemberRules, ModuleResolver, Program, SourceFile};
use lower::Dialect;

const FAMILY: &str = "python";

pub(super) struct Python;

impl Language for Python {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn language_id(&self, path: &str) -> Option<&'static str> {
        matches!(path.rsplit_once('.'), Some((_, "py" | "pyi" | "pyw" | "wsgi"))).then_some(FAMILY)
    }

    fn language_id_of_interpreter(&self, program: &str) -> Option<&'static str> {
        let unversioned = program.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        matches!(unversioned, "python" | "pythonw" | "pypy" | "uv").then_some(FAMILY)
    }

    fn is_manifest(&self, path: &str) -> bool {
        matches!(split_path(path).1, "pyproject.toml" | "setup.cfg" | "pytest.ini")
    }

    fn package_of_list<'a>(&self, path: &'a str) -> Option<&'a str> {
        requirements::package_of_list(path)
    }

    fn requirements(&self, path: &str, text: &str) -> Vec<super::Requirement> {
        requirements::read(path, text)
    }

    fn is_test(&self, path: &str) -> bool {
        test_code::is_test(path)
    }

    fn is_routed(&self, file: &SourceFile, _: &Program) -> bool {
        test_code::is_routed(file)
    }

    fn implied_imports<'a>(&self, facts: &'a FileFacts) -> Vec<&'a str> {
        test_code::implied_imports(facts)
    }

    fn tokens(&self, _path: &str, text: &str) -> Option<Vec<super::Token>> {
        Some(layout::tokens(text, parse::parse(text).ok()?.parsed.tokens()))
    }

    fn lower(&self, path: &str, text: &str) -> Result<FileFacts, Refusal> {
        let dialect = if path.ends_with(".pyi") { Dialect::Stub } else { Dialect::Source };
        lower::lower(text, dialect).map(FileFacts::defer_imports_in_functions)
    }

    fn modules<'a>(&self, workspace: Workspace<'a>, warnings: &mut Vec<String>) -> Box<dyn ModuleResolver + 'a> {
        Box::new(modules::Modules::new(workspace, warnings))
    }

    fn member_rules(&self) -> &'static MemberRules {
        &MEMBER_RULES
    }

    fn prelude(&self) -> FileFacts {
        lower::lower(include_str!("prelude.pyi"), Dialect::Prelude).expect("the prelude is within every limit")
    }
}

/// A path's folder, which is empty at the root, and its last part.
fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// What the queries of Django, SQLAlchemy, peewee and MongoEngine give.
static MAPPER: LazyLock<Mapper> =
    LazyLock::new(|| serde_json::from_str(include_str!("mappers.json")).expect("the built-in mappers are well-formed"));

static MEMBER_RULES: MemberRules = MemberRules {
    constructors: &["__init__", "__new__"],
    call_method: Some("__call__"),
    index_method: Some("__getitem__"),
    iteration_methods: ["__iter__", "__next__"],
    classes_share_members: true,
    class_member: Some("__class__"),
    fields_member: Some("__dict__"),
    missing_member_method: Some("__getattr__"),
    mapper: Some(&MAPPER),
    builtins: BuiltinTypes {
        string: "str",
        list: "list",
        map: "dict",
        set: "set",
        promise: "Awaitable",
        iterable: "Iterable",
        object: "object",
    },
    intrinsics: &[
        ("functools.partial", Intrinsic::Partial),
        ("functools.partialmethod", Intrinsic::Partial),
        ("functools.update_wrapper", Intrinsic::Identity),
        ("copy.copy", Intrinsic::Identity),
        ("copy.deepcopy", Intrinsic::Identity),
        ("copy.replace", Intrinsic::Identity),
        ("dataclasses.replace", Intrinsic::Identity),
        ("weakref.proxy", Intrinsic::Identity),
        ("staticmethod", Intrinsic::Identity),
        ("classmethod", Intrinsic::Identity),
        ("getattr", Intrinsic::ReadMember),
        ("setattr", Intrinsic::WriteMember),
        ("type", Intrinsic::ClassOf),
        ("importlib.import_module", Intrinsic::Import),
        ("pkgutil.resolve_name", Intrinsic::Import),
        ("pydoc.locate", Intrinsic::Import),
        ("django.utils.module_loading.import_string", Intrinsic::Import),
        ("werkzeug.utils.import_string", Intrinsic::Import),
        ("celery.utils.imports.symbol_by_name", Intrinsic::Import),
        ("scrapy.utils.misc.load_object", Intrinsic::Import),
        ("django.shortcuts.get_object_or_404", Intrinsic::Find(Gives::Record)),
        ("django.shortcuts.aget_object_or_404", Intrinsic::Find(Gives::Record)),
        ("rest_framework.generics.get_object_or_404", Intrinsic::Find(Gives::Record)),
        ("django.shortcuts.get_list_or_404", Intrinsic::Find(Gives::Query)),
        ("sqlalchemy.select", Intrinsic::Find(Gives::Query)),
        ("sqlmodel.select", Intrinsic::Find(Gives::Query)),
    ],
    ..MemberRules::NONE
};
