//! Says what matched on a line, and what kept tainted data from doing harm there.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::code::{Code, Operands};
use super::matching::{Match, Matched, Matches};
use super::policy::Policy;
use super::rules::{Accepts, Role, Rules};
use super::search::{Analysis, Route, Routes, Search, Witness};
use super::sites::{MatchRef, Sites};
use super::state::{Remark, WitnessKind};
use crate::config::RiskInterprocedural;
use crate::ir::*;
use crate::link::{CallLink, Links, Meaning, SiteKind, Status};

/// The most routes that are described for one source or sink.
const MAX_ROUTES: usize = 3;

struct Explainer<'a, 's> {
    code: &'a Code<'a>,
    analysis: Analysis<'a, 's>,
    file: FileId,
    /// Those that start or end on the line, whether or not something stops them.
    routes: Vec<(Route, Witness)>,
    remarks: Vec<Remark>,
}

pub(crate) fn explain_line(program: &Program, links: &Links, rules: &Rules, file: FileId, line: u32) -> Vec<Remark> {
    let settings = RiskInterprocedural::default();
    let code = Code::new(program, links, rules);
    let matches = Matches::find(&code);
    let (sites, policy) = (Sites::new(&code, &matches), Policy::new(rules, &settings).explaining());
    super::with_analysis(&code, &matches, &sites, policy, |analysis| remarks(analysis, file, line))
        .expect("there is no deadline")
}

fn remarks(analysis: Analysis<'_, '_>, file: FileId, line: u32) -> Vec<Remark> {
    let (Analysis { library, sites, .. }, search) = (analysis, Search::new(analysis, false, false));
    let (code, matches, Code { program, links, .. }) = (library.code, library.matches, library.code);
    let lines = LineIndex::new(&program.facts(file).text);
    let covers_line = |span: Span| (lines.line(span.start)..=lines.line(span.end)).contains(&line);
    let is_here = |id: MatchRef| id.0.file == file && covers_line(sites.found(id).span);
    let here = |routes: Routes| {
        let here = routes.found.iter().filter(|route| is_here(route.source) || is_here(route.arrival.sink));
        here.map(|&route| (route, search.witness(&routes, &route, usize::MAX))).collect::<Vec<_>>()
    };
    let mut routes = here(search.best_routes());
    routes.par_extend(
        (0..sites.roots.len()).into_par_iter().flat_map_iter(|root| here(search.routes_from(root, usize::MAX))),
    );
    let mut seen = FxHashSet::default();
    routes.retain(|(route, _)| seen.insert((route.root, route.arrival.id)));
    let mut explainer = Explainer { code, analysis, file, routes, remarks: Vec::new() };
    for (function, index, found) in matches.in_file(file).filter(|&(function, index, _)| is_here((function, index))) {
        explainer.explain_match((function, index), found);
    }
    for (id, function) in links.files[file].functions.iter() {
        let calls = function
            .calls
            .iter()
            .filter(|call| matches!(call.kind, SiteKind::Written(_)) && lines.line(call.callee_span.end) == line);
        let unmatched = calls.filter(|call| matches.at(file.with(id), call.at).next().is_none());
        unmatched.for_each(|call| explainer.explain_call(file.with(id), call));
        // The template as it would run without escaping, which no rule is matched against.
        let instructions = program[file.with(id)].instructions.rows().iter().filter(|_| function.is_unused);
        let mut prints = instructions.filter(|it| matches!(it.op, Op::WriteField { .. }) && covers_line(it.span));
        if let Some(print) = prints.next_back().filter(|_| explainer.remarks.is_empty()) {
            explainer.remark(None, file, print.span, "what the template's engine escapes does not count".to_owned());
        }
    }
    explainer.remarks
}

impl Explainer<'_, '_> {
    fn remark(&mut self, rule_id: Option<&str>, file: FileId, span: Span, message: String) {
        let remark =
            Remark { rule_id: rule_id.map(str::to_owned), chunk: self.code.chunk_at(file, span), span, message };
        if !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }

    fn explain_match(&mut self, id: MatchRef, found: &Match) {
        let rule = &self.code.rules[found.rule];
        let categories = match self.code.rules.category_label(rule) {
            label if label == "all" => "every category".to_owned(),
            label => label.replace(',', ", "),
        };
        let mut message = match &rule.role {
            _ if found.part == Matched::Unmet => {
                format!("this is named like a {}, but the rule's conditions do not hold", rule.role.kind())
            }
            Role::Propagator(model) if !model.shares.is_empty() => return,
            Role::Store(rule) if !rule.field.is_empty() && found.part == Matched::Instruction => return,
            Role::Store(_) => "this uses a store that other functions share".to_owned(),
            Role::Producer(_) => "this may send a job or an event".to_owned(),
            Role::Consumer(_) => "this takes jobs or events".to_owned(),
            Role::Source(..) => "this is a source".to_owned(),
            Role::Sink(_) => format!("this is a sink for {categories}"),
            Role::Sanitizer(_) => format!("this is a sanitizer for {categories}"),
            Role::Guard(guard) if guard.tests.is_some() => "this tests what the text holds".to_owned(),
            Role::Guard(_) => format!("this is a guard for {categories}"),
            Role::View(_) => "a check of this value counts for the value that it shows".to_owned(),
            Role::Convention(convention) => convention.meaning().to_owned(),
            Role::Edit(_) => "the rule says what this call does to the text".to_owned(),
            Role::Propagator(_) | Role::Type(_) => "the rule says what this call passes on".to_owned(),
        };
        let is_end = |route: &Route| route.source == id || route.arrival.sink == id;
        let routes: Vec<usize> = (0..self.routes.len()).filter(|&index| is_end(&self.routes[index].0)).collect();
        if routes.is_empty() && found.part != Matched::Unmet {
            // One piece of text may be lowered more than once, and then the copy that is reached speaks for all.
            let is_twin =
                |sink: MatchRef| sink.0.file == self.file && self.analysis.sites.found(sink).span == found.span;
            let mut twins = self.routes.iter().map(|(route, _)| route.arrival.sink).filter(|&sink| is_twin(sink));
            if twins.any(|sink| self.analysis.sites.found(sink).rule == found.rule) {
                return;
            }
            message += self.why_unreached(id.0, found);
            message.extend(rule.sink().and_then(|sink| sink.note.as_ref()).map(|note| format!("; {note}")));
        }
        self.remark(Some(&rule.id), self.file, found.span, message);
        routes.into_iter().take(MAX_ROUTES).for_each(|route| self.explain_route(route));
    }

    fn why_unreached(&self, function: FunctionRef, found: &Match) -> &'static str {
        let (Analysis { library, graph, .. }, body) = (self.analysis, &self.code.program[function]);
        let is_entered = graph.units.rows().iter().any(|unit| unit.function() == Some(function));
        let holds_match = |&block: &BlockId| body.blocks[block].values().any(|at| at == found.at);
        let is_dead = library.graph(&function.into()).dead_blocks.iter().any(holds_match);
        let is_constant = |argument: &Argument| matches!(body.op(argument.value), Op::Constant(_));
        let arguments = Operands::of(body, found.at).arguments;
        match self.code.rules[found.rule].role {
            Role::Source(..) | Role::Sink(_) if is_dead => ", but constants show that this code never runs",
            Role::Source(..) => ", but its data reaches no sink",
            Role::Sink(_) if !arguments.is_empty() && arguments.iter().all(is_constant) => {
                ", but it is only given constants"
            }
            Role::Sink(_) if !is_entered => ", but no untrusted data gets into this function",
            Role::Sink(_) => ", but no untrusted data gets to the part of it that is sensitive",
            _ => "",
        }
    }

    fn explain_route(&mut self, index: usize) {
        let (code, sites, (route, witness)) = (self.code, self.analysis.sites, &self.routes[index]);
        let place = |id: MatchRef| {
            let file = &code.program.files[id.0.file];
            format!("{}:{}", file.path, LineIndex::new(&file.facts.text).line(sites.found(id).span.start))
        };
        let start = format!("data from {} gets to the sink at {}", place(route.source), place(route.arrival.sink));
        let barrier = witness
            .points
            .iter()
            .find(|point| point.kind == WitnessKind::Sanitizer)
            .filter(|_| route.arrival.verdict.is_sanitized);
        let accepts = code.rules[sites.found(route.arrival.sink).rule].sink().map(|sink| sink.accepts);
        let message = match (barrier, accepts) {
            (Some(barrier), _) => format!("{start}, but on the way it is {}", barrier.message),
            _ if route.arrival.verdict.is_sanitized => format!("{start}, but it is made safe on the way"),
            _ if !route.arrival.verdict.is_harmless => start,
            (_, Some(Accepts::Start)) => format!("{start}, but it cannot choose the host"),
            (_, Some(Accepts::String)) => format!("{start}, but nothing shows that it is text"),
            (_, Some(Accepts::Object)) => format!("{start}, but only as text, which cannot add operators"),
            _ => format!("{start}, but the source's rule says that it is safe for this category"),
        };
        let point = barrier.unwrap_or(&witness.points[0]);
        self.remark(None, point.chunk.file, point.span, message);
    }

    fn explain_call(&mut self, function: FunctionRef, call: &CallLink) {
        let (links, body) = (self.code.links, &self.code.program[function]);
        let Op::Call(written) = body.op(call.at) else { return };
        let outside =
            |meaning| if let Meaning::External(name) = meaning { Some(links.external.text(name)) } else { None };
        let name = links[function].meanings(body.calls[written].callee).filter_map(outside).min();
        let passes_on = "so it is taken to pass what it is given on to its result";
        let message = match (call.status, name) {
            (Status::Resolved | Status::Undecided, _) => {
                "this call goes to the repo's own code, where data is followed".to_owned()
            }
            (Status::External, Some(name)) => format!("no rule matches `{name}`, {passes_on}"),
            (Status::Ambiguous, _) => format!("no rule matches this call and its target is ambiguous, {passes_on}"),
            _ => format!("no rule matches this call and its target is not known, {passes_on}"),
        };
        self.remark(None, self.file, call.span, message);
    }
}
