use crate::lang::go::{lower::lower_tree, parse::GRAMMAR};
use crate::lang::syntax::testing::Parsers;

const EVERY_FORM: &str = include_str!("../../../../fixtures/go/every_form.go");

fn parsers() -> Parsers {
    Parsers { quick: super::parse, grammar: &GRAMMAR, lower: |text, tree| lower_tree(text, tree.root(), None) }
}

fn in_function(body: &str) -> String {
    format!("package a\nfunc f() {{\n{body}\n}}\n")
}

#[test]
fn every_form_lowers_as_it_does_from_tree_sitter() {
    parsers().assert_agree(EVERY_FORM);
    parsers().assert_agree(&EVERY_FORM.replace('\n', "\r\n"));
}

#[test]
fn damaged_code_is_given_up_or_lowers_the_same() {
    let taken = parsers().assert_agree_on_mutants(EVERY_FORM, 1_000);
    assert!((50..950).contains(&taken), "{taken}");
}

#[test]
fn what_the_grammar_reads_otherwise_than_go_is_given_up() {
    let bodies = [
        "x := a[b]\n(*p).f()",
        "g()[a]\n(b).c()",
        "x := a[b]\n{\nf()\n}",
        "for range a.b {\ng()\n}\n{\nf()\n}",
        "x, ok := a[b.c][d.e]",
        "x, ok := a.b[c[d.e]]",
        "var g func(a, b, c, d, e, f, g, h, i, j int)",
        "type T interface{ ~a.B[c, d] }",
        "const ( a = 1 )",
        "x := new(1)",
    ];
    for body in bodies {
        assert_eq!(parsers().compare(&in_function(body)), Ok(false), "{body}");
    }
}

#[test]
fn deep_nesting_is_given_up() {
    let forms = [("(", ")"), ("!", ""), ("f(", ")"), ("T{", "}"), ("a[", "]"), ("1+", ""), ("func() { g(", ") }")];
    for (open, close) in forms {
        let nested = |depth| in_function(&format!("x = {}1{}", open.repeat(depth), close.repeat(depth)));
        parsers().assert_agree(&nested(10));
        assert!(super::parse(&nested(20_000)).is_err(), "{open}");
    }
    for (before, repeated, after) in [("var x ", "[]", "int"), ("", "if a {} else ", "{}"), ("", "L: ", "f()")] {
        assert!(super::parse(&in_function(&[before, &repeated.repeat(20_000), after].concat())).is_err(), "{repeated}");
    }
}

/// Each level is tried as a conversion before it is read as a call.
#[test]
fn attempts_inside_attempts_run_out() {
    let nested = |depth| in_function(&format!("{}1{}", "a[b](".repeat(depth), ", c)".repeat(depth)));
    parsers().assert_agree(&nested(3));
    assert!(super::parse(&nested(60)).is_err());
}
