//! The functions that a file offers to other packages.

use rustc_hash::FxHashSet;

use crate::ir::*;
use crate::link::{Meaning, ReferenceKind, SiteKind};
use crate::risk::code::{Code, Spot, uncopied};

/// What the file exports, what is stored in that or returned by it, and the methods of those.
pub(super) fn offered(code: &Code<'_>, file: FileId) -> FxHashSet<DefinitionId> {
    let mut offer = Offer {
        code,
        file,
        definitions: FxHashSet::default(),
        makers: FxHashSet::default(),
        variables: FxHashSet::default(),
        objects: FxHashSet::default(),
    };
    let facts = code.program.facts(file);
    let exports = facts.exports.iter().filter(|it| matches!(it.visibility, Visibility::Public | Visibility::ByName));
    offer.variables.extend(exports.map(|export| export.variable).chain(facts.module_value));
    let references = code.links.files[file].references.iter().filter(|it| it.kind == ReferenceKind::Export);
    offer.definitions.extend(references.filter_map(|it| it.to).filter(|to| to.file == file).map(|to| to.id));
    offer.definitions.remove(&DefinitionId::TOP_LEVEL);
    loop {
        let before = offer.size();
        facts.functions.ids().for_each(|function| offer.follow(file.with(function)));
        offer.add_methods();
        if offer.size() == before {
            return offer.definitions;
        }
    }
}

struct Offer<'a> {
    code: &'a Code<'a>,
    file: FileId,
    definitions: FxHashSet<DefinitionId>,
    /// Functions that only the file calls, to make something that it offers.
    makers: FxHashSet<DefinitionId>,
    variables: FxHashSet<VariableId>,
    objects: FxHashSet<(FunctionId, ValueId)>,
}

impl Offer<'_> {
    fn size(&self) -> usize {
        self.definitions.len() + self.makers.len() + self.variables.len() + self.objects.len()
    }

    fn gives_offer(&self, definition: DefinitionId) -> bool {
        self.definitions.contains(&definition) || self.makers.contains(&definition)
    }

    fn follow(&mut self, function: FunctionRef) {
        let body = &self.code.program[function];
        let spot = |value| Spot { function, value };
        if function.id != FunctionId::TOP_LEVEL && self.gives_offer(body.definition) {
            for block in body.blocks.rows() {
                if let Exit::Return { value: Some(value), .. } = block.exit {
                    self.add(spot(value));
                }
            }
        }
        for instruction in body.instructions.rows().iter().rev() {
            match instruction.op {
                Op::Store { variable, value } if self.variables.contains(&variable) => self.add(spot(value)),
                Op::WriteField { object, value, .. }
                | Op::WriteElement { object, value, .. }
                | Op::Merge { object, from: value }
                    if self.holds(spot(object)) =>
                {
                    self.add(spot(value));
                }
                _ => {}
            }
        }
    }

    fn add(&mut self, spot: Spot) {
        let body = &self.code.program[spot.function];
        let value = uncopied(body, spot.value);
        if self.objects.insert((spot.function.id, value)) {
            self.add_makings(spot.with(value));
        }
        for meaning in self.code.links[spot.function].meanings(spot.value) {
            match meaning {
                Meaning::Variable(variable) if variable.file == self.file => _ = self.variables.insert(variable.id),
                _ => self.definitions.extend(self.definition(meaning)),
            }
        }
    }

    /// What a call gives is what its callee returns or builds. At the top level, an instance or an
    /// outside wrapper is also taken to offer what it is given.
    fn add_makings(&mut self, spot: Spot) {
        let (code, file, body) = (self.code, self.file, &self.code.program[spot.function]);
        let Op::Call(call) = body.op(spot.value) else { return };
        let (call, written) = (&body.calls[call], code.links[spot.function].calls_at(spot.value).first());
        let written = written.filter(|link| matches!(link.kind, SiteKind::Written(_)));
        let callees = || written.into_iter().flat_map(|link| code.followed(link)).map(|(callee, _)| callee);
        self.makers.extend(callees().filter(|it| it.file == file).map(|it| code.program[it].definition));
        let keeps_arguments = call.kind == CallKind::New || (call.receiver.is_none() && callees().next().is_none());
        if keeps_arguments && spot.function.id == FunctionId::TOP_LEVEL {
            body.arguments(call).iter().for_each(|argument| self.add(spot.with(argument.value)));
        }
    }

    fn definition(&self, meaning: Meaning) -> Option<DefinitionId> {
        let program = self.code.program;
        match meaning {
            Meaning::Function(function) if function.file == self.file => Some(program[function].definition),
            Meaning::Class(class) | Meaning::Instance(class) if class.file == self.file => program[class].definition,
            _ => None,
        }
    }

    /// Whether the value is offered, or is a member of something that is.
    fn holds(&self, mut spot: Spot) -> bool {
        let body = &self.code.program[spot.function];
        loop {
            let is_offered = |meaning| match meaning {
                Meaning::Variable(variable) => variable.file == self.file && self.variables.contains(&variable.id),
                _ => self.definition(meaning).is_some_and(|definition| self.gives_offer(definition)),
            };
            let value = uncopied(body, spot.value);
            if self.objects.contains(&(spot.function.id, value))
                || self.code.links[spot.function].meanings(spot.value).any(is_offered)
            {
                return true;
            }
            match body.op(value) {
                Op::ReadField { object, .. } => spot.value = object,
                Op::Receiver => return self.gives_offer(body.definition),
                // The caller keeps the object, and so gets what is put in it.
                Op::Parameter(_) => return self.definitions.contains(&body.definition),
                _ => return false,
            }
        }
    }

    fn add_methods(&mut self) {
        let facts = self.code.program.facts(self.file);
        let is_private = |name: &str| name.starts_with('#') || (name.starts_with('_') && !name.ends_with("__"));
        for class in facts.classes.rows() {
            if class.definition.is_some_and(|definition| self.definitions.contains(&definition)) {
                for member in class.members.iter().filter(|member| !is_private(&facts.names[member.name])) {
                    if let MemberKind::Method(function) | MemberKind::Setter(function) = member.kind {
                        self.definitions.insert(facts.functions[function].definition);
                    }
                }
            }
        }
    }
}
