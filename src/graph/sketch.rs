//! Builds a graph from a list of edges, for tests of shapes that source would be slow to give.

use super::*;
use crate::ir::{FileId, Position, Run};

/// One file, `shape.py`, whose functions `f1` to `f<functions>` are the nodes of those numbers.
/// Each pair is a caller and its callee.
pub(crate) fn sketch(functions: u32, calls: impl IntoIterator<Item = (u32, u32)>) -> Tables {
    let mut calls = Vec::from_iter(calls);
    calls.sort_unstable();
    let mut calls = calls.into_iter().peekable();
    let mut tables = Tables::default();
    let (path, language_id) = (tables.names.push("shape.py"), tables.names.push("python"));
    let nodes = Run { start: 0, end: functions + 1 };
    tables.files.push(File {
        path,
        language_id,
        importable_name: path,
        is_test: false,
        is_exposed: false,
        text_hash: 0,
        nodes,
        fields: Run { start: nodes.end, end: nodes.end },
    });
    for number in 0..=functions {
        let start = tables.sites.len() as u32;
        while let Some((_, callee)) = calls.next_if(|&(caller, _)| caller == number) {
            add_call(&mut tables, number, callee);
        }
        let name = tables.names.push(&if number == 0 { "<module>".to_owned() } else { format!("f{number}") });
        tables.uids.push(Uid::parse(&format!("ck:{number:024x}")).unwrap());
        tables.nodes.push(Node {
            file: FileId(0),
            symbol: name,
            name,
            kind: if number == 0 { ChunkKind::Module } else { ChunkKind::Function },
            parent: NodeId(0),
            start_line: number.max(1),
            end_line: if number == 0 { functions } else { number },
            name_line: number.max(1),
            sites: Run { start, end: tables.sites.len() as u32 },
        });
    }
    tables
}

fn add_call(tables: &mut Tables, caller: u32, callee: u32) {
    let (kind, resolution, confidence) = (SiteKind::Call, Resolution::Resolved, Confidence::new(1.0));
    let site = SiteId(tables.sites.len() as u32);
    let (at, raw) = (Position { line: caller, column: 1 }, tables.texts.push(&format!("f{callee}")));
    tables.sites.push(Site { from: NodeId(caller), kind, resolution, confidence, start: at, end: at, raw });
    tables.edges.push(Edge { other: NodeId(callee), site, kind, resolution, confidence, via: Dispatch::Direct });
}
