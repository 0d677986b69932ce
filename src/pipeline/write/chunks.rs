//! The rows of `chunk_meta.jsonl`.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::ir::{
    DefinitionId, DefinitionKind, DefinitionRef, FieldDefinition, FileId, Id, LineIndex, Name, Program, SourceFile,
    Span,
};
use crate::risk::ChunkSummary;
use crate::store::BuildWriter;
use crate::store::rows::*;
use crate::{Result, identity};

const TOP_CATEGORIES: usize = 3;

pub(super) fn write(writer: &BuildWriter<'_>, program: &Program, summaries: &[ChunkSummary]) -> Result<()> {
    let summaries: FxHashMap<DefinitionRef, &ChunkSummary> =
        summaries.iter().map(|summary| (summary.chunk, summary)).collect();
    writer.rows_in_parts(program.files.len(), |index| {
        let id = FileId::from_index(index);
        let (file, facts) = (&program.files[id], program.facts(id));
        let lines = LineIndex::new(&facts.text);
        let definition = |&chunk: &DefinitionId| {
            let it = &facts.definitions[chunk];
            let risk = summaries.get(&id.with(chunk)).map(|summary| RiskDocmeta { summary: compact(summary) });
            let row = row(file, &lines, kind(it.kind), [it.name, it.symbol], it.span, &it.text_hash);
            ChunkMetaRow { docmeta: risk.map(|risk| Docmeta { risk }), ..row }
        };
        let field =
            |it: &FieldDefinition| row(file, &lines, ChunkKind::Field, [it.name, it.symbol], it.span, &it.text_hash);
        facts.definitions_in_order.iter().map(definition).chain(facts.fields.iter().map(field)).collect()
    })
}

fn row(
    file: &SourceFile,
    lines: &LineIndex<'_>,
    kind: ChunkKind,
    [name, symbol]: [Name; 2],
    span: Span,
    text_hash: &[u8; 32],
) -> ChunkMetaRow {
    let symbol_id = identity::symbol_id(&file.path, &file.facts.names[symbol]);
    let text_hash = identity::hex(text_hash);
    ChunkMetaRow {
        schema_version: SchemaVersion::default(),
        chunk_uid: identity::chunk_uid(&symbol_id, &text_hash),
        symbol_id,
        text_hash,
        file: file.path.clone(),
        name: file.facts.names[name].to_owned(),
        kind,
        start_line: lines.line(span.start),
        end_line: lines.last_line(span),
        docmeta: None,
    }
}

pub(super) fn kind(kind: DefinitionKind) -> ChunkKind {
    match kind {
        DefinitionKind::Module => ChunkKind::Module,
        DefinitionKind::Function => ChunkKind::Function,
        DefinitionKind::Method => ChunkKind::Method,
        DefinitionKind::Class => ChunkKind::Class,
        DefinitionKind::Type => ChunkKind::Type,
        DefinitionKind::Variable => ChunkKind::Variable,
        DefinitionKind::Section => ChunkKind::Section,
    }
}

fn compact(summary: &ChunkSummary) -> CompactSummary {
    let mut worst_first: Vec<_> = summary.sinks.iter().map(|sink| (Reverse(sink.severity), &sink.category)).collect();
    worst_first.sort();
    let mut top_categories = Vec::new();
    for (_, category) in worst_first {
        if top_categories.len() < TOP_CATEGORIES && !top_categories.contains(category) {
            top_categories.push(category.clone());
        }
    }
    CompactSummary {
        counts: SignalTotals {
            sources: summary.sources.len(),
            sinks: summary.sinks.len(),
            sanitizers: summary.sanitizers.len(),
            local_flows: summary.local_flows.len(),
        },
        max_severity: summary.sinks.iter().filter_map(|sink| sink.severity).max(),
        top_categories,
    }
}
