//! Keeps sets short without losing a value.
//!
//! A helper that a thousand callers use would make every instruction behind it work on a thousand
//! values, again for each new one. So past a quota a set *shows* one [`Value::Folded`] in their place,
//! and keeps them *behind* it. That is passed on like any value, and stays the same however much is
//! added behind it. [`super::unfolding`] gives the values back.
//!
//! A quota applies to all that a round brings at once, and what is shown is sorted by names from the
//! source. So the order in which values arrive plays no part.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cells::CellId;
use super::environment::Environment;
use super::limits::{MAX_SHOWN_FIRM, MAX_SHOWN_FLOWED, MAX_SHOWN_NAMED, MAX_SHOWN_NAMES};
use super::symbol::Symbol;
use super::value::{Held, Input, Site, Value};
use super::world::{Module, World};
use crate::ir::*;

/// The set that a fold belongs to: an instruction's or a cell's. As an enum it would make every value larger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Fold(Site);

impl Fold {
    const NO_FILE: FileId = FileId(u32::MAX);

    pub(super) fn of_instruction(site: Site) -> Self {
        Self(site)
    }

    pub(super) fn of_cell(cell: CellId) -> Self {
        Self(Site { function: Self::NO_FILE.with(FunctionId::TOP_LEVEL), at: ValueId(cell.0) })
    }

    pub(super) fn instruction_or_cell(self) -> Result<Site, CellId> {
        if self.0.function.file == Self::NO_FILE { Err(CellId(self.0.at.0)) } else { Ok(self.0) }
    }
}

/// The kinds of value that are counted together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Quota {
    Flowed,
    Firm,
    Named,
    Outside,
}

impl Quota {
    /// None applies to constants and placeholders, which have no fields and seldom leave their function.
    fn of(held: Held) -> Option<Self> {
        match held.value {
            Value::Input(..) | Value::Text(_) | Value::Integer(_) | Value::Super(_) | Value::Hole(_) => None,
            Value::External(_) | Value::Folded(_, Self::Outside) => Some(Self::Outside),
            _ if held.has_flowed => Some(Self::Flowed),
            Value::Function { environment: Environment::EMPTY, .. } | Value::Class(_) | Value::Module(_) => {
                Some(Self::Named)
            }
            _ => Some(Self::Firm),
        }
    }

    fn size(self) -> usize {
        match self {
            Self::Flowed => MAX_SHOWN_FLOWED,
            Self::Firm => MAX_SHOWN_FIRM,
            Self::Named => MAX_SHOWN_NAMED,
            Self::Outside => MAX_SHOWN_NAMES,
        }
    }
}

#[derive(Default)]
pub(super) struct Grown {
    pub shown: SmallVec<[Held; 2]>,
    /// To be added behind the fold.
    pub folded: Vec<Held>,
}

/// Up to this many values on either side, comparing them is faster than hashing.
const FEW: usize = 8;

/// Adds `news` to the set that shows `known`. One that has no fold shows all.
pub(super) fn grow(world: &World<'_>, fold: Option<Fold>, known: &[Held], news: &[Held]) -> Grown {
    let mut grown = Grown { shown: SmallVec::from_slice(known), folded: Vec::new() };
    let mut applicants: [Applicants; 4] = Default::default();
    let positions: Option<FxHashMap<Value, usize>> =
        (known.len().min(news.len()) > FEW).then(|| known.iter().map(|held| held.value).zip(0..).collect());
    for &held in news {
        let position = match &positions {
            Some(positions) => positions.get(&held.value).copied(),
            None => known.iter().position(|it| it.value == held.value),
        };
        match (position, Quota::of(held)) {
            (Some(position), _) => grown.shown[position] = known[position].confirmed_by(held),
            (None, Some(quota)) => applicants[quota as usize].push(held),
            (None, None) => grown.shown.push(held),
        }
    }
    for (quota, applicants) in [Quota::Flowed, Quota::Firm, Quota::Named, Quota::Outside].into_iter().zip(applicants) {
        match fold {
            Some(fold) if !applicants.is_empty() => grown.admit(world, fold, quota, applicants),
            _ => grown.shown.extend(applicants),
        }
    }
    if grown.shown.len() > 1 && *grown.shown != *known {
        grown.shown.sort_by_cached_key(|held| (held.has_flowed, sort_key(world, held.value)));
    }
    grown
}

type Applicants = SmallVec<[Held; 4]>;

impl Grown {
    fn admit(&mut self, world: &World<'_>, fold: Fold, quota: Quota, applicants: Applicants) {
        let is_own = |held: &Held| matches!(held.value, Value::Folded(it, _) if it == fold);
        let is_counted = |held: &Held| Quota::of(*held) == Some(quota) && !is_own(held);
        let marker = Value::Folded(fold, quota).firm().flowed_if(true);
        let was_full = self.shown.contains(&marker);
        let taken = if was_full { quota.size() } else { self.shown.iter().filter(|held| is_counted(held)).count() };
        let room = quota.size().saturating_sub(taken);
        if applicants.len() <= room {
            return self.shown.extend(applicants);
        }
        match quota {
            Quota::Outside => self.show_shortest(world, room, applicants),
            Quota::Firm | Quota::Named => self.folded.extend(applicants),
            // A few callers' values out of many would cost work and prove nothing.
            Quota::Flowed => {
                self.folded.extend(self.shown.iter().copied().filter(is_counted).chain(applicants));
                self.shown.retain(|held| !is_counted(held));
            }
        }
        self.shown.extend((!was_full).then_some(marker));
    }

    /// Shows all the names of one length or none of them, so that none is preferred to its like.
    fn show_shortest(&mut self, world: &World<'_>, room: usize, mut names: Applicants) {
        let rank = |held: &Held| (held.is_fold(), held.derivations.are_many(), sort_key(world, held.value).0);
        let mut shown = 0;
        if room > 0 {
            names.sort_by_key(rank);
            let first_left_out = rank(&names[room]);
            shown = names.partition_point(|held| rank(held) < first_left_out);
        }
        self.shown.extend_from_slice(&names[..shown]);
        self.folded.extend_from_slice(&names[shown..]);
    }
}

/// What is kept of a value behind a fold. Type arguments and derived names would make such sets endless.
pub(super) fn coarsened(mut held: Held) -> Option<Held> {
    held.value.environment_mut().into_iter().for_each(|environment| *environment = Environment::EMPTY);
    (!held.derivations.are_many()).then_some(held.flowed_if(true))
}

/// Numbers of files only part namesakes.
type SortKey = (u8, Symbol, [u32; 4]);

fn sort_key(world: &World<'_>, value: Value) -> SortKey {
    let of_function = |kind, function: FunctionRef, [a, b]: [u32; 2]| {
        (kind, world.symbol_of(function.file.with(world[function].definition)), [function.file.0, function.id.0, a, b])
    };
    let of_class = |kind, class: ClassRef, detail| {
        let name = world[class].definition.map_or(Symbol::ALL, |it| world.symbol_of(class.file.with(it)));
        (kind, name, [class.file.0, class.id.0, detail, 0])
    };
    let unnamed = |kind, [a, b]: [u32; 2]| (kind, Symbol::ALL, [a, b, 0, 0]);
    match value {
        Value::Instance { class, is_exact, .. } => of_class(0, class, is_exact.into()),
        Value::Folded(..) => unnamed(u8::MAX, [0, 0]),
        Value::Structural { ty, .. } => unnamed(1, [ty.file.0, ty.id.0]),
        Value::Class(class) => of_class(2, class, 0),
        Value::Function { function, binding, .. } => {
            let flags = u32::from(binding.receiver_is_first_argument) | u32::from(binding.arguments_are_packed) << 1;
            of_function(3, function, [binding.filled_parameters.into(), flags])
        }
        Value::Constructed(function) => of_function(4, function, [0, 0]),
        Value::Object(site, shape) => of_function(5, site.function, [site.at.0, shape as u32]),
        Value::Super(class) => of_class(6, class, 0),
        Value::Input(function, input) => match input {
            Input::Parameter(index) => of_function(7, function, [0, index.into()]),
            Input::ResultOfParameter(index) => of_function(7, function, [1, index.into()]),
            Input::Receiver => of_function(7, function, [2, 0]),
            Input::SiblingOfReceiver => of_function(7, function, [3, 0]),
        },
        Value::Text(text) => (8, world.key(text).symbol, [text.file.0, text.id.0, 0, 0]),
        Value::Integer(integer) => unnamed(9, [integer as u32, 0]),
        Value::Hole(variable) => unnamed(10, [variable.file.0, variable.id.0]),
        Value::Module(Module::File(file)) => unnamed(11, [file.0, 0]),
        Value::Module(Module::Package(package)) => (12, world.symbol_of_package(package), [package, 0, 0, 0]),
        Value::External(name) => {
            let (depth, path) = world.external.rank(name);
            (13 + depth, path, [name.0, 0, 0, 0])
        }
    }
}
