//! What a regular expression shows about the text that it matches, or does not.

use super::regex_syntax::{self, Atom, Characters, Choices, Item};
use super::{Facts, Position, backtracking};
use crate::risk::marks::Marks;
use crate::risk::rules::{RegexKind, Rules};

pub(in crate::risk) struct Regex {
    choices: Choices,
    /// `^` and `$` match at each line.
    is_multiline: bool,
    limits_backtracking: bool,
    /// A literal without `g` replaces only its first match.
    pub replaces_all: bool,
}

/// How much of the text a call matches a pattern with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::risk) enum Extent {
    Whole,
    Start,
    Anywhere,
}

impl Regex {
    /// Gives nothing for syntax that is not understood.
    pub(in crate::risk) fn plain(body: &str, is_multiline: bool) -> Option<Self> {
        let regex_syntax::Parsed { choices, is_multiline: has_flag, limits_backtracking } = regex_syntax::parse(body)?;
        Some(Self { choices, is_multiline: is_multiline || has_flag, limits_backtracking, replaces_all: true })
    }

    /// `/body/flags`.
    pub(in crate::risk) fn literal(text: &str) -> Option<Self> {
        let (body, flags) = text.strip_prefix('/')?.rsplit_once('/')?;
        Some(Self { replaces_all: flags.contains('g'), ..Self::plain(body, flags.contains('m'))? })
    }

    /// What is known of a text that matches.
    pub(in crate::risk) fn if_matched(&self, extent: Extent, rules: &Rules) -> Marks {
        let each = self.choices.iter().map(|items| {
            let starts = extent != Extent::Anywhere || self.is_anchored(items.first(), Atom::Start);
            let ends = extent == Extent::Whole || self.is_anchored(items.last(), Atom::End);
            let of_start = if starts { start_of(items) } else { Marks::NONE };
            of_start | Marks::from(end_of(items)).only_if(ends) | made_of(items, rules).only_if(starts && ends)
        });
        each.reduce(Marks::meet).unwrap_or_default()
    }

    /// What is known of the part of a text that it matches.
    pub(in crate::risk) fn of_match(&self, rules: &Rules) -> Marks {
        self.choices.iter().map(|items| made_of(items, rules)).reduce(Marks::meet).unwrap_or_default()
    }

    /// What is known of a text that does not match, or from which every match has been taken.
    pub(in crate::risk) fn if_not_matched(&self, extent: Extent, rules: &Rules) -> Marks {
        let (mut absent, mut facts) = (Characters::NONE, Facts::NONE);
        for items in alternatives(&self.choices).into_iter().filter(|_| extent != Extent::Whole) {
            let is_at_start = extent == Extent::Start || self.is_anchored(items.first(), Atom::Start);
            let items = items.strip_prefix(&[Item::once(Atom::Start)]).unwrap_or(items);
            let sets: Option<Vec<Characters>> = items.iter().map(Item::characters).collect();
            match (sets.as_deref(), is_at_start) {
                (Some(&[set]), false) if items[0].least <= 1 => absent = absent | set,
                (Some(&[set]), true) if items[0].least <= 1 => facts = facts | not_starting("", set),
                (Some(&[set]), false) if items[0].least == 2 => facts = facts | without_pair(set, set),
                (Some(&[first, second]), _) if items.iter().all(|item| item.least <= 1) => {
                    let pair = without_pair(first, second);
                    facts = facts | if is_at_start { pair & Facts::START } else { pair };
                }
                _ => {}
            }
        }
        Marks::from(facts) | confined_to(!absent, rules)
    }

    /// The characters that it matches one by one, if that is all that it does.
    pub(in crate::risk) fn single_characters(&self) -> Option<Characters> {
        alternatives(&self.choices).into_iter().map(single).reduce(|all, set| Some(all? | set?))?
    }

    /// What follows from every single character that it matches being gone.
    pub(in crate::risk) fn lacked(&self) -> Facts {
        let sets = alternatives(&self.choices).into_iter().filter_map(single);
        let all = sets.fold(Characters::NONE, |all, set| all | set);
        Facts::lacking_if(|character| all.contains(character))
    }

    /// Whether it is one such as `^/+`.
    pub(in crate::risk) fn trims_start(&self) -> bool {
        matches!(&self.choices[0][..], [Item { atom: Atom::Start, .. }, Item { repeats: true, .. }])
    }

    pub(in crate::risk) fn is(&self, kind: RegexKind) -> bool {
        let is_strict = || self.choices.iter().all(|items| alphabet(items, true).is_listed());
        let starts = || self.choices.iter().all(|items| self.is_anchored(items.first(), Atom::Start));
        let ends = || self.choices.iter().all(|items| self.is_anchored(items.last(), Atom::End));
        match kind {
            RegexKind::Strict => is_strict(),
            RegexKind::StrictToEnd => is_strict() && ends(),
            RegexKind::Anchored => is_strict() && starts() && ends(),
            RegexKind::Slow | RegexKind::SlowOnWhole => {
                !self.limits_backtracking && backtracking::is_slow(&self.choices, kind == RegexKind::SlowOnWhole)
            }
            RegexKind::Complement => {
                self.single_characters().is_some_and(|set| (!set).is_listed() && (!set).has_words())
            }
        }
    }

    fn is_anchored(&self, item: Option<&Item>, anchor: Atom) -> bool {
        match item.filter(|item| item.least > 0).map(|item| &item.atom) {
            Some(Atom::Group(choices)) => choices.iter().all(|items| {
                self.is_anchored(if anchor == Atom::Start { items.first() } else { items.last() }, anchor.clone())
            }),
            atom => !self.is_multiline && atom == Some(&anchor),
        }
    }
}

fn single(items: &[Item]) -> Option<Characters> {
    if let [item @ Item { least: ..=1, .. }] = items { item.characters() } else { None }
}

/// The choices, with those of a group that is a whole choice in its place.
fn alternatives(choices: &Choices) -> Vec<&[Item]> {
    let each = choices.iter().flat_map(|items| match &items[..] {
        [Item { atom: Atom::Group(inner), least: 1, .. }] => alternatives(inner),
        _ => vec![&items[..]],
    });
    each.collect()
}

/// The characters that the sender can choose. One that is spelled out, and not repeated, has a fixed place.
fn alphabet(items: &[Item], counts_fixed: bool) -> Characters {
    let each = items.iter().map(|item| match &item.atom {
        Atom::Set(set) if counts_fixed || item.repeats || set.only().is_none() => *set,
        Atom::Group(choices) => {
            let each = choices.iter().map(|items| alphabet(items, counts_fixed || item.repeats));
            each.fold(Characters::NONE, |all, set| all | set)
        }
        _ => Characters::NONE,
    });
    each.fold(Characters::NONE, |all, set| all | set)
}

fn made_of(items: &[Item], rules: &Rules) -> Marks {
    let (chosen, all) = (alphabet(items, false), alphabet(items, true));
    // Fixed punctuation among letters can still spell a host or a scheme.
    let in_url = if chosen.has_letters() { all & Characters::of(":/") } else { Characters::NONE };
    confined_to(chosen | in_url, rules)
}

fn confined_to(set: Characters, rules: &Rules) -> Marks {
    if set.is_listed() {
        rules.confined_to(|it| set.contains(it))
    } else {
        Facts::lacking_if(|it| !set.contains(it)).into()
    }
}

/// What the items at the start of a pattern show.
fn start_of(items: &[Item]) -> Marks {
    let items = items.strip_prefix(&[Item::once(Atom::Start)]).unwrap_or(items);
    let (mut prefix, mut rest) = (String::new(), items);
    while let [item, later @ ..] = rest
        && let Some(character) = item.characters().and_then(Characters::only).filter(|_| !item.repeats)
        // The `s` of `https?` changes nothing.
        && (item.least > 0 || character.is_ascii_alphabetic())
    {
        prefix.push(character);
        rest = later;
    }
    let excluded = match rest.first() {
        Some(Item { atom: Atom::NotFollowedBy(choices), .. }) => {
            let sets =
                choices.iter().filter_map(|items| if let [item] = &items[..] { item.characters() } else { None });
            sets.fold(Characters::NONE, |all, set| all | set)
        }
        Some(item) if item.least > 0 => item.characters().map_or(Characters::NONE, |set| !set),
        _ => Characters::NONE,
    };
    Marks::starting_with(Position::START.after(&prefix), &prefix) | not_starting(&prefix, excluded).into()
}

/// What the items at the end of a pattern show.
fn end_of(items: &[Item]) -> Facts {
    let items = items.strip_suffix(&[Item::once(Atom::End)]).unwrap_or(items);
    let fixed = |item: &Item| item.characters().and_then(Characters::only).filter(|_| item.least == 1 && !item.repeats);
    let mut suffix: Vec<char> = items.iter().rev().map_while(fixed).collect();
    // In `(\w+\.)*example\.com`, the dot is the group's last character.
    if let Some(Item { atom: Atom::Group(choices), .. }) = items.iter().rev().nth(suffix.len()) {
        let ends_label =
            |items: &Vec<Item>| items.last().is_some_and(|it| it.atom == Atom::Start || fixed(it) == Some('.'));
        suffix.extend(choices.iter().all(ends_label).then_some('.'));
    }
    Facts::ending_with(&suffix.into_iter().rev().collect::<String>())
}

fn not_starting(prefix: &str, next: Characters) -> Facts {
    let each = "/\\\t".chars().filter(|&it| next.contains(it));
    each.fold(Facts::NONE, |facts, it| facts | Facts::not_starting_with(&format!("{prefix}{it}")))
}

fn without_pair(first: Characters, second: Characters) -> Facts {
    let parent = if first.contains('.') && second.contains('.') { Facts::NO_PARENT } else { Facts::NONE };
    parent | if first.contains('/') { not_starting("/", second) } else { Facts::NONE }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is(text: &str, kind: RegexKind) -> bool {
        Regex::literal(text).is_some_and(|regex| regex.is(kind))
    }

    #[test]
    fn an_anchored_pattern_lists_its_characters_and_anchors_every_choice() {
        for text in [r"/^[a-z0-9-_]+$/i", r"/^\d{1,3}(\.\d+)*$/", "/^(a|b)$/", "/^a$|^b$/", r"/^[\w-.]+$/"] {
            assert!(is(text, RegexKind::Anchored), "{text}");
        }
        for text in
            ["/^.+$/", "/[a-z]+$/", "/^[a-z]+/", "/^a|b$/", "/^[a-z]+$/m", "/^[^;]+$/", "/^[ -~]+$/", r"/^\S+$/"]
        {
            assert!(!is(text, RegexKind::Anchored), "{text}");
        }
    }

    #[test]
    fn a_complement_matches_all_but_a_list_of_letters() {
        assert!(is("/[^a-z0-9]+/", RegexKind::Complement) && is(r"/\W/", RegexKind::Complement));
        assert!(!is("/[^;]/", RegexKind::Complement) && !is("/a[^a-z]/", RegexKind::Complement));
    }
}
