//! The steps from inputs to a published build, in order.

use std::time::Instant;

use super::build::{Run, workers};
use super::freshness::Receipt;
use super::inputs::Input;
use super::lower::{CacheUse, Facts};
use super::relations::{Parts, Relations};
use super::signature::Signature;
use super::stamps::Stamps;
use super::survey::unread_manifests;
use super::{Checkout, FileCounts, Gaps, damage, write};
use crate::ir::Program;
use crate::lang::{self, Workspace};
use crate::link::{self, Links};
use crate::risk::{self, FurtherFlows, RiskInterproceduralState, Rules};
use crate::store::folder::{HeldBuild, Writer};
use crate::store::rows::{FileMetaRow, FileStatus};
use crate::{Clock, Error, ErrorKind, Result};

/// What the stages between lowering and writing make of the facts.
struct Analysis {
    links: Links,
    /// Absent when risk is gated off.
    risk: Option<RiskInterproceduralState>,
    relations: Relations,
    warnings: Vec<String>,
}

impl Run<'_> {
    pub(super) fn analyze_and_publish(
        &mut self,
        mut inputs: Vec<Input>,
        rules: &Rules,
        cache: CacheUse<'_>,
        writer: &Writer<'_>,
    ) -> Result<(HeldBuild, Receipt)> {
        let Self { checkout, progress, clock, stamps, .. } = *self;
        let lower = || checkout.lower(&mut inputs, cache, progress);
        let mut facts = timed(clock, &mut self.timings.lower, lower).map_err(unwritable)?;
        // Taken again, so that it describes the bytes that were analysed even if a file just changed.
        let signature = Signature::of(checkout, &inputs);
        let mut analysis = facts.without_faulty_files(|facts| self.analyze(facts, rules));

        progress.start("Writing", None);
        let warnings = [&facts.warnings[..], &analysis.warnings].concat();
        let gaps = Gaps { unread_paths: unread_manifests(&inputs, &warnings), ..gaps(&facts.files) };
        let graph = std::mem::take(&mut analysis.relations.tables);
        let input = write::WriteInput {
            signature: &signature.id(),
            mode: checkout.mode,
            config: &checkout.config,
            files: &facts.files,
            program: &facts.program,
            links: &analysis.links,
            risk: analysis.risk.as_ref(),
            graph_truncation: &analysis.relations.truncation,
        };
        let published = timed(clock, &mut self.timings.write, || {
            writer.publish(|dir| {
                let state = write::write_build(dir, input, graph)?;
                Ok(Receipt {
                    signature,
                    config_file: checkout.config_file.clone(),
                    manifest_hash: damage::vouch_for_build(dir, stamps)?,
                    timed_out: state.timed_out,
                    files: counts(&facts, &gaps),
                    gaps,
                    findings: state.findings,
                    warnings,
                    risk_warnings: analysis.risk.iter().flat_map(RiskInterproceduralState::warnings).collect(),
                })
            })
        });
        // Freeing takes a while, and a command that is about to exit need not wait for it.
        rayon::spawn(move || drop((inputs, facts, analysis)));
        published.map_err(unwritable)
    }

    fn analyze(&mut self, facts: &Facts, rules: &Rules) -> Analysis {
        let Self { checkout, progress, clock, ref mut timings, .. } = *self;
        let (config, program) = (&checkout.config, &facts.program);
        progress.start("Linking", None);
        let (links, warnings) = timed(clock, &mut timings.link, || checkout.link(facts, rules));

        progress.start("Following flows", None);
        let analyze =
            || risk::analyze(program, &links, rules, &config.indexing.risk_interprocedural, FurtherFlows::UpToCaps);
        let (risk, parts) = rayon::join(
            || timed(clock, &mut timings.risk, || config.gating(checkout.mode).risk.enabled.then(analyze)),
            || timed(clock, &mut timings.relations, || Parts::new(program, &links)),
        );
        let (requests, mut joining) = (risk.as_ref().map_or(&[][..], |risk| &risk.requests), 0);
        let relations = timed(clock, &mut joining, || parts.relate(program, &links, requests, &config.indexing.caps()));
        timings.relations += joining;
        Analysis { links, risk, relations, warnings }
    }
}

impl Checkout {
    /// Links the tree as it is now, from cached facts where it can, and writes nothing.
    pub(crate) fn reanalyze<T: Send>(&self, then: impl FnOnce(&Program, &Links, &Rules) -> T + Send) -> Result<T> {
        let rules = self.rules()?;
        workers(None)?.install(|| {
            let mut scan = self.scan(&Stamps::load(&self.folder))?;
            let mut facts = self.lower(&mut scan.inputs, CacheUse::ReadOnly, &())?;
            let (links, _) = facts.without_faulty_files(|facts| self.link(facts, &rules));
            Ok(then(&facts.program, &links, &rules))
        })
    }

    /// Also returns warnings, such as one for each manifest that cannot be read.
    pub(super) fn link(&self, facts: &Facts, rules: &Rules) -> (Links, Vec<String>) {
        let workspace = Workspace { program: &facts.program, manifests: &facts.manifests };
        let mut warnings = Vec::new();
        let semantics = lang::semantics(self.languages(), workspace, &mut warnings);
        let mut links = link::link(&facts.program, &semantics, self.config.indexing.max_candidates());
        risk::link_messages(&facts.program, &mut links, rules);
        (links, warnings)
    }
}

fn unwritable(cause: impl std::fmt::Display) -> Error {
    let message = format!(
        "cannot write the index: {cause}; the last one is left as it was. Make room, or give another folder with --index-root"
    );
    Error::new(ErrorKind::Io, message)
}

pub(super) fn timed<T>(clock: Clock, milliseconds: &mut u64, step: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = step();
    *milliseconds = clock.elapsed_ms(started);
    result
}

fn gaps(files: &[FileMetaRow]) -> Gaps {
    let with_status = |status| {
        let files = files.iter().filter(|row| row.status == status);
        files.map(|row| (row.file.clone(), row.reason.clone().unwrap_or_default())).collect()
    };
    Gaps {
        skipped_files: with_status(FileStatus::Skipped),
        partial_files: with_status(FileStatus::Partial),
        ..Gaps::default()
    }
}

fn counts(facts: &Facts, gaps: &Gaps) -> FileCounts {
    FileCounts {
        total: facts.files.len(),
        parsed: facts.parsed,
        reused: facts.program.files.len() - facts.parsed,
        partial: gaps.partial_files.len(),
        skipped: gaps.skipped_files.len(),
    }
}
