//! What real compilers ask of a program beyond what `shardcheck_ir::verify` does.

use shardcheck_ir::ops::{Collective, ReplicaGroups, Routine, Shifts};
use shardcheck_ir::{
    Axes, AxisRef, ElementType, Function, FunctionId, Mesh, MeshId, Module, Op, OpKind, Region,
    Sharding, Value,
};

pub(crate) fn shards(axes: &[AxisRef]) -> usize {
    axes.iter().map(|part| part.size as usize).product()
}

pub(crate) fn axis_lists(sharding: &mut Sharding) -> impl Iterator<Item = &mut Axes> {
    let split = sharding.dims.iter_mut().map(|dim| &mut dim.axes);
    split.chain([&mut sharding.replicated, &mut sharding.unreduced])
}

/// Writes meshes and shardings in the one way that Shardy's verifier accepts.
pub(crate) fn normalise(module: &mut Module) {
    for mesh in &mut module.meshes {
        if !mesh.axes.is_empty() && mesh.device_ids.is_sorted() {
            mesh.device_ids.clear();
        }
    }
    module.walk_shardings_mut(&mut |sharding| {
        for axes in axis_lists(sharding) {
            axes.dedup_by(|minor, major| {
                let meet =
                    major.axis == minor.axis && major.pre_size * major.size == minor.pre_size;
                major.size *= if meet { minor.size } else { 1 };
                meet
            });
        }
        let whole = sharding.dims.iter_mut().filter(|dim| !dim.open && dim.axes.is_empty());
        whole.for_each(|dim| dim.priority = None);
    });
}

/// Whether JAX could have written it on an argument or a result: even, and along whole axes.
pub(crate) fn fits_signature(meshes: &[Mesh], sharding: &Sharding, shape: &[usize]) -> bool {
    let mesh = &meshes[sharding.mesh.0 as usize];
    sharding.dims.iter().zip(shape).all(|(dim, length)| {
        length.is_multiple_of(shards(&dim.axes))
            && dim.axes.iter().all(|part| *part == mesh.axis(part.axis as usize))
    })
}

fn unreduced(sharding: Option<&Sharding>) -> &[AxisRef] {
    sharding.map_or(&[], |sharding| &sharding.unreduced)
}

/// Partial sums that are used as whole ones, or that come from nowhere.
fn stray_partial_sums(function: &Function) -> usize {
    let partial = |value: &Value| unreduced(function.sharding(*value));
    let returned = function.body.returns.iter().zip(&function.results);
    let mut count = returned
        .filter(|(value, result)| partial(value) != unreduced(result.sharding.as_ref()))
        .count();
    function.body.walk(&mut |op| {
        let made = op.results.first().map_or(&[][..], partial);
        let sums = matches!(op.kind, OpKind::Reshard | OpKind::SdyCollective(_));
        let is_lost =
            |value: &&Value| !sums && !partial(value).is_empty() && partial(value) != made;
        let holds_parts = |value: &Value| {
            let dims = function.sharding(*value).into_iter().flat_map(|sharding| &sharding.dims);
            let split: Axes =
                dims.flat_map(|dim| &dim.axes).chain(partial(value)).copied().collect();
            made.iter().all(|axis| split.contains(axis))
        };
        let is_initial =
            |value: &Value| function.ty(*value).shape().is_empty() && partial(value).is_empty();
        let returns = op.regions.iter().flat_map(|region| &region.returns);
        count += op.operands.iter().filter(is_lost).count()
            + op.operands.iter().filter(|value| !holds_parts(value) && !is_initial(value)).count()
            + usize::from(!made.is_empty() && !op.operands.iter().any(holds_parts))
            + returns.filter(|value| !partial(value).is_empty()).count();
    });
    count
}

/// Collectives between devices that differ along an axis which is not manual.
fn stray_collectives(module: &Module, region: &Region, manual: &[(MeshId, AxisRef)]) -> usize {
    let free_coordinates = |device: &usize| {
        let mesh = module.mesh(manual.first()?.0);
        let mut position = mesh.device_ids.iter().position(|id| id == device).unwrap_or(*device);
        let coordinates = mesh.axes.iter().enumerate().rev().map(|(axis, whole)| {
            let coordinate = position % whole.size;
            position /= whole.size;
            manual.iter().all(|(_, part)| part.axis as usize != axis).then_some(coordinate)
        });
        Some(Vec::from_iter(coordinates))
    };
    let strays = |group: &[usize]| {
        group.iter().any(|device| free_coordinates(device) != free_coordinates(&group[0]))
    };
    let count = |op: &Op| {
        let mut inside = manual.to_vec();
        let own = match &op.kind {
            OpKind::ManualComputation(computation) => {
                let mesh = computation.in_shardings.first().map_or(MeshId(0), |it| it.mesh);
                inside.extend(computation.manual_axes.iter().map(|&axis| (mesh, axis)));
                false
            }
            OpKind::Collective(Collective::Permute { source_target_pairs, .. }) => {
                source_target_pairs.iter().any(|&(source, target)| strays(&[source, target]))
            }
            OpKind::Collective(collective) => {
                let groups = collective.participants().map(|all| &all.replica_groups);
                matches!(groups, Some(ReplicaGroups::Listed(all)) if all.iter().any(|it| strays(it)))
            }
            _ => false,
        };
        let nested = op.regions.iter().map(|inner| stray_collectives(module, inner, &inside));
        usize::from(own) + nested.sum::<usize>()
    };
    region.ops.iter().map(count).sum()
}

/// One of Enzyme's calls, whose operand and results must be sharded alike, along its dimension.
pub(crate) fn shifts(function: &Function, op: &Op) -> Option<Shifts> {
    let Routine::Shifts(shifts) = function.routine(op)? else { return None };
    Some(shifts)
}

/// The oracle takes any state for random bits and any shardings of shifts, and reads no comparator
/// of a `TopK`; compilers do.
fn misused_ops(module: &Module, function: &Function) -> usize {
    let compares = |&callee: &FunctionId| {
        let body = &module.function(callee).body;
        let is_its =
            |op: &Op| op.results[..] == body.returns && body.arguments.starts_with(&op.operands);
        body.arguments.len() == 4 && body.ops.iter().any(|op| op.operands.len() == 2 && is_its(op))
    };
    let mut count = 0;
    function.body.walk(&mut |op| {
        count += usize::from(match &op.kind {
            OpKind::RngBitGenerator { .. } => function
                .ty(op.operands[0])
                .as_tensor()
                .is_some_and(|it| it.element != ElementType::U64),
            OpKind::CustomCall(call) if call.call_target_name == "TopK" => {
                !call.called_computations.iter().all(compares)
            }
            _ => shifts(function, op).is_some_and(|shifts| {
                let own = function.sharding(op.operands[0]);
                let along = own.and_then(|it| it.dims.get(shifts.dimension));
                along.is_none_or(|it| shards(&it.axes) == 1)
                    || op.results.iter().any(|&it| function.sharding(it) != own)
            }),
        })
    });
    count
}

/// Counts of several things that no edit should add to a program, since a compiler may fairly
/// refuse them, or fail on them for another reason than the one at hand.
pub(crate) fn flaws(module: &Module) -> [usize; 5] {
    let Some(entry) = module.entry().map(|entry| module.function(entry)) else {
        return [usize::MAX; 5];
    };
    let arguments =
        entry.body.arguments.iter().map(|&value| (entry.sharding(value), entry.ty(value)));
    let results = entry.results.iter().map(|result| (result.sharding.as_ref(), &result.ty));
    let misfits = arguments.chain(results).filter(|(sharding, ty)| {
        sharding.is_some_and(|sharding| !fits_signature(&module.meshes, sharding, ty.shape()))
    });
    [
        misfits.count(),
        module.functions.iter().map(stray_partial_sums).sum(),
        module.functions.iter().map(|it| stray_collectives(module, &it.body, &[])).sum(),
        usize::from(entry.results.is_empty()),
        module.functions.iter().map(|it| misused_ops(module, it)).sum(),
    ]
}

/// How many dimensions have fewer elements than shards, and whether any has uneven shards.
pub(crate) fn odd_dimensions(module: &Module) -> [usize; 2] {
    let values = module.functions.iter().flat_map(|function| &function.values);
    let dims =
        values.filter_map(|value| Some(value.sharding.as_ref()?.dims.iter().zip(value.ty.shape())));
    let mut splits = dims.flatten().map(|(dim, &length)| (length, shards(&dim.axes)));
    let short = splits.clone().filter(|(length, shards)| length < shards).count();
    [short, splits.any(|(length, shards)| !length.is_multiple_of(shards)).into()]
}
