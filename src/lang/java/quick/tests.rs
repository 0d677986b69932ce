use crate::lang::java::lower::{GRAMMAR, lower_tree};
use crate::lang::syntax::testing::Parsers;

fn parsers() -> Parsers {
    Parsers { quick: super::parse, grammar: &GRAMMAR, lower: |text, tree| lower_tree(text, tree, false, "Main") }
}

const SAMPLES: [&str; 2] = [
    include_str!("../../../../fixtures/java/EveryForm.java"),
    include_str!("../../../../fixtures/java/MoreForms.java"),
];

fn in_method(body: &str) -> String {
    format!("class A {{ void f() {{ {body} }} }}")
}

#[test]
fn every_form_lowers_as_it_does_from_tree_sitter() {
    for sample in SAMPLES {
        parsers().assert_agree(sample);
        parsers().assert_agree(&sample.replace('\n', "\r\n"));
        parsers().assert_agree(&sample.replace('\n', "\r"));
    }
    parsers().assert_agree(include_str!("../prelude.java.txt"));
}

#[test]
fn damaged_code_is_given_up_or_lowers_the_same() {
    for sample in SAMPLES {
        let taken = parsers().assert_agree_on_mutants(sample, 1_000, |_| false);
        assert!((50..950).contains(&taken), "{taken}");
    }
}

#[test]
fn only_a_primitive_cast_precedes_a_sign() {
    for (expression, kind, part) in [
        ("(a.b) + c", "binary_expression", "(a.b) + c"),
        ("(a) - b * c", "binary_expression", "(a) - b * c"),
        ("(a & b) + c", "binary_expression", "(a & b) + c"),
        ("(a)++ - b", "update_expression", "(a)++"),
        ("(int.class) + b", "binary_expression", "(int.class) + b"),
        ("(int) - b * c", "cast_expression", "(int) - b"),
        ("(@A long) ++b", "cast_expression", "(@A long) ++b"),
        ("(T & U) a++", "cast_expression", "(T & U) a++"),
    ] {
        parsers().assert_reads(&in_method(&format!("x = {expression};")), kind, part);
    }
    for expression in ["(T) ++a", "(T & U) --a", "(int[]) -a", "(int & U) -a", "(T & int) -a", "(T & U[]) a"] {
        assert!(super::parse(&in_method(&format!("x = {expression};"))).is_err(), "{expression}");
    }
}

#[test]
fn a_contextual_keyword_is_a_name_elsewhere() {
    for (body, kind, part) in [
        ("List<module.A> x;", "scoped_type_identifier", "module.A"),
        ("record.A x = new record.A();", "object_creation_expression", "new record.A()"),
        ("class when {} when x;", "local_variable_declaration", "when x;"),
        ("with.A.class.getName();", "class_literal", "with.A.class"),
        ("yield = 1; yield++; yield.f();", "method_invocation", "yield.f()"),
        ("sealed: for (;;) break sealed;", "break_statement", "break sealed;"),
        ("x = a instanceof B when;", "instanceof_expression", "a instanceof B when"),
        ("enum E { sealed }", "enum_constant", "sealed"),
    ] {
        parsers().assert_reads(&in_method(body), kind, part);
    }
    parsers().assert_reads("import module.A;", "scoped_identifier", "module.A");
}

#[test]
fn switches_are_read_as_java_reads_them() {
    for (body, kind, part) in [
        ("switch (a) { case Empty() when b -> {} }", "record_pattern", "Empty()"),
        ("switch (a) { case B(final C c) -> {} }", "record_pattern_component", "final C c"),
        ("switch (a) { case (char) B -> f(); }", "switch_label", "case (char) B"),
        ("switch (a) { case B b when c ? d : e -> f(); }", "guard", "when c ? d : e"),
        ("switch (a) {} ++b;", "expression_statement", "++b;"),
    ] {
        parsers().assert_reads(&in_method(body), kind, part);
    }
}

/// Giving up on one would leave the rest of its file to tree-sitter's misreadings.
#[test]
fn rare_forms_are_read() {
    for (members, kind, part) in [
        ("void g(A this, int a) {}", "receiver_parameter", "A this"),
        ("class B { B(A A.this) {} }", "receiver_parameter", "A A.this"),
        ("A() { a.b().super(1); }", "explicit_constructor_invocation", "a.b().super(1);"),
        ("A() { <T>this(1); }", "explicit_constructor_invocation", "<T>this(1);"),
        ("Object x = new <T>A();", "object_creation_expression", "new <T>A()"),
        ("Object x = A.super::f;", "method_reference", "A.super::f"),
        ("Object x = @B A::new;", "method_reference", "@B A::new"),
        ("{ (a) = 1; }", "assignment_expression", "(a) = 1"),
        ("{ try {} catch (B | @C D e) {} }", "catch_type", "B | @C D"),
        ("int[] x = {,}; enum E {,}", "array_initializer", "{,}"),
        ("@interface B { record R() {} }", "record_declaration", "record R() {}"),
        ("non-sealed\nclass B {}", "modifier", "non-sealed"),
        ("int x = 1__0 + 0_7;", "octal_integer_literal", "0_7"),
        ("String x = \"\"\" \n\"\"\";", "string_literal", "\"\"\" \n\"\"\""),
    ] {
        parsers().assert_reads(&format!("class A {{ {members} }}"), kind, part);
    }
    parsers().assert_agree("int count;\nvoid main() { count++; }");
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
