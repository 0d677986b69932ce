//! When each function is first evaluated. Only its own text decides, so other code cannot move it.

use super::world::World;
use crate::ir::*;

/// Closures that are nested more deeply start together.
const NESTING_TIERS: usize = 3;

pub(super) struct Schedule {
    /// Top levels, and the functions that define classes.
    pub declaring: Vec<FunctionRef>,
    /// Each tier mostly reads from those before it, so settling them in turn saves evaluations.
    pub tiers: Vec<Vec<FunctionRef>>,
}

impl Schedule {
    pub(super) fn of(world: &World<'_>) -> Self {
        let mut schedule = Self { declaring: Vec::new(), tiers: vec![Vec::new(); 1 + NESTING_TIERS] };
        for file in world.files.ids() {
            schedule.declaring.push(file.with(FunctionId::TOP_LEVEL));
            let functions = &world.facts(file).functions;
            let bodies = functions.iter().skip(1).filter(|(_, function)| !function.blocks.is_empty());
            for (id, function) in bodies.filter(|_| !world.is_prelude(file)) {
                let around = std::iter::successors(function.parent, |&parent| functions[parent].parent);
                let tier = match around.take(NESTING_TIERS).count() {
                    _ if has(function, |op| matches!(op, Op::Class { .. })) => &mut schedule.declaring,
                    1 if is_supplier(function) => &mut schedule.tiers[0],
                    depth => &mut schedule.tiers[depth],
                };
                tier.push(file.with(id));
            }
        }
        schedule
    }
}

/// Whether other functions are likely to read what this one makes.
fn is_supplier(function: &Function) -> bool {
    let returns = |block: &Block| matches!(block.exit, Exit::Return { value: Some(_), .. });
    function.blocks.rows().iter().any(returns)
        || has(function, |op| matches!(op, Op::WriteField { .. } | Op::Store { .. }))
}

fn has(function: &Function, is_wanted: fn(Op) -> bool) -> bool {
    function.instructions.rows().iter().any(|instruction| is_wanted(instruction.op))
}
