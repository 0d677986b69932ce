use super::*;
use crate::ErrorKind;

fn chain(length: u32) -> Tables {
    sketch(length, (1..length).map(|caller| (caller, caller + 1)))
}

fn callers(graph: &Graph, node: u32) -> crate::Result<Vec<String>> {
    graph.incoming(NodeId(node))?.iter().map(|edge| graph.symbol_id(edge.other)).collect()
}

#[test]
fn edges_read_back_in_both_directions() {
    let graph = Graph::from_bytes(sketch(3, [(2, 3), (1, 3), (1, 2)]).into_bytes()).unwrap();
    graph.check().unwrap();
    assert_eq!(callers(&graph, 3).unwrap(), ["shape.py#f1", "shape.py#f2"]);
    let callees: Vec<NodeId> = graph.outgoing(NodeId(1)).unwrap().iter().map(|edge| edge.other).collect();
    assert_eq!(callees, [NodeId(2), NodeId(3)]);
    assert_eq!(graph.find_file("shape.p").unwrap(), None);
}

#[test]
fn texts_of_any_length_read_back() {
    let mut tables = chain(1);
    let texts = [0, 254, 255, 70_000].map(|length| (tables.texts.push(&"x".repeat(length)), length));
    let graph = Graph::from_bytes(tables.into_bytes()).unwrap();
    for (text, length) in texts {
        assert_eq!(graph.text(text).unwrap(), "x".repeat(length));
    }
}

#[test]
fn a_flipped_bit_fails_the_check_and_never_changes_an_answer() {
    let bytes = chain(300).into_bytes();
    for at in (0..bytes.len()).step_by(61).chain([bytes.len() - 1]) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1 << (at % 8);
        let Ok(graph) = Graph::from_bytes(damaged) else { continue };
        match callers(&graph, 200) {
            Ok(found) => assert_eq!(found, ["shape.py#f199"]),
            Err(error) => assert_eq!(error.kind(), ErrorKind::IndexCorrupt),
        }
        assert!(graph.check().is_err(), "byte {at}");
    }
}

#[test]
fn a_truncated_file_is_refused() {
    let bytes = chain(300).into_bytes();
    for length in [0, 7, 4104, bytes.len() - 4104, bytes.len() - 1] {
        assert!(Graph::from_bytes(bytes[..length].to_vec()).is_err(), "{length} bytes");
    }
}

#[test]
fn the_check_finds_rows_that_disagree() {
    let mut tables = chain(3);
    tables.nodes[1].parent = NodeId(2);
    let error = Graph::from_bytes(tables.into_bytes()).unwrap().check().unwrap_err();
    assert!(error.to_string().contains("wrong parent"), "{error}");
}

#[test]
fn a_lookup_reads_few_pages() {
    let graph = Graph::from_bytes(chain(20_000).into_bytes()).unwrap();
    assert_eq!(callers(&graph, 9_000).unwrap(), ["shape.py#f8999"]);
    assert!(graph.share_read() < 0.02);
}
