//! Asks git what changed, in a way that a user's settings cannot alter.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::{Changes, FileChange, parse_patch, path_text};
use crate::discover::{INHERITED_LOCATIONS, git_root};
use crate::{Error, ErrorKind, Result};

const SETTINGS: [&str; 3] = ["core.quotePath=false", "diff.autoRefreshIndex=false", "core.fsmonitor=false"];

const DIFF: &[&str] = &[
    "diff",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--text",
    "--no-relative",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "-U0",
    "--inter-hunk-context=0",
    "--diff-algorithm=myers",
    "--submodule=short",
    "--ignore-submodules=none",
    "-M",
    "--end-of-options",
];

/// Like discovery, this reads only the repo's own `.gitignore` files.
pub(super) const UNTRACKED: &[&str] = &["ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"];

const FETCH_HISTORY: &str = "This is a shallow clone: run `git fetch --unshallow`, or check out with `fetch-depth: 0`.";

/// Everything that differs from where `HEAD` left `revision`: commits, and uncommitted and untracked work.
pub(crate) fn since(root: &Path, revision: &str) -> Result<Changes> {
    let git = Git { root };
    let prefix = git.line(&["rev-parse", "--show-prefix"])?;
    let base = git.merge_base(revision)?;
    let diff = git.output(&[DIFF, &[base.as_str(), "--", "."]].concat())?;
    let mut changes = parse_patch(&diff)?.within(&prefix);
    let untracked = git.output(UNTRACKED)?;
    changes.files.extend(untracked.split(|&byte| byte == 0).filter(|path| !path.is_empty()).map(|path| FileChange {
        new_path: Some(path_text(path.strip_suffix(b"/").unwrap_or(path))),
        is_whole: true,
        ..FileChange::default()
    }));
    Ok(changes)
}

pub(super) struct Git<'a> {
    pub root: &'a Path,
}

impl Git<'_> {
    pub(super) fn merge_base(&self, revision: &str) -> Result<String> {
        let commit = format!("{revision}^{{commit}}");
        let is_revision = !revision.is_empty() && !revision.starts_with(['-', '^']);
        let found = match is_revision {
            true => self.optional_line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit])?,
            false => None,
        };
        let Some(commit) = found else {
            // Before the first commit and the first push everything is new, which is a difference from the empty tree.
            if revision == "HEAD" || (revision.len() >= 40 && revision.bytes().all(|digit| digit == b'0')) {
                return self.line(&["hash-object", "-t", "tree", "--stdin"]);
            }
            let problem = format!("git knows no commit `{revision}`");
            return Err(self.history_error(&problem, "Name one branch, tag or commit, and fetch it if it is remote."));
        };
        self.optional_line(&["merge-base", "--end-of-options", &commit, "HEAD"])?.ok_or_else(|| {
            let problem = format!("`{revision}` and HEAD have no commit in common");
            self.history_error(&problem, "Name a revision that this branch grew from.")
        })
    }

    fn history_error(&self, problem: &str, remedy: &str) -> Error {
        let is_shallow = self.line(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true");
        Error::new(ErrorKind::Usage, format!("--since: {problem}. {}", if is_shallow { FETCH_HISTORY } else { remedy }))
    }

    fn line(&self, arguments: &[&str]) -> Result<String> {
        self.output(arguments).map(|output| first_line(&output))
    }

    fn optional_line(&self, arguments: &[&str]) -> Result<Option<String>> {
        self.run(arguments, "").map(|output| output.status.success().then(|| first_line(&output.stdout)))
    }

    pub(super) fn output(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.fed(arguments, "")
    }

    /// The output, with `input` on standard input.
    pub(super) fn fed(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
        let output = self.run(arguments, input)?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(&output)) }
    }

    fn run(&self, arguments: &[&str], input: &str) -> Result<Output> {
        let mut command = Command::new("git");
        command.current_dir(self.root).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Under a hook's `GIT_DIR`, git would take the current folder for the root of the work tree.
        for name in INHERITED_LOCATIONS.iter().filter(|_| git_root(self.root).is_some()) {
            command.env_remove(name);
        }
        command.env_remove("GIT_DIFF_OPTS").env("GIT_OPTIONAL_LOCKS", "0").env("LC_ALL", "C");
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        let output = command.spawn().and_then(|mut child| {
            let mut stdin = child.stdin.take().expect("it is piped");
            std::thread::scope(|scope| {
                // If git stops reading, its status says why.
                scope.spawn(move || stdin.write_all(input.as_bytes()));
                child.wait_with_output()
            })
        });
        output.map_err(|error| {
            Error::new(ErrorKind::Io, format!("--since needs git, which could not be run: {error}. Install git."))
        })
    }

    fn failure(&self, output: &Output) -> Error {
        let said = String::from_utf8_lossy(&output.stderr);
        let root = self.root.display();
        if said.contains("not a git repository") {
            let message = format!("--since needs history, but {root} is not in a git repository. Run it in a clone.");
            Error::new(ErrorKind::Usage, message)
        } else if said.contains("safe.directory") {
            let remedy = said.lines().find(|line| line.contains("safe.directory")).unwrap_or_default().trim();
            Error::new(
                ErrorKind::Io,
                format!("git refuses {root}, which another user owns. If you trust it, run `{remedy}`."),
            )
        } else {
            Error::new(ErrorKind::Io, format!("git failed in {root}: {}", said.trim()))
        }
    }
}

fn first_line(output: &[u8]) -> String {
    path_text(output.strip_suffix(b"\n").unwrap_or(output))
}
