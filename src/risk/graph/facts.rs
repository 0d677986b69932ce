//! What a caller must know about a function before any data is followed.

use smallvec::SmallVec;

use super::{Cell, Input, Key, KeyMask, Known};
use crate::risk::limits::MAX_DEEP_ALIASES;
use crate::risk::marks::Marks;

/// The default says nothing, and changes nothing.
#[derive(Debug, Clone, Default)]
pub(in crate::risk) struct FunctionFacts<'a> {
    pub never_returns: bool,
    pub result: Known<'a>,
    pub result_kind: Kind,
    /// Every return gives the one alias as it is, as a getter or a builder's method does.
    pub is_result_exact: bool,
    /// Objects that were there before the call, and that the result may be.
    pub result_aliases: Vec<AccessPath>,
    /// The inputs that it may put data in.
    pub changes: Vec<(Input, ChangedKeys)>,
    /// The fields that it always replaces.
    pub overwrites: Vec<AccessPath>,
    /// Each field with an object that it may be made to hold.
    pub links: Vec<(AccessPath, AccessPath)>,
    pub proofs: Proofs,
}

impl FunctionFacts<'_> {
    /// Callers search the lists.
    pub(in crate::risk) fn sort(&mut self) {
        fn sort<T: Ord>(items: &mut Vec<T>) {
            items.sort_unstable();
            items.dedup();
        }
        sort(&mut self.result_aliases);
        sort(&mut self.overwrites);
        sort(&mut self.links);
        if self.result_aliases.len() > MAX_DEEP_ALIASES {
            self.result_aliases.retain(|alias| alias.keys.len() <= 1);
        }
        if self.links.len() > MAX_DEEP_ALIASES {
            self.links.retain(|(field, held)| field.keys.len() == 1 && held.keys.is_empty());
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::risk) enum Kind {
    #[default]
    Unknown,
    List,
    Map,
    Generator,
    /// A place for pointers to share, which holds text or a number.
    Scalar,
}

/// Where in an object data may have been put.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::risk) struct ChangedKeys {
    pub all: KeyMask,
    /// Those whose objects were changed in place, as opposed to replaced.
    pub in_place: KeyMask,
}

impl ChangedKeys {
    pub(in crate::risk) const ALL: Self = Self { all: KeyMask::ALL, in_place: KeyMask::ALL };

    pub(in crate::risk) fn union(self, other: Self) -> Self {
        Self { all: self.all | other.all, in_place: self.in_place | other.in_place }
    }
}

/// An object that was there before the function ran.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::risk) struct AccessPath {
    pub base: Base,
    pub keys: SmallVec<[Key; 2]>,
}

impl AccessPath {
    pub(in crate::risk) fn is(&self, input: Input) -> bool {
        self.base == Base::Input(input) && self.keys.is_empty()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::risk) enum Base {
    Input(Input),
    Shared(Cell),
}

/// What each outcome of a call shows about its inputs. An outcome that cannot happen has no list.
#[derive(Debug, Clone, Default)]
pub(in crate::risk) struct Proofs {
    pub if_true: Option<Vec<Proof>>,
    pub if_false: Option<Vec<Proof>>,
    pub on_return: Option<Vec<Proof>>,
    /// The inputs that any result but a null shows, each with what a check of the result counts for.
    pub viewed: Option<Vec<Proof>>,
    /// They hold only once the result has been awaited.
    pub is_deferred: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(in crate::risk) struct Proof {
    pub subject: AccessPath,
    pub marks: Marks,
    /// What the subject was compared with. The proof fails if any of it is tainted.
    pub references: Vec<AccessPath>,
}

impl Proofs {
    pub(in crate::risk) fn map(&self, map: impl Fn(&Proof) -> Option<Proof>) -> Self {
        let side = |side: &Option<Vec<Proof>>| side.as_ref().map(|proofs| proofs.iter().filter_map(&map).collect());
        Self {
            if_true: side(&self.if_true),
            if_false: side(&self.if_false),
            on_return: side(&self.on_return),
            viewed: side(&self.viewed),
            is_deferred: self.is_deferred,
        }
    }

    /// Keeps what holds whichever of two ways the outcome came about.
    pub(in crate::risk) fn meet(&mut self, other: Self) {
        meet(&mut self.if_true, other.if_true);
        meet(&mut self.if_false, other.if_false);
        meet(&mut self.on_return, other.on_return);
        meet(&mut self.viewed, other.viewed);
        self.is_deferred |= other.is_deferred;
    }
}

fn meet(own: &mut Option<Vec<Proof>>, other: Option<Vec<Proof>>) {
    let Some(other) = other else { return };
    let Some(earlier) = own.take() else { return *own = Some(other) };
    let mut common = Vec::new();
    for (a, b) in earlier.iter().flat_map(|a| other.iter().filter(|b| b.subject == a.subject).map(move |b| (a, b))) {
        let mut both = Proof { marks: a.marks.meet(b.marks), ..a.clone() };
        both.references.extend(b.references.iter().filter(|it| !a.references.contains(it)).cloned());
        if both.marks != Marks::NONE && !common.contains(&both) {
            common.push(both);
        }
    }
    *own = Some(common);
}
