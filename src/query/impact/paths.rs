//! Writes out the chosen paths.

use rustc_hash::{FxHashMap, FxHashSet};

use super::request::Settled;
use super::select::Route;
use super::*;
use crate::graph::{ChunkKind, EdgeType, Score};
use crate::query::hops::path_id;
use crate::query::{Direction, Extent, Hop, Snippet};

pub(super) fn describe(
    network: &Network<'_>,
    routes: &[Route<'_>],
    request: &ImpactRequest,
    settled: &Settled,
) -> Result<Vec<ImpactPath>> {
    let mut keyed = Vec::with_capacity(routes.len());
    let mut described = FxHashSet::default();
    for &route in routes {
        let mut path = describe_one(network, route, request)?;
        if request.output.include_snippets && described.insert(route.trail().end) {
            path.snippet = snippet(network, route.trail().end, &path, settled.snippet_max_bytes)?;
        }
        let place = &path.impacted.place;
        keyed.push(((route.merit(), place.file_rel_path.clone(), place.symbol_id.clone()), path));
    }
    keyed.sort_by(|one, other| one.0.cmp(&other.0));
    Ok(keyed.into_iter().map(|(_, path)| path).collect())
}

fn describe_one(network: &Network<'_>, route: Route<'_>, request: &ImpactRequest) -> Result<ImpactPath> {
    let (trail, direction) = (route.trail(), Direction::from(route.toward));
    let hops = network.hops(&route.walk.hops(route.id), request.output.include_snippets)?;
    let (score, node) = (trail.totals.score(), network.graph.node(trail.end)?);
    let [evidence, distance, edge_weights] = [score.evidence, score.distance, score.edge_weights].map(Score::fraction);
    let sites = hops.iter().filter_map(|hop| Some(format!("evidence:{}", hop.edge.evidence.as_ref()?.evidence_id)));
    let mut why = Why {
        impact_reason: reason(&hops),
        explain_refs: sites.chain([format!("graph:{}", network.index.signature())]).collect(),
        explanation: Vec::new(),
    };
    let score = Score::fraction(score.total());
    if request.include_explain {
        why.explanation = hops.iter().map(|hop| explain(hop, direction)).collect();
        why.explanation.push(format!(
            "score {score:.3} = evidence {evidence:.3} + distance {distance:.3} + edge weights {edge_weights:.3}"
        ));
    }
    Ok(ImpactPath {
        path_id: path_id(&hops, direction),
        seed_index: trail.seed,
        direction,
        score,
        score_breakdown: ScoreBreakdown { evidence, distance, edge_weights },
        hops,
        impacted: Impacted {
            kind: if node.kind == ChunkKind::Module { Extent::File } else { Extent::Symbol },
            place: network.place(trail.end)?,
            is_test: network.graph.file(node.file)?.is_test,
        },
        why,
        snippet: None,
    })
}

fn reason(hops: &[Hop]) -> ImpactReason {
    let reasons = hops.iter().map(|hop| match hop.edge.edge_type {
        EdgeType::Call => ImpactReason::CallChain,
        EdgeType::Usage => ImpactReason::Usage,
        EdgeType::Import | EdgeType::Export => ImpactReason::ImportChain,
        EdgeType::Dataflow => ImpactReason::Dataflow,
    });
    reasons.reduce(|one, other| if one == other { one } else { ImpactReason::Mixed }).unwrap_or(ImpactReason::Mixed)
}

fn explain(hop: &Hop, direction: Direction) -> String {
    let (from, to) = if direction == Direction::Upstream { (&hop.from, &hop.to) } else { (&hop.to, &hop.from) };
    let edge = &hop.edge;
    let grounds = match &edge.evidence {
        Some(site) => format!(" at {}:{}", site.file, site.line),
        None => format!(": {}", edge.reason.as_deref().unwrap_or_default()),
    };
    let via = edge.via.map(|via| format!(", {via}")).unwrap_or_default();
    let (verb, status) = (edge.verb(Direction::Upstream), edge.resolution.status);
    format!("{} {verb} {}{grounds} ({status}{via}, confidence {})", from.label(), to.label(), edge.confidence)
}

/// Shows the last hop's site, if that is in the chunk.
fn snippet(network: &Network<'_>, node: NodeId, path: &ImpactPath, max_bytes: u32) -> Result<Option<Snippet>> {
    let place = &path.impacted.place;
    let site = path.hops.last().and_then(|hop| hop.edge.evidence.as_ref());
    let is_inside = |site: &&crate::query::EdgeEvidence| {
        site.file == place.file_rel_path && (place.lines.start..=place.lines.end).contains(&site.line)
    };
    let focus = site.filter(is_inside).map_or(place.lines.start, |site| site.line);
    let source = network.sources.get(&network.graph, network.graph.node(node)?.file)?;
    Ok(source.map(|source| source.snippet(place.lines.start, place.lines.end, focus, max_bytes as usize)))
}

pub(super) fn group(paths: &[ImpactPath], by: GroupBy) -> Vec<PathGroup> {
    let (mut groups, mut positions) = (Vec::new(), FxHashMap::default());
    for path in paths {
        let key = match by {
            GroupBy::File => &path.impacted.place.file_rel_path,
            GroupBy::Symbol => &path.impacted.place.symbol_id,
            GroupBy::None => break,
        };
        let position = *positions.entry(key).or_insert_with(|| {
            groups.push(PathGroup { key: key.clone(), path_ids: Vec::new() });
            groups.len() - 1
        });
        groups[position].path_ids.push(path.path_id.clone());
    }
    groups
}
