//! The text of `index validate`.

use super::escape;
use super::style::{DANGER, PLACE, STRONG, counted, paint};
use crate::{Fault, Validation};

pub(crate) fn text(report: &Validation) -> String {
    if report.ok {
        return "The index is valid.".to_owned();
    }
    let closing =
        format!("{}. `pairofcleats index build --full` replaces the index.", counted(report.faults.len(), "fault"));
    report.faults.iter().map(line).chain([paint(STRONG, closing)]).collect::<Vec<_>>().join("\n")
}

fn line(fault: &Fault) -> String {
    let row = fault.row.map(|row| format!(":{row}")).unwrap_or_default();
    let code = serde_json::json!(fault.code);
    let place = paint(PLACE, format_args!("{}{row}", fault.file));
    format!("{place}: {}: {}", paint(DANGER, code.as_str().unwrap_or_default()), escape::terminal(&fault.message))
}
