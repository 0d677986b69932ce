//! Every bound on the taint analysis that the config does not set.
//!
//! Past a bound, the state gets coarser, and data may seem to reach more places. Only the bounds on
//! aliases can also lose a flow, as `docs/taint.md` says.

/// Keys in an exact access path. Longer ones are folded.
pub(super) const MAX_PATH_DEPTH: u8 = 6;

/// The same at a tangled vertex.
pub(super) const SHALLOW_DEPTH: u8 = 2;

/// Facts with longer paths at one vertex, before it counts as tangled.
pub(super) const MAX_DEEP_FACTS: u32 = 64;

/// Facts in a function with a tangled vertex, before its entries are merged.
pub(super) const MAX_FACTS_IN_TANGLED_FUNCTION: u32 = 10_000;

/// Derivations in one connected part of the pruned graph, before all that is left there goes to the coarse
/// solver. Most applications stay below it, and frameworks and standard libraries do not.
pub(super) const MAX_EXACT_ARCS_IN_REGION: u32 = 1_000_000;

/// The keys that each search back from the coarse solver's sinks keeps. Any others may follow them.
pub(super) const DEMANDED_KEYS: [usize; 4] = [1, 2, 3, 4];

/// Steps of one such search in one connected part, before what was confirmed there so far stands.
pub(super) const MAX_DEMANDS_IN_REGION: u32 = 2_000_000;

/// The same, past which no search with more keys follows.
pub(super) const MAX_DEMANDS_BEFORE_MORE_KEYS: u32 = 800_000;

/// Facts at one vertex before one that says more, such as that all of the value is tainted, stands for further ones.
pub(super) const MAX_UNCROWDED_FACTS: u32 = 12;

/// Facts at one vertex, in all and for each entry of its function, before that function's entries are merged.
pub(super) const MAX_FACTS_WITH_ENTRIES: u32 = 256;
pub(super) const MAX_FACTS_PER_ENTRY: u32 = 2;

/// Names on the way to tainted data that are remembered when outside code wraps it. All below them is tainted.
pub(super) const MAX_WRAPPED_NAMES: usize = 2;

/// Parts of one value before those that are plain data get one node.
pub(super) const MAX_PARTS_IN_VALUE: usize = 6;

/// Objects that one value may be before they become one that may be any of them.
pub(super) const MAX_OBJECTS_IN_VALUE: usize = 12;

/// Edges in a function's graph, and further ones for each instruction, past which what a callee puts in an
/// object counts at every later call as well, and at the earlier ones since then.
pub(super) const MAX_ORDERED_EDGES: usize = 300;
pub(super) const MAX_ORDERED_EDGES_PER_INSTRUCTION: usize = 3;

/// Positions of a list that appends keep apart. Later elements may be at any of the later positions.
pub(super) const MAX_LIST_POSITIONS: u32 = 64;

/// Keys below an input at which a caller learns of aliases and of fields that are replaced.
pub(super) const MAX_ALIAS_DEPTH: usize = 3;

/// Aliases that a function's facts list before they keep only those between its inputs and their own fields.
pub(super) const MAX_DEEP_ALIASES: usize = 8;

/// Keys below an older object at which a value that goes round a loop is still a name for that part of it.
pub(super) const MAX_CARRIED_DEPTH: u32 = 2;

/// Passes over a function after which nothing is taken to be constant in its loops.
pub(super) const PASSES_BEFORE_WIDENING: u32 = 3;

/// Constants and classes that one context tells apart. Functions always count.
pub(super) const MAX_CONSTANTS_IN_CONTEXT: usize = 3;

/// Calls through which a constant is handed on to the function that uses it as a key.
pub(super) const MAX_KEY_FORWARDS: usize = 3;

/// Targets of a call whose constant arguments still make contexts.
pub(super) const MAX_TARGETS_FOR_CONSTANTS: usize = 4;

/// The same for arguments that are functions.
pub(super) const MAX_TARGETS_FOR_FUNCTIONS: usize = 8;

/// Variables that a closure is given one by one. With more, it is given all that are in scope.
pub(super) const MAX_LISTED_CAPTURES: usize = 32;

/// Steps that finding the literal behind a value, or the checks behind a condition, may take.
pub(super) const MAX_LOOKUP_DEPTH: usize = 12;

/// Helpers, callers and makers that the search for an object's settings goes through.
pub(super) const MAX_SETTING_DEPTH: usize = 10;

/// Callers of a function, or values that it returns, which that search looks at. With more it finds nothing.
pub(super) const MAX_SETTING_BRANCHES: usize = 12;

/// Operations between a checked value and one computed from it before the check.
pub(super) const MAX_DERIVATION_DEPTH: usize = 4;

/// Methods that an ambiguous call may name and still hand its receiver's fields to.
pub(super) const MAX_FOLLOWED_CANDIDATES: usize = 4;

/// Calls on its own object through which the fields that such a method reads are looked for.
pub(super) const MAX_OWN_CALLS: usize = 2;

/// Targets of a call that makes a handler. With more it counts as a wrapper that cannot be seen.
pub(super) const MAX_WRAPPER_TARGETS: usize = 64;

/// Instructions after an allocation that are searched for a literal's fields.
pub(super) const MAX_LITERAL_LENGTH: usize = 512;
/// Calls that are gone back through, to the one that names a query's table or holds its text.
pub(super) const MAX_CHAIN_LENGTH: usize = 64;
/// Bytes of SQL that are parsed.
pub(super) const MAX_STATEMENT_LENGTH: usize = 16 << 10;
/// Relations inside one another that come with a record.
pub(super) const MAX_RELATION_DEPTH: usize = 3;
/// Classes that a saved value may have. Past them the code serves any table, and names none.
pub(super) const MAX_RECORD_CLASSES: usize = 4;

/// The same inside the literal's own text.
pub(super) const MAX_WRITTEN_LITERAL_LENGTH: usize = 16_384;

/// Values that the search for a queue, a topic or a key looks at. Past that it may be any.
pub(super) const MAX_IDENTITY_STEPS: usize = 200;

/// Bytes of a string that constant folding builds.
pub(super) const MAX_FOLDED_TEXT: usize = 256;

/// Facts that the search for one root's further flows looks at. Each finding's best flow is found without a bound.
pub(super) const MAX_FACTS_PER_ROOT: usize = 20_000;

/// Facts that the search for a root's further flows goes on for after a cap has cut it, to count what is left out.
pub(super) const MAX_FACTS_PAST_CAP: usize = 256;

/// Ways into a sink that coarse data gets to, before one origin stands for all of them.
pub(super) const MAX_COARSE_ORIGINS: usize = 200;

/// Searches from one root for ways round the fix sites that are known. Each finds one more for every sink.
pub(super) const MAX_FIX_SITE_ROUNDS: usize = 8;

/// Facts that each of those searches looks at.
pub(super) const MAX_FACTS_FOR_FIX_SITES: usize = 2_000;

/// Calls that a witness follows in and out again. Others are shown as one step.
pub(super) const MAX_WITNESS_DETOURS: u32 = 32;

/// The objects inside one another that a schema is read for. Deeper ones count as not validated.
pub(super) const MAX_SCHEMA_DEPTH: u32 = 3;

/// Likewise the types and calls that are read for one schema.
pub(super) const MAX_SCHEMA_STEPS: u32 = 1_000;

/// What confidence is multiplied by when a sanitizer only weakens a flow.
pub(super) const WEAKENED: f32 = 0.5;

/// The same when only a call path joins source and sink.
pub(super) const CONSERVATIVE: f32 = 0.3;

/// The least confidence that a call has when it is certain which function its callee is.
pub(super) const BY_KNOWN_VALUE: f32 = 0.7;

/// The most confidence that a flow through shared state has, since the order of events is not known.
pub(super) const THROUGH_SHARED_STATE: f32 = 0.8;

/// What confidence is multiplied by for each step through shared state after the first.
pub(super) const EACH_FURTHER_SHARED_STEP: f32 = 0.8;

/// The most confidence that a flow has whose data is only inferred to be tainted.
pub(super) const INFERRED: f32 = 0.7;

/// The same for a flow that the coarse solver found, or whose entry was merged with others.
pub(super) const THROUGH_COARSE_STEP: f32 = 0.6;

/// Steps between functions that cost no confidence. With twice as many, a flow has half.
pub(super) const NEAR_STEPS: u32 = 12;

/// Callers and rows of tables for which one registration is read separately.
pub(super) const MAX_ROUTE_CONTEXTS: usize = 4_096;

/// Such choices that one reading may depend on. Past either bound, a part of the path is unknown.
pub(super) const MAX_ROUTE_FORKS: usize = 8;

/// Values that one reading may look at.
pub(super) const MAX_ROUTE_STEPS: usize = 50_000;

/// Values that all readings of one registration may look at, before no more choices are told apart.
pub(super) const MAX_ROUTE_STEPS_IN_ALL: usize = 400_000;

/// Texts that one joined path may stand for.
pub(super) const MAX_ROUTE_TEXTS: usize = 16;

/// Paths under which one registration is listed, since each router that is mounted twice doubles them.
pub(super) const MAX_ROUTES_PER_HANDLER: usize = 256;

/// Wrappers between a request's call and the call that names its path.
pub(super) const MAX_REQUEST_WRAPPERS: usize = 6;

/// Calls of those wrappers for which one request is read.
pub(super) const MAX_REQUEST_CALLERS: usize = 20_000;

/// Values that one reading of a request may look at. Past this bound or the next two, a part of its URL is unknown.
pub(super) const MAX_REQUEST_STEPS: usize = 1_000;

/// How far one of them is followed back.
pub(super) const MAX_REQUEST_DEPTH: usize = 32;

/// Texts, callees or classes that one part of a URL may stand for.
pub(super) const MAX_REQUEST_OPTIONS: usize = 8;

/// Calls between a handler and the function in which a flow starts.
pub(super) const MAX_CALLS_FROM_ENTRY_POINT: usize = 8;

/// The code that names one middleware.
pub(super) const MAX_LABEL_BYTES: usize = 80;

/// Lists of words that are told apart where branches make one command line.
pub(super) const MAX_WORD_ORDERS: usize = 8;
