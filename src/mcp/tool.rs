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

/// Each retry aims at this share of the budget.
const SHRINKING: f64 = 0.85;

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

    /// Lowers the limits that the caller left open until the result fits. The query then records what they cut.
    pub(super) fn call(&self, settings: &Settings, mut given: JsonObject) -> Result<CallToolResult> {
        let mut call = Call { settings, index: None };
        let is_open = |(name, _): &Limit| !arguments::is_set(&given, name);
        // A caller who set the first limit asked for that much, whatever its size.
        let mut open: Vec<Limit> = match self.limits.first() {
            Some(first) if is_open(first) => self.limits.iter().copied().filter(is_open).collect(),
            _ => Vec::new(),
        };
        let mut note = String::new();
        loop {
            let (report, text) = (self.query)(&mut call, &given)?;
            let mut result = CallToolResult::success(vec![ContentBlock::text(text + &note)]);
            result.structured_content = Some(report);
            let bytes = serde_json::to_vec(&result).map_or(0, |json| json.len());
            if bytes <= settings.max_result_bytes || open.iter().all(|&(_, value)| value == 1) {
                return Ok(result);
            }
            // The first answer had the query's own limits, so its size says nothing of what these give.
            let share = if note.is_empty() { 1.0 } else { SHRINKING * settings.max_result_bytes as f64 / bytes as f64 };
            for (name, value) in &mut open {
                *value = ((f64::from(*value) * share) as u32).max(1);
                arguments::set(&mut given, name, *value);
            }
            let lowered: Vec<_> = open.iter().map(|(name, value)| format!("{name} {value}")).collect();
            note = format!("\n\nCut to fit, with {}. Set {} to get more.", lowered.join(" and "), open[0].0);
        }
    }
}
