use super::JavaScript;
use crate::lang::Language;

#[test]
fn the_prelude_lowers_cleanly() {
    let prelude = JavaScript.prelude();
    assert_eq!((prelude.broken_laws(), prelude.partial), (Vec::new(), None));
}

#[test]
fn what_follows_an_error_of_the_lexer_is_kept() {
    for broken in ["a;\0", "\x1b[0m", "a; € b", "x = 1z;", "x = 0x;", "x = /open", "'open", "`open", "a;\u{fffd}"] {
        let facts =
            JavaScript.lower("a.js", &format!("function before() {{}}\n{broken}\nfunction after() {{}}\n")).unwrap();
        let is_defined = |name: &str| facts.definitions.rows().iter().any(|row| facts.names[row.symbol] == *name);
        assert!(facts.partial.is_some() && is_defined("before") && is_defined("after"), "{broken:?}");
    }
}
