//! Turns each reshard into Shardy's collectives.

mod search;

use rustc_hash::FxHashMap;
use shardcheck_ir::ops::SdyCollective;
use shardcheck_ir::{Axes, Dims, Mesh, MeshId, Module, Op, OpKind, Value};

use crate::grid::Grid;
use crate::layout::Layout;
use crate::rewrite::for_each_region;
use search::{Plan, search};

/// For each function and each result of a collective, the operand and result of its reshard.
pub(crate) type Conflicts = FxHashMap<(usize, Value), (Value, Value)>;

/// The reshards that remain move no data, except for those from a maximal mesh.
pub(crate) fn lower(module: &mut Module) -> Conflicts {
    let mut plans = FxHashMap::<(Dims, Layout, Layout), Plan>::default();
    let mut conflicts = Conflicts::default();
    let meshes = &module.meshes;
    for (index, function) in module.functions.iter_mut().enumerate() {
        let mut body = std::mem::take(&mut function.body);
        for_each_region(&mut body, &mut |region| {
            for op in std::mem::take(&mut region.ops) {
                if op.kind != OpKind::Reshard {
                    region.ops.push(op);
                    continue;
                }
                let (mut value, result) = (op.operands[0], op.results[0]);
                let shape = Dims::from_slice(function.ty(result).shape());
                let [from, to] = [value, result]
                    .map(|value| Layout::of(function.sharding(value), shape.len(), meshes));
                let mesh = from.mesh.or(to.mesh).unwrap_or(MeshId(0));
                let plan = plans
                    .entry((shape, from, to))
                    .or_insert_with_key(|(shape, from, to)| plan(shape, from, to, meshes));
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

fn plan(shape: &[usize], from: &Layout, to: &Layout, meshes: &[Mesh]) -> Plan {
    if shape.contains(&0) || from == to {
        return Plan { steps: vec![(None, to.clone())], cost: 0 };
    }
    let (Some(source), Some(target)) = (from.mesh, to.mesh.filter(|_| from.mesh != to.mesh)) else {
        return search(shape, from, to);
    };
    let whole = Layout::replicated(shape.len());
    let mut through_whole = search(shape, from, &whole);
    through_whole.steps.push((None, whole.clone()));
    through_whole.steps.extend(search(shape, &whole, to).steps);

    // Or reach the same split on the source's mesh, and then change the order of the devices.
    let (source, target) = (Grid(&meshes[source.0 as usize]), Grid(&meshes[target.0 as usize]));
    let translate = |parts: &Axes| source.translate(parts, target);
    let Some((dims, unreduced)) =
        to.dims.iter().map(translate).collect::<Option<_>>().zip(translate(&to.unreduced))
    else {
        return through_whole;
    };
    let mut direct = search(
        shape,
        from,
        &Layout::new(from.mesh, dims, crate::axes::sorted(unreduced), to.reduction),
    );
    if source.0.device_ids == target.0.device_ids {
        direct.steps.push((None, to.clone()));
    } else {
        if direct.steps.pop_if(|(last, _)| *last == Some(SdyCollective::Permute)).is_none() {
            direct.cost += to.volume(shape);
        }
        direct.steps.push((Some(SdyCollective::Permute), to.clone()));
    }
    if direct.cost <= through_whole.cost { direct } else { through_whole }
}
