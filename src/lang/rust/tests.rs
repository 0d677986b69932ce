use super::Rust;
use crate::ir::FileFacts;
use crate::lang::Language;

fn lower(text: &str) -> FileFacts {
    let facts = Rust.lower("a.rs", text).unwrap();
    assert_eq!((facts.broken_laws(), facts.unknown_instructions()), (Vec::new(), 0), "{text}");
    facts
}

fn symbols(facts: &FileFacts) -> Vec<&str> {
    facts.definitions_in_order[1..].iter().map(|&id| &facts.names[facts.definitions[id].symbol]).collect()
}

#[test]
fn the_prelude_lowers_cleanly() {
    let prelude = Rust.prelude();
    assert_eq!((prelude.broken_laws(), prelude.partial), (Vec::new(), None));
}

#[test]
fn definitions_carry_their_module_type_and_trait() {
    let facts = lower(
        "struct S; impl S { fn run(&self) { let step = || (); get(\"/a\", || ()); } }\n\
         impl From<u8> for S { fn from(_: u8) -> S { S } } mod tests { trait T { fn m(&self); } const C: u8 = 1; }",
    );
    let expected =
        ["S", "S.run", "S.run.step", "S.run.<get:/a>", "S.from(From<u8>)", "tests.T", "tests.T.m", "tests.C"];
    assert_eq!(symbols(&facts), expected);
}

#[test]
fn a_syntax_error_costs_no_other_item() {
    for body in ["let = 1;", "call(a,", "x.;", "\n<<<<<<< ours\na();\n=======\nb();\n>>>>>>> theirs\n"] {
        let facts = lower(&format!("fn before() {{}}\nfn broken() {{ {body} }}\nfn after() {{}}\n"));
        assert_eq!(symbols(&facts), ["before", "broken", "after"], "{body}");
        assert!(facts.partial.is_some_and(|reason| reason.starts_with("syntax error on line")), "{body}");
    }
    assert_eq!(lower("fn old() { let async = try!(f()); }").partial, None);
}

#[test]
fn absurd_nesting_is_refused_or_survived() {
    let nested =
        |open: &str, close: &str, depth| format!("fn f() {{ {}1{}; }}", open.repeat(depth), close.repeat(depth));
    for (open, close, depth) in [("(", ")", 50_000), ("1+", "", 100_000), ("!", "", 50_000), ("|| ", "", 1_000)] {
        assert!(Rust.lower("a.rs", &nested(open, close, depth)).is_err(), "{open}");
    }
    for (open, close) in [("1+", ""), ("f(", ")"), ("m!(a: ", ")"), ("{", "}"), ("if a {} else {", "}")] {
        lower(&nested(open, close, 900));
    }
    lower(
        "type A = A; trait T: T { type X: Fn(Self::X); } impl<F: Fn(F)> T for F { type X = Self::X; fn f(x: Self::X) {} }",
    );
}
