//! Puts the events of a route into words, and into steps between chunks.

use super::events::Event;
use super::{Analysis, Route, Routes, Search, WayIn};
use crate::ir::*;
use crate::risk::advice::{self, Join};
use crate::risk::code::Code;
use crate::risk::graph::{Callee, Input, Note, Site, Step as EdgeStep, Target};
use crate::risk::limits::MAX_WITNESS_DETOURS;
use crate::risk::marks::Marks;
use crate::risk::prune::LinkId;
use crate::risk::sites::MatchRef;
use crate::risk::solve::{FactId, PathId};
use crate::risk::state::*;

#[derive(Default)]
pub(in crate::risk) struct Witness {
    pub points: Vec<WitnessStep>,
    pub chunks: Vec<DefinitionRef>,
    /// Each with the witness's own call site, if it has one.
    pub steps: Vec<Step>,
    pub ways_in: Vec<WayIn>,
    /// One of the points.
    pub fix_site: usize,
}

/// The most bytes of source text that a message quotes.
const MAX_QUOTE: usize = 60;

const JOINED: &str = "joined with other text";

struct Builder<'a, 's> {
    analysis: Analysis<'a, 's>,
    code: &'a Code<'a>,
    category: Marks,
    /// Whether what the data passes makes it safe at the sink.
    is_sanitized: bool,
    witness: Witness,
    /// The next point is across this call.
    crossing: Option<(StepKind, CallSiteRef)>,
    /// The two ends of the latest call, between which a dispatch may stand.
    caller: Option<(FunctionRef, Site)>,
    callee: Option<FunctionRef>,
    /// Taking a part of data that is tainted all through is no step worth showing.
    was_held: bool,
    /// The name in the latest note.
    last_name: Option<&'a str>,
    /// The next point takes the data out of this.
    read: Option<SharedState>,
    /// Each kind so far, and whether a point has it yet.
    approximations: Vec<(Approximation, bool)>,
    joins: Vec<Join>,
}

impl Search<'_, '_> {
    /// Calls that only hand the value back are shown in full as far as `max_steps` allows.
    pub(in crate::risk) fn witness(&self, routes: &Routes, route: &Route, max_steps: usize) -> Witness {
        let ways = self.ways_of(routes, route);
        let build = |events: &[Event]| {
            let (analysis, category) = (self.analysis, Marks::cleared(self.categories[route.arrival.id]));
            let (witness, crossing, caller, callee) = Default::default();
            Builder {
                analysis,
                code: analysis.library.code,
                category,
                is_sanitized: route.arrival.verdict.is_sanitized,
                witness,
                crossing,
                caller,
                callee,
                was_held: false,
                last_name: None,
                read: None,
                approximations: Vec::new(),
                joins: Vec::new(),
            }
            .build(route, events)
        };
        let events = self.events(&ways, Some(&route.arrival), 0);
        let (direct, has_detours) = (build(&events), events.iter().any(|event| matches!(event, Event::Through(_))));
        let room = u32::try_from(max_steps.saturating_sub(direct.steps.len()) / 2).unwrap_or(u32::MAX);
        let full = (has_detours && room > 0)
            .then(|| build(&self.events(&ways, Some(&route.arrival), room.min(MAX_WITNESS_DETOURS))));
        let witness = full.filter(|full| full.steps.len() <= max_steps).unwrap_or(direct);
        Witness { ways_in: self.ways_in(route, &ways), ..witness }
    }
}

impl<'a> Builder<'a, '_> {
    fn build(mut self, route: &Route, events: &[Event]) -> Witness {
        self.endpoint(route.source, WitnessKind::Source);
        for &event in events {
            match event {
                Event::Edge(from, index) => self.edge(from, index),
                Event::Enter(link, fact) => self.enter(link, fact),
                Event::Leave(link) => {
                    self.note_ends(link);
                    if self.analysis.graph.call(link).site.is_some() {
                        self.cross(StepKind::Return);
                    }
                }
                Event::Through(link) => {
                    self.note_ends(link);
                    if let Some(((caller, site), callee)) = self.caller.zip(self.callee) {
                        let message = format!("passes through `{}`", self.label(callee));
                        self.point(
                            WitnessKind::Propagation,
                            caller.file,
                            self.code.program[caller].span(site.at),
                            message,
                        );
                    }
                }
                Event::Read(cell, reader) => self.leave_cell(cell, reader),
                Event::Approximated(kind) if self.approximations.iter().any(|known| known.0 == kind) => {}
                Event::Approximated(kind) => self.approximations.push((kind, false)),
                Event::CallPath(site, target) => {
                    let (span, name) =
                        (self.code.links[site.function].calls[site.index as usize].span, self.code.name_of(target));
                    let message = format!("calls `{name}`; no data was seen to go with the call");
                    self.point(WitnessKind::Call, site.function.file, span, message);
                    self.crossing = Some((StepKind::Call, site));
                    self.point_in(
                        WitnessKind::Parameter,
                        target,
                        self.code.program[target].name_span,
                        format!("`{name}` runs"),
                    );
                }
            }
        }
        self.endpoint(route.arrival.sink, WitnessKind::Sink);
        let rules = self.code.rules;
        let sink = rules[self.analysis.sites.found(route.arrival.sink).rule].sink().expect("it is a sink");
        let fix_site = advice::fix_site(self.code, &self.joins, &rules.categories[sink.category].id);
        Witness { fix_site: fix_site.unwrap_or(self.witness.points.len() - 1), ..self.witness }
    }

    fn leave_cell(&mut self, cell: FactId, reader: FactId) {
        let Analysis { graph, solution, .. } = self.analysis;
        let function = graph.unit_of(solution.facts[reader].vertex).and_then(|unit| unit.function());
        let writer = self.witness.points.last().map(|point| point.chunk.file);
        let files: Vec<FileId> = writer.into_iter().chain(function.map(|it| it.file)).collect();
        self.read = self.analysis.shared_state((cell, reader), self.last_name, &files);
        // A stored value is data again, whatever text it was made as.
        if self.read.as_ref().is_some_and(|state| state.kind == SharedStateKind::Table) {
            self.joins.clear();
        }
    }

    /// Marks both ends of a step through shared state, of which `point` is the later.
    fn pass_through(&mut self, state: SharedState, point: &mut WitnessStep) {
        let label = state.label(|name| format!("`{name}`"));
        let is_called = |message: &str, verb: &str| {
            state.name.as_ref().is_some_and(|name| message.ends_with(&format!("{verb} `{name}`")))
        };
        if let Some(writer) = self.witness.points.last_mut() {
            let is_said = matches!(state.kind, SharedStateKind::Variable | SharedStateKind::Field)
                && ["stored in", "assigned to"].iter().any(|verb| is_called(&writer.message, verb));
            if !is_said {
                writer.message += &format!(", and goes into {label}");
            }
            writer.writes = Some(state.clone());
        }
        point.message = if is_called(&point.message, "read from") {
            format!("read from {label}")
        } else {
            format!("comes out of {label}, and {}", continued(&point.message))
        };
        point.reads = Some(state);
    }

    fn endpoint(&mut self, id: MatchRef, kind: WitnessKind) {
        let found = self.analysis.sites.found(id);
        let rule = &self.code.rules[found.rule];
        let message = match rule.sink() {
            Some(sink) => format!("reaches a sink for {} ({})", self.code.rules.categories[sink.category].id, rule.id),
            None => format!("`{}` is untrusted ({})", self.quote(id.0.file, found.span), rule.id),
        };
        self.point(kind, id.0.file, found.span, message);
    }

    fn edge(&mut self, from: FactId, index: u32) {
        let ((unit, edge), is_held) =
            (self.analysis.edge(from, index), self.analysis.solution.facts[from].data.path != PathId::WHOLE);
        self.was_held |= is_held;
        let Some(function) = unit.function().filter(|_| edge.trail.is_some()) else { return };
        let notes: Vec<(Span, Note)> = unit.graph().notes(edge.trail).collect();
        for &(span, note) in notes.iter().rev() {
            self.was_held |= matches!(note, Note::Stored(_));
            if self.was_held || !matches!(note, Note::Read(_)) {
                self.note(function, span, note);
            }
        }
        self.was_held = matches!((edge.step, edge.to), (EdgeStep::Store(_), _) | (_, Target::Jump(..)));
    }

    /// Where a call has several targets and the way does not show which runs, the first stands for all.
    fn note_ends(&mut self, link: LinkId) {
        let (graph, call) = (self.analysis.graph, self.analysis.graph.call(link));
        if let Some(function) = graph.units[graph.links[link].caller].function() {
            self.caller = call.site.map(|site| (function, site));
        }
        match call.callee.callee {
            Callee::Function(function) => self.callee = Some(function),
            Callee::Dispatch(id) if self.analysis.library.targets_of(id).all(|it| Some(it) != self.callee) => {
                self.callee = self.analysis.library.targets_of(id).next();
            }
            Callee::Dispatch(_) => {}
        }
    }

    fn cross(&mut self, kind: StepKind) {
        let Some(((caller, site), callee)) = self.caller.zip(self.callee) else { return };
        let (span, name) = (self.code.program[caller].span(site.at), self.label(callee));
        let across = site.link.map(|index| (kind, CallSiteRef { function: caller, index }));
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

    fn enter(&mut self, link: LinkId, fact: FactId) {
        self.note_ends(link);
        let (Analysis { graph, solution, .. }, fact) = (self.analysis, self.analysis.solution.facts[fact]);
        let Some((unit, function)) = graph.unit_of(fact.vertex).and_then(|unit| Some((unit, unit.function()?))) else {
            return;
        };
        self.cross(StepKind::Call);
        let (chunk, names) = (self.code.chunk_of(function), self.code.names(function.file));
        let (owner, name_span) = (self.code.name_of(chunk), self.code.program[chunk].name_span);
        let input =
            unit.graph().inputs.iter().find(|input| unit.vertex(input.1) == fact.vertex).expect("it is an entry");
        let (kind, span, message) = match input.0 {
            Input::Parameter(index) => {
                let parameter = &self.code.program[function].signature.parameters[index as usize];
                if parameter.span == Span::default() {
                    return;
                }
                let name =
                    parameter.name.map_or_else(|| format!("{}", index + 1), |name| format!("`{}`", &names[name]));
                (WitnessKind::Parameter, parameter.span, format!("arrives as parameter {name} of `{owner}`"))
            }
            Input::Receiver => {
                (WitnessKind::Parameter, name_span, format!("arrives in the object that `{owner}` is called on"))
            }
            Input::Closure => {
                let variable = solution.paths.keys(fact.data.path).next().and_then(|key| key.as_capture());
                let name = variable.and_then(|it| Some(&self.code.names(it.file)[self.code.program[it].name?]));
                (WitnessKind::Shared, name_span, format!("`{owner}` captures `{}`", name.unwrap_or("this")))
            }
        };
        self.point_in(kind, chunk, span, message);
    }

    fn note(&mut self, function: FunctionRef, span: Span, note: Note) {
        let (file, names) = (function.file, self.code.names(function.file));
        if let Note::Assigned(Some(name)) | Note::Stored(Some(name)) = note {
            self.last_name = Some(&names[name]);
        }
        // Where no key names the state, the code that reads it does.
        if let (Note::Loaded(Some(name)), Some(state @ SharedState { name: None, .. })) = (note, &mut self.read) {
            state.name = Some(names[name].to_owned());
            if state.kind == SharedStateKind::Event {
                state.kind = SharedStateKind::Field;
            }
        }
        // `a + b + c` is one join.
        if let Some(inner) = self.joins.last_mut().filter(|_| note == Note::Joined && self.read.is_none())
            && let [point] = &mut self.witness.points[inner.point..]
            && inner.function == function
            && span.contains(inner.span)
            && point.message.ends_with(JOINED)
        {
            (inner.span, point.span) = (span, span);
            return;
        }
        let named = |verb: &str, name: Option<Name>, otherwise: &str| match name {
            Some(name) => format!("{verb} `{}`", &names[name]),
            None => format!("{verb} {otherwise}"),
        };
        let (kind, message) = match note {
            Note::Assigned(name) => (WitnessKind::Assignment, named("assigned to", name, "a variable")),
            Note::Stored(name) => (WitnessKind::Assignment, named("stored in", name, "an element")),
            Note::Read(name) => (WitnessKind::Propagation, named("read from", name, "an element")),
            Note::Loaded(name) => (WitnessKind::Shared, named("read from", name, "a shared variable")),
            Note::Joined => (WitnessKind::Propagation, JOINED.to_owned()),
            Note::Passed(callee) => {
                (WitnessKind::Propagation, format!("passes through `{}`", self.quote(file, callee)))
            }
            Note::Sanitized(marks)
                if self.code.rules.helped_by(marks).contains(self.category)
                    || marks.contains(Marks::PREFIX_CHECKED) =>
            {
                let quote = self.quote(file, span);
                let message = match self.is_sanitized {
                    true => format!("checked or made safe by `{quote}`"),
                    false => format!("passes `{quote}`, which is not enough for this use"),
                };
                (WitnessKind::Sanitizer, message)
            }
            Note::Sanitized(_) => {
                (WitnessKind::Propagation, format!("`{}` makes it safe only for other uses", self.quote(file, span)))
            }
            Note::Returned => (WitnessKind::Return, "returned".to_owned()),
            Note::Yielded => (WitnessKind::Return, "yielded".to_owned()),
            Note::Thrown => (WitnessKind::Return, "thrown".to_owned()),
        };
        self.point(kind, file, span, message);
        let is_joining_call =
            matches!(note, Note::Passed(callee) if advice::is_joining_call(self.code, function, callee));
        if note == Note::Joined || is_joining_call {
            self.joins.push(Join { point: self.witness.points.len() - 1, function, span });
        }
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
        let mut point = WitnessStep { kind, chunk, span, message, reads: None, writes: None, approximation: None };
        if let Some((kind, is_marked)) = self.approximations.iter_mut().find(|it| !it.1) {
            (point.approximation, *is_marked) = (Some(*kind), true);
        }
        if let Some(state) = self.read.take() {
            self.pass_through(state, &mut point);
        }
        if self.witness.points.last() != Some(&point) {
            self.witness.points.push(point);
        }
    }
}

/// A message as the second half of a sentence about the data.
fn continued(message: &str) -> String {
    let first = message.split(' ').next().unwrap_or_default();
    let is_participle = first.ends_with("ed") || matches!(first, "read" | "thrown");
    format!("{}{message}", if is_participle { "is " } else { "" })
}
