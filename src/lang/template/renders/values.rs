//! What the text shows about a value: where it is made, and which strings it may be.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::ir::*;

/// How many values are looked at to find what one value may be, and to spell it.
const MAX_ORIGINS: usize = 64;
const MAX_SPELLING_STEPS: usize = 512;
const MAX_SPELLINGS: usize = 32;

/// A value, in the function that computes it.
pub(super) type Value = (FunctionRef, ValueId);

/// One string that a value may be.
pub(super) type Spelling<'a> = Vec<Piece<'a>>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    Parameter(FunctionRef, u32),
    Unknown,
}

/// A shared variable, or a field that is assigned inside a class or outside any.
#[derive(PartialEq, Eq, Hash)]
enum Holder<'a> {
    Variable(VariableId),
    Field(Option<DefinitionId>, &'a str),
}

/// A decorator or annotation.
pub(super) struct Decorator<'a> {
    pub subject: Decorated,
    pub name: &'a str,
    /// The call that has its arguments, if it has any.
    pub call: Option<Value>,
}

pub(super) struct Code<'a> {
    pub program: &'a Program,
    pub linked: &'a dyn Linked,
    assigned: Table<FileId, OnceLock<FxHashMap<Holder<'a>, Vec<Value>>>>,
}

impl<'a> Code<'a> {
    pub(super) fn new(program: &'a Program, linked: &'a dyn Linked) -> Self {
        Self { program, linked, assigned: program.files.ids().map(|_| OnceLock::new()).collect() }
    }

    pub(super) fn in_files<I: IntoIterator<Item: Send>>(&self, find: impl Fn(FileId) -> I + Sync) -> Vec<I::Item> {
        (0..self.program.files.len()).into_par_iter().flat_map_iter(|index| find(FileId::from_index(index))).collect()
    }

    pub(super) fn functions_in(&self, file: FileId) -> impl Iterator<Item = FunctionRef> + use<> {
        self.program.facts(file).functions.ids().map(move |id| file.with(id))
    }

    pub(super) fn calls_in(&self, function: FunctionRef) -> impl Iterator<Item = (Value, &'a Call)> + use<'a> {
        let body = &self.program[function];
        body.instructions.iter().filter_map(move |(at, instruction)| match instruction.op {
            Op::Call(call) => Some(((function, at), &body.calls[call])),
            _ => None,
        })
    }

    pub(super) fn op(&self, (function, value): Value) -> Op {
        self.program[function].op(value)
    }

    pub(super) fn name(&self, file: FileId, name: Name) -> &'a str {
        &self.program.facts(file).names[name]
    }

    pub(super) fn call_at(&self, value: Value) -> Option<&'a Call> {
        if let Op::Call(call) = self.op(value) { Some(&self.program[value.0].calls[call]) } else { None }
    }

    pub(super) fn arguments(&self, call: Value) -> &'a [Argument] {
        self.call_at(call).map_or(&[], |it| self.program[call.0].arguments(it))
    }

    /// Without the package or object before it.
    pub(super) fn callee_name(&self, function: FunctionRef, call: &Call) -> &'a str {
        match self.op((function, call.callee)) {
            Op::ReadField { name, .. } | Op::Global(name) if call.kind != CallKind::New => {
                self.name(function.file, name)
            }
            _ => call.callee_span.of(&self.program.facts(function.file).text).rsplit('.').next().unwrap_or_default(),
        }
    }

    pub(super) fn constant(&self, value: Value) -> Option<&'a str> {
        self.origins(value).into_iter().find_map(|origin| match self.op(origin) {
            Op::Constant(Constant::String(text)) => Some(self.name(origin.0.file, text)),
            _ => None,
        })
    }

    /// A declared type's name, without its package and its arguments.
    pub(super) fn type_name(&self, file: FileId, ty: Option<TypeId>) -> &'a str {
        let Some(Type::Named { path, .. }) = ty.map(|ty| &self.program[file.with(ty)]) else { return "" };
        let written = match path.root {
            TypeRoot::Global(name) if path.members.is_empty() => self.name(file, name),
            _ => path.span.of(&self.program.facts(file).text),
        };
        written.split('<').next().unwrap_or_default().rsplit('.').next().unwrap_or_default()
    }

    pub(super) fn decorators(&self, file: FileId) -> Vec<Decorator<'a>> {
        let decorator = |decoration: &Decoration| {
            let applied = (file.with(decoration.function), decoration.call);
            let callee = (applied.0, self.call_at(applied)?.callee);
            // A decorator's arguments are in the call that makes it, and an annotation's in its own.
            let is_annotation = self.arguments(applied).iter().all(|it| matches!(it.kind, ArgumentKind::Keyword(_)));
            let call = if self.call_at(callee).is_some() { Some(callee) } else { is_annotation.then_some(applied) };
            let name = self.callee_name(applied.0, self.call_at(call.unwrap_or(applied))?);
            Some(Decorator { subject: decoration.subject, name, call })
        };
        self.program.facts(file).decorations.iter().filter_map(decorator).collect()
    }

    /// Each with the span of its `return`.
    pub(super) fn returned(&self, function: FunctionRef) -> impl Iterator<Item = (ValueId, Span)> + use<'a> {
        self.program[function].blocks.rows().iter().filter_map(|block| match block.exit {
            Exit::Return { value, span } => Some((value?, span)),
            _ => None,
        })
    }

    /// What a value may be, through variables and fields.
    pub(super) fn origins(&self, value: Value) -> Vec<Value> {
        let (mut pending, mut found) = (vec![value], Vec::new());
        for _ in 0..MAX_ORIGINS {
            let Some(at @ (function, _)) = pending.pop() else { break };
            let waiting = pending.len();
            match self.op(at) {
                Op::Copy { value, .. }
                | Op::Cast { value, .. }
                | Op::Store { value, .. }
                | Op::Unary { operator: Unary::Await | Unary::Fresh | Unary::Result(0), value }
                | Op::Load { known: Some(value), .. } => pending.push((function, value)),
                Op::Phi(inputs) => {
                    pending.extend(self.program[function].operands(inputs).iter().map(|&it| (function, it)))
                }
                Op::Binary { operator: Binary::Either, left, right } => {
                    pending.extend([(function, left), (function, right)])
                }
                Op::Load { .. } | Op::Global(_) | Op::Import(_) | Op::ReadField { .. } => pending.extend(self.held(at)),
                _ => {}
            }
            found.extend((pending.len() == waiting && !found.contains(&at)).then_some(at));
        }
        found
    }

    /// What is assigned to the variable or field that an instruction reads.
    fn held(&self, read @ (function, at): Value) -> Vec<Value> {
        let variables = self.linked.variables(function, at);
        let (Op::ReadField { object, name }, []) = (self.op(read), &variables[..]) else {
            return variables
                .iter()
                .flat_map(|it| self.assigned_to(it.file, Holder::Variable(it.id)))
                .copied()
                .collect();
        };
        let (name, facts) = (self.name(function.file, name), self.program.facts(function.file));
        let classes = self.linked.classes(function, object);
        let of_classes: Vec<Value> = classes.iter().flat_map(|&class| self.field_of(class, name)).copied().collect();
        if !of_classes.is_empty() {
            return of_classes;
        }
        let around = enclosing_class(facts, self.program[function].span(at));
        let mut found = self.assigned_to(function.file, Holder::Field(around, name)).to_vec();
        for class in classes.iter().filter(|class| class.file != function.file) {
            found.extend(self.assigned_to(class.file, Holder::Field(None, name)));
        }
        found
    }

    /// What the nearest of a class and its ancestors that assigns a field gives it.
    pub(super) fn field_of(&self, class: ClassRef, name: &'a str) -> &[Value] {
        let lineage = [class].into_iter().chain(self.linked.ancestors(class).iter().copied());
        let own = |class: ClassRef| {
            Some(self.assigned_to(class.file, Holder::Field(Some(self.program[class].definition?), name)))
        };
        lineage.filter_map(own).find(|values| !values.is_empty()).unwrap_or_default()
    }

    fn assigned_to(&self, file: FileId, holder: Holder<'a>) -> &[Value] {
        let index = || {
            let facts = self.program.facts(file);
            let mut assigned: FxHashMap<Holder<'a>, Vec<Value>> = FxHashMap::default();
            for (id, function) in facts.functions.iter() {
                for instruction in function.instructions.rows() {
                    let (holder, value) = match instruction.op {
                        Op::Store { variable, value } => (Holder::Variable(variable), value),
                        Op::WriteField { name, value, .. } => {
                            (Holder::Field(enclosing_class(facts, instruction.span), &facts.names[name]), value)
                        }
                        _ => continue,
                    };
                    assigned.entry(holder).or_default().push((file.with(id), value));
                }
            }
            assigned
        };
        self.assigned[file].get_or_init(index).get(&holder).map_or(&[], Vec::as_slice)
    }

    /// The strings that a value may be. A list literal stands for each of its items.
    pub(super) fn spellings(&self, value: Value) -> Vec<Spelling<'a>> {
        self.spell(value, &mut { MAX_SPELLING_STEPS })
    }

    fn spell(&self, value: Value, steps: &mut usize) -> Vec<Spelling<'a>> {
        let mut found = Vec::new();
        for origin @ (function, _) in self.origins(value) {
            let Some(left) = steps.checked_sub(1) else { return vec![vec![Piece::Unknown]] };
            *steps = left;
            match self.op(origin) {
                Op::Constant(Constant::String(text)) => found.push(vec![Piece::Text(self.name(function.file, text))]),
                Op::Parameter(index) => found.push(vec![Piece::Parameter(function, index)]),
                Op::Binary { operator: Binary::Add, left, right } => {
                    found.extend(self.joined(function, &[left, right], "", steps))
                }
                Op::Binary { operator: Binary::Divide, left, right } => {
                    found.extend(self.joined(function, &[left, right], "/", steps))
                }
                Op::Binary { operator: Binary::Remainder, left, right } => {
                    found.extend(self.formatted(function, &[left, right], steps))
                }
                Op::Concat(parts) => {
                    found.extend(self.joined(function, self.program[function].operands(parts), "", steps))
                }
                Op::Allocate(Shape::List) => {
                    self.items(origin).for_each(|item| found.extend(self.spell((function, item), steps)))
                }
                Op::Call(_) => found.extend(self.spell_call(origin, steps)),
                _ => found.push(vec![Piece::Unknown]),
            }
        }
        found
    }

    fn items(&self, (function, list): Value) -> impl Iterator<Item = ValueId> + use<'a> {
        let body = &self.program[function];
        let later = body.instructions.rows()[list.index()..].iter().take(MAX_SPELLING_STEPS);
        later.filter_map(move |instruction| match instruction.op {
            Op::WriteElement { object, value, .. } | Op::Append { object, value } if object == list => Some(value),
            _ => None,
        })
    }

    fn spell_call(&self, at @ (function, value): Value, steps: &mut usize) -> Vec<Spelling<'a>> {
        let (Some(call), unknown) = (self.call_at(at), vec![vec![Piece::Unknown]]) else { return Vec::new() };
        let given: Vec<ValueId> = self.arguments(at).iter().map(|argument| argument.value).collect();
        let format = call.receiver.filter(|&receiver| self.constant((function, receiver)).is_some());
        match (self.callee_name(function, call), &self.linked.callees(function, value)[..]) {
            (_, &[callee]) if !self.program[callee].blocks.is_empty() => {
                let results = self.returned(callee).flat_map(|(result, _)| self.spell((callee, result), steps));
                let results: Vec<Spelling<'a>> = results.take(MAX_SPELLINGS).collect();
                results.into_iter().flat_map(|result| self.as_caller_sees(result, at, callee, steps)).collect()
            }
            ("join" | "resolve" | "Join", _) => self.joined(function, &given, "/", steps),
            ("Sprintf" | "format" | "formatted", _) => {
                self.formatted(function, &format.into_iter().chain(given).collect::<Vec<_>>(), steps)
            }
            // A conversion to a type of names, or the last part of a path.
            ("string" | "String" | "str" | "Base", _) if given.len() == 1 => self.spell((function, given[0]), steps),
            _ => unknown,
        }
    }

    fn as_caller_sees(
        &self,
        result: Spelling<'a>,
        call: Value,
        callee: FunctionRef,
        steps: &mut usize,
    ) -> Vec<Spelling<'a>> {
        let argument = |index| self.linked.argument_for(call.0, call.1, callee, index);
        result.into_iter().fold(vec![Vec::new()], |starts, piece| match piece {
            Piece::Parameter(owner, index)
                if owner == callee
                    && let Some(index) = argument(index) =>
            {
                product(&starts, &self.spell((call.0, self.arguments(call)[index].value), steps))
            }
            _ => product(&starts, &[vec![piece]]),
        })
    }

    fn joined(
        &self,
        function: FunctionRef,
        parts: &[ValueId],
        separator: &'a str,
        steps: &mut usize,
    ) -> Vec<Spelling<'a>> {
        let mut found = vec![Vec::new()];
        for (index, &part) in parts.iter().enumerate() {
            found
                .iter_mut()
                .filter(|_| index > 0 && !separator.is_empty())
                .for_each(|it| it.push(Piece::Text(separator)));
            found = product(&found, &self.spell((function, part), steps));
        }
        found
    }

    /// A format string, and the values for its `%s` or `{}`.
    fn formatted(&self, function: FunctionRef, operands: &[ValueId], steps: &mut usize) -> Vec<Spelling<'a>> {
        let Some(mut rest) = operands.first().and_then(|&format| self.constant((function, format))) else {
            return vec![vec![Piece::Unknown]];
        };
        let (mut found, mut values) = (vec![Vec::new()], operands[1..].iter());
        while let Some((before, after)) = rest.find(['%', '{']).and_then(|at| Some((&rest[..at], rest.get(at + 2..)?)))
        {
            let value = values.next().map_or(vec![vec![Piece::Unknown]], |&value| self.spell((function, value), steps));
            (found, rest) = (product(&product(&found, &[vec![Piece::Text(before)]]), &value), after);
        }
        product(&found, &[vec![Piece::Text(rest)]])
    }
}

fn product<'a>(starts: &[Spelling<'a>], ends: &[Spelling<'a>]) -> Vec<Spelling<'a>> {
    starts.iter().flat_map(|start| ends.iter().map(move |end| [&start[..], end].concat())).take(MAX_SPELLINGS).collect()
}

fn enclosing_class(facts: &FileFacts, span: Span) -> Option<DefinitionId> {
    let mut enclosing = std::iter::successors(Some(facts.definition_at(span)), |&id| facts.definitions[id].parent);
    enclosing.find(|&id| facts.definitions[id].kind == DefinitionKind::Class)
}
