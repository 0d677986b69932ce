//! Makes origins of the ways into sinks, and chooses the search that shows each sink's flows.
//!
//! Many sources that meet may each reach many sinks. So the origins are listed once, and a sink has runs of numbers.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::source_text::source_text;
use crate::ir::Table;
use crate::risk::rules::CategoryId;
use crate::risk::search::{Analysis, Routes, Search, SinkId, WayIn};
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
        let (number, own) = (*self.numbering.numbers.get(&self.numbering.first_like(way_in))?, &self.by_sink[sink]);
        (own.open.contains(number) || own.suppressed.contains(number)).then_some(number)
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
        Self { sources, namesakes, ways_in: Vec::new(), numbers: FxHashMap::default() }
    }

    pub(super) fn origins(&self) -> Vec<Origin> {
        let origin = |&WayIn { root, outermost, is_test }: &WayIn| Origin {
            source: root.map(|root| self.sources[root as usize].clone()),
            outermost,
            is_test,
        };
        self.ways_in.iter().map(origin).collect()
    }

    fn first_like(&self, way_in: WayIn) -> WayIn {
        WayIn { root: way_in.root.map(|root| self.namesakes[root as usize]), ..way_in }
    }

    fn are_tests(&self, runs: &Runs) -> bool {
        runs.numbers().all(|number| self.ways_in[number as usize].is_test)
    }

    fn runs_by_sink(&mut self, search: &Search<'_, '_>) -> Table<SinkId, Runs> {
        let mut numbered = Vec::new();
        for (way_in, sinks) in search.all_ways_in() {
            let way_in = self.first_like(way_in);
            let number = *self.numbers.entry(way_in).or_insert(self.ways_in.len() as u32);
            self.ways_in.extend((number as usize == self.ways_in.len()).then_some(way_in));
            numbered.push((number, sinks));
        }
        numbered.sort_by_key(|it| it.0);
        let mut runs: Table<SinkId, Runs> = vec![Runs::default(); search.categories.len()].into();
        for (number, sinks) in numbered {
            sinks.into_iter().for_each(|sink| runs[sink].push(number));
        }
        runs
    }
}

impl Runs {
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
