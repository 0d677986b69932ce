//! What linking finds.

use std::ops::Index;

use rustc_hash::FxHashMap;

use super::{Binding, ExternalName, ExternalNames};
use crate::ir::*;

pub(crate) struct Links {
    pub files: Table<FileId, FileLinks>,
    pub external: ExternalNames,
    pub cuts: Cuts,
    /// For each handler that takes only messages of certain names, those names.
    pub topics: FxHashMap<FunctionRef, Vec<Box<str>>>,
}

/// What the linker's caps left out.
#[derive(Debug, Default)]
pub(crate) struct Cuts {
    /// Ambiguous calls that had more candidates than were kept.
    pub calls_over_max_candidates: u64,
    pub omitted_candidates: u64,
    pub most_candidates: u64,
    /// Variables, fields, parameters and results that left out names which were derived from outside ones.
    pub cut_name_sets: u64,
    /// Functions in which one set of very many values met another, and did not reach all of its members.
    pub tangled_functions: u64,
    /// Classes with as many ancestors as are kept.
    pub full_lineages: u64,
}

#[derive(Debug, Default)]
pub(crate) struct FileLinks {
    /// What an importer would call the file: `app.io`.
    pub importable_name: String,
    pub exposure: Exposure,
    pub functions: Table<FunctionId, FunctionLinks>,
    pub classes: Table<ClassId, ClassLinks>,
    /// Usage, import and export edges, in order of position.
    pub references: Vec<Reference>,
    /// In order of type.
    pub(super) type_names: Vec<(TypeId, Meaning)>,
}

impl FileLinks {
    /// The outside name, or the variable of the repo's, that a [`Type::Named`] stands for.
    pub(crate) fn type_named(&self, ty: TypeId) -> Option<Meaning> {
        self.type_names.binary_search_by_key(&ty, |named| named.0).ok().map(|index| self.type_names[index].1)
    }
}

#[derive(Debug, Default)]
pub(crate) struct FunctionLinks {
    /// In order of instruction.
    pub calls: Vec<CallLink>,
    /// In order of value.
    pub(super) meanings: Vec<(ValueId, Meaning)>,
    /// The methods of supertypes that this one overrides or implements.
    pub overrides: Vec<FunctionRef>,
    /// In order of instruction.
    pub renderings: Vec<Rendering>,
    /// It is a variant of a template that never runs, so no rule matches in it.
    pub is_unused: bool,
}

impl FunctionLinks {
    pub(crate) fn rendering_at(&self, value: ValueId) -> Option<&Rendering> {
        self.renderings.binary_search_by_key(&value, |it| it.at).ok().map(|index| &self.renderings[index])
    }

    /// The calls that one instruction makes: its own, then those that it implies.
    pub(crate) fn calls_at(&self, value: ValueId) -> &[CallLink] {
        let start = self.calls.partition_point(|call| call.at < value);
        let count = self.calls[start..].iter().take_while(|call| call.at == value).count();
        &self.calls[start..start + count]
    }

    /// In order of value.
    pub(crate) fn all_meanings(&self) -> &[(ValueId, Meaning)] {
        &self.meanings
    }

    /// What a value is known to be. Constants and plain objects have no meaning here.
    pub(crate) fn meanings(&self, value: ValueId) -> impl Iterator<Item = Meaning> {
        let start = self.meanings.partition_point(|&(of, _)| of < value);
        self.meanings[start..].iter().take_while(move |&&(of, _)| of == value).map(|&(_, meaning)| meaning)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Meaning {
    /// Something from outside the repo. A call's callee has the name that rules match.
    External(ExternalName),
    Function(FunctionRef),
    Class(ClassRef),
    Instance(ClassRef),
    /// The instruction reads or writes this shared variable, through any imports. Loads, stores,
    /// imports, globals and the fields of a module have one.
    Variable(VariableRef),
    Typed(Typed),
}

/// What declared types say about a read or a write.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Typed {
    /// It gives a value whose type the compiler enforces, and which holds no free text: a number, a
    /// boolean, an enum, a date, a time, a duration, a time zone, a UUID or a class.
    Number,
    /// Its field is an embedded struct or a table of the object's fields, whose own fields count as the outer object's.
    Embedded,
    /// It writes this field, which it names by position.
    Field(InFile<Name>),
    /// If its receiver is a function, it calls that, with the arguments lined up so.
    Indirect(Binding),
}

#[derive(Debug, Default)]
pub(crate) struct ClassLinks {
    /// In the order in which members are looked up, without the class itself.
    pub ancestors: Vec<ClassRef>,
    /// Its bases and its ancestors' that are outside the repo: `django.views.View`.
    pub external_bases: Vec<ExternalName>,
    /// Whether it has a constructor of its own. Absent where a compiler fixes its fields, so that none is needed.
    pub has_constructor: Option<bool>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct CallLink {
    /// A call instruction or, for an implied call, the instruction that implies it.
    pub at: ValueId,
    pub kind: SiteKind,
    pub caller: DefinitionId,
    /// The whole expression.
    pub span: Span,
    pub callee_span: Span,
    pub status: Status,
    pub confidence: f32,
    pub targets: Box<[Target]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SiteKind {
    Written(CallKind),
    Getter,
    Setter,
    /// A method that indexing or iteration runs. The instruction's first operand is the receiver.
    Operator,
    /// A [`Rendering`]. A call that makes one also has a link of its own, which gives its result.
    Template,
    /// A call sends a job or an event. It also has a link of its own.
    Message {
        /// The number of the rule that says what the handler gets.
        rule: u16,
        /// The call only prepares the sending, and its first argument is the function that sends.
        is_deferred: bool,
    },
    /// Outside code is handed a function, as this argument or in a field of it, and may run it.
    Callback {
        argument: u32,
    },
}

impl SiteKind {
    /// The `kind` of a call site in artifacts.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Written(CallKind::Call) => "call",
            Self::Written(CallKind::New) => "new",
            Self::Written(CallKind::Decorator) => "decorator",
            Self::Written(CallKind::Element) => "element",
            Self::Written(CallKind::Protocol) => "protocol",
            Self::Getter => "getter",
            Self::Setter => "setter",
            Self::Operator => "operator",
            Self::Template => "template",
            Self::Message { .. } => "message",
            Self::Callback { .. } => "callback",
        }
    }
}

/// The confidence of an ambiguous call.
pub(crate) const AMBIGUOUS: f32 = 0.3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Resolved,
    /// Only a name points to the targets.
    Ambiguous,
    /// One of these overloads, or of these many functions, runs, and nothing known says which.
    /// Reports call it ambiguous, while data is followed into them all.
    Undecided,
    Unresolved,
    External,
}

impl Status {
    /// Whether what runs is among the targets.
    pub(crate) fn has_known_targets(self) -> bool {
        matches!(self, Self::Resolved | Self::Undecided)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Target {
    pub definition: DefinitionRef,
    pub via: Via,
    /// The code that runs, in the definition's file. A class or a variable has none.
    pub function: Option<FunctionId>,
    pub binding: Binding,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Via {
    /// The declared or only target; the class, for an instantiation.
    Direct,
    /// What an instantiation runs.
    Constructor,
    /// An implementation that dispatch may reach.
    Override,
    /// A function that flowed there.
    Value,
    /// A guess, on an ambiguous call.
    Candidate,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Reference {
    pub kind: ReferenceKind,
    pub from: DefinitionId,
    pub span: Span,
    /// Absent when the status is unresolved or external.
    pub to: Option<DefinitionRef>,
    pub status: Status,
    pub confidence: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ReferenceKind {
    Usage,
    Import(ImportId),
    Export,
}

impl Index<FunctionRef> for Links {
    type Output = FunctionLinks;

    fn index(&self, function: FunctionRef) -> &FunctionLinks {
        &self.files[function.file].functions[function.id]
    }
}

impl Index<ClassRef> for Links {
    type Output = ClassLinks;

    fn index(&self, class: ClassRef) -> &ClassLinks {
        &self.files[class.file].classes[class.id]
    }
}
