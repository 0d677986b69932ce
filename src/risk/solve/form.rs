//! What kind of value tainted data can be, which decides the fields and methods that it can have.

use super::*;
use crate::ir::Receiver;
use crate::risk::code::Maker;

/// Each allows more than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Form {
    /// A string, so no instance of a class of the repo's.
    Text,
    /// Whatever a sender, a decoder or other outside code can make. None of them can set a private field.
    Outside,
    /// It stands for an object of the repo's making that held the data somewhere.
    Own,
}

impl Solver<'_, '_> {
    pub(super) fn form(&self, data: Data) -> Form {
        self.solution.shapes[data.shape].form
    }

    pub(super) fn with_form(&mut self, data: Data, form: Form) -> Data {
        let shape = self.solution.shapes[data.shape];
        if shape.form == form { data } else { Data { shape: self.shape(Shape { form, ..shape }), ..data } }
    }

    /// The form of a value that counts as tainted in place of the data that it holds.
    pub(super) fn form_of_holder(&self, data: Data) -> Form {
        let is_private = self.solution.paths.keys(data.path).any(|key| key.is_private() || key.is_fold());
        self.form(data).max(if is_private { Form::Own } else { Form::Outside })
    }

    /// An edge's marks are those of the value that it starts from, so its step has the last word.
    pub(super) fn formed(&mut self, data: Data, edge: &Edge) -> Data {
        let is_remade = matches!(edge.step, Step::Derive(Extent::Opaque | Extent::Elements));
        let is_text = edge.marks.contains(Marks::TEXT) && !matches!(edge.step, Step::Load(_));
        match self.form(data) {
            _ if is_text && !is_remade => self.with_form(data, Form::Text),
            Form::Text if is_remade || edge.marks.contains(Marks::PARSED) => self.with_form(data, Form::Outside),
            _ => data,
        }
    }

    /// Whether a read from a value that is tainted itself gives tainted data.
    pub(super) fn can_have(&self, data: Data, key: Key) -> bool {
        !key.is_hidden() && (!key.is_private() || self.form(data) == Form::Own)
    }

    pub(super) fn can_be_receiver(&self, data: Data, callee: &Unit<'_>) -> bool {
        let shape = self.solution.shapes[data.shape];
        let is_given_object = shape.certainty == Certainty::Source && !shape.marks.contains(Marks::TEXT);
        data.path != PathId::WHOLE
            || shape.wrapped.is_some()
            || is_given_object
            || self.takes_whole_receiver(data, callee)
    }

    /// Whether a value that is tainted all through can be an instance of the method's class.
    pub(super) fn takes_whole_receiver(&self, data: Data, callee: &Unit<'_>) -> bool {
        let code = self.library.code;
        let class = |function: FunctionRef| match code.program[function].receiver {
            Receiver::Instance(class) => Some(function.file.with(class)),
            _ => None,
        };
        callee.function().and_then(class).is_none_or(|class| match code.maker_of(class) {
            Maker::Repo => false,
            Maker::Decoder => self.form(data) != Form::Text,
            Maker::Any => true,
        })
    }
}
