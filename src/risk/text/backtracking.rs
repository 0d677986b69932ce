//! Whether a backtracking engine can take more than linear time to find that a text does not match.
//!
//! The pattern becomes an automaton with a state for each character that it reads. Time is exponential where two
//! different ways lead from a state back to itself on the same text, and quadratic where a repeated character comes
//! directly after another that it overlaps. Either matters only if the match can still fail there.
//!
//! What is not understood leads nowhere, so an assertion in a loop hides its ambiguity and reports none.

use super::regex_syntax::{Atom, Characters, Choices, Item};
use crate::risk::components::for_each_component;

/// A larger pattern is not judged: the search looks at pairs of states.
const MAX_STATES: usize = 300;
/// Copies that stand for a counted repetition.
const MAX_COPIES: u32 = 4;
/// A group that may come this often is as bad as one without a limit.
const MANY_TIMES: u32 = 16;

struct State {
    /// None, for an anchor or an assertion.
    reads: Characters,
    is_end: bool,
    is_assertion: bool,
    /// A state is listed once for each way to it.
    next: Vec<usize>,
}

/// The states by which a part of the pattern is entered and left.
#[derive(Default)]
struct Fragment {
    first: Vec<usize>,
    last: Vec<usize>,
    must_read: bool,
}

#[derive(Default)]
struct Automaton {
    states: Vec<State>,
}

/// `is_whole` if the call itself demands that the match reaches the end of the text.
pub(super) fn is_slow(choices: &Choices, is_whole: bool) -> bool {
    let mut automaton = Automaton::default();
    let Some(mut all) = automaton.choices(choices) else { return false };
    if is_whole && let Some(end) = automaton.atom(&Atom::End) {
        all = automaton.joined(all, end);
    }
    automaton.cut_where_sure_to_match(&all.last);
    automaton.has_overlapping_loops() || automaton.has_ambiguous_cycle()
}

impl Automaton {
    fn choices(&mut self, choices: &Choices) -> Option<Fragment> {
        let mut all = Fragment { must_read: true, ..Fragment::default() };
        for items in choices {
            let mut choice = Fragment::default();
            for item in items {
                let next = self.item(item)?;
                choice = self.joined(choice, next);
            }
            all.first.extend(choice.first);
            all.last.extend(choice.last);
            all.must_read &= choice.must_read;
        }
        Some(all)
    }

    fn item(&mut self, item: &Item) -> Option<Fragment> {
        let loops = item.most == u32::MAX || (item.most >= MANY_TIMES && matches!(item.atom, Atom::Group(_)));
        let needed = item.least.min(MAX_COPIES);
        let copies = if loops { needed.max(1) } else { needed + u32::from(item.most > item.least) };
        let mut all = Fragment::default();
        for number in 1..=copies {
            let mut copy = self.atom(&item.atom)?;
            if loops && number == copies {
                self.connect(&copy.last, &copy.first);
            }
            copy.must_read &= number <= needed;
            all = self.joined(all, copy);
        }
        Some(all)
    }

    fn atom(&mut self, atom: &Atom) -> Option<Fragment> {
        let reads = match atom {
            Atom::Group(choices) => return self.choices(choices),
            Atom::Set(set) => *set,
            _ => Characters::NONE,
        };
        let (state, is_assertion) = (self.states.len(), matches!(atom, Atom::Assertion | Atom::NotFollowedBy(_)));
        self.states.push(State { reads, is_end: *atom == Atom::End, is_assertion, next: Vec::new() });
        (state < MAX_STATES).then(|| Fragment { first: vec![state], last: vec![state], must_read: true })
    }

    fn connect(&mut self, from: &[usize], to: &[usize]) {
        from.iter().for_each(|&state| self.states[state].next.extend(to));
    }

    fn joined(&mut self, mut before: Fragment, mut after: Fragment) -> Fragment {
        self.connect(&before.last, &after.first);
        if !before.must_read {
            before.first.extend(&after.first);
        }
        if !after.must_read {
            after.last.extend(&before.last);
        }
        Fragment { first: before.first, last: after.last, must_read: before.must_read || after.must_read }
    }

    /// An engine that has got to such a state tries no other way.
    fn cut_where_sure_to_match(&mut self, last: &[usize]) {
        let states = &self.states;
        let leads_to = |state: usize, test: &dyn Fn(usize) -> bool| states[state].next.iter().any(|&next| test(next));
        let takes_the_rest = |state: usize| {
            states[state].reads == !Characters::NONE
                && self.repeats(state)
                && leads_to(state, &|next| states[next].is_end && last.contains(&next))
        };
        let ends_well = |next: usize| takes_the_rest(next) || (states[next].is_assertion && last.contains(&next));
        let sure: Vec<usize> = (0..states.len()).filter(|it| last.contains(it) || leads_to(*it, &ends_well)).collect();
        sure.into_iter().for_each(|state| self.states[state].reads = Characters::NONE);
        // The parser has `.` read line breaks too, and mostly it does not.
        for state in self.states.iter_mut().filter(|state| state.reads == !Characters::NONE) {
            state.reads = !Characters::of("\r\n");
        }
    }

    fn repeats(&self, state: usize) -> bool {
        self.states[state].next.contains(&state)
    }

    fn overlap(&self, a: usize, b: usize) -> bool {
        self.states[a].reads & self.states[b].reads != Characters::NONE
    }

    fn has_overlapping_loops(&self) -> bool {
        (0..self.states.len()).filter(|&state| self.repeats(state)).any(|state| {
            self.states[state].next.iter().any(|&next| next != state && self.repeats(next) && self.overlap(state, next))
        })
    }

    /// Follows two ways at once, as a pair of states. They must part, and meet again where they started.
    fn has_ambiguous_cycle(&self) -> bool {
        let (count, mut is_ambiguous) = (self.states.len(), false);
        let successors = |(a, b): (usize, usize)| {
            let pairs = self.states[a].next.iter().flat_map(move |&a| self.states[b].next.iter().map(move |&b| (a, b)));
            pairs.filter(|&(a, b)| self.overlap(a, b))
        };
        let starts = (0..count).map(|state| (state, state)).filter(|&(a, b)| self.overlap(a, b));
        for_each_component(
            count * count,
            |(a, b)| a * count + b,
            starts,
            successors,
            |members| {
                let has_two_ways = |&(state, _): &(usize, usize)| {
                    let next = &self.states[state].next;
                    next.iter()
                        .enumerate()
                        .any(|(index, to)| next[..index].contains(to) && members.contains(&(*to, *to)))
                };
                is_ambiguous |= members.iter().any(|(a, b)| a == b)
                    && (members.iter().any(|(a, b)| a != b) || members.iter().any(has_two_ways));
            },
        );
        is_ambiguous
    }
}

#[cfg(test)]
mod tests {
    use crate::risk::rules::RegexKind;
    use crate::risk::text::Regex;

    fn is(pattern: &str, kind: RegexKind) -> bool {
        Regex::plain(pattern, false).unwrap().is(kind)
    }

    #[test]
    fn ambiguous_loops_are_slow_where_the_match_can_still_fail() {
        let exponential =
            [r"^(\w+)+$", r"^(\w+\s?)*$", r"(a|aa)+b", r#""(\\.|[^"])*""#, r"^(\d{1,3})+$", r"(\s*,\s*)*;"];
        for pattern in exponential.into_iter().chain([r"^[1-9]+[0-9]*$", r"\d+\.?\d*px"]) {
            assert!(is(pattern, RegexKind::Slow), "{pattern}");
        }
    }

    #[test]
    fn others_are_not() {
        let unambiguous = [r"^\w+(\.\w+)*$", r"^(\d{2})+$", r#""(\\.|[^"\\])*""#, r"(.*\n)+x", r"^(\d{1,3}\.){3}\d+$"];
        for pattern in unambiguous.into_iter().chain([r"(a+)+", r"^\s*(.*)$", r"^(\w++)+$", r"^(?>\w+)+$"]) {
            assert!(!is(pattern, RegexKind::Slow), "{pattern}");
        }
    }

    #[test]
    fn a_call_that_matches_all_of_the_text_can_fail_at_its_end() {
        assert!(is("(a+)+", RegexKind::SlowOnWhole) && !is("(a+)+.*", RegexKind::SlowOnWhole));
    }
}
