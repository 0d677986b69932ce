//! The commands that run some test files: from which folder, and with which words.

use std::collections::BTreeMap;

use super::collection::Verdict;
use super::configs::PYTEST_CONFIGS;
use super::runners::{Runner, Signs, split_path};
use super::suite::Suite;
use super::{Invocation, TestCommand, gradle};
use crate::Result;
use crate::graph::NodeId;
use crate::query::projects::{Ecosystem, folders_above};

const GRADLE_SETTINGS: &[&str] = &["settings.gradle", "settings.gradle.kts"];

/// The folder that a runner starts in, and the config that it must be given.
type Launch<'p> = (&'p str, Option<String>);

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

impl Suite<'_> {
    /// `doctested` has the folders of the crates whose doctests are affected.
    pub(super) fn commands(
        &self,
        files: &[&str],
        doctested: &[&str],
        chosen: Option<Runner>,
    ) -> Result<Vec<TestCommand>> {
        let mut groups = BTreeMap::<Runner, BTreeMap<Launch<'_>, Vec<&str>>>::new();
        for (path, _) in self.paths().filter(|(path, _)| files.binary_search(path).is_ok()) {
            let Some(signs) = self.runner(path, chosen)? else { continue };
            groups.entry(signs.runner).or_default().entry(self.launch(path, signs)).or_default().push(path);
        }
        if !doctested.is_empty() {
            groups.entry(Runner::Cargo).or_default();
        }
        let command = |(runner, folders): (Runner, BTreeMap<Launch<'_>, Vec<&str>>)| {
            let mut invocations: Vec<Invocation> =
                folders.iter().map(|(launch, paths)| self.invocation(runner, launch, paths)).collect();
            let doctests = doctested.iter().filter(|_| runner == Runner::Cargo);
            invocations.extend(doctests.map(|folder| Invocation::new(folder, words(&["cargo", "test", "--doc"]))));
            let paths = Vec::from_iter(folders.values().flatten().copied());
            let arguments = match runner {
                Runner::Django => {
                    invocations.iter().flat_map(|it| &it.words[runner.program().len()..]).cloned().collect()
                }
                Runner::Cargo if paths.is_empty() => words(&["--workspace", "--doc"]),
                Runner::Cargo => [words(&["--workspace"]), self.cargo_targets(&paths)].concat(),
                _ => runner.arguments(&paths),
            };
            TestCommand { runner, program: words(runner.program()), arguments, invocations }
        };
        Ok(groups.into_iter().map(command).collect())
    }

    fn launch<'p>(&self, path: &'p str, signs: &Signs) -> Launch<'p> {
        match self.network.collected_by(signs.runner, path).filter(|it| it.verdict != Verdict::LeftOut) {
            Some(config) => (config.folder, config.named),
            None => (self.working_folder(path, signs), None),
        }
    }

    /// Where the runner finds its config.
    fn working_folder<'p>(&self, path: &'p str, signs: &Signs) -> &'p str {
        let projects = &self.network.projects;
        let with = |names: &'static [&'static str]| folders_above(path).filter(move |it| projects.has_any(it, names));
        let found = match signs.runner {
            Runner::Pytest | Runner::Unittest => with(PYTEST_CONFIGS).next(),
            Runner::Django => with(&["manage.py"]).next(),
            Runner::Go => with(Ecosystem::Go.manifests()).next(),
            Runner::Cargo => with(Ecosystem::Cargo.manifests()).next(),
            Runner::Maven => with(&["pom.xml"]).last(),
            Runner::Gradle => with(GRADLE_SETTINGS).next().or_else(|| with(Ecosystem::Jvm.manifests()).next()),
            _ => {
                let has = |folder, sign: &(&str, &str)| self.has_sign(folder, *sign);
                let configs =
                    || signs.manifests.iter().filter(|(name, word)| name.ends_with('.') || word.ends_with('{'));
                (folders_above(path).find(|folder| configs().any(|sign| has(folder, sign))))
                    .or_else(|| folders_above(path).find(|folder| signs.manifests.iter().any(|sign| has(folder, sign))))
                    .or_else(|| with(Ecosystem::Node.manifests()).next())
            }
        };
        found.unwrap_or_default()
    }

    fn invocation(&self, runner: Runner, (folder, config): &Launch<'_>, paths: &[&str]) -> Invocation {
        let inside = Vec::from_iter(paths.iter().map(|path| &path[folder.len()..]));
        let wrapped = |wrapper: &str, program: &str| match self.network.projects.read(folder, wrapper) {
            Some(_) => vec![format!("./{wrapper}")],
            None => words(&[program]),
        };
        let all = match runner {
            Runner::Gradle => [wrapped("gradlew", "gradle"), self.gradle_tasks(folder, paths)].concat(),
            Runner::Maven => [wrapped("mvnw", "mvn"), words(&["test"]), runner.arguments(&inside)].concat(),
            Runner::Cargo => [words(runner.program()), self.cargo_targets(paths)].concat(),
            _ => {
                let config = Vec::from_iter(config.iter().map(|it| format!("--config={it}")));
                [words(runner.program()), config, runner.arguments(&inside)].concat()
            }
        };
        Invocation::new(folder, all)
    }

    /// A filter belongs to the task before it, and fails in a project that has no such test.
    fn gradle_tasks(&self, root: &str, paths: &[&str]) -> Vec<String> {
        let mut tasks = BTreeMap::<String, Vec<&str>>::new();
        let settings = GRADLE_SETTINGS.iter().find_map(|name| self.network.projects.read(root, name));
        let included = gradle::projects(settings.as_deref().unwrap_or_default());
        for &path in paths {
            let package = self.network.projects.package_of(path, Some(Ecosystem::Jvm));
            let mut nearer = folders_above(path).take_while(|it| it.len() >= package.len());
            let listed = nearer.find_map(|it| Some((it, format!("{}:", included.get(it.strip_prefix(root)?)?))));
            let (folder, project) =
                listed.unwrap_or_else(|| (package, package.strip_prefix(root).unwrap_or_default().replace('/', ":")));
            let source_set = path[folder.len()..].strip_prefix("src/").and_then(|rest| rest.split('/').next());
            tasks.entry(format!(":{project}{}", source_set.unwrap_or("test"))).or_default().push(path);
        }
        tasks.into_iter().flat_map(|(task, paths)| [vec![task], Runner::Gradle.arguments(&paths)].concat()).collect()
    }

    /// A path does not tell whether a unit test is a library's or a binary's, so all test targets stand for it.
    fn cargo_targets(&self, paths: &[&str]) -> Vec<String> {
        let target = |path: &&str| {
            let package = self.network.projects.package_of(path, Some(Ecosystem::Cargo));
            let inside = &path[package.len()..];
            let manifest =
                self.network.projects.read(package, "Cargo.toml").and_then(|it| it.parse::<toml::Table>().ok());
            let mut declared = manifest.iter().filter_map(|it| it.get("test")?.as_array()).flatten();
            let declared = declared.find(|test| test.get("path").and_then(|it| it.as_str()) == Some(inside));
            let name = match split_path(inside.strip_prefix("tests/").unwrap_or("src/")) {
                _ if let Some(test) = declared => test.get("name")?.as_str()?,
                ("", name) => name.strip_suffix(".rs")?,
                (folder, "main.rs") if folder.matches('/').count() == 1 => folder.trim_end_matches('/'),
                _ => return None,
            };
            Some(format!("--test={name}"))
        };
        paths.iter().map(target).collect::<Option<_>>().unwrap_or_else(|| words(&["--tests"]))
    }

    /// The folders of the libraries that hold one of the chunks and have a doctest.
    pub(super) fn doctested(&self, nodes: impl Iterator<Item = NodeId>) -> Result<Vec<&str>> {
        let (network, mut packages) = (self.network, std::collections::BTreeSet::new());
        for node in nodes.filter(|&node| network.removed(node).is_none()) {
            let file = network.graph.node(node)?.file;
            if network.ecosystem(file)? == Some(Ecosystem::Cargo) && !network.graph.file(file)?.is_test {
                packages.insert(network.package(file)?);
            }
        }
        let mut found = Vec::new();
        for package in packages.into_iter().filter(|package| network.projects.has_any(package, &["src/lib.rs"])) {
            for file in network.graph.files_under(&format!("{package}src/"))? {
                let source = network.sources.get(&network.graph, file)?;
                if source.is_some_and(|it| {
                    ["/// ```", "//! ```", "doc = include_str!"].iter().any(|fence| it.text().contains(fence))
                }) {
                    found.push(package);
                    break;
                }
            }
        }
        Ok(found)
    }
}

impl Invocation {
    fn new(folder: &str, words: Vec<String>) -> Self {
        Self { folder: folder.strip_suffix('/').unwrap_or(".").to_owned(), words }
    }
}
