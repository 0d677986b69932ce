//! What text is known to be: one mechanism for every check and escaper.
//!
//! - [`Facts`] say what tainted data cannot hold, and how it starts. Checks, patterns and replacements give them.
//! - A [`Position`] says where the constants before a join have got to, in each syntax that the text may have.
//! - An [`Edit`] is what a join or a replacement does to the facts. Data that lands where its facts are
//!   not enough stops being *fit* for that syntax, and data that is enclosed by its place is safe for good.
//! - At a sink, [`is_safe`] asks whether the facts keep out what is dangerous there.
//!
//! More facts are always safer, and every edit is monotone, so joining two values keeps what they share.

mod backtracking;
mod edit;
mod facts;
mod position;
mod regex;
mod regex_syntax;
mod safety;

pub(super) use edit::{Edit, Landing};
pub(super) use facts::{Facts, is_domain};
pub(super) use position::Position;
pub(super) use regex::{Extent as MatchExtent, Regex};
pub(super) use regex_syntax::Characters;
pub(super) use safety::is_safe;
