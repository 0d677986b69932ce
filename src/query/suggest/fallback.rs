//! The tests that are selected with no path to them: those of a package, and those that the config names.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::files::{Audience, Role, audience, role};
use super::runners::{split_path, wildcard_of};
use super::suite::Suite;
use crate::Result;
use crate::config::Glob;
use crate::graph::NodeId;
use crate::query::changed::Origin;
use crate::query::projects::{Ecosystem, folders_above};

const OWN_DATA_FOLDERS: &[&str] = &["testdata/", "__snapshots__/"];
/// The names of a file's own tests, up to their extension.
const OWN_TESTS: &[&str] = &["test_*.", "*_test.", "*.test.", "*.spec.", "*Test.", "*Tests."];

/// Test files by path, each with the first reason to run it.
#[derive(Default)]
pub(super) struct Fallback<'a> {
    pub tests: BTreeMap<&'a str, String>,
    /// Those of the reasons that a changed file gives for all of the suite.
    pub reasons_to_run_all: Vec<String>,
}

impl<'a> Fallback<'a> {
    pub(super) fn add(&mut self, files: Vec<&'a str>, reason: &str) {
        files.into_iter().for_each(|file| _ = self.tests.entry(file).or_insert_with(|| reason.to_owned()));
    }
}

fn selects(globs: &[Glob]) -> impl Fn(&str) -> bool + use<> {
    let matcher = Glob::matcher(globs);
    // A patch may name a path that is not in the repo.
    move |path| !path.starts_with('/') && matcher.matched_path_or_any_parents(path, false).is_ignore()
}

impl Suite<'_> {
    pub(super) fn ignores(&self) -> impl Fn(&str) -> bool + use<> {
        selects(&self.network.index.config().tests.ignore)
    }

    pub(super) fn fallback_for_files(&self, origin: &Origin) -> Result<Fallback<'_>> {
        let (mut fallback, is_ignored) = (Fallback::default(), self.ignores());
        let mut ruled = Vec::new();
        for rule in &self.network.index.config().tests.rules {
            let (is_changed, is_run) = (selects(std::slice::from_ref(&rule.changed)), selects(&rule.run));
            let seeded = origin.starts.iter().map(|start| &start.seed.place.file_rel_path);
            let changed: Vec<&String> =
                origin.paths.iter().chain(seeded).filter(|it| is_changed(it) && !is_ignored(it)).collect();
            let Some(first) = changed.first() else { continue };
            let tests: Vec<&str> = self.paths().map(|(path, _)| path).filter(|path| is_run(path)).collect();
            // A rule whose tests have moved must not switch the package's off.
            if !tests.is_empty() || rule.run.is_empty() {
                ruled.extend(changed.iter().copied());
            }
            fallback.add(tests, &format!("tests.rules names it for {first}"));
        }
        let mut known = BTreeMap::new();
        let uncovered = origin.changes.iter().flat_map(|changes| &changes.uncovered);
        for file in uncovered
            .filter(|it| !is_ignored(&it.file) && !ruled.contains(&&it.file) && !origin.cosmetic.contains_key(&it.file))
        {
            if let Some(tests) = self.tests_beside_data(&file.file) {
                fallback.add(tests, &format!("{} changed, and it is their data", file.file));
                continue;
            }
            let (folder, ecosystem) = match role(&file.file) {
                Role::Inert => continue,
                Role::Build(ecosystem) if self.network.folder_set_up_by(&file.file).is_none() => {
                    (split_path(&file.file).0, Some(ecosystem))
                }
                _ => (self.network.projects.package_of(&file.file, None), None),
            };
            let audience = audience(&file.file);
            let tests = match known.entry((folder, ecosystem, audience)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(self.tests_of_nearest(folder, ecosystem, audience)?),
            };
            let reason = format!("{} changed, and {}", file.file, file.reason);
            fallback.add(tests.clone(), &reason);
            if tests.len() == self.paths().count() {
                fallback.reasons_to_run_all.push(reason);
            }
        }
        Ok(fallback)
    }

    /// A folder with no tests and no dependents, as one of shared settings is, serves the packages around it.
    fn tests_of_nearest(&self, folder: &str, ecosystem: Option<Ecosystem>, audience: Audience) -> Result<Vec<&str>> {
        for above in folders_above(folder) {
            let tests = match audience {
                Audience::Readers if above != folder => break,
                Audience::Browsers if above != folder => self.tests_of(above, Some(Ecosystem::Node))?,
                _ => self.tests_of(above, ecosystem)?,
            };
            if !tests.is_empty() {
                return Ok(tests);
            }
        }
        Ok(Vec::new())
    }

    /// The tests in and under the folder that holds a `testdata` or `__snapshots__` with this file, if there are any.
    fn tests_beside_data(&self, path: &str) -> Option<Vec<&str>> {
        let folder =
            folders_above(path).find_map(|it| OWN_DATA_FOLDERS.iter().find_map(|name| it.strip_suffix(name)))?;
        let tests = Vec::from_iter(self.paths().map(|(path, _)| path).filter(|path| path.starts_with(folder)));
        (!tests.is_empty()).then_some(tests)
    }

    /// Of the test files that are named after a changed file, the nearest. New code gets its tests there.
    pub(super) fn tests_named_after(&self, path: &str) -> Vec<&str> {
        let (folder, name) = split_path(path);
        let Some((stem, extension)) = name.rsplit_once('.') else { return Vec::new() };
        let is_named = |test: &&str| {
            let test = split_path(test).1.strip_suffix(extension);
            test.is_some_and(|test| OWN_TESTS.iter().any(|pattern| wildcard_of(pattern, test) == Some(stem)))
        };
        let named = Vec::from_iter(self.paths().map(|(path, _)| path).filter(is_named));
        // A test in Go stands beside its code.
        let outermost = if extension == "go" { folder } else { self.network.projects.package_of(path, None) };
        let under = |above: &str| Vec::from_iter(named.iter().copied().filter(|test| test.starts_with(above)));
        let nearby = folders_above(path).take_while(|above| above.len() >= outermost.len());
        nearby.map(under).find(|tests| !tests.is_empty()).unwrap_or_default()
    }

    /// The tests of the packages in a folder and of their dependents. With no ecosystem given, those count whose
    /// manifests are in the folder, or all if none is.
    pub(super) fn tests_of(&self, folder: &str, ecosystem: Option<Ecosystem>) -> Result<Vec<&str>> {
        let projects = &self.network.projects;
        let mut ecosystems = Vec::from_iter(ecosystem);
        if ecosystems.is_empty() {
            ecosystems.extend(Ecosystem::ALL.into_iter().filter(|it| projects.has_any(folder, it.manifests())));
        }
        let mut packages = BTreeMap::new();
        for &ecosystem in &ecosystems {
            packages.insert(ecosystem, self.network.packages_depending_on(folder, ecosystem)?);
        }
        let is_wanted = |&(path, own): &(&str, Ecosystem)| match packages.get(&own) {
            Some(packages) => path.starts_with(folder) || packages.contains(projects.package_of(path, Some(own))),
            // Tests in another language may read a file of the package around them.
            None => ecosystem.is_none() && (ecosystems.is_empty() || path.starts_with(folder)),
        };
        Ok(self.paths().filter(is_wanted).map(|(path, _)| path).collect())
    }

    /// The chunks that name one of the changed files that the index does not cover, and the tests that name its folder.
    pub(super) fn readers(&self, origin: &Origin) -> Result<Vec<NodeId>> {
        let (network, is_ignored, mut readers) = (self.network, self.ignores(), Vec::new());
        let uncovered = origin.changes.iter().flat_map(|changes| &changes.uncovered).map(|it| it.file.as_str());
        let mut by_name = rustc_hash::FxHashMap::<&str, Vec<&str>>::default();
        for path in origin.paths.iter().filter(|path| !is_ignored(path)) {
            readers.extend(self.named_paths()?.naming_folder_above(path));
        }
        let is_only_read = |path: &str| !matches!(role(path), Role::Build(_)) || origin.cosmetic.contains_key(path);
        for path in uncovered.filter(|path| !is_ignored(path) && is_only_read(path)) {
            by_name.entry(split_path(path).1).or_default().push(path);
        }
        for file in network.graph.file_ids().filter(|_| !by_name.is_empty()) {
            let Some(source) = network.sources.get(&network.graph, file)? else { continue };
            // A bare name says little about a file in another package.
            let reader = network.graph.path(file)?;
            let is_near = |path: &str| reader.starts_with(network.projects.package_of(path, None));
            let embedded =
                (1..).zip(source.text().lines()).filter_map(|(at, it)| Some((at + 1, it.strip_prefix("//go:embed ")?)));
            let named = source.strings().map(|(line, _, text)| (line, text)).chain(embedded).filter(|(_, text)| {
                // What follows the last placeholder, without a bundler's query.
                let text = text
                    .split('?')
                    .next()
                    .and_then(|it| it.rsplit('}').next()?.rsplit("%s").next())
                    .unwrap_or_default();
                let tail = text.trim_start_matches("../").trim_start_matches("./").trim_start_matches('/');
                by_name.get(split_path(tail).1).is_some_and(|paths| {
                    paths.iter().any(|path| path.ends_with(tail) && (tail.contains('/') || is_near(path)))
                })
            });
            let mut lines = Vec::from_iter(named.map(|(line, _)| line));
            for sign in origin.cosmetic.values().flatten().filter(|sign| source.text().contains(*sign)) {
                lines.extend((1..).zip(source.text().lines()).filter(|(_, line)| line.contains(sign)).map(|it| it.0));
            }
            lines.sort_unstable();
            readers.extend(network.innermost_at(file, &lines)?.into_iter().flatten());
        }
        Ok(readers)
    }
}
