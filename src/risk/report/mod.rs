//! Makes flows and findings of what the search finds, under the config's caps.

mod call_sites;
mod sink_text;

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::code::Code;
use super::limits::MAX_ATOMS;
use super::matching::{Matched, Matches};
use super::policy::Reach;
use super::search::{Graph, Route, SinkId, Witness};
use super::sites::Sites;
use super::solver::Knowledge;
use super::state::*;
use crate::config::{RiskInterprocedural, Strictness};
use crate::ir::{Id, Table};

/// Roots are searched this many at a time, so that no witnesses are built once no more flows fit.
const BATCH: usize = 256;

/// What one root reaches.
#[derive(Default)]
struct Harvest {
    flows: Vec<(Route, Witness)>,
    /// What a cap left out. The sink is not known where the search was given up.
    cuts: Vec<(Cap, Option<SinkId>)>,
}

struct Report<'a> {
    graph: &'a Graph<'a>,
    settings: &'a RiskInterprocedural,
    is_local: bool,
    /// Until the findings are in order, a flow's `finding` is its sink's id.
    flows: Vec<Flow>,
    omitted_by_sink: Table<SinkId, u32>,
    omitted_by_cap: BTreeMap<Cap, u64>,
}

/// Gives nothing if the time budget runs out.
pub(super) fn flows_and_findings<'a>(
    knowledge: &'a Knowledge<'a>,
    sites: &'a Sites<'a>,
    settings: &RiskInterprocedural,
) -> Option<RiskInterproceduralState> {
    let is_local = knowledge.policy.reach != Reach::Everything;
    let graph = Graph::new(knowledge, sites, settings.strictness == Strictness::Conservative && !is_local)?;
    let omitted_by_sink = vec![0; graph.sinks.len()].into();
    let mut report = Report {
        graph: &graph,
        settings,
        is_local,
        flows: Vec::new(),
        omitted_by_sink,
        omitted_by_cap: BTreeMap::new(),
    };
    for first in (0..sites.roots.len()).step_by(BATCH) {
        if knowledge.policy.is_out_of_time() {
            return None;
        }
        let batch = (first..sites.roots.len().min(first + BATCH)).into_par_iter();
        let harvests: Vec<Harvest> = batch.map(|root| report.harvest(root)).collect();
        harvests.into_iter().for_each(|harvest| report.add(harvest));
    }
    Some(report.finish())
}

pub(super) fn unmatched_rules(code: &Code<'_>, matches: &Matches) -> Vec<String> {
    let mut own = code.rules.rules.iter().filter(|(_, rule)| !rule.is_built_in && !rule.id.is_empty()).peekable();
    let matched =
        own.peek().into_iter().flat_map(|_| matches.iter()).filter(|(.., found)| found.part != Matched::Unmet);
    let matched: FxHashSet<_> = matched.map(|(.., found)| found.rule).collect();
    own.filter(|(id, _)| !matched.contains(id)).map(|(_, rule)| rule.id.clone()).collect()
}

impl Report<'_> {
    fn harvest(&self, root: usize) -> Harvest {
        let RiskInterprocedural { max_depth, max_roots, max_paths_per_root, max_total_flows, .. } = *self.settings;
        let (room, cap) = match () {
            () if root >= max_roots => (0, Cap::MaxRoots),
            () if self.flows.len() >= max_total_flows => (0, Cap::MaxTotalFlows),
            () => (max_paths_per_root, Cap::MaxPathsPerRoot),
        };
        // A route's own count may be too high, as when a global is read in the function that wrote it.
        let max_hops = u32::try_from(if self.is_local { 0 } else { max_depth })
            .unwrap_or(u32::MAX)
            .saturating_add(1)
            .saturating_mul(2);
        let routes = self.graph.routes_from(root, if self.is_local { usize::MAX } else { room }, max_hops);
        let mut harvest = Harvest::default();
        for &route in &routes.found {
            let is_full = harvest.flows.len() >= room;
            let is_wanted = route.hops <= max_hops && (self.is_local || !is_full);
            let witness = is_wanted.then(|| self.graph.witness(&routes, &route, max_depth));
            match witness.filter(|witness| witness.steps.len() <= if self.is_local { 0 } else { max_depth }) {
                None if self.is_local => {}
                _ if is_full => harvest.cuts.push((cap, Some(route.sink))),
                Some(witness) => harvest.flows.push((route, witness)),
                None => harvest.cuts.push((Cap::MaxDepth, Some(route.sink))),
            }
        }
        if routes.is_unfinished && harvest.cuts.is_empty() && !self.is_local {
            harvest.cuts.push((if harvest.flows.len() >= room { cap } else { Cap::MaxDepth }, None));
        }
        harvest
    }

    fn add(&mut self, mut harvest: Harvest) {
        let room = self.settings.max_total_flows.saturating_sub(self.flows.len()).min(harvest.flows.len());
        harvest.cuts.extend(harvest.flows.drain(room..).map(|(route, _)| (Cap::MaxTotalFlows, Some(route.sink))));
        let mut caps: Vec<Cap> = harvest.cuts.iter().map(|cut| cut.0).collect();
        caps.sort_unstable();
        caps.dedup();
        for (index, &(cap, sink)) in harvest.cuts.iter().enumerate() {
            *self.omitted_by_cap.entry(cap).or_default() += u64::from(cap != Cap::MaxRoots || index == 0);
            sink.into_iter().for_each(|sink| self.omitted_by_sink[sink] += 1);
        }
        harvest.flows.sort_by_key(|(route, _)| self.order(route.sink));
        for (route, witness) in harvest.flows {
            let barriers = witness.points.iter().filter(|point| point.kind == WitnessKind::Sanitizer).count() as u32;
            self.flows.push(Flow {
                source: self.graph.sites.endpoint(route.source),
                sink: self.graph.sites.endpoint(route.arrival.sink),
                finding: route.sink.index(),
                chunks: witness.chunks,
                steps: witness.steps,
                confidence: route.confidence,
                sanitizer_barriers_hit: if route.arrival.is_sanitized { barriers.max(1) } else { 0 },
                is_conservative: route.arrival.is_conservative,
                caps_hit: caps.iter().copied().chain(witness.is_widened.then_some(Cap::Widening)).collect(),
                witness: witness.points,
            });
        }
    }

    fn order(&self, sink: SinkId) -> impl Ord + use<'_> {
        let reached = &self.graph.sinks[sink];
        let category = &self.graph.knowledge.code.rules.categories[reached.category].id;
        (reached.sink.0.file, self.graph.sites.found(reached.sink).span, category)
    }

    fn finish(mut self) -> RiskInterproceduralState {
        let knowledge = self.graph.knowledge;
        let findings = self.findings();
        let sampled_away = call_sites::sample(knowledge.code, &mut self.flows, self.settings.max_call_sites_per_edge);
        let widened: FxHashSet<_> =
            knowledge.units.rows().iter().filter(|unit| unit.is_widened).map(|unit| unit.function).collect();
        self.omitted_by_cap.insert(Cap::Leads, knowledge.unfollowed.len() as u64);
        self.omitted_by_cap.insert(Cap::MaxCallSitesPerEdge, sampled_away);
        self.omitted_by_cap.insert(Cap::Widening, widened.len() as u64 + self.graph.widened_places);
        let limit = |cap| match cap {
            Cap::MaxDepth => self.settings.max_depth,
            Cap::MaxRoots => self.settings.max_roots,
            Cap::MaxPathsPerRoot => self.settings.max_paths_per_root,
            Cap::MaxTotalFlows => self.settings.max_total_flows,
            Cap::MaxCallSitesPerEdge => self.settings.max_call_sites_per_edge,
            Cap::Widening => MAX_ATOMS,
            Cap::Leads => knowledge.policy.work_on_leads.of(knowledge.instructions()) as usize,
        };
        let hit = self.omitted_by_cap.iter().filter(|&(_, &omitted)| omitted > 0);
        let caps_hit = hit.map(|(&cap, &omitted)| CapHit { cap, limit: limit(cap) as u64, omitted }).collect();
        let stats = Stats { functions_analyzed: knowledge.functions_analyzed() as u64, caps_hit, ..Stats::default() };
        RiskInterproceduralState { flows: self.flows, findings, stats, ..RiskInterproceduralState::default() }
    }

    /// Also points each flow at its finding.
    fn findings(&mut self) -> Vec<Finding> {
        let (graph, code) = (self.graph, self.graph.knowledge.code);
        let mut flows_by_sink: Table<SinkId, Vec<usize>> = vec![Vec::new(); graph.sinks.len()].into();
        self.flows
            .iter()
            .enumerate()
            .for_each(|(index, flow)| flows_by_sink[SinkId::from_index(flow.finding)].push(index));
        let is_found =
            |&sink: &SinkId| !self.is_local || !flows_by_sink[sink].is_empty() || self.omitted_by_sink[sink] > 0;
        let mut sinks: Vec<SinkId> = graph.sinks.ids().filter(is_found).collect();
        sinks.sort_by_key(|&sink| self.order(sink));
        let mut texts = sink_text::SinkTexts::new(code, graph.sites);
        let mut findings = Vec::with_capacity(sinks.len());
        for id in sinks {
            let (reached, mut flows) = (&graph.sinks[id], std::mem::take(&mut flows_by_sink[id]));
            flows.iter().for_each(|&flow| self.flows[flow].finding = findings.len());
            let is_test = |end: &Endpoint| code.program.files[end.chunk.file].is_test;
            let rank =
                |flow: &Flow| (is_test(&flow.source), std::cmp::Reverse(flow.confidence.to_bits()), flow.steps.len());
            flows.sort_by_key(|&flow| rank(&self.flows[flow]));
            let omitted_flows = self.omitted_by_sink[id].max(flows.is_empty().into());
            let (sink, category) = (graph.sites.endpoint(reached.sink), &code.rules.categories[reached.category]);
            let (normalized_text, text_ordinal) = texts.of(reached.sink);
            let shown = flows.iter().map(|&flow| self.flows[flow].confidence).fold(0.0, f32::max);
            findings.push(Finding {
                category: category.id.clone(),
                cwe: category.cwe,
                severity: sink.severity.unwrap_or(category.severity),
                confidence: if omitted_flows == 0 { shown } else { reached.best.confidence },
                normalized_text,
                text_ordinal,
                flows,
                omitted_flows,
                is_test_only: is_test(&sink) || !reached.best.is_from_outside_tests,
                sink,
            });
        }
        findings
    }
}
