//! The rows of `risk_summaries.jsonl`.

use rayon::prelude::*;

use super::flows::{RiskRows, rounded};
use super::{Locator, chunks};
use crate::identity;
use crate::ir::{FileId, Span};
use crate::risk::{ChunkSummary, Signal};
use crate::store::rows::*;

pub(super) fn rows(risk: &RiskRows<'_>) -> Vec<RiskSummaryRow> {
    risk.state.summaries.par_iter().map(|summary| row(risk, summary)).collect()
}

fn row(risk: &RiskRows<'_>, summary: &ChunkSummary) -> RiskSummaryRow {
    let (locator, chunk) = (risk.locator, summary.chunk);
    let (file, definition) = (&locator.program.files[chunk.file], &locator.program[chunk]);
    let signal_rows = |signals: &[Signal]| signals.iter().map(|one| signal(locator, chunk.file, one)).collect();
    let signals = Signals {
        sources: signal_rows(&summary.sources),
        sinks: signal_rows(&summary.sinks),
        sanitizers: signal_rows(&summary.sanitizers),
        local_flows: summary.local_flows.iter().map(|&index| local_flow(risk, index)).collect(),
    };
    RiskSummaryRow {
        schema_version: SchemaVersion::default(),
        chunk_uid: locator.chunk_uid(chunk),
        file: file.path.clone(),
        language_id: file.language_id.to_owned(),
        symbol: SymbolName {
            symbol_id: locator.symbol_id(chunk),
            name: identity::raw_text(&file.facts.names[definition.name]),
            kind: chunks::kind(definition.kind),
        },
        totals: signals.lengths(),
        signals,
        truncated: false,
    }
}

fn signal(locator: &Locator<'_>, file: FileId, signal: &Signal) -> SignalRow {
    SignalRow {
        rule_id: signal.rule_id.clone(),
        category: signal.category.clone(),
        severity: signal.severity,
        confidence: rounded(signal.confidence),
        evidence: signal.evidence.iter().map(|&span| evidence(locator, file, span)).collect(),
    }
}

fn local_flow(risk: &RiskRows<'_>, index: usize) -> LocalFlow {
    let flow = &risk.state.flows[index];
    let finding = &risk.findings[flow.finding];
    LocalFlow {
        flow_id: risk.flow_ids[index].clone(),
        fingerprint: finding.fingerprint.clone(),
        source_rule_id: flow.source.rule_id.clone(),
        signal: SignalRow {
            rule_id: flow.sink.rule_id.clone(),
            category: finding.category.clone(),
            severity: Some(finding.severity),
            confidence: rounded(flow.confidence),
            evidence: [&flow.source, &flow.sink].map(|end| evidence(risk.locator, end.chunk.file, end.span)).into(),
        },
    }
}

fn evidence(locator: &Locator<'_>, file: FileId, span: Span) -> Evidence {
    let snippet = identity::raw_text(locator.text(file, span));
    Evidence { region: locator.region(file, span), snippet_hash: identity::long_id([snippet.as_str()]) }
}
