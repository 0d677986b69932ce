//! The functions that code registers for templates to call: Go's `FuncMap`, filters, tags and helpers.

use rustc_hash::FxHashMap;

use super::Finder;
use super::conventions::{CONVENTIONS, Helpers};
use super::values::Value;
use crate::ir::*;
use crate::lang::template::steps::BUILT_IN;

/// A helper's namespace and name.
type HelperName<'a> = (&'a str, &'a str);

impl<'a> Finder<'a> {
    pub(super) fn helper_calls(&self) -> Vec<HelperCall> {
        let code = &self.code;
        let mut registered: FxHashMap<HelperName<'a>, Vec<FunctionRef>> = FxHashMap::default();
        for (name, helper) in code.in_files(|file| self.helpers_in(file)) {
            let known = registered.entry(name).or_default();
            known.extend((!known.contains(&helper)).then_some(helper));
        }
        code.in_files(|file| {
            let facts = code.program.facts(file);
            let functions =
                code.functions_in(file).filter(|it| facts.template.is_some() && !facts.is_page_script(it.id));
            let helper_call = |((caller, at), call): (Value, &Call)| {
                let helpers = registered.get(&self.helper_name(caller, call)?)?.iter().copied();
                let helpers = helpers.filter(|helper| self.templates.sees(file, helper.file));
                let helpers: Vec<_> = helpers.map(|helper| (helper, self.filled_by_engine(helper))).collect();
                (!helpers.is_empty()).then_some(HelperCall { caller, call: at, helpers })
            };
            functions.flat_map(|function| code.calls_in(function)).filter_map(helper_call).collect::<Vec<_>>()
        })
    }

    fn helper_name(&self, caller: FunctionRef, call: &Call) -> Option<HelperName<'a>> {
        let text = |name| self.code.name(caller.file, name);
        match self.code.op((caller, call.callee)) {
            Op::Global(name) => Some(("", text(name).trim_start_matches(BUILT_IN))),
            Op::ReadField { object, name } if let Op::Global(namespace) = self.code.op((caller, object)) => {
                Some((text(namespace), text(name)))
            }
            _ => None,
        }
    }

    fn filled_by_engine(&self, helper: FunctionRef) -> u8 {
        let first = self.code.program[helper].signature.parameters.first().and_then(|parameter| parameter.name);
        let is_python = self.code.program.files[helper.file].family == "python";
        u8::from(
            is_python
                && first.is_some_and(|name| CONVENTIONS.engine_parameters.matches(self.code.name(helper.file, name))),
        )
    }

    fn helpers_in(&self, file: FileId) -> Vec<(HelperName<'a>, FunctionRef)> {
        let mut found = Vec::new();
        for rules in CONVENTIONS.helpers.iter().filter(|rules| rules.family == self.code.program.files[file].family) {
            let named =
                self.registered_by_value(file, rules).into_iter().chain(self.registered_by_decorator(file, rules));
            found.extend(named.map(|(name, helper)| ((rules.namespace.as_str(), name), helper)));
        }
        found
    }

    fn registered_by_value(&self, file: FileId, rules: &Helpers) -> Vec<(&'a str, FunctionRef)> {
        let (code, mut found) = (&self.code, Vec::new());
        let takes_all = rules.entries_beside.iter().any(|word| code.program.facts(file).text.contains(word));
        for function in code.functions_in(file) {
            let body = &code.program[function];
            let is_table = |object| match (body.op(object), &rules.entries_of) {
                (Op::ReadField { name, .. }, Some(field)) => code.name(file, name) == field,
                _ => takes_all,
            };
            for instruction in body.instructions.rows() {
                let (key, value) = match instruction.op {
                    Op::WriteElement { object, key, value } if is_table(object) => (key, value),
                    Op::Call(call) if rules.calls.matches(code.callee_name(function, &body.calls[call])) => {
                        let [key, value] = body.arguments(&body.calls[call]) else { continue };
                        (key.value, value.value)
                    }
                    _ => continue,
                };
                let helpers = code.linked.functions(function, value);
                let name = helpers.first().and_then(|_| code.constant((function, key)));
                found.extend(helpers.into_iter().filter_map(|helper| Some((name?, helper))));
            }
        }
        found
    }

    /// The decorator gives the name, or else the function has it.
    fn registered_by_decorator(&self, file: FileId, rules: &Helpers) -> Vec<(&'a str, FunctionRef)> {
        let (code, mut found) = (&self.code, Vec::new());
        let decorators = if rules.decorators.is_empty() { Vec::new() } else { code.decorators(file) };
        for decorator in decorators.iter().filter(|decorator| rules.decorators.matches(decorator.name)) {
            let Decorated::Function(id) = decorator.subject else { continue };
            let given = decorator.call.and_then(|call| {
                let is_name = |argument: &&Argument| match argument.kind {
                    ArgumentKind::Keyword(name) => code.name(file, name) == "name",
                    _ => !CONVENTIONS.decorators.matches(decorator.name),
                };
                code.constant((call.0, code.arguments(call).iter().find(is_name)?.value))
            });
            let own = code.program[file.with(code.program[file.with(id)].definition)].name;
            found.push((given.unwrap_or(code.name(file, own)), file.with(id)));
        }
        found
    }
}
