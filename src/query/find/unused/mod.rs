//! The code that nothing reaches.
//!
//! Calling live code unused is the costly mistake, so every doubt counts as a use. The search starts from all that may be
//! run from outside ([`roots`]), and follows edges and every word that the linker has not explained ([`Mentions`]).

mod packages;
mod reach;
mod roots;

use rustc_hash::FxHashSet;

use super::{Entry, PublicApi, Relation};
use crate::graph::{ChunkKind, NodeId};
use crate::query::code::Code;
use crate::query::mentions::Mentions;
use crate::query::network::Network;
use crate::query::seeds::Start;
use crate::store::rows::EntryPointRow;
use crate::{EntryPoint, Mode, Result};
use reach::Reach;

const MAX_NAMED_PACKAGES: usize = 5;

impl Network<'_> {
    /// In order of file and position, and only the outermost. `scope` narrows the list and not the search.
    pub(super) fn unused(&self, scope: &[Start], public_api: PublicApi, notes: &mut Vec<String>) -> Result<Vec<Entry>> {
        let rows = self.build.rows_if_present::<EntryPointRow>()?;
        let entry_points: Vec<EntryPoint> = rows.into_iter().map(|row| row.entry_point).collect();
        let code = Code::read(self)?;
        let mentions = Mentions::read(&code, self)?;
        let libraries = packages::libraries(&code, self.index.root(), &entry_points, public_api);
        let mut reach = Reach::new(&code, &mentions, &libraries.files);
        roots::add(&mut reach, &entry_points)?;
        reach.finish()?;

        if public_api == PublicApi::Auto && !libraries.manifests.is_empty() {
            let named: Vec<&str> = libraries.manifests.iter().take(MAX_NAMED_PACKAGES).map(String::as_str).collect();
            let more = if libraries.manifests.len() > named.len() { " and others" } else { "" };
            notes.push(format!(
                "The public API counts as used for {}{more}; --public-api ignore checks it too.",
                named.join(", ")
            ));
        }
        if !self.index.config().gating(Mode::Code).risk.enabled {
            notes.push("Risk analysis is off, so no entry points are known.".to_owned());
        }
        let scope: FxHashSet<NodeId> = scope.iter().flat_map(|start| start.nodes.iter().copied()).collect();
        let wanted = code.ids().filter(|id| scope.is_empty() || scope.contains(id));
        Ok(wanted.filter_map(|id| Some(Entry::new(id, verdict(&reach, id)?))).collect())
    }
}

fn verdict(reach: &Reach<'_>, id: NodeId) -> Option<Relation> {
    let (code, node) = (reach.code, reach.code.node(id));
    let file = code.file_of(id);
    if node.kind == ChunkKind::Module {
        let has_content = file.row.nodes.end > id.0 + 1 || file.language.files_are_components;
        return (!reach.is_live(id) && has_content).then_some(Relation::UnusedFile);
    }
    if !reach.is_live(id) {
        return (reach.is_live(code.owner(id)) && reach.is_live(file.top)).then_some(Relation::UnusedSymbol);
    }
    // A type is exported for the signatures that name it.
    let may_be_local = file.language.has_explicit_exports && !file.is_kept && node.kind != ChunkKind::Type;
    (may_be_local && code.exported.contains(&id) && !reach.is_used_elsewhere(id)).then_some(Relation::UnusedExport)
}
