//! What the name of a file or folder says about it.

use std::fmt::Write;
use std::io::Read;
use std::path::Path;

const MAX_SHEBANG_BYTES: u64 = 256;

pub(super) fn is_version_control(name: &str) -> bool {
    matches!(name, ".git" | ".hg" | ".svn" | ".jj")
}

/// Installed packages, which are other people's code even when they are committed.
pub(super) fn holds_dependencies(folder: &str) -> bool {
    matches!(folder, "node_modules" | "bower_components" | "jspm_packages" | "site-packages" | "__pypackages__")
}

/// What `go mod vendor` writes. Other folders of that name may be anyone's code.
pub(super) fn is_vendored(folder: &str, location: &Path) -> bool {
    folder == "vendor" && location.join("modules.txt").is_file()
}

/// Folders that tools write. What git tracks in them still counts.
pub(super) fn is_tool_output(folder: &str) -> bool {
    const FOLDERS: &[&str] = &[
        "__pycache__",
        ".eggs",
        ".mypy_cache",
        ".next",
        ".nox",
        ".nuxt",
        ".pairofcleats",
        ".pnpm-store",
        ".pytest_cache",
        ".ruff_cache",
        ".svelte-kit",
        ".tox",
        ".venv",
        ".yarn",
    ];
    FOLDERS.contains(&folder)
}

/// A folder whose name alone says that nobody writes the repo's code in it.
pub(super) fn is_foreign(folder: &str) -> bool {
    is_version_control(folder) || holds_dependencies(folder) || is_tool_output(folder)
}

/// Entries that mark their folder as a virtual environment or a cache, whatever the folder's name.
pub(super) const TOOL_OUTPUT_MARKS: [&str; 3] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];

/// The language of a source file that no front end claimed.
pub(super) fn other_language(name: &str) -> Option<&'static str> {
    Some(match name.rsplit_once('.')?.1 {
        "astro" => "Astro",
        "c" | "h" => "C",
        "cc" | "cpp" | "cxx" | "hh" | "hpp" => "C++",
        "clj" | "cljs" => "Clojure",
        "coffee" => "CoffeeScript",
        "cs" => "C#",
        "dart" => "Dart",
        "erl" => "Erlang",
        "ex" | "exs" => "Elixir",
        "fs" => "F#",
        "go" => "Go",
        "groovy" => "Groovy",
        "hs" => "Haskell",
        "ipynb" => "Jupyter",
        "jl" => "Julia",
        "kt" | "kts" => "Kotlin",
        "lua" => "Lua",
        "m" | "mm" => "Objective-C",
        "ml" => "OCaml",
        "php" => "PHP",
        "pl" | "pm" => "Perl",
        "ps1" => "PowerShell",
        "pyx" => "Cython",
        "r" | "R" => "R",
        "rb" => "Ruby",
        "rs" => "Rust",
        "scala" => "Scala",
        "sh" | "bash" | "zsh" => "Shell",
        "sol" => "Solidity",
        "swift" => "Swift",
        "zig" => "Zig",
        _ => return None,
    })
}

/// Percent-encodes the bytes that are not UTF-8.
pub(super) fn display_name(bytes: &[u8]) -> String {
    let mut name = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        name.push_str(chunk.valid());
        for byte in chunk.invalid() {
            write!(name, "%{byte:02X}").expect("a string takes any text");
        }
    }
    name
}

/// The program that a script's first line names.
pub(super) fn interpreter(script: &Path) -> Option<String> {
    let mut head = Vec::with_capacity(MAX_SHEBANG_BYTES as usize);
    std::fs::File::open(script).ok()?.take(MAX_SHEBANG_BYTES).read_to_end(&mut head).ok()?;
    interpreter_in(&head)
}

pub(super) fn interpreter_in(content: &[u8]) -> Option<String> {
    let head = crate::text::decode(content[..content.len().min(MAX_SHEBANG_BYTES as usize)].to_vec());
    let words = head.strip_prefix("#!")?.lines().next()?.split_whitespace();
    let arguments = words.filter(|word| !word.starts_with('-') && !word.contains('='));
    let mut programs = arguments.filter_map(|word| word.rsplit('/').next());
    programs.find(|program| !matches!(*program, "env" | "npx")).map(str::to_owned)
}
