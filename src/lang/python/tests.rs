use super::Python;
use crate::lang::Language;

#[test]
fn the_prelude_lowers_cleanly() {
    let prelude = Python.prelude();
    assert_eq!((prelude.broken_laws(), prelude.partial), (Vec::new(), None));
}

// ADHOC
#[test]
#[ignore]
fn adhoc() {
    let (mut n, mut t) = (0, std::time::Duration::ZERO);
    for root in std::env::var("ROOTS").unwrap().split(':') {
        for e in walkdir::WalkDir::new(root).into_iter().flatten() {
            let p = e.path().to_string_lossy().to_string();
            if Python.language_id(&p).is_none() {
                continue;
            }
            let Ok(text) = std::fs::read_to_string(&p) else { continue };
            let s = std::time::Instant::now();
            let r = std::panic::catch_unwind(|| Python.lower(&p, &text));
            t += s.elapsed();
            n += 1;
            match r {
                Ok(Ok(f)) => {
                    if std::env::var("PRINT").is_ok() {
                        println!("{}", f.print());
                    }
                    let b = f.broken_laws();
                    if !b.is_empty() || (f.partial.is_some() && std::env::var("QUIET").is_err()) {
                        println!("{p}: {:?} {:?}", &b[..b.len().min(2)], f.partial)
                    }
                }
                other => println!("{p}: {:?}", other.map(|r| r.err()).ok()),
            }
        }
    }
    println!("{n} files {t:?}");
}
