use super::Python;
use crate::lang::Language;

#[test]
fn the_prelude_lowers_cleanly() {
    let prelude = Python.prelude();
    assert_eq!((prelude.broken_laws(), prelude.partial), (Vec::new(), None));
}
