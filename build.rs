//! Lists the built-in rule files, so that adding a file to their folder is all that embedding it takes.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const FOLDER: &str = "src/risk/rules/builtin";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={FOLDER}");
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
