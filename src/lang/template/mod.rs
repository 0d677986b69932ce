//! The front end for server-side HTML templates.
//!
//! Each dialect's parser reduces a template to [`steps`], which [`lower`] turns into functions of
//! the template's context. Printing a value unescaped becomes a write of `page.unescaped`, which a
//! rule makes a sink, and printing it in one of the [`places`] that escaping does not protect, of `page.escaped`.
//! [`renders`] finds the calls, in any language, that run a template.

mod comments;
mod ejs;
mod handlebars;
mod jinja;
mod lookup;
mod lower;
mod places;
mod pug;
mod renders;
mod script;
mod steps;
#[cfg(test)]
mod tests;

use super::suppressions::{Layout, with_suppressions};
use super::{Language, Refusal, Workspace, is_in_test_folder};
use crate::ir::{FileFacts, ModuleResolver};
use comments::{Content, EJS, HANDLEBARS, JINJA, comments};

const FAMILY: &str = "template";
/// Files of these types are templates only in a folder of templates: elsewhere they are static pages.
const PAGE_EXTENSIONS: [&str; 3] = ["html", "htm", "xhtml"];

pub(super) struct Template;

impl Language for Template {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn language_id(&self, path: &str) -> Option<&'static str> {
        let (stem, extension) = split_extension(path)?;
        match extension {
            "ejs" => Some("ejs"),
            "hbs" | "handlebars" | "mustache" => Some("handlebars"),
            "pug" | "jade" => Some("pug"),
            // `nginx.conf.j2` makes no HTML.
            "j2" | "jinja" | "jinja2" | "njk" | "nunjucks" | "swig" | "twig" => {
                split_extension(stem).is_none_or(|(_, inner)| PAGE_EXTENSIONS.contains(&inner)).then_some("jinja")
            }
            _ => (PAGE_EXTENSIONS.contains(&extension) && is_among_templates(path)).then_some("html"),
        }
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
        let has = |marker| text.contains(marker);
        let language_id = match self.language_id(path) {
            Some("html") if !has("{%") && (has("<%-") || has("<%=")) => Some("ejs"),
            Some("html") if !has("{%") && ["{{{", "{{#", "{{>", "{{&"].into_iter().any(has) => Some("handlebars"),
            by_name => by_name,
        };
        let (parsed, tags, outer) = match language_id {
            Some("ejs") => (ejs::parse(text), EJS, Content::Markup),
            Some("handlebars") => (handlebars::parse(text), HANDLEBARS, Content::Markup),
            Some("pug") => (pug::parse(text), &[][..], Content::Script),
            _ => (jinja::parse(text), JINJA, Content::Markup),
        };
        if parsed.block_depth() > steps::MAX_DEPTH {
            return Err(Refusal(format!("its blocks are nested more than {} deep", steps::MAX_DEPTH)));
        }
        let layout = || Layout { comments: comments(text, tags, outer), statements: Vec::new() };
        Ok(with_suppressions(lower::lower(text, parsed, places::exposed(text, tags)), layout))
    }

    fn modules<'a>(&self, workspace: Workspace<'a>, _: &mut Vec<String>) -> Box<dyn ModuleResolver + 'a> {
        Box::new(lookup::Templates::new(workspace))
    }
}

fn split_extension(path: &str) -> Option<(&str, &str)> {
    path.rsplit_once('.').filter(|(_, extension)| !extension.contains('/'))
}

fn is_template_folder(name: &str) -> bool {
    name.contains("template") || matches!(name, "views" | "view" | "jinja2" | "partials" | "layouts" | "pages")
}

fn is_among_templates(path: &str) -> bool {
    path.rsplit('/').skip(1).any(is_template_folder)
}
