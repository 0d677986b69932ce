//! The schema of what a library hands to the repo's code once it has validated it.

use super::*;
use crate::risk::code::Operands;
use crate::risk::limits::MAX_LOOKUP_DEPTH;

impl Reader<'_> {
    /// A model's cleaner gets its one field, and the model's other methods get them all.
    pub(super) fn of_hook(&self, method: FunctionRef) -> Option<Schema> {
        let (code, (before, after)) = (self.code, self.library.rule.cleaner.as_ref()?.split_once("{}")?);
        let Receiver::Instance(class) = code.program[method].receiver else { return None };
        let (mut model, name) = (self.of_model(method.file.with(class))?.clone(), code.name_of(code.chunk_of(method)));
        let Some(cleaned) = name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)) else {
            return Some(Schema { is_map: true, ..model });
        };
        let mut field = model.fields.swap_remove(model.fields.iter().position(|field| *field.0 == *cleaned)?).1;
        field.validators.retain(|validator| !matches!(validator, Validator::Cleaner(..)));
        Some(field)
    }

    /// For a field of the parameter of `handler`, in `procedure.input(schema).query(handler)`.
    pub(super) fn of_builder(&self, parameter: Spot) -> Option<Schema> {
        let (code, handler, methods) = (self.code, parameter.function, &self.library.rule.builder_methods);
        if methods.is_empty() || !matches!(code.op(code.origin(parameter)), Op::Parameter(_)) {
            return None;
        }
        let outer = handler.file.with(code.program[handler].parent?);
        let (body, spot) = (&code.program[outer], |value| Spot { function: outer, value });
        let is_handler = |argument: &Argument| self.matcher.function_at(spot(argument.value)) == Some(handler);
        let mut registrations = body.calls.rows().iter().filter(|call| body.arguments(call).iter().any(is_handler));
        let mut builder = spot(registrations.next().filter(|_| registrations.next().is_none())?.receiver?);
        let mut found: Option<Schema> = None;
        for _ in 0..MAX_LOOKUP_DEPTH {
            builder = code.origin_through_helpers(builder);
            let body = &code.program[builder.function];
            let method = match code.op(builder) {
                Op::Call(call) => body.op(body.calls[call].callee),
                // What was declared before is not seen.
                Op::Parameter(_) | Op::Phi(_) => break,
                _ => return found,
            };
            let Op::ReadField { object, name } = method else { return found };
            if methods.iter().any(|it| *it == code.names(builder.function.file)[name]) {
                let given = Operands::of(body, builder.value).arguments.first()?.value;
                let earlier = self.of_expression(builder.with(given))?;
                found = Some(found.into_iter().fold(earlier, Schema::and));
            }
            builder = builder.with(object);
        }
        found.map(|schema| Schema { is_closed: false, ..schema })
    }
}
