//! Every bound on the linker's work.

/// Values that one set may hold which came in through parameters or from other files. Past this the
/// set says only that there are many, and calls through it are ambiguous.
pub(crate) const MAX_FLOWED_VALUES: usize = 16;

/// Values that one set may hold which the code at hand names itself, as a union of types does.
pub(super) const MAX_FIRM_VALUES: usize = 64;

/// The same for functions, of which a table of commands or routes has many more.
pub(super) const MAX_FIRM_FUNCTIONS: usize = 256;

/// Names from outside the repo that one set keeps. The first few are enough for rules to match.
pub(super) const MAX_EXTERNAL_VALUES: usize = 12;

/// Segments in an outside name, so that `node = node.next` ends.
pub(super) const MAX_EXTERNAL_DEPTH: u8 = 16;

/// Levels of type arguments, so that `List<List<...>>` ends.
pub(super) const MAX_ENVIRONMENT_DEPTH: u8 = 4;

/// Levels of aliases, prototypes and implied calls that one lookup follows.
pub(super) const MAX_NESTING: u32 = 16;

/// Such steps that one instruction may take in all, since each level can branch.
pub(super) const MAX_STEPS_PER_INSTRUCTION: u32 = 2_000;

/// Passes over a function's loops.
pub(super) const MAX_LOOP_PASSES: usize = 4;

/// Evaluations of one function or class. Real code settles in a tenth of this.
pub(crate) const MAX_EVALUATIONS: u8 = 200;

/// Ancestors kept for one class.
pub(crate) const MAX_ANCESTORS: usize = 128;

/// Positions of a list that are told apart.
pub(super) const MAX_TRACKED_INDEX: i32 = 16;

/// Parameters of a callback that get an outside name.
pub(super) const MAX_CALLBACK_PARAMETERS: usize = 6;

/// Writes in a row that are remembered, so that a read right after one sees only that one.
pub(super) const MAX_RECENT_WRITES: usize = 16;

/// Functions that a call of a parameter is resolved to. With more, they are only candidates.
pub(super) const MAX_CALLBACKS_OF_PARAMETER: usize = 4;
