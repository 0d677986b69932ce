//! Recognizes the calls that run a template: a renderer's name, and a constant that names the file.

use std::cell::OnceCell;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::lookup::Templates;
use super::lower::{CONTEXT_POSITION, ESCAPING, INCLUDE, INCLUDE_UNESCAPED, NOT_ESCAPING};
use super::{FAMILY, PAGE_EXTENSIONS, split_extension};
use crate::ir::*;

/// How many values are looked at to find what one value may be.
const MAX_ORIGINS: usize = 64;
const NAME_KEYWORDS: [&str; 4] = ["name", "template", "template_name", "template_name_or_list"];

/// A value, in the function that computes it.
type Value = (FunctionId, ValueId);

/// What a shared variable or a class's field is given.
#[derive(PartialEq, Eq, Hash)]
enum Holder {
    Variable(VariableId),
    Field(DefinitionId, Name),
}

struct Caller<'a> {
    templates: &'a Templates<'a>,
    file: FileId,
    source: &'a SourceFile,
    assigned: OnceCell<FxHashMap<Holder, Vec<Value>>>,
}

pub(super) fn renderings(templates: &Templates<'_>, file: FileId) -> Vec<Rendering> {
    let caller = Caller { templates, file, source: &templates.program.files[file], assigned: OnceCell::new() };
    let mut found = Vec::new();
    for (id, function) in caller.source.facts.functions.iter() {
        if function.calls.rows().iter().any(|call| caller.is_renderer(id, call)) {
            found.extend(function.instructions.ids().flat_map(|at| caller.renderings_at((id, at))));
        }
    }
    found
}

/// Swig and Nunjucks are set up once for the whole process.
pub(super) fn unescaping_files(program: &Program) -> Vec<FileId> {
    let turns_escaping_off = |facts: &FileFacts, function: &Function| {
        let configures = |call: &Call| matches!(callee_name(facts, function, call), "configure" | "setDefaults");
        let is_setting = |instruction: &Instruction| match instruction.op {
            Op::WriteField { name, value, .. } => &facts.names[name] == "autoescape" && is_false(function, value),
            _ => false,
        };
        function.calls.rows().iter().any(configures) && function.instructions.rows().iter().any(is_setting)
    };
    let does_so = |&file: &FileId| {
        let SourceFile { family, is_test, facts, .. } = &program.files[file];
        *family == "javascript" && !is_test && facts.functions.rows().iter().any(|it| turns_escaping_off(facts, it))
    };
    (0..program.files.len()).into_par_iter().map(FileId::from_index).filter(does_so).collect()
}

fn is_false(function: &Function, value: ValueId) -> bool {
    function.op(value) == Op::Constant(Constant::Boolean(false))
}

fn callee_name<'a>(facts: &'a FileFacts, function: &Function, call: &Call) -> &'a str {
    match function.op(call.callee) {
        Op::ReadField { name, .. } | Op::Global(name) => &facts.names[name],
        _ => call.callee_span.of(&facts.text),
    }
}

impl<'a> Caller<'a> {
    fn function(&self, id: FunctionId) -> &'a Function {
        &self.source.facts.functions[id]
    }

    fn callee(&self, function: FunctionId, call: &Call) -> &'a str {
        callee_name(&self.source.facts, self.function(function), call)
    }

    fn call_at(&self, (function, value): Value) -> Option<&'a Call> {
        let function = self.function(function);
        if let Op::Call(call) = function.op(value) { Some(&function.calls[call]) } else { None }
    }

    fn is_renderer(&self, function: FunctionId, call: &Call) -> bool {
        match self.callee(function, call) {
            INCLUDE | INCLUDE_UNESCAPED => self.source.family == FAMILY,
            "TemplateResponse" | "SimpleTemplateResponse" | "stream_template" | "view" | "viewAsync" => true,
            name => name.trim_start_matches('_').starts_with("render"),
        }
    }

    fn renderings_at(&self, at @ (function, _): Value) -> Vec<Rendering> {
        let Some(call) = self.call_at(at).filter(|call| self.is_renderer(function, call)) else { return Vec::new() };
        let mut found: Vec<Rendering> = Vec::new();
        let mut add = |file: FileId, escapes: bool, context_position: u32| {
            let template = file.with(if escapes { ESCAPING } else { NOT_ESCAPING });
            if found.iter().all(|known| known.template != template) {
                let skipped_parameters = CONTEXT_POSITION.saturating_sub(context_position) as u8;
                found.push(Rendering { function, call: at.1, template, skipped_parameters });
            }
        };
        let arguments = self.function(function).arguments(call);
        for (position, file) in self.named_templates(function, call) {
            // aiohttp's renderer takes the request between the name and the context.
            let is_request = |argument: &Argument| argument.span.of(&self.source.facts.text).ends_with("request");
            let gap = arguments
                .get(position + 1)
                .is_some_and(|next| next.kind == ArgumentKind::Positional && is_request(next));
            add(file, self.escapes(function, call, file), position as u32 + 1 + u32::from(gap));
        }
        for loader in call.receiver.into_iter().flat_map(|receiver| self.origins((function, receiver))) {
            let is_loader = |call: &&Call| self.callee(loader.0, call).ends_with("_template");
            if let Some(call) = self.call_at(loader).filter(is_loader) {
                let escapes = !self.is_bare_environment(loader.0, call);
                self.named_templates(loader.0, call).into_iter().for_each(|(_, file)| add(file, escapes, 0));
            }
        }
        found
    }

    fn escapes(&self, function: FunctionId, call: &Call, template: FileId) -> bool {
        let template = &self.templates.program.files[template];
        let is_page = split_extension(&template.path).is_some_and(|(_, it)| PAGE_EXTENSIONS.contains(&it));
        match self.callee(function, call) {
            INCLUDE_UNESCAPED => false,
            // Flask decides by the last extension, so `page.html.j2` is not escaped.
            "render_template" | "stream_template" => is_page,
            _ => !self.templates.is_escaping_off(self.file),
        }
    }

    /// Whether the loader belongs to a Jinja environment made without `autoescape`, which is off by default.
    fn is_bare_environment(&self, function: FunctionId, loader: &Call) -> bool {
        let mut makers = loader.receiver.into_iter().flat_map(|receiver| self.origins((function, receiver)));
        makers.any(|maker @ (function, _)| {
            let may_escape = |argument: &Argument| match argument.kind {
                ArgumentKind::Keyword(name) => {
                    &self.source.facts.names[name] == "autoescape" && !is_false(self.function(function), argument.value)
                }
                kind => kind == ArgumentKind::KeywordSpread,
            };
            self.call_at(maker).is_some_and(|call| {
                self.callee(function, call).ends_with("Environment")
                    && !self.function(function).arguments(call).iter().any(may_escape)
            })
        })
    }

    /// The templates that the first two arguments name, each with its argument's position.
    fn named_templates(&self, function: FunctionId, call: &Call) -> Vec<(usize, FileId)> {
        let names = &self.source.facts.names;
        let mut found = Vec::new();
        for (position, argument) in self.function(function).arguments(call).iter().enumerate() {
            let may_name = match argument.kind {
                ArgumentKind::Positional => position < 2,
                ArgumentKind::Keyword(name) => NAME_KEYWORDS.contains(&&names[name]),
                _ => false,
            };
            if may_name && found.is_empty() {
                let texts = self.origins((function, argument.value)).into_iter().filter_map(|it| self.path_tail(it));
                found.extend(texts.filter_map(|name| Some((position, self.templates.find(self.file, name)?))));
            }
        }
        found
    }

    /// A constant, or the constant end of a path that starts in some folder.
    fn path_tail(&self, at @ (id, value): Value) -> Option<&'a str> {
        let function = self.function(id);
        let tail = match function.op(value) {
            Op::Binary { operator: Binary::Add | Binary::Divide, right, .. } => right,
            Op::Concat(parts) => *function.operands(parts).last()?,
            Op::Call(_) => {
                let call = self.call_at(at).filter(|call| matches!(self.callee(id, call), "join" | "resolve"))?;
                function.arguments(call).last()?.value
            }
            _ => value,
        };
        let Op::Constant(Constant::String(text)) = function.op(tail) else { return None };
        Some(&self.source.facts.names[text])
    }

    /// What a value may be, through variables and the fields of the enclosing class.
    fn origins(&self, value: Value) -> Vec<Value> {
        let facts = &self.source.facts;
        let (mut pending, mut found) = (vec![value], Vec::new());
        for _ in 0..MAX_ORIGINS {
            let Some(at @ (id, value)) = pending.pop() else { break };
            let (function, assigned) = (self.function(id), |holder| self.assigned().get(&holder).into_iter().flatten());
            match function.op(value) {
                Op::Copy { value, .. } | Op::Cast { value, .. } | Op::Store { value, .. } => pending.push((id, value)),
                Op::Load { known: Some(value), .. } => pending.push((id, value)),
                Op::Load { variable, .. } => pending.extend(assigned(Holder::Variable(variable))),
                Op::Phi(inputs) => pending.extend(function.operands(inputs).iter().map(|&input| (id, input))),
                Op::Binary { operator: Binary::Either, left, right } => pending.extend([(id, left), (id, right)]),
                Op::ReadField { name, .. } => {
                    pending.extend(
                        enclosing_class(facts, function.span(value))
                            .into_iter()
                            .flat_map(|class| assigned(Holder::Field(class, name))),
                    );
                }
                _ => found.push(at),
            }
        }
        found
    }

    fn assigned(&self) -> &FxHashMap<Holder, Vec<Value>> {
        self.assigned.get_or_init(|| {
            let facts = &self.source.facts;
            let mut assigned: FxHashMap<Holder, Vec<Value>> = FxHashMap::default();
            for (id, function) in facts.functions.iter() {
                for instruction in function.instructions.rows() {
                    let (holder, value) = match instruction.op {
                        Op::Store { variable, value } => (Some(Holder::Variable(variable)), value),
                        Op::WriteField { name, value, .. } => {
                            (enclosing_class(facts, instruction.span).map(|class| Holder::Field(class, name)), value)
                        }
                        _ => continue,
                    };
                    holder.into_iter().for_each(|holder| assigned.entry(holder).or_default().push((id, value)));
                }
            }
            assigned
        })
    }
}

fn enclosing_class(facts: &FileFacts, span: Span) -> Option<DefinitionId> {
    let mut enclosing = std::iter::successors(Some(facts.definition_at(span)), |&id| facts.definitions[id].parent);
    enclosing.find(|&id| facts.definitions[id].kind == DefinitionKind::Class)
}
