//! Gives each call a callee of its own, so that each can have its own shardings.

use shardcheck_ir::{FunctionId, Module, OpKind, limits::MAX_EXPANDED_VALUES};

use crate::Unsupported;
use crate::rewrite::too_many_values;

/// A call without shardings takes those of its callee's results.
pub(super) fn inherit_result_shardings(module: &mut Module) {
    let signatures: Vec<Vec<_>> = module
        .functions
        .iter()
        .map(|function| function.results.iter().map(|result| result.sharding.clone()).collect())
        .collect();
    for function in &mut module.functions {
        let values = &mut function.values;
        function.body.walk(&mut |op| match op.kind {
            OpKind::Call { callee }
                if op.results.iter().all(|result| values[result.index()].sharding.is_none()) =>
            {
                for (result, sharding) in op.results.iter().zip(&signatures[callee.0 as usize]) {
                    values[result.index()].sharding.clone_from(sharding);
                }
            }
            _ => {}
        });
    }
}

/// Gives, for each function, the one that it is a copy of. The copies keep its name for now.
pub(super) fn copy_for_each_call(
    module: &mut Module,
    entry: FunctionId,
) -> Result<Vec<FunctionId>, Unsupported> {
    let originals = module.functions.len();
    let mut copy_of: Vec<_> = (0..originals as u32).map(FunctionId).collect();
    let mut pending = vec![entry];
    let mut values = 0;
    while let Some(caller) = pending.pop() {
        let mut body = std::mem::take(&mut module.functions[caller.0 as usize].body);
        body.walk_mut(&mut |op| {
            if let (OpKind::Call { callee }, true) = (&mut op.kind, values <= MAX_EXPANDED_VALUES) {
                let copy = module.function(*callee).clone();
                values += copy.values.len() + 1;
                copy_of.push(*callee);
                *callee = FunctionId(module.functions.len() as u32);
                module.functions.push(copy);
                pending.push(*callee);
            }
        });
        module.functions[caller.0 as usize].body = body;
    }
    if values > MAX_EXPANDED_VALUES {
        return Err(too_many_values(module.function(entry)));
    }
    Ok(copy_of)
}
