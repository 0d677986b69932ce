//! Which queue, topic or key a value is, as far as the text shows.
//!
//! The search goes back from the value through variables, fields, helpers and callers, to constants and
//! to the places where objects are made. An object that outside code makes from a name goes by that name.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Code, Operands, Spot, uncopied};
use crate::ir::*;
use crate::link::{ExternalName, Meaning, Passed, SiteKind, Slot};
use crate::risk::graph::Key;
use crate::risk::limits::MAX_IDENTITY_STEPS;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::risk) enum Label<'a> {
    Text(&'a str),
    /// With its declared type, since each package counts its keys from zero.
    Number(Option<ClassRef>, i64),
    Class(ClassRef),
    Outside(ExternalName),
    Made(Spot),
}

#[derive(Debug, Clone, Default)]
pub(in crate::risk) struct Identity<'a> {
    pub labels: SmallVec<[Label<'a>; 2]>,
    /// It may also be something that the search did not find.
    pub is_open: bool,
}

/// What leads back from a parameter and from a field, in the product's code.
#[derive(Default)]
pub(super) struct BackLinks {
    /// Each call with its place among its function's links.
    callers: FxHashMap<FunctionRef, Vec<(FunctionRef, u32)>>,
    writes: FxHashMap<Key, Vec<Spot>>,
}

struct Search<'a, 'c> {
    code: &'c Code<'a>,
    found: Identity<'a>,
    /// The calls that have been entered, so that a helper's parameter leads to this caller's argument.
    calls: Vec<Spot>,
    /// The values that the search is inside.
    path: Vec<Spot>,
    steps: usize,
    number_type: Option<ClassRef>,
}

impl<'a> Code<'a> {
    pub(in crate::risk) fn identity(&self, spots: impl IntoIterator<Item = Spot>) -> Identity<'a> {
        let (found, calls, path) = Default::default();
        let mut search = Search { code: self, found, calls, path, steps: 0, number_type: None };
        for spot in spots {
            search.number_type = self.instance_classes(spot).next();
            search.value(spot);
        }
        search.found
    }

    pub(in crate::risk) fn instance_classes(&self, spot: Spot) -> impl Iterator<Item = ClassRef> + use<'a> {
        self.links[spot.function].meanings(spot.value).filter_map(|meaning| match meaning {
            Meaning::Instance(class) => Some(class),
            _ => None,
        })
    }

    /// Whether one of the classes is, or inherits from, the other.
    pub(in crate::risk) fn are_related(&self, one: ClassRef, other: ClassRef) -> bool {
        one == other || self.links[one].ancestors.contains(&other) || self.links[other].ancestors.contains(&one)
    }

    /// The call that holds a decorator's arguments: the one that makes it, or an annotation's own.
    pub(in crate::risk) fn decorator_call(&self, file: FileId, decoration: &Decoration) -> Spot {
        let applied = Spot { function: file.with(decoration.function), value: decoration.call };
        let body = &self.program[applied.function];
        let Op::Call(call) = self.op(applied) else { return applied };
        let made = applied.with(uncopied(body, body.calls[call].callee));
        if matches!(self.op(made), Op::Call(_)) { made } else { applied }
    }

    /// The text that a decorator of a parameter or a field is given first, as in `@Inject("mail")`.
    pub(in crate::risk) fn injected_name(&self, file: FileId, subject: Decorated) -> Option<&'a str> {
        let decorations = self.program.facts(file).decorations.iter().filter(|it| it.subject == subject);
        decorations.map(|it| self.decorator_call(file, it)).find_map(|call| {
            let first = Operands::of(&self.program[call.function], call.value).arguments.first()?.value;
            self.text_of(self.origin(call.with(first)))
        })
    }

    fn back_links(&self) -> &BackLinks {
        self.back_links.get_or_init(|| {
            let mut back = BackLinks::default();
            for (file, source) in self.program.files.iter().filter(|(_, source)| !source.is_test) {
                for (id, body) in source.facts.functions.iter() {
                    let function = file.with(id);
                    let calls = (0..).zip(&self.links[function].calls);
                    for (index, link) in calls.filter(|(_, link)| matches!(link.kind, SiteKind::Written(_))) {
                        self.followed(link)
                            .for_each(|it| back.callers.entry(it.0).or_default().push((function, index)));
                    }
                    for (value, instruction) in body.instructions.iter() {
                        if let Op::WriteField { name, .. } = instruction.op {
                            back.writes
                                .entry(Key::name(&source.facts.names[name]))
                                .or_default()
                                .push(Spot { function, value });
                        }
                    }
                }
            }
            back
        })
    }
}

impl<'a> Search<'a, '_> {
    fn add(&mut self, label: Label<'a>) {
        if !self.found.labels.contains(&label) {
            self.found.labels.push(label);
        }
    }

    /// A placeholder such as `${topic}` is filled from a configuration that is not read.
    fn add_text(&mut self, text: &'a str) {
        if text.contains("${") || text.contains("#{") { self.found.is_open = true } else { self.add(Label::Text(text)) }
    }

    fn each(&mut self, spots: impl IntoIterator<Item = Spot>) {
        let mut spots = spots.into_iter().peekable();
        self.found.is_open |= spots.peek().is_none();
        spots.for_each(|spot| self.value(spot));
    }

    fn apart(&mut self, spot: Spot) -> Identity<'a> {
        let outer = std::mem::take(&mut self.found);
        self.value(spot);
        std::mem::replace(&mut self.found, outer)
    }

    fn value(&mut self, written: Spot) {
        self.steps += 1;
        if self.steps > MAX_IDENTITY_STEPS {
            self.found.is_open = true;
            return;
        }
        let spot = self.code.origin(written);
        if !self.path.contains(&spot) {
            self.path.push(spot);
            self.origin(spot, written);
            self.path.pop();
        }
    }

    fn origin(&mut self, spot: Spot, written: Spot) {
        let (code, body) = (self.code, &self.code.program[spot.function]);
        match code.op(spot) {
            Op::Constant(Constant::Null) => {}
            Op::Constant(Constant::String(text)) => self.add_text(&code.names(spot.function.file)[text]),
            Op::Constant(Constant::Integer(number)) => self.add(Label::Number(self.number_type, number.into())),
            Op::Constant(_) => self.add(Label::Made(spot)),
            Op::Class { class, .. } => self.add(Label::Class(spot.function.file.with(class))),
            Op::Phi(inputs) => self.each(body.operands(inputs).iter().map(|&input| spot.with(input))),
            Op::Binary { operator: Binary::Either, left, right } => self.each([left, right].map(|it| spot.with(it))),
            Op::Binary { operator: Binary::Decorated | Binary::Nearer, left: value, .. }
            | Op::Unary { operator: Unary::Fresh | Unary::Result(_) | Unary::Element, value }
            | Op::ReadElement { object: value, .. } => self.value(spot.with(value)),
            Op::Allocate(shape) => self.literal(spot, shape, written),
            Op::Parameter(index) => self.parameter(spot.function, index),
            Op::Call(call) => self.call(spot, &body.calls[call]),
            Op::Load { .. } | Op::Global(_) | Op::Import(_) | Op::ReadField { .. } => self.named(spot),
            _ => self.found.is_open = true,
        }
    }

    /// A list stands for its items, and a struct without fields for its type.
    fn literal(&mut self, spot: Spot, shape: Shape, written: Spot) {
        let items = self.code.literal_items(spot);
        match self.code.instance_classes(written).next() {
            Some(class) if shape == Shape::Object && items.is_empty() => self.add(Label::Class(class)),
            _ if shape == Shape::Object || items.is_empty() => self.add(Label::Made(spot)),
            _ => self.each(items),
        }
    }

    fn parameter(&mut self, function: FunctionRef, index: u32) {
        let code = self.code;
        if let Some(name) = code.injected_name(function.file, Decorated::Parameter(function.id, index)) {
            return self.add_text(name);
        }
        let mut outer = std::mem::take(&mut self.calls);
        let entered = outer.last().map(|&call| (call.function, &code.links[call.function].calls_at(call.value)[0]));
        let entered = entered.filter(|(_, link)| code.followed(link).any(|it| it.0 == function));
        let calls: Vec<_> = match entered {
            Some(call) => {
                self.calls = outer[..outer.len() - 1].to_vec();
                vec![call]
            }
            None => (code.back_links().callers.get(&function).into_iter().flatten())
                .take(MAX_IDENTITY_STEPS + 1)
                .map(|&(caller, at)| (caller, &code.links[caller].calls[at as usize]))
                .collect(),
        };
        self.found.is_open |= calls.is_empty();
        let parameters = (&code.program[function].signature.parameters[..], code.names(function.file));
        for (caller, link) in calls {
            let arguments = Operands::of(&code.program[caller], link.at).arguments;
            let Some((_, target)) = code.followed(link).find(|it| it.0 == function) else { continue };
            target.binding.for_each_slot((&arguments, code.names(caller.file)), parameters, |at, passed, slot| match (
                slot == Slot::Parameter(index),
                passed,
            ) {
                (true, Passed::Whole) => self.value(Spot { function: caller, value: arguments[at].value }),
                (is_wanted, _) => self.found.is_open |= is_wanted,
            });
        }
        std::mem::swap(&mut self.calls, &mut outer);
    }

    fn call(&mut self, spot: Spot, call: &Call) {
        let code = self.code;
        let returned = code.returned_by(spot);
        if !returned.is_empty() {
            self.calls.push(spot);
            self.each(returned.into_iter().map(|it| it.0));
            self.calls.pop();
            return;
        }
        if code.links[spot.function].meanings(call.callee).any(|meaning| matches!(meaning, Meaning::Class(_))) {
            return self.add(Label::Made(spot));
        }
        // `queue.clone()` and `Arc::new(queue)` are that queue, and `new Queue("mail")` is the one of that name.
        let is_made = |label: &Label<'_>| matches!(label, Label::Made(_));
        let is_name = |label: &Label<'_>| matches!(label, Label::Text(_) | Label::Outside(_) | Label::Made(_));
        let arguments = code.program[spot.function].arguments(call);
        let first = arguments.first().filter(|first| first.kind == ArgumentKind::Positional);
        let named = first.map(|first| self.apart(spot.with(first.value)));
        let same = named.filter(|it| !it.labels.is_empty() && it.labels.iter().all(is_name)).or_else(|| {
            Some(self.apart(spot.with(call.receiver?))).filter(|receiver| receiver.labels.iter().any(is_made))
        });
        match same {
            Some(same) => {
                self.found.is_open |= same.is_open;
                same.labels.into_iter().for_each(|label| self.add(label));
            }
            None => self.add(Label::Made(spot)),
        }
    }

    fn named(&mut self, spot: Spot) {
        let (code, body) = (self.code, &self.code.program[spot.function]);
        let meanings = || code.links[spot.function].meanings(spot.value);
        if let Some(Meaning::Class(class)) = meanings().find(|meaning| matches!(meaning, Meaning::Class(_))) {
            return self.add(Label::Class(class));
        }
        if let Some(variable) = code.variables(spot.function, spot.value).next() {
            return self.each(stores_of(code, variable));
        }
        let owner_of = |&value: &ValueId| match body.op(uncopied(body, value)) {
            Op::ReadField { object, .. } => Some(object),
            _ => None,
        };
        let root = std::iter::successors(Some(spot.value), owner_of).last().unwrap_or(spot.value);
        let root = spot.with(uncopied(body, root));
        let is_outside = matches!(code.op(root), Op::Load { .. } | Op::Global(_) | Op::Import(_))
            && code.variables(root.function, root.value).next().is_none();
        match (meanings().find(|meaning| matches!(meaning, Meaning::External(_))), code.op(spot)) {
            (Some(Meaning::External(name)), _) if is_outside => self.add(Label::Outside(name)),
            (_, Op::ReadField { object, name }) => self.field(spot.with(object), name),
            _ => self.found.is_open = true,
        }
    }

    fn field(&mut self, object: Spot, name: Name) {
        let (code, file) = (self.code, object.function.file);
        let classes: SmallVec<[ClassRef; 2]> = code.instance_classes(object).collect();
        let mut declared = classes.iter().filter(|class| class.file == file);
        if let Some(name) = declared.find_map(|class| code.injected_name(file, Decorated::Field(class.id, name))) {
            return self.add_text(name);
        }
        let (mut of_class, mut of_literals) = (Vec::new(), Vec::new());
        let writes = code.back_links().writes.get(&Key::name(&code.names(file)[name])).into_iter().flatten();
        for &write in writes.filter(|it| code.service_of(it.function.file) == code.service_of(file)) {
            let Op::WriteField { object: owner, value, .. } = code.op(write) else { continue };
            let mut owners = code.instance_classes(write.with(owner)).peekable();
            if owners.peek().is_none() {
                of_literals.push(write.with(value));
            } else if owners.any(|owner| classes.iter().any(|&class| code.are_related(class, owner))) {
                of_class.push(write.with(value));
            }
        }
        // The write was made by some other call than the one that the search is in.
        let outer = std::mem::take(&mut self.calls);
        self.each(if of_class.is_empty() { of_literals } else { of_class });
        self.calls = outer;
    }
}

fn stores_of(code: &Code<'_>, variable: VariableRef) -> Vec<Spot> {
    let mut stores = Vec::new();
    for (id, body) in code.program.facts(variable.file).functions.iter() {
        stores.extend(body.instructions.rows().iter().filter_map(|instruction| match instruction.op {
            Op::Store { variable: stored, value } if stored == variable.id => {
                Some(Spot { function: variable.file.with(id), value })
            }
            _ => None,
        }));
    }
    stores
}
