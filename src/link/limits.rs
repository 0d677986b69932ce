//! Every bound of the linker's. None counts work that other code has caused.

/// Values that a set shows which came in through parameters or from other files. More are folded.
pub(super) const MAX_SHOWN_FLOWED: usize = 16;

/// The same for objects and instances that the code at hand names itself, as a union of types does.
pub(super) const MAX_SHOWN_FIRM: usize = 64;

/// The same for the functions, classes and modules that it names.
pub(super) const MAX_SHOWN_NAMED: usize = 256;

/// The same for names from outside the repo.
pub(crate) const MAX_SHOWN_NAMES: usize = 12;

/// Objects that one write may go to and still be firm evidence of what each holds.
pub(super) const MAX_FIRM_OWNERS: usize = 64;

/// Unfolded objects whose delegates one read searches apart. With more they share a search.
pub(super) const MAX_SEARCHED_APART: usize = 16;

/// Values that an instruction may give before those quotas apply to it.
pub(super) const MAX_UNCOUNTED_VALUES: usize = 32;

/// Times that an outside name may be made longer and stored again, and still be kept behind a fold.
pub(super) const MAX_KEPT_DERIVATIONS: u8 = 2;

/// Literals that spell out no code which one fold gives back. More are a table of data.
pub(super) const MAX_UNFOLDED_DATA: usize = 16;

/// Rounds in which the values behind folds are called and written to.
pub(super) const MAX_UNFOLDING_ROUNDS: usize = 2;

/// Folds that one operand may lead through in such a round. With more, it holds much of the program.
pub(crate) const MAX_NESTED_FOLDS: usize = 4;

/// Segments in an outside name, so that `node = node.next` ends.
pub(super) const MAX_EXTERNAL_DEPTH: u8 = 16;

/// Levels of type arguments, so that `List<List<...>>` ends.
pub(super) const MAX_ENVIRONMENT_DEPTH: u8 = 4;

/// Levels of aliases, prototypes and implied calls that one lookup follows.
pub(super) const MAX_NESTING: u32 = 16;

/// Such steps that one lookup may take in all, since each level can branch.
pub(super) const MAX_STEPS_PER_LOOKUP: u32 = 2_000;

/// Ancestors kept for one class, since a chain of classes takes room by the square of its length.
pub(crate) const MAX_ANCESTORS: usize = 1_024;

/// Evaluations of a class that may reorder its ancestors. Classes that inherit in a cycle have no right order.
pub(super) const MAX_REORDERINGS: u8 = 16;

/// Positions of a list that are told apart.
pub(super) const MAX_TRACKED_INDEX: i32 = 16;

/// Parameters of a callback that get an outside name.
pub(super) const MAX_CALLBACK_PARAMETERS: usize = 6;

/// Writes in a row that are remembered, so that a read right after one sees only that one.
pub(super) const MAX_RECENT_WRITES: usize = 16;

/// Operations between an import by path and the setting that holds the path.
pub(super) const MAX_SETTING_DEPTH: usize = 6;

/// Methods that a call may run when nothing shows which name it computes. With more it has no targets.
pub(super) const MAX_COMPUTED_TARGETS: usize = 32;

/// Functions that a call of a parameter is resolved to. With more it is undecided, and keeps them all.
pub(super) const MAX_RESOLVED_CALLBACKS: usize = 4;

/// The same for any call, of functions that came in through parameters or from other files.
pub(super) const MAX_RESOLVED_FLOWED: usize = 16;

/// The same, of functions that the code at hand lists itself.
pub(super) const MAX_RESOLVED_LISTED: usize = 64;

/// With more methods of a name than this, a call on an object whose class is loaded by name follows none.
pub(super) const MAX_PLUGIN_METHODS: usize = 4;

/// The values that are looked at to find where such an object is made.
pub(super) const MAX_PLUGIN_STEPS: usize = 64;
