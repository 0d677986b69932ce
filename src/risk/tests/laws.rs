//! The findings depend on the program alone: not on names of files, on order, on other code or on width.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::settings::run;
use super::*;

/// Functions that carry `source()` to sinks in one way, with `width` of something, and how many sinks they reach.
/// `@` in a name stands for a suffix that keeps two shapes apart.
type Shape = fn(usize) -> (Vec<String>, usize);

fn each(width: usize, text: impl Fn(usize) -> String) -> Vec<String> {
    (0..width).map(text).collect()
}

fn with(mut functions: Vec<String>, more: &[&str]) -> Vec<String> {
    functions.extend(more.iter().map(|&it| it.to_owned()));
    functions
}

const SHAPES: [(&str, Shape); 9] = [
    ("callbacks behind a helper", |width| {
        let jobs =
            each(width, |n| format!("def job{n}@(x):\n    sink(x)\ndef view{n}@():\n    retry@(job{n}@, source())"));
        (with(jobs, &["def retry@(action, x):\n    return action(x)"]), width)
    }),
    ("functions behind a wrapper", |width| {
        let jobs = each(width, |n| format!("def job{n}@(x):\n    sink(x)\ndef add{n}@():\n    other(wrap@(job{n}@))"));
        (with(jobs, &["def wrap@(job):\n    return lambda: job(source())"]), width)
    }),
    ("implementations that write their argument", |width| {
        let classes =
            each(width, |n| format!("class F{n}@(F@):\n    def add(self, to, x):\n        to.f{n} = x")).join("\n");
        let sinks = each(width, |n| format!("    sink(to.f{n})")).join("\n");
        let view = format!("def view@(f: F@, to):\n    f.add(to, source())\n{sinks}\n    sink(to.clean)");
        (vec![format!("class F@:\n    def add(self, to, x): ...\n{classes}"), view], width)
    }),
    ("keys of a global", |width| {
        let users = each(width, |n| {
            format!("def put{n}@():\n    STATE@['k{n}'] = source()\ndef use{n}@():\n    sink(STATE@['k{n}'])")
        });
        (with(users, &["STATE@ = {}", "def clean@():\n    sink(STATE@['clean'])"]), width)
    }),
    ("hops through shared state", |width| {
        let hops = each(width, |n| format!("s{0}@ = {{}}\ndef hop{n}@():\n    s{0}@['a'] = s{n}@['a']", n + 1));
        (
            with(
                hops,
                &["s0@ = {}\ndef put@():\n    s0@['a'] = source()", &format!("def use@():\n    sink(s{width}@['a'])")],
            ),
            1,
        )
    }),
    ("hops through the fields of a class", |width| {
        let hops =
            each(width, |n| format!("    def hop{n}(self):\n        self.v{} = self.v{n}.strip()", n + 1)).join("\n");
        (
            vec![format!(
                "class C@:\n    def put(self):\n        self.v0 = source()\n{hops}\n    def use(self):\n        sink(self.v{width})"
            )],
            1,
        )
    }),
    ("calls on the way into a shared object", |width| {
        let steps = each(width, |n| format!("def step{n}@(x):\n    step{}@(x)", n + 1));
        let last = format!("def step{width}@(x):\n    BOX@['a'] = x");
        (with(steps, &[&last, "BOX@ = {}", "def put@():\n    step0@(source())", "def use@():\n    sink(BOX@['a'])"]), 1)
    }),
    ("turns of a loop", |width| {
        let starts = each(width + 1, |n| format!("    v{n} = ''")).join("\n");
        let moves = each(width, |n| format!("        v{} = v{}", width - n, width - n - 1)).join("\n");
        (
            vec![format!(
                "def view@(rows):\n{starts}\n    for row in rows:\n{moves}\n        v0 = source()\n    sink(v{width})"
            )],
            1,
        )
    }),
    ("objects that a variable may be", |width| {
        let boxes = each(width, |n| format!("    b{n} = other()\n    if other():\n        chosen = b{n}")).join("\n");
        let sinks = each(width, |n| format!("    sink(b{n}.a)")).join("\n");
        (vec![format!("def view@():\n    chosen = None\n{boxes}\n    chosen.a = source()\n{sinks}")], width)
    }),
];

fn functions_of(shape: usize, width: usize, suffix: &str) -> Vec<String> {
    SHAPES[shape].1(width).0.iter().map(|function| function.replace('@', suffix)).collect()
}

/// Each finding in the file, by what moving code does not change.
fn findings_in(file: &str, files: &[(&str, &[String])]) -> Vec<(String, String, u32)> {
    let text: String =
        files.iter().map(|(name, functions)| format!("# --- {name}\n{}\n", functions.join("\n"))).collect();
    let fixture = settings::fixture("", &format!("pass\n{text}"));
    let (state, program) = (Case::new(&fixture).analyze(), &fixture.program);
    let describe = |finding: &Finding| {
        let symbol = &program.facts(finding.sink.chunk.file).names[program[finding.sink.chunk].symbol];
        (symbol.to_owned(), finding.normalized_text.clone(), finding.confidence.to_bits())
    };
    let mut found: Vec<_> =
        state.findings.iter().filter(|it| program.files[it.sink.chunk.file].path == file).map(describe).collect();
    found.sort();
    found
}

#[test]
fn widening_a_shape_loses_no_flow_and_adds_none() {
    for (shape, (name, make)) in SHAPES.iter().enumerate() {
        for width in [2, 5, 13, 70, 300] {
            let state = run("", &functions_of(shape, width, "").join("\n"));
            assert_eq!(state.findings.len(), make(width).1, "{width} {name}");
            assert!(state.findings.iter().all(|finding| !finding.flows.is_empty()), "{width} {name}");
        }
    }
}

/// Some shapes side by side, as written and in another order.
fn programs() -> impl Strategy<Value = (Vec<String>, Vec<String>)> {
    let shapes = proptest::collection::vec((0..SHAPES.len(), 2..20usize), 1..4);
    let functions = shapes.prop_map(|shapes| {
        let numbered = shapes.into_iter().enumerate();
        numbered
            .flat_map(|(number, (shape, width))| functions_of(shape, width, &format!("_{number}")))
            .collect::<Vec<_>>()
    });
    functions.prop_flat_map(|functions| (Just(functions.clone()), Just(functions).prop_shuffle()))
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..Config::default() })]

    /// The order of files and functions is also that of every queue of work.
    #[test]
    fn names_order_and_unrelated_code_change_no_finding((written, shuffled) in programs(), (unrelated, _) in programs()) {
        let alone = findings_in("a.py", &[("a.py", &written)]);
        prop_assert!(!alone.is_empty());
        prop_assert_eq!(&alone, &findings_in("a.py", &[("a.py", &shuffled)]));
        prop_assert_eq!(&alone, &findings_in("a.py", &[("a.py", &written), ("m.py", &unrelated)]));
        prop_assert_eq!(&alone, &findings_in("z.py", &[("z.py", &shuffled), ("m.py", &unrelated)]));
    }

    #[test]
    fn harmless_callers_change_no_finding(width in 2..20usize, callers in 1..40usize) {
        let functions = [0, 6].map(|shape| functions_of(shape, width, "")).concat();
        let harmless = each(callers, |n| format!("def idle{n}(x):\n    return x\ndef call{n}():\n    retry(idle{n}, 'a')\n    step0('b')"));
        let sinks = |functions: &[String]| findings_in("a.py", &[("a.py", functions)]).into_iter().map(|it| (it.0, it.1)).collect::<Vec<_>>();
        prop_assert_eq!(sinks(&functions), sinks(&[harmless, functions.clone()].concat()));
    }
}
