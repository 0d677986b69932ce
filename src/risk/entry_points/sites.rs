//! The places where a rule about entry points, routers or mounts has matched.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Finder;
use super::graph::Made;
use crate::ir::*;
use crate::risk::code::{Code, Spot};
use crate::risk::matching::{FileMatches, Matched, written_as};
use crate::risk::rules::*;

pub(super) struct Site<'a, R> {
    pub id: RuleId,
    pub rule: &'a R,
    /// For a function that a selector picks, its first instruction.
    pub call: Spot,
    pub span: Span,
    /// The rule matched by a name alone.
    pub is_guess: bool,
}

#[derive(Default)]
pub(super) struct Sites<'a> {
    pub entries: Vec<Site<'a, EntryPointRule>>,
    pub routers: Vec<Site<'a, RouterRule>>,
    pub mounts: Vec<Site<'a, MountRule>>,
    pub matched: FxHashSet<Spot>,
    pub registering: FxHashSet<Spot>,
    /// The calls whose result is a router of its own, and not their receiver.
    pub making: FxHashSet<Spot>,
    /// What each decorator stands on, by the call that has its arguments.
    pub decorations: FxHashMap<Spot, Decoration>,
    pub callbacks: Callbacks,
}

/// The functions that a router's maker is handed, each with those calls.
#[derive(Default)]
pub(super) struct Callbacks {
    pub given_router: FxHashMap<(FunctionRef, u32), Vec<Spot>>,
    pub run_inside: FxHashMap<FunctionRef, Vec<(RuleId, Spot)>>,
    /// The rules that have any of the latter.
    pub running: Vec<RuleId>,
    /// The calls of both kinds.
    pub blocks: FxHashSet<Spot>,
}

pub(super) fn is_result(place: Option<&Place>) -> bool {
    place.is_some_and(|place| place.root == Root::Return)
}

impl<'a> Sites<'a> {
    pub(super) fn new(code: &Code<'a>, matches: &Table<FileId, FileMatches>) -> Self {
        let mut sites = Self::default();
        for (file, functions) in matches.iter().filter(|&(file, _)| !code.program.files[file].is_test) {
            let before = sites.matched.len();
            for (function, all) in functions.iter() {
                for found in all.iter().filter(|it| matches!(it.part, Matched::Instruction | Matched::Function)) {
                    let call = Spot { function: file.with(function), value: found.at };
                    let (id, span, is_guess) = (found.rule, found.span, found.confidence < 1.0);
                    let makes = match code.rules[id].convention() {
                        Some(Convention::EntryPoint(rule)) => {
                            sites.entries.push(Site { id, rule, call, span, is_guess });
                            sites.registering.insert(call);
                            is_result(rule.on.as_ref())
                        }
                        Some(Convention::Router(rule)) => {
                            sites.routers.push(Site { id, rule, call, span, is_guess });
                            rule.r#for.is_empty()
                                && rule.runs.is_none()
                                && rule.is.as_ref().is_none_or(|it| is_result(Some(it)))
                        }
                        Some(Convention::Mount(rule)) => {
                            sites.mounts.push(Site { id, rule, call, span, is_guess });
                            is_result(rule.on.as_ref())
                        }
                        _ => continue,
                    };
                    sites.matched.insert(call);
                    sites.making.extend(makes.then_some(call));
                }
            }
            if sites.matched.len() > before {
                let decorations = code.program.facts(file).decorations.iter();
                sites.decorations.extend(decorations.map(|it| (written_as(code, file, it), *it)));
            }
        }
        sites
    }

    /// The function or class that the call decorates. A parameter's decorator counts as its function's.
    pub(super) fn decorated_by(&self, call: Spot) -> Option<Made> {
        match self.decorations.get(&call)?.subject {
            Decorated::Function(id) | Decorated::Parameter(id, _) => Some(Made::Function(call.function.file.with(id))),
            Decorated::Class(id) => Some(Made::Class(call.function.file.with(id))),
            Decorated::Field(..) => None,
        }
    }
}

impl Finder<'_> {
    pub(super) fn callbacks(&self) -> Callbacks {
        let mut callbacks = Callbacks::default();
        for site in &self.sites.routers {
            let handed = |place: &Place| {
                let found = self.in_each_context(|walk| walk.handlers_at(std::slice::from_ref(place), site.call).0);
                found.into_iter().flatten().filter_map(Made::function)
            };
            let has_callback =
                site.rule.runs.is_some() || site.rule.is.as_ref().is_some_and(|it| it.callback.is_some());
            callbacks.blocks.extend(has_callback.then_some(site.call));
            if let Some(place @ Place { callback: Some(CallbackPart::Parameter(index)), .. }) = &site.rule.is {
                handed(place).for_each(|it| callbacks.given_router.entry((it, *index)).or_default().push(site.call));
            }
            for function in site.rule.runs.iter().flat_map(handed) {
                callbacks.run_inside.entry(function).or_default().push((site.id, site.call));
                callbacks.running.extend((!callbacks.running.contains(&site.id)).then_some(site.id));
            }
        }
        callbacks
    }
}
