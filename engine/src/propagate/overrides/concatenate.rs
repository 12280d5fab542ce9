//! The one sharding in which a concatenation of differently sharded tensors runs.
//!
//! It is built greedily, so that the most elements stay where they are. The joined dimension cannot
//! stay split, so its axes then spill into the other dimensions.

use shardcheck_ir::{Axes, AxisRef, Definitions, DimSharding, FactorKind, Mesh, Op, Sharding};

use crate::axes::{self, count};
use crate::rules::{self, Purpose};

/// One more move of the greedy search. The best is the greatest, field by field.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Move<'a> {
    /// How many elements have these axes already.
    support: usize,
    avoids_joined_dim: bool,
    /// How many times further the dimension is split.
    gain: usize,
    dim: usize,
    length: usize,
    by_name: Vec<(&'a str, AxisRef)>,
}

pub(super) fn sharding(
    op: &Op,
    joined: usize,
    values: &Definitions,
    meshes: &[Mesh],
) -> Option<Sharding> {
    let function = values.function;
    let is_split = |sharding: &Sharding| sharding.dims.iter().any(|dim| !dim.axes.is_empty());
    let propagated = function.sharding(op.results[0]);
    if op.operands.iter().all(|&operand| function.sharding(operand) == propagated) {
        return None;
    }
    let mut split = Vec::new();
    for &value in op.operands.iter().chain(&op.results) {
        let sharding = function.sharding(value).filter(|sharding| is_split(sharding));
        split.extend(sharding.map(|own| (own, values.shape(value).iter().product::<usize>())));
    }
    // Of meshes that differ only in the order of their devices, the first to be the most common.
    let so_far =
        |&at: &usize| split[..=at].iter().filter(|own| own.0.mesh == split[at].0.mesh).count();
    let id = split[(0..split.len()).rev().max_by_key(so_far)?].0.mesh;
    let mesh = &meshes[id.0 as usize];
    if split.iter().any(|(own, _)| meshes[own.mesh.0 as usize].axes != mesh.axes) {
        return None;
    }

    let shape = values.shape(op.results[0]);
    let mut dims = vec![Axes::new(); shape.len()];
    while let Some(best) = moves(&split, &dims, joined, mesh).into_iter().max() {
        dims[best.dim] = best.by_name.into_iter().map(|(_, part)| part).collect();
    }
    let rule = rules::rule(op, values, Purpose::Propagate { conservative: false })?;
    if rule.factors.get(joined)?.kind == FactorKind::NeedReplication {
        spill(&mut dims, joined, shape);
    }
    let new = Sharding::new(id, dims.into_iter().map(DimSharding::closed).collect());
    let differs = |old: &Sharding| old.dims != new.dims || is_split(&new) && old.mesh != id;
    propagated.map_or(is_split(&new), differs).then_some(new)
}

/// Each way to split one of `dims` further, by major axes that one of the tensors has there.
fn moves<'a>(
    tensors: &[(&Sharding, usize)],
    dims: &[Axes],
    joined: usize,
    mesh: &'a Mesh,
) -> Vec<Move<'a>> {
    let mut moves = Vec::new();
    for (dim, current) in dims.iter().enumerate() {
        let others = dims[..dim].iter().chain(&dims[dim + 1..]);
        let taken: Axes = others.flatten().copied().collect();
        let lists =
            tensors.iter().map(|&(sharding, elements)| (&sharding.dims[dim].axes, elements));
        for prefix in lists.clone().flat_map(|(list, _)| (1..=list.len()).map(|end| &list[..end])) {
            let free = axes::prefix_clear_of(prefix, &taken);
            let holders = lists.clone().filter(|(list, _)| axes::is_prefix(prefix, list));
            let named = |&part: &AxisRef| (&*mesh.axes[part.axis as usize].name, part);
            moves.extend(axes::is_strict_prefix(current, &free).then(|| Move {
                support: holders.map(|(_, elements)| elements).sum(),
                avoids_joined_dim: dim != joined,
                gain: count(&free) / count(current),
                dim,
                length: free.len(),
                by_name: free.iter().map(named).collect(),
            }));
        }
    }
    moves
}

/// Hands the joined dimension's axes, in order, to the dimensions that they split evenly.
fn spill(dims: &mut [Axes], joined: usize, shape: &[usize]) {
    let mut left = std::mem::take(&mut dims[joined]);
    for (dim, own) in dims.iter_mut().enumerate() {
        if dim == joined || !shape[dim].is_multiple_of(count(own)) {
            continue;
        }
        let room = shape[dim] / count(own);
        let (fitting, rest) = axes::dividing_prefix(&left, room);
        // An axis is cut in two only if that fills the dimension.
        let whole = left.iter().zip(&fitting).take_while(|(part, fits)| part == fits).count();
        if count(&fitting) == room {
            own.extend(fitting);
            left = rest;
        } else {
            own.extend(left.drain(..whole));
        }
        *own = axes::joined(own.iter().copied());
    }
}
