//! Shardy's ops that change only a sharding: the result's must follow from the operand's.
//!
//! The axes are compared here as they are written. Which device holds what is not decided here.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::sharding::{axis_list, end, in_mesh_order};
use super::{Check, distinct_dims, require};
use crate::error::{Error, Result};
use crate::ops::SdyCollective;
use crate::{Axes, AxisRef, Function, Mesh, Module, Op, OpKind, Sharding, Value};

/// Takes a function whose ops are otherwise well formed.
pub(super) fn function(module: &Module, function: &Function) -> Result<()> {
    let mut ops = Vec::new();
    function.body.walk(&mut |op| {
        use OpKind::*;
        if !op.regions.is_empty()
            || matches!(op.kind, SdyCollective(_) | Reshard | ShardingConstraint | Unknown { .. })
        {
            ops.push(op);
        }
    });
    let mut implied = Implied::default();
    for op in ops {
        let at_op = |why| Error::new(op.origin.position, format!("{}: {why}", op.kind.name()));
        let sharding = |value: Value| match function.sharding(value) {
            Some(own) => Some(Some(own)),
            None => implied.get(&value).map_or(Some(None), |known| known.as_deref().map(Some)),
        };
        let ends = || Some((sharding(op.operands[0])?, function.sharding(op.results[0])?));
        match &op.kind {
            OpKind::SdyCollective(_) if function.ty(op.results[0]).as_tensor().is_none() => Ok(()),
            OpKind::SdyCollective(kind) => {
                ends().map_or(Ok(()), |(from, to)| collective(module, kind, from, to))
            }
            OpKind::Reshard | OpKind::ShardingConstraint => match ends() {
                Some((Some(from), to)) if same_mesh(module, from, to) => keeps_reduction(from, to),
                _ => Ok(()),
            },
            _ => {
                imply(function, op, &mut implied);
                Ok(())
            }
        }
        .map_err(at_op)?;
    }
    Ok(())
}

/// The shardings that values have from their op. `None` where an unknown op may give one.
type Implied<'a> = FxHashMap<Value, Option<Cow<'a, Sharding>>>;

fn imply<'a>(function: &'a Function, op: &'a Op, implied: &mut Implied<'a>) {
    for region in &op.regions {
        for (index, &argument) in region.arguments.iter().enumerate() {
            if let OpKind::ManualComputation(manual) = &op.kind {
                let mut free = manual.in_shardings[index].clone();
                let dims = free.dims.iter_mut().map(|dim| &mut dim.axes);
                for axes in dims.chain([&mut free.replicated, &mut free.unreduced]) {
                    axes.retain(|part| manual.manual_axes.iter().all(|it| it.axis != part.axis));
                }
                implied.insert(argument, Some(Cow::Owned(free)));
            } else if op.kind == OpKind::While {
                let carried = function.sharding(op.results[index]);
                implied.extend(carried.map(|own| (argument, Some(Cow::Borrowed(own)))));
            }
        }
    }
    if matches!(op.kind, OpKind::Unknown { .. }) {
        implied.extend(op.results.iter().map(|&result| (result, None)));
    }
}

fn overlap(a: &[AxisRef], b: &[AxisRef]) -> bool {
    let meet = |a: &AxisRef, b: &AxisRef| {
        let inside = u64::from(a.pre_size) < end(b) && u64::from(b.pre_size) < end(a);
        a == b || a.axis == b.axis && inside
    };
    a.iter().any(|a| b.iter().any(|b| meet(a, b)))
}

/// Parts of an axis that meet become one.
fn merged<'a>(parts: impl IntoIterator<Item = &'a AxisRef>) -> Axes {
    let mut axes = Axes::new();
    for &part in parts {
        match axes.last_mut() {
            Some(last)
                if last.axis == part.axis
                    && end(last) == u64::from(part.pre_size)
                    && part.size > 1 =>
            {
                last.size *= part.size;
            }
            _ => axes.push(part),
        }
    }
    axes
}

fn union(a: &[AxisRef], b: &[AxisRef]) -> Axes {
    let mut parts = [a, b].concat();
    parts.sort_unstable();
    merged(&parts)
}

/// Takes `minor` off the end of one dimension's axes.
fn take_minor(mesh: &Mesh, dims: &mut [Axes], dim: usize, minor: &[AxisRef]) -> Check {
    let axes = &mut dims[dim];
    for part in minor.iter().rev() {
        let ends_with = |last: &AxisRef| {
            last.axis == part.axis && end(last) == end(part) && last.pre_size <= part.pre_size
        };
        let last = axes.pop().filter(ends_with).ok_or_else(|| {
            format!("dimension {dim} of the operand does not end with {}", mesh.show(minor))
        })?;
        let size = part.pre_size / last.pre_size;
        axes.extend((size > 1).then_some(AxisRef { size, ..last }));
    }
    Ok(())
}

fn same_mesh(module: &Module, a: &Sharding, b: &Sharding) -> bool {
    let [a, b] = [a, b].map(|sharding| module.mesh(sharding.mesh));
    a.axes == b.axes && a.device_ids == b.device_ids
}

fn keeps_reduction(from: &Sharding, to: &Sharding) -> Check {
    require!(
        from.reduction == to.reduction || !overlap(&from.unreduced, &to.unreduced),
        "an axis that stays unreduced cannot change from {} to {}",
        from.reduction,
        to.reduction
    );
    Ok(())
}

fn collective(
    module: &Module,
    kind: &SdyCollective,
    from: Option<&Sharding>,
    to: &Sharding,
) -> Check {
    use SdyCollective::*;
    let mesh = module.mesh(to.mesh);
    let rank = to.dims.len();
    let may_lack = matches!(kind, AllSlice(_) | AllReduce(..) | ReduceScatter(..));
    require!(from.is_some() || may_lack, "its operand needs a sharding");
    let replicated = Sharding::replicated(to.mesh, rank);
    let from = from.unwrap_or(&replicated);
    require!(from.dims.len() == rank, "only one of its operand and result is on a single device");
    if *kind == Permute {
        return permute(module, from, to);
    }
    // A whole tensor lies alike on every mesh, so it can be sliced onto any.
    let is_whole = from.unreduced.is_empty() && from.dims.iter().all(|dim| dim.axes.is_empty());
    require!(
        same_mesh(module, from, to) || is_whole && matches!(kind, AllSlice(_)),
        "its operand is on @{}, and its result on @{}",
        module.mesh(from.mesh).name,
        mesh.name
    );

    let lists: Vec<&[AxisRef]> = match kind {
        AllGather(dims) | AllSlice(dims) | ReduceScatter(_, dims) | ShardedToUnreduced(dims) => {
            require!(dims.len() == rank, "it needs axes for {rank} dimensions");
            dims.iter().map(|axes| &axes[..]).collect()
        }
        AllToAll(moves) => moves.iter().map(|each| &each.axes[..]).collect(),
        AllReduce(_, axes) | ReplicatedToUnreduced(axes) => {
            in_mesh_order(mesh, "its", axes)?;
            vec![axes]
        }
        Permute => Vec::new(),
    };
    axis_list(mesh, &lists)?;
    let mut dims: Vec<_> = from.dims.iter().map(|dim| dim.axes.clone()).collect();
    let named = lists.concat();
    let split = dims.iter().flatten().copied().collect::<Axes>();
    match kind {
        AllGather(axes) | ShardedToUnreduced(axes) => {
            (0..rank).try_for_each(|dim| take_minor(mesh, &mut dims, dim, &axes[dim]))?
        }
        AllSlice(axes) | ReduceScatter(_, axes) => {
            dims.iter_mut().zip(axes).for_each(|(own, more)| *own = merged(own.iter().chain(more)))
        }
        AllToAll(moves) => {
            let empty = moves.is_empty() || lists.iter().any(|axes| axes.is_empty());
            require!(!empty, "it needs axes to move");
            distinct_dims("its moves", moves.iter().flat_map(|each| [&each.from, &each.to]), rank)?;
            require!(
                moves.is_sorted_by_key(|each| each.from),
                "its moves must be in the order of their sources"
            );
            for each in moves {
                take_minor(mesh, &mut dims, each.from, &each.axes)?;
                dims[each.to] = merged(dims[each.to].iter().chain(&each.axes));
            }
        }
        AllReduce(..) => {
            require!(
                !overlap(&named, &split) && !overlap(&named, &from.replicated),
                "its operand is split or marked replicated along one of its axes"
            );
        }
        ReplicatedToUnreduced(_) => {
            require!(!named.is_empty(), "it needs an axis");
            require!(
                !overlap(&named, &split) && !overlap(&named, &from.unreduced),
                "its operand is not replicated along all of its axes"
            );
        }
        Permute => {}
    }
    for (dim, (expected, found)) in dims.iter().zip(&to.dims).enumerate() {
        require!(
            *expected == found.axes,
            "dimension {dim} of its result must be {{{}}}, not {{{}}}",
            mesh.show(expected),
            mesh.show(&found.axes)
        );
    }
    if !matches!(kind, AllGather(_) | AllSlice(_) | AllToAll(_)) {
        keeps_reduction(from, to)?;
    }
    partial_values(kind, &named, from, to)
}

/// What a collective along `named` leaves of its operand's unreduced axes.
fn partial_values(
    kind: &SdyCollective,
    named: &[AxisRef],
    from: &Sharding,
    to: &Sharding,
) -> Check {
    use SdyCollective::*;
    let Sharding { unreduced, reduction, .. } = from;
    match kind {
        AllReduce(own, _) | ReduceScatter(own, _) => {
            require!(
                !overlap(named, &to.unreduced),
                "its result is unreduced along one of its axes"
            );
            require!(
                own == reduction || *unreduced == to.unreduced,
                "it reduces by {own} what is unreduced by {reduction}"
            );
            require!(
                to.unreduced.iter().all(|part| overlap(&[*part], unreduced)),
                "its result has an unreduced axis that its operand lacks"
            );
        }
        ShardedToUnreduced(_) | ReplicatedToUnreduced(_) => {
            require!(
                union(unreduced, named) == to.unreduced,
                "its result must be unreduced along its operand's unreduced axes and its own, and no others"
            );
        }
        AllGather(_) | AllSlice(_) | AllToAll(_) | Permute => {}
    }
    Ok(())
}

/// The same pieces go to other devices.
fn permute(module: &Module, from: &Sharding, to: &Sharding) -> Check {
    let [source, target] = [from, to].map(|sharding| module.mesh(sharding.mesh));
    require!(
        from.mesh == to.mesh
            || source.axes == target.axes && source.device_ids != target.device_ids,
        "another mesh must have the same axes, and its devices in another order"
    );
    for (dim, ends) in from.dims.iter().zip(&to.dims).enumerate() {
        let [before, after] = <[_; 2]>::from(ends)
            .map(|dim| dim.axes.iter().map(|part| part.size as usize).product::<usize>());
        require!(before == after, "dimension {dim} cannot go from {before} shards to {after}");
    }
    Ok(())
}
