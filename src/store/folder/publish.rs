//! Locks the folder, publishes a build and prunes old ones.

use std::fs::TryLockError;
use std::io;
use std::path::Path;

use serde::Serialize;
use serde::de::IgnoredAny;

use super::pointer::Pointer;
use super::{BUILDS, Current, HeldBuild, IndexFolder, LOCK, MANIFEST, sealed};
use crate::{Error, ErrorKind, Result};

const IGNORE_EVERYTHING: &[u8] = b"# Written by pairofcleats.\n*\n";

/// The right to write to the folder. The system releases it when its process dies.
pub(crate) struct Writer<'a> {
    folder: &'a IndexFolder,
    _lock: fs_err::File,
}

impl IndexFolder {
    /// Calls `waiting` first if another process has the lock.
    pub(crate) fn lock(&self, waiting: impl FnOnce()) -> Result<Writer<'_>> {
        let lock = self.create().map_err(|error| {
            let message = format!("cannot write the index: {error}; give a writable folder with --index-root");
            Error::new(ErrorKind::Io, message)
        })?;
        if let Err(refusal) = lock.try_lock() {
            if matches!(refusal, TryLockError::WouldBlock) {
                waiting();
            }
            lock.lock()?;
        }
        let writer = Writer { folder: self, _lock: lock };
        writer.tidy()?;
        Ok(writer)
    }

    fn create(&self) -> io::Result<fs_err::File> {
        fs_err::create_dir_all(self.path.join(BUILDS))?;
        fs_err::create_dir_all(self.cache())?;
        fs_err::File::options().write(true).create(true).truncate(false).open(self.path.join(LOCK))
    }
}

impl Writer<'_> {
    /// Lets `write` fill a fresh folder, then points to it. A failure leaves the last build in place.
    pub(crate) fn publish<Receipt: Serialize>(
        &self,
        write: impl FnOnce(&Path) -> Result<Receipt>,
    ) -> Result<(HeldBuild, Receipt)> {
        let previous = self.published();
        // Numbers only rise, so a reader with an old pointer never finds a new build under its name.
        let number = self.folder.build_numbers().into_iter().chain(previous).max().unwrap_or(0).wrapping_add(1);
        // This also frees the space of builds that were killed.
        self.prune(previous);
        let dir = self.folder.build_dir(number);
        fs_err::create_dir(&dir)?;
        let published = write(&dir).and_then(|receipt| {
            let build = HeldBuild::hold(self.folder, number);
            self.point_to(&build, &receipt)?;
            Ok((build, receipt))
        });
        if published.is_err() {
            std::fs::remove_dir_all(&dir).ok();
        }
        published
    }

    pub(crate) fn point_to(&self, build: &HeldBuild, receipt: impl Serialize) -> Result<()> {
        let mut text = serde_json::to_vec(&Pointer { build: build.number, receipt }).map_err(io::Error::from)?;
        text.push(b'\n');
        Ok(sealed::write(&self.folder.pointer(), &text)?)
    }

    fn published(&self) -> Option<u64> {
        match self.folder.current::<IgnoredAny>() {
            Current::Published(build, _) => Some(build.number),
            Current::Absent | Current::Unreadable => None,
        }
    }

    /// What cannot be removed now is tried again by the next build.
    fn prune(&self, keep: Option<u64>) {
        for number in self.folder.build_numbers().into_iter().filter(|&number| Some(number) != keep) {
            remove_unless_held(&self.folder.build_dir(number)).ok();
        }
    }

    /// Keeps the folder out of git, and removes what a killed process left half written.
    fn tidy(&self) -> io::Result<()> {
        let folder = self.folder.path();
        for entry in fs_err::read_dir(folder)?.chain(fs_err::read_dir(self.folder.cache())?).flatten() {
            if entry.file_name().to_string_lossy().starts_with(sealed::TEMPORARY_PREFIX) {
                std::fs::remove_file(entry.path()).ok();
            }
        }
        // An index root that also holds the user's files is not ours to ignore.
        let root = folder.parent().filter(|root| std::fs::read_dir(root).is_ok_and(|entries| entries.count() == 1));
        for ignore_file in root.into_iter().chain([folder]).map(|folder| folder.join(".gitignore")) {
            if !ignore_file.is_file() || std::fs::read(&ignore_file)? != IGNORE_EVERYTHING {
                sealed::replace(&ignore_file, &[IGNORE_EVERYTHING])?;
            }
        }
        Ok(())
    }
}

fn remove_unless_held(build: &Path) -> io::Result<()> {
    let manifest = build.join(MANIFEST);
    if !build.is_symlink()
        && let Ok(file) = std::fs::File::options().write(true).open(&manifest)
    {
        file.try_lock()?;
        std::fs::remove_file(&manifest)?;
    }
    std::fs::remove_dir_all(build)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Mode;

    fn publish(folder: &IndexFolder, receipt: u8) -> HeldBuild {
        let write = |dir: &Path| Ok(std::fs::write(dir.join(MANIFEST), "{}").map(|()| receipt)?);
        folder.lock(|| ()).unwrap().publish(write).unwrap().0
    }

    #[test]
    fn pruning_spares_the_previous_build_one_being_read_and_what_is_not_ours() {
        let root = tempfile::tempdir().unwrap();
        let folder = IndexFolder::new(root.path(), Mode::Code);
        let read = publish(&folder, 1);
        let notes = read.dir.with_file_name("build-7");
        std::fs::create_dir(&notes).unwrap();
        let later = [2, 3, 4].map(|receipt| publish(&folder, receipt).dir);
        assert_eq!(later.map(|dir| dir.exists()), [false, true, true]);
        assert!(read.dir.exists() && notes.exists());
    }

    #[test]
    fn a_failed_write_leaves_the_last_build_published_and_nothing_else() {
        let root = tempfile::tempdir().unwrap();
        let folder = IndexFolder::new(root.path(), Mode::Code);
        publish(&folder, 1);
        let full = |_: &Path| Err::<u8, _>(io::Error::from(io::ErrorKind::StorageFull).into());
        assert!(folder.lock(|| ()).unwrap().publish(full).is_err());
        assert!(matches!(folder.current(), Current::Published(_, 1u8)));
        assert_eq!(folder.build_numbers(), [1]);
    }
}
