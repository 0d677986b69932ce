use std::process::Command;

use proptest::prelude::*;

use super::*;
use crate::ErrorKind;

/// Each change as `old>new start+added-removed`.
fn described(changes: &Changes) -> Vec<String> {
    let describe = |change: &FileChange| {
        let [old, new] = [&change.old_path, &change.new_path].map(|path| path.as_deref().unwrap_or_default());
        let hunks = change.hunks.iter().map(|hunk| format!(" {}+{}-{}", hunk.start, hunk.added, hunk.removed));
        format!("{old}>{new}{}{}", hunks.collect::<String>(), if change.is_whole { " whole" } else { "" })
    };
    changes.files.iter().map(describe).collect()
}

const PATCH: &str = r#"Subject: a mailed commit
---
diff --git a/my app.py b/my app.py
index 1..2 100644
--- a/my app.py	
+++ b/my app.py	
@@ -1,6 +1,5 @@ heading
 kept
--- a comment in SQL
+++ its replacement

-gone
 kept
 kept
\ No newline at end of file
diff --git a/old.js "b/caf\303\251\t.js"
similarity index 100%
rename from old.js
rename to "caf\303\251\t.js"
diff --git a/gone.py b/gone.py
deleted file mode 100644
--- a/gone.py
+++ /dev/null
@@ -1 +0,0 @@
-x
diff --git i/logo.png w/logo.png
Binary files i/logo.png and w/logo.png differ
"#;

#[test]
fn line_endings_and_trailing_spaces_do_not_change_a_patch() {
    let expected = described(&parse_patch(PATCH.as_bytes()).unwrap());
    for ending in ["\r\n", "\r", " \n"] {
        assert_eq!(described(&parse_patch(PATCH.replace('\n', ending).as_bytes()).unwrap()), expected, "{ending:?}");
    }
}

#[test]
fn a_hunk_that_cannot_be_read_is_not_passed_over() {
    for header in ["@@@ -1 -1 +0,0 @@@", "@@\u{a0}-1 +0,0 @@", "\x1b[36m@@ -1 +0,0 @@\x1b[m"] {
        let error = parse_patch(PATCH.replace("@@ -1 +0,0 @@", header).as_bytes()).unwrap_err();
        assert!(error.to_string().contains("line 24"), "{error}");
    }
}

#[test]
fn a_patch_gives_tight_hunks_renames_and_deletions() {
    let expected = ["my app.py>my app.py 2+1-1 4+0-1", "old.js>café\t.js", "gone.py> 1+0-1", "logo.png>logo.png whole"];
    assert_eq!(described(&parse_patch(PATCH.as_bytes()).unwrap()), expected);
    assert_eq!(described(&parse_patch(PATCH.replace('\n', "\r\n").as_bytes()).unwrap()), expected);
}

#[test]
fn plain_diffs_name_the_file_as_it_is_now() {
    for (old, new) in
        [("a/src/x.py", "b/src/x.py"), ("src/x.py.orig\t2026", "src/x.py\t2026"), ("src/x.py", "src/x.py")]
    {
        let patch = format!("--- {old}\n+++ {new}\n@@ -3,0 +4,2 @@\n+a\n+b\n");
        assert_eq!(described(&parse_patch(patch.as_bytes()).unwrap()), ["src/x.py>src/x.py 4+2-0"]);
    }
}

#[test]
fn what_is_not_a_whole_patch_is_refused() {
    assert_eq!(parse_patch(b"\n").unwrap(), Changes::default());
    for text in ["hello", "--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n-a\n", "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n-b\n"] {
        assert_eq!(parse_patch(text.as_bytes()).unwrap_err().kind(), ErrorKind::Usage, "{text}");
    }
}

proptest! {
    #[test]
    fn no_damage_to_a_patch_panics(at in 0..PATCH.len(), cut in 0..40usize, noise in "[-+@ 0-9\"\\\\/\n]{0,12}") {
        let bytes = PATCH.as_bytes();
        let damaged = [&bytes[..at], noise.as_bytes(), &bytes[(at + cut).min(bytes.len())..]].concat();
        prop_assert!(parse_patch(&damaged).err().is_none_or(|error| error.kind() == ErrorKind::Usage));
    }
}

fn git(folder: &Path, arguments: &str) {
    let mut command = Command::new("git");
    command.current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(arguments.split(' '));
    let output = command.output().unwrap();
    assert!(output.status.success(), "git {arguments}: {}", String::from_utf8_lossy(&output.stderr));
}

/// `main` has moved on since `topic`, which is checked out, left it.
fn branched_repo() -> tempfile::TempDir {
    let repo = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| fs_err::write(repo.path().join(path), text).unwrap();
    fs_err::create_dir(repo.path().join("app")).unwrap();
    git(repo.path(), "init -q -b main");
    for name in ["app/edited.py", "app/moved.py", "app/touched.py", "theirs.py"] {
        write(name, &format!("# {name}\n").repeat(6));
    }
    git(repo.path(), "add -A");
    git(repo.path(), "commit -qm first");
    git(repo.path(), "branch topic");
    write("theirs.py", "changed on main\n");
    git(repo.path(), "commit -qam theirs");
    git(repo.path(), "checkout -q topic");
    git(repo.path(), "mv app/moved.py app/renamed.py");
    git(repo.path(), "commit -qm ours");
    write("app/edited.py", &("new\n".to_owned() + &"# app/edited.py\n".repeat(6)));
    write("app/untracked.py", "x\n");
    fs_err::remove_file(repo.path().join("app/touched.py")).unwrap();
    write("app/touched.py", &"# app/touched.py\n".repeat(6));
    repo
}

#[test]
fn git_gives_this_branchs_work_whatever_the_settings() {
    let repo = branched_repo();
    for setting in
        ["diff.noprefix true", "color.ui always", "diff.context 9", "diff.renames false", "diff.relative true"]
    {
        git(repo.path(), &format!("config {setting}"));
    }
    let expected = ["app/edited.py>app/edited.py 1+1-0", "app/moved.py>app/renamed.py", ">app/untracked.py whole"];
    assert_eq!(described(&since(repo.path(), "main").unwrap()), expected);
    let app = repo.path().join("app");
    assert_eq!(described(&since(&app, "main").unwrap()), expected.map(|change| change.replace("app/", "")));
    assert_eq!(git_prefix(&app), "app/");
}

#[test]
fn a_bad_revision_names_its_remedy() {
    let repo = branched_repo();
    for revision in ["nowhere", "--output=written", "main..topic", "^main", ""] {
        let error = since(repo.path(), revision).unwrap_err();
        assert!(error.kind() == ErrorKind::Usage && error.to_string().contains("Name one branch"), "{error}");
    }
    assert!(!repo.path().join("written").exists());

    git(repo.path(), "clone -q --no-local --depth 1 --no-single-branch . shallow");
    let error = since(&repo.path().join("shallow"), "origin/main").unwrap_err();
    assert!(error.to_string().contains("fetch-depth: 0"), "{error}");
}
