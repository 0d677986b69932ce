//! Usage, import and export edges.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;
use crate::link::cells::Cell;
use crate::link::dispatch::Dispatch;
use crate::link::evaluate::Evaluator;
use crate::link::value::Value;
use crate::link::world::{Module, Origin, World};
use crate::link::{CallLink, FunctionLinks, Meaning, Reference, ReferenceKind, Status};

const NAMED: f32 = 1.0;
const INFERRED: f32 = 0.9;
const DISPATCHED: f32 = 0.7;

pub(super) struct References<'a> {
    world: &'a World<'a>,
    file: FileId,
    facts: &'a FileFacts,
    /// Definitions that are reached by a name, so that merely containing one is no use of it.
    named: FxHashSet<DefinitionId>,
    found: Vec<Reference>,
}

impl<'a> References<'a> {
    pub(super) fn new(world: &'a World<'a>, file: FileId) -> Self {
        let facts = world.facts(file);
        let members =
            facts.classes.rows().iter().flat_map(|class| &class.members).filter_map(|member| member.kind.function());
        let variables = facts.variables.rows().iter().filter(|variable| variable.is_shared);
        let named = (variables.filter_map(|variable| variable.definition))
            .chain(members.map(|function| facts.functions[function].definition))
            .collect();
        Self { world, file, facts, named, found: Vec::new() }
    }

    pub(super) fn finish(mut self) -> Vec<Reference> {
        self.add_imports();
        self.add_exports();
        self.add_free_elements();
        self.found.sort_by_key(|reference| (reference.span, reference.kind, reference.from, reference.to));
        self.found.dedup_by_key(|reference| (reference.span, reference.kind, reference.from, reference.to));
        self.found
    }

    fn add(&mut self, kind: ReferenceKind, from: DefinitionId, span: Span, to: DefinitionRef, confidence: f32) {
        if to != self.file.with(from) && !self.world.is_prelude(to.file) {
            self.found.push(Reference { kind, from, span, to: Some(to), status: Status::Resolved, confidence });
        }
    }

    pub(super) fn add_usages(
        &mut self,
        evaluator: &Evaluator<'_>,
        calls: &[CallLink],
        meanings: &[(ValueId, Meaning)],
    ) {
        let (world, body) = (self.world, evaluator.body);
        // A name that is called has its call edge, and needs no usage edge beside it.
        let mut call_of_callee: FxHashMap<ValueId, &CallLink> = FxHashMap::default();
        for link in calls {
            if let Op::Call(call) = body.op(link.at) {
                call_of_callee.entry(body.calls[call].callee).or_insert(link);
            }
        }
        for &(at, meaning) in meanings {
            if matches!(body.op(at), Op::Store { variable, .. } if Some(variable) == self.facts.module_value) {
                if let Some(definition) = self.definition_of(meaning) {
                    self.add(ReferenceKind::Export, DefinitionId::TOP_LEVEL, body.span(at), definition, NAMED);
                }
                continue;
            }
            let confidence = match (body.op(at), meaning) {
                (Op::Store { .. }, Meaning::Variable(variable)) if evaluator.function.id == world[variable].owner => {
                    continue;
                }
                (_, Meaning::Variable(_)) => NAMED,
                (Op::ReadField { .. } | Op::Load { known: None, .. }, _) if !evaluator.has_only_flowed(at) => INFERRED,
                _ => continue,
            };
            let Some(definition) = self.definition_of(meaning) else { continue };
            let span = body.span(at);
            let from = self.facts.definition_around(span);
            let calls_it =
                |link: &&CallLink| link.caller == from && link.targets.iter().any(|it| it.definition == definition);
            if !call_of_callee.get(&at).is_some_and(calls_it) {
                self.add(ReferenceKind::Usage, from, span, definition, confidence);
            }
        }
        self.add_nested_definitions(body);
    }

    /// A method that is read and not called, as a callback is, may be that of any subclass or of what flowed there.
    pub(super) fn add_method_values(&mut self, body: &Function, dispatch: &Dispatch<'_>, links: &FunctionLinks) {
        let callees = body.calls.rows().iter().map(|call| call.callee);
        let called = FxHashSet::from_iter(callees.chain(links.calls.iter().map(|link| link.at)));
        for (_, instruction) in body.instructions.iter().filter(|(at, _)| !called.contains(at)) {
            let Op::ReadField { object, name, .. } = instruction.op else { continue };
            let name = self.world.key(self.file.with(name)).symbol;
            for meaning in links.meanings(object) {
                let Meaning::Instance(class) = meaning else { continue };
                let is_open = !self.world.is_prelude(class.file)
                    && (!dispatch.descendants(class).is_empty() || self.world[class].role != ClassRole::Open);
                let overrides = if is_open { dispatch.implementations(class, name, false) } else { &[] };
                for method in dispatch.declared(class, name).chain(overrides.iter().copied()) {
                    let to = method.file.with(self.world[method].definition);
                    if self.world[to].kind == DefinitionKind::Method {
                        self.add(
                            ReferenceKind::Usage,
                            self.facts.definition_around(instruction.span),
                            instruction.span,
                            to,
                            DISPATCHED,
                        );
                    }
                }
            }
        }
    }

    fn definition_of(&self, meaning: Meaning) -> Option<DefinitionRef> {
        match meaning {
            Meaning::Variable(variable) => Some(variable.file.with(self.world[variable].definition?)),
            Meaning::Function(function) => Some(function.file.with(self.world[function].definition)),
            Meaning::Class(class) => Some(class.file.with(self.world[class].definition?)),
            Meaning::External(_) | Meaning::Instance(_) | Meaning::Typed(_) => None,
        }
    }

    /// A function or class without a name is used by the code that holds it.
    fn add_nested_definitions(&mut self, body: &Function) {
        for instruction in body.instructions.rows() {
            let nested = match instruction.op {
                Op::Closure(function) => Some(self.facts.functions[function].definition),
                Op::Class { class, .. } => self.facts.classes[class].definition,
                _ => None,
            };
            if let Some(nested) = nested.filter(|nested| !self.named.contains(nested))
                && let Some(parent) = self.facts.definitions[nested].parent
            {
                self.add(ReferenceKind::Usage, parent, instruction.span, self.file.with(nested), NAMED);
            }
        }
    }

    /// Outside code runs what implements its interfaces, so whatever uses the type may depend on that.
    pub(super) fn add_outside_implementation(&mut self, extension: ClassRef, method: FunctionId) {
        let whole = self.world.extensions.whole(extension);
        let implements = whole != extension && whole.file == self.file && self.world[extension].supertypes.len() > 1;
        if let Some(owner) = self.world[whole].definition.filter(|_| implements) {
            let method = self.facts.functions[method].definition;
            self.add(
                ReferenceKind::Usage,
                owner,
                self.facts.definitions[method].name_span,
                self.file.with(method),
                INFERRED,
            );
        }
    }

    pub(super) fn add_type_usages(&mut self, evaluator: &Evaluator<'a>) {
        // A comment that types a function stands before it, so position alone would miss the owner.
        let mut owners: FxHashMap<TypeId, DefinitionId> = FxHashMap::default();
        for function in self.facts.functions.rows() {
            let mut pending: Vec<TypeId> = function.signature.types().collect();
            while let Some(ty) = pending.pop() {
                if owners.insert(ty, function.definition).is_none() {
                    pending.extend(self.facts.types[ty].parts());
                }
            }
        }
        for (id, ty) in self.facts.types.iter() {
            let (Type::Named { path, .. } | Type::OfValue(path)) = ty else { continue };
            let from = owners.get(&id).copied().unwrap_or_else(|| self.facts.definition_around(path.span));
            for origin in evaluator.follow_path(self.file, path).origins {
                for definition in self.type_definitions(evaluator, origin) {
                    self.add(ReferenceKind::Usage, from, path.span, definition, NAMED);
                }
            }
        }
    }

    fn type_definitions(&self, evaluator: &Evaluator<'_>, origin: Origin) -> Vec<DefinitionRef> {
        let variable = match origin {
            Origin::Variable(variable) => variable,
            Origin::Module(Module::File(file)) => {
                let stored =
                    self.world.facts(file).module_value.map(|it| evaluator.cells.get(Cell::Variable(file.with(it))));
                let classes = stored.unwrap_or_default().iter().filter_map(|held| match held.value {
                    Value::Class(class) => self.definition_of(Meaning::Class(class)),
                    _ => None,
                });
                return classes.collect();
            }
            _ => return Vec::new(),
        };
        let declared = self.declared_types(variable);
        if declared.is_empty() { self.definitions_of(variable) } else { declared }
    }

    fn declared_types(&self, variable: VariableRef) -> Vec<DefinitionRef> {
        let file = variable.file;
        let definitions =
            self.world.files[file].type_meanings(variable.id).iter().filter_map(|meaning| match meaning {
                TypeMeaning::Class(class) => self.world[file.with(*class)].definition,
                TypeMeaning::Alias { definition, .. } => *definition,
                TypeMeaning::Parameter { .. } | TypeMeaning::NamespaceMember { .. } => None,
            });
        definitions.map(|definition| file.with(definition)).collect()
    }

    /// A name may be both a value and a type, each with its own chunk.
    fn definitions_of(&self, variable: VariableRef) -> Vec<DefinitionRef> {
        let mut definitions = self.declared_types(variable);
        definitions.extend(self.world[variable].definition.map(|definition| variable.file.with(definition)));
        definitions
    }

    fn definitions_behind(&self, origin: Origin) -> Vec<DefinitionRef> {
        let (definitions, file) = match origin {
            Origin::Variable(variable) => (self.definitions_of(variable), variable.file),
            Origin::Module(Module::File(file)) | Origin::MemberOfModuleValue(file, _) => (Vec::new(), file),
            Origin::Module(Module::Package(_)) | Origin::External(_) | Origin::Missing => return Vec::new(),
        };
        if definitions.is_empty() { vec![file.with(DefinitionId::TOP_LEVEL)] } else { definitions }
    }

    fn add_imports(&mut self) {
        let tables = &self.world.files[self.file];
        let is_mention = self.world.dialect(self.file).rules.imports_are_usages;
        for (id, import) in self.facts.imports.iter() {
            let kind = if is_mention { ReferenceKind::Usage } else { ReferenceKind::Import(id) };
            let (from, span) = (self.facts.definition_around(import.span), import.span);
            let (source, origins) = (tables.sources[id], &tables.origins[id]);
            let mut definitions: Vec<DefinitionRef> =
                origins.iter().flat_map(|&it| self.definitions_behind(it)).collect();
            // The importer also depends on a module that only passes the name on, or that lacks it.
            if let Origin::Module(Module::File(module)) = source
                && definitions.iter().all(|definition| definition.file != module)
            {
                definitions.push(module.with(DefinitionId::TOP_LEVEL));
            }
            if let (Origin::Module(Module::Package(package)), ImportItem::Module) = (source, import.item) {
                let files = self.world.files_run_by_import(self.file, package);
                definitions.extend(files.into_iter().map(|file| file.with(DefinitionId::TOP_LEVEL)));
            }
            definitions.into_iter().for_each(|definition| self.add(kind, from, span, definition, NAMED));
            let (status, confidence) = match (source, origins.is_empty()) {
                (Origin::External(_), _) => (Status::External, NAMED),
                (_, true) => (Status::Unresolved, 0.0),
                (_, false) => continue,
            };
            self.found.push(Reference { kind, from, span, to: None, status, confidence });
        }
    }

    fn add_free_elements(&mut self) {
        let (facts, top_level) = (self.facts, DefinitionId::TOP_LEVEL);
        for &(name, span) in &facts.free_elements {
            for component in self.world.dialect(self.file).modules.components_named(self.file, &facts.names[name]) {
                self.add(ReferenceKind::Usage, top_level, span, component.with(top_level), INFERRED);
            }
        }
    }

    fn add_exports(&mut self) {
        if self.world.dialect(self.file).rules.imports_are_usages {
            return;
        }
        let offered = self
            .facts
            .exports
            .iter()
            .filter(|it| matches!(it.visibility, Visibility::Public | Visibility::Restricted | Visibility::ByName));
        for export in offered {
            for origin in self.world.variable_origins(self.file.with(export.variable)) {
                for definition in self.definitions_behind(origin) {
                    self.add(ReferenceKind::Export, DefinitionId::TOP_LEVEL, export.span, definition, NAMED);
                }
            }
        }
    }
}
