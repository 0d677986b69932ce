//! The kinds of nodes, evidence and edges.

use super::encoding::define_words;

define_words! {
    /// What a chunk is.
    pub enum ChunkKind {
        /// A file's top level.
        Module = "module",
        /// A function.
        Function = "function",
        /// A method.
        Method = "method",
        /// A class.
        Class = "class",
        /// An interface, alias or enum.
        Type = "type",
        /// A top-level variable.
        Variable = "variable",
        /// A heading of a document, with the text under it.
        Section = "section",
        /// A field, a column, a class's constant or an enum's member.
        Field = "field",
        /// A key of a config file, or an environment variable.
        Key = "key",
    }

    /// How one chunk depends on another.
    pub enum EdgeType {
        /// It calls the other.
        Call = "call",
        /// It names the other as a type, a base or a value, or overrides it.
        Usage = "usage",
        /// It imports the other.
        Import = "import",
        /// It is a module that exports the other.
        Export = "export",
        /// It receives from the other a value that is part of a risk flow.
        Dataflow = "dataflow",
    }

    /// How far a call or a name could be followed.
    pub enum Resolution {
        /// Evidence leads to the targets.
        Resolved = "resolved",
        /// Only a name, or too many values, point to the targets.
        Ambiguous = "ambiguous",
        /// Nothing says where it leads.
        Unresolved = "unresolved",
        /// It leads outside the repo.
        External = "external",
    }

    /// Why a chunk is among a call's targets.
    pub enum Dispatch {
        /// The declared or only target; the class, for an instantiation.
        Direct = "direct",
        /// What an instantiation runs.
        Constructor = "constructor",
        /// An implementation that dispatch may reach.
        Override = "override",
        /// A function that flowed there, or the handler of a request.
        Value = "value",
        /// A guess, on an ambiguous call.
        Candidate = "candidate",
    }

    /// When an import takes effect.
    pub enum ImportKind {
        /// When the importer is loaded or compiled.
        Static = "static",
        /// When a function runs, or on demand.
        Deferred = "deferred",
        /// Only for a type checker.
        TypeOnly = "type",
        /// Only in a build for tests.
        Test = "test",
        /// It makes a file a part of the importer's module.
        Submodule = "submodule",
    }

    /// What decides whether code outside the repo may use a chunk.
    pub(crate) enum MarkKind {
        /// It, or a subclass, extends or implements something from outside.
        OutsideBase = "outside-base",
        /// Outside code is handed an instance of it.
        Escapes = "escapes",
        /// Its language keeps other packages from calling it.
        Internal = "internal",
        /// Only a build for tests has it.
        TestOnly = "test-only",
    }

    /// What the source says at the place that is an edge's evidence.
    pub enum SiteKind {
        /// A call.
        Call = "call",
        /// An instantiation with `new`.
        New = "new",
        /// A decorator.
        Decorator = "decorator",
        /// A JSX element.
        Element = "element",
        /// A statement that runs a method without naming it.
        Protocol = "protocol",
        /// A read that runs a getter.
        Getter = "getter",
        /// An assignment that runs a setter.
        Setter = "setter",
        /// Indexing or iteration that runs a method.
        Operator = "operator",
        /// A call that renders a template.
        Template = "template",
        /// A function handed to outside code.
        Callback = "callback",
        /// A call that sends a job or an event to its handler.
        Message = "message",
        /// A name used as a type, a base or a value.
        Usage = "usage",
        /// The name of a method that overrides another.
        Override = "override",
        /// An import.
        Import = "import",
        /// An export.
        Export = "export",
        /// A read of a field.
        Read = "read",
        /// An assignment to a field.
        Write = "write",
        /// A call that sends an HTTP request to a route.
        Request = "request",
    }
}

impl SiteKind {
    pub(crate) fn is_field_access(self) -> bool {
        matches!(self, Self::Read | Self::Write)
    }

    pub(crate) fn edge_type(self) -> EdgeType {
        match self {
            Self::Usage | Self::Override | Self::Read | Self::Write => EdgeType::Usage,
            Self::Import => EdgeType::Import,
            Self::Export => EdgeType::Export,
            _ => EdgeType::Call,
        }
    }
}
