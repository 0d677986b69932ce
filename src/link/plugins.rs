//! Follows calls on an object whose class is chosen while the program runs, as an adapter's or a driver's is.
//!
//! Nothing shows which class that is, but the few methods that have the call's name are all that the repo offers.

use super::limits::{MAX_PLUGIN_METHODS, MAX_PLUGIN_STEPS};
use super::*;
use crate::ir::*;

/// The method may as well be one of a class outside the repo.
const CONFIDENCE: f32 = 0.5;

pub(super) fn link_plugins(program: &Program, files: &mut Table<FileId, FileLinks>) {
    let mut found = Vec::new();
    for (file, links) in files.iter() {
        for (id, function) in links.functions.iter() {
            let is_wanted = |link: &CallLink| is_on_plugin(program, files, file.with(id), link);
            let calls = function.calls.iter().enumerate().filter(|it| is_wanted(it.1));
            found.extend(calls.map(|(index, _)| (file, id, index)));
        }
    }
    for (file, id, index) in found {
        let link = &mut files[file].functions[id].calls[index];
        (link.status, link.confidence) = (Status::Undecided, CONFIDENCE);
        link.targets = link.targets.iter().map(|&target| Target { via: Via::Value, ..target }).collect();
    }
}

fn is_on_plugin(program: &Program, files: &Table<FileId, FileLinks>, caller: FunctionRef, link: &CallLink) -> bool {
    let is_stand_in = |it: &Target| program.files[it.definition.file].is_test && !program.files[caller.file].is_test;
    if link.status != Status::Ambiguous
        || link.targets.len() > MAX_PLUGIN_METHODS
        || link.targets.iter().any(is_stand_in)
    {
        return false;
    }
    let Op::Call(call) = program[caller].op(link.at) else { return false };
    let mut pending = Vec::from_iter(program[caller].calls[call].receiver.map(|receiver| (caller, receiver)));
    for _ in 0..MAX_PLUGIN_STEPS {
        let Some((function, at)) = pending.pop() else { break };
        let body = &program[function];
        match body.op(at) {
            Op::Copy { value, .. }
            | Op::Store { value, .. }
            | Op::Unary { operator: Unary::Await, value }
            | Op::Load { known: Some(value), .. } => pending.push((function, value)),
            Op::Phi(inputs) => pending.extend(body.operands(inputs).iter().map(|&input| (function, input))),
            Op::Call(call) => {
                let Some(made) = files[function.file].functions[function.id].calls_at(at).first() else { continue };
                let call = &body.calls[call];
                if call.kind == CallKind::New && made.targets.is_empty() && is_computed(body, call.callee) {
                    return true;
                }
                let targets = made.targets.iter().filter(|_| made.status == Status::Resolved);
                for callee in targets.filter_map(|it| Some(it.definition.file.with(it.function?))) {
                    pending.extend(program[callee].blocks.rows().iter().filter_map(|block| match block.exit {
                        Exit::Return { value, .. } => Some((callee, value?)),
                        _ => None,
                    }));
                }
            }
            _ => {}
        }
    }
    false
}

/// As opposed to a class that is imported, or is a global of the runtime.
fn is_computed(body: &Function, class: ValueId) -> bool {
    match body.op(class) {
        Op::Copy { value, .. }
        | Op::Store { value, .. }
        | Op::Unary { operator: Unary::Await, value }
        | Op::ReadField { object: value, .. }
        | Op::Load { known: Some(value), .. } => is_computed(body, value),
        op => matches!(op, Op::Call(_) | Op::Phi(_)),
    }
}
