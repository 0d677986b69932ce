//! Which files a runner's settings make it collect.

use serde_json::Value;

use super::patterns::{Folders, Pattern, any_has};
use super::runners::Runner;
use crate::vocabulary::settings::{FOLDER, OPEN, REGEX};

const JEST_FILES: [&str; 2] = ["**/__tests__/**/*.?([mc])[jt]s?(x)", "**/?(*.)+(spec|test).?([mc])[jt]s?(x)"];
/// Those of Vitest and of Playwright.
const MARKED_FILES: &str = "**/*.{test,spec}.?([mc])[jt]s?(x)";
const SETUP_KEYS: [&str; 6] = ["setupFiles", "setupFilesAfterEnv", "globalSetup", "globalTeardown", "require", "file"];

/// Ordered so that the greatest of several projects' is the config's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    LeftOut,
    Unknown,
    Collected,
}

/// A file must be under one of the `roots`, match an `include`, and match no `exclude`.
struct Project {
    roots: Vec<Pattern>,
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

#[derive(Default)]
pub(super) struct Collection {
    projects: Vec<Project>,
    /// The scripts that it loads for every test, each with or without its extension.
    pub setup: Vec<String>,
}

/// One object of settings.
#[derive(Clone, Copy)]
struct Settings<'v> {
    own: &'v Value,
    /// Where a key that it lacks is looked up.
    inherited: &'v Value,
    /// Whether such a key may be set where the text does not show it.
    is_open: bool,
    /// The whole config, in which code may change a setting later.
    text: &'v str,
}

impl<'v> Settings<'v> {
    fn new(own: &'v Value, text: &'v str) -> Self {
        Self { own, inherited: &Value::Null, is_open: !own.is_object() || own.get(OPEN).is_some(), text }
    }

    fn get(&self, key: &str) -> Option<&'v Value> {
        self.own.get(key).or(self.inherited.get(key))
    }

    /// A null among them stands for any more.
    fn items(&self, key: &str) -> Option<Vec<&'v Value>> {
        let value = self.get(key)?;
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter();
        Some(items.chain(self.text.contains(&format!(".{key}")).then_some(&Value::Null)).collect())
    }

    fn patterns(&self, key: &str, read: impl Fn(&str) -> Pattern) -> Option<Vec<Pattern>> {
        let pattern = |item: &Value| match item.get(REGEX).and_then(Value::as_str) {
            Some(regex) => Pattern::regex(regex),
            None => item.as_str().map_or(Pattern::Unknown, &read),
        };
        Some(self.items(key)?.into_iter().map(pattern).collect())
    }

    /// What stands for a key that is absent.
    fn default(&self, key: &str, patterns: impl IntoIterator<Item = Pattern>) -> Vec<Pattern> {
        if self.is_open || self.text.contains(&format!(".{key}")) {
            vec![Pattern::Unknown]
        } else {
            Vec::from_iter(patterns)
        }
    }

    fn texts(&self, key: &str) -> impl Iterator<Item = &'v str> + use<'v> {
        self.items(key).unwrap_or_default().into_iter().filter_map(Value::as_str)
    }
}

impl Collection {
    /// `folder` is that of the config, `start` the one that the runner starts in, and `text` the config's source.
    pub(super) fn new(runner: Runner, settings: &Value, [folder, start]: [&str; 2], text: &str) -> Self {
        let root = if matches!(runner, Runner::Vitest | Runner::Mocha) { start } else { folder };
        let (mut collection, folders) = (Self::default(), Folders::new(folder, root));
        let top = Settings::new(settings, text);
        let read = match runner {
            Runner::Jest => collection.jest(top, &folders),
            Runner::Vitest => collection.vitest(top, &folders),
            Runner::Playwright => collection.playwright(top, &folders),
            Runner::Mocha => collection.mocha(top, &folders),
            _ => collection.pytest(top, &folders),
        };
        if read.is_none() {
            collection.add_unknown(vec![Pattern::Unknown]);
        }
        collection
    }

    /// An exclusion that cannot be read is taken to leave the file in.
    pub(super) fn verdict(&self, path: &str) -> Verdict {
        let path = format!("/{path}");
        let of = |project: &Project| match (any_has(&project.roots, &path), any_has(&project.include, &path)) {
            (Some(false), _) | (_, Some(false)) => Verdict::LeftOut,
            _ if any_has(&project.exclude, &path) == Some(true) => Verdict::LeftOut,
            (Some(true), Some(true)) => Verdict::Collected,
            _ => Verdict::Unknown,
        };
        self.projects.iter().map(of).max().unwrap_or(Verdict::Unknown)
    }

    /// Nothing is known of it.
    pub(super) fn is_empty(&self) -> bool {
        self.projects.is_empty()
    }

    fn add_unknown(&mut self, roots: Vec<Pattern>) {
        self.projects.push(Project { roots, include: vec![Pattern::Unknown], exclude: Vec::new() });
    }

    fn add_setup(&mut self, settings: Settings<'_>, folders: &Folders) {
        let files = SETUP_KEYS.iter().flat_map(|key| settings.texts(key));
        self.setup.extend(files.map(|it| folders.path(it).trim_start_matches('/').to_owned()));
    }

    /// One that is given by its path has a config of its own, which speaks for the files there.
    fn add_projects<'v>(
        &mut self,
        projects: Vec<&'v Value>,
        folders: &Folders,
        mut add: impl FnMut(&mut Self, &'v Value) -> Option<()>,
    ) -> Option<()> {
        for project in projects {
            match project.as_str() {
                Some(path) if path.starts_with('!') => {}
                Some(path) if !path.rsplit('/').next()?.contains('.') => {
                    self.add_unknown(folders.glob_or_folder(path).into())
                }
                _ if project.is_object() && add(self, project).is_some() => {}
                _ => self.add_unknown(vec![Pattern::Unknown]),
            }
        }
        Some(())
    }

    fn jest(&mut self, mut settings: Settings<'_>, outer: &Folders) -> Option<()> {
        let folders = outer.rooted(settings.get("rootDir"))?;
        self.add_setup(settings, &folders);
        if let Some(projects) = settings.items("projects") {
            return self
                .add_projects(projects, &folders, |this, it| this.jest(Settings::new(it, settings.text), &folders));
        }
        settings.is_open |=
            settings.get("preset").is_some_and(|it| !it.as_str().is_some_and(|it| it.starts_with("ts-jest")));
        // Jest matches whole paths, so a glob that starts with a name matches nothing that can be foreseen.
        let glob = |written: &str| match written {
            _ if written.starts_with("<rootDir>") || written.starts_with(FOLDER) => folders.glob(written),
            _ if written.starts_with("**") || written.starts_with('!') => Pattern::glob(written),
            _ => Pattern::Unknown,
        };
        let include = settings.patterns("testRegex", |it| folders.regex(it)).or(settings.patterns("testMatch", glob));
        let mut exclude = settings.patterns("testPathIgnorePatterns", |it| folders.regex(it)).unwrap_or_default();
        exclude.extend(settings.texts("testMatch").filter_map(|it| it.strip_prefix('!')).map(glob));
        let roots = settings.patterns("roots", |it| Pattern::under(&folders.path(it)));
        self.projects.push(Project {
            roots: roots.unwrap_or_else(|| vec![Pattern::under(&folders.root)]),
            include: include.unwrap_or_else(|| settings.default("testMatch", JEST_FILES.map(Pattern::glob))),
            exclude,
        });
        Some(())
    }

    fn vitest(&mut self, config: Settings<'_>, outer: &Folders) -> Option<()> {
        let (text, none) = (config.text, Value::Object(serde_json::Map::new()));
        if let Some(workspace) = config.own.as_array() {
            return self.add_projects(workspace.iter().collect(), outer, |this, it| {
                this.vitest(Settings::new(it, text), outer)
            });
        }
        let mut settings = Settings::new(config.get("test").unwrap_or(&none), text);
        settings.is_open |= config.is_open;
        let folders = outer.rooted(settings.get("root").or(config.get("root")))?;
        self.add_setup(settings, &folders);
        if let Some(projects) = settings.items("projects").or(settings.items("workspace")) {
            let adds_files = settings.is_open || ["include", "dir"].iter().any(|key| settings.get(key).is_some());
            return self.add_projects(projects, &folders, |this, project| {
                let inherits = project.get("extends").is_some_and(|it| it.as_bool().is_none_or(|it| it && adds_files));
                this.vitest(Settings::new(project, text), &folders).filter(|()| !inherits)
            });
        }
        let folders = folders.rooted(settings.get("dir"))?;
        let include = settings.patterns("include", |it| folders.glob(it));
        let mut include = include.unwrap_or_else(|| settings.default("include", [folders.glob(MARKED_FILES)]));
        include.extend(settings.patterns("includeSource", |_| Pattern::Unknown).unwrap_or_default());
        let negated = settings.texts("include").filter_map(|it| it.strip_prefix('!'));
        let exclude = settings.texts("exclude").chain(negated).flat_map(|it| folders.glob_or_folder(it)).collect();
        self.projects.push(Project { roots: vec![Pattern::under("")], include, exclude });
        Some(())
    }

    fn playwright(&mut self, top: Settings<'_>, folders: &Folders) -> Option<()> {
        self.add_setup(top, folders);
        for project in top.items("projects").unwrap_or(vec![top.own]) {
            let own = Settings::new(project, top.text);
            let settings = Settings { inherited: top.own, is_open: own.is_open || top.is_open, ..own };
            let glob = |written: &str| Pattern::glob(&format!("**/{}", written.trim_start_matches("**/")));
            let include = settings.patterns("testMatch", glob);
            self.projects.push(Project {
                roots: vec![Pattern::under(&folders.rooted(settings.get("testDir"))?.root)],
                include: include.unwrap_or_else(|| settings.default("testMatch", [glob(MARKED_FILES)])),
                exclude: settings.patterns("testIgnore", glob).unwrap_or_default(),
            });
        }
        Some(())
    }

    /// It also runs whatever its command line names, so only `ignore` leaves a file out.
    fn mocha(&mut self, settings: Settings<'_>, folders: &Folders) -> Option<()> {
        self.add_setup(settings, folders);
        let inside = if settings.get("recursive") == Some(&Value::Bool(true)) { "**/*" } else { "*" };
        let extensions = Vec::from_iter(settings.texts("extension").map(|it| it.trim_start_matches('.')));
        let extensions = if extensions.is_empty() { "js,cjs,mjs".to_owned() } else { extensions.join(",") };
        let specs = settings
            .texts("spec")
            .flat_map(|it| [folders.glob(it), folders.glob(&format!("{it}/{inside}.{{{extensions}}}"))]);
        self.projects.push(Project {
            roots: vec![Pattern::under("")],
            include: specs.chain([Pattern::Unknown]).collect(),
            exclude: settings.texts("ignore").chain(settings.texts("exclude")).map(|it| folders.glob(it)).collect(),
        });
        Some(())
    }

    /// Names decide within `testpaths`.
    fn pytest(&mut self, settings: Settings<'_>, folders: &Folders) -> Option<()> {
        let is_root = |it: &str| folders.path(it) == folders.root;
        let paths = settings.texts("testpaths").flat_map(|it| folders.glob_or_folder(it));
        self.add_unknown(paths.chain(settings.texts("testpaths").any(is_root).then_some(Pattern::Unknown)).collect());
        Some(())
    }
}
