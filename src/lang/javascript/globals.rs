//! The globals that classic scripts share: what one declares at its top level, the others on the page may use.
//!
//! Which scripts a page loads is often decided by a server or a bundler, so those of one package all count.

use rustc_hash::FxHashMap;

use super::FAMILY;
use crate::ir::*;
use crate::vendored::{is_in_vendor_folder, is_vendored_script};
use crate::vocabulary::is_named_minified;

/// A name that more scripts declare, equally near, is each page's own: `init`, `data`.
const MAX_DECLARERS: usize = 3;

pub(in crate::lang) struct Globals {
    by_name: FxHashMap<Box<str>, Vec<VariableRef>>,
}

/// A page with scripts, or a file that neither imports nor exports.
pub(super) fn is_classic(SourceFile { language_id, facts, .. }: &SourceFile) -> bool {
    facts.is_page_script(FunctionId::TOP_LEVEL)
        || (*language_id == FAMILY
            && facts.imports.is_empty()
            && facts.exports.is_empty()
            && facts.module_value.is_none())
}

impl Globals {
    pub(in crate::lang) fn new(program: &Program) -> Self {
        let is_copy = |SourceFile { path, facts, .. }: &SourceFile| {
            is_in_vendor_folder(path) || is_named_minified(path) || is_vendored_script(path, &facts.text)
        };
        let mut by_name: FxHashMap<Box<str>, Vec<VariableRef>> = FxHashMap::default();
        for (file, source) in program.files.iter().filter(|(_, source)| is_classic(source) && !is_copy(source)) {
            let facts = &source.facts;
            for (id, variable) in facts.variables.iter() {
                let is_chunk_of_top_level = variable.owner == FunctionId::TOP_LEVEL && variable.definition.is_some();
                if let Some(name) = variable.name.filter(|_| is_chunk_of_top_level && variable.is_shared)
                    && facts.exports.iter().all(|export| export.variable != id)
                {
                    by_name.entry(facts.names[name].into()).or_default().push(file.with(id));
                }
            }
        }
        Self { by_name }
    }

    /// The nearest declarations of the name in other files.
    pub(in crate::lang) fn find(&self, program: &Program, viewer: FileId, name: &str) -> Vec<VariableRef> {
        let Some(declared) = self.by_name.get(name) else { return Vec::new() };
        let own = &program.files[viewer];
        let package = program.package_of(&own.path);
        let nearness = |variable: &VariableRef| {
            let SourceFile { path, is_test, .. } = &program.files[variable.file];
            let is_visible =
                variable.file != viewer && (own.is_test || !is_test) && program.package_of(path) == package;
            is_visible
                .then(|| path.split('/').zip(own.path.split('/')).take_while(|(left, right)| left == right).count())
        };
        let Some(nearest) = declared.iter().filter_map(nearness).max() else { return Vec::new() };
        let found: Vec<VariableRef> = declared.iter().filter(|it| nearness(it) == Some(nearest)).copied().collect();
        if found.len() <= MAX_DECLARERS { found } else { Vec::new() }
    }
}
