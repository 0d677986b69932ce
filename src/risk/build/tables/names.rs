//! Finds the table and the column that a call is about.

use smallvec::SmallVec;

use super::Builder;
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::code::{Spot, uncopied};
use crate::risk::limits::{MAX_CHAIN_LENGTH, MAX_LOOKUP_DEPTH};
use crate::risk::rules::PropagatorRule;

impl<'a> Builder<'a, '_> {
    /// A value, then what each call on the way to it was made on. A query that is built in steps has one start.
    pub(super) fn chain(&self, start: Spot) -> impl Iterator<Item = Spot> + use<'a> {
        let code = self.code;
        let earlier = move |&spot: &Spot| {
            let body = &code.program[spot.function];
            Some(code.origin(match body.op(spot.value) {
                Op::Call(call) => match code.returned_by(spot).first() {
                    Some(returned) => returned.0,
                    None => spot.with(body.calls[call].receiver?),
                },
                Op::Phi(inputs) => {
                    let is_set = |&it: &Spot| !matches!(code.op(code.origin(it)), Op::Constant(_));
                    body.operands(inputs).iter().filter(|&&it| it < spot.value).map(|&it| spot.with(it)).find(is_set)?
                }
                Op::Unary { operator: Unary::Element | Unary::Fresh, value } => spot.with(value),
                _ => return None,
            }))
        };
        std::iter::successors(Some(code.origin(start)), earlier).take(MAX_CHAIN_LENGTH)
    }

    pub(super) fn models_at(&self, call: Spot) -> impl Iterator<Item = &'a PropagatorRule> + use<'a> {
        super::statement_text::models_at(self.code, self.library.matches, call)
    }

    /// The table that an argument names, in this call or in one that leads to it.
    pub(super) fn named_table(&self, call: Spot) -> Option<&'a str> {
        self.named_table_within(call, 0)
    }

    fn named_table_within(&self, call: Spot, depth: usize) -> Option<&'a str> {
        let (code, argument) = (self.code, self.chain(call).find_map(|call| self.table_argument(call))?);
        if let Some(text) = code.text_of(code.origin(argument)) {
            return text.split_whitespace().next()?.rsplit('.').next().map(|name| name.trim_matches(['"', '`']));
        }
        let by_class = || self.tables_of(*code.record_classes(argument).first()?).first().copied();
        let by_call = || self.named_table_within(argument, depth + 1);
        (depth < MAX_LOOKUP_DEPTH).then(|| by_class().or_else(by_call).or_else(|| self.declared_name(argument)))?
    }

    fn table_argument(&self, call: Spot) -> Option<Spot> {
        let place = self.models_at(call).find_map(|model| model.table.as_ref())?;
        self.code.spots(place, call).first().copied()
    }

    /// The name of a table that is declared as a value: `users` in `schema.users`, and in `users::table.find(id)`.
    fn declared_name(&self, table: Spot) -> Option<&'a str> {
        let body = &self.code.program[table.function];
        let receiver = |&value: &ValueId| match body.op(uncopied(body, value)) {
            Op::Call(call) => body.calls[call].receiver,
            _ => None,
        };
        let start = std::iter::successors(Some(table.value), receiver).last()?;
        let words: SmallVec<[&str; 4]> = self.declared_path(table.with(start))?.collect();
        words.iter().find(|word| is_class_name(word)).or_else(|| words.iter().rfind(|&&word| word != "table")).copied()
    }

    /// The words of a path that starts at an import or a top-level name.
    fn declared_path(&self, path: Spot) -> Option<impl DoubleEndedIterator<Item = &'a str> + use<'a>> {
        let (code, file, body) = (self.code, path.function.file, &self.code.program[path.function]);
        let owner =
            |&value: &ValueId| if let Op::ReadField { object, .. } = body.op(value) { Some(object) } else { None };
        let is_declared = match body.op(std::iter::successors(Some(path.value), owner).last()?) {
            Op::Load { variable, .. } => {
                code.is_global(file.with(variable), file) || code.is_imported(file.with(variable))
            }
            op => matches!(op, Op::Global(_) | Op::Import(_)),
        };
        let words = body.span(path.value).of(&code.program.facts(file).text).split(['.', ':']);
        is_declared.then(|| words.filter(|word| !word.is_empty()))
    }

    /// The name that a class's annotation gives its table, and the class's own.
    pub(super) fn tables_of(&self, class: ClassRef) -> SmallVec<[&'a str; 2]> {
        let decorations = self.code.program.facts(class.file).decorations.iter();
        let given = decorations.filter(|it| it.subject == Decorated::Class(class.id)).find_map(|it| {
            let argument = self.table_argument(Spot { function: class.file.with(it.function), value: it.call })?;
            self.code.text_of(self.code.origin(argument))
        });
        given.into_iter().chain(self.code.class_name(class)).collect()
    }

    /// The table of a record whose class is not known.
    pub(super) fn table_of_record(&self) -> Option<&'a str> {
        let place = self.rule_key(|model| model.record.first())?;
        self.table_of_value(*self.code.spots(place, self.here()).first()?)
    }

    /// The table that a value was read from, or else the class that its variable is named after.
    pub(super) fn table_of_value(&self, record: Spot) -> Option<&'a str> {
        let by_query = || {
            let start = self.chain(record).last()?;
            self.declared_path(start)?.find(|word| is_class_name(word) && self.code.names_leaf_class(word))
        };
        self.named_table(record).or_else(by_query).or_else(|| self.model_named_by(record.value))
    }

    /// Whether the current call names a column and, if the text shows it, which.
    pub(super) fn current_column(&self) -> Option<Option<&'a str>> {
        let (code, place) = (self.code, self.rule_key(|model| model.column.as_ref())?);
        let name = |&spot: &Spot| code.text_of(code.origin(spot)).or_else(|| self.declared_path(spot)?.next_back());
        Some(code.spots(place, self.here()).first().and_then(name).and_then(|name| name.rsplit('.').next()))
    }

    /// Where no rule says how the table is named, it goes by the name that the code reaches it by.
    pub(super) fn guessed_table(&self) -> Option<&'a str> {
        self.table_name(self.here(), 0)
    }

    /// The class that the current query starts at: `User` in `User.scope("active").findOne()`.
    pub(super) fn queried_class(&self) -> Option<ClassRef> {
        let body = self.own.body;
        let earlier = |&value: &ValueId| match body.op(uncopied(body, value)) {
            Op::Call(call) => body.calls[call].receiver,
            Op::ReadField { object, .. } => Some(object),
            _ => None,
        };
        let values = std::iter::successors(Some(self.at), earlier).skip(1).take(MAX_CHAIN_LENGTH);
        values.flat_map(|value| self.meanings(value)).find_map(|meaning| match meaning {
            Meaning::Class(class) => Some(class),
            _ => None,
        })
    }

    /// The class that the current call's receiver is an instance of, by its type or else by what it is called.
    pub(super) fn receivers_model(&self) -> Option<&'a str> {
        let (code, body) = (self.code, self.own.body);
        let Op::Call(call) = self.op(self.at) else { return None };
        // With an argument, the receiver is a repository and not the record.
        let has_argument = body.arguments(&body.calls[call]).iter().any(|it| it.kind == ArgumentKind::Positional);
        let receiver = body.calls[call].receiver.filter(|_| !has_argument)?;
        let mut classes = self.meanings(receiver).filter_map(|meaning| match meaning {
            Meaning::Instance(class) => Some(class),
            _ => None,
        });
        match (classes.next(), classes.next()) {
            (Some(class), None) => code.class_name(class).filter(|name| code.names_leaf_class(name)),
            (None, _) => self.model_named_by(receiver),
            _ => None,
        }
    }

    fn model_named_by(&self, value: ValueId) -> Option<&'a str> {
        let (Op::Copy { variable, .. } | Op::Load { variable, .. }) = self.op(value) else { return None };
        let name = &self.own.names[self.code.program[self.own.function.file.with(variable)].name?];
        self.code.names_leaf_class(name).then_some(name)
    }

    /// `users` for `db.collection("users").find()`, and `User` for `await User.findOne()` or `new User()`.
    fn table_name(&self, spot: Spot, depth: usize) -> Option<&'a str> {
        let (code, origin) = (self.code, self.code.origin(spot));
        let body = &code.program[origin.function];
        let inner = |value| self.table_name(origin.with(value), depth + 1);
        let name = self.written_name(spot);
        // A model may be named in capitals alone, as `VLAN` is.
        let is_class_name =
            |name: &str| is_class_name(name) || (name.starts_with(char::is_uppercase) && code.names_leaf_class(name));
        if depth > MAX_LOOKUP_DEPTH {
            return None;
        }
        if let Some(argument) = self.table_argument(origin) {
            return code.text_of(code.origin(argument)).or_else(|| self.table_name(argument, depth + 1));
        }
        // A member of a model stands for that model's table, though many models assign it the same kind of manager.
        let written = &code.program[spot.function];
        let model = match written.op(uncopied(written, spot.value)) {
            Op::ReadField { object, .. } if origin.function.id == FunctionId::TOP_LEVEL => {
                self.written_name(spot.with(object)).filter(|name| is_class_name(name))
            }
            _ => None,
        };
        match body.op(origin.value) {
            _ if name.is_some_and(is_class_name) => name,
            _ if model.is_some() => model,
            Op::Call(call) => {
                let call = &body.calls[call];
                let class = self.written_name(origin.with(call.callee)).filter(|name| is_class_name(name));
                class.or_else(|| inner(call.receiver?))
            }
            Op::Phi(inputs) => body.operands(inputs).iter().filter(|&&it| it < origin.value).find_map(|&it| inner(it)),
            Op::ReadField { object, .. } => {
                self.written_name(origin.with(object)).filter(|name| is_class_name(name)).or(self.written_name(origin))
            }
            Op::ReadElement { key, .. } => code.text_of(code.origin(origin.with(key))),
            Op::Unary { operator: Unary::Element, value }
                if self.models_at(code.origin(origin.with(value))).any(PropagatorRule::reads_shared_state) =>
            {
                inner(value)
            }
            Op::Parameter(_) => None,
            _ => name,
        }
    }

    fn written_name(&self, spot: Spot) -> Option<&'a str> {
        let (facts, body) = (self.code.program.facts(spot.function.file), &self.code.program[spot.function]);
        let name = |value| match body.op(value) {
            Op::ReadField { name, .. } | Op::Global(name) => Some(name),
            Op::Load { variable, .. } => facts.variables[variable].name,
            _ => None,
        };
        name(uncopied(body, spot.value)).or_else(|| name(spot.value)).map(|name| &facts.names[name])
    }
}

fn is_class_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}
