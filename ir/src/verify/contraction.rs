//! Ops that combine many elements into each result.

use super::movement::padded;
use super::op::{OpVerifier, common_shape};
use super::{Check, distinct_dims, require};
use crate::ops::{BatchNorm, Convolution, Dot, FftType, RaggedDot, WindowDim};
use crate::{Dims, ElementType, TensorType, Type};

/// How many times a window fits along a dimension.
fn window_count(length: usize, window: &WindowDim) -> Check<usize> {
    require!(
        window.stride > 0 && window.base_dilation > 0 && window.window_dilation > 0,
        "strides and dilations must be positive"
    );
    let base = padded(length, window.padding_low, window.padding_high, window.base_dilation - 1);
    let reach = padded(window.size, 0, 0, window.window_dilation - 1);
    let count =
        if base <= 0 || reach > base { 0 } else { (base - reach) / window.stride as i128 + 1 };
    usize::try_from(count).map_err(|_| "the result is too large".into())
}

fn window_counts(shape: &[usize], window: &[WindowDim]) -> Check<Dims> {
    require!(
        window.len() == shape.len() && window.iter().all(|dim| dim.size > 0),
        "its window needs {} positive sizes",
        shape.len()
    );
    shape.iter().zip(window).map(|(&length, dim)| window_count(length, dim)).collect()
}

/// The lengths of each side's batching, contracting and free dimensions, apart from `rhs_group`.
fn dot_sides(
    dot: &Dot,
    lhs: &TensorType,
    rhs: &TensorType,
    rhs_group: &[usize],
) -> Check<[[Dims; 3]; 2]> {
    let side = |ty: &TensorType, batching: &[usize], contracting: &[usize], group: &[usize]| {
        let named = [batching, contracting, group].concat();
        distinct_dims("the batching and contracting dimensions", &named, ty.rank())?;
        let free: Dims = (0..ty.rank()).filter(|dim| !named.contains(dim)).collect();
        let lengths = |dims: &[usize]| dims.iter().map(|&dim| ty.shape[dim]).collect::<Dims>();
        Ok::<_, String>([batching, contracting, &free].map(lengths))
    };
    let left = side(lhs, &dot.lhs_batching_dimensions, &dot.lhs_contracting_dimensions, &[])?;
    let right =
        side(rhs, &dot.rhs_batching_dimensions, &dot.rhs_contracting_dimensions, rhs_group)?;
    require!(
        left[0] == right[0],
        "the batching dimensions differ: {:?} and {:?}",
        left[0],
        right[0]
    );
    require!(
        left[1] == right[1],
        "the contracting dimensions differ: {:?} and {:?}",
        left[1],
        right[1]
    );
    Ok([left, right])
}

impl OpVerifier<'_> {
    pub(super) fn dot(&self, dot: &Dot) -> Check {
        let [lhs, rhs] = self.operands()?;
        require!(
            !dot.short_form || lhs.rank().max(rhs.rank()) <= 2,
            "it takes only vectors and matrices"
        );
        let [left, right] = dot_sides(dot, lhs, rhs, &[])?;
        self.gives(&[&left[0][..], &left[2], &right[2]].concat(), self.result()?.element)
    }

    pub(super) fn ragged_dot(&self, op: &RaggedDot) -> Check {
        let [lhs, rhs, sizes] = self.operands()?;
        let RaggedDot { dot, lhs_ragged_dimension: ragged, rhs_group_dimension: group } = op;
        let [[batch, depth, rows], [.., columns]] = dot_sides(dot, lhs, rhs, group.as_slice())?;
        distinct_dims("the ragged dimension", [ragged], lhs.rank())?;
        let place = |dims: &Dims| dims.iter().position(|dim| dim == ragged);
        let batching = place(&dot.lhs_batching_dimensions);
        let contracting = place(&dot.lhs_contracting_dimensions);
        let named = dot.lhs_batching_dimensions.iter().chain(&dot.lhs_contracting_dimensions);
        // Whatever comes before the ragged dimension may have group sizes of its own.
        let outer = match (batching, contracting) {
            (Some(at), _) => batch[..at].to_vec(),
            (_, Some(at)) => [&batch, &depth[..at]].concat(),
            _ => [&batch, &rows[..ragged - named.filter(|&dim| dim < ragged).count()]].concat(),
        };
        let (&groups, given) =
            sizes.shape.split_last().ok_or("its group sizes need a dimension")?;
        require!(
            sizes.element.is_integer() && (given.is_empty() || given == outer),
            "its group sizes must be integers, with the shape {outer:?} before the groups"
        );
        require!(
            group.map(|dim| rhs.shape[dim]) == batching.or(contracting).is_none().then_some(groups),
            "the right operand has a dimension of {groups} groups if the ragged dimension is free, and only then"
        );
        let leading = contracting.map(|_| groups);
        self.gives(&[leading.as_slice(), &batch, &rows, &columns].concat(), self.result()?.element)
    }

    pub(super) fn convolution_operands(
        &self,
        conv: &Convolution,
        lhs: &TensorType,
        rhs: &TensorType,
    ) -> Check {
        let rank = conv.window.len() + 2;
        let result = self.result()?;
        for (ty, letters, spatial) in [
            (
                lhs,
                [conv.input_batch_dimension, conv.input_feature_dimension],
                &conv.input_spatial_dimensions,
            ),
            (
                rhs,
                [conv.kernel_input_feature_dimension, conv.kernel_output_feature_dimension],
                &conv.kernel_spatial_dimensions,
            ),
            (
                result,
                [conv.output_batch_dimension, conv.output_feature_dimension],
                &conv.output_spatial_dimensions,
            ),
        ] {
            require!(
                ty.rank() == rank && spatial.len() + 2 == rank,
                "its dimension numbers do not fit a {ty}"
            );
            distinct_dims("its dimension numbers", letters.iter().chain(spatial), rank)?;
        }
        let kernel = conv.kernel_spatial_dimensions.iter().map(|&dim| rhs.shape[dim]);
        require!(
            kernel.eq(conv.window.iter().map(|dim| dim.size)),
            "its window differs from the kernel"
        );
        conv.window.iter().try_for_each(|dim| window_count(1, dim).map(drop))?;
        let features = conv.feature_group_count;
        let batches = conv.batch_group_count;
        require!(features.min(batches) == 1, "one group count must be 1, and the other positive");
        let batch = lhs.shape[conv.input_batch_dimension];
        let outputs = rhs.shape[conv.kernel_output_feature_dimension];
        let inputs = rhs.shape[conv.kernel_input_feature_dimension].saturating_mul(features);
        require!(
            lhs.shape[conv.input_feature_dimension] == inputs,
            "the kernel takes {inputs} input features, which a {lhs} lacks"
        );
        require!(
            batch.is_multiple_of(batches) && outputs.is_multiple_of(features * batches),
            "its group counts do not divide the batch and the output features"
        );
        let mut shape = result.shape.clone();
        (shape[conv.output_batch_dimension], shape[conv.output_feature_dimension]) =
            (batch / batches, outputs);
        self.gives(&shape, result.element)
    }

    pub(super) fn convolution(&self, conv: &Convolution) -> Check {
        let [lhs, rhs] = self.operands()?;
        let result = self.result()?;
        self.convolution_operands(conv, lhs, rhs)?;
        let mut shape = result.shape.clone();
        for (index, window) in conv.window.iter().enumerate() {
            shape[conv.output_spatial_dimensions[index]] =
                window_count(lhs.shape[conv.input_spatial_dimensions[index]], window)?;
        }
        self.gives(&shape, result.element)
    }

    /// Inputs, then their initial values. `shape` maps the inputs' shape to the results'.
    fn fold(&self, shape: impl FnOnce(&[usize]) -> Check<Dims>) -> Check {
        let operands = self.tensors(&self.op.operands)?;
        require!(operands.len() % 2 == 0, "it needs an initial value for each input");
        let (inputs, inits) = operands.split_at(operands.len() / 2);
        let shape = shape(common_shape(inputs)?)?;
        for (input, init) in inputs.iter().zip(inits) {
            require!(
                init.rank() == 0 && init.element == input.element,
                "a {init} is no initial value for a {input}"
            );
        }
        self.results_are(
            self.reducer(0, inputs)?.into_iter().map(|element| Type::tensor(&shape, element)),
        )
    }

    pub(super) fn reduce(&self, dimensions: &[usize]) -> Check {
        self.fold(|shape| {
            distinct_dims("dimensions", dimensions, shape.len())?;
            Ok((0..shape.len())
                .filter(|dim| !dimensions.contains(dim))
                .map(|dim| shape[dim])
                .collect())
        })
    }

    pub(super) fn reduce_window(&self, window: &[WindowDim]) -> Check {
        self.fold(|shape| window_counts(shape, window))
    }

    pub(super) fn select_and_scatter(&self, window: &[WindowDim]) -> Check {
        let [operand, source, init] = self.operands()?;
        let expected =
            TensorType { shape: window_counts(&operand.shape, window)?, element: operand.element };
        require!(*source == expected, "its source must be a {expected}, not a {source}");
        require!(
            init.rank() == 0 && init.element == operand.element,
            "a {init} is no initial value for a {operand}"
        );
        self.scalar_region(0, &[operand.element; 2], &[ElementType::Bool])?;
        self.gives(&operand.shape, self.reducer(1, &[operand])?[0])
    }

    pub(super) fn map(&self) -> Check {
        let inputs = self.tensors(&self.op.operands)?;
        let result = self.result()?;
        self.scalar_region(
            0,
            &inputs.iter().map(|input| input.element).collect::<Vec<_>>(),
            &[result.element],
        )?;
        self.gives(common_shape(&inputs)?, result.element)
    }

    pub(super) fn sort(&self, dimension: usize) -> Check {
        let inputs = self.tensors(&self.op.operands)?;
        distinct_dims("dimension", [&dimension], common_shape(&inputs)?.len())?;
        let pairs: Vec<_> = inputs.iter().flat_map(|input| [input.element; 2]).collect();
        self.scalar_region(0, &pairs, &[ElementType::Bool])?;
        self.results_are(self.types(&self.op.operands))
    }

    pub(super) fn top_k(&self, k: usize) -> Check {
        let [operand] = self.operands()?;
        require!(
            operand.shape.last().is_some_and(|&last| k <= last),
            "a row of a {operand} has no {k} elements"
        );
        let shape = [&operand.shape[..operand.rank() - 1], &[k]].concat();
        self.results_are(
            [operand.element, ElementType::I32].map(|element| Type::tensor(&shape, element)),
        )
    }

    pub(super) fn square(&self, matrices: &TensorType) -> Check {
        let square = matches!(matrices.shape[..], [.., rows, columns] if rows == columns);
        require!(
            square && matrices.element.part().is_float(),
            "a {matrices} holds no square matrices of floats"
        );
        Ok(())
    }

    pub(super) fn triangular_solve(&self, left_side: bool) -> Check {
        let [a, b] = self.operands()?;
        self.square(a)?;
        let rank = a.rank();
        let fits = b.rank() == rank
            && a.element == b.element
            && a.shape[..rank - 2] == b.shape[..rank - 2]
            && a.shape[rank - 1] == b.shape[rank - 1 - usize::from(left_side)];
        require!(fits, "a {a} cannot be solved against a {b}");
        self.gives(&b.shape, b.element)
    }

    pub(super) fn fft(&self, fft_type: FftType, length: &[usize]) -> Check {
        let [operand] = self.operands()?;
        let result = self.result()?;
        require!(
            (1..=operand.rank().min(3)).contains(&length.len()),
            "it transforms one to three of the last dimensions"
        );
        let (signal, spectrum) =
            if fft_type == FftType::Irfft { (result, operand) } else { (operand, result) };
        let real = matches!(fft_type, FftType::Rfft | FftType::Irfft);
        require!(
            !real || signal.shape.ends_with(length),
            "`length` must be the last dimensions of a {signal}"
        );
        let mut shape = signal.shape.clone();
        if let Some(last) = shape.last_mut().filter(|last| real && **last > 0) {
            *last = *last / 2 + 1;
        }
        let element = if real { spectrum.element.part() } else { spectrum.element };
        require!(
            spectrum.shape == shape && spectrum.element.is_complex() && signal.element == element,
            "{fft_type} does not turn a {operand} into a {result}"
        );
        Ok(())
    }

    pub(super) fn batch_norm(&self, op: BatchNorm, feature_index: usize) -> Check {
        let operand = self.tensor(*self.op.operands.first().ok_or("it needs an operand")?)?;
        require!(operand.element.is_float(), "it takes only floats");
        distinct_dims("feature_index", [&feature_index], operand.rank())?;
        // Each letter is the whole tensor or a vector of its features.
        let (operands, results) = match op {
            BatchNorm::Inference => ("wffff", "w"),
            BatchNorm::Training => ("wff", "wff"),
            BatchNorm::Grad => ("wfffw", "wff"),
        };
        let shape = |letter| {
            if letter == 'w' {
                &operand.shape[..]
            } else {
                &operand.shape[feature_index..=feature_index]
            }
        };
        let types = |letters: &str| {
            letters
                .chars()
                .map(|letter| Type::tensor(shape(letter), operand.element))
                .collect::<Vec<_>>()
        };
        self.values_are("the operands", &self.op.operands, &types(operands))?;
        self.results_are(types(results))
    }
}
