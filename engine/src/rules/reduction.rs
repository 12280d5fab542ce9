//! The factors of ops that combine many elements into each result.

use shardcheck_ir::Dims;
use shardcheck_ir::FactorKind::{self, NeedReplication, PassThrough, Permutation, Reduction};
use shardcheck_ir::ops::{BatchNorm, Dot, RaggedDot, Transposition, TriangularSolve, WindowDim};

use super::{RuleBuilder, is_pointwise};
use crate::rewrite::Combiner;

impl RuleBuilder<'_> {
    pub(super) fn dot(&mut self, dot: &Dot) {
        let sides = [
            (&dot.lhs_batching_dimensions, &dot.lhs_contracting_dimensions),
            (&dot.rhs_batching_dimensions, &dot.rhs_contracting_dimensions),
        ];
        let mut result_dims = self.result().iter().enumerate();
        for ((&lhs, &rhs), (dim, &size)) in sides[0].0.iter().zip(sides[1].0).zip(&mut result_dims)
        {
            self.factors.add(size, PassThrough, [(0, lhs), (1, rhs), (2, dim)]);
        }
        for (side, (batching, contracting)) in sides.into_iter().enumerate() {
            let free = (0..self.operand(side).len())
                .filter(|dim| !batching.contains(dim) && !contracting.contains(dim));
            for (from, (dim, &size)) in free.zip(&mut result_dims) {
                self.factors.add(size, PassThrough, [(side, from), (2, dim)]);
            }
        }
        for (&lhs, &rhs) in sides[0].1.iter().zip(sides[1].1) {
            self.factors.add(self.operand(0)[lhs], self.summed(), [(0, lhs), (1, rhs)]);
        }
    }

    /// A dot's factors, but for the ragged dimension and those that have group sizes of their own.
    pub(super) fn ragged_dot(&mut self, ragged: &RaggedDot) {
        let RaggedDot { dot, lhs_ragged_dimension, rhs_group_dimension } = ragged;
        let splits_lhs = |dim: usize| self.operand(2).len() == 1 && dim != *lhs_ragged_dimension;
        let free = |side: usize, batching: &Dims, contracting: &Dims| -> Dims {
            let is_named = |dim: &usize| batching.contains(dim) || contracting.contains(dim);
            (0..self.operand(side).len())
                .filter(|dim| !is_named(dim) && (side == 0 || Some(*dim) != *rhs_group_dimension))
                .collect()
        };
        let rows = free(0, &dot.lhs_batching_dimensions, &dot.lhs_contracting_dimensions);
        let columns = free(1, &dot.rhs_batching_dimensions, &dot.rhs_contracting_dimensions);
        let mut results =
            usize::from(dot.lhs_contracting_dimensions.contains(lhs_ragged_dimension))..;
        let mut factors = Vec::new();
        for ((&lhs, &rhs), dim) in
            dot.lhs_batching_dimensions.iter().zip(&dot.rhs_batching_dimensions).zip(&mut results)
        {
            factors
                .extend(splits_lhs(lhs).then(|| (PassThrough, vec![(0, lhs), (1, rhs), (3, dim)])));
        }
        for (&lhs, dim) in rows.iter().zip(&mut results) {
            factors.extend(splits_lhs(lhs).then(|| (PassThrough, vec![(0, lhs), (3, dim)])));
        }
        factors.extend(
            columns.iter().zip(results).map(|(&rhs, dim)| (PassThrough, vec![(1, rhs), (3, dim)])),
        );
        for (&lhs, &rhs) in
            dot.lhs_contracting_dimensions.iter().zip(&dot.rhs_contracting_dimensions)
        {
            factors.extend(splits_lhs(lhs).then(|| (self.summed(), vec![(0, lhs), (1, rhs)])));
        }
        for (kind, places) in factors {
            self.factors.add(self.operand(places[0].0)[places[0].1], kind, places);
        }
    }

    /// The kind of a factor that a product sums over.
    pub(super) fn summed(&self) -> FactorKind {
        let has_zero = |&value: &_| {
            self.values.tensor(value).is_some_and(|ty| Combiner::SUM.identity(ty.element).is_some())
        };
        if self.partitioning() && !self.op.operands.iter().chain(&self.op.results).all(has_zero) {
            NeedReplication
        } else {
            Reduction
        }
    }

    /// A reducer need not commute, so unless it is known to, only the major dimension is split.
    pub(super) fn reduce(&mut self, dimensions: &[usize]) {
        let count = self.op.results.len();
        let shape = self.operand(0);
        let major = dimensions.iter().filter(|&&dim| shape[dim] > 1).min();
        let any_order = !self.partitioning() || self.combiners(0).is_some();
        let mut kept = 0;
        for (dim, &size) in shape.iter().enumerate() {
            let inputs = (0..count).map(|input| (input, dim));
            if dimensions.contains(&dim) {
                self.factors.add(
                    size,
                    if any_order || major == Some(&dim) { Reduction } else { NeedReplication },
                    inputs,
                );
            } else {
                self.factors.add(
                    size,
                    PassThrough,
                    inputs.chain((0..count).map(|result| (2 * count + result, kept))),
                );
                kept += 1;
            }
        }
    }

    /// No value can stand in for padding that must never be selected, so a padded window is not split.
    pub(super) fn select_and_scatter(&mut self, window: &[WindowDim]) {
        let conservative = self.conservative();
        for (dim, window) in window.iter().enumerate() {
            let size = self.result()[dim];
            if is_pointwise(window) {
                self.factors.along(dim, size, PassThrough);
            } else if !self.partitioning() {
                self.factors.add(self.operand(1)[dim], NeedReplication, [(1, dim)]).blocked =
                    conservative;
                self.factors.add(size, Permutation, [(0, dim), (3, dim)]).blocked = conservative;
            } else {
                let splits = window.padding_low == 0
                    && window.padding_high == 0
                    && self.combiners(1).is_some();
                self.factors.along(dim, size, if splits { Permutation } else { NeedReplication });
            }
        }
    }

    /// Each column of the right-hand side is solved alone, which Shardy's rule does not use.
    pub(super) fn triangular_solve(&mut self, solve: &TriangularSolve) {
        let batch = self.result().len() - 2;
        self.factors.pointwise(&self.result()[..batch]);
        let (solved, free) = if solve.left_side { (batch, batch + 1) } else { (batch + 1, batch) };
        let (outer, inner) =
            if solve.transpose_a == Transposition::None { (solved, free) } else { (free, solved) };
        let order = self.result()[solved];
        let columns = self.result()[free];
        let kind = if self.partitioning() { PassThrough } else { NeedReplication };
        let mut factors = [
            (order, NeedReplication, [(0, outer), (1, solved)]),
            (columns, kind, [(1, free), (2, free)]),
        ];
        factors.rotate_left(usize::from(!solve.left_side));
        for (size, kind, places) in factors {
            self.factors.add(size, kind, places);
        }
        self.factors.add(order, NeedReplication, [(0, inner), (2, solved)]);
    }

    pub(super) fn batch_norm(&mut self, op: BatchNorm, feature_index: usize) -> Option<()> {
        if op != BatchNorm::Inference && !self.partitioning() {
            return None;
        }
        let shape = self.operand(0);
        let ranks: Vec<_> = self
            .op
            .operands
            .iter()
            .chain(&self.op.results)
            .map(|&value| self.values.shape(value).len())
            .collect();
        for (dim, &size) in shape.iter().enumerate() {
            let places =
                ranks.iter().enumerate().filter_map(|(tensor, &rank)| match rank == shape.len() {
                    true => Some((tensor, dim)),
                    false => (dim == feature_index).then_some((tensor, 0)),
                });
            let alone = dim == feature_index || op == BatchNorm::Inference;
            self.factors.add(size, if alone { PassThrough } else { NeedReplication }, places);
        }
        Some(())
    }
}
