//! What `risk list` asks, and the filters that follow from it.

use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::{Glob, jsonc};
use crate::risk::Category;
use crate::store::rows::{FileMetaRow, RiskFindingRow};
use crate::{Error, ErrorKind, Result, Severity};

/// Chooses among the findings. The default is all that are neither suppressed nor in tests.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[non_exhaustive]
pub struct FindingsRequest {
    /// Only findings at least this severe.
    pub min_severity: Option<Severity>,
    /// Only findings at least this sure.
    #[schemars(range(min = 0, max = 1))]
    pub min_confidence: Option<f32>,
    /// Only findings in one of these categories, such as `sql-injection`.
    pub categories: Vec<String>,
    /// Only findings whose sink is in one of these files, folders or `.gitignore`-style globs.
    pub paths: Vec<String>,
    /// No findings whose sink is in one of these.
    pub exclude_paths: Vec<String>,
    /// Also findings that are in tests, or that only tests reach.
    pub include_tests: bool,
    /// Also findings that a comment suppresses.
    pub include_suppressed: bool,
    /// Only findings, and ways into them, that the merge base with this git revision does not have.
    pub since: Option<String>,
    /// Only findings, and ways into them, that this earlier JSON or SARIF report does not have.
    // Not read from JSON, where it would let a remote caller name any file.
    #[serde(skip)]
    pub baseline: Option<PathBuf>,
    /// Whether every file that was not fully read is a gap: also tests, vendored, minified and unchanged ones.
    pub require_complete: bool,
    /// The most findings to report.
    pub max_findings: Option<u32>,
    /// The most flows to report for each.
    pub max_flows: Option<u32>,
}

pub(super) struct Filter<'a> {
    request: &'a FindingsRequest,
    included: Gitignore,
    excluded: Gitignore,
    pub warnings: Vec<String>,
}

impl<'a> Filter<'a> {
    /// A filter that can match nothing is refused, since a slip in it would open a gate for good.
    pub(super) fn new(
        request: &'a FindingsRequest,
        root: &Path,
        categories: &[Category],
        files: &[FileMetaRow],
    ) -> Result<Self> {
        if let Some(confidence) = request.min_confidence.filter(|confidence| !(0.0..=1.0).contains(confidence)) {
            return Err(usage(format!("the least confidence is {confidence}; give a number from 0 to 1")));
        }
        request.categories.iter().try_for_each(|name| check_category(name, categories))?;
        let globs = |typed: &[String]| typed.iter().map(|typed| glob(typed, root)).collect::<Result<Vec<_>>>();
        let (included, excluded) = (globs(&request.paths)?, globs(&request.exclude_paths)?);
        let is_idle = |(_, glob): &(&String, &Glob)| {
            let matcher = Glob::matcher(std::slice::from_ref(glob));
            !files.iter().any(|row| covers(&matcher, &row.file))
        };
        let complaint = |(typed, _)| format!("no indexed file matches `{typed}`; give a path from the repo's root");
        if let Some(idle) = request.paths.iter().zip(&included).find(is_idle) {
            return Err(usage(complaint(idle)));
        }
        let warnings = request.exclude_paths.iter().zip(&excluded).filter(is_idle).map(complaint).collect();
        Ok(Self { request, included: Glob::matcher(&included), excluded: Glob::matcher(&excluded), warnings })
    }

    pub(super) fn admits(&self, row: &RiskFindingRow) -> bool {
        let FindingsRequest { min_severity, min_confidence, categories, paths, .. } = self.request;
        min_severity.is_none_or(|least| row.severity >= least)
            && min_confidence.is_none_or(|least| row.confidence >= least)
            && (categories.is_empty() || categories.contains(&row.category))
            && (paths.is_empty() || covers(&self.included, &row.sink.file))
            && !covers(&self.excluded, &row.sink.file)
    }
}

pub(super) fn check_category(name: &str, categories: &[Category]) -> Result<()> {
    let known: Vec<&str> = categories.iter().map(|category| category.id.as_str()).collect();
    match jsonc::nearest(name, known.iter().copied()) {
        _ if known.contains(&name) => Ok(()),
        Some((near, true)) => Err(usage(format!("there is no category `{name}`; did you mean `{near}`?"))),
        _ => Err(usage(format!("there is no category `{name}`; use one of {}", known.join(", ")))),
    }
}

fn glob(typed: &str, root: &Path) -> Result<Glob> {
    let pattern = match Path::new(typed).strip_prefix(root) {
        Ok(inside) => format!("./{}", inside.display()),
        Err(_) => typed.to_owned(),
    };
    Glob::try_from(if matches!(pattern.as_str(), "." | "./") { "*".to_owned() } else { pattern }).map_err(usage)
}

fn covers(matcher: &Gitignore, file: &str) -> bool {
    matcher.matched_path_or_any_parents(file, false).is_ignore()
}

fn usage(message: String) -> Error {
    Error::new(ErrorKind::Usage, message)
}
