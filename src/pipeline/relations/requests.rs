//! Adds the sites of HTTP requests, which are known only once the routes are, to a file's finished tables.

use super::Numbering;
use crate::graph::{Confidence, Dispatch, Edge, NodeId, Resolution, Site, SiteId, SiteKind, Tables};
use crate::ir::{LineIndex, Program};
use crate::risk::Request;
use crate::{identity, link};

/// `requests` are those of one file. Each goes after its chunk's other sites.
pub(super) fn add_sites(tables: &mut Tables, requests: &[Request], program: &Program, numbering: &Numbering) {
    let file = requests[0].place.file;
    let (facts, lines) = (program.facts(file), LineIndex::new(&program.facts(file).text));
    let mut sent =
        Vec::from_iter(requests.iter().map(|it| (numbering.node(file.with(facts.definition_at(it.place.id))), it)));
    sent.sort_by_key(|&(sender, _)| sender);
    make_room(tables, |node| sent.partition_point(|&(sender, _)| sender < node) as u32);
    for (from, request) in sent {
        let (resolution, via, confidence) = match request.is_sure {
            true => (Resolution::Resolved, Dispatch::Value, request.confidence),
            false => (Resolution::Ambiguous, Dispatch::Candidate, link::AMBIGUOUS),
        };
        let at = tables.sites.partition_point(|site| site.from <= from);
        let (site, kind, confidence) = (SiteId(at as u32), SiteKind::Request, Confidence::new(confidence.into()));
        let (start, end) = (lines.position(request.place.id.start), lines.position(request.place.id.end));
        let raw = tables.texts.push(&identity::raw_text(&request.title));
        tables.sites.insert(at, Site { from, kind, resolution, confidence, start, end, raw });
        let edge = |&handler| Edge { other: numbering.node(handler), site, kind, resolution, confidence, via };
        tables.edges.extend(request.handlers.iter().map(edge));
    }
    tables.edges.sort_by_key(|edge| edge.site);
}

/// `added_before` counts the new sites of the chunks that come before one.
fn make_room(tables: &mut Tables, added_before: impl Fn(NodeId) -> u32) {
    let Tables { files, nodes, sites, edges, imports, mentions, shape_uses, .. } = tables;
    let renumber = |site: &mut SiteId| site.0 += added_before(sites[site.0 as usize].from);
    edges.iter_mut().for_each(|edge| renumber(&mut edge.site));
    imports.iter_mut().for_each(|import| renumber(&mut import.site));
    mentions.iter_mut().for_each(|mention| renumber(&mut mention.site));
    shape_uses.iter_mut().for_each(|row| renumber(&mut row.site));
    for (id, node) in (files[0].nodes.start..).zip(nodes) {
        node.sites.start += added_before(NodeId(id));
        node.sites.end += added_before(NodeId(id + 1));
    }
}
