//! Counts work against `maxWorkUnits` and `maxWallClockMs`.

use std::time::{Duration, Instant};

use super::{Caps, Truncation};

/// One budget may serve several walks. A unit is an edge examined.
pub(crate) struct Budget {
    max_units: Option<u32>,
    fuse: Option<(u32, Instant)>,
    used: u64,
    refused: u64,
    has_timed_out: bool,
}

impl Budget {
    pub(crate) fn new(caps: &Caps) -> Self {
        let fuse = caps.max_wall_clock_ms.map(|limit| (limit, Instant::now() + Duration::from_millis(limit.into())));
        Self { max_units: caps.max_work_units, fuse, used: 0, refused: 0, has_timed_out: false }
    }

    /// Returns how many of the units may be spent.
    pub(crate) fn take(&mut self, wanted: usize) -> usize {
        self.has_timed_out |= wanted > 0 && self.fuse.is_some_and(|(_, deadline)| Instant::now() >= deadline);
        let left = self.max_units.map_or(u64::MAX, |limit| u64::from(limit) - self.used);
        let granted = if self.has_timed_out { 0 } else { left.min(wanted as u64) };
        self.used += granted;
        self.refused += wanted as u64 - granted;
        granted as usize
    }

    pub(crate) fn used(&self) -> u64 {
        self.used
    }

    pub(crate) fn refused(&self) -> u64 {
        self.refused
    }

    pub(crate) fn truncation(&self, scope: &str) -> Option<Truncation> {
        let (cap, limit) = match self.fuse {
            Some((limit, _)) if self.has_timed_out => ("maxWallClockMs", limit),
            _ => ("maxWorkUnits", self.max_units?),
        };
        (self.refused > 0).then(|| Truncation::new(scope, cap, limit))
    }
}
