//! Removes dead ops, repeated ops and unreachable functions.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use shardcheck_ir::{Function, FunctionId, Module, Op, OpKind, Region, Value, ValueInfo};

use super::use_counts;

/// Whether an op does nothing but give its results.
pub(crate) fn is_pure(op: &Op) -> bool {
    use OpKind::*;
    match &op.kind {
        Call { .. } | Composite { .. } | RunParallel { .. } | Unknown { .. } | Assert(_) => false,
        Rng { .. } | Collective(_) | ShardingConstraint | ShardingGroup { .. } => false,
        CustomCall { has_side_effect, .. } => !has_side_effect,
        _ => op.regions.iter().all(|region| region.ops.iter().all(is_pure)),
    }
}

pub(crate) fn remove_dead_ops(function: &mut Function) {
    fn release(op: &Op, uses: &mut [u32]) {
        let returned = op.regions.iter().flat_map(|region| &region.returns);
        op.operands.iter().chain(returned).for_each(|value| uses[value.index()] -= 1);
        op.regions.iter().flat_map(|region| &region.ops).for_each(|inner| release(inner, uses));
    }
    fn sweep(region: &mut Region, uses: &mut [u32]) {
        let mut live = vec![true; region.ops.len()];
        for (op, live) in region.ops.iter_mut().zip(&mut live).rev() {
            *live = op.results.iter().any(|result| uses[result.index()] > 0) || !is_pure(op);
            match *live {
                true => op.regions.iter_mut().for_each(|inner| sweep(inner, uses)),
                false => release(op, uses),
            }
        }
        let mut live = live.into_iter();
        region.ops.retain(|_| live.next() == Some(true));
    }
    let mut uses = use_counts(function);
    sweep(&mut function.body, &mut uses);
}

/// Within each region, replaces an op that `may_merge` by an earlier one that is the same.
pub(crate) fn merge_equal_ops(function: &mut Function, may_merge: &mut impl FnMut(&Op) -> bool) {
    let mut renamed: Vec<_> = (0..function.values.len() as u32).map(Value).collect();
    merge_in(&mut function.body, &function.values, &mut renamed, may_merge);
}

fn merge_in(
    region: &mut Region,
    values: &[ValueInfo],
    renamed: &mut [Value],
    may_merge: &mut impl FnMut(&Op) -> bool,
) {
    let mut earlier = FxHashMap::<u64, usize>::default();
    let mut kept = 0;
    for index in 0..region.ops.len() {
        let op = &mut region.ops[index];
        op.operands.iter_mut().for_each(|operand| *operand = renamed[operand.index()]);
        op.regions.iter_mut().for_each(|inner| merge_in(inner, values, renamed, may_merge));
        let op = &region.ops[index];
        if !op.results.is_empty() && may_merge(op) {
            let first = *earlier.entry(fingerprint(op, values)).or_insert(kept);
            if first < kept && same(&region.ops[first], op, values, &mut Vec::new()) {
                op.results
                    .iter()
                    .zip(&region.ops[first].results)
                    .for_each(|(old, new)| renamed[old.index()] = *new);
                continue;
            }
        }
        region.ops.swap(kept, index);
        kept += 1;
    }
    region.ops.truncate(kept);
    region.returns.iter_mut().for_each(|value| *value = renamed[value.index()]);
}

fn fingerprint(op: &Op, values: &[ValueInfo]) -> u64 {
    let result = &values[op.results[0].index()];
    let attributes = match &op.kind {
        OpKind::Constant(literal) => FxBuildHasher.hash_one(literal),
        OpKind::Iota { iota_dimension } => *iota_dimension as u64,
        OpKind::BroadcastInDim { broadcast_dimensions } => {
            FxBuildHasher.hash_one(broadcast_dimensions)
        }
        OpKind::Slice(slice) => FxBuildHasher.hash_one(slice),
        OpKind::Compare { comparison_direction, .. } => *comparison_direction as u64,
        _ => op
            .regions
            .first()
            .and_then(|body| body.ops.last())
            .map_or(0, |last| FxBuildHasher.hash_one(last.kind.name())),
    };
    FxBuildHasher.hash_one((
        op.kind.name(),
        attributes,
        &op.operands[..],
        &result.ty,
        &result.sharding,
    ))
}

/// `paired` lists the values of `a`'s regions with their counterparts in `b`'s.
fn same(a: &Op, b: &Op, values: &[ValueInfo], paired: &mut Vec<(Value, Value)>) -> bool {
    let used = |a: &[Value], b: &[Value], paired: &[(Value, Value)]| {
        a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| a == b || paired.contains(&(a, b)))
    };
    let described = |value: &Value| (&values[value.index()].ty, &values[value.index()].sharding);
    let defined = |a: &[Value], b: &[Value]| a.iter().map(described).eq(b.iter().map(described));
    let mut regions = a.regions.iter().zip(&b.regions);
    a.kind == b.kind
        && a.attributes == b.attributes
        && used(&a.operands, &b.operands, paired)
        && defined(&a.results, &b.results)
        && a.regions.len() == b.regions.len()
        && regions.all(|(a, b)| {
            paired.extend(a.arguments.iter().copied().zip(b.arguments.iter().copied()));
            defined(&a.arguments, &b.arguments)
                && a.ops.len() == b.ops.len()
                && a.ops.iter().zip(&b.ops).all(|(a, b)| {
                    paired.extend(a.results.iter().copied().zip(b.results.iter().copied()));
                    same(a, b, values, paired)
                })
                && used(&a.returns, &b.returns, paired)
        })
}

/// Keeps the entry function, and what it calls or names in an attribute.
pub(crate) fn remove_unreachable_functions(module: &mut Module) {
    let mut reached = vec![false; module.functions.len()];
    let mut pending: Vec<_> = module.entry().into_iter().collect();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut reached[id.0 as usize], true) {
            module.function(id).body.walk(&mut |op| {
                pending.extend(op.kind.callees());
                if let Some(list) = op.attribute("called_computations") {
                    let names = list.split(['[', ']', ',', ' ', '@', '"']);
                    let named = names.filter_map(|name| {
                        module.functions.iter().position(|other| other.name == name)
                    });
                    pending.extend(named.map(|index| FunctionId(index as u32)));
                }
            });
        }
    }
    if reached.iter().all(|&reached| reached) {
        return;
    }
    let kept_before = reached
        .iter()
        .scan(0, |kept, &reached| Some(std::mem::replace(kept, *kept + u32::from(reached))));
    let numbers: Vec<_> = kept_before.map(FunctionId).collect();
    let mut reached = reached.into_iter();
    module.functions.retain(|_| reached.next() == Some(true));
    for function in &mut module.functions {
        function.body.walk_mut(&mut |op| {
            op.kind.callees_mut().into_iter().for_each(|id| *id = numbers[id.0 as usize])
        });
    }
}
