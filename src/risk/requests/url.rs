//! The path of a request or a route, by its segments.

/// Stands for a part that the text does not show.
pub(super) const HOLE: char = '\u{fffc}';
/// The same, where the part is a parameter that is named like a path.
pub(super) const OPEN_PATH: char = '\u{fffd}';

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Segment {
    pub start: String,
    /// What follows its last variable. Absent if it has none.
    pub end: Option<String>,
}

impl Segment {
    fn new(text: &str) -> Self {
        let is_placeholder = |at: usize| ["%s", "%d", "%v", "%("].iter().any(|it| text[at..].starts_with(it));
        let is_variable = |&(at, letter): &(usize, char)| {
            matches!(letter, HOLE | OPEN_PATH | '{') || (letter == ':' && at == 0) || is_placeholder(at)
        };
        let Some((first, _)) = text.char_indices().find(is_variable) else {
            return Self { start: text.to_owned(), end: None };
        };
        let end = text.rsplit_once([HOLE, OPEN_PATH, '}']).map_or("", |it| it.1);
        Self { start: text[..first].to_owned(), end: Some(end.to_owned()) }
    }

    /// How much of it is constant.
    pub(super) fn known_bytes(&self) -> usize {
        self.start.len() + self.end.as_ref().map_or(0, String::len)
    }
}

pub(super) fn segments(path: &str) -> Vec<Segment> {
    path.split('/').filter(|it| !matches!(*it, "" | "." | "..")).map(Segment::new).collect()
}

/// What a URL shows of where it leads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Start {
    /// To the page's own host or a local one, with all of its path.
    Whole,
    /// Something that is not known comes before the path.
    Based,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Url {
    pub start: Start,
    pub segments: Vec<Segment>,
}

/// The host and the path of an absolute URL.
pub(super) fn split_origin(text: &str) -> Option<(&str, &str)> {
    let (_, rest) = text.split_once("://").filter(|(scheme, _)| !scheme.contains('/'))?;
    Some(rest.split_at(rest.find('/').unwrap_or(rest.len())))
}

/// A name without a dot is that of a container or a service.
pub(super) fn is_foreign(text: &str) -> bool {
    let is_local =
        |host: &str| !host.contains('.') || ["localhost", "127.", "0.0.0.0"].iter().any(|it| host.starts_with(it));
    split_origin(text).is_some_and(|(host, _)| !is_local(host))
}

impl Url {
    /// Nothing for one that leads to someone else's host. `is_whole` says that the client adds no base.
    pub(super) fn new(text: &str, is_whole: bool) -> Option<Self> {
        let text = text.split(['?', '#']).next().filter(|it| !is_foreign(it) && !it.contains([' ', '\n']))?;
        let (start, path) = match split_origin(text) {
            Some((host, path)) => (if host.starts_with([HOLE, OPEN_PATH]) { Start::Based } else { Start::Whole }, path),
            None if is_whole && text.starts_with('/') => (Start::Whole, text),
            None => (Start::Based, text.trim_start_matches([HOLE, OPEN_PATH])),
        };
        Some(Self { start, segments: segments(path) })
    }

    /// With `{}` for each part that is not known.
    pub(super) fn path(&self) -> String {
        let written = self.segments.iter().map(|Segment { start, end }| match end {
            Some(end) => format!("/{start}{{}}{end}"),
            None => format!("/{start}"),
        });
        written.collect()
    }
}
