//! Small analyses and rewrites that several stages share.

mod clean;
mod combiner;
mod inline;

pub(crate) use clean::{is_pure, merge_equal_ops, remove_dead_ops, remove_unreachable_functions};
pub(crate) use combiner::{Combiner, combiner};
pub(crate) use inline::inline_calls;
use shardcheck_ir::{Function, Op, OpKind, Region, TensorType, Value};

use crate::Unsupported;

/// The reader holds a text to this limit, but a program may be built in code.
pub(crate) const MAX_VALUES: usize = shardcheck_ir::limits::MAX_EXPANDED_VALUES;

pub(crate) fn too_many_values(entry: &Function) -> Unsupported {
    Unsupported::at(
        entry.origin.position,
        format!("with its calls expanded, the program is past the limit of {MAX_VALUES} values"),
    )
}

/// The op that defines each of a function's values.
pub(crate) struct Definitions<'a> {
    pub function: &'a Function,
    ops: Vec<Option<&'a Op>>,
}

impl<'a> Definitions<'a> {
    pub(crate) fn of(function: &'a Function) -> Self {
        let mut ops = vec![None; function.values.len()];
        function
            .body
            .walk(&mut |op| op.results.iter().for_each(|result| ops[result.index()] = Some(op)));
        Self { function, ops }
    }

    /// `None` for an argument.
    pub(crate) fn op(&self, value: Value) -> Option<&'a Op> {
        self.ops[value.index()]
    }

    pub(crate) fn shape(&self, value: Value) -> &'a [usize] {
        self.function.ty(value).shape()
    }

    pub(crate) fn tensor(&self, value: Value) -> Option<&'a TensorType> {
        self.function.ty(value).as_tensor()
    }
}

/// Visits every use of a value, terminators' too.
pub(crate) fn for_each_use(region: &mut Region, visit: &mut impl FnMut(&mut Value)) {
    for op in &mut region.ops {
        op.operands.iter_mut().for_each(&mut *visit);
        op.regions.iter_mut().for_each(|region| for_each_use(region, visit));
    }
    region.returns.iter_mut().for_each(visit);
}

/// Visits every region, each before those inside it.
pub(crate) fn for_each_region(region: &mut Region, visit: &mut impl FnMut(&mut Region)) {
    visit(region);
    region
        .ops
        .iter_mut()
        .flat_map(|op| &mut op.regions)
        .for_each(|inner| for_each_region(inner, visit));
}

pub(crate) fn use_counts(function: &Function) -> Vec<u32> {
    let mut counts = vec![0; function.values.len()];
    let mut count = |values: &[Value]| values.iter().for_each(|value| counts[value.index()] += 1);
    count(&function.body.returns);
    function.body.walk(&mut |op| {
        count(&op.operands);
        op.regions.iter().for_each(|region| count(&region.returns));
    });
    counts
}

/// Puts `op`, which takes one value and gives one, right after that value's definition,
/// and makes it that value's only user.
pub(crate) fn interpose(function: &mut Function, op: Op) {
    let input = op.operands[0];
    let output = op.results[0];
    for_each_use(&mut function.body, &mut |value| {
        if *value == input {
            *value = output;
        }
    });
    let mut op = Some(op);
    for_each_region(&mut function.body, &mut |region| {
        let after =
            region.ops.iter().position(|op| op.results.contains(&input)).map(|index| index + 1);
        if let Some(index) = after.or(region.arguments.contains(&input).then_some(0)) {
            region.ops.splice(index..index, op.take());
        }
    });
}

/// Whether the op's regions hold whole tensors, as opposed to the scalars of a reducer.
pub(crate) fn has_tensor_regions(kind: &OpKind) -> bool {
    matches!(
        kind,
        OpKind::While
            | OpKind::If
            | OpKind::Case
            | OpKind::ManualComputation(_)
            | OpKind::NamedComputation { .. }
    )
}
