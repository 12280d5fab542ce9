//! Passes that make meshes and shardings smaller.

use shardcheck_ir::ops::ReplicaGroups;
use shardcheck_ir::{Axes, MeshId, Module, OpKind, Sharding};

use super::Choice;
use super::lengths::Lengths;

use crate::legality::axis_lists;

/// Everywhere at once, does without one of the things that few programs have.
pub(super) fn drop_features(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let edits: [fn(&mut Sharding); 4] = [
        |sharding| sharding.dims.iter_mut().for_each(|dim| dim.priority = None),
        |sharding| sharding.dims.iter_mut().for_each(|dim| dim.open = false),
        |sharding| sharding.replicated.clear(),
        |sharding| (sharding.unreduced, sharding.reduction) = Default::default(),
    ];
    if let Some(mut edit) = choice.among(edits) {
        module.walk_shardings_mut(&mut edit);
    }
    module.meshes.iter_mut().filter(|mesh| !mesh.axes.is_empty()).for_each(|mesh| {
        choice.set(&mut mesh.device_ids, Vec::new());
    });
    let meshes = module.meshes.clone();
    for (index, mesh) in meshes.iter().enumerate() {
        let twin = meshes[..index].iter().position(|other| other.axes == mesh.axes);
        if let Some(twin) = choice.among(twin) {
            module.walk_mesh_ids_mut(&mut |id| {
                *id = if id.0 as usize == index { MeshId(twin as u32) } else { *id }
            });
        }
    }
    // A part of an axis becomes the whole of it, or goes.
    if let Some(widen) = choice.among([true, false]) {
        module.walk_shardings_mut(&mut |sharding| {
            let mesh = &meshes[sharding.mesh.0 as usize];
            let mut met = Vec::new();
            for axes in axis_lists(sharding) {
                axes.retain(|part| {
                    let whole = mesh.axis(part.axis as usize);
                    let stays =
                        std::mem::replace(part, whole) == whole || widen && !met.contains(&whole);
                    met.push(whole);
                    stays
                });
            }
        });
    }
    Some(())
}

/// Gives an axis another size in all meshes; at size 1 it goes.
fn resize(module: &mut Module, axis: usize, size: usize) {
    let old = module.meshes[0].axis(axis);
    let target = axis as u32;
    let edit = |axes: &mut Axes| {
        axes.retain(|part| part.axis != target || size > 1 && *part == old);
        for part in axes {
            part.size = if part.axis == target { size as u32 } else { part.size };
            part.axis -= u32::from(size == 1 && part.axis > target);
        }
    };
    module.walk_shardings_mut(&mut |sharding| axis_lists(sharding).for_each(edit));
    for function in &mut module.functions {
        function.body.walk_mut(&mut |op| match &mut op.kind {
            OpKind::ManualComputation(manual) => edit(&mut manual.manual_axes),
            OpKind::Collective(collective) => {
                let groups = collective.participants_mut().map(|all| &mut all.replica_groups);
                if let Some(ReplicaGroups::MeshAxes { axes, .. }) = groups {
                    edit(axes);
                }
            }
            _ => {}
        });
    }
    for mesh in &mut module.meshes {
        mesh.axes[axis].size = size;
        if size == 1 {
            mesh.axes.remove(axis);
        }
        let devices = mesh.size();
        mesh.device_ids.retain(|&id| id < devices);
    }
}

/// Whether the meshes are alike, and nothing else in the program knows their shape.
fn can_resize(module: &Module) -> bool {
    let mut free = module.meshes.iter().all(|mesh| mesh.axes == module.meshes[0].axes)
        && module.partitions.is_none();
    for function in &module.functions {
        function.body.walk(&mut |op| match &op.kind {
            OpKind::Collective(collective) => {
                let groups = collective.participants().map(|all| &all.replica_groups);
                free &= matches!(groups, Some(ReplicaGroups::MeshAxes { .. }));
            }
            kind => free &= !matches!(kind, OpKind::SdyCollective(_)),
        });
    }
    free
}

/// Shrinks one axis, with or without the dimensions that it splits.
pub(super) fn shrink_meshes(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let axes = &module.meshes.first().filter(|_| can_resize(module))?.axes;
    let smallest = if axes.len() > 1 { 1 } else { 2 };
    let edits = axes.iter().enumerate().flat_map(|(axis, whole)| {
        let sizes = [1, 2, 3, 4]
            .into_iter()
            .filter(move |&size| size >= smallest && size < whole.size.max(2));
        sizes.flat_map(move |size| [true, false].map(|scaled| (axis, whole.size, size, scaled)))
    });
    let (axis, old, size, scaled) = choice.among(edits)?;
    let mut lengths = Lengths::of(module);
    let free = lengths.free_classes();
    let before = lengths.now.clone();
    for (function, classes) in module.functions.iter().zip(&lengths.classes).filter(|_| scaled) {
        let values = function.values.iter().map(|value| &value.sharding).zip(classes);
        let results = function.results.iter().zip(&function.body.returns);
        let results = results.map(|(result, value)| (&result.sharding, &classes[value.index()]));
        for (sharding, classes) in values.chain(results) {
            for (dim, &class) in sharding.iter().flat_map(|it| &it.dims).zip(classes) {
                if free.contains(&class) && dim.axes.iter().any(|part| part.axis as usize == axis) {
                    lengths.now[class] = (before[class] * size).div_ceil(old);
                }
            }
        }
    }
    resize(module, axis, size);
    lengths.apply(module)
}

pub(super) fn drop_shardings(module: &mut Module, choice: &mut Choice) -> Option<()> {
    for function in &mut module.functions {
        let mut optional = vec![true; function.values.len()];
        function.body.walk(&mut |op| {
            use OpKind::{ManualComputation, Reshard, SdyCollective, ShardingConstraint};
            if matches!(
                op.kind,
                ShardingConstraint | Reshard | SdyCollective(_) | ManualComputation(_)
            ) {
                op.results.iter().for_each(|value| optional[value.index()] = false);
            }
        });
        let values = function.values.iter_mut().zip(optional).filter(|(_, optional)| *optional);
        let results = function.results.iter_mut().map(|result| &mut result.sharding);
        values
            .map(|(value, _)| &mut value.sharding)
            .chain(results)
            .for_each(|it| choice.set(it, None));
    }
    Some(())
}

pub(super) fn drop_axes(module: &mut Module, choice: &mut Choice) -> Option<()> {
    module.walk_shardings_mut(&mut |sharding| {
        for dim in &mut sharding.dims {
            dim.axes.retain(|_| !choice.take());
            choice.set(&mut dim.open, false);
            choice.set(&mut dim.priority, None);
        }
        sharding.replicated.retain(|_| !choice.take());
    });
    Some(())
}
