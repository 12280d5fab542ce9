//! The factors of a gather or a scatter: one for each way to split it.
//!
//! | Dimension | Lives in | Gather | Scatter |
//! |---|---|---|---|
//! | Batch, explicit or implicit | operand, indices, slices | pass-through | pass-through |
//! | Covered by the window | operand, slices | pass-through | pass-through |
//! | Indexed, one element wide | operand | reduction | pass-through |
//! | Any other of the indices | indices, slices | pass-through | reduction |

use shardcheck_ir::FactorKind::{self, NeedReplication, PassThrough, Reduction};
use shardcheck_ir::ops::BinaryOp;
use shardcheck_ir::{ElementType, Factor};

use super::RuleBuilder;
use crate::batch_dims::{BatchDim, Indexing};
use crate::rewrite::combiner;

impl RuleBuilder<'_> {
    pub(super) fn indexing(&mut self) {
        let Some(op) = Indexing::of(self.op, &self.values.function.values) else { return };
        // Shardy's propagation knows only the explicit ones.
        let batch = if self.partitioning() {
            op.batch_dims(self.values).into_all()
        } else {
            op.explicit_batch_dims()
        };
        for (dim, &size) in op.slices.iter().enumerate() {
            match (op.window_to_operand(dim), batch.iter().find(|batch| batch.slices == dim)) {
                (Some(operand_dim), _) => self.window_factors(&op, &batch, operand_dim, dim),
                (None, Some(batch)) => {
                    self.indexing_factor(
                        &op,
                        size,
                        PassThrough,
                        [Some(batch.operand), Some(batch.indices), Some(dim)],
                    );
                }
                (None, None) => {
                    let kind = if op.is_scatter { self.kind_of_updates() } else { PassThrough };
                    self.indexing_factor(
                        &op,
                        size,
                        kind,
                        [None, Some(op.slices_to_indices(dim)), Some(dim)],
                    );
                }
            }
        }
        for &dim in
            op.dropped_dims.iter().filter(|&&dim| batch.iter().all(|batch| batch.operand != dim))
        {
            self.indexed_factor(&op, dim);
        }
        if let Some(&components) = op.indices.get(op.index_vector_dim) {
            self.indexing_factor(
                &op,
                components,
                NeedReplication,
                [None, Some(op.index_vector_dim), None],
            );
        }
    }

    /// `dims` are the operand's, the indices' and the slices'.
    fn indexing_factor(
        &mut self,
        op: &Indexing,
        size: usize,
        kind: FactorKind,
        dims: [Option<usize>; 3],
    ) -> &mut Factor {
        let count = self.op.results.len();
        let results = self.out()..self.out() + count;
        let tensors = match op.is_scatter {
            true => {
                [(0..count, 0), (count..count + 1, 1), (count + 1..self.out(), 2), (results, 0)]
            }
            false => [(0..1, 0), (1..2, 1), (results, 2), (0..0, 0)],
        };
        let places = tensors.into_iter().flat_map(|(tensors, role)| {
            tensors.filter_map(move |tensor| Some((tensor, dims[role]?)))
        });
        self.factors.add(size, kind, places)
    }

    fn window_factors(
        &mut self,
        op: &Indexing,
        batch: &[BatchDim],
        operand_dim: usize,
        dim: usize,
    ) {
        let size = op.operand[operand_dim];
        let width = op.slices[dim];
        if batch.iter().any(|batch| batch.operand == operand_dim) {
        } else if size == width {
            self.indexing_factor(op, size, PassThrough, [Some(operand_dim), None, Some(dim)]);
        } else if op.is_scatter || width == 1 {
            if width == 1 && (self.partitioning() || !op.is_scatter) {
                self.indexed_factor(op, operand_dim);
            } else {
                self.indexing_factor(op, size, NeedReplication, [Some(operand_dim), None, None]);
            }
            self.indexing_factor(op, width, NeedReplication, [None, None, Some(dim)]);
        } else {
            self.indexing_factor(op, size, NeedReplication, [Some(operand_dim), None, Some(dim)])
                .blocked = true;
        }
    }

    /// A dimension of the operand of which each slice has one element.
    fn indexed_factor(&mut self, op: &Indexing, dim: usize) {
        let splits = !self.partitioning()
            || op.index_map.contains(&dim) && (op.is_scatter || self.can_mask());
        let kind = match op.is_scatter {
            true if splits => PassThrough,
            false if splits && op.operand[dim] != 1 => Reduction,
            _ => NeedReplication,
        };
        self.indexing_factor(op, op.operand[dim], kind, [Some(dim), None, None]);
    }

    /// Updates can be shared out if their order does not matter.
    fn kind_of_updates(&self) -> FactorKind {
        let any_order = if self.partitioning() {
            self.combiners(0).is_some()
        } else {
            let boolean = |&value: &_| {
                self.values.tensor(value).is_some_and(|ty| ty.element == ElementType::Bool)
            };
            combiner(&self.op.regions[0]).is_some_and(|all| {
                let logical = matches!(all[0].0, BinaryOp::And | BinaryOp::Or);
                all.iter().all(|&other| other == all[0])
                    && all[0].0 != BinaryOp::Xor
                    && (!logical || self.op.results.iter().all(boolean))
            })
        };
        if any_order { Reduction } else { NeedReplication }
    }
}
