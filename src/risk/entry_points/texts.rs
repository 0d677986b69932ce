//! The paths, HTTP methods and names of middleware that a registration's operands spell.

use super::Finder;
use super::graph::{Made, Text, Value};
use super::lookups::{callee_name, source_text};
use super::path::method_named;
use super::walk::{Aim, At, Walk};
use crate::ir::*;
use crate::risk::code::{Operands, Spot, uncopied};
use crate::risk::limits::{MAX_LABEL_BYTES, MAX_ROUTE_FORKS, MAX_ROUTE_TEXTS};
use crate::risk::rules::{Place, Root};

const PLACEHOLDERS: [&str; 4] = ["%s", "%v", "%d", "{}"];

fn joined(parts: impl IntoIterator<Item = Vec<Text>>) -> Vec<Text> {
    parts.into_iter().fold(vec![Text::default()], |starts, ends| {
        starts.iter().flat_map(|start| ends.iter().map(|end| start.then(end))).take(MAX_ROUTE_TEXTS).collect()
    })
}

/// Whether a loop adds to the text, so that its parts say nothing of the whole.
fn is_accumulated(body: &Function, text: ValueId, depth: usize) -> bool {
    let text = uncopied(body, text);
    let is_so = |part: ValueId| part > text || (depth > 0 && is_accumulated(body, part, depth - 1));
    match body.op(text) {
        Op::Phi(parts) | Op::Concat(parts) => body.operands(parts).iter().copied().any(is_so),
        Op::Binary { operator: Binary::Add, left, right } => is_so(left) || is_so(right),
        _ => false,
    }
}

impl Walk<'_, '_> {
    /// Those of the first place that is given. A function or an object there is no text.
    pub(super) fn texts_at(&mut self, places: &[Place], call: Spot) -> Vec<Text> {
        let mut at_place = |place: &Place| {
            let given = self.at_places(std::slice::from_ref(place), call);
            let items: Vec<At> = given.into_iter().flat_map(|it| self.flattened(it)).collect();
            items.into_iter().flat_map(|it| self.texts(it, false)).collect::<Vec<_>>()
        };
        places.iter().map(&mut at_place).find(|texts| !texts.is_empty()).unwrap_or_default()
    }

    /// `is_text` says that the value is known to be one.
    fn texts(&mut self, (spot, context): At, is_text: bool) -> Vec<Text> {
        let finder = self.finder;
        if let Some(text) = finder.key_of(spot).or_else(|| finder.code.constant_text(spot)) {
            return vec![text.into()];
        }
        if is_accumulated(&finder.code.program[spot.function], spot.value, MAX_ROUTE_FORKS) {
            return vec![Text { written: Text::HOLE.into(), unknown: vec![finder.label(spot)] }];
        }
        let values = self.results((spot, context));
        let mut texts: Vec<Text> = values.iter().flat_map(|it| self.texts_made(it)).collect();
        let is_object = |value: &Value| match value.made {
            Made::At(made) => matches!(finder.code.op(made), Op::Allocate(_) | Op::Constant(_)),
            _ => true,
        };
        let is_absent = matches!(finder.code.op(spot), Op::Constant(_)) || self.is_left_out(spot);
        if texts.is_empty() && (is_text || !(is_absent || (!values.is_empty() && values.iter().all(is_object)))) {
            texts.push(Text { written: Text::HOLE.into(), unknown: vec![finder.label(spot)] });
        }
        texts.dedup();
        texts
    }

    /// An optional parameter that the caller does not give.
    fn is_left_out(&mut self, spot: Spot) -> bool {
        let body = &self.finder.code.program[spot.function];
        matches!(body.op(uncopied(body, spot.value)), Op::Parameter(_) | Op::Binary { operator: Binary::Either, .. })
            && self.makers(spot, &Default::default()).is_empty()
    }

    fn texts_made(&mut self, value: &Value) -> Vec<Text> {
        let (code, Made::At(spot)) = (self.finder.code, value.made) else { return Vec::new() };
        let at = |inner: ValueId| (spot.with(inner), value.context.clone());
        self.guarded(spot, Aim::Text, |walk| match code.op(spot) {
            Op::Constant(Constant::String(text)) => vec![code.names(spot.function.file)[text].into()],
            Op::Constant(Constant::Pattern(text)) => {
                let literal = &code.names(spot.function.file)[text];
                Vec::from_iter(literal.rsplit_once('/').and_then(|it| it.0.get(1..)).map(Text::from))
            }
            Op::Concat(parts) => {
                joined(code.program[spot.function].operands(parts).iter().map(|&it| walk.texts(at(it), true)))
            }
            Op::Binary { operator: Binary::Add, left, right } => {
                joined([left, right].map(|it| walk.texts(at(it), true)))
            }
            Op::Binary { operator: Binary::Remainder, left, right } => {
                let values = walk.flattened(at(right));
                walk.formatted(spot.with(left), values)
            }
            // What serves the folder `/srv` has no such path.
            Op::Call(_) if !walk.finder.sites.registering.contains(&spot) => walk.texts_computed(spot, value),
            _ => Vec::new(),
        })
    }

    fn texts_computed(&mut self, call: Spot, value: &Value) -> Vec<Text> {
        let code = self.finder.code;
        let operands = Operands::of(&code.program[call.function], call.value);
        let at = |inner: ValueId| (call.with(inner), value.context.clone());
        let (receiver, mut arguments) =
            (operands.receiver.map(at), Vec::from_iter(operands.arguments.iter().map(|it| at(it.value))));
        let template = receiver.as_ref().map(|it| it.0).filter(|&it| code.constant_text(it).is_some());
        match (callee_name(code, call), receiver) {
            ("Sprintf" | "format" | "formatted", _) if !arguments.is_empty() => {
                let template = template.unwrap_or_else(|| arguments.remove(0).0);
                self.formatted(template, arguments)
            }
            ("join" | "Join" | "JoinPath", _) if arguments.len() > 1 => {
                joined(arguments.into_iter().flat_map(|it| [vec!["/".into()], self.texts(it, true)]))
            }
            ("concat", Some(first)) => {
                let parts = [self.flattened(first), arguments].concat();
                joined(parts.into_iter().map(|it| self.texts(it, true)))
            }
            // A conversion, or an object that stands for a path: `re.compile("^/a")`, `GET("/a").and(..)`.
            (_, receiver) => {
                let is_path = |text: &Text| text.written.starts_with(['/', '^']);
                let given = arguments.into_iter().take(1).chain(receiver);
                given.flat_map(|it| self.texts(it, true)).filter(is_path).take(1).collect()
            }
        }
    }

    fn formatted(&mut self, template: Spot, values: Vec<At>) -> Vec<Text> {
        let Some(mut rest) = self.finder.code.constant_text(template) else { return Vec::new() };
        let mut parts = Vec::new();
        for value in values {
            let Some(start) = PLACEHOLDERS.iter().filter_map(|it| rest.find(it)).min() else { break };
            parts.extend([vec![rest[..start].into()], self.texts(value, true)]);
            rest = &rest[start + 2..];
        }
        joined(parts.into_iter().chain([vec![rest.into()]]))
    }

    /// As texts, or as names such as `RequestMethod.GET`. The result stands for the callee's name.
    pub(super) fn methods_at(&mut self, places: &[Place], call: Spot) -> Vec<String> {
        let (code, mut methods) = (self.finder.code, Vec::new());
        for at in self.at_places(places, call) {
            if at.0 == call {
                methods.extend(method_named(callee_name(code, call)));
                continue;
            }
            for item in self.flattened(at) {
                // A predicate or a route that is built by calls: `GET("/a").and(..)`.
                let chain = std::iter::successors(Some(code.origin(item.0)), |&it| self.finder.receiver_of(it));
                let mut names = chain.map(|it| callee_name(code, it));
                if let Some(method) = names.find_map(|name| method_named(name).filter(|it| it.len() == name.len())) {
                    methods.push(method);
                    continue;
                }
                let texts = self.texts(item, true);
                let written = texts
                    .iter()
                    .filter(|it| !it.written.starts_with('/'))
                    .map(|it| it.unknown.first().unwrap_or(&it.written));
                let words = written.flat_map(|it| it.split(|letter: char| !letter.is_alphanumeric()));
                methods.extend(words.filter_map(method_named));
            }
        }
        methods
    }

    /// Without what is in `taken`. A text counts only in a list, where it names a class.
    pub(super) fn middleware_at(&mut self, places: &[Place], call: Spot, taken: &[Spot]) -> Vec<String> {
        let (finder, mut labels) = (self.finder, Vec::new());
        for place in places {
            for at in self.at_places(std::slice::from_ref(place), call).into_iter().filter(|it| !taken.contains(&it.0))
            {
                match place.root {
                    Root::Receiver if place.selectors.is_empty() => {
                        let start = std::iter::successors(Some(at.0), |&it| finder.receiver_of(it)).last();
                        labels.extend(start.map(|it| finder.label(it)));
                    }
                    Root::Return => labels.push(finder.label(call)),
                    _ => labels.extend(self.labels(at)),
                }
            }
        }
        labels
    }

    pub(super) fn labels(&mut self, at: At) -> Vec<String> {
        let (finder, whole) = (self.finder, at.0);
        let label = |(item, _): At| match (finder.code.op(finder.code.origin(item)), finder.code.constant_text(item)) {
            (_, Some(text)) => (item != whole).then(|| text.to_owned()),
            (Op::Constant(_) | Op::Concat(_) | Op::Allocate(Shape::Object | Shape::Map), _) => None,
            _ => Some(finder.label(item)),
        };
        let united = std::mem::replace(&mut self.unites_items, true);
        let labels = self.flattened(at).into_iter().filter_map(label).collect();
        self.unites_items = united;
        labels
    }
}

impl Finder<'_> {
    /// The code of a value, on one short line.
    pub(super) fn label(&self, spot: Spot) -> String {
        let (code, facts) = (self.code, self.code.program.facts(spot.function.file));
        let written = source_text(code, spot).trim_start_matches('@');
        match code.op(spot) {
            Op::Copy { variable, .. } if let Some(name) = facts.variables[variable].name => {
                facts.names[name].to_owned()
            }
            Op::Parameter(index)
                if let Some(name) = code.program[spot.function].signature.parameters[index as usize].name =>
            {
                facts.names[name].to_owned()
            }
            Op::Closure(function) if written.len() > MAX_LABEL_BYTES || written.contains(['\n', '{']) => {
                code.name_of(code.chunk_of(spot.function.file.with(function))).to_owned()
            }
            Op::Call(_) if written.len() > MAX_LABEL_BYTES || written.contains('\n') => self.callee_label(spot) + "(…)",
            _ => shortened(written),
        }
    }

    pub(super) fn callee_label(&self, call: Spot) -> String {
        let (body, Op::Call(id)) = (&self.code.program[call.function], self.code.op(call)) else {
            return self.label(call);
        };
        shortened(body.calls[id].callee_span.of(&self.code.program.facts(call.function.file).text))
    }
}

fn shortened(code: &str) -> String {
    let line = code.lines().next().unwrap_or_default();
    let kept = line[..line.floor_char_boundary(MAX_LABEL_BYTES)].trim_end();
    if kept.len() < code.len() { format!("{kept}…") } else { kept.to_owned() }
}
