//! What an edge does to the access path of tainted data.

use std::ops::BitOr;

use super::paths::{Path, PathId, PathInfo};
use super::*;
use crate::risk::rules::{Accepts, Sink};

/// The database fills these itself, even in a record that is otherwise the sender's.
const GENERATED_FIELDS: [&str; 8] = ["id", "_id", "pk", "uuid", "createdAt", "updatedAt", "created_at", "updated_at"];

impl Solver<'_, '_> {
    /// A step that needs more than the data is the caller's to take.
    pub(super) fn step(&mut self, step: Step, data: Data, graph: Option<&FlowGraph<'_>>) -> Option<Data> {
        let info = self.solution.paths[data.path];
        let whole = Data { path: PathId::WHOLE, ..data };
        match (step, info.path) {
            (Step::Copy | Step::IfTainted(_), _) => Some(data),
            (Step::Spread, _) => Some(self.as_held(data)),
            (Step::Store(key), _) => Some(self.stored(key, data)),
            (Step::Record { has_table }, _) => self.record(data, has_table),
            (Step::Held, Path::Whole) => None,
            (Step::Load(key), Path::Whole) => self.can_have(data, key).then(|| self.unwrap(key, data)),
            (Step::Derive(Extent::Deep), Path::Whole) => (!self.is_buried(data)).then(|| {
                let text = self.with_wrapping(data, None);
                self.at_most(text, Certainty::Computed)
            }),
            (Step::Derive(Extent::Opaque | Extent::Elements), Path::Whole) => {
                Some(self.at_most(data, Certainty::Computed))
            }
            (_, Path::Whole) | (Step::Held, _) => Some(data),
            (Step::Load(key), Path::Under(first, rest)) if key.overlaps(first) => {
                let data = if key == Key::ANY && first.is_name() { self.picked_from(data, Some(first)) } else { data };
                self.loaded(key, Data { path: rest, ..data })
            }
            (Step::Without(_) | Step::Only(_), Path::Under(first, _)) => graph?.keeps(step, first).then_some(data),
            (Step::Derive(extent @ (Extent::Opaque | Extent::Deep)), _) => {
                let whole = match extent {
                    Extent::Opaque => self.is_exposed(data).then(|| self.wrap(data))?,
                    _ => self.is_readable(data).then(|| self.with_wrapping(whole, None))?,
                };
                let whole = self.picked_from(whole, None);
                let whole = self.with_form(whole, self.form_of_holder(data));
                Some(self.at_most(whole, if info.is_elements { Certainty::Computed } else { Certainty::Inferred }))
            }
            (Step::Derive(Extent::Elements), Path::Under(first, _)) if first.is_element() && !info.is_hidden => {
                Some(if info.is_elements && self.is_exposed(data) { whole } else { data })
            }
            _ => None,
        }
    }

    pub(super) fn may_enter(&self, cell: Cell, shape: ShapeId) -> bool {
        self.solution.shapes[shape].certainty != Certainty::Inferred || matches!(cell, Cell::Table(..))
    }

    /// The fields that a method finds in a value that was computed from text are only inferred to be tainted.
    pub(super) fn as_receiver(&mut self, data: Data) -> Data {
        let is_computed = self.solution.shapes[data.shape].certainty == Certainty::Computed;
        if is_computed { self.at_most(data, Certainty::Inferred) } else { data }
    }

    /// What holds of data that has either shape.
    pub(super) fn common_shape(&mut self, a: ShapeId, b: ShapeId) -> ShapeId {
        self.merged_shape(a, b, Marks::meet, Certainty::min, Form::max)
    }

    /// What holds of data that has both.
    pub(super) fn combined_shape(&mut self, a: ShapeId, b: ShapeId) -> ShapeId {
        self.merged_shape(a, b, Marks::bitor, Certainty::max, Form::min)
    }

    fn merged_shape(
        &mut self,
        a: ShapeId,
        b: ShapeId,
        marks: fn(Marks, Marks) -> Marks,
        certainty: fn(Certainty, Certainty) -> Certainty,
        form: fn(Form, Form) -> Form,
    ) -> ShapeId {
        if a == b {
            return a;
        }
        let (a, b) = (self.solution.shapes[a], self.solution.shapes[b]);
        self.shape(Shape {
            marks: marks(a.marks, b.marks),
            harmless: marks(a.harmless, b.harmless),
            picked_from: None,
            wrapped: None,
            form: form(a.form, b.form),
            certainty: certainty(a.certainty, b.certainty),
        })
    }

    pub(super) fn out_of_record(&mut self, id: ShapeId) -> ShapeId {
        let shape = self.solution.shapes[id];
        let marks = shape.marks.without(Marks::IN_RECORD);
        if marks == shape.marks { id } else { self.shape(Shape { marks, ..shape }) }
    }

    fn marks(&self, data: Data) -> Marks {
        self.solution.shapes[data.shape].marks
    }

    /// Whether what is computed from a value holds the data that lies inside it. Most of what is computed
    /// from a whole record, such as its URL or a token, holds none of its free text.
    pub(super) fn is_readable(&self, data: Data) -> bool {
        self.is_exposed(data) && !self.is_buried(data)
    }

    fn is_exposed(&self, data: Data) -> bool {
        !self.solution.paths[data.path].is_hidden && !self.marks(data).contains(Marks::IN_RECORD)
    }

    pub(super) fn at_most(&mut self, data: Data, certainty: Certainty) -> Data {
        let shape = self.solution.shapes[data.shape];
        if shape.certainty >= certainty {
            data
        } else {
            Data { shape: self.shape(Shape { certainty, ..shape }), ..data }
        }
    }

    pub(super) fn picked_from(&mut self, data: Data, picked_from: Option<Key>) -> Data {
        let shape = self.solution.shapes[data.shape];
        if shape.picked_from == picked_from {
            data
        } else {
            Data { shape: self.shape(Shape { picked_from, ..shape }), ..data }
        }
    }

    /// A pair or a list on the way, as `items()` makes, does not end a copy.
    fn stored(&mut self, key: Key, data: Data) -> Data {
        let (key, data) = match self.solution.shapes[data.shape].picked_from {
            Some(name) if key == Key::ANY => (name, self.picked_from(data, None)),
            Some(_) if key.is_name() || key == Key::KEYS => (key, self.picked_from(data, None)),
            _ => (key, data),
        };
        // What a recursive copy or merge nests without end under unknown keys counts as tainted from the second on.
        let rest = match self.solution.paths[data.path] {
            PathInfo { path: Path::Under(first, _), is_elements: true, depth: 2.., .. }
                if key == Key::ANY && first == Key::ANY =>
            {
                let data = self.with_form(data, self.form_of_holder(data));
                let path = self.solution.paths.under(first, PathId::WHOLE);
                Data { path, ..data }
            }
            _ => data,
        };
        Data { path: self.solution.paths.under(key, rest.path), ..rest }
    }

    /// Stored data leaves its record where its field is read.
    pub(super) fn loaded(&mut self, key: Key, data: Data) -> Option<Data> {
        let shape = self.solution.shapes[data.shape];
        if data.path != PathId::WHOLE || !shape.marks.contains(Marks::IN_RECORD) {
            return Some(data);
        }
        let is_generated = GENERATED_FIELDS.iter().any(|name| Key::name(name) == key);
        (!is_generated).then(|| Data { shape: self.out_of_record(data.shape), ..data })
    }

    /// What was read from the database and is only written back is no news.
    fn record(&mut self, data: Data, has_table: bool) -> Option<Data> {
        let data = Some(data).filter(|&data| self.is_readable(data)).map(|data| self.as_held(data))?;
        let field = self.solution.paths.keys(data.path).find(|key| key.as_index().is_none() && *key != Key::ELEMENT);
        let field = field.filter(|key| key.is_name()).or(has_table.then_some(Key::ANY))?;
        let (path, data) = (self.solution.paths.under(field, PathId::WHOLE), self.with_wrapping(data, None));
        self.marked(Data { path, ..data }, Marks::TEXT | Marks::IN_RECORD)
    }

    /// Whether a sink looks at the part of a value where the data lies.
    pub(super) fn is_seen_by(&self, sink: &Sink, data: Data) -> bool {
        let is_excepted = |key: Key| sink.except_fields.iter().any(|field| Key::name(field) == key);
        data.path == PathId::WHOLE
            || (matches!(sink.accepts, Accepts::Anything | Accepts::Object)
                && self.is_readable(data)
                && !self.solution.paths.keys(data.path).any(is_excepted))
    }
}
