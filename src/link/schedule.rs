//! The order in which functions are first evaluated. Any order reaches a fixpoint; this one lets
//! most functions find their inputs settled, so that they are evaluated once.

use super::world::{Module, Origin, World};
use crate::ir::*;

/// Every file, each after those that it imports unless they form a cycle. Preludes come first.
pub(super) fn files_after_their_imports(world: &World<'_>) -> Vec<FileId> {
    let mut order = Vec::with_capacity(world.files.len());
    let mut is_seen: Table<FileId, bool> = vec![false; world.files.len()].into();
    let (preludes, sources): (Vec<_>, Vec<_>) = world.files.ids().partition(|&file| world.is_prelude(file));
    for root in preludes.into_iter().chain(sources) {
        let mut path = Vec::new();
        let mut next = Some(root);
        loop {
            if let Some(file) = next.filter(|&file| !std::mem::replace(&mut is_seen[file], true)) {
                path.push((file, imported_files(world, file)));
            }
            let Some((file, imported)) = path.last_mut() else { break };
            next = imported.next();
            if next.is_none() {
                order.push(*file);
                path.pop();
            }
        }
    }
    order
}

fn imported_files<'a>(world: &'a World<'a>, file: FileId) -> impl Iterator<Item = FileId> + 'a {
    world.files[file].origins.rows().iter().flatten().filter_map(|origin| match *origin {
        Origin::Variable(variable) => Some(variable.file),
        Origin::Module(Module::File(file)) | Origin::MemberOfModuleValue(file, _) => Some(file),
        _ => None,
    })
}

/// Whether other functions are likely to read what this one makes.
pub(super) fn is_supplier(function: &Function) -> bool {
    let returns = |block: &Block| matches!(block.exit, Exit::Return { value: Some(_), .. });
    let shares = |instruction: &Instruction| matches!(instruction.op, Op::WriteField { .. } | Op::Store { .. });
    function.blocks.rows().iter().any(returns) || function.instructions.rows().iter().any(shares)
}
