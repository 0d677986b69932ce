//! The fields of a model that hold no text, wherever its instance comes from.

use super::*;
use crate::risk::code::Operands;

impl<'a> Schemas<'a> {
    /// A field that the function assigns is left out, since the library checks only what an instance is made with.
    pub(in crate::risk::matching) fn of_field_reads(&'a self, function: FunctionRef) -> Vec<(ValueId, RuleId, Schema)> {
        let (code, mut found) = (self.matcher.code, Vec::new());
        let (body, names) = (&code.program[function], code.names(function.file));
        let always_valid = self.always_valid.iter().filter_map(|schema| self.reader(schema, function.file));
        for reader in always_valid.filter(|_| !code.program.files[function.file].is_test) {
            for (at, instruction) in body.instructions.iter() {
                let Op::ReadField { object, name } = instruction.op else { continue };
                let object = Spot { function, value: object };
                if reader.holds_no_text(object, &names[name]) && !reader.may_be_assigned(object, name) {
                    found.push((at, reader.library.id, code.rules.cleared_by_conversion().into()));
                }
            }
        }
        found
    }
}

impl Reader<'_> {
    /// Only a call's result is told apart from the function's other objects.
    fn may_be_assigned(&self, object: Spot, field: Name) -> bool {
        let (code, made) = (self.code, self.code.origin(object));
        let is_other =
            |written: Spot| written != made && [written, made].iter().all(|&it| matches!(code.op(it), Op::Call(_)));
        // As in `model.model_copy(update={"count": text})`.
        let is_updated = Operands::of(&code.program[made.function], made.value).arguments.iter().any(|argument| {
            matches!(argument.kind, ArgumentKind::Keyword(name) if self.library.rule.unchecked_keywords.iter().any(|it| code.names(made.function.file)[name] == **it))
        });
        is_updated
            || code.program[object.function].instructions.rows().iter().any(|it| match it.op {
                Op::WriteField { object: written, name, .. } => {
                    name == field && !is_other(code.origin(object.with(written)))
                }
                _ => false,
            })
    }

    fn holds_no_text(&self, object: Spot, name: &str) -> bool {
        let meanings = self.code.links[object.function].meanings(object.value);
        let mut classes =
            meanings.filter_map(|it| if let Meaning::Instance(class) = it { Some(class) } else { None }).peekable();
        let is_fixed = |(field, schema): &(Box<str>, Schema)| {
            **field == *name
                && schema.validators.is_empty()
                && schema.marks.contains(self.code.rules.cleared_by_conversion())
        };
        classes.peek().is_some()
            && classes.all(|class| self.of_model(class).is_some_and(|model| model.fields.iter().any(is_fixed)))
    }
}
