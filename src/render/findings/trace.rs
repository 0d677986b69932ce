//! What a person is shown of a flow: a few lines that lead it, and the steps that say the most.

use super::{Code, listed};
use crate::render::style::counted;
use crate::{Approximation, EntryPoint, Finding, Flow, FlowPoint, FlowStepKind, Location};

/// A trace with more steps than this is folded.
pub(super) const MAX_STEPS: usize = 10;
const STATES_NAMED: usize = 5;
const MIDDLEWARE_NAMED: usize = 6;
const FIX_SITES_NAMED: usize = 10;

/// The least says the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    /// The source, the fix site and the sink.
    End,
    /// Shared state, and where the analysis became less exact.
    Doubt,
    /// Where the data changes hands.
    Main,
    Detail,
}

/// A step, or a value and the statement around it.
pub(super) struct Shown<'a> {
    pub at: &'a Location,
    pub kind: FlowStepKind,
    pub message: String,
    pub weight: Weight,
    /// How many steps before it are folded away.
    pub folded: usize,
}

/// One for each step. The inside of a helper that only hands the data back is detail.
pub(super) fn weights(flow: &Flow) -> Vec<Weight> {
    use FlowStepKind::*;
    let (mut weights, mut calls) = (Vec::new(), Vec::<usize>::new());
    for (index, step) in flow.steps.iter().enumerate() {
        let is_its_call = |&call: &usize| step.kind == Return && flow.steps[call].at == step.at;
        if let Some(depth) = calls.iter().rposition(is_its_call) {
            let inside = weights[calls[depth]..].iter_mut();
            inside.filter(|weight| **weight == Weight::Main).for_each(|weight| *weight = Weight::Detail);
            calls.truncate(depth);
        }
        calls.extend((step.kind == Call).then_some(index));
        weights.push(match step.kind {
            Source | Sink => Weight::End,
            Propagation if step.at == flow.fix_site => Weight::End,
            _ if step.reads.is_some() || step.writes.is_some() || step.approximation.is_some() => Weight::Doubt,
            Assignment | Propagation | Parameter => Weight::Detail,
            _ => Weight::Main,
        });
    }
    weights
}

/// The statement around a value adds no place worth marking, so it shares the value's: "joined, then assigned".
fn merged<'a>(steps: impl Iterator<Item = (&'a FlowPoint, Weight)>) -> Vec<Shown<'a>> {
    let mut merged: Vec<Shown<'a>> = Vec::new();
    for (step, weight) in steps {
        let is_statement = matches!(step.kind, FlowStepKind::Assignment | FlowStepKind::Return);
        let is_around = |inner: &Location| {
            let (outer, region) = (step.at.region, inner.region);
            inner.symbol_id == step.at.symbol_id && outer.start() < region.start() && region.end() <= outer.end()
        };
        match merged.last_mut() {
            Some(last) if is_statement && is_around(last.at) => {
                last.message += &format!(", then {}", step.message);
                last.weight = last.weight.min(weight);
            }
            _ => merged.push(Shown { at: &step.at, kind: step.kind, message: step.message.clone(), weight, folded: 0 }),
        }
    }
    merged
}

pub(super) fn every_step(flow: &Flow) -> Vec<Shown<'_>> {
    merged(flow.steps.iter().zip(weights(flow)))
}

/// For each step, whether a folded trace keeps it: the weightiest, and of equal ones those nearest to an end.
pub(super) fn kept(steps: &[Shown<'_>]) -> Vec<bool> {
    let mut order: Vec<usize> = (0..steps.len()).collect();
    order.sort_by_key(|&index| (steps[index].weight, index.min(steps.len() - 1 - index)));
    let mut kept = vec![false; steps.len()];
    order.into_iter().take(MAX_STEPS).for_each(|index| kept[index] = true);
    kept
}

/// No detail, and no more than [`MAX_STEPS`].
pub(super) fn main_steps(flow: &Flow) -> Vec<Shown<'_>> {
    let steps = merged(flow.steps.iter().zip(weights(flow)).filter(|(_, weight)| *weight != Weight::Detail));
    let (mut shown, mut folded) = (Vec::new(), 0);
    for (is_kept, step) in kept(&steps).into_iter().zip(steps) {
        if is_kept {
            shown.push(Shown { folded: std::mem::take(&mut folded), ..step });
        } else {
            folded += 1;
        }
    }
    shown
}

impl Shown<'_> {
    pub(super) fn label(&self) -> String {
        match self.folded {
            0 => self.message.clone(),
            folded => format!("({} later) {}", counted(folded, "step"), self.message),
        }
    }
}

/// The shared state on the way, in order: `the table a and the event or queue b`.
pub(super) fn states(flow: &Flow, code: Code) -> Option<String> {
    let mut labels = Vec::new();
    for label in flow.steps.iter().filter_map(|step| Some(step.reads.as_ref()?.label(code))) {
        labels.extend((!labels.contains(&label)).then_some(label));
    }
    let unnamed = labels.split_off(labels.len().min(STATES_NAMED)).len();
    listed(labels, unnamed)
}

/// That of the flow, and then that of the finding's other flows with the least middleware, if it has less.
pub(super) fn entries(finding: &Finding, flow: &Flow, code: Code) -> Vec<String> {
    let own = flow.entry_point.as_ref();
    let most_open = finding.flows.iter().filter_map(|it| it.entry_point.as_ref()).min_by_key(|it| it.middleware.len());
    let other = most_open.filter(|it| own.is_none_or(|own| it.middleware.len() < own.middleware.len()));
    let other = other.map(|it| format!("{} (another flow)", entry(it, code)));
    own.map(|it| entry(it, code)).into_iter().chain(other).collect()
}

/// `GET /items, behind login`.
fn entry(entry_point: &EntryPoint, code: Code) -> String {
    // What stands nearest to the handler says the most about it.
    let (unnamed, named) =
        entry_point.middleware.split_at(entry_point.middleware.len().saturating_sub(MIDDLEWARE_NAMED));
    let behind = listed(named.iter().map(|it| code(it)).collect(), unnamed.len()).map(|it| format!(", behind {it}"));
    code(&entry_point.title()) + &behind.unwrap_or_default()
}

/// What a trace leads with: each line's word, and the rest of it.
pub(super) fn lead(finding: &Finding, flow: &Flow, fix_sites: &[Location], code: Code) -> Vec<(&'static str, String)> {
    let located = |at: &Location| match at.enclosing_symbol() {
        Some(symbol) => format!("{}, in {}", code(&at.place()), code(symbol)),
        None => code(&at.place()),
    };
    let mut lines = Vec::from_iter(entries(finding, flow, code).into_iter().map(|entry| ("entry", entry)));
    lines.push(("from", located(&flow.source.at)));
    lines.extend(states(flow, code).map(|states| ("through", states)));
    let mut sites: Vec<String> = Vec::new();
    for at in fix_sites {
        let site = if *at == finding.sink.at { format!("{}, the sink", code(&at.place())) } else { located(at) };
        sites.extend((!sites.contains(&site)).then_some(site));
    }
    let unnamed = sites.split_off(sites.len().min(FIX_SITES_NAMED)).len();
    lines.extend(sites.into_iter().map(|site| ("fix at", site)));
    lines.extend((unnamed > 0).then(|| ("fix at", format!("{unnamed} more, which the JSON report lists"))));
    lines
}

/// What weakens a flow, or is missing from it.
pub(super) fn flow_notes(flow: &Flow, code: Code) -> Vec<String> {
    let approximations = flow.steps.iter().filter_map(|step| {
        let (kind, place) = (step.approximation?, code(&step.at.place()));
        Some(match kind {
            Approximation::Coarse => {
                format!("the analysis is coarse from {place} on: it may mix up the fields of objects, or calls")
            }
            Approximation::Inferred => {
                format!("only a part of the object is untrusted at {place}, and all that comes of it is taken to be")
            }
        })
    });
    let notes = [
        flow.is_conservative.then(|| "only a call path joins the two ends; no data was seen to flow".to_owned()),
        (flow.sanitizer_barriers_hit > 0)
            .then(|| format!("the data passes {}", counted(flow.sanitizer_barriers_hit as usize, "sanitizer"))),
        (flow.omitted_steps > 0)
            .then(|| format!("{} in the middle were not stored", counted(flow.omitted_steps, "step"))),
    ];
    approximations.chain(notes.into_iter().flatten()).collect()
}
