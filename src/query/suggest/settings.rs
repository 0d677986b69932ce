//! The settings module that Django loads for every test, and the code that it names.

use super::configs::PYTEST_CONFIGS;
use super::reach::implied;
use super::suite::Suite;
use crate::Result;
use crate::graph::{ChunkKind, Node, NodeId, Step};
use crate::ir::FileId;
use crate::query::projects::{Ecosystem, folders_above};

const VARIABLE: &str = "DJANGO_SETTINGS_MODULE";
/// What these name may run in any test. What the others name runs for requests, or where the repo reads them.
#[rustfmt::skip]
const PERVASIVE_SETTINGS: &[&str] = &[
    "INSTALLED_APPS", "DATABASES", "DATABASE_ROUTERS", "CACHES", "STORAGES", "LOGGING", "TEST_RUNNER", "EMAIL_BACKEND",
    "PASSWORD_HASHERS", "DEFAULT_AUTO_FIELD", "FORM_RENDERER", "AUTH_USER_MODEL",
];
/// The functions by which Django runs what these name with no request.
const RUN_BY: &[(&str, &[&str])] = &[
    (
        "AUTHENTICATION_BACKENDS",
        &["authenticate", "aauthenticate", "login", "has_perm", "has_perms", "get_all_permissions"],
    ),
    ("AUTH_PASSWORD_VALIDATORS", &["validate_password", "password_changed"]),
    ("TEMPLATES", &["render_to_string", "get_template", "Template"]),
];
/// Each route leads to its own tests.
const ROUTES_SETTING: &str = "ROOT_URLCONF";

impl<'a> Suite<'a> {
    /// If the file is a project's settings, the project's folder. Those in one `settings` folder extend each other.
    pub(super) fn project_set_up_by(&self, file: FileId) -> Result<Option<&'a str>> {
        let (network, graph) = (self.network, &self.network.graph);
        if network.ecosystem(file)? != Some(Ecosystem::Python) {
            return Ok(None);
        }
        let module = graph.name(graph.file(file)?.importable_name)?;
        let shared = module.rsplit_once('.').map(|(package, _)| package).filter(|it| it.ends_with("settings"));
        let is_named = |config: &str| {
            let mut values = config.split(VARIABLE).skip(1).filter_map(|rest| {
                rest.split(|it: char| !it.is_alphanumeric() && !"_.".contains(it)).find(|word| !word.is_empty())
            });
            values.any(|value| value == module || shared.is_some_and(|package| value.starts_with(package)))
        };
        Ok(folders_above(graph.path(file)?).find(|folder| {
            let mut configs =
                ["manage.py"].iter().chain(PYTEST_CONFIGS).filter_map(|it| network.projects.read(folder, it));
            configs.any(|config| is_named(&config))
        }))
    }

    pub(super) fn settings_steps(&self, node: &Node) -> Result<Vec<Step>> {
        let is_setting = matches!(node.kind, ChunkKind::Module | ChunkKind::Variable);
        match is_setting.then(|| self.project_set_up_by(node.file)).transpose()?.flatten() {
            Some(folder) => {
                self.tests_under(folder, |path| path.ends_with(".py"), "the runner loads it as the settings")
            }
            None => Ok(Vec::new()),
        }
    }

    /// The framework then calls its methods.
    pub(super) fn is_named_in_settings(&self, class: NodeId) -> Result<bool> {
        let (graph, node) = (&self.network.graph, self.network.graph.node(class)?);
        let name = format!("{}.{}", graph.name(graph.file(node.file)?.importable_name)?, graph.name(node.symbol)?);
        Ok(self.chunks_quoting(&name)?.iter().any(|&it| graph.node(it).is_ok_and(|it| !self.is_test_code(it.file))))
    }

    /// From code to a chunk that has its dotted name in a string.
    pub(super) fn steps_to_quoter(&self, chunk: NodeId) -> Result<Vec<Step>> {
        let graph = &self.network.graph;
        let node = graph.node(chunk)?;
        let name = graph.name(node.name)?;
        if graph.file(node.file)?.is_test || PERVASIVE_SETTINGS.contains(&name) {
            return Ok(vec![implied(chunk, "a string there names it")]);
        }
        if name == ROUTES_SETTING {
            return Ok(Vec::new());
        }
        let senders = self.requests()?.senders().map(|sender| implied(sender, "a setting runs it for requests"));
        let mut steps = Vec::from_iter(senders.chain(self.network.readers_by_name(chunk)?));
        for function in RUN_BY.iter().filter(|it| it.0 == name).flat_map(|it| it.1) {
            for file in graph.file_ids().filter(|&file| self.is_test_code(file)) {
                let callers = self.network.chunks_with_word(file, function)?.into_iter();
                steps.extend(callers.map(|caller| implied(caller, "a setting runs it for this call")));
            }
        }
        Ok(steps)
    }
}
