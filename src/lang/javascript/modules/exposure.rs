//! Which files a `package.json` offers to other packages.

use super::packages::Package;
use super::paths::without_extension;
use super::{Modules, Search, TYPESCRIPT_FIRST};
use crate::ir::{Exposure, FileId};

pub(super) struct Entries {
    files: Vec<FileId>,
    /// The targets of `exports` that have a `*`.
    patterns: Vec<String>,
    /// Whether `exports` keeps importers out of all else, as `main` does not.
    are_all: bool,
}

pub(super) fn of(modules: &Modules<'_>, file: FileId) -> Exposure {
    let search = Search { modules, importer: "", extensions: &TYPESCRIPT_FIRST };
    let all =
        || modules.packages.all().map(|package| (package.folder.to_owned(), Entries::new(&search, package))).collect();
    let path = modules.program.files[file].path.as_str();
    let Some(package) = modules.packages.enclosing(path).next() else { return Exposure::Open };
    let entries = &modules.entries.get_or_init(all)[package.folder];
    let stars = |path| std::iter::successors(Some(path), |rest: &&str| Some(rest.split_once('/')?.1));
    let is_matched = |pattern: &String| {
        let inside = path[package.folder.len()..].trim_start_matches('/');
        let mut stars = stars(without_extension(inside)).chain(stars(inside.rsplit_once('/').map_or("", |it| it.0)));
        stars.any(|star| search.entry(package, &pattern.replace('*', star)) == Some(file))
    };
    match () {
        // The entries are built from files that the manifest does not show.
        () if entries.files.is_empty() && entries.patterns.is_empty() => Exposure::Open,
        () if entries.files.contains(&file) || entries.patterns.iter().any(is_matched) => Exposure::Open,
        () if entries.are_all => Exposure::Closed,
        () => Exposure::Unlisted,
    }
}

impl Entries {
    fn new(search: &Search<'_>, package: &Package<'_>) -> Self {
        let (patterns, exported): (Vec<_>, Vec<_>) =
            package.export_targets().into_iter().partition(|it| it.contains('*'));
        let is_code = |file: &FileId| !search.modules.program.files[*file].path.ends_with(".d.ts");
        // A build may be committed beside its source.
        let files_of = |target: &str| {
            [search.entry(package, target), search.unbuilt(package, target.trim_start_matches("./"))]
                .into_iter()
                .flatten()
        };
        let mut files: Vec<FileId> = exported.iter().flat_map(|target| files_of(target)).filter(is_code).collect();
        let are_all = !files.is_empty() || !patterns.is_empty();
        files.extend(package.entry_points().flat_map(files_of).filter(is_code));
        if files.is_empty() && !are_all {
            files.extend(search.main(package).filter(is_code));
        }
        Self { files, patterns, are_all }
    }
}
