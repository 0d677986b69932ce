//! One file's part of the graph.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::fields::{Access, Fields};
use super::{Numbering, marks, shapes};
use crate::graph::{
    self, ChunkKind, Confidence, Dispatch, ImportKind, NodeId, Resolution, SiteId, SiteKind, Tables, Text, Uid,
};
use crate::identity;
use crate::ir::*;
use crate::link::{self, CallLink, Reference, ReferenceKind};

/// Longer texts seldom repeat, and hashing each callee of a long chain would be quadratic.
const MAX_SHARED_TEXT_BYTES: usize = 128;
/// A field is found by its receiver, which values may only have flowed to.
const FIELD_CONFIDENCE: f32 = 0.9;

/// A site before it has a number.
struct Found<'a> {
    from: NodeId,
    span: Span,
    kind: SiteKind,
    quoted: Span,
    /// The field that it asks for, which is quoted instead.
    field: Option<&'a str>,
    resolution: Resolution,
    confidence: f32,
    import: Option<ImportId>,
    targets: SmallVec<[(Dispatch, NodeId); 2]>,
    /// The classes on whose shapes it depends.
    shapes: SmallVec<[NodeId; 2]>,
}

impl<'a> Found<'a> {
    /// One that is sure, and leads nowhere yet.
    fn new(from: NodeId, span: Span, kind: SiteKind) -> Self {
        let (resolution, (targets, shapes)) = (Resolution::Resolved, Default::default());
        Self { from, span, kind, quoted: span, field: None, resolution, confidence: 1.0, import: None, targets, shapes }
    }

    fn key(&self) -> (NodeId, Span, SiteKind, Span, Option<ImportId>, Option<&'a str>) {
        (self.from, self.span, self.kind, self.quoted, self.import, self.field)
    }
}

struct FileWriter<'a> {
    file: FileId,
    facts: &'a FileFacts,
    numbering: &'a Numbering,
    lines: LineIndex<'a>,
    quoted: FxHashMap<&'a str, Text>,
    import_roles: Table<ImportId, Option<ImportRole>>,
    tables: Tables,
}

pub(super) fn tables_of(file: FileId, fields: &Fields<'_>) -> Tables {
    let &Fields { program, links, numbering, .. } = fields;
    let tables = marks::tables_of(file, program, &links.files[file], &links.external, numbering);
    let (source, links) = (&program.files[file], &links.files[file]);
    let facts = &source.facts;
    let lines = LineIndex::new(&facts.text);
    let mut import_roles: Table<ImportId, Option<ImportRole>> = Table::from(vec![None; facts.imports.len()]);
    facts.import_roles.iter().for_each(|&(import, role)| import_roles[import] = import_roles[import].max(Some(role)));
    let mut writer = FileWriter { file, facts, numbering, lines, quoted: FxHashMap::default(), import_roles, tables };
    writer.add_file(source, links);
    let sites = writer.find_sites(fields, links);
    writer.tables.nodes.reserve_exact(facts.definitions.len() + facts.fields.len());
    writer.tables.sites.reserve_exact(sites.len());
    writer.tables.edges.reserve_exact(sites.iter().map(|site| site.targets.len()).sum());
    writer.quoted.reserve(sites.len() / 2);
    let mut sites = sites.into_iter().peekable();
    for &definition in &facts.definitions_in_order {
        let (node, start) = (writer.node(definition), writer.tables.sites.len() as u32);
        while let Some(found) = sites.next_if(|found| found.from == node) {
            writer.add_site(found);
        }
        writer.add_node(&source.path, definition, Run { start, end: writer.tables.sites.len() as u32 });
    }
    facts.fields.iter().for_each(|field| writer.add_field(&source.path, field));
    writer.tables
}

impl<'a> FileWriter<'a> {
    fn node(&self, definition: DefinitionId) -> NodeId {
        self.numbering.node(self.file.with(definition))
    }

    fn add_file(&mut self, source: &SourceFile, links: &link::FileLinks) {
        let start = self.node(DefinitionId::TOP_LEVEL).0;
        let (end, names) = (start + self.facts.definitions.len() as u32, &mut self.tables.names);
        self.tables.files.push(graph::File {
            path: names.push(&source.path),
            language_id: names.push(source.language_id),
            importable_name: names.push(&links.importable_name),
            is_test: source.is_test,
            is_exposed: matches!(links.exposure, Exposure::Open | Exposure::Facade),
            text_hash: graph::hash_text(&self.facts.text),
            nodes: Run { start, end },
            fields: Run { start: end, end: end + self.facts.fields.len() as u32 },
        });
    }

    fn add_node(&mut self, path: &str, id: DefinitionId, sites: Run) {
        let definition = &self.facts.definitions[id];
        let (symbol, span) = (&self.facts.names[definition.symbol], definition.span);
        self.tables
            .uids
            .push(Uid::new(identity::chunk_digest(&identity::symbol_id(path, symbol), &definition.text_hash)));
        let node = graph::Node {
            file: self.file,
            symbol: self.tables.names.push(symbol),
            name: self.tables.names.push(&self.facts.names[definition.name]),
            kind: chunk_kind(definition.kind),
            parent: self.node(definition.parent.unwrap_or(id)),
            start_line: self.lines.line(span.start),
            end_line: self.lines.last_line(span),
            name_line: self.lines.line(definition.name_span.start),
            sites,
        };
        self.tables.nodes.push(node);
    }

    fn add_field(&mut self, path: &str, field: &FieldDefinition) {
        let symbol = &self.facts.names[field.symbol];
        self.tables.uids.push(Uid::new(identity::chunk_digest(&identity::symbol_id(path, symbol), &field.text_hash)));
        let node = graph::Node {
            file: self.file,
            symbol: self.tables.names.push(symbol),
            name: self.tables.names.push(&self.facts.names[field.name]),
            kind: ChunkKind::Field,
            parent: self.node(field.owner),
            start_line: self.lines.line(field.span.start),
            end_line: self.lines.last_line(field.span),
            name_line: self.lines.line(field.name_span.start),
            sites: Run::default(),
        };
        self.tables.nodes.push(node);
    }

    /// In order. Code that was lowered twice, as a `finally` block is, gives its sites once.
    fn find_sites(&self, fields: &Fields<'a>, links: &link::FileLinks) -> Vec<Found<'a>> {
        let (program, narrow) = (fields.program, shapes::narrow_mentions(self.file, fields));
        let shape = |chunk: DefinitionRef| {
            let is_class = matches!(program[chunk].kind, DefinitionKind::Class | DefinitionKind::Type);
            is_class.then(|| self.numbering.node(chunk))
        };
        let mut sites = Vec::from_iter(fields.accesses(self.file).into_iter().map(|access| self.access(access)));
        for reference in &links.references {
            let is_wide = reference.kind == ReferenceKind::Usage
                && !narrow.contains(&reference.span)
                && !shapes::is_receiver_type(&self.facts.definitions[reference.from], reference.span);
            let shapes = reference.to.filter(|_| is_wide).and_then(shape).into_iter().collect();
            sites.push(Found { shapes, ..self.reference(reference) });
        }
        for (from, span, class) in shapes::whole_uses(self.file, fields) {
            let shapes = [class].into_iter().collect();
            sites.push(Found { shapes, ..Found::new(self.node(from), span, SiteKind::Usage) });
        }
        for (function, linked) in links.functions.iter() {
            for call in &linked.calls {
                let targets = call.targets.iter().filter(|_| call.status == link::Status::Resolved);
                sites
                    .push(Found { shapes: targets.filter_map(|it| shape(it.definition)).collect(), ..self.call(call) });
            }
            let bases = linked.overrides.iter().map(|&base| base.file.with(program[base].definition));
            sites.extend(bases.map(|base| self.overriding(function, base)));
        }
        sites.sort_unstable_by_key(|found| (found.key(), found.resolution));
        sites.dedup_by(|later, kept| {
            let is_repeat = later.key() == kept.key();
            if is_repeat && later.resolution == kept.resolution {
                kept.confidence = kept.confidence.min(later.confidence);
                kept.targets.append(&mut later.targets);
                kept.shapes.append(&mut later.shapes);
            }
            is_repeat
        });
        sites
    }

    fn access(&self, Access { from, span, kind, name, fields }: Access<'a>) -> Found<'a> {
        let (resolution, confidence) =
            if fields.is_empty() { (Resolution::Unresolved, 0.0) } else { (Resolution::Resolved, FIELD_CONFIDENCE) };
        let targets = fields.into_iter().map(|field| (Dispatch::Direct, field)).collect();
        Found { field: Some(name), resolution, confidence, targets, ..Found::new(self.node(from), span, kind) }
    }

    fn call(&self, call: &CallLink) -> Found<'a> {
        let is_undecided = call.status == link::Status::Undecided;
        let via = |target: &link::Target| if is_undecided { Dispatch::Candidate } else { dispatch(target.via) };
        let targets = call.targets.iter().map(|target| (via(target), self.numbering.node(target.definition)));
        Found {
            quoted: call.callee_span,
            resolution: resolution(call.status),
            confidence: if is_undecided { link::AMBIGUOUS } else { call.confidence },
            targets: targets.collect(),
            ..Found::new(self.node(call.caller), call.span, call_kind(call.kind))
        }
    }

    fn reference(&self, reference: &Reference) -> Found<'a> {
        let (kind, import) = match reference.kind {
            ReferenceKind::Usage => (SiteKind::Usage, None),
            ReferenceKind::Import(import) => (SiteKind::Import, Some(import)),
            ReferenceKind::Export => (SiteKind::Export, None),
        };
        let via = if reference.status == link::Status::Ambiguous { Dispatch::Candidate } else { Dispatch::Direct };
        Found {
            resolution: resolution(reference.status),
            confidence: reference.confidence,
            import,
            targets: reference.to.map(|to| (via, self.numbering.node(to))).into_iter().collect(),
            ..Found::new(self.node(reference.from), reference.span, kind)
        }
    }

    fn overriding(&self, method: FunctionId, base: DefinitionRef) -> Found<'a> {
        let definition = self.facts.functions[method].definition;
        let span = self.facts.definitions[definition].name_span;
        let targets = [(Dispatch::Direct, self.numbering.node(base))].into_iter().collect();
        Found { targets, ..Found::new(self.node(definition), span, SiteKind::Override) }
    }

    fn add_site(&mut self, mut found: Found<'a>) {
        let Found { from, kind, resolution, .. } = found;
        let site = SiteId(self.tables.sites.len() as u32);
        let confidence = Confidence::new(found.confidence.into());
        let mut name = found.field.unwrap_or_else(|| found.quoted.of(&self.facts.text));
        let (start, end) = (self.lines.position(found.span.start), self.lines.position(found.span.end));
        let raw = self.quote(name);
        self.tables.sites.push(graph::Site { from, kind, resolution, confidence, start, end, raw });
        if let Some(id) = found.import {
            let import = &self.facts.imports[id];
            name = self.add_import(site, import, self.import_roles[id]);
            if resolution == Resolution::Unresolved {
                let name = graph::hash_text(&graph::module_mention(&self.facts.names[import.specifier]));
                self.tables.mentions.push(graph::Mention { name, site });
            }
        }
        if let Some(name) = (resolution != Resolution::Resolved).then(|| last_name(name)).flatten() {
            self.tables.mentions.push(graph::Mention { name: graph::hash_text(name), site });
        }
        self.tables.shape_uses.extend(found.shapes.into_iter().map(|class| graph::ShapeUse { class, site }));
        found.targets.sort_unstable_by_key(|&(via, target)| (target, via));
        found.targets.dedup_by_key(|&mut (_, target)| target);
        found.targets.sort_unstable();
        let edge = |(via, other)| graph::Edge { other, site, kind, resolution, confidence, via };
        self.tables.edges.extend(found.targets.into_iter().map(edge));
    }

    /// Returns the name of the item imported.
    fn add_import(&mut self, site: SiteId, import: &Import, role: Option<ImportRole>) -> &'a str {
        let name = if let ImportItem::Named(name) = import.item { &self.facts.names[name] } else { "" };
        let (specifier, item) = (self.quote(&self.facts.names[import.specifier]), self.quote(name));
        let kind = match role {
            Some(ImportRole::Submodule) => ImportKind::Submodule,
            _ if self.facts.test_only.iter().any(|span| span.contains(import.span)) => ImportKind::Test,
            Some(ImportRole::TypeOnly) => ImportKind::TypeOnly,
            Some(ImportRole::Deferred) => ImportKind::Deferred,
            None => ImportKind::Static,
        };
        let is_star = matches!(import.item, ImportItem::All | ImportItem::ReexportAll);
        self.tables.imports.push(graph::Import { site, specifier, item, kind, is_star });
        name
    }

    fn quote(&mut self, source: &'a str) -> Text {
        let mut push = || self.tables.texts.push(&identity::raw_text(source));
        if source.len() > MAX_SHARED_TEXT_BYTES { push() } else { *self.quoted.entry(source).or_insert_with(push) }
    }
}

/// The identifier that `text` ends with.
fn last_name(text: &str) -> Option<&str> {
    let is_in_name = |character: char| character.is_alphanumeric() || matches!(character, '_' | '$' | '#');
    Some(&text[text.trim_end_matches(is_in_name).len()..]).filter(|name| !name.is_empty())
}

pub(crate) fn chunk_kind(kind: DefinitionKind) -> ChunkKind {
    match kind {
        DefinitionKind::Module => ChunkKind::Module,
        DefinitionKind::Function => ChunkKind::Function,
        DefinitionKind::Method => ChunkKind::Method,
        DefinitionKind::Class => ChunkKind::Class,
        DefinitionKind::Type => ChunkKind::Type,
        DefinitionKind::Variable => ChunkKind::Variable,
        DefinitionKind::Section => ChunkKind::Section,
    }
}

fn call_kind(kind: link::SiteKind) -> SiteKind {
    match kind {
        link::SiteKind::Written(CallKind::Call) => SiteKind::Call,
        link::SiteKind::Written(CallKind::New) => SiteKind::New,
        link::SiteKind::Written(CallKind::Decorator) => SiteKind::Decorator,
        link::SiteKind::Written(CallKind::Element) => SiteKind::Element,
        link::SiteKind::Written(CallKind::Protocol) => SiteKind::Protocol,
        link::SiteKind::Getter => SiteKind::Getter,
        link::SiteKind::Setter => SiteKind::Setter,
        link::SiteKind::Operator => SiteKind::Operator,
        link::SiteKind::Template => SiteKind::Template,
        link::SiteKind::Message { .. } => SiteKind::Message,
        link::SiteKind::Callback { .. } => SiteKind::Callback,
    }
}

fn resolution(status: link::Status) -> Resolution {
    match status {
        link::Status::Resolved => Resolution::Resolved,
        link::Status::Ambiguous | link::Status::Undecided => Resolution::Ambiguous,
        link::Status::Unresolved => Resolution::Unresolved,
        link::Status::External => Resolution::External,
    }
}

fn dispatch(via: link::Via) -> Dispatch {
    match via {
        link::Via::Direct => Dispatch::Direct,
        link::Via::Constructor => Dispatch::Constructor,
        link::Via::Override => Dispatch::Override,
        link::Via::Value => Dispatch::Value,
        link::Via::Candidate => Dispatch::Candidate,
    }
}
