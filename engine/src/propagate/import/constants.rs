//! Gives each use of a constant its own copy, so that a constant ties no two uses together.
//!
//! A constant here is any cheap computation on constants and iotas, or a broadcast scalar.

use rustc_hash::{FxHashMap, FxHashSet};
use shardcheck_ir::{
    Definitions, Function, FunctionId, Module, Op, OpKind, Position, Region, Value, ValueInfo,
};

use crate::rules::is_elementwise;

/// Gives the places of the ops that now run more or less often than before.
pub(super) fn split(module: &mut Module) -> FxHashSet<Position> {
    let mut cheap = vec![None; module.functions.len()];
    let constants: Vec<_> = (0..module.functions.len())
        .map(|index| find_constants(module, index, &mut cheap))
        .collect();
    let mut recounted = FxHashSet::default();
    let mut pending: Vec<_> = constants.iter().flat_map(FxHashMap::values).collect();
    let mut seen = FxHashSet::<FunctionId>::default();
    while let Some(op) = pending.pop() {
        recounted.insert(op.origin.position);
        for callee in op.kind.callees().into_iter().filter(|&callee| seen.insert(callee)) {
            module.function(callee).body.walk(&mut |op| pending.push(op));
        }
    }
    module
        .functions
        .iter_mut()
        .zip(&constants)
        .for_each(|(function, constants)| split_in(function, constants));
    recounted
}

/// A function's constant ops, by each of their results. Notes in `cheap` whether a call to it keeps
/// constants constant.
fn find_constants(
    module: &Module,
    index: usize,
    cheap: &mut [Option<bool>],
) -> FxHashMap<Value, Op> {
    let function = &module.functions[index];
    let values = Definitions::of(function);
    let mut constants = FxHashMap::default();
    let mut broadcasts = Vec::new();
    let mut all_cheap = true;
    function.body.walk(&mut |op| {
        let keeps_constant = match op.kind {
            OpKind::Constant(_)
            | OpKind::Iota { .. }
            | OpKind::BroadcastInDim { .. }
            | OpKind::Reshape
            | OpKind::Slice(_) => true,
            OpKind::ShardingConstraint | OpKind::Map => false,
            OpKind::ShardingGroup { .. } => return,
            OpKind::Call { callee } => {
                if cheap[callee.0 as usize].is_none() {
                    find_constants(module, callee.0 as usize, cheap);
                }
                cheap[callee.0 as usize] == Some(true)
            }
            _ => is_elementwise(op, &values),
        };
        all_cheap &= keeps_constant;
        if keeps_constant && op.operands.iter().all(|operand| constants.contains_key(operand)) {
            constants.extend(op.results.iter().map(|&result| (result, op.clone())));
        } else if matches!(op.kind, OpKind::BroadcastInDim { .. })
            && values.shape(op.operands[0]).is_empty()
        {
            broadcasts.push((op.results[0], op.clone()));
        }
    });
    cheap[index] = Some(all_cheap);
    constants.extend(broadcasts);
    constants
}

struct Splitter<'a> {
    constants: &'a FxHashMap<Value, Op>,
    values: &'a mut Vec<ValueInfo>,
    /// The sharding groups that each value is in.
    groups: FxHashMap<Value, Vec<Op>>,
    /// The copies of each op, by its first result.
    copies: FxHashMap<Value, Vec<Op>>,
}

impl Splitter<'_> {
    fn is_split(&self, value: Value) -> bool {
        !self.values[value.index()].ty.shape().is_empty() && self.constants.contains_key(&value)
    }

    /// Copies the computation of `root`, sharing what it shares.
    fn copy(&mut self, root: Value) -> Value {
        let (mut copied, mut pending) = (FxHashMap::<Value, Value>::default(), vec![root]);
        while let Some(&value) = pending.last() {
            let original = &self.constants[&value];
            let missing = original
                .operands
                .iter()
                .find(|&operand| self.is_split(*operand) && !copied.contains_key(operand));
            if let Some(&operand) = missing {
                pending.push(operand);
                continue;
            }
            pending.pop();
            let mut op = original.clone();
            op.operands
                .iter_mut()
                .for_each(|operand| *operand = *copied.get(operand).unwrap_or(operand));
            for result in &mut op.results {
                self.values.push(self.values[result.index()].clone());
                let new = Value(self.values.len() as u32 - 1);
                copied.insert(std::mem::replace(result, new), new);
            }
            let copies = self.copies.entry(original.results[0]).or_default();
            copies.push(op);
            for group in self.groups.get(&value).into_iter().flatten() {
                copies.push(group.clone());
                copies.last_mut().into_iter().for_each(|group| group.operands[0] = copied[&value]);
            }
        }
        copied[&root]
    }

    fn split_uses(&mut self, uses: &mut [Value]) {
        for value in uses {
            if self.is_split(*value) {
                *value = self.copy(*value);
            }
        }
    }

    fn region(&mut self, region: &mut Region) {
        for op in &mut region.ops {
            let is_constant =
                op.results.first().is_some_and(|result| self.constants.contains_key(result));
            if !is_constant && !matches!(op.kind, OpKind::ShardingGroup { .. }) {
                self.split_uses(&mut op.operands);
                op.regions.iter_mut().for_each(|inner| self.region(inner));
            }
        }
        self.split_uses(&mut region.returns);
    }
}

fn split_in(function: &mut Function, constants: &FxHashMap<Value, Op>) {
    if constants.is_empty() {
        return;
    }
    let mut groups = FxHashMap::<Value, Vec<Op>>::default();
    function.body.walk(&mut |op| {
        if matches!(op.kind, OpKind::ShardingGroup { .. }) {
            groups.entry(op.operands[0]).or_default().push(op.clone());
        }
    });
    let mut splitter =
        Splitter { constants, values: &mut function.values, groups, copies: FxHashMap::default() };
    splitter.region(&mut function.body);
    let Splitter { groups, mut copies, .. } = splitter;
    function.body.walk_regions_mut(&mut |region| {
        for op in std::mem::take(&mut region.ops) {
            region.ops.extend(
                op.results.first().and_then(|result| copies.remove(result)).into_iter().flatten(),
            );
            region.ops.push(op);
        }
    });

    // An original stays only if a scalar was made from it.
    let mut uses = function.use_counts();
    groups.iter().for_each(|(value, groups)| uses[value.index()] -= groups.len() as u32);
    let mut originals = Vec::new();
    function.body.walk(&mut |op| {
        originals.extend(op.results.first().and_then(|result| constants.get(result)))
    });
    let mut gone = vec![false; uses.len()];
    for op in originals.into_iter().rev() {
        if op.results.iter().all(|result| uses[result.index()] == 0) {
            op.results.iter().for_each(|result| gone[result.index()] = true);
            op.operands.iter().for_each(|operand| uses[operand.index()] -= 1);
        }
    }
    function.body.walk_regions_mut(&mut |region| {
        region.ops.retain(|op| {
            !op.results.first().or(op.operands.first()).is_some_and(|value| gone[value.index()])
        });
    });
}
