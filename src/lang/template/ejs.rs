//! EJS, whose tags are pieces of one script.

use super::script::{RAW, Script};
use super::steps::Parsed;

pub(super) fn parse(text: &str) -> Parsed {
    let mut script = Script::new(text);
    let mut rest = text;
    while let Some((_, tag)) = rest.split_once("<%") {
        if let Some(after) = tag.strip_prefix('%') {
            rest = after;
            continue;
        }
        let Some((inside, after)) = tag.split_once("%>") else { break };
        rest = after;
        let code = inside.strip_prefix(['=', '-', '_']).unwrap_or(inside);
        let code = code.strip_suffix(['-', '_']).unwrap_or(code).trim();
        // Before version 3, `include` was a directive.
        let directive = code.strip_prefix("include ").map(str::trim).filter(|path| !path.starts_with('('));
        match (inside.bytes().next(), directive) {
            (Some(b'#'), _) => {}
            (_, Some(path)) => script.include(path.trim_matches(['"', '\''])),
            (Some(b'-'), _) => script.call(RAW, code),
            (Some(b'='), _) => script.call("", code),
            _ => _ = script.source(code).glue("\n"),
        }
    }
    script.parse()
}
