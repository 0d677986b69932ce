use super::JavaScript;
use crate::lang::Language;

#[test]
fn the_prelude_lowers_cleanly() {
    let prelude = JavaScript.prelude();
    assert_eq!((prelude.broken_laws(), prelude.partial), (Vec::new(), None));
}
