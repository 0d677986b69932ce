//! Links each HTTP request that the code sends to the route that serves it, in whichever language that is.
//!
//! [`values`], [`members`] and [`texts`] read a request's URL and method, and [`routes`] picks the handlers. Where a
//! parameter or the receiver's class decides, the request is read again for each caller, so the link starts at the
//! call that names the path and not in a wrapper. These links are for queries: no data flows along them.

mod members;
mod routes;
mod texts;
mod url;
mod values;

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, Spot};
use super::entry_points::{Lookups, callee_name, method_named};
use super::limits::{MAX_REQUEST_CALLERS, MAX_REQUEST_WRAPPERS};
use super::matching::RequestCall;
use super::rules::{Convention, RequestRule};
use super::state::{EntryPoint, Request};
use crate::ir::*;
use routes::{Fit, Routes};
use texts::exact_method;
use url::{HOLE, OPEN_PATH, Start, Url, is_foreign, split_origin};
use values::{Frame, Reader, Stack, Value};

/// A rule names the client, and the text shows the route.
const ADDRESSED: f32 = 0.9;
/// Only a method's name says that the call is a request.
const GUESSED_CLIENT: f32 = 0.8;

type Served<'a> = Option<(Fit, Vec<&'a EntryPoint>)>;

struct Linker<'a> {
    code: &'a Code<'a>,
    lookups: Lookups<'a>,
    routes: Routes<'a>,
    served: FxHashMap<(Url, Option<String>), Served<'a>>,
}

/// One way by which a request's call is reached.
#[derive(Clone)]
struct Chain {
    /// The outermost call.
    call: Spot,
    stack: Stack,
    /// The method that the nearest call on the way is named after, if it is nothing but that.
    verb: Option<String>,
    /// The handlers that a call further in has a sure link to.
    linked: Vec<DefinitionRef>,
    /// How many more callers may be followed.
    room: usize,
    /// The call further in that has been read for each subclass.
    varied: Option<Spot>,
    /// The candidates of the links further in that are not sure.
    guessed: Vec<Vec<DefinitionRef>>,
}

/// What one reading of a request gives.
#[derive(PartialEq, Eq, Hash, Clone)]
struct Reading {
    urls: Vec<String>,
    bases: Vec<String>,
    methods: Vec<Option<String>>,
    open: Vec<FunctionRef>,
    varying: Option<ClassRef>,
}

/// In order of place.
pub(super) fn link<'a>(code: &'a Code<'a>, calls: &[RequestCall], entry_points: &'a [EntryPoint]) -> Vec<Request> {
    let (lookups, routes) = (Lookups::new(code), Routes::new(entry_points));
    let mut linker = Linker { code, lookups, routes, served: FxHashMap::default() };
    let mut found: Vec<Request> = calls.iter().flat_map(|call| linker.requests_of(call)).collect();
    let sure: FxHashSet<InFile<Span>> = found.iter().filter(|it| it.is_sure).map(|it| it.place).collect();
    found.retain(|it| it.is_sure || !sure.contains(&it.place));
    // A call may be read both by its own name and as the caller of a wrapper, which knows more of the URL.
    found.sort_by(|one, other| one.key().cmp(&other.key()).then(other.title.len().cmp(&one.title.len())));
    found.dedup_by(|later, kept| later.key() == kept.key());
    let is_covered = |guess: &Request, others: &[Request]| {
        let covers = |other: &Request| guess.handlers.iter().all(|it| other.handlers.contains(it));
        !guess.is_sure && others.iter().any(|other| other.handlers.len() > guess.handlers.len() && covers(other))
    };
    let by_place = found.chunk_by(|one, other| one.place == other.place);
    by_place.flat_map(|all| all.iter().filter(|it| !is_covered(it, all))).cloned().collect()
}

impl<'a> Linker<'a> {
    fn requests_of(&mut self, request: &RequestCall) -> Vec<Request> {
        let code = self.code;
        let Some(Convention::Request(rule)) = code.rules[request.rule].convention() else { return Vec::new() };
        let (stack, linked, room) = (Stack::new(), Vec::new(), MAX_REQUEST_WRAPPERS);
        let mut pending = VecDeque::from([Chain {
            call: request.call,
            stack,
            verb: None,
            linked,
            room,
            varied: None,
            guessed: Vec::new(),
        }]);
        let (mut found, mut inherited, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for _ in 0..MAX_REQUEST_CALLERS {
            let Some(mut chain) = pending.pop_front() else { break };
            let reading = self.read(request, rule, &chain, None);
            let may_be_url = |it: &String| it.contains(['/', OPEN_PATH]) || !reading.bases.is_empty();
            // Most calls that are named `get` look up a key, and their callers are not worth reading.
            if (request.is_guess && reading.varying.is_none() && !reading.urls.iter().any(may_be_url))
                || (reading.urls.iter().all(|it| is_foreign(it)))
                || !seen.insert((chain.call, reading.clone()))
            {
                continue;
            }
            match reading.varying {
                None => {
                    let place_of = |call: Spot| call.function.file.with(code.program[call.function].span(call.value));
                    let mut links = self.links(request, rule, &reading, place_of(chain.call));
                    // A guess is made once, and not again for each caller that knows no more.
                    links.retain(|it| it.is_sure || !chain.guessed.contains(&it.handlers));
                    for guess in links.iter_mut().filter(|it| !it.is_sure) {
                        guess.place = place_of(chain.varied.unwrap_or(chain.call));
                        chain.guessed.push(guess.handlers.clone());
                    }
                    links.retain(|it| {
                        chain.linked.is_empty() || (it.is_sure && !chain.linked.contains(&it.handlers[0]))
                    });
                    chain.linked.extend(links.iter().filter(|it| it.is_sure).map(|it| it.handlers[0]));
                    found.extend(links);
                }
                Some(_) if chain.varied.is_some() => {}
                Some(base) => inherited.extend(self.links_of_heirs(request, rule, &chain, base)),
            }
            chain.varied = chain.varied.or(reading.varying.map(|_| chain.call));
            // Once the route is known, a caller can only name a more exact one.
            if !chain.linked.is_empty() && !reading.urls.iter().any(|it| it.contains(OPEN_PATH)) {
                chain.room = chain.room.min(1);
            }
            pending.extend(reading.open.iter().flat_map(|&function| self.callers(&chain, function)));
        }
        inherited.retain(|it: &Request| !found.iter().any(|known| known.handlers == it.handlers));
        found.extend(inherited);
        found
    }

    fn callers(&self, chain: &Chain, function: FunctionRef) -> Vec<Chain> {
        let callers = self.lookups.callers_of(function).iter().filter(|_| chain.room > 0);
        let outer = callers.map(|caller| {
            let frame = Frame { function, call: Some((caller.call, caller.binding)), class: None };
            Chain {
                call: caller.call,
                stack: [frame].into_iter().chain(chain.stack.iter().copied()).collect(),
                verb: chain.verb.clone().or_else(|| exact_method(callee_name(self.code, caller.call))),
                room: chain.room - 1,
                ..chain.clone()
            }
        });
        outer.collect()
    }

    /// Each class stands for the requests that it inherits, where no call on one of its instances is known.
    fn links_of_heirs(
        &mut self,
        request: &RequestCall,
        rule: &RequestRule,
        chain: &Chain,
        base: ClassRef,
    ) -> Vec<Request> {
        let (code, mut found) = (self.code, Vec::new());
        for class in [&[base], self.lookups.descendants_of(base)].concat() {
            let Some(definition) = code.program[class].definition else { continue };
            let reading = self.read(request, rule, chain, Some(class));
            let place = class.file.with(code.program[class.file.with(definition)].name_span);
            found.extend(self.links(request, rule, &reading, place).into_iter().filter(|it| it.is_sure));
        }
        found
    }

    fn read(&self, request: &RequestCall, rule: &RequestRule, chain: &Chain, class: Option<ClassRef>) -> Reading {
        let (code, call, stack) = (self.code, request.call, &chain.stack);
        let mut reader = Reader::new(code, &self.lookups, chain.call.function, class);
        let mut urls = Vec::new();
        for place in rule.url.iter() {
            let texts = reader.texts_at(place, call, stack);
            let is_url = texts.iter().any(|it| it.contains(['/', OPEN_PATH]));
            if is_url || urls.iter().all(|it: &String| it.chars().eq([HOLE])) {
                urls = texts;
            }
            if is_url {
                break;
            }
        }
        let mut methods = reader.methods_at(&rule.method_at, call, stack);
        if methods.is_empty() {
            methods.push(rule.method.clone().or_else(|| method_named(callee_name(code, call))));
        }
        // A helper that is handed a client's methods as values stands for all of them, and its caller's name says which.
        if chain.verb.is_some() && (methods.contains(&None) || !is_named_in_call(code, call)) {
            methods = vec![chain.verb.clone()];
        }
        let Reader { open, varying, .. } = reader;
        Reading { bases: self.bases(rule, call), urls, methods, open, varying }
    }

    /// The base URLs that the client was made with.
    fn bases(&self, rule: &RequestRule, call: Spot) -> Vec<String> {
        let (code, body) = (self.code, &self.code.program[call.function]);
        let (Op::Call(id), false) = (code.op(call), rule.base.is_empty()) else { return Vec::new() };
        let client = code.origin_through_helpers(call.with(body.calls[id].receiver.unwrap_or(body.calls[id].callee)));
        let (mut reader, mut bases) = (Reader::new(code, &self.lookups, call.function, None), Vec::new());
        for maker in reader.values(client, &Stack::new()) {
            if let Value::Made(maker, stack) = maker
                && matches!(code.op(maker), Op::Call(_))
            {
                bases.extend(rule.base.iter().flat_map(|place| reader.texts_at(place, maker, &stack)));
            }
        }
        bases.retain(|base| base.contains('/'));
        bases
    }

    fn links(
        &mut self,
        request: &RequestCall,
        rule: &RequestRule,
        reading: &Reading,
        place: InFile<Span>,
    ) -> Vec<Request> {
        let has_callers = reading.open.iter().any(|&it| !self.lookups.callers_of(it).is_empty());
        let mut found = Vec::new();
        for text in &reading.urls {
            let path = text.trim_end_matches('?');
            let is_wrapper =
                has_callers && path.ends_with(OPEN_PATH) && !path.trim_end_matches(OPEN_PATH).ends_with('/');
            let is_absolute = split_origin(path).is_some();
            let is_path = is_absolute
                || (path.contains('/') && path.starts_with(['/', HOLE, OPEN_PATH]))
                || path.starts_with("api/");
            let bases: Vec<&String> = reading.bases.iter().filter(|_| !is_absolute).collect();
            if is_wrapper || (!bases.is_empty() && bases.iter().all(|it| is_foreign(it))) {
                continue;
            }
            let based = bases.iter().filter_map(|base| Url::new(&format!("{base}/{path}"), true));
            let alone = Url::new(path, rule.whole_url).filter(|_| is_path || !request.is_guess);
            let urls: Vec<Url> = based.chain(alone).collect();
            for method in &reading.methods {
                let link = urls.iter().find_map(|url| self.link(request, url, method, place));
                // A guess is left to the callers, which know more.
                found.extend(link.filter(|it| it.is_sure || !(has_callers && path.contains(OPEN_PATH))));
            }
        }
        found
    }

    fn link(
        &mut self,
        request: &RequestCall,
        url: &Url,
        method: &Option<String>,
        place: InFile<Span>,
    ) -> Option<Request> {
        let (code, routes) = (self.code, &self.routes);
        let serving = || routes.serving(url, method.as_deref());
        let (fit, entries) = self.served.entry((url.clone(), method.clone())).or_insert_with(serving).as_ref()?;
        // Of several applications with one route, the nearest in the tree is meant.
        let nearness = |entry: &EntryPoint| {
            let [sender, server] =
                [place.file, entry.place.file].map(|it| code.program.package_of(&code.program.files[it].path));
            sender.split('/').zip(server.split('/')).take_while(|(one, other)| one == other).count()
        };
        let nearest = entries.iter().map(|it| nearness(it)).max()?;
        let mut handlers: Vec<DefinitionRef> =
            entries.iter().filter(|it| nearness(it) == nearest).filter_map(|it| it.handler).collect();
        handlers.sort_unstable();
        handlers.dedup();
        // A server mostly calls other people's services, whose paths may look like its own.
        let (is_own, is_shifted) =
            (code.service_of(handlers.first()?.file) == code.service_of(place.file), fit.shift.0 > 0);
        let is_doubtful = request.is_on_server && url.start == Start::Based;
        if is_doubtful && (!fit.is_shown || (is_own && is_shifted)) {
            return None;
        }
        let is_sure =
            fit.is_shown && handlers.len() == 1 && !(is_doubtful && (is_own || is_shifted) && fit.constants < 2);
        Some(Request {
            place,
            title: format!("{} {}", method.as_deref().unwrap_or("ANY"), url.path()),
            handlers,
            is_sure,
            confidence: if request.is_guess { GUESSED_CLIENT } else { ADDRESSED },
            rule_id: code.rules[request.rule].id.clone(),
        })
    }
}

/// As opposed to a call of a parameter, which may be any of a client's methods.
fn is_named_in_call(code: &Code<'_>, call: Spot) -> bool {
    let (body, Op::Call(id)) = (&code.program[call.function], code.op(call)) else { return false };
    !values::is_parameter(body, body.calls[id].callee)
}
