//! Derives from the sources what would otherwise have to be kept up by hand.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const FOLDER: &str = "src/risk/rules/builtin";

fn main() -> io::Result<()> {
    println!("cargo::rustc-check-cfg=cfg(fuzzing)");
    hash_sources()?;
    list_built_in_rules()
}

/// Makes any change to the analysis invalidate every cache and index, with no version to remember to raise.
fn hash_sources() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    // The lock file stands for the parsers' versions.
    for input in ["src", "Cargo.lock"].map(Path::new).into_iter().filter(|input| input.exists()) {
        println!("cargo::rerun-if-changed={}", input.display());
        hash_tree(input, &mut hasher)?;
    }
    println!("cargo::rustc-env=PAIROFCLEATS_SOURCE_HASH={:016x}", hasher.finish());
    Ok(())
}

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    path.file_name().hash(hasher);
    if path.is_dir() {
        names_in(path)?.iter().try_for_each(|name| hash_tree(&path.join(name), hasher))
    } else {
        fs::read(path).map(|content| content.hash(hasher))
    }
}

/// Adding a file to their folder is all that embedding it takes.
fn list_built_in_rules() -> io::Result<()> {
    let mut rows = String::new();
    for family in names_in(Path::new(FOLDER))? {
        for file in names_in(&Path::new(FOLDER).join(&family))?.iter().filter(|file| file.ends_with(".json")) {
            let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/{FOLDER}/{family}/{file}\"))");
            rows.push_str(&format!("(\"{family}\", \"{file}\", {text}),\n"));
        }
    }
    let output = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(output.join("builtin_rules.rs"), format!("&[\n{rows}]\n"))
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    Ok(names)
}
