//! Reads the findings of an earlier report.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::compare::Identity;
use crate::config::jsonc;
use crate::{Error, ErrorKind, Result, text};

/// Where a SARIF result has our fingerprint, under `partialFingerprints`.
pub(crate) const SARIF_FINGERPRINT_KEY: &str = "pairofcleats/v1";

pub(super) fn read(path: &Path) -> Result<Vec<Identity>> {
    let text = text::read(path).map_err(|error| error.to_string());
    text.and_then(|text| findings(&text)).map_err(|problem| {
        let remedy = "Write one with `pairofcleats risk list --json` or `--format sarif`";
        Error::new(ErrorKind::Usage, format!("cannot use the baseline {}: {problem}. {remedy}", path.display()))
    })
}

/// What to tell the user of a baseline that was written before findings had origins.
pub(super) fn notice(path: &Path, known: &[Identity]) -> Option<String> {
    let count = Some(known.iter().filter(|finding| finding.origins.is_none()).count()).filter(|&count| count > 0)?;
    Some(format!(
        "the baseline {} has no origins for {count} of its findings, so it accepts every new way into them; \
         write it again with `pairofcleats risk list --json --max-flows 0`",
        path.display()
    ))
}

fn findings(text: &str) -> Result<Vec<Identity>, String> {
    if text.trim().is_empty() {
        return Err("it is empty".to_owned());
    }
    let report: Value =
        serde_json::from_str(text).or_else(|_| jsonc::parse(text)).map_err(|fault| fault.to_string())?;
    // Each fingerprint, with the object that has the rest.
    let written: Vec<(&Value, &Value)> = if let Some(findings) = report["findings"].as_array() {
        findings.iter().map(|finding| (&finding["fingerprint"], finding)).collect()
    } else if let Some(runs) = report["runs"].as_array() {
        // A merged log also holds other tools' runs.
        let ours: Vec<_> = runs.iter().filter(|run| run["tool"]["driver"]["name"] == env!("CARGO_PKG_NAME")).collect();
        if ours.is_empty() {
            return Err("it is SARIF, but pairofcleats wrote none of its runs".to_owned());
        }
        let results = ours.into_iter().filter_map(|run| run["results"].as_array()).flatten();
        results.map(|result| (&result["partialFingerprints"][SARIF_FINGERPRINT_KEY], &result["properties"])).collect()
    } else if let Some(message) = report["message"].as_str().filter(|_| report["ok"] == false) {
        return Err(format!("it records a run that failed ({message})"));
    } else {
        return Err("it has neither `findings` nor `runs`".to_owned());
    };
    let checked = (1..).zip(written).map(|(number, (value, rest))| {
        let fingerprint = value.as_str().and_then(fingerprint);
        let origins = Option::<Vec<&str>>::deserialize(&rest["origins"]);
        let origins = origins.map(|keys| keys.map(|keys| keys.into_iter().map(Into::into).collect()));
        Ok(Identity {
            fingerprint: fingerprint.ok_or_else(|| format!("its finding {number} has no whole fingerprint"))?,
            sink_key: rest["sinkKey"].as_str().map(str::to_owned),
            origins: origins.map_err(|_| format!("the `origins` of its finding {number} are no list of keys"))?,
        })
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
        let known = findings(&text.replace("ID", &format!("sha256:{}", "ab".repeat(32))))?;
        Ok(known.into_iter().map(|finding| finding.fingerprint).collect())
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
            (r#"{"findings": [{"fingerprint": "ID", "origins": [1]}]}"#, "`origins` of its finding 1"),
        ] {
            assert!(with_id(text).unwrap_err().contains(cause), "{text}: {:?}", with_id(text));
        }
    }
}
