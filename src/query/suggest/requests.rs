//! Which tests ask for an entry point by its path or its name, with no call that the graph could show.

use rustc_hash::{FxHashMap, FxHashSet};

use super::suite::Suite;
use crate::graph::NodeId;
use crate::{EntryKind, EntryPoint, Result};

/// Functions that make a URL from a route's name.
const URL_BUILDERS: &[&str] = &["reverse(", "reverse_lazy(", "url_for(", "url_path_for("];
/// Text by which a test sends a request to its own application.
#[rustfmt::skip]
const CLIENTS: &[&str] = &[
    "client.get(", "client.post(", "client.put(", "client.patch(", "client.delete(", "client.request(", "test_client(",
    "TestClient(", "request(app", "supertest", ".inject(", "ServeHTTP(", "httptest.NewServer(", "mockMvc.", "mvc.perform(",
    "TestRestTemplate", "WebTestClient", "RestAssured", "TestRequest::", ".oneshot(",
];
const RUNS_COMMAND: &str = "call_command(";

/// What the test files say, by chunk.
#[derive(Default)]
pub(super) struct Requests {
    /// The segments of each string that looks like a path.
    paths: FxHashMap<Vec<String>, Vec<NodeId>>,
    /// Strings of one word, without a namespace.
    names: FxHashMap<String, Vec<NodeId>>,
    /// Those that compute a route's name, and so may ask for any route.
    computed: Vec<NodeId>,
    clients: Vec<NodeId>,
    pub commands: FxHashMap<String, Vec<NodeId>>,
}

impl Requests {
    pub(super) fn find(suite: &Suite<'_>) -> Result<Self> {
        let (network, mut found) = (suite.network, Self::default());
        for file in network.graph.file_ids().filter(|&file| suite.is_test_code(file)) {
            let Some(source) = network.sources.get(&network.graph, file)? else { continue };
            let all_lines = Vec::from_iter(1..=source.text().lines().count() as u32);
            let chunks = network.innermost_at(file, &all_lines)?;
            for (line, before, text) in source.strings() {
                let chunk = chunks[line as usize - 1];
                if before.ends_with(RUNS_COMMAND) {
                    found.commands.entry(text.to_owned()).or_default().extend(chunk);
                }
                match segments(text, before.trim_end().ends_with('+')) {
                    _ if super::paths::is_import(before) => {}
                    Some(path) => found.paths.entry(path).or_default().extend(chunk),
                    None if text.contains(' ') => {}
                    None => found.names.entry(last_name(text).to_owned()).or_default().extend(chunk),
                }
            }
            let lines = Vec::from_iter(source.text().lines());
            for ((at, line), &chunk) in lines.iter().enumerate().zip(&chunks) {
                let mut arguments = URL_BUILDERS.iter().flat_map(|builder| line.split(builder).skip(1));
                let next = lines.get(at + 1).map_or("", |line| line.trim_start());
                if arguments.any(|it| !is_plain_string(if it.is_empty() { next } else { it })) {
                    found.computed.extend(chunk);
                }
                if CLIENTS.iter().any(|sign| line.contains(sign)) {
                    found.clients.extend(chunk);
                }
            }
        }
        Ok(found)
    }

    /// The chunks that spell out its path or its name.
    pub(super) fn naming(&self, entry: &EntryPoint) -> FxHashSet<NodeId> {
        let by_name = entry.name.iter().filter_map(|name| self.names.get(last_name(name)));
        let route = entry.path.as_deref().and_then(|path| segments(path, false));
        let by_path = self.paths.iter().filter(|(path, _)| route.as_ref().is_some_and(|route| may_serve(route, path)));
        by_name.chain(by_path.map(|(_, chunks)| chunks)).flatten().copied().collect()
    }

    /// The chunks that send any request.
    pub(super) fn senders(&self) -> impl Iterator<Item = NodeId> {
        self.computed.iter().chain(&self.clients).copied()
    }

    /// The chunks that may ask for it in a way that cannot be read.
    pub(super) fn guessing(&self, entry: &EntryPoint, is_named: bool) -> impl Iterator<Item = NodeId> {
        let is_served = matches!(entry.kind, EntryKind::Http | EntryKind::Rpc);
        let clients = self.clients.iter().filter(move |_| !is_named);
        self.computed.iter().chain(clients).copied().filter(move |_| is_served)
    }
}

fn last_name(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

/// Whether the arguments start with a whole string. A call with none, such as a list's `reverse()`, counts as one.
fn is_plain_string(arguments: &str) -> bool {
    let mut parts = arguments.splitn(3, ['"', '\'']);
    arguments.starts_with(')')
        || (parts.next() == Some("")
            && parts.nth(1).is_some_and(|rest| rest.is_empty() || rest.starts_with([',', ')'])))
}

/// A segment that is computed is empty. One that stands for a computed start is `..`.
fn segments(text: &str, is_appended: bool) -> Option<Vec<String>> {
    let is_computed = |part: &str| part.contains(['{', '$', '%', '*']) || part.starts_with([':', '<']);
    let text = text.split_once("://").map_or(text, |(_, rest)| rest.find('/').map_or("", |slash| &rest[slash..]));
    let (start, rest) = text.split(['?', '#']).next()?.split_once('/')?;
    if !(start.is_empty() || is_computed(start) || start == "api") || start.contains(' ') {
        return None;
    }
    let prefix = if start == "api" { Some(start) } else { (is_appended || !start.is_empty()).then_some("..") };
    let parts = rest.split('/').filter(|part| !part.is_empty()).map(|part| if is_computed(part) { "" } else { part });
    Some(prefix.into_iter().chain(parts).map(str::to_owned).collect())
}

/// A test may leave out the prefix under which a router is mounted, or add the rest of a path to a string.
fn may_serve(route: &[String], path: &[String]) -> bool {
    let is_suffix = path.first().is_some_and(|first| first == "..");
    let path = &path[usize::from(is_suffix)..];
    let fits = |route: &[String], path: &[String]| {
        let pairs = || route.iter().zip(path);
        pairs().all(|(one, other)| one == other || one.is_empty() || other.is_empty())
            && pairs().any(|(one, other)| one == other && !one.is_empty())
    };
    let Some(spare) = route.len().checked_sub(path.len()) else {
        return route.len() > 1 && fits(route, &path[path.len() - route.len()..]);
    };
    let has_only_parameters = |part: &[String]| part.iter().all(String::is_empty);
    (spare == 0 && !is_suffix && has_only_parameters(route))
        || (0..=spare).any(|start| fits(&route[start..], path) && has_only_parameters(&route[start + path.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_asks_for_the_routes_that_it_may_be_part_of() {
        let asks =
            |route, text| segments(text, false).is_some_and(|path| may_serve(&segments(route, false).unwrap(), &path));
        for text in
            ["/api/items/3?x=1", "{base}/items/{key}", "/api/items/", "http://test/api/items/%s", "/items/3", "/items"]
        {
            assert!(asks("/api/items/{key}", text), "{text}");
        }
        for text in ["/api/users/3", "/", "application/json", "{a}/{b}", "/api/items/3/tags"] {
            assert!(!asks("/api/items/{key}", text), "{text}");
        }
        assert!(asks("/", "/") && !asks("/", "/a"));
    }
}
