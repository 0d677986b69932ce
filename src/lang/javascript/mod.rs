//! The JavaScript and TypeScript front end, on oxc's parser.

mod bindings;
mod components;
mod erasure;
mod globals;
mod lower;
mod modules;
mod parse;
mod settings;
mod test_code;
#[cfg(test)]
mod tests;

use super::{Language, Refusal, Workspace};
use crate::ir::*;

pub(super) use globals::Globals;
pub(super) use modules::Modules;
pub(crate) use modules::extended_configs;
pub(crate) use settings::exported_settings;

const FAMILY: &str = "javascript";
const TYPESCRIPT: &str = "typescript";

pub(super) struct JavaScript;

impl Language for JavaScript {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn language_id(&self, path: &str) -> Option<&'static str> {
        match path.rsplit_once('.')?.1 {
            "js" | "jsx" | "mjs" | "cjs" => Some(FAMILY),
            _ => is_typescript(path).then_some(TYPESCRIPT).or_else(|| components::language_id(path)),
        }
    }

    fn language_id_of_interpreter(&self, program: &str) -> Option<&'static str> {
        match program {
            "node" | "nodejs" | "zx" => Some(FAMILY),
            "ts-node" | "tsx" | "deno" | "bun" => Some(TYPESCRIPT),
            _ => None,
        }
    }

    fn is_manifest(&self, path: &str) -> bool {
        modules::is_manifest(path)
    }

    fn requirements(&self, path: &str, text: &str) -> Vec<super::Requirement> {
        modules::requirements(path, text)
    }

    fn is_test(&self, path: &str) -> bool {
        test_code::is_test(path)
    }

    fn is_routed(&self, file: &SourceFile, program: &Program) -> bool {
        test_code::is_routed(file, program)
    }

    fn tokens(&self, path: &str, text: &str) -> Option<Vec<super::Token>> {
        Some(super::tokens::between_comments(text, &parse::comments(path, text)?, "`"))
    }

    fn lower(&self, path: &str, text: &str) -> Result<FileFacts, Refusal> {
        if components::language_id(path).is_none() {
            let facts = parse::parse(path, text, |program| lower::lower(text, program, None))?;
            return Ok(if is_typescript(path) { erasure::mark_erased_imports(facts) } else { facts }
                .defer_imports_in_functions());
        }
        let component = components::Component::new(text);
        parse::parse(component.parse_as, &component.code, |program| lower::lower(text, program, Some(&component)))
            .map(FileFacts::defer_imports_in_functions)
    }

    fn modules<'a>(&self, workspace: Workspace<'a>, warnings: &mut Vec<String>) -> Box<dyn ModuleResolver + 'a> {
        Box::new(modules::Modules::new(workspace, warnings))
    }

    fn member_rules(&self) -> &'static MemberRules {
        &MEMBER_RULES
    }

    fn prelude(&self) -> FileFacts {
        self.lower("prelude.d.ts", include_str!("prelude.d.ts")).expect("the prelude is within every limit")
    }
}

/// Lowers the scripts of a page, and has `finish` add the rest. `code` is the page with all else blanked out.
pub(super) fn lower_scripts(
    text: &str,
    code: &str,
    finish: impl FnOnce(FileBuilder, Vec<Span>) -> FileFacts,
) -> Result<FileFacts, Refusal> {
    parse::parse("page.js", code, |program| {
        lower::lower_page(text, program).map(|(builder, spans)| finish(builder, spans))
    })
}

fn is_typescript(path: &str) -> bool {
    matches!(path.rsplit_once('.'), Some((_, "ts" | "tsx" | "mts" | "cts")))
}

/// A path's folder, which is empty at the root, and its last part.
fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

static MEMBER_RULES: MemberRules = MemberRules {
    constructors: &["constructor"],
    iteration_methods: ["[Symbol.iterator]", "next"],
    iteration_item: Some("value"),
    keys_are_fields: true,
    prototype: Some("prototype"),
    class_member: Some("constructor"),
    default_export: Some("default"),
    builtins: BuiltinTypes {
        string: "String",
        list: "Array",
        map: "Map",
        set: "Set",
        promise: "Promise",
        iterable: "Iterable",
        object: "Object",
    },
    function_members: &[
        ("call", FunctionMember::Call),
        ("apply", FunctionMember::Apply),
        ("bind", FunctionMember::Bind),
    ],
    module_loader: Some("require"),
    intrinsics: &[
        ("Object.freeze", Intrinsic::Identity),
        ("Object.seal", Intrinsic::Identity),
        ("Object.preventExtensions", Intrinsic::Identity),
        ("Object.defineProperty", Intrinsic::Identity),
        ("Object.defineProperties", Intrinsic::Identity),
        ("Object.assign", Intrinsic::Merge),
        ("Object.setPrototypeOf", Intrinsic::Merge),
        ("Object.create", Intrinsic::Derive),
        ("Reflect.get", Intrinsic::ReadMember),
        ("Reflect.set", Intrinsic::WriteMember),
        ("Proxy", Intrinsic::Identity),
        ("structuredClone", Intrinsic::Identity),
        ("util.inherits", Intrinsic::Inherit),
        ("inherits", Intrinsic::Inherit),
        ("util.deprecate", Intrinsic::Identity),
        ("util.promisify", Intrinsic::Identity),
        ("util.callbackify", Intrinsic::Identity),
        ("bluebird.promisify", Intrinsic::Identity),
        ("bluebird.promisifyAll", Intrinsic::Identity),
        ("pify", Intrinsic::Identity),
        ("object-assign", Intrinsic::Merge),
        ("lodash.assign", Intrinsic::Merge),
        ("lodash.assignIn", Intrinsic::Merge),
        ("lodash.extend", Intrinsic::Merge),
        ("underscore.extend", Intrinsic::Merge),
        ("require", Intrinsic::Load),
        ("import", Intrinsic::LoadLater),
        ("@angular/core.inject", Intrinsic::InstanceOf),
        ("react.memo", Intrinsic::Identity),
        ("react.forwardRef", Intrinsic::Identity),
        ("react.useCallback", Intrinsic::Identity),
    ],
    ..MemberRules::NONE
};
