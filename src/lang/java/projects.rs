//! Maven and Gradle modules, which decide between classes that have one qualified name.
//!
//! Build files are programs, or may inherit from files that are not here. So they only ever say
//! which class is nearer, and never hide one.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lang::{Requirement, Workspace};

/// Above the number of folders between any two files, so that modules count first.
const STEP_BETWEEN_MODULES: u32 = 1_000;

#[derive(Default)]
struct Project<'a> {
    /// Maven's artifact ids, and the last parts of Gradle's project paths.
    name: &'a str,
    dependencies: Vec<&'a str>,
    /// The group, artifact and scope of each of Maven's.
    coordinates: Vec<[&'a str; 3]>,
}

pub(super) struct Projects<'a> {
    by_folder: FxHashMap<&'a str, Project<'a>>,
    /// The names of all that a project depends on, directly or not.
    reachable: FxHashMap<&'a str, FxHashSet<&'a str>>,
}

fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub(super) fn is_build_file(path: &str) -> bool {
    matches!(split_path(path).1, "pom.xml" | "build.gradle" | "build.gradle.kts")
}

/// `main` in `app/src/main/java/A.java`.
pub(super) fn source_set(path: &str) -> Option<&str> {
    let folders = || path.split('/');
    let mut runs = folders().zip(folders().skip(1)).zip(folders().skip(2));
    runs.find(|&((outer, _), inner)| outer == "src" && inner == "java").map(|((_, set), _)| set)
}

pub(super) fn is_test_set(set: &str) -> bool {
    set == "it" || set.starts_with("test") || set.contains("Test") || set.ends_with("-test")
}

impl<'a> Projects<'a> {
    pub(super) fn new(workspace: Workspace<'a>, warnings: &mut Vec<String>) -> Self {
        let mut by_folder = FxHashMap::default();
        for (path, text) in workspace.manifests.iter().filter(|(path, _)| is_build_file(path)) {
            let (folder, file) = split_path(path);
            let project = if file == "pom.xml" { maven(text) } else { Some(gradle(folder, text)) };
            if project.is_none() {
                warnings.push(format!("{path}: it is not a whole Maven project, so its dependencies are ignored"));
            }
            by_folder.insert(folder, project.unwrap_or_default());
        }
        let by_name: FxHashMap<&str, &Project<'a>> = workspace
            .manifests
            .keys()
            .filter_map(|path| by_folder.get(split_path(path).0))
            .map(|it| (it.name, it))
            .collect();
        let reach = |project: &Project<'a>| {
            let (mut reached, mut pending) = (FxHashSet::default(), project.dependencies.clone());
            while let Some(name) = pending.pop() {
                if let Some(dependency) = by_name.get(name).filter(|_| reached.insert(name)) {
                    pending.extend(&dependency.dependencies);
                }
            }
            reached
        };
        let reachable = by_folder.iter().map(|(&folder, project)| (folder, reach(project))).collect();
        Self { by_folder, reachable }
    }

    /// Nothing where main code would see test code.
    pub(super) fn distance(&self, viewer: &str, declarer: &str) -> Option<u32> {
        if source_set(viewer) == Some("main") && source_set(declarer) == Some("test") {
            return None;
        }
        let steps = match (self.folder_of(viewer), self.folder_of(declarer)) {
            (own, other) if own == other => 0,
            (Some(own), Some(other)) if self.reachable[own].contains(self.by_folder[other].name) => 1,
            _ => 2,
        };
        let shared = viewer.split('/').zip(declarer.split('/')).take_while(|(own, other)| own == other).count();
        Some(steps * STEP_BETWEEN_MODULES + (viewer.split('/').count() - shared) as u32)
    }

    fn folder_of<'p>(&self, path: &'p str) -> Option<&'p str> {
        let folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
        folders.chain([""]).find(|folder| self.by_folder.contains_key(folder))
    }
}

/// Each as `group:artifact`.
pub(super) fn requirements(path: &str, text: &str) -> Vec<Requirement> {
    let named = |group: &str, artifact: &str, scope: &str| {
        Requirement::new(&format!("{group}:{artifact}"), scope.starts_with("test"))
    };
    if path.ends_with(".xml") {
        let coordinates = maven(text).unwrap_or_default().coordinates;
        return coordinates.into_iter().map(|[group, artifact, scope]| named(group, artifact, scope)).collect();
    }
    let in_line = |line: &str| {
        let mut parts = line.split(['"', '\'']).nth(1)?.split(':');
        Some(named(parts.next()?, parts.next()?, line))
    };
    text.lines().map(str::trim).filter(|line| !line.starts_with("//")).filter_map(in_line).collect()
}

fn maven(text: &str) -> Option<Project<'_>> {
    let (mut project, mut open, mut rest) = (Project::default(), Vec::new(), text);
    loop {
        rest = rest.split_once('<')?.1;
        let closer = [("!--", "-->"), ("![CDATA[", "]]>")].into_iter().find(|(opener, _)| rest.starts_with(opener));
        let (tag, after) = rest.split_once(closer.map_or(">", |(_, closer)| closer))?;
        rest = after;
        if tag.starts_with('/') {
            open.pop();
            if open.is_empty() {
                return Some(project);
            }
        } else if !tag.starts_with(['!', '?']) && !tag.ends_with('/') {
            open.push(tag.split_whitespace().next()?);
            let content = after.split('<').next()?.trim();
            match open[..] {
                ["project", "artifactId"] => project.name = content,
                ["project", "dependencies", "dependency"] => project.coordinates.push([""; 3]),
                ["project", "dependencies", "dependency", key] => {
                    project.dependencies.extend((key == "artifactId").then_some(content));
                    if let Some(part) = ["groupId", "artifactId", "scope"].iter().position(|it| *it == key) {
                        project.coordinates.last_mut()?[part] = content;
                    }
                }
                _ => {}
            }
        }
    }
}

/// Reads `project(":shop:core")`, and takes a project to be named after its folder.
fn gradle<'a>(folder: &'a str, text: &'a str) -> Project<'a> {
    let paths = text.split("project(").skip(1).filter_map(|call| call.split(')').next()?.split(['"', '\'']).nth(1));
    let dependencies = paths.filter_map(|path| path.rsplit(':').next()).collect();
    Project { name: split_path(folder).1, dependencies, coordinates: Vec::new() }
}
