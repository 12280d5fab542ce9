//! The dimensions along which a gather or a scatter is many independent ones.
//!
//! An *explicit* batch dimension is named in the op. An *implicit* one arises where a component of
//! each index equals that index's own coordinate, as in `t[arange(n), i]`.

mod known;

use shardcheck_ir::{Definitions, Function, Op, OpKind, Value, ValueInfo};

/// One batch dimension, as each of the three tensors numbers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BatchDim {
    pub operand: usize,
    pub indices: usize,
    /// In a gather's output or a scatter's updates.
    pub slices: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BatchDims {
    pub explicit: Vec<BatchDim>,
    pub implicit: Vec<BatchDim>,
}

impl BatchDims {
    pub(crate) fn into_all(mut self) -> Vec<BatchDim> {
        self.explicit.append(&mut self.implicit);
        self.explicit
    }
}

/// The batch dimensions of a gather or a scatter in `function`; `None` for any other op.
pub fn batch_dims(function: &Function, op: &Op) -> Option<BatchDims> {
    Some(Indexing::of(op, &function.values)?.batch_dims(&Definitions::of(function)))
}

/// What a gather and a scatter have in common.
pub(crate) struct Indexing<'a> {
    pub is_scatter: bool,
    pub operand: &'a [usize],
    pub indices: &'a [usize],
    /// The shape of a gather's output or a scatter's updates.
    pub slices: &'a [usize],
    pub index_value: Value,
    pub index_vector_dim: usize,
    /// The operand's dimension for each component of an index.
    pub index_map: &'a [usize],
    /// The operand's dimensions that a slice has one element of and leaves out.
    pub dropped_dims: &'a [usize],
    window_dims: &'a [usize],
    operand_batching: &'a [usize],
    indices_batching: &'a [usize],
}

impl<'a> Indexing<'a> {
    pub(crate) fn of(op: &'a Op, values: &'a [ValueInfo]) -> Option<Self> {
        let (lists, index_vector_dim, slices) = match &op.kind {
            OpKind::Gather(g) => (
                [
                    &g.start_index_map,
                    &g.collapsed_slice_dims,
                    &g.offset_dims,
                    &g.operand_batching_dims,
                    &g.start_indices_batching_dims,
                ],
                g.index_vector_dim,
                op.results[0],
            ),
            OpKind::Scatter(s) => (
                [
                    &s.scatter_dims_to_operand_dims,
                    &s.inserted_window_dims,
                    &s.update_window_dims,
                    &s.input_batching_dims,
                    &s.scatter_indices_batching_dims,
                ],
                s.index_vector_dim,
                *op.operands.last()?,
            ),
            _ => return None,
        };
        let [index_map, dropped_dims, window_dims, operand_batching, indices_batching] =
            lists.map(|list| &list[..]);
        let index_value = *op.operands.get(op.results.len())?;
        let shape = |value: Value| Some(&values[value.index()].ty.as_tensor()?.shape[..]);
        Some(Self {
            is_scatter: matches!(op.kind, OpKind::Scatter(_)),
            operand: shape(op.operands[0])?,
            indices: shape(index_value)?,
            slices: shape(slices)?,
            index_value,
            index_vector_dim,
            index_map,
            dropped_dims,
            window_dims,
            operand_batching,
            indices_batching,
        })
    }

    /// The operand's dimension that a dimension of the slices runs along, if it is in the window.
    pub(crate) fn window_to_operand(&self, dim: usize) -> Option<usize> {
        let place = self.window_dims.iter().position(|&window| window == dim)?;
        (0..self.operand.len())
            .filter(|dim| !self.dropped_dims.contains(dim) && !self.operand_batching.contains(dim))
            .nth(place)
    }

    /// For a dimension of the slices that is not in the window.
    pub(crate) fn slices_to_indices(&self, dim: usize) -> usize {
        let place = dim - self.window_dims.iter().filter(|&&window| window < dim).count();
        place + usize::from(place >= self.index_vector_dim)
    }

    /// The slices' dimensions outside the window, each with the indices' dimension that it follows.
    pub(crate) fn position_dims(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.slices.len())
            .filter(|dim| !self.window_dims.contains(dim))
            .map(|dim| (dim, self.slices_to_indices(dim)))
    }

    /// How many elements a slice has along a dimension of the operand.
    pub(crate) fn width(&self, operand_dim: usize) -> usize {
        let window =
            self.window_dims.iter().find(|&&dim| self.window_to_operand(dim) == Some(operand_dim));
        window.map_or(1, |&dim| self.slices[dim])
    }

    fn batch_dim(&self, operand: usize, indices: usize) -> Option<BatchDim> {
        let (slices, _) = self.position_dims().find(|&(_, follows)| follows == indices)?;
        Some(BatchDim { operand, indices, slices })
    }

    pub(crate) fn explicit_batch_dims(&self) -> Vec<BatchDim> {
        let pairs = self.operand_batching.iter().zip(self.indices_batching);
        pairs.filter_map(|(&operand, &indices)| self.batch_dim(operand, indices)).collect()
    }

    pub(crate) fn batch_dims(&self, values: &Definitions) -> BatchDims {
        let mut found = BatchDims { explicit: self.explicit_batch_dims(), implicit: Vec::new() };
        for (component, &operand) in
            self.index_map.iter().enumerate().filter(|&(_, &dim)| self.width(dim) == 1)
        {
            let pinned = (self.index_vector_dim < self.indices.len())
                .then_some((self.index_vector_dim, component));
            let Some(indices) = known::coordinate(values, self.index_value, pinned) else {
                continue;
            };
            // Where two components follow one dimension, as on a diagonal, the first takes it.
            let taken =
                found.explicit.iter().chain(&found.implicit).any(|batch| batch.indices == indices);
            if !taken && self.indices[indices] == self.operand[operand] {
                found.implicit.extend(self.batch_dim(operand, indices));
            }
        }
        found
    }
}
