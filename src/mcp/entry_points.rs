//! The entry points, a page at a time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tool::Call;
use crate::{EntryKind, EntryPoint, EntryPointsReport, EntryPointsRequest, Result, render};

pub(super) const DEFAULT_LIMIT: u32 = 50;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Request {
    /// Only these kinds.
    kinds: Vec<EntryKind>,
    /// Only those whose path, name or handler has this text.
    query: String,
    /// 50 by default.
    limit: Option<u32>,
    /// Entry points to pass over first.
    offset: usize,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Page {
    #[serde(flatten)]
    report: EntryPointsReport,
    total: usize,
    offset: usize,
    /// Null on the last page.
    next_offset: Option<usize>,
}

pub(super) fn list(call: &mut Call<'_>, request: &Request) -> Result<Page> {
    let mut report = call.index()?.entry_points(&EntryPointsRequest { kinds: request.kinds.clone() })?;
    let query = request.query.to_lowercase();
    let texts = |it: &EntryPoint| [Some(it.title()), it.name.clone(), it.handler.clone()].into_iter().flatten();
    report.entry_points.retain(|it| texts(it).any(|text| text.to_lowercase().contains(&query)));
    let (total, offset) = (report.entry_points.len(), request.offset);
    report.entry_points.drain(..offset.min(total));
    report.entry_points.truncate(request.limit.unwrap_or(DEFAULT_LIMIT) as usize);
    let next_offset = Some(offset + report.entry_points.len()).filter(|&end| end < total);
    Ok(Page { report, total, offset, next_offset })
}

pub(super) fn text(page: &Page) -> String {
    let window = render::find::window(page.offset, page.report.entry_points.len(), page.total);
    [render::entry_points::text(&page.report)].into_iter().chain(window).collect::<Vec<_>>().join("\n")
}
