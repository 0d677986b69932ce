//! Works out what each value of one function may be, given the cells as they stand.

mod arguments;
mod calls;
mod classes;
mod conformance;
mod delegates;
mod elements;
mod extensions;
mod folding;
mod generics;
mod inputs;
mod intrinsics;
mod kept;
mod known_types;
mod lineage;
mod mappers;
mod members;
mod nominal;
mod overloads;
mod overrides;
mod passes;
mod recent;
mod reflection;
mod results;
mod rivals;
mod stages;
mod types;

use smallvec::SmallVec;

use super::cells::{Address, Cell, Cells, Effects, Stage};
use super::environment::Environment;
use super::limits::{MAX_NESTING, MAX_STEPS_PER_LOOKUP};
use super::symbol::Symbol;
use super::value::{Held, Input, Site, Value, Values};
use super::world::{Dialect, Module, Origin, World};
use super::{Segment, SiteKind};
use crate::ir::*;

pub(super) use calls::{Callable, Callee};
pub(super) use extensions::Extensions;
pub(super) use kept::Evaluation;
pub(super) use known_types::KnownTypes;
pub(super) use passes::Stale;

pub(super) struct Evaluator<'a> {
    pub world: &'a World<'a>,
    pub cells: &'a Cells,
    pub function: FunctionRef,
    pub body: &'a Function,
    pub dialect: &'a Dialect<'a>,
    pub values: kept::Computed,
    /// Getters, setters and operator methods that instructions run, in order of instruction.
    pub implied: Vec<Implied>,
    /// Absent once the cells have settled.
    effects: Option<Effects>,
    recent: recent::RecentWrites,
    /// The parameters whose results the current lookup has followed, with those results once they are known.
    followed: Vec<((FunctionRef, u16), Values)>,
    /// While a delegate is searched for a name, the delegates that it leads to.
    further_delegates: Option<(Symbol, Values)>,
    is_in_test: bool,
    heeds_only_declarations: bool,
    at: ValueId,
    folding: folding::Folding<'a>,
    nesting: u32,
    deepest: u32,
    steps: u32,
    /// Counts whatever makes a result hold only here and now: a cell touched, or a limit met.
    dependencies: u64,
    /// Counts whatever makes a type's values hold only in one environment.
    environment_uses: u64,
    recent_types: Option<known_types::RecentTypes<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Implied {
    pub at: ValueId,
    pub kind: SiteKind,
    pub function: FunctionRef,
    pub has_flowed: bool,
}

impl<'a> Evaluator<'a> {
    fn new(world: &'a World<'a>, cells: &'a Cells, function: FunctionRef) -> Self {
        Self {
            world,
            cells,
            function,
            body: &world[function],
            dialect: world.dialect(function.file),
            values: kept::Computed::default(),
            implied: Vec::new(),
            effects: (cells.stage < Stage::Settled).then(Effects::default),
            recent: recent::RecentWrites::default(),
            followed: Vec::new(),
            further_delegates: None,
            is_in_test: world.is_test(function.file),
            heeds_only_declarations: false,
            at: ValueId(0),
            folding: folding::Folding::default(),
            nesting: 0,
            deepest: 0,
            steps: 0,
            dependencies: 0,
            environment_uses: 0,
            recent_types: None,
        }
    }

    fn into_effects(self) -> Effects {
        self.effects.unwrap_or_default()
    }

    pub(super) fn move_to(&mut self, at: ValueId) {
        self.at = at;
    }

    fn evaluate(&mut self, op: Op) -> Values {
        let nominal = self.dialect.nominal.as_ref().and_then(|nominal| self.nominal_step(nominal, op));
        nominal.unwrap_or_else(|| self.step(op))
    }

    fn step(&mut self, op: Op) -> Values {
        let file = self.function.file;
        match op {
            Op::Constant(Constant::String(text)) => Value::Text(file.with(text)).into(),
            Op::Constant(Constant::Integer(integer)) => Value::Integer(integer).into(),
            Op::Constant(_) | Op::Unknown(_) => Values::default(),
            Op::Catch => self.thrown().map(|cell| Values::copy_of(self.read(cell))).unwrap_or_default(),
            Op::Parameter(index) => self.parameter(index),
            Op::Receiver => Value::Input(self.function, Input::Receiver).into(),
            Op::Super(class) => Value::Super(file.with(class)).into(),
            Op::Phi(inputs) => self.join(inputs, None),
            Op::Copy { variable, value } => self.assigned(file.with(variable), value),
            Op::Store { variable, value } => {
                let values = self.assigned(file.with(variable), value);
                self.write(Cell::Variable(file.with(variable)), values.iter().copied());
                values
            }
            Op::Load { known: Some(value), .. } => self.values.copy(value),
            Op::Load { variable, .. } => self.values_from(&self.world.variable_origins(file.with(variable))),
            Op::Global(name) => self.values_from(&self.world.origins_of_global(file.with(name))),
            Op::Import(import) => self.values_from(&self.world.files[file].origins[import]),
            Op::Cast { value, ty } => self.conform(value, file.with(ty)),
            Op::Unary { operator, value } => self.unary(operator, value),
            Op::Binary { operator, left, right } => self.binary(operator, left, right),
            Op::Concat(_) => self.dialect.string.map(Value::instance).into(),
            Op::ReadField { object, name } => {
                let (owners, name) = (self.unfolded(object), self.world.key(file.with(name)));
                let members = match self.dialect.rules.mapper {
                    Some(mapper) => self.members_or_query(mapper, &owners, name),
                    None => self.members(&owners, name),
                };
                self.with_overrides(&owners, name, members)
            }
            Op::ReadElement { object, key } => self.read_element(object, key),
            Op::Allocate(shape) => Value::Object(self.site(), shape).into(),
            Op::Closure(function) => Value::function(file.with(function)).into(),
            Op::Class { class, bases } => self.define_class(file.with(class), self.body.operands(bases)),
            Op::Call(call) => self.call(&self.body.calls[call]),
            Op::WriteField { .. } | Op::WriteElement { .. } | Op::Append { .. } | Op::Merge { .. } | Op::Yield(_) => {
                self.perform(op);
                Values::default()
            }
        }
    }

    /// Runs an instruction that produces nothing.
    fn perform(&mut self, op: Op) {
        match op {
            Op::WriteField { object, name, value } => {
                self.write_member(object, self.world.key(self.function.file.with(name)), value);
            }
            Op::WriteElement { object, key, value } => self.write_element(object, Some(key), value),
            Op::Append { object, value } => self.write_element(object, None, value),
            Op::Merge { object, from } => {
                let (objects, sources) = (self.concrete(object), self.concrete(from));
                self.delegate(&objects, &sources);
            }
            Op::Yield(value) => {
                let values = self.storable(value);
                self.write(Cell::Yield(self.function), values);
            }
            _ => {}
        }
    }

    fn site(&self) -> Site {
        Site { function: self.function, at: self.at }
    }

    fn assigned(&mut self, variable: VariableRef, value: ValueId) -> Values {
        match self.world[variable].ty {
            Some(ty) => {
                self.note_conformance(&self.values.copy(value), variable.file.with(ty));
                self.conform(value, variable.file.with(ty))
            }
            None => self.values.copy(value),
        }
    }

    fn values_from(&mut self, origins: &[Origin]) -> Values {
        if let [Origin::Variable(only)] = *origins {
            return self.variable(only);
        }
        let mut values = Values::default();
        for &origin in origins {
            match origin {
                Origin::Variable(variable) => values.absorb(self.variable(variable), false),
                Origin::External(name) if let Some(declared) = self.world.declaration_of(self.function.file, name) => {
                    values.extend(self.variable(declared));
                }
                Origin::External(name) => values.extend([Value::External(name).firm()]),
                Origin::Module(module) => {
                    values.insert(Value::Module(module).firm());
                    if let Module::File(file) = module {
                        values.extend(self.module_value(file));
                    }
                }
                Origin::MemberOfModuleValue(file, name) => {
                    let owners = self.module_value(file);
                    values.extend(self.nested(|this| this.members(&owners, this.world.key(name))));
                }
                Origin::Missing => {}
            }
        }
        values
    }

    fn module_value(&mut self, file: FileId) -> Values {
        let Some(variable) = self.world.facts(file).module_value else { return Values::default() };
        let values = self.nested(|this| this.values_from(&this.world.variable_origins(file.with(variable))));
        self.expand(&values)
    }

    fn variable(&mut self, variable: VariableRef) -> Values {
        let stored = self.read(Cell::Variable(variable));
        match self.world[variable].ty {
            // A store has already applied the declared type, but a bare declaration has none.
            Some(ty) if stored.is_empty() => self.values_of_type(variable.file.with(ty), Environment::EMPTY),
            _ => Values::copy_of(stored),
        }
    }

    fn unary(&mut self, operator: Unary, value: ValueId) -> Values {
        match operator {
            Unary::Await => {
                let values = self.concrete(value);
                self.awaited(&values)
            }
            Unary::Key if self.dialect.rules.is_statically_typed => self.unary(Unary::Element, value),
            Unary::Result(index) => self.nth_result(value, index),
            Unary::Fresh => self.values.copy(value),
            Unary::Element => {
                let values = self.unfolded(value);
                self.iterate(&values)
            }
            Unary::Slice | Unary::Rest(_) => self.slice(value),
            Unary::Key | Unary::TypeName => self.dialect.string.map(Value::instance).into(),
            Unary::Negate | Unary::ToNumber => self.closed_operands(&[value]),
            Unary::Not => Values::default(),
        }
    }

    fn binary(&mut self, operator: Binary, left: ValueId, right: ValueId) -> Values {
        match operator {
            Binary::Either if self.is_unused_default(left, right) => self.values.copy(left),
            Binary::Either | Binary::Nearer | Binary::Overwrite => {
                let mut either = self.values.copy(left);
                either.merge(&self.values[right], false);
                either
            }
            // The definition stays what callers call. An object that a decorator turns it into adds members.
            Binary::Decorated => {
                let results = self.concrete(right);
                let is_wrapper_object = |held: &&Held| matches!(held.value, Value::Instance { .. });
                self.values[left].iter().chain(results.iter().filter(is_wrapper_object)).copied().collect()
            }
            Binary::Add | Binary::BitOr | Binary::Remainder | Binary::Multiply | Binary::Divide => {
                let named = self.closed_operands(&[left, right]);
                if named.is_empty() { self.combine(operator, left, right) } else { named }
            }
            Binary::Subtract | Binary::Arithmetic => self.closed_operands(&[left, right]),
            _ => Values::default(),
        }
    }

    /// Where a handler declares no type, as only in a language whose objects are its maps.
    fn thrown(&self) -> Option<Cell> {
        self.dialect.rules.keys_are_fields.then(|| Cell::Thrown(self.world.component(self.function.file)))
    }

    fn publish_results(&mut self) {
        let implied_by_instructions = self.implied.len();
        for block in self.body.blocks.rows() {
            if let (Exit::Throw { value, .. }, Some(cell)) = (block.exit, self.thrown().filter(|_| !self.is_in_test)) {
                // An error's own class says more about its members than a set of all errors would.
                let is_literal = |held: &&Held| matches!(held.value, Value::Object(..) | Value::Function { .. });
                let made = self.values[value].iter().filter(is_literal).filter(|held| !held.has_flowed);
                let made: Values = made.map(|held| held.flowed_if(true)).collect();
                self.write(cell, made);
            }
            let Exit::Return { value: Some(value), .. } = block.exit else { continue };
            if let Some(ty) = self.body.signature.result {
                self.note_conformance(&self.values.copy(value), self.function.file.with(ty));
                self.expect_type(value, self.function.file.with(ty));
            }
            let results = self.generalized(self.values.copy(value));
            self.write(Cell::Result(self.function), results);
        }
        self.implied.truncate(implied_by_instructions);
    }

    #[inline]
    fn read(&mut self, cell: Cell) -> &'a [Held] {
        self.dependencies += 1;
        let found = self.cells.find(cell);
        match (found, &mut self.effects) {
            (Some((id, _)), Some(effects)) => push_unless_recent(&mut effects.reads, (id, self.at)),
            (None, Some(effects)) => push_unless_recent(&mut effects.unnumbered_reads, (cell, self.at)),
            (_, None) => {}
        }
        found.map_or(&[], |(_, values)| values)
    }

    fn write(&mut self, cell: Cell, values: impl IntoIterator<Item = Held>) {
        self.dependencies += 1;
        let world = self.world;
        // A prelude is shared by programs that have nothing to do with each other.
        if self.effects.is_none() || (world.is_prelude(cell.file()) && !world.is_prelude(self.function.file)) {
            return;
        }
        // A test's stand-ins say nothing about what the code under test calls.
        let is_in_test = self.is_in_test;
        let is_stand_in = |held: &Held| {
            is_in_test && held.value.file().is_some_and(|file| world.is_test(file)) && !world.is_test(cell.file())
        };
        let mut values = values.into_iter().filter(|held| !is_stand_in(held)).peekable();
        if values.peek().is_none() {
            return;
        }
        let (present, mut news, mut is_cut) = (self.cells.find(cell), SmallVec::<[Held; 8]>::new(), false);
        for held in values.filter(|held| present.is_none_or(|(_, present)| !present.covers(held.stored()))) {
            if self.is_withheld(held) { is_cut = true } else { news.push(held) }
        }
        let Some(effects) = &mut self.effects else { return };
        effects.is_cut |= is_cut;
        if !news.is_empty() {
            let address = present.map_or(Address::Unnumbered(cell), |(id, _)| Address::Numbered(id));
            effects.writes.push((address, Run::append(&mut effects.written, news)));
        }
    }

    fn replace(&mut self, cell: Cell, values: Values) {
        if let Some(effects) = &mut self.effects
            && *self.cells.get(cell) != *values
        {
            effects.replacements.push((cell, values));
        }
    }

    /// Takes a step that may recurse, or gives nothing when this lookup has taken too many.
    fn nested<T: Default>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        self.start_lookup();
        if self.nesting >= MAX_NESTING || self.steps >= MAX_STEPS_PER_LOOKUP {
            self.dependencies += 1;
            return T::default();
        }
        self.nesting += 1;
        self.deepest = self.deepest.max(self.nesting);
        self.steps += 1;
        let result = step(self);
        self.nesting -= 1;
        result
    }

    /// Each value of a set has the whole allowance of steps, however many came before it.
    fn start_lookup(&mut self) {
        if self.nesting == 0 {
            self.steps = 0;
        }
    }

    fn imply(&mut self, kind: SiteKind, function: FunctionRef, through: Held) {
        let implied = Implied { at: self.at, kind, function, has_flowed: through.has_flowed };
        if !self.world.is_prelude(function.file) && self.implied.last() != Some(&implied) {
            self.implied.push(implied);
        }
    }

    fn external_child(&self, parent: super::ExternalName, segment: Segment) -> Option<Value> {
        self.world.external.child(parent, segment).map(Value::External)
    }
}

/// One instruction often reads a cell several times over.
fn push_unless_recent<T: PartialEq>(reads: &mut Vec<(T, ValueId)>, read: (T, ValueId)) {
    if !reads.iter().rev().take(4).take_while(|earlier| earlier.1 == read.1).any(|earlier| earlier.0 == read.0) {
        reads.push(read);
    }
}
