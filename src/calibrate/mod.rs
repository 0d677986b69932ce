//! Measures real repos, and derives the default caps from what their neighbourhoods need.

mod defaults_file;
mod measure;
pub(crate) mod repos;
pub(crate) mod results;
mod statistics;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Serialize;

use crate::graph::{Calibrated, CapDefaults, Caps, Graph, TYPICAL_PRESET, Tier};
use crate::store::GRAPH_FILE;
use crate::{Clock, Error, ErrorKind, Freshness, Index, Repo, Result};
use defaults_file::DefaultsFile;
use repos::ListedRepo;
use results::*;
use statistics::{Percentiles, share};

const VERSION: &str = "1.0.0";
const DEPTHS: [u32; 3] = [1, 2, 3];
/// Past this many times the preset, an answer is too long to read.
const MOST_PRESETS: u32 = 8;
const RULE: &str = "Each cap is the 95th percentile of what the neighbourhoods of random symbols need at depth 2, \
rounded up to a multiple of the typical preset, and from 1 to 8 times that preset. maxDepth and maxCandidates are \
the preset's, and maxPaths grows with maxNodes.";

pub(crate) struct Options {
    pub repos: PathBuf,
    pub corpora: Option<PathBuf>,
    pub only: Vec<String>,
    pub defaults_file: Option<PathBuf>,
    /// Each repo's index is kept in a folder under this one.
    pub index_root: PathBuf,
    /// For every repo, in place of its own.
    pub config: Option<PathBuf>,
    pub preset: Caps,
    pub seed: u64,
    pub samples: usize,
    pub run_id: Option<String>,
    pub clock: Clock,
}

pub(crate) struct Calibration {
    pub summary: Summary,
    pub repos: Vec<RepoResult>,
    pub defaults: CapDefaults,
    defaults_file: Option<DefaultsFile>,
}

struct Measured {
    index: Index,
    random_seeds: Vec<(Choice, String)>,
    uncapped: Vec<Expansion>,
    result: RepoResult,
}

/// `starting` is told the id of each repo before it is indexed.
pub(crate) fn calibrate(options: &Options, starting: impl Fn(&str)) -> Result<Calibration> {
    let listed = repos::load(&options.repos, options.corpora.as_deref(), &options.only)?;
    let chosen: Vec<&ListedRepo> = listed.iter().map(|(repo, _)| repo).collect();
    let defaults_file = match &options.defaults_file {
        Some(path) if options.only.is_empty() => Some(DefaultsFile::to_replace(path, &chosen)),
        Some(path) => Some(DefaultsFile::to_update(path, &chosen)?),
        None => None,
    };
    let listed = listed.into_iter().inspect(|(repo, _)| starting(&repo.id));
    let measured = listed.map(|(repo, folder)| measure(repo, &folder, options)).collect::<Result<Vec<_>>>()?;
    let mut groups = BTreeMap::<(&String, Tier), Vec<&Measured>>::new();
    measured.iter().for_each(|repo| groups.entry((&repo.result.language, repo.result.tier)).or_default().push(repo));
    let mut defaults = no_defaults();
    let mut recommended_defaults = BTreeMap::<String, BTreeMap<Tier, Caps>>::new();
    for ((language, tier), group) in groups {
        let calibrated = recommend(&group)?;
        recommended_defaults.entry(language.clone()).or_default().insert(tier, calibrated.caps);
        defaults.languages.entry(language.clone()).or_default().insert(tier, calibrated);
    }
    let repos: Vec<RepoResult> = measured.into_iter().map(|repo| repo.result).collect();
    let mut tiers = BTreeMap::<Tier, Vec<&RepoResult>>::new();
    repos.iter().for_each(|repo| tiers.entry(repo.tier).or_default().push(repo));
    let generated_at = options.clock.timestamp();
    let summary = Summary {
        version: VERSION.to_owned(),
        run_id: options.run_id.clone().unwrap_or_else(|| generated_at.replace([':', '-'], "")),
        generated_at,
        seed: options.seed,
        preset: options.preset,
        tiers: tiers.into_iter().map(|(tier, repos)| (tier, summarize(&repos))).collect(),
        recommended_defaults,
    };
    Ok(Calibration { summary, repos, defaults, defaults_file })
}

fn no_defaults() -> CapDefaults {
    CapDefaults { version: VERSION.to_owned(), rule: RULE.to_owned(), languages: BTreeMap::new() }
}

fn measure(listed: ListedRepo, folder: &Path, options: &Options) -> Result<Measured> {
    let ListedRepo { id, tier, language, .. } = listed;
    let started = Instant::now();
    let repo = Repo::at(folder)?.with_index_root(options.index_root.join(&id)).with_clock(options.clock);
    let repo = options.config.iter().fold(repo, Repo::with_config);
    let index = repo.open(Freshness::default())?;
    let index_ms = options.clock.elapsed_ms(started);
    let graph = Graph::open(&index.build_dir().join(GRAPH_FILE))?;
    let seeds = measure::choose_seeds(&graph, &language, options.samples, options.seed)?;
    let random_seeds: Vec<_> = seeds.iter().filter(|(choice, _)| *choice == Choice::Random).cloned().collect();
    if random_seeds.is_empty() {
        let message = format!("the repo {id} has no {language} symbols outside its tests; correct its `language`");
        return Err(Error::new(ErrorKind::Usage, message));
    }
    let mut expansions = Vec::new();
    for depth in DEPTHS {
        expansions.extend(expand_all(&index, &seeds, Caps { max_depth: Some(depth), ..options.preset })?);
    }
    let most = Some(u32::MAX);
    let unlimited =
        Caps { max_fanout_per_node: most, max_nodes: most, max_edges: most, max_work_units: most, ..TYPICAL_PRESET };
    let uncapped = expand_all(&index, &random_seeds, unlimited)?;
    let result = RepoResult {
        id,
        tier,
        language,
        files: graph.file_ids().count(),
        chunks: graph.node_ids().len(),
        index_ms,
        graph_stats: measure::graph_stats(&graph)?,
        demand: measure::demand(uncapped.iter()),
        expansion_stats: measure::expansion_stats(expansions.iter()),
        expansions,
    };
    Ok(Measured { index, random_seeds, uncapped, result })
}

fn expand_all(index: &Index, seeds: &[(Choice, String)], caps: Caps) -> Result<Vec<Expansion>> {
    seeds.iter().map(|seed| measure::expand(index, seed, caps)).collect()
}

/// Applies [`RULE`], and measures what the caps then cut.
fn recommend(group: &[&Measured]) -> Result<Calibrated> {
    let (demand, floor) = (measure::demand(group.iter().flat_map(|repo| &repo.uncapped)), TYPICAL_PRESET);
    let presets = |needed: Percentiles, preset: Option<u32>| {
        needed.p95.div_ceil(preset.unwrap_or(1).into()).clamp(1, MOST_PRESETS.into()) as u32
    };
    let fitted = |needed, preset: Option<u32>| preset.map(|least| least * presets(needed, preset));
    let caps = Caps {
        max_fanout_per_node: fitted(demand.fanout, floor.max_fanout_per_node),
        max_nodes: fitted(demand.nodes, floor.max_nodes),
        max_edges: fitted(demand.edges, floor.max_edges),
        max_paths: floor.max_paths.map(|least| least * presets(demand.nodes, floor.max_nodes)),
        max_work_units: fitted(demand.work_units, floor.max_work_units),
        ..floor
    };
    let runs =
        group.iter().map(|repo| expand_all(&repo.index, &repo.random_seeds, caps)).collect::<Result<Vec<_>>>()?;
    Ok(Calibrated {
        repos: group.iter().map(|repo| repo.result.id.clone()).collect(),
        chunks: group.iter().map(|repo| repo.result.chunks).sum::<usize>() / group.len(),
        caps,
        truncation_rate: share(runs.iter().flatten().map(|run| !run.cut_by.is_empty())),
    })
}

fn summarize(repos: &[&RepoResult]) -> TierSummary {
    let graph = |name: &String| {
        let p95 = |measure: fn(&GraphStats) -> u64| {
            Percentiles::from_iter(repos.iter().map(|repo| measure(&repo.graph_stats[name]))).p95
        };
        TierGraph {
            nodes_p95: p95(|stats| stats.nodes),
            edges_p95: p95(|stats| stats.edges),
            degree_p95: p95(|stats| stats.degree.p95),
        }
    };
    TierSummary {
        repos_measured: repos.len(),
        graph_stats: repos[0].graph_stats.keys().map(|name| (name.clone(), graph(name))).collect(),
        expansion_stats: measure::expansion_stats(repos.iter().flat_map(|repo| &repo.expansions)),
    }
}

impl Calibration {
    /// Writes `<out_dir>/<date>/graph-caps`, in place of any earlier bundle of that date, and returns it.
    pub(crate) fn write_bundle(&self, out_dir: &Path) -> Result<PathBuf> {
        let date = self.summary.generated_at.split('T').next().unwrap_or_default();
        let folder = out_dir.join(date).join("graph-caps");
        for earlier in fs_err::read_dir(folder.join("repos")).into_iter().flatten() {
            let path = earlier?.path();
            if path.extension().is_some_and(|extension| extension == "json") {
                fs_err::remove_file(path)?;
            }
        }
        self.repos.iter().try_for_each(|repo| write_json(&folder.join(format!("repos/{}.json", repo.id)), repo))?;
        write_json(&folder.join("graph-caps-defaults.json"), &self.defaults)?;
        write_json(&folder.join("summary.json"), &self.summary)?;
        Ok(folder)
    }

    /// Writes the file that the options named, if any, and returns any warning for the user.
    pub(crate) fn write_defaults(&mut self) -> Result<Option<String>> {
        self.defaults_file.take().map_or(Ok(None), |file| file.write(&self.defaults))
    }
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
    Ok(fs_err::write(path, serde_json::to_string_pretty(value).expect("results are plain data") + "\n")?)
}
