//! Links the code that runs a template to it, and a template to its helpers. The template's front end finds both.

use super::*;
use crate::ir::*;

/// Templates and helpers are found by their names, among folders and tables that only convention marks.
const CONFIDENCE: f32 = 0.9;

pub(super) fn link_templates(program: &Program, semantics: &[Semantics<'_>], files: &mut Table<FileId, FileLinks>) {
    for language in semantics {
        let TemplateLinks { renderings, helper_calls, unused } =
            language.modules.template_links(&Found { program, files });
        unused.into_iter().for_each(|it| files[it.file].functions[it.id].is_unused = true);
        for (function, rendering) in renderings {
            add_rendering(program, function, rendering, &mut files[function.file].functions[function.id]);
        }
        for HelperCall { caller, call, helpers } in helper_calls {
            let calls = &mut files[caller.file].functions[caller.id].calls;
            let first = calls.partition_point(|link| link.at < call);
            let Some(link) = calls.get_mut(first).filter(|link| link.at == call) else { continue };
            let target = |(helper, filled_parameters)| Target {
                via: Via::Value,
                binding: Binding { filled_parameters, ..Binding::default() },
                ..target(program, helper)
            };
            (link.status, link.confidence) = (Status::Resolved, CONFIDENCE);
            link.targets = helpers.into_iter().map(target).collect();
        }
    }
}

fn add_rendering(program: &Program, function: FunctionRef, rendering: Rendering, links: &mut FunctionLinks) {
    if !rendering.templates.is_empty() {
        let written = links.calls_at(rendering.at).first().filter(|_| rendering.moment == Moment::AfterCall);
        let link = CallLink {
            at: rendering.at,
            kind: SiteKind::Template,
            caller: written.map_or_else(|| program.facts(function.file).definition_at(rendering.span), |it| it.caller),
            span: rendering.span,
            callee_span: written.map_or(rendering.span, |it| it.callee_span),
            status: Status::Resolved,
            confidence: CONFIDENCE,
            targets: rendering.templates.iter().map(|&template| target(program, template)).collect(),
        };
        links.calls.insert(links.calls.partition_point(|call| call.at <= rendering.at), link);
    }
    links.renderings.push(rendering);
}

fn target(program: &Program, function: FunctionRef) -> Target {
    Target {
        definition: function.file.with(program[function].definition),
        via: Via::Direct,
        function: Some(function.id),
        binding: Binding::default(),
    }
}

struct Found<'a> {
    program: &'a Program,
    files: &'a Table<FileId, FileLinks>,
}

impl Found<'_> {
    fn of(&self, function: FunctionRef) -> &FunctionLinks {
        &self.files[function.file].functions[function.id]
    }
}

/// What a written call is known to run.
fn written_targets(link: &CallLink) -> impl Iterator<Item = (FunctionRef, Binding)> {
    let is_known = matches!(link.kind, SiteKind::Written(_)) && link.status.has_known_targets();
    let targets = link.targets.iter().filter(move |target| is_known && target.via != Via::Candidate);
    targets.filter_map(|target| Some((target.definition.file.with(target.function?), target.binding)))
}

impl Linked for Found<'_> {
    fn calls(&self, caller: FunctionRef, is_wanted: &dyn Fn(FunctionRef) -> bool) -> Vec<(ValueId, FunctionRef)> {
        let calls = self.of(caller).calls.iter();
        calls.flat_map(|link| written_targets(link).map(|it| (link.at, it.0))).filter(|it| is_wanted(it.1)).collect()
    }

    fn callees(&self, caller: FunctionRef, call: ValueId) -> Vec<FunctionRef> {
        self.of(caller).calls_at(call).iter().flat_map(written_targets).map(|it| it.0).collect()
    }

    fn argument_for(&self, caller: FunctionRef, call: ValueId, callee: FunctionRef, parameter: u32) -> Option<usize> {
        let (body, names) = (&self.program[caller], |file| &self.program.facts(file).names);
        let Op::Call(id) = body.op(call) else { return None };
        let (_, binding) = self.of(caller).calls_at(call).iter().flat_map(written_targets).find(|it| it.0 == callee)?;
        let mut found = None;
        binding.for_each_slot(
            (body.arguments(&body.calls[id]), names(caller.file)),
            (&self.program[callee].signature.parameters, names(callee.file)),
            |index, passed, slot| {
                found = found.or((passed == Passed::Whole && slot == Slot::Parameter(parameter)).then_some(index));
            },
        );
        found
    }

    fn variables(&self, function: FunctionRef, value: ValueId) -> Vec<VariableRef> {
        let meanings = self.of(function).meanings(value);
        meanings.filter_map(|it| if let Meaning::Variable(variable) = it { Some(variable) } else { None }).collect()
    }

    fn functions(&self, function: FunctionRef, value: ValueId) -> Vec<FunctionRef> {
        let meanings = self.of(function).meanings(value);
        meanings.filter_map(|it| if let Meaning::Function(function) = it { Some(function) } else { None }).collect()
    }

    fn classes(&self, function: FunctionRef, value: ValueId) -> Vec<ClassRef> {
        let classes = self.of(function).meanings(value).filter_map(|meaning| match meaning {
            Meaning::Class(class) | Meaning::Instance(class) => Some(class),
            _ => None,
        });
        classes.collect()
    }

    fn ancestors(&self, class: ClassRef) -> &[ClassRef] {
        &self.files[class.file].classes[class.id].ancestors
    }

    fn type_variable(&self, ty: InFile<TypeId>) -> Option<VariableRef> {
        if let Meaning::Variable(variable) = self.files[ty.file].type_named(ty.id)? { Some(variable) } else { None }
    }
}
