//! The choices that hold for one whole run of the analysis.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::limits::MAX_EXACT_ARCS_IN_REGION;
use super::marks::Marks;
use super::rules::Rules;
use crate::config::{RiskInterprocedural, SanitizerPolicy};

#[derive(Clone, Copy)]
pub(super) struct Policy {
    pub reach: Reach,
    /// Sanitized data is still followed.
    pub weakens: bool,
    /// So is data that was made harmless in any other way, in order to say how.
    pub explains: bool,
    pub cleared_by_conversion: Marks,
    cleared_by_prefix_check: Marks,
    /// A coarse pass goes first, and tells the exact one which facts to leave out. That changes no finding.
    pub surveys: bool,
    /// See [`MAX_EXACT_ARCS_IN_REGION`].
    pub max_exact_arcs: u32,
    /// Seeds another order for the solvers' work, which must change nothing.
    #[cfg(test)]
    pub shuffle: Option<u64>,
    deadline: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Only the functions that hold sources are analysed.
    Sources,
    /// So are their callees, which may guard a local flow.
    Callees,
    Everything,
}

impl Policy {
    pub(super) fn new(rules: &Rules, settings: &RiskInterprocedural) -> Self {
        let budget = Some(settings.time_budget_ms).filter(|&budget| budget > 0).map(Duration::from_millis);
        let policy = Self {
            reach: if settings.enabled && !settings.summary_only { Reach::Everything } else { Reach::Callees },
            weakens: settings.sanitizer_policy == SanitizerPolicy::Weaken,
            explains: false,
            cleared_by_conversion: rules.cleared_by_conversion(),
            cleared_by_prefix_check: rules.cleared_by_prefix_check(),
            surveys: true,
            max_exact_arcs: MAX_EXACT_ARCS_IN_REGION,
            #[cfg(test)]
            shuffle: None,
            deadline: None,
        };
        budget.and_then(|budget| Instant::now().checked_add(budget)).map_or(policy, |deadline| policy.until(deadline))
    }

    pub(super) fn until(self, deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    pub(super) fn after_time_out(self) -> Self {
        Self { reach: Reach::Sources, deadline: None, ..self }
    }

    pub(super) fn explaining(self) -> Self {
        Self { weakens: true, explains: true, ..self }
    }

    pub(super) fn is_out_of_time(self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    #[cfg(not(test))]
    pub(super) fn in_order_of_work(self, items: Range<usize>) -> impl Iterator<Item = usize> {
        items
    }

    #[cfg(test)]
    pub(super) fn in_order_of_work(self, items: Range<usize>) -> impl Iterator<Item = usize> {
        let mut items: Vec<usize> = items.collect();
        if let Some(seed) = self.shuffle {
            items.sort_by_cached_key(|item| xxhash_rust::xxh3::xxh3_64_with_seed(&item.to_le_bytes(), seed));
        }
        items.into_iter()
    }

    /// Whether data with these marks is still worth following.
    pub(super) fn follows(self, marks: Marks) -> bool {
        self.weakens || !marks.contains(Marks::ALL_CLEARED)
    }

    pub(super) fn then(self, earlier: Marks, later: Marks) -> Marks {
        earlier.then(later, self.cleared_by_prefix_check)
    }
}
