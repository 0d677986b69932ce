//! Notes the classes that implement a type without naming it, by where their instances are handed over.

use super::Evaluator;
use crate::ir::*;
use crate::link::cells::{Cell, Stage};
use crate::link::environment::Environment;
use crate::link::value::{Held, Value, Values};

impl Evaluator<'_> {
    /// `given` is passed, assigned or returned where `ty` is declared.
    pub(super) fn note_conformance(&mut self, given: &[Held], ty: InFile<TypeId>) {
        let (world, rules) = (self.world, self.dialect.rules);
        let may_conform = |held: &Held| match held.value {
            Value::Instance { class, .. } => !world.is_prelude(class.file),
            value => matches!(value, Value::Object(_, Shape::List)),
        };
        let is_structural = !rules.is_statically_typed && rules.nominal.is_none();
        if is_structural && self.effects.is_some() && given.iter().any(may_conform) {
            let expected = self.values_of_type(ty, Environment::EMPTY);
            self.conform_to(given, &expected);
        }
    }

    fn conform_to(&mut self, given: &[Held], expected: &[Held]) {
        let world = self.world;
        let own_class = |held: &Held| match held.value {
            Value::Instance { class, .. } if !world.is_prelude(class.file) => Some(class),
            _ => None,
        };
        for &list in given.iter().filter(|held| matches!(held.value, Value::Object(_, Shape::List))) {
            self.conform_items(list, expected);
        }
        let (classes, wanted) = (given.iter().filter_map(own_class), expected.iter().filter_map(own_class));
        let is_wanted = |class| wanted.clone().any(|it| it == class);
        // Where one of several classes is the declared one, a test has probably ruled out the others.
        if wanted.clone().next().is_none()
            || classes.clone().any(is_wanted)
            || classes.clone().any(|class| self.self_and_ancestors(class).any(is_wanted))
            || classes.clone().next().is_none()
            || self.waits_for(Stage::Fallbacks)
        {
            return;
        }
        for interface in wanted {
            classes.clone().for_each(|class| self.implement(class, interface));
        }
    }

    fn conform_items(&mut self, list: Held, expected: &[Held]) {
        let (world, iterable) = (self.world, self.dialect.iterable);
        let is_own = |held: &Held| matches!(held.value, Value::Instance { class, .. } if !world.is_prelude(class.file));
        let items = expected.iter().filter_map(|it| self.wrapped_by(it.value, iterable)).flatten();
        let wanted: Values = items.filter(is_own).collect();
        if !wanted.is_empty() {
            let items = self.elements(&[list], None);
            self.expect(&items, &wanted);
            self.nested(|this| this.conform_to(&items, &wanted));
        }
    }

    fn implement(&mut self, class: ClassRef, interface: ClassRef) {
        let world = self.world;
        for declarer in self.self_and_ancestors(interface).filter(|it| !world.is_prelude(it.file)) {
            for name in world[declarer].members.iter().map(|member| world.key(declarer.file.with(member.name))) {
                let has_code = |method: &FunctionRef| !world[*method].blocks.is_empty();
                let method = self.method(class, name).filter(has_code);
                self.write(Cell::Implementations(interface, name.symbol), method.map(|it| Value::function(it).firm()));
            }
        }
    }
}
