//! Tells copies of other people's libraries from the repo's own code.

/// Folders whose files a server hands to browsers as they are.
const SERVED_FOLDERS: [&str; 4] = ["static", "public", "assets", "wwwroot"];

/// Folders that copies are filed in, under one of those or under a build's output.
const LIBRARY_FOLDERS: [&str; 5] = ["vendor", "vendors", "lib", "libs", "plugins"];

/// No one writes a line of this many bytes by hand.
const MINIFIED_LINE: usize = 5_000;

/// The least that a library has, and the least where only its banner says that it is one.
const LINES_OF_LIBRARY: usize = 1_000;
const LINES_OF_BUNDLE: usize = 5_000;

/// Whether a folder on the way says that the file is a copy.
pub(crate) fn is_in_vendor_folder(path: &str) -> bool {
    let folders: Vec<&str> = path.split('/').rev().skip(1).collect();
    folders.iter().enumerate().any(|(at, &folder)| match folder {
        "third_party" | "third-party" | "thirdparty" | "_vendor" | "vendored" | ".yarn" => true,
        // Among the modules of an application, a vendor is someone who sells.
        "vendor" | "vendors" => {
            let above = &folders[at + 1..];
            (above.is_empty() && folder == "vendor") || above.iter().any(|it| SERVED_FOLDERS.contains(it))
        }
        _ => false,
    })
}

/// A release of a browser library that is served beside the repo's own pages. To mistake the repo's own
/// script for one would lose its flows, so no single sign is enough.
pub(crate) fn is_vendored_script(path: &str, text: &str) -> bool {
    if !(path.ends_with(".js") || path.ends_with(".mjs")) {
        return false;
    }
    let (banner, lines) = (opening_comments(text).to_lowercase(), text.lines().count());
    let is_licensed = ["/*!", "licen", "@preserve"].iter().any(|mark| banner.contains(mark));
    if (is_licensed && banner.contains("vendored from")) || (has_version(&banner) && is_minified_copy(path, text)) {
        return true;
    }
    let mut below_served = path.split('/').skip_while(|folder| !SERVED_FOLDERS.contains(folder));
    if below_served.next().is_none() {
        return false;
    }
    let is_filed_as_copy = below_served.any(|name| name == "vendor" || has_version(name));
    let is_release = banner.contains("/*!") && has_version(&banner);
    (is_licensed && is_filed_as_copy && lines >= LINES_OF_LIBRARY) || (is_release && lines >= LINES_OF_BUNDLE)
}

fn is_minified_copy(path: &str, text: &str) -> bool {
    let mut below_served = path.split('/').skip_while(|folder| !SERVED_FOLDERS.contains(folder) && *folder != "dist");
    below_served.any(|folder| LIBRARY_FOLDERS.contains(&folder)) && text.lines().any(|line| line.len() >= MINIFIED_LINE)
}

fn opening_comments(text: &str) -> &str {
    let mut rest = text.trim_start();
    while let Some((_, after)) = (rest.strip_prefix("/*").and_then(|it| it.split_once("*/")))
        .or_else(|| rest.strip_prefix("//")?.split_once('\n'))
    {
        rest = after.trim_start();
    }
    &text[..text.len() - rest.len()]
}

/// Three numbers, as in `3.7.1`. A date, as in `31.12.2024` or `2024.12.31`, is none.
fn has_version(text: &str) -> bool {
    text.split(|it: char| it != '.' && !it.is_ascii_digit()).any(|run| {
        let numbers = run.trim_matches('.').split('.');
        numbers.clone().count() == 3 && numbers.into_iter().all(|number| (1..=3).contains(&number.len()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const LICENCE: &str = "// Licensed under the Apache License, Version 2.0";

    fn is_vendored(path: &str, banner: &str, lines: usize) -> bool {
        is_vendored_script(path, &format!("{banner}\n{}", "run('1.2.3')\n".repeat(lines)))
    }

    #[test]
    fn a_served_release_of_a_library_is_vendored() {
        for (path, banner, lines) in [
            ("app/static/js/vendor/widget.js", LICENCE, 1_000),
            ("src/static/widget-4.0.0.slim.js", "/*\n * Released under the MIT license\n */", 1_000),
            ("public/plugins/viewer-5.2.133/web/main.mjs", LICENCE, 1_000),
            ("wwwroot/grid.js", "/* Built by the downloader */\n\n/*! Grid v2.1.8 */", 5_000),
        ] {
            assert!(is_vendored(path, banner, lines), "{path}");
        }
    }

    #[test]
    fn so_is_a_minified_release_among_libraries_and_a_copy_that_says_so() {
        let minified = format!("/* Lights 1.30.0 */\n{}", "run();".repeat(1_000));
        assert!(is_vendored_script("ui/dist/libs/lights/lights.js", &minified));
        assert!(!is_vendored_script("ui/public/app.js", &minified));
        assert!(!is_vendored("ui/public/libs/own.js", "/* Own 1.30.0 */", 900));
        assert!(is_vendored("app/utils/track.js", &format!("// Vendored from example.org/track\n{LICENCE}"), 10));
    }

    #[test]
    fn the_repos_own_scripts_are_not() {
        for (path, banner, lines) in [
            ("static/app-1.2.3.js", "", 9_000),
            ("static/app-1.2.3.js", LICENCE, 900),
            ("static/app.js", LICENCE, 9_000),
            ("public/app.js", "/** @license MIT @since 2.1.0 */", 9_000),
            ("public/app.js", "/*! Shop v1.4.2 */", 4_000),
            ("static/app.js", "/*! Since 31.12.2024. Talks to 10.0.0.1. */", 9_000),
            ("lib/index.js", "/*! Widget v1.2.3, MIT license */", 9_000),
            ("releases/1.2.3/static/app.js", LICENCE, 9_000),
            ("routes/public/vendors/list.js", LICENCE, 9_000),
            ("static/vendor/tool.py", LICENCE, 9_000),
        ] {
            assert!(!is_vendored(path, banner, lines), "{path} {banner}");
        }
    }
}
