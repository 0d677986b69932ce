//! The operations of an OpenAPI or Swagger file, for frameworks that take their routes from one.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Debug, PartialEq)]
pub(super) struct Operation {
    pub method: &'static str,
    pub path: String,
    /// The `operationId`, after its controller and a dot if it has one.
    pub handler: Option<String>,
    /// The names of the security schemes that it asks for.
    pub security: Vec<String>,
}

#[derive(Debug, Default)]
pub(super) struct Api {
    pub base_path: String,
    pub operations: Vec<Operation>,
    /// The paths whose operations are not written as they must be.
    pub malformed: Vec<String>,
}

type Security = Vec<BTreeMap<String, serde::de::IgnoredAny>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    base_path: Option<String>,
    servers: Vec<Server>,
    security: Security,
    paths: BTreeMap<String, PathEntry>,
}

/// Beside its paths a file may have extensions of any form, and a path with nothing under it.
#[derive(Deserialize)]
#[serde(untagged)]
enum PathEntry {
    Item(Option<Box<PathItem>>),
    Other(serde::de::IgnoredAny),
}

#[derive(Deserialize)]
struct Server {
    url: String,
}

#[derive(Deserialize)]
struct PathItem {
    get: Option<Declared>,
    post: Option<Declared>,
    put: Option<Declared>,
    patch: Option<Declared>,
    delete: Option<Declared>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Declared {
    operation_id: Option<String>,
    #[serde(rename = "x-openapi-router-controller", alias = "x-swagger-router-controller")]
    controller: Option<String>,
    security: Option<Security>,
}

/// The error says why the file is no such description.
pub(super) fn read_api(path: &str, text: &str) -> Result<Api, String> {
    let document: Document = match path.ends_with(".json") {
        true => serde_json::from_str(text).map_err(|error| error.to_string())?,
        false => serde_norway::from_str(text).map_err(|error| error.to_string())?,
    };
    if document.paths.is_empty() {
        return Err("it has no paths".to_owned());
    }
    let of_server = |url: &str| match url.split_once("://") {
        Some((_, rest)) => rest.find('/').map_or("", |start| &rest[start..]).to_owned(),
        None => url.to_owned(),
    };
    let base_path = document.base_path.or_else(|| document.servers.first().map(|it| of_server(&it.url)));
    let (mut operations, mut malformed) = (Vec::new(), Vec::new());
    for (path, entry) in document.paths {
        malformed.extend((matches!(entry, PathEntry::Other(_)) && path.starts_with('/')).then(|| path.clone()));
        let PathEntry::Item(Some(item)) = entry else { continue };
        let PathItem { get, post, put, patch, delete } = *item;
        for (method, declared) in [("GET", get), ("POST", post), ("PUT", put), ("PATCH", patch), ("DELETE", delete)] {
            let Some(Declared { operation_id, controller, security }) = declared else { continue };
            let handler = operation_id.map(|id| controller.map_or(id.clone(), |it| format!("{it}.{id}")));
            let schemes = security.as_ref().unwrap_or(&document.security).iter().flat_map(BTreeMap::keys);
            operations.push(Operation { method, path: path.clone(), handler, security: schemes.cloned().collect() });
        }
    }
    Ok(Api { base_path: base_path.unwrap_or_default(), operations, malformed })
}
