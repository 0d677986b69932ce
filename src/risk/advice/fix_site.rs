//! Picks, of the places where a flow's data is joined with other text, the one that makes the dangerous text.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::config::jsonc;
use crate::ir::{FunctionRef, Span};
use crate::risk::code::{Code, Spot};

static JOINS: LazyLock<Joins> = LazyLock::new(|| jsonc::parse(include_str!("joins.json")).expect("a test reads it"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Joins {
    callees: BTreeMap<String, Vec<String>>,
    with_several_arguments: Vec<String>,
    on_constant_text: Vec<String>,
    syntax: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Copy)]
pub(in crate::risk) struct Join {
    /// Its place in the witness.
    pub point: usize,
    pub function: FunctionRef,
    pub span: Span,
}

/// Whether the call with this callee builds text, a path or a URL from parts.
pub(in crate::risk) fn is_joining_call(code: &Code<'_>, function: FunctionRef, callee: Span) -> bool {
    let (file, body) = (&code.program.files[function.file], &code.program[function]);
    let is_among = |names: &[String]| {
        let mut starts = names.iter().filter_map(|name| callee.of(&file.facts.text).strip_suffix(name.as_str()));
        starts.any(|start| !start.ends_with(|letter: char| letter.is_alphanumeric() || letter == '_'))
    };
    let call = || body.calls.rows().iter().find(|call| call.callee_span == callee);
    let is_text = |value| code.text_of(code.origin(Spot { function, value })).is_some();
    JOINS.callees.get(file.family).is_some_and(|names| is_among(names))
        || (is_among(&JOINS.with_several_arguments) && call().is_some_and(|call| body.arguments(call).len() > 1))
        || (is_among(&JOINS.on_constant_text) && call().and_then(|call| call.receiver).is_some_and(is_text))
}

/// The first join that writes the category's language: those before it build a value, and those after it only add
/// to text that is already dangerous. Failing that, the last.
pub(in crate::risk) fn fix_site(code: &Code<'_>, joins: &[Join], category: &str) -> Option<usize> {
    let (last, earlier) = joins.split_last()?;
    let pieces = JOINS.syntax.get(category).map_or(&[][..], Vec::as_slice);
    let is_syntax = |text: &str| {
        let text = text.to_lowercase();
        !text.trim().is_empty() && pieces.iter().any(|piece| text.contains(piece))
    };
    Some(earlier.iter().find(|join| constants(code, join).into_iter().any(is_syntax)).unwrap_or(last).point)
}

fn constants<'a>(code: &Code<'a>, &Join { function, span, .. }: &Join) -> Vec<&'a str> {
    let (body, mut found) = (&code.program[function], Vec::new());
    for (at, _) in body.instructions.iter().filter(|(_, instruction)| span.contains(instruction.span)) {
        body.for_each_operand(at, |value| found.extend(code.text_of(code.origin(Spot { function, value }))));
    }
    found
}
