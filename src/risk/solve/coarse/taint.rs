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
    /// Those of each under which the data itself lies, with no further key.
    pub last_keys: KeyMask,
    pub last_in_elements: KeyMask,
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
        let (in_elements, last_keys, last_in_elements) = Default::default();
        Self { keys: KeyMask::WHOLE, in_elements, last_keys, last_in_elements, is_hidden: false, shape }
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
        (!keys.is_empty()).then_some(Self {
            keys,
            in_elements,
            last_keys: self.last_keys & keys,
            last_in_elements: self.last_in_elements & in_elements,
            ..self
        })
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
            last_keys: known.last_keys | new.last_keys,
            last_in_elements: known.last_in_elements | new.last_in_elements,
            is_hidden: known.is_hidden && new.is_hidden,
            shape: solver.common_shape(known.shape, new.shape),
        });
        place.replace(joined) != Some(joined)
    }

    /// Notes what lies under the names that folds have set aside.
    pub(super) fn store_tails(&mut self) {
        for (region, tail) in self.solver.folds.all_tails().collect::<Vec<_>>() {
            self.coarsened(VertexId(region.0), tail);
        }
    }

    /// What a fold stands for, as far as the first keys of its tails show.
    fn unfolded(&self, at: VertexId, fold: Key, shape: ShapeId) -> Taint {
        let (paths, mut taint) = (&self.solver.solution.paths, Taint { keys: KeyMask::NONE, ..Taint::whole(shape) });
        for &tail in self.solver.folds.tails(self.solver.graph.regions[at], fold) {
            taint.keys |= paths[tail].first;
        }
        let in_elements = if taint.keys.meets(KeyMask::ELEMENTS) { KeyMask::ALL } else { KeyMask::NONE };
        Taint { in_elements, last_in_elements: in_elements, is_hidden: fold.is_hidden(), ..taint }
    }

    pub(super) fn coarsened(&mut self, at: VertexId, data: Data) -> Results {
        let mut keys: SmallVec<[Key; 8]> = self.solver.solution.paths.keys(data.path).collect();
        let plain = self.solver.with_wrapping(data, None);
        let whole = Taint::whole(self.solver.picked_from(plain, None).shape);
        let mut leaves: Results = (!self.solver.is_buried(data)).then_some(whole).into_iter().collect();
        if let Some(wrapped) = self.solver.wrapping(data) {
            // Under one of its names, at any depth.
            let names: SmallVec<[Key; 2]> = self.solver.solution.paths.keys(wrapped.names).collect();
            let last_keys =
                names.into_iter().fold(KeyMask::NONE, |keys, name| keys | self.stored(at, name, whole).keys);
            let keys = last_keys | KeyMask::of(Key::ANY);
            leaves.push(Taint { keys, in_elements: keys, last_keys, last_in_elements: last_keys, ..whole });
        }
        if let Some(&fold) = keys.last().filter(|key| key.is_fold()) {
            keys.pop();
            leaves = Results::from_iter([self.unfolded(at, fold, whole.shape)]);
        }
        leaves.into_iter().map(|leaf| keys.iter().rev().fold(leaf, |taint, &key| self.stored(at, key, taint))).collect()
    }

    /// What a step from the vertex `at` leaves.
    pub(super) fn step(&mut self, at: VertexId, step: Step, taint: Taint) -> Results {
        let (is_held, is_readable) = (taint.is_held(), self.solver.is_readable(taint.data()));
        let mut results = Results::new();
        match step {
            Step::Copy | Step::IfTainted(_) | Step::Without(_) | Step::Only(_) => results.push(taint),
            Step::Held => results.extend(is_held.then_some(taint)),
            Step::Derive(Extent::Own) => results.extend((!is_held).then_some(taint)),
            Step::Spread if is_held => results.push(taint),
            Step::Spread => results.extend([Key::ANY, Key::KEYS].map(|key| self.stored(at, key, taint))),
            Step::Store(key) => results.push(self.stored(at, key, taint)),
            Step::Load(key) if is_held => self.load(at, key, taint, &mut results),
            Step::Load(key) => results.extend(self.solver.can_have(taint.data(), key).then_some(taint)),
            Step::Derive(_) if !is_held => results.push(self.computed(taint, Certainty::Computed)),
            Step::Derive(Extent::Opaque | Extent::Deep) => {
                let certainty = if taint.is_in_elements() { Certainty::Computed } else { Certainty::Inferred };
                let held = taint.under(KeyMask::VISIBLE).filter(|taint| taint.has_names());
                let form = if taint.has_names() { Form::Own } else { self.solver.form_of_holder(taint.data()) };
                let taint = Taint { shape: self.solver.with_form(taint.data(), form).shape, ..taint };
                results.extend(is_readable.then(|| self.computed(taint, certainty)));
                // What comes back may be the object itself, whose methods a tainted value does not get into.
                results.extend(held.filter(|_| is_readable && step == Step::Derive(Extent::Opaque)));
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
                results.extend(Taint { keys: KeyMask::ALL, last_keys: KeyMask::ALL, shape, ..taint }.under(names));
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
        let last_keys = if taint.is_held() { KeyMask::NONE } else { KeyMask::of(key) };
        let holder =
            Taint { keys: KeyMask::of(key), last_keys, is_hidden: taint.is_hidden || key.is_hidden(), ..taint };
        if key.is_element() {
            let last_in_elements = taint.last_keys | taint.last_in_elements;
            return Taint { in_elements: taint.keys | taint.in_elements, last_in_elements, ..holder };
        }
        let region = self.solver.graph.regions[at];
        for key in [key].into_iter().chain(Key::ANY.overlaps(key).then_some(Key::ANY)) {
            let field = self.fields.by_key.entry((region, key)).or_default();
            if Self::join(self.solver, &mut field.stored, taint) && !std::mem::replace(&mut field.has_grown, true) {
                self.grown_fields.push((region, key));
            }
        }
        Taint { in_elements: KeyMask::NONE, last_in_elements: KeyMask::NONE, ..holder }
    }

    fn load(&mut self, at: VertexId, key: Key, holder: Taint, results: &mut Results) {
        let Some(holder) = holder.under(KeyMask::read_by(key)) else { return };
        let mut found = Results::new();
        if holder.keys.meets(KeyMask::ELEMENTS) {
            found.extend(holder.last_keys.meets(KeyMask::ELEMENTS).then(|| Taint::whole(holder.shape)));
            found.extend(
                Taint { keys: holder.in_elements, last_keys: holder.last_in_elements, ..holder }.under(KeyMask::HELD),
            );
        }
        if holder.keys.meets(KeyMask::NAMED) {
            let field = self.fields.by_key.entry((self.solver.graph.regions[at], key)).or_default();
            field.holders.insert(at);
            let is_hidden = holder.is_hidden && !key.is_hidden();
            let may_be_data = !is_hidden && holder.last_keys.meets(KeyMask::NAMED);
            for stored in field.stored.into_iter().flatten().filter(|stored| stored.is_held() || may_be_data) {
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
