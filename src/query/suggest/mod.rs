//! Chooses the tests to run for a change.

mod choice;
mod collection;
mod commands;
mod configs;
mod fallback;
mod files;
mod gradle;
mod handlers;
mod incidental;
mod indirect;
mod listeners;
mod members;
mod paths;
mod patterns;
mod reach;
mod report;
mod requests;
mod runners;
mod settings;
mod spread;
mod suite;
mod untested;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::changed::Origin;
use super::network::Network;
use crate::graph::{
    Budget, Caps, ChunkKind, EdgeFilter, EdgeType, Keep, NodeId, Plan, Score, TrailId, Truncation, Walk,
};
use crate::ir::FileId;
use crate::{Index, Result};

pub(super) use configs::RunnerConfig;
pub(super) use files::{Role, role};
pub use report::*;
pub use runners::Runner;
pub(super) use runners::configures_tests;
use spread::Spread;
use suite::Suite;

const SCOPE: &str = "tests";
/// In millionths. Many files tie on their paths, and one that is named after the code is its own test.
const NAMESAKE_BONUS: u32 = 100_000;
const MAX_FILES_IN_REASONS: usize = 10;

impl Index {
    /// Finds the tests that may run the changed code.
    pub fn suggest_tests(&self, request: &TestsRequest) -> Result<TestsReport> {
        let mut network = Network::open(self)?;
        let origin = network.origin(&request.seeds, request.since.as_deref(), request.diff.as_deref())?;
        let mut selection = network.select_tests(&origin, request)?;
        selection.truncation.extend(Truncation::cut(SCOPE, "maxTests", request.max_tests, &mut selection.tests));
        Ok(TestsReport {
            index_signature: self.signature().to_owned(),
            seeds: origin.starts.into_iter().map(|start| start.seed).collect(),
            changes: origin.changes,
            selection,
            warnings: network.warnings(origin.warnings),
        })
    }
}

impl Network<'_> {
    /// The seeds are those of `origin`, not the request's.
    pub(super) fn select_tests(&self, origin: &Origin, request: &TestsRequest) -> Result<TestSelection> {
        let suite = Suite::find(self)?;
        let caps: Caps = request.caps.or(self.index.config().retrieval.graph.caps);
        let mut budget = Budget::new(&caps);
        let plan = Plan {
            scope: SCOPE,
            caps,
            filter: EdgeFilter { types: EdgeType::ALL, allows_ambiguous: true, least_confidence: 0.0 },
            scoring: self.scoring(),
            keep: Keep::Shortest,
        };
        let starts = suite.starts(origin, request.safe)?;
        let mut nodes = suite.readers(origin)?;
        nodes.extend(starts.iter().flat_map(|start| &start.nodes));
        let seeds = || nodes.iter().map(|&node| (node, 0));
        let spread = Spread::new(&suite, &nodes)?;
        let likely = Walk::run(&plan, &mut budget, seeds(), |node| Ok(spread.steps(node)))?;
        let mut tests = suite.reached_by(&likely)?;
        tests.retain(|&file, _| spread.selects(&nodes, file));
        let untested = suite.untested(&starts, &spread)?;
        let doctested = suite.doctested(spread.nodes())?;
        let left_out = suite.left_out_among(&likely.nodes())?;
        let mut truncation = self.build_truncation(EdgeType::ALL, false);
        truncation.extend(likely.truncation);
        if request.safe {
            let possible = Walk::run(&plan, &mut budget, seeds(), |node| suite.possible_steps(node))?;
            for (file, test) in suite.reached_by(&possible)? {
                let unlikely = SuggestedTest { cases: Vec::new(), score: test.score / 2.0, ..test };
                tests.entry(file).or_insert(unlikely).whole_file = true;
            }
            possible.truncation.iter().for_each(|record| record.merge_into(&mut truncation));
        }
        truncation.extend(budget.truncation(SCOPE));

        let mut fallback = suite.fallback_for_files(origin)?;
        suite.fall_back_for_code(&mut fallback, &starts, &untested, request.never_empty)?;
        suite.fall_back_for_imports(&mut fallback, origin)?;
        let changed = starts.iter().map(|start| &start.seed.place.file_rel_path).filter(|_| origin.changes.is_some());
        for path in BTreeSet::from_iter(changed) {
            let mut own = suite.tests_named_after(path);
            own.retain(|&file| tests.values().all(|test| test.file != file));
            fallback.add(own, &format!("it is named after {path}"));
        }
        let mut tests: BTreeMap<String, SuggestedTest> = tests.into_values().map(|it| (it.file.clone(), it)).collect();
        for (file, reason) in fallback.tests {
            tests.entry(file.to_owned()).or_insert_with(|| SuggestedTest::for_reason(file, reason)).whole_file = true;
        }
        let reasons = self.reasons_to_run_all(fallback.reasons_to_run_all, &truncation);
        let all = || suite.paths().map(|(path, _)| path);
        let to_run: Vec<&str> = all().filter(|&path| !reasons.is_empty() || tests.contains_key(path)).collect();
        let mut tests = Vec::from_iter(tests.into_values());
        tests.retain(|test| reasons.is_empty() || test.reason.is_none());
        tests.sort_by(|one, other| other.score.total_cmp(&one.score).then(other.cases.len().cmp(&one.cases.len())));
        Ok(TestSelection {
            run_all: !reasons.is_empty(),
            reasons,
            total_files: all().count(),
            tests,
            untested: untested.iter().map(|start| start.seed.place.symbol_id.clone()).collect(),
            left_out,
            commands: suite.commands(&to_run, &doctested, request.runner)?,
            truncation,
        })
    }

    fn reasons_to_run_all(&self, mut reasons: Vec<String>, truncation: &[Truncation]) -> Vec<String> {
        if let more @ 1.. = reasons.len().saturating_sub(MAX_FILES_IN_REASONS) {
            reasons.truncate(MAX_FILES_IN_REASONS);
            reasons.push(format!("{more} more changed files are not covered"));
        }
        reasons.extend(truncation.iter().map(|record| format!("{} {} cut the search short", record.cap, record.limit)));
        reasons.extend(self.sources.warning().map(|_| "files changed after they were indexed".to_owned()));
        reasons
    }
}

impl SuggestedTest {
    fn for_reason(file: &str, reason: String) -> Self {
        let (cases, path) = (Vec::new(), Vec::new());
        Self { file: file.to_owned(), cases, whole_file: true, score: 0.0, path, reason: Some(reason) }
    }
}

/// Whether the test file's name has that of the seed or of the seed's file.
fn is_named_after(test: &str, seed: &super::Place) -> bool {
    const LEAST_LETTERS: usize = 3;
    let letters =
        |text: &str| text.chars().filter(|letter| letter.is_alphanumeric()).collect::<String>().to_lowercase();
    let stem = |path| {
        let name = runners::split_path(path).1;
        letters(name.rsplit_once('.').map_or(name, |(stem, _)| stem))
    };
    let names = [letters(seed.symbol().rsplit('.').next().unwrap_or_default()), stem(&seed.file_rel_path)];
    names.iter().any(|name| name.len() >= LEAST_LETTERS && stem(test).contains(name))
}

impl Suite<'_> {
    fn reached_by(&self, walk: &Walk) -> Result<BTreeMap<FileId, SuggestedTest>> {
        let mut reached = BTreeMap::<FileId, Vec<TrailId>>::new();
        for node in walk.nodes().into_iter().filter(|&node| self.network.removed(node).is_none()) {
            let file = self.network.graph.node(node)?.file;
            if self.files.contains(&file) {
                reached.entry(file).or_default().extend(walk.trails_to(node));
            }
        }
        let mut tests = BTreeMap::new();
        for (file, trails) in reached {
            tests.extend(self.describe(file, walk, trails)?.map(|test| (file, test)));
        }
        Ok(tests)
    }

    /// Nothing, if only code beside the tests was reached.
    fn describe(&self, file: FileId, walk: &Walk, mut trails: Vec<TrailId>) -> Result<Option<SuggestedTest>> {
        let graph = &self.network.graph;
        let score = |trail| walk.trail(trail).totals.score().total();
        trails.sort_by_key(|&trail| Reverse(score(trail)));
        let (mut cases, mut best_case, mut top_level) = (Vec::new(), None, None);
        for &trail in &trails {
            let id = walk.trail(trail).end;
            let node = graph.node(id)?;
            if node.kind == ChunkKind::Module {
                top_level = Some(trail);
            } else if self.is_case(id)? || self.is_group_of_cases(id)? {
                best_case.get_or_insert(trail);
                let way = walk.hops(trail).into_iter().map(|(from, _)| from).chain([id]);
                let path = way.map(|node| self.network.symbol_id(node)).collect::<Result<_>>()?;
                let (name, score) = (self.title(id)?, Score::fraction(score(trail)));
                cases.push(SuggestedCase { name, is_group: self.is_group(&node)?, line: node.name_line, score, path });
            }
        }
        // Something may run a test file's other code in a way that the graph does not show.
        let helper = trails.first().copied().filter(|_| graph.file(file).is_ok_and(|file| file.is_test));
        let best = best_case.into_iter().chain(top_level).min_by_key(|&trail| Reverse(score(trail)));
        let Some(best) = best.or(helper) else { return Ok(None) };
        let hops = walk.hops(best);
        let seed = self.network.place(hops.first().map_or(walk.trail(best).end, |&(seed, _)| seed))?;
        let bonus = if is_named_after(graph.path(file)?, &seed) { NAMESAKE_BONUS } else { 0 };
        Ok(Some(SuggestedTest {
            file: graph.path(file)?.to_owned(),
            whole_file: top_level.is_some() || cases.is_empty(),
            cases,
            score: Score::fraction(score(best) + bonus).min(1.0),
            path: self.network.hops(&hops, false)?,
            reason: None,
        }))
    }

    /// A class that has no method may inherit its cases.
    fn is_group_of_cases(&self, id: NodeId) -> Result<bool> {
        let graph = &self.network.graph;
        let node = graph.node(id)?;
        let parent = graph.node(node.parent)?;
        if !self.is_group(&node)? || !(parent.kind == ChunkKind::Module || self.is_group(&parent)?) {
            return Ok(false);
        }
        for member in self.network.with_members(id)? {
            if self.is_case(member)? {
                return Ok(true);
            }
        }
        Ok(graph.file(node.file)?.is_test && (node.kind != ChunkKind::Class || graph.name(node.name)?.contains("Test")))
    }

    /// `Store > saves a row` for `<describe:Store>.<it:saves a row>`.
    fn title(&self, id: NodeId) -> Result<String> {
        let graph = &self.network.graph;
        let (mut node, mut titles) = (graph.node(id)?, Vec::new());
        let symbol = graph.name(node.symbol)?;
        while node.kind != ChunkKind::Module {
            let name = graph.name(node.name)?.strip_prefix('<').and_then(|name| name.strip_suffix('>'));
            titles.extend(name.and_then(|name| name.split_once(':')).map(|(_, title)| title));
            node = graph.node(node.parent)?;
        }
        titles.reverse();
        Ok(if titles.is_empty() { symbol.to_owned() } else { titles.join(" > ") })
    }
}
