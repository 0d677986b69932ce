//! Which files are templates, and in which dialect.

use super::comments::{self, Content};
use super::jvm::{freemarker, jsp, mybatis, thymeleaf};
use super::steps::{Output, Parsed};
use super::{ejs, go_template, handlebars, jinja, places, pug};
use crate::ir::Span;
use crate::vocabulary::STATIC_PAGE;

pub(super) const PAGE_EXTENSIONS: [&str; 3] = ["html", "htm", "xhtml"];
pub(super) use crate::vocabulary::MAPPER;

/// What a code generator's templates make, as `entity.java.ftl` does.
const OTHER_OUTPUTS: [&str; 20] = [
    "conf",
    "cs",
    "go",
    "java",
    "js",
    "json",
    "jsx",
    "kt",
    "md",
    "properties",
    "py",
    "sh",
    "sql",
    "ts",
    "tsx",
    "txt",
    "vue",
    "xml",
    "yaml",
    "yml",
];
/// One of these is in the path of an XML file that may be a mapper.
const MAPPER_WORDS: [&str; 7] = ["mapper", "mapping", "batis", "sqlmap", "dao", "repository", "persistence"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Ejs,
    FreeMarker { has_output_format: bool },
    Go,
    Handlebars,
    Jinja,
    Jsp,
    Mapper,
    Pug,
    Static,
    Thymeleaf,
}

pub(super) fn language_id(path: &str) -> Option<&'static str> {
    let (stem, extension) = split_extension(path)?;
    let inner = split_extension(stem).map(|(_, inner)| inner);
    let may_be_page = || inner.is_none_or(|inner| !OTHER_OUTPUTS.contains(&inner));
    match extension {
        "ejs" => Some("ejs"),
        "hbs" | "handlebars" | "mustache" => Some("handlebars"),
        "pug" | "jade" => Some("pug"),
        // `nginx.conf.j2` makes no HTML.
        "j2" | "jinja" | "jinja2" | "njk" | "nunjucks" | "swig" | "twig" => {
            inner.is_none_or(|inner| PAGE_EXTENSIONS.contains(&inner)).then_some("jinja")
        }
        "tmpl" | "gohtml" | "gotmpl" => may_be_page().then_some("gotemplate"),
        "tpl" => (may_be_page() && is_among_templates(path)).then_some("gotemplate"),
        // Fluent's translations have the same extension.
        "ftl" | "ftlh" => {
            let is_translation = path.split('/').any(|it| matches!(it, "locale" | "locales" | "l10n" | "i18n"));
            (may_be_page() && !is_translation).then_some("freemarker")
        }
        "jsp" | "jspf" => Some("jsp"),
        "xml" => {
            let path = path.to_ascii_lowercase();
            (!path.ends_with("pom.xml") && MAPPER_WORDS.iter().any(|word| path.contains(word))).then_some(MAPPER)
        }
        _ => PAGE_EXTENSIONS.contains(&extension).then(|| if is_among_templates(path) { "html" } else { STATIC_PAGE }),
    }
}

impl Dialect {
    pub(super) fn of(path: &str, text: &str) -> Self {
        match language_id(path).unwrap_or_default() {
            "ejs" => Self::Ejs,
            "freemarker" => Self::FreeMarker { has_output_format: path.ends_with(".ftlh") },
            "gotemplate" => Self::Go,
            "handlebars" => Self::Handlebars,
            "jinja" => Self::Jinja,
            "jsp" => Self::Jsp,
            "pug" => Self::Pug,
            MAPPER => Self::Mapper,
            page => Self::of_page(text).unwrap_or(if page == STATIC_PAGE { Self::Static } else { Self::Jinja }),
        }
    }

    /// By the tags that only one dialect has.
    fn of_page(text: &str) -> Option<Self> {
        let has = |markers: &[&str]| markers.iter().any(|marker| text.contains(marker));
        Some(match () {
            _ if has(&["{% "]) || jinja::marks_a_name_safe(text) => Self::Jinja,
            _ if thymeleaf::is_used_in(text) => Self::Thymeleaf,
            _ if has(&["{%"]) => Self::Jinja,
            _ if has(&["<%-", "<%="]) => Self::Ejs,
            _ if has(&["{{{", "{{#", "{{>", "{{&"]) => Self::Handlebars,
            _ if go_template::is_used_in(text) => Self::Go,
            _ if has(&["<#if ", "<#list ", "<#include ", "<#import ", "<#assign ", "<#macro "]) => {
                Self::FreeMarker { has_output_format: false }
            }
            _ if has(&["|safe", "| safe"]) => Self::Jinja,
            _ => return None,
        })
    }

    pub(super) fn is_markup(self) -> bool {
        !matches!(self, Self::Pug | Self::Mapper)
    }

    pub(super) fn parse(self, text: &str) -> Parsed {
        let delimited = |parsed| Parsed { tags: places::delimited(text, self.delimiters()), ..parsed };
        let parsed = match self {
            Self::Ejs => delimited(ejs::parse(text)),
            Self::Handlebars => delimited(handlebars::parse(text)),
            Self::Jinja => delimited(jinja::parse(text)),
            Self::FreeMarker { has_output_format } => freemarker::parse(text, has_output_format),
            Self::Jsp => jsp::parse(text),
            // These escape a value for the place where it stands, or print none.
            Self::Go => return go_template::parse(text),
            Self::Thymeleaf => return thymeleaf::parse(text),
            Self::Pug => return pug::parse(text),
            Self::Mapper => return mybatis::parse(text),
            Self::Static => return Parsed { output: Output::Static, ..Parsed::default() },
        };
        Parsed { places: places::exposed(text, &parsed.tags), ..parsed }
    }

    fn delimiters(self) -> &'static [comments::Tag] {
        match self {
            Self::Ejs => comments::EJS,
            Self::FreeMarker { .. } => comments::FREEMARKER,
            Self::Go => comments::GO,
            Self::Handlebars => comments::HANDLEBARS,
            Self::Jinja => comments::JINJA,
            Self::Jsp => comments::JSP,
            Self::Mapper | Self::Pug | Self::Static | Self::Thymeleaf => &[],
        }
    }

    pub(super) fn comments(self, text: &str) -> Vec<Span> {
        comments::comments(text, self.delimiters(), if self == Self::Pug { Content::Script } else { Content::Markup })
    }
}

pub(super) fn split_extension(path: &str) -> Option<(&str, &str)> {
    path.rsplit_once('.').filter(|(_, extension)| !extension.contains('/'))
}

pub(super) fn is_template_folder(name: &str) -> bool {
    name.contains("template") || matches!(name, "views" | "view" | "jinja2" | "partials" | "layouts" | "pages")
}

pub(super) fn is_among_templates(path: &str) -> bool {
    path.rsplit('/').skip(1).any(is_template_folder)
}
