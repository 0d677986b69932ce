//! Rules for the calls that send an HTTP request.

use super::*;

/// A call that sends an HTTP request, and so depends on the route that serves it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct RequestRule {
    /// Unique among all rules.
    pub id: String,
    /// The languages that it applies to; all, when absent.
    #[serde(default)]
    pub languages: Many<String>,
    /// The names of the callees that it matches.
    pub call: Many<Pattern>,
    /// Where the URL is. The first place that holds one counts.
    pub url: Many<Place>,
    /// Where the HTTP method is. A call there stands for the method that it is named after.
    #[serde(default)]
    pub method_at: Many<Place>,
    /// The HTTP method where none is given. When absent, the one that the callee is named after, or any.
    #[serde(default)]
    pub method: Option<String>,
    /// Where the base URL is, in the call that made the client.
    #[serde(default)]
    pub base: Many<Place>,
    /// Whether the client never puts a base before the URL.
    #[serde(default)]
    pub whole_url: bool,
}
