//! Turns reports into text.

pub(crate) mod escape;
pub(crate) mod index;
pub(crate) mod style;
