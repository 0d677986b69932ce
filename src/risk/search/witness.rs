//! Rebuilds the steps of a route from the traces that its edges left.

use super::graph::{Graph, Via};
use super::routes::{Route, Routes};
use crate::ir::*;
use crate::risk::code::Code;
use crate::risk::domain::*;
use crate::risk::limits::MAX_WITNESS_DETOURS;
use crate::risk::marks::Marks;
use crate::risk::sites::MatchRef;
use crate::risk::state::*;

#[derive(Default)]
pub(in crate::risk) struct Witness {
    pub points: Vec<WitnessStep>,
    pub chunks: Vec<DefinitionRef>,
    /// Each with the witness's own call site, if it has one.
    pub steps: Vec<Step>,
    pub is_widened: bool,
}

/// The most bytes of source text that a message quotes.
const MAX_QUOTE: usize = 60;

enum Task<'a> {
    Trace(&'a Traces, TraceId),
    Event(FunctionRef, Event),
    /// The next point is across this call.
    Cross(FunctionRef, Crossing, StepKind),
}

struct Builder<'a> {
    graph: &'a Graph<'a>,
    code: &'a Code<'a>,
    category: Marks,
    witness: Witness,
    crossing: Option<(StepKind, CallSiteRef)>,
    /// Calls that may still be followed in and out again.
    detours_left: u32,
    has_skipped_detour: bool,
}

impl Graph<'_> {
    /// Calls that only hand the value back are shown in full as far as `max_steps` allows.
    pub(in crate::risk) fn witness(&self, routes: &Routes, route: &Route, max_steps: usize) -> Witness {
        let arcs = routes.arcs(route);
        let build = |detours_left| {
            let (code, category) = (self.knowledge.code, Marks::cleared(self.sinks[route.sink].category));
            let builder = Builder {
                graph: self,
                code,
                category,
                witness: Witness::default(),
                crossing: None,
                detours_left,
                has_skipped_detour: false,
            };
            builder.build(route, &arcs)
        };
        let (direct, has_detours) = build(0);
        let room = u32::try_from(max_steps.saturating_sub(direct.steps.len()) / 2).unwrap_or(u32::MAX);
        let full = (has_detours && room > 0).then(|| build(room.min(MAX_WITNESS_DETOURS)).0);
        full.filter(|full| full.steps.len() <= max_steps).unwrap_or(direct)
    }
}

impl<'a> Builder<'a> {
    fn build(mut self, route: &Route, arcs: &[Via]) -> (Witness, bool) {
        self.endpoint(route.source, WitnessKind::Source);
        for &via in arcs {
            match via {
                Via::Edge(id, index) => {
                    let (unit, edge) = (&self.graph.knowledge.units[id], self.graph.edge(id, index));
                    self.witness.is_widened |= unit.is_widened;
                    let call = edge.crossing.map(|crossing| Task::Cross(unit.function, crossing, StepKind::Call));
                    self.run(
                        call.into_iter().chain(unit.traces.as_ref().map(|it| Task::Trace(it, edge.trace))).collect(),
                    );
                }
                Via::Call(site, target) => {
                    let (span, name) =
                        (self.code.links[site.function].calls[site.index as usize].span, self.code.name_of(target));
                    self.point(
                        WitnessKind::Call,
                        site.function.file,
                        span,
                        format!("calls `{name}`; no data was seen to go with the call"),
                    );
                    self.crossing = Some((StepKind::Call, site));
                    self.point_in(
                        WitnessKind::Parameter,
                        target,
                        self.code.program[target].name_span,
                        format!("`{name}` runs"),
                    );
                }
                Via::Presence => {}
            }
        }
        self.endpoint(route.arrival.sink, WitnessKind::Sink);
        (self.witness, self.has_skipped_detour)
    }

    fn endpoint(&mut self, id: MatchRef, kind: WitnessKind) {
        let found = self.graph.sites.found(id);
        let rule = &self.code.rules[found.rule];
        let message = match rule.sink() {
            Some(sink) => format!("reaches a sink for {} ({})", self.code.rules.categories[sink.category].id, rule.id),
            None => format!("`{}` is untrusted ({})", self.quote(id.0.file, found.span), rule.id),
        };
        self.point(kind, id.0.file, found.span, message);
    }

    /// The last task runs first. A stack of them stands in for recursion, which a long chain of calls would overflow.
    fn run(&mut self, mut tasks: Vec<Task<'a>>) {
        let summaries = &self.graph.knowledge.summaries;
        while let Some(task) = tasks.pop() {
            match task {
                Task::Trace(traces, last) => {
                    let steps = std::iter::successors(Some(last), |&step| traces.steps[step].previous);
                    tasks.extend(steps.map(|step| Task::Event(traces.function, traces.steps[step].event)));
                }
                Task::Cross(caller, crossing, kind) => self.cross(caller, crossing, kind),
                Task::Event(function, Event::Start(base)) => {
                    base.into_iter().for_each(|base| self.enter(function, base))
                }
                Task::Event(function, Event::At(span, note)) => self.note(function.file, span, note),
                Task::Event(caller, Event::Back(crossing, inner)) => {
                    tasks.push(Task::Cross(caller, crossing, StepKind::Return));
                    tasks.extend(inner.map(|(summary, trace)| Task::Trace(&summaries[summary].traces, trace)));
                }
                Task::Event(caller, Event::Through(crossing, summary, Some(trace))) if self.detours_left > 0 => {
                    self.detours_left -= 1;
                    let [call, back] =
                        [StepKind::Call, StepKind::Return].map(|kind| Task::Cross(caller, crossing, kind));
                    tasks.extend([back, Task::Trace(&summaries[summary].traces, trace), call]);
                }
                Task::Event(caller, Event::Through(crossing, ..)) => {
                    self.has_skipped_detour = true;
                    let message = format!("passes through `{}`", self.label(crossing.callee));
                    self.point(
                        WitnessKind::Propagation,
                        caller.file,
                        self.code.program[caller].span(crossing.at),
                        message,
                    );
                }
            }
        }
    }

    fn cross(&mut self, caller: FunctionRef, crossing: Crossing, kind: StepKind) {
        let (span, name) = (self.code.program[caller].span(crossing.at), self.label(crossing.callee));
        let across = crossing.link.map(|index| (kind, CallSiteRef { function: caller, index }));
        if kind == StepKind::Call {
            self.point(WitnessKind::Call, caller.file, span, format!("passed to `{name}`"));
            self.crossing = across;
        } else {
            self.crossing = across;
            self.point(WitnessKind::Return, caller.file, span, format!("comes back from `{name}`"));
        }
    }

    /// A template runs as its file's top level.
    fn label(&self, function: FunctionRef) -> &'a str {
        match self.code.chunk_of(function) {
            chunk if chunk.id == DefinitionId::TOP_LEVEL => &self.code.program.files[chunk.file].path,
            chunk => self.code.name_of(chunk),
        }
    }

    fn enter(&mut self, function: FunctionRef, base: Base) {
        let (chunk, names) = (self.code.chunk_of(function), self.code.names(function.file));
        let (owner, name_span) = (self.code.name_of(chunk), self.code.program[chunk].name_span);
        let (kind, span, message) = match base {
            Base::Parameter(index) => {
                let parameter = &self.code.program[function].signature.parameters[index as usize];
                if parameter.span == Span::default() {
                    return;
                }
                let name =
                    parameter.name.map_or_else(|| format!("{}", index + 1), |name| format!("`{}`", &names[name]));
                (WitnessKind::Parameter, parameter.span, format!("arrives as parameter {name} of `{owner}`"))
            }
            Base::Receiver => {
                (WitnessKind::Parameter, name_span, format!("arrives in the object that `{owner}` is called on"))
            }
            Base::Captured(variable) => {
                let name = self.code.program[function.file.with(variable)].name.map_or("this", |name| &names[name]);
                (WitnessKind::Shared, name_span, format!("`{owner}` captures `{name}`"))
            }
            Base::Shared(_) | Base::Own(_) | Base::Site(..) => return,
        };
        self.point_in(kind, chunk, span, message);
    }

    fn note(&mut self, file: FileId, span: Span, note: Note) {
        let names = self.code.names(file);
        let named = |verb: &str, name: Option<Name>, otherwise: &str| match name {
            Some(name) => format!("{verb} `{}`", &names[name]),
            None => format!("{verb} {otherwise}"),
        };
        let (kind, message) = match note {
            Note::Assigned(name) => (WitnessKind::Assignment, named("assigned to", name, "a variable")),
            Note::Stored(name) => (WitnessKind::Assignment, named("stored in", name, "an element")),
            Note::Read(name) => (WitnessKind::Propagation, named("read from", name, "an element")),
            Note::Loaded(name) => (WitnessKind::Shared, named("read from", name, "a shared variable")),
            Note::Joined => (WitnessKind::Propagation, "joined with other text".to_owned()),
            Note::Passed(callee) => {
                (WitnessKind::Propagation, format!("passes through `{}`", self.quote(file, callee)))
            }
            Note::Sanitized(marks) if marks.contains(self.category) || marks.contains(Marks::PREFIX_CHECKED) => {
                (WitnessKind::Sanitizer, format!("checked or made safe by `{}`", self.quote(file, span)))
            }
            Note::Sanitized(_) => {
                (WitnessKind::Propagation, format!("`{}` makes it safe only for other uses", self.quote(file, span)))
            }
            Note::Returned => (WitnessKind::Return, "returned".to_owned()),
            Note::Yielded => (WitnessKind::Return, "yielded".to_owned()),
            Note::Thrown => (WitnessKind::Return, "thrown".to_owned()),
        };
        self.point(kind, file, span, message);
    }

    fn quote(&self, file: FileId, span: Span) -> String {
        let text = span.of(&self.code.program.facts(file).text);
        let start = &text[..text.floor_char_boundary(MAX_QUOTE)];
        let words: Vec<&str> = start.split_whitespace().collect();
        words.join(" ") + if start.len() < text.len() { "..." } else { "" }
    }

    fn point(&mut self, kind: WitnessKind, file: FileId, span: Span, message: String) {
        self.point_in(kind, self.code.chunk_at(file, span), span, message);
    }

    fn point_in(&mut self, kind: WitnessKind, chunk: DefinitionRef, span: Span, message: String) {
        let (previous, witness) = (self.witness.chunks.last().copied(), &mut self.witness);
        let joins = |&(kind, site): &(StepKind, CallSiteRef)| {
            let link = &self.code.links[site.function].calls[site.index as usize];
            let (caller, callee) =
                if kind == StepKind::Call { (previous, Some(chunk)) } else { (Some(chunk), previous) };
            caller == Some(site.function.file.with(link.caller))
                && link.targets.iter().any(|it| Some(it.definition) == callee)
        };
        let step = match self.crossing.take().filter(joins) {
            Some((kind, site)) => Some(Step { kind, call_sites: vec![site] }),
            None => previous.filter(|&it| it != chunk).map(|_| Step { kind: StepKind::Shared, call_sites: Vec::new() }),
        };
        witness.chunks.extend((step.is_some() || previous.is_none()).then_some(chunk));
        witness.steps.extend(step);
        let point = WitnessStep { kind, chunk, span, message };
        if witness.points.last() != Some(&point) {
            witness.points.push(point);
        }
    }
}
