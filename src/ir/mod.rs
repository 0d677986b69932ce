//! The language-neutral facts that every front end produces and every later stage reads.
//!
//! A file's [`FileFacts`] are a pure function of its path and text. They name nothing outside the
//! file by index, so they can be cached by content. Function bodies are control-flow graphs in
//! static single assignment form; front ends write them through [`FileBuilder`], which does the
//! conversion.

mod builder;
#[cfg(any(test, fuzzing))]
mod check;
mod declarations;
mod facts;
mod function;
mod ids;
mod instruction;
mod lines;
mod names;
#[cfg(test)]
mod print;
mod program;
mod semantics;
mod suppression;
mod template;
mod types;

pub(crate) use builder::{FileBuilder, Label, NewCall};
pub(crate) use declarations::*;
pub(crate) use facts::*;
pub(crate) use function::*;
pub(crate) use ids::*;
pub(crate) use instruction::*;
pub(crate) use lines::*;
pub(crate) use names::*;
pub(crate) use program::*;
pub(crate) use semantics::*;
pub(crate) use suppression::*;
pub(crate) use template::*;
pub(crate) use types::*;
