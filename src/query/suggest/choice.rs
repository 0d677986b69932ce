//! Which runner runs a file, if any does.

use rustc_hash::FxHashMap;

use super::collection::Verdict;
use super::configs::SCRIPT_EXTENSIONS;
use super::runners::{self, Runner, Signs, matches};
use super::suite::{Suite, once};
use crate::Result;
use crate::graph::NodeId;
use crate::ir::FileId;
use crate::query::projects::folders_above;

const SUITE_FOLDERS: &[&str] = &["test", "tests", "testing", "integration", "integration_tests", "functional", "e2e"];

/// The specifiers that each file imports.
pub(super) type Imports<'a> = FxHashMap<FileId, Vec<&'a str>>;

impl<'a> Suite<'a> {
    fn imports(&self) -> Result<&Imports<'a>> {
        once(&self.imports, || {
            let (graph, mut imports) = (&self.network.graph, Imports::default());
            for import in graph.imports()? {
                let file = graph.node(graph.site(import.site)?.from)?.file;
                imports.entry(file).or_default().push(graph.text(import.specifier)?);
            }
            Ok(imports)
        })
    }

    /// With Playwright's among those of its helpers, since a project's own fixtures may wrap that runner.
    fn specifiers(&self, path: &str) -> Result<Vec<&'a str>> {
        let (graph, imports) = (&self.network.graph, self.imports()?);
        let Some(file) = graph.find_file(path)? else { return Ok(Vec::new()) };
        let mut specifiers = imports.get(&file).cloned().unwrap_or_default();
        for edge in graph.outgoing(NodeId(graph.file(file)?.nodes.start))? {
            let helper = graph.node(edge.other)?.file;
            let of_helper = imports.get(&helper).into_iter().flatten().filter(|it| it.contains("playwright"));
            specifiers.extend(of_helper.filter(|_| self.is_test_code(helper)));
        }
        Ok(specifiers)
    }

    /// What a file imports speaks before the manifests around it, but a runner that those name also
    /// runs tests that are written for another. Among them, one whose config collects the file comes first.
    pub(super) fn runner(&self, path: &str, chosen: Option<Runner>) -> Result<Option<&'static Signs>> {
        let row = self.rows.binary_search_by(|row| row.file.as_str().cmp(path)).ok().map(|at| &self.rows[at]);
        let Some(conventions) = row.and_then(|row| runners::conventions(&row.language_id)) else { return Ok(None) };
        let (runners, is_python) = (conventions.runners, conventions.language_ids == ["python"]);
        let specifiers = self.specifiers(path)?;
        let by_path = runners.iter().find(|signs| signs.paths.iter().any(|part| format!("/{path}").contains(part)));
        let by_import =
            runners.iter().find(|signs| specifiers.iter().any(|specifier| matches(signs.imports, specifier)));
        let is_named_in = |signs: &Signs, folder| signs.manifests.iter().any(|&sign| self.has_sign(folder, sign));
        let nearest = || {
            let named_in = |folder| runners.iter().filter(move |signs| is_named_in(signs, folder));
            let rank = |signs: &&Signs| match self.verdict(signs.runner, path) {
                Verdict::LeftOut => None,
                verdict => Some((signs.runner.drives_a_browser(), std::cmp::Reverse(verdict))),
            };
            let best = |folder| named_in(folder).filter(|it| rank(it).is_some()).min_by_key(rank);
            folders_above(path).find_map(best).or_else(|| folders_above(path).flat_map(named_in).next())
        };
        // pytest also runs a Django project's tests, wherever its config is.
        let first = || runners.iter().find(|signs| folders_above(path).any(|folder| is_named_in(signs, folder)));
        Ok((by_path.or(by_import).filter(|signs| signs.runner.drives_a_browser()))
            .or(runners.iter().find(|signs| Some(signs.runner) == chosen && !signs.runner.drives_a_browser()))
            .or(by_import.filter(|signs| !signs.runner.is_portable()))
            .or_else(|| if is_python { first() } else { nearest() })
            .or(by_import)
            .or(runners.last()))
    }

    fn verdict(&self, runner: Runner, path: &str) -> Verdict {
        self.network.collected_by(runner, path).map_or(Verdict::Unknown, |it| it.verdict)
    }

    /// What its own runner's config says of a file. `looks_like_test` is by its name and its cases.
    pub(super) fn verdict_on(&self, file: FileId, looks_like_test: bool) -> Result<Verdict> {
        let path = self.network.graph.path(file)?;
        let runners = self.conventions(file)?.map_or(&[][..], |conventions| conventions.runners);
        let telling = if looks_like_test { Verdict::LeftOut } else { Verdict::Collected };
        // `testpaths` is only a default, and projects run their other suites by naming the folder.
        let is_stray = looks_like_test && !path.split('/').any(|part| SUITE_FOLDERS.contains(&part));
        let has_config =
            |signs: &&Signs| signs.runner.collects_by_config() || (is_stray && signs.runner == Runner::Pytest);
        if !runners.iter().filter(has_config).any(|signs| self.verdict(signs.runner, path) == telling) {
            return Ok(Verdict::Unknown);
        }
        Ok(self.runner(path, None)?.map_or(Verdict::Unknown, |signs| self.verdict(signs.runner, path)))
    }

    /// A name that ends with a dot takes any extension of a script.
    pub(super) fn has_sign(&self, folder: &str, (name, word): (&str, &str)) -> bool {
        let extensions = if name.ends_with('.') { SCRIPT_EXTENSIONS } else { &[""] };
        let mut texts = extensions.iter().filter_map(|it| self.network.projects.read(folder, &format!("{name}{it}")));
        // `.pytest_cache` among the folders that a formatter skips is no sign.
        texts.any(|text| text.match_indices(word).any(|(at, _)| !text[at + word.len()..].starts_with("_cache")))
    }
}
