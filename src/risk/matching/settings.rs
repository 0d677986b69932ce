//! Finds where an object is set up: `parser.setFeature(..)`, `res.status(200).type(..)`, `response.type = ..`.
//!
//! That may be where it is used or made, in a helper that is handed it, in a caller, or on the object that made it.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::link::{CallLink, Passed, SiteKind, Slot, Target};
use crate::risk::code::{Code, Spot};
use crate::risk::limits::{MAX_LOOKUP_DEPTH, MAX_SETTING_BRANCHES, MAX_SETTING_DEPTH};
use crate::risk::state::CallSiteRef;

/// The member that stands for an object's own elements.
const ELEMENTS: &str = "[]";

/// What a fork takes from the depth, so that the search stays small.
const BRANCH_COST: usize = 4;

/// For each function, the product's calls of it.
pub(super) type Callers = FxHashMap<FunctionRef, Vec<(CallSiteRef, Target)>>;

/// A search for one setting.
pub(super) struct Setting<'a, 's> {
    pub code: &'a Code<'a>,
    pub callers: &'s OnceLock<Callers>,
    /// An element's assignment goes by its container's name.
    pub members: &'s [String],
    /// Asked of each call and assignment under one of those names.
    pub is_wanted: &'s dyn Fn(Spot) -> bool,
    /// Whether it must be made on every path, and not just on one.
    pub is_required: bool,
}

/// What a setting has to come before, in the function that is being looked at.
#[derive(Clone, Copy)]
enum Before {
    Instruction(ValueId),
    Block(BlockId),
    Returning,
}

impl Setting<'_, '_> {
    /// `usage` is the instruction that the setting matters to.
    pub(super) fn is_made(&self, object: Spot, usage: Spot) -> bool {
        let before =
            if usage.function == object.function { Before::Instruction(usage.value) } else { Before::Returning };
        self.is_made_before(object, before, MAX_SETTING_DEPTH)
    }

    fn is_made_before(&self, object: Spot, before: Before, depth: usize) -> bool {
        let (code, start) = (self.code, self.code.origin(object));
        let is_elsewhere = start.function != object.function;
        if self.is_made_in(object.function, start, before, depth)
            || (is_elsewhere && self.is_made_by_owner(object, start, depth))
        {
            return true;
        }
        let before = if is_elsewhere { Before::Instruction(start.value) } else { before };
        let body = &code.program[start.function];
        match code.op(start) {
            Op::Call(call) => match code.returned_by(start) {
                returned if returned.is_empty() => {
                    let receiver = body.calls[call].receiver.filter(|_| depth > 0);
                    receiver.is_some_and(|receiver| self.is_made_before(start.with(receiver), before, depth - 1))
                }
                returned => self.of_each(returned, depth, |(value, block), depth| {
                    self.is_made_before(value, Before::Block(block), depth)
                }),
            },
            Op::Phi(inputs) => {
                let is_null = |value| code.op(code.origin(start.with(value))) == Op::Constant(Constant::Null);
                let block = body.blocks.iter().find(|(_, block)| block.values().any(|value| value == start.value));
                let ways = body.operands(inputs).iter().zip(block.map_or(&[][..], |(id, _)| body.predecessors(id)));
                let ways = ways.filter(|&(&value, _)| value < start.value && !is_null(value)).collect();
                self.of_each(ways, depth, |(&value, &block), depth| {
                    self.is_made_before(start.with(value), Before::Block(block), depth)
                })
            }
            Op::Parameter(index) if self.is_required => {
                let calls =
                    self.callers.get_or_init(|| callers(code)).get(&start.function).cloned().unwrap_or_default();
                self.of_each(calls, depth, |(CallSiteRef { function, index: call }, target), depth| {
                    let link = &code.links[function].calls[call as usize];
                    let mut given =
                        handed(code, function, link, &target).into_iter().filter(|it| it.1 == Op::Parameter(index));
                    given.any(|(value, _)| self.is_made_before(value, Before::Instruction(link.at), depth))
                })
            }
            _ => false,
        }
    }

    /// Of all the ways that an object may come by, or of any, as the search requires.
    fn of_each<T>(&self, ways: Vec<T>, depth: usize, is_made: impl Fn(T, usize) -> bool) -> bool {
        let depth = depth
            .checked_sub(if ways.len() > 1 { BRANCH_COST } else { 1 })
            .filter(|_| (1..=MAX_SETTING_BRANCHES).contains(&ways.len()));
        depth.is_some_and(|depth| {
            let mut outcomes = ways.into_iter().map(|way| is_made(way, depth));
            if self.is_required { outcomes.all(|it| it) } else { outcomes.any(|it| it) }
        })
    }

    /// For an object that a closure captures, before the closure is made. For one in a global or a field, by
    /// whatever sets it up, in its own file or in the one that uses it.
    fn is_made_by_owner(&self, object: Spot, start: Spot, depth: usize) -> bool {
        let (program, file) = (self.code.program, object.function.file);
        let mut around = std::iter::successors(Some(object.function.id), |&id| program[file.with(id)].parent);
        let is_inside_maker =
            |&id: &FunctionId| program[file.with(id)].parent.map(|it| file.with(it)) == Some(start.function);
        if let Some(closure) = around.find(is_inside_maker).filter(|_| start.function.id != FunctionId::TOP_LEVEL) {
            let made = program[start.function].instructions.iter().find(|it| it.1.op == Op::Closure(closure));
            return made.is_some_and(|(at, _)| self.is_made_in(start.function, start, Before::Instruction(at), depth))
                || self.is_made_in(start.function, start, Before::Returning, depth);
        }
        let files = [start.function.file].into_iter().chain((file != start.function.file).then_some(file));
        let mut functions = files.flat_map(|file| program.facts(file).functions.ids().map(move |id| file.with(id)));
        functions.any(|function| {
            let depth = if function == start.function { depth } else { 0 };
            function != object.function && self.is_made_in(function, start, Before::Returning, depth)
        })
    }

    fn is_made_in(&self, function: FunctionRef, object: Spot, before: Before, depth: usize) -> bool {
        let body = &self.code.program[function];
        let sets = |&value: &ValueId| {
            let step = Spot { function, value };
            self.is_own_step(step, object) || self.is_helpers_step(step, object, depth)
        };
        let steps: Vec<ValueId> = body.instructions.ids().filter(sets).collect();
        if steps.is_empty() || !self.is_required {
            return !steps.is_empty();
        }
        let holds = |block: BlockId, value: ValueId| body.blocks[block].values().any(|it| it == value);
        let block_of = |value| body.blocks.ids().find(|&block| holds(block, value)).unwrap_or(BlockId::ENTRY);
        let is_step = |block: BlockId| steps.iter().any(|&step| holds(block, step));
        let returns = |block: BlockId| matches!(body.blocks[block].exit, Exit::Return { .. });
        let first = if object.function == function { block_of(object.value) } else { BlockId::ENTRY };
        match before {
            Before::Returning => !reaches(body, first, is_step, returns),
            Before::Block(last) => !reaches(body, first, is_step, |block| block == last),
            Before::Instruction(at) => {
                // A reply that is only made or filled in here is sent later.
                let is_pending = object == Spot { function, value: at } || matches!(body.op(at), Op::WriteField { .. });
                !reaches(body, BlockId::ENTRY, is_step, |block| holds(block, at))
                    || (is_pending && !reaches(body, block_of(at), is_step, returns))
            }
        }
    }

    fn is_own_step(&self, step: Spot, object: Spot) -> bool {
        let (code, body) = (self.code, &self.code.program[step.function]);
        let is_on = |member: &str, value: ValueId| {
            self.members.iter().any(|it| it == member)
                && chain(code, step.with(value)).any(|link| is_same(code, link, object))
                && (self.is_wanted)(step)
        };
        let member = match body.op(step.value) {
            Op::Call(call) => body.op(body.calls[call].callee),
            Op::WriteElement { object, .. } if is_on(ELEMENTS, object) => return true,
            Op::WriteElement { object, .. } => body.op(object),
            written @ Op::WriteField { .. } => written,
            _ => return false,
        };
        matches!(member, Op::ReadField { object, name } | Op::WriteField { object, name, .. }
            if is_on(&code.names(step.function.file)[name], object))
    }

    fn is_helpers_step(&self, step: Spot, object: Spot, depth: usize) -> bool {
        let code = self.code;
        if depth == 0 || !matches!(code.op(step), Op::Call(_)) {
            return false;
        }
        let Some(link) = code.links[step.function].calls_at(step.value).first() else { return false };
        // Each helper may hand the object to many more.
        self.of_each(code.followed(link).collect(), BRANCH_COST, |(helper, target), _| {
            let given = handed(code, step.function, link, target).into_iter();
            let inputs = given.filter(|it| chain(code, it.0).any(|link| is_same(code, link, object))).filter_map(
                |(_, input)| {
                    let found = code.program[helper].instructions.iter().find(|it| it.1.op == input);
                    found.map(|(value, _)| Spot { function: helper, value })
                },
            );
            let is_closure = code.program[helper].parent.map(|it| helper.file.with(it)) == Some(object.function);
            let captured = (is_closure && object.function.id != FunctionId::TOP_LEVEL).then_some(object);
            inputs.chain(captured).any(|input| self.is_made_in(helper, input, Before::Returning, depth.min(2) - 1))
        })
    }
}

/// What a call hands to a target, each with the instruction that receives it there.
fn handed(code: &Code<'_>, caller: FunctionRef, link: &CallLink, target: &Target) -> Vec<(Spot, Op)> {
    let (body, mut handed) = (&code.program[caller], Vec::new());
    let (SiteKind::Written(_), Op::Call(call), Some(callee)) = (link.kind, body.op(link.at), target.function) else {
        return handed;
    };
    let (call, callee, spot) =
        (&body.calls[call], target.definition.file.with(callee), |value| Spot { function: caller, value });
    handed.extend(call.receiver.map(|receiver| (spot(receiver), Op::Receiver)));
    target.binding.for_each_slot(
        (body.arguments(call), code.names(caller.file)),
        (&code.program[callee].signature.parameters, code.names(callee.file)),
        |index, passed, slot| {
            if let (Passed::Whole, Slot::Parameter(slot)) = (passed, slot) {
                handed.push((spot(body.arguments(call)[index].value), Op::Parameter(slot)));
            }
        },
    );
    handed
}

fn callers(code: &Code<'_>) -> Callers {
    let mut callers = Callers::default();
    for (file, links) in code.links.files.iter().filter(|&(file, _)| !code.program.files[file].is_test) {
        for (id, function) in links.functions.iter() {
            for (index, link) in (0..).zip(&function.calls) {
                for (callee, target) in code.followed(link) {
                    let known = callers.entry(callee).or_default();
                    known.extend(
                        (known.len() <= MAX_SETTING_BRANCHES)
                            .then_some((CallSiteRef { function: file.with(id), index }, *target)),
                    );
                }
            }
        }
    }
    callers
}

/// A value, then the receivers and objects that it is written after.
fn chain(code: &Code<'_>, last: Spot) -> impl Iterator<Item = Spot> {
    let before = move |&link: &Spot| match code.op(link) {
        Op::Call(call) => code.program[link.function].calls[call].receiver.map(|receiver| link.with(receiver)),
        Op::ReadField { object, .. } => Some(link.with(object)),
        // `headers := w.Header()`
        Op::Copy { value, .. } | Op::Cast { value, .. } => Some(link.with(value)),
        _ => None,
    };
    std::iter::successors(Some(last), before).take(MAX_LOOKUP_DEPTH)
}

/// Two reads of one object's field count as the same value.
fn is_same(code: &Code<'_>, mut left: Spot, mut right: Spot) -> bool {
    for _ in 0..MAX_LOOKUP_DEPTH {
        (left, right) = (code.origin(left), code.origin(right));
        match (code.op(left), code.op(right)) {
            (Op::ReadField { object: first, name }, Op::ReadField { object: second, name: other })
                if code.names(left.function.file)[name] == code.names(right.function.file)[other] =>
            {
                (left, right) = (left.with(first), right.with(second));
            }
            _ => break,
        }
    }
    left == right
}

/// Whether a function can get from `first` to an end without passing a step, exceptions aside.
fn reaches(
    body: &Function,
    first: BlockId,
    is_step: impl Fn(BlockId) -> bool,
    is_end: impl Fn(BlockId) -> bool,
) -> bool {
    let mut is_seen: Table<BlockId, bool> = vec![false; body.blocks.len()].into();
    let mut pending = vec![first];
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut is_seen[id], true) || is_step(id) {
            continue;
        }
        if is_end(id) {
            return true;
        }
        pending.extend(body.blocks[id].successors().filter(|&next| Some(next) != body.blocks[id].handler));
    }
    false
}
