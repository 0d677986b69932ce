//! Checks that ids are what their rows give, that references lead somewhere, and that counts are true.

use rustc_hash::{FxHashMap, FxHashSet};

use super::files::Rows;
use super::{Fault, FaultCode, Tables, entry_points, flows};
use crate::identity;
use crate::store::rows::*;

/// The rows of one file by id.
pub(super) struct ById<'a, R> {
    rows: FxHashMap<&'a str, &'a R>,
    is_whole: bool,
}

impl<'a, R: Row> ById<'a, R> {
    pub(super) fn new(table: &'a Rows<R>, id: impl Fn(&R) -> &String, faults: &mut Vec<Fault>) -> Self {
        let mut rows = FxHashMap::default();
        for (line, row) in table.iter() {
            if rows.insert(id(row).as_str(), row).is_some() {
                faults.push(Fault::of_row::<R>(
                    FaultCode::DuplicateId,
                    line,
                    format!("an earlier row is also {}", id(row)),
                ));
            }
        }
        Self { rows, is_whole: table.is_whole() }
    }

    pub(super) fn get(&self, id: &str) -> Option<&'a R> {
        self.rows.get(id).copied()
    }
}

/// Collects the faults of one row.
pub(super) struct RowCheck<'f> {
    file: &'static str,
    line: usize,
    faults: &'f mut Vec<Fault>,
}

impl RowCheck<'_> {
    pub(super) fn fault(&mut self, code: FaultCode, message: String) {
        self.faults.push(Fault { row: Some(self.line), ..Fault::of_file(code, self.file, message) });
    }

    pub(super) fn id(&mut self, field: &str, written: &str, computed: &str) {
        if written != computed {
            self.fault(FaultCode::IdMismatch, format!("{field} is {written}, but the row gives {computed}"));
        }
    }

    pub(super) fn find<'a, R: Row>(&mut self, table: &ById<'a, R>, id: &str) -> Option<&'a R> {
        let row = table.get(id);
        if row.is_none() && table.is_whole {
            self.fault(FaultCode::BadReference, format!("{id} is not in {}", R::FILE));
        }
        row
    }

    pub(super) fn agrees(&mut self, field: &str, written: &str, other: &str, other_file: &str) {
        if written != other {
            self.fault(FaultCode::BadReference, format!("{field} is {written}, but {other_file} says {other}"));
        }
    }

    pub(super) fn chunk(&mut self, chunks: &ById<'_, ChunkMetaRow>, uid: &str, symbol_id: Option<&str>, file: &str) {
        let Some(chunk) = self.find(chunks, uid) else { return };
        self.agrees("file", file, &chunk.file, ChunkMetaRow::FILE);
        if let Some(symbol_id) = symbol_id {
            self.agrees("symbolId", symbol_id, &chunk.symbol_id, ChunkMetaRow::FILE);
        }
    }

    fn count(&mut self, field: &str, written: u64, found: Option<usize>) {
        if let Some(found) = found.filter(|&found| found as u64 != written) {
            self.fault(FaultCode::Stats, format!("{field} is {written}, but the rows give {found}"));
        }
    }
}

pub(super) fn each_row<R: Row>(table: &Rows<R>, faults: &mut Vec<Fault>, mut visit: impl FnMut(&mut RowCheck<'_>, &R)) {
    for (line, row) in table.iter() {
        visit(&mut RowCheck { file: R::FILE, line, faults }, row);
    }
}

pub(super) fn check(tables: &Tables, faults: &mut Vec<Fault>) {
    let files = ById::new(&tables.files, |row| &row.file, faults);
    let chunks = ById::new(&tables.chunks, |row| &row.chunk_uid, faults);
    let summaries = ById::new(&tables.summaries, |row| &row.chunk_uid, faults);
    let mut symbols = FxHashSet::default();
    for (line, chunk) in tables.chunks.iter() {
        let mut check = RowCheck { file: ChunkMetaRow::FILE, line, faults };
        check_chunk(&mut check, chunk, &files, &summaries);
        if !symbols.insert(&chunk.symbol_id) {
            check.fault(FaultCode::DuplicateId, format!("an earlier row is also {}", chunk.symbol_id));
        }
    }
    each_row(&tables.summaries, faults, |check, summary| check_summary(check, summary, &chunks));
    each_row(&tables.call_sites, faults, |check, site| {
        check.id("callSiteId", &site.call_site_id, &site.computed_id());
        check.chunk(&chunks, &site.caller_chunk_uid, None, &site.file);
        if let Some(target) = &site.target_chunk_uid {
            check.find(&chunks, target);
        }
    });
    each_row(&tables.excerpts, faults, |check, excerpt| {
        check.find(&files, &excerpt.file);
    });
    entry_points::check(tables, &files, &symbols, faults);
    flows::check(tables, &chunks, faults);
    if let Some(state) = &tables.state {
        check_state(&mut RowCheck { file: IndexState::FILE, line: 1, faults }, state, tables);
    }
    if let Some(stats) = &tables.stats {
        check_stats(&mut RowCheck { file: RiskStats::FILE, line: 1, faults }, stats, tables);
    }
}

fn check_chunk(
    check: &mut RowCheck<'_>,
    chunk: &ChunkMetaRow,
    files: &ById<'_, FileMetaRow>,
    summaries: &ById<'_, RiskSummaryRow>,
) {
    check.id("chunkUid", &chunk.chunk_uid, &identity::chunk_uid(&chunk.symbol_id, &chunk.text_hash));
    if !chunk.symbol_id.starts_with(&identity::symbol_id(&chunk.file, "")) {
        check.fault(FaultCode::IdMismatch, format!("symbolId {} is not one of {}", chunk.symbol_id, chunk.file));
    }
    check.find(files, &chunk.file);
    if chunk.docmeta.is_some() {
        check.find(summaries, &chunk.chunk_uid);
    }
}

fn check_summary(check: &mut RowCheck<'_>, summary: &RiskSummaryRow, chunks: &ById<'_, ChunkMetaRow>) {
    check.chunk(chunks, &summary.chunk_uid, Some(&summary.symbol.symbol_id), &summary.file);
    if !summary.truncated && summary.totals != summary.signals.lengths() {
        check.fault(FaultCode::Stats, "totals are not the lengths of the lists in signals".to_owned());
    }
    let Some(chunk) = chunks.get(&summary.chunk_uid) else { return };
    if chunk.docmeta.as_ref().map(|docmeta| docmeta.risk.summary.counts) != Some(summary.totals) {
        check.fault(FaultCode::Stats, format!("totals are not the counts in {}", ChunkMetaRow::FILE));
    }
}

fn count_where<R>(table: &Rows<R>, is_counted: impl Fn(&R) -> bool) -> Option<usize> {
    table.is_whole().then(|| table.values().filter(|row| is_counted(row)).count())
}

fn check_state(check: &mut RowCheck<'_>, state: &IndexState, tables: &Tables) {
    let with_status = |status| count_where(&tables.files, |file| file.status == status);
    check.count("files.total", state.files.total as u64, tables.files.line_count);
    check.count("files.partial", state.files.partial as u64, with_status(FileStatus::Partial));
    check.count("files.skipped", state.files.skipped as u64, with_status(FileStatus::Skipped));
    let reported = count_where(&tables.findings, |finding| !finding.suppressed && !finding.is_test);
    check.count("findings", state.findings.unwrap_or_default() as u64, reported);
}

fn check_stats(check: &mut RowCheck<'_>, stats: &RiskStats, tables: &Tables) {
    let (counts, flows) = (&stats.counts, &tables.flows);
    let referenced: FxHashSet<_> = flows.values().flat_map(|flow| &flow.path.call_site_ids_by_step).flatten().collect();
    let has_no_flows_file = tables.state.as_ref().is_some_and(|state| state.absent.contains_key(RiskFlowRow::FILE));
    check.count("summariesEmitted", counts.summaries_emitted, tables.summaries.line_count);
    check.count("flowsEmitted", counts.flows_emitted, flows.line_count.or(has_no_flows_file.then_some(0)));
    let referenced = (flows.is_whole() || has_no_flows_file).then_some(referenced.len());
    check.count("uniqueCallSitesReferenced", counts.unique_call_sites_referenced, referenced);
    for (file, found) in [
        (RiskSummaryRow::FILE, tables.summaries.line_count),
        (RiskFindingRow::FILE, tables.findings.line_count),
        (RiskFlowRow::FILE, flows.line_count),
        (CallSiteRow::FILE, tables.call_sites.line_count),
    ] {
        check.count(&format!("the count of {file}"), stats.artifacts.get(file).copied().unwrap_or_default(), found);
    }
}
