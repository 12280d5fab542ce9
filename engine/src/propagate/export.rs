//! What Shardy does to a program once it has propagated.

use rustc_hash::FxHashMap;
use shardcheck_ir::{Function, FunctionId, Mesh, Module, Op, OpKind, Sharding, Type, Value};

use super::manual;
use crate::axes;

/// Completes the shardings that only repeat others: of inner functions' results, and of manual
/// computations' inputs. An op with a sharding on any result gets one on each.
pub(super) fn complete(function: &mut Function, is_entry: bool) {
    let values = &mut function.values;
    function.body.walk_mut(&mut |op| {
        if let OpKind::ManualComputation(computation) = &mut op.kind {
            for (outer, argument) in
                computation.in_shardings.iter_mut().zip(&op.regions[0].arguments)
            {
                let inner = values[argument.index()].sharding.take();
                inner.inspect(|inner| {
                    *outer = manual::outside(inner, outer, &computation.manual_axes)
                });
            }
        }
    });
    for (result, returned) in
        function.results.iter_mut().zip(&function.body.returns).filter(|_| !is_entry)
    {
        result.sharding.clone_from(&values[returned.index()].sharding);
    }
}

/// Calls share a copy of their callee again where its signature has the same shardings.
pub(super) fn merge_copies(module: &mut Module, copy_of: &[FunctionId], in_use: &[FunctionId]) {
    let mut first = FxHashMap::default();
    let mut merged: Vec<_> = (0..module.functions.len() as u32).map(FunctionId).collect();
    for id in merged.iter_mut().filter(|id| copy_of[id.0 as usize] != **id) {
        let function = module.function(*id);
        let arguments = function.body.arguments.iter().map(|&argument| function.sharding(argument));
        let signature: Vec<_> = arguments
            .chain(function.results.iter().map(|result| result.sharding.as_ref()))
            .collect();
        *id = *first.entry((copy_of[id.0 as usize], signature)).or_insert(*id);
    }
    for id in in_use.iter().filter(|id| merged[id.0 as usize] == **id) {
        module.functions[id.0 as usize].body.walk_mut(&mut |op| {
            if let OpKind::Call { callee } = &mut op.kind {
                *callee = merged[callee.0 as usize];
            }
        });
    }
    shardcheck_passes::remove_unreachable_functions(module);
    let mut taken: FxHashMap<String, usize> =
        module.meshes.iter().map(|mesh| (mesh.name.clone(), 0)).collect();
    let repeated: Vec<_> = module
        .functions
        .iter_mut()
        .filter(|function| taken.insert(function.name.clone(), 0).is_some())
        .collect();
    for function in repeated {
        let stem = function.name.clone();
        while let Some(next) = taken.get(&function.name).and(taken.get(&stem).copied()) {
            taken.insert(stem.clone(), next + 1);
            function.name = format!("{stem}_{next}");
        }
        taken.insert(function.name.clone(), 0);
        function.public = false;
    }
}

/// Groups and barriers have done their work, and a constraint is now a reshard.
pub(super) fn drop_markers(function: &mut Function) {
    let mut passed_on = FxHashMap::<Value, Value>::default();
    function.body.walk_mut(&mut |op| match op.kind {
        OpKind::ShardingConstraint => op.kind = OpKind::Reshard,
        OpKind::PropagationBarrier { .. } => {
            passed_on
                .insert(op.results[0], *passed_on.get(&op.operands[0]).unwrap_or(&op.operands[0]));
        }
        _ => drop(op.rule.take_if(|rule| !rule.custom)),
    });
    function.body.walk_regions_mut(&mut |region| {
        region.ops.retain(|op| !matches!(op.kind, OpKind::ShardingGroup { .. }))
    });
    if !passed_on.is_empty() {
        function.body.walk_uses_mut(&mut |value| *value = *passed_on.get(value).unwrap_or(value));
    }
    shardcheck_passes::remove_dead_ops(function, Op::is_pure);
}

fn make_even(sharding: &mut Sharding, ty: &Type) {
    for (dim, &size) in sharding.dims.iter_mut().zip(ty.shape()) {
        if !size.is_multiple_of(axes::count(&dim.axes)) {
            dim.axes = axes::dividing_prefix(&dim.axes, size).0;
        }
    }
}

/// A signature's shardings split evenly, and the entry's gain no sub-axis, since JAX can say neither.
pub(super) fn restrict_borders(function: &mut Function, is_entry: bool, meshes: &[Mesh]) {
    let restrict = |sharding: &mut Option<Sharding>, ty: &Type, whole_axes: bool| {
        let Some(sharding) = sharding else { return };
        make_even(sharding, ty);
        let mesh = &meshes[sharding.mesh.0 as usize];
        for dim in sharding.dims.iter_mut().filter(|dim| dim.open && whole_axes) {
            dim.axes.truncate(
                dim.axes.iter().take_while(|part| **part == mesh.axis(part.axis as usize)).count(),
            );
        }
    };
    let values = &mut function.values;
    let mut restrict_values = |list: &[Value], whole_axes| {
        for value in list {
            let info = &mut values[value.index()];
            restrict(&mut info.sharding, &info.ty, whole_axes);
        }
    };
    restrict_values(&function.body.arguments, is_entry);
    function
        .results
        .iter_mut()
        .for_each(|result| restrict(&mut result.sharding, &result.ty, is_entry));
    function.body.walk(&mut |op| match op.kind {
        OpKind::ManualComputation(_) => restrict_values(&op.results, false),
        OpKind::Call { .. } => restrict_values(&op.results, false),
        _ => {}
    });
    function.body.walk_mut(&mut |op| {
        if let OpKind::ManualComputation(computation) = &mut op.kind {
            let inputs = computation.in_shardings.iter_mut().zip(&op.operands);
            inputs.for_each(|(sharding, operand)| make_even(sharding, &values[operand.index()].ty));
        }
    });
}

pub(super) fn close(module: &mut Module) {
    for function in &mut module.functions {
        let values = &mut function.values;
        function.body.walk(&mut |op| {
            let Some(mesh) = op
                .results
                .iter()
                .find_map(|result| Some(values[result.index()].sharding.as_ref()?.mesh))
            else {
                return;
            };
            for result in &op.results {
                let info = &mut values[result.index()];
                let rank = if module.meshes[mesh.0 as usize].is_maximal() {
                    0
                } else {
                    info.ty.shape().len()
                };
                info.sharding.get_or_insert_with(|| Sharding::replicated(mesh, rank));
            }
        });
    }
    module.walk_shardings_mut(&mut |sharding| {
        sharding.replicated.clear();
        sharding.dims.iter_mut().for_each(|dim| (dim.open, dim.priority) = (false, None));
    });
}

/// Copies of a constant that ended with the same sharding are one again.
pub(super) fn merge_constants(function: &mut Function) {
    let mut constant: Vec<_> =
        function.values.iter().map(|value| value.ty.shape().is_empty()).collect();
    shardcheck_passes::merge_equal_ops(function, &mut |op| {
        let merges = op.regions.is_empty()
            && op.is_pure()
            && op.operands.iter().all(|operand| constant[operand.index()]);
        op.results.iter().for_each(|result| constant[result.index()] |= merges);
        merges
    });
}
