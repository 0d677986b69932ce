//! Failures, each with its cause, its remedy and the exit code that it stands for.

/// The result of any operation of the library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure whose message names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What went wrong, for programs to act on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A flag or argument is wrong.
    Usage,
    /// The repo's folder does not exist.
    RepoNotFound,
    /// The config file is wrong.
    Config,
    /// A rule is wrong.
    Rule,
    /// A seed names nothing in the index.
    SeedNotFound,
    /// A seed names several things.
    SeedAmbiguous,
    /// There is no index, or it lacks the artifact that the query needs.
    IndexMissing,
    /// The index is damaged.
    IndexCorrupt,
    /// The index is stale, or not the one that the request names.
    IndexMismatch,
    /// A gate found nothing, but the analysis was incomplete.
    Incomplete,
    /// A file could not be read or written.
    Io,
    /// A fault in pairofcleats.
    Internal,
}

impl ErrorKind {
    /// The `code` of a failure in JSON output.
    pub fn code(self) -> &'static str {
        match self {
            Self::Usage => "usage",
            Self::RepoNotFound => "repo-not-found",
            Self::Config => "bad-config",
            Self::Rule => "bad-rule",
            Self::SeedNotFound => "seed-not-found",
            Self::SeedAmbiguous => "seed-ambiguous",
            Self::IndexMissing => "index-missing",
            Self::IndexCorrupt => "index-corrupt",
            Self::IndexMismatch => "index-mismatch",
            Self::Incomplete => "incomplete",
            Self::Io => "io",
            Self::Internal => "internal",
        }
    }

    pub(crate) fn exit_code(self) -> u8 {
        match self {
            Self::Usage | Self::RepoNotFound | Self::Config | Self::Rule | Self::SeedNotFound | Self::SeedAmbiguous => {
                2
            }
            Self::IndexMissing | Self::IndexCorrupt | Self::IndexMismatch | Self::Incomplete => 3,
            Self::Io | Self::Internal => 4,
        }
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

/// File access goes through `fs_err`, whose errors name the path.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, error.to_string())
    }
}

pub(crate) fn panic_message(panic: &(dyn std::any::Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
