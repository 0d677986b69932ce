//! Which variables of enclosing functions each function needs.

use super::Code;
use crate::ir::*;
use crate::risk::limits::MAX_LISTED_CAPTURES;

/// What a function uses itself, and what the functions that it holds, names or calls use. A file's
/// top-level variables are shared state instead.
#[derive(Clone)]
pub(in crate::risk) enum Captures {
    Only(Vec<VariableRef>),
    /// Too many to list, so it gets every variable that is in scope.
    All,
}

pub(super) struct FileCaptures {
    variables: Table<FunctionId, Captures>,
    /// The functions directly inside each one that capture anything.
    closures: Table<FunctionId, Vec<FunctionId>>,
}

impl Captures {
    fn is_empty(&self) -> bool {
        matches!(self, Self::Only(variables) if variables.is_empty())
    }

    /// Returns whether it grew.
    fn add(&mut self, variable: VariableRef) -> bool {
        match self {
            Self::Only(variables) if variables.contains(&variable) => return false,
            Self::Only(variables) if variables.len() < MAX_LISTED_CAPTURES => variables.push(variable),
            Self::Only(_) => *self = Self::All,
            Self::All => return false,
        }
        true
    }
}

fn is_nested(function: &Function) -> bool {
    !matches!(function.parent, None | Some(FunctionId::TOP_LEVEL))
}

impl Code<'_> {
    pub(in crate::risk) fn captures(&self, function: FunctionRef) -> Option<&Captures> {
        let captures =
            is_nested(&self.program[function]).then(|| &self.captures_in(function.file).variables[function.id]);
        captures.filter(|captures| !captures.is_empty())
    }

    pub(in crate::risk) fn closures_in(&self, function: FunctionRef) -> &[FunctionId] {
        &self.captures_in(function.file).closures[function.id]
    }

    /// Whether the variable is a parameter that only one closure, and those around it, have. Then all that is
    /// in it came from the maker's caller, or from a run of that same closure for the same caller.
    pub(in crate::risk) fn is_one_closures_argument(&self, variable: VariableRef) -> bool {
        let has_it = |id: &&FunctionId| match self.captures(variable.file.with(**id)) {
            Some(Captures::Only(variables)) => variables.contains(&variable),
            captures => captures.is_some(),
        };
        let is_given = |spot| matches!(self.op(spot), Op::Parameter(_) | Op::Receiver);
        let mut function = self.program[variable].owner;
        self.only_value(variable).is_some_and(is_given)
            && loop {
                let mut holders = self.closures_in(variable.file.with(function)).iter().filter(has_it);
                match (holders.next(), holders.next()) {
                    (Some(&only), None) => function = only,
                    (first, _) => break first.is_none(),
                }
            }
    }

    /// Whether `outer` is `inner`, or holds it at any depth.
    pub(in crate::risk) fn encloses(&self, outer: FunctionId, inner: FunctionRef) -> bool {
        let parent = |&function: &FunctionId| self.program[inner.file.with(function)].parent;
        std::iter::successors(Some(inner.id), parent).any(|ancestor| ancestor == outer)
    }

    /// The function that a variable always is.
    pub(in crate::risk) fn function_named(&self, variable: VariableRef) -> Option<FunctionRef> {
        if let Op::Closure(function) = self.op(self.only_value(variable)?) {
            Some(variable.file.with(function))
        } else {
            None
        }
    }

    fn captures_in(&self, file: FileId) -> &FileCaptures {
        self.files[file].captures.get_or_init(|| {
            let functions = &self.program.facts(file).functions;
            let mut variables: Table<FunctionId, _> =
                functions.ids().map(|id| self.own_captures(file.with(id))).collect();
            self.inherit_captures(file, &mut variables);
            let mut closures: Table<FunctionId, Vec<FunctionId>> = vec![Vec::new(); functions.len()].into();
            for (id, function) in functions.iter().filter(|&(id, _)| !variables[id].is_empty()) {
                function.parent.into_iter().for_each(|parent| closures[parent].push(id));
            }
            FileCaptures { variables, closures }
        })
    }

    fn own_captures(&self, function: FunctionRef) -> Captures {
        let (body, mut found) = (&self.program[function], Captures::Only(Vec::new()));
        for instruction in body.instructions.rows().iter().filter(|_| is_nested(body)) {
            let (Op::Load { variable, .. } | Op::Store { variable, .. }) = instruction.op else { continue };
            let variable = function.file.with(variable);
            // What a named inner function needs goes directly to those that name it.
            let is_outer = ![FunctionId::TOP_LEVEL, function.id].contains(&self.program[variable].owner);
            if is_outer && !self.is_imported(variable) && self.function_named(variable).is_none() {
                found.add(variable);
            }
        }
        found
    }

    fn inherit_captures(&self, file: FileId, variables: &mut Table<FunctionId, Captures>) {
        let functions = &self.program.facts(file).functions;
        let mut heirs: Table<FunctionId, Vec<FunctionId>> = vec![Vec::new(); functions.len()].into();
        for (id, function) in functions.iter().filter(|(_, function)| is_nested(function)) {
            heirs[id].extend(function.parent.filter(|&parent| is_nested(&functions[parent])));
            let targets = self.links[file.with(id)].calls.iter().flat_map(|call| &call.targets);
            let callees = targets.filter(|target| target.definition.file == file).filter_map(|target| target.function);
            let named = function.instructions.rows().iter().filter_map(|instruction| match instruction.op {
                Op::Load { variable, .. } => self.function_named(file.with(variable)),
                _ => None,
            });
            callees.chain(named.map(|named| named.id)).for_each(|callee| heirs[callee].push(id));
        }
        let mut pending: Vec<FunctionId> = functions.ids().filter(|&id| !variables[id].is_empty()).collect();
        while let Some(from) = pending.pop() {
            let inherited = variables[from].clone();
            for &heir in &heirs[from] {
                let is_outer = |variable: &&VariableRef| {
                    let owner = self.program[**variable].owner;
                    owner != heir && self.encloses(owner, file.with(heir))
                };
                let has_grown = match &inherited {
                    Captures::Only(listed) => {
                        listed.iter().filter(is_outer).filter(|&&it| variables[heir].add(it)).count() > 0
                    }
                    Captures::All => !matches!(std::mem::replace(&mut variables[heir], Captures::All), Captures::All),
                };
                pending.extend(has_grown.then_some(heir));
            }
        }
    }
}
