use crate::lang::java::lower::{GRAMMAR, lower_tree};
use crate::lang::syntax::testing::Parsers;

fn parsers() -> Parsers {
    Parsers { quick: super::parse, grammar: &GRAMMAR, lower: |text, tree| lower_tree(text, tree, false, "Main") }
}

/// A receiver parameter is the one form that is left to tree-sitter.
fn samples() -> [String; 2] {
    let every_form = include_str!("../../../../fixtures/java/EveryForm.java").replace("EveryForm<T> this, ", "");
    [every_form, include_str!("../../../../fixtures/java/MoreForms.java").to_owned()]
}

fn in_method(body: &str) -> String {
    format!("class A {{ void f() {{ {body} }} }}")
}

#[test]
fn every_form_lowers_as_it_does_from_tree_sitter() {
    for sample in samples() {
        parsers().assert_agree(&sample);
        parsers().assert_agree(&sample.replace('\n', "\r\n"));
    }
    parsers().assert_agree(include_str!("../prelude.java.txt"));
}

#[test]
fn damaged_code_is_given_up_or_lowers_the_same() {
    for sample in samples() {
        let taken = parsers().assert_agree_on_mutants(&sample, 1_000);
        assert!((50..950).contains(&taken), "{taken}");
    }
}

#[test]
fn what_the_grammar_reads_otherwise_than_java_is_given_up() {
    let bodies = [
        "x = (a.b) - c;",
        "x = (a) - b * c;",
        "List<module.A> x;",
        "when x;",
        "switch (a) { case Empty() when b -> {} }",
        "class B { void g(int[] this) {} }",
    ];
    for body in bodies {
        assert_eq!(parsers().compare(&in_method(body)), Ok(false), "{body}");
    }
}

#[test]
fn deep_nesting_is_given_up() {
    let forms = [
        ("(", ")"),
        ("!", ""),
        ("(A) ", ""),
        ("f(", ")"),
        ("{", "}"),
        ("", ".f()"),
        ("a ? b : ", ""),
        ("a -> ", ""),
        ("new A() { int x = ", "; }"),
        ("switch (a) { default -> ", "; }"),
    ];
    for (open, close) in forms {
        let nested = |depth| in_method(&format!("var x = {}a{};", open.repeat(depth), close.repeat(depth)));
        parsers().assert_agree(&nested(10));
        assert!(super::parse(&nested(20_000)).is_err(), "{open}{close}");
    }
    for (open, inside, close) in [("{", "", "}"), ("class B {", "", "}"), ("A<", "B", ">"), ("@A(", "", ")")] {
        let body = [&open.repeat(20_000), inside, &close.repeat(20_000), " A x;"].concat();
        assert!(super::parse(&in_method(&body)).is_err(), "{open}");
    }
}
