//! Holds an instruction back until what it relies on has settled.

use super::Evaluator;
use crate::ir::*;
use crate::link::cells::Stage;
use crate::link::value::{Value, Values};

impl Evaluator<'_> {
    /// Whether the stage is still to come. If so, the current instruction runs again when it begins.
    #[inline]
    pub(super) fn waits_for(&mut self, stage: Stage) -> bool {
        let is_early = self.cells.stage < stage;
        if is_early {
            self.dependencies += 1;
            self.effects.iter_mut().for_each(|effects| effects.reads.push((stage.cell(), self.at)));
        }
        is_early
    }

    /// Values that apply only where nothing else is ever found.
    pub(super) fn fallback(&mut self, values: Values) -> Values {
        if values.is_empty() || self.waits_for(Stage::Fallbacks) { Values::default() } else { values }
    }

    /// Whether an instruction does more than bind names, while those are still being bound.
    #[inline]
    pub(super) fn waits_for_declarations(&mut self, op: Op) -> bool {
        self.cells.stage < Stage::Flow && !self.only_declares(op) && self.waits_for(Stage::Flow)
    }

    fn only_declares(&self, op: Op) -> bool {
        let all = |value: ValueId, is_fit: fn(Value) -> bool| self.values[value].iter().all(|held| is_fit(held.value));
        match op {
            Op::Copy { variable, .. } | Op::Store { variable, .. } => {
                self.world[self.function.file.with(variable)].ty.is_none()
            }
            Op::ReadField { object, .. } | Op::WriteField { object, .. } => {
                all(object, |owner| !matches!(owner, Value::Instance { .. } | Value::Input(..) | Value::Super(_)))
            }
            // A generic base.
            Op::ReadElement { object, .. } => all(object, |it| matches!(it, Value::Class(_) | Value::External(_))),
            Op::Binary { operator, .. } => matches!(operator, Binary::Decorated | Binary::Either),
            Op::Call(_)
            | Op::Cast { .. }
            | Op::Unary { .. }
            | Op::WriteElement { .. }
            | Op::Append { .. }
            | Op::Merge { .. }
            | Op::Yield(_) => false,
            _ => true,
        }
    }
}
