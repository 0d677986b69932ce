//! The functions that an argument names as a handler.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::link::Meaning;
use crate::risk::code::{Code, Label, Spot};
use crate::risk::graph::Key;
use crate::risk::limits::MAX_DERIVATION_DEPTH;
use crate::risk::rules::glob_matches;

pub(super) struct Handlers<'a> {
    code: &'a Code<'a>,
    /// By the name that an importer would use.
    modules: OnceLock<FxHashMap<Key, FileId>>,
}

impl<'a> Handlers<'a> {
    pub(super) fn new(code: &'a Code<'a>) -> Self {
        Self { code, modules: OnceLock::new() }
    }

    /// A function or, if `methods` has globs, also an object or a class with such methods.
    pub(super) fn at(&self, spot: Spot, methods: &[String]) -> Vec<FunctionRef> {
        let mut found = self.functions(spot, 0);
        for meaning in self.code.links[spot.function].meanings(spot.value) {
            if let Meaning::Instance(class) | Meaning::Class(class) = meaning {
                found.extend(self.methods(class, methods));
            }
        }
        found
    }

    /// The nearest method of each name.
    pub(super) fn methods(&self, class: ClassRef, globs: &[String]) -> Vec<FunctionRef> {
        let (code, mut found) = (self.code, Vec::<(&str, FunctionRef)>::new());
        for &owner in [class].iter().chain(&code.links[class].ancestors).filter(|_| !globs.is_empty()) {
            for member in &code.program[owner].members {
                let name = &code.names(owner.file)[member.name];
                if let MemberKind::Method(method) = member.kind
                    && globs.iter().any(|glob| glob_matches(glob, name))
                    && found.iter().all(|&(known, it)| known != name || (owner == class && it.file == owner.file))
                {
                    found.push((name, owner.file.with(method)));
                }
            }
        }
        found.into_iter().map(|it| it.1).collect()
    }

    /// The functions whose dotted path the value is.
    pub(super) fn by_path(&self, spot: Spot) -> Vec<FunctionRef> {
        let code = self.code;
        let by_name =
            || code.links.files.iter().map(|(file, links)| (Key::name(&links.importable_name), file)).collect();
        let function = |label: Label<'_>| {
            let Label::Text(path) = label else { return None };
            let modules = self.modules.get_or_init(by_name);
            let mut splits = path.rmatch_indices(['.', ':']).map(|(at, _)| (&path[..at], &path[at + 1..]));
            let (file, symbol) =
                splits.find_map(|(module, symbol)| Some((*modules.get(&Key::name(module))?, symbol)))?;
            let facts = code.program.facts(file);
            let is_named = |body: &Function| facts.names[facts.definitions[body.definition].symbol] == *symbol;
            facts.functions.iter().find(|(_, body)| is_named(body)).map(|(id, _)| file.with(id))
        };
        code.identity([spot]).labels.into_iter().filter_map(function).collect()
    }

    /// Looks through a wrapper that hands on all its arguments, and through `task.using(...)`.
    fn functions(&self, spot: Spot, depth: usize) -> Vec<FunctionRef> {
        let code = self.code;
        let functions = code.links[spot.function].meanings(spot.value).filter_map(|meaning| match meaning {
            Meaning::Function(function) => Some(function),
            _ => None,
        });
        let (functions, origin): (Vec<FunctionRef>, _) = (functions.collect(), code.origin(spot));
        let forwards = |&function: &FunctionRef| {
            code.program[function].signature.parameters.first().is_some_and(|first| first.kind == ParameterKind::Rest)
        };
        let is_wrapped = functions.is_empty() || functions.iter().any(forwards);
        let Op::Call(call) = code.op(origin) else { return functions };
        if !is_wrapped || depth >= MAX_DERIVATION_DEPTH {
            return functions;
        }
        let body = &code.program[origin.function];
        let arguments = body.arguments(&body.calls[call]).iter().filter(|it| it.kind == ArgumentKind::Positional);
        let operands = body.calls[call].receiver.into_iter().chain(arguments.map(|argument| argument.value));
        let inner: Vec<_> = operands.flat_map(|operand| self.functions(origin.with(operand), depth + 1)).collect();
        if inner.is_empty() { functions } else { inner }
    }
}
