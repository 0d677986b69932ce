//! Finds the published build, and holds it while it is read.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::sealed::{self, Sealed};
use super::{BUILDS, IndexFolder, MANIFEST};

/// `Receipt` is whatever the builder wants to remember of the build.
#[derive(Serialize, Deserialize)]
pub(super) struct Pointer<Receipt> {
    pub build: u64,
    pub receipt: Receipt,
}

pub(crate) enum Current<Receipt> {
    Absent,
    /// The pointer is damaged, or in another version's format.
    Unreadable,
    Published(HeldBuild, Receipt),
}

/// A build that is not pruned while this exists.
#[derive(Debug)]
pub(crate) struct HeldBuild {
    pub dir: PathBuf,
    pub(super) number: u64,
    lease: Option<File>,
}

impl HeldBuild {
    pub(super) fn hold(folder: &IndexFolder, number: u64) -> Self {
        let dir = folder.build_dir(number);
        let lease = lease(&dir.join(MANIFEST));
        Self { dir, number, lease }
    }
}

/// Pruning removes the manifest first, under an exclusive lock: if it is still there, it stays.
fn lease(manifest: &Path) -> Option<File> {
    let file = File::open(manifest).ok()?;
    file.try_lock_shared().ok()?;
    manifest.exists().then_some(file)
}

impl IndexFolder {
    pub(crate) fn current<Receipt: DeserializeOwned>(&self) -> Current<Receipt> {
        let mut tried = None;
        loop {
            let pointer: Pointer<Receipt> = match sealed::read(&self.pointer()) {
                Sealed::Absent => return Current::Absent,
                Sealed::Damaged => return Current::Unreadable,
                Sealed::Intact(bytes) => match serde_json::from_slice(&bytes) {
                    Ok(pointer) => pointer,
                    Err(_) => return Current::Unreadable,
                },
            };
            // A build that cannot be held was either just pruned, and then the pointer has moved,
            // or is damaged, which its reader will say.
            let build = HeldBuild::hold(self, pointer.build);
            if build.lease.is_some() || tried.replace(pointer.build) == Some(pointer.build) {
                return Current::Published(build, pointer.receipt);
            }
        }
    }

    pub(super) fn build_dir(&self, number: u64) -> PathBuf {
        self.path.join(BUILDS).join(format!("build-{number:06}"))
    }

    /// The numbers of the folders that builds wrote. Anything else is someone else's.
    pub(super) fn build_numbers(&self) -> Vec<u64> {
        let entries = std::fs::read_dir(self.path.join(BUILDS)).into_iter().flatten().flatten();
        let numbers = entries.filter_map(|entry| {
            let number = entry.file_name().to_str()?.strip_prefix("build-")?.parse().ok()?;
            (entry.path() == self.build_dir(number)).then_some(number)
        });
        numbers.collect()
    }
}
