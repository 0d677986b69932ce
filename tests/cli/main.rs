//! Tests that run the real binary, a module for each topic.

mod action;
mod artifacts;
mod building;
mod calibrating;
mod changes;
mod checkouts;
mod damage;
mod errors;
mod explaining;
mod exploring;
mod finding_formats;
mod findings;
mod gating;
mod impact;
mod incremental;
mod limits;
mod manual;
mod mcp;
mod ordinary_files;
mod samples;
mod shop;
mod suggesting;
mod support;
mod terminal;
mod validation;
