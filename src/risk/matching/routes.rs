//! What the routes that lead to a handler show about its variables and its path.
//!
//! A source in a handler goes by that handler's routes. One that a helper reads by name goes by every
//! route of the service that has a variable of that name.

use rustc_hash::FxHashMap;

use super::schemas::{Schema, Validator, written_as};
use super::{FileMatches, Matched, Matcher};
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::code::{Operands, Spot};
use crate::risk::graph::ServiceId;
use crate::risk::marks::Marks;
use crate::risk::rules::{Convention, ConverterRule, Root, RouteRule, RouteVariable, RuleId};
use crate::risk::text::{Facts, MatchExtent, Regex};

pub(super) struct Routes<'a> {
    matcher: &'a Matcher<'a>,
    routers: Vec<Router<'a>>,
    converters: FxHashMap<(ServiceId, &'a str), Schema>,
}

/// The routes that one rule has matched in one service.
struct Router<'a> {
    id: RuleId,
    rule: &'a RouteRule,
    service: ServiceId,
    decodes: bool,
    /// A path that is not constant is absent.
    by_handler: FxHashMap<Handler, Vec<Option<&'a str>>>,
    by_variable: FxHashMap<&'a str, Vec<&'a str>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Handler {
    Function(FunctionRef),
    /// Each method of it, and of its ancestors.
    Class(ClassRef),
}

impl<'a> Routes<'a> {
    pub(super) fn new(matcher: &'a Matcher<'a>, files: &Table<FileId, FileMatches>) -> Self {
        let (code, mut routes) =
            (matcher.code, Self { matcher, routers: Vec::new(), converters: FxHashMap::default() });
        for (file, functions) in files.iter().filter(|&(file, _)| !code.program.files[file].is_test) {
            for (id, found) in functions.iter().flat_map(|(id, all)| all.iter().map(move |found| (id, found))) {
                let call = Spot { function: file.with(id), value: found.at };
                match code.rules[found.rule].convention().filter(|_| found.part == Matched::Instruction) {
                    Some(Convention::Route(rule)) => routes.add_route(found.rule, rule, call),
                    Some(Convention::Converter(rule)) => _ = routes.add_converter(rule, call),
                    _ => {}
                }
            }
        }
        routes
    }

    fn add_route(&mut self, id: RuleId, rule: &'a RouteRule, call: Spot) {
        let (code, first) = (self.matcher.code, [Root::position(0).into()]);
        let places = if rule.path.is_empty() { &first[..] } else { &rule.path[..] };
        let written = places.iter().flat_map(|place| code.spots(place, call));
        let mut paths: Vec<Option<&'a str>> = written.flat_map(|it| code.constant_texts(it)).map(Some).collect();
        paths.extend(paths.is_empty().then_some(None));
        let (handlers, service) = (self.handlers(call), code.service_of(call.function.file));
        let known = self.routers.iter().position(|router| (router.id, router.service) == (id, service));
        let index = known.unwrap_or_else(|| {
            let decodes = rule.decodes || rule.decodes_with.as_ref().is_some_and(|field| self.assigns(service, field));
            let (by_handler, by_variable) = Default::default();
            self.routers.push(Router { id, rule, service, decodes, by_handler, by_variable });
            self.routers.len() - 1
        });
        let router = &mut self.routers[index];
        handlers.into_iter().for_each(|handler| router.by_handler.entry(handler).or_default().extend(&paths));
        for path in paths.into_iter().flatten() {
            variable_names(path).for_each(|name| router.by_variable.entry(name).or_default().push(path));
        }
    }

    fn assigns(&self, service: ServiceId, field: &str) -> bool {
        let code = self.matcher.code;
        code.program
            .files
            .iter()
            .filter(|&(id, file)| code.service_of(id) == service && file.facts.text.contains(field))
            .any(|(_, file)| {
                let mut instructions =
                    file.facts.functions.rows().iter().flat_map(|function| function.instructions.rows());
                instructions.any(|it| matches!(it.op, Op::WriteField { name, .. } if file.facts.names[name] == *field))
            })
    }

    /// What the call decorates or is handed, also through one more call: `login_required(view)`, `View.as_view()`.
    fn handlers(&self, call: Spot) -> Vec<Handler> {
        let (code, file) = (self.matcher.code, call.function.file);
        let operands = |call: Spot| Operands::of(&code.program[call.function], call.value);
        let decorated = code.program.facts(file).decorations.iter().filter_map(|decoration| match decoration.subject {
            Decorated::Function(function)
                if decoration.function == call.function.id && written_as(code, file, decoration) == call =>
            {
                Some(Handler::Function(file.with(function)))
            }
            _ => None,
        });
        let mut handed: Vec<Spot> = operands(call).arguments.iter().map(|argument| call.with(argument.value)).collect();
        for wrapper in
            handed.clone().into_iter().map(|it| code.origin(it)).filter(|&it| matches!(code.op(it), Op::Call(_)))
        {
            let inner = operands(wrapper);
            handed.extend(inner.arguments.iter().map(|it| it.value).chain(inner.receiver).map(|it| wrapper.with(it)));
        }
        let mut handlers: Vec<Handler> = decorated.collect();
        for meaning in handed.into_iter().flat_map(|it| code.links[it.function].meanings(it.value)) {
            match meaning {
                Meaning::Function(function) => handlers.push(Handler::Function(function)),
                Meaning::Class(class) => {
                    handlers.extend(code.links[class].ancestors.iter().chain([&class]).copied().map(Handler::Class))
                }
                _ => {}
            }
        }
        handlers
    }

    fn add_converter(&mut self, rule: &ConverterRule, call: Spot) -> Option<()> {
        let (matcher, code) = (self.matcher, self.matcher.code);
        let argument = |position| code.spots(&Root::position(position).into(), call).first().copied();
        let (class, name) = (matcher.class_at(argument(0)?)?, code.constant_text(argument(1)?)?);
        let lineage = || [class].into_iter().chain(code.links[class].ancestors.iter().copied());
        let attributes = lineage().flat_map(|owner| matcher.attributes(owner));
        let pattern = attributes.into_iter().find(|(name, at)| code.names(at.function.file)[*name] == *rule.pattern);
        let marks = pattern.and_then(|(_, at)| code.regex(at)).map(|it| it.if_matched(MatchExtent::Whole, code.rules));
        let cleaner = lineage().find_map(|owner| {
            let member =
                code.program[owner].members.iter().find(|it| code.names(owner.file)[it.name] == *rule.cleaner)?;
            Some(Validator::Cleaner(owner.file.with(member.kind.function()?), Vec::new()))
        });
        let schema = Schema { validators: cleaner.into_iter().collect(), ..marks.unwrap_or_default().into() };
        self.converters.insert((code.service_of(call.function.file), name), schema);
        None
    }

    pub(super) fn of_source(&self, rule_id: &str, source: Spot) -> Option<Schema> {
        let service = self.matcher.code.service_of(source.function.file);
        let routers =
            self.routers.iter().filter(|it| it.service == service && it.rule.sources.iter().any(|id| id == rule_id));
        routers.filter_map(|router| self.in_router(router, source)).reduce(Schema::or).filter(|it| !it.says_nothing())
    }

    fn in_router(&self, router: &Router<'a>, source: Spot) -> Option<Schema> {
        let (code, function) = (self.matcher.code, source.function);
        let (body, names, own) = (&code.program[function], code.names(function.file), self.paths_of(router, function));
        let member = match body.op(source.value) {
            Op::Parameter(index) => {
                let name = &names[body.signature.parameters[index as usize].name?];
                let each =
                    own.iter().map(|path| path.map(|path| self.variable(router, path, name)).unwrap_or_default());
                return each.reduce(Schema::or);
            }
            Op::Call(call) => body.op(body.calls[call].callee),
            read => read,
        };
        let Op::ReadField { name: member, .. } = member else { return None };
        let is_among = |listed: &[String]| listed.iter().any(|it| *it == names[member]);
        let by_name = |name: &str| {
            let declares = |path: &&str| variable_names(path).any(|it| it == name);
            let mut paths: Vec<&str> = own.iter().flatten().copied().filter(declares).collect();
            paths.extend(router.by_variable.get(name).filter(|_| paths.is_empty()).into_iter().flatten());
            paths.into_iter().map(|path| self.variable(router, path, name)).reduce(Schema::or)
        };
        if is_among(&router.rule.getters) {
            by_name(code.constant_text(source.with(Operands::of(body, source.value).arguments.last()?.value))?)
        } else if is_among(&router.rule.maps) {
            let mut read: Vec<&str> =
                keys_read(body, names).filter(|key| router.by_variable.contains_key(key)).collect();
            read.sort_unstable();
            read.dedup();
            let fields = read.into_iter().filter_map(|name| Some((name.into(), by_name(name)?)));
            Some(Schema { fields: fields.collect(), is_map: true, ..Schema::default() })
                .filter(|map| !map.fields.is_empty())
        } else {
            let is_fixed = !own.is_empty() && own.iter().all(|path| path.is_some_and(has_fixed_start));
            let local = ["//", "/\\", "/\t"]
                .into_iter()
                .fold(Marks::STARTS_WITH_SLASH, |all, it| all | Facts::not_starting_with(it).into());
            (is_among(&router.rule.paths) && is_fixed).then(|| local.into())
        }
    }

    fn paths_of(&self, router: &Router<'a>, function: FunctionRef) -> Vec<Option<&'a str>> {
        let class = match self.matcher.code.program[function].receiver {
            Receiver::Instance(class) => Some(Handler::Class(function.file.with(class))),
            _ => None,
        };
        let handlers = class.into_iter().chain([Handler::Function(function)]);
        handlers.filter_map(|handler| router.by_handler.get(&handler)).flatten().copied().collect()
    }

    fn variable(&self, router: &Router<'a>, path: &str, name: &str) -> Schema {
        let rules = self.matcher.code.rules;
        let of_form = |form: &RouteVariable| {
            let filler = filler(path, &form.written, name)?;
            let marks = rules.declared_marks(form.fixed, form.only.as_deref(), &form.lacks);
            if form.written.contains("CONVERTER") {
                let converter = filler.split('(').next().unwrap_or(filler);
                let own = self.converters.get(&(router.service, converter)).cloned();
                return own.or_else(|| form.converter.iter().any(|it| it == converter).then(|| marks.into()));
            }
            let pattern = Regex::plain(filler, false).filter(|_| form.written.contains("PATTERN"));
            let marks = marks | pattern.map(|it| it.if_matched(MatchExtent::Whole, rules)).unwrap_or_default();
            // `%` lies between these two, so a range that lets it in lets them in too.
            let has_no_escape = !filler.contains('%')
                && (marks.facts().contains(Facts::lacking("$&")) || marks.contains(Marks::ALL_CLEARED));
            Some(marks.only_if(!router.decodes || has_no_escape).into())
        };
        router.rule.variables.iter().find_map(of_form).unwrap_or_default()
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The words of a path that may name a variable.
fn variable_names(path: &str) -> impl Iterator<Item = &str> {
    let after = path.match_indices([':', '{', '<', '*']).map(|(at, _)| &path[at + 1..]);
    after.filter_map(|rest| rest.split(|it| !is_in_name(it)).next()).filter(|name| !name.is_empty())
}

fn keys_read<'a>(body: &'a Function, names: &'a Names) -> impl Iterator<Item = &'a str> {
    body.instructions.rows().iter().filter_map(|instruction| match instruction.op {
        Op::ReadField { name, .. } | Op::Constant(Constant::String(name)) => Some(&names[name]),
        _ => None,
    })
}

fn has_fixed_start(path: &str) -> bool {
    let mut characters = path.trim_start_matches('/').chars();
    characters.next().is_some_and(is_in_name) && !characters.next().is_some_and(|it| "?*".contains(it))
}

/// What stands for the `PATTERN` or `CONVERTER` where a path has the variable in this form.
fn filler<'p>(path: &'p str, form: &str, name: &str) -> Option<&'p str> {
    let (before, after) = form.split_once("PATTERN").or_else(|| form.split_once("CONVERTER")).unwrap_or((form, ""));
    let has_hole = before.len() < form.len();
    let [before, after] = [before, after].map(|text| text.replace("NAME", name));
    path.match_indices(&before).find_map(|(at, _)| {
        let rest = &path[at + before.len()..];
        let length = if has_hole { balanced_length(rest, &after)? } else { 0 };
        let following = &rest[length + after.len()..];
        // A repeated variable takes in the slashes between its matches.
        let goes_on =
            following.starts_with(['*', '+']) || (form.ends_with("NAME") && following.starts_with(is_in_name));
        (!goes_on).then_some(&rest[..length])
    })
}

/// How far it is to `end`, outside any brackets.
fn balanced_length(text: &str, end: &str) -> Option<usize> {
    let (mut depth, mut characters) = (0u32, text.char_indices());
    while let Some((at, character)) = characters.next() {
        match character {
            _ if depth == 0 && text[at..].starts_with(end) => return Some(at),
            '\\' => _ = characters.next(),
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.checked_sub(1)?,
            '>' if depth == 0 => return None,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_found_only_in_the_form_that_it_has() {
        for (path, form, expected) in [
            ("/a/{id}", "{NAME}", Some("")),
            ("/a/{id:path}", "{NAME}", None),
            ("/a/{id:[0-9]{2}}/b", "{NAME:PATTERN}", Some("[0-9]{2}")),
            ("/<int:other>/<slug:id>", "<CONVERTER:NAME>", Some("slug")),
            ("/:idle", ":NAME", None),
            ("/:id(\\w+)*", ":NAME(PATTERN)", None),
            ("/:id([a-z", ":NAME(PATTERN)", None),
        ] {
            assert_eq!(filler(path, form, "id"), expected, "{path}");
        }
    }
}
