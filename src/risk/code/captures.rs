//! Which variables of enclosing functions each function needs.

use super::Code;
use crate::ir::*;
use crate::risk::limits::{MAX_CAPTURES, MAX_LOOKUP_DEPTH};

pub(super) struct Captures {
    variables: Table<FunctionId, Vec<VariableId>>,
    /// The functions directly inside each one that capture anything.
    closures: Table<FunctionId, Vec<FunctionId>>,
}

impl Code<'_> {
    /// What the function uses itself, then what the functions that it holds or calls use. A
    /// file's top-level variables are shared state instead.
    pub(in crate::risk) fn captures(&self, function: FunctionRef) -> &[VariableId] {
        if self.habits(function).is_nested { &self.captures_in(function.file).variables[function.id] } else { &[] }
    }

    pub(in crate::risk) fn closures_in(&self, function: FunctionRef) -> &[FunctionId] {
        &self.captures_in(function.file).closures[function.id]
    }

    /// Whether `outer` holds `inner`, at any depth.
    pub(in crate::risk) fn encloses(&self, outer: FunctionId, inner: FunctionRef) -> bool {
        let parent = |&function: &FunctionId| self.program[inner.file.with(function)].parent;
        std::iter::successors(parent(&inner.id), parent).any(|ancestor| ancestor == outer)
    }

    fn captures_in(&self, file: FileId) -> &Captures {
        self.files[file].captures.get_or_init(|| {
            let functions = &self.program.facts(file).functions;
            let mut variables: Table<FunctionId, _> =
                functions.ids().map(|id| self.own_captures(file.with(id))).collect();
            for _ in 0..MAX_LOOKUP_DEPTH {
                if !self.inherit_captures(file, &mut variables) {
                    break;
                }
            }
            let mut closures: Table<FunctionId, Vec<FunctionId>> = vec![Vec::new(); functions.len()].into();
            for (id, function) in functions.iter().filter(|&(id, _)| !variables[id].is_empty()) {
                function.parent.into_iter().for_each(|parent| closures[parent].push(id));
            }
            Captures { variables, closures }
        })
    }

    fn own_captures(&self, function: FunctionRef) -> Vec<VariableId> {
        let mut found = Vec::new();
        if !self.habits(function).is_nested {
            return found;
        }
        for instruction in self.program[function].instructions.rows() {
            let (Op::Load { variable: id, .. } | Op::Store { variable: id, .. }) = instruction.op else { continue };
            let variable = function.file.with(id);
            // What a named inner function needs is passed to its callers directly.
            let is_function = || self.only_value(variable).is_some_and(|spot| matches!(self.op(spot), Op::Closure(_)));
            let is_outer = ![FunctionId::TOP_LEVEL, function.id].contains(&self.program[variable].owner);
            if is_outer && !found.contains(&id) && !self.is_imported(variable) && !is_function() {
                found.push(id);
            }
        }
        found
    }

    /// Returns whether anything was added.
    fn inherit_captures(&self, file: FileId, variables: &mut Table<FunctionId, Vec<VariableId>>) -> bool {
        let facts = self.program.facts(file);
        let mut has_grown = false;
        let mut inherit = |heir: FunctionId, from: FunctionId| {
            for index in 0..variables[from].len() {
                let variable = variables[from][index];
                let fits = variables[heir].len() < MAX_CAPTURES && !variables[heir].contains(&variable);
                if fits && self.encloses(facts.variables[variable].owner, file.with(heir)) {
                    variables[heir].push(variable);
                    has_grown = true;
                }
            }
        };
        for (id, function) in facts.functions.iter().rev() {
            let Some(parent) = function.parent.filter(|&parent| parent != FunctionId::TOP_LEVEL) else { continue };
            let targets = self.links[file.with(id)].calls.iter().flat_map(|call| &call.targets);
            let callees = targets.filter(|target| target.definition.file == file).filter_map(|target| target.function);
            callees.for_each(|callee| inherit(id, callee));
            inherit(parent, id);
        }
        has_grown
    }
}
