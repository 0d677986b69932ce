//! Explains one finding or flow step by step, or says why a line has none.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Excerpts, Finding, Location, Selected, Stored, short_id};
use crate::query::network::Network;
use crate::query::seeds::split_line;
use crate::risk::Category;
use crate::store::rows::{FileMetaRow, Region, RemarkRow};
use crate::{Error, ErrorKind, Index, Result};

const DEFAULT_MAX_FLOWS: u32 = 3;
const LEAST_ID_DIGITS: usize = 4;
const CANDIDATES_NAMED: usize = 10;

/// Asks about a finding, a flow or a line.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct ExplainRequest {
    /// The start of a `fingerprint` or `flowId`, or a `file:line`.
    pub target: String,
    /// The most flows to give for each finding; 3 by default.
    pub max_flows: Option<u32>,
}

impl ExplainRequest {
    /// The request with every default.
    pub fn new(target: impl Into<String>) -> Self {
        Self { target: target.into(), max_flows: None }
    }
}

/// The flows that a target names, or why a line has none.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Explanation {
    /// A hash of everything that the index depends on.
    pub index_signature: String,
    /// The `file:line` asked about. Null for an id.
    pub line: Option<String>,
    /// For a line, those whose sink is there or, failing that, the flows that pass through it.
    /// Suppressed findings and those in tests are included.
    pub findings: Vec<Finding>,
    /// For a line with no finding of its own: what matched there, and what stopped it. Otherwise null.
    pub remarks: Option<Vec<Remark>>,
    /// Why the analysis may have missed a flow.
    pub incomplete: Vec<String>,
    /// Whatever else the user should know.
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) categories: Vec<Category>,
    #[serde(skip)]
    pub(crate) excerpts: Excerpts,
}

/// One thing that matched on a line, or that stopped a flow to it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Remark {
    /// The rule that it is about, if any.
    pub rule_id: Option<String>,
    /// The place that it is about, which may be in another file.
    #[serde(flatten)]
    pub at: Location,
    /// What happened, for a person.
    pub message: String,
}

impl Index {
    /// Gives every step of a finding's flows. For a line with no finding it analyses the tree again, to say why.
    pub fn explain(&self, request: &ExplainRequest) -> Result<Explanation> {
        let network = Network::open(self)?;
        let (stored, target) = (Stored::read(&network.build, true)?, request.target.trim());
        let mut explanation = Explanation {
            index_signature: self.signature().to_owned(),
            line: None,
            findings: Vec::new(),
            remarks: None,
            incomplete: network.build.state().incomplete.clone(),
            warnings: self.warnings_for_findings(),
            categories: self.rules()?.categories().to_vec(),
            excerpts: stored.excerpts.clone(),
        };
        let selected = match split_line(target).filter(|_| !target.starts_with("sha256:")) {
            Some((typed, line)) => explanation.of_line(&network, &stored, typed, line)?,
            None => vec![with_id(&stored, target)?],
        };
        let most = request.max_flows.unwrap_or(DEFAULT_MAX_FLOWS) as usize;
        explanation.findings = selected.iter().map(|(row, flows)| stored.finding(row, flows, most)).collect();
        Ok(explanation)
    }
}

impl Explanation {
    fn of_line<'a>(
        &mut self,
        network: &Network<'_>,
        stored: &'a Stored,
        typed: &str,
        line: u32,
    ) -> Result<Vec<Selected<'a>>> {
        let path = network.graph.path(network.find_file(typed)?)?;
        self.line = Some(format!("{path}:{line}"));
        let covers = |file: &str, region: Region| file == path && (region.start_line..=region.end_line).contains(&line);
        let ending_here = stored.findings.iter().filter(|row| covers(&row.sink.file, row.sink.region));
        let ending_here: Vec<Selected<'_>> =
            ending_here.map(|row| (row, stored.witnesses(row).iter().collect())).collect();
        // A sink may span a whole callback, whose lines have stories of their own.
        if ending_here.iter().any(|(row, _)| row.sink.region.start_line == line) {
            return Ok(ending_here.into_iter().filter(|(row, _)| row.sink.region.start_line == line).collect());
        }
        self.add_remarks(network, path, line)?;
        let passing = stored.findings.iter().map(|row| {
            let flows = stored.witnesses(row).iter();
            (
                row,
                flows.filter(|flow| flow.steps.iter().any(|step| covers(&step.file, step.region))).collect::<Vec<_>>(),
            )
        });
        Ok(passing.filter(|(_, flows)| !flows.is_empty()).collect())
    }

    fn add_remarks(&mut self, network: &Network<'_>, path: &str, line: u32) -> Result<()> {
        let found = network.index.line_remarks(path, line)?;
        let found = found.ok_or_else(|| Error::new(ErrorKind::SeedNotFound, format!("{path} has no line {line}")))?;
        self.excerpts.extend(found.excerpts);
        let remarks = found.remarks.into_iter().map(|RemarkRow { rule_id, symbol_id, file, region, message }| Remark {
            rule_id,
            at: self.excerpts.locate(&symbol_id, &file, region),
            message,
        });
        self.remarks = Some(remarks.collect());
        let file = network.build.rows::<FileMetaRow>()?.into_iter().find(|row| row.file == path);
        self.incomplete.extend(file.and_then(|row| row.reason).map(|reason| format!("{path} is partial: {reason}")));
        Ok(())
    }
}

fn with_id<'a>(stored: &'a Stored, typed: &str) -> Result<Selected<'a>> {
    let digits = typed.strip_prefix("sha256:").unwrap_or(typed).to_ascii_lowercase();
    if digits.len() < LEAST_ID_DIGITS || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        let remedy =
            format!("give a file:line, or at least {LEAST_ID_DIGITS} digits of an id from `pairofcleats risk list`");
        return Err(Error::new(ErrorKind::Usage, format!("cannot explain `{typed}`; {remedy}")));
    }
    let start = format!("sha256:{digits}");
    let mut found: Vec<(&String, Selected<'_>)> = Vec::new();
    for row in &stored.findings {
        let flows = stored.witnesses(row);
        found.extend(row.fingerprint.starts_with(&start).then(|| (&row.fingerprint, (row, flows.iter().collect()))));
        let named = flows.iter().filter(|flow| flow.flow_id.starts_with(&start));
        found.extend(named.map(|flow| (&flow.flow_id, (row, vec![flow]))));
    }
    if found.len() > 1 {
        let candidates = found.iter().take(CANDIDATES_NAMED).map(|(id, (row, _))| {
            format!("\n  {}  {} at {}:{}", short_id(id), row.category, row.sink.file, row.sink.region.start_line)
        });
        let message =
            format!("{} ids start with `{typed}`; give more digits:{}", found.len(), candidates.collect::<String>());
        return Err(Error::new(ErrorKind::SeedAmbiguous, message));
    }
    found.pop().map(|(_, selected)| selected).ok_or_else(|| {
        let message = format!(
            "no finding or flow has an id that starts with `{typed}`; `pairofcleats risk list` shows the current ones"
        );
        Error::new(ErrorKind::SeedNotFound, message)
    })
}
