//! The projects that a `settings.gradle` includes, as far as it spells them out.

use std::collections::BTreeMap;

fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split(['"', '\'']).skip(1).step_by(2)
}

/// Each project's path, such as `libs:core`, by its folder from the build's root, which ends with `/`.
pub(super) fn projects(settings: &str) -> BTreeMap<String, String> {
    let (mut folders, mut names, mut is_in_list) = (BTreeMap::new(), BTreeMap::new(), false);
    for line in
        settings.lines().map(|line| line.split("//").next().unwrap_or_default().trim()).filter(|it| !it.is_empty())
    {
        let includes = line.strip_prefix("include").is_some_and(|rest| rest.starts_with([' ', '(']));
        if includes || is_in_list {
            let paths = quoted(line).filter(|it| !it.contains('$')).map(|it| it.trim_start_matches(':'));
            paths.for_each(|path| _ = folders.entry(path).or_insert_with(|| path.replace(':', "/")));
            is_in_list = line.ends_with([',', '(']);
            continue;
        }
        let Some((target, value)) = line.split_once('=').filter(|it| it.0.contains("roject(")) else { continue };
        let Some((path, value)) = quoted(target).next().zip(quoted(value).last()) else { continue };
        let value = ["$rootDir/", "${rootDir}/", "$settingsDir/", "./"]
            .iter()
            .fold(value, |it, start| it.trim_start_matches(start));
        match target.trim_end().rsplit('.').next().filter(|_| !path.contains('$') && !value.contains('$')) {
            Some("projectDir") => _ = folders.insert(path.trim_start_matches(':'), value.trim_matches('/').to_owned()),
            Some("name") => _ = names.insert(path.trim_start_matches(':'), value),
            _ => {}
        }
    }
    let renamed = |path: &str| {
        let ends = path.match_indices(':').map(|(at, _)| at).chain([path.len()]);
        let parts = ends.zip(path.split(':')).map(|(end, name)| names.get(&path[..end]).copied().unwrap_or(name));
        Vec::from_iter(parts).join(":")
    };
    folders.into_iter().map(|(path, folder)| (folder + "/", renamed(path))).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_project_may_be_moved_or_renamed() {
        let settings = r#"
            include 'api', // The contract.
                    ':libs:core'
            include(
                "web",
            )
            includeBuild("logic")
            project(':api').projectDir = new File(rootDir, 'modules/contract')
            findProject(":libs")?.name = "shop-libs"
        "#;
        let found = super::projects(settings).into_iter().map(|(folder, path)| format!("{folder} {path}"));
        assert_eq!(Vec::from_iter(found), ["libs/core/ shop-libs:core", "modules/contract/ api", "web/ web"]);
    }
}
