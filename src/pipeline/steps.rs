//! The steps from inputs to a published build, in order.

use std::time::Instant;

use super::build::{Run, workers};
use super::freshness::Receipt;
use super::inputs::Input;
use super::lower::{CacheUse, Facts};
use super::signature::Signature;
use super::stamps::Stamps;
use super::{Checkout, FileCounts, Gaps, damage, relations, write};
use crate::ir::Program;
use crate::lang::{self, Workspace};
use crate::link::{self, Links};
use crate::risk::{self, Rules};
use crate::store::folder::{HeldBuild, MANIFEST, Writer};
use crate::store::rows::{FileMetaRow, FileStatus};
use crate::{Clock, Result};

impl Run<'_> {
    pub(super) fn analyze_and_publish(
        &mut self,
        mut inputs: Vec<Input>,
        rules: &Rules,
        cache: CacheUse,
        writer: &Writer<'_>,
    ) -> Result<(HeldBuild, Receipt)> {
        let Self { checkout, progress, clock, ref mut timings } = *self;
        let (config, gating) = (&checkout.config, checkout.config.gating(checkout.mode));
        let mut facts = timed(clock, &mut timings.lower, || checkout.lower(&mut inputs, cache, progress))?;
        // Taken again, so that it describes the bytes that were analysed even if a file just changed.
        let signature = Signature::of(checkout, &inputs);

        progress.start("Linking", None);
        let links = timed(clock, &mut timings.link, || checkout.link(&mut facts));

        progress.start("Following flows", None);
        let program = &facts.program;
        let caps = checkout.config.indexing.caps();
        let analyze = || risk::analyze(program, &links, rules, &config.indexing.risk_interprocedural);
        let (risk, relations) = rayon::join(
            || timed(clock, &mut timings.risk, || gating.risk.enabled.then(analyze)),
            || timed(clock, &mut timings.relations, || relations::relate(program, &links, &caps)),
        );

        progress.start("Writing", None);
        let gaps = gaps(&facts.files);
        let unmatched_rules = risk.iter().flat_map(|risk| &risk.unmatched_rules);
        let unmatched_rules = unmatched_rules.map(|id| format!("the rule `{id}` matches nothing; check its name"));
        let warnings = facts.warnings.iter().cloned().chain(unmatched_rules).collect();
        let input = write::WriteInput {
            signature: &signature.id(),
            mode: checkout.mode,
            config,
            files: &facts.files,
            program,
            links: &links,
            risk: risk.as_ref(),
            graph: &relations.bytes,
            graph_truncation: &relations.truncation,
        };
        let published = timed(clock, &mut timings.write, || {
            writer.publish(|dir| {
                let state = write::write_build(dir, input)?;
                Ok(Receipt {
                    signature,
                    config_file: checkout.config_file.clone(),
                    manifest_hash: damage::hash_of(dir, MANIFEST, &Stamps::empty(&checkout.folder)),
                    timed_out: state.timed_out,
                    files: counts(&facts, &gaps),
                    gaps,
                    findings: state.findings,
                    warnings,
                })
            })
        });
        // Freeing takes a while, and a command that is about to exit need not wait for it.
        rayon::spawn(move || drop((facts, links, risk)));
        published
    }
}

impl Checkout {
    /// Links the tree as it is now, from cached facts where it can, and writes nothing.
    pub(crate) fn reanalyze<T: Send>(&self, then: impl FnOnce(&Program, &Links, &Rules) -> T + Send) -> Result<T> {
        let rules = self.rules()?;
        workers(None)?.install(|| {
            let mut scan = self.scan(&Stamps::load(&self.folder))?;
            let mut facts = self.lower(&mut scan.inputs, CacheUse::ReadOnly, &())?;
            let links = self.link(&mut facts);
            Ok(then(&facts.program, &links, &rules))
        })
    }

    fn link(&self, facts: &mut Facts) -> Links {
        let workspace = Workspace { program: &facts.program, manifests: &facts.manifests };
        let semantics = lang::semantics(self.languages(), workspace, &mut facts.warnings);
        link::link(&facts.program, &semantics, self.config.indexing.max_candidates())
    }
}

fn timed<T>(clock: Clock, milliseconds: &mut u64, step: impl FnOnce() -> T) -> T {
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
