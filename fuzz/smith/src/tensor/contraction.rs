//! Steps that combine many elements into each result.

use shardcheck_ir::ops::{
    BatchNorm, BinaryOp, CompareType, Comparison, Convolution, Dot, FftType, Transposition,
    TriangularSolve, WindowDim,
};
use shardcheck_ir::{Builder, Dims, ElementType, OpKind, TensorType, Value};

use super::generator::Generator;

fn numeric(b: &Generator, x: Value) -> Option<TensorType> {
    Some(b.ty(x)).filter(|ty| ty.element != ElementType::Bool && ty.rank() > 0)
}

fn ordered(b: &Generator, x: Value) -> Option<TensorType> {
    numeric(b, x).filter(|ty| !ty.element.is_complex())
}

impl Generator<'_, '_> {
    /// One value that depends on all of an op's results, which have one shape.
    pub(super) fn joined(&mut self, results: &[Value]) -> Value {
        let element = self.ty(results[0]).element;
        results[1..].iter().fold(results[0], |sum, &next| {
            let next = self.converted(next, element);
            self.binary(
                if element == ElementType::Bool { BinaryOp::Xor } else { BinaryOp::Add },
                sum,
                next,
            )
        })
    }

    /// A window over `length` elements, and how many times it fits.
    fn window(&mut self, length: usize, dilates: bool) -> (WindowDim, usize) {
        let mut window = WindowDim::of_size(1);
        if dilates {
            (window.base_dilation, window.window_dilation) =
                (self.dice.sometimes(15, 2..=3, 1), self.dice.sometimes(20, 2..=3, 1));
        }
        let spread = ((length - 1) * window.base_dilation + 1) as i64;
        let least = if dilates && self.dice.chance(20) { (1 - spread) / 2 } else { 0 };
        [window.padding_low, window.padding_high] = [(); 2]
            .map(|()| if self.dice.chance(45) { self.dice.signed(least.max(-2), 3) } else { 0 });
        let padded = (spread + window.padding_low + window.padding_high) as usize;
        let longest = (padded - 1) / window.window_dilation + 1;
        window.size = if self.dice.chance(20) {
            self.dice.range(1..=longest)
        } else {
            self.dice.range(1..=longest.min(4))
        };
        window.stride = self.dice.sometimes(40, 2..=3, 1);
        (window, (padded - (window.size - 1) * window.window_dilation - 1) / window.stride + 1)
    }

    fn windows(&mut self, shape: &[usize], dilates: bool) -> (Vec<WindowDim>, Dims) {
        shape
            .iter()
            .map(|&size| {
                if self.dice.chance(60) {
                    self.window(size, dilates)
                } else {
                    (WindowDim::of_size(1), size)
                }
            })
            .unzip()
    }

    /// Square matrices straight from an argument, for which the oracle makes well-conditioned inputs.
    fn matrices(&mut self, batch: &[usize], order: usize) -> Option<Value> {
        let shape = [batch, &[order; 2]].concat();
        self.fits(&shape).filter(|()| !self.isolated && order <= 8)?;
        Some(self.argument(TensorType::new(&shape, ElementType::F32)))
    }
}

pub(super) fn dot(b: &mut Generator, x: Value) -> Option<Value> {
    let ty = numeric(b, x)?;
    let order = b.dice.shuffled(0..ty.rank());
    let contracted = b.dice.pick(&[1, 1, 1, 2, 0]).min(ty.rank());
    let shared = contracted + b.dice.sometimes(40, 1..=2, 0).min(ty.rank() - contracted);
    // The other operand has the shared dimensions and its own, in any order.
    let sizes: Dims = order[..shared]
        .iter()
        .map(|&dim| ty.shape[dim])
        .chain((0..b.dice.pick(&[1, 1, 0, 2])).map(|_| b.length()))
        .collect();
    let places = b.dice.shuffled(0..sizes.len());
    let mut other = sizes.clone();
    places.iter().zip(&sizes).for_each(|(&place, &size)| other[place] = size);
    let mut sides = [(&ty.shape, &order), (&other, &places)];
    let swapped = b.dice.chance(30);
    sides.rotate_left(usize::from(swapped));
    let free = sides.iter().flat_map(|(shape, dims)| {
        (0..shape.len()).filter(|dim| !dims[..shared].contains(dim)).map(|dim| shape[dim])
    });
    let shape: Dims = sizes[contracted..shared].iter().copied().chain(free).collect();
    b.fits(&shape).and(b.fits(&other))?;
    let dot = Dot {
        lhs_contracting_dimensions: sides[0].1[..contracted].into(),
        rhs_contracting_dimensions: sides[1].1[..contracted].into(),
        lhs_batching_dimensions: sides[0].1[contracted..shared].into(),
        rhs_batching_dimensions: sides[1].1[contracted..shared].into(),
        ..Dot::default()
    };
    let mut operands = [x, b.operand(TensorType::new(&other, ty.element))];
    operands.rotate_left(usize::from(swapped));
    let element = match ty.element {
        ElementType::BF16 if b.dice.chance(50) => ElementType::F32,
        ElementType::I8 if b.dice.chance(50) => ElementType::I32,
        same => same,
    };
    Some(b.op(OpKind::Dot(Box::new(dot)), &operands, TensorType { shape, element }))
}

pub(super) fn convolution(b: &mut Generator, mut x: Value) -> Option<Value> {
    if !b.style.integer_convolutions && b.ty(x).element.is_integer() {
        x = b.converted(x, ElementType::F32);
    }
    let ty = ordered(b, x)
        .filter(|ty| (3..=5).contains(&ty.rank()) || ty.rank() == 2 && ty.elements() <= 32)?;
    let lifted = TensorType {
        shape: ty
            .shape
            .iter()
            .copied()
            .chain((ty.rank() == 2).then(|| b.dice.range(1..=4)))
            .collect(),
        ..ty
    };
    let [input, kernel, output] = [(); 3].map(|()| b.dice.shuffled(0..lifted.rank()));
    let batch = lifted.shape[input[0]];
    let features = lifted.shape[input[1]];
    let mut groups = [1, 1];
    if b.dice.chance(35) {
        let side = usize::from(b.dice.chance(65));
        groups[side] = b
            .dice
            .any(
                (2..=[batch, features][side])
                    .filter(|&count| [batch, features][side].is_multiple_of(count)),
            )
            .unwrap_or(1);
    }
    let outputs = groups[0] * groups[1] * b.dice.pick(&[1, 2, 2, 3, 4]);
    let mut kernel_shape = lifted.shape.clone();
    let mut shape = lifted.shape.clone();
    let mut window = Vec::new();
    (kernel_shape[kernel[0]], kernel_shape[kernel[1]]) = (features / groups[1], outputs);
    (shape[output[0]], shape[output[1]]) = (batch / groups[0], outputs);
    for spatial in 2..lifted.rank() {
        let (dim, count) = b.window(lifted.shape[input[spatial]], true);
        (kernel_shape[kernel[spatial]], shape[output[spatial]]) = (dim.size, count);
        window.push(WindowDim { reversed: b.dice.chance(10), ..dim });
    }
    b.fits(&shape).and(b.fits(&kernel_shape))?;
    let conv = Convolution {
        window,
        input_batch_dimension: input[0],
        input_feature_dimension: input[1],
        input_spatial_dimensions: input[2..].into(),
        kernel_input_feature_dimension: kernel[0],
        kernel_output_feature_dimension: kernel[1],
        kernel_spatial_dimensions: kernel[2..].into(),
        output_batch_dimension: output[0],
        output_feature_dimension: output[1],
        output_spatial_dimensions: output[2..].into(),
        batch_group_count: groups[0],
        feature_group_count: groups[1],
        ..Convolution::default()
    };
    let mut operands = [
        if lifted == ty { x } else { b.input(lifted) },
        b.operand(TensorType::new(&kernel_shape, ty.element)),
    ];
    // As in the gradient of a kernel, where both operands are images.
    if b.dice.chance(15) {
        operands = [b.split_along(operands[0], input[2]), b.split_along(operands[1], kernel[2])];
    }
    Some(b.op(OpKind::Convolution(Box::new(conv)), &operands, TensorType { shape, ..ty }))
}

/// One input or two, each with a combiner of its own.
fn fold(b: &mut Generator, x: Value, kind: OpKind, shape: &[usize]) -> Value {
    let ty = b.ty(x);
    let inputs = if b.dice.chance(10) { vec![x, b.operand(ty.clone())] } else { vec![x] };
    let ops: Vec<_> = inputs.iter().map(|_| b.combiner(ty.element)).collect();
    let operands: Vec<_> =
        inputs.iter().copied().chain(ops.iter().map(|&op| b.identity(op, ty.element))).collect();
    let body = b.reducer(&ops, &vec![ty.element; ops.len()]);
    let results =
        b.op_with(kind, &operands, vec![body], vec![TensorType::new(shape, ty.element); ops.len()]);
    b.joined(&results)
}

pub(super) fn reduce(b: &mut Generator, x: Value) -> Option<Value> {
    let shape = b.ty(x).shape;
    let dimensions =
        Some(b.dice.subset(0..shape.len(), 45)).filter(|dims: &Dims| !dims.is_empty())?;
    let kept: Dims =
        (0..shape.len()).filter(|dim| !dimensions.contains(dim)).map(|dim| shape[dim]).collect();
    Some(fold(b, x, OpKind::Reduce { dimensions }, &kept))
}

pub(super) fn reduce_window(b: &mut Generator, x: Value) -> Option<Value> {
    let (window, shape) = b.windows(&numeric(b, x)?.shape, true);
    b.fits(&shape)?;
    Some(fold(b, x, OpKind::ReduceWindow { window }, &shape))
}

/// The first of the greatest elements, with NaN greater than all, as JAX has it.
pub(super) fn argmax(b: &mut Generator, x: Value) -> Option<Value> {
    let mut ty = ordered(b, x)?;
    let index = ElementType::I32;
    let dim = b.dice.range(0..=ty.rank() - 1);
    let places = b.op(OpKind::Iota { iota_dimension: dim }, &[], TensorType::new(&ty.shape, index));
    let operands = [
        x,
        places,
        b.identity(BinaryOp::Maximum, ty.element),
        b.identity(BinaryOp::Minimum, index),
    ];
    let body = b.scalar_region(&[ty.element, index].repeat(2), |b, scalars| {
        let [value, place, other, other_place] = scalars[..] else { unreachable!() };
        let greater = b.compare(Comparison::Gt, value, other);
        let nan = b.compare(Comparison::Ne, value, value);
        let equal = b.compare(Comparison::Eq, value, other);
        let earlier = b.compare(Comparison::Lt, place, other_place);
        let wins = b.binary(BinaryOp::Or, greater, nan);
        let ties = b.binary(BinaryOp::And, equal, earlier);
        let keeps = b.binary(BinaryOp::Or, wins, ties);
        vec![
            b.like(OpKind::Select, &[wins, value, other]),
            b.like(OpKind::Select, &[keeps, place, other_place]),
        ]
    });
    ty.shape.remove(dim);
    let types = [ty.clone(), TensorType::new(&ty.shape, index)];
    Some(
        b.op_with(
            OpKind::Reduce { dimensions: Dims::from_slice(&[dim]) },
            &operands,
            vec![body],
            types,
        )[1],
    )
}

/// Every window holds an element of the operand.
pub(super) fn select_and_scatter(b: &mut Generator, x: Value) -> Option<Value> {
    let ty = ordered(b, x)?;
    let (window, shape) = b.windows(&ty.shape, false);
    b.fits(&shape).filter(|()| {
        window.iter().all(|dim| dim.padding_low.max(dim.padding_high) < dim.size as i64)
    })?;
    let direction = b.dice.pick(&[Comparison::Ge, Comparison::Le]);
    let op = b.dice.pick(&[BinaryOp::Add, BinaryOp::Add, BinaryOp::Maximum]);
    let operands = [x, b.operand(TensorType::new(&shape, ty.element)), b.identity(op, ty.element)];
    let select =
        b.scalar_region(&[ty.element; 2], |b, pair| vec![b.compare(direction, pair[0], pair[1])]);
    let regions = vec![select, b.reducer(&[op], &[ty.element])];
    Some(b.op_with(OpKind::SelectAndScatter { window }, &operands, regions, [ty])[0])
}

pub(super) fn sort(b: &mut Generator, x: Value) -> Option<Value> {
    let ty = ordered(b, x)?;
    let mut operands = vec![x];
    let dimension = b.dice.range(0..=ty.rank() - 1);
    match b.dice.range(0..=3) {
        2 => operands.push(b.operand(ty.clone())),
        3 => operands.push(b.op(
            OpKind::Iota { iota_dimension: dimension },
            &[],
            TensorType::new(&ty.shape, ElementType::I32),
        )),
        _ => {}
    }
    let types: Vec<_> = operands.iter().map(|&operand| b.ty(operand)).collect();
    let direction = b.dice.pick(&[Comparison::Lt, Comparison::Gt]);
    let total = ty.element.is_float().then_some(CompareType::TotalOrder);
    let pairs: Vec<_> = types.iter().flat_map(|ty| [ty.element; 2]).collect();
    let body = b.scalar_region(&pairs, |b, scalars| {
        let kind = OpKind::Compare { comparison_direction: direction, compare_type: total };
        vec![b.op(kind, &scalars[..2], TensorType::new(&[], ElementType::Bool))]
    });
    let is_stable = operands.len() > 1 || b.dice.chance(50);
    let mut results =
        b.op_with(OpKind::Sort { dimension, is_stable }, &operands, vec![body], types);
    // XLA takes the first few of a sort for a top-k.
    if b.dice.chance(30) {
        let k = b.dice.range(1..=ty.shape[dimension].div_ceil(3));
        results.iter_mut().for_each(|result| *result = b.along(*result, dimension, 0..k));
    }
    Some(b.joined(&results))
}

pub(super) fn top_k(b: &mut Generator, x: Value) -> Option<Value> {
    let mut ty = ordered(b, x)?;
    let k = b.dice.range(1..=ty.shape.pop()?);
    ty.shape.push(k);
    let types = [ty.clone(), TensorType::new(&ty.shape, ElementType::I32)];
    let results =
        b.op_with(OpKind::TopK { k, largest: true, is_stable: true }, &[x], Vec::new(), types);
    Some(b.joined(&results))
}

/// Only the triangle that the specification defines is kept.
pub(super) fn cholesky(b: &mut Generator, x: Value) -> Option<Value> {
    let shape = b.ty(x).shape;
    let (&order, batch) = shape.split_last()?;
    let matrices = b.matrices(batch, order)?;
    let lower = !b.dice.chance(30);
    let factor = b.like(OpKind::Cholesky { lower }, &[matrices]);
    let factor = b.annotated(factor, 50);
    let ty = b.ty(matrices);
    let [row, column] = [0, 1].map(|dim| {
        b.op(
            OpKind::Iota { iota_dimension: batch.len() + dim },
            &[],
            TensorType::new(&ty.shape, ElementType::I32),
        )
    });
    let defined = b.compare(if lower { Comparison::Ge } else { Comparison::Le }, row, column);
    let zero = b.full(&ty, 0);
    Some(b.like(OpKind::Select, &[defined, factor, zero]))
}

pub(super) fn triangular_solve(b: &mut Generator, x: Value) -> Option<Value> {
    let shape = Some(b.ty(x).shape).filter(|shape| shape.len() >= 2)?;
    let [left_side, lower, unit_diagonal] = [50, 50, 20].map(|percent| b.dice.chance(percent));
    let matrices =
        b.matrices(&shape[..shape.len() - 2], shape[shape.len() - 1 - usize::from(left_side)])?;
    let transpose_a = b.dice.pick(Transposition::ALL);
    let sides = b.converted(x, ElementType::F32);
    Some(b.like(
        OpKind::TriangularSolve(TriangularSolve { left_side, lower, unit_diagonal, transpose_a }),
        &[matrices, sides],
    ))
}

/// A transform along a dimension that all devices share, which XLA does without gathering it.
fn split_fft(b: &mut Generator, batch: &[usize]) -> Option<Value> {
    let devices = b.module.meshes[0].size();
    let length = devices * b.dice.pick(&[devices, 1, 2, 3]);
    let shape = [batch[0].min(2), batch[1].min(3), length];
    b.fits(&shape)?;
    let signal = b.argument(TensorType::new(&shape, ElementType::ComplexF32));
    let signal = b.split_along(signal, 2);
    let kind = OpKind::Fft { fft_type: FftType::Fft, fft_length: Dims::from_slice(&[length]) };
    let spectrum = b.like(kind, &[signal]);
    b.function.values[spectrum.index()].sharding = b.function.sharding(signal).cloned();
    Some(spectrum)
}

/// An inverse real transform takes only what a real one gave, since other spectra have no defined result.
pub(super) fn fft(b: &mut Generator, x: Value) -> Option<Value> {
    let shape = numeric(b, x)?.shape;
    if shape.len() > 1 && b.dice.chance(25) {
        return split_fft(b, &shape[..2]);
    }
    let fft_length = Dims::from_slice(&shape[shape.len() - b.dice.range(1..=shape.len().min(3))..]);
    let fft_type = b.dice.pick(FftType::ALL);
    if matches!(fft_type, FftType::Fft | FftType::Ifft) {
        let complex = b.converted(x, ElementType::ComplexF32);
        return Some(b.like(OpKind::Fft { fft_type, fft_length }, &[complex]));
    }
    let signal = b.converted(x, ElementType::F32);
    let mut half = shape.clone();
    half[shape.len() - 1] = shape[shape.len() - 1] / 2 + 1;
    let spectrum = b.op(
        OpKind::Fft { fft_type: FftType::Rfft, fft_length: fft_length.clone() },
        &[signal],
        TensorType::new(&half, ElementType::ComplexF32),
    );
    if fft_type == FftType::Rfft {
        return Some(spectrum);
    }
    let spectrum = b.annotated(spectrum, 50);
    Some(b.op(
        OpKind::Fft { fft_type, fft_length },
        &[spectrum],
        TensorType::new(&shape, ElementType::F32),
    ))
}

pub(super) fn batch_norm(b: &mut Generator, x: Value) -> Option<Value> {
    let shape = ordered(b, x)?.shape;
    let x = b.converted(x, ElementType::F32);
    let feature_index = b.dice.range(0..=shape.len() - 1);
    let ty = b.ty(x);
    let features = TensorType::new(&[shape[feature_index]], ElementType::F32);
    let op = b.dice.pick(&[BatchNorm::Inference, BatchNorm::Training, BatchNorm::Grad]);
    let mut operands = vec![x, b.operand(features.clone()), b.operand(features.clone())];
    let mut types = vec![ty.clone(), features.clone(), features.clone()];
    if op == BatchNorm::Inference {
        let mean = b.operand(features.clone());
        let deviation = b.operand(features);
        operands.extend([mean, b.binary(BinaryOp::Multiply, deviation, deviation)]);
        types.truncate(1);
    } else if op == BatchNorm::Grad {
        let deviation = b.operand(features);
        operands.extend([b.binary(BinaryOp::Multiply, deviation, deviation), b.operand(ty)]);
    }
    Some(
        b.op_with(
            OpKind::BatchNorm { op, epsilon: 0.25, feature_index },
            &operands,
            Vec::new(),
            types,
        )[0],
    )
}
