//! Replaces calls by their callees' ops.

use std::mem::{replace, take};

use rustc_hash::FxHashMap;
use shardcheck_ir::limits::MAX_EXPANDED_VALUES;
use shardcheck_ir::{Function, FunctionId, Module, Op, OpKind, Region, Value, ValueInfo};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("with its calls expanded, the program is past the limit of {MAX_EXPANDED_VALUES} values")]
pub struct TooLarge;

/// `region`, with what `fresh` gives in place of each value that it defines.
pub fn copy_region(region: &Region, mut fresh: impl FnMut(Value) -> Value) -> Region {
    let mut copy = region.clone();
    let mut renamed = FxHashMap::default();
    copy.walk_regions_mut(&mut |region| {
        let results = region.ops.iter_mut().flat_map(|op| &mut op.results);
        for value in region.arguments.iter_mut().chain(results) {
            let old = replace(value, fresh(*value));
            renamed.insert(old, *value);
        }
    });
    copy.walk_uses_mut(&mut |value| *value = *renamed.get(value).unwrap_or(value));
    copy
}

/// Inlines the calls in `caller` that are `chosen`, and those that they bring in. A composite
/// counts as a call to its decomposition. After an error the function is of no use.
pub fn inline_calls(
    module: &mut Module,
    caller: FunctionId,
    mut chosen: impl FnMut(&Op) -> bool,
) -> Result<(), TooLarge> {
    let mut function = replace(&mut module.functions[caller.0 as usize], Function::new("", false));
    let mut inliner = Inliner {
        module,
        values: &mut function.values,
        chosen: &mut chosen,
        substitutes: FxHashMap::default(),
        budget: MAX_EXPANDED_VALUES,
    };
    let outcome = inliner.region(&mut function.body);
    module.functions[caller.0 as usize] = function;
    outcome
}

struct Inliner<'a> {
    module: &'a Module,
    values: &'a mut Vec<ValueInfo>,
    chosen: &'a mut dyn FnMut(&Op) -> bool,
    substitutes: FxHashMap<Value, Value>,
    budget: usize,
}

impl Inliner<'_> {
    fn substitute(&self, values: &mut [Value]) {
        values.iter_mut().for_each(|it| *it = *self.substitutes.get(it).unwrap_or(it));
    }

    fn region(&mut self, region: &mut Region) -> Result<(), TooLarge> {
        let ops = take(&mut region.ops);
        region.ops.reserve(ops.len());
        for mut op in ops {
            self.substitute(&mut op.operands);
            match op.kind {
                OpKind::Call { callee } | OpKind::Composite { decomposition: callee, .. }
                    if (self.chosen)(&op) =>
                {
                    region.ops.extend(self.call(&op, self.module.function(callee))?);
                }
                _ => {
                    op.regions.iter_mut().try_for_each(|inner| self.region(inner))?;
                    region.ops.push(op);
                }
            }
        }
        self.substitute(&mut region.returns);
        Ok(())
    }

    fn call(&mut self, op: &Op, callee: &Function) -> Result<Vec<Op>, TooLarge> {
        self.budget = self.budget.checked_sub(callee.values.len() + 1).ok_or(TooLarge)?;
        // The callee's own arguments are the first values that its body defines.
        let mut operands = op.operands.iter().copied();
        let mut body = copy_region(&callee.body, |old| {
            operands.next().unwrap_or_else(|| {
                self.values
                    .push(ValueInfo::new(callee.ty(old).clone(), callee.sharding(old).cloned()));
                Value(self.values.len() as u32 - 1)
            })
        });
        self.region(&mut body)?;
        self.substitutes.extend(op.results.iter().copied().zip(body.returns));
        Ok(body.ops)
    }
}
