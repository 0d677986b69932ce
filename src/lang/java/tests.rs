use super::Java;
use crate::ir::FileFacts;
use crate::lang::Language;

fn lower(text: &str) -> FileFacts {
    let facts = Java.lower("src/Main.java", text).unwrap();
    assert_eq!(facts.broken_laws(), Vec::<String>::new(), "{text}");
    facts
}

fn symbols(facts: &FileFacts) -> Vec<&str> {
    facts.definitions_in_order.iter().skip(1).map(|&id| &facts.names[facts.definitions[id].symbol]).collect()
}

const EVERY_FORM: &str = include_str!("../../../fixtures/java/EveryForm.java");

#[test]
fn the_prelude_lowers_cleanly() {
    let prelude = Java.prelude();
    assert_eq!((prelude.broken_laws(), prelude.partial), (Vec::new(), None));
}

#[test]
fn every_form_of_the_language_has_a_lowering() {
    let facts = lower(EVERY_FORM);
    assert_eq!((facts.unknown_instructions(), facts.partial), (0, None));
}

#[test]
fn only_overloads_carry_their_parameter_types() {
    let facts = lower(
        "class A { A() {} void f(int a) {} void f(java.util.List<A>[] a, String... b) { g(\"/x\", () -> 1); }
         Runnable task = new Runnable() { public void run() {} }; record R(int x) {} enum E { ONE { void h() {} } } }",
    );
    let expected = [
        "A",
        "A.<init>",
        "A.f(int)",
        "A.f(List[],String...)",
        "A.f(List[],String...).<g:/x>",
        "A.task",
        "A.task.run",
        "A.R",
        "A.R.x",
        "A.E",
        "A.E.ONE",
        "A.E.ONE.h",
    ];
    assert_eq!(symbols(&facts), expected);
}

#[test]
fn methods_outside_a_class_belong_to_one_named_after_the_file() {
    assert_eq!(symbols(&lower("int count;\nvoid main() { count++; }")), ["Main", "Main.main"]);
}

#[test]
fn a_syntax_error_costs_only_the_broken_part() {
    for broken in ["int x = ;", "if (x { y(); }", "call(1, ;", "String s = \"open;", "if (x) {", "}"] {
        let facts =
            lower(&format!("class A {{\n void before() {{}}\n void f() {{\n  {broken}\n }}\n void after() {{}}\n}}"));
        let names: Vec<&str> =
            facts.definitions.rows().iter().map(|definition| &facts.names[definition.name]).collect();
        assert!(
            facts.partial.is_some() && names.contains(&"before") && names.contains(&"after"),
            "{broken}: {names:?}"
        );
    }
}

#[test]
fn damage_anywhere_breaks_no_law() {
    for at in (0..EVERY_FORM.len() - 9).step_by(7) {
        lower(&EVERY_FORM[..at]);
        lower(&[&EVERY_FORM[..at], &EVERY_FORM[at + 1 + at % 9..]].concat());
    }
}

#[test]
fn deep_code_is_lowered_and_absurd_code_refused() {
    let nested = |open: &str, close: &str, count| {
        Java.lower("A.java", &format!("class A {{ Object x = {}1{}; }}", open.repeat(count), close.repeat(count)))
    };
    for (open, close) in [("(", ")"), ("", " + a"), ("", ".f()"), ("f(", ")"), ("a ? b : ", ""), ("!", ""), ("{", "}")]
    {
        assert!(nested(open, close, 3_000).is_ok(), "{open}{close}");
        assert!(nested(open, close, 50_000).is_err(), "{open}{close}");
    }
    assert!(nested("() -> ", "", 300).is_err());
    assert!(nested("new A() { Object x = ", "; }", 300).is_err());
}

#[test]
fn tests_are_known_by_their_source_set() {
    for path in ["app/src/test/java/A.java", "src/integrationTest/java/A.java", "test/a/A.java"] {
        assert!(Java.is_test(path), "{path}");
    }
    for path in ["src/main/java/com/acme/test/A.java", "java/security/spec/A.java"] {
        assert!(!Java.is_test(path), "{path}");
    }
}
