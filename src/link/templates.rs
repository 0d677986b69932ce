//! Links the calls that run a template. The template's front end says which those are.

use rayon::prelude::*;

use super::*;
use crate::ir::*;

/// The template is found by its name, among folders that only convention marks.
const CONFIDENCE: f32 = 0.9;

pub(super) fn link_templates(program: &Program, semantics: &[Semantics<'_>], files: &mut Table<FileId, FileLinks>) {
    files.rows_mut().par_iter_mut().enumerate().for_each(|(index, links)| {
        let file = FileId::from_index(index);
        for rendering in semantics.iter().flat_map(|language| language.modules.renderings(file)) {
            let calls = &mut links.functions[rendering.function].calls;
            let end = calls.partition_point(|call| call.at <= rendering.call);
            let Some(last) = calls[..end].last_mut().filter(|call| call.at == rendering.call) else { continue };
            let target = target(program, rendering);
            if last.kind == SiteKind::Template {
                last.targets = last.targets.iter().copied().chain([target]).collect();
            } else {
                let function = &program[file.with(rendering.function)];
                let Op::Call(call) = function.op(rendering.call) else { continue };
                let link = CallLink {
                    kind: SiteKind::Template,
                    span: function.span(rendering.call),
                    callee_span: function.calls[call].callee_span,
                    status: Status::Resolved,
                    confidence: CONFIDENCE,
                    targets: Box::new([target]),
                    ..last.clone()
                };
                calls.insert(end, link);
            }
        }
    });
}

fn target(program: &Program, Rendering { template, skipped_parameters, .. }: Rendering) -> Target {
    Target {
        definition: template.file.with(program[template].definition),
        via: Via::Direct,
        function: Some(template.id),
        binding: Binding { filled_parameters: skipped_parameters, ..Binding::default() },
    }
}
