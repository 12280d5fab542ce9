//! Ops that index with values: each index is clamped as a whole, and then counted from the shard's first element.

use shardcheck_ir::ops::{BinaryOp, Comparison};
use shardcheck_ir::{Builder, Dims, Literal, Op, OpKind, TensorType, Value};

use super::Lowering;
use super::network::Split;
use crate::axes;
use crate::batch_dims::Indexing;
use crate::rewrite::{Combiner, combiner};

impl Lowering<'_, '_> {
    /// A constant with one value for each place along `dim` of a `ty`, or a scalar if they are all the same.
    fn by_component(&mut self, ty: &TensorType, dim: usize, values: Vec<i128>) -> Value {
        if values.iter().all(|&value| value == values[0]) {
            return self.emit.scalar(ty.element, values.first().copied().unwrap_or(0));
        }
        let vector = self
            .emit
            .constant(Literal::from_integers(TensorType::new(&[values.len()], ty.element), values));
        self.emit.broadcast(vector, &ty.shape, &[dim])
    }

    /// `indices` within the ranges, which lie along `dim` if there are several, and as the index type.
    /// The clamp comes first, since a conversion might wrap a wild index into range.
    fn clamped(&mut self, indices: Value, dim: usize, ranges: &[(i128, i128)]) -> Value {
        let ty = self.emit.ty(indices);
        let (least, greatest) = ty.element.integer_range().expect("indices are integers");
        let (lows, highs) =
            ranges.iter().map(|range| (range.0.max(least), range.1.min(greatest))).unzip();
        let [low, high] = [lows, highs].map(|bounds| self.by_component(&ty, dim, bounds));
        let clamped = self.emit.op(OpKind::Clamp, &[low, indices, high], ty);
        self.emit.convert(clamped, self.emit.index)
    }

    /// A dynamic slice or update. With a margin as long as the slice on both sides of each piece,
    /// the local clamp sends whatever belongs to another shard into the margin.
    pub(super) fn dynamic_slice(&mut self, mut op: Op, mut pieces: Vec<Value>) -> Value {
        let updates = op.kind == OpKind::DynamicUpdateSlice;
        let operand = op.operands[0];
        let first_start = 1 + usize::from(updates);
        let whole = self.shape(operand);
        let part = self.shape(if updates { op.operands[1] } else { op.results[0] });
        let cut: Vec<_> =
            self.splits(operand).into_iter().filter(|&(dim, _)| whole[dim] != part[dim]).collect();
        if cut.is_empty() {
            return self.keep(op, &pieces)[0];
        }
        let held = self.emit.ty(pieces[0]);
        for (dim, start) in pieces[first_start..].iter_mut().enumerate() {
            *start = self.clamped(*start, 0, &[(0, (whole[dim] - part[dim]) as i128)]);
        }
        let nothing = (!updates).then(|| self.emit.identity(Combiner::SUM, held.element));
        for &(dim, split) in &cut {
            pieces[0] = self.emit.pad(pieces[0], dim, [part[dim]; 2], 0, nothing);
            let first = self.emit.look_up(
                split,
                split
                    .multiples(held.shape[dim])
                    .iter()
                    .map(|first| first - part[dim] as i64)
                    .collect(),
            );
            pieces[first_start + dim] =
                self.emit.binary(BinaryOp::Subtract, pieces[first_start + dim], first);
        }
        if !updates {
            return self.keep(op, &pieces)[0];
        }
        op.results[0] = self.emit.function.new_value(self.emit.ty(pieces[0]).into(), None);
        let updated = self.keep(op, &pieces)[0];
        cut.iter().fold(updated, |updated, &(dim, _)| {
            self.emit.slice(updated, dim, part[dim], held.shape[dim])
        })
    }

    /// The indices counted from this shard's first elements. A scatter's stay out of bounds if they were.
    fn rebased(&mut self, op: &Indexing, operand: Value, indices: Value) -> Value {
        let range = |&dim: &usize| match (op.operand[dim] as i128, op.width(dim) as i128) {
            (size, width) if op.is_scatter => (-width, size),
            (size, width) => (0, size - width),
        };
        let mut clamped = self.clamped(
            indices,
            op.index_vector_dim,
            &op.index_map.iter().map(range).collect::<Vec<_>>(),
        );
        // A window as long as its dimension fits only at 0. If it is split, any other start must miss altogether.
        let is_covered = |dim: usize| op.width(dim) == op.operand[dim];
        let stretch = |&dim: &usize| {
            if op.is_scatter && is_covered(dim) && self.split(operand, dim).is_some() {
                op.operand[dim] as i128
            } else {
                1
            }
        };
        let stretches: Vec<_> = op.index_map.iter().map(stretch).collect();
        if stretches.iter().any(|&stretch| stretch > 1) {
            let signs = op
                .index_map
                .iter()
                .zip(&stretches)
                .map(|(dim, &stretch)| if stretch > 1 { (-1, 1) } else { range(dim) });
            clamped = self.clamped(clamped, op.index_vector_dim, &signs.collect::<Vec<_>>());
            let stretches =
                self.by_component(&self.emit.ty(clamped), op.index_vector_dim, stretches);
            clamped = self.emit.binary(BinaryOp::Multiply, clamped, stretches);
        }
        if op.index_map.iter().all(|&dim| is_covered(dim) || self.split(operand, dim).is_none()) {
            return clamped;
        }
        let held = self.emit.ty(self.piece(operand)).shape;
        let mut firsts = Vec::new();
        for &dim in op.index_map {
            let first = match self.split(operand, dim).filter(|_| !is_covered(dim)) {
                Some(split) => self.emit.look_up(split, split.multiples(held[dim])),
                None => self.emit.scalar(self.emit.index, 0),
            };
            firsts.push(if op.index_map.len() == 1 {
                first
            } else {
                self.emit.reshape(first, &[1])
            });
        }
        if firsts.len() > 1 {
            let vector = self.emit.concatenate(&firsts, 0);
            firsts[0] =
                self.emit.broadcast(vector, &self.emit.ty(indices).shape, &[op.index_vector_dim]);
        }
        self.emit.binary(BinaryOp::Subtract, clamped, firsts[0])
    }

    pub(super) fn gather_or_scatter(&mut self, op: Op, pieces: Vec<Value>) -> Vec<Value> {
        let whole = op.clone();
        let indexing = Indexing::of(&whole, self.global).expect("the op is a gather or a scatter");
        if indexing.is_scatter {
            self.scatter(op, pieces, &indexing)
        } else {
            vec![self.gather_slices(op, pieces, &indexing)]
        }
    }

    fn gather_slices(&mut self, mut op: Op, mut pieces: Vec<Value>, indexing: &Indexing) -> Value {
        let operand = op.operands[0];
        let result = op.results[0];
        let held = self.emit.ty(pieces[0]).shape;
        let ty = self.emit.ty(result);
        if indexing.index_map.iter().any(|&dim| self.split(operand, dim).is_some()) {
            pieces[1] = self.rebased(indexing, operand, pieces[1]);
        }
        if let OpKind::Gather(gather) = &mut op.kind {
            gather.indices_are_sorted = false;
            let windows = (0..ty.rank())
                .filter_map(|dim| Some((indexing.window_to_operand(dim)?, ty.shape[dim])));
            windows.for_each(|(dim, width)| gather.slice_sizes[dim] = width);
        }
        let mut slices = self.keep(op, &pieces)[0];

        // Where the shards share a dimension out, each gives only the slices that it holds.
        let positions: Dims = indexing.position_dims().map(|(dim, _)| dim).collect();
        for (component, &dim) in indexing.index_map.iter().enumerate() {
            let is_shared = |split: &Split| {
                self.unreduced(result).iter().any(|&part| axes::overlaps(part, split.axes[0]))
            };
            if self.split(operand, dim).filter(is_shared).is_none() {
                continue;
            }
            let index = if indexing.index_map.len() == 1 {
                pieces[1]
            } else {
                self.emit.slice(pieces[1], indexing.index_vector_dim, component, 1)
            };
            let index = self
                .emit
                .reshape(index, &positions.iter().map(|&dim| ty.shape[dim]).collect::<Dims>());
            let [from, before] =
                [(Comparison::Ge, 0), (Comparison::Lt, held[dim])].map(|(comparison, bound)| {
                    let bound = self.emit.scalar(self.emit.index, bound as i128);
                    self.emit.compare(comparison, index, bound)
                });
            let here = self.emit.binary(BinaryOp::And, from, before);
            let here = self.emit.broadcast(here, &ty.shape, &positions);
            let nothing = self.emit.identity(Combiner::SUM, ty.element);
            slices = self.emit.select(here, slices, nothing);
        }
        slices
    }

    fn scatter(&mut self, mut op: Op, mut pieces: Vec<Value>, indexing: &Indexing) -> Vec<Value> {
        let count = op.results.len();
        let operand = op.operands[0];
        let indices = indexing.index_value;
        let padded: Vec<_> = self
            .splits(indices)
            .into_iter()
            .filter(|(dim, split)| !indexing.indices[*dim].is_multiple_of(split.count()))
            .collect();
        if !padded.is_empty()
            || indexing.index_map.iter().any(|&dim| self.split(operand, dim).is_some())
        {
            pieces[count] = self.rebased(indexing, operand, pieces[count]);
        }
        // An index in the padding must write nothing, so its whole window goes out of bounds.
        let widest = indexing.index_map.iter().map(|&dim| indexing.width(dim)).max().unwrap_or(1);
        for (dim, split) in padded {
            pieces[count] =
                self.emit.mask_padding(pieces[count], dim, split, indexing.indices[dim], |emit| {
                    emit.scalar(emit.index, -(widest as i128))
                });
        }
        if let OpKind::Scatter(scatter) = &mut op.kind {
            (scatter.indices_are_sorted, scatter.unique_indices) = (false, false);
        }
        let partial = self.partial_axes(indices, op.results[0]);
        let (Some(sharding), Some(combiners), false) =
            (self.sharding(indices), combiner(&op.regions[0]), partial.is_empty())
        else {
            return self.keep(op, &pieces);
        };
        let split = Split { mesh: sharding.mesh, axes: &partial };
        pieces
            .iter_mut()
            .zip(&combiners)
            .for_each(|(input, &combiner)| *input = self.count_once(*input, split, combiner));
        let partials = self.keep(op, &pieces);
        self.finish(partials, split, &combiners)
    }
}
