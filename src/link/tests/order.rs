//! Calls do not depend on the order of work, on names of files, or on code that adds nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rustc_hash::FxBuildHasher;

use super::generated::{FILES, FUNCTIONS, Layout, programs};
use crate::ir::*;
use crate::link::{Links, Meaning, link_in_order};
use crate::testing::{Fixture, check_cases};

/// What is known at each instruction of each function, without the names of files.
type Summary = BTreeMap<(String, ValueId), BTreeSet<String>>;

fn summary(program: &Program, links: &Links, is_wanted: impl Fn(&str) -> bool) -> Summary {
    let name = |definition: DefinitionRef| {
        let source = &program.files[definition.file];
        let folder = source.path.rsplit_once('/').map_or("", |(folder, _)| folder);
        format!("{folder}#{}", &source.facts.names[program[definition].symbol])
    };
    let of_function = |function: FunctionRef| name(function.file.with(program[function].definition));
    let mut summary = Summary::new();
    for (file, _) in program.files.iter().filter(|(_, source)| is_wanted(&source.path)) {
        // A top level's instructions move with its functions.
        for (function, found) in links.files[file].functions.iter().skip(1) {
            let mut note =
                |at, text| _ = summary.entry((of_function(file.with(function)), at)).or_default().insert(text);
            for call in &found.calls {
                note(call.at, format!("{:?} {:?} {}", call.kind, call.status, call.confidence));
                call.targets.iter().for_each(|it| note(call.at, format!("{:?} {}", it.via, name(it.definition))));
            }
            for &(at, meaning) in found.all_meanings() {
                let class_name = |class: ClassRef| program[class].definition.map(|it| name(class.file.with(it)));
                let text = match meaning {
                    Meaning::External(outside) => links.external.text(outside),
                    Meaning::Function(function) => of_function(function),
                    Meaning::Class(class) => format!("class {:?}", class_name(class)),
                    Meaning::Instance(class) => format!("instance {:?}", class_name(class)),
                    Meaning::Variable(_) | Meaning::Typed(_) => continue,
                };
                note(at, text);
            }
        }
    }
    summary
}

fn summary_of(text: &str) -> Summary {
    let fixture = Fixture::new(text);
    summary(&fixture.program, &fixture.links, |path| path.starts_with("app/m"))
}

fn first_difference(one: &Summary, other: &Summary) -> Option<String> {
    let place = one.keys().chain(other.keys()).find(|&place| one.get(place) != other.get(place))?;
    Some(format!("{place:?}: {:?} or {:?}", one.get(place), other.get(place)))
}

fn difference_when_shuffled(fixture: &Fixture, seed: u64) -> Option<String> {
    let shuffle = |jobs: &mut [_]| jobs.sort_by_key(|job| FxBuildHasher.hash_one((job, seed, job)));
    let shuffled = link_in_order(&fixture.program, &fixture.semantics(), 25, &shuffle);
    // The fixture's own links also have the messages, which rules add after linking.
    let sorted = link_in_order(&fixture.program, &fixture.semantics(), 25, &<[_]>::sort_unstable);
    let [one, other] = [&sorted, &shuffled].map(|links| summary(&fixture.program, links, |_| true));
    first_difference(&one, &other)
}

fn shuffled(count: usize) -> impl Strategy<Value = Vec<usize>> {
    Just((0..count).collect::<Vec<_>>()).prop_shuffle()
}

#[test]
fn shuffling_the_work_changes_no_call_in_any_language() {
    for folder in ["link", "risk"] {
        check_cases(folder, |fixture| Vec::from_iter(difference_when_shuffled(fixture, 1)));
    }
}

fn config() -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(12, |_| Config::default().cases);
    let rng_seed = std::env::var("PROPTEST_RNG_SEED").map_or(RngSeed::Fixed(12), |_| Config::default().rng_seed);
    Config { cases, rng_seed, max_shrink_iters: 0, failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn shuffling_the_work_changes_no_call(program in programs(), seed: u64) {
        let fixture = Fixture::new(&program.text("app", &Layout::default()));
        prop_assert_eq!(difference_when_shuffled(&fixture, seed), None);
    }

    #[test]
    fn renaming_files_changes_no_call(program in programs(), file_names in shuffled(FILES)) {
        let layouts = [Layout::default(), Layout { file_names, ..Layout::default() }];
        let [before, after] = layouts.map(|layout| summary_of(&program.text("app", &layout)));
        prop_assert_eq!(first_difference(&before, &after), None);
    }

    #[test]
    fn reordering_functions_changes_no_call(program in programs(), function_order in shuffled(FUNCTIONS)) {
        let layouts = [Layout::default(), Layout { function_order, ..Layout::default() }];
        let [before, after] = layouts.map(|layout| summary_of(&program.text("app", &layout)));
        prop_assert_eq!(first_difference(&before, &after), None);
    }

    #[test]
    fn unrelated_code_changes_no_call(program in programs(), earlier in programs(), later in programs()) {
        let layout = Layout::default();
        let alone = program.text("app", &layout);
        let together = [earlier.text("a", &layout), alone.clone(), later.text("z", &layout)].concat();
        prop_assert_eq!(first_difference(&summary_of(&alone), &summary_of(&together)), None);
    }

    #[test]
    fn harmless_callers_change_no_call(program in programs(), callees in prop::collection::vec(0..FUNCTIONS, 1..60)) {
        let alone = program.text("app", &Layout::default());
        let called = alone.clone() + &program.harmless_callers("app", &callees);
        prop_assert_eq!(first_difference(&summary_of(&alone), &summary_of(&called)), None);
    }
}
