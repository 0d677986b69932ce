//! Remembers the hashes of files, so that those that have not changed need not be read.
//!
//! A stamp covers a file's path, size, inode and times. It includes the time of the last change to
//! the inode, which `touch` and `cp -p` cannot set back. A stamp is kept only when the file was
//! safely old before it was read: a second edit within one tick of the file system's clock would
//! leave the times as they were. The index's own files are dated back as they are written, so that
//! the first query after a build need not read them all.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::store::folder::IndexFolder;
use crate::store::folder::sealed::{self, Sealed};

pub(super) type Hash = [u8; 32];
type Stamp = [u8; 16];

const FILE_NAME: &str = "stamps";
const FINE_CLOCK_MARGIN: Duration = Duration::from_millis(100);
/// FAT counts in steps of two seconds.
const COARSE_CLOCK_MARGIN: Duration = Duration::from_secs(3);

pub(super) struct Stamps {
    pub path: PathBuf,
    started: Duration,
    known: FxHashMap<Stamp, Hash>,
    used: boxcar::Vec<(Stamp, Hash)>,
    pub were_damaged: bool,
}

impl Stamps {
    pub(super) fn empty(folder: &IndexFolder) -> Self {
        Self {
            path: folder.cache().join(FILE_NAME),
            started: since_epoch(SystemTime::now()).unwrap_or_default(),
            known: FxHashMap::default(),
            used: boxcar::Vec::new(),
            were_damaged: false,
        }
    }

    pub(super) fn load(folder: &IndexFolder) -> Self {
        let empty = Self::empty(folder);
        match sealed::read(&empty.path) {
            Sealed::Intact(bytes) => {
                let records = bytes.chunks_exact(size_of::<(Stamp, Hash)>());
                let known = records.filter_map(|record| Some((*record.first_chunk()?, *record.last_chunk()?)));
                Self { known: known.collect(), ..empty }
            }
            unread => Self { were_damaged: matches!(unread, Sealed::Damaged), ..empty },
        }
    }

    /// `metadata` must have been taken before this call, and after the stamps were loaded.
    pub(super) fn hash_or(
        &self,
        path: &str,
        metadata: &Metadata,
        compute: impl FnOnce() -> io::Result<Hash>,
    ) -> io::Result<Hash> {
        let Some((stamp, safe_from)) = stamp(path, metadata) else { return compute() };
        let known = self.known.get(&stamp).copied();
        let hash = known.map_or_else(compute, Ok)?;
        if known.is_some() || safe_from < self.started {
            self.used.push((stamp, hash));
        }
        Ok(hash)
    }

    /// Whether `file` passes `check`, or did and is untouched since. `claim` names what is checked.
    pub(super) fn confirm(&self, claim: &str, file: &Path, check: impl FnOnce() -> bool) -> bool {
        let check = || if check() { Ok(Hash::default()) } else { Err(io::ErrorKind::InvalidData.into()) };
        file.symlink_metadata()
            .is_ok_and(|metadata| metadata.is_file() && self.hash_or(claim, &metadata, check).is_ok())
    }

    /// Takes `claim` as confirmed of a file that this process has just written. Any later write
    /// moves its time forward again, however soon it comes.
    pub(super) fn vouch(&self, claim: &str, file: &Path) {
        let dated_back = std::fs::File::options().write(true).open(file).and_then(|file| {
            file.set_modified(UNIX_EPOCH + self.started.saturating_sub(COARSE_CLOCK_MARGIN))?;
            file.metadata()
        });
        if let Some((stamp, _)) = dated_back.ok().and_then(|metadata| stamp(claim, &metadata)) {
            self.used.push((stamp, Hash::default()));
        }
    }

    /// Needs no lock: a stamp is true whoever writes it, and one that is lost costs only a read.
    pub(super) fn save(mut self) {
        if !self.were_damaged && self.used.iter().all(|(_, (stamp, _))| self.known.contains_key(stamp)) {
            return;
        }
        if self.known.len() > 2 * self.used.count() {
            self.known.clear();
        }
        self.known.extend(self.used);
        let bytes: Vec<u8> = self.known.iter().flat_map(|(stamp, hash)| stamp.iter().chain(hash)).copied().collect();
        sealed::write(&self.path, &bytes).ok();
    }
}

/// A file's stamp, and the time from which an edit is sure to change it.
fn stamp(path: &str, metadata: &Metadata) -> Option<(Stamp, Duration)> {
    let modified = since_epoch(metadata.modified().ok()?)?;
    let (inode, changed) = inode_and_change_time(metadata).unwrap_or((0, modified));
    let margin = if changed.subsec_nanos() == 0 { COARSE_CLOCK_MARGIN } else { FINE_CLOCK_MARGIN };
    let fields = [modified.as_nanos(), changed.as_nanos(), inode.into(), metadata.len().into()];
    let seed = xxhash_rust::xxh3::xxh3_64(path.as_bytes());
    let stamp = xxh3_128_with_seed(fields.map(u128::to_le_bytes).as_flattened(), seed).to_le_bytes();
    Some((stamp, changed.saturating_add(margin)))
}

fn since_epoch(time: SystemTime) -> Option<Duration> {
    time.duration_since(UNIX_EPOCH).ok()
}

#[cfg(unix)]
fn inode_and_change_time(metadata: &Metadata) -> Option<(u64, Duration)> {
    use std::os::unix::fs::MetadataExt;
    Some((metadata.ino(), Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?)))
}

#[cfg(not(unix))]
fn inode_and_change_time(_: &Metadata) -> Option<(u64, Duration)> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_stands_in_for_a_read_only_when_the_file_was_safely_old() {
        let root = tempfile::tempdir().unwrap();
        let folder = IndexFolder::new(root.path(), crate::Mode::Code);
        std::fs::create_dir_all(folder.cache()).unwrap();
        let metadata = tempfile::tempfile().unwrap().metadata().unwrap();
        let written = since_epoch(metadata.modified().unwrap()).unwrap();
        let hash_after = |age: Duration, content: u8| {
            let stamps = Stamps { started: written + age, ..Stamps::load(&folder) };
            let hash = stamps.hash_or("a.py", &metadata, || Ok([content; 32])).unwrap();
            stamps.save();
            hash[0]
        };
        assert_eq!(hash_after(Duration::from_millis(1), 1), 1);
        assert_eq!(hash_after(Duration::from_secs(60), 2), 2);
        assert_eq!(hash_after(Duration::from_secs(61), 3), 2);
    }

    #[test]
    fn a_file_that_was_vouched_for_is_not_read_until_it_is_written_again() {
        let root = tempfile::tempdir().unwrap();
        let folder = IndexFolder::new(root.path(), crate::Mode::Code);
        std::fs::create_dir_all(folder.cache()).unwrap();
        let file = root.path().join("artifact");
        std::fs::write(&file, "good").unwrap();
        let stamps = Stamps::load(&folder);
        stamps.vouch("is good", &file);
        stamps.save();

        assert!(Stamps::load(&folder).confirm("is good", &file, || false));
        assert!(!Stamps::load(&folder).confirm("is something else", &file, || false));
        std::fs::write(&file, "evil").unwrap();
        assert!(!Stamps::load(&folder).confirm("is good", &file, || false));
    }
}
