//! A method has the decorators of the abstract ones that it implements, as frameworks see it.

use rustc_hash::FxHashMap;

use super::function::{Decorator, FileMatcher, Subject};
use super::names::States;
use crate::ir::*;
use crate::risk::code::{Code, Spot};
use crate::risk::graph::Key;

/// The decorations of one file's abstract methods and of their parameters, by class and name.
pub(super) type Inheritable = FxHashMap<(ClassId, Key), Vec<(FunctionId, Decoration)>>;

fn inheritable(code: &Code<'_>, file: FileId) -> Inheritable {
    let mut found = Inheritable::default();
    for decoration in &code.program.facts(file).decorations {
        let (Decorated::Function(id) | Decorated::Parameter(id, _)) = decoration.subject else { continue };
        let method = file.with(id);
        if let (Receiver::Instance(class), false) = (code.program[method].receiver, code.has_body(method)) {
            found.entry((class, name_of(code, method))).or_default().push((id, *decoration));
        }
    }
    found
}

fn name_of(code: &Code<'_>, method: FunctionRef) -> Key {
    Key::name(code.name_of(code.chunk_of(method)))
}

impl FileMatcher<'_> {
    pub(super) fn inherit_decorators(&mut self) {
        let (code, body) = (self.matcher.code, self.body());
        let Receiver::Instance(class) = body.receiver else { return };
        let name = name_of(code, self.function);
        for &InFile { file, id: ancestor } in &code.links[self.function.file.with(class)].ancestors {
            let in_file = self.matcher.inheritable[file].get_or_init(|| inheritable(code, file));
            for &(declared, decoration) in in_file.get(&(ancestor, name)).into_iter().flatten() {
                if code.program[file.with(declared)].signature.parameters.len() != body.signature.parameters.len() {
                    continue;
                }
                let subject = match decoration.subject {
                    Decorated::Parameter(_, index) => Subject::Parameter(self.function.id, index),
                    _ => Subject::Definition(body.definition),
                };
                let written = Spot { function: file.with(decoration.function), value: decoration.call };
                let names = self.callee_names(written);
                self.decorators.entry(subject).or_default().push(Decorator { names, written });
            }
        }
    }

    fn callee_names(&self, call: Spot) -> States {
        let (code, mut names) = (self.matcher.code, States::default());
        if let Op::Call(id) = code.op(call) {
            let meanings = code.links[call.function].meanings(code.program[call.function].calls[id].callee);
            meanings.for_each(|meaning| self.matcher.add_names(meaning, &mut names));
        }
        names
    }
}
