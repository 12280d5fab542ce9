//! What an op does: one case for each op, holding its attributes.

mod collective;
mod custom_call;
mod dimensions;
mod dot;
mod elementwise;
mod shifts;
mod traits;
mod transfer;

pub use collective::{AxisMove, Collective, Participants, ReplicaGroups, SdyCollective};
pub use custom_call::{CustomCall, Routine};
pub use dimensions::{
    BatchNorm, Convolution, DynamicOp, FftType, Gather, Pad, RngAlgorithm, RngDistribution,
    Scatter, Slice, Transposition, TriangularSolve, WindowDim,
};
pub use dot::{Dot, DotAlgorithm, Precision, PrecisionType, RaggedDot};
pub use elementwise::{BinaryOp, CompareType, Comparison, UnaryOp};
pub use shifts::Shifts;
pub use traits::Regions;
pub use transfer::{Peer, Transfer};

use crate::ids::FunctionId;
use crate::literal::Literal;
use crate::sharding::{Axes, Direction, Sharding};
use crate::types::Dims;

/// An assertion of StableHLO's own tests, from a `check.*` op or a custom call of that name.
/// Without `expected`, the expected value is the second operand.
#[derive(Clone, Debug, PartialEq)]
pub enum Assertion {
    Equal { expected: Option<Literal> },
    AlmostEqual { expected: Option<Literal>, tolerance: f64 },
    Close { min_ulp_difference: u64, max_ulp_difference: u64 },
}

/// The output shardings are those of the op's results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ManualComputation {
    pub in_shardings: Vec<Sharding>,
    /// Whole axes of the shardings' mesh.
    pub manual_axes: Axes,
    /// The manual axes by name, where no operand or result says what mesh they are of.
    pub meshless_axes: Vec<String>,
}

/// What holds for each kind is in [`OpKind::is_pure`] and its neighbours.
#[derive(Clone, Debug, PartialEq)]
pub enum OpKind {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Fma,
    /// Without a type, the element type decides.
    Compare {
        comparison_direction: Comparison,
        compare_type: Option<CompareType>,
    },
    Select,
    Clamp,
    Convert,
    BitcastConvert,
    ReducePrecision {
        exponent_bits: u32,
        mantissa_bits: u32,
    },

    Constant(Literal),
    Iota {
        iota_dimension: usize,
    },
    BroadcastInDim {
        broadcast_dimensions: Dims,
    },
    Reshape,
    Transpose {
        permutation: Dims,
    },
    Reverse {
        dimensions: Dims,
    },
    Slice(Box<Slice>),
    Pad(Box<Pad>),
    Concatenate {
        dimension: usize,
    },
    /// The slice's sizes are the result's shape.
    DynamicSlice,
    DynamicUpdateSlice,
    Gather(Box<Gather>),
    Scatter(Box<Scatter>),
    GetDimensionSize {
        dimension: usize,
    },
    Dynamic(DynamicOp),

    Dot(Box<Dot>),
    RaggedDot(Box<RaggedDot>),
    Convolution(Box<Convolution>),
    Reduce {
        dimensions: Dims,
    },
    ReduceWindow {
        window: Vec<WindowDim>,
    },
    SelectAndScatter {
        window: Vec<WindowDim>,
    },
    Map,
    Sort {
        dimension: usize,
        is_stable: bool,
    },
    /// `chlo.top_k` or `mhlo.topk`.
    TopK {
        k: usize,
        largest: bool,
        is_stable: bool,
    },
    Cholesky {
        lower: bool,
    },
    TriangularSolve(TriangularSolve),
    Fft {
        fft_type: FftType,
        fft_length: Dims,
    },
    BatchNorm {
        op: BatchNorm,
        epsilon: f32,
        feature_index: usize,
    },
    Rng {
        rng_distribution: RngDistribution,
    },
    RngBitGenerator {
        rng_algorithm: RngAlgorithm,
    },

    Tuple,
    GetTupleElement {
        index: usize,
    },
    AfterAll,
    OptimizationBarrier,
    While,
    If,
    Case,
    Call {
        callee: FunctionId,
    },
    Composite {
        name: String,
        decomposition: FunctionId,
    },
    CustomCall(Box<CustomCall>),
    /// Its region takes the operands, or uses them where they stand.
    AsyncStart,
    AsyncDone,

    PartitionId,
    ReplicaId,
    Collective(Collective),
    Transfer(Box<Transfer>),

    /// The sharding asked for is the result's, here and in the next two.
    ShardingConstraint,
    Reshard,
    SdyCollective(SdyCollective),
    ShardingGroup {
        group_id: u64,
    },
    PropagationBarrier {
        allowed_direction: Direction,
    },
    ManualComputation(Box<ManualComputation>),
    NamedComputation {
        name: String,
    },

    Assert(Assertion),
    /// `interpreter.run_parallel`: a function for each replica and, within it, each partition.
    RunParallel {
        programs: Vec<Vec<FunctionId>>,
        /// Each gives one entry of the infeed.
        infeed: Vec<FunctionId>,
    },
    /// Any other op, read in generic form.
    Unknown {
        name: String,
        /// Why a reader could not take it for what its name says. It completes "the op ...".
        reason: Option<String>,
    },
}

impl OpKind {
    /// The op's name in MLIR, dialect included.
    pub fn name(&self) -> &str {
        match self {
            Self::Unary(op) => op.name(),
            Self::Binary(op) => op.name(),
            Self::Fma => "stablehlo.fma",
            Self::Compare { .. } => "stablehlo.compare",
            Self::Select => "stablehlo.select",
            Self::Clamp => "stablehlo.clamp",
            Self::Convert => "stablehlo.convert",
            Self::BitcastConvert => "stablehlo.bitcast_convert",
            Self::ReducePrecision { .. } => "stablehlo.reduce_precision",
            Self::Constant(_) => "stablehlo.constant",
            Self::Iota { .. } => "stablehlo.iota",
            Self::BroadcastInDim { .. } => "stablehlo.broadcast_in_dim",
            Self::Reshape => "stablehlo.reshape",
            Self::Transpose { .. } => "stablehlo.transpose",
            Self::Reverse { .. } => "stablehlo.reverse",
            Self::Slice(_) => "stablehlo.slice",
            Self::Pad(_) => "stablehlo.pad",
            Self::Concatenate { .. } => "stablehlo.concatenate",
            Self::DynamicSlice => "stablehlo.dynamic_slice",
            Self::DynamicUpdateSlice => "stablehlo.dynamic_update_slice",
            Self::Gather(_) => "stablehlo.gather",
            Self::Scatter(_) => "stablehlo.scatter",
            Self::GetDimensionSize { .. } => "stablehlo.get_dimension_size",
            Self::Dynamic(DynamicOp::BroadcastInDim { .. }) => "stablehlo.dynamic_broadcast_in_dim",
            Self::Dynamic(DynamicOp::Conv(_)) => "stablehlo.dynamic_conv",
            Self::Dynamic(DynamicOp::Gather(_)) => "stablehlo.dynamic_gather",
            Self::Dynamic(DynamicOp::Iota { .. }) => "stablehlo.dynamic_iota",
            Self::Dynamic(DynamicOp::Pad) => "stablehlo.dynamic_pad",
            Self::Dynamic(DynamicOp::Reshape) => "stablehlo.dynamic_reshape",
            Self::Dynamic(DynamicOp::Slice) => "stablehlo.real_dynamic_slice",
            Self::Dot(dot) if dot.short_form => "stablehlo.dot",
            Self::Dot(_) => "stablehlo.dot_general",
            Self::Convolution(_) => "stablehlo.convolution",
            Self::Reduce { .. } => "stablehlo.reduce",
            Self::ReduceWindow { .. } => "stablehlo.reduce_window",
            Self::SelectAndScatter { .. } => "stablehlo.select_and_scatter",
            Self::Map => "stablehlo.map",
            Self::Sort { .. } => "stablehlo.sort",
            Self::TopK { largest: true, .. } => "chlo.top_k",
            Self::TopK { .. } => "mhlo.topk",
            Self::Cholesky { .. } => "stablehlo.cholesky",
            Self::TriangularSolve(_) => "stablehlo.triangular_solve",
            Self::Fft { .. } => "stablehlo.fft",
            Self::BatchNorm { op, .. } => op.name(),
            Self::Rng { .. } => "stablehlo.rng",
            Self::RngBitGenerator { .. } => "stablehlo.rng_bit_generator",
            Self::Tuple => "stablehlo.tuple",
            Self::GetTupleElement { .. } => "stablehlo.get_tuple_element",
            Self::AfterAll => "stablehlo.after_all",
            Self::OptimizationBarrier => "stablehlo.optimization_barrier",
            Self::While => "stablehlo.while",
            Self::If => "stablehlo.if",
            Self::Case => "stablehlo.case",
            Self::Call { .. } => "func.call",
            Self::Composite { .. } => "stablehlo.composite",
            Self::CustomCall(_) => "stablehlo.custom_call",
            Self::AsyncStart => "stablehlo.async_start",
            Self::AsyncDone => "stablehlo.async_done",
            Self::RaggedDot(_) => "chlo.ragged_dot",
            Self::Transfer(transfer) => transfer.name(),
            Self::PartitionId => "stablehlo.partition_id",
            Self::ReplicaId => "stablehlo.replica_id",
            Self::Collective(collective) => collective.name(),
            Self::ShardingConstraint => "sdy.sharding_constraint",
            Self::Reshard => "sdy.reshard",
            Self::SdyCollective(collective) => collective.name(),
            Self::ShardingGroup { .. } => "sdy.sharding_group",
            Self::PropagationBarrier { .. } => "sdy.propagation_barrier",
            Self::ManualComputation(_) => "sdy.manual_computation",
            Self::NamedComputation { .. } => "sdy.named_computation",
            Self::Assert(Assertion::Equal { expected: None }) => "check.expect_eq",
            Self::Assert(Assertion::Equal { .. }) => "check.expect_eq_const",
            Self::Assert(Assertion::AlmostEqual { expected: None, .. }) => "check.expect_almost_eq",
            Self::Assert(Assertion::AlmostEqual { .. }) => "check.expect_almost_eq_const",
            Self::Assert(Assertion::Close { .. }) => "check.expect_close",
            Self::RunParallel { .. } => "interpreter.run_parallel",
            Self::Unknown { name, .. } => name,
        }
    }

    /// The functions that the op runs.
    pub fn callees(&self) -> Vec<FunctionId> {
        match self {
            Self::Call { callee } | Self::Composite { decomposition: callee, .. } => vec![*callee],
            Self::CustomCall(call) => call.called_computations.clone(),
            Self::RunParallel { programs, infeed } => [&programs.concat(), &infeed[..]].concat(),
            _ => Vec::new(),
        }
    }

    /// The same, to renumber them.
    pub fn callees_mut(&mut self) -> Vec<&mut FunctionId> {
        match self {
            Self::Call { callee } | Self::Composite { decomposition: callee, .. } => vec![callee],
            Self::CustomCall(call) => call.called_computations.iter_mut().collect(),
            Self::RunParallel { programs, infeed } => {
                programs.iter_mut().flatten().chain(infeed).collect()
            }
            _ => Vec::new(),
        }
    }
}
