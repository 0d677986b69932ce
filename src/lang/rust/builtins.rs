//! How the types of the standard library, and of crates that mimic it, map onto the prelude.

/// The types that cannot hold text. `u8` is left out, since text is made of it.
pub(super) const NUMBERS: [&str; 15] =
    ["bool", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u16", "u32", "u64", "u128", "usize", "Uuid"];

/// Those numbers, and the outside types that hold no text either.
pub(super) const TEXTLESS: &[&str] = &[
    "bool",
    "f32",
    "f64",
    "i8",
    "i16",
    "i32",
    "i64",
    "i128",
    "isize",
    "u16",
    "u32",
    "u64",
    "u128",
    "usize",
    "Uuid",
    "chrono.DateTime",
    "chrono.Duration",
    "chrono.NaiveDate",
    "chrono.NaiveDateTime",
    "chrono.NaiveTime",
    "chrono.TimeDelta",
    "chrono_tz.Tz",
    "core.time.Duration",
    "std.any.TypeId",
    "std.time.Duration",
    "std.time.Instant",
    "std.time.SystemTime",
    "time.Date",
    "time.Duration",
    "time.OffsetDateTime",
    "time.PrimitiveDateTime",
    "time.Time",
    "time.UtcOffset",
];

/// The crates whose types mean what [`named`] says. Any other may be the repo's, with a `Stream` of its own.
#[rustfmt::skip]
const LIBRARIES: &[&str] = &[
    "actix_web", "ahash", "alloc", "arrayvec", "async_std", "axum", "axum_extra", "core", "dashmap", "futures",
    "futures_core", "futures_util", "fxhash", "hashbrown", "indexmap", "once_cell", "parking_lot", "poem", "rayon",
    "rocket", "rustc_hash", "smallvec", "std", "tokio", "tokio_stream", "uuid",
];

/// The macros of the standard library that need no import, besides those that are lowered by their meaning.
#[rustfmt::skip]
pub(super) const MACROS: &[&str] = &[
    "assert_eq", "assert_ne", "cfg", "column", "compile_error", "debug_assert", "debug_assert_eq", "debug_assert_ne",
    "env", "eprint", "eprintln", "file", "include", "include_bytes", "include_str", "line", "module_path",
    "option_env", "print", "println", "stringify", "thread_local",
];

/// The attributes that the compiler and its tools read, which run no macro.
#[rustfmt::skip]
pub(super) const ATTRIBUTES: &[&str] = &[
    "allow", "bench", "cfg", "cfg_attr", "clippy", "cold", "deny", "deprecated", "doc", "expect", "export_name",
    "forbid", "ignore", "inline", "link_name", "link_section", "must_use", "no_mangle", "proc_macro",
    "proc_macro_attribute", "proc_macro_derive", "rustfmt", "should_panic", "target_feature", "test", "track_caller",
    "unsafe", "warn",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Builtin {
    /// A class of the prelude.
    Class(&'static str),
    /// Has the members of its type argument.
    Pointer,
    /// Likewise, but rules also know it by its own name.
    Extractor,
    Function,
}

/// What another crate's type is. Every crate's `Result` is the standard one with its own error.
pub(super) fn in_crate(krate: &str, name: &str) -> Option<Builtin> {
    named(name).filter(|_| name == "Result" || LIBRARIES.contains(&krate))
}

/// What a type of the standard library's or of one like it is, by its last name.
pub(super) fn named(name: &str) -> Option<Builtin> {
    Some(Builtin::Class(match name {
        "Option" => "Option",
        "Result" => "Result",
        "String" | "str" => "String",
        "Vec" | "VecDeque" | "LinkedList" | "BinaryHeap" | "SmallVec" | "ArrayVec" | "HashSet" | "BTreeSet"
        | "FxHashSet" | "IndexSet" => "Vec",
        "HashMap" | "BTreeMap" | "FxHashMap" | "IndexMap" | "DashMap" => "HashMap",
        "Iterator"
        | "IntoIterator"
        | "DoubleEndedIterator"
        | "ExactSizeIterator"
        | "ParallelIterator"
        | "IndexedParallelIterator"
        | "Peekable"
        | "IntoIter"
        | "Iter"
        | "IterMut"
        | "Stream" => "Iterator",
        "Mutex" | "RwLock" => "Mutex",
        "RefCell" | "Cell" => "RefCell",
        "OnceLock" | "OnceCell" => "OnceLock",
        "Weak" => "Weak",
        "Uuid" => "Uuid",
        "Box" | "Rc" | "Arc" | "Cow" | "Pin" | "Ref" | "RefMut" | "MutexGuard" | "RwLockReadGuard"
        | "RwLockWriteGuard" | "LazyLock" | "LazyCell" | "Lazy" | "ManuallyDrop" | "Future" | "BoxFuture" | "AsRef"
        | "AsMut" | "Borrow" | "Into" => return Some(Builtin::Pointer),
        "Json" | "Query" | "Form" | "Path" | "State" | "Extension" | "Data" => return Some(Builtin::Extractor),
        "Fn" | "FnMut" | "FnOnce" | "AsyncFn" | "AsyncFnMut" | "AsyncFnOnce" => return Some(Builtin::Function),
        _ => return None,
    }))
}
