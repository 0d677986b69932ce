//! Runs the cases under `fixtures/cases/link`.
//!
//! `calls:` lists everything in the repo that a line's calls reach, each as a symbol id with its
//! `via` in brackets unless that is `direct`; `nothing` says that they reach nothing. `uses:` and
//! `imports:` do the same for references. `external:` names an outside callee, and `status:` gives
//! the status of the line's last call. `textless:` lists the line's expressions that hold no free text.

mod generated;
mod order;
mod widening;

use std::collections::BTreeSet;

use super::*;
use crate::ir::*;
use crate::testing::{Fixture, check_cases};

fn symbol(fixture: &Fixture, definition: DefinitionRef) -> String {
    let source = &fixture.program.files[definition.file];
    format!("{}#{}", source.path, &source.facts.names[fixture.program[definition].symbol])
}

fn observed(fixture: &Fixture, marker: &str, file: FileId, line: u32) -> BTreeSet<String> {
    let (facts, links) = (fixture.program.facts(file), &fixture.links.files[file]);
    let lines = LineIndex::new(&facts.text);
    let calls = (links.functions.iter())
        .flat_map(|(function, links)| links.calls.iter().map(move |call| (function, call)))
        .filter(|(_, call)| lines.line(call.span.start) == line);
    let references = |wanted: fn(ReferenceKind) -> bool| {
        let on_line = links.references.iter().filter(|it| wanted(it.kind) && lines.line(it.span.start) == line);
        on_line.filter_map(|reference| Some(symbol(fixture, reference.to?))).collect()
    };
    let describe = |target: &Target| match target.via {
        Via::Direct => symbol(fixture, target.definition),
        via => format!("{} [{}]", symbol(fixture, target.definition), format!("{via:?}").to_lowercase()),
    };
    match marker {
        "calls" => calls.flat_map(|(_, call)| &call.targets).map(describe).collect(),
        "uses" => references(|kind| kind == ReferenceKind::Usage),
        "imports" => references(|kind| matches!(kind, ReferenceKind::Import(_))),
        "textless" => {
            let spans = links.functions.iter().flat_map(|(id, links)| {
                let marked = links.all_meanings().iter().filter(|it| it.1 == Meaning::Typed(Typed::Number));
                marked.map(move |&(at, _)| facts.functions[id].span(at))
            });
            spans.filter(|span| lines.line(span.start) == line).map(|span| span.of(&facts.text).to_owned()).collect()
        }
        "status" => {
            let written = calls.filter(|(_, call)| matches!(call.kind, SiteKind::Written(_)));
            let last = written.max_by_key(|(_, call)| call.span.end);
            last.map(|(_, call)| format!("{:?}", call.status).to_lowercase()).into_iter().collect()
        }
        _ => {
            let last = calls.max_by_key(|(_, call)| call.span.end).and_then(|(id, link)| {
                let Op::Call(call) = facts.functions[id].op(link.at) else { return None };
                Some(links.functions[id].meanings(facts.functions[id].calls[call].callee))
            });
            let names = last.into_iter().flatten().filter_map(|meaning| match meaning {
                Meaning::External(name) => Some(fixture.links.external.text(name)),
                _ => None,
            });
            names.collect()
        }
    }
}

#[test]
fn cases_link_as_their_comments_say() {
    check_cases("link", |fixture| {
        let mut failures = Vec::new();
        let mut checked = 0;
        for marker in ["calls", "uses", "imports", "status", "external", "textless"] {
            for expectation in fixture.expectations(marker) {
                checked += 1;
                let listed = expectation.text.split(", ").filter(|&item| item != "nothing");
                let expected: BTreeSet<String> = listed.map(str::to_owned).collect();
                let found = observed(fixture, marker, expectation.file, expectation.line);
                if found != expected {
                    let path = &fixture.program.files[expectation.file].path;
                    failures.push(format!("{path}:{}: {marker} {found:?}, expected {expected:?}", expectation.line));
                }
            }
        }
        failures.extend((checked == 0).then(|| "it expects nothing".to_owned()));
        failures
    });
}

/// Covers every language, so an instruction that looks at more than its operands has to say so.
#[test]
fn evaluating_only_what_changed_gives_what_evaluating_everything_does() {
    for folder in ["link", "risk"] {
        check_cases(folder, |fixture| {
            let semantics = fixture.semantics();
            let world = world::World::new(&fixture.program, &semantics);
            let solution = solver::solve(&world, &<[_]>::sort_unstable);
            let mut failures = Vec::new();
            for (file, evaluations) in world.files.ids().zip(solution.evaluations.into_rows()) {
                let kept = world.facts(file).functions.ids().zip(evaluations.into_rows());
                for (function, evaluation) in kept.filter_map(|(id, evaluation)| Some((file.with(id), evaluation?))) {
                    let kept = evaluate::Evaluator::resume(&world, &solution.cells, function, evaluation);
                    let whole = evaluate::Evaluator::run(&world, &solution.cells, function);
                    let differing = whole.body.instructions.ids().filter(|&at| kept.values[at] != whole.values[at]);
                    failures.extend(differing.map(|at| format!("{function:?} differs at {at:?}")));
                    failures
                        .extend((kept.implied != whole.implied).then(|| format!("{function:?} implies other calls")));
                }
            }
            failures
        });
    }
}

#[test]
fn a_call_through_a_table_is_less_certain_the_larger_it_is() {
    let outcome = |size: usize| {
        let functions: String = (0..size).map(|n| format!("def f{n}(): pass\n")).collect();
        let entries: String = (0..size).map(|n| format!("f{n}, ")).collect();
        let fixture = Fixture::new(&format!("# --- app.py\n{functions}[{entries}][key]()"));
        let call = &fixture.links[FileId(0).with(FunctionId::TOP_LEVEL)].calls[0];
        (call.status, call.targets.len())
    };
    assert_eq!([64, 65, 257].map(outcome), [(Status::Resolved, 64), (Status::Undecided, 65), (Status::Undecided, 257)]);
}

#[test]
fn a_long_union_keeps_its_outside_types() {
    let classes: String = (0..70).map(|n| format!("class K{n} {{}}\n")).collect();
    let union: String = (0..70).map(|n| format!("K{n} | ")).collect();
    let text = format!("import {{ Far }} from 'far'; function f(it: {union}Far) {{ it.run() }}\n{classes}");
    let fixture = Fixture::new(&format!("// --- app.ts\n{text}"));
    assert_eq!(observed(&fixture, "external", FileId(0), 1), BTreeSet::from(["far.Far().run".to_owned()]));
}
