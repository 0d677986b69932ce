//! The caps that a calibration recommends.

use std::path::Path;

use super::escape::terminal;
use crate::graph::CapDefaults;

pub(crate) fn text(defaults: &CapDefaults, bundle: &Path) -> String {
    let row = |language: &str, tier: &str, figures: [String; 6]| {
        format!("{language:<12}{tier:<12}{}", figures.map(|figure| format!("{figure:>9}")).concat())
    };
    let mut lines =
        vec![row("Language", "Tier", ["Chunks", "Fan-out", "Nodes", "Edges", "Work", "Cut"].map(str::to_owned))];
    for (language, tiers) in &defaults.languages {
        for (tier, calibrated) in tiers {
            let caps = calibrated.caps;
            let [fanout, nodes, edges, work] =
                [caps.max_fanout_per_node, caps.max_nodes, caps.max_edges, caps.max_work_units]
                    .map(|cap| cap.unwrap_or_default().to_string());
            let (chunks, cut) = (calibrated.chunks.to_string(), format!("{:.1}%", calibrated.truncation_rate * 100.0));
            lines.push(row(
                &terminal(language),
                &format!("{tier:?}").to_lowercase(),
                [chunks, fanout, nodes, edges, work, cut],
            ));
        }
    }
    format!("{}\n\nResults: {}", lines.join("\n"), bundle.display())
}
