//! What a file defines, imports and exports.

use rkyv::{Archive, Deserialize, Serialize};

use super::*;

/// A chunk of the index. Spans of two definitions nest or are disjoint.
#[derive(Debug, Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Definition {
    pub name: Name,
    /// An owner that does not enclose the definition: `Queue` in `Queue.prototype.pop = ...`.
    pub qualifier: Option<Name>,
    /// What follows the name in the symbol, to tell overloads apart: `(String,int)`.
    pub overload: Option<Name>,
    pub kind: DefinitionKind,
    /// The whole declaration, with its decorators.
    pub span: Span,
    pub name_span: Span,
    /// The enclosing definition. The builder fills in this field and those below it.
    pub parent: Option<DefinitionId>,
    /// The part of a `symbolId` after the `#`, unique in the file: `Store.save`.
    pub symbol: Name,
    /// SHA-256 of the text without nested definitions, with line ends as `\n`.
    pub text_hash: [u8; 32],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) enum DefinitionKind {
    Module,
    Function,
    Method,
    Class,
    /// An interface, alias or enum.
    Type,
    /// A top-level variable.
    Variable,
    /// A heading of a prose document, with the text under it.
    Section,
}

/// A field, a class's constant or an enum's member. Queries take it for a chunk, but it owns no code and names nothing
/// inside it, so the ids of definitions and findings do not depend on it.
#[derive(Debug, Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct FieldDefinition {
    pub owner: DefinitionId,
    /// The class of the instances that have it, where `owner` only gives that class a name.
    pub record: Option<ClassId>,
    pub name: Name,
    pub span: Span,
    pub name_span: Span,
    /// It has no declaration, and `span` is where a method first assigns it.
    pub is_assigned: bool,
    /// As a [`Definition`]'s. The builder fills in this field and the next.
    pub symbol: Name,
    pub text_hash: [u8; 32],
}

/// One declared name. Front ends resolve scopes, so two variables of one name never mix.
#[derive(Debug, Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Variable {
    /// Absent for a temporary of the front end's.
    pub name: Option<Name>,
    pub owner: FunctionId,
    pub ty: Option<TypeId>,
    /// The chunk that reading this variable is a usage of.
    pub definition: Option<DefinitionId>,
    /// Whether anything but `owner` can reach it. The builder works this out.
    pub is_shared: bool,
}

#[derive(Debug, Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Import {
    /// As the language's [`ModuleResolver`] takes it: `./db`, `..models`, `os.path`.
    pub specifier: Name,
    pub item: ImportItem,
    /// The variable that the import binds. It needs no store instruction.
    pub variable: Option<VariableId>,
    pub span: Span,
}

/// How an import differs from one that loads its module along with the importer. Of two, the later counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Archive, Serialize, Deserialize)]
pub(crate) enum ImportRole {
    /// It loads its module when a function runs, or when asked to.
    Deferred,
    /// Only a type checker follows it.
    TypeOnly,
    /// It makes a file a part of this module: `mod store;`.
    Submodule,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) enum ImportItem {
    Module,
    Named(Name),
    /// `export * from`: the module's public names become this module's exports.
    ReexportAll,
    /// `from m import *`: likewise, and they also answer this file's [`Op::Global`]s.
    All,
}

#[derive(Debug, Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Export {
    pub name: Name,
    /// For a re-export, a variable that the import binds.
    pub variable: VariableId,
    pub visibility: Visibility,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) enum Visibility {
    /// Offered on purpose, and passed on by star imports.
    Public,
    /// The same, but only within its package: `pub(crate)`.
    Restricted,
    /// Offered on purpose, but only to those who name it: a default export.
    ByName,
    /// Passed on by star imports without being offered: a name that a Python module imports.
    Incidental,
    /// Importable, but neither offered nor passed on: `_helper`, or a name outside `__all__`.
    Private,
}

/// A class, an interface or an anonymous object type.
#[derive(Debug, Clone, Default, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Class {
    pub definition: Option<DefinitionId>,
    pub role: ClassRole,
    pub type_parameters: Vec<VariableId>,
    /// Supertypes written as types: what an interface extends, what a class implements, and a
    /// generic base again with its arguments. Bases that are values belong to [`Op::Class`].
    pub supertypes: Vec<TypeId>,
    pub members: Vec<Member>,
    /// How an instance can be called, where a type says so.
    pub call_signatures: Vec<Signature>,
    /// What any other key gives: an index signature.
    pub element_type: Option<TypeId>,
    /// The fields that have a struct tag, each with its text.
    pub tags: Vec<(Name, Name)>,
}

/// How a class stands to its supertypes, and to the classes that name it as one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) enum ClassRole {
    /// Classes that name it inherit its members and may override them.
    #[default]
    Open,
    /// Nothing overrides its methods. Its supertypes are embedded: they only lend it their members.
    Closed,
    /// Implemented by every closed class that has its methods.
    ImplicitInterface,
    /// No type of its own: its members belong to its first supertype, which another file may declare.
    Extension,
}

/// A declared member. One that is only assigned is an [`Op::WriteField`].
#[derive(Debug, Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Member {
    pub name: Name,
    pub kind: MemberKind,
    pub is_static: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) enum MemberKind {
    Method(FunctionId),
    Getter(FunctionId),
    Setter(FunctionId),
    Field(TypeId),
}

impl MemberKind {
    pub(crate) fn function(self) -> Option<FunctionId> {
        match self {
            Self::Method(function) | Self::Getter(function) | Self::Setter(function) => Some(function),
            Self::Field(_) => None,
        }
    }
}

/// A decorator or annotation, and what it is attached to.
#[derive(Debug, Clone, Copy, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Decoration {
    pub subject: Decorated,
    /// The function that holds `call`.
    pub function: FunctionId,
    /// A call of kind [`CallKind::Decorator`] or, for a field, any call in its annotation.
    pub call: ValueId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) enum Decorated {
    Function(FunctionId),
    Class(ClassId),
    Parameter(FunctionId, u32),
    Field(ClassId, Name),
}
