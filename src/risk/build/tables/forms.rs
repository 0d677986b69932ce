//! Forms and serializers that save what a request gives them, with no code of the repo's on the way.

use std::collections::BTreeMap;

use super::Builder;
use crate::ir::*;
use crate::risk::code::{Code, Spot};
use crate::risk::graph::*;
use crate::risk::heap::{Value, Write};
use crate::risk::limits::MAX_DERIVATION_DEPTH;
use crate::risk::rules::{Form, Role, Root};

impl<'a> Builder<'a, '_> {
    /// Carries out a source that fills the columns of the class which is defined here, or whose method is called.
    pub(in crate::risk::build) fn save_forms(&mut self) -> Option<()> {
        let (code, here, form) = (self.code, self.here(), self.rule_key(|model| model.form.as_ref())?);
        let fills_table =
            |role: &Role| matches!(role, Role::Source(it, _) if it.fills.iter().any(|it| it.root == Root::Stored));
        let (source, ..) = self.rules_at(self.at).find(|(.., role)| fills_table(role))?;
        let classes = match self.op(self.at) {
            Op::Class { class, .. } => [here.function.file.with(class)].into(),
            Op::Call(call) => {
                let known = code.classes_at(here.with(self.own.body.calls[call].receiver?));
                match self.own.body.receiver {
                    // The framework makes a view's form, of the class that the view names.
                    Receiver::Instance(view) if known.is_empty() => [here.function.file.with(view)].into(),
                    _ => known,
                }
            }
            _ => return None,
        };
        for (model, columns) in classes.into_iter().filter_map(|class| saved_columns(code, form, class)) {
            let (data, record) = (Value::from(Some(self.heap.graph.source(source))), self.new_record());
            columns.into_iter().for_each(|column| self.heap.write(&record, Key::name(column), &data, Write::Add));
            self.write_record(code.class_name(model)?, None, &record);
            // The framework loads the instances that it calls the model's methods on.
            let fields = self.heap.node_of(&record);
            fields.into_iter().for_each(|fields| self.publish(fields, Cell::Fields(model), Sharing::Everything));
        }
        Some(())
    }
}

/// The model, and those of its fields that take free text from a sender.
fn saved_columns<'a>(code: &Code<'a>, form: &Form, class: ClassRef) -> Option<(ClassRef, Vec<&'a str>)> {
    let class_in = |attributes: &BTreeMap<&str, Spot>, name: &str| code.classes_at(*attributes.get(name)?).pop();
    let (mut declared, mut options) = (BTreeMap::new(), code.class_attributes(class));
    for _ in 0..MAX_DERIVATION_DEPTH {
        let Some(next) = form.through.iter().find_map(|name| class_in(&options, name)) else { break };
        declared = std::mem::replace(&mut options, code.class_attributes(next));
    }
    let listed = |name: &str| options.get(name).map(|&list| code.constant_texts(list)).unwrap_or_default();
    let is_list = |&list: &Spot| matches!(code.op(code.origin(list)), Op::Allocate(_));
    let chosen = options.get(&form.fields[..]).filter(|it| is_list(it)).map(|_| listed(&form.fields));
    let is_saved = |name: &str| {
        chosen.as_ref().is_none_or(|chosen| chosen.contains(&name))
            && !form.except.iter().any(|list| listed(list).contains(&name))
            && declared.get(name).is_none_or(|&field| holds_text(code, form, field))
    };
    let model = class_in(&options, &form.model)?;
    let columns = code.class_attributes(model).into_iter().filter(|it| is_saved(it.0) && holds_text(code, form, it.1));
    Some((model, columns.map(|(name, _)| name).collect()))
}

fn holds_text(code: &Code<'_>, form: &Form, field: Spot) -> bool {
    let field = code.origin(field);
    let (facts, body) = (code.program.facts(field.function.file), &code.program[field.function]);
    let Op::Call(call) = code.op(field) else { return false };
    let callee = body.calls[call].callee_span.of(&facts.text).rsplit('.').next();
    let restricts = |argument: &Argument| matches!(argument.kind, ArgumentKind::Keyword(name) if form.unless_given.iter().any(|it| *it == facts.names[name]));
    form.text_fields.iter().any(|it| callee == Some(it)) && !body.arguments(&body.calls[call]).iter().any(restricts)
}
