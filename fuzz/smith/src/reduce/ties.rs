//! Which dimensions of an op's operands and results must have one length.

use shardcheck_ir::ops::{Collective, Dot, Gather, Scatter, WindowDim};
use shardcheck_ir::{Dims, Function, Op, OpKind, Value};

/// A value and one of its dimensions.
pub(super) type Dimension = (Value, usize);

pub(super) struct Ties<'a> {
    function: &'a Function,
    pub pairs: Vec<[Dimension; 2]>,
}

/// The dimensions below `rank` that no list has.
pub(super) fn others(rank: usize, lists: &[&[usize]]) -> Dims {
    (0..rank).filter(|dim| !lists.iter().any(|list| list.contains(dim))).collect()
}

/// The dimensions of a reshape's two sides, in runs that hold the same elements. Ones are left out.
pub(super) fn reshape_groups(shapes: [&[usize]; 2]) -> Vec<[Dims; 2]> {
    let mut rest = shapes.map(|shape| (0..shape.len()).filter(move |&dim| shape[dim] > 1));
    let mut groups = Vec::new();
    let mut group = <[Dims; 2]>::default();
    let mut products = [1usize; 2];
    loop {
        let side = usize::from(products[1] < products[0]);
        let Some(dim) = rest[side].next() else { return groups };
        group[side].push(dim);
        products[side] = products[side].saturating_mul(shapes[side][dim]);
        if products[0] == products[1] {
            groups.push(std::mem::take(&mut group));
        }
    }
}

impl<'a> Ties<'a> {
    /// `None` for an op whose shapes cannot be changed. Calls are left to the caller.
    pub(super) fn of(function: &'a Function, op: &Op) -> Option<Self> {
        let mut ties = Self { function, pairs: Vec::new() };
        let mut values = op.operands.iter().chain(&op.results);
        if values.any(|&value| function.ty(value).as_tensor().is_none()) || op.rule.is_some() {
            return None;
        }
        ties.op(op).map(|()| ties)
    }

    fn shape(&self, value: Value) -> &'a [usize] {
        self.function.ty(value).shape()
    }

    /// Ties these dimensions pair by pair, where they have one length now.
    fn dims(&mut self, a: Value, of_a: &[usize], b: Value, of_b: &[usize]) {
        for (&i, &j) in of_a.iter().zip(of_b) {
            if self.shape(a)[i] == self.shape(b)[j] {
                self.pairs.push([(a, i), (b, j)]);
            }
        }
    }

    fn all(&self, value: Value) -> Dims {
        (0..self.shape(value).len()).collect()
    }

    fn only(&mut self, a: Value, b: Value, keep: impl Fn(usize) -> bool) {
        let rank = self.shape(a).len().min(self.shape(b).len());
        let dims: Dims = (0..rank).filter(|&dim| keep(dim)).collect();
        self.dims(a, &dims, b, &dims);
    }

    fn alike(&mut self, first: Value, rest: &[Value]) {
        rest.iter().for_each(|&other| self.only(first, other, |_| true));
    }

    fn pairwise(&mut self, these: &[Value], those: &[Value]) {
        these.iter().zip(those).for_each(|(&a, &b)| self.alike(a, &[b]));
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn op(&mut self, op: &Op) -> Option<()> {
        use OpKind::*;
        let operands = &op.operands[..];
        let results = &op.results[..];
        let (Some(&x), Some(&y)) = (operands.first().or(results.first()), results.first()) else {
            return matches!(op.kind, ShardingGroup { .. }).then_some(());
        };
        let is_still = |window: &WindowDim| *window == WindowDim::of_size(1);
        match &op.kind {
            Constant(_) | Iota { .. } | GetDimensionSize { .. } | Call { .. } => {}
            BroadcastInDim { broadcast_dimensions } => {
                self.dims(x, &self.all(x), y, broadcast_dimensions)
            }
            Transpose { permutation } => self.dims(x, permutation, y, &self.all(y)),
            Reshape => {
                for [from, to] in reshape_groups([self.shape(x), self.shape(y)]) {
                    self.dims(x, &from[..1], y, &to[..1]);
                }
            }
            Pad(pad) => self.only(x, y, |dim| {
                (pad.edge_padding_low[dim], pad.edge_padding_high[dim], pad.interior_padding[dim])
                    == (0, 0, 0)
            }),
            Concatenate { dimension } => {
                operands.iter().for_each(|&part| self.only(part, y, |dim| dim != *dimension));
            }
            Gather(gather) => self.gather(gather, x, operands[1], y),
            Scatter(scatter) => self.scatter(scatter, operands, results),
            Dot(dot) => self.dot(dot, x, operands[1], y),
            Convolution(conv) => {
                let kernel = operands[1];
                self.dims(x, &[conv.input_batch_dimension], y, &[conv.output_batch_dimension]);
                self.dims(
                    x,
                    &[conv.input_feature_dimension],
                    kernel,
                    &[conv.kernel_input_feature_dimension],
                );
                self.dims(
                    kernel,
                    &[conv.kernel_output_feature_dimension],
                    y,
                    &[conv.output_feature_dimension],
                );
                for at in (0..conv.window.len()).filter(|&at| is_still(&conv.window[at])) {
                    let input = [conv.input_spatial_dimensions[at]];
                    self.dims(x, &input, y, &[conv.output_spatial_dimensions[at]]);
                    self.dims(x, &input, kernel, &[conv.kernel_spatial_dimensions[at]]);
                }
            }
            Reduce { dimensions } => {
                self.alike(x, operands.split_at(results.len()).0);
                self.alike(y, results);
                self.dims(x, &others(self.shape(x).len(), &[dimensions]), y, &self.all(y));
            }
            ReduceWindow { window } => {
                self.alike(x, operands);
                self.alike(y, results);
                self.only(x, y, |dim| is_still(&window[dim]));
            }
            SelectAndScatter { window } => {
                self.alike(x, results);
                self.only(x, operands[1], |dim| is_still(&window[dim]));
            }
            Cholesky { .. } | TriangularSolve(_) => {
                let rank = self.shape(x).len();
                self.dims(x, &[rank - 2], x, &[rank - 1]);
                self.alike(y, &operands[operands.len() - 1..]);
                self.only(x, y, |dim| dim < rank - 2);
                let left = !matches!(op.kind, TriangularSolve(solve) if !solve.left_side);
                self.dims(x, &[rank - 1], y, &[rank - 1 - usize::from(left)]);
            }
            BatchNorm { feature_index, .. } => {
                for &value in operands.iter().chain(results) {
                    let whole = self.shape(value).len() == self.shape(x).len();
                    let dims =
                        if whole { self.all(x) } else { Dims::from_slice(&[*feature_index]) };
                    self.dims(x, &dims, value, &self.all(value));
                }
            }
            While | If | Case | NamedComputation { .. } | ManualComputation(_) => {
                for region in &op.regions {
                    self.pairwise(operands, &region.arguments);
                    self.pairwise(results, &region.returns);
                }
                if op.kind == While {
                    self.pairwise(operands, results);
                }
            }
            Collective(self::Collective::AllToAll { .. }) if operands.len() > 1 => return None,
            OptimizationBarrier | Collective(_) => self.pairwise(operands, results),
            CustomCall { .. }
            | Unknown { .. }
            | Composite { .. }
            | Dynamic(_)
            | Rng { .. }
            | RngBitGenerator { .. }
            | RaggedDot(_)
            | Transfer(_)
            | Assert(_)
            | ShardingGroup { .. }
            | AsyncStart
            | AsyncDone
            | Tuple
            | GetTupleElement { .. }
            | AfterAll
            | RunParallel { .. } => return None,
            // Dimensions in the same place go together, wherever they have one length now.
            Unary(_)
            | Binary(_)
            | Fma
            | Compare { .. }
            | Select
            | Clamp
            | Convert
            | BitcastConvert
            | ReducePrecision { .. }
            | Map
            | Reverse { .. }
            | Slice(_)
            | DynamicSlice
            | DynamicUpdateSlice
            | Sort { .. }
            | TopK { .. }
            | Fft { .. }
            | PartitionId
            | ReplicaId
            | ShardingConstraint
            | Reshard
            | SdyCollective(_)
            | PropagationBarrier { .. } => {
                self.alike(y, operands);
                self.alike(y, results);
            }
        }
        Some(())
    }

    fn dot(&mut self, dot: &Dot, lhs: Value, rhs: Value, result: Value) {
        self.dims(lhs, &dot.lhs_batching_dimensions, rhs, &dot.rhs_batching_dimensions);
        self.dims(lhs, &dot.lhs_contracting_dimensions, rhs, &dot.rhs_contracting_dimensions);
        let free = |value, batching: &Dims, contracting: &Dims| {
            others(self.shape(value).len(), &[batching, contracting])
        };
        let left = free(lhs, &dot.lhs_batching_dimensions, &dot.lhs_contracting_dimensions);
        let right = free(rhs, &dot.rhs_batching_dimensions, &dot.rhs_contracting_dimensions);
        let left = [&dot.lhs_batching_dimensions[..], &left].concat();
        let all = self.all(result);
        self.dims(lhs, &left, result, &all);
        self.dims(rhs, &right, result, &all[left.len()..]);
    }

    fn gather(&mut self, gather: &Gather, operand: Value, indices: Value, slices: Value) {
        let rank = |value| self.shape(value).len();
        let positions = others(rank(indices), &[&[gather.index_vector_dim]]);
        let outside = others(rank(slices), &[&gather.offset_dims]);
        let window =
            others(rank(operand), &[&gather.collapsed_slice_dims, &gather.operand_batching_dims]);
        self.dims(indices, &positions, slices, &outside);
        self.dims(operand, &window, slices, &gather.offset_dims);
        self.dims(
            operand,
            &gather.operand_batching_dims,
            indices,
            &gather.start_indices_batching_dims,
        );
    }

    fn scatter(&mut self, scatter: &Scatter, operands: &[Value], results: &[Value]) {
        let inputs = &operands[..results.len()];
        let updates = &operands[results.len() + 1..];
        self.alike(inputs[0], inputs);
        self.alike(inputs[0], results);
        self.alike(updates[0], updates);
        self.gather(&as_gather(scatter), inputs[0], operands[results.len()], updates[0]);
    }
}

/// The gather that reads what this scatter writes, without its slice sizes.
pub(super) fn as_gather(scatter: &Scatter) -> Gather {
    Gather {
        offset_dims: scatter.update_window_dims.clone(),
        collapsed_slice_dims: scatter.inserted_window_dims.clone(),
        operand_batching_dims: scatter.input_batching_dims.clone(),
        start_indices_batching_dims: scatter.scatter_indices_batching_dims.clone(),
        start_index_map: scatter.scatter_dims_to_operand_dims.clone(),
        index_vector_dim: scatter.index_vector_dim,
        ..Gather::default()
    }
}
