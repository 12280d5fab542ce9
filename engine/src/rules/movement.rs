//! The factors of ops that move elements, within a tensor or between devices.

use shardcheck_ir::FactorKind::{NeedReplication, PassThrough, Permutation, Reduction};
use shardcheck_ir::OpKind;
use shardcheck_ir::ops::Collective;

use super::RuleBuilder;

impl RuleBuilder<'_> {
    pub(super) fn broadcast(&mut self, dimensions: &[usize]) {
        for (dim, &size) in self.result().iter().enumerate() {
            let mut from = dimensions.iter().position(|&to| to == dim);
            if let Some(stretched) = from.take_if(|from| self.operand(0)[*from] != size) {
                let kind = if self.partitioning() { NeedReplication } else { PassThrough };
                self.factors.add(1, kind, [(0, stretched)]);
            }
            self.factors.add(
                size,
                PassThrough,
                from.map(|from| (0, from)).into_iter().chain([(1, dim)]),
            );
        }
    }

    /// Shardy expects a halo exchange only where slices are put together again.
    pub(super) fn concatenate(&mut self, dimension: usize) {
        let sliced = |&value: &_| {
            self.values
                .op(value)
                .filter(|op| matches!(op.kind, OpKind::Slice(_)))
                .map(|op| op.operands[0])
        };
        let operands = &self.op.operands;
        let origin = |value| sliced(value).unwrap_or(*value);
        let slices = operands.iter().filter_map(sliced).count();
        let rejoins = slices == operands.len()
            || slices > 0 && operands.iter().all(|value| origin(value) == origin(&operands[0]));
        for (dim, &size) in self.result().iter().enumerate() {
            if dim != dimension {
                self.factors.along(dim, size, PassThrough);
            } else if !self.conservative() {
                self.factors.along(
                    dim,
                    size,
                    if rejoins || self.partitioning() { Permutation } else { NeedReplication },
                );
            }
        }
    }

    /// In a partition each shard gives its share of the slice, and the shares are summed.
    pub(super) fn dynamic_slice(&mut self) {
        for (dim, &size) in self.operand(0).iter().enumerate() {
            if size == self.result()[dim] {
                self.factors.along(dim, size, PassThrough);
            } else if !self.partitioning() {
                self.factors.along(dim, size, NeedReplication).blocked = true;
            } else if self.can_mask() {
                self.factors.add(size, Reduction, [(0, dim)]);
            }
        }
    }

    pub(super) fn dynamic_update_slice(&mut self) {
        let kinds =
            if self.partitioning() { [PassThrough, NeedReplication] } else { [Permutation; 2] };
        for (dim, (&size, &update)) in self.operand(0).iter().zip(self.operand(1)).enumerate() {
            if size == update {
                self.factors.along(dim, size, PassThrough);
            } else {
                self.factors.add(size, kinds[0], [(0, dim), (self.out(), dim)]);
                self.factors.add(update, kinds[1], [(1, dim)]);
            }
        }
    }

    /// A collective inside a manual computation, whose tensors the free axes may split.
    pub(super) fn collective(&mut self, collective: &Collective) -> Option<()> {
        let mut exchanged = match *collective {
            Collective::AllGather { all_gather_dim: dim, .. }
            | Collective::ReduceScatter { scatter_dimension: dim, .. } => vec![dim],
            Collective::AllToAll { split_dimension, concat_dimension, .. } => {
                vec![split_dimension, concat_dimension]
            }
            _ => Vec::new(),
        };
        exchanged.dedup();
        let operand = self.operand(0);
        let result = self.result();
        let count = self.op.results.len();
        if self.out() != count
            || self.op.operands.iter().any(|&other| self.values.shape(other) != operand)
        {
            return None;
        }
        for (dim, &size) in operand.iter().enumerate().filter(|(dim, _)| !exchanged.contains(dim)) {
            self.factors.along(dim, size, PassThrough);
        }
        for dim in exchanged {
            self.factors.add(operand[dim], NeedReplication, (0..count).map(|tensor| (tensor, dim)));
            self.factors.add(
                result[dim],
                NeedReplication,
                (count..2 * count).map(|tensor| (tensor, dim)),
            );
        }
        Some(())
    }
}
