//! Adds to each step a sample of the other calls that join the same two chunks.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{DefinitionId, DefinitionRef, FunctionRef};
use crate::risk::code::Code;
use crate::risk::state::{CallSiteRef, Flow, StepKind};

/// The indexes of a function's calls, by caller and target.
type Calls = FxHashMap<(DefinitionId, DefinitionRef), Vec<u32>>;

/// Returns how many call sites the cap left out. A witness's own site always stays.
pub(super) fn sample(code: &Code<'_>, flows: &mut [Flow], max_sites: usize) -> u64 {
    let mut functions = FxHashMap::<FunctionRef, Calls>::default();
    let (mut capped_edges, mut omitted) = (FxHashSet::default(), 0);
    for flow in flows {
        for (step, ends) in flow.steps.iter_mut().zip(flow.chunks.windows(2)) {
            let Some(&CallSiteRef { function, index: own }) = step.call_sites.first() else { continue };
            let (caller, target) = if step.kind == StepKind::Return { (ends[1], ends[0]) } else { (ends[0], ends[1]) };
            let all = &functions.entry(function).or_insert_with(|| calls_of(code, function))[&(caller.id, target)];
            let others = all.iter().filter(|&&index| index != own).take(max_sites.saturating_sub(1));
            step.call_sites.extend(others.map(|&index| CallSiteRef { function, index }));
            if all.len() > step.call_sites.len() && capped_edges.insert((caller, target)) {
                omitted += (all.len() - step.call_sites.len()) as u64;
            }
        }
    }
    omitted
}

fn calls_of(code: &Code<'_>, function: FunctionRef) -> Calls {
    let mut calls = Calls::default();
    for (index, call) in (0..).zip(&code.links[function].calls) {
        for target in &call.targets {
            let sites = calls.entry((call.caller, target.definition)).or_default();
            sites.extend((sites.last() != Some(&index)).then_some(index));
        }
    }
    calls
}
