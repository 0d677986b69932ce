//! Brings the index up to date, doing as little as it can.

use std::num::NonZero;
use std::time::Instant;

use super::freshness::Receipt;
use super::inputs::Scan;
use super::lower::CacheUse;
use super::signature::Signature;
use super::stamps::Stamps;
use super::steps::timed;
use super::{BuildReport, Checkout, FileCounts, Survey, Timings};
use crate::store::folder::{Current, HeldBuild};
use crate::{Clock, Error, ErrorKind, Result};

/// Parsers recurse as deeply as source nests. Pages that are never touched cost nothing.
pub(super) const WORKER_STACK_BYTES: usize = 256 << 20;

/// How to build.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct BuildOptions {
    /// Ignore the cache and the last build.
    pub full: bool,
    /// One for each core by default. The index is the same for any number.
    pub threads: Option<NonZero<usize>>,
}

/// Hears how a build is going.
pub(crate) trait Progress: Send + Sync {
    /// `files` is how many times `advance` will be called in this stage.
    fn start(&self, _stage: &'static str, _files: Option<usize>) {}

    fn advance(&self) {}

    fn finish(&self) {}
}

impl Progress for () {}

pub(crate) struct Built {
    pub build: HeldBuild,
    pub report: BuildReport,
    /// They are not among the report's, since a query about anything else need not repeat them.
    pub risk_warnings: Vec<String>,
    pub survey: Survey,
}

/// One call of [`Checkout::build`].
pub(super) struct Run<'a> {
    pub checkout: &'a Checkout,
    pub progress: &'a dyn Progress,
    pub clock: Clock,
    pub stamps: &'a Stamps,
    pub timings: Timings,
}

/// What stands between the published build and a fresh one.
enum Verdict {
    Fresh(HeldBuild, Box<Receipt>),
    Rebuild { reasons: Vec<String>, changed: Vec<&'static str> },
}

impl Checkout {
    pub(crate) fn build(&self, options: BuildOptions, clock: Clock, progress: &dyn Progress) -> Result<Built> {
        let started = Instant::now();
        let stamps = if options.full { Stamps::empty(&self.folder) } else { Stamps::load(&self.folder) };
        let run = Run { checkout: self, progress, clock, stamps: &stamps, timings: Timings::default() };
        let built = workers(options.threads)?.install(|| run.update(options.full, started));
        progress.finish();
        built.inspect(|_| stamps.save())
    }

    fn judge(&self, signature: &Signature, stamps: &Stamps, full: bool) -> Verdict {
        let rebuild = |reason: &str| Verdict::Rebuild { reasons: vec![reason.to_owned()], changed: Vec::new() };
        let (build, receipt): (_, Receipt) = match self.folder.current() {
            Current::Absent => return rebuild("there was no index"),
            Current::Unreadable => return rebuild("the pointer is damaged"),
            Current::Published(build, receipt) => (build, receipt),
        };
        let reasons = if full {
            vec!["a full build was asked for".to_owned()]
        } else {
            receipt.reasons_to_rebuild(&build, signature, &self.folder, stamps)
        };
        if reasons.is_empty() {
            Verdict::Fresh(build, Box::new(receipt))
        } else {
            Verdict::Rebuild { reasons, changed: signature.parts_changed_since(&receipt.signature) }
        }
    }
}

impl Run<'_> {
    fn update(mut self, full: bool, started: Instant) -> Result<Built> {
        let Self { checkout, stamps, .. } = self;
        self.progress.start("Finding files", None);
        let Scan { inputs, mut survey, warnings } = checkout.scan(stamps)?;
        let signature = Signature::of(checkout, &inputs);
        let verdict = checkout.judge(&signature, stamps, full);
        self.timings.discover = self.clock.elapsed_ms(started);

        let (mut reasons, mut changed) = (Vec::new(), Vec::new());
        let (build, receipt) = match verdict {
            Verdict::Fresh(build, receipt) if receipt.config_file == checkout.config_file => (build, *receipt),
            _ => {
                // A bad rule should fail before the wait for the lock, and before anything is written.
                let rules = timed(self.clock, &mut self.timings.rules, || checkout.rules())?;
                let writer = checkout.folder.lock(|| self.progress.start("Waiting for another build", None))?;
                // Another build may have done the work meanwhile.
                match checkout.judge(&signature, stamps, full) {
                    Verdict::Fresh(build, receipt) => {
                        let receipt = Receipt { config_file: checkout.config_file.clone(), ..*receipt };
                        writer.point_to(&build, &receipt)?;
                        (build, receipt)
                    }
                    Verdict::Rebuild { reasons: why, changed: parts } => {
                        (reasons, changed) = (why, parts);
                        let cache = if full { CacheUse::Replace(stamps) } else { CacheUse::Update(stamps) };
                        self.analyze_and_publish(inputs, &rules, cache, &writer)?
                    }
                }
            }
        };

        let parsed = if reasons.is_empty() { 0 } else { receipt.files.parsed };
        let report = BuildReport {
            build_dir: build.dir.clone(),
            index_signature: receipt.index_signature(),
            reasons,
            changed: changed.into_iter().map(str::to_owned).collect(),
            files: FileCounts { parsed, reused: receipt.files.total - receipt.files.skipped - parsed, ..receipt.files },
            gaps: survey.merge(receipt.gaps),
            findings: receipt.findings,
            warnings: [warnings, receipt.warnings].concat(),
            timing_ms: Timings { total: self.clock.elapsed_ms(started), ..self.timings },
        };
        Ok(Built { build, report, risk_warnings: receipt.risk_warnings, survey })
    }
}

/// Falls back to fewer threads when a limit on address space has no room for their stacks.
pub(super) fn workers(threads: Option<NonZero<usize>>) -> Result<rayon::ThreadPool> {
    let mut threads = threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
    loop {
        match rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(WORKER_STACK_BYTES).build() {
            Ok(pool) => return Ok(pool),
            Err(_) if threads > 1 => threads = threads.div_ceil(4),
            Err(error) => {
                return Err(Error::new(ErrorKind::Io, format!("cannot start a thread: {error}; allow more memory")));
            }
        }
    }
}
