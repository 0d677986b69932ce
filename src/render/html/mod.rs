//! One self-contained page for any report that is a list of results with paths.
//!
//! The report travels as JSON, and the script puts it on the page only as text nodes.

use std::collections::BTreeMap;

use serde::Serialize;

use super::escape;

/// `viewer.js` describes the same shapes.
#[derive(Default, Serialize)]
pub(super) struct Page {
    pub title: &'static str,
    pub headline: String,
    /// What keeps the answer from being whole.
    pub caveats: Vec<String>,
    pub remarks: Vec<String>,
    /// The names of the filters, in the order of each item's `facets`.
    pub facets: &'static [&'static str],
    pub items: Vec<Item>,
    pub sources: Sources,
}

#[derive(Serialize)]
pub(super) struct Item {
    pub badge: String,
    /// A class of `viewer.css`.
    pub tone: &'static str,
    pub title: String,
    pub place: String,
    pub facts: Vec<String>,
    pub facets: Vec<String>,
    /// Best first, and never empty.
    pub paths: Vec<Path>,
}

#[derive(Serialize)]
pub(super) struct Path {
    pub label: String,
    /// What it leads with: each line's word, and the rest.
    pub lead: Vec<(&'static str, String)>,
    pub notes: Vec<String>,
    /// The boxes of the graph. Paths that start alike share them.
    pub nodes: Vec<Node>,
    pub steps: Vec<Step>,
}

#[derive(Serialize)]
pub(super) struct Node {
    pub id: String,
    pub label: String,
    pub place: String,
    /// The words on the edge that leads here.
    pub edge: &'static str,
}

#[derive(Serialize)]
pub(super) struct Step {
    pub message: String,
    pub file: String,
    pub line: u32,
    /// Whether it is shown only on request.
    pub folded: bool,
    /// The first and last line to show.
    pub window: [u32; 2],
    /// The first column to mark, and the one after the last. Without them the whole line is marked.
    pub columns: Option<[u32; 2]>,
}

/// Lines of source by file and number, each once however many steps show it.
#[derive(Default, Serialize)]
pub(super) struct Sources(BTreeMap<String, BTreeMap<u32, String>>);

impl Sources {
    /// The first text given for a line stays.
    pub(super) fn add(&mut self, file: &str, line: u32, text: &str) {
        self.0.entry(file.to_owned()).or_default().entry(line).or_insert_with(|| text.to_owned());
    }
}

impl Page {
    pub(super) fn render(&self) -> String {
        let json = serde_json::to_string(self).expect("a page is plain data");
        // Only a `<` can end a script element, and in JSON one is always inside a string.
        let data: String = json.replace('<', "\\u003c").chars().map(escape::one_for_one).collect();
        format!(
            include_str!("page.html"),
            title = self.title,
            style = include_str!("viewer.css"),
            script = include_str!("viewer.js"),
            data = data
        )
    }
}
