//! Adds nodes and edges to a flow graph, and tidies it up at the end.

use rustc_hash::{FxHashMap, FxHashSet};

use super::*;

/// Data on its way from a node, with what has happened to it since.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::risk) struct Feed {
    pub node: NodeId,
    pub marks: Marks,
    pub trail: Option<TrailId>,
}

impl From<NodeId> for Feed {
    fn from(node: NodeId) -> Self {
        Self { node, marks: Marks::NONE, trail: None }
    }
}

/// The edges into a node.
pub(in crate::risk) type Assembly = Vec<(Feed, Step)>;

#[derive(Default)]
pub(in crate::risk) struct GraphWriter<'a> {
    pub graph: FlowGraph<'a>,
    nodes: u32,
    steps: FxHashMap<(NodeId, Step), NodeId>,
    copies: FxHashSet<(NodeId, NodeId)>,
    unions: FxHashMap<(NodeId, NodeId), NodeId>,
    assemblies: FxHashMap<Assembly, NodeId>,
    key_sets: FxHashMap<Box<[Key]>, u32>,
    reads: FxHashMap<CellRead, NodeId>,
    writes: FxHashMap<Cell, u32>,
}

impl<'a> GraphWriter<'a> {
    pub(in crate::risk) fn node(&mut self) -> NodeId {
        self.nodes += 1;
        NodeId(self.nodes - 1)
    }

    pub(in crate::risk) fn connect(&mut self, from: impl Into<Feed>, step: Step, to: Target) {
        let Feed { node, marks, trail } = from.into();
        if (step, marks, to) != (Step::Copy, Marks::NONE, Target::Node(node)) {
            self.graph.edges.push(Edge { from: node, to, step, marks, edit: None, trail });
        }
    }

    /// The same, with an edit of the text after the step.
    pub(in crate::risk) fn edit(
        &mut self,
        Feed { node, marks, trail }: Feed,
        step: Step,
        edit: Edit,
        to: &mut Option<NodeId>,
    ) {
        let to = Target::Node(*to.get_or_insert_with(|| self.node()));
        self.graph.edges.push(Edge { from: node, to, step, marks, edit: Some(edit), trail });
    }

    pub(in crate::risk) fn connect_once(&mut self, from: NodeId, to: NodeId) {
        if self.copies.insert((from, to)) {
            self.connect(from, Step::Copy, Target::Node(to));
        }
    }

    /// Connects to `to`, which is made if it is not there yet.
    pub(in crate::risk) fn feed(&mut self, from: impl Into<Feed>, step: Step, to: &mut Option<NodeId>) {
        let to = *to.get_or_insert_with(|| self.node());
        self.connect(from, step, Target::Node(to));
    }

    /// The node that one step leads to. Nothing else may be connected to it.
    pub(in crate::risk) fn after(&mut self, from: NodeId, step: Step) -> NodeId {
        let new = NodeId(self.nodes);
        let node = *self.steps.entry((from, step)).or_insert(new);
        if node == new {
            self.nodes += 1;
            self.connect(from, step, Target::Node(node));
        }
        node
    }

    pub(in crate::risk) fn union(&mut self, a: Option<NodeId>, b: Option<NodeId>) -> Option<NodeId> {
        let Some(both) = a.zip(b).filter(|(a, b)| a != b) else { return a.or(b) };
        let mut union = self.unions.get(&both).copied();
        if union.is_none() {
            [both.0, both.1].into_iter().for_each(|node| self.feed(node, Step::Copy, &mut union));
            self.unions.extend(union.map(|union| (both, union)));
        }
        union
    }

    /// The node with just these edges into it, so that an object which has not changed keeps its node.
    pub(in crate::risk) fn assembled(&mut self, edges: Assembly) -> Option<NodeId> {
        let mut node = self.assemblies.get(&edges).copied();
        if node.is_none() {
            edges.iter().for_each(|&(feed, step)| self.feed(feed, step, &mut node));
            self.assemblies.extend(node.map(|node| (edges, node)));
        }
        node
    }

    pub(in crate::risk) fn input(&mut self, input: Input) -> NodeId {
        let node = self.node();
        self.graph.inputs.push((input, node));
        node
    }

    pub(in crate::risk) fn exit(&mut self, output: Output) -> NodeId {
        self.graph.exits.iter().find(|exit| exit.0 == output).map(|exit| exit.1).unwrap_or_else(|| {
            let node = self.node();
            self.graph.exits.push((output, node));
            self.connect(node, Step::Copy, Target::Exit(output));
            node
        })
    }

    pub(in crate::risk) fn source(&mut self, index: u32) -> NodeId {
        let node = self.node();
        self.graph.sources.push((index, node));
        node
    }

    pub(in crate::risk) fn cell(&mut self, read: CellRead) -> NodeId {
        let new = NodeId(self.nodes);
        let node = *self.reads.entry(read).or_insert(new);
        if node == new {
            self.nodes += 1;
            self.graph.reads.push((read, node));
        }
        node
    }

    pub(in crate::risk) fn is_cell(&self, node: NodeId) -> bool {
        self.graph.reads.binary_search_by_key(&node, |read| read.1).is_ok()
    }

    pub(in crate::risk) fn jump(&mut self, cell: Cell, sharing: Sharing) -> Target {
        let index = *self.writes.entry(cell).or_insert_with(|| {
            self.graph.writes.push(cell);
            self.graph.writes.len() as u32 - 1
        });
        Target::Jump(index, sharing)
    }

    pub(in crate::risk) fn without(&mut self, keys: Box<[Key]>) -> Step {
        Step::Without(self.key_set(keys))
    }

    pub(in crate::risk) fn only(&mut self, keys: Box<[Key]>) -> Step {
        Step::Only(self.key_set(keys))
    }

    fn key_set(&mut self, keys: Box<[Key]>) -> u32 {
        *self.key_sets.entry(keys).or_insert_with_key(|keys| {
            self.graph.key_sets.push(keys.clone());
            self.graph.key_sets.len() as u32 - 1
        })
    }

    pub(in crate::risk) fn note(&mut self, earlier: Option<TrailId>, span: Span, note: Note) -> TrailId {
        self.graph.trails.push((earlier, span, note))
    }

    /// Whether data from `starts` may get to one of `ends`, if every call hands on all that it is given.
    pub(in crate::risk) fn reaches(&self, starts: impl Iterator<Item = NodeId>, ends: &[NodeId]) -> bool {
        let mut is_reached: Table<NodeId, bool> = vec![false; self.nodes as usize].into();
        starts.for_each(|start| is_reached[start] = true);
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for edge in &self.graph.edges {
                let next = match edge.to {
                    _ if !is_reached[edge.from] => None,
                    Target::Node(node) => Some(node),
                    Target::Argument(call, _) => self.graph.calls[call].output(Output::Result),
                    _ => None,
                };
                has_grown |= next.is_some_and(|next| !std::mem::replace(&mut is_reached[next], true));
            }
        }
        ends.iter().any(|&end| is_reached[end])
    }

    /// Leaves out the nodes that lead nowhere.
    pub(in crate::risk) fn finish(self) -> FlowGraph<'a> {
        let (numbers, count) = self.numbers_of_useful_nodes();
        let mut graph = self.graph;
        let renumber = |node: &mut NodeId| numbers[*node].map(|number| *node = number).is_some();
        graph.edges.retain_mut(|edge| {
            let leads_on = if let Target::Node(node) = &mut edge.to { renumber(node) } else { true };
            if let Step::IfTainted(reference) = &mut edge.step {
                renumber(reference);
            }
            leads_on && renumber(&mut edge.from)
        });
        graph.edges.sort_by_key(|edge| edge.from);
        graph.edges.shrink_to_fit();
        graph.inputs.retain_mut(|it| renumber(&mut it.1));
        graph.inputs.sort_unstable_by_key(|it| it.0);
        graph.exits.retain_mut(|it| renumber(&mut it.1));
        graph.sources.retain_mut(|it| renumber(&mut it.1));
        graph.reads.retain_mut(|it| renumber(&mut it.1));
        graph.calls.rows_mut().iter_mut().for_each(|call| call.outputs.retain(|it| renumber(&mut it.1)));
        graph.starts.reserve_exact(count + 1);
        for (index, edge) in (0..).zip(&graph.edges) {
            graph.starts.resize(edge.from.index() + 1, index);
        }
        graph.starts.resize(count + 1, graph.edges.len() as u32);
        graph
    }

    fn numbers_of_useful_nodes(&self) -> (Table<NodeId, Option<NodeId>>, usize) {
        let edges = &self.graph.edges;
        // For each node, a list of the edges into it, threaded through `earlier`.
        let mut last: Table<NodeId, Option<u32>> = vec![None; self.nodes as usize].into();
        let (mut earlier, mut pending) = (Vec::with_capacity(edges.len()), Vec::new());
        for (index, edge) in (0..).zip(edges) {
            earlier.push(if let Target::Node(node) = edge.to { last[node].replace(index) } else { None });
            pending.extend((!matches!(edge.to, Target::Node(_))).then_some(edge.from));
        }
        let mut numbers: Table<NodeId, Option<NodeId>> = vec![None; self.nodes as usize].into();
        while let Some(node) = pending.pop() {
            if numbers[node].replace(node).is_none() {
                for index in std::iter::successors(last[node], |&index| earlier[index as usize]) {
                    let edge = &edges[index as usize];
                    pending.push(edge.from);
                    pending.extend(if let Step::IfTainted(reference) = edge.step { Some(reference) } else { None });
                }
            }
        }
        let mut count = 0;
        for number in numbers.rows_mut().iter_mut().flatten() {
            (*number, count) = (NodeId::from_index(count), count + 1);
        }
        (numbers, count)
    }
}
