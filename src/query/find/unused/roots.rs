//! All that may be run or read from outside the graph.

use rustc_hash::{FxHashMap, FxHashSet};

use super::reach::Reach;
use crate::graph::{ChunkKind, MarkKind, NodeId, SiteKind};
use crate::query::code::{Code, CodeFile};
use crate::query::conventions::{CONVENTIONS, split_path};
use crate::{EntryPoint, Result};

/// When this many files of a folder have no importer, and they are most of it, something lists the folder.
const LEAST_LISTED_FILES: usize = 3;

pub(super) fn add(reach: &mut Reach<'_>, entry_points: &[EntryPoint]) -> Result<()> {
    let (code, mentions) = (reach.code, reach.mentions);
    let declaring: FxHashSet<&str> = entry_points.iter().map(|it| it.file.as_str()).collect();
    let handlers: FxHashSet<&str> = entry_points.iter().filter_map(|it| it.handler.as_deref()).collect();
    add_files(reach, &declaring)?;
    for id in code.ids().filter(|&id| !code.is_module(id)) {
        if is_registered(code, id) || handlers.contains(code.graph.symbol_id(id)?.as_str()) {
            reach.hand_out(id);
        }
    }
    for row in code.graph.ancestors()?.iter().filter(|row| mentions.listers.contains(&row.ancestor)) {
        reach.hand_out(row.class);
    }
    mentions.outside.iter().for_each(|&name| reach.mention(name, None));
    Ok(())
}

fn add_files(reach: &mut Reach<'_>, declaring: &FxHashSet<&str>) -> Result<()> {
    let (code, mentions) = (reach.code, reach.mentions);
    let mut folders = FxHashMap::<&str, (usize, Vec<NodeId>)>::default();
    for (file, &is_library) in code.files.iter().zip(reach.in_library) {
        let (count, strays) = folders.entry(split_path(file.path).0).or_default();
        *count += usize::from(!file.row.is_test);
        let is_stray = !file.is_linked && !file.language.imports_folders;
        if file.is_kept {
            file.nodes().for_each(|id| reach.keep(id));
        } else if (is_library && file.row.is_exposed) || is_loaded(file) {
            reach.offer(file.top)?;
        } else if file.language.files_are_components {
            if mentions.has_tag_for(file) || (is_stray && mentions.names_file(file)) {
                reach.keep(file.top);
            }
        } else if is_stray && mentions.names_file(file) {
            reach.start(file)?;
            // As a module of settings is.
            let variables = code.members(file.top).iter().filter(|&&id| code.node(id).kind == ChunkKind::Variable);
            variables.filter(|_| !file.language.has_explicit_exports).for_each(|&id| reach.keep(id));
        } else if declaring.contains(file.path) || CONVENTIONS.start_files.has(file.path) || is_script(code, file)? {
            reach.start(file)?;
        } else if is_stray {
            strays.push(file.top);
        }
    }
    let listed =
        folders.into_values().filter(|(count, strays)| strays.len() >= LEAST_LISTED_FILES && 2 * strays.len() > *count);
    listed.flat_map(|(_, strays)| strays).try_for_each(|top| reach.offer(top))
}

fn is_loaded(file: &CodeFile<'_>) -> bool {
    !file.language.is_compiled && CONVENTIONS.loaded_files.has(file.path)
}

/// Its top level does something, so it may be there to be run.
fn is_script(code: &Code<'_>, file: &CodeFile<'_>) -> Result<bool> {
    let mut sites = code.graph.sites_in(file.top)?;
    Ok(file.source.as_ref().is_some_and(|source| source.text().starts_with("#!"))
        || sites.any(|(_, site)| {
            matches!(site.kind, SiteKind::Call | SiteKind::New) && code.is_outside_members(file, site.start.line)
        }))
}

/// Whether a runtime or a framework finds the chunk by its name, its decorator or its base.
fn is_registered(code: &Code<'_>, id: NodeId) -> bool {
    let (node, owner) = (code.node(id), code.owner(id));
    let registers = |base: &str| !CONVENTIONS.unregistered_bases.iter().any(|known| known == base);
    let is_reachable_alone = match code.node(owner).kind {
        ChunkKind::Module => true,
        // With an outside base, the class decides.
        ChunkKind::Class => !code.has_mark(owner, MarkKind::OutsideBase) || code.active_bases(owner).next().is_none(),
        _ => false,
    };
    code.has_mark(id, MarkKind::TestOnly)
        || code.file_of(id).language.start_names.iter().any(|name| name == code.name(id))
        || (is_reachable_alone && code.is_decorated(id))
        || (is_reachable_alone && node.kind == ChunkKind::Class && code.active_bases(id).any(registers))
}
