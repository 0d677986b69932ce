//! A method has the decorators of the abstract ones that it implements, as frameworks see it.

use super::function::{Decorator, FileMatcher, Subject};
use super::names::States;
use crate::ir::*;
use crate::risk::code::Spot;

impl FileMatcher<'_> {
    pub(super) fn inherit_decorators(&mut self) {
        let (code, body) = (self.matcher.code, self.body());
        let Receiver::Instance(class) = body.receiver else { return };
        let name_of = |function| code.name_of(code.chunk_of(function));
        for &ancestor in &code.links[self.function.file.with(class)].ancestors {
            let is_implemented = |function: FunctionRef| {
                !code.traits(function).has_body
                    && code.program[function].receiver == Receiver::Instance(ancestor.id)
                    && code.program[function].signature.parameters.len() == body.signature.parameters.len()
                    && name_of(function) == name_of(self.function)
            };
            for decoration in &code.program.facts(ancestor.file).decorations {
                let (declared, subject) = match decoration.subject {
                    Decorated::Function(declared) => (declared, Subject::Definition(body.definition)),
                    Decorated::Parameter(declared, index) => (declared, Subject::Parameter(self.function.id, index)),
                    Decorated::Class(_) => continue,
                };
                if is_implemented(ancestor.file.with(declared)) {
                    let written = Spot { function: ancestor.file.with(decoration.function), value: decoration.call };
                    let names = self.callee_names(written);
                    self.decorators.entry(subject).or_default().push(Decorator { names, written });
                }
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
