//! How good a path is.

use super::Step;

const EVIDENCE_SHARE: f64 = 0.45;
const DISTANCE_SHARE: f64 = 0.35;
const EDGE_WEIGHT_SHARE: f64 = 0.20;

/// What scoring needs to know of a path's steps.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Totals {
    pub hops: u32,
    /// A sum of logarithms, since the product of a long path's confidences would underflow.
    log_confidence: f64,
    weight: f64,
}

/// The weighted terms of a score, in millionths, so that they add up and compare exactly.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Score {
    pub evidence: u32,
    pub distance: u32,
    pub edge_weights: u32,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Scoring {
    /// In the order of [`EdgeType`](super::EdgeType).
    pub edge_weights: [f64; 5],
    pub prefers_evidence: bool,
    pub prefers_shorter: bool,
}

impl Totals {
    pub(crate) const EMPTY: Self = Self { hops: 0, log_confidence: 0.0, weight: 0.0 };

    /// The geometric mean of the steps' confidences.
    pub(crate) fn confidence(self) -> f64 {
        (self.log_confidence / f64::from(self.hops.max(1))).exp()
    }

    pub(crate) fn score(self) -> Score {
        let millionths = |value: f64| (value * 1e6).round() as u32;
        let mean_weight = if self.hops == 0 { 1.0 } else { self.weight / f64::from(self.hops) };
        Score {
            evidence: millionths(EVIDENCE_SHARE * self.confidence()),
            distance: millionths(DISTANCE_SHARE / f64::from(1 + self.hops)),
            edge_weights: millionths(EDGE_WEIGHT_SHARE * mean_weight),
        }
    }
}

impl Score {
    pub(crate) fn total(self) -> u32 {
        self.evidence + self.distance + self.edge_weights
    }

    pub(crate) fn fraction(millionths: u32) -> f64 {
        f64::from(millionths) / 1e6
    }
}

impl Scoring {
    pub(crate) fn new(edge_weights: [f64; 5]) -> Self {
        Self { edge_weights, prefers_evidence: true, prefers_shorter: true }
    }

    pub(crate) fn extend(&self, totals: Totals, step: &Step) -> Totals {
        Totals {
            hops: totals.hops + 1,
            log_confidence: totals.log_confidence + step.confidence.value().ln(),
            weight: totals.weight + self.edge_weights[step.edge_type as usize],
        }
    }

    /// What decides between paths to one node: the score, without the terms that are not preferred.
    pub(crate) fn rank(&self, totals: Totals) -> u32 {
        let score = totals.score();
        let counted = |term, is_preferred| if is_preferred { term } else { 0 };
        counted(score.evidence, self.prefers_evidence)
            + counted(score.distance, self.prefers_shorter)
            + score.edge_weights
    }
}
