use super::Python;
use crate::lang::Language;

#[test]
fn the_prelude_lowers_cleanly() {
    let prelude = Python.prelude();
    assert_eq!((prelude.broken_laws(), prelude.partial), (Vec::new(), None));
}

#[test]
fn a_repaired_line_leaves_no_span_inside_a_character() {
    for header in ["cl€ss A(B):", "€€ A(B):", "cla€ A:"] {
        let facts =
            Python.lower("a.py", &format!("{header}\n    def f(self):\n        pass\ndef g(): pass\n")).unwrap();
        assert_eq!(facts.broken_laws(), Vec::<String>::new(), "{header}");
    }
}
