//! One value that stands for any number of access paths, and what an edge does to it.

use smallvec::SmallVec;

use super::*;

/// The ways by which data came into a function, a bit for each.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Ways(u32);

impl Ways {
    pub(super) const OWN: Self = Self(1);
    pub(super) const CONFINED: Self = Self(2);
    /// Through an input, while it was still followed exactly.
    pub(super) const SPILLED: Self = Self(4);
    pub(super) const NOT_GIVEN: Self = Self(Self::OWN.0 | Self::CONFINED.0);
    pub(super) const GIVEN: Self = Self(!Self::NOT_GIVEN.0);

    /// Late parameters share a bit.
    pub(super) fn through(input: Input, is_held: bool) -> Self {
        let place = match input {
            Input::Receiver => 0,
            Input::Closure => 1,
            Input::Parameter(index) => index.min(11) + 2,
        };
        Self(8 << (2 * place + u32::from(is_held)))
    }

    pub(super) fn of(entry: EntryId) -> Self {
        match entry {
            EntryId::NONE => Self::OWN,
            EntryId::CONFINED => Self::CONFINED,
            _ => Self::SPILLED,
        }
    }

    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(super) fn meets(self, other: Self) -> bool {
        !self.among(other).is_empty()
    }

    pub(super) fn among(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Either a tainted value, or all the tainted data that a value holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Taint {
    /// The first keys of the paths, or [`KeyMask::WHOLE`] alone.
    pub keys: KeyMask,
    /// What comes after a first key that is an element's, at any depth of lists and maps. It travels
    /// with the value because [`Fields`] could not tell one list from another.
    pub in_elements: KeyMask,
    /// Every path has a hidden key.
    pub is_hidden: bool,
    /// What is true of all of the data.
    pub shape: ShapeId,
}

/// The tainted value first, then what it holds.
pub(super) type Taints = [Option<Taint>; 2];

type Results = SmallVec<[Taint; 4]>;

impl Taint {
    pub(super) fn whole(shape: ShapeId) -> Self {
        Self { keys: KeyMask::WHOLE, in_elements: KeyMask::NONE, is_hidden: false, shape }
    }

    pub(super) fn is_held(self) -> bool {
        self.keys != KeyMask::WHOLE
    }

    pub(super) fn data(self) -> Data {
        let held = if self.is_hidden { PathId::HIDDEN_SOMEWHERE } else { PathId::SOMEWHERE };
        Data { path: if self.is_held() { held } else { PathId::WHOLE }, shape: self.shape }
    }

    /// The paths that start with one of these keys.
    pub(super) fn under(self, keys: KeyMask) -> Option<Self> {
        let keys = self.keys & keys;
        let in_elements = if keys.meets(KeyMask::ELEMENTS) { self.in_elements } else { KeyMask::NONE };
        (!keys.is_empty()).then_some(Self { keys, in_elements, ..self })
    }

    /// Whether some path may have no name in it.
    fn is_in_elements(self) -> bool {
        self.in_elements.meets(KeyMask::WHOLE)
    }

    pub(super) fn has_names(self) -> bool {
        (self.keys | self.in_elements).meets(KeyMask::NAMED)
    }
}

/// What has been stored under each name, in any object of a region.
#[derive(Default)]
pub(super) struct Fields {
    /// [`Key::ANY`] has what a read under it may give.
    by_key: FxHashMap<(RegionId, Key), Field>,
}

#[derive(Default)]
struct Field {
    stored: Taints,
    /// The vertices that have been read from under this key.
    holders: FxHashSet<VertexId>,
    has_grown: bool,
}

impl Coarse<'_, '_, '_> {
    /// Returns whether it grew.
    pub(super) fn join(solver: &mut Solver<'_, '_>, taints: &mut Taints, new: Taint) -> bool {
        let place = &mut taints[usize::from(new.is_held())];
        let joined = place.map_or(new, |known| Taint {
            keys: known.keys | new.keys,
            in_elements: known.in_elements | new.in_elements,
            is_hidden: known.is_hidden && new.is_hidden,
            shape: solver.common_shape(known.shape, new.shape),
        });
        place.replace(joined) != Some(joined)
    }

    pub(super) fn coarsened(&mut self, at: VertexId, data: Data) -> Taint {
        let keys: SmallVec<[Key; 8]> = self.solver.solution.paths.keys(data.path).collect();
        let plain = self.solver.with_wrapping(data, None);
        let mut leaf = Taint::whole(self.solver.picked_from(plain, None).shape);
        if let Some(wrapped) = self.solver.wrapping(data).filter(|wrapped| wrapped.is_buried) {
            let names: SmallVec<[Key; 2]> = self.solver.solution.paths.keys(wrapped.names).collect();
            // Under one of its names, at any depth.
            let (whole, any) = (leaf, KeyMask::of(Key::ANY));
            let keys = names.into_iter().fold(any, |keys, name| keys | self.stored(at, name, whole).keys);
            leaf = Taint { keys, in_elements: keys, ..whole };
        }
        keys.into_iter().rev().fold(leaf, |taint, key| self.stored(at, key, taint))
    }

    /// What a step from the vertex `at` leaves.
    pub(super) fn step(&mut self, at: VertexId, step: Step, taint: Taint) -> Results {
        let (is_held, is_readable) = (taint.is_held(), self.solver.is_readable(taint.data()));
        let mut results = Results::new();
        match step {
            Step::Copy | Step::IfTainted(_) | Step::Without(_) => results.push(taint),
            Step::Held => results.extend(is_held.then_some(taint)),
            Step::Derive(Extent::Own) => results.extend((!is_held).then_some(taint)),
            Step::Spread if is_held => results.push(taint),
            Step::Spread => results.extend([Key::ANY, Key::KEYS].map(|key| self.stored(at, key, taint))),
            Step::Store(key) => results.push(self.stored(at, key, taint)),
            Step::Load(key) if is_held => self.load(at, key, taint, &mut results),
            Step::Load(key) => results.extend((!key.is_hidden()).then_some(taint)),
            Step::Derive(_) if !is_held => results.push(self.computed(taint, Certainty::Computed)),
            Step::Derive(Extent::Opaque | Extent::Deep) => {
                let certainty = if taint.is_in_elements() { Certainty::Computed } else { Certainty::Inferred };
                results.extend(is_readable.then(|| self.computed(taint, certainty)));
            }
            Step::Derive(Extent::Elements) => {
                results.extend((taint.is_in_elements() && is_readable).then(|| Taint::whole(taint.shape)));
                results.extend(taint.under(KeyMask::ELEMENTS).filter(|_| !taint.is_hidden));
            }
            Step::Record { has_table } if is_readable => {
                let Some(Data { shape, .. }) = self.solver.marked(taint.data(), Marks::TEXT | Marks::IN_RECORD) else {
                    return results;
                };
                let names = (taint.keys | taint.in_elements) & KeyMask::NAMED & KeyMask::VISIBLE;
                results.extend(Taint { keys: KeyMask::ALL, shape, ..taint }.under(names));
                if has_table && (!is_held || taint.is_in_elements()) {
                    results.push(self.stored(at, Key::ANY, Taint::whole(shape)));
                }
            }
            Step::Record { .. } => {}
        }
        results
    }

    fn computed(&mut self, from: Taint, certainty: Certainty) -> Taint {
        Taint::whole(self.solver.at_most(from.data(), certainty).shape)
    }

    fn stored(&mut self, at: VertexId, key: Key, taint: Taint) -> Taint {
        let holder = Taint { keys: KeyMask::of(key), is_hidden: taint.is_hidden || key.is_hidden(), ..taint };
        if key.is_element() {
            return Taint { in_elements: taint.keys | taint.in_elements, ..holder };
        }
        let region = self.solver.graph.regions[at];
        for key in [key].into_iter().chain(Key::ANY.overlaps(key).then_some(Key::ANY)) {
            let field = self.fields.by_key.entry((region, key)).or_default();
            if Self::join(self.solver, &mut field.stored, taint) && !std::mem::replace(&mut field.has_grown, true) {
                self.grown_fields.push((region, key));
            }
        }
        Taint { in_elements: KeyMask::NONE, ..holder }
    }

    fn load(&mut self, at: VertexId, key: Key, holder: Taint, results: &mut Results) {
        let Some(holder) = holder.under(KeyMask::read_by(key)) else { return };
        let mut found = Results::new();
        if holder.keys.meets(KeyMask::ELEMENTS) {
            found.extend(holder.is_in_elements().then(|| Taint::whole(holder.shape)));
            found.extend(Taint { keys: holder.in_elements, ..holder }.under(KeyMask::HELD));
        }
        if holder.keys.meets(KeyMask::NAMED) {
            let field = self.fields.by_key.entry((self.solver.graph.regions[at], key)).or_default();
            field.holders.insert(at);
            let is_hidden = holder.is_hidden && !key.is_hidden();
            for stored in field.stored.into_iter().flatten().filter(|stored| stored.is_held() || !is_hidden) {
                // A column is no record itself, even where it holds more than text.
                let outer = if stored.is_held() { self.solver.out_of_record(holder.shape) } else { holder.shape };
                let shape = self.solver.combined_shape(outer, stored.shape);
                found.push(Taint { shape, is_hidden: stored.is_hidden || is_hidden, ..stored });
            }
        }
        let loaded = |taint: Taint| Some(Taint { shape: self.solver.loaded(key, taint.data())?.shape, ..taint });
        results.extend(found.into_iter().filter_map(loaded));
    }

    /// Reads are repeated only when nothing else is left to do, since a field often grows many times.
    pub(super) fn repeat_reads(&mut self) {
        for key in std::mem::take(&mut self.grown_fields) {
            let field = self.fields.by_key.get_mut(&key).expect("it has grown");
            field.has_grown = false;
            field.holders.iter().for_each(|&holder| self.queue.push(holder));
        }
    }
}
