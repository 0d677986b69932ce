//! Tests that run the real binary, a module for each topic.

mod action;
mod artifacts;
mod building;
mod calibrating;
mod changes;
mod explaining;
mod exploring;
mod finding_formats;
mod findings;
mod impact;
mod mcp;
mod shop;
mod suggesting;
mod support;
mod validation;
