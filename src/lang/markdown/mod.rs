//! The Markdown front end: a definition for each heading, and an import for each relative link.

mod lower;
mod targets;
#[cfg(test)]
mod tests;

use super::{Language, Refusal, Workspace};
use crate::ir::{FileFacts, MemberRules, ModuleResolver};

const FAMILY: &str = "markdown";
const EXTENSIONS: [&str; 3] = ["md", "markdown", "mdx"];

pub(super) struct Markdown;

impl Language for Markdown {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn language_id(&self, path: &str) -> Option<&'static str> {
        let extension = path.rsplit_once('.')?.1;
        EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension)).then_some(FAMILY)
    }

    fn lower(&self, _: &str, text: &str) -> Result<FileFacts, Refusal> {
        Ok(lower::lower(text))
    }

    fn modules<'a>(&self, workspace: Workspace<'a>, _: &mut Vec<String>) -> Box<dyn ModuleResolver + 'a> {
        Box::new(targets::Documents(workspace.program))
    }

    fn member_rules(&self) -> &'static MemberRules {
        &MemberRules { imports_are_usages: true, ..MemberRules::NONE }
    }
}
