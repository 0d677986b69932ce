//! Captured variables, globals, and the fields that a class's methods share.
//!
//! A closure holds the variables that it captures, so each call sees its own. Other shared state
//! is a [`Cell`], which holds whatever any function has left in it.

use smallvec::SmallVec;

use super::Interpreter;
use super::memory::Write;
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::code::Spot;
use crate::risk::domain::*;
use crate::risk::limits::LIVE_CELL_DEPTH;
use crate::risk::marks::Marks;

impl<'a> Interpreter<'a, '_> {
    pub(super) fn meanings(&self, value: ValueId) -> impl Iterator<Item = Meaning> + use<'a> {
        self.meanings.at(value).iter().map(|&(_, meaning)| meaning)
    }

    fn is_global(&self, variable: VariableRef) -> bool {
        self.code.program[variable].owner == FunctionId::TOP_LEVEL || variable.file != self.function.file
    }

    /// The object whose content is the variable's value.
    pub(super) fn variable(&mut self, variable: VariableRef) -> Value<'a> {
        self.root_value(match self.code.program[variable].owner {
            _ if self.is_global(variable) => Base::Shared(Cell::Variable(self.code.first_name_of(variable))),
            owner if owner == self.function.id => Base::Own(variable.id),
            _ => Base::Captured(variable.id),
        })
    }

    pub(super) fn store(&mut self, variable: VariableRef, value: &Value<'a>) {
        let holder = self.variable(variable);
        if !self.is_global(variable) || self.code.first_name_of(variable) == variable {
            return self.write(&holder, Key::CONTENT, value, Write::Replace);
        }
        // A second name for a variable adds only what a rule says about reading the first.
        let sources = value.atoms().iter().copied().filter(|atom| matches!(atom.origin, Origin::Source(_)));
        self.write(&holder, Key::CONTENT, &sources.collect(), Write::Add);
    }

    /// What other functions may have left in a variable.
    pub(super) fn left_by_others(&mut self, variable: VariableRef) -> Value<'a> {
        let cell = Cell::Variable(if self.is_global(variable) { self.code.first_name_of(variable) } else { variable });
        if self.knowledge.cells.get(&cell).is_none_or(|state| state.only_writer == Some(self.function)) {
            return Value::default();
        }
        let root = self.root(Base::Shared(cell));
        let value = self.unwritten(root, None, Key::CONTENT, None, 0);
        self.noted(value, Note::Loaded(self.name_of(variable)))
    }

    fn name_of(&self, variable: VariableRef) -> Option<Name> {
        match self.body.op(self.at) {
            Op::Load { variable, .. } => self.code.program[self.function.file.with(variable)].name,
            Op::Global(name) | Op::ReadField { name, .. } => Some(name),
            _ => self.code.program[variable].name.filter(|_| variable.file == self.function.file),
        }
    }

    pub(super) fn load_known(&mut self, variable: VariableId, known: ValueId) -> Value<'a> {
        let (variable, mut value) = (self.function.file.with(variable), self.operand(known));
        if self.is_global(variable) && self.code.first_name_of(variable) != variable {
            return self.load(variable).with(value.known);
        }
        if self.is_global(variable) && !value.known.is_constant() {
            value.include(&self.left_by_others(variable));
        }
        value
    }

    fn load(&mut self, variable: VariableRef) -> Value<'a> {
        let holder = self.variable(variable);
        // A rule can make a source of a variable that holds a constant.
        if let Some(constant) = self.code.constant_in(variable).filter(|_| !holder.is_live()) {
            return self.constant(constant).into();
        }
        let is_written = holder.nodes().any(|node| self.object(node).is_some_and(|it| it.get(Key::CONTENT).is_some()));
        let value = self.read(&holder, Key::CONTENT);
        let mut value = self.noted(value, Note::Loaded(self.name_of(variable)));
        let is_captured = !self.is_global(variable) && self.code.program[variable].owner != self.function.id;
        if is_captured && !is_written {
            value.include(&self.left_by_others(variable));
            value.known = self.in_context(Base::Captured(variable.id));
        }
        value
    }

    pub(super) fn in_context(&self, base: Base) -> Known<'a> {
        self.knowledge.units[self.unit]
            .context
            .iter()
            .find(|given| given.0 == base)
            .map_or(Known::Nothing, |given| given.1)
    }

    /// The value of a variable, import or global that the current instruction names, if it names one.
    pub(super) fn named_value(&mut self) -> Option<Value<'a>> {
        let (mut variables, mut others) = (SmallVec::<[VariableRef; 1]>::new(), SmallVec::<[Meaning; 2]>::new());
        self.meanings(self.at).for_each(|meaning| match meaning {
            Meaning::Variable(variable) => variables.push(variable),
            _ => others.push(meaning),
        });
        if variables.is_empty() {
            return match (self.body.op(self.at), others.first()) {
                (Op::Load { .. } | Op::Global(_) | Op::Import(_), Some(&Meaning::External(name))) => {
                    Some(self.root_value(Base::Shared(Cell::Outside(self.knowledge.matches.hash_of(name)))))
                }
                _ => None,
            };
        }
        let mut all = None;
        variables.iter().for_each(|&variable| self.load(variable).join_into(&mut all));
        let (value, is_fixed) = (all?, variables.iter().all(|&variable| self.code.only_value(variable).is_some()));
        Some(match *others {
            [Meaning::Class(class)] => self.root_value(Base::Shared(Cell::Class(class))),
            [Meaning::Function(function)] if is_fixed && value.known == Known::Nothing => {
                value.with(Known::Function(function))
            }
            _ => value,
        })
    }

    pub(super) fn closure(&mut self, id: FunctionId) -> Value<'a> {
        let (closure, function) = (self.allocate(0, Kind::Unknown), self.function.file.with(id));
        for &variable in self.code.captures(function) {
            let holder = self.variable(function.file.with(variable));
            // Replacing keeps a closure's variables apart however many they are.
            self.write(&closure, Key::capture(variable), &holder, Write::Replace);
        }
        closure.with(Known::Function(function))
    }

    /// A variable as `callee` sees it: this function's own if it has one, or else the closure's.
    pub(super) fn captured(&mut self, callee: FunctionRef, closure: &Value<'a>, variable: VariableId) -> Value<'a> {
        let variable = callee.file.with(variable);
        let owner = self.code.program[variable].owner;
        if callee.file == self.function.file && (owner == self.function.id || self.code.encloses(owner, self.function))
        {
            return self.variable(variable);
        }
        self.read(closure, Key::capture(variable.id))
    }

    /// Adds what methods and static initializers have left in a field that this function has not written.
    pub(super) fn add_class_state(&mut self, object: ValueId, key: Key, value: &mut Value<'a>) {
        let Some(cells) = self.knowledge.class_cells.get(&key) else { return };
        let is_unwritten = |node: &&Node| {
            node.path.last() == Some(&key) && self.values[object].nodes().any(|it| node.parent == Some(it))
        };
        let Some(base) = value.nodes().map(|node| &self.nodes[node]).find(is_unwritten).map(|node| node.base) else {
            return;
        };
        let classes: SmallVec<[ClassRef; 2]> = self.classes_of(object).collect();
        let inherits = |class: ClassRef, from| class == from || self.code.links[class].ancestors.contains(&from);
        let applies = |&&cell: &&Cell| match cell {
            Cell::Class(owner) => classes.iter().any(|&class| inherits(class, owner)),
            Cell::Fields(owner) => {
                base.is_outer() && classes.iter().any(|&it| inherits(it, owner) || inherits(owner, it))
            }
            Cell::Receivers(file) => file == self.function.file && base == Base::Receiver && classes.is_empty(),
            Cell::Variable(_) | Cell::Outside(_) | Cell::Events | Cell::Stored(_) => false,
        };
        for cell in cells.iter().filter(applies).copied().collect::<SmallVec<[Cell; 2]>>() {
            let shared = self.root_value(Base::Shared(cell));
            let left = self.read(&shared, key);
            // Data that is tainted all through has no fields worth telling apart.
            let is_whole = |atom: &Atom| atom.node().is_some_and(|node| self.nodes[node].liveness == Liveness::Whole);
            let flat = |&atom: &Atom| if is_whole(&atom) { Atom { mode: Mode::Deep, ..atom } } else { atom };
            value.add(&left.atoms().iter().map(flat).collect());
        }
    }

    /// What `Class.NAME` is. Other files may assign a class's field, so only one in capitals is taken as fixed.
    pub(super) fn class_constant(&self, object: ValueId, name: Name) -> Option<InFile<Constant>> {
        if self.names[name].contains(char::is_lowercase) {
            return None;
        }
        let named = self.code.origin(Spot { function: self.function, value: object });
        let origin = matches!(self.code.op(named), Op::Class { .. })
            .then(|| self.code.origin(Spot { function: self.function, value: self.at }))?;
        match self.code.op(origin) {
            Op::Constant(constant) if constant != Constant::Null => Some(origin.function.file.with(constant)),
            _ => None,
        }
    }

    fn classes_of(&self, value: ValueId) -> impl Iterator<Item = ClassRef> + use<'a> {
        self.meanings(value).filter_map(|meaning| match meaning {
            Meaning::Instance(class) | Meaning::Class(class) => Some(class),
            _ => None,
        })
    }

    /// Lets callees see what has been put in globals so far.
    pub(super) fn publish_globals(&mut self) {
        for root in super::sorted(std::mem::take(&mut self.unpublished)) {
            self.publish(root);
        }
    }

    /// Records the tainted data that an outer object holds now. What came in through a parameter
    /// goes back only to the object of the call that it came from, unless that object is global.
    pub(super) fn publish(&mut self, root: NodeId) {
        let base = self.nodes[root].base;
        let cell = match (base, self.body.receiver) {
            (Base::Shared(cell), _) => cell,
            (Base::Captured(variable), _) => Cell::Variable(self.function.file.with(variable)),
            (Base::Receiver, Receiver::Instance(class) | Receiver::Class(class)) => {
                Cell::Fields(self.function.file.with(class))
            }
            (Base::Receiver, _) => Cell::Receivers(self.function.file),
            _ => return,
        };
        // What a test leaves in the product's state is not there when the product runs.
        let files = &self.code.program.files;
        if files[self.function.file].is_test && cell.file().is_some_and(|file| !files[file].is_test) {
            return;
        }
        for leaf in self.leaves(&self.reference(root).into()) {
            let is_published = match leaf.atom.origin {
                Origin::Node(node) => {
                    let Node { base: from, ref path, .. } = self.nodes[node];
                    let is_unchanged = from == Base::Shared(cell) && *path == leaf.path;
                    !is_unchanged && (base.is_shared() || from.is_shared())
                }
                Origin::Source(_) | Origin::Outlet(..) => true,
                Origin::Pending => false,
            };
            if is_published && leaf.atom.marks.contains(Marks::VAGUE) {
                self.is_widened = true;
            } else if is_published && (base != Base::Receiver || leaf.path.first().is_some_and(|key| key.is_name())) {
                let paths = self.live_paths(&leaf, LIVE_CELL_DEPTH);
                self.cells_written.extend(paths.into_iter().map(|path| (cell, path)));
                self.add_edge(leaf.atom, leaf.except, (Holder::Cell(cell), leaf.path), None);
            }
        }
    }
}
