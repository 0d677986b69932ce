//! Schemas that are written as calls: `z.string().regex(...)`, `Field(pattern=...)`, `@IsUUID()`.

use super::*;
use crate::risk::rules::{Place, Root};
use crate::risk::text::MatchExtent;

impl<'a> Reader<'a> {
    /// Gives nothing for what is none of the library's.
    pub(super) fn of_expression(&self, written: Spot) -> Option<Schema> {
        self.step()?;
        stacker::maybe_grow(64 << 10, 1 << 20, || self.of_origin(self.code.origin(written)))
    }

    fn of_origin(&self, at: Spot) -> Option<Schema> {
        let (body, named) = (&self.code.program[at.function], self.constraints_at(at));
        if !named.is_empty() {
            return named.into_iter().try_fold(Schema::default(), |schema, rule| self.constrained(schema, rule, at));
        }
        let member = match self.code.op(at) {
            Op::Call(_) if let Some(result) = self.only_result(at) => return self.of_expression(result),
            Op::Call(call) => body.op(body.calls[call].callee),
            read => read,
        };
        let Op::ReadField { object, name } = member else { return None };
        let (name, earlier) = (&self.code.names(at.function.file)[name], self.of_expression(at.with(object))?);
        let mut methods = self.library.constraints.iter().filter(|(_, rule)| rule.method.iter().any(|it| it == name));
        match methods.find(|(id, _)| self.matcher.conditions_hold(*id, at)) {
            Some((_, rule)) if names_receiver(rule) => self.constrained(Schema::default(), rule, at),
            Some((_, rule)) => self.constrained(earlier, rule, at),
            None if matches!(self.code.op(at), Op::Call(_)) => None,
            None => earlier.fields.into_iter().find(|field| *field.0 == *name).map(|field| field.1),
        }
    }

    pub(super) fn constraints_at(&self, at: Spot) -> Vec<&'a ConstraintRule> {
        let mut named = self.constraints_named(&self.matcher.written_names(at), Sign::Call);
        if let Op::Call(call) = self.code.op(at)
            && let Some(class) = self.matcher.class_at(at.with(self.code.program[at.function].calls[call].callee))
        {
            named.extend(
                self.constraints_named(&self.base_names(class), Sign::Call).into_iter().filter(|it| it.1.inherited),
            );
        }
        named.into_iter().filter(|(id, _)| self.matcher.conditions_hold(*id, at)).map(|(_, rule)| rule).collect()
    }

    /// What a function of the repo's that makes a schema returns.
    fn only_result(&self, call: Spot) -> Option<Spot> {
        let function = self.code.only_target(self.code.links[call.function].calls_at(call.value).first()?)?;
        let mut results = self.code.program[function].blocks.rows().iter().filter_map(|block| match block.exit {
            Exit::Return { value, .. } => value,
            _ => None,
        });
        results.next().filter(|_| results.next().is_none()).map(|value| Spot { function, value })
    }

    fn constrained(&self, mut schema: Schema, rule: &ConstraintRule, call: Spot) -> Option<Schema> {
        let code = self.code;
        let at = |places: &[Place]| places.iter().flat_map(|place| code.spots(place, call)).collect::<Vec<_>>();
        let extent = if rule.whole { MatchExtent::Whole } else { MatchExtent::Anywhere };
        let patterns = at(&rule.pattern).into_iter().filter(|_| !code.sets_multiline(call));
        let patterns = patterns.filter_map(|pattern| code.regex(pattern)).map(|it| it.if_matched(extent, code.rules));
        match &rule.attribute {
            Some(name) => schema.set(name, self.marks_of(rule).into()),
            None => schema.marks = schema.marks | self.marks_of(rule),
        }
        schema.marks = patterns.fold(schema.marks, |all, marks| all | marks);
        schema = at(&rule.all_of).into_iter().filter_map(|it| self.of_expression(it)).fold(schema, Schema::and);
        let options = at(&rule.any_of).into_iter().map(|it| self.of_expression(it).unwrap_or_default());
        schema = schema.and(options.reduce(Schema::or).unwrap_or_default());
        for object in at(rule.fields.as_slice()) {
            schema = schema.and(self.nested(|| self.of_object(object))?);
        }
        schema.is_closed &= !rule.opens;
        for element in at(rule.elements.as_slice()) {
            schema = schema.and(Schema::list_of(self.of_expression(element).unwrap_or_default()));
        }
        let functions = |place: &Option<Place>| at(place.as_slice()).into_iter().map(|it| self.matcher.function_at(it));
        schema.validators.extend(functions(&rule.returns).flatten().map(Validator::Returns));
        schema.validators.extend(functions(&rule.accepts).flatten().map(Validator::Accepts));
        for cleaner in functions(&rule.cleaner) {
            schema.validators.push(Validator::Cleaner(cleaner?, Vec::new()));
        }
        Some(schema)
    }

    /// Gives nothing unless all of its fields are known.
    fn of_object(&self, written: Spot) -> Option<Schema> {
        let literal = self.code.origin(written);
        if !matches!(self.code.op(literal), Op::Allocate(_)) {
            return self.of_expression(literal).filter(|schema| schema.is_closed);
        }
        let (body, names) = (&self.code.program[literal.function], self.code.names(literal.function.file));
        let (mut schema, end) = (Schema { is_closed: true, ..Schema::default() }, body.span(literal.value).end);
        let later = body.instructions.rows()[literal.value.index()..].iter();
        for instruction in later.take_while(|instruction| instruction.span.start < end) {
            let field = |value| self.of_expression(literal.with(value)).unwrap_or_default();
            match instruction.op {
                Op::WriteField { object, name, value } if object == literal.value => {
                    schema.set(&names[name], field(value))
                }
                Op::WriteElement { object, key, value } if object == literal.value => {
                    schema.set(self.code.constant_text(literal.with(key))?, field(value));
                }
                Op::Merge { object, from } if object == literal.value => {
                    self.step()?;
                    schema = schema.and(self.of_object(literal.with(from))?);
                }
                _ => {}
            }
        }
        Some(schema)
    }
}

fn names_receiver(rule: &ConstraintRule) -> bool {
    rule.any_of.iter().chain(&rule.elements).any(|place| place.root == Root::Receiver)
}
