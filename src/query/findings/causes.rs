//! Groups the findings that one change is likely to settle together.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Location, Selected, Stored};
use crate::store::rows::{Region, RiskFindingRow, WitnessRow};
use crate::vocabulary::SharedState;

/// What the first flows of several findings have in common. A finding has at most one.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cause {
    /// Their fix site or, with `through`, their source.
    pub at: Location,
    /// The first shared state that the source's data passes through.
    pub through: Option<SharedState>,
    /// Those of the findings, worst first.
    pub fingerprints: Vec<String>,
}

type Key<'a> = (&'a str, Region, Option<&'a SharedState>);

/// A source and its shared state come first, since they lie before any fix site that the findings also share.
pub(super) fn causes(stored: &Stored, selected: &[Selected<'_>]) -> Vec<Cause> {
    let open = selected.iter().filter(|(row, _)| !row.suppressed);
    let firsts: Vec<(&RiskFindingRow, &WitnessRow)> =
        open.filter_map(|(row, flows)| Some((*row, *flows.first()?))).collect();
    let mut counts = FxHashMap::<Key<'_>, usize>::default();
    firsts.iter().filter_map(|first| source_and_state(first.1)).for_each(|key| *counts.entry(key).or_default() += 1);
    let (mut causes, mut places) = (Vec::new(), FxHashMap::default());
    for (row, flow) in firsts {
        let fix_site = flow.fix_site.as_ref().map(|site| (site.file.as_str(), site.region, None));
        let Some(key) = source_and_state(flow).filter(|key| counts[key] > 1).or(fix_site) else { continue };
        let place = *places.entry(key).or_insert_with(|| {
            let at = if key.2.is_some() { stored.rule_match(&flow.source).at } else { stored.fix_site(row, flow) };
            causes.push(Cause { at, through: key.2.cloned(), fingerprints: Vec::new() });
            causes.len() - 1
        });
        causes[place].fingerprints.push(row.fingerprint.clone());
    }
    causes.retain(|cause| cause.fingerprints.len() > 1);
    causes
}

fn source_and_state(flow: &WitnessRow) -> Option<Key<'_>> {
    let state = flow.steps.iter().find_map(|step| step.reads.as_ref())?;
    Some((&flow.source.file, flow.source.region, Some(state)))
}
