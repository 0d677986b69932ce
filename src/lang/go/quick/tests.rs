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
    parsers().assert_agree(&EVERY_FORM.replace('\n', "\r"));
}

#[test]
fn damaged_code_is_given_up_or_lowers_the_same() {
    let has_empty_statement = |text: &str| text.lines().any(|line| line.trim_start().starts_with(';'));
    let taken = parsers().assert_agree_on_mutants(EVERY_FORM, 1_000, has_empty_statement);
    assert!((50..950).contains(&taken), "{taken}");
}

#[test]
fn a_line_break_ends_a_statement() {
    for (body, kind, part) in [
        ("f\r(a)", "call_expression", "f\r(a)"),
        ("x := a[b]\n(*p).f()", "expression_statement", "(*p).f()"),
        ("x := (a[b])\n(c).d = 1", "assignment_statement", "(c).d = 1"),
        ("x := a[b]\n{\nf()\n}", "block", "{\nf()\n}"),
        ("x := a\n[]int{1}[0]++", "inc_statement", "[]int{1}[0]++"),
        ("for range a.b {\ng()\n}\n{\nf()\n}", "for_statement", "for range a.b {\ng()\n}"),
        ("if a {}\n{\nf()\n}", "if_statement", "if a {}"),
        ("switch a {}\n{\nf()\n}", "expression_switch_statement", "switch a {}"),
        ("x := a /*\n*/ (b).c()", "short_var_declaration", "x := a"),
    ] {
        parsers().assert_reads(&in_function(body), kind, part);
    }
}

#[test]
fn a_semicolon_may_be_left_out_or_stand_alone() {
    for (body, kind, part) in [
        ("const ( a = 1 )", "const_spec", "a = 1"),
        ("const ( a = iota; b )", "const_spec", "b"),
        ("var ( a int )", "var_spec", "a int"),
        ("type ( A int; B = A )", "type_alias", "B = A"),
        ("; f();; g()", "expression_statement", "g()"),
        ("new: ; goto new", "labeled_statement", "new:"),
        ("if ; a {}", "if_statement", "if ; a {}"),
        ("switch ; a {}", "expression_switch_statement", "switch ; a {}"),
    ] {
        parsers().assert_reads(&in_function(body), kind, part);
    }
    parsers().assert_reads("package a; import (\"b\"); type T int", "type_spec", "T int");
}

#[test]
fn types_are_read_as_go_reads_them() {
    let names: Vec<String> = (0..300).map(|index| format!("a{index}")).collect();
    let group = format!("{} int", names.join(", "));
    parsers().assert_reads(&format!("package a\nfunc f({group}) {{}}"), "parameter_declaration", &group);
    for (body, kind, part) in [
        ("type T interface{ ~a.B[c, d] }", "negated_type", "~a.B[c, d]"),
        ("var c chan<- chan int", "channel_type", "chan int"),
        ("var c chan<- <-chan int", "channel_type", "<-chan int"),
        ("type T [N * M]int", "binary_expression", "N * M"),
        ("type T [f(M)]int", "call_expression", "f(M)"),
        ("type T [a[N] * M]int", "binary_expression", "a[N] * M"),
        ("type T[P *C,] int", "type_constraint", "*C"),
        ("type T[P *C, Q any] int", "type_constraint", "*C"),
        ("type T[P *struct{}] int", "type_constraint", "*struct{}"),
        ("type T[P [2]int] int", "type_constraint", "[2]int"),
    ] {
        parsers().assert_reads(&in_function(body), kind, part);
    }
}

#[test]
fn expressions_are_read_as_go_reads_them() {
    for (expression, kind, part) in [
        ("a[b.c][d.e]", "index_expression", "a[b.c][d.e]"),
        ("a.b[c[d.e]]", "index_expression", "a.b[c[d.e]]"),
        ("(a[b])[c]", "index_expression", "(a[b])[c]"),
        ("a[b,]", "index_expression", "a[b,]"),
        ("a[b|c](d, e)", "binary_expression", "b|c"),
        ("*a[b](c)", "unary_expression", "*a[b](c)"),
        ("*(*List[int])(p)", "type_conversion_expression", "(*List[int])(p)"),
        ("<-chan int(c)", "type_conversion_expression", "chan int(c)"),
        ("func() int(g)", "function_type", "func() int"),
        ("(*Pair[K, V]).Get", "type_instantiation_expression", "Pair[K, V]"),
        ("interface{ M() }.M", "selector_expression", "interface{ M() }.M"),
        ("new(g(1))", "call_expression", "g(1)"),
        ("new(a + b)", "binary_expression", "a + b"),
        ("0x_F + 0x.8p1", "float_literal", "0x.8p1"),
        ("이름", "identifier", "이름"),
    ] {
        parsers().assert_reads(&in_function(&format!("x := {expression}")), kind, part);
    }
}

#[test]
fn syntax_errors_are_given_up() {
    for body in ["const ( a = 1 b = 2 )", "x := a[]", "x := a[b,:]", "x := []int", "x := func()", "if ; {}", "x := 1_"]
    {
        assert!(super::parse(&in_function(body)).is_err(), "{body}");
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
