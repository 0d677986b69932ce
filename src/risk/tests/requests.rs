//! Checks a case's links from requests to routes against comments on the lines where they start.
//!
//! `request: GET /a/{} -> show` has the request and its handler. One that is not sure ends with `?`.

use super::*;

impl Case<'_> {
    pub(super) fn wrong_requests(&self, state: &RiskInterproceduralState) -> Vec<String> {
        let (program, expected) = (&self.fixture.program, self.fixture.expectations("request"));
        let expected: BTreeSet<String> =
            expected.iter().map(|it| format!("{}: {}", self.place(it.file, it.line), it.text)).collect();
        let describe = |it: &Request| {
            let line = LineIndex::new(&program.facts(it.place.file).text).line(it.place.id.start);
            let handlers = it.handlers.iter().map(|&chunk| &program.facts(chunk.file).names[program[chunk].name]);
            let (handlers, doubt) = (Vec::from_iter(handlers).join(", "), if it.is_sure { "" } else { "?" });
            format!("{}: {} -> {handlers}{doubt}", self.place(it.place.file, line), it.title)
        };
        let found: BTreeSet<String> = state.requests.iter().filter(|_| !expected.is_empty()).map(describe).collect();
        let unexpected = found.difference(&expected).map(|it| format!("{it}: unexpected"));
        unexpected.chain(expected.difference(&found).map(|it| format!("{it}: not found"))).collect()
    }
}
