//! Turns references into the program into the ids and positions that rows hold.

use std::sync::OnceLock;

use crate::identity;
use crate::ir::{DefinitionRef, FileId, LineIndex, Program, Span, Table};
use crate::store::rows::Region;

pub(super) struct Locator<'a> {
    pub program: &'a Program,
    /// Made on demand, since risk touches few of a repo's files.
    lines: Table<FileId, OnceLock<LineIndex<'a>>>,
}

impl<'a> Locator<'a> {
    pub(super) fn new(program: &'a Program) -> Self {
        Self { program, lines: program.files.ids().map(|_| OnceLock::new()).collect() }
    }

    pub(super) fn path(&self, file: FileId) -> &'a str {
        &self.program.files[file].path
    }

    pub(super) fn text(&self, file: FileId, span: Span) -> &'a str {
        span.of(&self.program.facts(file).text)
    }

    pub(super) fn lines(&self, file: FileId) -> &LineIndex<'a> {
        self.lines[file].get_or_init(|| LineIndex::new(&self.program.facts(file).text))
    }

    pub(super) fn region(&self, file: FileId, span: Span) -> Region {
        Region::new(self.lines(file), span)
    }

    pub(super) fn symbol(&self, chunk: DefinitionRef) -> &'a str {
        &self.program.facts(chunk.file).names[self.program[chunk].symbol]
    }

    pub(super) fn symbol_id(&self, chunk: DefinitionRef) -> String {
        identity::symbol_id(self.path(chunk.file), self.symbol(chunk))
    }

    pub(super) fn chunk_uid(&self, chunk: DefinitionRef) -> String {
        identity::chunk_uid(&self.symbol_id(chunk), &identity::hex(&self.program[chunk].text_hash))
    }
}
