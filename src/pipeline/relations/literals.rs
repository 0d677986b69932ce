//! What a function puts in the lists, maps and objects that it builds.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

pub(super) struct Literals<'a> {
    function: &'a Function,
    /// For each value, the one that it is only another name for.
    origins: Vec<ValueId>,
    /// By the origin of what holds them.
    elements: FxHashMap<ValueId, Vec<ValueId>>,
}

impl<'a> Literals<'a> {
    pub(super) fn new(function: &'a Function) -> Self {
        let origins = Vec::with_capacity(function.instructions.len());
        let mut all = Self { function, origins, elements: FxHashMap::default() };
        for (at, instruction) in function.instructions.iter() {
            all.origins.push(all.origin(renamed(instruction.op).unwrap_or(at)));
            if let Op::WriteField { object, value, .. }
            | Op::WriteElement { object, value, .. }
            | Op::Append { object, value }
            | Op::Merge { object, from: value } = instruction.op
            {
                let holder = all.origin(object);
                all.elements.entry(holder).or_default().push(value);
            }
        }
        all
    }

    fn origin(&self, value: ValueId) -> ValueId {
        self.origins.get(value.index()).copied().unwrap_or(value)
    }

    pub(super) fn is_literal(&self, value: ValueId) -> bool {
        matches!(self.function.op(self.origin(value)), Op::Allocate(_))
    }

    /// What `holders` hold, each with its holder's place. Only the values that `is_opened` takes are looked into.
    pub(super) fn contents(
        &self,
        holders: &[(ValueId, Span)],
        is_opened: impl Fn(ValueId) -> bool,
    ) -> Vec<(ValueId, Span)> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = Vec::from_iter(holders.iter().rev().copied().filter(|_| !self.elements.is_empty()));
        while let Some((value, span)) = pending.pop() {
            let origin = self.origin(value);
            if !is_opened(value) || !seen.insert(origin) {
                continue;
            }
            for &element in self.elements.get(&origin).into_iter().flatten() {
                found.push((element, span));
                pending.push((element, span));
            }
            if let Op::Phi(_) | Op::Binary { operator: Binary::Either | Binary::Add | Binary::BitOr, .. } =
                self.function.op(origin)
            {
                self.function.for_each_operand(origin, |operand| pending.push((operand, span)));
            }
        }
        found
    }
}

fn renamed(op: Op) -> Option<ValueId> {
    match op {
        Op::Copy { value, .. }
        | Op::Store { value, .. }
        | Op::Cast { value, .. }
        | Op::Unary { operator: Unary::Fresh, value } => Some(value),
        Op::Load { known, .. } => known,
        _ => None,
    }
}
