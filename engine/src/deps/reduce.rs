//! Transitive reduction of a graph that is given node by node in topological order.

use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::EdgeKind;

#[derive(Clone, Default)]
struct Vertex {
    predecessors: SmallVec<[u32; 4]>,
    successors: SmallVec<[u32; 4]>,
    /// The latest node of which this one is known to be an ancestor; 0 is nobody's descendant.
    ancestor_of: u32,
    /// The latest node whose search has gone forward through this one.
    visit: u32,
}

/// A node's ancestors among the last thousand or so nodes, as bits. Word `k` holds the nodes whose
/// number divided by 64 is `k` less than its own.
type Recent = [u64; 16];
const WINDOW: usize = 16 * 64;

/// Most edges are short, and are settled by `recent`; a longer one takes a search.
#[derive(Clone, Default)]
pub(super) struct Reducer {
    vertices: Vec<Vertex>,
    /// A ring, since older nodes' sets are never read.
    recent: Vec<Recent>,
}

impl Reducer {
    pub fn is_sink(&self, node: usize) -> bool {
        self.vertices[node].successors.is_empty()
    }

    /// Adds the next node, and leaves in `wanted` only the predecessors that no other implies.
    pub fn push(&mut self, wanted: &mut Vec<(usize, EdgeKind)>) {
        let node = self.vertices.len() as u32;
        wanted.sort_unstable_by_key(|&(from, kind)| (std::cmp::Reverse(from), kind));
        wanted.dedup_by_key(|edge| edge.0);
        // Ancestors of the kept predecessors whose own predecessors are not yet marked.
        let mut frontier = BinaryHeap::new();
        let mut recent = Recent::default();
        wanted.retain(|&(from, _)| {
            let word = node as usize / 64 - from / 64;
            let bit = 1 << (from % 64);
            let implied = match recent.get_mut(word) {
                Some(bits) => std::mem::replace(bits, *bits | bit) & bit != 0,
                None => self.is_ancestor(from as u32, node, &mut frontier),
            };
            if !implied {
                recent
                    .iter_mut()
                    .skip(word)
                    .zip(self.recent[from % WINDOW])
                    .for_each(|(ours, theirs)| *ours |= theirs);
            }
            self.mark(from as u32, node, &mut frontier);
            !implied
        });
        wanted.reverse();
        match self.recent.get_mut(node as usize % WINDOW) {
            Some(slot) => *slot = recent,
            None => self.recent.push(recent),
        }
        wanted.iter().for_each(|&(from, _)| self.vertices[from].successors.push(node));
        let predecessors = wanted.iter().map(|edge| edge.0 as u32).collect();
        self.vertices.push(Vertex { predecessors, ..Vertex::default() });
    }

    fn mark(&mut self, ancestor: u32, node: u32, frontier: &mut BinaryHeap<u32>) {
        let vertex = &mut self.vertices[ancestor as usize];
        if std::mem::replace(&mut vertex.ancestor_of, node) != node {
            frontier.push(ancestor);
        }
    }

    /// Searches forward from `start` and back from `node` by turns, since in real graphs one of
    /// the two ends soon: a weight has a long future but no past, and a result the reverse.
    fn is_ancestor(&mut self, start: u32, node: u32, frontier: &mut BinaryHeap<u32>) -> bool {
        // Each node of the forward path, with how many of its successors are still to be tried.
        let mut path: SmallVec<[(u32, usize); 8]> = SmallVec::new();
        path.push((start, self.vertices[start as usize].successors.len() + 1));
        let mut credit = 0isize;
        while let Some((at, left)) = path.last_mut() {
            let marked = |vertex: u32| self.vertices[vertex as usize].ancestor_of == node;
            if marked(*at) {
                path.iter().for_each(|&(ancestor, _)| self.mark(ancestor, node, frontier));
                return true;
            } else if marked(start) {
                // The search back got here first, and says nothing of the forward path.
                path.iter().for_each(|&(unsettled, _)| self.vertices[unsettled as usize].visit = 0);
                return true;
            }
            let Some(&latest) = frontier.peek().filter(|&&latest| latest > start) else { break };
            let count = self.vertices[latest as usize].predecessors.len();
            if credit > count as isize {
                credit -= count as isize + 1;
                frontier.pop();
                for position in 0..count {
                    self.mark(
                        self.vertices[latest as usize].predecessors[position],
                        node,
                        frontier,
                    );
                }
            } else if *left == 0 {
                path.pop();
            } else {
                (credit, *left) = (credit + 1, *left - 1);
                // First comes the last descendant that a search found, which shortens a long way.
                let from = &self.vertices[*at as usize];
                let next = from.successors.get(*left).copied().unwrap_or(from.ancestor_of.max(*at));
                let vertex = &mut self.vertices[next as usize];
                // Past `latest` all ancestors are marked already, so an unmarked node is none.
                let unseen = std::mem::replace(&mut vertex.visit, node) != node && next < latest;
                if unseen || vertex.ancestor_of == node {
                    path.push((next, vertex.successors.len() + 1));
                }
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{EdgeKind, Reducer};

    proptest! {
            #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

            #[test]
            fn exactly_the_implied_edges_go(
                picks in prop::collection::vec(prop::collection::vec(0usize..1000, 0..9), 1..64),
                // Idle nodes between the others make the edges short, mixed or all long.
                spacing in prop::sample::select(&[1usize, 50, 200, 1100][..]),
            ) {
    let mut reducer = Reducer::default();
    let mut ancestors = Vec::<u64>::new();
                for (node, picks) in picks.iter().enumerate() {
                    let sources = picks.iter().filter_map(|pick| pick.checked_rem(node));
                    let mut wanted: Vec<_> = sources.map(|from| (from * spacing, EdgeKind::Value)).collect();
                    let set = |edges: &[(usize, _)]| edges.iter().fold(0, |set, edge| set | 1 << (edge.0 / spacing));
                    let implied = wanted.iter().fold(0, |set, edge| set | ancestors[edge.0 / spacing]);
                    let direct: u64 = set(&wanted);
                    ancestors.push(direct | implied);
                    reducer.push(&mut wanted);
                    prop_assert_eq!(set(&wanted), direct & !implied);
                    (1..spacing).for_each(|_| reducer.push(&mut Vec::new()));
                }
            }
        }
}
