//! Keeps the findings that a baseline and a merge base lack, and puts a new flow of each first.

use rustc_hash::{FxHashMap, FxHashSet};

use super::compare::{Difference, Identity, Keys, compare};
use super::request::Filter;
use super::{FindingsRequest, HiddenFindings, Stored, baseline, since};
use crate::store::rows::IndexState;
use crate::{Index, Result};

#[derive(Default)]
pub(super) struct Novelty {
    /// The baseline's findings that the index no longer has.
    pub fixed: Option<usize>,
    pub warnings: Vec<String>,
    /// By place among the stored findings. Absent until something has been compared.
    new_origins: Option<FxHashMap<usize, Keys>>,
}

pub(super) struct Comparison<'a> {
    pub index: &'a Index,
    pub state: &'a IndexState,
    pub request: &'a FindingsRequest,
    pub filter: &'a Filter<'a>,
}

impl Comparison<'_> {
    /// `listed` are places among the stored findings.
    pub(super) fn keep_new(
        &self,
        stored: &mut Stored,
        listed: &mut Vec<usize>,
        hidden: &mut HiddenFindings,
    ) -> Result<Novelty> {
        let mut novelty = Novelty::default();
        if self.request.baseline.is_none() && self.request.since.is_none() {
            return Ok(novelty);
        }
        let today: Vec<Identity> =
            listed.iter().map(|&place| stored.origins.identity(&stored.findings[place])).collect();
        if let Some(path) = &self.request.baseline {
            let known = baseline::read(path)?;
            novelty.warnings.extend(baseline::notice(path, &known));
            let Difference { new_origins, unpaired } = compare(&known, &today);
            let present: FxHashSet<&String> = stored.findings.iter().map(|row| &row.fingerprint).collect();
            novelty.fixed = Some(unpaired.iter().filter(|fingerprint| !present.contains(fingerprint)).count());
            hidden.baseline = novelty.narrow(listed, new_origins);
        }
        if let Some(revision) = &self.request.since {
            let mut base = self.index.base_findings(revision, self.state)?;
            novelty.warnings.append(&mut base.warnings);
            let known = since::known(base, stored, self.filter);
            hidden.unchanged = novelty.narrow(listed, compare(known.as_ref().unwrap_or(&today), &today).new_origins);
        }
        let mut new_origins = novelty.new_origins.take().unwrap_or_default();
        listed.retain(|place| new_origins.contains_key(place));
        new_origins.drain().for_each(|(place, origins)| stored.set_new_origins(place, origins));
        novelty.warnings.extend(self.lead_with_new_flows(stored, listed)?);
        Ok(novelty)
    }

    /// A build writes one flow for each source, as far as its caps allow. Any other takes a second analysis.
    fn lead_with_new_flows(&self, stored: &mut Stored, listed: &[usize]) -> Result<Option<String>> {
        let most = if self.request.max_flows == Some(0) { 0 } else { self.request.max_findings.unwrap_or(u32::MAX) };
        let shown = || listed.iter().take(most as usize);
        let unwritten = |stored: &Stored| shown().filter_map(|&place| stored.unwritten_origin(place)).collect();
        let wanted: FxHashMap<String, u32> = unwritten(stored);
        if !wanted.is_empty() {
            stored.add_flows(self.index.flows_of_origins(&wanted)?);
        }
        shown().for_each(|&place| stored.put_new_flows_first(place));
        let lost = unwritten(stored).len();
        Ok((lost > 0).then(|| {
            format!("{lost} of the findings show an old flow, since the tree no longer has the index's new one")
        }))
    }
}

impl Novelty {
    /// An origin is new only if every comparison says so. Returns how many findings this one leaves out.
    fn narrow(&mut self, listed: &[usize], found: Vec<Option<Keys>>) -> usize {
        let mut kept: FxHashMap<usize, Keys> =
            listed.iter().zip(found).filter_map(|(&place, origins)| Some((place, origins?))).collect();
        let before = self.new_origins.as_ref().map_or(listed.len(), FxHashMap::len);
        if let Some(earlier) = &self.new_origins {
            kept.retain(|place, origins| {
                origins.retain(|origin| earlier.get(place).is_some_and(|earlier| earlier.contains(origin)));
                !origins.is_empty()
            });
        }
        before - self.new_origins.insert(kept).len()
    }
}
