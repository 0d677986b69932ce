//! A tool's input schema. A client puts all of them before its model in every turn, so they are kept short.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

/// These are accepted, and left to the manual.
const UNLISTED: &[&str] = &[
    "explain",
    "includeExplain",
    "indexSignature",
    "maxPathsPerImpacted",
    "moreSeeds",
    "policy",
    "repoId",
    "requireComplete",
    "snippetMaxBytes",
    "strictness",
    "maxCandidates",
    "maxWorkUnits",
    "maxWallClockMs",
];

/// The request's own, with no `$ref`, which some clients do not follow.
pub(super) fn of_request<Request: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().for_deserialize().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<Request>().to_value()
}

/// The request's arguments, and those that the server adds to them.
pub(super) fn listed(request: &Value) -> Value {
    let mut schema = shortened(request, 0);
    let seed = json!({ "anyOf": [{ "type": "string" }, { "type": "object" }] });
    let has = |key: &str| request["properties"].get(key).is_some();
    if has("seed") || has("seeds") {
        schema["properties"]["seed"] = seed.clone();
        schema["properties"]["seed"]["description"] = "`Store.save`, a `file:line`, a file, a folder or an id.".into();
        schema["properties"]["seeds"] = json!({ "type": "array", "items": seed });
    }
    if has("to") {
        schema["properties"]["to"] = json!({ "type": "string", "description": "For `path`, where the chains end." });
    }
    if has("target") {
        schema["properties"]["seed"] = json!({ "type": "string", "description": "The same as `target`." });
        schema.as_object_mut().and_then(|schema| schema.shift_remove("required"));
    }
    if !has("offset") {
        schema["properties"]["page"] = json!({ "type": "integer" });
    }
    schema["properties"]["detail"] = json!({ "type": "string", "enum": ["compact", "full"] });
    schema
}

/// Keeps types and choices, and the descriptions of the arguments themselves.
fn shortened(schema: &Value, depth: usize) -> Value {
    let mut short = Map::new();
    let choices = schema["oneOf"].as_array().or(schema["anyOf"].as_array()).map(Vec::as_slice).unwrap_or_default();
    let words: Vec<Value> = choices.iter().filter_map(|choice| choice.get("const").cloned()).collect();
    let kind = schema["type"].as_array().and_then(|kinds| kinds.first()).or(schema.get("type"));
    match choices {
        _ if !words.is_empty() => {
            short.extend([("type".to_owned(), json!("string")), ("enum".to_owned(), words.into())])
        }
        // The other choice is null.
        [first, ..] => short.extend(shortened(first, depth + 1).as_object().cloned().unwrap_or_default()),
        [] => short.extend(kind.map(|kind| ("type".to_owned(), kind.clone()))),
    }
    short.extend(schema.get("items").map(|items| ("items".to_owned(), shortened(items, depth + 1))));
    if let Some(properties) = schema["properties"].as_object() {
        let listed = properties.iter().filter(|(key, _)| !UNLISTED.contains(&key.as_str()));
        short
            .insert("properties".to_owned(), listed.map(|(key, it)| (key.clone(), shortened(it, depth + 1))).collect());
    }
    for key in ["enum", "required", "maximum"].into_iter().chain((depth == 1).then_some("description")) {
        short.extend(schema.get(key).map(|value| (key.to_owned(), value.clone())));
    }
    short.into()
}
