//! What analysing a function yields: a summary for its callers, and edges for the search.

use super::*;
use crate::ir::{DefinitionRef, FunctionRef, Name, Span, Table, ValueId};
use crate::risk::marks::Marks;

/// What a call does to the values that it is given. Its atoms name `nodes` and outlets.
#[derive(Debug, Default, PartialEq)]
pub(in crate::risk) struct Effects<'a> {
    pub nodes: Table<NodeId, Outline>,
    /// What new objects hold, and what is written to inputs.
    pub objects: Vec<(NodeId, Object<'a>)>,
    pub result: Value<'a>,
    pub thrown: Value<'a>,
    /// What the inputs are known to be when the result is truthy, when it is falsy, and either way.
    pub guards: [Vec<(Base, Path, Marks)>; 3],
    /// It was too large, so it holds only flat data, in the result and in the inputs' own fields.
    pub is_rough: bool,
}

impl Effects<'_> {
    pub(in crate::risk) fn traces_mut(&mut self) -> impl Iterator<Item = &mut TraceId> {
        let fields = self.objects.iter_mut().flat_map(|(_, object)| &mut object.fields).map(|field| &mut field.1);
        fields.chain([&mut self.result, &mut self.thrown]).flat_map(Value::traces_mut)
    }
}

#[derive(Debug, PartialEq)]
pub(in crate::risk) enum Outline {
    Outer(Base, Path),
    New(Kind),
}

pub(in crate::risk) struct Summary<'a> {
    pub effects: Effects<'a>,
    pub traces: Traces,
}

pub(in crate::risk) struct Traces {
    pub function: FunctionRef,
    pub steps: Table<TraceId, Trace>,
}

impl Traces {
    /// Keeps only the steps that lead to `ends`, which are few of them, and renumbers `ends`.
    pub(in crate::risk) fn leading_to<'e>(
        function: FunctionRef,
        all: &Table<TraceId, Trace>,
        ends: impl Iterator<Item = &'e mut TraceId>,
    ) -> Self {
        let mut numbers: Table<TraceId, Option<TraceId>> = vec![None; all.len()].into();
        let (mut steps, mut unnumbered) = (Table::default(), Vec::new());
        for end in ends {
            let way = std::iter::successors(Some(*end), |&step| all[step].previous);
            unnumbered.extend(way.take_while(|&step| numbers[step].is_none()));
            for step in unnumbered.drain(..).rev() {
                let previous = all[step].previous.and_then(|previous| numbers[previous]);
                numbers[step] = Some(steps.push(Trace { previous, ..all[step] }));
            }
            *end = numbers[*end].expect("it was just numbered");
        }
        Self { function, steps: steps.move_out() }
    }
}

#[derive(Debug, Clone, Copy)]
pub(in crate::risk) struct Trace {
    pub previous: Option<TraceId>,
    pub event: Event,
    /// Returns so far that no call in the trace matches.
    pub hops: u32,
    /// That of the least certain call so far.
    pub confidence: f32,
}

#[derive(Debug, Clone, Copy)]
pub(in crate::risk) enum Event {
    /// The data is here already, as this input or as what the edge before brought.
    Start(Option<Base>),
    At(Span, Note),
    /// Into a callee and out again, by this trace of its summary's.
    Through(Crossing, SummaryId, Option<TraceId>),
    /// Out of a callee: from an outlet, or else from shared state by this trace of its summary's.
    Back(Crossing, Option<(SummaryId, TraceId)>),
}

#[derive(Debug, Clone, Copy)]
pub(in crate::risk) enum Note {
    Assigned(Option<Name>),
    Stored(Option<Name>),
    Read(Option<Name>),
    /// Read from shared state.
    Loaded(Option<Name>),
    Joined,
    /// Through an outside call, with the span of its callee.
    Passed(Span),
    Sanitized(Marks),
    Returned,
    Yielded,
    Thrown,
}

#[derive(Debug, Clone, Copy)]
pub(in crate::risk) struct Crossing {
    pub at: ValueId,
    pub callee: FunctionRef,
    /// An index into the caller's links, if the linker knows of the call.
    pub link: Option<u32>,
    pub confidence: f32,
}

/// Where tainted data can be, in the graph that the search walks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::risk) enum Holder {
    /// One of a function's matches.
    Source(FunctionRef, u32),
    Sink(FunctionRef, u32),
    Outlet(UnitId, u32),
    Input(UnitId, Base),
    Cell(Cell),
    /// Anywhere in a chunk that a source's chunk calls.
    Chunk(DefinitionRef),
}

/// Data that is at `from` also gets to `to`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::risk) struct Transfer {
    pub from: (Holder, Path),
    pub to: (Holder, Path),
    pub mode: Mode,
    pub marks: Marks,
    /// Fields that were overwritten on the way.
    pub except: Path,
}

#[derive(Debug, Clone)]
pub(in crate::risk) struct Edge {
    pub transfer: Transfer,
    pub trace: TraceId,
    /// The call, when the edge leads to a callee's input.
    pub crossing: Option<Crossing>,
}

/// The constant and function arguments that a function is analysed for.
pub(in crate::risk) type Context<'a> = Vec<(Base, Known<'a>)>;

/// A request for a summary that covers these inputs.
pub(in crate::risk) struct Demand<'a> {
    pub function: FunctionRef,
    pub context: Context<'a>,
    pub inputs: Vec<(Base, Path)>,
}
