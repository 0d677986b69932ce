//! The write step: turns what the analysis found into rows, and hands them to the store.

mod call_sites;
mod chunks;
mod entry_points;
mod flows;
mod locator;
mod origins;
mod remarks;
mod summaries;
mod traces;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::Result;
use crate::config::{Config, Gate, Gating, Mode, RiskInterprocedural};
use crate::graph::{Tables, Truncation};
use crate::ir::Program;
use crate::link::Links;
use crate::risk::RiskInterproceduralState;
use crate::store::rows::*;
use crate::store::{BuildWriter, FORMAT_VERSION, GRAPH_FILE};
use crate::vocabulary::TEMPLATE_FAMILY;
use flows::RiskRows;
use locator::Locator;
pub(crate) use remarks::line_remarks;
pub(crate) use traces::{finding_rows, flows_of_origins};

/// A witness may have hundreds of steps, so few are held at once.
const WITNESSES_PER_PART: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct WriteInput<'a> {
    pub signature: &'a str,
    pub mode: Mode,
    pub config: &'a Config,
    /// Skipped files included.
    pub files: &'a [FileMetaRow],
    pub program: &'a Program,
    pub links: &'a Links,
    /// Absent when risk is gated off.
    pub risk: Option<&'a RiskInterproceduralState>,
    pub graph_truncation: &'a [Truncation],
}

/// Fills an empty folder with a whole build.
pub(crate) fn write_build(folder: &Path, input: WriteInput<'_>, graph: Tables) -> Result<IndexState> {
    let writer = BuildWriter::new(folder);
    let gating = input.config.gating(input.mode);
    let no_risk = RiskInterproceduralState::default();
    let risk = input.risk.unwrap_or(&no_risk);
    let locator = Locator::new(input.program);
    let risk_rows = RiskRows::new(&locator, risk);

    let write_chunks = || {
        let summarized = if gating.interprocedural.enabled { &risk.summaries[..] } else { &[] };
        writer.rows(input.files.to_vec())?;
        chunks::write(&writer, input.program, summarized)
    };
    let (graph, (chunks, flows)) = rayon::join(
        || writer.binary(GRAPH_FILE, |output| graph.write(output)),
        || rayon::join(write_chunks, || write_risk(&writer, input, &gating, &risk_rows)),
    );
    graph.and(chunks)?;
    let flows = flows?;

    let state = index_state(input, &gating, &risk_rows);
    if gating.summary_artifacts.enabled {
        writer.document(&stats(&writer, &state, risk, &flows))?;
    }
    writer.document(&state)?;
    writer.finish()?;
    Ok(state)
}

/// Returns the flows as they were written.
fn write_risk(
    writer: &BuildWriter<'_>,
    input: WriteInput<'_>,
    gating: &Gating,
    rows: &RiskRows<'_>,
) -> Result<Vec<RiskFlowRow>> {
    if gating.risk.enabled {
        writer.rows(rows.entry_points())?;
    }
    if gating.findings_artifact.enabled {
        writer.rows(rows.findings.clone())?;
        writer.rows(rows.origins())?;
        writer.rows(rows.origin_runs())?;
        let order = rows.flows_in_order();
        let parts = Vec::from_iter(order.chunks(WITNESSES_PER_PART));
        writer.rows_in_parts(parts.len(), |part| rows.witnesses(parts[part].iter().copied()))?;
        writer.rows(rows.excerpts())?;
    }
    if gating.summary_artifacts.enabled {
        writer.rows(summaries::rows(rows))?;
    }
    if !gating.flow_artifacts.enabled {
        return Ok(Vec::new());
    }
    let indexing = &input.config.indexing;
    let sites = call_sites::CallSiteRows::new(rows, input.links, indexing.call_sites);
    let flows = writer.rows(rows.flows(&sites, &indexing.risk_interprocedural))?;
    writer.rows(sites.into_rows())?;
    Ok(flows)
}

fn absent_files(gating: &Gating) -> BTreeMap<String, String> {
    let gated: [(Gate, &[&str]); 4] = [
        (gating.risk, &[EntryPointRow::FILE]),
        (
            gating.findings_artifact,
            &[RiskFindingRow::FILE, RiskOriginRow::FILE, OriginRunsRow::FILE, WitnessRow::FILE, ExcerptRow::FILE],
        ),
        (gating.summary_artifacts, &[RiskSummaryRow::FILE, RiskStats::FILE]),
        (gating.flow_artifacts, &[RiskFlowRow::FILE, CallSiteRow::FILE]),
    ];
    let mut absent = BTreeMap::new();
    for (gate, files) in gated {
        if let Some(reason) = gate.reason {
            absent.extend(files.iter().map(|&file| (file.to_owned(), reason.to_owned())));
        }
    }
    absent
}

fn index_state(input: WriteInput<'_>, gating: &Gating, rows: &RiskRows<'_>) -> IndexState {
    let stats = &rows.state.stats;
    let settings =
        RiskInterprocedural { enabled: gating.interprocedural.enabled, ..input.config.indexing.risk_interprocedural };
    let with_status = |status| input.files.iter().filter(|file| file.status == status).count();
    let risk_truncation = (stats.caps_hit.iter())
        .map(|hit| Truncation::new("risk", hit.cap.as_str(), hit.limit).omitted(hit.omitted as usize));
    let timeout = stats.timed_out.then(|| Truncation::new("risk", "timeBudgetMs", settings.time_budget_ms));
    IndexState {
        schema_version: SchemaVersion::default(),
        format_version: FORMAT_VERSION,
        tool_version: env!("CARGO_PKG_VERSION").to_owned(),
        index_signature: input.signature.to_owned(),
        mode: input.mode,
        files: FileCounts {
            total: input.files.len(),
            partial: with_status(FileStatus::Partial),
            skipped: with_status(FileStatus::Skipped),
        },
        features: Features { risk_interprocedural: settings.enabled },
        extensions: Extensions { risk_interprocedural: settings },
        absent: absent_files(gating),
        findings: input.risk.map(|_| rows.findings.iter().filter(|row| !row.suppressed && !row.is_test).count()),
        source_roots: stats.source_roots,
        timed_out: stats.timed_out,
        incomplete: incomplete_reasons(gating, rows.state, &settings)
            .into_iter()
            .chain(only_pages(input.program))
            .collect(),
        unmatched_rules: rows.state.unmatched_rules.clone(),
        vendored_scripts: rows.state.vendored_scripts.clone(),
        frameworks: rows.state.frameworks.clone(),
        truncation: input.graph_truncation.iter().cloned().chain(risk_truncation).chain(timeout).collect(),
    }
}

fn incomplete_reasons(gating: &Gating, risk: &RiskInterproceduralState, settings: &RiskInterprocedural) -> Vec<String> {
    if let Some(reason) = gating.risk.reason {
        return vec![format!("risk was not analysed, because {reason}")];
    }
    let gated =
        gating.propagation.reason.map(|reason| format!("no flow was followed out of its function, because {reason}"));
    gated.into_iter().chain(risk.stats.timed_out.then(|| timeout_reason(settings))).collect()
}

/// They may belong to a program in a language that is not read.
fn only_pages(program: &Program) -> Option<String> {
    let files = program.files.rows();
    (!files.is_empty() && files.iter().all(|file| file.family == TEMPLATE_FAMILY))
        .then(|| "no file in a supported language was read, apart from pages and templates".to_owned())
}

fn timeout_reason(settings: &RiskInterprocedural) -> String {
    format!("the analysis ran past indexing.riskInterprocedural.timeBudgetMs, which is {}", settings.time_budget_ms)
}

fn stats(
    writer: &BuildWriter<'_>,
    state: &IndexState,
    risk: &RiskInterproceduralState,
    flows: &[RiskFlowRow],
) -> RiskStats {
    let settings = state.extensions.risk_interprocedural;
    let referenced: BTreeSet<&String> =
        flows.iter().flat_map(|flow| &flow.path.call_site_ids_by_step).flatten().collect();
    let risk_files = [RiskSummaryRow::FILE, RiskFindingRow::FILE, RiskFlowRow::FILE, CallSiteRow::FILE];
    RiskStats {
        schema_version: SchemaVersion::default(),
        status: if state.timed_out { RiskStatus::TimedOut } else { RiskStatus::Ok },
        reason: state.timed_out.then(|| timeout_reason(&settings)),
        effective_config: settings,
        counts: RiskCounts {
            chunks_considered: risk.stats.chunks_considered,
            summaries_emitted: writer.row_count(RiskSummaryRow::FILE).unwrap_or_default(),
            source_roots: risk.stats.source_roots,
            resolved_edges: risk.stats.resolved_edges,
            flows_emitted: flows.len() as u64,
            unique_call_sites_referenced: referenced.len() as u64,
        },
        caps_hit: risk.stats.caps_hit.iter().map(|hit| hit.cap.as_str().to_owned()).collect(),
        dropped_records: writer.oversized(),
        artifacts: risk_files.iter().filter_map(|&file| Some((file.to_owned(), writer.row_count(file)?))).collect(),
    }
}
