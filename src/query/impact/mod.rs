//! Impact analysis: what a change reaches, with a path and its evidence for each thing.

mod exposure;
mod gaps;
mod paths;
mod report;
mod request;
mod select;

use std::time::Instant;

use rustc_hash::FxHashSet;

use super::changed::Origin;
use super::flows::Flows;
use super::hops::limit_candidates;
use super::namesakes::Namesake;
use super::network::Network;
use super::{TestsRequest, seeds};
use crate::graph::{Budget, EdgeFilter, Keep, NodeId, Plan, Resolution, Scoring, Toward, Truncation, Walk};
use crate::store::rows::{FileMetaRow, FileStatus};
use crate::vocabulary::is_named_minified;
use crate::{ChunkKind, Index, Result, Tolerance};

pub use report::*;
use request::Settled;
pub use request::{GroupBy, ImpactOutput, ImpactPolicy, ImpactRequest};
use select::Selection;

const SCOPE: &str = "impact";
/// Flows and unresolved calls are listed up to `maxPaths`, or this many if that is lower.
const LEAST_LISTED: u32 = 10;

impl Index {
    /// Finds what depends on the request's seeds, or what they depend on.
    pub fn impact(&self, request: &ImpactRequest) -> Result<ImpactReport> {
        let started = Instant::now();
        let analysis = Analysis::prepare(self, request.clone())?;
        let seeds = self.clock().elapsed_ms(started);

        let started = Instant::now();
        let mut budget = Budget::new(&analysis.settled.caps);
        let ways = request.direction.ways().iter();
        let walks =
            ways.map(|&toward| Ok((toward, analysis.walk(toward, &mut budget)?))).collect::<Result<Vec<_>>>()?;
        let traversal = self.clock().elapsed_ms(started);

        let started = Instant::now();
        let mut report = analysis.report(&walks, &budget)?;
        report.stats.timing_ms = ImpactTimings { seeds, traversal, output: self.clock().elapsed_ms(started) };
        Ok(report)
    }
}

struct Analysis<'a> {
    network: Network<'a>,
    request: ImpactRequest,
    settled: Settled,
    origin: Origin,
    flows: Flows,
    namesakes: Vec<Namesake>,
    follows_namesakes: bool,
}

fn check_signature(index: &Index, request: &ImpactRequest, strictness: Tolerance) -> Result<Option<String>> {
    let Some(wanted) = request.index_signature.as_ref().filter(|&wanted| wanted != index.signature()) else {
        return Ok(None);
    };
    let remedy = "Check out the tree that it was built from, or leave the signature out";
    strictness.mismatch(format!("the request is for index {wanted}, but the index is {}. {remedy}", index.signature()))
}

impl<'a> Analysis<'a> {
    fn prepare(index: &'a Index, mut request: ImpactRequest) -> Result<Self> {
        let mut network = Network::open(index)?;
        let settled = request.settle(network.caps(), index.tolerance())?;
        let mismatch = check_signature(index, &request, settled.strictness)?;
        let (seeds, diff) = (request.seed.iter().chain(&request.more_seeds), request.diff.take());
        let mut origin = network.origin(seeds, request.since.as_deref(), diff.as_deref())?;
        origin.warnings.extend(mismatch);
        let flows = network.add_flows()?;
        let namesakes = network.namesakes(&origin.starts)?;
        let follows_namesakes = request.policy.include_unresolved_candidates
            && settled.allows_ambiguous
            && settled.strictness == Tolerance::Loose;
        for namesake in namesakes.iter().filter(|_| follows_namesakes) {
            network.add_edge(namesake.site.from, namesake.guess());
        }
        Ok(Self { network, request, settled, origin, flows, namesakes, follows_namesakes })
    }

    fn walk(&self, toward: Toward, budget: &mut Budget) -> Result<Walk> {
        let (policy, allows_ambiguous) = (&self.request.policy, self.settled.allows_ambiguous);
        let plan = Plan {
            scope: SCOPE,
            caps: self.settled.caps,
            filter: EdgeFilter { types: &self.request.edge_types, allows_ambiguous, least_confidence: 0.0 },
            scoring: Scoring {
                prefers_evidence: policy.prefer_evidence_rich,
                prefers_shorter: policy.prefer_shorter_paths,
                ..self.network.scoring()
            },
            keep: Keep::Best(self.settled.max_paths_per_impacted),
        };
        Walk::run(&plan, budget, seeds::numbered(&self.origin.starts), |node| self.network.steps(node, toward))
    }

    fn report(self, walks: &[(Toward, Walk)], budget: &Budget) -> Result<ImpactReport> {
        let (network, index) = (&self.network, self.network.index);
        let selection = select::select(&network.graph, walks, &self.settled)?;
        let mut paths = paths::describe(network, &selection.routes, &self.request, &self.settled)?;
        let stats = self.stats(walks, budget, &selection)?;

        let mut truncation = network.build_truncation(&self.request.edge_types, self.settled.allows_ambiguous);
        walks.iter().flat_map(|(_, walk)| &walk.truncation).for_each(|record| record.merge_into(&mut truncation));
        truncation.extend(budget.truncation(SCOPE));
        let mut summary = self.summary(walks, &selection)?;
        summary.may_be_missing = self.may_be_missing(&summary, stats.dropped_edges, &truncation);
        summary.is_lower_bound = !summary.may_be_missing.is_empty();
        truncation.extend(selection.truncation);
        let edges = paths.iter_mut().flat_map(|path| &mut path.hops).map(|hop| &mut hop.edge);
        truncation.extend(limit_candidates(SCOPE, self.settled.caps.max_candidates, edges));

        let room = self.settled.max_paths.max(LEAST_LISTED);
        truncation.extend(Truncation::of_list("risk", "maxPaths", room, summary.risk.len()));
        summary.risk.truncate(room as usize);
        let mut unresolved_candidates = None;
        if self.request.policy.include_unresolved_candidates {
            truncation.extend(Truncation::of_list("unresolvedCandidates", "maxPaths", room, self.namesakes.len()));
            let listed = self.namesakes.iter().take(room as usize);
            let listed = listed.map(|namesake| network.evidence(namesake.id, self.request.output.include_snippets));
            unresolved_candidates = Some(listed.collect::<Result<_>>()?);
        }

        let (mut entry_points, packages) = self.exposure()?;
        summary.entry_points = entry_points.len();
        truncation.extend(Truncation::of_list("entryPoints", "maxPaths", room, entry_points.len()));
        entry_points.truncate(room as usize);

        let select_tests = || network.select_tests(&self.origin, &TestsRequest::default());
        let tests = self.request.output.include_tests.then(select_tests).transpose()?;
        let seeds: Vec<_> = self.origin.starts.into_iter().map(|start| start.seed).collect();
        Ok(ImpactReport {
            format_version: 1,
            schema: "ImpactReport".to_owned(),
            schema_version: "1.0.0".to_owned(),
            index_signature: index.signature().to_owned(),
            created_at: index.clock().timestamp(),
            seed: seeds.first().cloned(),
            seeds,
            changes: self.origin.changes,
            entry_points,
            packages,
            tests,
            groups: paths::group(&paths, self.request.output.group_by),
            request: self.request,
            paths,
            unresolved_candidates,
            summary,
            stats,
            truncation,
            warnings: network.warnings(self.origin.warnings),
        })
    }

    fn count_namesakes(&self, resolution: Resolution) -> usize {
        self.namesakes.iter().filter(|namesake| namesake.site.resolution == resolution).count()
    }

    fn summary(&self, walks: &[(Toward, Walk)], selection: &Selection<'_>) -> Result<ImpactSummary> {
        let graph = &self.network.graph;
        let files = selection.reached.iter().map(|&node| Ok(graph.node(node)?.file)).collect::<Result<Vec<_>>>()?;
        let in_tests = files.iter().map(|&file| Ok(usize::from(graph.file(file)?.is_test)));
        let is_direct = |&&node: &&NodeId| walks.iter().any(|(_, walk)| walk.distance(node) == Some(1));
        let reported: FxHashSet<NodeId> = selection.routes.iter().map(|route| route.trail().end).collect();
        let counts = self.network.build.state().files;
        let files_not_analysed = counts.partial + counts.skipped;
        let unread_files = if files_not_analysed > 0 { self.unread_files_naming_seeds()? } else { Vec::new() };
        Ok(ImpactSummary {
            impacted_symbols: selection.reached.len(),
            impacted_files: FxHashSet::from_iter(&files).len(),
            direct_symbols: selection.reached.iter().filter(is_direct).count(),
            test_symbols: in_tests.sum::<Result<_>>()?,
            reported_symbols: reported.len(),
            unresolved_calls: self.count_namesakes(Resolution::Unresolved),
            ambiguous_calls: self.count_namesakes(Resolution::Ambiguous),
            files_not_analysed,
            is_lower_bound: false,
            may_be_missing: Vec::new(),
            unread_files,
            entry_points: 0,
            risk: self.flows.through(graph, |node| walks.iter().any(|(_, walk)| walk.reaches(node)))?,
        })
    }

    /// The skipped and partial files whose text has the name of a seed, or that of a seed's file.
    fn unread_files_naming_seeds(&self) -> Result<Vec<String>> {
        let names = self.origin.starts.iter().filter_map(|start| match &start.seed.place {
            place if place.chunk_kind == ChunkKind::Module => place.file_rel_path.rsplit('/').next()?.split('.').next(),
            place => place.symbol().split('(').next()?.rsplit('.').find(|name| !name.starts_with('<')),
        });
        let names = FxHashSet::from_iter(names);
        let rows = self.network.build.rows::<FileMetaRow>()?.into_iter();
        let unread =
            rows.filter(|row| row.status != FileStatus::Ok && !is_named_minified(&row.file)).map(|row| row.file);
        let has_name =
            |text: &str| text.split(|it: char| !it.is_alphanumeric() && it != '_').any(|word| names.contains(word));
        Ok(unread.filter(|file| self.network.projects.read("", file).is_none_or(|text| has_name(&text))).collect())
    }

    fn stats(&self, walks: &[(Toward, Walk)], budget: &Budget, selection: &Selection<'_>) -> Result<ImpactStats> {
        let mut dropped = DroppedEdges { ambiguous: 0, unresolved: 0, budget: budget.refused() };
        for (toward, walk) in walks {
            dropped.ambiguous += walk.dropped.ambiguous;
            dropped.budget += walk.dropped.over_fanout;
            dropped.unresolved += match toward {
                Toward::Dependents if self.follows_namesakes => 0,
                Toward::Dependents => self.count_namesakes(Resolution::Unresolved) as u64,
                Toward::Dependencies => self.unresolved_sites_on(walk)?,
            };
        }
        let seeds: FxHashSet<NodeId> = seeds::numbered(&self.origin.starts).map(|(node, _)| node).collect();
        Ok(ImpactStats {
            visited_nodes: seeds.len() + selection.reached.len(),
            explored_edges: budget.used(),
            dropped_edges: dropped,
            paths_found: selection.routes_found,
            paths_returned: selection.routes.len(),
            timing_ms: ImpactTimings { seeds: 0, traversal: 0, output: 0 },
        })
    }

    /// Counts those in the chunks that the walk went on from.
    fn unresolved_sites_on(&self, walk: &Walk) -> Result<u64> {
        let is_expanded = |&node: &NodeId| walk.distance(node) < self.settled.caps.max_depth;
        let mut count = 0;
        for node in walk.nodes().into_iter().filter(is_expanded).filter(|&node| self.network.removed(node).is_none()) {
            // Most fields that are not known are those of plain objects and libraries.
            let sites =
                self.network.graph.sites_in(node)?.map(|(_, site)| site).filter(|it| !it.kind.is_field_access());
            let followed = sites.filter(|site| self.request.edge_types.contains(&site.kind.edge_type()));
            count += followed.filter(|site| site.resolution == Resolution::Unresolved).count() as u64;
        }
        Ok(count)
    }
}
