//! A field that was only just written holds what was written, and nothing that it held before.

use super::Evaluator;
use crate::ir::*;
use crate::link::limits::MAX_RECENT_WRITES;
use crate::link::symbol::Symbol;
use crate::link::value::{Site, Value};

/// Writes to the function's own objects since the block began or other code could have run.
#[derive(Default)]
pub(super) struct RecentWrites(Vec<Write>);

#[derive(Clone, Copy)]
struct Write {
    object: Site,
    name: Symbol,
    value: ValueId,
}

impl RecentWrites {
    pub(super) fn forget(&mut self) {
        self.0.clear();
    }

    fn push(&mut self, write: Write) {
        if self.0.len() == MAX_RECENT_WRITES {
            self.forget();
        }
        self.0.push(write);
    }
}

impl Evaluator<'_> {
    /// Takes note of an instruction. If it reads a recent write, gives the value that was written.
    #[inline]
    pub(super) fn track_writes(&mut self, op: Op) -> Option<ValueId> {
        match op {
            Op::WriteField { value, .. } | Op::WriteElement { value, .. } => match self.place(op) {
                Some((object, name)) => self.recent.push(Write { object, name, value }),
                None => self.recent.forget(),
            },
            _ if self.recent.0.is_empty() => {}
            Op::ReadField { .. } | Op::ReadElement { .. } => {
                let place = self.place(op)?;
                return self.recent.0.iter().rev().find(|it| (it.object, it.name) == place).map(|it| it.value);
            }
            Op::Merge { object, from } => self.track_merge(object, from),
            Op::Call(call) => match (self.body.arguments(&self.body.calls[call]), self.is_merge(call)) {
                ([object, from], true) => self.track_merge(object.value, from.value),
                _ => self.recent.forget(),
            },
            Op::Yield(_) | Op::Unary { operator: Unary::Await, .. } => self.recent.forget(),
            _ => {}
        }
        None
    }

    pub(super) fn may_read_recent_write(&self, op: Op) -> bool {
        matches!(op, Op::ReadField { object, .. } | Op::ReadElement { object, .. } if self.own_object(object).is_some())
    }

    fn is_merge(&self, call: CallId) -> bool {
        let name = match self.values[self.body.calls[call].callee].first().map(|held| held.value) {
            Some(Value::External(name)) => Some(name),
            Some(Value::Function { function, .. }) if self.world.is_prelude(function.file) => {
                self.world.name_of_builtin_function(function)
            }
            _ => None,
        };
        name.and_then(|name| self.dialect.intrinsics.get(&name)) == Some(&Intrinsic::Merge)
    }

    fn track_merge(&mut self, object: ValueId, from: ValueId) {
        let (object, from) = (self.own_object(object), self.own_object(from));
        self.recent.0.retain(|write| Some(write.object) == from);
        match object {
            Some(object) => self.recent.0.iter_mut().for_each(|write| write.object = object),
            None => self.recent.forget(),
        }
    }

    fn place(&self, op: Op) -> Option<(Site, Symbol)> {
        match op {
            Op::ReadField { object, name } | Op::WriteField { object, name, .. } => {
                Some((self.own_object(object)?, self.world.key(self.function.file.with(name)).symbol))
            }
            Op::ReadElement { object, key } | Op::WriteElement { object, key, .. } => {
                Some((self.own_object(object)?, self.only_key(key)?))
            }
            _ => None,
        }
    }

    fn own_object(&self, value: ValueId) -> Option<Site> {
        match self.values[value] {
            [only] if let Value::Object(site, _) = only.value => (site.function == self.function).then_some(site),
            _ => None,
        }
    }
}
