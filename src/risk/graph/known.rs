//! What is certain about a value, whether or not it is tainted.

use crate::ir::{ClassRef, FunctionRef};
use crate::risk::text::Position;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(in crate::risk) enum Known<'a> {
    #[default]
    Nothing,
    /// An argument that was left out.
    Absent,
    Null,
    Boolean(bool),
    Integer(i64),
    Text(&'a str),
    /// Text that is not constant, and ends here.
    SomeText(Position),
    Function(FunctionRef),
    /// Only in a context: a function from outside the repo.
    Foreign,
    /// An instance of this very class.
    Instance(ClassRef),
    /// Only in a context: the same object as this earlier parameter.
    SameAs(u32),
}

impl Known<'_> {
    pub(in crate::risk) fn is_constant(self) -> bool {
        matches!(self, Self::Absent | Self::Null | Self::Boolean(_) | Self::Integer(_) | Self::Text(_))
    }

    pub(in crate::risk) fn is_text(self) -> bool {
        matches!(self, Self::Text(_) | Self::SomeText(_))
    }

    pub(in crate::risk) fn truth(self) -> Option<bool> {
        match self {
            Self::Absent | Self::Null => Some(false),
            Self::Boolean(truth) => Some(truth),
            Self::Integer(number) => Some(number != 0),
            Self::Text(text) => Some(!text.is_empty()),
            _ => None,
        }
    }

    /// Where text that follows it lands.
    pub(in crate::risk) fn end(self) -> Position {
        self.after(Position::START)
    }

    /// The same if it comes at `start`.
    pub(in crate::risk) fn after(self, start: Position) -> Position {
        match self {
            Self::Text(text) => start.after(text),
            Self::SomeText(end) => start.after_piece(end),
            _ => start.after_unknown(),
        }
    }

    /// What indexing gives, where both the text and the index are constants.
    pub(in crate::risk) fn character_at(self, index: Self) -> Option<Self> {
        let (Self::Text(text), Self::Integer(index)) = (self, index) else { return None };
        let index = usize::try_from(index).ok().filter(|_| text.is_ascii());
        Some(index.and_then(|index| text.get(index..=index)).map_or(Self::Nothing, Self::Text))
    }

    pub(in crate::risk) fn join(self, other: Self) -> Self {
        match self {
            _ if self == other => self,
            _ if self.is_text() && other.is_text() => Self::SomeText(self.end().join(other.end())),
            _ => Self::Nothing,
        }
    }
}
