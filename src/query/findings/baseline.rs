//! Reads the fingerprints of an earlier report.

use std::path::Path;

use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::config::jsonc;
use crate::{Error, ErrorKind, Result, text};

/// Where a SARIF result has our fingerprint, under `partialFingerprints`.
pub(crate) const SARIF_FINGERPRINT_KEY: &str = "pairofcleats/v1";

pub(super) fn read(path: &Path) -> Result<FxHashSet<String>> {
    let text = text::read(path).map_err(|error| error.to_string());
    text.and_then(|text| fingerprints(&text)).map_err(|problem| {
        let remedy = "Write one with `pairofcleats risk list --json` or `--format sarif`";
        Error::new(ErrorKind::Usage, format!("cannot use the baseline {}: {problem}. {remedy}", path.display()))
    })
}

fn fingerprints(text: &str) -> Result<FxHashSet<String>, String> {
    if text.trim().is_empty() {
        return Err("it is empty".to_owned());
    }
    let report: Value =
        serde_json::from_str(text).or_else(|_| jsonc::parse(text)).map_err(|fault| fault.to_string())?;
    let written: Vec<&Value> = if let Some(findings) = report["findings"].as_array() {
        findings.iter().map(|finding| &finding["fingerprint"]).collect()
    } else if let Some(runs) = report["runs"].as_array() {
        // A merged log also holds other tools' runs.
        let ours: Vec<_> = runs.iter().filter(|run| run["tool"]["driver"]["name"] == env!("CARGO_PKG_NAME")).collect();
        if ours.is_empty() {
            return Err("it is SARIF, but pairofcleats wrote none of its runs".to_owned());
        }
        let results = ours.into_iter().filter_map(|run| run["results"].as_array()).flatten();
        results.map(|result| &result["partialFingerprints"][SARIF_FINGERPRINT_KEY]).collect()
    } else if let Some(message) = report["message"].as_str().filter(|_| report["ok"] == false) {
        return Err(format!("it records a run that failed ({message})"));
    } else {
        return Err("it has neither `findings` nor `runs`".to_owned());
    };
    let checked = (1..).zip(written).map(|(number, value)| {
        value.as_str().and_then(fingerprint).ok_or_else(|| format!("its finding {number} has no whole fingerprint"))
    });
    checked.collect()
}

fn fingerprint(written: &str) -> Option<String> {
    let written = written.trim().to_ascii_lowercase();
    let digits = written.strip_prefix("sha256:")?;
    (digits.len() == 64 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(written)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_id(text: &str) -> Result<Vec<String>, String> {
        fingerprints(&text.replace("ID", &format!("sha256:{}", "ab".repeat(32)))).map(Vec::from_iter)
    }

    #[test]
    fn both_formats_give_their_fingerprints_with_or_without_comments() {
        let sarif = r#"{"runs": [
            {"tool": {"driver": {"name": "other"}}, "results": [{}]},
            {"tool": {"driver": {"name": "pairofcleats"}}, "results": [{"partialFingerprints": {"pairofcleats/v1": "ID"}}]}
        ]}"#;
        for text in [
            sarif,
            r#"{"findings": [{"fingerprint": "ID"}]}"#,
            "// Accepted.\r\n{\"findings\": [{\"fingerprint\": \"ID\"},]}",
        ] {
            assert_eq!(with_id(text), Ok(vec![format!("sha256:{}", "ab".repeat(32))]), "{text}");
        }
    }

    #[test]
    fn anything_else_is_refused_with_its_cause() {
        for (text, cause) in [
            (" \n", "it is empty"),
            ("{\n\"findings\": [", "line 2"),
            ("[]", "neither"),
            (r#"{"ok": false, "message": "no index"}"#, "failed (no index)"),
            (r#"{"runs": [{"tool": {"driver": {"name": "other"}}}]}"#, "none of its runs"),
            (r#"{"findings": [{"fingerprint": "ID"}, {"fingerprint": "abab"}]}"#, "finding 2"),
        ] {
            assert!(with_id(text).unwrap_err().contains(cause), "{text}: {:?}", with_id(text));
        }
    }
}
