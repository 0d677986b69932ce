//! What the names in a file's written types stand for.

use crate::ir::*;
use crate::link::Meaning;
use crate::link::evaluate::Evaluator;
use crate::link::world::Origin;

/// Leaves out a name that may be several things.
pub(super) fn of_file(evaluator: &Evaluator<'_>) -> Vec<(TypeId, Meaning)> {
    let (world, file) = (evaluator.world, evaluator.function.file);
    let named = world.facts(file).types.iter().filter_map(|(id, ty)| {
        let Type::Named { path, .. } = ty else { return None };
        let named = Some(evaluator.follow_path(file, path)).filter(|named| named.rest.is_empty())?;
        let meaning = match named.origins[..] {
            [Origin::External(name)] => Meaning::External(name),
            [Origin::Variable(variable)] if world.is_prelude(variable.file) => {
                let mut meanings = world.files[variable.file].type_meanings(variable.id).iter();
                let class =
                    meanings.find_map(|it| if let TypeMeaning::Class(class) = it { Some(*class) } else { None })?;
                Meaning::External(world.name_of_builtin_class(variable.file.with(class))?)
            }
            [Origin::Variable(variable)] => Meaning::Variable(variable),
            _ => return None,
        };
        Some((id, meaning))
    });
    named.collect()
}
