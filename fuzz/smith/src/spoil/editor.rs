//! Where an edit writes the ops that stand in for one.

use shardcheck_ir::ops::{BinaryOp, Participants, ReplicaGroups};
use shardcheck_ir::{
    Builder, ElementType, Function, Literal, Op, OpKind, Origin, PerDevice, TensorType, Value,
    Values,
};

use crate::dice::Dice;

pub(super) struct Editor<'a, 'b> {
    pub dice: Dice<'a, 'b>,
    partition: &'a PerDevice,
    function: &'a mut Function,
    ops: Vec<Op>,
    origin: Origin,
}

impl Builder for Editor<'_, '_> {
    fn function(&self) -> &Function {
        self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        self.function
    }

    fn ops(&mut self) -> &mut Vec<Op> {
        &mut self.ops
    }

    fn origin(&self) -> Origin {
        self.origin
    }
}

impl<'a, 'b> Editor<'a, 'b> {
    pub(super) fn new(
        dice: Dice<'a, 'b>,
        partition: &'a PerDevice,
        function: &'a mut Function,
        op: &Op,
    ) -> Self {
        Self { dice, partition, function, ops: Vec::new(), origin: op.origin }
    }

    pub(super) fn finish(self) -> Vec<Op> {
        self.ops
    }

    pub(super) fn device_count(&self) -> usize {
        self.partition.layouts.device_count
    }

    /// All devices, on a channel of their own.
    pub(super) fn everyone(&self) -> Participants {
        let replica_groups = ReplicaGroups::Listed(vec![(0..self.device_count()).collect()]);
        Participants { replica_groups, channel_id: i32::MAX.into(), use_global_device_ids: true }
    }

    /// `None` for a token, a tuple, or a tensor without elements.
    pub(super) fn tensor(&self, value: Value) -> Option<TensorType> {
        self.function.ty(value).as_tensor().filter(|ty| ty.elements() > 0).cloned()
    }

    /// The type of an op's only result.
    pub(super) fn result(&self, op: &Op) -> Option<TensorType> {
        let [result] = op.results[..] else { return None };
        self.tensor(result)
    }

    /// Whether `op` is part of a reducer or a comparator.
    pub(super) fn is_in_scalar_region(&self, op: &Op) -> bool {
        let mut inside = false;
        self.function.body.walk(&mut |outer| {
            for region in outer.regions.iter().filter(|_| !outer.kind.has_tensor_regions()) {
                region.walk(&mut |inner| inside |= inner.results == op.results);
            }
        });
        inside
    }

    /// Writes `op` with new results.
    pub(super) fn write(&mut self, mut op: Op) -> Values {
        let types = Vec::from_iter(op.results.iter().map(|&it| self.function.ty(it).clone()));
        let results = self.values(types);
        op.results = results.clone();
        self.ops.push(op);
        results
    }

    /// Writes `op` as `change` leaves it, unless that is as it was.
    pub(super) fn changed(
        &mut self,
        op: &Op,
        change: impl FnOnce(&mut Self, &mut Op) -> Option<()>,
    ) -> Option<Values> {
        let mut new = op.clone();
        change(self, &mut new)?;
        (new != *op).then(|| self.write(new))
    }

    /// Writes `op`, and passes one of its results whose type `fits` through `change`.
    pub(super) fn after(
        &mut self,
        op: &Op,
        fits: impl Fn(ElementType) -> bool,
        change: impl FnOnce(&mut Self, Value) -> Option<Value>,
    ) -> Option<Values> {
        let fits = |&at: &usize| self.tensor(op.results[at]).is_some_and(|ty| fits(ty.element));
        let fitting = Vec::from_iter((0..op.results.len()).filter(fits));
        let at = self.dice.any(fitting).filter(|_| !self.is_in_scalar_region(op))?;
        let mut results = self.write(op.clone());
        results[at] = change(self, results[at])?;
        Some(results)
    }

    pub(super) fn float(&mut self, element: ElementType, value: f64) -> Value {
        self.constant(Literal::from_floats(TensorType::new(&[], element), [value]))
    }

    pub(super) fn one_off(&mut self, value: Value) -> Value {
        let one = self.scalar(self.ty(value).element, 1);
        let op = self.dice.pick(&[BinaryOp::Add, BinaryOp::Subtract]);
        self.binary(op, value, one)
    }
}

/// The one op of a simple reducer.
pub(super) fn combiner(op: &Op) -> Option<BinaryOp> {
    let region = op.regions.last().filter(|_| !op.kind.has_tensor_regions())?;
    match region.ops[..] {
        [Op { kind: OpKind::Binary(combiner), .. }] => Some(combiner),
        _ => None,
    }
}

pub(super) fn only(value: Value) -> Option<Values> {
    Some(Values::from_slice(&[value]))
}
