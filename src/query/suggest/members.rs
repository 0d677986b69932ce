//! The methods and fields that are used only where the repo's code names them, and so do not stand for their class.

use rustc_hash::{FxHashMap, FxHashSet};

use super::reach::implied;
use crate::Result;
use crate::graph::{ChunkKind, Dispatch, EdgeType, MarkKind, NodeId, SiteKind, Step};
use crate::query::code::Code;
use crate::query::mentions::{Mentions, NameId};
use crate::query::network::Network;

const OVERRIDE: &str = "Override";
/// Text by which code looks a method up under a name that it computes.
const COMPUTED_LOOKUPS: &[&str] = &[
    "getattr(self,",
    "getattr(cls,",
    "this[",
    "getClass().getMethod(",
    "getClass().getDeclaredMethod(",
    "MethodByName(",
];
const LISTS_METHODS: [&str; 2] = [".class.getMethod", ".class.getDeclaredMethod"];
const LISTS_SUBCLASSES: &str = ".__subclasses__(";

pub(super) struct Members<'a> {
    code: Code<'a>,
    mentions: Mentions,
    mentioned_in: FxHashMap<NameId, Vec<NodeId>>,
    /// The classes that, or whose ancestors or heirs, compute the names of their own methods.
    reflective: FxHashSet<NodeId>,
    /// For each class, the chunks that ask one of its ancestors for its subclasses.
    listers: FxHashMap<NodeId, Vec<NodeId>>,
}

impl<'a> Members<'a> {
    pub(super) fn read(network: &'a Network<'a>) -> Result<Self> {
        let code = Code::read(network)?;
        let mentions = Mentions::read(&code, network)?;
        let mut mentioned_in = FxHashMap::<_, Vec<_>>::default();
        for (&chunk, names) in &mentions.by_chunk {
            names.iter().for_each(|&name| mentioned_in.entry(name).or_default().push(chunk));
        }
        let computes_names = |&id: &NodeId| {
            let (node, source) = (code.node(id), code.file_of(id).source.as_ref());
            node.kind == ChunkKind::Method && source.is_none_or(|it| looks_up(it.lines(node.start_line, node.end_line)))
        };
        let own = FxHashSet::from_iter(code.ids().filter(computes_names).map(|id| code.owner(id)));
        let (mut reflective, mut listers) = (own.clone(), FxHashMap::<_, Vec<_>>::default());
        for sign in LISTS_METHODS {
            reflective.extend(subjects_of(network, &code, sign)?.into_keys());
        }
        let listed = subjects_of(network, &code, LISTS_SUBCLASSES)?;
        for row in code.graph.ancestors()? {
            listed
                .get(&row.ancestor)
                .into_iter()
                .for_each(|chunks| listers.entry(row.class).or_default().extend(chunks));
            reflective.extend(own.contains(&row.ancestor).then_some(row.class));
            reflective.extend(own.contains(&row.class).then_some(row.ancestor));
        }
        Ok(Self { code, mentions, mentioned_in, reflective, listers })
    }

    pub(super) fn listers_of(&self, class: NodeId) -> impl Iterator<Item = NodeId> {
        self.listers.get(&class).into_iter().flatten().copied()
    }

    /// All that may call or read the member, by dispatch or by its bare name. Nothing, if outside code may run it too.
    pub(super) fn possible_users(&self, id: NodeId) -> Result<Option<Vec<Step>>> {
        if self.code.graph.node(id)?.kind == ChunkKind::Field {
            return self.possible_readers(id);
        }
        let (code, family) = (&self.code, self.with_overridden(id)?);
        let Some(name) = self.mentions.name_of.get(&id).filter(|it| !self.mentions.outside.contains(it)) else {
            return Ok(None);
        };
        let mut steps = Vec::new();
        for &method in &family {
            if self.is_open(method)? {
                return Ok(None);
            }
            let edges = code
                .graph
                .incoming(method)?
                .into_iter()
                .filter(|edge| !matches!(edge.kind, SiteKind::Override | SiteKind::Request));
            steps.extend(
                edges
                    .map(Step::from)
                    .filter(|it| matches!(it.edge_type, EdgeType::Call | EdgeType::Usage))
                    .map(|step| if method == id { step } else { Step { via: Dispatch::Override, ..step } }),
            );
        }
        let namers = self.mentioned_in.get(name).into_iter().flatten();
        // What a macro at the top level generates has no chunk, and so no users.
        if namers.clone().any(|&chunk| code.is_module(chunk) && code.file_of(chunk).language.is_compiled) {
            return Ok(None);
        }
        steps.extend(namers.map(|&chunk| implied(chunk, "its text has the name")));
        steps.retain(|step| step.to != id);
        // What nothing names is there for some caller that the repo does not show.
        Ok((!steps.is_empty()).then_some(steps))
    }

    /// Those that no edge shows. In a compiled language, a serializer may reach any field of an instance through another.
    fn possible_readers(&self, id: NodeId) -> Result<Option<Vec<Step>>> {
        let (code, field) = (&self.code, self.code.graph.node(id)?);
        let (owner, file) = (field.parent, code.file_of(field.parent));
        let line = file.source.as_ref().map_or("", |source| source.lines(field.name_line, field.name_line));
        let is_open = if file.language.is_compiled {
            !line.split_whitespace().any(|word| matches!(word, "static" | "const"))
        } else {
            code.node(owner).kind != ChunkKind::Class || self.is_handed_out(owner) || code.is_decorated(owner)
        };
        if is_open || self.reflective.contains(&owner) {
            return Ok(None);
        }
        let sites = code.graph.mentions(code.graph.name(field.name)?)?.into_iter();
        sites.map(|site| Ok(Some(implied(code.graph.site(site)?.from, "its text has the name")))).collect()
    }

    /// A serializer calls only the getters that take nothing.
    fn is_query_with_parameters(&self, id: NodeId) -> bool {
        let (node, name, file) = (self.code.node(id), self.code.name(id), self.code.file_of(id));
        let line = file.source.as_ref().map_or("", |source| source.lines(node.name_line, node.name_line));
        let parameters = line.split_once(&format!("{name}(")).map(|(_, rest)| rest);
        (name.starts_with("get") || name.starts_with("is")) && parameters.is_some_and(|rest| !rest.starts_with(')'))
    }

    fn is_handed_out(&self, class: NodeId) -> bool {
        self.code.active_bases(class).next().is_some() || self.code.has_mark(class, MarkKind::Escapes)
    }

    fn overridden(&self, id: NodeId) -> Result<impl Iterator<Item = NodeId> + use<>> {
        Ok(self.code.graph.outgoing(id)?.into_iter().filter(|it| it.kind == SiteKind::Override).map(|it| it.other))
    }

    fn with_overridden(&self, id: NodeId) -> Result<Vec<NodeId>> {
        let (mut family, mut next) = (vec![id], 0);
        while let Some(&method) = family.get(next) {
            let new = Vec::from_iter(self.overridden(method)?.filter(|base| !family.contains(base)));
            family.extend(new);
            next += 1;
        }
        Ok(family)
    }

    /// Whether a runtime, a base class, a decorator or reflection may run it.
    fn is_open(&self, id: NodeId) -> Result<bool> {
        let code = &self.code;
        let (owner, name, language) = (code.owner(id), code.name(id), code.file_of(id).language);
        let overrides_own = self.overridden(id)?.next().is_some();
        let is_internal = language.is_compiled && code.has_mark(id, MarkKind::Internal);
        // A compiler holds outside callers to the types that they declare.
        let is_called_from_outside = match (language.is_compiled, language.has_implicit_interfaces) {
            (true, false) => !is_internal && code.active_bases(owner).next().is_some(),
            // What a library is handed behind an interface is some struct, which is judged itself.
            (true, true) if code.node(id).parent == owner => false,
            (true, true) => !is_internal && !name.starts_with(char::is_lowercase) && self.is_handed_out(owner),
            (false, _) => self.is_handed_out(owner),
        };
        Ok(!matches!(code.node(owner).kind, ChunkKind::Class | ChunkKind::Type)
            || !crate::query::code::is_word(name)
            || (language.called_names.is_match(name) && !self.is_query_with_parameters(id))
            || language.protocol_names.is_match(name)
            || is_called_from_outside
            || code.has_mark(id, MarkKind::OutsideBase)
            || self.reflective.contains(&owner)
            || (!language.is_compiled && code.is_decorated(owner))
            || code.decorators(id).any(|decorator| decorator != OVERRIDE || !overrides_own))
    }
}

/// The classes on the lines that have the sign, or around them, each with the chunks of those lines.
fn subjects_of(network: &Network<'_>, code: &Code<'_>, sign: &str) -> Result<FxHashMap<NodeId, Vec<NodeId>>> {
    let mut found = FxHashMap::<_, Vec<_>>::default();
    for (file, source) in code.files.iter().filter_map(|file| Some((file, file.source.as_ref()?))) {
        let lines = (1..).zip(source.text().lines()).filter(|(_, line)| line.contains(sign)).map(|(number, _)| number);
        let lines = if source.text().contains(sign) { Vec::from_iter(lines) } else { Vec::new() };
        for (&line, chunk) in lines.iter().zip(network.innermost_at(code.node(file.top).file, &lines)?) {
            let Some(chunk) = chunk else { continue };
            let mut subjects = vec![code.owner(chunk)];
            for edge in code.graph.outgoing(chunk)? {
                subjects.extend((code.graph.site(edge.site)?.start.line == line).then_some(edge.other));
            }
            subjects.into_iter().for_each(|class| found.entry(class).or_default().push(chunk));
        }
    }
    Ok(found)
}

/// `getattr(self, "size")` spells its name out.
fn looks_up(body: &str) -> bool {
    COMPUTED_LOOKUPS.iter().flat_map(|sign| body.split(sign).skip(1)).any(|rest| {
        let mut parts = rest.trim_start_matches([',', ' ']).splitn(3, ['"', '\'']);
        parts.next() != Some("") || !parts.nth(1).is_some_and(|after| after.starts_with([',', ')', ']']))
    })
}
