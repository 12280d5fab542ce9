//! Gather and scatter.

use super::op::{OpVerifier, common_shape};
use super::{Check, distinct_dims, require};
use crate::ops::{Gather, Scatter};
use crate::{Dims, TensorType, Type};

/// What a gather's dimension numbers and a scatter's have in common.
struct Numbers<'a> {
    window: &'a [usize],
    dropped: &'a [usize],
    operand_batching: &'a [usize],
    indices_batching: &'a [usize],
    index_map: &'a [usize],
    index_vector_dim: usize,
}

impl<'a> From<&'a Gather> for Numbers<'a> {
    fn from(gather: &'a Gather) -> Self {
        Self {
            window: &gather.offset_dims,
            dropped: &gather.collapsed_slice_dims,
            operand_batching: &gather.operand_batching_dims,
            indices_batching: &gather.start_indices_batching_dims,
            index_map: &gather.start_index_map,
            index_vector_dim: gather.index_vector_dim,
        }
    }
}

impl Numbers<'_> {
    /// Checks all but the window's sizes in `slices`, which is the result or the updates.
    /// Gives the window's size along each dimension of the operand.
    fn window_sizes(
        &self,
        operand: &TensorType,
        indices: &TensorType,
        slices: &[usize],
    ) -> Check<Dims> {
        require!(indices.element.is_integer(), "its indices must be integers");
        require!(
            self.index_vector_dim <= indices.rank(),
            "`index_vector_dim` is past the indices' rank"
        );
        let components = indices.shape.get(self.index_vector_dim).copied().unwrap_or(1);
        require!(
            self.index_map.len() == components,
            "an index has {components} components, and {} are mapped",
            self.index_map.len()
        );
        distinct_dims("the window's dimensions", self.window, slices.len())?;
        distinct_dims(
            "the dropped and batching dimensions",
            self.dropped.iter().chain(self.operand_batching),
            operand.rank(),
        )?;
        distinct_dims(
            "the indexed and batching dimensions",
            self.index_map.iter().chain(self.operand_batching),
            operand.rank(),
        )?;
        distinct_dims("the indices' batching dimensions", self.indices_batching, indices.rank())?;
        require!(
            [self.window, self.dropped, self.operand_batching].iter().all(|dims| dims.is_sorted()),
            "its lists of dimensions must be sorted"
        );
        require!(
            !self.indices_batching.contains(&self.index_vector_dim),
            "the index vector is no batching dimension"
        );
        let sizes = |dims: &[usize], ty: &TensorType| {
            dims.iter().map(|&dim| ty.shape[dim]).collect::<Dims>()
        };
        require!(
            sizes(self.operand_batching, operand) == sizes(self.indices_batching, indices),
            "the batching dimensions differ in size"
        );
        let accounted = self.window.len() + self.dropped.len() + self.operand_batching.len();
        require!(
            accounted == operand.rank(),
            "it accounts for {accounted} dimensions of a {operand}"
        );

        let positions = (0..indices.rank())
            .filter(|&dim| dim != self.index_vector_dim)
            .map(|dim| indices.shape[dim]);
        let outside =
            (0..slices.len()).filter(|dim| !self.window.contains(dim)).map(|dim| slices[dim]);
        require!(
            outside.eq(positions),
            "the shape {slices:?} does not have one slice for each index of a {indices}"
        );
        let mut window = self.window.iter().map(|&dim| slices[dim]);
        let size = |dim: usize| match self.dropped.contains(&dim)
            || self.operand_batching.contains(&dim)
        {
            true => operand.shape[dim].min(1),
            false => window.next().unwrap_or(0),
        };
        let sizes: Dims = (0..operand.rank()).map(size).collect();
        require!(
            sizes.iter().zip(&operand.shape).all(|(size, length)| size <= length),
            "a slice of {sizes:?} does not fit in a {operand}"
        );
        Ok(sizes)
    }
}

impl OpVerifier<'_> {
    pub(super) fn gather(&self, gather: &Gather) -> Check {
        let [operand, indices] = self.operands()?;
        let result = self.result()?;
        let sizes = Numbers::from(gather).window_sizes(operand, indices, &result.shape)?;
        require!(sizes == gather.slice_sizes, "`slice_sizes` must be {sizes:?} for a {result}");
        self.gives(&result.shape, operand.element)
    }

    pub(super) fn dynamic_gather(
        &self,
        gather: &Gather,
        operand: &TensorType,
        indices: &TensorType,
    ) -> Check {
        let result = self.result()?;
        Numbers::from(gather).window_sizes(operand, indices, &result.shape)?;
        self.gives(&result.shape, operand.element)
    }

    pub(super) fn scatter(&self, scatter: &Scatter) -> Check {
        let operands = self.tensors(&self.op.operands)?;
        require!(
            operands.len() >= 3 && operands.len() % 2 == 1,
            "it takes inputs, indices, and as many updates"
        );
        let count = operands.len() / 2;
        let inputs = &operands[..count];
        let indices = operands[count];
        let updates = &operands[count + 1..];
        let numbers = Numbers {
            window: &scatter.update_window_dims,
            dropped: &scatter.inserted_window_dims,
            operand_batching: &scatter.input_batching_dims,
            indices_batching: &scatter.scatter_indices_batching_dims,
            index_map: &scatter.scatter_dims_to_operand_dims,
            index_vector_dim: scatter.index_vector_dim,
        };
        let shape = common_shape(inputs)?;
        numbers.window_sizes(inputs[0], indices, common_shape(updates)?)?;
        require!(
            inputs.iter().zip(updates).all(|(input, update)| input.element == update.element),
            "an update's element type differs from its input's"
        );
        self.results_are(
            self.reducer(0, inputs)?.into_iter().map(|element| Type::tensor(shape, element)),
        )
    }
}
