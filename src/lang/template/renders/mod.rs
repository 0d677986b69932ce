//! Finds the code that runs a template, and the context that it hands over.
//!
//! [`calls`] finds the calls of renderers and of the repo's wrappers around them, [`views`] the functions after which
//! a framework renders, and [`statements`] the calls of mappers. [`helpers`] links a template's own calls.

mod calls;
mod conventions;
mod helpers;
mod names;
mod statements;
mod values;
mod views;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::FAMILY;
use super::dialect::{MAPPER, PAGE_EXTENSIONS, split_extension};
use super::lookup::Templates;
use crate::ir::*;
use conventions::{CONVENTIONS, Escaping};
use values::{Code, Value};

struct Finder<'a> {
    code: Code<'a>,
    templates: &'a Templates<'a>,
    /// The files in which a setting turns escaping on or off for every template.
    settings: Vec<(FileId, bool)>,
    class_uses: OnceLock<views::ClassUses>,
}

pub(super) fn template_links(templates: &Templates<'_>, linked: &dyn Linked) -> TemplateLinks {
    let code = Code::new(templates.program, linked);
    let settings = if templates.has_pages() { code.in_files(|file| escaping_set_by(&code, file)) } else { Vec::new() };
    let finder = Finder { code, templates, settings, class_uses: OnceLock::new() };
    let mut links = TemplateLinks { renderings: finder.statement_calls(), ..TemplateLinks::default() };
    if templates.has_pages() || templates.program.files.rows().iter().any(|file| file.language_id == MAPPER) {
        links.renderings.extend(finder.rendering_calls());
    }
    if templates.has_pages() {
        links.renderings.extend(finder.views());
        links.helper_calls = finder.helper_calls();
    }
    links.renderings.par_sort_by_key(|(function, rendering)| (*function, rendering.at));
    links.renderings.dedup_by_key(|(function, rendering)| (*function, rendering.at));
    let unused = unused_renderers(templates.program, &links.renderings);
    links.renderings.retain(|(function, _)| !unused.contains(function));
    links.helper_calls.retain(|call| !unused.contains(&call.caller));
    TemplateLinks { unused: unused.into_iter().collect(), ..links }
}

/// A template may be run in its default way by a name that is not known. The other way must be seen.
fn unused_renderers(program: &Program, renderings: &[(FunctionRef, Rendering)]) -> BTreeSet<FunctionRef> {
    let other_way = |(file, source): (FileId, &SourceFile)| {
        let template = source.facts.template.as_ref()?;
        let renderers = template.renderers.filter(|[escaping, other]| escaping != other)?;
        Some(file.with(renderers[usize::from(template.escapes_by_default)]))
    };
    let mut unused: BTreeSet<FunctionRef> = program.files.iter().filter_map(other_way).collect();
    let mut pending: Vec<&Rendering> = renderings.iter().filter(|it| !unused.contains(&it.0)).map(|it| &it.1).collect();
    while let Some(rendering) = pending.pop() {
        for template in rendering.templates.iter().filter(|template| unused.remove(template)) {
            let later = &renderings[renderings.partition_point(|it| it.0 < *template)..];
            pending.extend(later.iter().take_while(|it| it.0 == *template).map(|it| &it.1));
        }
    }
    unused
}

fn escaping_set_by(code: &Code<'_>, file: FileId) -> Option<(FileId, bool)> {
    let (SourceFile { family, is_test, facts, .. }, on, off) =
        (&code.program.files[file], &CONVENTIONS.escaping_on, &CONVENTIONS.escaping_off);
    let turns_off = |(id, function): (FunctionId, &Function)| {
        let configures = |call: &Call| off.calls.matches(code.callee_name(file.with(id), call));
        let is_setting = |instruction: &Instruction| match instruction.op {
            Op::WriteField { name, value, .. } => facts.names[name] == *off.field && is_false(function, value),
            _ => false,
        };
        function.calls.rows().iter().any(configures) && function.instructions.rows().iter().any(is_setting)
    };
    match *family {
        _ if *is_test => None,
        family if family == on.family => on.names.iter().any(|name| facts.text.contains(name)).then_some((file, true)),
        family if family == off.family => facts.functions.iter().any(turns_off).then_some((file, false)),
        _ => None,
    }
}

fn is_false(function: &Function, value: ValueId) -> bool {
    function.op(value) == Op::Constant(Constant::Boolean(false))
}

fn new_rendering(at: ValueId, moment: Moment, span: Span) -> Rendering {
    let (templates, context, naming_arguments, naming_parameters) = Default::default();
    Rendering { at, moment, span, templates, context, naming_arguments, naming_parameters, splices_sql: false }
}

impl Finder<'_> {
    /// What code in `caller` runs by a name: a file, a part, or `file::part`.
    fn named(&self, caller: FileId, name: &str, escaping: Escaping) -> Vec<FunctionRef> {
        let (templates, source) = (self.templates, &self.code.program.files[caller]);
        if let Some((file, part)) = name.split_once("::").map(|(file, part)| (file.trim(), part.trim())) {
            let file = if matches!(file, "" | "this") { Some(caller) } else { templates.find(caller, file) };
            let part = file.and_then(|file| templates.part_of(file, &format!("::{part}")));
            // Any other selector picks some of the file's markup.
            let whole = || self.renderer(caller, file.filter(|&file| file != caller)?, escaping);
            return part.or_else(whole).into_iter().collect();
        }
        let mut found =
            if matches!(source.family, FAMILY | "go") { templates.find_parts(caller, name) } else { Vec::new() };
        if found.is_empty() || source.family != FAMILY {
            found.extend(templates.find(caller, name).and_then(|file| self.renderer(caller, file, escaping)));
        }
        found
    }

    fn renderer(&self, caller: FileId, file: FileId, escaping: Escaping) -> Option<FunctionRef> {
        let files = &self.code.program.files;
        let template = files[file].facts.template.as_ref()?;
        let applies = |&&(setter, _): &&(FileId, bool)| {
            files[setter].family == files[caller].family && !self.templates.are_apart(setter, caller)
        };
        let escapes = match escaping {
            Escaping::Usual => self.settings.iter().find(applies).map_or(template.escapes_by_default, |it| it.1),
            Escaping::On => true,
            Escaping::Off => false,
            Escaping::InPages => split_extension(&files[file].path).is_some_and(|it| PAGE_EXTENSIONS.contains(&it.1)),
        };
        Some(file.with(template.renderers?[usize::from(!escapes)]))
    }

    /// The templates that a value may name, for a framework to render.
    fn named_by(&self, value: Value, caller: FileId) -> Vec<FunctionRef> {
        let mut named = names::Named::default();
        self.add_named(value, "", &|name| self.named(caller, name, Escaping::Usual), &mut named);
        named.templates
    }
}
