//! What is known about each op: its sharding rule.
//!
//! Propagation needs the rules that Shardy has, which are advice. Partitioning needs rules that are
//! true: a factor that is not marked as needing replication can really be split. The two differ
//! in a few ops, each of which says so here.

mod builder;
mod convolution;
mod custom_call;
mod indexing;
mod reshape;

use builder::Builder;
pub(crate) use convolution::splits_kernel;
use shardcheck_ir::FactorKind::{self, NeedReplication, PassThrough, Permutation, Reduction};
use shardcheck_ir::ops::{
    BatchNorm, Collective, Dot, Transposition, TriangularSolve, UnaryOp, WindowDim,
};
use shardcheck_ir::{Op, OpKind, ShardingRule};

use crate::rewrite::{Combiner, Definitions, combiner};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A conservative rule blocks the factors along which elements change places.
    Propagate {
        conservative: bool,
    },
    Partition,
}

/// The rule of a value that passes on unchanged from any of `sources` tensors.
pub(crate) fn identity(shape: &[usize], sources: usize) -> ShardingRule {
    let mut builder =
        Builder::new(std::iter::repeat_n(shape.len(), sources), [shape.len()].into_iter());
    builder.pointwise(shape);
    builder.finish(PassThrough)
}

pub(crate) fn is_elementwise(op: &Op, values: &Definitions) -> bool {
    use OpKind::*;
    match op.kind {
        Unary(_)
        | Binary(_)
        | Fma
        | Compare { .. }
        | Select
        | Clamp
        | Convert
        | ReducePrecision { .. } => true,
        Map | ShardingConstraint | Reshard | PropagationBarrier { .. } => true,
        BitcastConvert => values.shape(op.operands[0]) == values.shape(op.results[0]),
        _ => false,
    }
}

/// `None` where nothing is known: no sharding crosses the op, and it runs replicated.
pub(crate) fn rule(op: &Op, values: &Definitions, purpose: Purpose) -> Option<ShardingRule> {
    if op.operands.iter().chain(&op.results).any(|&value| values.function.ty(value).is_opaque()) {
        return None;
    }
    let written = op.rule.as_deref();
    if let (Some(rule), Purpose::Propagate { .. }) = (written, purpose) {
        return Some(rule.clone());
    }
    let rank = |&value: &_| values.shape(value).len();
    let builder = Builder::new(op.operands.iter().map(rank), op.results.iter().map(rank));
    let mut site = Site { op, values, purpose, builder };
    site.add_factors()?;
    Some(site.builder.finish(if purpose == Purpose::Partition {
        NeedReplication
    } else {
        PassThrough
    }))
}

struct Site<'a> {
    op: &'a Op,
    values: &'a Definitions<'a>,
    purpose: Purpose,
    builder: Builder,
}

impl<'a> Site<'a> {
    fn operand(&self, index: usize) -> &'a [usize] {
        self.values.shape(self.op.operands[index])
    }

    fn result(&self) -> &'a [usize] {
        self.values.shape(self.op.results[0])
    }

    /// The number of the first result among the op's tensors.
    fn out(&self) -> usize {
        self.op.operands.len()
    }

    fn partitioning(&self) -> bool {
        self.purpose == Purpose::Partition
    }

    fn conservative(&self) -> bool {
        self.purpose == Purpose::Propagate { conservative: true }
    }

    /// Every dimension is one factor of all tensors; `kind` also says whether it is blocked.
    fn each_dim(&mut self, shape: &[usize], kind: impl Fn(usize) -> (FactorKind, bool)) {
        for (dim, &size) in shape.iter().enumerate() {
            let (kind, blocked) = kind(dim);
            self.builder.along(dim, size, kind).blocked = blocked;
        }
    }

    /// The dimensions for which `moves` holds are permutation factors.
    fn moving(&mut self, shape: &[usize], moves: impl Fn(usize) -> bool) {
        let conservative = self.conservative();
        self.each_dim(shape, |dim| {
            if moves(dim) { (Permutation, conservative) } else { (PassThrough, false) }
        });
    }

    /// The first `count` dimensions pass through, and the others need replication.
    fn batched(&mut self, shape: &[usize], count: usize) {
        self.each_dim(shape, |dim| {
            (if dim < count { PassThrough } else { NeedReplication }, false)
        });
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn add_factors(&mut self) -> Option<()> {
        use OpKind::*;
        let partitioning = self.partitioning();
        match &self.op.kind {
            Unary(op)
                if !partitioning && (op.name().starts_with("chlo") || *op == UnaryOp::Copy) =>
            {
                return None;
            }
            Binary(op) if !partitioning && op.name().starts_with("chlo") => return None,
            Unary(_)
            | Binary(_)
            | Fma
            | Compare { .. }
            | Select
            | Clamp
            | Convert
            | ReducePrecision { .. }
            | Map
            | ShardingConstraint
            | PropagationBarrier { .. } => self.builder.pointwise(self.result()),
            BitcastConvert => {
                let (operand, result) = (self.operand(0), self.result());
                self.batched(
                    if operand.len() > result.len() { operand } else { result },
                    operand.len().min(result.len()),
                );
            }
            Constant(literal) if partitioning && literal.is_splat() => {
                self.builder.pointwise(self.result())
            }
            Iota { .. } if partitioning => self.builder.pointwise(self.result()),
            BroadcastInDim { broadcast_dimensions } => self.broadcast(broadcast_dimensions),
            Reshape => return self.reshape(),
            Transpose { permutation } => {
                for (dim, &from) in permutation.iter().enumerate() {
                    self.builder.factor(self.result()[dim], PassThrough, [(0, from), (1, dim)]);
                }
            }
            Reverse { dimensions } => {
                self.each_dim(self.result(), |dim| {
                    (if dimensions.contains(&dim) { Permutation } else { PassThrough }, false)
                });
            }
            Slice(_) => {
                let (operand, result) = (self.operand(0), self.result());
                self.moving(operand, |dim| operand[dim] != result[dim]);
            }
            Pad(pad) => {
                let edges = |dim: usize| [pad.edge_padding_low[dim], pad.edge_padding_high[dim]];
                self.moving(self.operand(0), |dim| {
                    edges(dim) != [0, 0] || pad.interior_padding[dim] != 0
                });
            }
            Concatenate { dimension } => self.concatenate(*dimension),
            DynamicSlice => self.dynamic_slice(),
            DynamicUpdateSlice => self.dynamic_update_slice(),
            Gather(_) | Scatter(_) => self.indexing(),
            Dot(dot) => self.dot(dot),
            Convolution(conv) => self.convolution(conv),
            Reduce { dimensions } => self.reduce(dimensions),
            ReduceWindow { window } => {
                self.moving(self.result(), |dim| !is_pointwise(&window[dim]))
            }
            SelectAndScatter { window } => self.select_and_scatter(window),
            Sort { dimension, .. } => {
                let shape = self.operand(0);
                let alone = (0..shape.len()).all(|dim| dim == *dimension || shape[dim] == 1);
                self.each_dim(shape, |dim| {
                    if dim == *dimension { (NeedReplication, alone) } else { (PassThrough, false) }
                });
            }
            TopK { .. } if partitioning => self.batched(self.operand(0), self.operand(0).len() - 1),
            Cholesky { .. } => self.batched(self.result(), self.result().len() - 2),
            TriangularSolve(solve) => self.triangular_solve(solve),
            Fft { fft_length, .. } => {
                let (operand, result) = (self.operand(0), self.result());
                let batch = operand.len() - fft_length.len();
                self.each_dim(operand, |dim| {
                    (
                        if dim < batch { PassThrough } else { NeedReplication },
                        operand[dim] != result[dim],
                    )
                });
            }
            BatchNorm { op, feature_index, .. } => return self.batch_norm(*op, *feature_index),
            RngBitGenerator { .. } if !partitioning => {
                for (dim, &size) in self.operand(0).iter().enumerate() {
                    self.builder.factor(size, NeedReplication, [(0, dim), (1, dim)]).blocked = true;
                }
                for (dim, &size) in self.values.shape(self.op.results[1]).iter().enumerate() {
                    self.builder.factor(size, PassThrough, [(2, dim)]);
                }
            }
            CustomCall { call_target_name, .. } => return self.custom_call(call_target_name),
            Collective(collective) => return self.collective(collective),
            Constant(_)
            | Iota { .. }
            | TopK { .. }
            | RngBitGenerator { .. }
            | Rng { .. }
            | GetDimensionSize { .. }
            | Dynamic(_)
            | Tuple
            | GetTupleElement { .. }
            | AfterAll
            | PartitionId
            | ReplicaId
            | Assert(_) => return None,
            // Values cross these along data-flow edges, or not at all.
            OptimizationBarrier
            | While
            | If
            | Case
            | Call { .. }
            | Composite { .. }
            | ManualComputation(_)
            | NamedComputation { .. }
            | Reshard
            | SdyCollective(_)
            | ShardingGroup { .. }
            | RunParallel { .. }
            | Unknown { .. } => return None,
            _ => return None,
        }
        Some(())
    }

    fn broadcast(&mut self, dimensions: &[usize]) {
        for (dim, &size) in self.result().iter().enumerate() {
            let mut from = dimensions.iter().position(|&to| to == dim);
            if let Some(stretched) = from.take_if(|from| self.operand(0)[*from] != size) {
                let kind = if self.partitioning() { NeedReplication } else { PassThrough };
                self.builder.factor(1, kind, [(0, stretched)]);
            }
            self.builder.factor(
                size,
                PassThrough,
                from.map(|from| (0, from)).into_iter().chain([(1, dim)]),
            );
        }
    }

    /// Shardy expects a halo exchange only where slices are put together again.
    fn concatenate(&mut self, dimension: usize) {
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
                self.builder.along(dim, size, PassThrough);
            } else if !self.conservative() {
                self.builder.along(
                    dim,
                    size,
                    if rejoins || self.partitioning() { Permutation } else { NeedReplication },
                );
            }
        }
    }

    /// Whether the op's values can be shared out as a sum in which all terms but one are zero.
    fn can_mask(&self) -> bool {
        self.values
            .tensor(self.op.results[0])
            .is_some_and(|ty| Combiner::SUM.identity(ty.element).is_some())
    }

    /// In a partition each shard gives its share of the slice, and the shares are summed.
    fn dynamic_slice(&mut self) {
        for (dim, &size) in self.operand(0).iter().enumerate() {
            if size == self.result()[dim] {
                self.builder.along(dim, size, PassThrough);
            } else if !self.partitioning() {
                self.builder.along(dim, size, NeedReplication).blocked = true;
            } else if self.can_mask() {
                self.builder.factor(size, Reduction, [(0, dim)]);
            }
        }
    }

    fn dynamic_update_slice(&mut self) {
        let kinds =
            if self.partitioning() { [PassThrough, NeedReplication] } else { [Permutation; 2] };
        for (dim, (&size, &update)) in self.operand(0).iter().zip(self.operand(1)).enumerate() {
            if size == update {
                self.builder.along(dim, size, PassThrough);
            } else {
                self.builder.factor(size, kinds[0], [(0, dim), (self.out(), dim)]);
                self.builder.factor(update, kinds[1], [(1, dim)]);
            }
        }
    }

    fn dot(&mut self, dot: &Dot) {
        let sides = [
            (&dot.lhs_batching_dimensions, &dot.lhs_contracting_dimensions),
            (&dot.rhs_batching_dimensions, &dot.rhs_contracting_dimensions),
        ];
        let mut result_dims = self.result().iter().enumerate();
        for ((&lhs, &rhs), (dim, &size)) in sides[0].0.iter().zip(sides[1].0).zip(&mut result_dims)
        {
            self.builder.factor(size, PassThrough, [(0, lhs), (1, rhs), (2, dim)]);
        }
        for (side, (batching, contracting)) in sides.into_iter().enumerate() {
            let free = (0..self.operand(side).len())
                .filter(|dim| !batching.contains(dim) && !contracting.contains(dim));
            for (from, (dim, &size)) in free.zip(&mut result_dims) {
                self.builder.factor(size, PassThrough, [(side, from), (2, dim)]);
            }
        }
        for (&lhs, &rhs) in sides[0].1.iter().zip(sides[1].1) {
            self.builder.factor(self.operand(0)[lhs], self.summed(), [(0, lhs), (1, rhs)]);
        }
    }

    /// The kind of a factor that a product sums over.
    fn summed(&self) -> FactorKind {
        let has_zero = |&value: &_| {
            self.values.tensor(value).is_some_and(|ty| Combiner::SUM.identity(ty.element).is_some())
        };
        if self.partitioning() && !self.op.operands.iter().chain(&self.op.results).all(has_zero) {
            NeedReplication
        } else {
            Reduction
        }
    }

    /// The op's combiner, if region `index` is one and every result's type has its identity.
    fn combiners(&self, index: usize) -> Option<Vec<Combiner>> {
        let exists = |(combiner, &value): (&Combiner, _)| {
            self.values.tensor(value).is_some_and(|ty| combiner.identity(ty.element).is_some())
        };
        combiner(&self.op.regions[index]).filter(|all| all.iter().zip(&self.op.results).all(exists))
    }

    /// A reducer need not commute, so unless it is known to, only the major dimension is split.
    fn reduce(&mut self, dimensions: &[usize]) {
        let (count, shape) = (self.op.results.len(), self.operand(0));
        let major = dimensions.iter().filter(|&&dim| shape[dim] > 1).min();
        let any_order = !self.partitioning() || self.combiners(0).is_some();
        let mut kept = 0;
        for (dim, &size) in shape.iter().enumerate() {
            let inputs = (0..count).map(|input| (input, dim));
            if dimensions.contains(&dim) {
                self.builder.factor(
                    size,
                    if any_order || major == Some(&dim) { Reduction } else { NeedReplication },
                    inputs,
                );
            } else {
                self.builder.factor(
                    size,
                    PassThrough,
                    inputs.chain((0..count).map(|result| (2 * count + result, kept))),
                );
                kept += 1;
            }
        }
    }

    /// No value can stand in for padding that must never be selected, so a padded window is not split.
    fn select_and_scatter(&mut self, window: &[WindowDim]) {
        let conservative = self.conservative();
        for (dim, window) in window.iter().enumerate() {
            let size = self.result()[dim];
            if is_pointwise(window) {
                self.builder.along(dim, size, PassThrough);
            } else if !self.partitioning() {
                self.builder.factor(self.operand(1)[dim], NeedReplication, [(1, dim)]).blocked =
                    conservative;
                self.builder.factor(size, Permutation, [(0, dim), (3, dim)]).blocked = conservative;
            } else {
                let splits = window.padding_low == 0
                    && window.padding_high == 0
                    && self.combiners(1).is_some();
                self.builder.along(dim, size, if splits { Permutation } else { NeedReplication });
            }
        }
    }

    /// Each column of the right-hand side is solved alone, which Shardy's rule does not use.
    fn triangular_solve(&mut self, solve: &TriangularSolve) {
        let batch = self.result().len() - 2;
        self.builder.pointwise(&self.result()[..batch]);
        let (solved, free) = if solve.left_side { (batch, batch + 1) } else { (batch + 1, batch) };
        let (outer, inner) =
            if solve.transpose_a == Transposition::None { (solved, free) } else { (free, solved) };
        let (order, columns) = (self.result()[solved], self.result()[free]);
        let kind = if self.partitioning() { PassThrough } else { NeedReplication };
        let mut factors = [
            (order, NeedReplication, [(0, outer), (1, solved)]),
            (columns, kind, [(1, free), (2, free)]),
        ];
        factors.rotate_left(usize::from(!solve.left_side));
        for (size, kind, places) in factors {
            self.builder.factor(size, kind, places);
        }
        self.builder.factor(order, NeedReplication, [(0, inner), (2, solved)]);
    }

    fn batch_norm(&mut self, op: BatchNorm, feature_index: usize) -> Option<()> {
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
            self.builder.factor(size, if alone { PassThrough } else { NeedReplication }, places);
        }
        Some(())
    }

    /// A collective inside a manual computation, whose tensors the free axes may split.
    fn collective(&mut self, collective: &Collective) -> Option<()> {
        let mut exchanged = match *collective {
            Collective::AllGather { all_gather_dim: dim, .. }
            | Collective::ReduceScatter { scatter_dimension: dim, .. } => vec![dim],
            Collective::AllToAll { split_dimension, concat_dimension, .. } => {
                vec![split_dimension, concat_dimension]
            }
            _ => Vec::new(),
        };
        exchanged.dedup();
        let (operand, result, count) = (self.operand(0), self.result(), self.op.results.len());
        if self.out() != count
            || self.op.operands.iter().any(|&other| self.values.shape(other) != operand)
        {
            return None;
        }
        for (dim, &size) in operand.iter().enumerate().filter(|(dim, _)| !exchanged.contains(dim)) {
            self.builder.along(dim, size, PassThrough);
        }
        for dim in exchanged {
            self.builder.factor(
                operand[dim],
                NeedReplication,
                (0..count).map(|tensor| (tensor, dim)),
            );
            self.builder.factor(
                result[dim],
                NeedReplication,
                (count..2 * count).map(|tensor| (tensor, dim)),
            );
        }
        Some(())
    }
}

/// Whether each result along this dimension comes from the element in its own place.
pub(crate) fn is_pointwise(window: &WindowDim) -> bool {
    *window == WindowDim::of_size(1)
}
