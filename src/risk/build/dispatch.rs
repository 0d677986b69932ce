//! The graph that stands for a call with several targets. All calls with the same targets share it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::arguments::{Actuals, CallTarget, Given, unwritten};
use super::contexts::{in_context, parameter_context};
use super::effects::{absorb_changes, changed_keys, connect_changes, pass};
use super::{Built, Depth, Library};
use crate::ir::*;
use crate::risk::graph::*;
use crate::risk::heap::{Heap, Value};

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Dispatch {
    pub targets: Vec<CallTarget>,
    pub arguments: Vec<ArgumentKind>,
    /// The file whose names the keywords are, if there are any.
    pub keywords_from: Option<FileId>,
    pub is_complete: bool,
}

pub(super) fn build<'a>(library: &Library<'a>, dispatch: &Dispatch, context: &[(Key, Known<'a>)]) -> Built<'a> {
    let (code, mut heap) = (library.code, Heap::new(library.policy, None, 0));
    let mut input = |input, known| Value::from(heap.input(input)).with(known);
    let actuals = Actuals {
        callee: input(Input::Closure, Known::Nothing),
        receiver: input(Input::Receiver, Known::Nothing),
        values: (0..dispatch.arguments.len() as u32)
            .map(|index| input(Input::Parameter(index), in_context(context, Key::index(index))))
            .collect(),
        arguments: dispatch.arguments.iter().map(|&kind| unwritten(kind)).collect(),
        is_complete: dispatch.is_complete,
        ..Actuals::default()
    };
    let (mut all, mut changes, mut indirect) = (None, BTreeMap::<Input, ChangedKeys>::new(), Vec::new());
    for &target in &dispatch.targets {
        let names = code.names(dispatch.keywords_from.unwrap_or(target.function.file));
        let mut given = actuals.bind(&mut heap, code, names, target);
        if code.captures(target.function).is_some() {
            given.push(Given { input: Input::Closure, value: actuals.callee.clone(), actual: Some(Input::Closure) });
        }
        let callee =
            UnitKey { context: parameter_context(library, &heap, target.function, &given), ..target.function.into() };
        let facts = library.facts(target.function, Depth::Shallow);
        let known_changes = Some(facts).filter(|_| callee.context.iter().all(|it| !matches!(it.1, Known::Function(_))));
        let outputs = [Output::Result, Output::Thrown].map(|output| (output, heap.graph.exit(output)));
        let call = pass(
            &mut heap,
            GraphCall { callee, site: None, outputs: outputs.into(), own_data: OwnData::Returned },
            &given,
        );
        for given in &given {
            match (changed_keys(known_changes, given.input), given.actual) {
                (None, _) => {}
                (Some(keys), Some(actual)) => {
                    let exit = heap.graph.exit(Output::Changed(actual));
                    heap.graph.graph.calls[call].outputs.push((Output::Changed(given.input), exit));
                    changes.entry(actual).and_modify(|known| *known = known.union(keys)).or_insert(keys);
                }
                (Some(keys), None) => indirect.push((call, given.clone(), keys)),
            }
        }
        join(&mut all, as_seen_by_caller(facts, &given));
    }
    // Only now, so that no target is handed what another has written.
    indirect.into_iter().for_each(|(call, given, keys)| absorb_changes(&mut heap, call, &given, keys));
    for (input, keys) in connect_changes(&mut heap) {
        changes.entry(input).and_modify(|known| *known = known.union(keys)).or_insert(keys);
    }
    let mut facts = FunctionFacts { changes: changes.into_iter().collect(), ..all.unwrap_or_default() };
    facts.sort();
    Built { graph: Arc::new(heap.graph.finish()), facts }
}

/// In terms of the call's parts, and not of the target's inputs.
fn as_seen_by_caller<'a>(facts: &FunctionFacts<'a>, given: &[Given<'a>]) -> FunctionFacts<'a> {
    let actual = |input| given.iter().find(|given| given.input == input)?.actual;
    let path = |path: &AccessPath| match path.base {
        Base::Input(input) => Some(AccessPath { base: Base::Input(actual(input)?), keys: path.keys.clone() }),
        Base::Shared(_) => Some(path.clone()),
    };
    let proof = |proof: &Proof| {
        let references = proof.references.iter().map(path).collect::<Option<_>>()?;
        Some(Proof { subject: path(&proof.subject)?, marks: proof.marks, references })
    };
    FunctionFacts {
        is_result_exact: facts.is_result_exact && facts.result_aliases.iter().all(|alias| path(alias).is_some()),
        result_aliases: facts.result_aliases.iter().filter_map(path).collect(),
        changes: Vec::new(),
        overwrites: facts.overwrites.iter().filter_map(path).collect(),
        links: facts.links.iter().filter_map(|(field, held)| path(field).zip(path(held))).collect(),
        proofs: facts.proofs.map(proof),
        ..*facts
    }
}

/// A target that only throws, as an abstract one may, takes nothing from what the others show.
fn join<'a>(all: &mut Option<FunctionFacts<'a>>, other: FunctionFacts<'a>) {
    let Some(all) = all.as_mut().filter(|all| !all.never_returns) else { return *all = Some(other) };
    if other.never_returns {
        return;
    }
    all.result = all.result.join(other.result);
    all.result_kind = if all.result_kind == other.result_kind { all.result_kind } else { Kind::Unknown };
    all.is_result_exact &= other.is_result_exact && all.result_aliases == other.result_aliases;
    all.result_aliases.extend(other.result_aliases.into_iter().filter(|_| !all.is_result_exact));
    all.overwrites.retain(|field| other.overwrites.contains(field));
    all.links.extend(other.links);
    all.proofs.meet(other.proofs);
}
