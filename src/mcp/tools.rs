//! The tools, each a query with its text.

use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Brevity, Call, Tool};
use super::{Detail, entry_points};
use crate::render::{self, findings};
use crate::{ErrorKind, Result, StatusReport};

pub(super) fn all() -> Vec<Tool> {
    vec![
        Tool::new(
            "impact.analyze",
            "Finds what depends on a symbol, a file or a change (downstream), or what it depends on (upstream), with \
             the path and the call site for each result, and the risk flows on the way. Use it before an edit.",
            Brevity::Lowered,
            &[("maxImpacted", 100), ("maxPaths", 100)],
            |call, request| call.index()?.impact(request),
            render::impact::text,
        ),
        Tool::new(
            "tests.suggest",
            "Ranks the test files and cases that a symbol, a file or a change may affect, and gives the commands that \
             run them. Give `since: \"HEAD\"` for uncommitted edits. It says when to run the whole suite.",
            Brevity::Paged,
            &[("maxTests", 40)],
            |call, request| call.index()?.suggest_tests(request),
            |report| render::suggestions::text(report, false),
        ),
        Tool::new(
            "graph.context",
            "Gives the symbols around a seed and the calls, usages and imports between them, each with its site.",
            Brevity::Lowered,
            &[("caps.maxNodes", 60), ("caps.maxEdges", 120)],
            |call, request| call.index()?.neighborhood(request),
            render::neighborhood::text,
        ),
        Tool::new(
            "context.pack",
            "Gives the source of a seed, then that of its callers, callees and types and its risk flows, most \
             relevant first and within a budget. Use it to read code instead of opening whole files.",
            Brevity::AsAsked,
            &[("maxTokens", 8000)],
            |call, request| match call.detail {
                Detail::Compact => call.index()?.context_pack_as(request, |pack| render::pack::text(pack).len()),
                Detail::Full => call.index()?.context_pack(request),
            },
            render::pack::text,
        ),
        Tool::new(
            "symbols.search",
            "Finds functions, classes, fields and config keys by name or words (`parse url` finds `parseUrl`), then \
             strings and docs. Each hit's `file:line` is a seed for the other tools.",
            Brevity::Paged,
            &[("maxResults", 20)],
            |call, request| call.index()?.search(request),
            render::search::text,
        ),
        Tool::new(
            "risk.list",
            "Lists the places where untrusted data reaches a dangerous use, such as SQL or command injection, worst \
             first and each with its flows. Give `since` to check a change.",
            Brevity::Paged,
            &[("maxFindings", 40), ("maxFlows", 3)],
            |call, request| call.index()?.findings(request),
            findings::text::list,
        ),
        Tool::new(
            "risk.explain",
            "Shows every step of a finding from source to sink. For a `file:line` with no finding, says what matched \
             there and what stopped the flow.",
            Brevity::Paged,
            &[("maxFlows", 3)],
            |call, request| call.index()?.explain(request),
            findings::text::explain,
        ),
        Tool::new(
            "index.status",
            "Says whether the index matches the tree, and which files it does not cover and why. The other tools \
             update a stale index by themselves.",
            Brevity::Paged,
            &[],
            status,
            render::index::status_text,
        ),
        Tool::new(
            "find",
            "Gives one short list: a seed's callers, callees or implementations, the outline of a file or class, the \
             shortest call path from the seed to `to`, or unused code. Use it instead of grep.",
            Brevity::AsAsked,
            &[("limit", 100)],
            |call, request| call.index()?.find(request),
            render::find::text,
        ),
        Tool::new(
            "entry.points",
            "Lists the ways into the code: routes, remote calls, jobs, listeners and commands, each with its handler.",
            Brevity::AsAsked,
            &[("limit", entry_points::DEFAULT_LIMIT)],
            entry_points::list,
            entry_points::text,
        ),
    ]
}

/// There are no arguments.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StatusRequest {}

/// A client has no way to ask for a build, so the first one is made here.
fn status(call: &mut Call<'_>, _: &StatusRequest) -> Result<StatusReport> {
    match call.settings.repo.status() {
        Err(error) if error.kind() == ErrorKind::IndexMissing => {
            call.index()?;
            call.settings.repo.status()
        }
        status => status,
    }
}
