//! A context pack as text or Markdown. It has no colours, since its size is what counts.

use super::escape::{code_block, code_span, terminal, terminal_lines};
use super::listing::{document, remarks};
use super::notes;
use crate::{ContextPack, PackPart, PackRole};

fn role(part: &PackPart) -> &'static str {
    match part.role {
        PackRole::Seed => "Seed",
        PackRole::Caller => "Caller",
        PackRole::Callee => "Callee",
        PackRole::Type => "Type",
        PackRole::Flow => "Risk flow",
    }
}

/// `src/db.py:10-14, of lines 10-40`.
fn extent(part: &PackPart) -> String {
    let (source, lines) = (&part.source, part.place.lines);
    let last = source.start_line + source.text.matches('\n').count() as u32;
    let whole = if source.truncated { format!(", of lines {}-{}", lines.start, lines.end) } else { String::new() };
    format!("{}:{}-{last}{whole}", part.place.file_rel_path, source.start_line)
}

/// That more lies beyond the depth goes without saying in a pack.
fn caveats(pack: &ContextPack) -> Vec<String> {
    let felt = pack.truncation.iter().filter(|record| record.cap != "maxDepth");
    felt.map(|record| {
        notes::truncation(record, &["maxBytes", "maxTokens", "maxFanoutPerNode", "maxNodes", "maxWorkUnits"])
    })
    .collect()
}

pub(crate) fn text(pack: &ContextPack) -> String {
    let part = |part: &PackPart| {
        let why = if part.role == PackRole::Seed { String::new() } else { format!(": {}", part.why) };
        let heading = terminal(&format!("== {} {} ({}){why}", role(part), part.place.label(), extent(part)));
        [heading].into_iter().chain(terminal_lines(&part.source.text)).collect::<Vec<_>>().join("\n")
    };
    document(pack.parts.iter().map(part).chain([caveats(pack).join("\n")]))
}

pub(crate) fn markdown(pack: &ContextPack) -> String {
    let part = |part: &PackPart| {
        let why = if part.role == PackRole::Seed { String::new() } else { format!(": {}", code_span(&part.why)) };
        let (name, source) = (code_span(part.place.label()), code_block(&part.language, &part.source.text));
        format!("## {} {name}\n\n{}{why}\n\n{}", role(part), code_span(&extent(part)), source.trim_end())
    };
    document(pack.parts.iter().map(part).chain([remarks(&caveats(pack))]))
}
