//! Ops that are computed in another sharding than the propagated one, and then resharded to it.

mod concatenate;
mod dot;

use rustc_hash::FxHashMap;
use shardcheck_ir::{Definitions, Function, Mesh, Op, OpKind, Sharding, Value, ValueInfo};

pub(super) fn apply(function: &mut Function, meshes: &[Mesh]) {
    let values = Definitions::of(function);
    let mut overrides = FxHashMap::default();
    function.body.walk(&mut |op| {
        let sharding = match &op.kind {
            OpKind::Dot(dot) => dot::sharding(op, dot, function, meshes),
            &OpKind::Concatenate { dimension } => {
                concatenate::sharding(op, dimension, &values, meshes)
            }
            _ => None,
        };
        overrides.extend(sharding.map(|sharding| (op.results[0], sharding)));
    });
    // The op gets a new result, and a reshard takes over the old one with all its users.
    let infos = &mut function.values;
    function.body.walk_regions_mut(&mut |region| {
        for mut op in std::mem::take(&mut region.ops) {
            let chosen = op.results.first().and_then(|result| overrides.remove_entry(result));
            let reshard = chosen.map(|(old, sharding)| {
                op.results[0] = Value(infos.len() as u32);
                let info = &mut infos[old.index()];
                info.sharding
                    .get_or_insert(Sharding::replicated(sharding.mesh, sharding.dims.len()));
                let mut new = ValueInfo::new(info.ty.clone(), Some(sharding));
                new.name = info.name.take();
                infos.push(new);
                let mut reshard = Op::new(OpKind::Reshard, &op.results, &[old]);
                reshard.origin = op.origin;
                reshard
            });
            region.ops.extend([op].into_iter().chain(reshard));
        }
    });
}
