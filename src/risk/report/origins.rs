//! Makes origins of the ways into sinks, and chooses the search that shows each sink's flows.
//!
//! Many sources that meet may each reach many sinks. So the origins are listed once, and a sink has runs of numbers.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::folds::{Fold, folds};
use super::source_text::source_text;
use crate::ir::Table;
use crate::risk::rules::CategoryId;
use crate::risk::search::{Analysis, Bundle, Routes, Search, SinkId, WayIn};
use crate::risk::state::{Origin, OriginSource};
use crate::risk::suppressions::{Comments, SuppressionRef};

pub(super) struct Origins<'a, 's> {
    /// The first has the sinks that no other has. Each other has one category, without what is suppressed.
    pub searches: Vec<Search<'a, 's>>,
    pub by_sink: Table<SinkId, SinkOrigins>,
    pub used_comments: FxHashSet<(SuppressionRef, CategoryId)>,
    pub numbering: Numbering,
}

pub(super) struct SinkOrigins {
    pub search: usize,
    pub open: Runs,
    pub suppressed: Runs,
    pub is_test_only: bool,
    pub is_suppressed: bool,
}

/// Numbers in rising order.
#[derive(Clone, Default)]
pub(super) struct Runs(pub Vec<Range<u32>>);

pub(super) struct Numbering {
    sources: Vec<OriginSource>,
    /// For each root, the first that has the same chunk, rule and text.
    namesakes: Vec<u32>,
    /// By number, each with such a first root.
    ways_in: Vec<WayIn>,
    numbers: FxHashMap<WayIn, u32>,
    /// The origins that stand for many ways in. Each names its sink in place of a source.
    folded: FxHashMap<u32, OriginSource>,
    /// By sink, and whether tests supply them: the latest of those, with its digest.
    folds: FxHashMap<(SinkId, bool), (u128, u32)>,
}

impl<'a, 's> Origins<'a, 's> {
    pub(super) fn new(whole: Search<'a, 's>) -> Self {
        let (code, mut numbering) = (whole.analysis.library.code, Numbering::new(whole.analysis));
        let runs = numbering.runs_by_sink(&whole);
        let of_sink = |(sink, open): (SinkId, Runs)| {
            let is_test_only = code.program.files[whole.files[sink]].is_test || numbering.are_tests(&open);
            SinkOrigins { search: 0, open, suppressed: Runs::default(), is_test_only, is_suppressed: false }
        };
        let by_sink = whole.categories.ids().zip(runs.into_rows()).map(of_sink).collect();
        let mut origins = Self { searches: vec![whole], by_sink, used_comments: FxHashSet::default(), numbering };
        let all_comments = code.rules.categories.ids().map(|category| Comments { code, category });
        all_comments.filter(|comments| comments.exist()).for_each(|comments| origins.suppress(comments));
        origins.searches[0].forget_sinks(|sink| origins.by_sink[sink].search != 0);
        origins
    }

    /// That of the sink's origin which a way in belongs to.
    pub(super) fn number_of(&self, sink: SinkId, way_in: WayIn) -> Option<u32> {
        let (Numbering { numbers, folds, .. }, own) = (&self.numbering, &self.by_sink[sink]);
        let fold = folds.get(&(sink, way_in.is_test)).map(|fold| &fold.1);
        let mut candidates = numbers.get(&self.numbering.first_like(way_in)).into_iter().chain(fold).copied();
        candidates.find(|&number| own.open.contains(number) || own.suppressed.contains(number))
    }

    /// Only those of one origin.
    pub(super) fn routes_of(&self, search: &Search<'_, '_>, origin: u32) -> Option<Routes> {
        let (Numbering { sources, namesakes, ways_in, .. }, code) = (&self.numbering, search.analysis.library.code);
        let way_in = *ways_in.get(origin as usize)?;
        let is_test = |root: usize| {
            [sources[root].end.chunk, way_in.outermost].iter().any(|chunk| code.program.files[chunk.file].is_test)
        };
        let fits =
            |&root: &usize| way_in.root.map_or_else(|| is_test(root) == way_in.is_test, |it| namesakes[root] == it);
        Some(search.routes_by(way_in, (0..sources.len()).filter(fits)))
    }

    fn suppress(&mut self, comments: Comments<'_>) {
        let (whole, mut used) = (&self.searches[0], FxHashSet::default());
        let search = whole.unsuppressed(comments, &mut used);
        self.used_comments.extend(used.into_iter().map(|comment| (comment, comments.category)));
        let runs = whole.categories.ids().zip(self.numbering.runs_by_sink(&search).into_rows());
        for (sink, open) in runs.filter(|(sink, _)| whole.categories[*sink] == comments.category) {
            let own = &mut self.by_sink[sink];
            own.open.numbers().filter(|&number| !open.contains(number)).for_each(|number| own.suppressed.push(number));
            // What only tests reach does not keep the product's finding open.
            own.is_suppressed = if own.is_test_only { open.0.is_empty() } else { self.numbering.are_tests(&open) };
            (own.open, own.search) = (open, if own.is_suppressed { 0 } else { self.searches.len() });
        }
        self.searches.push(search);
    }
}

impl Numbering {
    fn new(Analysis { library, sites, .. }: Analysis<'_, '_>) -> Self {
        let source = |root: &Vec<_>| OriginSource {
            end: sites.endpoint(root[0]),
            text: source_text(library.code, sites, root[0]),
        };
        let (sources, mut firsts): (Vec<OriginSource>, _) =
            (sites.roots.iter().map(source).collect(), FxHashMap::default());
        let namesakes = ((0..).zip(&sources))
            .map(|(root, it)| *firsts.entry((it.end.chunk, &it.end.rule_id, &it.text)).or_insert(root))
            .collect();
        let (numbers, folded, folds) = Default::default();
        Self { sources, namesakes, ways_in: Vec::new(), numbers, folded, folds }
    }

    pub(super) fn origins(&self) -> Vec<Origin> {
        let origin = |(number, &WayIn { root, outermost, is_test }): (u32, &WayIn)| match self.folded.get(&number) {
            Some(fold) => Origin { source: Some(fold.clone()), outermost: fold.end.chunk, is_test },
            None => Origin { source: root.map(|root| self.sources[root as usize].clone()), outermost, is_test },
        };
        (0..).zip(&self.ways_in).map(origin).collect()
    }

    fn first_like(&self, way_in: WayIn) -> WayIn {
        WayIn { root: way_in.root.map(|root| self.namesakes[root as usize]), ..way_in }
    }

    fn are_tests(&self, runs: &Runs) -> bool {
        runs.numbers().all(|number| self.ways_in[number as usize].is_test)
    }

    fn runs_by_sink(&mut self, search: &Search<'_, '_>) -> Table<SinkId, Runs> {
        let bundles = search.all_ways_in();
        let folds = folds(search, &bundles, &self.sources);
        let mut numbers: Table<SinkId, Vec<u32>> = vec![Vec::new(); folds.len()].into();
        for (Bundle { ways_in, sinks }, is_test) in bundles.iter().flat_map(|it| [(it, false), (it, true)]) {
            let is_listed = |sink: &&SinkId| folds[**sink].iter().all(|fold| fold.example.is_test != is_test);
            if sinks.iter().any(|sink| is_listed(&sink)) {
                let own: Vec<u32> =
                    ways_in.iter().filter(|it| it.is_test == is_test).map(|&it| self.number(it)).collect();
                sinks.iter().filter(is_listed).for_each(|&sink| numbers[sink].extend(&own));
            }
        }
        for (sink, folds) in folds.iter() {
            numbers[sink].extend(folds.iter().map(|fold| self.number_of_fold(search, sink, fold)));
        }
        numbers.into_rows().into_iter().map(Runs::of).collect()
    }

    fn number(&mut self, way_in: WayIn) -> u32 {
        let way_in = self.first_like(way_in);
        *self.numbers.entry(way_in).or_insert_with(|| {
            self.ways_in.push(way_in);
            self.ways_in.len() as u32 - 1
        })
    }

    fn number_of_fold(&mut self, search: &Search<'_, '_>, sink: SinkId, fold: &Fold) -> u32 {
        let key = (sink, fold.example.is_test);
        if let Some(&(_, number)) = self.folds.get(&key).filter(|known| known.0 == fold.digest) {
            return number;
        }
        let (number, end) = (self.ways_in.len() as u32, search.analysis.sites.endpoint(fold.sink));
        self.ways_in.push(self.first_like(fold.example));
        self.folded.insert(number, OriginSource { end, text: fold.digest.to_string() });
        self.folds.insert(key, (fold.digest, number));
        number
    }
}

impl Runs {
    fn of(mut numbers: Vec<u32>) -> Self {
        let mut runs = Self::default();
        numbers.sort();
        numbers.into_iter().for_each(|number| runs.push(number));
        runs
    }

    /// `number` is at least the last.
    fn push(&mut self, number: u32) {
        match self.0.last_mut() {
            Some(last) if number <= last.end => last.end = number + 1,
            _ => self.0.push(number..number + 1),
        }
    }

    fn contains(&self, number: u32) -> bool {
        self.0.get(self.0.partition_point(|run| run.end <= number)).is_some_and(|run| run.contains(&number))
    }

    fn numbers(&self) -> impl Iterator<Item = u32> {
        self.0.iter().cloned().flatten()
    }
}
