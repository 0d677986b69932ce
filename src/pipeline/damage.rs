//! Finds damage to the published build and the cache, reading only files that were touched.

use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::cache;
use super::inputs::sha256;
use super::stamps::{Hash, Stamps};
use crate::identity::hex;
use crate::store::Manifest;
use crate::store::folder::sealed::{self, Sealed};
use crate::store::folder::{IndexFolder, MANIFEST};

/// What a stamp says of a shard.
pub(super) const SEAL_IS_INTACT: &str = "";

/// Spares later checks from reading a build that was just written. Returns its manifest's hash.
pub(super) fn vouch_for_build(build: &Path, stamps: &Stamps) -> io::Result<String> {
    let (manifest, hash) = read_manifest(build)?;
    manifest.files.iter().for_each(|file| stamps.vouch(&file.sha256, &build.join(&file.name)));
    Ok(hash)
}

/// The name of a file of the build that is not as it was written.
pub(super) fn damaged_artifact(build: &Path, manifest_hash: &str, stamps: &Stamps) -> Option<String> {
    let Some((manifest, _)) = read_manifest(build).ok().filter(|(_, hash)| hash == manifest_hash) else {
        return Some(MANIFEST.to_owned());
    };
    let damaged = manifest.files.par_iter().with_max_len(1).find_first(|file| {
        let path = build.join(&file.name);
        !stamps.confirm(&file.sha256, &path, || hash_file(&path).is_ok_and(|hash| hex(&hash) == file.sha256))
    });
    damaged.map(|file| file.name.clone())
}

pub(super) fn damaged_shards(folder: &IndexFolder, stamps: &Stamps) -> Vec<PathBuf> {
    let is_damaged = |path: &PathBuf| {
        let is_intact = || !matches!(sealed::read(path), Sealed::Damaged);
        !stamps.confirm(SEAL_IS_INTACT, path, is_intact) && path.symlink_metadata().is_ok()
    };
    (0..cache::SHARDS).into_par_iter().map(|shard| cache::shard_path(folder, shard)).filter(is_damaged).collect()
}

fn read_manifest(build: &Path) -> io::Result<(Manifest, String)> {
    let bytes = fs_err::read(build.join(MANIFEST))?;
    Ok((serde_json::from_slice(&bytes)?, hex(&sha256(&bytes))))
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
