//! What a call does to its caller's objects, as far as the callee's facts say.

use smallvec::SmallVec;

use super::arguments::{Given, resolve};
use crate::risk::graph::*;
use crate::risk::heap::{Change, Heap, Value, Write};

/// Adds a call to the graph, with an edge for each input.
pub(super) fn pass<'a>(heap: &mut Heap<'a>, call: GraphCall<'a>, given: &[Given<'a>]) -> CallIndex {
    let index = heap.graph.graph.calls.push(call);
    given.iter().for_each(|given| heap.connect(&given.value, Step::Copy, Target::Argument(index, given.input)));
    index
}

pub(super) fn add_output(heap: &mut Heap<'_>, call: CallIndex, output: Output) -> NodeId {
    let node = heap.graph.node();
    heap.graph.graph.calls[call].outputs.push((output, node));
    node
}

/// Without facts, the callee may have changed anything.
pub(super) fn changed_keys(facts: Option<&FunctionFacts<'_>>, input: Input) -> Option<ChangedKeys> {
    let Some(facts) = facts else { return Some(ChangedKeys::ALL) };
    facts.changes.iter().find(|change| change.0 == input).map(|change| change.1)
}

pub(super) fn absorb_changes<'a>(heap: &mut Heap<'a>, call: CallIndex, given: &Given<'a>, keys: ChangedKeys) {
    if given.value.objects().next().is_some() {
        let node = add_output(heap, call, Output::Changed(given.input));
        given.value.objects().for_each(|object| heap.absorb(object, Change { node, keys }));
    }
}

/// A field that a callee writes, as its caller sees it.
struct WrittenField<'a, 'f> {
    path: &'f AccessPath,
    holder: Value<'a>,
    key: Key,
    /// The caller's objects that it may now hold.
    held: Value<'a>,
    is_replaced: bool,
}

/// `changes` is absent where the facts may not tell of all. A callee that `may_not_run` replaces nothing.
pub(super) fn apply<'a>(
    heap: &mut Heap<'a>,
    call: CallIndex,
    given: &[Given<'a>],
    (facts, changes): (&FunctionFacts<'a>, Option<&FunctionFacts<'a>>),
    may_not_run: bool,
) {
    let fields = written_fields(heap, given, facts, may_not_run);
    for given in given {
        changed_keys(changes, given.input).into_iter().for_each(|keys| absorb_changes(heap, call, given, keys));
    }
    for WrittenField { path, holder, key, held, is_replaced } in fields {
        let changes = match path.base {
            Base::Input(input) if is_replaced => heap.graph.graph.calls[call].output(Output::Changed(input)),
            _ => None,
        };
        let initial =
            changes.map(|node| path.keys.iter().fold(node, |node, &key| heap.graph.after(node, Step::Load(key))));
        let value = heap.allocate_alias(Kind::Unknown, initial, &held).into();
        match key {
            Key::ELEMENT => heap.push_any_number(&holder, &value, key),
            _ => heap.write(&holder, key, &value, if is_replaced { Write::Replace } else { Write::Add }),
        }
    }
}

fn written_fields<'a, 'f>(
    heap: &mut Heap<'a>,
    given: &[Given<'a>],
    facts: &'f FunctionFacts<'a>,
    may_not_run: bool,
) -> SmallVec<[WrittenField<'a, 'f>; 2]> {
    let overwrites = if may_not_run { &[] } else { &facts.overwrites[..] };
    let mut paths: SmallVec<[&AccessPath; 4]> =
        overwrites.iter().chain(facts.links.iter().map(|link| &link.0)).collect();
    paths.sort_unstable();
    paths.dedup();
    let mut fields = SmallVec::new();
    for path in paths {
        let Some((&key, outer)) = path.keys.split_last() else { continue };
        let holder = resolve(heap, given, &AccessPath { base: path.base, keys: outer.into() });
        if holder.objects().next().is_none() {
            continue;
        }
        let (first, mut held) = (facts.links.partition_point(|link| link.0 < *path), Value::default());
        for (_, linked) in facts.links[first..].iter().take_while(|link| link.0 == *path) {
            held.include(&resolve(heap, given, linked));
        }
        let is_replaced = overwrites.binary_search(path).is_ok()
            && heap.definite_object(&holder).is_some_and(|object| heap.may_hold_data(object, key));
        if is_replaced || held.objects().next().is_some() {
            fields.push(WrittenField { path, holder, key, held, is_replaced });
        }
    }
    fields
}

pub(super) fn result_of<'a>(
    heap: &mut Heap<'a>,
    call: CallIndex,
    given: &[Given<'a>],
    facts: &FunctionFacts<'a>,
) -> Value<'a> {
    if facts.result.is_constant() {
        return facts.result.into();
    }
    if facts.result.is_text() {
        return Value::from(Some(add_output(heap, call, Output::Result))).with(facts.result);
    }
    let mut aliases = Value::default();
    facts.result_aliases.iter().for_each(|path| aliases.include(&resolve(heap, given, path)));
    // Other data goes through the callee, so that a witness shows the call.
    if facts.is_result_exact
        && (facts.result_aliases.iter().any(|it| it.is(Input::Receiver)) || heap.is_built_here(&aliases))
    {
        return aliases;
    }
    let node = add_output(heap, call, Output::Result);
    Value::from(heap.allocate_alias(facts.result_kind, Some(node), &aliases)).with(facts.result)
}

/// Connects what has been put in each input to its exit.
pub(super) fn connect_changes(heap: &mut Heap<'_>) -> Vec<(Input, ChangedKeys)> {
    let mut changes = Vec::new();
    for (input, object) in heap.inputs() {
        if let Some(Change { node, keys }) = heap.changes(object) {
            let exit = heap.graph.exit(Output::Changed(input));
            heap.graph.connect(node, Step::Copy, Target::Node(exit));
            changes.push((input, keys));
        }
    }
    changes
}
