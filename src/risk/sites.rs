//! The sources, sinks and sanitizers of each chunk.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::code::Code;
use super::matching::{Match, Matched, Matches};
use super::rules::Role;
use super::state::*;
use crate::ir::*;
use crate::vendored::is_vendored_script;

/// One of a function's matches.
pub(super) type MatchRef = (FunctionRef, u32);

pub(super) struct Sites<'a> {
    code: &'a Code<'a>,
    matches: &'a Matches,
    summaries: Vec<ChunkSummary>,
    summary_of: FxHashMap<DefinitionRef, usize>,
    /// The matches at each source site, best first. Sites in test files come last.
    pub roots: Vec<Vec<MatchRef>>,
    pub sinks: FxHashMap<DefinitionRef, Vec<MatchRef>>,
    /// The copies of browser libraries that have sources. As in any other dependency, these are no roots.
    vendored: Vec<FileId>,
}

struct Site<'a> {
    chunk: DefinitionRef,
    id: MatchRef,
    found: &'a Match,
}

impl<'a> Sites<'a> {
    pub(super) fn new(code: &'a Code<'a>, matches: &'a Matches) -> Self {
        let files: Vec<Vec<Site<'a>>> = code.file_ids().map(|file| sites_in(code, matches, file)).collect();
        let chunks = files.par_iter().flat_map_iter(|sites| sites.chunk_by(|a, b| a.chunk == b.chunk));
        let summaries: Vec<ChunkSummary> = chunks.map(|sites| summary(code, sites)).collect();
        let (mut sources, mut sinks) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        let is_source = |site: &Site<'_>| matches!(code.rules[site.found.rule].role, Role::Source(..));
        let is_vendored = |(id, file): &(FileId, &SourceFile)| {
            files[id.index()].iter().any(is_source) && is_vendored_script(&file.path, &file.facts.text)
        };
        let vendored: Vec<FileId> = code.program.files.iter().filter(is_vendored).map(|(id, _)| id).collect();
        for site in files.iter().flatten() {
            match code.rules[site.found.rule].role {
                Role::Source(..) if vendored.binary_search(&site.chunk.file).is_ok() => {}
                Role::Source(..) => sources.push(site),
                Role::Sink(_) => sinks.entry(site.chunk).or_default().push(site.id),
                _ => {}
            }
        }
        let place = |site: &Site<'_>| (code.program.files[site.chunk.file].is_test, site.chunk.file, site.found.span);
        sources.sort_by(|a, b| place(a).cmp(&place(b)).then(b.found.confidence.total_cmp(&a.found.confidence)));
        let roots = sources
            .chunk_by(|a, b| place(a) == place(b))
            .map(|same| same.iter().map(|site| site.id).collect())
            .collect();
        let summary_of = summaries.iter().enumerate().map(|(index, summary)| (summary.chunk, index)).collect();
        Self { code, matches, summaries, summary_of, roots, sinks, vendored }
    }

    pub(super) fn functions_with_sources(&self) -> impl Iterator<Item = FunctionRef> + Clone {
        self.roots.iter().flatten().map(|source| source.0)
    }

    pub(super) fn found(&self, (function, index): MatchRef) -> &'a Match {
        &self.matches[function][index as usize]
    }

    pub(super) fn chunk(&self, id: MatchRef) -> DefinitionRef {
        self.code.chunk_at(id.0.file, self.found(id).span)
    }

    pub(super) fn endpoint(&self, id: MatchRef) -> Endpoint {
        let (found, chunk) = (self.found(id), self.chunk(id));
        let (rule, summary) = (&self.code.rules[found.rule], &self.summaries[self.summary_of[&chunk]]);
        let signal = summary.sources.iter().chain(&summary.sinks).find(|signal| signal.rule_id == rule.id);
        let signal = signal.expect("every source and sink is among its chunk's signals");
        Endpoint {
            chunk,
            span: found.span,
            rule_id: rule.id.clone(),
            ordinal: signal.evidence.partition_point(|&span| span < found.span) as u32,
            category: signal.category.clone(),
            severity: signal.severity,
        }
    }

    /// Adds the summaries, and the counts that do not depend on any flow.
    pub(super) fn complete(mut self, state: &mut RiskInterproceduralState) {
        for (index, flow) in state.flows.iter().enumerate().filter(|(_, flow)| flow.is_local()) {
            self.summaries[self.summary_of[&flow.source.chunk]].local_flows.push(index);
        }
        let (program, links) = (self.code.program, self.code.links);
        let edges_in = |file| {
            let calls = links.files[file].functions.rows().iter().flat_map(|function| &function.calls);
            let resolved = calls.filter(|call| call.status.has_known_targets());
            let mut edges: Vec<_> =
                resolved.flat_map(|call| call.targets.iter().map(|it| (call.caller, it.definition))).collect();
            edges.sort_unstable();
            edges.dedup();
            edges.len() as u64
        };
        state.stats.resolved_edges = self.code.file_ids().map(edges_in).sum();
        state.stats.chunks_considered =
            program.files.rows().iter().map(|file| file.facts.definitions.len() as u64).sum();
        state.stats.source_roots = self.roots.len() as u64;
        state.vendored_scripts = self.vendored.iter().map(|&file| program.files[file].path.clone()).collect();
        state.summaries = self.summaries;
    }
}

/// In order of chunk, rule and position. A field that is always safe, such as a length, is no signal.
fn sites_in<'a>(code: &Code<'a>, matches: &'a Matches, file: FileId) -> Vec<Site<'a>> {
    let is_signal = |&(function, _, found): &(FunctionRef, u32, &Match)| match code.rules[found.rule].role {
        _ if found.part == Matched::Unmet => false,
        Role::Source(..) | Role::Sink(_) => true,
        Role::Sanitizer(_) => matches!(code.program[function].op(found.at), Op::Call(_)),
        _ => false,
    };
    let site = |(function, index, found): (_, _, &'a Match)| Site {
        chunk: code.chunk_at(file, found.span),
        id: (function, index),
        found,
    };
    let mut sites: Vec<Site<'a>> = matches.in_file(file).filter(is_signal).map(site).collect();
    sites.sort_by_key(|site| {
        (code.program[site.chunk].span.start, site.chunk, &code.rules[site.found.rule].id, site.found.span)
    });
    sites
}

fn summary(code: &Code<'_>, sites: &[Site<'_>]) -> ChunkSummary {
    let (sources, sinks, sanitizers, local_flows) = Default::default();
    let mut summary = ChunkSummary { chunk: sites[0].chunk, sources, sinks, sanitizers, local_flows };
    for same in sites.chunk_by(|a, b| a.found.rule == b.found.rule) {
        let rule = &code.rules[same[0].found.rule];
        let mut evidence: Vec<Span> = same.iter().map(|site| site.found.span).collect();
        evidence.dedup();
        let signals = match rule.role {
            Role::Source(..) => &mut summary.sources,
            Role::Sink(_) => &mut summary.sinks,
            _ => &mut summary.sanitizers,
        };
        signals.push(Signal {
            rule_id: rule.id.clone(),
            category: code.rules.category_label(rule),
            severity: rule.severity(),
            confidence: same.iter().map(|site| site.found.confidence).fold(0.0, f32::max),
            evidence,
        });
    }
    summary
}
