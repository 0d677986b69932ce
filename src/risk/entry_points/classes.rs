//! Handlers that are methods: which classes serve them, and what those classes add.

use super::Finder;
use super::graph::*;
use super::path::{join, method_named, split_method, words};
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::code::Spot;
use crate::risk::matching::written_as;
use crate::risk::rules::{Convention, Sign, glob_matches};

impl<'a> Finder<'a> {
    pub(super) fn add_classes(&self, graph: &mut Graph<'a>) {
        let code = self.code;
        for class in self.lookups.classes() {
            let Some(definition) = code.program[class].definition.map(|it| class.file.with(it)) else { continue };
            for (id, _) in (self.base_signs)(class).into_iter().filter(|it| it.1 == Sign::Base) {
                let Some(Convention::EntryPoint(rule)) = code.rules[id].convention() else { continue };
                let part = Part::new(id, Spot { function: class.file.with(FunctionId::TOP_LEVEL), value: ValueId(0) });
                let (on, place) =
                    (vec![Made::Class(class).into()], class.file.with(code.program[definition].name_span));
                let entry = Entry { rule, part, names: Vec::new(), handler: None, declared: None, on, place };
                graph.entries.extend(self.members_of(&entry, class));
            }
        }
    }

    pub(super) fn lineage(&self, class: ClassRef) -> impl Iterator<Item = ClassRef> + use<'a> {
        [class].into_iter().chain(self.code.links[class].ancestors.iter().copied())
    }

    /// Nearest first, with those that are declared apart from the class.
    fn methods(&self, class: ClassRef) -> Vec<(&'a str, FunctionRef)> {
        let code = self.code;
        let of = |owner: ClassRef| {
            code.program[owner].members.iter().filter_map(move |member| match member.kind {
                MemberKind::Method(id) => Some((&code.names(owner.file)[member.name], owner.file.with(id))),
                _ => None,
            })
        };
        let owners =
            self.lineage(class).flat_map(|it| [it].into_iter().chain(self.lookups.extensions_of(it).iter().copied()));
        owners.flat_map(of).filter(|it| code.has_body(it.1)).collect()
    }

    /// One for each of the rule's `members` that the class has. Without any, the class is the handler.
    pub(super) fn members_of(&self, entry: &Entry<'a>, class: ClassRef) -> Vec<Entry<'a>> {
        let (code, rule) = (self.code, entry.rule);
        if rule.members.is_empty() {
            return vec![Entry { handler: Some(Made::Class(class)), ..entry.clone() }];
        }
        let mut found: Vec<(&str, Made)> =
            self.methods(class).into_iter().map(|it| (it.0, Made::Function(it.1))).collect();
        for (_, sign) in (self.base_signs)(class).into_iter().filter(|it| it.0 == entry.part.rule) {
            let Sign::Supplies(index) = sign else { continue };
            found.extend(rule.inherited[index].members.iter().map(|name| (name.as_str(), Made::Class(class))));
        }
        let mut entries = Vec::new();
        for (index, &(name, handler)) in found.iter().enumerate() {
            let is_hidden =
                |it: FunctionRef| code.program[it].is_internal || code.program[it].is_private || name.starts_with('_');
            let is_open = !handler.function().is_some_and(is_hidden) && Some(name) != code.class_name(class);
            let by_glob = || rule.members.iter().find(|(glob, _)| is_open && glob_matches(glob, name)).map(|it| it.1);
            let Some(route) = rule.members.get(name).or_else(by_glob) else { continue };
            if found[..index].iter().any(|earlier| earlier.0 == name) {
                continue;
            }
            let mut entry = Entry { handler: Some(handler), declared: handler.function(), ..entry.clone() };
            entry.serve(route);
            let own = handler.function().filter(|it| it.file == class.file && !rule.class.is_empty());
            entry.place = own.map_or(entry.place, |it| it.file.with(code.program[code.chunk_of(it)].name_span));
            entries.push(entry);
        }
        entries
    }

    /// One for each method in texts such as `get,post:Save;delete:Drop`.
    pub(super) fn listed_members(&self, entry: &Entry<'a>, class: ClassRef, texts: &[Text]) -> Vec<Entry<'a>> {
        let methods = self.methods(class);
        let entry_for = |(verbs, name): (&str, &str)| {
            let method = methods.iter().find(|it| it.0 == name.trim())?.1;
            let part = Part { methods: words(verbs).filter_map(method_named).collect(), ..entry.part.clone() };
            Some(Entry { handler: Some(Made::Function(method)), part, ..entry.clone() })
        };
        texts.iter().flat_map(|it| it.written.split(';')).filter_map(|it| entry_for(it.split_once(':')?)).collect()
    }

    /// The types of a handler's parameters that have one of these methods. An optional one refuses nothing.
    pub(super) fn guards_of(&self, handler: FunctionRef, names: &[String]) -> Vec<String> {
        let (code, body) = (self.code, &self.code.program[handler]);
        let guard = |(value, instruction): (ValueId, &Instruction)| {
            let Op::Parameter(index) = instruction.op else { return None };
            let named = code.links.files[handler.file].type_named(body.signature.parameters[index as usize].ty?)?;
            let Some(Made::Class(class)) = self.instances(Spot { function: handler, value }).next() else {
                return None;
            };
            let is_guard = matches!(named, Meaning::Variable(_))
                && self.methods(class).iter().any(|method| names.iter().any(|it| it == method.0));
            code.class_name(class).filter(|_| is_guard).map(str::to_owned)
        };
        body.instructions.iter().filter(|_| !names.is_empty()).filter_map(guard).collect()
    }

    /// A decorated method is served by its class and by each that inherits or implements it.
    pub(super) fn in_each_class(&self, entry: &Entry<'a>, declared: FunctionRef) -> Vec<Entry<'a>> {
        let code = self.code;
        let Receiver::Instance(owner) = code.program[declared].receiver else {
            return vec![Entry { handler: Some(Made::Function(declared)), ..entry.clone() }];
        };
        let (owner, name) = (declared.file.with(owner), code.name_of(code.chunk_of(declared)));
        let arity = |function: FunctionRef| code.program[function].signature.parameters.len();
        let is_registered = |method: FunctionRef| {
            self.decorators_of(Made::Function(method)).any(|it| self.sites.registering.contains(&it.0))
        };
        let served_by = |class: ClassRef| {
            let is_it = |it: &(&str, FunctionRef)| {
                it.1 == declared || (it.0 == name && arity(it.1) == arity(declared) && class != owner)
            };
            let method = self.methods(class).into_iter().find(is_it)?.1;
            let on = vec![Made::Class(class).into()];
            (method == declared || !is_registered(method)).then(|| Entry {
                handler: Some(Made::Function(method)),
                on,
                ..entry.clone()
            })
        };
        [owner].into_iter().chain(self.lookups.descendants_of(owner).iter().copied()).filter_map(served_by).collect()
    }

    /// In the order in which they are applied, each with the call that applies it.
    pub(super) fn decorators_of(&self, subject: Made) -> impl Iterator<Item = (Spot, ValueId)> + use<'a> {
        let code = self.code;
        let (file, wanted) = match subject {
            Made::Function(it) => (it.file, Some(Decorated::Function(it.id))),
            Made::Class(it) => (it.file, Some(Decorated::Class(it.id))),
            Made::At(it) => (it.function.file, None),
        };
        let all = code.program.facts(file).decorations.iter();
        all.filter(move |it| Some(it.subject) == wanted).map(move |it| (written_as(code, file, it), it.call))
    }

    /// What the class's body, or else the nearest base's, assigns.
    pub(super) fn class_attribute(&self, class: ClassRef, name: &str) -> Option<Spot> {
        let code = self.code;
        let assigned_in = |owner: ClassRef| {
            self.lookups.writes_of_field(name).iter().find_map(|&write| {
                let Op::WriteField { object, value, .. } = code.op(write) else { return None };
                let is_own = write.function.file == owner.file
                    && matches!(code.op(code.origin(write.with(object))), Op::Class { class, .. } if class == owner.id);
                is_own.then(|| write.with(value))
            })
        };
        self.lineage(class).find_map(assigned_in)
    }

    /// The texts that such an attribute lists, if all are constant.
    pub(super) fn class_list(&self, class: ClassRef, name: &str) -> Option<Vec<&'a str>> {
        let list = self.class_attribute(class, name)?;
        let items = self.in_each_context(|walk| walk.flattened((list, Context::new())));
        items.into_iter().flatten().map(|it| self.code.constant_text(it.0)).collect()
    }

    /// What the attributes and bases with such names add.
    pub(super) fn class_middleware(&self, class: ClassRef, globs: &[String]) -> Vec<String> {
        let (code, mut labels) = (self.code, Vec::new());
        for glob in globs {
            let own = code.links[class].ancestors.iter().filter_map(|&it| code.class_name(it)).map(str::to_owned);
            let outside = code.links[class].external_bases.iter().map(|&it| code.links.external.text(it));
            // A base that is no mixin ends the chain of `super` calls, so what follows it does not run.
            let outside = outside.take_while(|it| it.ends_with("Mixin"));
            let bases = own.chain(outside).map(|it| it.rsplit('.').next().unwrap_or_default().to_owned());
            labels.extend(bases.filter(|it| glob_matches(glob, it)));
            let value = self.class_attribute(class, glob);
            labels.extend(
                value
                    .into_iter()
                    .flat_map(|it| self.in_each_context(|walk| walk.labels((it, Context::new()))))
                    .flatten(),
            );
        }
        labels
    }
}

impl Entry<'_> {
    /// Adds a member's HTTP method and further path: `GET /{id}`.
    pub(super) fn serve(&mut self, route: &str) {
        let (method, rest) = split_method(route);
        self.part.methods = method.map_or(std::mem::take(&mut self.part.methods), |it| vec![it.to_owned()]);
        if !rest.is_empty() {
            self.part.paths.extend(self.part.paths.is_empty().then(Text::default));
            self.part.paths.iter_mut().for_each(|path| path.written = join(&path.written, rest, true));
        }
    }
}
