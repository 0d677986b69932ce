//! The instruction set.

use rkyv::{Archive, Deserialize, Serialize};

use super::*;

#[derive(Debug, Clone, Copy, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Instruction {
    pub op: Op,
    /// The whole expression or statement. It also decides which chunk the instruction is in.
    pub span: Span,
}

/// The field in which a thrown object carries the error that caused it.
pub(crate) const CAUSE_FIELD: &str = "<cause>";

// Instructions are most of the facts' memory.
const _: () = assert!(size_of::<Instruction>() == 24);

#[derive(Debug, Clone, Copy, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) enum Op {
    Constant(Constant),
    /// An index into the signature's parameters.
    Parameter(u32),
    /// `this`, `self` or `cls`.
    Receiver,
    /// The receiver, with member lookup starting above this class.
    Super(ClassId),
    /// One operand for each predecessor of the block. Only the builder makes these.
    Phi(Run),
    /// An assignment to a local variable, kept so that a flow can show it. Only the builder makes these.
    Copy {
        variable: VariableId,
        value: ValueId,
    },
    /// Reads a shared variable. `known` is the value that it holds here, when only this function assigns it.
    Load {
        variable: VariableId,
        known: Option<ValueId>,
    },
    /// Assigns a shared variable, and produces the value assigned.
    Store {
        variable: VariableId,
        value: ValueId,
    },
    /// A name that the file does not declare.
    Global(Name),
    /// An import used as an expression.
    Import(ImportId),
    /// The same value, known to have a type.
    Cast {
        value: ValueId,
        ty: TypeId,
    },
    Unary {
        operator: Unary,
        value: ValueId,
    },
    Binary {
        operator: Binary,
        left: ValueId,
        right: ValueId,
    },
    /// A string made of these parts in order: a template, an f-string.
    Concat(Run),
    ReadField {
        object: ValueId,
        name: Name,
    },
    WriteField {
        object: ValueId,
        name: Name,
        value: ValueId,
    },
    ReadElement {
        object: ValueId,
        key: ValueId,
    },
    WriteElement {
        object: ValueId,
        key: ValueId,
        value: ValueId,
    },
    /// Adds an element at a position that is not known.
    Append {
        object: ValueId,
        value: ValueId,
    },
    /// Gives `object` every field or entry of `from`, under the same keys.
    Merge {
        object: ValueId,
        from: ValueId,
    },
    Allocate(Shape),
    Closure(FunctionId),
    Class {
        class: ClassId,
        bases: Run,
    },
    Call(CallId),
    /// Hands a value to whoever iterates over this generator.
    Yield(ValueId),
    /// The exception that led to this handler.
    Catch,
    /// Syntax with no lowering. It passes taint on, and is counted.
    Unknown(Run),
}

impl Op {
    pub(super) fn inline_operands_mut(&mut self) -> [Option<&mut ValueId>; 3] {
        match self {
            Self::Load { known, .. } => [known.as_mut(), None, None],
            Self::Copy { value, .. }
            | Self::Store { value, .. }
            | Self::Cast { value, .. }
            | Self::Unary { value, .. }
            | Self::ReadField { object: value, .. }
            | Self::Yield(value) => [Some(value), None, None],
            Self::Binary { left, right, .. }
            | Self::WriteField { object: left, value: right, .. }
            | Self::ReadElement { object: left, key: right }
            | Self::Append { object: left, value: right }
            | Self::Merge { object: left, from: right } => [Some(left), Some(right), None],
            Self::WriteElement { object, key, value } => [Some(object), Some(key), Some(value)],
            _ => [None, None, None],
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub(crate) enum Constant {
    /// `null`, `undefined`, `None`, or a variable before its first assignment.
    Null,
    Boolean(bool),
    Integer(i32),
    /// A number that is not a small integer.
    Number,
    String(Name),
    /// A regular expression literal, as written with its slashes and flags.
    Pattern(Name),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) enum Unary {
    Not,
    Negate,
    /// Any other operator that gives a number: `+x`, `~x`.
    ToNumber,
    /// The name of the value's type: `typeof x`.
    TypeName,
    /// What a promise settles to, or the value itself if it is none.
    Await,
    /// Any one of the things that iterating over the value gives.
    Element,
    /// Any one of the value's field names or keys: `for (key in object)`.
    Key,
    /// A collection of the same kind with some of the elements, at positions that are not known.
    Slice,
    /// A list of the elements from this index on.
    Rest(u8),
    /// One of a call's several results, which a function returns as a list.
    Result(u8),
    /// A new place that holds a copy of the value, for pointers to share.
    Fresh,
}

impl Unary {
    /// The elements from `start` on, or some of them where that is not known.
    pub(crate) fn rest(start: Option<usize>) -> Self {
        start.and_then(|start| start.try_into().ok()).map_or(Self::Slice, Self::Rest)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) enum Binary {
    /// Also joins strings and lists.
    Add,
    Subtract,
    /// Also repeats strings and lists.
    Multiply,
    /// Also joins paths.
    Divide,
    /// Also formats strings.
    Remainder,
    /// Also unites sets and maps.
    BitOr,
    /// Any other operator that gives a number.
    Arithmetic,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Whether `left` is in `right`.
    In,
    InstanceOf,
    /// One of the two, and nothing says which: a parameter or its default.
    Either,
    /// Two owners that a simple name may be a member of: `left` if it has the member, else `right`.
    /// The next instruction of another kind reads or writes that member.
    Nearer,
    /// What a decorated name holds: `left` is the definition and `right` the decorators' result.
    Decorated,
    /// Makes the place `left` hold `right`, for every pointer to it, and gives the place.
    Overwrite,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub(crate) enum Shape {
    Object,
    /// A list, array or tuple. A literal's items are written under their indexes.
    List,
    Map,
    Set,
}

#[derive(Debug, Clone, Copy, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Call {
    pub kind: CallKind,
    /// For a method call, the [`Op::ReadField`] or [`Op::ReadElement`] that fetched the method.
    pub callee: ValueId,
    pub callee_span: Span,
    pub receiver: Option<ValueId>,
    pub(super) arguments: Run,
    pub(super) type_arguments: Run,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub(crate) enum CallKind {
    Call,
    New,
    Decorator,
    /// A JSX element: its one argument is the props.
    Element,
    /// A method that a statement runs without naming it, as `with` does `__enter__`. On a value
    /// from outside the repo it produces the receiver.
    Protocol,
}

#[derive(Debug, Clone, Copy, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Argument {
    pub kind: ArgumentKind,
    pub value: ValueId,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub(crate) enum ArgumentKind {
    Positional,
    Keyword(Name),
    /// `...items`, `*items`.
    Spread,
    /// `**options`.
    KeywordSpread,
}
