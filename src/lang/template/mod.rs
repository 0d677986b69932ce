//! The front end for HTML pages, server-side templates and MyBatis' mappers.
//!
//! Each dialect's parser reduces a template to [`steps`], which [`lower`] turns into functions of
//! the template's context. Printing a value unescaped becomes a write of `page.unescaped`, which a
//! rule makes a sink, and printing it in one of the [`places`] that escaping does not protect, of `page.escaped`.
//! A page's [`scripts`] are lowered into the same facts by JavaScript's front end.
//! [`renders`] finds the code, in any language, that runs a template.

mod comments;
mod cursor;
mod dialect;
mod ejs;
mod go_template;
mod handlebars;
mod jinja;
mod jvm;
mod lookup;
mod lower;
mod places;
mod pug;
mod renders;
mod script;
mod scripts;
mod steps;
#[cfg(test)]
mod tests;

use super::javascript::{self, JavaScript};
use super::product::imports_any;
use super::suppressions::{Layout, with_suppressions};
use super::{Language, Refusal, Workspace, is_in_test_folder};
use crate::ir::{FileBuilder, FileFacts, MemberRules, ModuleResolver, SourceFile};
use crate::vocabulary::MINIFIED;
use dialect::{Dialect, is_template_folder};

const FAMILY: &str = crate::vocabulary::TEMPLATE_FAMILY;

pub(super) struct Template;

impl Language for Template {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn language_id(&self, path: &str) -> Option<&'static str> {
        dialect::language_id(path)
    }

    /// A mapper's statements may all stand in annotations.
    fn is_needed_for(&self, file: &SourceFile) -> bool {
        file.family == FAMILY || (file.family == "java" && imports_any(&file.facts, &["org.apache.ibatis"]))
    }

    /// The folders among templates are named after the pages' subjects.
    fn is_test(&self, path: &str) -> bool {
        is_in_test_folder(&self.home(path).map_or(path.to_owned(), |home| format!("{home}/")))
    }

    fn home<'a>(&self, path: &'a str) -> Option<&'a str> {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        let mut folders = folders.map(|folder| folder.rsplit_once('/').unwrap_or(("", folder)));
        folders.find(|(_, name)| is_template_folder(name)).map(|(home, _)| home)
    }

    fn lower(&self, path: &str, text: &str) -> Result<FileFacts, Refusal> {
        let dialect = Dialect::of(path, text);
        let parsed = dialect.parse(text);
        if parsed.block_depth() > steps::MAX_DEPTH {
            return Err(Refusal(format!("its blocks are nested more than {} deep", steps::MAX_DEPTH)));
        }
        let finish =
            |facts, statements| with_suppressions(facts, || Layout { comments: dialect.comments(text), statements });
        // Tags that stand for pieces of code leave a script that no parser accepts, so that is no fault of the file's.
        let mut has_bundle = false;
        let code = dialect.is_markup().then(|| scripts::code(text, &parsed.tags, &mut has_bundle)).flatten();
        let with_scripts = code.and_then(|code| {
            let facts = javascript::lower_scripts(text, &code, |mut builder, statements| {
                let holes = scripts::open_holes(&mut builder, &code, &parsed.tags);
                finish(lower::lower(builder, &parsed, Some(&holes)), statements)
            });
            Some(FileFacts { partial: parsed.partial.clone(), ..facts.ok()? })
        });
        let facts =
            with_scripts.unwrap_or_else(|| finish(lower::lower(FileBuilder::new(text), &parsed, None), Vec::new()));
        let left_out = has_bundle.then(|| format!("{MINIFIED}: a script that is a pasted bundle is left out"));
        Ok(FileFacts { partial: facts.partial.clone().or(left_out), ..facts })
    }

    fn modules<'a>(&self, workspace: Workspace<'a>, _: &mut Vec<String>) -> Box<dyn ModuleResolver + 'a> {
        Box::new(lookup::Templates::new(workspace))
    }

    fn member_rules(&self) -> &'static MemberRules {
        JavaScript.member_rules()
    }

    fn prelude(&self) -> FileFacts {
        JavaScript.prelude()
    }
}
