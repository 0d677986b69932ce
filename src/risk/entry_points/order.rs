//! Whether a route is added before or after middleware.

use super::Finder;
use super::graph::{Fork, Part, option_at};
use crate::ir::Op;
use crate::risk::code::Spot;
use crate::risk::limits::MAX_ROUTE_FORKS;
use crate::risk::rules::RouteOrder;

impl Finder<'_> {
    /// It goes by the innermost function that leads to both. Absent where there is none.
    pub(super) fn order(&self, route: &Part, middleware: &Part) -> Option<RouteOrder> {
        let others: Vec<Spot> = self.calls_leading_to(middleware).collect();
        let beside = |own: Spot| Some((own, others.iter().find(|it| it.function == own.function)?));
        let (own, other) = self.calls_leading_to(route).find_map(beside)?;
        (own != *other).then_some(if own.value > other.value { RouteOrder::Later } else { RouteOrder::Earlier })
    }

    /// From the call outwards, as far as there is one way. A callback counts as run where it is written.
    fn calls_leading_to(&self, part: &Part) -> impl Iterator<Item = Spot> {
        let outer = |inner: &Spot| {
            let function = inner.function;
            option_at(&part.context, Fork::CallerOf(function)).or_else(|| match self.lookups.callers_of(function) {
                [only] => Some(only.call),
                [] => {
                    let parent = function.file.with(self.code.program[function].parent?);
                    let body = &self.code.program[parent];
                    let made = body.instructions.iter().find(|it| it.1.op == Op::Closure(function.id))?.0;
                    let is_handed_over =
                        body.calls.rows().iter().flat_map(|it| body.arguments(it)).any(|it| it.value == made);
                    is_handed_over.then_some(Spot { function: parent, value: made })
                }
                _ => None,
            })
        };
        std::iter::successors(Some(part.call), outer).take(MAX_ROUTE_FORKS)
    }
}
