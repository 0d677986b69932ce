//! Which fields each read and write may be of, going by what the linker knows of its receiver.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Numbering;
use crate::graph::{NodeId, SiteKind};
use crate::ir::*;
use crate::link::{FunctionLinks, Links, Meaning, Typed};

/// Every field of the program.
pub(super) struct Fields<'a> {
    pub program: &'a Program,
    pub links: &'a Links,
    pub numbering: &'a Numbering,
    nodes: FxHashMap<(DefinitionRef, &'a str), NodeId>,
    names: FxHashSet<&'a str>,
    records: FxHashMap<ClassRef, DefinitionRef>,
}

/// A read or a write.
pub(super) struct Access<'a> {
    pub from: DefinitionId,
    pub span: Span,
    pub kind: SiteKind,
    pub name: &'a str,
    /// Empty if only its name says which field it is of.
    pub fields: SmallVec<[NodeId; 2]>,
}

impl<'a> Fields<'a> {
    pub(super) fn new(program: &'a Program, links: &'a Links, numbering: &'a Numbering) -> Self {
        let (nodes, names, records) = Default::default();
        let mut all = Self { program, links, numbering, nodes, names, records };
        for (id, file) in program.files.iter() {
            for (at, field) in file.facts.fields.iter().enumerate() {
                let (owner, name) = (id.with(field.owner), &file.facts.names[field.name]);
                all.nodes.insert((owner, name), numbering.field(id, at));
                all.names.insert(name);
                all.records.extend(field.record.map(|class| (id.with(class), owner)));
            }
        }
        program.files.ids().for_each(|file| all.add_constants(file));
        all
    }

    /// A constant of a trait, or of an `impl` in its type's file, is a definition that is read as a field is.
    fn add_constants(&mut self, file: FileId) {
        let facts = self.program.facts(file);
        let is_type = |it: &Definition| matches!(it.kind, DefinitionKind::Class | DefinitionKind::Type);
        let mut types = None;
        for (id, constant) in facts.definitions.iter().filter(|(_, it)| it.kind == DefinitionKind::Variable) {
            let by_qualifier = constant.qualifier.and_then(|qualifier| {
                let symbols = facts.definitions.iter().filter(|it| is_type(it.1)).map(|(id, it)| (it.symbol, id));
                types.get_or_insert_with(|| FxHashMap::from_iter(symbols)).get(&qualifier).copied()
            });
            if let Some(owner) = by_qualifier.or(constant.parent.filter(|&it| is_type(&facts.definitions[it]))) {
                let name = &facts.names[constant.name];
                self.nodes.entry((file.with(owner), name)).or_insert(self.numbering.node(file.with(id)));
                self.names.insert(name);
            }
        }
    }

    /// A class of a prelude is in no file of the program, and has none.
    pub(super) fn chunk_of(&self, class: ClassRef) -> Option<DefinitionRef> {
        let definition = self.program.files.rows().get(class.file.index())?.facts.classes[class.id].definition;
        definition.map(|it| class.file.with(it)).or_else(|| self.records.get(&class).copied())
    }

    /// The chunks whose fields a value has. A test's stand-in is nothing that the product depends on.
    fn owners(&self, reader: FileId, meaning: Meaning) -> SmallVec<[DefinitionRef; 4]> {
        let is_seen = |file: FileId| {
            let source = self.program.files.rows().get(file.index());
            source.is_some_and(|source| !source.is_test || self.program.files[reader].is_test)
        };
        match meaning {
            Meaning::Instance(class) | Meaning::Class(class) if is_seen(class.file) => {
                let lineage = std::iter::once(&class).chain(&self.links[class].ancestors);
                lineage.filter_map(|&class| self.chunk_of(class)).collect()
            }
            // An enum may be no class.
            Meaning::Variable(variable) if is_seen(variable.file) => {
                let definition = self.program[variable].definition.map(|it| variable.file.with(it));
                definition.into_iter().filter(|&it| self.program[it].kind == DefinitionKind::Type).collect()
            }
            _ => SmallVec::new(),
        }
    }

    /// The fields of that name which a value may have. Rust's variants hold theirs as `Variant.field`.
    pub(super) fn of_value(&self, function: FunctionRef, object: ValueId, name: &str) -> SmallVec<[NodeId; 2]> {
        let name = name.split('.').next().unwrap_or(name);
        let meanings = self.names.contains(name).then(|| self.links[function].meanings(object));
        let owners = meanings.into_iter().flatten().flat_map(|meaning| self.owners(function.file, meaning));
        owners.filter_map(|owner| self.nodes.get(&(owner, name)).copied()).collect()
    }

    pub(super) fn accesses(&self, file: FileId) -> Vec<Access<'a>> {
        let facts = self.program.facts(file);
        let mut found = Vec::new();
        facts.functions.ids().for_each(|function| self.add_accesses(file.with(function), &mut found));
        for &(value, span) in &facts.inlined_reads {
            let Some(at) = facts.field_around(value) else { continue };
            let (name, fields) = (&facts.names[facts.fields[at].name], [self.numbering.field(file, at)]);
            let (from, kind) = (facts.definition_around(span), SiteKind::Read);
            let is_wanted = name == span.of(&facts.text) && from != facts.fields[at].owner;
            found.extend(is_wanted.then(|| Access { from, span, kind, name, fields: fields.into_iter().collect() }));
        }
        found
    }

    fn add_accesses(&self, function: FunctionRef, found: &mut Vec<Access<'a>>) {
        let (facts, body, linked) = (self.program.facts(function.file), &self.program[function], &self.links[function]);
        let calls = calls_by_callee(body);
        for (at, &Instruction { op, span }) in body.instructions.iter() {
            let (kind, object, name) = match op {
                Op::ReadField { object, name } => (SiteKind::Read, object, &facts.names[name]),
                Op::WriteField { object, name, .. } => (SiteKind::Write, object, &facts.names[name]),
                Op::WriteElement { object, .. } if let Some(field) = named_by_position(linked, at) => {
                    let Some(file) = self.program.files.rows().get(field.file.index()) else { continue };
                    (SiteKind::Write, object, &file.facts.names[field.id])
                }
                _ => continue,
            };
            let (mut fields, call) = (self.of_value(function, object, name), calls.get(&at).copied());
            let is_wanted = match fields.is_empty() {
                true => call.is_none() && self.may_be_field(function, at, object, name),
                false => !call.is_some_and(|call| self.calls_method(function, call, name)),
            };
            if !is_wanted {
                continue;
            }
            // A declaration sets its own field, which is no use of it.
            let from = facts.definition_around(span);
            if let Some(own) = self.nodes.get(&(function.file.with(from), name)) {
                fields.retain(|field| field != own);
                if fields.is_empty() {
                    continue;
                }
            }
            found.push(Access { from, span, kind, name, fields });
        }
    }

    /// Where a field and a method can share a name.
    fn calls_method(&self, function: FunctionRef, call: ValueId, name: &str) -> bool {
        self.links[function].calls_at(call).iter().take(1).flat_map(|link| &link.targets).any(|target| {
            let definition = &self.program[target.definition];
            definition.kind == DefinitionKind::Method
                && &self.program.facts(target.definition.file).names[definition.name] == name
        })
    }

    /// For a member that no field is known for. One that a known class lacks may be a field that was just removed.
    fn may_be_field(&self, function: FunctionRef, at: ValueId, object: ValueId, name: &str) -> bool {
        let (body, linked) = (&self.program[function], &self.links[function]);
        let is_instance = |meaning| matches!(meaning, Meaning::Instance(class) if self.chunk_of(class).is_some());
        !matches!(body.op(object), Op::Allocate(_) | Op::Global(_) | Op::Import(_))
            && (self.names.contains(name) || linked.meanings(object).any(is_instance))
            && !is_other_member(linked, at, name)
    }
}

/// Whether an instruction names a getter, a setter, a method, a nested class, a module's variable or a front end's own field.
pub(super) fn is_other_member(linked: &FunctionLinks, at: ValueId, name: &str) -> bool {
    let is_named = |meaning| matches!(meaning, Meaning::Variable(_) | Meaning::Function(_) | Meaning::Class(_));
    name.starts_with('<') || !linked.calls_at(at).is_empty() || linked.meanings(at).any(is_named)
}

pub(super) fn calls_by_callee(body: &Function) -> FxHashMap<ValueId, ValueId> {
    let callee = |(at, instruction): (ValueId, &Instruction)| match instruction.op {
        Op::Call(call) => Some((body.calls[call].callee, at)),
        _ => None,
    };
    body.instructions.iter().filter_map(callee).collect()
}

fn named_by_position(linked: &FunctionLinks, at: ValueId) -> Option<InFile<Name>> {
    linked.meanings(at).find_map(|it| if let Meaning::Typed(Typed::Field(name)) = it { Some(name) } else { None })
}
