//! The list of repos to measure.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::graph::Tier;
use crate::{Error, ErrorKind, Result, text};

/// The repos that `calibrate` measures. Other keys, such as where each is downloaded from, are passed over.
#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct RepoList {
    repos: Vec<ListedRepo>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct ListedRepo {
    /// It names the repo's result file and, unless `path` is given, its folder.
    pub id: String,
    pub tier: Tier,
    /// The `languageId` of the files that seeds are drawn from.
    pub language: String,
    /// Its folder, from the list's.
    path: Option<PathBuf>,
}

/// Each repo with its folder. Without a `path`, that is the one named by its id under `corpora`, or beside the list.
pub(super) fn load(list: &Path, corpora: Option<&Path>, only: &[String]) -> Result<Vec<(ListedRepo, PathBuf)>> {
    let refuse = |problem: String| Error::new(ErrorKind::Usage, format!("{}: {problem}", list.display()));
    let text =
        text::read(list).map_err(|error| refuse(format!("{}; give the list of repos with --repos", error.kind())))?;
    let RepoList { repos } = serde_json::from_str(&text).map_err(|error| refuse(error.to_string()))?;
    for (position, ListedRepo { id, .. }) in repos.iter().enumerate() {
        let is_file_name =
            !id.is_empty() && id.chars().all(|letter| letter.is_alphanumeric() || "-_.@".contains(letter));
        if !is_file_name || repos[..position].iter().any(|other| other.id == *id) {
            return Err(refuse(format!(
                "the id `{id}` is repeated or cannot name a file; use letters, digits, - and _"
            )));
        }
    }
    if let Some(unknown) = only.iter().find(|&id| repos.iter().all(|repo| repo.id != *id)) {
        return Err(refuse(format!("no repo has the id `{unknown}`")));
    }
    if repos.is_empty() {
        return Err(refuse("it lists no repos".to_owned()));
    }
    let beside = list.parent().unwrap_or(Path::new(""));
    let locate = |repo: ListedRepo| {
        let folder =
            repo.path.as_ref().map_or_else(|| corpora.unwrap_or(beside).join(&repo.id), |path| beside.join(path));
        if folder.is_dir() {
            return Ok((repo, folder));
        }
        let remedy =
            "Download the repos with tools/speed/corpora.py DIR and give --corpora DIR, or choose some with --only";
        Err(Error::new(
            ErrorKind::RepoNotFound,
            format!("the repo {} is not at {}. {remedy}", repo.id, folder.display()),
        ))
    };
    repos.into_iter().filter(|repo| only.is_empty() || only.contains(&repo.id)).map(locate).collect()
}
