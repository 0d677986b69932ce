//! Declared types, reduced to what finding a call's target needs.

use rkyv::{Archive, Deserialize, Serialize};

use super::*;

#[derive(Debug, Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) enum Type {
    /// Says nothing: `any`, `object`, or a form with no counterpart here.
    Any,
    /// Has no members: `null`, `void`, `None`.
    Nothing,
    /// An instance of a class or interface, an alias, or a type parameter. Built-in types are
    /// globals of the language's prelude: `T[]` is `Array` with one argument.
    Named {
        path: TypePath,
        arguments: Vec<TypeId>,
    },
    /// Whatever a value holds: `typeof config`.
    OfValue(TypePath),
    /// The class and not an instance of it: `type[User]`.
    ClassOf(TypeId),
    /// Has the members of any of these: a union, an intersection, or a conditional's branches.
    AnyOf(Vec<TypeId>),
    Tuple(Vec<TypeId>),
    Callable(Signature),
    /// An anonymous object type.
    Record(ClassId),
    /// The type of a member: `Options["logger"]`.
    Member {
        owner: TypeId,
        name: Name,
    },
    /// The receiver's own type: `this`, `Self`.
    Receiver,
    /// As a result, a boolean that is true when the first argument has this type: `value is User`.
    Guard(TypeId),
    /// What the named function's [`Type::Guard`] proves, if it has one.
    ProvenBy(TypePath),
}

impl Type {
    /// The types that are written directly inside this one.
    pub(crate) fn parts(&self) -> Vec<TypeId> {
        match self {
            Self::Named { arguments: parts, .. } | Self::AnyOf(parts) | Self::Tuple(parts) => parts.clone(),
            Self::ClassOf(part) | Self::Guard(part) | Self::Member { owner: part, .. } => vec![*part],
            Self::Callable(signature) => signature.types().collect(),
            Self::Any | Self::Nothing | Self::OfValue(_) | Self::ProvenBy(_) | Self::Record(_) | Self::Receiver => {
                Vec::new()
            }
        }
    }
}

/// A dotted name in a type: `root.members[0].members[1]`.
#[derive(Debug, Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct TypePath {
    pub root: TypeRoot,
    pub members: Vec<Name>,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) enum TypeRoot {
    Variable(VariableId),
    Global(Name),
    /// `import("./chunk")`.
    Import(ImportId),
}

/// What a variable means when a type names it. A variable may have several (merged interfaces),
/// or none, and then the classes that it holds as a value count.
#[derive(Debug, Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct TypeDeclaration {
    pub variable: VariableId,
    pub meaning: TypeMeaning,
}

#[derive(Debug, Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) enum TypeMeaning {
    Class(ClassId),
    Alias {
        definition: Option<DefinitionId>,
        parameters: Vec<VariableId>,
        ty: TypeId,
    },
    Parameter {
        bound: Option<TypeId>,
    },
    /// The variable is a namespace, and `member` is one of the names in it.
    NamespaceMember {
        name: Name,
        member: VariableId,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Signature {
    pub type_parameters: Vec<VariableId>,
    /// Never includes the receiver, even where the language writes it as a parameter.
    pub parameters: Vec<Parameter>,
    /// What a call gives, so a promise where the function is asynchronous and says so.
    pub result: Option<TypeId>,
}

#[derive(Debug, Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Parameter {
    /// Absent when the parameter is a pattern.
    pub name: Option<Name>,
    pub kind: ParameterKind,
    pub is_optional: bool,
    /// For the two rest kinds, the type of each argument collected.
    pub ty: Option<TypeId>,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) enum ParameterKind {
    Positional,
    KeywordOnly,
    /// Collects the remaining positional arguments in a list.
    Rest,
    /// Collects the remaining keyword arguments in a map.
    KeywordRest,
}

impl Signature {
    pub(crate) fn types(&self) -> impl Iterator<Item = TypeId> {
        self.parameters.iter().filter_map(|parameter| parameter.ty).chain(self.result)
    }
}
