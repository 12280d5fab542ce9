//! What a partition costs, worked out without data.

use rustc_hash::FxHashSet;
use serde::Serialize;
use shardcheck_ir::{Function, FunctionId, Module, Region, TensorType, Type, Value};

use super::local::{Record, Written};
use crate::collectives::Conflicts;
use crate::layout::Layout;
use crate::propagate::SourcePosition;
use crate::reshard::Fallback;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Costs {
    pub devices: usize,
    pub collectives: Vec<CollectiveCost>,
    pub fallbacks: Vec<Fallback>,
    /// If a device runs its ops in the order written, fuses none, and frees each value after its last use.
    pub peak_bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CollectiveCost {
    pub kind: String,
    /// `None` where the program itself lists the devices.
    pub axes: Option<String>,
    /// What one device receives each time.
    pub bytes: usize,
    pub in_loop: bool,
    pub place: SourcePosition,
    /// The layout that a value had and the one that was needed, where it comes from a reshard.
    pub conflict: Option<(String, String)>,
    /// Otherwise, the op that communicates itself.
    pub op: Option<String>,
}

/// `global` has the meshes that `per_device` no longer has.
pub(super) fn costs(
    global: &Module,
    per_device: &Module,
    record: Record,
    conflicts: &Conflicts,
    fallbacks: Vec<Fallback>,
    devices: usize,
) -> Costs {
    let entry = per_device.entry().unwrap_or(FunctionId(0));
    let describe = |written: Written| {
        let (name, result, origin) = written.cause;
        let show = |value: Value| {
            let info = &record.global_values[written.function][value.index()];
            let on_one_device = info
                .sharding
                .as_ref()
                .filter(|sharding| global.mesh(sharding.mesh).is_maximal())
                .cloned();
            let sharding = on_one_device.or(Layout::of(
                info.sharding.as_ref(),
                info.ty.shape().len(),
                &global.meshes,
            )
            .to_sharding());
            sharding.map_or("replicated".into(), |sharding| global.show(&sharding).to_string())
        };
        let conflict = result
            .and_then(|result| conflicts.get(&(written.function, result)))
            .map(|&(from, to)| (show(from), show(to)));
        CollectiveCost {
            kind: written.name.trim_start_matches("stablehlo.").into(),
            axes: written.axes.map(|(mesh, axes)| global.mesh(mesh).show(&axes).to_string()),
            bytes: written.bytes,
            in_loop: written.in_loop,
            place: SourcePosition::of(per_device, origin),
            op: conflict.is_none().then_some(name),
            conflict,
        }
    };
    let collectives = record.collectives.into_iter().flatten().map(describe).collect();
    let function = per_device.function(entry);
    let peak_bytes = bytes(function, &function.body.arguments) + peak(function, &function.body);
    Costs { devices, collectives, fallbacks, peak_bytes }
}

fn bytes(function: &Function, values: &[Value]) -> usize {
    fn of(ty: &Type) -> usize {
        match ty {
            Type::Tuple(parts) => parts.iter().map(of).sum(),
            other => other.as_tensor().map_or(0, TensorType::bytes),
        }
    }
    values.iter().fold(0, |sum, &value| sum.saturating_add(of(function.ty(value))))
}

/// The most that a region's own values take at once; its arguments are its owner's.
fn peak(function: &Function, region: &Region) -> usize {
    let own: FxHashSet<_> = region.ops.iter().flat_map(|op| &op.results).collect();
    let mut live = FxHashSet::default();
    let mut held = 0usize;
    let revive = |values: &[Value], live: &mut FxHashSet<Value>| {
        let new: Vec<_> = values
            .iter()
            .copied()
            .filter(|value| own.contains(value) && live.insert(*value))
            .collect();
        bytes(function, &new)
    };
    held += revive(&region.returns, &mut live);
    let mut most = held;
    for op in region.ops.iter().rev() {
        held += revive(&op.results, &mut live) + revive(&op.operands, &mut live);
        let mut inside = 0;
        for inner in &op.regions {
            held += revive(&inner.returns, &mut live);
            inner.walk(&mut |nested| held += revive(&nested.operands, &mut live));
            inside = inside.max(peak(function, inner));
        }
        // What a region returns becomes the op's results.
        let results = bytes(function, &op.results);
        most = most.max(held + inside.saturating_sub(results));
        held -= results;
    }
    most
}
