//! Finds the calls that may send an HTTP request. They are no matches, so that taint never sees them.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::names::{States, Use, Word};
use super::runtimes::Runtimes;
use super::{FileMatches, Matched, Matcher};
use crate::ir::*;
use crate::link::{Meaning, SiteKind};
use crate::risk::code::{Operands, Spot};
use crate::risk::rules::{Convention, RuleId, Sign};
use crate::risk::state::{EntryKind, EntryPoint};
use crate::vocabulary::TEMPLATE_FAMILY;

pub(in crate::risk) struct RequestCall {
    pub rule: RuleId,
    pub call: Spot,
    /// The rule matched by a method's name alone.
    pub is_guess: bool,
    /// It is product code that never runs in a browser, so most of what it requests is other people's.
    pub is_on_server: bool,
}

impl Matcher<'_> {
    /// In order of place. There are none where no route could serve one.
    pub(super) fn request_calls(
        &self,
        matches: &Table<FileId, FileMatches>,
        runtimes: &Table<FileId, Runtimes>,
        entry_points: &[EntryPoint],
    ) -> Vec<RequestCall> {
        let routes: FxHashSet<InFile<Span>> =
            entry_points.iter().filter(|it| it.kind == EntryKind::Http).map(|it| it.place).collect();
        if routes.is_empty() {
            return Vec::new();
        }
        let in_file = |file| self.request_calls_in(file, &matches[file], runtimes[file], &routes);
        self.code.file_ids().flat_map_iter(in_file).collect()
    }

    fn request_calls_in(
        &self,
        file: FileId,
        matches: &FileMatches,
        runtimes: Runtimes,
        routes: &FxHashSet<InFile<Span>>,
    ) -> Vec<RequestCall> {
        let (code, source, mut found) = (self.code, &self.code.program.files[file], Vec::new());
        let may_browse = [SCRIPT_FAMILY, TEMPLATE_FAMILY].contains(&source.family) && runtimes.may_be_browser();
        let is_on_server = !source.is_test && !may_browse;
        let decorators: FxHashSet<Spot> =
            source.facts.decorations.iter().map(|it| code.decorator_call(file, it)).collect();
        for (id, body) in source.facts.functions.iter() {
            let function = file.with(id);
            let language = if source.facts.is_page_script(id) { SCRIPT_FAMILY } else { source.language_id };
            let registers = |at: ValueId| {
                let later = &matches[id][matches[id].partition_point(|it| it.at < at)..];
                later.iter().take_while(|it| it.at == at).any(|it| {
                    it.part == Matched::Instruction
                        && code.rules[it.rule].convention().is_some_and(Convention::is_about_entry_points)
                        && (it.confidence >= 1.0 || routes.contains(&file.with(it.span)))
                })
            };
            for link in code.links[function].calls.iter().filter(|_| !code.links[function].is_unused) {
                let (SiteKind::Written(CallKind::Call | CallKind::New), Op::Call(written)) =
                    (link.kind, body.op(link.at))
                else {
                    continue;
                };
                let call = Spot { function, value: link.at };
                let names = self.callee_names(call.with(body.calls[written].callee));
                let hits = self.automaton.hits(&names, Use::Sign(Sign::Request));
                let hits = hits.filter(|hit| self.dialects[language].applies[hit.rule]);
                let best = hits.map(|hit| (hit.is_loose && code.rules[hit.rule].is_built_in, hit.rule)).min();
                if let Some((is_guess, rule)) = best
                    && !decorators.contains(&call)
                    && !(is_guess && (registers(link.at) || self.is_handed_function(call)))
                {
                    found.push(RequestCall { rule, call, is_guess, is_on_server });
                }
            }
        }
        found
    }

    fn callee_names(&self, callee: Spot) -> States {
        let linked = |spot: Spot| {
            let mut names = States::default();
            self.code.links[spot.function].meanings(spot.value).for_each(|it| self.add_names(it, &mut names));
            names
        };
        let mut names = linked(callee);
        if let Op::ReadField { object, name } = self.code.op(callee) {
            let member = Word::Member(&self.code.names(callee.function.file)[name]);
            names.add_all(&self.automaton.step(&linked(callee.with(object)), member));
        }
        names
    }

    /// After its path, as a router or a test's mock server is.
    fn is_handed_function(&self, call: Spot) -> bool {
        let (links, body) = (&self.code.links[call.function], &self.code.program[call.function]);
        let is_function = |it: &Argument| links.meanings(it.value).any(|it| matches!(it, Meaning::Function(_)));
        Operands::of(body, call.value).arguments.iter().skip(1).any(is_function)
    }
}
