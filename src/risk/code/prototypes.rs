//! Finds the look-ups by which the object of a write may be a prototype: `a[first]` in `a[first][second] = value`.
//!
//! The object is followed through variables, loops, helpers that return it, and a merge's recursion. Whether the
//! keys are untrusted is left to the solver.

use smallvec::SmallVec;

use super::{Code, Operands, Spot, uncopied};
use crate::ir::*;
use crate::link::SiteKind;
use crate::risk::limits::{MAX_DERIVATION_DEPTH, MAX_LOOKUP_DEPTH};
use crate::risk::rules::{LookedUp, glob_matches};

type Spots = SmallVec<[Spot; 4]>;

/// The key of a look-up, as the function that writes has it.
pub(in crate::risk) enum LookupKey {
    /// The function makes the look-up itself.
    Own { read: ValueId, key: ValueId },
    /// It hands the key to a helper.
    Argument(ValueId),
    /// A callback looks up each item of this list.
    ItemOf(ValueId),
}

impl Code<'_> {
    pub(in crate::risk) fn lookups_behind(&self, write: Spot, rule: &LookedUp) -> Vec<LookupKey> {
        let Some(&object) = rule.object.as_ref().map(|it| self.spots(it, write)).unwrap_or_default().first() else {
            return Vec::new();
        };
        // `delete` is such a write too.
        if matches!(self.op(write), Op::WriteElement { value, .. } if self.op(write.with(value)) == Op::Constant(Constant::Null))
        {
            return Vec::new();
        }
        let values = self.possible_values(object);
        let mut reads: Spots = values.iter().copied().filter(|&it| self.lookup_at(it).is_some()).collect();
        if reads.is_empty() && values.iter().any(|&it| matches!(self.op(it), Op::Parameter(_) | Op::Receiver)) {
            reads = self.reads_for_recursion(write, &values);
        }
        // A walk that makes the missing objects on its way is reported where it ends.
        let is_walk = |read: &Spot| self.lookup_at(*read).is_some_and(|(owner, _)| self.may_be(owner, &values));
        if reads.iter().any(is_walk) && !self.copies_data(write, &values) {
            return Vec::new();
        }
        reads.retain(|read| self.may_give_prototype(*read, rule));
        reads.into_iter().filter_map(|read| self.key_for(read, write, &values)).collect()
    }

    /// The object and the key of `object[key]`, if the key can be any text.
    fn lookup_at(&self, read: Spot) -> Option<(Spot, Spot)> {
        let Op::ReadElement { object, key } = self.op(read) else { return None };
        self.is_free_key(read.with(key)).then(|| (read.with(object), read.with(key)))
    }

    fn is_free_key(&self, key: Spot) -> bool {
        !matches!(self.op(self.origin(key)), Op::Constant(_))
            && self.outline(key).is_none_or(|it| it == super::UNKNOWN_PART)
    }

    /// Where a value may have been made. A call of the repo's is listed beside what it returns.
    fn possible_values(&self, value: Spot) -> Spots {
        let (mut pending, mut seen, mut found) = (Spots::from_slice(&[value]), Spots::new(), Spots::new());
        while let Some(spot) = pending.pop().filter(|_| seen.len() < MAX_LOOKUP_DEPTH * 2) {
            let body = &self.program[spot.function];
            let spot = spot.with(uncopied(body, spot.value));
            if seen.contains(&spot) {
                continue;
            }
            seen.push(spot);
            match self.op(spot) {
                Op::Phi(inputs) => pending.extend(body.operands(inputs).iter().map(|&it| spot.with(it))),
                Op::Binary { operator: Binary::Either, left, right } => {
                    pending.extend([left, right].map(|it| spot.with(it)))
                }
                Op::Load { variable, .. } => match self.stores_near(spot.function, variable) {
                    stores if stores.is_empty() => found.push(spot),
                    stores => pending.extend(stores),
                },
                Op::Call(_) if spot.function == value.function => {
                    found.push(spot);
                    pending.extend(self.returned_by(spot).into_iter().map(|it| it.0));
                    pending.extend(self.reducer_of(spot).into_iter().flat_map(|it| self.results_of(it)));
                }
                Op::Parameter(0) if self.call_given(spot.function).and_then(|it| self.reducer_of(it)).is_some() => {
                    pending.extend(self.results_of(spot.function));
                }
                _ => found.push(spot),
            }
        }
        found
    }

    /// What a shared variable is assigned in its owner, in this function, and in this function's closures.
    fn stores_near(&self, function: FunctionRef, variable: VariableId) -> Spots {
        let (file, owner) = (function.file, self.program[function.file.with(variable)].owner);
        if let Some(only) = self.stored_value(file.with(variable)) {
            return Spots::from_slice(&[only]);
        }
        let ops = |id: FunctionId| self.program[file.with(id)].instructions.rows().iter().map(move |it| (id, it.op));
        let closures = ops(function.id).filter_map(|(_, op)| if let Op::Closure(id) = op { Some(id) } else { None });
        let functions = [function.id].into_iter().chain((owner != function.id).then_some(owner)).chain(closures);
        let stores =
            functions.filter(|_| owner != FunctionId::TOP_LEVEL).flat_map(ops).filter_map(|(id, op)| match op {
                Op::Store { variable: stored, value } if stored == variable => {
                    Some(Spot { function: file.with(id), value })
                }
                _ => None,
            });
        stores.collect()
    }

    fn results_of(&self, function: FunctionRef) -> impl Iterator<Item = Spot> {
        self.program[function].blocks.rows().iter().filter_map(move |block| match block.exit {
            Exit::Return { value, .. } => value.map(|value| Spot { function, value }),
            _ => None,
        })
    }

    /// The callback of `list.reduce(...)`, which is handed what it has returned.
    fn reducer_of(&self, call: Spot) -> Option<FunctionRef> {
        let links = self.links[call.function].calls_at(call.value).iter();
        let mut callbacks = links.filter(|link| link.kind == SiteKind::Callback { argument: 0 });
        callbacks.find_map(|link| self.only_target(link)).filter(|_| self.callee_name(call) == Some("reduce"))
    }

    /// The call among whose arguments a closure is written.
    fn call_given(&self, closure: FunctionRef) -> Option<Spot> {
        let function = closure.file.with(self.program[closure].parent?);
        let span = self.program[self.chunk_of(closure)].span;
        let around = self.links[function].calls.iter().filter(|link| link.span.contains(span));
        let mut calls = around.map(|link| Spot { function, value: link.at });
        calls.find(|call| {
            let arguments = Operands::of(&self.program[function], call.value).arguments;
            arguments.iter().any(|it| self.op(call.with(it.value)) == Op::Closure(closure.id))
        })
    }

    fn may_be(&self, value: Spot, objects: &[Spot]) -> bool {
        let is_same = |a: Spot, b: Spot| match (self.op(a), self.op(b)) {
            (Op::ReadField { name, .. }, Op::ReadField { name: other, .. }) => {
                a.function == b.function && name == other
            }
            (op @ (Op::Receiver | Op::Load { .. } | Op::Global(_)), other) => a.function == b.function && op == other,
            (op, _) => a == b && !matches!(op, Op::Constant(_)),
        };
        self.possible_values(value).into_iter().any(|it| objects.iter().any(|&object| is_same(it, object)))
    }

    /// The parts of its own target that a merge hands to itself as the next target. Its last write stands for all.
    fn reads_for_recursion(&self, write: Spot, target: &[Spot]) -> Spots {
        let (body, mut reads) = (&self.program[write.function], Spots::new());
        let own: SmallVec<[FunctionRef; 2]> =
            [write.function].into_iter().chain(target.iter().map(|it| it.function)).collect();
        for link in &self.links[write.function].calls {
            // A call that is not resolved, and names this function, is taken for one of it.
            let is_named =
                |it: &&FunctionRef| self.callee_name(write.with(link.at)) == Some(self.name_of(self.chunk_of(**it)));
            let callee = self.only_target(link).or_else(|| own.iter().find(is_named).copied());
            let Some(callee) = callee.filter(|_| matches!(link.kind, SiteKind::Written(_))) else { continue };
            let is_target =
                |index| target.iter().any(|it| it.function == callee && self.op(*it) == Op::Parameter(index));
            let takes_target = target.iter().any(|it| it.function == callee && self.op(*it) != Op::Receiver);
            for (index, argument) in (0..).zip(Operands::of(body, link.at).arguments.iter()) {
                if (takes_target && !is_target(index))
                    || !matches!(body.op(uncopied(body, argument.value)), Op::ReadElement { .. } | Op::Phi(_))
                {
                    continue;
                }
                let mut parts = self.possible_values(write.with(argument.value));
                parts.retain(|it| self.lookup_at(*it).is_some_and(|(object, _)| self.may_be(object, target)));
                if !parts.is_empty() && self.leads_to(callee, &own, 2) {
                    reads.extend(parts);
                }
            }
        }
        let is_copy = |&at: &ValueId| match body.op(at) {
            Op::WriteElement { object, key, .. } => {
                self.is_free_key(write.with(key))
                    && self.may_be(write.with(object), target)
                    && self.copies_data(write.with(at), target)
            }
            _ => at == write.value,
        };
        let is_last = || (0..body.instructions.len()).rev().map(ValueId::from_index).find(is_copy) == Some(write.value);
        if reads.is_empty() || is_last() { reads } else { Spots::new() }
    }

    /// Whether a write may put something in `target` other than a new object, or what was there.
    fn copies_data(&self, write: Spot, target: &[Spot]) -> bool {
        let Op::WriteElement { value, .. } = self.op(write) else { return true };
        let is_part = |&it: &Spot| {
            matches!(self.op(it), Op::Allocate(_)) || self.lookup_at(it).is_some_and(|it| self.may_be(it.0, target))
        };
        !self.possible_values(write.with(value)).iter().all(is_part)
    }

    fn leads_to(&self, function: FunctionRef, wanted: &[FunctionRef], depth: usize) -> bool {
        let mut callees = self.links[function].calls.iter().filter_map(|link| self.only_target(link));
        wanted.contains(&function) || (depth > 0 && callees.any(|callee| self.leads_to(callee, wanted, depth - 1)))
    }

    fn may_give_prototype(&self, read: Spot, rule: &LookedUp) -> bool {
        let Some((object, key)) = self.lookup_at(read) else { return false };
        let (objects, body) = (self.possible_values(object), &self.program[read.function]);
        let mut roots = objects.iter().filter(|&&it| self.lookup_at(it).is_none()).peekable();
        let is_bare = roots.peek().is_some() && roots.all(|&it| self.has_no_prototype(it));
        let tests_own_key = |call: Spot| {
            let Operands { receiver, arguments } = Operands::of(body, call.value);
            self.callee_text(call).is_some_and(|text| rule.own_key_tests.iter().any(|glob| glob_matches(glob, text)))
                && receiver
                    .into_iter()
                    .chain(arguments.first().map(|it| it.value))
                    .any(|it| self.may_be(call.with(it), &objects))
        };
        !is_bare
            && !self.is_key_of(key, &objects, 0)
            && !self.links[read.function].calls.iter().any(|link| tests_own_key(read.with(link.at)))
            && !self.is_just_written(read, &objects, key)
    }

    fn has_no_prototype(&self, object: Spot) -> bool {
        let origin = self.origin_through_helpers(object);
        let arguments = Operands::of(&self.program[origin.function], origin.value).arguments;
        let is_null = |spot| self.op(spot) == Op::Constant(Constant::Null);
        (self.callee_text(origin) == Some("Object.create")
            && arguments.first().is_some_and(|it| is_null(origin.with(it.value))))
            || self.field(origin, "__proto__").is_some_and(is_null)
    }

    /// Whether the key comes from going through the object itself, and so is one of its own.
    fn is_key_of(&self, key: Spot, objects: &[Spot], depth: usize) -> bool {
        let key = self.origin(key);
        let operands = |call: Spot| -> Spots {
            let Operands { receiver, arguments } = Operands::of(&self.program[call.function], call.value);
            receiver.into_iter().chain(arguments.first().map(|it| it.value)).map(|it| call.with(it)).collect()
        };
        let (sources, lists_keys) = match self.op(key) {
            Op::Unary { operator, value } => (Spots::from_slice(&[key.with(value)]), operator == Unary::Key),
            Op::ReadElement { object, .. } => (Spots::from_slice(&[key.with(object)]), false),
            Op::Call(_) => (operands(key), true),
            Op::Parameter(_) => (self.call_given(key.function).map(operands).unwrap_or_default(), true),
            _ => return false,
        };
        depth <= MAX_DERIVATION_DEPTH
            && sources
                .into_iter()
                .any(|it| (lists_keys && self.may_be(it, objects)) || self.is_key_of(it, objects, depth + 1))
    }

    /// `a[key] = {}` with no test before it replaces what `a[key]` gives.
    fn is_just_written(&self, read: Spot, objects: &[Spot], key: Spot) -> bool {
        let body = &self.program[read.function];
        let block = body.blocks.rows().iter().find(|block| block.values().next_back() >= Some(read.value));
        block.into_iter().flat_map(|block| block.values()).take_while(|&at| at < read.value).any(|at| {
            match body.op(at) {
                Op::WriteElement { object, key: written, value } => {
                    matches!(body.op(uncopied(body, value)), Op::Allocate(_))
                        && self.may_be(read.with(written), &self.possible_values(key))
                        && self.may_be(read.with(object), objects)
                }
                _ => false,
            }
        })
    }

    fn key_for(&self, read: Spot, write: Spot, values: &[Spot]) -> Option<LookupKey> {
        let (_, key) = self.lookup_at(read)?;
        if read.function == write.function {
            return Some(LookupKey::Own { read: read.value, key: key.value });
        }
        let (body, key) = (&self.program[read.function], self.origin(key));
        let Op::Parameter(index) = self.op(key) else { return None };
        // The solver would not see a check in the other function, so anything like one counts.
        let is_key = |value| key.function == read.function && uncopied(body, value) == key.value;
        let may_check = body.instructions.rows().iter().any(|instruction| match instruction.op {
            Op::Binary { operator: Binary::Equal | Binary::NotEqual, left, right } => is_key(left) || is_key(right),
            Op::Call(call) => body.arguments(&body.calls[call]).iter().any(|it| is_key(it.value)),
            _ => false,
        });
        let operands = |call: Spot| Operands::of(&self.program[call.function], call.value);
        let is_helper = |call: &&Spot| self.returned_by(**call).iter().any(|it| it.0.function == key.function);
        match self.call_given(key.function).filter(|call| call.function == write.function) {
            _ if may_check => None,
            Some(call) => operands(call).receiver.map(LookupKey::ItemOf),
            None => {
                let call = values.iter().filter(|it| it.function == write.function).find(is_helper)?;
                Some(LookupKey::Argument(operands(*call).arguments.get(index as usize)?.value))
            }
        }
    }
}
