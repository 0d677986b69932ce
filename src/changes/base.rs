//! The files of a merge base, read from git's objects. Neither the work tree nor git's index is written.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::git::Git;
use super::path_text;
use crate::{Error, ErrorKind, Result};

/// Plumbing, which no setting alters. A file whose times differ from those in git's index counts as changed.
const CHANGED: &[&str] = &["diff-index", "--name-only", "-z", "--relative", "--no-renames", "--ignore-submodules=all"];

/// With one of these, a file on disk differs from its blob in more than its line ends.
const CONVERSIONS: &[&str] = &["check-attr", "-z", "--stdin", "filter", "working-tree-encoding"];

pub(crate) struct Base {
    /// The repo's folder, then each submodule's.
    checkouts: Vec<Checkout>,
    /// Without those that a sparse checkout or a submodule keeps off the disk, so that both sides lack the same.
    pub files: Vec<BaseFile>,
}

struct Checkout {
    folder: PathBuf,
    /// From the repo's root, with a final `/`.
    prefix: String,
    commit: String,
}

pub(crate) struct BaseFile {
    pub path: String,
    /// git vouches that the file on disk is the same.
    pub is_unchanged: bool,
    pub is_link: bool,
    object: String,
    checkout: usize,
}

impl Base {
    pub(crate) fn open(root: &Path, revision: &str) -> Result<Self> {
        let commit = Git { root }.merge_base(revision)?;
        let checkouts = vec![Checkout { folder: root.to_owned(), prefix: String::new(), commit }];
        let (mut base, mut listed) = (Self { checkouts, files: Vec::new() }, 0);
        while listed < base.checkouts.len() {
            base.list(listed)?;
            listed += 1;
        }
        Ok(base)
    }

    fn list(&mut self, checkout: usize) -> Result<()> {
        let Checkout { folder, prefix, commit } = &self.checkouts[checkout];
        let git = Git { root: folder };
        let listing = git.output(&["ls-tree", "-r", "-z", commit]).map_err(|error| match &**prefix {
            "" => missing(&format!("the files of the merge base cannot be listed ({error})")),
            _ => missing(&format!("the submodule {prefix} lacks the commit {commit}, which the merge base has")),
        })?;
        let (changed, flags) = (git.output(&[CHANGED, &[commit, "--"]].concat())?, git.output(&["ls-files", "-vz"])?);
        let changed: FxHashSet<&[u8]> = records(&changed).collect();
        let flags: FxHashMap<&[u8], u8> = records(&flags).filter_map(|it| Some((it.get(2..)?, it[0]))).collect();
        let mut submodules = Vec::new();
        for record in records(&listing) {
            let Some((head, name)) = memchr::memchr(b'\t', record).map(|tab| (&record[..tab], &record[tab + 1..]))
            else {
                continue;
            };
            let (name_text, flag) = (path_text(name), flags.get(name).copied());
            let (path, location) = ([prefix, &*name_text].concat(), folder.join(&name_text));
            let object = path_text(head.rsplit(|&byte| byte == b' ').next().unwrap_or_default());
            if head.starts_with(b"160000") {
                let is_checked_out = name != b"./" && !location.is_symlink() && location.join(".git").exists();
                submodules.extend(is_checked_out.then(|| Checkout {
                    folder: location,
                    prefix: path + "/",
                    commit: object,
                }));
            } else if !matches!(flag, Some(b'S' | b's')) || location.symlink_metadata().is_ok() {
                // Under any other flag, git does not look at the file on disk.
                let is_unchanged = flag == Some(b'H') && !changed.contains(name);
                self.files.push(BaseFile {
                    path,
                    is_unchanged,
                    is_link: head.starts_with(b"120000"),
                    object,
                    checkout,
                });
            }
        }
        self.checkouts.extend(submodules);
        Ok(())
    }

    /// The content of each as a checkout would write it, apart from line ends. Nothing for one that the clone lacks.
    pub(crate) fn read(&self, files: &[&BaseFile]) -> Result<Vec<Option<Vec<u8>>>> {
        let mut contents = vec![None; files.len()];
        for (number, Checkout { folder, prefix, commit }) in self.checkouts.iter().enumerate() {
            let own: Vec<usize> = (0..files.len()).filter(|&at| files[at].checkout == number).collect();
            if own.is_empty() {
                continue;
            }
            let (git, name) = (Git { root: folder }, |at: usize| &files[at].path[prefix.len()..]);
            let objects: String = own.iter().flat_map(|&at| [&*files[at].object, "\n"]).collect();
            let names: String = own.iter().flat_map(|&at| [name(at), "\0"]).collect();
            let (batch, attributes) = (git.fed(&["cat-file", "--batch"], &objects)?, git.fed(CONVERSIONS, &names)?);
            let attributes: Vec<&[u8]> = attributes.split(|&byte| byte == 0).collect();
            let is_set = |answer: &&[&[u8]]| !matches!(answer[2], b"unspecified" | b"unset");
            let converted: FxHashSet<&[u8]> = attributes.chunks_exact(3).filter(is_set).map(|it| it[0]).collect();
            let mut rest = &batch[..];
            for at in own {
                contents[at] = next_blob(&mut rest).map(<[u8]>::to_vec);
                if contents[at].is_some() && converted.contains(name(at).as_bytes()) {
                    contents[at] = Some(git.output(&["cat-file", "--filters", &format!("{commit}:./{}", name(at))])?);
                }
            }
        }
        Ok(contents)
    }

    /// A config or rule file, which may lie anywhere in the checkout, or behind a link that stays inside it.
    pub(crate) fn read_setting(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let (content, name) = (self.blob_at(path), way_to(path, &self.checkouts[0].folder));
        match self.files.iter().find(|file| !file.is_link && Some(&file.path) == name.as_ref()) {
            Some(file) if content.is_none() => Err(Self::lacks(file)),
            _ => Ok(content),
        }
    }

    fn blob_at(&self, path: &Path) -> Option<Vec<u8>> {
        let owner = self.checkouts.iter().rev().find(|it| path.starts_with(&it.folder)).unwrap_or(&self.checkouts[0]);
        let request = format!("{}:./{}\n", owner.commit, way_to(path, &owner.folder)?);
        // git fails for a path that leaves the checkout.
        let batch = Git { root: &owner.folder }.fed(&["cat-file", "--batch", "--follow-symlinks"], &request).ok()?;
        next_blob(&mut &batch[..]).map(<[u8]>::to_vec)
    }

    /// Whether git would leave the file out of a commit.
    pub(crate) fn ignores(&self, path: &Path) -> bool {
        let folder = &self.checkouts[0].folder;
        way_to(path, folder).is_some_and(|name| Git { root: folder }.output(&["check-ignore", "--", &name]).is_ok())
    }

    pub(crate) fn lacks(file: &BaseFile) -> Error {
        missing(&format!("this clone lacks the merge base's version of {}", file.path))
    }
}

fn missing(problem: &str) -> Error {
    let remedy = "Fetch it, with `git fetch --unshallow` or `git fetch --refetch`, or check out with `fetch-depth: 0`";
    Error::new(ErrorKind::Usage, format!("--since: {problem}. {remedy}."))
}

fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

/// A relative path with `/`.
fn way_to(path: &Path, folder: &Path) -> Option<String> {
    let (climbs, inside) =
        folder.ancestors().enumerate().find_map(|(up, it)| Some((up, path.strip_prefix(it).ok()?)))?;
    let parts: Vec<_> = inside.iter().map(|part| part.to_string_lossy()).collect();
    Some("../".repeat(climbs) + &parts.join("/"))
}

/// Takes one answer of `git cat-file --batch`. One without a size says that the object is missing.
fn next_blob<'a>(batch: &mut &'a [u8]) -> Option<&'a [u8]> {
    let header = batch.split_off(..=memchr::memchr(b'\n', batch)?)?;
    let mut words = str::from_utf8(header).ok()?.split_whitespace().rev();
    let size: usize = words.next()?.parse().ok()?;
    let content = batch.split_off(..=size)?;
    (words.next() == Some("blob")).then(|| &content[..size])
}
