//! Where in a value data must lie to get to a sink, and what an edge makes of that going backwards.

use smallvec::{SmallVec, smallvec};

use super::*;

/// Data at the end of `keys`, or in a value on the way there that is tainted as a whole.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Demand {
    keys: SmallVec<[Key; 3]>,
    below: Below,
    /// The last key must have been written by name, as a column of a table that is not known must.
    is_named: bool,
    /// It is on its way into shared state, which takes no [inferred](Certainty::Inferred) data.
    is_shared: bool,
}

/// How much further down the data may lie. Each allows more than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Below {
    Nothing,
    Elements,
    Visible,
    /// The keys from here on were too many to keep.
    Anything,
}

impl Below {
    fn allows(self, key: Key) -> bool {
        match self {
            Self::Nothing => false,
            Self::Elements => key.is_element(),
            Self::Visible => !key.is_hidden(),
            Self::Anything => true,
        }
    }
}

impl Demand {
    pub(super) fn new(below: Below) -> Self {
        Self { keys: SmallVec::new(), below, is_named: false, is_shared: false }
    }

    pub(super) fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// Whether data under further keys may meet it.
    pub(super) fn is_open(&self) -> bool {
        self.below != Below::Nothing
    }

    /// Those of the held data that may meet it.
    pub(super) fn first_keys(&self) -> KeyMask {
        match (self.keys.first(), self.below) {
            (Some(&Key::UNNAMED), _) | (None, Below::Elements) => KeyMask::ELEMENTS,
            (Some(&key), _) => KeyMask::read_by(key),
            (None, Below::Nothing) => KeyMask::NONE,
            (None, _) => KeyMask::ALL,
        }
    }

    pub(super) fn shared(&self, cell: Cell) -> Self {
        Self { is_shared: !matches!(cell, Cell::Table(..)), ..self.clone() }
    }

    fn of(&self, keys: &[Key], below: Below) -> Self {
        Self { keys: keys.into(), below, is_named: false, is_shared: self.is_shared }
    }

    /// The same with other keys before its last.
    fn at(&self, keys: &[Key]) -> Self {
        Self { is_named: self.is_named && !keys.is_empty(), ..self.of(keys, self.below) }
    }

    pub(super) fn cut_to(self, most_keys: usize) -> Self {
        if self.keys.len() > most_keys { self.of(&self.keys[..most_keys], Below::Anything) } else { self }
    }

    fn takes_whole(&self) -> bool {
        !self.is_named && !self.keys.iter().any(|key| key.is_hidden())
    }

    fn takes_held(&self) -> bool {
        !self.keys.is_empty() || self.below != Below::Nothing
    }

    /// What the step must be given.
    pub(super) fn before(&self, step: Step, graph: Option<&FlowGraph<'_>>) -> SmallVec<[Self; 3]> {
        let computed_from = |below| self.takes_whole().then(|| self.of(&[], below));
        let first = self.keys.first().copied();
        match step {
            Step::Copy | Step::IfTainted(_) => smallvec![self.clone()],
            Step::Held | Step::Spread => self.takes_held().then(|| self.clone()).into_iter().collect(),
            Step::Without(_) | Step::Only(_) => {
                let is_left_out = |key| graph.is_some_and(|it| !it.keeps(step, key));
                // Data under a key that is not known is not left out.
                let mut keys = self.keys.clone();
                match first.filter(|&key| is_left_out(key) && !key.is_wildcard()) {
                    Some(key) if key.is_hidden() || matches!(step, Step::Only(_)) => SmallVec::new(),
                    Some(_) => {
                        keys[0] = Key::UNNAMED;
                        smallvec![self.at(&keys)]
                    }
                    None => smallvec![self.clone()],
                }
            }
            Step::Load(key) => {
                let keys: SmallVec<[Key; 8]> = [key].into_iter().chain(self.keys.iter().copied()).collect();
                smallvec![self.at(&keys)]
            }
            Step::Store(key) => match first {
                Some(first) if reads(first, key) => smallvec![self.at(&self.keys[1..])],
                None if self.below.allows(key) => smallvec![self.clone()],
                _ => SmallVec::new(),
            },
            Step::Derive(Extent::Own) => computed_from(Below::Nothing).into_iter().collect(),
            Step::Derive(Extent::Elements) => {
                let stays =
                    first.map_or(self.below > Below::Elements, |key| reads(key, Key::ELEMENT) || key.is_element());
                computed_from(Below::Elements).into_iter().chain(stays.then(|| self.clone())).collect()
            }
            // Its result may keep the names that it was given.
            Step::Derive(Extent::Opaque) if self.is_named => self.of(&self.keys, self.below).before(step, graph),
            Step::Derive(Extent::Opaque | Extent::Deep) => {
                computed_from(if self.is_shared { Below::Elements } else { Below::Visible }).into_iter().collect()
            }
            Step::Record { has_table } => match first.filter(|key| key.is_name()) {
                Some(field) => {
                    let any_field = has_table.then(|| self.of(&[], Below::Elements));
                    let named = [&[field][..], &[Key::ELEMENT, field], &[Key::ELEMENT, Key::ELEMENT, field]];
                    named
                        .into_iter()
                        .map(|keys| Self { is_named: !has_table, ..self.of(keys, Below::Visible) })
                        .chain(any_field)
                        .collect()
                }
                None => smallvec![self.of(&[], Below::Visible)],
            },
        }
    }

    /// What is left of it where a value is tainted whole or not at all.
    pub(super) fn for_whole(&self) -> Option<Self> {
        self.takes_whole().then(|| self.of(&[], Below::Nothing))
    }

    pub(super) fn is_met_by(&self, mut keys: impl Iterator<Item = Key>, shape: Shape) -> bool {
        if self.is_shared && shape.certainty == Certainty::Inferred {
            return false;
        }
        for (index, &wanted) in self.keys.iter().enumerate() {
            match keys.next() {
                Some(key) if key.is_fold() => return true,
                Some(key) if self.is_named && index + 1 == self.keys.len() && key != wanted && wanted.is_name() => {
                    return false;
                }
                Some(key) if reads(wanted, key) => {}
                Some(_) => return false,
                None if self.is_named && shape.wrapped.is_none() => return false,
                None => return !self.keys[index..].iter().any(|key| key.is_hidden()),
            }
        }
        keys.all(|key| self.below.allows(key))
    }
}

fn reads(wanted: Key, stored: Key) -> bool {
    if wanted == Key::UNNAMED { stored.is_wildcard() } else { wanted.overlaps(stored) }
}
