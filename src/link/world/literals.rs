//! Which object and collection literals spell out code: a function, a class, an instance or an import.

use rustc_hash::FxHashSet;

use super::{Origin, World};
use crate::ir::*;
use crate::link::value::Site;

pub(super) type Literals = FxHashSet<(FunctionId, ValueId)>;

impl World<'_> {
    pub(in crate::link) fn holds_code(&self, site: Site) -> bool {
        let file = site.function.file;
        self.files[file]
            .code_literals
            .get_or_init(|| self.find_code_literals(file))
            .contains(&(site.function.id, site.at))
    }

    fn find_code_literals(&self, file: FileId) -> Literals {
        let mut found = Literals::default();
        for (id, function) in self.facts(file).functions.iter() {
            for instruction in function.instructions.rows() {
                let (Op::WriteField { object, value, .. }
                | Op::WriteElement { object, value, .. }
                | Op::Append { object, value }
                | Op::Merge { object, from: value }) = instruction.op
                else {
                    continue;
                };
                let (object, value) = (source_of(function, object), source_of(function, value));
                if matches!(function.op(object), Op::Allocate(_))
                    && (found.contains(&(id, value)) || self.names_code(file, function, value))
                {
                    found.insert((id, object));
                }
            }
        }
        found
    }

    fn names_code(&self, file: FileId, function: &Function, mut value: ValueId) -> bool {
        let (mut is_called, mut is_member) = (false, false);
        let origins = loop {
            value = match function.op(source_of(function, value)) {
                Op::Closure(_) | Op::Class { .. } | Op::Binary { operator: Binary::Decorated, .. } => return true,
                Op::Receiver => return is_member && !is_called,
                Op::ReadField { object, .. } => {
                    is_member = true;
                    object
                }
                Op::Call(call) => {
                    is_called = true;
                    function.calls[call].callee
                }
                Op::Load { variable, .. } => break self.variable_origins(file.with(variable)),
                Op::Global(name) => break self.origins_of_global(file.with(name)),
                Op::Import(import) => break self.files[file].origins[import].clone(),
                _ => return false,
            };
        };
        origins.iter().any(|origin| match *origin {
            Origin::Variable(variable) => {
                !self.is_prelude(variable.file)
                    && self[variable].definition.is_some_and(|definition| {
                        matches!(
                            self[variable.file.with(definition)].kind,
                            DefinitionKind::Function | DefinitionKind::Class
                        )
                    })
            }
            Origin::External(_) => !is_called,
            Origin::Module(_) | Origin::MemberOfModuleValue(..) => true,
            Origin::Missing => false,
        })
    }
}

/// Looks through assignments to the function's own variables.
fn source_of(function: &Function, mut at: ValueId) -> ValueId {
    loop {
        at = match function.op(at) {
            Op::Copy { value, .. } | Op::Store { value, .. } | Op::Cast { value, .. } => value,
            Op::Load { known: Some(value), .. } => value,
            _ => return at,
        };
    }
}
