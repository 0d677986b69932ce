//! No width of a program loses a target.
//!
//! Each file under `fixtures/shapes` is a fixture in which a line with `$n` stands for one line for
//! each number below the width. `$m` is the number after it, and `$w` the width. `reaches:` names a
//! definition or an outside callee that the line's calls must reach, for each number if it has `$n`.

use std::collections::BTreeSet;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::ir::*;
use crate::link::Meaning;
use crate::link::cells::{Cell, Holder};
use crate::link::limits::{MAX_FIRM_OWNERS, MAX_SHOWN_NAMED};
use crate::link::solver::solve;
use crate::link::symbol::Symbol;
use crate::link::world::World;
use crate::testing::Fixture;

fn widened(shape: &str, width: usize) -> String {
    let mut text = String::new();
    for line in shape.replace("$w", &width.to_string()).lines() {
        let is_repeated = line.split("reaches:").next().is_some_and(|code| code.contains("$n"));
        match is_repeated {
            true => text.extend((0..width).map(|n| numbered(line, n).replace("\\n", "\n") + "\n")),
            false => text.extend([line, "\n"]),
        }
    }
    text
}

fn numbered(text: &str, n: usize) -> String {
    text.replace("$n", &n.to_string()).replace("$m", &(n + 1).to_string())
}

/// What taint follows, and what rules can match.
fn reached(fixture: &Fixture, file: FileId, line: u32) -> BTreeSet<String> {
    let (program, facts) = (&fixture.program, fixture.program.facts(file));
    let (lines, mut found) = (LineIndex::new(&facts.text), BTreeSet::new());
    for (function, links) in fixture.links.files[file].functions.iter() {
        let body = &facts.functions[function];
        for call in links.calls.iter().filter(|call| lines.line(call.span.start) == line) {
            let targets = call.targets.iter().filter(|_| call.status.has_known_targets()).map(|it| it.definition);
            found.extend(targets.map(|it| program.facts(it.file).names[program[it].symbol].to_owned()));
            let Op::Call(written) = body.op(call.at) else { continue };
            found.extend(links.meanings(body.calls[written].callee).filter_map(|meaning| match meaning {
                Meaning::External(name) => Some(fixture.links.external.text(name)),
                _ => None,
            }));
        }
    }
    found
}

fn losses(width: usize) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/shapes");
    let mut losses = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let fixture = Fixture::new(&widened(&std::fs::read_to_string(entry.path()).unwrap(), width));
        assert!(!fixture.expectations("reaches").is_empty(), "{entry:?} expects nothing");
        for expected in fixture.expectations("reaches") {
            let found = reached(&fixture, expected.file, expected.line);
            let lost = (0..width).map(|n| numbered(expected.text, n)).find(|name| !found.contains(name));
            let path = &fixture.program.files[expected.file].path;
            losses.extend(lost.map(|name| format!("{:?}, {path}, width {width}: {name}", entry.file_name())));
        }
    }
    losses
}

#[test]
fn no_target_is_lost_at_the_edge_of_a_quota() {
    assert_eq!([2, 5, 13, 17, 33, 65, 300].map(losses).concat(), Vec::<String>::new());
}

proptest! {
    #![proptest_config(Config { cases: 2, rng_seed: RngSeed::Fixed(12), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn no_target_is_lost_at_any_width(width in 2..=300usize) {
        prop_assert_eq!(losses(width), Vec::<String>::new());
    }
}

/// Each of the functions is given all the others as a field, which without quotas is cubic to read.
#[test]
fn what_the_solver_keeps_grows_no_faster_than_a_table_of_functions() {
    let shape = "// --- app.js\nfunction f$n() {}\nconst table = {\nk$n: f$n,\n};\ntable[one].peer = table[other];";
    for width in [MAX_FIRM_OWNERS + 1, MAX_SHOWN_NAMED, 2 * MAX_SHOWN_NAMED] {
        let fixture = Fixture::new(&widened(shape, width));
        let semantics = fixture.semantics();
        let world = World::new(&fixture.program, &semantics);
        let cells = solve(&world, &<[_]>::sort_unstable).cells;
        let peers = |id| cells.get(Cell::Field(Holder::Function(FileId(0).with(id)), Symbol::of("peer"))).len();
        let shown: usize = world.facts(FileId(0)).functions.ids().map(peers).sum();
        assert!(shown <= width, "{shown} values for {width} functions");
    }
}
