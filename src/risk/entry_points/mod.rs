//! Finds the ways into the code, from what the rules say about frameworks.
//!
//! Handlers are put on routers, and routers on other routers. [`sites`] lists the calls that do either, and
//! [`walk`] follows their operands back to where they are made, once for each caller and each row of a table
//! that matters. [`registrations`], [`classes`] and [`files`] make a graph of that, and [`climb`] follows each
//! handler up through it, gathering prefixes and middleware.

mod classes;
mod climb;
mod copies;
mod files;
mod flows;
mod frameworks;
mod graph;
mod lookups;
mod openapi;
mod operands;
mod operations;
mod order;
mod path;
mod registrations;
mod sites;
mod texts;
mod walk;

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::code::{Code, Spot};
use super::matching::FileMatches;
use super::rules::{RuleId, Sign};
use super::state::EntryPoint;
use crate::ir::{ClassRef, FileId, FunctionRef, Table};
use graph::Graph;
use sites::Sites;

pub(super) use flows::name_entry_points;
pub(super) use frameworks::frameworks_in_use;
pub(super) use lookups::{Lookups, callee_name, source_text};
pub(super) use path::method_named;

/// The rules that name one of a class's bases, each with the way in which it does.
pub(super) type BaseSigns<'a> = &'a dyn Fn(ClassRef) -> Vec<(RuleId, Sign)>;

/// A function that a rule has found to be a handler, with the call that registers it.
pub(super) type Handled = (RuleId, FunctionRef, Spot);

/// What every step reads.
struct Finder<'a> {
    code: &'a Code<'a>,
    lookups: Lookups<'a>,
    sites: Sites<'a>,
    base_signs: BaseSigns<'a>,
    warnings: RefCell<BTreeSet<String>>,
}

/// In order of place, without those of tests. The last list has warnings.
pub(super) fn find<'a>(
    code: &'a Code<'a>,
    matches: &Table<FileId, FileMatches>,
    base_signs: BaseSigns<'a>,
) -> (Vec<EntryPoint>, Vec<Handled>, Vec<String>) {
    let mut finder = Finder {
        code,
        lookups: Lookups::new(code),
        sites: Sites::new(code, matches),
        base_signs,
        warnings: RefCell::default(),
    };
    finder.sites.callbacks = finder.callbacks();
    let mut graph = Graph::default();
    finder.add_entries(&mut graph);
    finder.add_classes(&mut graph);
    finder.add_files(&mut graph);
    finder.add_routers(&mut graph);
    finder.add_mounts(&mut graph);
    let handled = graph.entries.iter().filter_map(|it| Some((it.part.rule, it.handler?.function()?, it.part.call)));
    (finder.entry_points(&graph), handled.collect(), Vec::from_iter(finder.warnings.take()))
}
