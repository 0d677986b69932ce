//! Strongly connected components, by one depth-first search with its own stack.

/// Hands `close` the members of each component that `starts` lead to, after those of all that it leads to.
/// `index` gives each node a number below `count`.
pub(super) fn for_each_component<Node: Copy, Successors: Iterator<Item = Node>>(
    count: usize,
    index: impl Fn(Node) -> usize,
    starts: impl Iterator<Item = Node>,
    successors: impl Fn(Node) -> Successors,
    mut close: impl FnMut(&[Node]),
) {
    // A node's number is 0 until it is seen, then its place among the open ones, and at last the greatest.
    let (mut numbers, mut path, mut open) = (vec![0; count], Vec::new(), Vec::new());
    for start in starts {
        let mut next = Some(start).filter(|&start| numbers[index(start)] == 0);
        loop {
            if let Some(node) = next.take() {
                open.push(node);
                numbers[index(node)] = open.len() as u32;
                path.push((open.len() as u32, open.len() as u32, successors(node)));
            }
            let Some((place, lowest, rest)) = path.last_mut() else { break };
            match rest.next().map(|node| (node, numbers[index(node)])) {
                Some((node, 0)) => next = Some(node),
                Some((_, number)) => *lowest = number.min(*lowest),
                None => {
                    let (place, lowest) = (*place, *lowest);
                    path.pop();
                    if lowest == place {
                        close(&open[place as usize - 1..]);
                        open.drain(place as usize - 1..).for_each(|member| numbers[index(member)] = u32::MAX);
                    } else if let Some((_, above, _)) = path.last_mut() {
                        *above = lowest.min(*above);
                    }
                }
            }
        }
    }
}
