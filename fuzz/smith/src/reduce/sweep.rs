//! Removes what nothing uses.

use shardcheck_ir::ops::ReplicaGroups;
use shardcheck_ir::{FunctionId, MeshId, Module, OpKind, Region};

use super::rewrite::{entry, remove_argument, used};
use crate::hygiene::each_sharding;

pub(super) fn all(module: &mut Module) {
    for function in &mut module.functions {
        dead_ops(&mut function.body, &mut vec![false; function.values.len()]);
    }
    if let Some(entry) = entry(module) {
        let used = used(entry);
        for index in (0..entry.body.arguments.len()).rev() {
            if !used[entry.body.arguments[index].index()] {
                remove_argument(entry, index);
            }
        }
    }
    functions(module);
    meshes(module);
}

fn dead_ops(region: &mut Region, live: &mut [bool]) {
    region.returns.iter().for_each(|value| live[value.index()] = true);
    region.ops.reverse();
    region.ops.retain_mut(|op| {
        let stays = op.results.is_empty() || op.results.iter().any(|value| live[value.index()]);
        if stays {
            op.regions.iter_mut().for_each(|inner| dead_ops(inner, live));
            op.operands.iter().for_each(|value| live[value.index()] = true);
        }
        stays
    });
    region.ops.reverse();
}

/// Keeps the items that are marked, and gives each one's new index.
fn keep<T>(items: &mut Vec<T>, marks: &[bool]) -> impl Fn(u32) -> u32 + use<T> {
    let mut each = marks.iter();
    items.retain(|_| each.next() == Some(&true));
    let marks = marks.to_vec();
    move |old| marks[..old as usize].iter().filter(|&&kept| kept).count() as u32
}

pub(super) fn functions(module: &mut Module) {
    let mut reached = vec![false; module.functions.len()];
    let mut pending = Vec::from_iter(module.entry());
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut reached[id.0 as usize], true) {
            module.function(id).body.walk(&mut |op| pending.extend(op.kind.callees()));
        }
    }
    let renumbered = keep(&mut module.functions, &reached);
    for function in &mut module.functions {
        function.body.walk_mut(&mut |op| {
            op.kind.callees_mut().into_iter().for_each(|id| *id = FunctionId(renumbered(id.0)));
        });
    }
}

pub(super) fn each_mesh_id(module: &mut Module, mut visit: impl FnMut(&mut MeshId)) {
    each_sharding(module, |sharding| visit(&mut sharding.mesh));
    for function in &mut module.functions {
        function.body.walk_mut(&mut |op| {
            if let OpKind::Collective(collective) = &mut op.kind
                && let Some(participants) = collective.participants_mut()
                && let ReplicaGroups::MeshAxes { mesh, .. } = &mut participants.replica_groups
            {
                visit(mesh);
            }
        });
    }
}

fn meshes(module: &mut Module) {
    let mut named = vec![false; module.meshes.len()];
    each_mesh_id(module, |id| named[id.0 as usize] = true);
    // The number of devices must not change on the way.
    let devices = module.device_count();
    let is_full = |index: &usize| module.meshes[*index].size() == devices;
    let full: Vec<_> = (0..named.len()).filter(is_full).collect();
    if let Some(&first) = full.first().filter(|_| !full.iter().any(|&index| named[index])) {
        named[first] = true;
    }
    let renumbered = keep(&mut module.meshes, &named);
    each_mesh_id(module, |id| *id = MeshId(renumbered(id.0)));
}
