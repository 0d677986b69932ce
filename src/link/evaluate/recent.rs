//! A field that was only just written holds what was written, and nothing that it held before.

use super::Evaluator;
use crate::ir::*;
use crate::link::limits::MAX_RECENT_WRITES;
use crate::link::symbol::Symbol;
use crate::link::value::{Site, Value};

/// Writes to the function's own objects since the block began or anything was called.
#[derive(Default)]
pub(super) struct RecentWrites(Vec<((Site, Symbol), ValueId)>);

impl RecentWrites {
    pub(super) fn forget(&mut self) {
        self.0.clear();
    }
}

impl Evaluator<'_> {
    /// Takes note of an instruction. If it reads a recent write, gives the value that was written.
    pub(super) fn track_writes(&mut self, op: Op) -> Option<ValueId> {
        match op {
            Op::WriteField { object, value, .. } | Op::WriteElement { object, value, .. } => {
                // A literal's own fields are all that it holds so far.
                if !matches!(self.body.op(object), Op::Allocate(_)) {
                    match self.place(op).filter(|_| self.recent.0.len() < MAX_RECENT_WRITES) {
                        Some(place) => self.recent.0.push((place, value)),
                        None => self.recent.forget(),
                    }
                }
            }
            Op::ReadField { .. } | Op::ReadElement { .. } if !self.recent.0.is_empty() => {
                let place = self.place(op)?;
                return self.recent.0.iter().rev().find(|write| write.0 == place).map(|write| write.1);
            }
            Op::Call(_) | Op::Merge { .. } | Op::Yield(_) | Op::Unary { operator: Unary::Await, .. } => {
                self.recent.forget()
            }
            _ => {}
        }
        None
    }

    fn place(&self, op: Op) -> Option<(Site, Symbol)> {
        let (object, name) = match op {
            Op::ReadField { object, name } | Op::WriteField { object, name, .. } => {
                (object, self.world.key(self.function.file.with(name)).symbol)
            }
            Op::ReadElement { object, key } | Op::WriteElement { object, key, .. } => (object, self.only_key(key)?),
            _ => return None,
        };
        match *self.values[object] {
            [only] if let Value::Object(site, _) = only.value => {
                (site.function == self.function).then_some((site, name))
            }
            _ => None,
        }
    }
}
