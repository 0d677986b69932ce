//! Every bound on the taint analysis that the config does not set.
//!
//! Passing a bound on state makes the state coarser: data may then seem to reach more places. The few
//! bounds that can lose a flow are marked in `docs/taint.md`.

/// Fields in an access path. What lies deeper counts as the whole of its ancestor at this depth.
pub(super) const MAX_PATH_DEPTH: usize = 6;

/// Fields that tell apart which parts of an input, or of shared state, may be tainted.
pub(super) const LIVE_INPUT_DEPTH: usize = 2;
pub(super) const LIVE_CELL_DEPTH: usize = 3;

/// Such parts that one input lists before all of it counts.
pub(super) const MAX_LIVE_PATHS: usize = 12;

/// Keys below a shared object at which data still counts when unknown code is handed the object.
pub(super) const MAX_SHARED_DEPTH: usize = 2;

/// Origins in one value. More are merged, and lose their fields.
pub(super) const MAX_ATOMS: usize = 16;

/// Fields and indexes of one object that are kept apart.
pub(super) const MAX_FIELDS: usize = 64;

/// The same where paths meet, each with fields of its own.
pub(super) const MAX_JOINED_FIELDS: usize = 512;

/// Objects that one summary describes field by field.
pub(super) const MAX_SUMMARY_OBJECTS: usize = 48;

/// Objects inside one argument that are handed to a callee field by field.
pub(super) const MAX_ARGUMENT_OBJECTS: usize = 48;

/// Pieces of tainted data in one argument that are handed to a callee each at its own path.
pub(super) const MAX_LEAVES: usize = 24;

/// Origins in one summary. A larger one says only which inputs reach the result and each field.
pub(super) const MAX_SUMMARY_ATOMS: usize = 48;

/// Targets of one call whose writes are applied. With more, only their results count.
pub(super) const MAX_WRITING_TARGETS: usize = 4;

/// Work, in atoms handled, that a function or the whole analysis may take: a fixed part, and a part
/// for each instruction.
#[derive(Clone, Copy)]
pub(super) struct Allowance(pub u64, pub u64);

impl Allowance {
    pub(super) fn of(&self, instructions: usize) -> u64 {
        self.0 + self.1 * instructions as u64
    }
}

/// Past this, the rest of one run applies only the results of calls, and not what they write.
pub(super) const WORK_PER_RUN: Allowance = Allowance(5_000, 100);

/// Past either of these, a function is no longer run again whenever something changes. Whole inputs
/// count as tainted, and it waits for a closing sweep.
pub(super) const WORK_PER_FUNCTION: Allowance = Allowance(10_000, 200);
pub(super) const WORK_IN_ALL: Allowance = Allowance(1_000_000, 10);

/// Past this, a callee that is far from both sources and sinks counts as outside code.
pub(super) const WORK_BEFORE_THRIFT: u64 = 2_000_000;

/// Calls below a source, or above a sink, that are followed even then.
pub(super) const NEARBY_CALLS: u8 = 3;

/// Targets of a call that is followed for being near a source. With more, each must be near a sink.
pub(super) const MAX_NARROW_TARGETS: usize = 8;

/// Work from the first lead on. Past it, no more leads are followed.
pub(super) const WORK_ON_LEADS: Allowance = Allowance(1_000_000, 1);

/// Leads that are followed before the work is counted again.
pub(super) const LEADS_AT_ONCE: usize = 256;

/// Units that a round is filled up to from greater heights, so that all threads have work.
pub(super) const ROUND_SIZE: usize = 16;

/// Times that the functions which have used up their work are run, once all else has settled.
pub(super) const CLOSING_SWEEPS: u8 = 2;

/// Values that one test is remembered to have chosen. Later ones stay tainted on both of its sides.
pub(super) const MAX_GATES_PER_TEST: usize = 32;

/// Inputs that a function can be a guard for.
pub(super) const MAX_GUARDED_INPUTS: usize = 32;

/// Times that one loop is run again. Real loops settle in two or three.
pub(super) const MAX_LOOP_TURNS: u8 = 24;

/// Times that a recursive function's summary may change before it is kept as it is.
pub(super) const MAX_SUMMARY_CHANGES: u8 = 12;

/// Instructions in a callee that is followed only for the references that it stores and returns.
pub(super) const MAX_ACCESSOR_LENGTH: usize = 48;
/// Such callees inside one another.
pub(super) const MAX_ACCESSOR_DEPTH: usize = 3;

/// Copies of one function that are analysed for particular constant or function arguments.
pub(super) const MAX_CONTEXTS: usize = 8;

/// Variables of enclosing functions that one closure is given.
pub(super) const MAX_CAPTURES: usize = 128;

/// Variables and inputs that a summary writes to before it keeps only the variables that it is given.
pub(super) const MAX_WRITTEN_INPUTS: usize = 512;

/// Steps that finding the literal behind a value, or the checks behind a condition, may take.
pub(super) const MAX_LOOKUP_DEPTH: usize = 12;

/// Operations between a checked value and one computed from it before the check.
pub(super) const MAX_DERIVATION_DEPTH: usize = 4;

/// Assignments in a row that are seen through.
pub(super) const MAX_COPIES: usize = 64;

/// Instructions after an allocation that are searched for a literal's fields.
pub(super) const MAX_LITERAL_LENGTH: usize = 512;

/// Bytes of a string that constant folding builds.
pub(super) const MAX_FOLDED_TEXT: usize = 256;

/// Calls that a name given by a type rule is carried through.
pub(super) const MAX_MATCHING_ROUNDS: usize = 5;

/// Access paths and marks that the search tells apart at one input or cell.
pub(super) const MAX_STATES_PER_PLACE: usize = 64;

/// Past those it goes by the first field alone, and past this many fields any field counts.
pub(super) const MAX_FIELDS_PER_PLACE: usize = 8;

/// Edges that the search may try, with a part for each edge, before it goes by first fields everywhere.
pub(super) const WORK_OF_SEARCH: Allowance = Allowance(200_000, 4);

/// States that a root's search goes on for after a cap has cut it, to count what is left out.
pub(super) const MAX_STATES_PAST_CAP: usize = 256;

/// Calls that a witness follows in and out again. Others are shown as one step.
pub(super) const MAX_WITNESS_DETOURS: u32 = 32;

/// What confidence is multiplied by when a sanitizer only weakens a flow.
pub(super) const WEAKENED: f32 = 0.5;

/// The same when only a call path joins source and sink.
pub(super) const CONSERVATIVE: f32 = 0.3;

/// The most confidence that a flow through shared state has, since the order of events is not known.
pub(super) const THROUGH_SHARED_STATE: f32 = 0.8;

/// Steps from its source within which data may still be put inside a shared object. Code that far
/// down is mostly a framework's bookkeeping, whose globals everything else reads.
pub(super) const MAX_STEPS_INTO_SHARED_OBJECT: u32 = 5;
