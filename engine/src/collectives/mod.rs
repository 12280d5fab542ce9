//! Turns each reshard into Shardy's collectives.

mod planner;
mod search;

pub(crate) use planner::Planner;
use rustc_hash::FxHashMap;
use shardcheck_ir::{MeshId, Module, Op, OpKind, Value};

use crate::layout::Layout;

/// For each function and each result of a collective, the operand and result of its reshard.
pub(crate) type Conflicts = FxHashMap<(usize, Value), (Value, Value)>;

/// The reshards that remain move no data, except for those from a maximal mesh.
pub(crate) fn lower(module: &mut Module, planner: &Planner) -> Conflicts {
    let mut conflicts = Conflicts::default();
    let meshes = &module.meshes;
    for (index, function) in module.functions.iter_mut().enumerate() {
        let mut body = std::mem::take(&mut function.body);
        body.walk_regions_mut(&mut |region| {
            let lowered = Vec::with_capacity(region.ops.len() * 3 / 2);
            for op in std::mem::replace(&mut region.ops, lowered) {
                if op.kind != OpKind::Reshard {
                    region.ops.push(op);
                    continue;
                }
                let mut value = op.operands[0];
                let result = op.results[0];
                let shape = function.ty(result).shape();
                let [from, to] = [value, result]
                    .map(|value| Layout::of(function.sharding(value), shape.len(), meshes));
                let mesh = from.mesh.or(to.mesh).unwrap_or(MeshId(0));
                let plan = planner.plan(shape, &from, &to);
                for (step, (collective, layout)) in plan.steps.iter().enumerate() {
                    let last = step + 1 == plan.steps.len();
                    let next = if last {
                        result
                    } else {
                        function.new_value(function.ty(result).clone(), Some(layout.on(mesh)))
                    };
                    let mut new = Op::new(
                        collective.clone().map_or(OpKind::Reshard, OpKind::SdyCollective),
                        &[value],
                        &[next],
                    );
                    new.origin = op.origin;
                    region.ops.push(new);
                    conflicts.insert((index, next), (op.operands[0], result));
                    value = next;
                }
            }
        });
        function.body = body;
    }
    conflicts
}
