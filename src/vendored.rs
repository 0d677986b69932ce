//! Tells copies of other people's libraries from the repo's own code.

/// Folders whose files a server hands to browsers as they are.
const SERVED_FOLDERS: [&str; 4] = ["static", "public", "assets", "wwwroot"];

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

/// A release of a browser library that is served beside the repo's own pages: it lies in a vendor's
/// folder, or has both a version and a licence banner.
pub(crate) fn is_vendored_script(path: &str, text: &str) -> bool {
    let below_served = path.split('/').skip_while(|folder| !SERVED_FOLDERS.contains(folder));
    if !(path.ends_with(".js") || path.ends_with(".mjs")) || below_served.clone().next().is_none() {
        return false;
    }
    let banner = opening_comments(text).to_lowercase();
    let is_licensed = ["/*!", "licen", "@preserve"].iter().any(|mark| banner.contains(mark));
    is_in_vendor_folder(path) || (is_licensed && below_served.chain([banner.as_str()]).any(has_version))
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

    #[test]
    fn a_served_release_of_a_library_is_vendored() {
        for (path, text) in [
            ("app/static/js/vendor/widget.js", "run()"),
            ("src/static/widget-4.0.0.slim.js", "/*\n * Released under the MIT license\n */\nrun()"),
            ("public/plugins/viewer-5.2.133/web/main.mjs", "// Licensed under the Apache License\nrun()"),
            ("wwwroot/grid.js", "/* Built by the downloader */\n\n/*! Grid v2.1.8 */\nrun()"),
        ] {
            assert!(is_vendored_script(path, text), "{path}");
        }
    }

    #[test]
    fn the_repos_own_scripts_are_not() {
        for (path, text) in [
            ("static/app-1.2.3.js", "run()"),
            ("static/app.js", "// Apache License, Version 2.0\nconst version = '1.2.3'"),
            ("static/app.js", "// MIT license, since 31.12.2024. Talks to 10.0.0.1.\nrun()"),
            ("lib/index.js", "/*! Widget v1.2.3, MIT license */\nrun()"),
            ("releases/1.2.3/static/app.js", "// MIT license\nrun()"),
            ("src/vendor/static/orders.js", "run()"),
            ("static/vendor/tool.py", "run()"),
        ] {
            assert!(!is_vendored_script(path, text), "{path}");
        }
    }
}
