//! Captured variables, globals, and the fields that a class's methods share.
//!
//! A closure holds the variables that it captures, so each call sees its own. Other shared state
//! is a [`Cell`], which holds whatever any function has left in it.

use smallvec::SmallVec;

use super::Builder;
use super::contexts::in_context;
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::code::Spot;
use crate::risk::graph::*;
use crate::risk::heap::{ObjectId, Root, Value, Write};
use crate::risk::rules::Role;

impl<'a> Builder<'a, '_> {
    fn is_global(&self, variable: VariableRef) -> bool {
        self.code.is_global(variable, self.own.function.file)
    }

    /// The object that holds a variable's value, and the key that it is under.
    fn place_of(&mut self, variable: VariableRef) -> (ObjectId, Key) {
        if self.is_global(variable) {
            (self.heap.shared(Cell::Variable(self.code.first_name_of(variable))), Key::CONTENT)
        } else {
            (self.heap.scope_of(variable), Key::capture(variable))
        }
    }

    fn is_second_name(&self, variable: VariableRef) -> bool {
        self.is_global(variable) && self.code.first_name_of(variable) != variable
    }

    fn is_source(&self, spot: Spot) -> bool {
        let mut matches = self.library.matches.at(spot.function, spot.value);
        matches.any(|(_, found)| matches!(self.code.rules[found.rule].role, Role::Source(..)))
    }

    pub(super) fn store(&mut self, variable: VariableRef, id: ValueId, value: &Value<'a>) {
        let (holder, key) = self.place_of(variable);
        if !self.is_second_name(variable) {
            self.heap.write(&holder.into(), key, value, Write::Replace);
        } else if self.is_source(Spot { function: self.own.function, value: id }) {
            // A second name for a variable adds only what a rule says about reading the first.
            let data = self.heap.node_of(value).into();
            self.heap.write(&holder.into(), key, &data, Write::Add);
        }
    }

    fn loaded(&mut self, value: Value<'a>, variable: VariableRef) -> Value<'a> {
        let name = match self.op(self.at) {
            Op::Load { variable, .. } => self.code.program[self.own.function.file.with(variable)].name,
            Op::Global(name) | Op::ReadField { name, .. } => Some(name),
            _ => self.code.program[variable].name.filter(|_| variable.file == self.own.function.file),
        };
        self.noted(value, Note::Loaded(name))
    }

    /// Only this function assigns the variable, though others may change what a global holds.
    pub(super) fn load_known(&mut self, variable: VariableRef, known: ValueId) -> Value<'a> {
        let mut value = self.operand(known);
        if self.is_second_name(variable) {
            return self.load(variable).with(value.known);
        }
        let (holder, key) = self.place_of(variable);
        let is_object = value.objects().next().is_some() && !matches!(value.known, Known::Function(_));
        if self.is_global(variable) && is_object && !self.heap.is_current(holder, key) {
            let cell = self.heap.graph.cell(CellRead { cell: Cell::Variable(variable), key: Some(key) });
            let held = Some(self.heap.graph.after(cell, Step::Held)).into();
            value.include(&self.loaded(held, variable));
        }
        value
    }

    fn load(&mut self, variable: VariableRef) -> Value<'a> {
        // A rule can make a source of a variable that holds a constant.
        let is_source = || self.code.stored_value(variable).is_some_and(|spot| self.is_source(spot));
        if let Some(constant) = self.code.constant_in(variable).filter(|_| !is_source()) {
            return self.constant(constant).into();
        }
        let (holder, key) = self.place_of(variable);
        let mut value = self.heap.read(&holder.into(), key);
        if self.heap.object(holder).root == Root::Outer(Base::Input(Input::Closure))
            && !self.heap.is_replaced(holder, key)
        {
            if !self.code.is_one_closures_argument(variable) {
                value.include(&self.cell_value(Cell::Captures(variable.file), key));
            }
            value.known = in_context(self.context, key);
            // An inner function is not kept among the variables, so it is made again of those that it captures.
            let captures = self.code.function_named(variable).and_then(|function| self.code.captures(function));
            captures.into_iter().for_each(|captures| value.include(&self.heap.closure(captures).into()));
        }
        self.loaded(value, variable)
    }

    pub(super) fn cell_value(&mut self, cell: Cell, key: Key) -> Value<'a> {
        Some(self.heap.graph.cell(CellRead { cell, key: Some(key) })).into()
    }

    /// The value of a variable, import or global that the current instruction names, if it names one.
    pub(super) fn named_value(&mut self) -> Option<Value<'a>> {
        let (mut variables, mut others) = (SmallVec::<[VariableRef; 1]>::new(), SmallVec::<[Meaning; 2]>::new());
        self.meanings(self.at).for_each(|meaning| match meaning {
            Meaning::Variable(variable) => variables.push(variable),
            Meaning::Typed(_) => {}
            _ => others.push(meaning),
        });
        if variables.is_empty() {
            let service = self.code.service_of(self.own.function.file);
            return match (self.op(self.at), others.first()) {
                (Op::Load { .. } | Op::Global(_) | Op::Import(_), Some(&Meaning::External(name))) => {
                    Some(self.heap.shared(Cell::Outside(service, self.library.matches.hash_of(name))).into())
                }
                _ => None,
            };
        }
        let is_fixed = variables.iter().all(|&variable| self.code.only_value(variable).is_some());
        let known = match *others {
            [Meaning::Class(class)] => return Some(self.heap.shared(Cell::Statics(class)).into()),
            [Meaning::Function(function)] if is_fixed && !self.is_given(variables[0]) => Known::Function(function),
            _ => Known::Nothing,
        };
        let mut all = None;
        variables.iter().for_each(|&variable| self.load(variable).join_into(&mut all));
        all.map(|value| if value.known == Known::Nothing { value.with(known) } else { value })
    }

    /// What a parameter holds is up to callers, some of which may be outside the repo.
    fn is_given(&self, variable: VariableRef) -> bool {
        self.code.only_value(variable).is_some_and(|spot| matches!(self.code.op(spot), Op::Parameter(_)))
    }

    pub(super) fn closure(&mut self, function: FunctionRef) -> Value<'a> {
        self.note_closure(function.id);
        let closure = match self.code.captures(function) {
            Some(captures) => self.heap.closure(captures),
            None => self.heap.allocate(Kind::Unknown, None),
        };
        Value::from(closure).with(Known::Function(function))
    }

    /// Adds what methods and static initializers have left in a field that this function has not replaced.
    pub(super) fn add_class_state(&mut self, id: ValueId, owner: &Value<'a>, key: Key, value: &mut Value<'a>) {
        if owner.objects().all(|object| self.heap.is_replaced(object, key))
            || self.code.is_method(self.meanings(self.at))
        {
            return;
        }
        // What other instances hold is not in one that this function has made.
        let is_outer = owner.objects().any(|object| self.heap.is_outer(self.heap.original(object).unwrap_or(object)));
        let mut cells: SmallVec<[Cell; 2]> = (self.meanings(id))
            .filter_map(|meaning| match meaning {
                Meaning::Instance(class) if is_outer => Some(Cell::Fields(class)),
                Meaning::Instance(class) | Meaning::Class(class) => Some(Cell::Statics(class)),
                _ => None,
            })
            .collect();
        if cells.is_empty() && self.own.body.receiver == Receiver::Dynamic && self.op(self.uncopied(id)) == Op::Receiver
        {
            cells.push(Cell::Receivers(self.own.function.file));
        }
        cells.into_iter().for_each(|cell| value.include(&self.cell_value(cell, key)));
    }

    /// What `Class.NAME` is. Other files may assign a class's field, so only one in capitals is taken as fixed.
    pub(super) fn class_constant(&self, object: ValueId, name: Name) -> Option<InFile<Constant>> {
        if self.own.names[name].contains(char::is_lowercase) {
            return None;
        }
        let origin = |value| self.code.origin(Spot { function: self.own.function, value });
        let origin = matches!(self.code.op(origin(object)), Op::Class { .. }).then(|| origin(self.at))?;
        match self.code.op(origin) {
            Op::Constant(constant) if constant != Constant::Null => Some(origin.function.file.with(constant)),
            _ => None,
        }
    }

    /// Lets other functions see what has been put in globals so far.
    pub(super) fn publish_cells(&mut self) {
        for (cell, node) in self.heap.take_unpublished() {
            self.publish(node, cell, Sharing::Everything);
        }
    }

    pub(super) fn publish(&mut self, changes: NodeId, cell: Cell, sharing: Sharing) {
        // What a test leaves in the product's state is not there when the product runs.
        let files = &self.code.program.files;
        if !files[self.own.function.file].is_test || cell.file().is_none_or(|file| files[file].is_test) {
            let jump = self.heap.graph.jump(cell, sharing);
            self.heap.graph.connect(changes, Step::Copy, jump);
        }
    }
}
