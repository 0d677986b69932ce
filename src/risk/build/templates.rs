//! Runs templates with the context that code has made for them. [`Rendering`] says how wrappers take part.

use super::Builder;
use super::arguments::Actuals;
use super::invoke::Invocation;
use crate::ir::*;
use crate::link::SiteKind;
use crate::risk::graph::*;
use crate::risk::heap::{Value, Write};
use crate::risk::rules::{Role, Root};

impl<'a> Builder<'a, '_> {
    fn rendering_call(&self) -> Option<&'a Rendering> {
        self.code.links[self.own.function].rendering_at(self.at).filter(|it| it.moment == Moment::AfterCall)
    }

    /// If the current call is of a wrapper, adds an object to the template's name for the context to come back in.
    pub(super) fn ask_for_context(&mut self, actuals: &mut Actuals<'a>) -> Option<Value<'a>> {
        let rendering = self.rendering_call().filter(|it| !it.naming_arguments.is_empty())?;
        let carrier = Value::from(self.heap.allocate(Kind::Unknown, None));
        for &index in &rendering.naming_arguments {
            actuals.values.get_mut(index).into_iter().for_each(|name| name.include(&carrier));
        }
        Some(carrier)
    }

    /// Gives what the call's result gains: the text that an included piece of a statement returns.
    pub(super) fn render_after_call(&mut self, carrier: Option<Value<'a>>) -> Value<'a> {
        let Some(rendering) = self.rendering_call() else { return Value::default() };
        if rendering.splices_sql && rendering.templates.is_empty() {
            for part in &rendering.context {
                let spliced = self.context_part(part);
                self.reach_statement_sinks(&spliced);
            }
            return Value::default();
        }
        let context = match carrier {
            Some(carrier) => self.heap.read(&carrier, Key::RECEIVED),
            None => self.context_of(&rendering.context),
        };
        for &index in &rendering.naming_parameters {
            let name = Value::from(self.heap.input(Input::Parameter(index)));
            self.heap.write(&name, Key::RECEIVED, &context, Write::Add);
        }
        let text = self.run_templates(rendering, context);
        if rendering.splices_sql {
            self.reach_statement_sinks(&text);
        }
        if self.code.program.facts(self.own.function.file).template.is_some() { text } else { Value::default() }
    }

    pub(super) fn render_on_return(&mut self, returned: Option<ValueId>) {
        let code = self.code;
        for rendering in &code.links[self.own.function].renderings {
            if rendering.moment == Moment::Leaving
                || (rendering.moment == Moment::Returning && returned == Some(rendering.at))
            {
                let context = self.context_of(&rendering.context);
                self.run_templates(rendering, context);
            }
        }
    }

    fn run_templates(&mut self, rendering: &Rendering, context: Value<'a>) -> Value<'a> {
        let current = std::mem::replace(&mut self.at, rendering.at);
        let templates = self.linked_callees(|kind| kind == SiteKind::Template);
        self.at = current;
        if templates.is_empty() {
            return Value::default();
        }
        let actuals = Actuals::positional(Value::default(), Value::default(), [context]);
        self.invoke(&templates, &actuals, Invocation::Callback)
    }

    fn reach_statement_sinks(&mut self, text: &Value<'a>) {
        for (index, _, role) in self.rules_at(self.at) {
            if matches!(role, Role::Sink(sink) if sink.inputs.iter().any(|place| place.root == Root::Return)) {
                self.reach_sink(index, text);
            }
        }
    }

    fn context_of(&mut self, parts: &[ContextPart]) -> Value<'a> {
        if let [only @ ContextPart { given_as: GivenAs::Variables, .. }] = parts {
            return self.context_part(only);
        }
        let context = Value::from(self.heap.allocate(Kind::Unknown, None));
        for part in parts {
            let value = self.context_part(part);
            match &part.given_as {
                GivenAs::Variables => self.heap.merge(&context, &value),
                GivenAs::Variable(name) => self.heap.write(&context, Key::name(name), &value, Write::Add),
                GivenAs::EveryVariable => self.heap.write(&context, Key::ANY, &value, Write::Add),
            }
        }
        context
    }

    fn context_part(&mut self, part: &ContextPart) -> Value<'a> {
        let mut value = self.operand(part.value).with(Known::Nothing);
        for field in &part.path {
            value = self.heap.read(&value, field.as_deref().map_or(Key::ANY, Key::name));
        }
        let Some(fields) = &part.only_fields else { return value };
        let narrowed = Value::from(self.heap.allocate(Kind::Unknown, None));
        for key in fields.iter().map(|field| Key::name(field)) {
            let field = self.heap.read(&value, key);
            self.heap.write(&narrowed, key, &field, Write::Add);
        }
        narrowed
    }
}
