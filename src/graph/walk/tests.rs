use super::*;

const WEIGHTS: [f64; 5] = [1.0, 0.8, 0.6, 0.6, 1.0];

fn plan(caps: Caps, keep: Keep) -> Plan<'static> {
    let filter = EdgeFilter { types: EdgeType::ALL, allows_ambiguous: false, least_confidence: 0.0 };
    Plan { scope: "test", caps, filter, scoring: Scoring::new(WEIGHTS), keep }
}

fn depth(limit: u32) -> Caps {
    Caps { max_depth: Some(limit), ..Caps::default() }
}

/// Walks to the callers of `f1`.
fn callers(tables: Tables, plan: &Plan<'_>) -> (Walk, Budget) {
    let graph = Graph::from_bytes(tables.into_bytes()).unwrap();
    let mut budget = Budget::new(&plan.caps);
    let walk = Walk::run(plan, &mut budget, [(NodeId(1), 0)], |node| graph.steps(node, Toward::Dependents));
    (walk.unwrap(), budget)
}

fn paths(walk: &Walk, node: u32) -> Vec<Vec<u32>> {
    let nodes = |&trail| walk.hops(trail).iter().map(|(_, step)| step.to.0).collect();
    walk.trails_to(NodeId(node)).iter().map(nodes).collect()
}

#[test]
fn a_score_is_the_sum_of_its_weighted_terms() {
    let step =
        |edge_type, confidence| Step::new(NodeId(0), edge_type, Evidence::Missing(""), Confidence::new(confidence));
    let scoring = Scoring::new(WEIGHTS);
    let one = scoring.extend(Totals::EMPTY, &step(EdgeType::Call, 1.0));
    assert_eq!(one.score(), Score { evidence: 450_000, distance: 175_000, edge_weights: 200_000 });
    let two = scoring.extend(one, &step(EdgeType::Import, 0.25));
    assert_eq!(two.score(), Score { evidence: 225_000, distance: 116_667, edge_weights: 160_000 });
    assert_eq!(two.score().total(), 501_667);
}

#[test]
fn paths_come_best_first_and_never_repeat_a_node() {
    let tables = sketch(4, [(2, 1), (2, 1), (3, 2), (3, 1), (2, 3), (1, 3), (3, 3), (4, 3)]);
    let (walk, _) = callers(tables, &plan(depth(8), Keep::Best(5)));
    assert_eq!(paths(&walk, 3), [vec![3], vec![2, 3]]);
    assert_eq!(paths(&walk, 4), [vec![3, 4], vec![2, 3, 4]]);
    assert_eq!(walk.hops(walk.trails_to(NodeId(2))[0])[0].1.occurrences, 2);
    assert_eq!(walk.truncation, []);
}

#[test]
fn a_sure_long_path_beats_a_weak_short_one_unless_evidence_is_not_preferred() {
    let tables = || {
        let mut tables = sketch(4, [(2, 1), (3, 1), (3, 2), (4, 3)]);
        tables.edges[1].confidence = Confidence::new(0.3);
        tables
    };
    let mut plan = plan(depth(2), Keep::Best(1));
    let (walk, _) = callers(tables(), &plan);
    assert_eq!((paths(&walk, 3), paths(&walk, 4)), (vec![vec![2, 3]], vec![vec![3, 4]]));
    plan.scoring.prefers_evidence = false;
    assert_eq!(paths(&callers(tables(), &plan).0, 3), [[3]]);
}

#[test]
fn an_ambiguous_edge_is_counted_and_followed_only_when_allowed() {
    let tables = || {
        let mut tables = sketch(2, [(2, 1)]);
        tables.edges[0].resolution = Resolution::Ambiguous;
        tables
    };
    let mut plan = plan(depth(2), Keep::Best(1));
    let (walk, _) = callers(tables(), &plan);
    assert_eq!((walk.reaches(NodeId(2)), walk.dropped.ambiguous), (false, 1));
    plan.filter.allows_ambiguous = true;
    let (walk, _) = callers(tables(), &plan);
    assert_eq!((walk.reaches(NodeId(2)), walk.dropped.ambiguous), (true, 0));
}

#[test]
fn each_cap_leaves_a_record_only_when_it_cuts() {
    let cut = |caps| {
        let (walk, budget) = callers(sketch(4, [(2, 1), (3, 1), (4, 3)]), &plan(caps, Keep::Best(1)));
        let caps = walk.truncation.iter().cloned().chain(budget.truncation("test")).map(|record| record.cap);
        (walk.nodes().len(), caps.collect::<Vec<_>>().join(" "))
    };
    let exact = Caps { max_fanout_per_node: Some(2), max_work_units: Some(3), ..depth(2) };
    assert_eq!(cut(exact), (4, String::new()));
    assert_eq!(cut(Caps { max_depth: Some(0), ..exact }), (1, "maxDepth".into()));
    assert_eq!(cut(Caps { max_depth: Some(1), ..exact }), (3, "maxDepth".into()));
    assert_eq!(cut(Caps { max_fanout_per_node: Some(1), ..exact }), (2, "maxFanoutPerNode".into()));
    assert_eq!(cut(Caps { max_work_units: Some(2), ..exact }), (3, "maxWorkUnits".into()));
    assert_eq!(cut(Caps { max_wall_clock_ms: Some(0), ..exact }), (1, "maxWallClockMs".into()));
}

#[test]
fn hard_shapes_cost_one_unit_an_edge() {
    let star = (50_001, Vec::from_iter((2..=50_001).map(|caller| (caller, 1))));
    let cycle = (5_000, Vec::from_iter((1..=5_000).map(|callee| (callee % 5_000 + 1, callee))));
    let diamond = |top: u32| [(top + 1, top), (top + 2, top), (top + 3, top + 1), (top + 3, top + 2)];
    let diamonds = (121, Vec::from_iter((0..40).flat_map(|layer| diamond(3 * layer + 1))));
    for (functions, calls) in [star, cycle, diamonds] {
        for keep in [Keep::Shortest, Keep::Best(20)] {
            let (walk, budget) = callers(sketch(functions, calls.clone()), &plan(Caps::default(), keep));
            assert_eq!((walk.nodes().len(), budget.used()), (functions as usize, calls.len() as u64));
            assert!(walk.trails.len() <= 20 * functions as usize);
        }
    }
}
