//! The two ops whose sharding Shardy's pipeline changes again after propagation, to steer XLA.
//! Each is computed in another layout, and then resharded to the one that was propagated.

use shardcheck_ir::{
    Axes, AxisRef, DimSharding, FactorKind, Function, Mesh, Op, OpKind, Sharding, Value,
};

use super::step::common_mesh;
use crate::axes::{self, count};
use crate::projection::Projection;
use crate::rewrite::{Definitions, for_each_region, for_each_use};
use crate::rules::{self, Purpose};

pub(super) fn apply(function: &mut Function, meshes: &[Mesh]) {
    let values = Definitions::of(function);
    let mut changes = Vec::new();
    function.body.walk(&mut |op| {
        let sharding = match op.kind {
            OpKind::Dot(_) => as_operands_lie(op, &values, meshes),
            OpKind::Concatenate { dimension } => by_vote(op, dimension, &values, meshes),
            _ => None,
        };
        changes.extend(sharding.map(|sharding| (op.results[0], sharding)));
    });
    if changes.is_empty() {
        return;
    }
    let mut resharded: Vec<_> = (0..function.values.len() as u32).map(Value).collect();
    for (result, sharding) in changes {
        let replicated = Sharding::replicated(sharding.mesh, sharding.dims.len());
        let propagated =
            function.values[result.index()].sharding.replace(sharding).unwrap_or(replicated);
        resharded[result.index()] =
            function.new_value(function.ty(result).clone(), Some(propagated));
    }
    for_each_use(&mut function.body, &mut |value| *value = resharded[value.index()]);
    for_each_region(&mut function.body, &mut |region| {
        for op in std::mem::take(&mut region.ops) {
            let changed = op.results.first().filter(|result| resharded[result.index()] != **result);
            let mut reshard = changed
                .map(|&result| Op::new(OpKind::Reshard, &[result], &[resharded[result.index()]]));
            reshard.iter_mut().for_each(|reshard| reshard.origin = op.origin);
            region.ops.extend([op].into_iter().chain(reshard));
        }
    });
}

/// A concatenation whose tensors differ takes the axes that most elements have. Those of the joined
/// dimension then move to other dimensions with room for them, unless it only rejoins slices.
fn by_vote(op: &Op, joined: usize, values: &Definitions, meshes: &[Mesh]) -> Option<Sharding> {
    let shape = values.shape(op.results[0]);
    let own = values.function.sharding(op.results[0]);
    op.operands.iter().find(|&&operand| values.function.sharding(operand) != own)?;
    let sharded = |&value: &Value| {
        Some((values.function.sharding(value)?, values.shape(value).iter().product::<usize>()))
    };
    let voters: Vec<_> = op
        .operands
        .iter()
        .chain(&op.results)
        .filter_map(sharded)
        .filter(|(sharding, _)| sharding.dims.iter().any(|dim| !dim.axes.is_empty()))
        .collect();
    let on_its_mesh = |upto: usize| {
        voters[..=upto].iter().filter(|(other, _)| other.mesh == voters[upto].0.mesh).count()
    };
    let id = voters[(0..voters.len()).rev().max_by_key(|&upto| on_its_mesh(upto))?].0.mesh;
    let mesh = &meshes[id.0 as usize];
    voters.iter().all(|(other, _)| meshes[other.mesh.0 as usize].axes == mesh.axes).then_some(())?;

    let mut ballots = Vec::new();
    for (dim, own) in voters.iter().flat_map(|(sharding, _)| sharding.dims.iter().enumerate()) {
        for prefix in (1..=own.axes.len()).map(|length| &own.axes[..length]) {
            let votes: usize = voters
                .iter()
                .filter(|(other, _)| axes::is_prefix(prefix, &other.dims[dim].axes))
                .map(|(_, elements)| elements)
                .sum();
            ballots.push((votes, dim, prefix));
        }
    }
    let mut dims = vec![Axes::new(); shape.len()];
    loop {
        let still_open = |&(votes, dim, wanted): &(usize, usize, &[AxisRef])| {
            let taken: Axes = dims
                .iter()
                .enumerate()
                .filter(|&(other, _)| other != dim)
                .flat_map(|(_, axes)| axes.clone())
                .collect();
            let whole = wanted
                .iter()
                .take_while(|&&part| axes::clear_of(part, &taken) == Some(part))
                .count();
            let left: Axes = wanted[..whole]
                .iter()
                .copied()
                .chain(wanted.get(whole).and_then(|&part| axes::clear_of(part, &taken)))
                .collect();
            let names: Vec<_> =
                left.iter().map(|part| (&mesh.axes[part.axis as usize].name, *part)).collect();
            axes::is_strict_prefix(&dims[dim], &left).then(|| {
                (
                    (
                        votes,
                        dim != joined,
                        count(&left) / count(&dims[dim]),
                        dim,
                        left.len(),
                        names,
                    ),
                    left,
                )
            })
        };
        let Some(((.., dim, _, _), axes)) = ballots.iter().filter_map(still_open).max() else {
            break;
        };
        dims[dim] = axes;
    }
    if rules::rule(op, values, Purpose::Propagate { conservative: false })?.factors[joined].kind
        == FactorKind::NeedReplication
    {
        let mut moving = std::mem::take(&mut dims[joined]);
        for (dim, axes) in dims.iter_mut().enumerate().filter(|&(dim, _)| dim != joined) {
            if !shape[dim].is_multiple_of(count(axes)) {
                continue;
            }
            let room = shape[dim] / count(axes);
            let (mut fitting, mut rest) = axes::dividing_prefix(&moving, room);
            // An axis is cut only to fill the dimension.
            if !moving.starts_with(&fitting) && count(&fitting) != room {
                fitting.pop();
                rest = moving[fitting.len()..].iter().copied().collect();
            }
            fitting.into_iter().for_each(|part| axes::push(axes, part));
            moving = rest;
        }
    }
    let new = Sharding::new(id, dims.into_iter().map(DimSharding::closed).collect());
    let is_split = new.dims.iter().any(|dim| !dim.axes.is_empty());
    own.map_or(is_split, |own| own.dims != new.dims || is_split && own.mesh != id).then_some(new)
}

/// A product whose result differs from its operands only in having the contracted axes on one
/// dimension is computed as the operands lie.
fn as_operands_lie(op: &Op, values: &Definitions, meshes: &[Mesh]) -> Option<Sharding> {
    let tensors = [op.operands[0], op.operands[1], op.results[0]];
    let shardings = tensors.map(|value| values.function.sharding(value));
    common_mesh(meshes, shardings.into_iter().flatten())?;
    let mut sharding = shardings[2].filter(|sharding| !sharding.dims.is_empty())?.clone();
    let rule = rules::rule(op, values, Purpose::Propagate { conservative: false })?;
    let dims = [&rule.operands[0], &rule.operands[1], &rule.results[0]];
    let [lhs, rhs, result] =
        [0, 1, 2].map(|index| Projection::of(shardings[index], dims[index], &rule.factors));
    let volume = |index: usize| values.shape(tensors[index]).iter().product::<usize>();
    let mut contracted = Axes::new();
    let mut free = Axes::new();
    let mut odd = Vec::new();
    for (factor, info) in rule.factors.iter().enumerate() {
        let (own, largest) = match (lhs.get(factor), rhs.get(factor)) {
            (Some(lhs), Some(rhs)) => {
                (Some(&lhs.axes).filter(|_| lhs.axes == rhs.axes)?, volume(0).max(volume(1)))
            }
            (lhs, rhs) => {
                let own = &lhs.or(rhs)?.axes;
                if own.iter().any(|&part| free.iter().any(|&other| axes::overlaps(part, other))) {
                    return None;
                }
                free.extend_from_slice(own);
                (own, volume(usize::from(lhs.is_none())))
            }
        };
        if info.kind == FactorKind::Reduction {
            contracted.extend_from_slice(own);
        } else if result.get(factor)?.axes != *own {
            odd.push((factor, own, largest));
        }
    }
    // A product's result has factor i as its dimension i.
    let [(dim, own, largest)] = odd[..] else { return None };
    let applies = !own.is_empty()
        && volume(2) <= largest
        && !contracted.is_empty()
        && sharding.dims[dim].axes == contracted;
    sharding.dims[dim].axes.clone_from(own);
    applies.then_some(sharding)
}
