//! Turns reports into text.

pub(crate) mod architecture;
pub(crate) mod calibration;
pub(crate) mod entry_points;
pub(crate) mod escape;
pub(crate) mod find;
pub(crate) mod findings;
mod html;
pub(crate) mod impact;
pub(crate) mod index;
mod listing;
pub(crate) mod neighborhood;
mod notes;
pub(crate) mod pack;
mod picture;
pub(crate) mod search;
pub(crate) mod style;
pub(crate) mod suggestions;
mod tree;
pub(crate) mod validation;
