//! What every tool does: describe itself, read its request, and make its answer fit a client.

use std::sync::Arc;

use rmcp::model::{self, CallToolResult, ContentBlock, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Settings, arguments};
use crate::store::output_schema;
use crate::{Error, ErrorKind, Index, Result};

/// An argument that bounds a result's size, and the value from which it is lowered.
pub(super) type Limit = (&'static str, u32);

/// What a query is given. The index is opened when it is first asked for, so a bad call builds nothing.
pub(super) struct Call<'a> {
    pub settings: &'a Settings,
    index: Option<Index>,
}

impl Call<'_> {
    pub(super) fn index(&mut self) -> Result<&Index> {
        let index = self.index.take().map_or_else(|| self.settings.repo.open(self.settings.freshness), Ok)?;
        Ok(self.index.insert(index))
    }
}

type Query = dyn Fn(&mut Call<'_>, &JsonObject) -> Result<(Value, String)> + Send + Sync;

pub(super) struct Tool {
    dotted_name: &'static str,
    description: &'static str,
    limits: &'static [Limit],
    schemas: fn() -> [Value; 2],
    query: Box<Query>,
}

impl Tool {
    pub(super) fn new<Request: DeserializeOwned + JsonSchema + 'static, Report: Serialize + JsonSchema + 'static>(
        dotted_name: &'static str,
        description: &'static str,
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
        let schemas = || [arguments::schema::<Request>(), output_schema::<Report>()];
        Self { dotted_name, description, limits, schemas, query: Box::new(query) }
    }

    pub(super) fn name(&self, dotted: bool) -> String {
        if dotted { self.dotted_name.to_owned() } else { self.dotted_name.replace('.', "_") }
    }

    pub(super) fn listing(&self, dotted: bool) -> model::Tool {
        // The dialect is the protocol's default, and validators for an older one refuse to see it named.
        let [input, output] = (self.schemas)().map(|schema| {
            let mut schema = schema.as_object().cloned().unwrap_or_default();
            schema.shift_remove("$schema");
            Arc::new(schema)
        });
        model::Tool::new(self.name(dotted), self.description, input)
            .with_raw_output_schema(output)
            .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
    }

    /// A result that is too large is asked for again, with the highest limits at which it fits.
    pub(super) fn call(&self, settings: &Settings, given: &JsonObject) -> Result<CallToolResult> {
        let mut call = Call { settings, index: None };
        let fits = |result: &CallToolResult| {
            serde_json::to_vec(result).is_ok_and(|json| json.len() <= settings.max_result_bytes)
        };
        let whole = self.answer(&mut call, given, "")?;
        // A caller who set the first limit asked for that much, whatever its size.
        let Some(&(_, most)) = self.limits.first().filter(|(name, _)| !arguments::is_set(given, name)) else {
            return Ok(whole);
        };
        if fits(&whole) {
            return Ok(whole);
        }
        let (mut low, mut high, mut best) = (0, most + 1, None);
        while high - low > 1 {
            let middle = u32::midpoint(low, high);
            let result = self.lowered(&mut call, given, f64::from(middle) / f64::from(most))?;
            if fits(&result) {
                (low, best) = (middle, Some(result));
            } else {
                high = middle;
            }
        }
        best.map_or_else(|| self.lowered(&mut call, given, 0.0), Ok)
    }

    /// With each limit that the caller left open at `share` of its value. The query records what they cut.
    fn lowered(&self, call: &mut Call<'_>, given: &JsonObject, share: f64) -> Result<CallToolResult> {
        let (mut lowered, mut values) = (given.clone(), Vec::new());
        for (name, most) in self.limits.iter().filter(|(name, _)| !arguments::is_set(given, name)) {
            let value = ((f64::from(*most) * share).round() as u32).max(1);
            arguments::set(&mut lowered, name, value);
            values.push(format!("{name} {value}"));
        }
        let note = format!("\n\nCut to fit, with {}. Set {} to get more.", values.join(" and "), self.limits[0].0);
        self.answer(call, &lowered, &note)
    }

    fn answer(&self, call: &mut Call<'_>, arguments: &JsonObject, note: &str) -> Result<CallToolResult> {
        let (report, text) = (self.query)(call, arguments)?;
        let mut result = CallToolResult::success(vec![ContentBlock::text(text + note)]);
        result.structured_content = Some(report);
        Ok(result)
    }
}
