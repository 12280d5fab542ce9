//! Removes ops that repeat an earlier one.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use shardcheck_ir::{Function, Op, OpKind, Region, Value, ValueInfo};

/// Within each region, replaces an op that `may_merge` by an earlier one that is the same.
pub fn merge_equal_ops(function: &mut Function, may_merge: &mut impl FnMut(&Op) -> bool) {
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
