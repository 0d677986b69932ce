//! The classes that have one instance because a container hands it to a singleton.

use rustc_hash::FxHashSet;

use super::Library;
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::code::{Spot, uncopied};
use crate::risk::matching::Matched;
use crate::risk::rules::Role;

impl Library<'_> {
    pub(super) fn is_injected(&self, class: ClassRef) -> bool {
        let injected = self.injected_classes.get_or_init(|| self.find_injected_classes());
        self.code.links[class].ancestors.iter().chain([&class]).any(|class| injected.contains(class))
    }

    /// A container calls what the repo does not: a singleton's constructor or setter, which keeps its parameter.
    fn find_injected_classes(&self) -> FxHashSet<ClassRef> {
        let code = self.code;
        let methods = self.matches.iter().filter(|it| it.2.part == Matched::Function).map(|it| it.0);
        let mut uncalled: FxHashSet<FunctionRef> = methods.collect();
        for (file, links) in code.links.files.iter() {
            if !uncalled.is_empty() && !code.program.files[file].is_test {
                let calls = links.functions.rows().iter().flat_map(|function| &function.calls);
                calls.flat_map(|call| code.followed(call)).for_each(|(called, _)| _ = uncalled.remove(&called));
            }
        }
        let is_source = |it: Spot| {
            self.matches
                .at(it.function, it.value)
                .any(|(_, found)| matches!(code.rules[found.rule].role, Role::Source(..)))
        };
        let kept = uncalled.into_iter().flat_map(|function| {
            let body = &code.program[function];
            body.instructions.rows().iter().filter_map(move |instruction| match instruction.op {
                Op::WriteField { object, value, .. } if body.op(uncopied(body, object)) == Op::Receiver => {
                    Some(Spot { function, value: uncopied(body, value) })
                }
                _ => None,
            })
        });
        let given = kept.filter(|&it| matches!(code.op(it), Op::Parameter(_)) && !is_source(it));
        let meanings = given.flat_map(|it| code.links[it.function].meanings(it.value));
        meanings.filter_map(|meaning| if let Meaning::Instance(class) = meaning { Some(class) } else { None }).collect()
    }
}
