//! What the taint analysis finds, in terms of the program's facts.

use std::ops::Range;

use crate::ir::{DefinitionRef, FileId, FunctionRef, InFile, Span};
pub(crate) use crate::vocabulary::{
    Approximation, EntryKind, FrameworkUse, Severity, SharedState, SharedStateKind, StepKind,
};

#[derive(Debug, Default)]
pub(crate) struct RiskInterproceduralState {
    /// One for each chunk with local risk, in order of file and position.
    pub summaries: Vec<ChunkSummary>,
    /// Local and interprocedural flows, already capped: in order of source, sink and category,
    /// with roots in test files last.
    pub flows: Vec<Flow>,
    /// In order of sink and category. No cap drops one.
    pub findings: Vec<Finding>,
    /// Every way into any finding, whatever the caps.
    pub origins: Vec<Origin>,
    /// In order of [`EntryPoint::key`].
    pub entry_points: Vec<EntryPoint>,
    /// In order of [`Request::key`].
    pub requests: Vec<Request>,
    pub frameworks: Vec<FrameworkUse>,
    pub stats: Stats,
    /// The ids of the user's rules that matched nothing.
    pub unmatched_rules: Vec<String>,
    /// The copies of browser libraries whose own sources were not followed.
    pub vendored_scripts: Vec<String>,
    /// A warning for each comment that suppresses less than it says.
    pub suppression_faults: Vec<String>,
    /// One for each description of routes that could not be read.
    pub route_faults: Vec<String>,
}

/// One way into the code.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct EntryPoint {
    pub kind: EntryKind,
    pub method: Option<String>,
    pub path: Option<String>,
    pub name: Option<String>,
    /// Absent where it is outside code.
    pub handler: Option<DefinitionRef>,
    /// Where it is declared.
    pub place: InFile<Span>,
    pub middleware: Vec<String>,
    /// The code of the parts of its path or name that are not constant.
    pub unknown_parts: Vec<String>,
    pub rule_id: String,
}

impl EntryPoint {
    pub(crate) fn key(&self) -> impl Ord {
        (
            self.kind,
            &self.path,
            &self.method,
            &self.name,
            self.handler,
            self.place.file,
            self.handler.is_none().then_some(self.place.id),
        )
    }
}

/// An HTTP request that one of the repo's routes serves.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Request {
    /// The call, or the name of a class that inherits it.
    pub place: InFile<Span>,
    /// Its method and path: `GET /items/{}`.
    pub title: String,
    pub handlers: Vec<DefinitionRef>,
    /// Whether the text shows that the one handler gets it.
    pub is_sure: bool,
    pub confidence: f32,
    pub rule_id: String,
}

impl Request {
    pub(crate) fn key(&self) -> (FileId, Span, &[DefinitionRef]) {
        (self.place.file, self.place.id, &self.handlers)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ChunkSummary {
    pub chunk: DefinitionRef,
    /// Each list is in order of rule id, and complete: trimming is the writer's.
    pub sources: Vec<Signal>,
    pub sinks: Vec<Signal>,
    pub sanitizers: Vec<Signal>,
    /// Indexes into the state's flows.
    pub local_flows: Vec<usize>,
}

/// Every match of one rule in one chunk.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Signal {
    pub rule_id: String,
    /// A sink's category, a source's threat model (`any` without one), or a sanitizer's categories joined by `,`.
    pub category: String,
    /// Only a sink has one.
    pub severity: Option<Severity>,
    pub confidence: f32,
    /// In order of position, in the chunk's file.
    pub evidence: Vec<Span>,
}

/// One match of a source or sink rule.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Endpoint {
    pub chunk: DefinitionRef,
    pub span: Span,
    pub rule_id: String,
    /// Its place among that rule's matches in the chunk, from 0.
    pub ordinal: u32,
    /// As in [`Signal::category`].
    pub category: String,
    pub severity: Option<Severity>,
}

/// One source site, sink site and category, with its most convincing witness.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Flow {
    pub source: Endpoint,
    pub sink: Endpoint,
    /// An index into the state's findings, which gives the category and severity.
    pub finding: usize,
    /// Indexes into the state's origins. There is a second if the flow passes through shared state.
    pub origins: Vec<u32>,
    /// An index into the state's entry points.
    pub entry_point: Option<usize>,
    /// From the source's chunk to the sink's. A local flow has one.
    pub chunks: Vec<DefinitionRef>,
    /// One between each pair of chunks.
    pub steps: Vec<Step>,
    pub confidence: f32,
    pub sanitizer_barriers_hit: u32,
    /// Only a call path joins the two ends: no data was seen to flow.
    pub is_conservative: bool,
    pub caps_hit: Vec<Cap>,
    /// Every point from the source to the sink, assignments included.
    pub witness: Vec<WitnessStep>,
    /// The point of the witness where the data is joined into the dangerous text, or else the sink's.
    pub fix_site: usize,
    /// Those of the source's other ways to the sink.
    pub other_fix_sites: Vec<FixSite>,
}

pub(crate) type FixSite = (DefinitionRef, Span);

impl Flow {
    pub(crate) fn fix_site(&self) -> FixSite {
        (self.witness[self.fix_site].chunk, self.witness[self.fix_site].span)
    }

    pub(crate) fn is_local(&self) -> bool {
        self.steps.is_empty()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Step {
    pub kind: StepKind,
    /// The witness's own site, then a sample of the others that join the same two chunks. A `call`
    /// step's sites have the earlier chunk as their caller and the later among their targets; a
    /// `return` step's, the reverse. A `shared` step has none.
    pub call_sites: Vec<CallSiteRef>,
}

/// `links[function].calls[index]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CallSiteRef {
    pub function: FunctionRef,
    pub index: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct WitnessStep {
    pub kind: WitnessKind,
    pub chunk: DefinitionRef,
    pub span: Span,
    /// What happens here, for a person: "assigned to `host`".
    pub message: String,
    pub reads: Option<SharedState>,
    pub writes: Option<SharedState>,
    /// Only the first point of each kind has it.
    pub approximation: Option<Approximation>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum WitnessKind {
    Source,
    Assignment,
    /// An outside call that hands the value on.
    Propagation,
    /// A sanitizer that only weakened the flow.
    Sanitizer,
    Call,
    Parameter,
    Return,
    Shared,
    Sink,
}

/// One sink site and category.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Finding {
    pub sink: Endpoint,
    pub category: String,
    pub cwe: Option<u32>,
    pub severity: Severity,
    /// That of its best flow.
    pub confidence: f32,
    /// The sink's text without layout, and its place among the chunk's sinks of this category and text.
    pub normalized_text: String,
    pub text_ordinal: u32,
    /// How to fix it.
    pub fix: Option<String>,
    /// Indexes into the state's flows, best first. There is always one.
    pub flows: Vec<usize>,
    /// Flows that a cap dropped.
    pub omitted_flows: u32,
    /// Runs of indexes into the state's origins: those that comments leave open, and the others.
    pub origins: Vec<Range<u32>>,
    pub suppressed_origins: Vec<Range<u32>>,
    /// Whether the sink, or every origin, is in a test.
    pub is_test_only: bool,
    /// If comments suppress all of it, the reason that the one on its best flow gives.
    pub suppression_reason: Option<String>,
}

/// One way into a finding.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Origin {
    /// Absent where the data is read from shared state.
    pub source: Option<OriginSource>,
    pub outermost: DefinitionRef,
    pub is_test: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct OriginSource {
    pub end: Endpoint,
    /// Without layout, and with the key that is read from it.
    pub text: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Stats {
    /// The time budget ran out: there are summaries, but no interprocedural flows.
    pub timed_out: bool,
    pub chunks_considered: u64,
    pub source_roots: u64,
    pub resolved_edges: u64,
    /// Functions that taint reached, or whose summary a tainted call needed.
    pub functions_analyzed: u64,
    /// In order of cap.
    pub caps_hit: Vec<CapHit>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct CapHit {
    pub cap: Cap,
    pub limit: u64,
    /// How many flows, roots, call sites or functions the cap touched.
    pub omitted: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cap {
    MaxDepth,
    MaxRoots,
    MaxPathsPerRoot,
    MaxTotalFlows,
    MaxCallSitesPerEdge,
    /// A function had more access paths than are kept apart, and its data was followed coarsely.
    Widening,
}

impl RiskInterproceduralState {
    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        let unmatched =
            self.unmatched_rules.iter().map(|id| format!("the rule `{id}` matches nothing; check its name"));
        unmatched.chain(self.suppression_faults.iter().chain(&self.route_faults).cloned())
    }
}

impl Cap {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::MaxDepth => "maxDepth",
            Self::MaxRoots => "maxRoots",
            Self::MaxPathsPerRoot => "maxPathsPerRoot",
            Self::MaxTotalFlows => "maxTotalFlows",
            Self::MaxCallSitesPerEdge => "maxCallSitesPerEdge",
            Self::Widening => "widening",
        }
    }
}

/// One thing that matched on a line, or that stopped a flow there.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Remark {
    pub rule_id: Option<String>,
    /// The place that the message is about, which may be on another line or in another file.
    pub chunk: DefinitionRef,
    pub span: Span,
    pub message: String,
}
