//! Decides which steps of a block wait for which.

use rustc_hash::FxHashMap;

use super::access::{Access, Mode};
use super::history::History;
use super::index::RegionIndex;
use super::linear::Symbol;
use super::reduce::Reducer;
use super::region::Region;
use super::steps::Step;
use super::views::{Facts, Root};
use super::{Edge, EdgeKind};

pub(super) struct Orderer<'a> {
    pub facts: &'a Facts<'a>,
    /// Whether any step of the function may touch all of memory.
    pub barriers: bool,
    pub edges: &'a mut Vec<Edge>,
}

type Histories = FxHashMap<Root, History>;

/// The reason for `later` to wait for an earlier access to the same elements.
fn reason(earlier_wrote: bool, later: &Access) -> EdgeKind {
    match later.mode {
        _ if later.root == Root::ANY => EdgeKind::Barrier,
        Mode::Read => EdgeKind::ReadAfterWrite,
        Mode::Write if earlier_wrote => EdgeKind::WriteAfterWrite,
        Mode::Write => EdgeKind::WriteAfterRead,
        Mode::Free => EdgeKind::Deallocation,
        Mode::Channel => EdgeKind::Channel,
    }
}

impl Orderer<'_> {
    /// Orders `steps` and all nested in them. `iteration` is set for the body of a loop.
    pub fn block(&mut self, steps: &mut [Step], iteration: Option<(Symbol, usize)>) {
        let mut histories = Histories::default();
        let mut reducer = Reducer::default();
        let mut wanted = Vec::new();
        for current in 0..steps.len() {
            if self.barriers {
                steps[current].accesses.push(Access::whole(Root::ANY, Mode::Read));
            }
            let step = &steps[current];
            wanted.clear();
            // A value from outside the block is waited for by the op that holds the block.
            let local = |node| steps[..current].binary_search_by_key(&node, |step| step.node).ok();
            wanted.extend(step.uses.iter().filter_map(|&(node, kind)| Some((local(node)?, kind))));
            // Reads go first, so that the history sees an op's own write come after them.
            for read in step.accesses.iter().filter(|access| access.mode == Mode::Read) {
                let writers = histories.entry(read.root).or_default().read(current, &read.region);
                wanted.extend(writers.into_iter().map(|writer| (writer, reason(true, read))));
            }
            for write in step.accesses.iter().filter(|access| access.mode != Mode::Read) {
                let mut wait = |earlier, wrote| wanted.push((earlier, reason(wrote, write)));
                histories.entry(write.root).or_default().write(current, &write.region, &mut wait);
            }
            wanted.retain(|edge| edge.0 != current);
            reducer.push(&mut wanted);
            wanted
                .iter()
                .for_each(|&(from, kind)| self.edge(steps[from].end, step.node, kind, false));
            steps[current].after = wanted.iter().map(|edge| edge.0).collect();
            self.bodies(&mut steps[current]);
        }
        steps.iter_mut().enumerate().for_each(|(index, step)| step.last = reducer.is_sink(index));
        if let Some((iteration, depth)) = iteration.filter(|(iteration, _)| iteration.count > 1) {
            histories.retain(|&root, _| self.facts.depth(root) <= depth);
            self.carry(steps, iteration, &histories, reducer);
        }
    }

    fn edge(&mut self, from: usize, to: usize, kind: EdgeKind, carried: bool) {
        self.edges.push(Edge { from, to, kind, carried });
    }

    fn bodies(&mut self, step: &mut Step) {
        for body in &mut step.bodies {
            self.block(body, step.iteration);
            for inner in body.iter() {
                if inner.after.is_empty() {
                    self.edge(step.node, inner.node, EdgeKind::Control, false);
                }
                if inner.last {
                    self.edge(inner.end, step.end, EdgeKind::Control, false);
                }
            }
        }
        if step.end != step.node && step.bodies.iter().all(Vec::is_empty) {
            self.edge(step.node, step.end, EdgeKind::Control, false);
        }
    }

    /// Adds the edges between iterations, by setting a second copy of the body after the first.
    fn carry(
        &mut self,
        steps: &mut [Step],
        iteration: Symbol,
        histories: &Histories,
        mut reducer: Reducer,
    ) {
        // By root and by whether they wrote: the accesses that outlive an iteration.
        type Earlier<'h> = RegionIndex<Vec<(&'h Region, usize)>>;
        let mut earlier: FxHashMap<(Root, bool), Earlier> = FxHashMap::default();
        for (&root, history) in histories {
            for (region, step, wrote) in history.live() {
                let index = earlier.entry((root, wrote)).or_default();
                let reach = region.over_all(iteration.number);
                match index.find(&reach) {
                    Some(slot) => index.slot(slot).1.push((region, step)),
                    None => index.insert(reach.into(), vec![(region, step)]),
                }
            }
        }
        let count = steps.len();
        // What the second copy has overwritten in every iteration alike hides the first copy.
        let mut hidden: FxHashMap<Root, RegionIndex<()>> = FxHashMap::default();
        for current in 0..count {
            let step = &steps[current];
            let mut wanted: Vec<_> =
                step.after.iter().map(|&from| (count + from, EdgeKind::Control)).collect();
            for access in &step.accesses {
                let writes = access.mode != Mode::Read;
                let reach = access.region.over_all(iteration.number);
                let hidden = hidden.entry(access.root).or_default();
                if hidden.find(&access.region).is_some() {
                    continue;
                } else if writes && reach == *access.region {
                    hidden.insert(access.region.clone(), ());
                }
                for wrote in [true, false].into_iter().filter(|&wrote| wrote || writes) {
                    let Some(index) = earlier.get_mut(&(access.root, wrote)) else { continue };
                    for slot in index.meeting(&reach) {
                        let met = index
                            .slot(slot)
                            .1
                            .iter()
                            .filter(|a| a.0.meets_later(&access.region, iteration));
                        wanted.extend(met.map(|&(_, from)| (from, reason(wrote, access))));
                    }
                }
            }
            reducer.push(&mut wanted);
            wanted.retain(|edge| edge.0 < count);
            wanted
                .iter()
                .for_each(|&(from, kind)| self.edge(steps[from].end, step.node, kind, true));
            steps[current].carried = wanted.iter().map(|edge| edge.0).collect();
        }
    }
}
