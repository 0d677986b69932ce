//! Every bound on the linker's work.

pub(super) fn knob(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |it| it.parse().unwrap())
}
use std::sync::LazyLock;

/// Times that an outside name may be made longer and stored again, and still enter any set.
pub(super) static MAX_EXACT_DERIVATIONS: LazyLock<u8> = LazyLock::new(|| knob("LK_DER", 2) as u8);

/// Outside names with more derivations that one set keeps. The shortest come first.
pub(crate) static MAX_DERIVED_NAMES: LazyLock<usize> = LazyLock::new(|| knob("LK_NAMES", 12));
pub(crate) static MAX_OBJECTS: LazyLock<usize> = LazyLock::new(|| knob("LK_OBJ", 16));
pub(crate) static LOCAL: LazyLock<usize> = LazyLock::new(|| knob("LK_LOCAL", 32));
pub(crate) static MODE: LazyLock<usize> = LazyLock::new(|| knob("LK_MODE", 0));
pub(crate) static SLOW: LazyLock<usize> = LazyLock::new(|| knob("LK_SLOW", 100000));
pub(crate) static MAX_FIRM: LazyLock<usize> = LazyLock::new(|| knob("LK_FIRM", 64));
pub(crate) static MAX_CODE: LazyLock<usize> = LazyLock::new(|| knob("LK_CODE", 16));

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

/// Functions that a call of a parameter is resolved to. With more it is undecided, and keeps them all.
pub(super) const MAX_RESOLVED_CALLBACKS: usize = 4;

/// The same for any call, of functions that came in through parameters or from other files.
pub(super) const MAX_RESOLVED_FLOWED: usize = 16;

/// The same, of functions that the code at hand lists itself.
pub(super) const MAX_RESOLVED_LISTED: usize = 64;
