//! The tests that name a source file or a folder in a string, to run it as a program or to read it.

use super::suite::Suite;
use crate::Result;
use crate::graph::NodeId;

/// Text before a string that makes it an import, which the graph already has.
const IMPORTS: &[&str] = &["from ", "import ", "require(", "import(", "mock("];

/// The strings of test code that may be paths.
#[derive(Default)]
pub(super) struct NamedPaths(rustc_hash::FxHashMap<String, Vec<NodeId>>);

pub(super) fn is_import(before: &str) -> bool {
    IMPORTS.iter().any(|it| before.ends_with(it))
}

impl NamedPaths {
    pub(super) fn find(suite: &Suite<'_>) -> Result<Self> {
        let (network, mut found) = (suite.network, Self::default());
        for file in network.graph.file_ids().filter(|&file| suite.is_test_code(file)) {
            let Some(source) = network.sources.get(&network.graph, file)? else { continue };
            // Go lists its imports in brackets, and is compiled before it runs.
            let is_go = network.graph.path(file)?.ends_with(".go");
            let strings = source.strings().filter(|(_, before, _)| !is_import(before));
            let strings = strings.filter(|(_, before, text)| !is_go || before.contains('(') || text.starts_with('.'));
            let words = strings.flat_map(|(line, _, text)| text.split(' ').map(move |word| (line, tail(word))));
            let (lines, paths): (Vec<u32>, Vec<&str>) = words.filter(|(_, path)| path.contains(['/', '.'])).unzip();
            for (path, chunk) in paths.into_iter().zip(network.innermost_at(file, &lines)?) {
                found.0.entry(path.to_owned()).or_default().extend(chunk);
            }
        }
        Ok(found)
    }

    fn ending(&self, path: &str) -> impl Iterator<Item = NodeId> {
        let ends = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]).chain([path]);
        ends.filter_map(|end| self.0.get(end)).flatten().copied()
    }

    /// The chunks that spell out the end of the file's path.
    pub(super) fn naming_file(&self, path: &str) -> impl Iterator<Item = NodeId> {
        self.ending(path)
    }

    /// The chunks that spell out two or more parts of a folder above it.
    pub(super) fn naming_folder_above(&self, path: &str) -> impl Iterator<Item = NodeId> {
        path.match_indices('/').flat_map(move |(slash, _)| self.ending(&path[..slash]))
    }
}

/// What follows the last placeholder, without the way to it. A route starts with a slash, and is left so.
fn tail(text: &str) -> &str {
    let computed =
        text.rsplit_once('}').or_else(|| text.rsplit_once("%s")).map(|(_, rest)| rest.trim_start_matches('/'));
    computed.unwrap_or(text).trim_start_matches("./").trim_start_matches("../").trim_end_matches('/')
}
