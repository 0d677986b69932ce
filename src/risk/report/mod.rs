//! Makes flows and findings of what the search finds.
//!
//! Each finding has its best flow, whatever the config's caps say. They cut only further flows.

mod call_sites;
mod folds;
mod origins;
mod sink_text;
mod source_text;

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::advice;
use super::code::Code;
use super::limits::MAX_DEEP_FACTS;
use super::matching::{Matched, Matches};
use super::policy::Reach;
use super::search::{Analysis, Route, Routes, Search, SinkId, Witness};
use super::state::*;
use super::suppressions::{self, Comments};
use crate::config::{RiskInterprocedural, Strictness};
use crate::ir::{DefinitionRef, Id, Table};
use origins::Origins;

/// Roots are searched this many at a time, so that no witnesses are built once no more flows fit.
const BATCH: usize = 256;

/// Which flows are wanted besides the best of each finding.
#[derive(Clone, Copy)]
pub(crate) enum FurtherFlows<'a> {
    UpToCaps,
    /// For each finding, one of the origin with this number.
    OfOrigin(&'a (dyn Fn(&Finding) -> Option<u32> + Sync)),
}

/// What one root reaches besides the sinks that it is the best source of.
#[derive(Default)]
struct Harvest {
    flows: Vec<(Route, Witness)>,
    /// What a cap left out. The sink is not known where the search was given up.
    cuts: Vec<(Cap, Option<SinkId>)>,
    /// Of the sinks that it is the best source of too.
    other_fix_sites: FxHashMap<SinkId, Vec<FixSite>>,
}

struct Report<'a, 's> {
    /// The first of the searches. All of them know every sink's category.
    search: &'s Search<'a, 's>,
    origins: &'s Origins<'a, 's>,
    settings: &'s RiskInterprocedural,
    is_local: bool,
    /// The flows that are the best of their findings, by root, until that root is added.
    best: FxHashMap<usize, Vec<(Route, Witness)>>,
    /// Each with the reason for its sink's suppression.
    best_routes: Vec<(Route, Option<String>)>,
    /// Without propagation, a sink that data gets to through another function is no finding.
    is_found: Table<SinkId, bool>,
    /// How many further flows still fit.
    room: usize,
    /// Until the findings are in order, a flow's `finding` is its sink's id.
    flows: Vec<Flow>,
    omitted_by_sink: Table<SinkId, u32>,
    omitted_by_cap: BTreeMap<Cap, u64>,
}

/// Gives nothing if the time budget runs out.
pub(super) fn flows_and_findings(
    analysis: Analysis<'_, '_>,
    settings: &RiskInterprocedural,
    further: FurtherFlows<'_>,
) -> Option<RiskInterproceduralState> {
    let (policy, roots) = (analysis.library.policy, analysis.sites.roots.len());
    let is_local = policy.reach != Reach::Everything;
    let search = Search::new(analysis, is_local, settings.strictness == Strictness::Conservative && !is_local);
    let origins = Origins::new(search);
    let search = &origins.searches[0];
    let (best, best_routes, flows, omitted_by_cap) = Default::default();
    let (room, omitted_by_sink) = (settings.max_total_flows, vec![0; search.categories.len()].into());
    let is_found = vec![false; search.categories.len()].into();
    let mut report = Report {
        search,
        origins: &origins,
        settings,
        is_local,
        best,
        best_routes,
        is_found,
        room,
        flows,
        omitted_by_sink,
        omitted_by_cap,
    };
    report.find_best_flows();
    for first in (0..roots).step_by(BATCH) {
        if policy.is_out_of_time() {
            return None;
        }
        let batch = first..roots.min(first + BATCH);
        let harvest = |root| match further {
            FurtherFlows::UpToCaps => report.harvest(root),
            FurtherFlows::OfOrigin(_) => Harvest::default(),
        };
        let harvests: Vec<Harvest> = batch.clone().into_par_iter().map(harvest).collect();
        batch.zip(harvests).for_each(|(root, harvest)| report.add(root, harvest));
    }
    Some(report.finish(further))
}

pub(super) fn unmatched_rules(code: &Code<'_>, matches: &Matches) -> Vec<String> {
    let mut own = code
        .rules
        .rules
        .iter()
        .filter(|&(id, rule)| !rule.is_built_in && !rule.id.is_empty() && !matches.has_found_by(id, rule))
        .peekable();
    let matched =
        own.peek().into_iter().flat_map(|_| matches.iter()).filter(|(.., found)| found.part != Matched::Unmet);
    let matched: FxHashSet<_> = matched.map(|(.., found)| found.rule).collect();
    own.filter(|(id, _)| !matched.contains(id)).map(|(_, rule)| rule.id.clone()).collect()
}

/// The least is the most convincing.
fn rank(code: &Code<'_>, flow: &Flow) -> impl Ord + use<> {
    let is_test = |chunk: &DefinitionRef| code.program.files[chunk.file].is_test;
    let doubts = flow.witness.iter().filter(|point| point.reads.is_some() || point.approximation.is_some()).count();
    let tests = (is_test(&flow.source.chunk), flow.chunks.iter().any(is_test));
    (tests, std::cmp::Reverse(flow.confidence.to_bits()), doubts, flow.steps.len())
}

impl Report<'_, '_> {
    fn max_steps(&self) -> usize {
        if self.is_local { 0 } else { self.settings.max_depth }
    }

    /// `routes` are by search. Of those to each sink, the one from its own search is kept. Best first.
    fn shown(&self, routes: &[Routes]) -> Vec<Route> {
        let all =
            routes.iter().enumerate().flat_map(|(search, routes)| routes.found.iter().map(move |it| (search, it)));
        let mut shown: Vec<Route> = all
            .filter(|(search, route)| self.origins.by_sink[route.arrival.id].search == *search)
            .map(|it| *it.1)
            .collect();
        shown.sort_by_key(Route::rank);
        shown
    }

    fn witness(&self, routes: &[Routes], route: &Route) -> Witness {
        let search = self.origins.by_sink[route.arrival.id].search;
        self.origins.searches[search].witness(&routes[search], route, self.max_steps())
    }

    /// `routes` are the first search's, which has every sink that is suppressed.
    fn suppression_reason(&self, routes: &Routes, route: &Route) -> Option<String> {
        let comments =
            Comments { code: self.search.analysis.library.code, category: self.search.categories[route.arrival.id] };
        self.origins.by_sink[route.arrival.id].is_suppressed.then(|| {
            let comment = self.search.comment_on(routes, route, comments);
            comment
                .map_or_else(String::new, |it| comments.code.program.facts(it.file).suppressions[it.id].reason.clone())
        })
    }

    fn flow_of_origin(&self, sink: SinkId, origin: u32) -> Option<Flow> {
        let search = &self.origins.searches[self.origins.by_sink[sink].search];
        let routes = self.origins.routes_of(search, origin)?;
        let route = routes.found.iter().find(|route| route.arrival.id == sink)?;
        Some(self.flow(route, search.witness(&routes, route, self.max_steps()), Vec::new()))
    }

    fn find_best_flows(&mut self) {
        let routes: Vec<Routes> = self.origins.searches.iter().map(Search::best_routes).collect();
        let with_witness = |route: Route| (route, self.witness(&routes, &route));
        let mut flows: Vec<(Route, Witness)> = self.shown(&routes).into_par_iter().map(with_witness).collect();
        flows.retain(|(_, witness)| !self.is_local || witness.steps.is_empty());
        self.room = self.room.saturating_sub(flows.len());
        flows.iter().for_each(|flow| self.is_found[flow.0.arrival.id] = true);
        self.best_routes = flows.iter().map(|flow| (flow.0, self.suppression_reason(&routes[0], &flow.0))).collect();
        flows.into_iter().for_each(|flow| self.best.entry(flow.0.root).or_default().push(flow));
    }

    fn harvest(&self, root: usize) -> Harvest {
        let best: FxHashSet<SinkId> =
            self.best.get(&root).into_iter().flatten().map(|flow| flow.0.arrival.id).collect();
        let (room, cap) = match () {
            () if root >= self.settings.max_roots => (0, Cap::MaxRoots),
            () if self.room == 0 => (0, Cap::MaxTotalFlows),
            () => (self.settings.max_paths_per_root.saturating_sub(best.len()), Cap::MaxPathsPerRoot),
        };
        let searches = self.origins.searches.iter();
        let routes: Vec<Routes> = searches.map(|search| search.routes_from(root, room + best.len())).collect();
        // A route's own count may be too high, as when a global is read in the function that wrote it.
        let max_hops = self.max_steps().saturating_add(1).saturating_mul(2);
        let mut harvest = Harvest::default();
        for route in self
            .shown(&routes)
            .into_iter()
            .filter(|route| !best.contains(&route.arrival.id) && self.is_found[route.arrival.id])
        {
            let is_full = harvest.flows.len() >= room;
            let is_wanted = route.hops() <= max_hops && (self.is_local || !is_full);
            let witness = is_wanted.then(|| self.witness(&routes, &route));
            match witness.filter(|witness| witness.steps.len() <= self.max_steps()) {
                None if self.is_local => {}
                _ if is_full => harvest.cuts.push((cap, Some(route.arrival.id))),
                Some(witness) => harvest.flows.push((route, witness)),
                None => harvest.cuts.push((Cap::MaxDepth, Some(route.arrival.id))),
            }
        }
        let is_unfinished = routes.iter().any(|routes| routes.is_unfinished);
        harvest.cuts.extend((is_unfinished && harvest.cuts.is_empty()).then_some((cap, None)));
        for (index, search) in self.origins.searches.iter().enumerate() {
            let flows = harvest.flows.iter().chain(self.best.get(&root).into_iter().flatten());
            let own: Vec<_> = flows.filter(|flow| self.origins.by_sink[flow.0.arrival.id].search == index).collect();
            for (sink, site) in search.other_fix_sites(root, &own) {
                harvest.other_fix_sites.entry(sink).or_default().push(site);
            }
        }
        harvest
    }

    fn add(&mut self, root: usize, mut harvest: Harvest) {
        let kept = self.room.min(harvest.flows.len());
        self.room -= kept;
        harvest.cuts.extend(harvest.flows.drain(kept..).map(|(route, _)| (Cap::MaxTotalFlows, Some(route.arrival.id))));
        let mut caps: Vec<Cap> = harvest.cuts.iter().map(|cut| cut.0).collect();
        caps.sort_unstable();
        caps.dedup();
        for (index, &(cap, sink)) in harvest.cuts.iter().enumerate() {
            *self.omitted_by_cap.entry(cap).or_default() += u64::from(cap != Cap::MaxRoots || index == 0);
            sink.into_iter().for_each(|sink| self.omitted_by_sink[sink] += 1);
        }
        harvest.flows.extend(self.best.remove(&root).into_iter().flatten());
        harvest.flows.sort_by_key(|(route, _)| self.order(route));
        for (route, witness) in harvest.flows {
            let other_fix_sites = harvest.other_fix_sites.remove(&route.arrival.id).unwrap_or_default();
            self.flows.push(Flow { other_fix_sites, ..self.flow(&route, witness, caps.clone()) });
        }
    }

    fn flow(&self, route: &Route, witness: Witness, caps_hit: Vec<Cap>) -> Flow {
        let sites = self.search.analysis.sites;
        let barriers = witness.points.iter().filter(|point| point.kind == WitnessKind::Sanitizer).count() as u32;
        Flow {
            entry_point: None,
            source: sites.endpoint(route.source),
            sink: sites.endpoint(route.arrival.sink),
            finding: route.arrival.id.index(),
            origins: witness.ways_in.iter().filter_map(|&it| self.origins.number_of(route.arrival.id, it)).collect(),
            chunks: witness.chunks,
            steps: witness.steps,
            confidence: route.confidence,
            sanitizer_barriers_hit: if route.arrival.verdict.is_sanitized { barriers.max(1) } else { 0 },
            is_conservative: route.arrival.is_conservative(),
            caps_hit,
            witness: witness.points,
            fix_site: witness.fix_site,
            other_fix_sites: Vec::new(),
        }
    }

    fn order(&self, Route { arrival, .. }: &Route) -> impl Ord + use<'_> {
        let Analysis { library, sites, .. } = self.search.analysis;
        let category = library.code.rules.categories[self.search.categories[arrival.id]].id.as_str();
        (arrival.sink.0.file, sites.found(arrival.sink).span, category)
    }

    fn finish(mut self, further: FurtherFlows<'_>) -> RiskInterproceduralState {
        let Analysis { library, graph, solution, .. } = self.search.analysis;
        let (sinks, mut findings): (Vec<SinkId>, Vec<Finding>) = self.findings().into_iter().unzip();
        if let FurtherFlows::OfOrigin(wanted) = further {
            let trace = |(&sink, finding)| self.flow_of_origin(sink, wanted(finding)?);
            let flows: Vec<Option<Flow>> = sinks.par_iter().zip(&findings).map(trace).collect();
            for (finding, flow) in flows.into_iter().enumerate().filter_map(|(finding, flow)| Some((finding, flow?))) {
                findings[finding].flows.push(self.flows.len());
                self.flows.push(Flow { finding, ..flow });
            }
        }
        let sampled_away = call_sites::sample(library.code, &mut self.flows, self.settings.max_call_sites_per_edge);
        self.omitted_by_cap.insert(Cap::MaxCallSitesPerEdge, sampled_away);
        self.omitted_by_cap.insert(Cap::Widening, solution.coarsened.len() as u64);
        let limit = |cap| match cap {
            Cap::MaxDepth => self.settings.max_depth,
            Cap::MaxRoots => self.settings.max_roots,
            Cap::MaxPathsPerRoot => self.settings.max_paths_per_root,
            Cap::MaxTotalFlows => self.settings.max_total_flows,
            Cap::MaxCallSitesPerEdge => self.settings.max_call_sites_per_edge,
            Cap::Widening => MAX_DEEP_FACTS as usize,
        };
        let hit = self.omitted_by_cap.iter().filter(|&(_, &omitted)| omitted > 0);
        let caps_hit = hit.map(|(&cap, &omitted)| CapHit { cap, limit: limit(cap) as u64, omitted }).collect();
        let stats = Stats { functions_analyzed: graph.function_count() as u64, caps_hit, ..Stats::default() };
        let used_comments = (!self.is_local).then_some(&self.origins.used_comments);
        let suppression_faults = suppressions::warnings(library.code, used_comments);
        RiskInterproceduralState {
            flows: self.flows,
            findings,
            origins: self.origins.numbering.origins(),
            stats,
            suppression_faults,
            ..RiskInterproceduralState::default()
        }
    }

    /// Also points each flow at its finding.
    fn findings(&mut self) -> Vec<(SinkId, Finding)> {
        let (Analysis { library, sites, .. }, mut routes) =
            (self.search.analysis, std::mem::take(&mut self.best_routes));
        let mut flows_by_sink: Table<SinkId, Vec<usize>> = vec![Vec::new(); self.search.categories.len()].into();
        self.flows
            .iter()
            .enumerate()
            .for_each(|(index, flow)| flows_by_sink[SinkId::from_index(flow.finding)].push(index));
        routes.sort_by_key(|(route, _)| self.order(route));
        let (code, mut findings) = (library.code, Vec::with_capacity(routes.len()));
        let mut texts = sink_text::SinkTexts::new(code, sites);
        for (route, suppression_reason) in routes {
            let (id, mut flows) = (route.arrival.id, std::mem::take(&mut flows_by_sink[route.arrival.id]));
            flows.iter().for_each(|&flow| self.flows[flow].finding = findings.len());
            flows.sort_by_cached_key(|&flow| rank(code, &self.flows[flow]));
            let (sink, category) =
                (sites.endpoint(route.arrival.sink), &code.rules.categories[self.search.categories[id]]);
            let (normalized_text, text_ordinal) = texts.of(route.arrival.sink);
            let origins = &self.origins.by_sink[id];
            let rule = &code.rules[sites.found(route.arrival.sink).rule];
            let is_escaped = self.flows[flows[0]].witness.iter().any(|step| step.kind == WitnessKind::Sanitizer);
            findings.push((
                id,
                Finding {
                    category: category.id.clone(),
                    cwe: category.cwe,
                    severity: sink.severity.unwrap_or(category.severity),
                    confidence: self.flows[flows[0]].confidence,
                    fix: advice::fix(rule, category, &code.program.files[sink.chunk.file], is_escaped),
                    normalized_text,
                    text_ordinal,
                    flows,
                    omitted_flows: self.omitted_by_sink[id],
                    origins: origins.open.0.clone(),
                    suppressed_origins: origins.suppressed.0.clone(),
                    is_test_only: origins.is_test_only,
                    suppression_reason,
                    sink,
                },
            ));
        }
        findings
    }
}
