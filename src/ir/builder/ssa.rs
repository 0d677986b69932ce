//! Turns loads and stores of variables into SSA values.
//!
//! Each load looks backwards through the blocks for the stores that reach it, and leaves a phi
//! where paths join (Braun et al., "Simple and Efficient Construction of Static Single Assignment
//! Form"). Phis are filled in from a queue, so no graph is deep enough to overflow the stack. Those
//! that turn out to have one input are removed, and the instructions are then renumbered.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::*;

/// How far a variable's owner can trust its own stores.
#[derive(Clone, Copy, Default)]
struct Tracking {
    /// Something else assigns it, so not at all.
    is_assigned_elsewhere: bool,
    stores: u32,
    /// The latest store seen while walking the owner, and its block.
    latest: Option<(BlockId, ValueId)>,
}

pub(super) fn convert(facts: &mut FileFacts) {
    let mut tracking = classify_variables(facts);
    let mut decorations: FxHashMap<FunctionId, Vec<&mut ValueId>> = FxHashMap::default();
    for decoration in &mut facts.decorations {
        decorations.entry(decoration.function).or_default().push(&mut decoration.call);
    }
    for id in facts.functions.ids() {
        let function = &mut facts.functions[id];
        if function.blocks.is_empty() {
            continue;
        }
        link_predecessors(function);
        let renumbered = Converter::new(id, function, &facts.variables, &mut tracking).run();
        for call in decorations.remove(&id).into_iter().flatten() {
            *call = renumbered[*call];
        }
    }
}

fn classify_variables(facts: &mut FileFacts) -> Table<VariableId, Tracking> {
    let variables = &mut facts.variables;
    let mut tracking: Table<VariableId, Tracking> = vec![Tracking::default(); variables.len()].into();
    for variable in facts.imports.rows().iter().filter_map(|import| import.variable) {
        variables[variable].is_shared = true;
        tracking[variable].is_assigned_elsewhere = true;
    }
    let named_in_types = facts.types.rows().iter().filter_map(|ty| match ty {
        Type::Named { path: TypePath { root: TypeRoot::Variable(variable), .. }, .. }
        | Type::OfValue(TypePath { root: TypeRoot::Variable(variable), .. }) => Some(*variable),
        _ => None,
    });
    for variable in facts.exports.iter().map(|export| export.variable).chain(facts.module_value).chain(named_in_types) {
        variables[variable].is_shared = true;
    }
    for (id, function) in facts.functions.iter() {
        for instruction in function.instructions.rows() {
            let (Op::Load { variable, .. } | Op::Store { variable, .. } | Op::Copy { variable, .. }) = instruction.op
            else {
                continue;
            };
            let declared = &mut variables[variable];
            // Reads of a top-level chunk must stay visible, since each is a usage.
            declared.is_shared |=
                declared.owner != id || (declared.definition.is_some() && id == FunctionId::TOP_LEVEL);
            match instruction.op {
                Op::Store { .. } if declared.owner != id => tracking[variable].is_assigned_elsewhere = true,
                Op::Store { .. } | Op::Copy { .. } if declared.owner == id => tracking[variable].stores += 1,
                _ => {}
            }
        }
    }
    tracking
}

fn link_predecessors(function: &mut Function) {
    if function.blocks.len() == 1 {
        return;
    }
    let mut is_reachable: Table<BlockId, bool> = vec![false; function.blocks.len()].into();
    let mut pending = vec![BlockId::ENTRY];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_reachable[block], true) {
            pending.extend(function.blocks[block].successors());
        }
    }
    let mut edges: Vec<(BlockId, BlockId)> = (function.blocks.iter())
        .flat_map(|(from, block)| block.successors().map(move |to| (to, from)))
        .filter(|&(to, from)| is_reachable[from] || !is_reachable[to])
        .collect();
    edges.sort_unstable();
    edges.dedup();
    for incoming in edges.chunk_by(|a, b| a.0 == b.0) {
        let sources = incoming.iter().map(|&(_, from)| from);
        function.blocks[incoming[0].0].predecessors = Run::append(&mut function.predecessors, sources);
    }
}

struct Phi {
    block: BlockId,
    variable: VariableId,
    inputs: SmallVec<[ValueId; 2]>,
}

/// Values are numbered: the function's instructions, then `unassigned`, then the phis.
struct Converter<'a> {
    id: FunctionId,
    function: &'a mut Function,
    variables: &'a Table<VariableId, Variable>,
    tracking: &'a mut Table<VariableId, Tracking>,
    /// The value that stands in for each value; itself, if it is kept.
    replacement: Table<ValueId, ValueId>,
    unassigned: ValueId,
    phis: Vec<Phi>,
    at_exit: FxHashMap<(BlockId, VariableId), ValueId>,
    at_entry: FxHashMap<(BlockId, VariableId), ValueId>,
}

impl<'a> Converter<'a> {
    fn new(
        id: FunctionId,
        function: &'a mut Function,
        variables: &'a Table<VariableId, Variable>,
        tracking: &'a mut Table<VariableId, Tracking>,
    ) -> Self {
        let unassigned = function.instructions.next_id();
        let replacement = (0..=unassigned.0).map(ValueId).collect();
        let (at_exit, at_entry) = Default::default();
        Self { id, function, variables, tracking, replacement, unassigned, phis: Vec::new(), at_exit, at_entry }
    }

    /// Returns the new number of every old value.
    fn run(mut self) -> Table<ValueId, ValueId> {
        for (block, load, variable) in self.resolve_within_blocks() {
            let value = self.value_at_entry(block, variable);
            self.resolve_load(load, variable, value);
        }
        self.fill_phis();
        self.remove_trivial_phis();
        self.renumber()
    }

    fn is_tracked(&self, variable: VariableId) -> bool {
        self.variables[variable].owner == self.id && !self.tracking[variable].is_assigned_elsewhere
    }

    /// Returns the loads that need a search through earlier blocks.
    fn resolve_within_blocks(&mut self) -> Vec<(BlockId, ValueId, VariableId)> {
        let mut unresolved = Vec::new();
        for block in self.function.blocks.ids() {
            for at in self.function.blocks[block].values() {
                match self.function.op(at) {
                    Op::Load { variable, .. } if self.is_tracked(variable) => {
                        let Tracking { latest, stores, .. } = self.tracking[variable];
                        match latest {
                            Some((stored_in, value)) if stored_in == block || stores == 1 => {
                                self.resolve_load(at, variable, value);
                            }
                            _ => unresolved.push((block, at, variable)),
                        }
                    }
                    Op::Store { variable, value } if self.is_tracked(variable) => {
                        self.simplify_store(at, variable, value);
                        self.record_store(block, variable, at);
                    }
                    Op::Copy { variable, value: narrowed } => {
                        self.replacement[at] = narrowed;
                        if self.is_tracked(variable) {
                            self.record_store(block, variable, narrowed);
                        }
                    }
                    _ => {}
                }
            }
        }
        unresolved
    }

    fn simplify_store(&mut self, at: ValueId, variable: VariableId, value: ValueId) {
        let declared = &self.variables[variable];
        if declared.is_shared {
            return;
        }
        let binds_input = matches!(self.function.op(value), Op::Parameter(_) | Op::Receiver);
        if declared.name.is_none() || (binds_input && declared.ty.is_none()) {
            self.replacement[at] = value;
        } else {
            self.function.instructions[at].op = Op::Copy { variable, value };
        }
    }

    fn record_store(&mut self, block: BlockId, variable: VariableId, value: ValueId) {
        self.tracking[variable].latest = Some((block, value));
        if self.function.blocks.len() > 1 {
            self.at_exit.insert((block, variable), value);
        }
    }

    fn resolve_load(&mut self, load: ValueId, variable: VariableId, value: ValueId) {
        if !self.variables[variable].is_shared {
            self.replacement[load] = value;
        } else if value != self.unassigned {
            self.function.instructions[load].op = Op::Load { variable, known: Some(value) };
        }
    }

    fn value_at_entry(&mut self, start: BlockId, variable: VariableId) -> ValueId {
        let mut passed: SmallVec<[BlockId; 8]> = SmallVec::new();
        let mut block = start;
        let value = loop {
            if block == BlockId::ENTRY || self.tracking[variable].stores == 0 {
                break self.unassigned;
            }
            if let Some(&value) = self.at_entry.get(&(block, variable)) {
                break value;
            }
            passed.push(block);
            block = match *self.function.predecessors(block) {
                // Dead code sees the variables of the code above it, so that its calls resolve.
                [] => BlockId(block.0 - 1),
                [only] if only < block => only,
                _ => {
                    self.phis.push(Phi { block, variable, inputs: SmallVec::new() });
                    break self.replacement.push(self.replacement.next_id());
                }
            };
            if let Some(&value) = self.at_exit.get(&(block, variable)) {
                break value;
            }
        };
        self.at_entry.extend(passed.into_iter().map(|block| ((block, variable), value)));
        value
    }

    fn fill_phis(&mut self) {
        let mut next = 0;
        while let Some(&Phi { block, variable, .. }) = self.phis.get(next) {
            for index in 0..self.function.predecessors(block).len() {
                let from = self.function.predecessors(block)[index];
                let stored = self.at_exit.get(&(from, variable)).copied();
                let input = stored.unwrap_or_else(|| self.value_at_entry(from, variable));
                self.phis[next].inputs.push(input);
            }
            next += 1;
        }
    }

    fn phi_value(&self, index: usize) -> ValueId {
        ValueId(self.unassigned.0 + 1 + index as u32)
    }

    fn find(&mut self, value: ValueId) -> ValueId {
        let mut root = value;
        while self.replacement[root] != root {
            root = self.replacement[root];
        }
        let mut at = value;
        while at != root {
            at = std::mem::replace(&mut self.replacement[at], root);
        }
        root
    }

    /// Leaves `phis` indexed as before; a removed one is replaced by its only input.
    fn remove_trivial_phis(&mut self) {
        let mut order: Vec<usize> = (0..self.phis.len()).collect();
        order.sort_by_key(|&index| self.phis[index].block);
        loop {
            let before = order.len();
            order.retain(|&index| !self.remove_if_trivial(index));
            if order.len() == before {
                return;
            }
        }
    }

    fn remove_if_trivial(&mut self, index: usize) -> bool {
        let phi = self.phi_value(index);
        let mut only = None;
        for position in 0..self.phis[index].inputs.len() {
            let input = self.find(self.phis[index].inputs[position]);
            if input != phi && *only.get_or_insert(input) != input {
                return false;
            }
        }
        // A jump can lead back from later code, and only a phi may use a later value.
        if only.is_some_and(|input| self.is_after(input, self.phis[index].block)) {
            return false;
        }
        self.replacement[phi] = only.unwrap_or(self.unassigned);
        true
    }

    fn is_after(&self, value: ValueId, block: BlockId) -> bool {
        match value.0.checked_sub(self.unassigned.0 + 1) {
            Some(phi) => self.phis[phi as usize].block > block,
            None => value != self.unassigned && value.0 >= self.function.blocks[block].instructions.start,
        }
    }

    fn renumber(mut self) -> Table<ValueId, ValueId> {
        for value in self.replacement.ids() {
            self.find(value);
        }
        let (instructions, mut numbers) = self.lay_out();
        for value in numbers.ids() {
            numbers[value] = numbers[self.replacement[value]];
        }
        let function = self.function;
        function.instructions = instructions;
        let inline = function.instructions.rows_mut().iter_mut().flat_map(|at| at.op.inline_operands_mut()).flatten();
        inline.for_each(|value| *value = numbers[*value]);
        let exits = function.blocks.rows_mut().iter_mut().filter_map(|block| block.exit.operand_mut());
        let arguments = function.arguments.iter_mut().map(|argument| &mut argument.value);
        let callees = (function.calls.rows_mut().iter_mut())
            .flat_map(|call| std::iter::once(&mut call.callee).chain(&mut call.receiver));
        exits.chain(arguments).chain(callees).chain(&mut function.operands).for_each(|value| *value = numbers[*value]);
        numbers
    }

    /// Puts the values that are kept in their final order, still with their old operands.
    fn lay_out(&mut self) -> (Table<ValueId, Instruction>, Table<ValueId, ValueId>) {
        let is_kept = |value: ValueId| self.replacement[value] == value;
        let mut phis: Vec<(ValueId, &Phi)> = (self.phis.iter().enumerate())
            .map(|(index, phi)| (self.phi_value(index), phi))
            .filter(|&(value, _)| is_kept(value))
            .collect();
        phis.sort_by_key(|(_, phi)| phi.block);
        let reads_unassigned = phis.iter().any(|(_, phi)| phi.inputs.contains(&self.unassigned))
            || self.replacement.iter().any(|(value, &by)| by == self.unassigned && value != by);

        let kept = self.replacement.ids().filter(|&value| is_kept(value)).count();
        let mut instructions: Table<ValueId, Instruction> = Vec::with_capacity(kept).into();
        let mut numbers: Table<ValueId, ValueId> = vec![ValueId(0); self.replacement.len()].into();
        let old = std::mem::take(&mut self.function.instructions);
        // What the builder adds has no text, so it sits at the start of the instruction after it.
        let point_before = |index: u32| {
            let next = old.rows().get(index as usize).or(old.rows().last());
            next.map_or(Span::default(), |next| Span::new(next.span.start, next.span.start))
        };
        let mut phis = phis.into_iter().peekable();
        for id in self.function.blocks.ids() {
            let block = &mut self.function.blocks[id];
            let (start, span) = (instructions.next_id().0, point_before(block.instructions.start));
            if id == BlockId::ENTRY && reads_unassigned {
                numbers[self.unassigned] = instructions.push(Instruction { op: Op::Constant(Constant::Null), span });
            }
            while let Some((value, phi)) = phis.next_if(|(_, phi)| phi.block == id) {
                let inputs = Run::append(&mut self.function.operands, phi.inputs.iter().copied());
                numbers[value] = instructions.push(Instruction { op: Op::Phi(inputs), span });
            }
            for value in block.values().filter(|&value| is_kept(value)) {
                numbers[value] = instructions.push(old[value]);
            }
            block.instructions = Run { start, end: instructions.next_id().0 };
        }
        (instructions, numbers)
    }
}
