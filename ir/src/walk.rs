//! Ways through a program: its ops, regions, uses, definitions and shardings.

use crate::ops::ReplicaGroups;
use crate::{Function, MeshId, Module, Op, OpKind, Region, Sharding, TensorType, Value};

impl Region {
    /// Visits every op, each before those in its regions.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Op)) {
        for op in &self.ops {
            visit(op);
            op.regions.iter().for_each(|region| region.walk(visit));
        }
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Op)) {
        for op in &mut self.ops {
            visit(op);
            op.regions.iter_mut().for_each(|region| region.walk_mut(visit));
        }
    }

    /// Visits this region, and then those inside it.
    pub fn walk_regions_mut(&mut self, visit: &mut impl FnMut(&mut Region)) {
        visit(self);
        let inner = self.ops.iter_mut().flat_map(|op| &mut op.regions);
        inner.for_each(|region| region.walk_regions_mut(visit));
    }

    /// Visits every use of a value in the order of the text, terminators' too.
    pub fn walk_uses(&self, visit: &mut impl FnMut(Value)) {
        self.ops.iter().for_each(|op| op.walk_uses(visit));
        self.returns.iter().copied().for_each(visit);
    }

    pub fn walk_uses_mut(&mut self, visit: &mut impl FnMut(&mut Value)) {
        for op in &mut self.ops {
            op.operands.iter_mut().for_each(&mut *visit);
            op.regions.iter_mut().for_each(|region| region.walk_uses_mut(visit));
        }
        self.returns.iter_mut().for_each(visit);
    }
}

impl Op {
    /// Visits its operands, and every use in its regions.
    pub fn walk_uses(&self, visit: &mut impl FnMut(Value)) {
        self.operands.iter().copied().for_each(&mut *visit);
        self.regions.iter().for_each(|region| region.walk_uses(visit));
    }

    /// The values that its regions use from around it, in increasing order.
    pub fn captures(&self) -> Vec<Value> {
        let mut used = Vec::new();
        let mut defined = Vec::<Value>::new();
        for region in &self.regions {
            region.walk_uses(&mut |value| used.push(value));
            defined.extend(&region.arguments);
            region.walk(&mut |op| {
                defined.extend(op.regions.iter().flat_map(|it| &it.arguments).chain(&op.results));
            });
        }
        defined.sort_unstable();
        used.retain(|value| defined.binary_search(value).is_err());
        used.sort_unstable();
        used.dedup();
        used
    }
}

impl Function {
    /// By value.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.values.len()];
        self.body.walk_uses(&mut |value| counts[value.index()] += 1);
        counts
    }
}

impl Module {
    /// Visits the ops of every function.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Op)) {
        self.functions.iter().for_each(|function| function.body.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Op)) {
        self.functions.iter_mut().for_each(|function| function.body.walk_mut(visit));
    }

    pub fn walk_shardings_mut(&mut self, visit: &mut impl FnMut(&mut Sharding)) {
        for function in &mut self.functions {
            let values = function.values.iter_mut().flat_map(|value| &mut value.sharding);
            let results = function.results.iter_mut().flat_map(|result| &mut result.sharding);
            values.chain(results).for_each(&mut *visit);
            function.body.walk_mut(&mut |op| {
                op.placement.iter_mut().for_each(|placement| visit(placement));
                if let OpKind::ManualComputation(manual) = &mut op.kind {
                    manual.in_shardings.iter_mut().for_each(&mut *visit);
                }
            });
        }
    }

    /// Visits every mention of a mesh.
    pub fn walk_mesh_ids_mut(&mut self, visit: &mut impl FnMut(&mut MeshId)) {
        self.walk_shardings_mut(&mut |sharding| visit(&mut sharding.mesh));
        self.walk_mut(&mut |op| {
            if let OpKind::Collective(collective) = &mut op.kind
                && let Some(participants) = collective.participants_mut()
                && let ReplicaGroups::MeshAxes { mesh, .. } = &mut participants.replica_groups
            {
                visit(mesh);
            }
        });
    }
}

/// The op that defines each of a function's values.
pub struct Definitions<'a> {
    pub function: &'a Function,
    ops: Vec<Option<&'a Op>>,
}

impl<'a> Definitions<'a> {
    pub fn of(function: &'a Function) -> Self {
        let mut ops = vec![None; function.values.len()];
        function
            .body
            .walk(&mut |op| op.results.iter().for_each(|result| ops[result.index()] = Some(op)));
        Self { function, ops }
    }

    /// `None` for an argument.
    pub fn op(&self, value: Value) -> Option<&'a Op> {
        self.ops[value.index()]
    }

    pub fn shape(&self, value: Value) -> &'a [usize] {
        self.function.ty(value).shape()
    }

    pub fn tensor(&self, value: Value) -> Option<&'a TensorType> {
        self.function.ty(value).as_tensor()
    }
}
