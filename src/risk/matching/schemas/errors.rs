//! Whether a model's own methods can keep the library from refusing input that is not valid.

use super::*;
use crate::risk::code::Operands;
use crate::risk::limits::MAX_DERIVATION_DEPTH;

impl<'a> Reader<'a> {
    pub(super) fn may_forgive_errors(&self, class: ClassRef) -> bool {
        let (code, rule) = (self.code, self.library.rule);
        let forgives = |(name, method): (&str, FunctionRef)| {
            let last = (code.program[method].signature.parameters.len() as u32).checked_sub(1);
            rule.error_handlers.iter().any(|it| it == name)
                || (rule.error_filters.iter().any(|it| it == name)
                    && !last.is_some_and(|last| self.always_returns(method, last, 0)))
        };
        !(rule.error_filters.is_empty() && rule.error_handlers.is_empty()) && self.methods_of(class).any(forgives)
    }

    /// With those that other files of its folder declare.
    pub(super) fn methods_of(&self, class: ClassRef) -> impl Iterator<Item = (&'a str, FunctionRef)> + use<'a> {
        let code = self.code;
        let folder = move |file: FileId| code.program.files[file].path.rsplit_once('/').map_or("", |it| it.0);
        let extends = move |block: &ClassRef| {
            let extended = code.program[*block].supertypes.first();
            let named = extended.and_then(|&ty| code.links.files[block.file].type_named(ty));
            let Some(Meaning::Variable(variable)) = named else { return false };
            let mut declarations = code.program.facts(class.file).type_declarations.iter();
            code.program[*block].role == ClassRole::Extension
                && variable.file == class.file
                && declarations.any(|it| it.variable == variable.id && it.meaning == TypeMeaning::Class(class.id))
        };
        let files = code.program.files.ids().filter(move |&file| folder(file) == folder(class.file));
        let blocks = files.flat_map(move |file| code.program.facts(file).classes.ids().map(move |id| file.with(id)));
        blocks.filter(extends).chain([class]).flat_map(move |owner| {
            code.program[owner].members.iter().filter_map(move |member| match member.kind {
                MemberKind::Method(id) => Some((&code.names(owner.file)[member.name], owner.file.with(id))),
                _ => None,
            })
        })
    }

    fn always_returns(&self, function: FunctionRef, parameter: u32, depth: usize) -> bool {
        let is_kept = |value| self.holds_all_of(Spot { function, value }, parameter, depth, &mut Vec::new());
        depth < MAX_DERIVATION_DEPTH
            && self.code.program[function].blocks.rows().iter().all(|block| match block.exit {
                Exit::Return { value, .. } => value.is_some_and(is_kept),
                _ => true,
            })
    }

    /// Whether the value is that parameter, perhaps with more items.
    fn holds_all_of(&self, at: Spot, parameter: u32, depth: usize, seen: &mut Vec<ValueId>) -> bool {
        let (code, body) = (self.code, &self.code.program[at.function]);
        let value = uncopied(body, at.value);
        if seen.contains(&value) {
            return true;
        }
        seen.push(value);
        let mut holds =
            |inner: ValueId| self.step().is_some() && self.holds_all_of(at.with(inner), parameter, depth, seen);
        match body.op(value) {
            Op::Parameter(index) => index == parameter,
            Op::Phi(inputs) => body.operands(inputs).iter().all(|&it| holds(it)),
            Op::Unary { operator: Unary::Fresh | Unary::Rest(0), value } => holds(value),
            Op::Call(_) => {
                let helper = code.links[at.function].calls_at(value).first().and_then(|link| code.only_target(link));
                let is_returned = |index| helper.is_some_and(|it| self.always_returns(it, index, depth + 1));
                let operands = Operands::of(body, value);
                (0..).zip(operands.arguments.iter()).find(|it| is_returned(it.0)).is_some_and(|it| holds(it.1.value))
            }
            _ => false,
        }
    }
}
