//! The origins of one analysis, and the keys that they have in each finding.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::compare::Identity;
use crate::store::rows::{OriginRunsRow, RiskFindingRow, RiskOriginRow};

pub(super) struct Origins {
    /// By number.
    pub rows: Vec<RiskOriginRow>,
    /// By number: the key, and whether another origin has it too.
    keys: Vec<(Rc<str>, bool)>,
    /// By fingerprint.
    runs: FxHashMap<String, Vec<OriginRunsRow>>,
    pub include_tests: bool,
}

/// An origin as one finding has it.
pub(super) struct Member {
    pub number: u32,
    pub key: Rc<str>,
    /// Whether a report lists it and a comparison counts it.
    pub counts: bool,
}

impl Origins {
    pub(super) fn new(rows: Vec<RiskOriginRow>, all_runs: Vec<OriginRunsRow>, include_tests: bool) -> Self {
        let (mut holders, mut runs) = (FxHashMap::<&str, u32>::default(), FxHashMap::<_, Vec<_>>::default());
        rows.iter().for_each(|row| *holders.entry(&row.origin).or_default() += 1);
        let keys = rows.iter().map(|row| (row.origin.as_str().into(), holders[row.origin.as_str()] > 1)).collect();
        all_runs.into_iter().for_each(|row| runs.entry(row.fingerprint.clone()).or_default().push(row));
        Self { rows, keys, runs, include_tests }
    }

    /// Without those in tests, unless they are asked for.
    pub(super) fn of(&self, finding: &RiskFindingRow) -> Vec<Member> {
        let mut all: Vec<(bool, bool, u32)> = Vec::new();
        for part in self.runs.get(&finding.fingerprint).into_iter().flatten() {
            let rows = part.runs.iter().filter_map(|run| self.rows.get(run.start as usize..run.end as usize)).flatten();
            all.extend(rows.map(|row| (part.suppressed, row.is_test, row.number)));
        }
        all.retain(|&(_, is_test, _)| self.include_tests || !is_test);
        // Namesakes are numbered with those that count first, so that their keys depend only on how many they are.
        all.sort();
        let mut ordinals = FxHashMap::<&str, u32>::default();
        let member = |(suppressed, _, number): (bool, bool, u32)| {
            let (key, has_namesake) = self.keys.get(number as usize)?;
            let ordinal = has_namesake.then(|| *ordinals.entry(key).and_modify(|it| *it += 1).or_default());
            let key = ordinal.map_or_else(|| key.clone(), |it| self.rows[number as usize].computed_origin(it).into());
            Some(Member { number, key, counts: finding.suppressed || !suppressed })
        };
        all.into_iter().filter_map(member).collect()
    }

    pub(super) fn counted_keys(&self, finding: &RiskFindingRow) -> BTreeSet<Rc<str>> {
        self.of(finding).into_iter().filter(|member| member.counts).map(|member| member.key).collect()
    }

    pub(super) fn identity(&self, finding: &RiskFindingRow) -> Identity {
        let (fingerprint, origins) = (finding.fingerprint.clone(), Some(self.counted_keys(finding)));
        Identity { fingerprint, sink_key: Some(finding.sink_key()), origins }
    }
}
