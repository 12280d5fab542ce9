//! Gives a program other meshes and shardings, and leaves what it computes alone.

use std::mem::take;

use arbitrary::Unstructured;
use shardcheck_ir::{AxisRef, Function, Mesh, MeshId, Module, Op, OpKind, Sharding, Value};

use crate::Config;
use crate::dice::Dice;
use crate::legality::{normalise, shards, shifts};
use crate::tensor::meshes;

/// Whether some op or partial sum depends on the mesh being what it is.
fn is_bound_to_mesh(module: &mut Module) -> bool {
    let mut bound = false;
    module.walk_shardings_mut(&mut |sharding| bound |= !sharding.unreduced.is_empty());
    for function in &module.functions {
        function.body.walk(&mut |op| {
            use OpKind::{Collective, ManualComputation, PartitionId, SdyCollective};
            bound |= op.placement.is_some()
                || shifts(function, op).is_some()
                || matches!(
                    op.kind,
                    ManualComputation(_) | Collective(_) | SdyCollective(_) | PartitionId
                );
        });
    }
    bound
}

struct Mutator<'a, 'b> {
    dice: Dice<'a, 'b>,
    id: MeshId,
    mesh: Mesh,
    /// The chances in a hundred that a sharding is drawn again, and that a value gains a constraint.
    redrawn: usize,
    constrained: usize,
}

impl Mutator<'_, '_> {
    fn sharding(&mut self, shape: &[usize], in_signature: bool) -> Sharding {
        let mut sharding = Sharding::replicated(self.id, shape.len());
        let even = in_signature || self.dice.chance(50);
        let axes: Vec<AxisRef> =
            (0..self.mesh.axes.len()).map(|axis| self.mesh.axis(axis)).collect();
        for axis in self.dice.shuffled(axes) {
            let parts = |dim: usize| shards(&sharding.dims[dim].axes) * axis.size as usize;
            let dims =
                (0..shape.len()).filter(|&dim| !even || shape[dim].is_multiple_of(parts(dim)));
            if let Some(dim) = self.dice.any(dims).filter(|_| self.dice.chance(75)) {
                sharding.dims[dim].axes.push(axis);
            }
        }
        sharding
    }

    fn redraw(&mut self, sharding: &mut Option<Sharding>, shape: &[usize], in_signature: bool) {
        let is_partial = sharding.as_ref().is_some_and(|it| !it.unreduced.is_empty());
        if !is_partial && (sharding.is_some() || in_signature) && self.dice.chance(self.redrawn) {
            *sharding = Some(self.sharding(shape, in_signature));
        }
    }

    fn signature(&mut self, function: &mut Function, pinned: &[bool]) {
        for value in function.body.arguments.iter().filter(|value| !pinned[value.index()]) {
            let info = &mut function.values[value.index()];
            if let Some(ty) = info.ty.as_tensor() {
                self.redraw(&mut info.sharding, &ty.shape, true);
            }
        }
        for result in &mut function.results {
            if let Some(ty) = result.ty.as_tensor() {
                self.redraw(&mut result.sharding, &ty.shape, true);
            }
        }
    }

    /// Draws the constraints of `ops` again, and adds some.
    fn ops(&mut self, function: &mut Function, ops: &mut Vec<Op>, pinned: &[bool]) {
        for mut op in take(ops) {
            if matches!(
                op.kind,
                OpKind::While | OpKind::If | OpKind::Case | OpKind::NamedComputation { .. }
            ) {
                op.regions
                    .iter_mut()
                    .for_each(|region| self.ops(function, &mut region.ops, pinned));
            }
            let mut added = Vec::new();
            for result in op.results.iter_mut().filter(|value| !pinned[value.index()]) {
                let ty = function.ty(*result).clone();
                let sharding = &mut function.values[result.index()].sharding;
                if sharding.is_some() {
                    self.redraw(sharding, ty.shape(), false);
                } else if !ty.shape().is_empty() && self.dice.chance(self.constrained) {
                    *sharding = Some(self.sharding(ty.shape(), false));
                    let constrained = std::mem::replace(result, function.new_value(ty, None));
                    added.push(Op::new(OpKind::ShardingConstraint, &[*result], &[constrained]));
                }
            }
            ops.push(op);
            ops.append(&mut added);
        }
    }
}

/// By value, whether its sharding is part of what some op means.
fn pinned(function: &Function) -> Vec<bool> {
    let mut pinned = vec![false; function.values.len()];
    let is_partial =
        |value: &Value| function.sharding(*value).is_some_and(|it| !it.unreduced.is_empty());
    function.body.walk(&mut |op| {
        let binds_operands = op.results.iter().any(is_partial)
            || shifts(function, op).is_some()
            || matches!(op.kind, OpKind::SdyCollective(_) | OpKind::ShardingGroup { .. });
        if binds_operands || matches!(op.kind, OpKind::ManualComputation(_)) {
            let operands = op.operands.iter().filter(|_| binds_operands);
            operands.chain(&op.results).for_each(|value| pinned[value.index()] = true);
        }
    });
    pinned
}

/// Every sharding becomes a replicated one on `mesh`.
fn replace_mesh(module: &mut Module, mesh: Mesh) {
    module.partitions = module.partitions.map(|_| mesh.size());
    module.meshes = vec![mesh];
    for function in &mut module.functions {
        let values = function.values.iter_mut().map(|value| (&mut value.sharding, &value.ty));
        let results = function.results.iter_mut().map(|result| (&mut result.sharding, &result.ty));
        for (sharding, ty) in values.chain(results) {
            *sharding = sharding.take().map(|_| Sharding::replicated(MeshId(0), ty.shape().len()));
        }
    }
}

/// `program` with some of its shardings drawn again, new constraints, and often another mesh.
/// A program with manual computations or collectives keeps its mesh and their shardings.
pub fn mutate(program: &Module, bytes: &mut Unstructured, config: &Config) -> Module {
    let mut module = program.clone();
    let mut dice = Dice(bytes);
    let is_bound = is_bound_to_mesh(&mut module);
    let mut redrawn = dice.pick(&[30, 10, 60, 100]);
    if !is_bound && (module.device_count() == 1 || dice.chance(60)) {
        replace_mesh(&mut module, meshes(&mut dice, config.max_devices).swap_remove(0));
        redrawn = 100;
    }
    let Some(id) =
        dice.any((0..module.meshes.len()).filter(|&id| !module.meshes[id].axes.is_empty()))
    else {
        return module;
    };
    let mesh = module.meshes[id].clone();
    let constrained = dice.pick(&[10, 0, 3, 30]);
    let mut mutator = Mutator { dice, id: MeshId(id as u32), mesh, redrawn, constrained };
    let entry = module.entry();
    for (index, function) in module.functions.iter_mut().enumerate() {
        let is_entry = entry.is_some_and(|id| id.0 as usize == index);
        let pinned = pinned(function);
        if is_entry {
            mutator.signature(function, &pinned);
        }
        // Another function may be called where some axes are manual.
        if is_entry || !is_bound {
            let mut ops = take(&mut function.body.ops);
            mutator.ops(function, &mut ops, &pinned);
            function.body.ops = ops;
        }
    }
    normalise(&mut module);
    module
}
