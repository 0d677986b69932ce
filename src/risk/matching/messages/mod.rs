//! Links each call that sends a job or an event to the handlers that a library then runs.
//!
//! This runs between linking and everything that reads the links, so that taint, impact and test selection
//! see one edge. [`ends`] finds the producers and consumers, and [`address`] says which of them meet.

mod address;
mod ends;
mod handlers;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Matcher;
use crate::ir::*;
use crate::link::{Binding, CallLink, Links, SiteKind, Status, Target, Via};
use crate::risk::code::{Code, Spot};
use crate::risk::rules::Rules;
use address::Agreement;
use ends::{Consumer, Producer};
use handlers::Handlers;

/// The text shows that the message gets to the handler.
const ADDRESSED: f32 = 0.9;
/// It does not show one of their queues, topics or types.
const UNADDRESSED: f32 = 0.5;

pub(crate) fn link_messages(program: &Program, links: &mut Links, rules: &Rules) {
    let (found, topics) = find(&Code::new(program, links, rules));
    for (function, link) in found {
        let calls = &mut links.files[function.file].functions[function.id].calls;
        calls.insert(calls.partition_point(|call| call.at <= link.at), link);
    }
    links.topics = topics;
}

type Topics = FxHashMap<FunctionRef, Vec<Box<str>>>;

fn find(code: &Code<'_>) -> (Vec<(FunctionRef, CallLink)>, Topics) {
    let (matcher, handlers) = (Matcher::new(code), Handlers::new(code));
    let ends: Vec<_> = code.file_ids().map(|file| ends::in_file(&matcher, &handlers, file)).collect();
    let mut consumers = Consumers::default();
    for consumer in ends.iter().flat_map(|ends| &ends.consumers) {
        consumers.by_bus.entry(&consumer.rule.bus).or_default().push(consumer);
        consumers.by_function.entry(consumer.function).or_default().push(consumer);
    }
    let producers = ends.par_iter().flat_map_iter(|ends| &ends.producers);
    let links = producers.flat_map_iter(|producer| consumers.links_from(code, producer)).collect();
    let topics = consumers.by_function.iter().filter_map(|(&function, consumers)| {
        let each: Option<Vec<_>> = consumers.iter().map(|consumer| consumer.address.topic_names()).collect();
        Some((function, each?.concat().into_iter().map(Box::from).collect()))
    });
    (links, topics.collect())
}

#[derive(Default)]
struct Consumers<'a, 'c> {
    by_bus: FxHashMap<&'a str, Vec<&'c Consumer<'a>>>,
    by_function: FxHashMap<FunctionRef, Vec<&'c Consumer<'a>>>,
}

impl<'a> Consumers<'a, '_> {
    /// One for the handlers that the message is shown to reach, and one for those that it may.
    fn links_from(&self, code: &Code<'_>, producer: &Producer<'a>) -> Vec<(FunctionRef, CallLink)> {
        let bus = producer.rule.bus.as_str();
        let skips = |function: FunctionRef| {
            let rules = self.by_function.get(&function).into_iter().flatten().map(|consumer| consumer.rule);
            rules.filter(|rule| rule.bus == bus).map(|rule| rule.skips).max().unwrap_or(0)
        };
        let reached: Vec<_> = match &producer.named {
            Some(named) => named.iter().map(|&function| (function, skips(function), Agreement::Shown)).collect(),
            None => (self.by_bus.get(bus).into_iter().flatten())
                .map(|consumer| (consumer.function, consumer.rule.skips, agreement(code, producer, consumer)))
                .collect(),
        };
        let links = [Agreement::Shown, Agreement::Unknown].map(|agreement| link(code, producer, &reached, agreement));
        links.into_iter().flatten().map(|link| (producer.call.function, link)).collect()
    }
}

fn agreement<'a>(code: &Code<'_>, producer: &Producer<'a>, consumer: &Consumer<'a>) -> Agreement {
    let (from, to) = (producer.call.function.file, consumer.function.file);
    let (sender, handler) = (&code.program.files[from], &code.program.files[to]);
    if sender.family != handler.family || (handler.is_test && from != to) {
        return Agreement::None;
    }
    // A name can reach a worker that is deployed apart, while a guess stays among code that is used together.
    match producer.address.agreement(code, &consumer.address) {
        Agreement::Unknown if code.service_of(from) != code.service_of(to) => Agreement::None,
        agreement => agreement,
    }
}

fn link(
    code: &Code<'_>,
    producer: &Producer<'_>,
    reached: &[(FunctionRef, u8, Agreement)],
    wanted: Agreement,
) -> Option<CallLink> {
    let target = |&(function, skips, _): &(FunctionRef, u8, Agreement)| Target {
        definition: code.chunk_of(function),
        via: Via::Value,
        function: Some(function.id),
        binding: Binding { filled_parameters: filled(code, producer, function, skips), ..Binding::default() },
    };
    let mut targets: Vec<Target> = reached.iter().filter(|it| it.2 == wanted).map(target).collect();
    targets.sort_by_key(|target| (target.definition, target.function, std::cmp::Reverse(target.binding)));
    targets.dedup_by_key(|target| (target.definition, target.function));
    let Spot { function, value } = producer.call;
    let written = code.links[function].calls_at(value).first().filter(|_| !targets.is_empty())?;
    let (status, confidence) =
        if wanted == Agreement::Shown { (Status::Resolved, ADDRESSED) } else { (Status::Undecided, UNADDRESSED) };
    let kind = SiteKind::Message { rule: producer.id.0 as u16, is_deferred: producer.is_deferred };
    Some(CallLink { kind, status, confidence, targets: targets.into(), ..written.clone() })
}

/// How many of the handler's parameters come before the first that the producer fills.
fn filled(code: &Code<'_>, producer: &Producer<'_>, handler: FunctionRef, skips: u8) -> u8 {
    let (parameters, names) = (&code.program[handler].signature.parameters, code.names(handler.file));
    let arguments = &producer.operands.arguments;
    let is_spread = arguments.iter().any(|it| matches!(it.kind, ArgumentKind::Spread | ArgumentKind::KeywordSpread));
    if !producer.rule.fills_last || is_spread {
        return skips;
    }
    let is_given = |name: Name| {
        let written = code.names(producer.call.function.file);
        arguments.iter().any(|it| matches!(it.kind, ArgumentKind::Keyword(keyword) if written[keyword] == names[name]))
    };
    let is_needed =
        |it: &&Parameter| it.kind == ParameterKind::Positional && !it.is_optional && !it.name.is_some_and(is_given);
    let given = arguments.iter().filter(|argument| argument.kind == ArgumentKind::Positional).count();
    u8::try_from(parameters.iter().filter(is_needed).count().saturating_sub(given)).map_or(skips, |it| it.max(skips))
}
