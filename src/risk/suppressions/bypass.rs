//! Tells whether data can get round a commented statement and meet its own copy again.
//!
//! Where two copies of one value meet, a flow graph keeps the notes of only one. A note then no longer proves that
//! all the data came past the comment, and must not suppress anything.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Comments;
use crate::ir::*;
use crate::risk::build::Library;
use crate::risk::code::uncopied;
use crate::risk::matching::Match;
use crate::risk::rules::Role;

const THROUGH: u8 = 1;
const AROUND: u8 = 2;

/// Where a value may be put, and fetched again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Variable(VariableId),
    /// Below this value, or below any that a shared variable holds.
    Field(Option<ValueId>, Name),
    Elements(ValueId),
}

pub(in crate::risk) fn may_be_bypassed(library: &Library<'_>, function: FunctionRef, comments: Comments<'_>) -> bool {
    let body = &library.code.program[function];
    let is_covered = |&value: &ValueId| comments.on_step(function.file, body.span(value)).next().is_some();
    let covered: FxHashSet<ValueId> = body.instructions.ids().filter(is_covered).collect();
    let mut ways: Table<ValueId, u8> = vec![0; body.instructions.len()].into();
    let mut slots = FxHashMap::<Slot, u8>::default();

    let mut pending: Vec<ValueId> = covered.iter().copied().collect();
    while let Some(value) = pending.pop() {
        let is_source = |(_, found): (u32, &Match)| matches!(library.code.rules[found.rule].role, Role::Source(..));
        let is_new_data = match body.op(value) {
            Op::Constant(_) | Op::Global(_) | Op::Import(_) | Op::Closure(_) => continue,
            Op::Load { variable, .. } if library.code.is_imported(function.file.with(variable)) => continue,
            Op::Concat(_) | Op::Binary { operator: Binary::Add, .. } => true,
            _ => library.matches.at(function, value).any(is_source),
        };
        let way = if covered.contains(&value) { THROUGH } else { AROUND };
        if std::mem::replace(&mut ways[value], way) == 0 && !is_new_data {
            pending.extend(inputs(body, value));
            slots
                .extend(slot_read(body, value).filter(|slot| matches!(slot, Slot::Variable(_))).map(|it| (it, AROUND)));
        }
    }

    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for value in body.instructions.ids() {
            let read = slot_read(body, value).and_then(|slot| slots.get(&slot).copied()).filter(|&held| held != 0);
            let arriving = read.unwrap_or_else(|| inputs(body, value).iter().fold(0, |all, &input| all | ways[input]));
            let way = if covered.contains(&value) { THROUGH } else { ways[value] | arriving };
            has_grown |= std::mem::replace(&mut ways[value], way) != way;
            let held = slot_written(body, value).map_or(0, |slot| {
                let held = slots.entry(slot).or_default();
                has_grown |= *held | way != *held;
                *held |= way;
                *held
            });
            if way | held == THROUGH | AROUND {
                return true;
            }
        }
    }
    false
}

/// The operands whose data may be in the result, or in what is written.
fn inputs(body: &Function, value: ValueId) -> SmallVec<[ValueId; 4]> {
    let mut inputs = SmallVec::new();
    match body.op(value) {
        Op::WriteField { value, .. }
        | Op::WriteElement { value, .. }
        | Op::Append { value, .. }
        | Op::Merge { from: value, .. }
        | Op::ReadElement { object: value, .. } => inputs.push(value),
        Op::Call(call) => {
            let call = &body.calls[call];
            inputs.extend(call.receiver.into_iter().chain(body.arguments(call).iter().map(|it| it.value)));
        }
        _ => body.for_each_operand(value, |operand| inputs.push(operand)),
    }
    inputs
}

fn field(body: &Function, object: ValueId, name: Name) -> Slot {
    let owner = |&value: &ValueId| match body.op(value) {
        Op::ReadField { object, .. } | Op::ReadElement { object, .. } => Some(uncopied(body, object)),
        _ => None,
    };
    let root = std::iter::successors(Some(uncopied(body, object)), owner).last();
    Slot::Field(root.filter(|&root| !matches!(body.op(root), Op::Load { .. } | Op::Global(_))), name)
}

fn slot_read(body: &Function, value: ValueId) -> Option<Slot> {
    match body.op(value) {
        Op::Load { variable, .. } => Some(Slot::Variable(variable)),
        Op::ReadField { object, name } => Some(field(body, object, name)),
        Op::Allocate(_) => Some(Slot::Elements(value)),
        _ => None,
    }
}

fn slot_written(body: &Function, value: ValueId) -> Option<Slot> {
    let elements = |object| Some(Slot::Elements(uncopied(body, object)));
    match body.op(value) {
        Op::Store { variable, .. } => Some(Slot::Variable(variable)),
        Op::WriteField { object, name, .. } => Some(field(body, object, name)),
        Op::WriteElement { object, .. } | Op::Append { object, .. } | Op::Merge { object, .. } => elements(object),
        Op::Call(call) => body.calls[call]
            .receiver
            .filter(|&it| matches!(body.op(uncopied(body, it)), Op::Allocate(_)))
            .and_then(elements),
        _ => None,
    }
}
