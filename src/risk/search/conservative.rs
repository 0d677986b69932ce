//! The calls that each chunk makes, for the strictness that reports mere call paths.

use rustc_hash::FxHashMap;

use crate::ir::{DefinitionId, DefinitionRef, FileId};
use crate::risk::code::Code;
use crate::risk::state::CallSiteRef;

type Calls = Vec<(CallSiteRef, DefinitionRef)>;

#[derive(Default)]
pub(super) struct CallPaths {
    files: FxHashMap<FileId, FxHashMap<DefinitionId, Calls>>,
}

impl CallPaths {
    /// The first call of each target.
    pub(super) fn calls_of(&mut self, code: &Code<'_>, chunk: DefinitionRef) -> &[(CallSiteRef, DefinitionRef)] {
        let chunks = self.files.entry(chunk.file).or_insert_with(|| calls_in(code, chunk.file));
        chunks.get(&chunk.id).map_or(&[], Vec::as_slice)
    }
}

fn calls_in(code: &Code<'_>, file: FileId) -> FxHashMap<DefinitionId, Calls> {
    let mut chunks = FxHashMap::<DefinitionId, Calls>::default();
    for (id, function) in code.links.files[file].functions.iter() {
        for (index, call) in (0..).zip(&function.calls) {
            let site = CallSiteRef { function: file.with(id), index };
            chunks
                .entry(call.caller)
                .or_default()
                .extend(code.followed(call).map(|(_, target)| (site, target.definition)));
        }
    }
    for calls in chunks.values_mut() {
        calls.sort_unstable_by_key(|&(site, target)| (target, site));
        calls.dedup_by_key(|call| call.1);
    }
    chunks
}
