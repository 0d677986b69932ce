//! Why an answer is a lower bound.

use super::{Analysis, DroppedEdges, ImpactSummary};
use crate::graph::Truncation;
use crate::query::suggest::{Role, role};

impl Analysis<'_> {
    /// They hold no text from the repo.
    pub(super) fn may_be_missing(
        &self,
        summary: &ImpactSummary,
        dropped: DroppedEdges,
        cuts: &[Truncation],
    ) -> Vec<String> {
        let uncovered = self.origin.changes.iter().flat_map(|changes| &changes.uncovered);
        let uncovered = uncovered.filter(|file| role(&file.file) != Role::Inert).count();
        // Downstream, the unresolved sites are the namesakes.
        let unresolved = (dropped.unresolved as usize).saturating_sub(summary.unresolved_calls);
        let counts = [
            ("what depends on", uncovered, "changed file", " that the index does not cover"),
            ("the uses in", summary.unread_files.len(), "file", " that could not be read whole"),
            ("the callers at", self.namesakes.len(), "unresolved call", " of a seed's name"),
            ("what lies behind", dropped.ambiguous as usize, "ambiguous edge", ""),
            ("the targets of", unresolved, "unresolved site", ""),
        ];
        let counted = counts.into_iter().filter(|it| it.1 > 0);
        let counted = counted.map(|(what, count, noun, which)| {
            format!("{what} {count} {noun}{}{which}", if count == 1 { "" } else { "s" })
        });
        // The headline says how many hops it covers.
        let cuts = cuts.iter().filter(|record| record.cap != "maxDepth");
        counted.chain(cuts.map(|record| format!("what {} {} cut off", record.cap, record.limit))).collect()
    }
}
