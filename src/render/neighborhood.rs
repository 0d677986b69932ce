//! A neighbourhood for people, and as a drawing.

use rustc_hash::FxHashMap;

use super::escape::{code_cell, code_span};
use super::listing::{bounded_to, document, remarks, table_head, table_row};
use super::picture::{MAX_MERMAID_EDGES, Picture, mermaid_block};
use super::style::{CAUTION, counted, paint};
use super::{notes, tree};
use crate::{Direction, Hop, Neighborhood, NeighborhoodEdge, NeighborhoodNode};

/// With the graph, the Markdown stays under 60,000 bytes.
const MAX_TABLE_BYTES: usize = 25_000;
const MAX_PATHS_BYTES: usize = 10_000;

fn headline(report: &Neighborhood) -> String {
    let (nodes, edges) = (counted(report.nodes.len(), "symbol"), counted(report.edges.len(), "edge"));
    format!("{nodes} and {edges} within {}.", counted(report.caps.max_depth.unwrap_or_default() as usize, "hop"))
}

/// What keeps the answer from being whole.
pub(crate) fn caveats(report: &Neighborhood) -> Vec<String> {
    let mut caveats: Vec<_> =
        report.truncation.iter().map(|record| notes::truncation(record, notes::CAP_FLAGS)).collect();
    if report.ambiguous_edges > 0 {
        let edges = counted(report.ambiguous_edges as usize, "ambiguous edge");
        caveats.push(format!("The walk passed over {edges}; --allow-ambiguous-edges follows them."));
    }
    caveats
}

/// Each edge as a hop from its end nearer the seeds, by that end.
fn hops_by_node(report: &Neighborhood) -> Vec<(usize, Direction, Hop)> {
    let numbers: FxHashMap<&str, usize> =
        report.nodes.iter().map(|node| node.place.symbol_id.as_str()).zip(0..).collect();
    let hop = |NeighborhoodEdge { from_id, to_id, edge }: &NeighborhoodEdge| {
        let (dependent, dependency) = (*numbers.get(from_id.as_str())?, *numbers.get(to_id.as_str())?);
        let direction = if dependency <= dependent { Direction::Downstream } else { Direction::Upstream };
        let (near, far) = (dependent.min(dependency), dependent.max(dependency));
        let place = |number: usize| report.nodes[number].place.clone();
        Some((near, direction, Hop { from: place(near), edge: edge.clone(), to: place(far) }))
    };
    let mut hops: Vec<_> = report.edges.iter().filter_map(hop).collect();
    hops.sort_by_key(|(near, direction, _)| (*near, *direction));
    hops
}

pub(crate) fn text(report: &Neighborhood) -> String {
    let mut lines = vec![headline(report)];
    for hops in hops_by_node(report).chunk_by(|one, other| one.0 == other.0) {
        lines.extend([String::new(), tree::heading(&hops[0].2.from)]);
        lines.extend(hops.iter().map(|(_, direction, hop)| format!("  {}", tree::hop_line(hop, *direction))));
    }
    if let Some(paths) = report.paths.as_ref().filter(|paths| !paths.is_empty()) {
        let mut forest = tree::Forest::default();
        paths.iter().for_each(|path| forest.add(&path.hops, path.direction));
        lines.extend([String::new(), "The path to each:".to_owned()].into_iter().chain(forest.lines()));
    }
    let caveats = caveats(report);
    lines.extend((!caveats.is_empty()).then(String::new));
    lines.extend(caveats.iter().map(|caveat| paint(CAUTION, caveat)));
    lines.join("\n")
}

pub(crate) fn markdown(report: &Neighborhood) -> String {
    let row = |NeighborhoodEdge { from_id, to_id, edge }: &NeighborhoodEdge| {
        let site = edge.evidence.as_ref().map(|site| code_cell(&format!("{}:{}", site.file, site.line)));
        let verb = edge.verb(Direction::Upstream).to_owned();
        table_row(&[code_cell(from_id), verb, code_cell(to_id), site.unwrap_or_default(), edge.confidence.to_string()])
    };
    let head = (!report.edges.is_empty()).then(|| table_head(&["From", "Edge", "To", "Where", "Confidence"]));
    let table: Vec<_> = head.into_iter().chain(report.edges.iter().map(row)).collect();
    let paths = report.paths.iter().flatten().filter_map(|path| {
        let steps =
            path.hops.iter().map(|hop| format!(", {} {}", hop.edge.verb(path.direction), code_span(hop.to.label())));
        Some(format!("- {}{}", code_span(path.hops.first()?.from.label()), steps.collect::<String>()))
    });
    document([
        format!("## Neighbourhood\n\n{}", headline(report)),
        bounded_to(table, usize::MAX, MAX_TABLE_BYTES),
        bounded_to(paths, usize::MAX, MAX_PATHS_BYTES),
        mermaid_block(&picture(report), MAX_MERMAID_EDGES),
        remarks(&caveats(report)),
    ])
}

fn picture(report: &Neighborhood) -> Picture<'_> {
    let mut picture = Picture::default();
    report.nodes.iter().for_each(|NeighborhoodNode { place, distance, .. }| picture.add_node(place, *distance == 0));
    report.edges.iter().for_each(|edge| picture.add_edge(&edge.from_id, &edge.to_id, &edge.edge));
    picture
}

pub(crate) fn dot(report: &Neighborhood) -> String {
    picture(report).dot() + &caveats(report).iter().map(|caveat| format!("// {caveat}\n")).collect::<String>()
}

pub(crate) fn mermaid(report: &Neighborhood) -> String {
    let (text, omitted) = picture(report).mermaid(MAX_MERMAID_EDGES);
    let cut = (omitted > 0).then(|| format!("The graph leaves out {}; DOT has them all.", counted(omitted, "edge")));
    text + &caveats(report).into_iter().chain(cut).map(|caveat| format!("  %% {caveat}\n")).collect::<String>()
}
