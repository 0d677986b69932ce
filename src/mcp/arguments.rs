//! A tool's arguments: the query's request, with seeds in any form, and the shape of the reply.

use rmcp::model::JsonObject;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Detail;
use crate::config::jsonc;
use crate::{Error, ErrorKind, Result};

/// The arguments that are about the reply, and not the query.
#[derive(Deserialize)]
pub(super) struct Shape {
    pub detail: Option<Detail>,
    pub page: Option<usize>,
}

pub(super) fn take_shape(arguments: &mut JsonObject) -> Result<Shape> {
    // Some clients write every argument that they do not use as null.
    arguments.retain(|_, value| !value.is_null());
    read(&["detail", "page"].into_iter().filter_map(|key| arguments.shift_remove_entry(key)).collect())
}

/// Moves the seeds, under whichever keys they came, to those that the request has.
pub(super) fn gather_seeds(arguments: &mut JsonObject, request_schema: &Value) -> Result<()> {
    let has = |key: &&str| request_schema["properties"].get(*key).is_some();
    let Some(key) = ["moreSeeds", "seeds", "target"].into_iter().find(has) else { return Ok(()) };
    let mut seeds = Vec::new();
    for given in ["seed", "seeds", key].into_iter().filter_map(|key| arguments.shift_remove(key)) {
        match given {
            Value::Array(several) => seeds.extend(several),
            one => seeds.push(one),
        }
    }
    let first = (key != "seeds" && !seeds.is_empty()).then(|| seeds.remove(0));
    if key == "target" {
        arguments.extend(first.map(|first| (key.to_owned(), first)));
        return if seeds.is_empty() { Ok(()) } else { Err(Error::new(ErrorKind::Usage, "give one target at a time")) };
    }
    arguments.extend(first.map(|first| ("seed".to_owned(), first)));
    arguments.insert(key.to_owned(), seeds.into());
    Ok(())
}

pub(super) fn read<Request: DeserializeOwned>(arguments: &JsonObject) -> Result<Request> {
    let mut arguments = arguments.clone();
    for (key, value) in &mut arguments {
        match (key.as_str(), value) {
            ("seed" | "to", seed) => spell_out(seed),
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
