//! Lets a closed sharding constraint speak for the value that it constrains.
//!
//! Propagation alone would never close that value's dimensions, nor reach its other users first.

use rustc_hash::{FxHashMap, FxHashSet};
use shardcheck_ir::{Function, Op, OpKind, Origin, Region, Sharding, Value};

use super::says_nothing;
use crate::rewrite::interpose;

/// A constraint, or an operand of a manual computation.
#[derive(Clone)]
struct Constraint {
    input: Value,
    sharding: Sharding,
    /// The constraint's result.
    output: Option<Value>,
    origin: Origin,
}

struct Constraints {
    all: Vec<Constraint>,
    on: FxHashMap<Value, Vec<usize>>,
    outputs: FxHashSet<Value>,
    /// The values that arrive along a data-flow edge, each with the one that holds its sharding.
    carried: FxHashMap<Value, Value>,
    uses: Vec<u32>,
}

impl Constraints {
    fn of(function: &Function) -> Self {
        let mut constraints = Self {
            all: Vec::new(),
            on: FxHashMap::default(),
            outputs: FxHashSet::default(),
            carried: FxHashMap::default(),
            uses: Vec::new(),
        };
        constraints.region(function, &function.body);
        if !constraints.all.is_empty() {
            constraints.uses = function.use_counts();
        }
        constraints
    }

    fn region(&mut self, function: &Function, region: &Region) {
        for op in &region.ops {
            if op.kind.has_tensor_regions() || op.kind == OpKind::OptimizationBarrier {
                self.carried.extend(op.results.iter().map(|&result| (result, result)));
                for inner in &op.regions {
                    let holders =
                        if op.kind == OpKind::While { &op.results[..] } else { &inner.arguments };
                    self.carried
                        .extend(inner.arguments.iter().copied().zip(holders.iter().copied()));
                    self.region(function, inner);
                }
            }
            let (shardings, output) = match &op.kind {
                OpKind::ShardingConstraint => (
                    function.values[op.results[0].index()].sharding.as_slice(),
                    Some(op.results[0]),
                ),
                OpKind::ManualComputation(manual) => (&manual.in_shardings[..], None),
                _ => continue,
            };
            self.outputs.extend(output);
            for (&input, sharding) in op.operands.iter().zip(shardings) {
                self.on.entry(input).or_default().push(self.all.len());
                self.all.push(Constraint {
                    input,
                    sharding: sharding.clone(),
                    output,
                    origin: op.origin,
                });
            }
        }
    }

    fn on_value(&self, value: Value) -> impl Iterator<Item = &Constraint> {
        self.on.get(&value).into_iter().flatten().map(|&index| &self.all[index])
    }

    /// The last result of two or more constraints in a row that start with `head`.
    fn chain_end(&self, head: &Constraint) -> Option<Value> {
        if self.outputs.contains(&head.input) || self.on_value(head.input).count() > 1 {
            return None;
        }
        let mut end = head.output?;
        while let Some(next) = self.on_value(end).next() {
            end = next.output.filter(|_| self.uses[end.index()] == 1)?;
        }
        (Some(end) != head.output).then_some(end)
    }
}

/// An argument's sharding counts only if it says something.
fn is_annotated(function: &Function, value: Value) -> bool {
    function.sharding(value).is_some_and(|sharding| {
        sharding.dims.is_empty()
            || !says_nothing(sharding)
            || !sharding.unreduced.is_empty()
            || !function.body.arguments.contains(&value)
    })
}

pub(super) fn apply(function: &mut Function) {
    let mut constraints = Constraints::of(function);
    for index in 0..constraints.all.len() {
        let Constraint { input, sharding, output, origin } = constraints.all[index].clone();
        let holder = constraints.carried.get(&input).copied();
        if is_annotated(function, holder.unwrap_or(input)) {
            continue;
        }
        if let Some(end) = constraints
            .chain_end(&constraints.all[index])
            .filter(|_| constraints.uses[input.index()] > 1)
        {
            use_after(function, input, end);
        }
        if sharding.dims.iter().any(|dim| dim.open)
            || constraints.on_value(input).any(|other| other.sharding != sharding)
        {
            continue;
        }
        let Some(holder) = holder else {
            function.values[input.index()].sharding = Some(sharding);
            continue;
        };
        // An edge has other ends, which the constraint must not bind: it goes before all users instead.
        if !sharding.unreduced.is_empty() {
            let mut open = sharding.clone();
            open.replicated.clear();
            open.dims.iter_mut().for_each(|dim| (dim.axes, dim.open) = (Default::default(), true));
            function.values[holder.index()].sharding = Some(open);
        }
        let output = output
            .unwrap_or_else(|| function.new_value(function.ty(input).clone(), Some(sharding)));
        function
            .body
            .walk_regions_mut(&mut |region| region.ops.retain(|op| op.results[..] != [output]));
        let mut constraint = Op::new(OpKind::ShardingConstraint, &[input], &[output]);
        constraint.origin = origin;
        interpose(function, constraint);
        for other in
            constraints.on.remove(&input).into_iter().flatten().filter(|&other| other != index)
        {
            constraints.all[other].input = output;
            constraints.on.entry(output).or_default().push(other);
        }
    }
}

/// In the block that defines `new`, later ops take it in place of `old`.
fn use_after(function: &mut Function, old: Value, new: Value) {
    let replace = |value: &mut Value| *value = if *value == old { new } else { *value };
    let mut outermost = true;
    function.body.walk_regions_mut(&mut |region| {
        if let Some(index) = region.ops.iter().position(|op| op.results[..] == [new]) {
            region.ops[index + 1..].iter_mut().flat_map(|op| &mut op.operands).for_each(replace);
            region.returns.iter_mut().filter(|_| !outermost).for_each(replace);
        }
        outermost = false;
    });
}
