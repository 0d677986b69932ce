//! Rules as data, risk summaries and taint propagation.

mod state;

pub(crate) use state::*;
