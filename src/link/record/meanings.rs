//! What each value is, in the terms that rules and the taint engine use.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::ir::*;
use crate::link::evaluate::Evaluator;
use crate::link::value::Value;
use crate::link::world::{Origin, Origins};
use crate::link::{Meaning, Segment};

/// Among this many meanings of one value, a repeat is found faster by comparing than by hashing.
const FEW: usize = 8;

pub(super) fn of_function(evaluator: &mut Evaluator<'_>) -> Vec<(ValueId, Meaning)> {
    let mut meanings = Vec::with_capacity(evaluator.body.instructions.len());
    let mut callees: Vec<ValueId> = evaluator.body.calls.rows().iter().map(|call| call.callee).collect();
    callees.sort_unstable();
    for (at, instruction) in evaluator.body.instructions.iter() {
        if matches!(instruction.op, Op::Constant(_) | Op::Allocate(_)) {
            continue;
        }
        evaluator.move_to(at);
        meanings.extend(variables_behind(evaluator, at).into_iter().map(|variable| (at, Meaning::Variable(variable))));
        meanings.extend(super::typed::of_instruction(evaluator, at).map(|typed| (at, Meaning::Typed(typed))));
        let (start, mut seen) = (meanings.len(), FxHashSet::default());
        let values = if callees.binary_search(&at).is_ok() { evaluator.unfolded(at) } else { evaluator.concrete(at) };
        for held in values {
            let Some(meaning) = meaning_of(evaluator, held.value) else { continue };
            let (first, is_long) = (&meanings[start..meanings.len().min(start + FEW)], meanings.len() >= start + FEW);
            if !first.contains(&(at, meaning)) && (!is_long || seen.insert(meaning)) {
                meanings.push((at, meaning));
            }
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
