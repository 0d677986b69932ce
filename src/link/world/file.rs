//! Lookup tables over one file's facts.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Origin, Origins};
use crate::ir::*;
use crate::link::symbol::Symbol;

pub(in crate::link) struct File<'a> {
    pub facts: &'a FileFacts,
    pub dialect: usize,
    pub symbols: Table<Name, Symbol>,
    pub exports: FxHashMap<Symbol, SmallVec<[Export; 1]>>,
    pub members: FxHashMap<(ClassId, Symbol), MemberEntry>,
    /// The module that each import names.
    pub sources: Table<ImportId, Origin>,
    /// What each import finally refers to, through any re-exports.
    pub origins: Table<ImportId, Origins>,
    pub(super) nominal: super::nominal::NominalFile,
    pub(super) star_imports: Vec<ImportId>,
    pub(super) imports_of_variable: FxHashMap<VariableId, SmallVec<[ImportId; 1]>>,
    pub(super) is_assigned: Table<VariableId, bool>,
    /// The fields that it assigns to an import or a global.
    pub(super) outside_writes: Vec<Symbol>,
    /// Parameters whose default is no literal.
    pub(super) computed_defaults: FxHashSet<(FunctionId, u32)>,
    /// The names that it uses without declaring them, each with what it means once that has been asked.
    pub(super) globals: FxHashMap<Name, OnceLock<Origins>>,
    pub(super) code_literals: OnceLock<super::literals::Literals>,
    type_meanings: Vec<&'a TypeMeaning>,
    type_meanings_of: Table<VariableId, Run>,
}

/// What one class itself says about a name.
#[derive(Debug, Default)]
pub(in crate::link) struct MemberEntry {
    pub declared: SmallVec<[(MemberKind, Side); 1]>,
    /// One of the class's methods assigns it to the receiver.
    pub is_assigned_on_instance: bool,
    /// The class's body or a class method assigns it.
    pub is_assigned_on_class: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::link) enum Side {
    Instance,
    Class,
}

impl<'a> File<'a> {
    pub(super) fn new(facts: &'a FileFacts, dialect: usize) -> Self {
        let mut file = Self {
            facts,
            dialect,
            symbols: facts.names.iter().map(Symbol::of).collect(),
            exports: FxHashMap::default(),
            members: FxHashMap::default(),
            sources: Table::default(),
            origins: Table::default(),
            nominal: Default::default(),
            star_imports: Vec::new(),
            imports_of_variable: FxHashMap::default(),
            is_assigned: vec![false; facts.variables.len()].into(),
            outside_writes: Vec::new(),
            computed_defaults: FxHashSet::default(),
            globals: FxHashMap::default(),
            code_literals: OnceLock::new(),
            type_meanings: Vec::new(),
            type_meanings_of: Table::default(),
        };
        file.index_declarations();
        file.index_type_meanings();
        file.index_writes();
        file
    }

    /// The members of a namespace come last.
    pub(in crate::link) fn type_meanings(&self, variable: VariableId) -> &[&'a TypeMeaning] {
        self.type_meanings_of.rows().get(variable.index()).map_or(&[], |run| run.of(&self.type_meanings))
    }

    fn index_declarations(&mut self) {
        let facts = self.facts;
        for export in &facts.exports {
            self.exports.entry(self.symbols[export.name]).or_default().push(export.clone());
        }
        for (id, import) in facts.imports.iter() {
            if let Some(variable) = import.variable {
                self.imports_of_variable.entry(variable).or_default().push(id);
            }
            if matches!(import.item, ImportItem::All | ImportItem::ReexportAll) {
                self.star_imports.push(id);
            }
        }
        for ty in facts.types.rows() {
            if let Type::Named { path: TypePath { root: TypeRoot::Global(name), .. }, .. } = ty {
                self.globals.entry(*name).or_default();
            }
        }
        for (id, class) in facts.classes.iter() {
            for member in &class.members {
                let side = if member.is_static { Side::Class } else { Side::Instance };
                self.members.entry((id, self.symbols[member.name])).or_default().declared.push((member.kind, side));
            }
        }
    }

    fn index_type_meanings(&mut self) {
        let mut declarations: Vec<&TypeDeclaration> = self.facts.type_declarations.iter().collect();
        declarations.sort_by_key(|it| (it.variable, matches!(it.meaning, TypeMeaning::NamespaceMember { .. })));
        let variables = declarations.last().map_or(0, |last| last.variable.index() + 1);
        self.type_meanings_of = vec![Run::default(); variables].into();
        for same in declarations.chunk_by(|a, b| a.variable == b.variable) {
            let meanings = same.iter().map(|declaration| &declaration.meaning);
            self.type_meanings_of[same[0].variable] = Run::append(&mut self.type_meanings, meanings);
        }
    }

    fn index_writes(&mut self) {
        // Closures reach their method's receiver through a variable, and come after the method.
        let mut captured_receivers = FxHashMap::default();
        for (id, function) in self.facts.functions.iter() {
            for instruction in function.instructions.rows() {
                match instruction.op {
                    Op::Binary { operator: Binary::Either, left, right } => {
                        if let Op::Parameter(index) = function.op(left)
                            && !matches!(function.op(right), Op::Constant(_) | Op::Allocate(_))
                        {
                            self.computed_defaults.insert((id, index));
                        }
                    }
                    Op::Store { variable, value } => {
                        self.is_assigned[variable] = true;
                        if function.op(value) == Op::Receiver {
                            captured_receivers.insert(variable, function.receiver);
                        }
                    }
                    Op::WriteField { object, name, .. } => {
                        self.note_write(name, receiver_behind(function, object, &captured_receivers));
                        self.outside_writes.extend(self.may_be_outside(function, object).then(|| self.symbols[name]));
                    }
                    Op::Global(name) => _ = self.globals.entry(name).or_default(),
                    _ => {}
                }
            }
        }
    }

    fn may_be_outside(&self, function: &Function, object: ValueId) -> bool {
        match function.op(object) {
            Op::Load { variable, .. } => self.imports_of_variable.contains_key(&variable),
            Op::ReadField { object, .. } => self.may_be_outside(function, object),
            op => matches!(op, Op::Global(_) | Op::Import(_)),
        }
    }

    fn note_write(&mut self, name: Name, object: Receiver) {
        let name = self.symbols[name];
        match object {
            Receiver::Instance(class) => self.members.entry((class, name)).or_default().is_assigned_on_instance = true,
            Receiver::Class(class) => self.members.entry((class, name)).or_default().is_assigned_on_class = true,
            Receiver::None | Receiver::Dynamic => {}
        }
    }
}

/// Whether a value is plainly a method's receiver, or a class in its own body.
fn receiver_behind(function: &Function, mut value: ValueId, captured: &FxHashMap<VariableId, Receiver>) -> Receiver {
    loop {
        value = match function.op(value) {
            Op::Receiver => return function.receiver,
            Op::Class { class, .. } => return Receiver::Class(class),
            Op::Load { variable, known: None } => return captured.get(&variable).copied().unwrap_or(Receiver::None),
            Op::Load { known: Some(value), .. } | Op::Store { value, .. } | Op::Copy { value, .. } => value,
            _ => return Receiver::None,
        };
    }
}
