//! From a value to the templates that it names.

use super::Finder;
use super::conventions::Patterns;
use super::values::{Piece, Value};
use crate::ir::*;

/// How many calls are followed from a template object back to the one that loaded it.
const MAX_LOADER_STEPS: usize = 16;

pub(super) type Lookup<'l> = &'l dyn Fn(&str) -> Vec<FunctionRef>;

#[derive(Default)]
pub(super) struct Named {
    pub templates: Vec<FunctionRef>,
    /// The parameters that give the name, each with the text that is put before it.
    pub parameters: Vec<(FunctionRef, u32, String)>,
}

impl Named {
    pub(super) fn is_empty(&self) -> bool {
        self.templates.is_empty() && self.parameters.is_empty()
    }
}

/// The constants that pieces end with.
fn constant_end(pieces: &[Piece<'_>], prefix: &str) -> String {
    let start = pieces.iter().rposition(|piece| !matches!(piece, Piece::Text(_)));
    let texts =
        pieces[start.map_or(0, |at| at + 1)..].iter().map(|it| if let Piece::Text(text) = it { *text } else { "" });
    start.is_none().then_some(prefix).into_iter().chain(texts).collect()
}

impl Finder<'_> {
    /// Only the constant end of a path counts, since it may start in any folder.
    pub(super) fn add_named(&self, value: Value, prefix: &str, lookup: Lookup<'_>, named: &mut Named) {
        for pieces in self.code.spellings(value) {
            let last = pieces.iter().rposition(|piece| !matches!(piece, Piece::Text(_)));
            if let Some((at, &Piece::Parameter(function, index))) = last.map(|at| (at, &pieces[at])) {
                named.parameters.push((function, index, constant_end(&pieces[..at], prefix)));
            }
            let names = [&pieces[..], &pieces[pieces.len().saturating_sub(1)..]].into_iter().zip([prefix, ""]);
            let mut found = names.map(|(pieces, prefix)| constant_end(pieces, prefix)).map(|name| lookup(&name));
            named.templates.extend(found.find(|templates| !templates.is_empty()).unwrap_or_default());
        }
        named.templates.sort_unstable();
        named.templates.dedup();
    }

    /// What was loaded into a template object, or is its key in a table. Gives the calls that loaded it.
    pub(super) fn add_loaded(
        &self,
        object: Value,
        loaders: &Patterns,
        lookup: Lookup<'_>,
        named: &mut Named,
    ) -> Vec<Value> {
        let (code, mut pending, mut found) = (&self.code, self.code.origins(object), Vec::new());
        for _ in 0..MAX_LOADER_STEPS {
            let Some(at @ (function, _)) = pending.pop() else { break };
            if let Op::ReadElement { key, .. } = code.op(at) {
                self.add_named((function, key), "", lookup, named);
            }
            let Some(call) = code.call_at(at).filter(|call| loaders.matches(code.callee_name(function, call))) else {
                continue;
            };
            found.push(at);
            let given = code.arguments(at).iter().map(|argument| (function, argument.value));
            given.clone().for_each(|value| self.add_named(value, "", lookup, named));
            // `Must(New("page").Funcs(helpers).ParseFiles(name))`.
            let inner = given.take(1).chain(call.receiver.map(|receiver| (function, receiver)));
            pending.extend(inner.flat_map(|value| code.origins(value)));
        }
        found
    }
}
