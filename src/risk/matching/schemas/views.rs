//! The model that a view names in an attribute, for the instances that its framework makes of it.

use super::*;
use crate::risk::rules::ViewModel;

impl Reader<'_> {
    /// For `self.get_form()`, or the parameter of `form_valid`, in a view that has `form_class = Signup`.
    pub(super) fn class_from_view(&self, value: Spot) -> Option<ClassRef> {
        let (code, rule, made) = (self.code, self.library.rule.view.as_ref()?, self.code.origin(value));
        let (body, names) = (&code.program[made.function], code.names(made.function.file));
        let Receiver::Instance(view) = body.receiver else { return None };
        let is_from_framework = match body.op(made.value) {
            Op::Parameter(0) => rule.handed_to.iter().any(|it| it == code.name_of(code.chunk_of(made.function))),
            Op::Call(call) => {
                let call = &body.calls[call];
                matches!(body.op(call.callee), Op::ReadField { object, name }
                    if body.op(uncopied(body, object)) == Op::Receiver && names[name] == *rule.made_by)
                    && body.arguments(call).iter().all(|it| matches!(it.kind, ArgumentKind::Keyword(_)))
            }
            _ => false,
        };
        let view = made.function.file.with(view);
        let lineage = || std::iter::once(view).chain(code.links[view].ancestors.iter().copied());
        let reconfigured = || self.library.reconfigured.get_or_init(|| self.reconfigured_views(rule));
        if !is_from_framework
            || self.schemas.is_subclassed(view)
            || lineage().any(|owner| reconfigured().contains(&owner) || self.chooses_model(owner, rule))
        {
            return None;
        }
        let declared = lineage().find_map(|owner| {
            let mut attributes = self.matcher.attributes(owner).into_iter();
            attributes.rfind(|it| code.names(owner.file)[it.0] == *rule.attribute)
        });
        self.matcher.class_at(declared?.1)
    }

    /// By a method of its own, or by assigning the attribute in one.
    fn chooses_model(&self, view: ClassRef, rule: &ViewModel) -> bool {
        let (program, names) = (self.code.program, self.code.names(view.file));
        let assigns = |it: &Instruction| matches!(it.op, Op::WriteField { name, .. } if names[name] == *rule.attribute);
        program[view].members.iter().any(|member| {
            let MemberKind::Method(method) = member.kind else { return false };
            rule.chosen_by.iter().chain([&rule.made_by]).any(|it| names[member.name] == **it)
                || program[view.file.with(method)].instructions.rows().iter().any(assigns)
        })
    }

    /// The views that a keyword gives another model, in a decorator of a method or where they are routed.
    fn reconfigured_views(&self, rule: &ViewModel) -> FxHashSet<ClassRef> {
        let (code, mut views) = (self.code, FxHashSet::default());
        for file in code.program.files.ids().filter(|&file| self.matcher.applies(self.library.id, file)) {
            let facts = code.program.facts(file);
            let is_keyword =
                |it: &Argument| matches!(it.kind, ArgumentKind::Keyword(name) if facts.names[name] == *rule.attribute);
            for (id, body) in facts.functions.iter() {
                for call in body.calls.rows().iter().filter(|call| body.arguments(call).iter().any(is_keyword)) {
                    let receiver = call.receiver.map(|value| Spot { function: file.with(id), value });
                    views.extend(receiver.and_then(|it| self.matcher.class_at(it)));
                    let holds_call = |it: DefinitionId| facts.definitions[it].span.contains(call.callee_span);
                    let around = facts.classes.iter().filter(|it| it.1.definition.is_some_and(holds_call));
                    views.extend(around.map(|it| file.with(it.0)));
                }
            }
        }
        views
    }
}
