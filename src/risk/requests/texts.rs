//! The URLs and HTTP methods that values spell.

use super::url::{HOLE, OPEN_PATH, split_origin};
use super::values::{Frame, Reader, Stack, Value, is_parameter};
use crate::ir::*;
use crate::risk::code::{Operands, Spot};
use crate::risk::entry_points::{callee_name, method_named, source_text};
use crate::risk::limits::{MAX_REQUEST_OPTIONS, MAX_ROUTE_TEXTS};
use crate::risk::rules::Place;

const PLACEHOLDERS: [&str; 4] = ["%s", "%v", "%d", "{}"];
/// The built-in methods that leave the parts of a URL as they are, and the functions that do so to their argument.
#[rustfmt::skip]
const KEEPING_METHODS: &[&str] = &[
    "toString", "String", "to_string", "to_owned", "as_str", "unwrap", "replace", "replaceAll", "trim", "strip", "lstrip",
    "rstrip", "toUpperCase", "toLowerCase", "upper", "lower",
];
const KEEPING_FUNCTIONS: &[&str] =
    &["URL", "URI", "Parse", "create", "String", "str", "encodeURI", "TrimSuffix", "TrimRight"];
const JOINING_FUNCTIONS: &[&str] = &["join", "Join", "JoinPath", "urljoin", "urlJoin", "joinURL"];

fn hole() -> Vec<String> {
    vec![HOLE.to_string()]
}

impl Reader<'_, '_> {
    /// Without their queries.
    pub(super) fn texts_at(&mut self, place: &Place, call: Spot, stack: &Stack) -> Vec<String> {
        let values = self.at_place(place, call, stack);
        self.texts(&values)
    }

    fn texts(&mut self, values: &[Value]) -> Vec<String> {
        let mut texts: Vec<String> = values.iter().flat_map(|value| self.texts_of(value)).collect();
        texts.iter_mut().for_each(|text| text.truncate(text.find('?').map_or(text.len(), |at| at + 1)));
        texts.sort_unstable();
        texts.dedup();
        // A variable that starts out empty is filled before it is used.
        if texts.contains(&HOLE.to_string()) {
            texts.retain(|text| !text.is_empty());
        }
        texts
    }

    fn texts_of(&mut self, value: &Value) -> Vec<String> {
        let (spot, stack) = match value {
            Value::Made(spot, stack) => (*spot, stack),
            Value::Text(text) => return vec![text.clone()],
            Value::Unknown => return hole(),
            Value::OpenPath => return vec![OPEN_PATH.to_string()],
        };
        let (code, body) = (self.code, &self.code.program[spot.function]);
        let part = |value: ValueId| Part::Value(spot.with(value));
        self.bounded(hole(), |reader| match code.op(spot) {
            Op::Constant(Constant::String(text)) => vec![code.names(spot.function.file)[text].to_owned()],
            Op::Concat(parts) => reader.joined(body.operands(parts).iter().copied().map(part), stack),
            Op::Binary { operator: Binary::Add, left, right } => reader.joined([left, right].map(part), stack),
            Op::Binary { operator: Binary::Remainder, left, right } => {
                let items = code.items(spot.with(right), None);
                let values = if items.is_empty() { vec![spot.with(right)] } else { items.into_vec() };
                reader.formatted(spot.with(left), &values, stack)
            }
            // A hook may take its URL as a function, to compute it again.
            Op::Closure(function) => {
                let frame = Frame { function: spot.function.file.with(function), call: None, class: None };
                let results = reader.returned(frame, stack);
                if results.is_empty() { hole() } else { reader.texts(&results) }
            }
            Op::Call(_) => reader.computed(spot, stack),
            _ => hole(),
        })
    }

    /// Nothing, where a part is a parameter that the caller leaves out: that way is then not taken.
    fn joined<'t>(&mut self, parts: impl IntoIterator<Item = Part<'t>>, stack: &Stack) -> Vec<String> {
        let mut texts = vec![String::new()];
        for part in parts {
            if texts.iter().all(|text| text.contains('?')) {
                break;
            }
            let mut ends = match part {
                Part::Text(text) => vec![text.to_owned()],
                Part::Value(spot) => match self.values(spot, stack) {
                    none if none.is_empty() && !is_parameter(&self.code.program[spot.function], spot.value) => hole(),
                    values => self.texts(&values),
                },
            };
            if ends.len() > MAX_REQUEST_OPTIONS || ends.len() * texts.len() > MAX_ROUTE_TEXTS {
                ends = hole();
            }
            texts = texts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}"))).collect();
        }
        texts
    }

    fn formatted(&mut self, template: Spot, values: &[Spot], stack: &Stack) -> Vec<String> {
        let Some(mut rest) = self.code.constant_text(template) else {
            return self.joined([Part::Value(template)], stack);
        };
        let mut parts = Vec::new();
        for &value in values {
            let Some(start) = PLACEHOLDERS.iter().filter_map(|it| rest.find(it)).min() else { break };
            parts.extend([Part::Text(&rest[..start]), Part::Value(value)]);
            rest = &rest[start + 2..];
        }
        self.joined(parts.into_iter().chain([Part::Text(rest)]), stack)
    }

    fn computed(&mut self, call: Spot, stack: &Stack) -> Vec<String> {
        let code = self.code;
        let Operands { receiver, arguments } = Operands::of(&code.program[call.function], call.value);
        let arguments = Vec::from_iter(arguments.iter().map(|it| call.with(it.value)));
        match (callee_name(code, call), receiver.map(|it| call.with(it)), &arguments[..]) {
            ("format" | "formatted", Some(text), values) if code.constant_text(text).is_some() => {
                self.formatted(text, values, stack)
            }
            ("Sprintf" | "format", _, [text, values @ ..]) => self.formatted(*text, values, stack),
            ("concat", Some(first), rest) => self.joined([first].iter().chain(rest).map(|&it| Part::Value(it)), stack),
            ("URL", _, &[path, base]) => self.resolved(path, base, stack),
            (name, _, [first, rest @ ..]) if JOINING_FUNCTIONS.contains(&name) && !rest.is_empty() => {
                let rest = rest.iter().flat_map(|&it| [Part::Text("/"), Part::Value(it)]);
                self.joined([Part::Value(*first)].into_iter().chain(rest), stack)
            }
            (name, _, &[text, ..]) if KEEPING_FUNCTIONS.contains(&name) => self.joined([Part::Value(text)], stack),
            (name, Some(text), _) if KEEPING_METHODS.contains(&name) => self.joined([Part::Value(text)], stack),
            _ => hole(),
        }
    }

    /// `new URL(path, base)`.
    fn resolved(&mut self, path: Spot, base: Spot, stack: &Stack) -> Vec<String> {
        let bases = self.joined([Part::Value(base)], stack);
        let origin = bases.iter().find_map(|base| Some(&base[..base.len() - split_origin(base)?.1.len()]));
        let whole = |path: String| match origin {
            _ if split_origin(&path).is_some() => path,
            Some(origin) => format!("{origin}/{path}"),
            None => format!("{HOLE}/{path}"),
        };
        self.joined([Part::Value(path)], stack).into_iter().map(whole).collect()
    }

    pub(super) fn part_of_url(&mut self, url: &Value, name: &str) -> Vec<Value> {
        let path = |text: &String| Value::Text(split_origin(text).map_or(text.as_str(), |it| it.1).to_owned());
        match name {
            "href" => vec![url.clone()],
            "pathname" => self.texts_of(url).iter().map(path).collect(),
            "search" | "hash" => vec![Value::Text("?".to_owned())],
            _ => vec![Value::Unknown],
        }
    }

    /// One that is not known is `None`. The list is empty where none is given.
    pub(super) fn methods_at(&mut self, places: &[Place], call: Spot, stack: &Stack) -> Vec<Option<String>> {
        let values: Vec<Value> = places.iter().flat_map(|place| self.at_place(place, call, stack)).collect();
        let mut methods = Vec::new();
        for value in &values {
            let name = match value {
                Value::Made(spot, _) => match self.code.op(*spot) {
                    Op::Call(_) => Some(callee_name(self.code, *spot)),
                    Op::ReadField { .. } | Op::Load { .. } | Op::Global(_) => {
                        source_text(self.code, *spot).rsplit(['.', ':']).next()
                    }
                    _ => None,
                },
                _ => None,
            };
            match name.and_then(|name| exact_method(name.trim_start_matches("Method"))) {
                Some(method) => methods.push(Some(method)),
                None => methods.extend(self.texts_of(value).iter().map(|it| exact_method(it))),
            }
        }
        methods.sort_unstable();
        methods.dedup();
        methods
    }
}

/// The HTTP method that a name is, in any case.
pub(super) fn exact_method(name: &str) -> Option<String> {
    method_named(name).filter(|method| method.len() == name.len())
}

enum Part<'t> {
    Text(&'t str),
    Value(Spot),
}
