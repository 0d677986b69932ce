//! The text of `risk rules`.

use super::listed;
use crate::query::findings::RulesReport;
use crate::render::escape;
use crate::render::style::{FAINT, PLACE, STRONG, counted, paint};

const NAMES_SHOWN: usize = 3;
/// A longer label pushes its own row out, and not the whole column.
const WIDEST_LABEL: usize = 28;

/// A block for each file of rules.
pub(crate) fn list(report: &RulesReport) -> String {
    let mut lines = Vec::new();
    for rules in report.rules.chunk_by(|above, below| above.origin == below.origin) {
        let labels: Vec<String> = (rules.iter())
            .map(|rule| match rule.severity {
                Some(severity) => format!("{}, {}", rule.category, severity.as_str()),
                None => rule.category.clone(),
            })
            .collect();
        let id_width = rules.iter().map(|rule| rule.id.chars().count()).max().unwrap_or(0);
        let label_width = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0).min(WIDEST_LABEL);
        lines.push(paint(PLACE, &rules[0].origin));
        for (rule, label) in rules.iter().zip(labels) {
            let shown = rule.names.iter().take(NAMES_SHOWN).cloned().collect();
            let names = listed(shown, rule.names.len().saturating_sub(NAMES_SHOWN));
            let row = format!("  {:10}  {:id_width$}  {label:label_width$}", rule.kind, rule.id);
            lines.push(match names {
                Some(names) => format!("{}  {}", escape::terminal(&row), paint(FAINT, names)),
                None => escape::terminal(row.trim_end()),
            });
        }
        lines.push(String::new());
    }
    let custom = report.rules.iter().filter(|rule| !rule.built_in).count();
    lines.push(paint(STRONG, format_args!("{}, {custom} of them your own.", counted(report.rules.len(), "rule"))));
    lines.join("\n")
}
