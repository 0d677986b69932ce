//! What an edge makes known about tainted data, and whether the data does harm at a sink.

use super::*;
use crate::risk::rules::{Accepts, Sink};
use crate::risk::text::{self, Facts};

impl Solver<'_, '_> {
    /// Gives nothing if the data is no longer worth following.
    pub(super) fn crossed(&mut self, data: Data, edge: &Edge) -> Option<Data> {
        // What is taken from an error, or made of it, may end up in one of another class.
        let is_same_value = matches!(edge.step, Step::Copy | Step::IfTainted(_));
        let error = if is_same_value { Marks::NONE } else { Facts::BUILT_IN_ERROR.into() };
        let data = self.with_marks(data, self.solution.shapes[data.shape].marks.without(error));
        let data = self.marked(data, edge.marks)?;
        let Some(edit) = edge.edit else { return Some(data) };
        let (rules, marks) = (self.library.code.rules, self.solution.shapes[data.shape].marks);
        Some(self.with_marks(data, edit.apply(marks, |syntax| rules.with_syntax(syntax))))
    }

    pub(super) fn marked(&mut self, data: Data, marks: Marks) -> Option<Data> {
        if marks == Marks::NONE {
            return Some(data);
        }
        let policy = self.library.policy;
        let marks = policy.then(self.solution.shapes[data.shape].marks, marks).without(Marks::UNDOING);
        policy.follows(marks).then(|| self.with_marks(data, marks))
    }

    fn with_marks(&mut self, data: Data, marks: Marks) -> Data {
        let shape = self.solution.shapes[data.shape];
        if marks == shape.marks { data } else { Data { shape: self.shape(Shape { marks, ..shape }), ..data } }
    }

    /// Whether a sender who has this data compared with other data can make the comparison hold.
    pub(super) fn spoils_comparison(&self, data: Data) -> bool {
        let marks = self.solution.shapes[data.shape].marks;
        !marks.contains(Marks::ALL_CLEARED) && !marks.facts().contains(Facts::CHOSEN_PATH)
    }

    pub(super) fn hit(&mut self, from: FactId, unit: &Unit<'_>, edge: u32, data: Data) {
        let hit = self.arrival(unit, edge, data).map(|(sink, verdict)| Hit { from, edge, sink, verdict });
        self.solution.hits.extend(hit);
    }

    /// The sink that an edge leads to, if the data counts there.
    pub(super) fn arrival(&self, unit: &Unit<'_>, edge: u32, data: Data) -> Option<(MatchRef, Verdict)> {
        let (Target::Sink(number), Some(function)) = (unit.graph().edges[edge as usize].to, unit.function()) else {
            unreachable!("the edge leads to one of a function's sinks")
        };
        if self.library.matches.keeps_out(function.file, self.solution.shapes[data.shape].harmless) {
            return None;
        }
        let rule = self.library.code.rules[self.library.matches[function][number as usize].rule].sink();
        Some(((function, number), self.verdict(rule.filter(|_| !self.is_buried(data))?, data)?))
    }

    fn verdict(&self, sink: &Sink, data: Data) -> Option<Verdict> {
        let (policy, Shape { marks, harmless, certainty, .. }) =
            (self.library.policy, self.solution.shapes[data.shape]);
        let is_sanitized = marks.contains(Marks::cleared(sink.category))
            || text::is_safe(marks.facts(), sink, &self.library.code.rules.categories[sink.category]);
        let is_harmless = harmless.contains(Marks::cleared(sink.category))
            || (sink.accepts == Accepts::Start && marks.contains(Marks::AFTER_HOST))
            || (sink.accepts == Accepts::String && certainty == Certainty::Inferred)
            || (sink.accepts == Accepts::Object && marks.contains(Marks::TEXT));
        (self.is_seen_by(sink, data) && (!is_sanitized || policy.weakens) && (!is_harmless || policy.explains))
            .then_some(Verdict { is_sanitized, is_harmless })
    }
}
