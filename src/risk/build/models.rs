//! Carries out what propagator rules say that a call does.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::Builder;
use super::arguments::Actuals;
use super::invoke::Invocation;
use crate::ir::*;
use crate::risk::graph::{Extent, Key, Kind, Known, Note};
use crate::risk::heap::{Value, Write};
use crate::risk::marks::Marks;
use crate::risk::rules::*;

type Values<'a> = SmallVec<[Value<'a>; 2]>;

/// What one call has produced so far.
#[derive(Default)]
struct Produced<'a> {
    result: Option<Value<'a>>,
    /// The new object among the result, once something needs it.
    object: Option<Value<'a>>,
    /// By argument and parameter.
    callback_parameters: BTreeMap<(usize, u32), Value<'a>>,
    parameter_objects: BTreeMap<(usize, u32), Value<'a>>,
    callback_results: BTreeMap<usize, Value<'a>>,
}

/// One effect: `from` is read and, unless it is moved as it is, turned into data with `marks`.
#[derive(Clone, Copy)]
enum Effect<'a> {
    Compute(&'a PropagatorRule, &'a Place),
    Move(&'a Move),
    Merge(&'a Move),
    Insert(&'a Move),
}

impl<'a> Effect<'a> {
    fn all(model: &'a PropagatorRule) -> impl Iterator<Item = Self> {
        let computed = model.to.iter().map(move |to| Self::Compute(model, to));
        let (merges, moves) = (model.merges.iter().map(Self::Merge), model.moves.iter().map(Self::Move));
        merges.chain(moves).chain(model.inserts.iter().map(Self::Insert)).chain(computed)
    }

    fn origins(self) -> &'a [Place] {
        match self {
            Self::Compute(model, _) => &model.from,
            Self::Move(moved) | Self::Merge(moved) | Self::Insert(moved) => std::slice::from_ref(&moved.from),
        }
    }

    fn destination(self) -> &'a Place {
        match self {
            Self::Compute(_, to) => to,
            Self::Move(moved) | Self::Merge(moved) | Self::Insert(moved) => &moved.to,
        }
    }
}

impl<'a> Builder<'a, '_> {
    pub(super) fn apply_models(&mut self, models: &[&'a PropagatorRule], actuals: &Actuals<'a>) -> Value<'a> {
        let mut produced = Produced::default();
        if let Some(collection) = models.iter().find_map(|model| model.creates) {
            let kind = match collection {
                Collection::List => Kind::List,
                Collection::Map => Kind::Map,
                Collection::Set => Kind::Unknown,
            };
            produced.object = Some(self.heap.allocate(kind, None).into());
        }
        let effects: SmallVec<[Effect<'a>; 4]> = models.iter().flat_map(|model| Effect::all(model)).collect();
        let feeds_callback = |effect: &&Effect<'_>| effect.destination().callback.is_some();
        // An accumulator gets what the callback returned the time before.
        let is_repeated =
            effects.iter().filter(feeds_callback).flat_map(|it| it.origins()).any(|from| from.callback.is_some());
        for from in effects.iter().flat_map(|effect| effect.origins()) {
            if let Some(CallbackPart::Parameter(parameter)) = from.callback {
                from.root
                    .select(&actuals.arguments, self.own.names)
                    .for_each(|index| _ = self.parameter_object(index, parameter, &mut produced));
            }
        }
        for _ in 0..=usize::from(is_repeated) {
            effects.iter().filter(feeds_callback).for_each(|&effect| self.carry_out(effect, actuals, &mut produced));
            self.run_callbacks(&effects, actuals, &mut produced);
        }
        effects
            .iter()
            .filter(|it| !feeds_callback(it))
            .for_each(|&effect| self.carry_out(effect, actuals, &mut produced));
        for model in models {
            self.use_statement(model, actuals);
            model.removes.iter().for_each(|place| self.remove_at(actuals, place));
            for place in model.reorders.iter() {
                self.values_at(actuals, place).iter().for_each(|list| self.heap.reorder(list));
            }
            model.throws.iter().for_each(|place| self.throw_made_from(actuals, place));
            self.control.has_stopped |= model.never_returns;
            for index in model.asserts.iter().flat_map(|place| place.root.select(&actuals.arguments, self.own.names)) {
                self.checks.passed = self.passed_where(actuals.arguments[index].value, true);
            }
        }
        produced.object.into_iter().for_each(|object| object.join_into(&mut produced.result));
        if effects.iter().any(|effect| matches!(effect.destination().root, Root::Events | Root::State)) {
            // A later event must not hide this one from its listeners, nor this one what others emit.
            self.publish_cells();
            self.heap.epoch += 1;
        }
        let result = produced.result.unwrap_or_default();
        match self.checked_by_callback(self.at, true).filter(|_| models.iter().any(|model| model.filters)) {
            Some(check) => self.after(&check.made_at(self.heap.writes()), result),
            None => result,
        }
    }

    fn run_callbacks(&mut self, effects: &[Effect<'a>], actuals: &Actuals<'a>, produced: &mut Produced<'a>) {
        let places = effects.iter().flat_map(|effect| effect.origins().iter().chain([effect.destination()]));
        let named: SmallVec<[usize; 2]> = places
            .filter(|it| it.callback.is_some())
            .flat_map(|it| it.root.select(&actuals.arguments, self.own.names))
            .collect();
        for index in 0..actuals.values.len() {
            if (named.contains(&index) && !actuals.values[index].known.is_constant())
                || !self.callbacks(actuals, index).is_empty()
            {
                let given = produced.callback_parameters.range((index, 0)..(index + 1, 0));
                let count = given.last().map_or(0, |((_, last), _)| last + 1);
                let parameters =
                    (0..count).map(|it| produced.callback_parameters.get(&(index, it)).cloned().unwrap_or_default());
                let result = self.run_callback(actuals, index, parameters.collect(), Invocation::Callback);
                produced.callback_results.insert(index, result);
            }
        }
    }

    /// An object for a callback's parameter to be, so that something can be put in it.
    fn parameter_object(&mut self, argument: usize, parameter: u32, produced: &mut Produced<'a>) -> Value<'a> {
        let new = || Value::from(self.heap.allocate(Kind::Unknown, None));
        let object = produced.parameter_objects.entry((argument, parameter)).or_insert_with(new).clone();
        produced.callback_parameters.entry((argument, parameter)).or_default().include(&object);
        object
    }

    fn result_object(&mut self, produced: &mut Produced<'a>) -> Value<'a> {
        produced.object.get_or_insert_with(|| self.heap.allocate(Kind::Unknown, None).into()).clone()
    }

    fn carry_out(&mut self, effect: Effect<'a>, actuals: &Actuals<'a>, produced: &mut Produced<'a>) {
        let (origins, to) = (effect.origins(), effect.destination());
        if let (
            Effect::Move(Move { from, .. }),
            Some((Selector::Element, list)),
            Some((each @ (Selector::Element | Selector::Item), items)),
        ) = (effect, to.selectors.split_last(), origins[0].selectors.split_last())
            && to.root != Root::Return
        {
            let sources = self.read_place(actuals, &Place { selectors: items.to_vec(), ..from.clone() }, produced);
            for list in self.containers(to, list, actuals, produced) {
                for source in &sources {
                    if self.heap.is_list(source) {
                        self.heap.push_all(&list, source);
                    } else {
                        let items = self.select(source.clone(), std::slice::from_ref(each), actuals);
                        self.heap.push_any_number(&list, &items, Key::ELEMENT);
                    }
                }
            }
            return;
        }
        let mut values: Values<'a> = origins.iter().flat_map(|from| self.read_place(actuals, from, produced)).collect();
        if let Effect::Compute(model, _) = effect {
            values = Values::from_iter([self.computed(model, &values, actuals)]);
        }
        let callee = actuals.written.map_or(self.span(), |call| call.callee_span);
        let has_spread = actuals.arguments.iter().any(|argument| argument.kind == ArgumentKind::Spread);
        let is_one_each = !has_spread
            && origins.iter().all(|it| {
                it.callback.is_none() && !it.selectors.iter().any(|it| matches!(it, Selector::Element | Selector::Item))
            });
        if matches!(effect, Effect::Insert(_)) {
            values.reverse();
        }
        for value in values {
            let value = if origins[0].root == Root::Stored { value } else { self.under_column(value) };
            let value = self.noted(value, Note::Passed(callee));
            match (effect, to.selectors.split_last()) {
                (Effect::Merge(_), _) => self
                    .containers(to, &to.selectors, actuals, produced)
                    .iter()
                    .for_each(|it| self.heap.merge(it, &value)),
                (_, None) => self.put(to, value, actuals, produced),
                (_, Some((last, outer))) => {
                    for container in self.containers(to, outer, actuals, produced) {
                        let how = if matches!(to.root, Root::Return | Root::Events | Root::State)
                            || !matches!(effect, Effect::Move(_))
                        {
                            Write::Add
                        } else {
                            Write::Replace
                        };
                        match (effect, last, self.selector_key(&container, last, actuals)) {
                            (Effect::Insert(_), _, key) => {
                                self.heap.insert(&container, if is_one_each { key } else { Key::ANY }, &value)
                            }
                            (Effect::Move(_), Selector::Element, _) if is_one_each && self.heap.is_list(&container) => {
                                self.heap.push(&container, &value);
                            }
                            // What a rule puts in a map, or in something new that is no list, any key may find.
                            (_, Selector::Element, _) if self.may_be_map(to, &container, origins) => {
                                self.heap.push_any_number(&container, &value, Key::ANY);
                            }
                            (_, Selector::Element, _) => {
                                self.heap.push_any_number(&container, &value, Key::ELEMENT);
                            }
                            (_, &Selector::KeyedBy(index), _) if let Some(key) = actuals.values.get(index as usize) => {
                                self.heap.write_element(&container, key, &value, how);
                            }
                            (.., key) => {
                                let keys = [key].into_iter().chain(self.private_key(last));
                                keys.for_each(|key| self.heap.write(&container, key, &value, how));
                            }
                        }
                    }
                }
            }
        }
    }

    fn may_be_map(&self, to: &Place, container: &Value<'a>, origins: &[Place]) -> bool {
        let is_from_collection = origins
            .iter()
            .any(|from| !from.selectors.is_empty() || from.callback.is_some() || from.root == Root::Stored);
        self.heap.has_kind(container, Kind::Map)
            || (to.root == Root::Return && !self.heap.is_list(container) && !is_from_collection)
    }

    fn computed(&mut self, model: &PropagatorRule, values: &[Value<'a>], actuals: &Actuals<'a>) -> Value<'a> {
        let mut data = match model.template.as_ref().and_then(|place| self.values_at(actuals, place).pop()) {
            Some(template) => {
                let parts: Vec<Value<'a>> = values.iter().filter(|&value| *value != template).cloned().collect();
                self.formatted(&template, &parts)
            }
            None if model.marks == Some(Mark::Number) && self.conversions_carry_nothing() => Value::default(),
            None => {
                let is_opaque = model.marks.is_none();
                let (mut node, extent) = (None, if is_opaque { Extent::Opaque } else { Extent::Deep });
                values.iter().for_each(|value| self.heap.derive(value, extent, &mut node));
                node.into()
            }
        };
        if !model.only_for.is_empty() {
            data = self.heap.marked(data, self.code.rules.cleared_but_for(&model.only_for));
        }
        match model.marks {
            None | Some(Mark::Error) => data,
            Some(Mark::Number) => self.converted(&data),
            Some(Mark::Text) => self.heap.marked(data, Marks::TEXT),
            Some(Mark::Normalized) => self.heap.marked(data, Marks::NORMALIZED),
            Some(Mark::Decoded) => self.heap.marked(data, Marks::TEXT | Marks::DECODED),
            Some(Mark::Parsed) => self.heap.marked(data, Marks::PARSED),
        }
    }

    /// Puts a value at a place without selectors. An argument cannot be replaced, so it gains the value.
    fn put(&mut self, to: &Place, value: Value<'a>, actuals: &Actuals<'a>, produced: &mut Produced<'a>) {
        match (&to.root, to.callback) {
            (Root::Return, _) => value.join_into(&mut produced.result),
            (Root::Stored, _) => self.store_record(&value),
            (root, Some(CallbackPart::Parameter(parameter))) => {
                for index in root.select(&actuals.arguments, self.own.names) {
                    produced.callback_parameters.entry((index, parameter)).or_default().include(&value);
                }
            }
            _ => self
                .containers(to, &[], actuals, produced)
                .iter()
                .for_each(|it| self.heap.write(it, Key::ANY, &value, Write::Add)),
        }
    }

    /// The objects that `selectors` lead to from a destination's root.
    fn containers(
        &mut self,
        to: &Place,
        selectors: &[Selector],
        actuals: &Actuals<'a>,
        produced: &mut Produced<'a>,
    ) -> Values<'a> {
        let roots = match (&to.root, to.callback) {
            (Root::Return, _) => Values::from_iter([self.result_object(produced)]),
            (root, Some(CallbackPart::Parameter(parameter))) => root
                .select(&actuals.arguments, self.own.names)
                .map(|index| self.parameter_object(index, parameter, produced))
                .collect(),
            (root, _) => self.roots_of(actuals, root),
        };
        roots.into_iter().map(|root| self.select(root, selectors, actuals)).collect()
    }

    pub(super) fn values_at(&mut self, actuals: &Actuals<'a>, place: &Place) -> Values<'a> {
        self.read_place(actuals, place, &Produced::default())
    }

    fn read_place(&mut self, actuals: &Actuals<'a>, place: &Place, produced: &Produced<'a>) -> Values<'a> {
        let callbacks = place.root.select(&actuals.arguments, self.own.names);
        let roots: Values<'a> = match (&place.root, place.callback) {
            (Root::Return, _) => produced.result.iter().chain(&produced.object).cloned().collect(),
            (root, None) => self.roots_of(actuals, root),
            (_, Some(CallbackPart::Result)) => {
                callbacks.filter_map(|index| produced.callback_results.get(&index).cloned()).collect()
            }
            (_, Some(CallbackPart::Parameter(parameter))) => {
                let functions = callbacks.filter_map(|index| produced.callback_parameters.get(&(index, parameter)));
                functions.map(|function| self.heap.read(function, Key::RECEIVED)).collect()
            }
        };
        roots.into_iter().map(|root| self.select(root, &place.selectors, actuals)).collect()
    }

    fn roots_of(&mut self, actuals: &Actuals<'a>, root: &Root) -> Values<'a> {
        let indexes = root.select(&actuals.arguments, self.own.names);
        match root {
            Root::Receiver => Values::from_iter([actuals.receiver.clone()]),
            Root::Events => Values::from_iter([self.events()]),
            Root::Stored => Values::from_iter([self.stored_record()]),
            Root::State => Values::from_iter([self.state_of_maker()]),
            Root::Keywords => {
                let map = Value::from(self.heap.allocate(Kind::Map, None));
                indexes.for_each(|index| match actuals.arguments[index].kind {
                    ArgumentKind::Keyword(name) => {
                        self.heap.write(&map, Key::name(&self.own.names[name]), &actuals.values[index], Write::Replace)
                    }
                    _ => self.heap.merge(&map, &actuals.values[index]),
                });
                Values::from_iter([map])
            }
            _ => {
                let unpack = |index: usize| match (actuals.arguments[index].kind, root) {
                    (ArgumentKind::Spread, &Root::Argument { position: Some(position), .. }) if index == 0 => {
                        self.heap.read(&actuals.values[index], Key::index(position))
                    }
                    (ArgumentKind::KeywordSpread, Root::Argument { keyword: Some(name), .. }) => {
                        self.heap.read(&actuals.values[index], Key::name(name))
                    }
                    (ArgumentKind::Spread | ArgumentKind::KeywordSpread, _) => {
                        self.heap.read(&actuals.values[index], Key::ANY)
                    }
                    _ => actuals.values[index].clone(),
                };
                indexes.map(unpack).collect()
            }
        }
    }

    pub(super) fn select(&mut self, root: Value<'a>, selectors: &[Selector], actuals: &Actuals<'a>) -> Value<'a> {
        if let [Selector::KeyedBy(index)] = *selectors
            && let Some(character) =
                actuals.values.get(index as usize).and_then(|key| root.known.character_at(key.known))
        {
            return character.into();
        }
        selectors.iter().fold(root, |value, selector| {
            if *selector == Selector::Item {
                return self.heap.iterate(&value, self.loops_over_keys());
            }
            let mut part = self.heap.read(&value, self.selector_key(&value, selector, actuals));
            self.private_key(selector).into_iter().for_each(|key| part.include(&self.heap.read(&value, key)));
            part
        })
    }

    /// A rule's `.name` is a key or a field, and some languages keep private fields apart from both.
    fn private_key(&self, selector: &Selector) -> Option<Key> {
        let Selector::Field(name) = selector else { return None };
        Some(self.code.field_key(self.own.function.file, name)).filter(|&key| key != Key::name(name))
    }

    fn selector_key(&self, object: &Value<'a>, selector: &Selector, actuals: &Actuals<'a>) -> Key {
        match *selector {
            Selector::Field(ref name) => Key::name(name),
            Selector::Index(index) => self.heap.key(object, Known::Integer(index)),
            Selector::Element => Key::ANY,
            Selector::Item => Key::ELEMENT,
            Selector::KeyedBy(index) => {
                self.heap.key(object, actuals.values.get(index as usize).map_or(Known::Integer(-1), |key| key.known))
            }
            Selector::Keys => Key::KEYS,
            Selector::Error => Key::ERROR,
        }
    }

    fn remove_at(&mut self, actuals: &Actuals<'a>, place: &Place) {
        let Some((last, outer)) = place.selectors.split_last() else { return };
        for root in self.roots_of(actuals, &place.root) {
            let container = self.select(root, outer, actuals);
            match last {
                Selector::Element => self.heap.clear(&container),
                _ => self.heap.remove(&container, self.selector_key(&container, last, actuals)),
            }
        }
    }
}
