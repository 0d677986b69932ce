//! The folders that a repo's manifests put on the import path.

use toml::Value;

use super::split_path;
use crate::lang::Workspace;

/// Keys of `pyproject.toml` whose strings are such folders. `*` stands for every item of a list.
const SOURCE_FOLDER_KEYS: &[&[&str]] = &[
    &["tool", "setuptools", "package-dir", ""],
    &["tool", "setuptools", "packages", "find", "where"],
    &["tool", "poetry", "packages", "*", "from"],
    &["tool", "pdm", "build", "package-dir"],
    &["tool", "uv", "build-backend", "module-root"],
    &["tool", "maturin", "python-source"],
    &["tool", "hatch", "build", "sources"],
    &["tool", "hatch", "build", "targets", "wheel", "sources"],
    &["tool", "pytest", "ini_options", "pythonpath"],
    &["tool", "pytest", "pythonpath"],
    &["tool", "pyright", "extraPaths"],
];

/// Keys whose strings are packages, so that the folders above them are on the path.
const PACKAGE_KEYS: &[&[&str]] =
    &[&["tool", "hatch", "build", "packages"], &["tool", "hatch", "build", "targets", "wheel", "packages"]];

/// A folder with a manifest or a `setup.py`, or the repo's root.
pub(super) struct Project {
    pub folder: String,
    /// Folders besides its own that hold its packages. They need not exist.
    pub source_folders: Vec<String>,
}

/// Sorted by folder, so the repo's root comes first.
pub(super) fn find_projects(workspace: Workspace<'_>, warnings: &mut Vec<String>) -> Vec<Project> {
    let mut declared = std::collections::BTreeMap::from([("", Vec::new())]);
    for file in workspace.program.files.rows() {
        if let (folder, "setup.py") = split_path(&file.path) {
            let roots = package_dirs(&file.facts.text).filter(|(name, _)| name.is_empty());
            declared.entry(folder).or_insert_with(Vec::new).extend(roots.map(|(_, root)| root.to_owned()));
        }
    }
    for (path, text) in workspace.manifests {
        let text = text.trim_start_matches('\u{feff}');
        let (folder, named) = match split_path(path) {
            (folder, "setup.cfg" | "pytest.ini") => (folder, folders_in_setup_cfg(text)),
            (folder, "pyproject.toml") => {
                let named = folders_in_pyproject(text).unwrap_or_else(|error| {
                    let cause = error.message().trim();
                    warnings.push(format!("{path} is not valid TOML ({cause}), so its source folders are not used"));
                    Vec::new()
                });
                (folder, named)
            }
            _ => continue,
        };
        declared.entry(folder).or_default().extend(named);
    }
    let project = |(folder, named): (&str, Vec<String>)| {
        let relative = named.iter().map(String::as_str).chain(["src"]);
        Project { folder: folder.to_owned(), source_folders: relative.filter_map(|path| join(folder, path)).collect() }
    };
    declared.into_iter().map(project).collect()
}

/// Each package that a project keeps in a folder of another name, with that folder.
pub(super) fn renamed_packages(workspace: Workspace<'_>) -> Vec<(&str, String)> {
    let scripts = workspace.program.files.rows().iter().map(|file| (&file.path, &file.facts.text));
    let is_manifest = |(path, _): &(&String, &String)| matches!(split_path(path).1, "setup.py" | "pyproject.toml");
    let mut renamed = Vec::new();
    for (path, text) in scripts.chain(workspace.manifests).filter(is_manifest) {
        let named = package_dirs(text).filter(|(name, _)| !name.is_empty() && !name.contains('.'));
        renamed.extend(named.filter_map(|(name, folder)| Some((name, join(split_path(path).0, folder)?))));
    }
    renamed
}

/// The pairs in setuptools' `package_dir={"": "lib"}`, or in the same as an inline table.
fn package_dirs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let value = ["package_dir", "package-dir"].iter().find_map(|key| text.split_once(key)).map(|(_, value)| value);
    let table = value.and_then(|value| value.trim_start_matches([' ', '=']).strip_prefix('{')?.split('}').next());
    let pairs = table.into_iter().flat_map(|table| table.split(',')).filter_map(|pair| pair.split_once([':', '=']));
    pairs.map(|pair| <[&str; 2]>::from(pair).map(|it| it.trim().trim_matches(['"', '\''])).into())
}

fn folders_in_pyproject(text: &str) -> Result<Vec<String>, toml::de::Error> {
    let document = Value::Table(text.parse()?);
    let (mut folders, mut packages) = (Vec::new(), Vec::new());
    SOURCE_FOLDER_KEYS.iter().for_each(|keys| collect_strings(&document, keys, &mut folders));
    PACKAGE_KEYS.iter().for_each(|keys| collect_strings(&document, keys, &mut packages));
    folders.extend(packages.into_iter().map(|package| split_path(package.trim_end_matches('/')).0));
    Ok(folders.into_iter().map(str::to_owned).collect())
}

fn collect_strings<'a>(value: &'a Value, keys: &[&str], found: &mut Vec<&'a str>) {
    match (value, keys) {
        (Value::String(text), []) => found.push(text),
        (Value::Array(items), ["*", rest @ ..] | rest @ []) => {
            items.iter().for_each(|item| collect_strings(item, rest, found));
        }
        (Value::Table(table), [key, rest @ ..]) => {
            table.get(*key).into_iter().for_each(|inner| collect_strings(inner, rest, found));
        }
        _ => {}
    }
}

/// Reads `where = src` and `package_dir = =src`, whose value may start on the next line.
fn folders_in_setup_cfg(text: &str) -> Vec<String> {
    let (mut folders, mut key) = (Vec::new(), "");
    for line in text.lines() {
        let mut value = line;
        if !line.starts_with([' ', '\t']) {
            (key, value) = line.split_once('=').map_or(("", ""), |(key, value)| (key.trim(), value));
        }
        let folder = match key {
            "package_dir" => value.trim().strip_prefix('='),
            "where" | "pythonpath" => Some(value),
            _ => None,
        };
        folders.extend(folder.into_iter().flat_map(str::split_whitespace).map(str::to_owned));
    }
    folders
}

/// Gives nothing for a path that leaves the repo.
fn join(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    (!relative.starts_with('/')).then(|| parts.join("/"))
}
