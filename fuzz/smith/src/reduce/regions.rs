//! Passes that take away calls, loops, branches and manual computations, or what they carry.

use shardcheck_ir::{FunctionId, FunctionResult, Module, Op, OpKind, Region, Value};

use super::Choice;
use super::rewrite::{Rewriter, entry, remove_argument, remove_result, rewrite};

/// Puts in an op's place its callee, one of its branches, or one turn of its loop.
pub(super) fn inline(module: &mut Module, choice: &mut Choice) -> Option<()> {
    for caller in (0..module.functions.len() as u32).map(FunctionId) {
        shardcheck_passes::inline_calls(module, caller, |_| choice.take()).ok()?;
    }
    rewrite(module, &mut |rewriter, op| {
        let body = match &op.kind {
            OpKind::While => choice.among(op.regions.last())?.clone(),
            OpKind::If | OpKind::Case | OpKind::NamedComputation { .. } => {
                choice.among(&op.regions)?.clone()
            }
            _ => return None,
        };
        rewriter.substitute(&body.arguments, &op.operands);
        rewriter.substitute(&op.results, &body.returns);
        Some(body.ops)
    })
}

/// Makes the body of a manual computation the whole program, if it never speaks of devices.
pub(super) fn unwrap_manual(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let entry = entry(module)?;
    let is_local = |body: &&Region| {
        let mut local = true;
        body.walk(&mut |op| {
            local &= !op.kind.communicates() && op.kind != OpKind::PartitionId;
        });
        local
    };
    let manual = entry.body.ops.iter().filter(|op| matches!(op.kind, OpKind::ManualComputation(_)));
    entry.body = choice.among(manual.map(|op| &op.regions[0]).filter(is_local))?.clone();
    let result = |&value: &Value| FunctionResult::new(entry.ty(value).clone(), None);
    entry.results = entry.body.returns.iter().map(result).collect();
    entry.argument_attributes.clear();
    Some(())
}

/// Takes out of an op its result `index`, with the operands and region arguments at these places.
fn narrow(op: &mut Op, index: usize, operands: &[usize], arguments: &[usize]) {
    op.results.remove(index);
    operands.iter().rev().for_each(|&at| _ = op.operands.remove(at));
    let has_predicate = matches!(op.kind, OpKind::While | OpKind::Sort { .. });
    for (number, region) in op.regions.iter_mut().enumerate() {
        arguments.iter().rev().for_each(|&at| _ = region.arguments.remove(at));
        if number > 0 || !has_predicate {
            region.returns.remove(index);
        }
    }
}

fn drop_result(rewriter: &mut Rewriter, op: &mut Op, choice: &mut Choice) -> Option<()> {
    let count = op.results.len();
    let mut chosen = || choice.among((0..count).filter(|_| count > 1));
    match op.kind {
        OpKind::While | OpKind::OptimizationBarrier => {
            // What was carried now keeps its first value.
            let at = chosen()?;
            let carriers = op.regions.iter().map(|region| region.arguments[at]);
            for value in carriers.chain([op.results[at]]) {
                rewriter.substitute(&[value], &[op.operands[at]]);
            }
            narrow(op, at, &[at], &[at]);
        }
        OpKind::If
        | OpKind::Case
        | OpKind::ManualComputation(_)
        | OpKind::NamedComputation { .. } => {
            narrow(op, chosen()?, &[], &[]);
        }
        OpKind::Sort { .. } => chosen().map(|at| narrow(op, at, &[at], &[2 * at, 2 * at + 1]))?,
        OpKind::Reduce { .. } | OpKind::ReduceWindow { .. } => {
            chosen().map(|at| narrow(op, at, &[at, count + at], &[at, count + at]))?;
        }
        OpKind::Scatter(_) => {
            chosen().map(|at| narrow(op, at, &[at, count + 1 + at], &[at, count + at]))?;
        }
        _ => return None,
    }
    Some(())
}

fn drop_input(op: &mut Op, choice: &mut Choice) -> Option<()> {
    match &mut op.kind {
        OpKind::Case if op.regions.len() > 1 => {
            _ = op.regions.remove(choice.among(0..op.regions.len())?)
        }
        kind @ (OpKind::ManualComputation(_) | OpKind::NamedComputation { .. } | OpKind::Map)
            if op.operands.len() > 1 =>
        {
            let at = choice.among(0..op.operands.len())?;
            if let OpKind::ManualComputation(manual) = kind {
                manual.in_shardings.remove(at);
            }
            op.operands.remove(at);
            op.regions[0].arguments.remove(at);
        }
        _ => {}
    }
    Some(())
}

/// One of several results, operands or branches. If it is still used, the candidate is invalid.
pub(super) fn drop_carried(module: &mut Module, choice: &mut Choice) -> Option<()> {
    rewrite(module, &mut |rewriter, op| {
        if op.rule.is_none() {
            drop_result(rewriter, op, choice).or_else(|| drop_input(op, choice));
        }
        None
    })
}

/// One argument or result of a function, at all its calls.
pub(super) fn narrow_functions(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let entry = module.entry()?;
    let callees = (0..module.functions.len() as u32).map(FunctionId).filter(|&id| id != entry);
    let (callee, is_result, at) = choice.among(callees.flat_map(|id| {
        let body = &module.function(id).body;
        let results = (0..body.returns.len()).map(move |at| (id, true, at));
        results.chain((0..body.arguments.len()).map(move |at| (id, false, at)))
    }))?;
    let remove = if is_result { remove_result } else { remove_argument };
    remove(&mut module.functions[callee.0 as usize], at);
    for function in &mut module.functions {
        function.body.walk_mut(&mut |op| {
            if matches!(op.kind, OpKind::Call { callee: it } | OpKind::Composite { decomposition: it, .. } if it == callee) {
                if is_result { &mut op.results } else { &mut op.operands }.remove(at);
            }
        });
    }
    Some(())
}
