//! Decides whether the analysis saw enough for a gate to pass, and how to accept what it did not see.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::FindingsRequest;
use super::narrowing::config_name;
use crate::changes::TouchedPaths;
use crate::config::{self, Config, Glob, jsonc};
use crate::repo::Survey;
use crate::store::rows::{FileMetaRow, FileStatus, IndexState};
use crate::vendored::is_in_vendor_folder;
use crate::vocabulary::{MAPPER, MINIFIED, STATIC_PAGE, is_named_minified};
use crate::{FrameworkUse, Index, Result, text};

/// A skipped page that is larger is taken to hold code.
const MAX_SEARCHED_BYTES: u64 = 64 << 20;

/// Product code that was not read, or not all of it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Gap {
    /// A file or a folder, from the repo's root.
    pub path: String,
    /// Why it was not read.
    pub reason: String,
    /// The entry of `indexing.exclude` that accepts it.
    pub pattern: String,
}

/// The change of config that accepts all of a report's gaps.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Acceptance {
    /// The file to change or to create.
    pub config_file: String,
    /// The whole of `indexing.exclude`: what it has now, then the gaps' patterns.
    pub exclude: Vec<String>,
    /// Where in the file `line` goes, for a person.
    pub placement: &'static str,
    /// The text to paste.
    pub line: String,
}

pub(super) struct Coverage {
    pub incomplete: Vec<String>,
    pub gaps: Vec<Gap>,
    pub acceptance: Option<Acceptance>,
}

impl Coverage {
    /// `files` has at least those that are skipped or partial.
    pub(super) fn of(
        index: &Index,
        state: &IndexState,
        files: &[FileMetaRow],
        survey: &Survey,
        request: &FindingsRequest,
    ) -> Result<Self> {
        let gaps = gaps(index, files, survey, request)?;
        let unseen = unseen_frameworks(index, state, request)?;
        let reasons = [
            survey.staleness(),
            (state.files.total == state.files.skipped).then(|| "no file in a supported language was read".to_owned()),
            match gaps.len() {
                0 => None,
                1 => Some("1 file or folder was not fully read".to_owned()),
                count => Some(format!("{count} files or folders were not fully read")),
            },
        ];
        Ok(Self {
            incomplete: state.incomplete.iter().cloned().chain(reasons.into_iter().flatten()).chain(unseen).collect(),
            acceptance: (!gaps.is_empty()).then(|| acceptance(index, &gaps)),
            gaps,
        })
    }
}

fn gaps(index: &Index, files: &[FileMetaRow], survey: &Survey, request: &FindingsRequest) -> Result<Vec<Gap>> {
    let flawed = files.iter().filter(|row| row.status != FileStatus::Ok);
    let flawed = flawed.filter(|row| request.require_complete || !is_document(index, row));
    let flawed = flawed.map(|row| (&row.file, &row.file, row.reason.as_deref().unwrap_or_default(), row.is_test));
    let unread = survey.unread.iter().map(|(it, is_test)| (&it.path, &it.outermost, it.reason.as_str(), *is_test));
    let mut unseen: Vec<_> = flawed.chain(unread).collect();
    if !request.require_complete {
        unseen.retain(|&(path, _, reason, is_test)| {
            (request.include_tests || !is_test) && !reason.starts_with(MINIFIED) && is_own_code(path)
        });
        if let Some(revision) = request.since.as_deref().filter(|_| !unseen.is_empty()) {
            let touched = TouchedPaths::since(index.root(), revision)?;
            // The config decides what is read, and what lies behind a link may have been edited under its own name.
            let is_config_touched = config_name(index).is_some_and(|config| touched.overlap(&config));
            let root = index.root().canonicalize().ok();
            let target = |path: &str| {
                let target = index.root().join(path).canonicalize().ok()?;
                Some(target.strip_prefix(root.as_ref()?).ok()?.to_str()?.replace('\\', "/"))
            };
            unseen.retain(|(path, ..)| {
                is_config_touched || touched.overlap(path) || target(path).is_some_and(|it| touched.overlap(&it))
            });
        }
    }
    let mut gaps: Vec<_> = (unseen.into_iter())
        .map(|(_, path, reason, _)| Gap {
            path: path.clone(),
            reason: reason.to_owned(),
            pattern: Glob::of_path(path).as_str().to_owned(),
        })
        .collect();
    gaps.sort_unstable();
    gaps.dedup_by(|later, earlier| later.path == earlier.path);
    Ok(gaps)
}

/// A page that is too odd to read is a generated document, as is one that is too large and shows no code. XML that is
/// too large is data, unless it is a mapper.
fn is_document(index: &Index, row: &FileMetaRow) -> bool {
    let shows_code: fn(&str) -> bool = match (&*row.language_id, row.status) {
        (STATIC_PAGE, FileStatus::Skipped) => has_scripts_or_tags,
        (MAPPER, FileStatus::Skipped) => |text| text.contains("<mapper"),
        (language, _) => return language == STATIC_PAGE,
    };
    let path = index.root().join(&row.file);
    let is_small_enough = path.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SEARCHED_BYTES);
    is_small_enough && std::fs::read(path).is_ok_and(|bytes| !shows_code(&text::decode(bytes).to_ascii_lowercase()))
}

fn has_scripts_or_tags(page: &str) -> bool {
    let is_inline = |script: &str| script.split('>').next().is_some_and(|tag| !tag.contains(" src="));
    page.split("<script").skip(1).any(is_inline) || ["{{", "{%", "<%", "<#", " th:"].iter().any(|it| page.contains(it))
}

/// A reason for each package whose framework has no entry point.
fn unseen_frameworks(index: &Index, state: &IndexState, request: &FindingsRequest) -> Result<Vec<String>> {
    let mut unseen: Vec<_> = state.frameworks.iter().filter(|it| it.is_gap).collect();
    if let Some(revision) = request.since.as_deref().filter(|_| !unseen.is_empty() && !request.require_complete) {
        let touched = TouchedPaths::since(index.root(), revision)?;
        let is_config_touched = config_name(index).is_some_and(|config| touched.overlap(&config));
        unseen.retain(|it| {
            is_config_touched
                || touched.overlap(
                    it.manifest
                        .rsplit_once('/')
                        .map_or("", |it| it.0)
                        .trim_end_matches("requirements")
                        .trim_end_matches('/'),
                )
        });
    }
    let reason = |FrameworkUse { manifest, framework, rule_id, .. }: &FrameworkUse| {
        format!(
            "{manifest} lists {framework}, but no entry point of it was found, so requests may be unseen. \
             Describe its routes in a rule or, if the package serves none, add \"{rule_id}\" to indexing.riskRules.disable"
        )
    };
    Ok(unseen.into_iter().map(reason).collect())
}

/// Neither a copy of someone else's code, nor declarations alone.
fn is_own_code(path: &str) -> bool {
    !is_in_vendor_folder(path)
        && !is_named_minified(path)
        && ![".d.ts", ".pyi"].iter().any(|ending| path.ends_with(ending))
}

fn acceptance(index: &Index, gaps: &[Gap]) -> Acceptance {
    let Config { indexing, source, .. } = index.config();
    let added: BTreeSet<&str> = gaps.iter().map(|gap| gap.pattern.as_str()).collect();
    let exclude: Vec<String> = indexing.exclude.iter().map(Glob::as_str).chain(added).map(str::to_owned).collect();
    let entry = format!(r#""exclude": [{}]"#, exclude.iter().map(|it| quoted(it)).collect::<Vec<_>>().join(", "));
    let written = source.as_ref().and_then(|source| jsonc::parse::<serde_json::Value>(&source.text).ok());
    let (placement, line) = match written.as_ref().filter(|it| it.as_object().is_some_and(|keys| !keys.is_empty())) {
        None => ("as the whole file", format!(r#"{{ "indexing": {{ {entry} }} }}"#)),
        Some(config) if config.get("indexing").is_none() => {
            ("as its first key", format!(r#""indexing": {{ {entry} }},"#))
        }
        Some(config) if config["indexing"].get("exclude").is_none() => ("as the first key of `indexing`", entry + ","),
        Some(_) => ("in place of `indexing.exclude`", entry),
    };
    Acceptance { config_file: config_name(index).unwrap_or(config::FILE_NAME.to_owned()), exclude, placement, line }
}

/// A JSON string that every report can show as it is, so that it can be pasted from any of them.
fn quoted(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    let shown = json.chars().map(|character| match character {
        ' '..='~' if character != '#' => character.to_string(),
        _ if character.is_alphanumeric() => character.to_string(),
        _ => character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
    });
    shown.collect()
}
