//! The cheapest sequence of collectives between two layouts on one mesh.
//!
//! Axes are cut into parts of prime size, so that any two layouts are arrangements of the same
//! parts. A best-first search then moves them. A step costs the elements that a device receives.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use shardcheck_ir::ops::{AxisMove, SdyCollective};
use shardcheck_ir::{Axes, AxisRef};

use crate::axes::{self, clash, count};
use crate::layout::{DimAxes, Layout, nests, volume};

/// Past this many states the search takes the best that it has.
const MAX_STATES: usize = 2000;

pub(super) struct Plan {
    /// Each with the layout after it; `None` only renames the layout.
    pub steps: Vec<(Option<SdyCollective>, Layout)>,
    pub cost: usize,
}

#[derive(Clone, PartialEq)]
struct State {
    dims: DimAxes,
    /// Unreduced, and to be reduced.
    pending: Axes,
    /// Unreduced, as wanted.
    kept: Axes,
}

#[derive(Clone, Copy)]
enum Move {
    Slice,
    Gather,
    AllToAll { from: usize, to: usize },
    Permute,
    AllReduce,
    ReduceScatter,
    ToUnreduced,
}

struct Reached {
    state: State,
    /// The state before, and the move from there.
    way: Option<(usize, Move)>,
    /// Elements, then steps.
    cost: (usize, usize),
}

struct Search<'a> {
    shape: &'a [usize],
    goal: DimAxes,
    goal_unreduced: Axes,
    /// The parts of both layouts, the goal's first. No other is used: it might be manual.
    parts: Vec<AxisRef>,
}

/// Cuts `parts` wherever a part in `all` begins or ends, and further into primes.
fn primes(parts: &[AxisRef], all: &[AxisRef]) -> Axes {
    let mut cut = Axes::new();
    for mut rest in parts.iter().copied() {
        while rest.size > 1 {
            let bounds = all
                .iter()
                .filter(|other| other.axis == rest.axis)
                .flat_map(|other| [other.pre_size, other.pre_size * other.size]);
            let inner = bounds
                .filter(|&bound| bound > rest.pre_size && bound.is_multiple_of(rest.pre_size))
                .map(|bound| bound / rest.pre_size);
            let reach =
                inner.filter(|&size| rest.size.is_multiple_of(size)).min().unwrap_or(rest.size);
            let major;
            (major, rest) = axes::split(
                rest,
                (2..=reach).find(|&prime| reach.is_multiple_of(prime)).unwrap_or(reach) as usize,
            );
            cut.push(major);
        }
    }
    cut
}

fn used(layout: &Layout) -> impl Iterator<Item = AxisRef> {
    layout.dims.iter().flatten().chain(&layout.unreduced).copied()
}

pub(super) fn search(shape: &[usize], from: &Layout, to: &Layout) -> Plan {
    let all: Vec<_> = used(to).chain(used(from)).collect();
    let cut = |dims: &DimAxes| dims.iter().map(|dim| primes(dim, &all)).collect::<DimAxes>();
    let search = Search {
        shape,
        goal: cut(&to.dims),
        goal_unreduced: primes(&to.unreduced, &all),
        parts: primes(&all, &all).into_vec(),
    };
    let stays =
        |part: &AxisRef| from.reduction == to.reduction && search.goal_unreduced.contains(part);
    let (kept, pending) = primes(&from.unreduced, &all).into_iter().partition(stays);
    let reached = search.run(State { dims: cut(&from.dims), pending, kept });

    let mut plan = Plan { steps: Vec::new(), cost: reached[reached.len() - 1].cost.0 };
    let mut at = &reached[reached.len() - 1];
    let missing = axes::sorted(
        search.goal_unreduced.iter().copied().filter(|part| !at.state.kept.contains(part)),
    );
    plan.steps.extend(
        (!missing.is_empty())
            .then(|| (Some(SdyCollective::ReplicatedToUnreduced(missing)), to.clone())),
    );
    while let Some((before, step)) = at.way {
        let State { dims, pending, kept } = &at.state;
        let reduction = if pending.is_empty() { to.reduction } else { from.reduction };
        let dims = dims.iter().map(|dim| axes::joined(dim.iter().copied())).collect();
        let layout = Layout::new(
            from.mesh.or(to.mesh),
            dims,
            axes::sorted(pending.iter().chain(kept).copied()),
            reduction,
        );
        plan.steps.push((Some(collective(step, &reached[before].state, &at.state, from)), layout));
        at = &reached[before];
    }
    plan.steps.reverse();
    plan
}

fn collective(step: Move, before: &State, after: &State, from: &Layout) -> SdyCollective {
    let beyond = |long: &Axes, short: &Axes| axes::joined(long[short.len()..].iter().copied());
    let each_beyond = |long: &State, short: &State| {
        long.dims.iter().zip(&short.dims).map(|(long, short)| beyond(long, short)).collect()
    };
    match step {
        Move::Slice => SdyCollective::AllSlice(each_beyond(after, before)),
        Move::Gather => SdyCollective::AllGather(each_beyond(before, after)),
        Move::AllToAll { from, to } => SdyCollective::AllToAll(vec![AxisMove {
            axes: beyond(&after.dims[to], &before.dims[to]),
            from,
            to,
        }]),
        Move::Permute => SdyCollective::Permute,
        Move::AllReduce => {
            SdyCollective::AllReduce(from.reduction, axes::sorted(before.pending.iter().copied()))
        }
        Move::ReduceScatter => {
            SdyCollective::ReduceScatter(from.reduction, each_beyond(after, before))
        }
        Move::ToUnreduced => SdyCollective::ShardedToUnreduced(each_beyond(before, after)),
    }
}

impl State {
    fn is_free(&self, part: AxisRef) -> bool {
        !self
            .dims
            .iter()
            .flatten()
            .chain(&self.pending)
            .chain(&self.kept)
            .any(|&own| clash(own, part))
    }
}

impl Search<'_> {
    /// Every state reached, with the goal last.
    fn run(&self, start: State) -> Vec<Reached> {
        let least = volume(&self.goal, self.shape);
        let mut reached = vec![Reached { state: start, way: None, cost: (0, 0) }];
        let mut open = BinaryHeap::from([Reverse(((0, 0), 0))]);
        while let Some(Reverse((_, index))) = open.pop() {
            let state = reached[index].state.clone();
            let (elements, steps) = reached[index].cost;
            if state.dims == self.goal && state.pending.is_empty() {
                reached.truncate(index + 1);
                break;
            }
            let hurried = reached.len() > MAX_STATES;
            if hurried {
                open.clear();
            }
            self.moves(&state, hurried, &mut |step, next| {
                let is_local = matches!(step, Move::Slice | Move::ToUnreduced);
                let cost = (
                    elements + if is_local { 0 } else { volume(&next.dims, self.shape) },
                    steps + if is_local { 1 } else { 4 },
                );
                if hurried || !reached.iter().any(|known| known.cost <= cost && known.state == next)
                {
                    // Whatever still needs a collective ends with one that gives a whole piece.
                    let arrived = next.pending.is_empty()
                        && (0..next.dims.len())
                            .all(|dim| self.agreed(&next, dim) == next.dims[dim].len());
                    let ahead = if arrived || !self.goal_unreduced.is_empty() {
                        (0, 0)
                    } else {
                        (least, 4)
                    };
                    open.push(Reverse(((cost.0 + ahead.0, cost.1 + ahead.1), reached.len())));
                    reached.push(Reached { state: next, way: Some((index, step)), cost });
                }
            });
        }
        reached
    }

    /// How many major parts of a dimension are the goal's.
    fn agreed(&self, state: &State, dim: usize) -> usize {
        state.dims[dim]
            .iter()
            .zip(&self.goal[dim])
            .take_while(|(own, wanted)| own == wanted)
            .count()
    }

    /// The most parts of a dimension that can stay, both to be gathered to and sliced from.
    fn base(&self, state: &State, dim: usize) -> usize {
        let own = &state.dims[dim];
        let size = self.shape[dim];
        (0..=self.agreed(state, dim))
            .rfind(|&length| {
                nests(size, &own[..length], own) && nests(size, &own[..length], &self.goal[dim])
            })
            .unwrap_or(0)
    }

    /// A dimension with as many of the goal's next parts as are `available`.
    fn advanced(
        &self,
        state: &State,
        dim: usize,
        available: impl Fn(AxisRef) -> bool,
    ) -> Option<Axes> {
        let own = &state.dims[dim];
        let goal = &self.goal[dim];
        let size = self.shape[dim];
        let end = own.len()
            + goal.strip_prefix(&own[..])?.iter().take_while(|&&part| available(part)).count();
        let reachable =
            |&end: &usize| nests(size, own, &goal[..end]) && nests(size, &goal[..end], goal);
        (own.len() + 1..=end).rfind(reachable).map(|end| goal[..end].into())
    }

    /// A dimension with `parts` added, if the goal has room for that many shards.
    fn extended(&self, state: &State, dim: usize, parts: &[AxisRef]) -> Option<Axes> {
        let longer: Axes = state.dims[dim].iter().chain(parts).copied().collect();
        (count(&self.goal[dim]).is_multiple_of(count(&longer))
            && nests(self.shape[dim], &state.dims[dim], &longer))
        .then_some(longer)
    }

    /// In a hurry there is one move: the next of slice, reduce and gather that applies.
    fn moves(&self, state: &State, hurried: bool, offer: &mut impl FnMut(Move, State)) {
        let dims = 0..state.dims.len();
        let with = |dim: usize, parts: Axes| {
            let mut next = state.clone();
            next.pending.retain(|part| !parts.contains(part));
            next.dims[dim] = parts;
            next
        };
        // A slice towards the goal is free, and makes all that follows cheaper.
        let sliced = dims.clone().map(|dim| {
            self.advanced(state, dim, |part| state.is_free(part))
                .unwrap_or_else(|| state.dims[dim].clone())
        });
        let sliced = State { dims: sliced.collect(), ..state.clone() };
        if sliced != *state {
            return offer(Move::Slice, sliced);
        }
        if !state.pending.is_empty() {
            offer(Move::AllReduce, State { pending: Axes::new(), ..state.clone() });
        }
        let gathered = State {
            dims: dims.clone().map(|dim| state.dims[dim][..self.base(state, dim)].into()).collect(),
            ..state.clone()
        };
        if gathered != *state && state.pending.is_empty() {
            offer(Move::Gather, gathered);
        }
        if hurried {
            return;
        }
        for dim in dims.clone() {
            let own = &state.dims[dim];
            let scattered = self.advanced(state, dim, |part| state.pending.contains(&part));
            let anywhere = [&state.pending[..]]
                .into_iter()
                .chain(state.pending.chunks(1))
                .filter(|parts| !parts.is_empty());
            for parts in scattered
                .into_iter()
                .chain(anywhere.filter_map(|parts| self.extended(state, dim, parts)))
            {
                offer(Move::ReduceScatter, with(dim, parts));
            }
            // A slice along the wrong axis is free too, and a permute can put it right.
            let free = self.parts.iter().filter(|&&part| state.is_free(part));
            if let Some(parts) = free.filter_map(|&part| self.extended(state, dim, &[part])).next()
            {
                offer(Move::Slice, with(dim, parts));
            }
            for length in (self.base(state, dim)..own.len())
                .filter(|&length| nests(self.shape[dim], &own[..length], own))
            {
                let shorter = with(dim, own[..length].into());
                let leaving = &own[length..];
                for (to, parts) in dims
                    .clone()
                    .filter(|&to| to != dim)
                    .filter_map(|to| Some((to, self.extended(state, to, leaving)?)))
                {
                    let mut next = shorter.clone();
                    next.dims[to] = parts;
                    offer(Move::AllToAll { from: dim, to }, next);
                }
                if state.pending.is_empty()
                    && leaving.iter().all(|part| self.goal_unreduced.contains(part))
                {
                    offer(
                        Move::ToUnreduced,
                        State {
                            kept: state.kept.iter().chain(leaving).copied().collect(),
                            ..shorter
                        },
                    );
                } else {
                    offer(Move::Gather, shorter);
                }
            }
        }
        if let Some(next) = self.permuted(state).filter(|next| next != state) {
            offer(Move::Permute, next);
        }
    }

    /// As many shards in each dimension as now, along as many of the goal's parts as fit.
    fn permuted(&self, state: &State) -> Option<State> {
        let mut next =
            State { dims: DimAxes::from_elem(Axes::new(), state.dims.len()), ..state.clone() };
        let lacking = |next: &State, dim: usize| count(&state.dims[dim]) / count(&next.dims[dim]);
        let fits = |next: &State, dim, part: AxisRef| {
            lacking(next, dim).is_multiple_of(part.size as usize) && next.is_free(part)
        };
        for (dim, goal) in self.goal.iter().enumerate() {
            for &part in goal {
                if !fits(&next, dim, part) {
                    break;
                }
                next.dims[dim].push(part);
            }
        }
        for dim in 0..state.dims.len() {
            while lacking(&next, dim) > 1 {
                let part = *self.parts.iter().find(|&&part| fits(&next, dim, part))?;
                next.dims[dim].push(part);
            }
        }
        Some(next)
    }
}
