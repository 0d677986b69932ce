//! Strongly connected components.

/// The members of each, by Kosaraju's two passes, without recursion.
pub(crate) fn components(nodes: usize, edges: &[(u32, u32)]) -> Vec<Vec<usize>> {
    let (mut forward, mut backward) = (vec![Vec::new(); nodes], vec![Vec::new(); nodes]);
    for &(from, to) in edges {
        forward[from as usize].push(to as usize);
        backward[to as usize].push(from as usize);
    }
    let mut by_finish = Vec::with_capacity(nodes);
    let mut is_seen = vec![false; nodes];
    (0..nodes).for_each(|root| finish_from(root, &mut forward, &mut is_seen, &mut by_finish));
    is_seen.fill(false);
    let members = |root| {
        let mut members = Vec::new();
        finish_from(root, &mut backward, &mut is_seen, &mut members);
        members
    };
    by_finish.into_iter().rev().map(members).filter(|members| !members.is_empty()).collect()
}

/// A depth-first search that uses up the edges that it takes.
fn finish_from(root: usize, edges: &mut [Vec<usize>], is_seen: &mut [bool], finished: &mut Vec<usize>) {
    let mut path = Vec::from_iter((!std::mem::replace(&mut is_seen[root], true)).then_some(root));
    while let Some(&node) = path.last() {
        match edges[node].pop() {
            Some(next) => path.extend((!std::mem::replace(&mut is_seen[next], true)).then_some(next)),
            None => finished.extend(path.pop()),
        }
    }
}
