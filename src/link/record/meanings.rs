//! What each value is, in the terms that rules and the taint engine use.

use smallvec::SmallVec;

use crate::ir::*;
use crate::link::evaluate::Evaluator;
use crate::link::value::Value;
use crate::link::world::{Origin, Origins};
use crate::link::{Meaning, Segment};

pub(super) fn of_function(evaluator: &mut Evaluator<'_>) -> Vec<(ValueId, Meaning)> {
    let mut meanings = Vec::with_capacity(evaluator.body.instructions.len());
    for (at, instruction) in evaluator.body.instructions.iter() {
        if matches!(instruction.op, Op::Constant(_) | Op::Allocate(_)) {
            continue;
        }
        evaluator.move_to(at);
        let start = meanings.len();
        meanings.extend(variables_behind(evaluator, at).into_iter().map(|variable| (at, Meaning::Variable(variable))));
        meanings.extend(super::typed::of_instruction(evaluator, at).map(|typed| (at, Meaning::Typed(typed))));
        for held in evaluator.concrete(at) {
            let meaning = meaning_of(evaluator, held.value).map(|meaning| (at, meaning));
            meanings.extend(meaning.filter(|meaning| !meanings[start..].contains(meaning)));
        }
    }
    // An allocator may keep a block that is only shrunk.
    meanings.as_slice().into()
}

fn meaning_of(evaluator: &Evaluator<'_>, value: Value) -> Option<Meaning> {
    let world = evaluator.world;
    Some(match value {
        Value::External(name) => Meaning::External(name),
        Value::Function { function, .. } if world.is_prelude(function.file) => {
            Meaning::External(world.name_of_builtin_function(function)?)
        }
        Value::Class(class) if world.is_prelude(class.file) => Meaning::External(world.name_of_builtin_class(class)?),
        Value::Instance { class, .. } if world.is_prelude(class.file) => {
            Meaning::External(world.external.child(world.name_of_builtin_class(class)?, Segment::Call)?)
        }
        Value::Function { function, .. } => Meaning::Function(function),
        Value::Class(class) => Meaning::Class(class),
        Value::Instance { class, .. } => Meaning::Instance(class),
        _ => return None,
    })
}

/// The repo's variables that an instruction names, through any imports.
pub(super) fn variables_behind(evaluator: &Evaluator<'_>, at: ValueId) -> SmallVec<[VariableRef; 1]> {
    let (world, file) = (evaluator.world, evaluator.function.file);
    let origins: Origins = match evaluator.body.op(at) {
        Op::Store { variable, .. } | Op::Load { variable, known: Some(_) } => return [file.with(variable)].into(),
        Op::Load { variable, .. } => world.variable_origins(file.with(variable)),
        Op::Global(name) => world.origins_of_global(file.with(name)),
        Op::Import(import) => world.files[file].origins[import].clone(),
        Op::ReadField { object, name } | Op::WriteField { object, name, .. } => {
            let modules = evaluator.values[object].iter().filter_map(|held| match held.value {
                Value::Module(module) => Some(module),
                _ => None,
            });
            if modules.clone().next().is_none() {
                return SmallVec::new();
            }
            modules.flat_map(|module| world.member_origins(file, module, world.key(file.with(name)))).collect()
        }
        _ => return SmallVec::new(),
    };
    origins.into_iter().filter_map(|origin| variable_of(evaluator, origin)).collect()
}

fn variable_of(evaluator: &Evaluator<'_>, origin: Origin) -> Option<VariableRef> {
    let variable = match origin {
        Origin::Variable(variable) => variable,
        Origin::Module(crate::link::world::Module::File(file)) => file.with(evaluator.world.facts(file).module_value?),
        _ => return None,
    };
    (!evaluator.world.is_prelude(variable.file)).then_some(variable)
}
