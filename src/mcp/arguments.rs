//! A tool's arguments: the query's request, except that a seed may also be a plain string.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RestrictFormats;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::config::jsonc;
use crate::{Error, ErrorKind, Result};

/// With no `$ref`, which some clients do not follow.
pub(super) fn schema<Request: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().for_deserialize().with(|settings| settings.inline_subschemas = true);
    let generator = settings.with_transform(RestrictFormats::default()).into_generator();
    let mut schema = generator.into_root_schema_for::<Request>().to_value();
    let typed = json!({ "type": "string", "description": "A name such as `Store.save`, a `file:line`, a file, a folder or any id." });
    for pointer in ["/properties/seed", "/properties/seeds/items", "/properties/moreSeeds/items"] {
        if let Some(seed) = schema.pointer_mut(pointer) {
            *seed = json!({ "anyOf": [typed, seed] });
        }
    }
    schema
}

pub(super) fn read<Request: DeserializeOwned>(arguments: &JsonObject) -> Result<Request> {
    let mut arguments = arguments.clone();
    // Some clients write every argument that they do not use as null.
    arguments.retain(|_, value| !value.is_null());
    for (key, value) in &mut arguments {
        match (key.as_str(), value) {
            ("seed", seed) => spell_out(seed),
            ("seeds" | "moreSeeds", Value::Array(seeds)) => seeds.iter_mut().for_each(spell_out),
            _ => {}
        }
    }
    // The config's reader names the key and its nearest spelling. Its line number means nothing here.
    jsonc::parse(&Value::Object(arguments).to_string())
        .map_err(|fault| Error::new(ErrorKind::Usage, fault.to_string().trim_start_matches("line 1: ")))
}

/// `name` is a key, or two joined by a dot.
pub(super) fn is_set(arguments: &JsonObject, name: &str) -> bool {
    let value = match name.split_once('.') {
        Some((outer, inner)) => arguments.get(outer).and_then(|outer| outer.get(inner)),
        None => arguments.get(name),
    };
    value.is_some_and(|value| !value.is_null())
}

/// The arguments must have passed [`read`], so that what lies before a dot is an object or absent.
pub(super) fn set(arguments: &mut JsonObject, name: &str, value: u32) {
    match name.split_once('.') {
        Some((outer, inner)) => arguments.entry(outer).or_insert(Value::Null)[inner] = value.into(),
        None => drop(arguments.insert(name.to_owned(), value.into())),
    }
}

fn spell_out(seed: &mut Value) {
    if seed.is_string() {
        *seed = json!({ "kind": "text", "text": seed });
    }
}
