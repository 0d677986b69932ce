use super::*;
use crate::graph::{Graph, sketch};

fn capped(caps: Caps) -> (Vec<(u32, u32)>, Vec<Truncation>) {
    let mut tables = sketch(5, [(1, 2), (1, 3), (1, 4), (2, 3), (4, 5)]);
    let truncation = caps::enforce(&mut tables, &caps);
    let edges = tables.edges.iter().map(|edge| (tables.source_of(edge).0, edge.other.0)).collect();
    Graph::from_bytes(tables.into_bytes()).unwrap().check().unwrap();
    (edges, truncation)
}

#[test]
fn caps_are_enforced_and_reported() {
    let record = |cap, limit: u32, observed, omitted| {
        vec![Truncation::new("graph", cap, limit).observed(observed).omitted(omitted)]
    };
    let none = Caps::default();
    assert_eq!(
        capped(Caps { max_fanout_per_node: Some(1), ..none }),
        (vec![(1, 2), (2, 3), (4, 5)], record("maxFanoutPerNode", 1, 3, 2))
    );
    assert_eq!(
        capped(Caps { max_nodes: Some(3), ..none }),
        (vec![(1, 2), (1, 3), (2, 3)], record("maxNodes", 3, 5, 2))
    );
    assert_eq!(capped(Caps { max_edges: Some(2), ..none }), (vec![(1, 2), (1, 3)], record("maxEdges", 2, 5, 3)));
    assert_eq!(capped(Caps { max_work_units: Some(1), ..none }), (vec![(1, 2)], record("maxWorkUnits", 1, 5, 4)));
}

#[test]
fn a_cap_that_cuts_nothing_leaves_no_record() {
    let exact = Caps { max_fanout_per_node: Some(3), max_nodes: Some(5), max_edges: Some(5), ..Caps::default() };
    assert_eq!(capped(exact), capped(Caps::default()));
}
