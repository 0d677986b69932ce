//! The calls of renderers, and of the wrappers around them. [`Rendering`] says what a wrapper is.

use rustc_hash::FxHashMap;

use super::conventions::{CONVENTIONS, Escaping, Renderer, matches};
use super::names::Named;
use super::values::Value;
use super::{FAMILY, Finder, is_false, new_rendering};
use crate::ir::*;

/// How many wrappers may lie between the name and the renderer.
const MAX_WRAPPERS: usize = 5;

/// One way in which a call may name a template.
struct Site {
    call: Value,
    named: Named,
    how: How,
    context: Vec<ContextPart>,
    /// In a call of a wrapper, that wrapper's number and the argument that is its name.
    through: Option<(usize, usize)>,
    /// The parameters by which some caller does name a template.
    used_parameters: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct How {
    escaping: Escaping,
    runs_statement: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Wrapper {
    function: FunctionRef,
    parameter: u32,
    prefix: String,
    how: How,
}

impl Site {
    fn new(call: Value, named: Named, how: How, context: Vec<ContextPart>) -> Self {
        Self { call, named, how, context, through: None, used_parameters: Vec::new() }
    }
}

impl Finder<'_> {
    pub(super) fn rendering_calls(&self) -> Vec<(FunctionRef, Rendering)> {
        let mut sites = self.code.in_files(|file| self.renderer_calls(file));
        // Each with the sites that make it one.
        let (mut wrappers, mut numbers) = (Vec::<(Wrapper, Vec<usize>)>::new(), FxHashMap::default());
        let mut first_new = 0;
        for _ in 0..MAX_WRAPPERS {
            let mut new: FxHashMap<FunctionRef, Vec<usize>> = FxHashMap::default();
            for (index, site) in sites.iter().enumerate().skip(first_new) {
                for (function, parameter, prefix) in
                    site.named.parameters.iter().filter(|it| it.0 == site.call.0).cloned()
                {
                    let wrapper = Wrapper { function, parameter, prefix, how: site.how };
                    let number = *numbers.entry(wrapper.clone()).or_insert_with(|| {
                        new.entry(function).or_default().push(wrappers.len());
                        wrappers.push((wrapper, Vec::new()));
                        wrappers.len() - 1
                    });
                    wrappers[number].1.push(index);
                }
            }
            if new.is_empty() {
                break;
            }
            first_new = sites.len();
            sites.extend(self.code.in_files(|file| self.wrapper_calls(file, &new, &wrappers)));
        }
        let spelled = sites.iter().filter(|site| !site.named.templates.is_empty());
        let mut used: Vec<usize> = spelled.filter_map(|site| Some(site.through?.0)).collect();
        while let Some((wrapper, inner)) = used.pop().map(|number| &mut wrappers[number]) {
            for index in std::mem::take(inner) {
                sites[index].used_parameters.push(wrapper.parameter);
                used.extend(sites[index].through.map(|(number, _)| number));
            }
        }
        sites.retain(|site| !site.named.templates.is_empty() || !site.used_parameters.is_empty());
        // What a wrapper is seen to render counts for more than what its name and its arguments suggest.
        sites.sort_by_key(|site| (site.call, site.named.templates.is_empty(), site.through.is_none()));
        sites.chunk_by(|left, right| left.call == right.call).map(|same| self.merged(same)).collect()
    }

    fn merged(&self, sites: &[Site]) -> (FunctionRef, Rendering) {
        let first @ Site { call: (function, at), .. } = &sites[0];
        let mut rendering = new_rendering(*at, Moment::AfterCall, self.code.program[*function].span(*at));
        (rendering.context, rendering.splices_sql) = (first.context.clone(), first.how.runs_statement);
        for site in sites
            .iter()
            .filter(|site| site.context == first.context && site.through.is_some() == first.through.is_some())
        {
            rendering.templates.extend(&site.named.templates);
            rendering.naming_parameters.extend(&site.used_parameters);
            rendering.naming_arguments.extend(site.through.map(|(_, argument)| argument));
        }
        rendering.splices_sql &= !rendering.templates.is_empty();
        rendering.templates.sort_unstable();
        rendering.templates.dedup();
        (*function, rendering)
    }

    fn look_up(&self, caller: FileId, name: &str, how: How) -> Vec<FunctionRef> {
        if how.runs_statement {
            self.templates.find_parts(caller, name)
        } else {
            self.named(caller, name, how.escaping)
        }
    }

    fn wrapper_calls(
        &self,
        file: FileId,
        new: &FxHashMap<FunctionRef, Vec<usize>>,
        wrappers: &[(Wrapper, Vec<usize>)],
    ) -> Vec<Site> {
        let (code, mut sites) = (&self.code, Vec::new());
        for function in code.functions_in(file) {
            for (at, callee) in code.linked.calls(function, &|callee| new.contains_key(&callee)) {
                for &number in &new[&callee] {
                    let Wrapper { parameter, ref prefix, how, .. } = wrappers[number].0;
                    let Some(index) = code.linked.argument_for(function, at, callee, parameter) else { continue };
                    let (name, mut named) = ((function, code.arguments((function, at))[index].value), Named::default());
                    self.add_named(name, prefix, &|name| self.look_up(file, name, how), &mut named);
                    let site =
                        Site { through: Some((number, index)), ..Site::new((function, at), named, how, Vec::new()) };
                    sites.extend(Some(site).filter(|site| !site.named.is_empty()));
                }
            }
        }
        sites
    }

    fn renderer_calls(&self, file: FileId) -> Vec<Site> {
        let (code, source) = (&self.code, &self.code.program.files[file]);
        let applies = |renderer: &&Renderer| renderer.family.as_ref().is_none_or(|family| family == source.family);
        let (renderers, mut sites): (Vec<&'static Renderer>, _) =
            (CONVENTIONS.calls.iter().filter(applies).collect(), Vec::new());
        for function in code.functions_in(file).filter(|function| !source.facts.is_page_script(function.id)) {
            for (at, call) in code.calls_in(function).filter(|(_, call)| call.kind != CallKind::Decorator) {
                let name = code.callee_name(function, call);
                if let Some(renderer) = renderers.iter().find(|renderer| renderer.callee.matches(name)) {
                    self.add_sites(at, call, renderer, &mut sites);
                }
            }
        }
        sites
    }

    fn add_sites(&self, at @ (function, _): Value, call: &Call, renderer: &'static Renderer, sites: &mut Vec<Site>) {
        let (code, file, arguments) = (&self.code, function.file, self.code.arguments(at));
        let how = How { escaping: renderer.escaping, runs_statement: renderer.runs_statement };
        for (position, argument) in arguments.iter().enumerate() {
            let may_name = match argument.kind {
                ArgumentKind::Positional => renderer.name.contains(&position),
                ArgumentKind::Keyword(name) => {
                    !renderer.name.is_empty() && CONVENTIONS.name_keywords.matches(code.name(file, name))
                }
                _ => false,
            };
            let mut named = Named::default();
            if may_name {
                self.add_named((function, argument.value), "", &|name| self.look_up(file, name, how), &mut named);
            }
            let next = arguments.get(position + 1).map_or("", |next| next.span.of(&code.program.facts(file).text));
            // A layout runs the part that the page at hand defines, and that page has run it with the same data.
            if code.program.files[file].family == FAMILY && named.templates.len() > 1 && matches!(next, "." | "$") {
                return;
            }
            if !named.is_empty() {
                // aiohttp's renderer takes the request between the name and the context.
                let has_gap = code.program.files[file].family == "python" && next.ends_with("request");
                let is_spelled = !named.templates.is_empty();
                let context = self.context(at, call, renderer, position + 1 + usize::from(has_gap));
                sites.push(Site::new(at, named, how, context));
                if is_spelled {
                    break;
                }
            }
        }
        let (mut named, mut how) = (Named::default(), how);
        let object = renderer.loader_argument.map_or(call.receiver, |index| arguments.get(index).map(|it| it.value));
        if let Some(object) = object.filter(|_| !renderer.loaded_by.is_empty()).map(|object| (function, object)) {
            let loaders = self.add_loaded(object, &renderer.loaded_by, &|_| Vec::new(), &mut Named::default());
            if loaders.iter().any(|&loader| self.is_of_bare_environment(loader)) {
                how.escaping = Escaping::Off;
            }
            self.add_loaded(object, &renderer.loaded_by, &|name| self.look_up(file, name, how), &mut named);
        }
        if let (Some(field), Receiver::Instance(class)) = (&renderer.name_field, code.program[function].receiver) {
            named.templates.extend(self.class_templates(file.with(class), field));
        }
        if !named.is_empty() {
            let position = renderer.context.unwrap_or(arguments.len().saturating_sub(1));
            sites.push(Site::new(at, named, how, self.context(at, call, renderer, position)));
        }
    }

    /// The argument at `position`, the keywords, and what the framework adds.
    fn context(
        &self,
        at @ (function, _): Value,
        call: &Call,
        renderer: &Renderer,
        position: usize,
    ) -> Vec<ContextPart> {
        let (code, body, mut parts) = (&self.code, &self.code.program[function], Vec::new());
        if let Some((field, receiver)) = renderer.receiver_field.as_ref().zip(call.receiver) {
            // The field may be written through a struct that embeds the receiver.
            let outer = if let Op::ReadField { object, .. } = body.op(receiver) { Some(object) } else { None };
            parts.extend(outer.into_iter().chain([receiver]).map(|owner| ContextPart::variables_in(owner, field)));
        }
        if let Some(wanted) = &renderer.parameter_type {
            let typed = self.parameters(function).filter(|(_, _, it)| code.type_name(function.file, it.ty) == wanted);
            parts.extend(typed.map(|(_, value, _)| ContextPart::variables(value)));
        }
        for (index, &Argument { kind, value, .. }) in code.arguments(at).iter().enumerate() {
            parts.extend(match kind {
                ArgumentKind::Positional => (index == position).then(|| ContextPart::variables(value)),
                ArgumentKind::Spread => {
                    (index <= position).then(|| ContextPart { path: vec![None], ..ContextPart::variables(value) })
                }
                ArgumentKind::Keyword(name) if code.name(function.file, name) != "context" => {
                    Some(ContextPart::variable(code.name(function.file, name), value))
                }
                ArgumentKind::Keyword(_) | ArgumentKind::KeywordSpread => Some(ContextPart::variables(value)),
            });
        }
        parts
    }

    /// Whether the loader belongs to a Jinja environment made without `autoescape`, which is off by default.
    fn is_of_bare_environment(&self, loader @ (function, _): Value) -> bool {
        let (code, bare) = (&self.code, &CONVENTIONS.bare_environment);
        let receiver = code.call_at(loader).and_then(|call| call.receiver);
        receiver.into_iter().flat_map(|receiver| code.origins((function, receiver))).any(|maker @ (function, _)| {
            let may_escape = |argument: &Argument| match argument.kind {
                ArgumentKind::Keyword(name) => {
                    code.name(function.file, name) == bare.keyword && !is_false(&code.program[function], argument.value)
                }
                kind => kind == ArgumentKind::KeywordSpread,
            };
            code.call_at(maker).is_some_and(|call| {
                call.kind != CallKind::New && matches(&bare.callee, code.callee_name(function, call))
            }) && !code.arguments(maker).iter().any(may_escape)
        })
    }
}
