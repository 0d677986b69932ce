//! What the linker must be told about a language, since it knows none.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{FileFacts, FileId, FunctionRef, Linked, TemplateLinks, ValueId, VariableRef};

pub(crate) struct Semantics<'a> {
    /// Matches [`SourceFile::family`](super::SourceFile::family).
    pub family: &'static str,
    pub modules: Box<dyn ModuleResolver + 'a>,
    pub members: &'static MemberRules,
    /// Declarations of the built-in types. Its exports answer global names, and calls of what it
    /// declares are external.
    pub prelude: FileFacts,
}

/// Finds modules as the language's own tooling does, without touching the disk.
pub(crate) trait ModuleResolver: Sync {
    fn resolve(&self, importer: FileId, specifier: &str) -> Located;

    /// The module that `name` is as a member of a package, in languages where that is possible.
    fn submodule(&self, _package: &Located, _name: &str) -> Option<Located> {
        None
    }

    /// The key of the [`Located::Package`] that the file is part of. Such a package's members are its
    /// files' exports, and those files see them without an import.
    fn package_of(&self, _file: FileId) -> Option<String> {
        None
    }

    /// Where several files of a package export one name, the nearest to the viewer wins, and a call
    /// may also reach the others. Nothing means that the viewer never sees the file.
    fn distance(&self, _viewer: FileId, _declarer: FileId) -> Option<u32> {
        Some(0)
    }

    /// Whether a star import also brings a module's private names.
    fn sees_private_names(&self, _viewer: FileId, _declarer: FileId) -> bool {
        false
    }

    /// What a global name is when no package, star import or prelude has it.
    fn implicit_import(&self, _file: FileId, _name: &str) -> Option<Located> {
        None
    }

    /// The files that an importer of the whole package depends on, whichever names it uses.
    fn files_run_by_import(&self, _package: &str) -> Vec<FileId> {
        Vec::new()
    }

    /// What an importer would call the file, which is how rules name the repo's own code.
    fn importable_name(&self, file: FileId) -> String;

    fn exposure(&self, _file: FileId) -> Exposure {
        Exposure::Open
    }

    /// The variables of other files that a global name may be, beside what it is outside the repo.
    fn shared_globals(&self, _viewer: FileId, _name: &str) -> Vec<VariableRef> {
        Vec::new()
    }

    /// The files that a computed path may name, as far as the text of its file shows.
    fn files_named_by(&self, _function: FunctionRef, _path: ValueId) -> Vec<FileId> {
        Vec::new()
    }

    /// The components that an element of this name may be, where no import says which.
    fn components_named(&self, _viewer: FileId, _element: &str) -> Vec<FileId> {
        Vec::new()
    }

    /// Where code of any language runs this language's files as templates, and where those call it back.
    fn template_links(&self, _linked: &dyn Linked) -> TemplateLinks {
        TemplateLinks::default()
    }
}

/// Whether other packages are meant to import a file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Exposure {
    #[default]
    Open,
    /// It is open, and also offers what it imports: `__init__.py`.
    Facade,
    /// Its package names other files as its entries, and does not forbid this one.
    Unlisted,
    /// They get only what an open file passes on.
    Closed,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Located {
    File(FileId),
    /// A package with no file of its own. The string is the resolver's own key for it.
    Package(String),
    /// A module inside a file. Its members are the file's exports whose names start with the string.
    Inline(FileId, String),
    /// Outside the repo, under the name that rules know it by: `child_process`, `os.path`.
    External(String),
    /// Meant to be in the repo, but not indexed: missing, generated, or not source.
    Missing,
}

/// How members are found and called.
#[derive(Debug)]
pub(crate) struct MemberRules {
    /// The methods that instantiation runs.
    pub constructors: &'static [&'static str],
    /// The method that makes an instance callable.
    pub call_method: Option<&'static str>,
    /// The method behind `object[key]`, which built-in collections declare too.
    pub index_method: Option<&'static str>,
    /// The method that starts an iteration, and the one that advances it.
    pub iteration_methods: [&'static str; 2],
    /// The field that holds the item, where advancing wraps it in a result.
    pub iteration_item: Option<&'static str>,
    /// Whether `object["name"]` and `object.name` are the same thing.
    pub keys_are_fields: bool,
    /// Whether instances see their class's static members, and the class its instances' methods.
    pub classes_share_members: bool,
    /// The member of a class or function through which its instances' members are written.
    pub prototype: Option<&'static str>,
    /// The member of an instance that is its class.
    pub class_member: Option<&'static str>,
    /// The member of an object that is a table of its fields.
    pub fields_member: Option<&'static str>,
    /// The method that gives the members which an object lacks.
    pub missing_member_method: Option<&'static str>,
    pub mapper: Option<&'static LazyLock<Mapper>>,
    /// The export that stands for the whole module when the module has none of that name.
    pub default_export: Option<&'static str>,
    /// Whether an import is only a mention, as a link in prose is.
    pub imports_are_usages: bool,
    /// Whether declared types always hold. Arithmetic then gives the type of its operands.
    pub is_statically_typed: bool,
    /// The prelude's classes and the outside types whose instances cannot hold free text.
    pub textless_types: &'static [&'static str],
    /// Whether a field and a method may share a name, so that only a call means the method.
    pub fields_are_apart: bool,
    /// Methods that give an outside value back, so that its name stays as it is.
    pub transparent_methods: &'static [&'static str],
    /// Whether a method of this name implements only the interfaces of its own package.
    pub is_private_to_package: fn(&str) -> bool,
    pub nominal: Option<&'static NominalTyping>,
    pub builtins: BuiltinTypes,
    /// Members of every function that call or rebind it.
    pub function_members: &'static [(&'static str, FunctionMember)],
    /// Outside functions that move functions and objects about, by qualified name.
    pub intrinsics: &'static [(&'static str, Intrinsic)],
    /// The global function that gives the module of a computed name, which may be one of the repo's.
    pub module_loader: Option<&'static str>,
}

impl MemberRules {
    /// For a language without objects.
    pub(crate) const NONE: Self = Self {
        constructors: &[],
        call_method: None,
        index_method: None,
        iteration_methods: ["", ""],
        iteration_item: None,
        keys_are_fields: false,
        classes_share_members: false,
        prototype: None,
        class_member: None,
        fields_member: None,
        missing_member_method: None,
        mapper: None,
        default_export: None,
        imports_are_usages: false,
        is_statically_typed: false,
        textless_types: &[],
        fields_are_apart: false,
        transparent_methods: &[],
        is_private_to_package: |_| false,
        nominal: None,
        builtins: BuiltinTypes { string: "", list: "", map: "", set: "", promise: "", iterable: "", object: "" },
        function_members: &[],
        intrinsics: &[],
        module_loader: None,
    };
}

/// For a language in which declared types decide every call. There, methods are apart from fields
/// and overloaded by the types of their parameters; a class's nested types are in scope in its
/// subclasses; a function implements an interface that has a call signature; and the prelude exports
/// its classes under the qualified names that they are imported by.
///
/// The [`Op::ReadField`](super::Op::ReadField) that fetches a method comes right before its call.
#[derive(Debug)]
pub(crate) struct NominalTyping {
    /// The class that all others extend.
    pub root: &'static str,
    /// The type of an integer constant, and the narrowest that arithmetic gives.
    pub integer: &'static str,
    pub boolean: &'static str,
    /// Each primitive with the class that it converts to and from. A primitive extends those that it widens to.
    pub boxes: &'static [(&'static str, &'static str)],
    /// Whether the last part of an outside name is that of a class, and not of a method.
    pub is_class_name: fn(&str) -> bool,
    /// Stands before the name of a method that is read without being called.
    pub reference_prefix: &'static str,
}

/// The members by which object mappers give the instances of a model, which is a class with an outside base.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", bound(deserialize = "'de: 'static"))]
pub(crate) struct Mapper {
    /// The fields of a model that are a query over all its records.
    pub managers: Vec<&'static str>,
    /// How the names end of the outside classes that a repo's own managers extend.
    pub manager_bases: Vec<&'static str>,
    /// Outside methods of a model or a query.
    pub methods: BTreeMap<Gives, Vec<&'static str>>,
    /// Those among them that may take the model or the query as their first argument.
    pub model_takers: Vec<&'static str>,
    /// Those that are a view's, and the view's fields that hold its model or query.
    pub view_methods: Vec<&'static str>,
    pub view_fields: Vec<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Gives {
    Query,
    Record,
    /// An instance of the class that it is given.
    Manager,
}

/// The prelude's classes for what instructions produce. A collection's last type parameter is what
/// it holds, and a map's first is its keys. Each collection has `iterable` among its supertypes.
#[derive(Debug)]
pub(crate) struct BuiltinTypes {
    pub string: &'static str,
    pub list: &'static str,
    pub map: &'static str,
    pub set: &'static str,
    pub promise: &'static str,
    /// Its one type parameter is what iteration gives.
    pub iterable: &'static str,
    /// Declares the members that every object has.
    pub object: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FunctionMember {
    /// `f.call(receiver, a, b)`.
    Call,
    /// `f.apply(receiver, [a, b])`.
    Apply,
    /// `f.bind(receiver, a)`.
    Bind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Intrinsic {
    /// Gives its first argument back: `Object.freeze`.
    Identity,
    /// Gives its first argument with leading parameters filled in: `functools.partial`.
    Partial,
    /// Gives the first argument the members of the others, and returns it: `Object.assign`.
    Merge,
    /// Makes an object that inherits from the first argument: `Object.create`.
    Derive,
    /// Makes the first constructor's instances inherit from the second's: `util.inherits`.
    Inherit,
    /// Reads the member that the second argument names: `getattr`.
    ReadMember,
    /// Writes the third argument to the member that the second names: `setattr`.
    WriteMember,
    /// Gives the class of its one argument, or a new class from a name, bases and members: `type`.
    ClassOf,
    /// Gives an instance of the class that is its first argument: Angular's `inject`.
    InstanceOf,
    /// Gives the module, or its member, whose dotted path is the first argument: `import_string`.
    Import,
    /// Gives one of the modules that a computed path may name: `require`.
    Load,
    /// Gives a promise of that: `import()`.
    LoadLater,
    /// Runs a query over the model that is the first argument: `get_object_or_404`.
    Find(Gives),
}
