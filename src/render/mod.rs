//! Turns reports into text.

pub(crate) mod escape;
pub(crate) mod findings;
mod html;
pub(crate) mod impact;
pub(crate) mod index;
mod notes;
pub(crate) mod style;
mod tree;
pub(crate) mod validation;
