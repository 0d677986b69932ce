//! The whole graph's files and chunks, with who owns what.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::{ChunkKind, Edge, File, Graph, Import, MarkKind, Node, NodeId, SiteId, SiteKind};
use crate::query::conventions::{CONVENTIONS, LanguageConventions, split_path};
use crate::query::network::Network;
use crate::query::sources::SourceText;
use crate::{Result, vendored};

/// The lines in which a generated file says that it is one.
const HEAD_LINES: u32 = 10;

pub(super) struct Code<'a> {
    pub graph: &'a Graph,
    pub files: Vec<CodeFile<'a>>,
    /// The chunks that their own file exports.
    pub exported: FxHashSet<NodeId>,
    nodes: Vec<Node>,
    names: Vec<&'a str>,
    owners: Vec<NodeId>,
    members: Vec<Vec<NodeId>>,
    imports: Vec<Import>,
    marks: FxHashMap<(NodeId, MarkKind), Vec<&'a str>>,
}

pub(super) struct CodeFile<'a> {
    pub row: File,
    pub path: &'a str,
    pub top: NodeId,
    pub language: &'static LanguageConventions,
    pub source: Option<Rc<SourceText>>,
    /// All of it counts as used: a test, a template, or code that is not written here.
    pub is_kept: bool,
    /// An edge leads into it from another file.
    pub is_linked: bool,
    /// One leads into it from product code in another folder.
    pub is_linked_from_afar: bool,
}

impl CodeFile<'_> {
    pub(super) fn nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        (self.row.nodes.start..self.row.nodes.end).map(NodeId)
    }

    /// Its name up to the first dot or, for a file that stands for its folder, the folder's.
    pub(super) fn stem(&self) -> &str {
        let (folder, name) = split_path(self.path);
        let stem = name.split('.').next().unwrap_or(name);
        if matches!(stem, "index" | "__init__") && !folder.is_empty() { split_path(folder).1 } else { stem }
    }
}

pub(super) fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$')
}

pub(super) fn is_word(name: &str) -> bool {
    name.trim_start_matches('#').chars().all(is_in_word)
}

/// A comment that a tool reads, such as `//export`, has no space after its mark.
pub(super) fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    ["// ", "/// ", "//! ", "# ", "* "].iter().any(|mark| line.starts_with(mark))
        || (line.starts_with("/*") && !line.trim_end().trim_end_matches("*/").contains("*/"))
}

fn is_foreign(path: &str, source: &SourceText) -> bool {
    let head = source.lines(1, HEAD_LINES).to_lowercase();
    CONVENTIONS.generated_marks.iter().any(|mark| head.contains(mark))
        || vendored::is_in_vendor_folder(path)
        || vendored::is_vendored_script(path, source.text())
}

impl<'a> Code<'a> {
    pub(super) fn read(network: &'a Network<'_>) -> Result<Self> {
        let graph = &network.graph;
        let nodes = graph.node_ids().map(|id| graph.node(id)).collect::<Result<Vec<_>>>()?;
        let names = nodes.iter().map(|node| graph.name(node.name)).collect::<Result<Vec<_>>>()?;
        let (mut files, mut exported) = (Vec::new(), FxHashSet::default());
        for id in graph.file_ids() {
            let (row, path, source) = (graph.file(id)?, graph.path(id)?, network.sources.get(graph, id)?);
            let language = CONVENTIONS.of(graph.name(row.language_id)?);
            let mut users = FxHashSet::default();
            for node in graph.nodes_in(id)? {
                for edge in graph.incoming(node)? {
                    let is_own = (row.nodes.start..row.nodes.end).contains(&edge.other.0);
                    users.extend((!is_own).then_some(graph.node(edge.other)?.file));
                    exported.extend((is_own && edge.kind == SiteKind::Export).then_some(node));
                }
            }
            let (is_linked, mut is_linked_from_afar) = (!users.is_empty(), false);
            for user in users {
                is_linked_from_afar |=
                    !graph.file(user)?.is_test && split_path(graph.path(user)?).0 != split_path(path).0;
            }
            let is_kept = row.is_test
                || language.is_none()
                || CONVENTIONS.kept_files.has(path)
                || source.as_ref().is_none_or(|source| is_foreign(path, source));
            let (top, language) = (NodeId(row.nodes.start), language.unwrap_or(&CONVENTIONS.none));
            files.push(CodeFile { row, path, top, language, source, is_kept, is_linked, is_linked_from_afar });
        }
        let mut marks = FxHashMap::<_, Vec<_>>::default();
        for mark in graph.marks()? {
            marks.entry((mark.node, mark.kind)).or_default().push(graph.text(mark.name)?);
        }
        let owners = owners(graph, &nodes, &names)?;
        let mut members = vec![Vec::new(); nodes.len()];
        for (id, &owner) in graph.node_ids().zip(&owners).filter(|&(id, &owner)| id != owner) {
            members[owner.0 as usize].extend((nodes[id.0 as usize].kind != ChunkKind::Field).then_some(id));
        }
        Ok(Self { graph, files, exported, nodes, names, owners, members, imports: graph.imports()?, marks })
    }

    /// Fields are not judged, since serializers and mappers use them unseen.
    pub(super) fn ids(&self) -> impl Iterator<Item = NodeId> {
        self.files.iter().flat_map(CodeFile::nodes)
    }

    pub(super) fn outgoing(&self, id: NodeId) -> Result<Vec<Edge>> {
        Ok(self.graph.outgoing(id)?.into_iter().filter(|edge| !edge.kind.is_field_access()).collect())
    }

    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }

    pub(super) fn name(&self, id: NodeId) -> &'a str {
        self.names[id.0 as usize]
    }

    pub(super) fn file_of(&self, id: NodeId) -> &CodeFile<'a> {
        &self.files[self.node(id).file.0 as usize]
    }

    /// The class, object or function that the chunk is part of, or else its top level.
    pub(super) fn owner(&self, id: NodeId) -> NodeId {
        self.owners[id.0 as usize]
    }

    pub(super) fn members(&self, id: NodeId) -> &[NodeId] {
        &self.members[id.0 as usize]
    }

    pub(super) fn is_module(&self, id: NodeId) -> bool {
        self.node(id).kind == ChunkKind::Module
    }

    pub(super) fn is_within(&self, mut id: NodeId, outer: NodeId) -> bool {
        while id != outer && !self.is_module(id) {
            id = self.owner(id);
        }
        id == outer
    }

    /// The top level also runs the decorators and the defaults on its members' lines.
    pub(super) fn is_outside_members(&self, file: &CodeFile<'_>, line: u32) -> bool {
        let named = self.members(file.top).iter().filter(|&&id| is_word(self.name(id)));
        !named.map(|&id| self.node(id)).any(|node| (node.start_line..=node.end_line).contains(&line))
    }

    pub(super) fn import_at(&self, site: SiteId) -> Option<&Import> {
        self.imports.binary_search_by_key(&site, |import| import.site).ok().map(|at| &self.imports[at])
    }

    pub(super) fn has_mark(&self, id: NodeId, kind: MarkKind) -> bool {
        self.marks.contains_key(&(id, kind))
    }

    /// The last name of each outside base that may call a subclass. It is empty where it is not known.
    pub(super) fn active_bases(&self, id: NodeId) -> impl Iterator<Item = &'a str> {
        let bases = self.marks.get(&(id, MarkKind::OutsideBase)).into_iter().flatten();
        let names = bases.map(|&base| base.trim_end_matches("[]").rsplit('.').next().unwrap_or(base));
        names.filter(|name| !CONVENTIONS.passive_bases.iter().any(|passive| passive == name))
    }

    /// Whether a decorator, annotation or attribute may hand the chunk to a framework.
    pub(super) fn is_decorated(&self, id: NodeId) -> bool {
        self.decorators(id).next().is_some()
    }

    /// The last names of those that may.
    pub(super) fn decorators(&self, id: NodeId) -> impl Iterator<Item = &str> {
        let (node, source) = (self.node(id), self.file_of(id).source.as_ref());
        let lines = source.map_or("", |source| source.lines(node.start_line, node.name_line)).lines();
        let code = lines.filter(|line| !is_comment(line));
        let decorators = code.flat_map(|line| line.split('@').skip(1).chain(line.split("#[").skip(1)));
        let names = decorators.filter_map(|rest| {
            let path = rest.split(|letter: char| !letter.is_alphanumeric() && !"_.:".contains(letter)).next();
            path?.rsplit(['.', ':']).next()
        });
        names.filter(|name| !name.is_empty() && !CONVENTIONS.inert_decorators.iter().any(|inert| inert == name))
    }
}

/// A method may stand apart from its type: in the same file, or in another of the folder.
fn owners(graph: &Graph, nodes: &[Node], names: &[&str]) -> Result<Vec<NodeId>> {
    let mut by_symbol = FxHashMap::default();
    for (id, node) in
        graph.node_ids().zip(nodes).filter(|(_, node)| !matches!(node.kind, ChunkKind::Method | ChunkKind::Field))
    {
        let (path, symbol) = (graph.path(node.file)?, graph.name(node.symbol)?);
        by_symbol.insert((path, symbol), id);
        if matches!(node.kind, ChunkKind::Class | ChunkKind::Type) {
            by_symbol.insert((split_path(path).0, symbol), id);
        }
    }
    let owner = |(node, name): (&Node, &&str)| {
        if graph.node(node.parent)?.kind != ChunkKind::Module {
            return Ok(node.parent);
        }
        let (path, symbol) = (graph.path(node.file)?, graph.name(node.symbol)?);
        let qualifier = symbol.rfind(&format!(".{name}")).map(|end| &symbol[..end]);
        let places = [Some(path), (node.kind == ChunkKind::Method).then(|| split_path(path).0)];
        let found = places.into_iter().find_map(|place| by_symbol.get(&(place?, qualifier?)));
        Ok(found.copied().unwrap_or(node.parent))
    };
    nodes.iter().zip(names).map(owner).collect()
}
