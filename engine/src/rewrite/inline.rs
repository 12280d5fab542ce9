//! Replaces each call by its callee's ops, so that a layout made on one side of it serves both.

use shardcheck_ir::{Function, Module, Op, OpKind, Region, Value, ValueInfo};

use super::{MAX_VALUES, remove_unreachable_functions, too_many_values};
use crate::Unsupported;

/// A composite counts as a call to its decomposition.
pub(crate) fn inline_calls(module: &mut Module) -> Result<(), Unsupported> {
    let Some(entry) = module.entry() else { return Ok(()) };
    let function = &mut module.functions[entry.0 as usize];
    let mut values = std::mem::take(&mut function.values);
    let mut body = std::mem::take(&mut function.body);
    let mut renamed: Vec<_> = (0..values.len() as u32).map(Value).collect();
    let mut inliner = Inliner { module, values: &mut values, budget: MAX_VALUES };
    let fits = inliner.region(&mut body, None, &mut renamed).is_some();
    let function = &mut module.functions[entry.0 as usize];
    (function.values, function.body) = (values, body);
    fits.then_some(()).ok_or_else(|| too_many_values(function))?;
    remove_unreachable_functions(module);
    Ok(())
}

struct Inliner<'a> {
    module: &'a Module,
    values: &'a mut Vec<ValueInfo>,
    budget: usize,
}

impl Inliner<'_> {
    /// `from` is the function that the region was copied from, unless it is the entry's own.
    fn region(
        &mut self,
        region: &mut Region,
        from: Option<&Function>,
        renamed: &mut [Value],
    ) -> Option<()> {
        self.define(&mut region.arguments, from, renamed);
        let mut ops = Vec::with_capacity(region.ops.len());
        std::mem::take(&mut region.ops)
            .into_iter()
            .try_for_each(|op| self.op(op, from, renamed, &mut ops))?;
        region.ops = ops;
        region.returns.iter_mut().for_each(|value| *value = renamed[value.index()]);
        Some(())
    }

    fn define(&mut self, values: &mut [Value], from: Option<&Function>, renamed: &mut [Value]) {
        let Some(from) = from else { return };
        for value in values {
            renamed[value.index()] = Value(self.values.len() as u32);
            self.values
                .push(ValueInfo::new(from.ty(*value).clone(), from.sharding(*value).cloned()));
            *value = renamed[value.index()];
        }
    }

    fn op(
        &mut self,
        mut op: Op,
        from: Option<&Function>,
        renamed: &mut [Value],
        out: &mut Vec<Op>,
    ) -> Option<()> {
        op.operands.iter_mut().for_each(|value| *value = renamed[value.index()]);
        let (OpKind::Call { callee } | OpKind::Composite { decomposition: callee, .. }) = op.kind
        else {
            op.regions.iter_mut().try_for_each(|region| self.region(region, from, renamed))?;
            self.define(&mut op.results, from, renamed);
            out.push(op);
            return Some(());
        };
        let callee = self.module.function(callee);
        self.budget = self.budget.checked_sub(callee.values.len() + 1)?;
        let mut inner = vec![Value(0); callee.values.len()];
        callee
            .body
            .arguments
            .iter()
            .zip(&op.operands)
            .for_each(|(argument, &operand)| inner[argument.index()] = operand);
        callee
            .body
            .ops
            .iter()
            .try_for_each(|op| self.op(op.clone(), Some(callee), &mut inner, out))?;
        op.results
            .iter()
            .zip(&callee.body.returns)
            .for_each(|(result, returned)| renamed[result.index()] = inner[returned.index()]);
        Some(())
    }
}
