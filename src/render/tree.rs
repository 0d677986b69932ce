//! Draws paths that share their beginnings as one tree.

use rustc_hash::FxHashMap;

use super::style::{CAUTION, FAINT, PLACE, STRONG, paint};
use crate::{ChunkKind, Direction, EdgeType, Hop, Place, Resolution};

/// An excerpt is cut to this many characters, so that it seldom wraps.
const EXCERPT_WIDTH: usize = 100;

#[derive(Default)]
pub(super) struct Forest<'a> {
    /// Each chunk that a path starts from, with its first branches.
    roots: Vec<(&'a Place, Vec<usize>)>,
    branches: Vec<Branch<'a>>,
    root_of: FxHashMap<&'a str, usize>,
    branch_of: FxHashMap<(Stem, Direction, &'a str), usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stem {
    Root(usize),
    Branch(usize),
}

struct Branch<'a> {
    hop: &'a Hop,
    direction: Direction,
    children: Vec<usize>,
}

impl<'a> Forest<'a> {
    /// Branches keep the order in which they were added.
    pub(super) fn add(&mut self, hops: &'a [Hop], direction: Direction) {
        let Some(first) = hops.first() else { return };
        let mut stem = Stem::Root(*self.root_of.entry(&first.from.symbol_id).or_insert_with(|| {
            self.roots.push((&first.from, Vec::new()));
            self.roots.len() - 1
        }));
        for hop in hops {
            stem = Stem::Branch(*self.branch_of.entry((stem, direction, &hop.to.symbol_id)).or_insert_with(|| {
                let branch = self.branches.len();
                self.branches.push(Branch { hop, direction, children: Vec::new() });
                match stem {
                    Stem::Root(root) => self.roots[root].1.push(branch),
                    Stem::Branch(parent) => self.branches[parent].children.push(branch),
                }
                branch
            }));
        }
    }

    /// Each tree follows an empty line. Only direct calls and usages are quoted, which keeps the shape in sight.
    pub(super) fn lines(&self) -> Vec<String> {
        let mut roots: Vec<_> = self.roots.iter().collect();
        roots.sort_by_key(|(place, _)| (&place.file_rel_path, place.lines.start));
        let mut lines = Vec::new();
        for (place, children) in roots {
            lines.extend([String::new(), heading(place)]);
            self.draw(children, "", &mut lines);
        }
        lines
    }

    fn draw(&self, siblings: &[usize], indent: &str, lines: &mut Vec<String>) {
        for (position, &branch) in siblings.iter().enumerate() {
            let Branch { hop, direction, children } = &self.branches[branch];
            let (joint, rail) = if position + 1 == siblings.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            lines.push(paint(FAINT, format!("{indent}{joint}")) + &hop_line(hop, *direction));
            let excerpt = hop.edge.evidence.as_ref().and_then(|site| site.excerpt.as_deref());
            if let Some(excerpt) = excerpt
                .filter(|_| indent.is_empty() && !matches!(hop.edge.edge_type, EdgeType::Import | EdgeType::Export))
            {
                let below = if children.is_empty() { "   " } else { "│  " };
                lines.push(paint(FAINT, format!("{rail}{below}{}", shortened(excerpt))));
            }
            self.draw(children, &format!("{indent}{rail}"), lines);
        }
    }
}

pub(super) fn shortened(text: &str) -> String {
    match text.char_indices().nth(EXCERPT_WIDTH) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub(super) fn location(place: &Place) -> String {
    format!("{}:{}", place.file_rel_path, place.lines.start)
}

pub(super) fn heading(place: &Place) -> String {
    match place.chunk_kind {
        kind if kind != ChunkKind::Key && place.chunk_uid.is_none() => {
            format!("{}  (removed)", paint(STRONG, &place.symbol_id))
        }
        ChunkKind::Module => paint(STRONG, place.label()),
        _ => format!("{}  {}", paint(STRONG, place.label()), paint(PLACE, location(place))),
    }
}

/// `called by save  src/db.py:12`: the far end of a hop, and the place of its evidence.
pub(super) fn hop_line(hop: &Hop, direction: Direction) -> String {
    let (edge, to) = (&hop.edge, &hop.to);
    let site = edge.evidence.as_ref().map(|site| format!("{}:{}", site.file, site.line));
    let is_site_there =
        direction == Direction::Downstream && edge.evidence.as_ref().is_some_and(|site| site.file == to.file_rel_path);
    let (place, elsewhere) = if is_site_there { (site, None) } else { (Some(location(to)), site) };
    let mut line = paint(FAINT, edge.verb(direction));
    if to.chunk_kind != ChunkKind::Module {
        line += &format!(" {} ", paint(STRONG, to.symbol()));
    }
    line += &format!(" {}", paint(PLACE, place.unwrap_or_default()));
    let mut remarks = Vec::from_iter(elsewhere.map(|site| format!("at {site}")));
    remarks.extend(edge.reason.clone());
    remarks.extend(edge.evidence.as_ref().and_then(|site| site.request.clone()));
    remarks.extend((edge.occurrences > 1).then(|| format!("{} times", edge.occurrences)));
    if !remarks.is_empty() {
        line += &paint(FAINT, format!("  ({})", remarks.join(", ")));
    }
    if edge.resolution.status != Resolution::Resolved {
        line += &paint(CAUTION, format!("  {}", edge.resolution.status));
    }
    line
}
