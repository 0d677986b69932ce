//! Programs whose shape would overflow the stack, or never finish, under a naive analysis.

use super::settings::run;
use super::*;

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

#[test]
fn a_deep_chain_is_followed_down_and_back_up() {
    let chain = lines(3000, |n| format!("def f{n}(x):\n    return f{}(x)", n + 1));
    let code = format!("{chain}def f3000(x):\n    sink(x)\n    return x\ndef main():\n    sink(f0(source()))");
    let state = run(r#""maxDepth": 5000"#, &code);
    let steps: Vec<usize> = state.flows.iter().map(|flow| flow.steps.len()).collect();
    assert_eq!(steps, [3001, 2 * limits::MAX_WITNESS_DETOURS as usize]);
    let state = run("", &code);
    let steps: Vec<usize> = state.flows.iter().map(|flow| flow.steps.len()).collect();
    assert_eq!((steps, state.stats.caps_hit), (vec![3001, 50], vec![]));
}

#[test]
fn a_long_cycle_settles() {
    let cycle = lines(500, |n| {
        format!("def f{n}(x):\n    return f{}(x) if other() else {}", (n + 1) % 500, if n == 250 { "x" } else { "''" })
    });
    let state = run("", &format!("{cycle}def main():\n    sink(f300(source()))"));
    assert_eq!((state.flows.len(), state.stats.caps_hit), (1, vec![]));
}

#[test]
fn layers_of_diamonds_do_not_multiply() {
    let layers = lines(40, |n| format!("def f{n}(x):\n    return f{0}(f{0}(x) + 'a') + f{0}(x + 'b')", n + 1));
    let state = run("", &format!("{layers}def f40(x):\n    return x\ndef main():\n    sink(f0(source()))"));
    assert_eq!(state.flows.len(), 1);
}

#[test]
fn a_value_keeps_each_of_many_sources() {
    let state = run(
        "",
        &format!("def main():\n    text = ''\n{}    sink(text)", lines(200, |_| "    text += source()".to_owned())),
    );
    assert_eq!((state.flows.len(), state.stats.caps_hit), (200, vec![]));
}

#[test]
fn an_object_with_too_many_fields_keeps_its_taint() {
    let writes = lines(200, |n| format!("    box.f{n} = other()"));
    let state =
        run("", &format!("def main():\n    box = other()\n{writes}    box.last = source()\n    sink(box.last)"));
    assert_eq!(state.flows.len(), 1);
}

#[test]
fn branches_with_too_many_fields_between_them_keep_their_taint() {
    let branches = lines(600, |n| format!("    elif other():\n        box.f{n} = source()"));
    let code = format!("def main():\n    box = other()\n    if other():\n        pass\n{branches}");
    let state = run("", &format!("{code}    sink(box.f0)\n    sink(box.f599)"));
    assert_eq!(state.findings.len(), 2);
}

#[test]
fn each_of_many_fields_reaches_its_own_reader() {
    let methods = lines(30, |n| {
        let value = if n % 3 == 0 { "other()" } else { "source()" };
        format!("    def set{n}(self):\n        self.f{n} = {value}\n    def use{n}(self):\n        sink(self.f{n})")
    });
    assert_eq!(run("", &format!("class Box:\n{methods}")).findings.len(), 20);
}

#[test]
fn every_function_of_a_large_table_is_followed() {
    let functions = lines(200, |n| format!("def f{n}(x):\n    sink(x)"));
    let table = lines(200, |n| format!("    'k{n}': f{n},"));
    let state = run("", &format!("{functions}TABLE = {{\n{table}}}\ndef main():\n    TABLE[other()](source())"));
    assert_eq!(state.findings.len(), 200);
}

#[test]
fn a_field_that_one_of_many_branches_writes_reaches_another_method() {
    let branches = lines(200, |n| format!("        elif other():\n            self.f{n} = []"));
    let writer = format!("    def set(self):\n        if other():\n            pass\n{branches}");
    let rest = "        else:\n            self.last = source()\n    def use(self):\n        sink(self.last)";
    assert_eq!(run("", &format!("class Box:\n{writer}{rest}")).findings.len(), 1);
}

#[test]
fn a_closure_passes_on_what_its_callees_write_to_many_variables() {
    let setters = lines(200, |n| format!("    v{n} = ''\n    def set{n}(x):\n        nonlocal v{n}\n        v{n} = x"));
    let (calls, sinks) = (lines(200, |n| format!("        set{n}(x)")), lines(200, |n| format!("    sink(v{n})")));
    let state = run("", &format!("def main():\n{setters}    def set_all(x):\n{calls}    set_all(source())\n{sinks}"));
    assert_eq!(state.findings.len(), 200);
}

#[test]
fn objects_that_hold_one_another_settle_and_leave_a_record() {
    let links = lines(12, |n| {
        format!("    if other():\n        holder = other()\n        holder.f{n} = node\n        node = holder")
    });
    let state = run(
        "",
        &format!(
            "def main():\n    node = source()\n    while other():\n        node = wrap(node)\n    sink(node)\ndef wrap(node):\n{links}    return node"
        ),
    );
    assert_eq!(
        (state.findings.len(), state.stats.caps_hit.iter().map(|hit| hit.cap).collect()),
        (1, vec![Cap::Widening])
    );
}

#[test]
fn a_recursion_that_counts_makes_finitely_many_contexts() {
    let code =
        "def count(n, x):\n    if n == -1:\n        sink(x)\n    count(n + 1, x)\ndef main():\n    count(0, source())";
    assert_eq!(run("", code).findings.len(), 1);
}

#[test]
fn more_sinks_than_one_set_lists_each_get_their_own_origins() {
    let chain = lines(1500, |n| format!("def f{n}(x):\n    sink(x)\n    f{}(x)", n + 1));
    let state = run("", &format!("{chain}def first():\n    f0(source())\ndef second():\n    f400(source())"));
    let origins: Vec<usize> =
        state.findings.iter().map(|finding| finding.origins.iter().map(|run| run.len()).sum()).collect();
    assert_eq!(origins, [vec![1; 400], vec![2; 1100]].concat());
}

#[test]
fn sources_times_sinks_take_no_room_for_each_pair() {
    let body = lines(200, |n| format!("    text += source({n})\n    sink(text)"));
    let state = run("", &format!("def main():\n    text = ''\n{body}"));
    let runs = state.findings.iter().flat_map(|finding| finding.origins.clone());
    assert_eq!((state.origins.len(), Vec::from_iter(runs)), (200, Vec::from_iter((1..=200).map(|end| 0..end))));
}

#[test]
fn layers_of_wrappers_around_an_export_do_not_multiply() {
    let returns = |layer: usize| lines(120, |n| format!("  if (other({n})) return make{layer}();"));
    let layers = lines(3, |layer| format!("function make{layer}() {{\n{}}}", returns(layer + 1)));
    let handler = "function make3() { return (req) => eval(req.query.code); }";
    let fixture = Fixture::new(&format!("// --- pages/api/run.js\n{layers}{handler}\nexport default make0();"));
    assert_eq!(Case::new(&fixture).analyze().findings.len(), 1);
}
