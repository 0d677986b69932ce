//! Carries out what propagator rules say that a call does.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::Interpreter;
use super::calls::{Actuals, FIRST_CALLBACK_PARAMETER, KEYWORDS};
use super::memory::Write;
use crate::ir::*;
use crate::risk::domain::*;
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

impl<'a> Interpreter<'a, '_> {
    pub(super) fn apply_models(&mut self, models: &[&'a PropagatorRule], actuals: &Actuals<'a>) -> Value<'a> {
        let mut produced = Produced::default();
        if let Some(collection) = models.iter().find_map(|model| model.creates) {
            let kind = match collection {
                Collection::List => Kind::List,
                Collection::Map => Kind::Map,
                Collection::Set => Kind::Unknown,
            };
            produced.object = Some(self.allocate(0, kind));
        }
        let effects: SmallVec<[Effect<'a>; 4]> = models.iter().flat_map(|model| Effect::all(model)).collect();
        let feeds_callback = |effect: &&Effect<'_>| effect.destination().callback.is_some();
        // An accumulator gets what the callback returned the time before.
        let is_repeated =
            effects.iter().filter(feeds_callback).flat_map(|it| it.origins()).any(|from| from.callback.is_some());
        for from in effects.iter().flat_map(|effect| effect.origins()) {
            if let Some(CallbackPart::Parameter(parameter)) = from.callback {
                from.root
                    .select(&actuals.arguments, self.names)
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
            model.removes.iter().for_each(|place| self.remove_at(actuals, place));
            for place in model.reorders.iter() {
                self.values_at(actuals, place).iter().for_each(|list| self.reorder(list));
            }
            self.flow.has_stopped |= model.never_returns;
            for index in model.asserts.iter().flat_map(|place| place.root.select(&actuals.arguments, self.names)) {
                self.state = self.state_where(actuals.arguments[index].value, true);
            }
        }
        produced.object.into_iter().for_each(|object| object.join_into(&mut produced.result));
        let (result, checked) = (produced.result.unwrap_or_default(), self.checked_by_callback(self.at, true));
        if checked != Marks::NONE && models.iter().any(|model| model.filters) {
            self.sanitized(&result, checked)
        } else {
            result
        }
    }

    fn run_callbacks(&mut self, effects: &[Effect<'a>], actuals: &Actuals<'a>, produced: &mut Produced<'a>) {
        let places = effects.iter().flat_map(|effect| effect.origins().iter().chain([effect.destination()]));
        let named: SmallVec<[usize; 2]> = places
            .filter(|it| it.callback.is_some())
            .flat_map(|it| it.root.select(&actuals.arguments, self.names))
            .collect();
        for index in 0..actuals.values.len() {
            if (named.contains(&index) && !actuals.values[index].known.is_constant())
                || !self.callbacks(actuals, index).is_empty()
            {
                let given = produced.callback_parameters.range((index, 0)..(index + 1, 0));
                let count = given.last().map_or(0, |((_, last), _)| last + 1);
                let parameters =
                    (0..count).map(|it| produced.callback_parameters.get(&(index, it)).cloned().unwrap_or_default());
                let result = self.run_callback(actuals, index, parameters.collect());
                produced.callback_results.insert(index, result);
            }
        }
    }

    /// An object for a callback's parameter to be, so that something can be put in it.
    fn parameter_object(&mut self, argument: usize, parameter: u32, produced: &mut Produced<'a>) -> Value<'a> {
        let base = Base::Site(self.at, FIRST_CALLBACK_PARAMETER + ((argument as u64) << 8) + u64::from(parameter));
        let object = self.root_value(base);
        produced.callback_parameters.entry((argument, parameter)).or_default().add(&object);
        object
    }

    fn result_object(&mut self, produced: &mut Produced<'a>) -> Value<'a> {
        produced.object.get_or_insert_with(|| self.allocate(0, Kind::Unknown)).clone()
    }

    fn carry_out(&mut self, effect: Effect<'a>, actuals: &Actuals<'a>, produced: &mut Produced<'a>) {
        let (origins, to) = (effect.origins(), effect.destination());
        if let (Effect::Move(Move { from, .. }), Some((Selector::Element, list)), Some((Selector::Element, items))) =
            (effect, to.selectors.split_last(), origins[0].selectors.split_last())
            && to.root != Root::Return
        {
            let sources = self.read_place(actuals, &Place { selectors: items.to_vec(), ..from.clone() }, produced);
            for list in self.containers(to, list, actuals, produced) {
                for source in &sources {
                    if self.is_list(source) {
                        self.push_all(&list, source);
                    } else {
                        let items = self.read(source, Key::ANY);
                        self.push_any_number(&list, &items);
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
        let is_one_each =
            !has_spread && origins.iter().all(|it| it.callback.is_none() && !it.selectors.contains(&Selector::Element));
        if matches!(effect, Effect::Insert(_)) {
            values.reverse();
        }
        for value in values {
            let value = self.noted(value, Note::Passed(callee));
            match (effect, to.selectors.split_last()) {
                (Effect::Merge(_), _) => {
                    self.containers(to, &to.selectors, actuals, produced).iter().for_each(|it| self.merge(it, &value))
                }
                (_, None) => self.put(to, value, actuals, produced),
                (_, Some((last, outer))) => {
                    for container in self.containers(to, outer, actuals, produced) {
                        let how = if to.root == Root::Return || !matches!(effect, Effect::Move(_)) {
                            Write::Add
                        } else {
                            Write::Replace
                        };
                        match (effect, last, self.selector_key(&container, last, actuals)) {
                            (Effect::Insert(_), _, key) => {
                                self.insert(&container, if is_one_each { key } else { Key::ANY }, &value)
                            }
                            (Effect::Move(_), Selector::Element, _) if is_one_each => self.push(&container, &value),
                            (_, Selector::Element, _) => self.push_any_number(&container, &value),
                            (_, &Selector::KeyedBy(index), _) if let Some(key) = actuals.values.get(index as usize) => {
                                self.write_element(&container, key, &value, how);
                            }
                            (.., key) => self.write(&container, key, &value, how),
                        }
                    }
                }
            }
        }
    }

    fn computed(&mut self, model: &PropagatorRule, values: &[Value<'a>], actuals: &Actuals<'a>) -> Value<'a> {
        let mut data = Value::default();
        match model.template.as_ref().and_then(|place| self.values_at(actuals, place).pop()) {
            Some(template) => {
                let parts: Vec<Value<'a>> = values.iter().filter(|&value| *value != template).cloned().collect();
                data = self.formatted(template.known, &parts);
                data.include(&self.data_in(&template));
            }
            None => values.iter().for_each(|value| data.absorb(self.data_in(value))),
        }
        if !model.only_for.is_empty() {
            data = self.marked(data, self.code.rules.cleared_but_for(&model.only_for));
        }
        match model.marks {
            None | Some(Mark::Error) => data,
            Some(Mark::Number) => self.converted(&data),
            Some(Mark::Text) => self.marked(data, Marks::TEXT),
            Some(Mark::Normalized) => self.marked(data, Marks::NORMALIZED),
            Some(Mark::Decoded) => self.marked(data, Marks::TEXT | Marks::DECODED),
            Some(Mark::Parsed) => self.marked(data, Marks::PARSED),
        }
    }

    /// Puts a value at a place without selectors. An argument cannot be replaced, so it gains the value.
    fn put(&mut self, to: &Place, value: Value<'a>, actuals: &Actuals<'a>, produced: &mut Produced<'a>) {
        match (&to.root, to.callback) {
            (Root::Return, _) => value.join_into(&mut produced.result),
            (Root::Stored, _) => self.store_record(&value),
            (root, Some(CallbackPart::Parameter(parameter))) => {
                for index in root.select(&actuals.arguments, self.names) {
                    produced.callback_parameters.entry((index, parameter)).or_default().add(&value);
                }
            }
            _ => self
                .containers(to, &[], actuals, produced)
                .iter()
                .for_each(|it| self.write(it, Key::ANY, &value, Write::Add)),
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
                .select(&actuals.arguments, self.names)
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
        let callbacks = place.root.select(&actuals.arguments, self.names);
        let roots: Values<'a> = match (&place.root, place.callback) {
            (Root::Return, _) => produced.result.iter().chain(&produced.object).cloned().collect(),
            (root, None) => self.roots_of(actuals, root),
            (_, Some(CallbackPart::Result)) => {
                callbacks.filter_map(|index| produced.callback_results.get(&index).cloned()).collect()
            }
            (_, Some(CallbackPart::Parameter(parameter))) => {
                let functions = callbacks.filter_map(|index| produced.callback_parameters.get(&(index, parameter)));
                functions.map(|function| self.read(function, Key::RECEIVED)).collect()
            }
        };
        roots.into_iter().map(|root| self.select(root, &place.selectors, actuals)).collect()
    }

    fn roots_of(&mut self, actuals: &Actuals<'a>, root: &Root) -> Values<'a> {
        let indexes = root.select(&actuals.arguments, self.names);
        match root {
            Root::Receiver => Values::from_iter([actuals.receiver.clone()]),
            Root::Events => {
                // A later event must not hide an earlier one from its listeners.
                self.publish_globals();
                Values::from_iter([self.root_value(Base::Shared(Cell::Events))])
            }
            Root::Stored => Values::from_iter([self.stored_record()]),
            Root::State => Values::from_iter([self.state_of_maker()]),
            Root::Keywords => {
                let map = self.allocate(KEYWORDS, Kind::Map);
                indexes.for_each(|index| match actuals.arguments[index].kind {
                    ArgumentKind::Keyword(name) => {
                        self.write(&map, Key::name(&self.names[name]), &actuals.values[index], Write::Replace)
                    }
                    _ => self.merge(&map, &actuals.values[index]),
                });
                Values::from_iter([map])
            }
            _ => {
                let unpack = |index: usize| match (actuals.arguments[index].kind, root) {
                    (ArgumentKind::Spread, &Root::Argument { position: Some(position), .. }) if index == 0 => {
                        self.read(&actuals.values[index], Key::index(position))
                    }
                    (ArgumentKind::KeywordSpread, Root::Argument { keyword: Some(name), .. }) => {
                        self.read(&actuals.values[index], Key::name(name))
                    }
                    (ArgumentKind::Spread | ArgumentKind::KeywordSpread, _) => {
                        self.read(&actuals.values[index], Key::ANY)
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
        selectors.iter().fold(root, |value, selector| self.read(&value, self.selector_key(&value, selector, actuals)))
    }

    fn selector_key(&self, object: &Value<'a>, selector: &Selector, actuals: &Actuals<'a>) -> Key {
        match *selector {
            Selector::Field(ref name) => Key::name(name),
            Selector::Index(index) => self.key(object, Known::Integer(index)),
            Selector::Element => Key::ANY,
            Selector::KeyedBy(index) => {
                self.key(object, actuals.values.get(index as usize).map_or(Known::Integer(-1), |key| key.known))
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
                Selector::Element => self.clear(&container),
                _ => self.remove(&container, self.selector_key(&container, last, actuals)),
            }
        }
    }
}
