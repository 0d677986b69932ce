//! Checks that each flow's path holds together, and that flows and findings name each other.

use rustc_hash::{FxHashMap, FxHashSet};

use super::references::{ById, RowCheck, each_row};
use super::{Fault, FaultCode, Tables, origins};
use crate::identity;
use crate::store::rows::*;
use crate::vocabulary::StepKind;

struct Lookup<'a> {
    chunks: &'a ById<'a, ChunkMetaRow>,
    findings: ById<'a, RiskFindingRow>,
    flows: ById<'a, RiskFlowRow>,
    witnesses: ById<'a, WitnessRow>,
    /// A site has one row for each of its targets. Absent when the file could not all be read.
    call_sites: Option<FxHashMap<&'a str, Vec<&'a CallSiteRow>>>,
    /// Every `fingerprint` and `flowId` that a finding pairs.
    listed: FxHashSet<(&'a str, &'a str)>,
    /// Whether some flows were too long for a row of their own.
    has_dropped_flows: bool,
}

pub(super) fn check(tables: &Tables, chunks: &ById<'_, ChunkMetaRow>, faults: &mut Vec<Fault>) {
    let mut call_sites = FxHashMap::<&str, Vec<_>>::default();
    tables.call_sites.values().for_each(|site| call_sites.entry(&site.call_site_id).or_default().push(site));
    let listed = (tables.findings.values())
        .flat_map(|finding| finding.flow_ids.iter().map(|id| (finding.fingerprint.as_str(), id.as_str())));
    let mut oversized = tables.stats.iter().flat_map(|stats| &stats.dropped_records);
    let lookup = Lookup {
        chunks,
        findings: ById::new(&tables.findings, |row| &row.fingerprint, faults),
        flows: ById::new(&tables.flows, |row| &row.flow_id, faults),
        witnesses: ById::new(&tables.witnesses, |row| &row.flow_id, faults),
        call_sites: tables.call_sites.is_whole().then_some(call_sites),
        listed: listed.collect(),
        has_dropped_flows: oversized.any(|record| record.artifact == RiskFlowRow::FILE && record.dropped > 0),
    };
    each_row(&tables.findings, faults, |check, finding| lookup.check_finding(check, finding));
    origins::check(tables, &lookup.findings, faults);
    each_row(&tables.flows, faults, |check, flow| lookup.check_flow(check, flow));
    each_row(&tables.witnesses, faults, |check, witness| {
        lookup.check_endpoint(check, &witness.source);
        witness.fix_site.iter().chain(&witness.other_fix_sites).for_each(|site| lookup.check_fix_site(check, site));
        lookup.check_is_listed(check, &witness.fingerprint, &witness.flow_id);
    });
    each_row(&tables.summaries, faults, |check, summary| {
        for flow in &summary.signals.local_flows {
            lookup.check_is_listed(check, &flow.fingerprint, &flow.flow_id);
        }
    });
}

impl Lookup<'_> {
    fn check_endpoint(&self, check: &mut RowCheck<'_>, end: &EndpointRow) {
        check.chunk(self.chunks, &end.chunk_uid, Some(&end.symbol_id), &end.file);
    }

    fn check_fix_site(&self, check: &mut RowCheck<'_>, site: &FixSiteRow) {
        check.chunk(self.chunks, &site.chunk_uid, Some(&site.symbol_id), &site.file);
    }

    fn check_finding(&self, check: &mut RowCheck<'_>, finding: &RiskFindingRow) {
        check.id("fingerprint", &finding.fingerprint, &finding.computed_fingerprint());
        self.check_endpoint(check, &finding.sink);
        for flow_id in &finding.flow_ids {
            let Some(witness) = check.find(&self.witnesses, flow_id) else { continue };
            check.agrees("fingerprint", &finding.fingerprint, &witness.fingerprint, WitnessRow::FILE);
            if witness.hop_count > 0 && !self.has_dropped_flows {
                check.find(&self.flows, flow_id);
            }
        }
    }

    fn check_is_listed(&self, check: &mut RowCheck<'_>, fingerprint: &str, flow_id: &str) {
        let Some(finding) = check.find(&self.findings, fingerprint) else { return };
        if finding.omitted_flows == 0 && !self.listed.contains(&(fingerprint, flow_id)) {
            check.fault(FaultCode::BadReference, format!("the finding {fingerprint} does not list {flow_id}"));
        }
    }

    fn check_flow(&self, check: &mut RowCheck<'_>, flow: &RiskFlowRow) {
        self.check_endpoint(check, &flow.source);
        self.check_endpoint(check, &flow.sink);
        flow.fix_site.iter().for_each(|site| self.check_fix_site(check, site));
        self.check_is_listed(check, &flow.fingerprint, &flow.flow_id);
        if let Some(finding) = self.findings.get(&flow.fingerprint) {
            let place =
                |sink: &EndpointRow| format!("{}:{}:{}", sink.file, sink.region.start_line, sink.region.start_col);
            check.agrees("the sink", &place(&flow.sink), &place(&finding.sink), RiskFindingRow::FILE);
        }
        let path = &flow.path;
        let hops: Vec<_> = path.chunk_uids.iter().filter_map(|uid| check.find(self.chunks, uid)).collect();
        if hops.len() == path.chunk_uids.len() {
            let hops: Vec<&str> = hops.iter().map(|chunk| chunk.symbol_id.as_str()).collect();
            let computed = identity::flow_id(&flow.sink.category, &hops, flow.source.flow_end(), flow.sink.flow_end());
            check.id("flowId", &flow.flow_id, &computed);
        }
        check_shape(check, flow);
        let steps = path.chunk_uids.windows(2).zip(&path.step_kinds).zip(&path.call_site_ids_by_step);
        for (number, ((ends, &kind), sites)) in (1..).zip(steps) {
            if sites.is_empty() && kind != StepKind::Shared {
                check.fault(FaultCode::BrokenPath, format!("step {number} has no call site"));
            }
            sites.iter().for_each(|site| self.check_step_site(check, number, kind, ends, site));
        }
    }

    fn check_step_site(&self, check: &mut RowCheck<'_>, number: usize, kind: StepKind, ends: &[String], id: &str) {
        let Some(call_sites) = &self.call_sites else { return };
        let Some(rows) = call_sites.get(id) else {
            return check.fault(FaultCode::BadReference, format!("{id} is not in {}", CallSiteRow::FILE));
        };
        let calls = |caller: &String, target: &String| {
            rows.iter().any(|row| row.caller_chunk_uid == *caller && row.target_chunk_uid.as_ref() == Some(target))
        };
        let (from, to) = (&ends[0], &ends[1]);
        let is_joined = match kind {
            StepKind::Call => calls(from, to),
            StepKind::Return => calls(to, from),
            StepKind::Shared => calls(from, to) || calls(to, from),
        };
        if !is_joined {
            check.fault(FaultCode::BrokenPath, format!("{id} does not join {from} to {to}, as step {number} needs"));
        }
    }
}

fn check_shape(check: &mut RowCheck<'_>, flow: &RiskFlowRow) {
    let FlowPath { chunk_uids, call_site_ids_by_step, step_kinds } = &flow.path;
    if (chunk_uids.first(), chunk_uids.last()) != (Some(&flow.source.chunk_uid), Some(&flow.sink.chunk_uid)) {
        check.fault(FaultCode::BrokenPath, "the path does not go from the source's chunk to the sink's".to_owned());
    }
    if flow.fix_site.as_ref().is_some_and(|site| !chunk_uids.contains(&site.chunk_uid)) {
        check.fault(FaultCode::BrokenPath, "the fix site is not on the path".to_owned());
    }
    let steps = chunk_uids.len().saturating_sub(1);
    for (field, length) in [
        ("callSiteIdsByStep", call_site_ids_by_step.len()),
        ("stepKinds", step_kinds.len()),
        ("hopCount", flow.notes.hop_count),
    ] {
        if length != steps {
            check.fault(FaultCode::BrokenPath, format!("the path has {steps} steps, but {field} has {length}"));
        }
    }
}
