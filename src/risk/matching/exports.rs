//! The functions that a file offers to its importers, and those that the repo's packages offer to others.

use rustc_hash::FxHashSet;

use crate::ir::*;
use crate::link::{Meaning, ReferenceKind, SiteKind};
use crate::risk::code::{Code, Spot, uncopied};

/// What the file exports, what is stored in that or returned by it, and the methods of those.
pub(super) fn offered(code: &Code<'_>, file: FileId) -> FxHashSet<DefinitionId> {
    let mut offer = Offer::new(code, Some(file));
    offer.add_file(file);
    offer.complete(&[file]);
    offer.definitions.into_iter().map(|definition| definition.id).collect()
}

/// The same from the files that other packages may import, wherever in the product it is defined.
pub(super) fn public_api(code: &Code<'_>) -> FxHashSet<DefinitionRef> {
    let files: Vec<FileId> = code.program.files.iter().filter(|it| !it.1.is_test).map(|it| it.0).collect();
    let mut imported = FxHashSet::default();
    for &file in &files {
        let imports = code.links.files[file].references.iter().filter(|it| matches!(it.kind, ReferenceKind::Import(_)));
        imported.extend(imports.filter_map(|it| Some(it.to?.file)).filter(|&to| to != file));
    }
    let exposed = |wanted: &'static [Exposure]| {
        files.iter().filter(move |&&file| wanted.contains(&code.links.files[file].exposure))
    };
    let mut offer = Offer::new(code, None);
    exposed(&[Exposure::Open, Exposure::Facade]).for_each(|&file| offer.add_file(file));
    offer.complete(&files);
    let package =
        |file: FileId| (code.program.package_of(&code.program.files[file].path), code.program.files[file].family);
    let is_function =
        |it: &&DefinitionRef| matches!(code.program[**it].kind, DefinitionKind::Function | DefinitionKind::Method);
    let with_api: FxHashSet<_> = offer.definitions.iter().filter(is_function).map(|it| package(it.file)).collect();
    // A file that nothing in the repo names is there for importers or a loader, and so is any where the entries offer nothing.
    let unlisted =
        exposed(&[Exposure::Unlisted]).filter(|&file| !imported.contains(file) || !with_api.contains(&package(*file)));
    unlisted.for_each(|&file| offer.add_file(file));
    offer.complete(&files);
    offer.definitions
}

struct Offer<'a> {
    code: &'a Code<'a>,
    /// The one file that is asked about, if it is not the whole product.
    only: Option<FileId>,
    /// Those whose exports are all offered.
    files: FxHashSet<FileId>,
    definitions: FxHashSet<DefinitionRef>,
    /// Functions that only the repo calls, to make something that it offers.
    makers: FxHashSet<DefinitionRef>,
    /// Functions that are the bodies of AMD modules, and so count as top levels.
    factories: FxHashSet<FunctionRef>,
    variables: FxHashSet<VariableRef>,
    imports: FxHashSet<InFile<ImportId>>,
    objects: FxHashSet<(FunctionRef, ValueId)>,
}

impl<'a> Offer<'a> {
    fn new(code: &'a Code<'a>, only: Option<FileId>) -> Self {
        let (files, definitions, makers, factories, variables, imports, objects) = Default::default();
        Self { code, only, files, definitions, makers, factories, variables, imports, objects }
    }

    fn complete(&mut self, files: &[FileId]) {
        loop {
            let before = self.size();
            for &file in files {
                self.add_bound_variables(file);
                self.code.program.facts(file).functions.ids().for_each(|function| self.follow(file.with(function)));
            }
            self.add_methods(files);
            if self.size() == before {
                return;
            }
        }
    }

    fn size(&self) -> usize {
        let sets =
            [self.files.len(), self.definitions.len(), self.makers.len(), self.variables.len(), self.objects.len()];
        sets.iter().sum()
    }

    fn covers(&self, file: FileId) -> bool {
        self.only.map_or(!self.code.program.files[file].is_test, |only| only == file)
    }

    fn gives_offer(&self, definition: DefinitionRef) -> bool {
        self.definitions.contains(&definition) || self.makers.contains(&definition)
    }

    fn add_file(&mut self, file: FileId) {
        if !self.covers(file) || !self.files.insert(file) {
            return;
        }
        let (facts, links) = (self.code.program.facts(file), &self.code.links.files[file]);
        let is_offered = |export: &&Export| match export.visibility {
            Visibility::Public | Visibility::ByName => true,
            Visibility::Incidental => self.only.is_none() && links.exposure == Exposure::Facade,
            Visibility::Restricted | Visibility::Private => false,
        };
        let exports: Vec<&Export> = facts.exports.iter().filter(is_offered).collect();
        let variables = exports.iter().map(|export| export.variable).chain(facts.module_value);
        self.variables.extend(variables.map(|variable| file.with(variable)));
        let spans: FxHashSet<Span> = exports.iter().map(|export| export.span).collect();
        for reference in
            links.references.iter().filter(|it| it.kind == ReferenceKind::Export && spans.contains(&it.span))
        {
            let own = reference.to.filter(|to| to.file == file && to.id != DefinitionId::TOP_LEVEL);
            self.definitions.extend(own);
        }
        let stars = facts.imports.iter().filter(|(_, it)| matches!(it.item, ImportItem::ReexportAll | ImportItem::All));
        stars.for_each(|(id, _)| self.add_import(file.with(id)));
        self.add_factories(file);
    }

    /// `define([...], function (exports) {...})` offers what the function returns, or puts in `exports`.
    fn add_factories(&mut self, file: FileId) {
        let (facts, top) = (self.code.program.facts(file), &self.code.program[file.with(FunctionId::TOP_LEVEL)]);
        for call in top.calls.rows().iter().filter(|call| call.callee_span.of(&facts.text) == "define") {
            let Some(Op::Closure(id)) = top.arguments(call).last().map(|last| top.op(last.value)) else { continue };
            let (factory, body) = (file.with(id), &facts.functions[id]);
            self.factories.insert(factory);
            self.makers.insert(self.code.chunk_of(factory));
            let is_exports = |index: u32| {
                body.signature.parameters[index as usize].name.is_some_and(|it| &facts.names[it] == "exports")
            };
            let exports =
                body.instructions.iter().filter(|(_, it)| matches!(it.op, Op::Parameter(index) if is_exports(index)));
            self.objects.extend(exports.map(|(at, _)| (factory, at)));
        }
    }

    /// What an import brings: the definitions that it names, or else all of a module.
    fn add_import(&mut self, import: InFile<ImportId>) {
        if self.only.is_some() || !self.imports.insert(import) {
            return;
        }
        let references = self.code.links.files[import.file].references.iter();
        let targets = references.filter(|it| it.kind == ReferenceKind::Import(import.id)).filter_map(|it| it.to);
        let (modules, named): (Vec<_>, Vec<_>) = targets.partition(|to| to.id == DefinitionId::TOP_LEVEL);
        if named.is_empty() {
            modules.into_iter().for_each(|module| self.add_file(module.file));
        }
        for definition in named {
            self.definitions.extend(self.covers(definition.file).then_some(definition));
        }
    }

    /// An offered variable offers what it imports, and an offered definition what its variable holds.
    fn add_bound_variables(&mut self, file: FileId) {
        let facts = self.code.program.facts(file);
        if self.only.is_some() {
            return;
        }
        for (id, variable) in facts.variables.iter() {
            if variable.definition.is_some_and(|definition| self.definitions.contains(&file.with(definition))) {
                self.variables.insert(file.with(id));
            }
        }
        for (id, import) in facts.imports.iter() {
            if import.variable.is_some_and(|variable| self.variables.contains(&file.with(variable))) {
                self.add_import(file.with(id));
            }
        }
    }

    fn follow(&mut self, function: FunctionRef) {
        let (body, is_top_level) = (&self.code.program[function], function.id == FunctionId::TOP_LEVEL);
        let spot = |value| Spot { function, value };
        if !is_top_level && self.gives_offer(self.code.chunk_of(function)) {
            for block in body.blocks.rows() {
                if let Exit::Return { value: Some(value), .. } = block.exit {
                    self.add(spot(value));
                }
            }
        }
        for instruction in body.instructions.rows().iter().rev() {
            match instruction.op {
                Op::Store { variable, value } if self.variables.contains(&function.file.with(variable)) => {
                    self.add(spot(value));
                }
                Op::WriteField { object, value, .. }
                | Op::WriteElement { object, value, .. }
                | Op::Merge { object, from: value }
                    if self.holds(spot(object)) =>
                {
                    self.add(spot(value));
                }
                // As `Object.assign(exports, more)` does.
                Op::Call(call) if is_top_level && self.only.is_none() => {
                    if let arguments @ [_, _, ..] = body.arguments(&body.calls[call])
                        && arguments.iter().any(|argument| self.is_module_value(spot(argument.value)))
                    {
                        arguments.iter().for_each(|argument| self.add(spot(argument.value)));
                    }
                }
                _ => {}
            }
        }
    }

    fn is_module_value(&self, spot: Spot) -> bool {
        let (file, body) = (spot.function.file, &self.code.program[spot.function]);
        let own = self.code.program.facts(file).module_value.filter(|_| self.files.contains(&file));
        let is_own = |variable| own == Some(variable);
        matches!(body.op(spot.value), Op::Load { variable, .. } if is_own(variable))
            || own.is_some_and(|own| self.code.variables(spot.function, spot.value).any(|it| it == file.with(own)))
    }

    fn add(&mut self, spot: Spot) {
        let (file, body) = (spot.function.file, &self.code.program[spot.function]);
        let value = uncopied(body, spot.value);
        if self.objects.insert((spot.function, value)) {
            match body.op(value) {
                Op::Call(call) => self.add_makings(spot.with(value), &body.calls[call]),
                Op::Import(import) => self.add_import(file.with(import)),
                Op::Load { variable, .. } if self.only.is_none() => _ = self.variables.insert(file.with(variable)),
                _ => {}
            }
        }
        for meaning in self.code.links[spot.function].meanings(spot.value) {
            match meaning {
                Meaning::Variable(variable) if self.covers(variable.file) => _ = self.variables.insert(variable),
                _ => self.definitions.extend(self.definition(meaning)),
            }
        }
    }

    /// What a call gives is what its callee returns or builds. At the top level, an instance or an
    /// outside wrapper is also taken to offer what it is given.
    fn add_makings(&mut self, spot: Spot, call: &Call) {
        let (code, body) = (self.code, &self.code.program[spot.function]);
        let written = code.links[spot.function].calls_at(spot.value).first();
        let written = written.filter(|link| matches!(link.kind, SiteKind::Written(_)));
        let callees = || written.into_iter().flat_map(|link| code.followed(link)).map(|(callee, _)| callee);
        for callee in callees() {
            self.makers.extend(self.covers(callee.file).then(|| code.chunk_of(callee)));
        }
        let keeps_arguments = call.kind == CallKind::New || (call.receiver.is_none() && callees().next().is_none());
        if keeps_arguments && (spot.function.id == FunctionId::TOP_LEVEL || self.factories.contains(&spot.function)) {
            body.arguments(call).iter().for_each(|argument| self.add(spot.with(argument.value)));
        } else if self.only.is_none() && callees().next().is_none() && spot.function.id == FunctionId::TOP_LEVEL {
            // As in `Object.entries(all).reduce(..)`, whose callback is only run.
            let parts = call.receiver.into_iter().chain(body.arguments(call).iter().map(|argument| argument.value));
            parts.filter(|&part| !matches!(body.op(part), Op::Closure(_))).for_each(|part| self.add(spot.with(part)));
        }
    }

    fn definition(&self, meaning: Meaning) -> Option<DefinitionRef> {
        let definition = match meaning {
            Meaning::Function(function) => self.code.chunk_of(function),
            Meaning::Class(class) | Meaning::Instance(class) => class.file.with(self.code.program[class].definition?),
            _ => return None,
        };
        self.covers(definition.file).then_some(definition)
    }

    /// Whether the value is offered, or is a member of something that is.
    fn holds(&self, mut spot: Spot) -> bool {
        let (body, chunk) = (&self.code.program[spot.function], self.code.chunk_of(spot.function));
        loop {
            let is_offered = |meaning| match meaning {
                Meaning::Variable(variable) => self.variables.contains(&variable),
                _ => self.definition(meaning).is_some_and(|definition| self.gives_offer(definition)),
            };
            let value = uncopied(body, spot.value);
            if self.objects.contains(&(spot.function, value))
                || self.code.links[spot.function].meanings(spot.value).any(is_offered)
            {
                return true;
            }
            match body.op(value) {
                Op::ReadField { object, .. } => spot.value = object,
                Op::Receiver => return self.gives_offer(chunk),
                // The caller keeps the object, and so gets what is put in it.
                Op::Parameter(_) => return self.definitions.contains(&chunk),
                _ => return false,
            }
        }
    }

    fn add_methods(&mut self, files: &[FileId]) {
        let code = self.code;
        let classes =
            || files.iter().flat_map(|&file| code.program.facts(file).classes.ids().map(move |it| file.with(it)));
        // A method that is declared apart from its type names that type, which is of the same package.
        let type_key = |file: FileId, name: &'a str| (code.program.package_of(&code.program.files[file].path), name);
        let mut types = FxHashSet::default();
        for class in classes() {
            let definition = code.program[class].definition.map(|definition| class.file.with(definition));
            let Some(definition) = definition.filter(|definition| self.definitions.contains(definition)) else {
                continue;
            };
            types.insert(type_key(class.file, code.name_of(definition)));
            for &class in code.links[class].ancestors.iter().chain([&class]) {
                self.definitions.extend(self.covers(class.file).then(|| methods(code, class)).into_iter().flatten());
            }
        }
        let is_whole = self.only.is_none();
        for class in classes().filter(|&class| is_whole && code.program[class].role == ClassRole::Extension) {
            let is_offered = |&method: &DefinitionRef| {
                let owner = code.program[method].qualifier.map(|owner| &code.names(class.file)[owner]);
                owner.is_some_and(|owner| types.contains(&type_key(class.file, owner)))
            };
            self.definitions.extend(methods(code, class).filter(is_offered));
        }
    }
}

/// Those that other packages may call.
fn methods<'a>(code: &'a Code<'a>, class: ClassRef) -> impl Iterator<Item = DefinitionRef> + 'a {
    let facts = code.program.facts(class.file);
    let is_private = |name: &str| name.starts_with('#') || (name.starts_with('_') && !name.ends_with("__"));
    let members = facts.classes[class.id].members.iter().filter(move |member| !is_private(&facts.names[member.name]));
    members.filter_map(move |member| match member.kind {
        MemberKind::Method(function) | MemberKind::Setter(function) if !facts.functions[function].is_internal => {
            Some(class.file.with(facts.functions[function].definition))
        }
        _ => None,
    })
}
