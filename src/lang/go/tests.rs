use super::Go;
use super::constraints::Constraint;
use crate::ir::{FileFacts, Op, Unary};
use crate::lang::Language;

fn lower(text: &str) -> FileFacts {
    let facts = Go.lower("a.go", text).unwrap();
    assert_eq!((facts.broken_laws(), facts.unknown_instructions()), (Vec::new(), 0), "{text}");
    facts
}

fn symbols(facts: &FileFacts) -> Vec<&str> {
    facts.definitions_in_order[1..].iter().map(|&id| &facts.names[facts.definitions[id].symbol]).collect()
}

#[test]
fn the_prelude_obeys_the_laws() {
    assert_eq!(Go.prelude().broken_laws(), Vec::<String>::new());
}

#[test]
fn definitions_are_named_after_what_holds_them() {
    let facts = lower(
        "package a\nvar x, y = 1, 2\nvar hook = func() {}\ntype I interface{ M() }\nfunc (s *S[T]) Run() {\n\
         step := func() {}\nmux.Handle(\"/a\", func() {})\ndefer func() {}()\n_ = T{Done: func() {}}\n}\n\
         func init() {}\nfunc init() {}",
    );
    let nested = ["S.Run.step", "S.Run.<Handle:/a>", "S.Run.<defer>", "S.Run.Done"];
    assert_eq!(symbols(&facts), [&["x", "y", "hook", "I", "I.M", "S.Run"][..], &nested, &["init", "init~2"]].concat());
}

#[test]
fn a_syntax_error_costs_no_other_declaration() {
    let bodies = [
        "\tx := := 1\n}",
        "\tcall(a,\n}",
        "\tif x {\n\t\ty()\n}",
        "\ts := \"open\n}",
        "\tx := []int{1, 2\n\ty()\n}",
        "\ty()\n",
        "<<<<<<< ours\n\ta()\n=======\n\tb()\n>>>>>>> theirs\n}",
    ];
    for body in bodies {
        let facts =
            lower(&format!("package a\n\nfunc before() {{}}\n\nfunc broken() {{\n{body}\n\nfunc after() {{}}\n"));
        assert_eq!(symbols(&facts), ["before", "broken", "after"], "{body}");
        assert!(facts.partial.is_some_and(|reason| reason.starts_with("syntax error on line")), "{body}");
    }
}

#[test]
fn new_may_take_a_value() {
    // Lone carriage returns send the file to tree-sitter.
    for end in ["\n", "\r"] {
        let facts = lower(&format!("package a{end}var a, b, c = new(f(1)), new(\"x\"), new(int){end}"));
        assert_eq!((facts.partial, facts.functions.rows()[0].calls.len()), (None, 1));
    }
}

#[test]
fn a_jump_may_lead_back_from_later_code() {
    lower("package a\nfunc f() {\nx := 0\ngoto start\nretry:\nuse(x)\nreturn\nstart:\nx = g()\ngoto retry\n}\n");
    lower("package a\nfunc f() {\ngoto missing\ntwice:\ntwice:\nbreak nowhere\n}\n");
}

#[test]
fn absurd_nesting_is_refused_or_survived() {
    let nested =
        |open: &str, close: &str, depth| format!("package a\nvar x = {}1{}\n", open.repeat(depth), close.repeat(depth));
    assert!(Go.lower("a.go", &nested("(", ")", 50_000)).is_err());
    assert!(Go.lower("a.go", &nested("1+", "", 100_000)).is_err());
    assert!(Go.lower("a.go", &nested("func() any { return ", "}", 1_000)).is_err());
    for (open, close) in [("1+", ""), ("f(", ")"), ("T{", "}"), ("!", ""), ("a && (", ")")] {
        lower(&nested(open, close, 2_000));
    }
    lower(&format!("package a\nvar x {}int\n", "[]*".repeat(2_000)));
}

#[test]
fn files_for_different_platforms_do_not_see_each_other() {
    let of = |name: &str, header: &str| Constraint::of_file(name, &format!("{header}\n\npackage a\n"));
    let (plain, windows) = (of("a.go", ""), of("a_windows_test.go", ""));
    let unix = of("a.go", "//go:build (linux || darwin) && !purego");
    assert_eq!(windows.distance_to(unix), None);
    assert_eq!(of("a_linux_arm64.go", "").distance_to(of("a.go", "// +build amd64,linux windows")), None);
    assert!(plain.distance_to(unix).unwrap() < plain.distance_to(windows).unwrap());
    assert!(plain.distance_to(windows).unwrap() < plain.distance_to(of("a.go", "//go:build purego")).unwrap());
    assert_eq!(of("linux.go", ""), plain);
}

#[test]
fn assigning_a_struct_copies_it_and_assigning_a_pointer_does_not() {
    let copies = |parameters: &str, body: &str| {
        let facts = lower(&format!("package a\nfunc f({parameters}) {{\n{body}\n}}"));
        let instructions = facts.functions.rows()[1].instructions.rows();
        instructions.iter().any(|it| matches!(it.op, Op::Unary { operator: Unary::Fresh, .. }))
    };
    assert!(copies("", "a := job{}\nb := a\nb.name = \"\""));
    assert!(copies("", "var a job\nvar b = a\na.name = \"\""));
    assert!(copies("a job", "b := a\nc := b\nc.name = \"\""));
    assert!(copies("a *job", "b := *a\nb.name = \"\""));
    assert!(copies("a job, box *holder", "box.job = a\nbox.job.name = \"\""));
    assert!(!copies("", "a := &job{}\nb := a\nb.name = \"\""));
    assert!(!copies("a *job", "b := a\nb.name = \"\""));
    assert!(!copies("a map[string]string", "b := a\nb[\"name\"] = \"\""));
}
