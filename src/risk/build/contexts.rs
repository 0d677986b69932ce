//! What is certain about a call's arguments, as far as the callee's graph depends on it.

use super::Library;
use super::arguments::Given;
use crate::ir::*;
use crate::link::{Passed, SiteKind, Slot};
use crate::risk::code::{Operands, Spot, uncopied};
use crate::risk::graph::*;
use crate::risk::heap::Heap;
use crate::risk::limits::{MAX_CONSTANTS_IN_CONTEXT, MAX_KEY_FORWARDS, MAX_TARGETS_FOR_CONSTANTS};
use crate::risk::rules::{Role, Selector};

/// A bit for each parameter.
#[derive(Clone, Copy, Default)]
pub(super) struct ContextParameters {
    /// The function branches on it, or uses it as a key.
    constants: u32,
    /// Its class decides which method a call runs.
    instances: u32,
}

impl ContextParameters {
    pub(super) fn of(library: &Library<'_>, function: FunctionRef) -> Self {
        let (code, body) = (library.code, &library.code.program[function]);
        let mut found = Self { constants: library.key_parameters(function, MAX_KEY_FORWARDS), instances: 0 };
        let mut decides = |value| found.constants |= parameter_bit(body, value);
        for instruction in body.instructions.rows() {
            match instruction.op {
                Op::Unary { operator: Unary::Not, value } => decides(value),
                Op::Binary { operator, left, right } if is_comparison(operator) => {
                    let with_constant = [(left, right), (right, left)]
                        .into_iter()
                        .filter(|it| matches!(code.op(code.origin(Spot { function, value: it.1 })), Op::Constant(_)));
                    with_constant.for_each(|it| decides(it.0));
                }
                _ => {}
            }
        }
        for block in body.blocks.rows() {
            if let Exit::Branch { condition, .. } = block.exit {
                decides(condition);
            }
        }
        for link in code.links[function].calls.iter().filter(|link| code.followed(link).nth(1).is_some()) {
            if let Op::Call(call) = body.op(link.at) {
                found.instances |= body.calls[call].receiver.map_or(0, |receiver| parameter_bit(body, receiver));
            }
        }
        found
    }

    pub(super) fn has_constants(self) -> bool {
        self.constants != 0
    }

    fn depends_on(self, parameter: u32, known: Known<'_>) -> bool {
        let bits = if known.is_constant() { self.constants } else { self.instances };
        bits.checked_shr(parameter).is_some_and(|bits| bits & 1 == 1)
    }
}

/// A bit for each parameter that is used as a key, here or up to `forwards` calls further on.
pub(super) fn key_parameters(library: &Library<'_>, function: FunctionRef, forwards: usize) -> u32 {
    let (code, body, mut keys) = (library.code, &library.code.program[function], 0);
    for instruction in body.instructions.rows() {
        if let Op::ReadElement { key, .. } | Op::WriteElement { key, .. } = instruction.op {
            keys |= parameter_bit(body, key);
        }
    }
    for matched in &library.matches[function] {
        let places = match &code.rules[matched.rule].role {
            Role::Store(rule) => rule.key.as_slice(),
            Role::Producer(rule) => &rule.topic,
            _ => &[],
        };
        for place in places {
            let operands = Operands::of(body, matched.at).select(&place.root, code.names(function.file));
            operands.into_iter().for_each(|key| keys |= parameter_bit(body, key));
        }
        let moves = code.rules[matched.rule].propagator().into_iter().flat_map(|model| model.moves.iter());
        for selector in moves.flat_map(|it| it.from.selectors.iter().chain(&it.to.selectors)) {
            if let Selector::KeyedBy(index) = *selector
                && let Some(key) = Operands::of(body, matched.at).arguments.get(index as usize)
            {
                keys |= parameter_bit(body, key.value);
            }
        }
    }
    let written = code.links[function].calls.iter().filter(|link| matches!(link.kind, SiteKind::Written(_)));
    for link in written.filter(|link| forwards > 0 && link.targets.len() <= MAX_TARGETS_FOR_CONSTANTS) {
        let Op::Call(call) = body.op(link.at) else { continue };
        let arguments = body.arguments(&body.calls[call]);
        if arguments.iter().all(|argument| parameter_bit(body, argument.value) == 0) {
            continue;
        }
        for (callee, target) in code.followed(link) {
            let used = library.key_parameters(callee, forwards - 1);
            let parameters = (&code.program[callee].signature.parameters[..], code.names(callee.file));
            target.binding.for_each_slot((arguments, code.names(function.file)), parameters, |index, passed, slot| {
                if let (Passed::Whole, Slot::Parameter(slot)) = (passed, slot)
                    && used.checked_shr(slot).is_some_and(|bits| bits & 1 == 1)
                {
                    keys |= parameter_bit(body, arguments[index].value);
                }
            });
        }
    }
    keys
}

fn is_comparison(operator: Binary) -> bool {
    use Binary::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
    matches!(operator, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
}

fn parameter_bit(body: &Function, value: ValueId) -> u32 {
    let value = match body.op(uncopied(body, value)) {
        Op::Binary { operator: Binary::Either, left: value, .. } => value,
        _ => value,
    };
    let Op::Parameter(index) = body.op(uncopied(body, value)) else { return 0 };
    1u32.checked_shl(index).unwrap_or(0)
}

pub(super) fn in_context<'a>(context: &[(Key, Known<'a>)], key: Key) -> Known<'a> {
    context.iter().find(|given| given.0 == key).map_or(Known::Nothing, |given| given.1)
}

/// Each entry's key is that of the callee's parameter.
pub(super) fn parameter_context<'a>(
    library: &Library<'a>,
    heap: &Heap<'a>,
    callee: FunctionRef,
    given: &[Given<'a>],
) -> Context<'a> {
    let (mut context, mut constants) = (Context::new(), 0);
    for (position, Given { input, value, .. }) in given.iter().enumerate() {
        let Input::Parameter(index) = *input else { continue };
        let is_candidate = value.known.is_constant() || matches!(value.known, Known::Instance(_));
        let known = match value.known {
            Known::Function(_) => Some(value.known),
            known if is_candidate && library.context_parameters(callee).depends_on(index, known) => {
                constants += 1;
                (constants <= MAX_CONSTANTS_IN_CONTEXT).then_some(known)
            }
            _ => given[..position].iter().find_map(|earlier| match earlier.input {
                Input::Parameter(earlier_index) if earlier.value == *value && heap.definite_object(value).is_some() => {
                    Some(Known::SameAs(earlier_index))
                }
                _ => None,
            }),
        };
        context.extend(known.map(|known| (Key::index(index), known)));
    }
    context
}
