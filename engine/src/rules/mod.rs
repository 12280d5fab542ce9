//! What is known about each op: its sharding rule.
//!
//! Propagation needs the rules that Shardy has, which are advice. Partitioning needs rules that are
//! true: a factor that is not marked as needing replication can really be split. The two differ
//! in a few ops, each of which says so here.

mod convolution;
mod custom_call;
mod factors;
mod indexing;
mod movement;
mod reduction;
mod reshape;

pub(crate) use convolution::splits_kernel;
use factors::Factors;
use shardcheck_ir::FactorKind::{self, NeedReplication, PassThrough, Permutation};
use shardcheck_ir::ops::{UnaryOp, WindowDim};
use shardcheck_ir::{Definitions, Op, OpKind, ShardingRule};

use crate::rewrite::{Combiner, combiner};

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
    let mut factors =
        Factors::new(std::iter::repeat_n(shape.len(), sources), [shape.len()].into_iter());
    factors.pointwise(shape);
    factors.finish(PassThrough)
}

pub(crate) fn is_elementwise(op: &Op, values: &Definitions) -> bool {
    op.kind.is_elementwise()
        || op.kind == OpKind::BitcastConvert
            && values.shape(op.operands[0]) == values.shape(op.results[0])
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
    let factors = Factors::new(op.operands.iter().map(rank), op.results.iter().map(rank));
    let mut rule = RuleBuilder { op, values, purpose, factors };
    rule.add_factors()?;
    Some(rule.factors.finish(if purpose == Purpose::Partition {
        NeedReplication
    } else {
        PassThrough
    }))
}

struct RuleBuilder<'a> {
    op: &'a Op,
    values: &'a Definitions<'a>,
    purpose: Purpose,
    factors: Factors,
}

impl<'a> RuleBuilder<'a> {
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
            self.factors.along(dim, size, kind).blocked = blocked;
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
            | PropagationBarrier { .. } => self.factors.pointwise(self.result()),
            BitcastConvert => {
                let operand = self.operand(0);
                let result = self.result();
                self.batched(
                    if operand.len() > result.len() { operand } else { result },
                    operand.len().min(result.len()),
                );
            }
            Constant(literal) if partitioning && literal.is_splat() => {
                self.factors.pointwise(self.result())
            }
            Iota { .. } if partitioning => self.factors.pointwise(self.result()),
            BroadcastInDim { broadcast_dimensions } => self.broadcast(broadcast_dimensions),
            Reshape => return self.reshape(),
            Transpose { permutation } => {
                for (dim, &from) in permutation.iter().enumerate() {
                    self.factors.add(self.result()[dim], PassThrough, [(0, from), (1, dim)]);
                }
            }
            Reverse { dimensions } => {
                self.each_dim(self.result(), |dim| {
                    (if dimensions.contains(&dim) { Permutation } else { PassThrough }, false)
                });
            }
            Slice(_) => {
                let operand = self.operand(0);
                let result = self.result();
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
            RaggedDot(ragged) if partitioning => self.ragged_dot(ragged),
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
                let operand = self.operand(0);
                let result = self.result();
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
                    self.factors.add(size, NeedReplication, [(0, dim), (1, dim)]).blocked = true;
                }
                for (dim, &size) in self.values.shape(self.op.results[1]).iter().enumerate() {
                    self.factors.add(size, PassThrough, [(2, dim)]);
                }
            }
            CustomCall(call) => return self.custom_call(&call.call_target_name),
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
            | RaggedDot(_)
            | Transfer(_)
            | AsyncStart
            | AsyncDone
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
        }
        Some(())
    }

    /// Whether the op's values can be shared out as a sum in which all terms but one are zero.
    fn can_mask(&self) -> bool {
        self.values
            .tensor(self.op.results[0])
            .is_some_and(|ty| Combiner::SUM.identity(ty.element).is_some())
    }

    /// The op's combiner, if region `index` is one and every result's type has its identity.
    fn combiners(&self, index: usize) -> Option<Vec<Combiner>> {
        let exists = |(combiner, &value): (&Combiner, _)| {
            self.values.tensor(value).is_some_and(|ty| combiner.identity(ty.element).is_some())
        };
        combiner(&self.op.regions[index]).filter(|all| all.iter().zip(&self.op.results).all(exists))
    }
}

/// Whether each result along this dimension comes from the element in its own place.
pub(crate) fn is_pointwise(window: &WindowDim) -> bool {
    *window == WindowDim::of_size(1)
}
