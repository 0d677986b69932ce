//! Checks a case's entry points against comments on the lines that declare them.
//!
//! `entry: GET /a/{id} [login, csrf] -> show` has the title, all middleware and, if it matters, the handler's name.

use super::*;

impl Case<'_> {
    pub(super) fn wrong_entry_points(&self, state: &RiskInterproceduralState) -> Vec<String> {
        let (program, expected) = (&self.fixture.program, self.fixture.expectations("entry"));
        let mut missing: Vec<String> =
            expected.iter().map(|it| format!("{}: {}", self.place(it.file, it.line), it.text)).collect();
        let mut failures = Vec::new();
        for it in state.entry_points.iter().filter(|_| !expected.is_empty()) {
            let line = LineIndex::new(&program.facts(it.place.file).text).line(it.place.id.start);
            let what = if it.kind == EntryKind::Http { &it.path } else { &it.name };
            let method = it.method.as_deref().unwrap_or(it.kind.as_str());
            let mut short = format!("{}: {method} {}", self.place(it.place.file, line), what.as_deref().unwrap_or("?"));
            short.extend((!it.middleware.is_empty()).then(|| format!(" [{}]", it.middleware.join(", "))));
            let handler = it.handler.map_or("outside", |chunk| &program.facts(chunk.file).names[program[chunk].symbol]);
            let whole = format!("{short} -> {handler}");
            match missing.iter().position(|it| *it == short || *it == whole) {
                Some(index) => _ = missing.remove(index),
                None => failures.push(format!("{whole}: unexpected")),
            }
        }
        failures.extend(missing.iter().map(|it| format!("{it}: not found")));
        failures
    }
}
