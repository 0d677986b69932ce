//! Draws a graph as Mermaid or DOT. Arrows point from a dependent to what it depends on.

use rustc_hash::FxHashMap;

use super::escape;
use super::tree::shortened;
use crate::{ChunkKind, EdgeType, HopEdge, Place, Resolution};

/// Mermaid gives up at 500 edges or 50,000 characters, and is unreadable long before.
pub(super) const MAX_MERMAID_EDGES: usize = 100;
const MAX_MERMAID_BYTES: usize = 20_000;

#[derive(Default)]
pub(super) struct Picture<'a> {
    /// Each with whether it is a seed.
    nodes: Vec<(&'a Place, bool)>,
    numbers: FxHashMap<&'a str, usize>,
    edges: Vec<(usize, usize, &'a HopEdge)>,
    drawn: rustc_hash::FxHashSet<(usize, usize, EdgeType)>,
}

impl<'a> Picture<'a> {
    pub(super) fn add_node(&mut self, place: &'a Place, is_seed: bool) {
        self.numbers.entry(&place.symbol_id).or_insert_with(|| {
            self.nodes.push((place, is_seed));
            self.nodes.len() - 1
        });
    }

    /// Both ends are the `symbolId`s of nodes. The first edges are the last to be cut.
    pub(super) fn add_edge(&mut self, dependent: &str, dependency: &str, edge: &'a HopEdge) {
        if let (Some(&from), Some(&to)) = (self.numbers.get(dependent), self.numbers.get(dependency))
            && self.drawn.insert((from, to, edge.edge_type))
        {
            self.edges.push((from, to, edge));
        }
    }

    /// Also returns how many edges did not fit.
    pub(super) fn mermaid(&self, max_edges: usize) -> (String, usize) {
        let mut text = "flowchart RL\n  classDef seed stroke-width:3px,font-weight:bold\n".to_owned();
        let mut is_declared = vec![false; self.nodes.len()];
        let mut declare = |number: usize, text: &mut String| {
            if !std::mem::replace(&mut is_declared[number], true) {
                let (place, is_seed) = self.nodes[number];
                let label: Vec<_> = label(place).map(|line| escape::mermaid(&shortened(line))).collect();
                *text += &format!("  n{number}[\"{}\"]{}\n", label.join("<br/>"), if is_seed { ":::seed" } else { "" });
            }
        };
        if self.edges.is_empty() && !self.nodes.is_empty() {
            declare(0, &mut text);
        }
        for (count, &(from, to, edge)) in self.edges.iter().enumerate() {
            if count == max_edges || text.len() > MAX_MERMAID_BYTES {
                return (text, self.edges.len() - count);
            }
            [from, to].into_iter().for_each(|number| declare(number, &mut text));
            let arrow = if edge.resolution.status == Resolution::Resolved { "-->" } else { "-.->" };
            text += &format!("  n{from} {arrow}|{}| n{to}\n", edge.edge_type);
        }
        (text, 0)
    }

    pub(super) fn dot(&self) -> String {
        let mut text =
            "digraph neighborhood {\n  rankdir=RL;\n  node [shape=box, fontname=\"sans-serif\"];\n".to_owned();
        for (number, &(place, is_seed)) in self.nodes.iter().enumerate() {
            let label = label(place).map(escape::dot).collect::<Vec<_>>().join("\\n");
            text += &format!("  n{number} [label=\"{label}\"{}];\n", if is_seed { ", penwidth=3" } else { "" });
        }
        for &(from, to, edge) in &self.edges {
            let style = if edge.resolution.status == Resolution::Resolved { "" } else { ", style=dashed" };
            text += &format!("  n{from} -> n{to} [label=\"{}\"{style}];\n", edge.edge_type);
        }
        text + "}\n"
    }
}

fn label(place: &Place) -> impl Iterator<Item = &str> {
    (place.chunk_kind != ChunkKind::Module).then(|| place.symbol()).into_iter().chain([place.file_rel_path.as_str()])
}

/// A fenced Mermaid graph, and a line about what did not fit in it.
pub(super) fn mermaid_block(picture: &Picture<'_>, max_edges: usize) -> String {
    match picture.mermaid(max_edges) {
        (text, 0) => format!("```mermaid\n{text}```"),
        (text, omitted) => {
            format!("```mermaid\n{text}```\n\nThe graph leaves out {}.", super::style::counted(omitted, "edge"))
        }
    }
}
