//! Notes a check of a value for all that the value shows: the text that it was parsed from, or its parts.

use smallvec::SmallVec;

use super::Builder;
use super::checks::{Check, Shown, Subject, part_expression};
use super::lookups::lookup;
use crate::ir::*;
use crate::risk::code::Operands;
use crate::risk::graph::*;
use crate::risk::heap::Value;
use crate::risk::limits::MAX_LOOKUP_DEPTH;
use crate::risk::marks::Marks;
use crate::risk::rules::{Mark, Role, Syntax};
use crate::risk::text::Facts;

impl<'a> Builder<'a, '_> {
    /// Notes a check of a value, or of a field of it.
    pub(super) fn clear_value(&mut self, value: ValueId, keys: &[Key], check: Check, shown: &mut Shown) {
        self.checks.latest = self.checks.latest.max(Some(self.at));
        let mut pending = SmallVec::<[(ValueId, Check); 2]>::from_iter([(value, check)]);
        for _ in 0..MAX_LOOKUP_DEPTH * 2 {
            let Some((value, check)) = pending.pop() else { return };
            self.clear_itself(value, keys, &check, shown);
            if keys.is_empty() {
                pending.extend(self.checks_behind(self.uncopied(value), &check).filter(|it| it.1.marks != Marks::NONE));
            }
        }
    }

    pub(super) fn clear_itself(&mut self, written: ValueId, keys: &[Key], check: &Check, shown: &mut Shown) {
        let value = self.uncopied(written);
        let held = self.heap.read_path(&self.values[value], keys);
        if held.is_empty() {
            return;
        }
        let expression = Subject::Expression(part_expression(self.expression(value, 0), keys));
        let subjects = keys.is_empty().then_some(Subject::Value(value)).into_iter().chain([expression]);
        let input = self.input_subject(&held).or_else(|| self.input_behind_source(value, &held));
        shown.extend(subjects.chain(input).map(|it| (self.checks.id(it), check.clone())));
        if keys.is_empty() {
            self.clear_variable(written, check, shown);
            if let Some((object, key)) = lookup(self.code, self.spot(value)) {
                let looked_up = self.heap.read(&self.values[object], key);
                shown.extend(self.input_subject(&looked_up).map(|it| (self.checks.id(it), check.clone())));
            }
        }
    }

    /// A source is an object of its own, but a check of it, or of a part, is one of the input that it was read from.
    fn input_behind_source(&mut self, value: ValueId, held: &Value<'a>) -> Option<Subject> {
        let owner = |&part: &ValueId| match self.op(part) {
            Op::ReadField { object, .. } | Op::ReadElement { object, .. } => Some(self.uncopied(object)),
            _ => None,
        };
        let mut owners = std::iter::successors(Some(value), owner);
        owners.find(|&it| self.rules_at(it).any(|(.., role)| matches!(role, Role::Source(..))))?;
        self.heap.definite_object(held)?;
        let [AccessPath { base: Base::Input(input), keys }] = &self.heap.outer_objects(held)[..] else { return None };
        let input = self.heap.input(*input).into();
        let part = self.heap.read_path(&input, keys);
        self.input_subject(&part)
    }

    /// The values that a check of `value` counts for too.
    fn checks_behind(&self, value: ValueId, check: &Check) -> impl Iterator<Item = (ValueId, Check)> + use<> {
        let (operands, for_paths) = (Operands::of(self.own.body, value), self.code.rules.with_syntax(Syntax::Path));
        let normalizes = |role: &Role| matches!(role, Role::Propagator(it) if it.marks == Some(Mark::Normalized));
        // In `join(root, team, name)`, the name may climb one folder, which under `root` alone is too far.
        let of_depth = (for_paths | Marks::PREFIX_CHECKED).only_if(operands.arguments.len() > 2);
        let check = &check.clone().map(|marks| marks.without(of_depth.only_if(!marks.contains(Marks::ALL_CLEARED))));
        let (values, check): (SmallVec<[ValueId; 2]>, _) = match (self.op(value), self.view_behind(value)) {
            // A resolved copy that lies in a folder shows that what it was made of does.
            _ if self.rules_at(value).any(|(.., role)| normalizes(role)) => {
                let is_inside = |marks: Marks| marks.contains(Marks::PREFIX_CHECKED) || marks.contains(for_paths);
                let made_of = operands.receiver.into_iter().chain(operands.arguments.iter().map(|it| it.value));
                (made_of.collect(), check.clone().map(|marks| for_paths.only_if(is_inside(marks))))
            }
            (_, Some((viewed, scope))) => {
                let is_whole = operands.arguments.len() <= 1;
                let in_place = self.items_in_place(viewed, value);
                (
                    in_place.into_iter().chain([viewed]).collect(),
                    check.clone().map(|marks| self.within(marks, scope, is_whole)),
                )
            }
            // A variable that is either this or nothing.
            (Op::Phi(_), _) => {
                let only = self.only_assigned(value).filter(|&it| self.view_behind(it).is_some());
                (only.into_iter().collect(), check.clone())
            }
            (Op::Concat(parts), _) => (self.own.body.operands(parts).into(), check.clone().map(Marks::of_parts)),
            (Op::Binary { operator: Binary::Add | Binary::Divide, left, right }, _)
                if !matches!(self.values[right].known, Known::Integer(_)) =>
            {
                (SmallVec::from_buf([left, right]), check.clone().map(Marks::of_parts))
            }
            _ => (SmallVec::new(), check.clone()),
        };
        values.into_iter().map(move |value| (value, check.clone()))
    }

    /// The one value, apart from constants, that a variable may have where branches meet.
    fn only_assigned(&self, merged: ValueId) -> Option<ValueId> {
        let (mut pending, mut only) = (SmallVec::<[ValueId; 4]>::from_slice(&[merged]), None);
        for _ in 0..MAX_LOOKUP_DEPTH * 4 {
            let Some(value) = pending.pop() else { return only };
            match self.op(value) {
                Op::Phi(inputs) if self.own.body.operands(inputs).iter().any(|&it| it >= value) => return None,
                Op::Phi(inputs) => pending.extend(self.own.body.operands(inputs).iter().map(|&it| self.uncopied(it))),
                _ if self.values[value].known.is_constant() => {}
                _ if *only.get_or_insert(value) != value => return None,
                _ => {}
            }
        }
        None
    }

    /// The value that this one shows, and what a check counts for there.
    pub(super) fn view_behind(&self, value: ValueId) -> Option<(ValueId, Marks)> {
        let mut views =
            self.rules_at(value).filter_map(|(.., role)| if let Role::View(it) = role { Some(it) } else { None });
        let Some(view) = views.next() else { return self.checks.views.get(&value).copied() };
        Some((*Operands::of(self.own.body, value).select(&view.of, self.own.names).first()?, view.counts_for))
    }

    /// A view of a list that is written in place shows each item: `commonpath([base, path])`.
    fn items_in_place(&self, list: ValueId, viewer: ValueId) -> SmallVec<[ValueId; 2]> {
        let is_in_place = self.op(self.uncopied(list)) == Op::Allocate(Shape::List);
        let items = is_in_place.then(|| self.code.items(self.spot(list), None)).into_iter().flatten();
        items.map(|item| item.value).filter(|&item| item < viewer).collect()
    }

    /// Facts about a host's name say nothing of the URL's text, but those about a path hold for its parts.
    fn within(&self, marks: Marks, scope: Marks, is_whole: bool) -> Marks {
        if scope.contains(Marks::ALL_CLEARED) || marks.contains(Marks::ALL_CLEARED) {
            return if scope.contains(Marks::ALL_CLEARED) { marks } else { scope | (marks & Marks::PREFIX_CHECKED) };
        }
        let is_of = |syntax| scope.contains(self.code.rules.with_syntax(syntax));
        let has_host = marks.facts().contains(Facts::UNDER_DOMAIN) || marks.contains(Marks::AFTER_HOST);
        let of_url = scope.only_if(has_host) | (marks & Facts::FIXED_SCHEME.into());
        let of_path = marks & (Facts::OF_PARTS | if is_whole { Facts::START } else { Facts::NONE }).into();
        (marks & (scope | Marks::PREFIX_CHECKED))
            | of_url.only_if(is_of(Syntax::Url))
            | of_path.only_if(is_of(Syntax::Path))
    }
}
