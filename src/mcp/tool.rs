//! What every tool does: describe itself, read its request, and make its answer fit a client.

use std::sync::Arc;

use rmcp::model::{self, CallToolResult, ContentBlock, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::arguments::{self, Shape};
use super::{Detail, Settings, pages, schema};
use crate::render::escape;
use crate::store::output_schema;
use crate::{Error, ErrorKind, Index, Result};

const COMPACT_BYTES: usize = 7800;

/// An argument that bounds a result's size, and the value from which it is lowered.
pub(super) type Limit = (&'static str, u32);

/// How a compact reply is kept short.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Brevity {
    /// Its limits are lowered, so that its closing remarks stay in sight.
    Lowered,
    Paged,
    /// The request has a size of its own, with a default that suits a reply.
    AsAsked,
}

/// What a query is given. The index is opened when it is first asked for, so a bad call builds nothing.
pub(super) struct Call<'a> {
    pub settings: &'a Settings,
    pub detail: Detail,
    index: Option<Index>,
}

impl Call<'_> {
    pub(super) fn index(&mut self) -> Result<&Index> {
        let index = self.index.take().map_or_else(|| self.settings.repo.open(self.settings.freshness), Ok)?;
        Ok(self.index.insert(index))
    }
}

struct Answer {
    text: String,
    /// Absent from a compact reply.
    report: Option<Value>,
}

impl Answer {
    fn result(&self) -> CallToolResult {
        let mut result = CallToolResult::success(vec![ContentBlock::text(self.text.clone())]);
        result.structured_content.clone_from(&self.report);
        result
    }

    fn fits(&self, max_bytes: usize) -> bool {
        serde_json::to_vec(&self.result()).is_ok_and(|json| json.len() <= max_bytes)
    }
}

type Query = dyn Fn(&mut Call<'_>, &JsonObject) -> Result<(Value, String)> + Send + Sync;

pub(super) struct Tool {
    dotted_name: &'static str,
    description: &'static str,
    brevity: Brevity,
    limits: &'static [Limit],
    request_schema: fn() -> Value,
    report_schema: fn() -> Value,
    query: Box<Query>,
}

impl Tool {
    pub(super) fn new<Request: DeserializeOwned + JsonSchema + 'static, Report: Serialize + JsonSchema + 'static>(
        dotted_name: &'static str,
        description: &'static str,
        brevity: Brevity,
        limits: &'static [Limit],
        query: fn(&mut Call<'_>, &Request) -> Result<Report>,
        text: fn(&Report) -> String,
    ) -> Self {
        let query = move |call: &mut Call<'_>, given: &JsonObject| {
            let report = query(call, &arguments::read(given)?)?;
            // By way of text, because a direct conversion widens 0.9 in f32 to 0.8999999761581421.
            let json = serde_json::to_string(&report).and_then(|json| serde_json::from_str(&json));
            let json = json.map_err(|error| Error::new(ErrorKind::Internal, error.to_string()))?;
            Ok((json, anstream::adapter::strip_str(&text(&report)).to_string()))
        };
        let (request_schema, report_schema) = (schema::of_request::<Request>, output_schema::<Report>);
        Self { dotted_name, description, brevity, limits, request_schema, report_schema, query: Box::new(query) }
    }

    pub(super) fn name(&self, dotted: bool) -> String {
        if dotted { self.dotted_name.to_owned() } else { self.dotted_name.replace('.', "_") }
    }

    pub(super) fn listing(&self, settings: &Settings) -> model::Tool {
        // The dialect is the protocol's default, and validators for an older one refuse to see it named.
        let object = |schema: Value| {
            let mut schema = schema.as_object().cloned().unwrap_or_default();
            schema.shift_remove("$schema");
            Arc::new(schema)
        };
        let input = object(schema::listed(&(self.request_schema)()));
        let tool = model::Tool::new(self.name(settings.dotted_names), self.description, input)
            .with_annotations(ToolAnnotations::new().read_only(true).open_world(false));
        // An output schema obliges every reply to have the report.
        if settings.detail == Detail::Full { tool.with_raw_output_schema(object((self.report_schema)())) } else { tool }
    }

    pub(super) fn call(&self, settings: &Settings, mut given: JsonObject) -> Result<CallToolResult> {
        let Shape { detail, page } = arguments::take_shape(&mut given)?;
        arguments::gather_seeds(&mut given, &(self.request_schema)())?;
        let mut call = Call { settings, detail: detail.unwrap_or(Detail::Compact).max(settings.detail), index: None };
        // A caller who set the first limit asked for that much.
        let is_open = self.limits.first().is_none_or(|(name, _)| !arguments::is_set(&given, name));
        let is_short = call.detail == Detail::Compact && is_open && self.brevity != Brevity::AsAsked;
        let max_bytes = settings.max_result_bytes.min(if is_short { COMPACT_BYTES } else { usize::MAX });
        let mut answer = self.answer(&mut call, &given)?;
        let may_lower = is_open && (call.detail == Detail::Full || self.brevity != Brevity::Paged);
        if may_lower && !self.limits.is_empty() && !answer.fits(max_bytes) {
            answer = match self.fitted(&mut call, &given, max_bytes)? {
                Some(fitted) => fitted,
                None if call.detail == Detail::Full => self.lowered(&mut call, &given, 0.0)?,
                None => answer,
            };
        }
        match (call.detail, page) {
            (Detail::Compact, _) => {
                let page_bytes = if answer.fits(max_bytes) { usize::MAX } else { max_bytes };
                answer.text = pages::page(&answer.text, page.unwrap_or(1), page_bytes)?;
            }
            (Detail::Full, None | Some(1)) => {}
            (Detail::Full, _) => {
                return Err(Error::new(ErrorKind::Usage, "a full reply has no pages; set its limits instead"));
            }
        }
        Ok(answer.result())
    }

    /// The answer under the highest limits at which it fits.
    fn fitted(&self, call: &mut Call<'_>, given: &JsonObject, max_bytes: usize) -> Result<Option<Answer>> {
        let most = self.limits[0].1;
        let (mut low, mut high, mut best) = (0, most + 1, None);
        while high - low > 1 {
            let middle = u32::midpoint(low, high);
            let answer = self.lowered(call, given, f64::from(middle) / f64::from(most))?;
            if answer.fits(max_bytes) {
                (low, best) = (middle, Some(answer));
            } else {
                high = middle;
            }
        }
        Ok(best)
    }

    /// With each limit that the caller left open at `share` of its value. The query records what they cut.
    fn lowered(&self, call: &mut Call<'_>, given: &JsonObject, share: f64) -> Result<Answer> {
        let (mut lowered, mut values) = (given.clone(), Vec::new());
        for (name, most) in self.limits.iter().filter(|(name, _)| !arguments::is_set(given, name)) {
            let value = ((f64::from(*most) * share).round() as u32).max(1);
            arguments::set(&mut lowered, name, value);
            values.push(format!("{name} {value}"));
        }
        let mut answer = self.answer(call, &lowered)?;
        answer.text += &format!("\n\nCut to fit, with {}. Set {} to get more.", values.join(" and "), self.limits[0].0);
        Ok(answer)
    }

    fn answer(&self, call: &mut Call<'_>, arguments: &JsonObject) -> Result<Answer> {
        let (report, text) = (self.query)(call, arguments)?;
        if call.detail == Detail::Full {
            return Ok(Answer { text, report: Some(report) });
        }
        let warnings = report["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let warnings = warnings.map(escape::terminal).filter(|warning| !text.contains(warning));
        Ok(Answer {
            text: warnings.map(|warning| format!("warning: {warning}\n")).collect::<String>() + &text,
            report: None,
        })
    }
}
