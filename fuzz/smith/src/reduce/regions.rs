//! Passes that take away calls, loops, branches and manual computations, or what they carry.

use shardcheck_ir::{Function, FunctionId, FunctionResult, Module, Op, OpKind, Region, Value};

use super::Choice;
use super::rewrite::{Site, each_use, entry, remove_argument, remove_result, rewrite};

/// The body of `callee`, over new values of `caller`.
fn copied_body(callee: &Function, caller: &mut Function) -> Region {
    let mut body = callee.body.clone();
    let offset = caller.values.len() as u32;
    caller.values.extend(callee.values.iter().cloned());
    let mut shift = |value: &mut Value| value.0 += offset;
    each_use(&mut body, &mut shift);
    body.arguments.iter_mut().for_each(shift);
    body.walk_mut(&mut |op| {
        let arguments = op.regions.iter_mut().flat_map(|region| &mut region.arguments);
        op.results.iter_mut().chain(arguments).for_each(shift);
    });
    body
}

/// Puts in an op's place its callee, one of its branches, or one turn of its loop.
pub(super) fn inline(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let functions = module.functions.clone();
    rewrite(module, &mut |site, op| {
        let body = match &op.kind {
            OpKind::Call { callee } | OpKind::Composite { decomposition: callee, .. } => {
                choice.take().then(|| copied_body(&functions[callee.0 as usize], site.function))?
            }
            OpKind::While => choice.among(op.regions.last())?.clone(),
            OpKind::If | OpKind::Case | OpKind::NamedComputation { .. } => {
                choice.among(&op.regions)?.clone()
            }
            _ => return None,
        };
        site.substitute(&body.arguments, &op.operands);
        site.substitute(&op.results, &body.returns);
        Some(body.ops)
    })
}

/// Makes the body of a manual computation the whole program, if it never speaks of devices.
pub(super) fn unwrap_manual(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let entry = entry(module)?;
    let is_local = |body: &&Region| {
        let mut local = true;
        body.walk(&mut |op| {
            local &= !matches!(op.kind, OpKind::Collective(_) | OpKind::PartitionId);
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

fn drop_result(site: &mut Site, op: &mut Op, choice: &mut Choice) -> Option<()> {
    let count = op.results.len();
    let mut chosen = || choice.among((0..count).filter(|_| count > 1));
    match op.kind {
        OpKind::While | OpKind::OptimizationBarrier => {
            // What was carried now keeps its first value.
            let at = chosen()?;
            let carriers = op.regions.iter().map(|region| region.arguments[at]);
            for value in carriers.chain([op.results[at]]) {
                site.substitute(&[value], &[op.operands[at]]);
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
    rewrite(module, &mut |site, op| {
        if op.rule.is_none() {
            drop_result(site, op, choice).or_else(|| drop_input(op, choice));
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
            if op.kind.callees() == [callee] {
                if is_result { &mut op.results } else { &mut op.operands }.remove(at);
            }
        });
    }
    Some(())
}
