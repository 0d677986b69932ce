//! Hands the matches to the search for entry points, and its handlers to the rules that pick them.

use rustc_hash::FxHashMap;

use super::names::{States, Use};
use super::{FileMatches, Hint, Hints, Matcher, Registration};
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::entry_points;
use crate::risk::rules::{RuleId, Sign, glob_matches};
use crate::risk::state::EntryPoint;

impl Matcher<'_> {
    /// Also returns the files that have new hints, and warnings.
    pub(super) fn entry_points(
        &self,
        files: &Table<FileId, FileMatches>,
        hints: &mut Table<FileId, Hints>,
    ) -> (Vec<EntryPoint>, Vec<FileId>, Vec<String>) {
        let rules = &self.code.rules.rules;
        let (entry_points, handled, warnings) = entry_points::find(self.code, files, &|class| self.base_signs(class));
        let (mut hinted, mut pickers) = (Vec::new(), FxHashMap::<RuleId, Vec<RuleId>>::default());
        for (finder, handler, call) in handled {
            let picks = |&id: &RuleId| {
                rules[id]
                    .selector()
                    .is_some_and(|it| it.handler_of.iter().any(|glob| glob_matches(glob, &rules[finder].id)))
            };
            for &rule in pickers.entry(finder).or_insert_with(|| rules.ids().filter(picks).collect()).iter() {
                let hint = Hint::HandedOver(handler.id, Registration { rule, confidence: 1.0, call });
                hinted.extend(hints[handler.file].add(hint).then_some(handler.file));
            }
        }
        hinted.sort_unstable();
        hinted.dedup();
        (entry_points, hinted, warnings)
    }

    fn base_signs(&self, class: ClassRef) -> Vec<(RuleId, Sign)> {
        let (links, mut names) = (&self.code.links[class], States::default());
        let bases = links.external_bases.iter().map(|&it| Meaning::External(it));
        bases.chain(links.ancestors.iter().map(|&it| Meaning::Class(it))).for_each(|it| self.add_names(it, &mut names));
        let applies = &self.dialects[self.code.program.files[class.file].language_id].applies;
        let signs = self.automaton.uses(&names).filter(|it| applies[it.0]).filter_map(|(rule, usage)| match usage {
            Use::Sign(sign) => Some((rule, sign)),
            _ => None,
        });
        signs.collect()
    }
}
