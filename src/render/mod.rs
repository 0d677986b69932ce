//! Turns reports into text.

pub(crate) mod escape;
pub(crate) mod style;
