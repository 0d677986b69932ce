//! Damage and other processes never lead to a wrong answer.

use std::fs;
use std::process::{Child, Stdio};

use crate::samples::FLOWS;
use crate::support::{Project, Run, files_under};

const QUERIES: [&str; 2] = ["risk list --json --now 2026-02-01", "impact --seed app/shell.py --json --now 2026-02-01"];

/// Each artifact, the pointer, the stamps and one shard of the cache.
fn files_of_the_index(project: &Project) -> Vec<std::path::PathBuf> {
    let folder = project.path(".pairofcleats/index-code");
    let shard = files_under(&folder).into_keys().find(|path| path.starts_with("cache/facts")).unwrap();
    let private = [&shard, "cache/stamps", "current"].map(|path| folder.join(path));
    let build = project.build_dir();
    files_under(&build).into_keys().map(|name| build.join(name)).chain(private).collect()
}

fn damage_each_file(damage: fn(&mut Vec<u8>)) {
    let project = Project::new(FLOWS);
    let answers = QUERIES.map(|query| project.run(query).exits(0).stdout);
    for number in 0..files_of_the_index(&project).len() {
        let file = files_of_the_index(&project).remove(number);
        let mut content = fs::read(&file).unwrap();
        // An artifact may have no rows.
        content.resize(content.len().max(2), 0);
        damage(&mut content);
        fs::write(&file, content).unwrap();

        for (query, answer) in QUERIES.iter().zip(&answers) {
            let run = project.run(&format!("{query} --no-refresh"));
            assert!(run.code == 3 || run.stdout == *answer, "{}: {run:?}", file.display());
        }
        let faults = project.run("index validate").exits(1).stdout;
        assert!(faults.contains(file.file_name().unwrap().to_str().unwrap()), "{}: {faults}", file.display());
        assert_eq!(project.run(QUERIES[0]).exits(0).stdout, answers[0], "{}", file.display());
    }
    project.run("index validate").exits(0);
    project.assert_equals_a_cold_build();
}

#[test]
fn a_truncated_file_is_named_by_validation_and_replaced_by_a_build() {
    damage_each_file(|content| content.truncate(content.len() / 2));
}

#[test]
fn a_flipped_bit_is_named_by_validation_and_replaced_by_a_build() {
    damage_each_file(|content| {
        let middle = content.len() / 2;
        content[middle] ^= 1;
    });
}

#[test]
fn an_index_from_another_version_is_replaced() {
    let project = Project::new(FLOWS);
    project.run("index build").exits(0);
    let manifest = project.build_dir().join("manifest.json");
    fs::write(&manifest, fs::read_to_string(&manifest).unwrap().replace("\"formatVersion\":", "\"formatVersion\":9"))
        .unwrap();
    assert_eq!(project.run("index validate --json").exits(1).json()["faults"][0]["code"], "version");
    project.run("risk list --no-refresh --strict").exits(3).says("pairofcleats index build");
    project.run("index build").exits(0);
    project.assert_equals_a_cold_build();
}

#[test]
fn the_cache_may_be_deleted() {
    let project = Project::new(FLOWS);
    project.run("index build").exits(0);
    fs::remove_dir_all(project.path(".pairofcleats/index-code/cache")).unwrap();
    project.run("index validate").exits(0);
    project.write("new.py", "");
    assert_eq!(project.json("index build")["files"]["parsed"], 5);
}

#[test]
fn eight_builds_and_eight_queries_at_once_all_give_whole_answers() {
    let answers = QUERIES.map(|query| Project::new(FLOWS).run(query).exits(0).stdout);
    let project = Project::new(FLOWS);
    let start = |words: &str| project.command(words).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let pairs: Vec<_> = (0..8).map(|number| (start("index build --full"), start(QUERIES[number % 2]))).collect();
    let finish = |child: Child| Run::from(child.wait_with_output().unwrap()).exits(0).stdout;
    for (number, (build, query)) in pairs.into_iter().enumerate() {
        finish(build);
        assert_eq!(finish(query), answers[number % 2]);
    }
    project.run("index validate").exits(0);
}
