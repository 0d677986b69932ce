//! How the types of the standard library, and of crates that mimic it, map onto the prelude.

/// `u8` is left out, since text is made of it.
pub(super) const NUMBERS: [&str; 14] =
    ["bool", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u16", "u32", "u64", "u128", "usize"];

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

/// What a type from outside the repo is, by its last name.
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
        "Box" | "Rc" | "Arc" | "Cow" | "Pin" | "Ref" | "RefMut" | "MutexGuard" | "RwLockReadGuard"
        | "RwLockWriteGuard" | "LazyLock" | "LazyCell" | "Lazy" | "ManuallyDrop" | "Future" | "BoxFuture" | "AsRef"
        | "Into" => return Some(Builtin::Pointer),
        "Json" | "Query" | "Form" | "Path" | "State" | "Extension" | "Data" => return Some(Builtin::Extractor),
        "Fn" | "FnMut" | "FnOnce" | "AsyncFn" | "AsyncFnMut" | "AsyncFnOnce" => return Some(Builtin::Function),
        _ => return None,
    }))
}
