//! Findings as SARIF 2.1.0, in the form and within the limits that GitHub's code scanning takes.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::coverage::plain_notes;
use super::trace::{MAX_STEPS, Weight, entries, flow_notes, states, weights};
use super::{backticked, caveats, gaps, listed, shared_cause, title};
use crate::query::findings::SARIF_FINGERPRINT_KEY;
use crate::render::escape;
use crate::risk::Category;
use crate::{Cause, Finding, FindingsReport, Flow, Location, Severity, Truncation};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const MAX_RESULTS: usize = 5000;
const MAX_FLOWS_PER_RESULT: usize = 4;
/// A result may have 100 locations, the sink and the sources among them.
const MAX_FIX_SITES_PER_RESULT: usize = 90;
const FIX_SITES_NAMED: usize = 3;
const MAX_FLOW_LOCATIONS_PER_RESULT: usize = 1000;
/// An upload may be 10 MB once gzipped. Flow locations repeat so much that this many take far less.
const MAX_FLOW_LOCATIONS: usize = 60_000;
const MAX_FILE_NOTIFICATIONS: usize = 1000;

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(crate) struct Log {
    pub document: Value,
    /// What the limits left out. The document says so too, but GitHub does not show that part.
    pub cuts: Vec<String>,
}

/// `prefix` is the way from the git root to the repo's folder.
pub(crate) fn log(report: &FindingsReport, prefix: &str) -> Log {
    let causes = report.causes.iter().flat_map(|cause| cause.fingerprints.iter().map(move |it| (it, cause))).collect();
    let mut writer = Writer { report, causes, prefix, locations_left: MAX_FLOW_LOCATIONS, results_without_flows: 0 };
    let results: Vec<Value> = report.findings.iter().take(MAX_RESULTS).map(|finding| writer.result(finding)).collect();
    let mut cuts = Vec::new();
    if let cut @ 1.. = report.findings.len() - results.len() {
        cuts.push(format!("SARIF has room for {MAX_RESULTS} findings, so the {cut} least severe are left out"));
    }
    if let cut @ 1.. = writer.results_without_flows {
        cuts.push(format!("to keep SARIF small enough to upload, {cut} of the least severe findings have no steps"));
    }
    let run = json!({
        "tool": { "driver": {
            "name": env!("CARGO_PKG_NAME"),
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": report.categories.iter().map(rule).collect::<Vec<_>>(),
        } },
        "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": writer.notifications(&cuts) }],
        "columnKind": "unicodeCodePoints",
        "results": results,
        "properties": { "indexSignature": report.index_signature, "complete": report.complete },
    });
    Log { document: json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }), cuts }
}

fn rule(category: &Category) -> Value {
    let title = category.title.as_deref().unwrap_or(&category.id);
    let description = category.description.as_deref().unwrap_or("Untrusted data reaches a dangerous use.");
    let ignore = format!("To accept a finding, comment its line with `pairofcleats-ignore: {} <reason>`.", category.id);
    let cwe = category.cwe.map(|cwe| format!("external/cwe/cwe-{cwe:03}"));
    let tags: Vec<String> = ["security".to_owned()].into_iter().chain(cwe).collect();
    let score = match category.severity {
        Severity::Critical => "9.5",
        Severity::High => "8.0",
        Severity::Medium => "5.5",
        Severity::Low => "2.0",
    };
    json!({
        "id": category.id,
        "shortDescription": { "text": title },
        "fullDescription": { "text": description },
        "help": { "text": format!("{description}\n\n{ignore}") },
        "defaultConfiguration": { "level": level(category.severity) },
        "properties": {
            "tags": tags,
            "security-severity": score,
        },
    })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    }
}

/// In a message, square brackets make links and braces make placeholders.
fn literal(text: &str) -> String {
    text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")
}

/// The id of the related location. Those of the sources come before it.
fn first_fix_site(finding: &Finding) -> usize {
    finding.flows.len().min(MAX_FLOWS_PER_RESULT) + 1
}

struct Writer<'a> {
    report: &'a FindingsReport,
    /// By fingerprint.
    causes: FxHashMap<&'a String, &'a Cause>,
    prefix: &'a str,
    locations_left: usize,
    results_without_flows: usize,
}

impl Writer<'_> {
    fn result(&mut self, finding: &Finding) -> Value {
        let sources = finding.flows.iter().take(MAX_FLOWS_PER_RESULT).zip(1..).map(|(flow, id)| {
            let mut location = self.location(&flow.source.at);
            location["id"] = json!(id);
            location["message"] = json!({ "text": "source of the untrusted data" });
            location
        });
        let fix_sites =
            finding.fix_sites.iter().take(MAX_FIX_SITES_PER_RESULT).zip(first_fix_site(finding)..).map(|(at, id)| {
                let mut location = self.location(at);
                location["id"] = json!(id);
                location["message"] = json!({ "text": "where to fix it" });
                location["properties"] = json!({ "fixSite": true });
                location
            });
        let mut result = json!({
            "ruleId": finding.category,
            "level": level(finding.severity),
            "message": { "text": self.message(finding) },
            "locations": [self.location(&finding.sink.at)],
            "relatedLocations": sources.chain(fix_sites).collect::<Vec<_>>(),
            "partialFingerprints": { SARIF_FINGERPRINT_KEY: finding.fingerprint },
            "properties": {
                "severity": finding.severity,
                // By way of text, because widening 0.9 from f32 would write 0.8999999761581421.
                "confidence": finding.confidence.to_string().parse::<f64>().ok(),
                "confidenceBand": finding.confidence_band,
                "sinkRuleId": finding.sink.rule_id,
                "sinkKey": finding.sink_key,
                "origins": finding.origins,
            },
        });
        if let flows @ [_, ..] = self.code_flows(finding).as_slice() {
            result["codeFlows"] = json!(flows);
        }
        if let Some(reason) = &finding.suppression_reason {
            result["suppressions"] = json!([{ "kind": "inSource", "justification": reason }]);
        }
        result
    }

    fn message(&self, finding: &Finding) -> String {
        let title = literal(title(&self.report.categories, finding));
        let way = finding.flows.first().map_or_else(String::new, |best| {
            let source = format!("[{}](1)", literal(&best.source.at.place()));
            let sources = listed(vec![source], finding.flows.len() + finding.omitted_flows - 1).unwrap_or_default();
            let states = states(best, backticked).map(|states| format!(" passes through {} and", literal(&states)));
            format!(" from {sources}{}", states.unwrap_or_default())
        });
        let mut sentences = vec![format!("{title}: untrusted data{way} reaches this code.")];
        let entries = finding.flows.iter().take(1).flat_map(|best| entries(finding, best, escape::code_span));
        sentences.extend(entries.map(|entry| format!("It comes in by {}.", literal(&entry))));
        let named = finding.fix_sites.iter().take(FIX_SITES_NAMED).zip(first_fix_site(finding)..);
        let links = named.map(|(at, id)| format!("[{}]({id})", literal(&at.place()))).collect();
        let sites = listed(links, finding.fix_sites.len().saturating_sub(FIX_SITES_NAMED));
        sentences.extend(sites.map(|sites| format!("Fix it at {sites}.")));
        sentences.extend(finding.fix.as_deref().map(literal));
        sentences
            .extend(self.causes.get(&finding.fingerprint).map(|cause| literal(&shared_cause(cause, backticked)) + "."));
        sentences.join(" ")
    }

    fn code_flows(&mut self, finding: &Finding) -> Vec<Value> {
        let mut room = self.locations_left.min(MAX_FLOW_LOCATIONS_PER_RESULT);
        let mut flows = Vec::new();
        for flow in finding.flows.iter().filter(|flow| !flow.steps.is_empty()).take(MAX_FLOWS_PER_RESULT) {
            let Some(left) = room.checked_sub(flow.steps.len()) else {
                self.results_without_flows += usize::from(flows.is_empty());
                break;
            };
            room = left;
            self.locations_left -= flow.steps.len();
            flows.push(self.code_flow(flow));
        }
        flows
    }

    fn code_flow(&self, flow: &Flow) -> Value {
        let steps = flow.steps.iter().zip(weights(flow)).map(|(step, weight)| {
            let message = json!({ "text": literal(&step.message) });
            // A viewer folds a trace by this.
            let importance = match weight {
                Weight::End | Weight::Doubt => "essential",
                Weight::Detail if flow.steps.len() > MAX_STEPS => "unimportant",
                Weight::Main | Weight::Detail => "important",
            };
            json!({ "location": { "physicalLocation": self.physical(&step.at), "message": message }, "importance": importance })
        });
        let mut said = vec![format!("From {}", literal(&flow.source.at.place()))];
        said.extend(flow_notes(flow, literal));
        json!({ "message": { "text": said.join("; ") }, "threadFlows": [{ "locations": steps.collect::<Vec<_>>() }] })
    }

    fn location(&self, at: &Location) -> Value {
        json!({ "physicalLocation": self.physical(at), "logicalLocations": [{ "fullyQualifiedName": at.symbol_id }] })
    }

    fn physical(&self, at: &Location) -> Value {
        json!({
            "artifactLocation": self.artifact(&at.file),
            "region": {
                "startLine": at.region.start_line,
                "startColumn": at.region.start_col,
                "endLine": at.region.end_line,
                "endColumn": at.region.end_col,
            },
        })
    }

    fn artifact(&self, file: &str) -> Value {
        let path = format!("{}{file}", self.prefix);
        json!({ "uri": utf8_percent_encode(&path, NOT_IN_A_PATH).to_string(), "uriBaseId": "%SRCROOT%" })
    }

    fn notifications(&self, cuts: &[String]) -> Vec<Value> {
        let note = |level: &str, text: &str| json!({ "level": level, "message": { "text": literal(text) } });
        let mut warnings = [&caveats(self.report), &plain_notes(self.report), &self.report.warnings, cuts].concat();
        let mut gaps = gaps(self.report).map(|(status, file, reason)| {
            let mut notification = note("warning", &format!("The file is {status}: {reason}"));
            notification["locations"] = json!([{ "physicalLocation": { "artifactLocation": self.artifact(file) } }]);
            notification
        });
        let files: Vec<Value> = gaps.by_ref().take(MAX_FILE_NOTIFICATIONS).collect();
        if let unnamed @ 1.. = gaps.count() {
            warnings.push(format!("{unnamed} more files were not fully read."));
        }
        let caps = self.report.truncation.iter().map(|Truncation { cap, limit, .. }| {
            note("note", &format!("The cap {cap}, which is {limit}, was reached."))
        });
        warnings.iter().map(|warning| note("warning", warning)).chain(caps).chain(files).collect()
    }
}
