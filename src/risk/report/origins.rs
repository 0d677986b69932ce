//! Makes each sink's origins of its ways in, and chooses the search that shows its flows.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::source_text::source_text;
use crate::ir::{DefinitionRef, Table};
use crate::risk::rules::CategoryId;
use crate::risk::search::{Search, SinkId, WayIn};
use crate::risk::state::{Origin, OriginSource};
use crate::risk::suppressions::{Comments, SuppressionRef};

pub(super) struct Origins<'a, 's> {
    /// The first has the sinks that no other has. Each other has one category, without what is suppressed.
    pub searches: Vec<Search<'a, 's>>,
    pub by_sink: Table<SinkId, SinkOrigins>,
    pub used_comments: FxHashSet<(SuppressionRef, CategoryId)>,
    /// For each root, the first that has the same chunk, rule and text.
    namesakes: Vec<u32>,
}

#[derive(Default)]
pub(super) struct SinkOrigins {
    pub search: usize,
    pub origins: Vec<Origin>,
    /// For each origin, a way in that stands for it.
    pub ways_in: Vec<WayIn>,
    places: FxHashMap<(Option<u32>, DefinitionRef), usize>,
}

impl SinkOrigins {
    pub(super) fn is_test_only(&self) -> bool {
        self.origins.iter().all(|origin| origin.is_test)
    }

    /// What only tests reach does not keep the product's finding open.
    pub(super) fn is_suppressed(&self) -> bool {
        let is_test_only = self.is_test_only();
        self.origins.iter().all(|origin| origin.is_suppressed || origin.is_test != is_test_only)
    }
}

impl<'a, 's> Origins<'a, 's> {
    pub(super) fn new(whole: Search<'a, 's>) -> Self {
        let (code, sites) = (whole.analysis.library.code, whole.analysis.sites);
        let source =
            |root: &Vec<_>| OriginSource { end: sites.endpoint(root[0]), text: source_text(code, sites, root[0]) };
        let sources: Vec<Arc<OriginSource>> = sites.roots.iter().map(source).map(Arc::new).collect();
        let mut firsts = FxHashMap::default();
        let namesakes = ((0..).zip(&sources))
            .map(|(root, it)| *firsts.entry((it.end.chunk, &it.end.rule_id, &it.text)).or_insert(root))
            .collect();
        let by_sink = whole.categories.ids().map(|_| SinkOrigins::default()).collect();
        let mut origins = Self { searches: Vec::new(), by_sink, used_comments: FxHashSet::default(), namesakes };
        origins.add(&whole, &sources);
        origins.searches.push(whole);
        let all_comments = code.rules.categories.ids().map(|category| Comments { code, category });
        all_comments.filter(|comments| comments.exist()).for_each(|comments| origins.suppress(comments, &sources));
        origins.searches[0].forget_sinks(|sink| origins.by_sink[sink].search != 0);
        origins
    }

    /// The place among a sink's origins of the one that a way in belongs to.
    pub(super) fn place_of(&self, sink: SinkId, way_in: WayIn) -> Option<usize> {
        self.by_sink[sink].places.get(&self.key(way_in)).copied()
    }

    fn key(&self, way_in: WayIn) -> (Option<u32>, DefinitionRef) {
        (way_in.root.map(|root| self.namesakes[root as usize]), way_in.outermost)
    }

    /// The first way in for an origin that is new or suppressed comes to stand for it.
    fn add(&mut self, search: &Search<'_, '_>, sources: &[Arc<OriginSource>]) {
        let files = &search.analysis.library.code.program.files;
        for entrance in search.entrances() {
            let (key, WayIn { root, outermost }) = (self.key(entrance.way_in), entrance.way_in);
            let origin = Origin {
                source: root.map(|root| sources[root as usize].clone()),
                outermost,
                is_test: entrance.is_test || files[search.files[entrance.sink]].is_test,
                is_suppressed: false,
            };
            let SinkOrigins { origins, ways_in, places, .. } = &mut self.by_sink[entrance.sink];
            let place = *places.entry(key).or_insert(origins.len());
            if place == origins.len() {
                origins.push(origin);
                ways_in.push(entrance.way_in);
            } else if origins[place].is_suppressed && origins[place].is_test == origin.is_test {
                (origins[place], ways_in[place]) = (origin, entrance.way_in);
            }
        }
    }

    fn suppress(&mut self, comments: Comments<'_>, sources: &[Arc<OriginSource>]) {
        let (whole, mut used) = (&self.searches[0], FxHashSet::default());
        let open = whole.unsuppressed(comments, &mut used);
        let sinks: Vec<SinkId> =
            whole.categories.ids().filter(|&it| whole.categories[it] == comments.category).collect();
        self.used_comments.extend(used.into_iter().map(|comment| (comment, comments.category)));
        for &sink in &sinks {
            self.by_sink[sink].origins.iter_mut().for_each(|origin| origin.is_suppressed = true);
        }
        self.add(&open, sources);
        for sink in sinks {
            self.by_sink[sink].search = if self.by_sink[sink].is_suppressed() { 0 } else { self.searches.len() };
        }
        self.searches.push(open);
    }
}
