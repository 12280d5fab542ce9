//! Passes that take away results and ops.

use std::mem::take;

use shardcheck_ir::{Function, FunctionResult, Literal, Module, Op, OpKind, Value};

use super::Choice;
use super::rewrite::{Rewriter, entry, remove_argument, remove_result, rewrite};
use crate::legality::fits_signature;

fn only_shards(op: &Op) -> bool {
    matches!(op.kind, OpKind::ShardingConstraint | OpKind::Reshard)
}

pub(super) fn drop_results(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let entry = entry(module)?;
    for index in (0..entry.results.len()).rev() {
        if choice.take() {
            remove_result(entry, index);
        }
    }
    Some(())
}

/// Drops a result whose ops may only carry its sharding to others, and gives that to the results or
/// the arguments of its shape.
pub(super) fn pass_on_sharding(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let entry = entry(module)?;
    let sharded = (0..entry.results.len()).filter(|&at| entry.results[at].sharding.is_some());
    let edits =
        sharded.filter(|_| entry.results.len() > 1).flat_map(|at| [(at, true), (at, false)]);
    let Some((index, to_results)) = choice.among(Vec::from_iter(edits)) else { return Some(()) };
    let FunctionResult { ty, sharding, .. } = entry.results[index].clone();
    remove_result(entry, index);
    if to_results {
        let alike = entry.results.iter_mut().filter(|it| it.ty.shape() == ty.shape());
        alike.for_each(|result| result.sharding.clone_from(&sharding));
        return Some(());
    }
    for argument in &entry.body.arguments {
        let info = &mut entry.values[argument.index()];
        if info.ty.shape() == ty.shape() {
            info.sharding.clone_from(&sharding);
        }
    }
    Some(())
}

/// From the end backwards, returns an op's operands in place of its results.
pub(super) fn cut_tail(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let meshes = module.meshes.clone();
    let entry = entry(module)?;
    let mut computed = vec![false; entry.values.len()];
    for op in entry.body.ops.iter().filter(|op| !matches!(op.kind, OpKind::Constant(_))) {
        op.results.iter().for_each(|value| computed[value.index()] = true);
    }
    let mut needed = vec![false; entry.values.len()];
    for op in take(&mut entry.body.ops).into_iter().rev() {
        if !choice.take() || op.results.iter().any(|value| needed[value.index()]) {
            op.walk_uses(&mut |value| needed[value.index()] = true);
            entry.body.ops.push(op);
            continue;
        }
        while let Some(at) = entry.body.returns.iter().position(|it| op.results.contains(it)) {
            remove_result(entry, at);
        }
        for operand in op.operands.iter().copied().chain(op.captures()) {
            if (computed[operand.index()] || only_shards(&op))
                && !entry.body.returns.contains(&operand)
            {
                let ty = entry.ty(operand).clone();
                let sharding = entry
                    .sharding(if only_shards(&op) { op.results[0] } else { operand })
                    .filter(|sharding| fits_signature(&meshes, sharding, ty.shape()));
                entry.results.push(FunctionResult::new(ty, sharding.cloned()));
                entry.body.returns.push(operand);
            }
        }
    }
    entry.body.ops.reverse();
    Some(())
}

impl Rewriter<'_> {
    fn is_fit_for_signature(&self, value: Value) -> bool {
        let sharding = self.function.sharding(value);
        let ty = self.function.ty(value);
        sharding.is_none_or(|sharding| fits_signature(self.meshes, sharding, ty.shape()))
    }

    /// Makes `value` an argument; or, to keep a sharding that none can have, a constraint on one.
    fn input(&mut self, value: Value) -> Option<Op> {
        if self.is_fit_for_signature(value) {
            self.arguments.push(value);
            return None;
        }
        let argument = self.function.new_value(self.function.ty(value).clone(), None);
        self.arguments.push(argument);
        Some(Op::new(OpKind::ShardingConstraint, &[argument], &[value]))
    }

    /// An op that makes `value` from nothing, with elements that differ where they can.
    fn source(&self, value: Value) -> Option<Op> {
        let ty = self.function.ty(value).as_tensor()?;
        let longest = (0..ty.rank()).max_by_key(|&dim| ty.shape[dim]);
        let kind = match longest.filter(|_| ty.element.is_integer() || ty.element.is_float()) {
            Some(iota_dimension) => OpKind::Iota { iota_dimension },
            None => OpKind::Constant(Literal::from_integers(ty.clone(), [1])),
        };
        Some(Op::new(kind, &[], &[value]))
    }
}

/// Feeds an op's results in from outside; where arguments cannot be seen, makes them from nothing.
pub(super) fn make_arguments(module: &mut Module, choice: &mut Choice) -> Option<()> {
    rewrite(module, &mut |rewriter, op| {
        let is_settled = match &op.kind {
            OpKind::Constant(literal) => literal.ty().rank() == 0 || !rewriter.sees_entry,
            OpKind::Iota { .. } => !rewriter.sees_entry,
            OpKind::ShardingConstraint if rewriter.arguments.contains(&op.operands[0]) => {
                !rewriter.is_fit_for_signature(op.results[0])
            }
            _ => op.results.is_empty() || rewriter.may_count(op),
        };
        let tensors =
            op.results.iter().all(|&value| rewriter.function.ty(value).as_tensor().is_some());
        if is_settled || !tensors || !choice.take() {
            return None;
        }
        let make = |&value: &Value| {
            if rewriter.sees_entry { rewriter.input(value) } else { rewriter.source(value) }
        };
        Some(op.results.iter().filter_map(make).collect())
    })
}

/// Uses an operand in place of a result of its type.
pub(super) fn bypass(module: &mut Module, choice: &mut Choice) -> Option<()> {
    rewrite(module, &mut |rewriter, op| {
        let ty = |value: &Value| rewriter.function.ty(*value);
        let operands = op.operands.windows(op.results.len().max(1));
        let fitting = operands.filter(|run| run.iter().map(ty).eq(op.results.iter().map(ty)));
        let operands = choice.among(fitting.filter(|_| !rewriter.may_count(op)))?;
        rewriter.substitute(&op.results, operands);
        Some(Vec::new())
    })
}

/// Ops without results; and, one by one, whatever a sweep would take all at once.
pub(super) fn drop_unused(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let uses: Vec<_> = module.functions.iter().map(Function::use_counts).collect();
    rewrite(module, &mut |rewriter, op| {
        let uses = &uses[rewriter.index];
        (op.results.iter().all(|value| uses[value.index()] == 0) && choice.take()).then(Vec::new)
    })?;
    let entry = entry(module)?;
    let uses = entry.use_counts();
    for index in (0..entry.body.arguments.len()).rev() {
        if uses[entry.body.arguments[index].index()] == 0 && choice.take() {
            remove_argument(entry, index);
        }
    }
    if choice.take() {
        shardcheck_passes::remove_unreachable_functions(module);
    }
    Some(())
}
