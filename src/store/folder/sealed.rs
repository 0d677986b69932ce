//! Private files that are replaced whole and carry their own checksum.

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use rkyv::util::AlignedVec;
use xxhash_rust::xxh3::xxh3_128;

/// The checksum in hex, after the content, so that a file of text stays text.
const SEAL_BYTES: usize = 32;
pub(super) const TEMPORARY_PREFIX: &str = ".unfinished-";

pub(crate) enum Sealed {
    Absent,
    Damaged,
    Intact(AlignedVec),
}

fn seal(content: &[u8]) -> String {
    format!("{:032x}", xxh3_128(content))
}

pub(crate) fn read(path: &Path) -> Sealed {
    let size = match path.symlink_metadata() {
        Ok(metadata) if metadata.is_file() => metadata.len() as usize,
        Ok(_) => return Sealed::Damaged,
        Err(_) => return Sealed::Absent,
    };
    let mut bytes = AlignedVec::with_capacity(size + 1);
    let read = std::fs::File::open(path).and_then(|mut file| bytes.extend_from_reader(&mut file));
    match (read, bytes.len().checked_sub(SEAL_BYTES)) {
        (Ok(_), Some(end)) if *seal(&bytes[..end]).as_bytes() == bytes[end..] => {
            bytes.resize(end, 0);
            Sealed::Intact(bytes)
        }
        (Err(error), _) if error.kind() == io::ErrorKind::NotFound => Sealed::Absent,
        _ => Sealed::Damaged,
    }
}

pub(crate) fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    replace(path, &[content, seal(content).as_bytes()])
}

/// Others see the old file or the new one, and a symlink at `path` is replaced, not followed.
pub(super) fn replace(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    static WRITTEN: AtomicU64 = AtomicU64::new(0);
    let serial = WRITTEN.fetch_add(1, Ordering::Relaxed);
    let temporary = path.with_file_name(format!("{TEMPORARY_PREFIX}{}-{serial}", std::process::id()));
    let written = fs_err::File::create_new(&temporary)
        .and_then(|mut file| parts.iter().try_for_each(|part| file.write_all(part)))
        .and_then(|()| fs_err::rename(&temporary, path));
    if written.is_err() {
        std::fs::remove_file(&temporary).ok();
    }
    written
}
