//! Spreads from the roots to all that they may use.
//!
//! A chunk is *live* when live code has a sure edge to it, and *wanted* when only a name or a convention points to it. A
//! wanted member is live once its owner is. Both only grow, so the order of work does not matter.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Result;
use crate::graph::{ChunkKind, Edge, EdgeType, ImportKind, MarkKind, NodeId, Resolution, SiteKind};
use crate::ir::FileId;
use crate::query::code::{Code, CodeFile, is_word};
use crate::query::mentions::{Mentions, NameId};

pub(super) struct Reach<'a> {
    pub code: &'a Code<'a>,
    pub mentions: &'a Mentions,
    /// For each file.
    pub in_library: &'a [bool],
    live: Vec<bool>,
    wanted: Vec<bool>,
    waiting: Vec<NodeId>,
    /// The top levels whose exports are all used.
    offered: FxHashSet<NodeId>,
    used_elsewhere: FxHashSet<NodeId>,
    /// The names that live code has, each with its file if there is only one.
    mentioned: FxHashMap<NameId, Option<FileId>>,
}

impl<'a> Reach<'a> {
    pub(super) fn new(code: &'a Code<'a>, mentions: &'a Mentions, in_library: &'a [bool]) -> Self {
        let [live, wanted] = [(); 2].map(|()| vec![false; code.graph.node_ids().len()]);
        let (waiting, offered, used_elsewhere, mentioned) = Default::default();
        Self { code, mentions, in_library, live, wanted, waiting, offered, used_elsewhere, mentioned }
    }

    pub(super) fn is_live(&self, id: NodeId) -> bool {
        self.live[id.0 as usize]
    }

    pub(super) fn is_used_elsewhere(&self, id: NodeId) -> bool {
        let file = self.mentions.name_of.get(&id).and_then(|name| self.mentioned.get(name));
        let is_linked = |edge: &Edge| self.code.node(edge.other).file != self.code.node(id).file;
        self.used_elsewhere.contains(&id)
            || file.is_some_and(|&file| file != Some(self.code.node(id).file))
            || self.code.graph.incoming(id).is_ok_and(|edges| edges.iter().any(is_linked))
    }

    pub(super) fn keep(&mut self, id: NodeId) {
        if !std::mem::replace(&mut self.live[id.0 as usize], true) {
            self.waiting.push(id);
        }
    }

    fn want(&mut self, id: NodeId) {
        self.wanted[id.0 as usize] = true;
        let owner = self.code.owner(id);
        if self.code.is_module(owner) || self.is_live(owner) {
            self.keep(id);
        }
    }

    /// Outside code has the chunk, and may use any member that it can see.
    pub(super) fn hand_out(&mut self, id: NodeId) {
        let code = self.code;
        self.keep(id);
        self.used_elsewhere.insert(id);
        let is_seen = |member: &&NodeId| {
            !code.has_mark(**member, MarkKind::Internal) && !code.name(**member).starts_with(['_', '#'])
        };
        code.members(id).iter().filter(is_seen).for_each(|&member| self.want(member));
    }

    /// Something runs the file. If nothing imports it either, what it exports on purpose is for that something.
    pub(super) fn start(&mut self, file: &CodeFile<'_>) -> Result<()> {
        self.keep(file.top);
        if file.language.has_explicit_exports && !file.is_linked { self.offer(file.top) } else { Ok(()) }
    }

    /// Hands out all that a module exports.
    pub(super) fn offer(&mut self, top: NodeId) -> Result<()> {
        let mut modules = vec![top];
        while let Some(top) = modules.pop() {
            if !self.offered.insert(top) {
                continue;
            }
            self.keep(top);
            for edge in self.code.graph.outgoing(top)? {
                let is_star = self.code.import_at(edge.site).is_some_and(|import| import.is_star);
                match edge.kind {
                    _ if edge.kind != SiteKind::Export && !is_star => {}
                    _ if self.code.is_module(edge.other) => modules.push(edge.other),
                    _ => self.hand_out(edge.other),
                }
            }
        }
        Ok(())
    }

    pub(super) fn mention(&mut self, name: NameId, file: Option<FileId>) {
        match self.mentioned.get_mut(&name) {
            Some(known) => *known = known.filter(|_| *known == file),
            None => {
                self.mentioned.insert(name, file);
                self.mentions.bearers[name].iter().for_each(|&bearer| self.want(bearer));
            }
        }
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        let code = self.code;
        while let Some(id) = self.waiting.pop() {
            self.keep(code.owner(id));
            self.keep(code.file_of(id).top);
            self.follow(id, None)?;
            let overrides = code.graph.incoming(id)?.into_iter().filter(|edge| edge.kind == SiteKind::Override);
            overrides.for_each(|edge| self.want(edge.other));
            self.want_redefinitions(id);
            let is_open = self.is_open(id)?;
            for &member in code.members(id) {
                let is_seen = is_open && !code.has_mark(member, MarkKind::Internal);
                if self.wanted[member.0 as usize] || is_seen || self.is_implied(member) {
                    self.keep(member);
                } else if code.node(member).kind == ChunkKind::Variable {
                    self.run_initializer(member)?;
                }
            }
            if code.is_module(id) && code.file_of(id).language.files_are_components {
                self.offer(id)?;
            }
        }
        Ok(())
    }

    /// Where a name can be defined twice, as under `if` and `else`, an edge may lead to only one of them.
    fn want_redefinitions(&mut self, id: NodeId) {
        let (code, mentions) = (self.code, self.mentions);
        let name = mentions.name_of.get(&id).filter(|_| !code.file_of(id).language.is_compiled);
        let namesakes = name.into_iter().flat_map(|&name| &mentions.bearers[name]);
        namesakes.filter(|&&other| code.owner(other) == code.owner(id)).for_each(|&other| self.want(other));
    }

    /// `except` is a variable whose own parts are not kept by this.
    fn follow(&mut self, id: NodeId, except: Option<NodeId>) -> Result<()> {
        let (code, edges) = (self.code, self.code.outgoing(id)?);
        let is_excepted = |node: NodeId| except.is_some_and(|variable| code.is_within(node, variable));
        let mut exports = FxHashSet::default();
        for edge in edges.iter().filter(|edge| edge.kind == SiteKind::Export) {
            let start = code.graph.site(edge.site)?.start;
            exports.insert((start.line, start.column));
        }
        for edge in edges.iter().filter(|edge| !is_excepted(edge.other)) {
            match edge.kind {
                SiteKind::Export => {}
                SiteKind::Import if code.file_of(id).language.has_explicit_exports => {
                    // To pass a name on is no use of it.
                    let start = code.graph.site(edge.site)?.start;
                    let is_passed_on = exports.contains(&(start.line, start.column));
                    self.keep(if is_passed_on { code.file_of(edge.other).top } else { edge.other });
                }
                _ if edge.resolution == Resolution::Resolved => self.keep(edge.other),
                _ => self.want(edge.other),
            }
        }
        for import in edges.chunk_by(|one, other| one.site == other.site) {
            if self.takes_whole_module(id, import)? {
                import.iter().try_for_each(|edge| self.offer(edge.other))?;
            }
        }
        let names = self.mentions.by_chunk.get(&id).into_iter().flatten();
        for &name in names {
            if !self.mentions.bearers[name].iter().all(|&bearer| is_excepted(bearer)) {
                self.mention(name, Some(code.node(id).file));
            }
        }
        Ok(())
    }

    /// A module that is imported, and of which no member is named, is passed around or searched.
    fn takes_whole_module(&self, importer: NodeId, edges: &[Edge]) -> Result<bool> {
        let (code, file) = (self.code, self.code.file_of(importer));
        let is_plain = code.import_at(edges[0].site).is_some_and(|it| !it.is_star && it.kind != ImportKind::Submodule);
        if !is_plain || file.language.is_compiled || !edges.iter().all(|edge| code.is_module(edge.other)) {
            return Ok(false);
        }
        let is_member = |edge: &Edge| {
            matches!(edge.kind.edge_type(), EdgeType::Call | EdgeType::Usage)
                && edges.iter().any(|import| import.other == code.file_of(edge.other).top)
        };
        for node in file.nodes() {
            if code.outgoing(node)?.iter().any(is_member) {
                return Ok(code.import_at(edges[0].site).is_some_and(|it| it.kind == ImportKind::Deferred));
            }
        }
        Ok(true)
    }

    /// The calls in `server = listen(port, ready)` are made whether or not anything reads `server`.
    fn run_initializer(&mut self, variable: NodeId) -> Result<()> {
        let code = self.code;
        if code.graph.sites_in(variable)?.any(|(_, site)| matches!(site.kind, SiteKind::Call | SiteKind::New)) {
            let mut parts = vec![variable];
            while let Some(part) = parts.pop() {
                self.follow(part, Some(variable))?;
                parts.extend(code.members(part));
            }
        }
        Ok(())
    }

    /// Whether outside code may call any method of the class that it can see.
    fn is_open(&self, id: NodeId) -> Result<bool> {
        let (code, node) = (self.code, self.code.node(id));
        if !matches!(node.kind, ChunkKind::Class | ChunkKind::Type) {
            return Ok(false);
        }
        if code.active_bases(id).next().is_some() || code.has_mark(id, MarkKind::Escapes) {
            return Ok(true);
        }
        // A class that the product names and never calls is there for a framework, or for an interface from outside.
        let made = (!code.file_of(id).language.has_implicit_interfaces).then_some(&id);
        let is_products_call = |edge: &Edge| {
            edge.kind.edge_type() == EdgeType::Call
                && edge.resolution == Resolution::Resolved
                && !code.file_of(edge.other).row.is_test
                && !code.is_within(edge.other, id)
        };
        for &callee in code.members(id).iter().chain(made) {
            if code.graph.incoming(callee)?.iter().any(is_products_call) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether a member is used whenever its owner is.
    fn is_implied(&self, id: NodeId) -> bool {
        let (code, node, name) = (self.code, self.code.node(id), self.code.name(id));
        let (owner, file) = (code.owner(id), code.file_of(id));
        let is_part = node.parent == owner && !matches!(code.node(owner).kind, ChunkKind::Module | ChunkKind::Class);
        let is_public_api = self.in_library[node.file.0 as usize]
            && !code.is_module(owner)
            && !code.has_mark(id, MarkKind::Internal)
            && !name.starts_with(['_', '#']);
        let line = file.source.as_ref().map_or("", |source| source.lines(node.name_line, node.name_line));
        // An accessor that a compiler writes has its field's line.
        let is_generated = node.kind == ChunkKind::Method
            && file.language.is_compiled
            && !line.split(name).skip(1).any(|rest| rest.trim_start().starts_with(['(', '<', '[']));
        // As in `declare module "vue" { interface App {} }`, which adds to a type from outside.
        let is_augmentation =
            node.kind == ChunkKind::Type && file.language.has_explicit_exports && line.starts_with([' ', '\t']);
        is_part
            || is_augmentation
            || is_public_api
            || !is_word(name)
            || code.node(owner).kind == ChunkKind::Variable
            || (node.kind == ChunkKind::Method && code.has_mark(id, MarkKind::OutsideBase))
            || ((!code.is_module(owner) || name.starts_with('_')) && file.language.called_names.is_match(name))
            || code.is_decorated(id)
            || is_generated
    }
}
