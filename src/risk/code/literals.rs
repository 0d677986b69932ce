//! Finds the literal that a value was written as, through variables, imports and fields.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Code, Stores, uncopied};
use crate::ir::*;
use crate::link::{Meaning, SiteKind, Via};
use crate::risk::limits::{MAX_DERIVATION_DEPTH, MAX_LITERAL_LENGTH, MAX_LOOKUP_DEPTH, MAX_WRITTEN_LITERAL_LENGTH};

/// The instructions of a file that write each field.
pub(super) type FieldWrites = FxHashMap<Box<str>, Vec<(FunctionId, ValueId)>>;

/// A value of some function's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::risk) struct Spot {
    pub function: FunctionRef,
    pub value: ValueId,
}

impl Spot {
    pub(in crate::risk) fn with(self, value: ValueId) -> Self {
        Self { value, ..self }
    }
}

impl<'a> Code<'a> {
    pub(in crate::risk) fn op(&self, spot: Spot) -> Op {
        self.program[spot.function].op(spot.value)
    }

    /// The one instruction whose value a variable is ever assigned.
    pub(in crate::risk) fn stored_value(&self, variable: VariableRef) -> Option<Spot> {
        let Stores::One(value) = self.files[variable.file].stores[variable.id] else { return None };
        let function = variable.file.with(self.program[variable].owner);
        (!self.patched.contains(&variable)).then_some(Spot { function, value })
    }

    /// Where its function makes that value.
    pub(in crate::risk) fn only_value(&self, variable: VariableRef) -> Option<Spot> {
        self.stored_value(variable).map(|spot| spot.with(uncopied(&self.program[spot.function], spot.value)))
    }

    fn only_variable(&self, spot: Spot) -> Option<VariableRef> {
        let mut variables = self.variables(spot.function, spot.value);
        variables.next().filter(|_| variables.next().is_none())
    }

    /// The constant that a variable always holds, with the file whose names it uses.
    pub(in crate::risk) fn constant_in(&self, mut variable: VariableRef) -> Option<InFile<Constant>> {
        for _ in 0..MAX_LOOKUP_DEPTH {
            let spot = self.only_value(variable)?;
            if let Op::Constant(constant) = self.op(spot) {
                return Some(spot.function.file.with(constant));
            }
            variable = self.only_variable(spot)?;
        }
        None
    }

    /// The top-level variable that this one is only another name for, or else itself.
    pub(in crate::risk) fn first_name_of(&self, mut variable: VariableRef) -> VariableRef {
        for _ in 0..MAX_LOOKUP_DEPTH {
            let source = self.only_value(variable).and_then(|spot| self.variable_behind(spot));
            match source.filter(|&source| self.program[source].owner == FunctionId::TOP_LEVEL) {
                Some(source) if self.only_value(source).is_some() => variable = source,
                _ => break,
            }
        }
        variable
    }

    fn variable_behind(&self, spot: Spot) -> Option<VariableRef> {
        let stored = |spot: Spot| match self.op(spot) {
            Op::Load { variable, known: Some(_) } => Some(spot.function.file.with(variable)),
            _ => self.only_variable(spot),
        };
        stored(spot).or_else(|| match self.op(spot) {
            Op::ReadField { object, name } => {
                stored(self.field_of_literal(spot.with(object), &self.names(spot.function.file)[name], 0)?)
            }
            _ => None,
        })
    }

    /// Where the value is made, as far as the text shows.
    pub(in crate::risk) fn origin(&self, spot: Spot) -> Spot {
        self.origin_within(spot, 0)
    }

    fn origin_within(&self, spot: Spot, depth: usize) -> Spot {
        let spot = spot.with(uncopied(&self.program[spot.function], spot.value));
        if depth >= MAX_LOOKUP_DEPTH || matches!(self.op(spot), Op::Constant(_) | Op::Allocate(_)) {
            return spot;
        }
        let earlier = self.only_variable(spot).and_then(|variable| self.only_value(variable)).or_else(|| {
            let Op::ReadField { object, name } = self.op(spot) else { return None };
            let (object, name) = (spot.with(object), &self.names(spot.function.file)[name]);
            // Half the depth goes to the object, so that a chain of fields cannot take exponential time.
            self.field_of_literal(object, name, depth + MAX_LOOKUP_DEPTH / 2)
                .or_else(|| self.field_of_class(object, name))
        });
        earlier.map_or(spot, |earlier| self.origin_within(earlier, depth + 1))
    }

    /// All that a call of the repo's own functions may give, nulls aside, each with the block that returns it.
    pub(in crate::risk) fn returned_by(&self, call: Spot) -> Vec<(Spot, BlockId)> {
        let written = self.links[call.function].calls_at(call.value).first();
        let written = written.filter(|link| link.kind == SiteKind::Written(CallKind::Call));
        let callees = written.into_iter().flat_map(|link| self.followed(link));
        let mut returned = Vec::new();
        for (function, _) in callees.filter(|(_, target)| target.via != Via::Constructor) {
            for (id, block) in self.program[function].blocks.iter() {
                if let Exit::Return { value: Some(value), .. } = block.exit {
                    returned.push((Spot { function, value }, id));
                }
            }
        }
        returned.retain(|&(value, _)| self.op(self.origin(value)) != Op::Constant(Constant::Null));
        returned
    }

    /// Like [`Self::origin`], and through helpers that return one thing.
    pub(in crate::risk) fn origin_through_helpers(&self, spot: Spot) -> Spot {
        let returned = |&call: &Spot| match self.returned_by(call)[..] {
            [(only, _)] => Some(self.origin(only)),
            _ => None,
        };
        std::iter::successors(Some(self.origin(spot)), returned).take(MAX_DERIVATION_DEPTH).last().unwrap_or(spot)
    }

    /// What a literal holds under a name.
    pub(in crate::risk) fn field(&self, object: Spot, name: &str) -> Option<Spot> {
        self.field_of_literal(self.origin_through_helpers(object), name, 0)
    }

    fn field_of_literal(&self, object: Spot, name: &str, depth: usize) -> Option<Spot> {
        let object = self.origin_within(object, depth);
        let names = self.names(object.function.file);
        self.writes_to(object).rev().find_map(|op| match op {
            Op::WriteField { name: written, value, .. } => (names[written] == *name).then(|| object.with(value)),
            Op::WriteElement { key, value, .. } => {
                (self.text_of(object.with(key)) == Some(name)).then(|| object.with(value))
            }
            Op::Merge { from, .. } if depth < MAX_LOOKUP_DEPTH => {
                self.field_of_literal(object.with(from), name, depth + MAX_LOOKUP_DEPTH / 2)
            }
            _ => None,
        })
    }

    /// What a literal holds at an index, or under any key. What its methods are handed may be anywhere past its end.
    pub(in crate::risk) fn items(&self, list: Spot, index: Option<i64>) -> SmallVec<[Spot; 2]> {
        let list = self.origin(list);
        let function = &self.program[list.function];
        let is_at = move |key| matches!(self.op(list.with(key)), Op::Constant(Constant::Integer(at)) if Some(at.into()) == index);
        let written = self.writes_to(list).filter_map(move |op| match op {
            Op::WriteElement { key, value, .. } if index.is_none() || is_at(key) => Some(list.with(value)),
            Op::Append { value, .. } | Op::WriteField { value, .. } if index.is_none() => Some(list.with(value)),
            _ => None,
        });
        let mut items: SmallVec<[Spot; 2]> = written.collect();
        if index.is_none() || items.is_empty() {
            let calls = self.writes_to(list).filter_map(|op| if let Op::Call(call) = op { Some(call) } else { None });
            items
                .extend(calls.flat_map(|call| function.arguments(&function.calls[call])).map(|it| list.with(it.value)));
        }
        items
    }

    fn writes_to(&self, literal: Spot) -> impl DoubleEndedIterator<Item = Op> + use<'a> {
        let function = &self.program[literal.function];
        let (later, span) = (&function.instructions.rows()[literal.value.index()..], function.span(literal.value));
        let inside = || later.partition_point(|it| span.contains(it.span)).min(MAX_WRITTEN_LITERAL_LENGTH);
        let length = if matches!(self.op(literal), Op::Allocate(_)) { inside() + MAX_LITERAL_LENGTH } else { 0 };
        later.iter().take(length).map(|instruction| instruction.op).filter(move |op| match *op {
            Op::WriteField { object, .. }
            | Op::WriteElement { object, .. }
            | Op::Append { object, .. }
            | Op::Merge { object, .. } => uncopied(function, object) == literal.value,
            Op::Call(call) => function.calls[call].receiver.is_some_and(|it| uncopied(function, it) == literal.value),
            _ => false,
        })
    }

    /// A field that the file of the object's class writes just once.
    fn field_of_class(&self, object: Spot, name: &str) -> Option<Spot> {
        let class = self.links[object.function].meanings(object.value).find_map(|meaning| match meaning {
            Meaning::Class(class) | Meaning::Instance(class) => Some(class),
            _ => None,
        })?;
        let facts = self.program.facts(class.file);
        let extent = facts.definitions[self.program[class].definition?].span;
        let overlaps = |function: &Function| {
            let span = facts.definitions[function.definition].span;
            extent.contains(span) || span.contains(extent)
        };
        let all = self.files[class.file].field_writes.get_or_init(|| field_writes(facts));
        let mut writes = all.get(name).into_iter().flatten().filter_map(|&(id, at)| {
            let function = &facts.functions[id];
            let Op::WriteField { value, .. } = function.op(at) else { return None };
            (extent.contains(function.span(at)) && overlaps(function))
                .then(|| Spot { function: class.file.with(id), value })
        });
        writes.next().filter(|_| writes.next().is_none())
    }

    /// Whether one of the constants that the value is made of passes a test.
    pub(in crate::risk) fn is_made_of(&self, spot: Spot, test: &impl Fn(&str) -> bool, depth: usize) -> bool {
        let origin = self.origin(spot);
        let has_part =
            |part: &ValueId| depth < MAX_DERIVATION_DEPTH && self.is_made_of(origin.with(*part), test, depth + 1);
        match self.op(origin) {
            Op::Concat(parts) => {
                self.program[origin.function].operands(parts).iter().take(MAX_LOOKUP_DEPTH).any(has_part)
            }
            Op::Binary { operator: Binary::Add, left, right } => [left, right].iter().any(has_part),
            _ => self.text_of(origin).is_some_and(test),
        }
    }

    /// The text of a string or pattern constant.
    pub(in crate::risk) fn text_of(&self, spot: Spot) -> Option<&'a str> {
        match self.op(spot) {
            Op::Constant(Constant::String(text) | Constant::Pattern(text)) => {
                Some(&self.names(spot.function.file)[text])
            }
            _ => None,
        }
    }
}

fn field_writes(facts: &FileFacts) -> FieldWrites {
    let mut writes = FieldWrites::default();
    for (id, function) in facts.functions.iter() {
        for (at, instruction) in function.instructions.iter() {
            if let Op::WriteField { name, .. } = instruction.op {
                writes.entry(facts.names[name].into()).or_default().push((id, at));
            }
        }
    }
    writes
}
