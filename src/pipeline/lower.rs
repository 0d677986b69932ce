//! Turns every input into facts, in parallel, from the cache where it can.

use std::collections::BTreeMap;
use std::io;

use rayon::prelude::*;

use super::cache::{self, Key, Lowered, Shard};
use super::damage::SEAL_IS_INTACT;
use super::inputs::{FrontEnd, Input, with_lowercase_extension};
use super::isolation::attempt;
use super::stamps::Stamps;
use super::{Checkout, Progress};
use crate::identity::hex;
use crate::ir::{FileBuilder, Id, Program, SourceFile};
use crate::lang::{self, Workspace};
use crate::store::rows::{FileMetaRow, FileStatus, SchemaVersion};
use crate::text;

#[derive(Clone, Copy)]
pub(super) enum CacheUse<'a> {
    Update(&'a Stamps),
    /// Ignores what is there, and writes it anew.
    Replace(&'a Stamps),
    ReadOnly,
}

#[derive(Default)]
pub(super) struct Facts {
    pub program: Program,
    /// Every source file, skipped ones too, by path.
    pub files: Vec<FileMetaRow>,
    pub manifests: BTreeMap<String, String>,
    /// How many of the program's files did not come from the cache.
    pub parsed: usize,
    pub warnings: Vec<String>,
}

struct Source<'a> {
    input: &'a mut Input,
    front_end: FrontEnd,
}

struct Outcome {
    row: FileMetaRow,
    front_end: FrontEnd,
    /// Absent for a file that was not read.
    key: Option<Key>,
    lowered: Lowered,
    was_cached: bool,
}

impl Checkout {
    pub(super) fn lower(
        &self,
        inputs: &mut [Input],
        cache: CacheUse<'_>,
        progress: &dyn Progress,
    ) -> io::Result<Facts> {
        let (mut manifests, warnings) = self.read_manifests(inputs);
        let mut shards: Vec<Vec<Source<'_>>> = std::iter::repeat_with(Vec::new).take(cache::SHARDS).collect();
        for input in inputs {
            if let Some(front_end) = input.front_end {
                shards[cache::shard_of(&input.path)].push(Source { input, front_end });
            }
        }
        progress.start("Parsing", Some(shards.iter().map(Vec::len).sum()));
        let shards = shards.into_par_iter().enumerate().with_max_len(1);
        let shards = shards.map(|(shard, sources)| self.lower_shard(shard, sources, cache, progress));
        let mut outcomes: Vec<_> = shards.collect::<io::Result<Vec<_>>>()?.into_iter().flatten().collect();
        outcomes.sort_by_cached_key(|outcome| outcome.row.file.clone());

        let parsed = outcomes.iter().filter(|outcome| outcome.lowered.is_ok() && !outcome.was_cached).count();
        let mut files: Vec<_> = outcomes.iter().map(|outcome| outcome.row.clone()).collect();
        let sources = outcomes.into_iter().map(Outcome::into_source_file).collect();
        let mut program = lang::program_of(self.languages(), sources, &mut manifests);
        // A fault here comes again in linking, which finds the file that causes it.
        let misnamed =
            || lang::misnamed_product_files(self.languages(), Workspace { program: &program, manifests: &manifests });
        for file in attempt(misnamed).unwrap_or_default() {
            (program.files[file].is_test, files[file.index()].is_test) = (false, false);
        }
        let sources = program.files.into_rows().into_iter().zip(&files);
        program.files =
            sources.filter(|(_, row)| row.status != FileStatus::Skipped).map(|(source, _)| source).collect();
        Ok(Facts { program, files, manifests, parsed, warnings })
    }

    fn read_manifests(&self, inputs: &mut [Input]) -> (BTreeMap<String, String>, Vec<String>) {
        let (mut manifests, mut warnings) = (BTreeMap::new(), Vec::new());
        for input in inputs.iter_mut().filter(|input| input.is_manifest) {
            match input.copy_bytes(self.config.indexing.max_file_bytes) {
                Ok(bytes) => manifests.extend([(input.path.clone(), text::decode(bytes))]),
                // A list of dependencies or of routes resolves no import. An app that needs the latter has no entry point without it.
                Err(_) if lang::may_describe_api(&input.path) || !self.is_manifest(&input.path) => {}
                Err(reason) => warnings.push(format!("{} is not used to resolve imports: {reason}", input.path)),
            }
        }
        (manifests, warnings)
    }

    fn lower_shard(
        &self,
        shard: usize,
        sources: Vec<Source<'_>>,
        cache: CacheUse<'_>,
        progress: &dyn Progress,
    ) -> io::Result<Vec<Outcome>> {
        let path = cache::shard_path(&self.folder, shard);
        let old = if matches!(cache, CacheUse::Replace(_)) { Shard::default() } else { Shard::read(&path) };
        let outcomes = sources.into_par_iter().map(|source| self.lower_file(source, &old));
        let outcomes: Vec<_> = outcomes.inspect(|_| progress.advance()).collect();

        let entries = outcomes.iter().filter_map(|file| Some((file.key?, (!file.was_cached).then_some(&file.lowered))));
        let is_unchanged = match entries.clone().count() {
            0 => path.symlink_metadata().is_err(),
            count => count == old.len() && entries.clone().all(|(_, fresh)| fresh.is_none()),
        };
        if let CacheUse::Update(stamps) | CacheUse::Replace(stamps) = cache
            && !is_unchanged
        {
            old.replace(&path, entries)?;
            stamps.vouch(SEAL_IS_INTACT, &path);
        }
        Ok(outcomes)
    }

    fn lower_file(&self, Source { input, front_end }: Source<'_>, cache: &Shard) -> Outcome {
        let key = |input: &Input| input.hash.as_ref().ok().map(|hash| Key::new(&input.path, hash));
        let cached = key(input).and_then(|key| cache.get(key));
        let was_cached = cached.is_some();
        let lowered = cached.unwrap_or_else(|| {
            let bytes = input.take_bytes(self.config.indexing.max_file_bytes)?;
            parse(front_end, &input.path, bytes)
        });
        input.bytes = None;
        let (status, reason) = match &lowered {
            Ok(facts) if facts.partial.is_none() => (FileStatus::Ok, None),
            Ok(facts) => (FileStatus::Partial, facts.partial.clone()),
            Err(reason) => (FileStatus::Skipped, Some(reason.clone())),
        };
        let row = FileMetaRow {
            schema_version: SchemaVersion::default(),
            file: input.path.clone(),
            language_id: front_end.language_id.to_owned(),
            hash: input.hash.as_ref().ok().map(|hash| hex(hash)),
            is_test: front_end.language.is_test(&input.path),
            status,
            reason,
        };
        Outcome { row, front_end, key: key(input), lowered, was_cached }
    }
}

impl Outcome {
    /// A skipped file gets empty facts, so that imports of it can be found.
    fn into_source_file(self) -> SourceFile {
        SourceFile {
            path: self.row.file,
            language_id: self.front_end.language_id,
            family: self.front_end.language.family(),
            is_test: self.row.is_test,
            facts: self.lowered.unwrap_or_else(|_| FileBuilder::new("").finish()),
        }
    }
}

fn parse(front_end: FrontEnd, path: &str, bytes: Vec<u8>) -> Lowered {
    let text = text::decode(bytes);
    if text::is_binary(&text) {
        return Err("binary data".to_owned());
    }
    let mut facts =
        attempt(|| front_end.language.lower(&with_lowercase_extension(path), &text))?.map_err(|refusal| refusal.0)?;
    if let unknown @ 1.. = facts.unknown_instructions() {
        let note = format!("constructs that are not understood: {unknown}");
        facts.partial = Some(facts.partial.map_or(note.clone(), |reason| format!("{reason}; {note}")));
    }
    Ok(facts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{FileFacts, ModuleResolver};
    use crate::lang::{Language, Refusal};

    struct Faulty;

    impl Language for Faulty {
        fn family(&self) -> &'static str {
            "faulty"
        }

        fn language_id(&self, _: &str) -> Option<&'static str> {
            None
        }

        fn lower(&self, path: &str, _: &str) -> Result<FileFacts, Refusal> {
            panic!("cannot cope with {path}")
        }

        fn modules<'a>(&self, _: Workspace<'a>, _: &mut Vec<String>) -> Box<dyn ModuleResolver + 'a> {
            unreachable!("it lowers no file")
        }
    }

    #[test]
    fn a_panic_in_a_front_end_becomes_the_files_reason() {
        let lowered = parse(FrontEnd { language: &Faulty, language_id: "faulty" }, "a.x", Vec::new());
        assert_eq!(lowered.unwrap_err(), "a fault in pairofcleats: cannot cope with a.x");
    }
}
