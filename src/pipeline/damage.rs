//! Finds damage to the published build and the cache, reading only files that were touched.

use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::cache;
use super::stamps::{Hash, Stamps};
use crate::identity::hex;
use crate::store::Manifest;
use crate::store::folder::sealed::{self, Sealed};
use crate::store::folder::{IndexFolder, MANIFEST};

/// The name of a file of the build that differs from its manifest.
pub(super) fn damaged_artifact(build: &Path, stamps: &Stamps) -> Option<String> {
    let read = std::fs::read(build.join(MANIFEST)).ok();
    let Some(manifest) = read.and_then(|bytes| serde_json::from_slice::<Manifest>(&bytes).ok()) else {
        return Some(MANIFEST.to_owned());
    };
    let differs = |name: &str, sha256: &str| hash_of(build, name, stamps).is_none_or(|hash| hash != sha256);
    let damaged = manifest.files.par_iter().with_max_len(1).find_first(|file| differs(&file.name, &file.sha256));
    damaged.map(|file| file.name.clone())
}

pub(super) fn hash_of(build: &Path, name: &str, stamps: &Stamps) -> Option<String> {
    let path = build.join(name);
    let metadata = path.symlink_metadata().ok().filter(|metadata| metadata.is_file())?;
    stamps.hash_or(name, &metadata, || hash_file(&path)).ok().map(|hash| hex(&hash))
}

pub(super) fn damaged_shards(folder: &IndexFolder, stamps: &Stamps) -> Vec<PathBuf> {
    let is_damaged = |path: &PathBuf| {
        let check = || match sealed::read(path) {
            Sealed::Damaged => Err(io::ErrorKind::InvalidData.into()),
            Sealed::Absent | Sealed::Intact(_) => Ok(Hash::default()),
        };
        path.symlink_metadata().is_ok_and(|metadata| stamps.hash_or("", &metadata, check).is_err())
    };
    (0..cache::SHARDS).into_par_iter().map(|shard| cache::shard_path(folder, shard)).filter(is_damaged).collect()
}

fn hash_file(path: &Path) -> io::Result<Hash> {
    let mut file = io::BufReader::with_capacity(1 << 18, std::fs::File::open(path)?);
    let mut hash = Sha256::new();
    while let block @ [_, ..] = file.fill_buf()? {
        let length = block.len();
        hash.update(block);
        file.consume(length);
    }
    Ok(hash.finalize().into())
}
