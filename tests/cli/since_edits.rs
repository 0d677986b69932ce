//! For random edits, `--since` reports exactly the difference between two cold analyses.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::shop::config;
use crate::support::Project;

const LIBRARY: &str = "import web\nkept = {}\ndef given():\n    return web.param('shared')\n\
    def run(text):\n    web.shell(text)\ndef clean(text):\n    return CLEANED\n";

/// `N` is the statement's own number.
const DATA: [&str; 5] = ["web.param('N')", "lib.given()", "lib.kept['a']", "lib.clean(web.param('N'))", "'ls'"];
const USES: [&str; 5] = [
    "lib.run(DATA)",
    "lib.kept['a'] = DATA",
    "text = web.param('N')\n    web.write(text)",
    "web.write('N' + DATA)",
    "lib.run(DATA)  # pairofcleats-ignore: command-injection",
];

#[derive(Debug, Clone)]
struct App {
    /// The library's and then the others'.
    paths: [String; 4],
    /// The file and the function of each statement, and its text.
    statements: Vec<(usize, usize, String)>,
    is_cleaned: bool,
    has_sanitizer_rule: bool,
}

impl App {
    fn edit(&mut self, number: usize, [kind, first, second, third]: [Index; 4]) {
        let (count, file) = (self.statements.len(), 1 + first.index(3));
        match kind.index(12) {
            0 if count > 0 => drop(self.statements.remove(first.index(count))),
            1 if count > 0 => self.statements.swap(first.index(count), second.index(count)),
            2 => self.is_cleaned ^= true,
            3 => self.has_sanitizer_rule ^= true,
            4 => self.paths[0] = format!("lib{number}"),
            5 => self.paths[file] = format!("{}/moved{number}", second.get(&["app", "web_app"])),
            _ => {
                let text =
                    second.get(&USES).replace("DATA", DATA[third.index(DATA.len())]).replace('N', &number.to_string());
                self.statements.insert(third.index(count + 1), (file, kind.index(1000) % 2, text));
            }
        }
    }

    /// Under the names that `named` has for the files.
    fn files(&self, named: &Self) -> BTreeMap<String, String> {
        let mut settings = config();
        if !self.has_sanitizer_rule {
            settings["indexing"]["riskRules"]["rules"]["sanitizers"] = Value::Array(Vec::new());
        }
        let mut files = BTreeMap::from([(".pairofcleats.json".to_owned(), settings.to_string())]);
        for (file, path) in named.paths.iter().enumerate() {
            let mut text = format!("# File {file}, with enough text of its own to be known again.\n").repeat(40);
            if file == 0 {
                text += &LIBRARY.replace("CLEANED", if self.is_cleaned { "web.escape(text)" } else { "text" });
            }
            for function in (0..2).filter(|_| file > 0) {
                text += &format!("import web, {} as lib\ndef view{function}():\n    pass\n", named.paths[0]);
                let own = self.statements.iter().filter(|it| (it.0, it.1) == (file, function));
                text.extend(own.map(|it| format!("    {}\n", it.2)));
            }
            files.insert(format!("{path}.py"), text);
        }
        files
    }
}

fn holding(files: &BTreeMap<String, String>) -> Project {
    let project = Project::new("");
    files.iter().for_each(|(path, text)| project.write(path, text));
    project
}

fn keys(list: &Value) -> BTreeSet<String> {
    serde_json::from_value(list.clone()).unwrap()
}

/// The new origins of each finding of `after` that has any. Equal sinks never share an origin here.
fn difference(before: &Value, after: &Value) -> BTreeMap<String, BTreeSet<String>> {
    let [before, after] = [before, after].map(|report| report["findings"].as_array().unwrap());
    let new = after.iter().map(|finding| {
        let same = before.iter().filter(|old| old["sinkKey"] == finding["sinkKey"]);
        let known: BTreeSet<String> = same.flat_map(|old| keys(&old["origins"])).collect();
        (finding["fingerprint"].to_string(), &keys(&finding["origins"]) - &known)
    });
    new.filter(|(_, origins)| !origins.is_empty()).collect()
}

proptest! {
    // `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn since_reports_the_difference_between_two_cold_analyses(
        history in any::<[[Index; 4]; 20]>(),
        change in prop::collection::vec(any::<[Index; 4]>(), 1..6),
        is_committed: bool,
    ) {
        let paths = ["lib", "a", "app/b", "app/c"].map(str::to_owned);
        let mut base = App { paths, statements: Vec::new(), is_cleaned: true, has_sanitizer_rule: true };
        (0..).zip(history).for_each(|(number, choices)| base.edit(number, choices));
        let mut tree = base.clone();
        (history.len()..).zip(change).for_each(|(number, choices)| tree.edit(number, choices));

        let project = holding(&base.files(&base)).committed();
        project.run("index build").exits(0);
        base.files(&base).keys().for_each(|path| std::fs::remove_file(project.path(path)).unwrap());
        tree.files(&tree).iter().for_each(|(path, text)| project.write(path, text));
        if is_committed {
            for words in ["switch -q -c work", "add -A", "commit -q --allow-empty -m change"] {
                project.git(words);
            }
        }
        let mut reported = BTreeMap::new();
        for finding in project.json("risk list --since main")["findings"].as_array().unwrap() {
            let new = keys(&finding["newOrigins"]);
            prop_assert!(!new.is_disjoint(&keys(&finding["flows"][0]["origins"])), "an old flow leads {finding:#}");
            reported.insert(finding["fingerprint"].to_string(), new);
        }
        let [before, after] = [&base, &tree].map(|app| holding(&app.files(&tree)).json("risk list"));
        prop_assert_eq!(reported, difference(&before, &after), "from {:#?} to {:#?}", base, tree);
    }
}
