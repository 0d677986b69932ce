//! The program, its links and the rules, with the look-ups that need no analysis.

mod call_graph;
mod captures;
mod classes;
mod command_lines;
mod constants;
mod entities;
mod getters;
mod identity;
mod literals;
mod operands;
mod places;
mod prototypes;
mod readers;
mod receivers;
mod services;
mod words;

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Key, ServiceId};
use super::rules::{Rule, Rules, glob_matches};
use crate::ir::*;
use crate::link::{Links, Meaning};

pub(super) use call_graph::CallGraph;
pub(super) use captures::Captures;
pub(super) use classes::{Maker, plain_name};
pub(super) use constants::UNKNOWN_PART;
pub(super) use entities::{Classes, EntityField};
pub(super) use identity::{Identity, Label};
pub(super) use literals::Spot;
pub(super) use operands::Operands;
pub(super) use prototypes::LookupKey;
pub(super) use readers::Readers;
pub(super) use receivers::OtherReceivers;

pub(super) struct Code<'a> {
    pub program: &'a Program,
    pub links: &'a Links,
    pub rules: &'a Rules,
    files: Table<FileId, FileIndex>,
    services: Table<FileId, ServiceId>,
    /// Variables that another module assigns.
    patched: FxHashSet<VariableRef>,
    classes: OnceLock<classes::ClassIndex>,
    back_links: OnceLock<identity::BackLinks>,
    methods: OnceLock<receivers::Methods>,
}

#[derive(Default)]
struct FileIndex {
    /// Every call asks this about its targets, so it is kept apart from their code.
    has_body: Table<FunctionId, bool>,
    has_private_fields: bool,
    shown_fields: FxHashSet<Box<str>>,
    stores: Table<VariableId, Stores>,
    imported: FxHashSet<VariableId>,
    patches: Vec<VariableRef>,
    initializers: FxHashMap<DefinitionId, FunctionId>,
    captures: OnceLock<captures::FileCaptures>,
    field_writes: OnceLock<literals::FieldWrites>,
}

#[derive(Clone, Copy, Default)]
enum Stores {
    #[default]
    None,
    /// The variable's owner assigns it this value, and nothing else assigns it.
    One(ValueId),
    Many,
}

impl<'a> Code<'a> {
    pub(super) fn new(program: &'a Program, links: &'a Links, rules: &'a Rules) -> Self {
        let index = |file| FileIndex {
            has_private_fields: rules.has_private_fields(program.files[file].family),
            shown_fields: getters::shown_fields(program.facts(file)),
            ..FileIndex::new(program, links, file)
        };
        let files: Vec<FileIndex> =
            (0..program.files.len()).into_par_iter().map(FileId::from_index).map(index).collect();
        let patched = files.iter().flat_map(|file| file.patches.iter().copied()).collect();
        Self {
            program,
            links,
            rules,
            files: files.into(),
            services: services::services(program, links),
            patched,
            classes: OnceLock::new(),
            back_links: OnceLock::new(),
            methods: OnceLock::new(),
        }
    }

    pub(super) fn has_body(&self, function: FunctionRef) -> bool {
        self.files[function.file].has_body[function.id]
    }

    pub(super) fn service_of(&self, file: FileId) -> ServiceId {
        self.services[file]
    }

    /// Whether the file's service imports a module that fits one of the globs.
    pub(super) fn service_imports(&self, file: FileId, globs: &[String]) -> bool {
        let mut files = self.program.files.iter().filter(|it| self.services[it.0] == self.services[file]);
        files.any(|(_, SourceFile { facts, .. })| {
            let mut modules = facts.imports.rows().iter().map(|import| &facts.names[import.specifier]);
            modules.any(|module| globs.iter().any(|glob| glob_matches(glob, module)))
        })
    }

    /// The key of a field that code in this file names.
    pub(super) fn field_key(&self, file: FileId, name: &str) -> Key {
        if name == CAUSE_FIELD {
            return Key::ERROR;
        }
        if let Some(getter) = name.strip_prefix('#').filter(|_| self.files[file].shown_fields.contains(name)) {
            return Key::name(getter);
        }
        let is_private = self.files[file].has_private_fields && !name.starts_with(char::is_uppercase);
        if is_private { Key::private_name(name) } else { Key::name(name) }
    }

    /// Whether a variable that code in `viewer` names is one for the whole program, and not one for each call.
    pub(super) fn is_global(&self, variable: VariableRef, viewer: FileId) -> bool {
        variable.file != viewer || self.program[variable].owner == FunctionId::TOP_LEVEL
    }

    pub(super) fn is_method(&self, mut meanings: impl Iterator<Item = Meaning>) -> bool {
        meanings.any(|meaning| matches!(meaning, Meaning::Function(it) if matches!(self.program[it].receiver, Receiver::Instance(_))))
    }

    pub(super) fn file_ids(&self) -> impl IndexedParallelIterator<Item = FileId> + use<> {
        (0..self.program.files.len()).into_par_iter().map(FileId::from_index)
    }

    pub(super) fn names(&self, file: FileId) -> &'a Names {
        &self.program.facts(file).names
    }

    pub(super) fn chunk_at(&self, file: FileId, span: Span) -> DefinitionRef {
        file.with(self.program.facts(file).definition_at(span))
    }

    pub(super) fn chunk_of(&self, function: FunctionRef) -> DefinitionRef {
        function.file.with(self.program[function].definition)
    }

    pub(super) fn name_of(&self, chunk: DefinitionRef) -> &'a str {
        &self.names(chunk.file)[self.program[chunk].name]
    }

    /// The nameless function that gives a new instance the fields that its class declares.
    pub(super) fn initializer_of(&self, class: DefinitionRef) -> Option<FunctionRef> {
        self.files[class.file].initializers.get(&class.id).map(|&function| class.file.with(function))
    }

    /// Whether the file is in the repo's own copy of a package that a built-in rule names.
    pub(super) fn is_in_library_of(&self, rule: &Rule, file: FileId) -> bool {
        let Some((package, _)) = self.links.files[file].importable_name.split_once('.') else { return false };
        let mut names = rule.calls.iter().chain(rule.reads()).chain(rule.writes());
        rule.is_built_in && names.any(|name| name.text.split('.').next() == Some(package))
    }

    pub(super) fn is_imported(&self, variable: VariableRef) -> bool {
        self.files[variable.file].imported.contains(&variable.id)
    }

    /// The shared variables that an instruction reads or writes, through any imports.
    pub(super) fn variables(&self, function: FunctionRef, at: ValueId) -> impl Iterator<Item = VariableRef> + use<'a> {
        variables(self.links, function, at)
    }
}

fn variables(links: &Links, function: FunctionRef, at: ValueId) -> impl Iterator<Item = VariableRef> {
    links[function].meanings(at).filter_map(|meaning| match meaning {
        Meaning::Variable(variable) => Some(variable),
        _ => None,
    })
}

impl FileIndex {
    fn new(program: &Program, links: &Links, file: FileId) -> Self {
        let facts = program.facts(file);
        let mut index = Self { stores: vec![Stores::None; facts.variables.len()].into(), ..Self::default() };
        index.has_body = facts.functions.rows().iter().map(|function| !function.blocks.is_empty()).collect();
        index.imported.extend(facts.imports.rows().iter().filter_map(|import| import.variable));
        for (id, function) in facts.functions.iter() {
            if let Receiver::Instance(class) = function.receiver
                && facts.classes[class].definition == Some(function.definition)
                && !facts.classes[class].members.iter().any(|member| member.kind == MemberKind::Method(id))
            {
                index.initializers.insert(function.definition, id);
            }
            for (at, instruction) in function.instructions.iter() {
                match instruction.op {
                    Op::Store { variable, value } => {
                        let is_only =
                            matches!(index.stores[variable], Stores::None) && facts.variables[variable].owner == id;
                        index.stores[variable] = if is_only { Stores::One(value) } else { Stores::Many };
                    }
                    Op::WriteField { object, .. } if !matches!(function.op(object), Op::Allocate(_) | Op::Receiver) => {
                        index.patches.extend(variables(links, file.with(id), at));
                    }
                    _ => {}
                }
            }
        }
        index
    }
}

/// The value that a chain of assignments and casts in one function starts from.
pub(super) fn uncopied(function: &Function, value: ValueId) -> ValueId {
    let source = |&value: &ValueId| match function.op(value) {
        Op::Copy { value, .. }
        | Op::Cast { value, .. }
        | Op::Store { value, .. }
        | Op::Unary { operator: Unary::Await | Unary::Result(0), value }
        | Op::Load { known: Some(value), .. } => Some(value),
        _ => None,
    };
    std::iter::successors(Some(value), source).last().unwrap_or(value)
}
