//! Analyses a merge base as a cold build of it would, from the tree's cached facts where it can. Nothing is written.

mod files;
mod settings;

use rustc_hash::FxHashMap;

use super::build::workers;
use super::lower::{CacheUse, Facts};
use super::signature::Signature;
use super::stamps::Stamps;
use super::{Checkout, write};
use crate::Result;
use crate::changes::{self, Base};
use crate::config::RiskInterprocedural;
use crate::risk::{self, FurtherFlows};
use crate::store::rows::{FileStatus, FindingRows, IndexState};
use files::Sides;

#[derive(Default)]
pub(crate) struct BaseFindings {
    /// With the base's paths. Absent if the base has all the inputs of the build, and so its findings.
    pub rows: Option<FindingRows>,
    /// The tree's path for each of the base's that has moved.
    pub renames: FxHashMap<String, String>,
    pub warnings: Vec<String>,
}

impl Checkout {
    /// `built` is the state of the build that the base is to be compared with.
    pub(crate) fn analyze_base(&self, revision: &str, built: &IndexState) -> Result<BaseFindings> {
        let base = Base::open(&self.root, revision)?;
        let mut warnings = Vec::new();
        let (earlier, rules) = self.with_settings_of(&base, &mut warnings)?;
        workers(None)?.install(|| {
            let tree = self.scan(&Stamps::load(&self.folder))?.inputs;
            let mut sides = earlier.inputs_of(&base, &self.config.indexing, tree)?;
            if Signature::of(&earlier, &sides.base).id() == built.index_signature {
                return Ok(BaseFindings { warnings, ..BaseFindings::default() });
            }
            let mut facts = earlier.lower(&mut sides.base, CacheUse::ReadOnly, &())?;
            // A base that ran out of time would make old flows new. It takes about as long as the tree did.
            let time_budget_ms =
                if built.timed_out { self.config.indexing.risk_interprocedural.time_budget_ms } else { 0 };
            let settings = RiskInterprocedural { time_budget_ms, ..earlier.config.indexing.risk_interprocedural };
            let state = facts.without_faulty_files(|facts| {
                let (links, _) = earlier.link(facts, &rules);
                risk::analyze(&facts.program, &links, &rules, &settings, FurtherFlows::OfOrigin(&|_| None))
            });
            if state.stats.timed_out {
                warnings.push("the analysis of the merge base was cut short, so old findings may be listed".to_owned());
            }
            warnings.extend(unread_changes(&facts, &sides));
            let rows = Some(write::finding_rows(&facts.program, &state));
            Ok(BaseFindings { rows, renames: self.renames(&facts, &mut sides), warnings })
        })
    }

    fn renames(&self, base: &Facts, sides: &mut Sides) -> FxHashMap<String, String> {
        let deleted = base.program.files.rows().iter().filter(|file| sides.deleted.contains(&file.path));
        let deleted: Vec<_> = deleted.map(|file| (&*file.path, &*file.facts.text)).collect();
        let candidates = sides.added.iter_mut().filter(|_| !deleted.is_empty());
        let added: Vec<(&String, String)> = candidates
            .filter_map(|input| {
                let bytes = input.take_bytes(self.config.indexing.max_file_bytes).ok()?;
                Some((&input.path, crate::text::decode(bytes)))
            })
            .collect();
        changes::renames(&deleted, &added.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>())
    }
}

/// What both sides lack alike makes no difference between them.
fn unread_changes(base: &Facts, sides: &Sides) -> impl Iterator<Item = String> {
    let flawed = base.files.iter().filter(|row| row.status != FileStatus::Ok && sides.edited.contains(&row.file));
    flawed.map(|row| {
        let reason = row.reason.as_deref().unwrap_or_default();
        format!("{} was not fully read in the merge base ({reason}), so its flows may be listed as new", row.file)
    })
}
