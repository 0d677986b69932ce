//! The rows of `call_sites.jsonl`.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Locator;
use super::flows::RiskRows;
use crate::config::CallSites;
use crate::identity;
use crate::ir::{DefinitionRef, FileId, Function, Id, Op};
use crate::link::{CallLink, Links, Meaning};
use crate::risk::{CallSiteRef, Flow};
use crate::store::rows::{CallSiteRow, SchemaVersion};
use crate::vocabulary::StepKind;

const MAX_ARGUMENTS: usize = 8;
const MAX_ARGUMENT_BYTES: usize = 80;

pub(super) struct CallSiteRows {
    rows: Vec<CallSiteRow>,
    /// For each site that a flow uses, one of its rows.
    used: FxHashMap<CallSiteRef, usize>,
}

impl CallSiteRows {
    pub(super) fn new(risk: &RiskRows<'_>, links: &Links, wanted: CallSites) -> Self {
        let locator = risk.locator;
        let used: Vec<_> =
            risk.state.flows.iter().flat_map(sites_of_flow).collect::<BTreeSet<_>>().into_iter().collect();
        let mut rows: Vec<_> = used.par_iter().map(|&(site, target)| row(locator, links, site, Some(target))).collect();
        if wanted == CallSites::All {
            let files = (0..links.files.len()).into_par_iter().map(FileId::from_index);
            let sites = files.flat_map_iter(|file| sites_of_file(links, file));
            rows.par_extend(sites.map(|(site, target)| row(locator, links, site, target)));
        }
        Self { rows, used: used.iter().enumerate().map(|(index, &(site, _))| (site, index)).collect() }
    }

    /// Without repeats: a front end may lower one written call twice, as in a `finally` block.
    pub(super) fn ids(&self, sites: &[CallSiteRef]) -> Vec<String> {
        let mut ids = Vec::new();
        for id in sites.iter().map(|site| &self.rows[self.used[site]].call_site_id) {
            if !ids.contains(id) {
                ids.push(id.clone());
            }
        }
        ids
    }

    pub(super) fn into_rows(self) -> Vec<CallSiteRow> {
        self.rows
    }
}

fn sites_of_flow(flow: &Flow) -> impl Iterator<Item = (CallSiteRef, DefinitionRef)> {
    flow.steps.iter().zip(flow.chunks.windows(2)).flat_map(|(step, ends)| {
        let target = if step.kind == StepKind::Return { ends[0] } else { ends[1] };
        step.call_sites.iter().map(move |&site| (site, target))
    })
}

fn sites_of_file(links: &Links, file: FileId) -> Vec<(CallSiteRef, Option<DefinitionRef>)> {
    let mut sites = Vec::new();
    for (id, function) in links.files[file].functions.iter() {
        for (index, call) in (0..).zip(&function.calls) {
            let site = CallSiteRef { function: file.with(id), index };
            sites.extend(call.targets.iter().map(|target| (site, Some(target.definition))));
            if call.targets.is_empty() {
                sites.push((site, None));
            }
        }
    }
    sites
}

fn row(locator: &Locator<'_>, links: &Links, site: CallSiteRef, target: Option<DefinitionRef>) -> CallSiteRow {
    let file = site.function.file;
    let call = &links[site.function].calls[site.index as usize];
    let callee_raw = identity::raw_text(locator.text(file, call.callee_span));
    let qualified_name = match target {
        Some(target) => Some(format!("{}.{}", links.files[target.file].importable_name, locator.symbol(target))),
        None => external_name(locator, links, site, call),
    };
    let function = &locator.program[site.function];
    let arguments = written_call(function, call).map_or(&[][..], |call| function.arguments(call));
    let args = arguments.iter().take(MAX_ARGUMENTS).map(|argument| {
        let mut text = identity::raw_text(locator.text(file, argument.span));
        text.truncate(text.floor_char_boundary(MAX_ARGUMENT_BYTES));
        text
    });
    let mut row = CallSiteRow {
        schema_version: SchemaVersion::default(),
        call_site_id: String::new(),
        caller_chunk_uid: locator.chunk_uid(file.with(call.caller)),
        target_chunk_uid: target.map(|target| locator.chunk_uid(target)),
        file: locator.path(file).to_owned(),
        region: locator.region(file, call.span),
        kind: call.kind.as_str().to_owned(),
        callee_normalized: qualified_name.unwrap_or_else(|| callee_raw.replace(' ', "")),
        callee_raw,
        args: args.collect(),
    };
    row.call_site_id = row.computed_id();
    row
}

fn written_call<'a>(function: &'a Function, link: &CallLink) -> Option<&'a crate::ir::Call> {
    match function.op(link.at) {
        Op::Call(call) => Some(&function.calls[call]),
        _ => None,
    }
}

/// The least of the callee's names, because their order depends on thread timing.
fn external_name(locator: &Locator<'_>, links: &Links, site: CallSiteRef, link: &CallLink) -> Option<String> {
    let callee = written_call(&locator.program[site.function], link)?.callee;
    let names = links[site.function].meanings(callee).filter_map(|meaning| match meaning {
        Meaning::External(name) => Some(links.external.text(name)),
        _ => None,
    });
    names.min()
}
