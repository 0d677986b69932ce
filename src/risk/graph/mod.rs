//! A function's flow graph, and the facts that its callers need: plain data, made without any taint.
//!
//! A node is a value, or one version of an object. Tainted data at a node has an access path, which
//! is empty when the value itself is tainted. An edge says what becomes of that path and of the
//! data's marks.

mod cell;
mod facts;
mod key;
mod known;
mod writer;

use smallvec::SmallVec;

use super::marks::Marks;
use super::text::Edit;
use crate::ir::*;
pub(super) use cell::{Cell, CellRead, ServiceId};
pub(super) use facts::*;
pub(super) use key::{Key, KeyMask};
pub(super) use known::Known;
pub(super) use writer::{Assembly, Feed, GraphWriter};

define_ids! {
    NodeId,
    /// One of a graph's calls.
    CallIndex,
    /// The last of a run of notes.
    TrailId,
    /// A set of targets, with the shape of the calls that go to it.
    DispatchId,
}

#[derive(Default)]
pub(super) struct FlowGraph<'a> {
    /// In order of the node that they leave.
    pub edges: Vec<Edge>,
    /// Where each node's edges start, and where the last one's end.
    pub starts: Vec<u32>,
    pub inputs: Vec<(Input, NodeId)>,
    /// Each has one edge, to [`Target::Exit`].
    pub exits: Vec<(Output, NodeId)>,
    /// By the source's place among the function's matches.
    pub sources: Vec<(u32, NodeId)>,
    pub reads: Vec<(CellRead, NodeId)>,
    /// What [`Target::Jump`] counts in.
    pub writes: Vec<Cell>,
    pub calls: Table<CallIndex, GraphCall<'a>>,
    /// What [`Step::Without`] and [`Step::Only`] count in. Each is sorted.
    pub key_sets: Vec<Box<[Key]>>,
    pub trails: Table<TrailId, (Option<TrailId>, Span, Note)>,
    /// Those that constants rule out.
    pub dead_blocks: Vec<BlockId>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Edge {
    pub from: NodeId,
    pub to: Target,
    pub step: Step,
    pub marks: Marks,
    /// It comes after the marks.
    pub edit: Option<Edit>,
    /// What a witness shows of it.
    pub trail: Option<TrailId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Node(NodeId),
    Argument(CallIndex, Input),
    Exit(Output),
    /// By the sink's place among the function's matches.
    Sink(u32),
    Jump(u32, Sharing),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sharing {
    Everything,
    /// What came in through an input goes back to that call's own object instead.
    OwnData,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Copy,
    /// The target is computed from the data, so all of it is tainted.
    Derive(Extent),
    Store(Key),
    Load(Key),
    /// Passes on what a value holds, and not taint of the value itself.
    Held,
    /// Leaves out what lies under these keys.
    Without(u32),
    /// Leaves out what lies under any other name. What lies under a key that is not known goes under each of these.
    Only(u32),
    /// Copies every field to another object.
    Spread,
    /// Writes a record to a database, where each field is text. Without a table, only named fields count.
    Record {
        has_table: bool,
    },
    /// Gets past a comparison, if what the data was compared with is tainted too.
    IfTainted(NodeId),
}

/// How much of a value something is computed from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Extent {
    /// Not its fields or elements.
    Own,
    /// Its elements too. What they hold in named fields stays there.
    Elements,
    /// All that it holds, by code that may as well give it back in an object, under the same names.
    Opaque,
    /// All that it holds, as text.
    Deep,
}

/// A way into a function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Input {
    Receiver,
    /// The function as a value, which holds the variables that it captures.
    Closure,
    Parameter(u32),
}

/// A way out of a function.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Output {
    Result,
    Thrown,
    /// What has been put in an input.
    Changed(Input),
}

#[derive(Debug)]
pub(super) struct GraphCall<'a> {
    pub callee: UnitKey<'a>,
    /// Absent where a closure outlives its function, and in a dispatch's own calls.
    pub site: Option<Site>,
    pub outputs: SmallVec<[(Output, NodeId); 2]>,
    pub own_data: OwnData,
}

/// What becomes of data that a callee returns without having got it from the call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum OwnData {
    /// It goes elsewhere, as a handler's result goes to its framework.
    Ignored,
    /// The callee is one of the many functions that a wrapper is made for. The wrapper's callers get the data
    /// only through a context that names this one.
    Confined,
    Returned,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Site {
    pub at: ValueId,
    /// Its place among the function's linked calls, if the linker knows of it.
    pub link: Option<u32>,
    pub confidence: f32,
}

/// What one flow graph is built for.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct UnitKey<'a> {
    pub callee: Callee,
    pub context: Context<'a>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Callee {
    Function(FunctionRef),
    Dispatch(DispatchId),
}

/// What is certain about a callee's inputs: parameters by [`Key::index`], and variables by [`Key::capture`].
pub(super) type Context<'a> = Vec<(Key, Known<'a>)>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Note {
    Assigned(Option<Name>),
    Stored(Option<Name>),
    Read(Option<Name>),
    Loaded(Option<Name>),
    Joined,
    /// Through the callee that is written here.
    Passed(Span),
    Sanitized(Marks),
    Returned,
    Yielded,
    Thrown,
}

impl From<FunctionRef> for UnitKey<'_> {
    fn from(function: FunctionRef) -> Self {
        Self { callee: Callee::Function(function), context: Context::new() }
    }
}

impl GraphCall<'_> {
    pub(super) fn output(&self, output: Output) -> Option<NodeId> {
        self.outputs.iter().find(|it| it.0 == output).map(|it| it.1)
    }
}

impl FlowGraph<'_> {
    pub(super) fn node_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Each with its place among all edges.
    pub(super) fn edges_from(&self, node: NodeId) -> impl Iterator<Item = (u32, &Edge)> {
        let run = Run { start: self.starts[node.index()], end: self.starts[node.index() + 1] };
        (run.start..).zip(run.of(&self.edges))
    }

    /// Whether a step that picks among keys passes on what lies under this one.
    pub(super) fn keeps(&self, step: Step, key: Key) -> bool {
        let has = |set: u32| self.key_sets[set as usize].binary_search(&key).is_ok();
        match step {
            Step::Without(set) => !has(set),
            Step::Only(set) => !key.is_name() || has(set),
            _ => true,
        }
    }

    pub(super) fn input(&self, input: Input) -> Option<NodeId> {
        self.inputs.binary_search_by_key(&input, |it| it.0).ok().map(|index| self.inputs[index].1)
    }

    /// The last note first.
    pub(super) fn notes(&self, trail: Option<TrailId>) -> impl Iterator<Item = (Span, Note)> {
        let links = std::iter::successors(trail, |&link| self.trails[link].0);
        links.map(|link| (self.trails[link].1, self.trails[link].2))
    }
}
