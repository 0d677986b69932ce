//! What is certain about a call's arguments, as far as analysing the callee again for it is worthwhile.

use super::Interpreter;
use super::invoke::Inputs;
use crate::ir::*;
use crate::risk::code::{Operands, uncopied};
use crate::risk::domain::*;
use crate::risk::rules::Selector;

/// A bit for each parameter.
#[derive(Clone, Copy, Default)]
pub(in crate::risk) struct Decisive {
    /// The function branches on it, or uses it as a key.
    constants: u32,
    /// Its class decides which method a call runs.
    instances: u32,
}

impl<'a> Interpreter<'a, '_> {
    pub(super) fn context(&mut self, function: FunctionRef, inputs: &Inputs<'a>) -> Context<'a> {
        let mut context = Context::new();
        for (position, (base, value, _)) in inputs.given.iter().enumerate() {
            let known = match *base {
                Base::Parameter(index) => {
                    let is_same = |other: &Value<'a>| value.only_node().is_some() && other == value;
                    let twin = inputs.given[..position].iter().find_map(|(base, other, _)| match *base {
                        Base::Parameter(earlier) if is_same(other) => Some(Known::SameAs(earlier)),
                        _ => None,
                    });
                    let is_one_object = |_: &Known<'a>| value.nodes().all(|node| !self.nodes[node].is_many());
                    let known = Some(value.known).filter(|&known| self.decides(function, index, known));
                    known.or(twin.filter(is_one_object))
                }
                Base::Captured(variable) if self.code.only_value(function.file.with(variable)).is_some() => {
                    let is_passed_on = value.only_node().is_some_and(|node| self.nodes[node].base == *base);
                    let known =
                        if is_passed_on { self.in_context(*base) } else { self.read(value, Key::CONTENT).known };
                    Some(known).filter(|known| known.is_constant() || matches!(known, Known::Function(_)))
                }
                _ => None,
            };
            context.extend(known.map(|known| (*base, known)));
        }
        context
    }

    fn decides(&self, function: FunctionRef, parameter: u32, known: Known<'a>) -> bool {
        let decisive = || self.knowledge.decisive[function.file][function.id].get_or_init(|| self.decisive(function));
        let bits = match known {
            Known::Function(_) => return true,
            Known::Instance(_) => decisive().instances,
            _ if known.is_constant() => decisive().constants,
            _ => return false,
        };
        bits.checked_shr(parameter).is_some_and(|bits| bits & 1 == 1)
    }

    fn decisive(&self, function: FunctionRef) -> Decisive {
        let (body, mut decisive) = (&self.code.program[function], Decisive::default());
        let mut decides = |value| decisive.constants |= parameter_bit(body, value);
        for instruction in body.instructions.rows() {
            match instruction.op {
                Op::ReadElement { key, .. }
                | Op::WriteElement { key, .. }
                | Op::Unary { operator: Unary::Not, value: key } => decides(key),
                Op::Binary {
                    operator:
                        Binary::Equal
                        | Binary::NotEqual
                        | Binary::Less
                        | Binary::LessOrEqual
                        | Binary::Greater
                        | Binary::GreaterOrEqual,
                    left,
                    right,
                } => {
                    [(left, right), (right, left)]
                        .into_iter()
                        .filter(|it| matches!(body.op(it.1), Op::Constant(_)))
                        .for_each(|it| decides(it.0));
                }
                _ => {}
            }
        }
        for block in body.blocks.rows() {
            if let Exit::Branch { condition, .. } = block.exit {
                decides(condition);
            }
        }
        for found in &self.knowledge.matches[function] {
            let moves = self.code.rules[found.rule].propagator().into_iter().flat_map(|model| model.moves.iter());
            for selector in moves.flat_map(|it| it.from.selectors.iter().chain(&it.to.selectors)) {
                if let Selector::KeyedBy(index) = *selector
                    && let Some(key) = Operands::of(body, found.at).arguments.get(index as usize)
                {
                    decides(key.value);
                }
            }
        }
        for link in self.code.links[function].calls.iter().filter(|link| self.code.followed(link).nth(1).is_some()) {
            if let Op::Call(call) = body.op(link.at) {
                decisive.instances |= body.calls[call].receiver.map_or(0, |receiver| parameter_bit(body, receiver));
            }
        }
        decisive
    }
}

fn parameter_bit(body: &Function, value: ValueId) -> u32 {
    let value = match body.op(uncopied(body, value)) {
        Op::Binary { operator: Binary::Either, left: value, .. } => value,
        _ => value,
    };
    let Op::Parameter(index) = body.op(uncopied(body, value)) else { return 0 };
    1u32.checked_shl(index).unwrap_or(0)
}
