//! Removes what nothing uses.

use shardcheck_ir::{Function, FunctionId, MeshId, Module, Op, Region};

/// Removes each op whose results are unused, if it is `removable`.
pub fn remove_dead_ops(function: &mut Function, removable: impl Fn(&Op) -> bool) {
    fn sweep(region: &mut Region, live: &mut [bool], removable: &impl Fn(&Op) -> bool) {
        region.returns.iter().for_each(|value| live[value.index()] = true);
        let mut stays = vec![true; region.ops.len()];
        for (op, stays) in region.ops.iter_mut().zip(&mut stays).rev() {
            *stays = op.results.iter().any(|value| live[value.index()]) || !removable(op);
            if *stays {
                op.regions.iter_mut().for_each(|inner| sweep(inner, live, removable));
                op.operands.iter().for_each(|value| live[value.index()] = true);
            }
        }
        keep(&mut region.ops, &stays);
    }
    sweep(&mut function.body, &mut vec![false; function.values.len()], &removable);
}

/// Keeps the items that are marked, and gives each one's new index.
fn keep<T>(items: &mut Vec<T>, marks: &[bool]) -> Vec<u32> {
    let mut each = marks.iter();
    items.retain(|_| each.next() == Some(&true));
    let number = |kept: &mut u32, &mark| Some(std::mem::replace(kept, *kept + u32::from(mark)));
    marks.iter().scan(0, number).collect()
}

/// Keeps the entry function, and what it calls.
pub fn remove_unreachable_functions(module: &mut Module) {
    let mut reached = vec![false; module.functions.len()];
    let mut pending = Vec::from_iter(module.entry());
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut reached[id.0 as usize], true) {
            module.function(id).body.walk(&mut |op| pending.extend(op.kind.callees()));
        }
    }
    if reached.contains(&false) {
        let numbers = keep(&mut module.functions, &reached);
        let renumber = |id: &mut FunctionId| id.0 = numbers[id.0 as usize];
        module.walk_mut(&mut |op| op.kind.callees_mut().into_iter().for_each(renumber));
    }
}

/// Keeps the meshes that are named, and one of all devices, so that their number stays.
pub fn remove_unused_meshes(module: &mut Module) {
    let mut named = vec![false; module.meshes.len()];
    module.walk_mesh_ids_mut(&mut |id| named[id.0 as usize] = true);
    let devices = module.device_count();
    let is_full = |index: &usize| module.meshes[*index].size() == devices;
    let full: Vec<_> = (0..named.len()).filter(is_full).collect();
    if let Some(&first) = full.first().filter(|_| !full.iter().any(|&index| named[index])) {
        named[first] = true;
    }
    let numbers = keep(&mut module.meshes, &named);
    module.walk_mesh_ids_mut(&mut |id| *id = MeshId(numbers[id.0 as usize]));
}
