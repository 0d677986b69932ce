//! Library names that are part of the language in all but syntax, however they were imported.

use ruff_python_ast::Expr;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use crate::ir::VariableId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Known {
    Form(Form),
    /// `Generic` or `Protocol`: a base that only declares type parameters.
    Generic,
    TypeVariable,
    NewType,
    TypeAlias,
    Cast,
    Overload,
    NamedTuple,
    /// A decorator that writes a constructor from the class's fields.
    Dataclass,
    /// A base whose subclasses take their fields as keyword arguments.
    Model,
    /// A call that describes a field of such a class.
    Field,
    KeywordOnlyMarker,
    ContextManager,
    Suppress,
    ImportModule,
    ImportPackage,
    IsInstance,
    Any,
    All,
    Locals,
    Super,
    Property,
    StaticMethod,
    ClassMethod,
}

/// What a name means in an annotation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Any,
    Nothing,
    Union,
    ClassOf,
    Callable,
    Tuple,
    Receiver,
    Literal,
    Annotated,
    ClassVariable,
    /// Means its first argument.
    Qualifier,
    /// A class of the prelude.
    Builtin(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Library {
    Builtins,
    /// The standard modules whose names for types and classes do not clash.
    Typing,
    Attrs,
    Pydantic,
    Importlib,
}

/// What the imported variables of a file stand for.
#[derive(Default)]
pub(super) struct Origins {
    imported: FxHashSet<VariableId>,
    libraries: FxHashMap<VariableId, Library>,
    items: FxHashMap<VariableId, Known>,
    has_all_of_typing: bool,
}

impl Origins {
    pub(super) fn new(has_all_of_typing: bool) -> Self {
        Self { has_all_of_typing, ..Self::default() }
    }

    pub(super) fn is_imported(&self, variable: VariableId) -> bool {
        self.imported.contains(&variable)
    }

    pub(super) fn note_module(&mut self, variable: VariableId, module: &str) {
        self.imported.insert(variable);
        self.libraries.extend(Library::of(module).map(|library| (variable, library)));
    }

    pub(super) fn note_item(&mut self, variable: VariableId, module: &str, item: &str) {
        self.imported.insert(variable);
        match Library::of(module).and_then(|library| library.member(item)) {
            Some(known) => _ = self.items.insert(variable, known),
            None if matches!(item, "abc" | "dataclasses") => self.note_module(variable, module),
            None => {}
        }
    }

    pub(super) fn note_star(&mut self, module: &str) {
        self.has_all_of_typing |= Library::of(module) == Some(Library::Typing);
    }
}

impl Lowerer<'_> {
    pub(super) fn known(&mut self, expression: &Expr) -> Option<Known> {
        match expression {
            Expr::Name(name) => {
                let variable = self.lookup(&name.id);
                self.known_name(&name.id, variable)
            }
            Expr::Attribute(attribute) if !self.origins.libraries.is_empty() => {
                let module = attribute.value.as_attribute_expr().map_or(&attribute.value, |inner| &inner.value);
                let variable = self.variable_of(module)?;
                self.origins.libraries.get(&variable)?.member(&attribute.attr)
            }
            _ => None,
        }
    }

    pub(super) fn known_name(&self, name: &str, variable: Option<VariableId>) -> Option<Known> {
        match variable {
            Some(variable) => self.origins.items.get(&variable).copied(),
            None => builtin(name).or_else(|| self.origins.has_all_of_typing.then(|| typing(name)).flatten()),
        }
    }

    /// Looks through one call or subscript: `dataclass(frozen=True)`, `Generic[T]`.
    pub(super) fn known_head(&mut self, expression: &Expr) -> Option<Known> {
        self.known(head(expression))
    }
}

pub(super) fn head(expression: &Expr) -> &Expr {
    match expression {
        Expr::Call(call) => &call.func,
        Expr::Subscript(subscript) => &subscript.value,
        _ => expression,
    }
}

/// The last part of a dotted name.
pub(super) fn last_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Name(name) => Some(&name.id),
        Expr::Attribute(attribute) => Some(&attribute.attr),
        _ => None,
    }
}

impl Library {
    fn of(module: &str) -> Option<Self> {
        Some(match module.split('.').next()? {
            "builtins" => Self::Builtins,
            "typing" | "typing_extensions" | "collections" | "contextlib" | "dataclasses" => Self::Typing,
            "attr" | "attrs" => Self::Attrs,
            "pydantic" | "pydantic_settings" | "sqlmodel" => Self::Pydantic,
            "importlib" => Self::Importlib,
            _ => return None,
        })
    }

    fn member(self, name: &str) -> Option<Known> {
        match (self, name) {
            (Self::Builtins, _) => builtin(name),
            (Self::Typing, _) => typing(name),
            (Self::Attrs, "s" | "attrs" | "define" | "frozen" | "mutable")
            | (Self::Attrs | Self::Pydantic, "dataclass") => Some(Known::Dataclass),
            (Self::Attrs, "ib" | "attrib" | "field") | (Self::Pydantic, "Field") => Some(Known::Field),
            (Self::Pydantic, "BaseModel" | "BaseSettings" | "SQLModel") => Some(Known::Model),
            (Self::Importlib, "import_module") => Some(Known::ImportModule),
            _ => None,
        }
    }
}

fn builtin(name: &str) -> Option<Known> {
    Some(match name {
        "isinstance" => Known::IsInstance,
        "any" => Known::Any,
        "all" => Known::All,
        "locals" => Known::Locals,
        "super" => Known::Super,
        "property" => Known::Property,
        "staticmethod" => Known::StaticMethod,
        "classmethod" => Known::ClassMethod,
        "__import__" => Known::ImportPackage,
        "object" => Known::Form(Form::Any),
        "type" => Known::Form(Form::ClassOf),
        "tuple" => Known::Form(Form::Tuple),
        "list" => Known::Form(Form::Builtin("list")),
        "dict" => Known::Form(Form::Builtin("dict")),
        "set" => Known::Form(Form::Builtin("set")),
        "frozenset" => Known::Form(Form::Builtin("frozenset")),
        "str" => Known::Form(Form::Builtin("str")),
        _ => return None,
    })
}

fn typing(name: &str) -> Option<Known> {
    Some(match name {
        "Generic" | "Protocol" => Known::Generic,
        "TypeVar" | "ParamSpec" | "TypeVarTuple" => Known::TypeVariable,
        "NewType" => Known::NewType,
        "TypeAlias" => Known::TypeAlias,
        "cast" => Known::Cast,
        "overload" => Known::Overload,
        "NamedTuple" => Known::NamedTuple,
        "dataclass" => Known::Dataclass,
        "field" => Known::Field,
        "KW_ONLY" => Known::KeywordOnlyMarker,
        "contextmanager" | "asynccontextmanager" => Known::ContextManager,
        "suppress" => Known::Suppress,
        _ => Known::Form(form(name)?),
    })
}

fn form(name: &str) -> Option<Form> {
    Some(match name {
        "Any" | "Hashable" | "Sized" | "Concatenate" | "Unpack" => Form::Any,
        "NoReturn" | "Never" => Form::Nothing,
        "Optional" | "Union" => Form::Union,
        "Type" => Form::ClassOf,
        "Callable" => Form::Callable,
        "Tuple" => Form::Tuple,
        "Self" => Form::Receiver,
        "Literal" => Form::Literal,
        "Annotated" => Form::Annotated,
        "ClassVar" => Form::ClassVariable,
        "Final" | "Required" | "NotRequired" | "ReadOnly" | "InitVar" => Form::Qualifier,
        _ => Form::Builtin(prelude_class(name)?),
    })
}

fn prelude_class(name: &str) -> Option<&'static str> {
    Some(match name {
        "Text" | "AnyStr" | "LiteralString" => "str",
        "TypeGuard" | "TypeIs" => "bool",
        "List" | "MutableSequence" => "list",
        "Deque" | "deque" => "deque",
        "Dict" | "MutableMapping" | "DefaultDict" | "defaultdict" | "OrderedDict" | "ChainMap" => "dict",
        "Set" | "MutableSet" => "set",
        "FrozenSet" | "AbstractSet" | "KeysView" => "frozenset",
        "Iterable" | "AsyncIterable" | "Collection" | "Container" | "Reversible" | "ValuesView" => "Iterable",
        "Iterator" | "AsyncIterator" => "Iterator",
        "Generator" | "AsyncGenerator" => "Generator",
        "Sequence" => "Sequence",
        "Mapping" => "Mapping",
        "Awaitable" => "Awaitable",
        "Coroutine" => "Coroutine",
        "ContextManager" | "AsyncContextManager" | "AbstractContextManager" | "AbstractAsyncContextManager" => {
            "ContextManager"
        }
        _ => return None,
    })
}
