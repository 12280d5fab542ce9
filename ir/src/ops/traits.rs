//! What holds for an op whatever its attributes are. No match here has a wildcard, so a new op
//! does not compile until it has said what it is.

use super::{Collective, OpKind};

/// What an op's regions are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Regions {
    None,
    /// So many reducers or comparators, which run on scalars.
    Scalar(usize),
    /// So many parts of the program, on whole tensors.
    Tensor(usize),
    /// One part of the program or more.
    Branches,
    Unknown,
}

#[derive(Clone, Copy)]
struct Traits {
    pure: bool,
    elementwise: bool,
    communicates: bool,
    regions: Regions,
}

const PURE: Traits =
    Traits { pure: true, elementwise: false, communicates: false, regions: Regions::None };
const ELEMENTWISE: Traits = Traits { elementwise: true, ..PURE };
const IMPURE: Traits = Traits { pure: false, ..PURE };
const COMMUNICATES: Traits = Traits { communicates: true, ..IMPURE };

impl OpKind {
    #[deny(clippy::wildcard_enum_match_arm)]
    fn traits(&self) -> Traits {
        use OpKind::*;
        use Regions::{Branches, Scalar, Tensor};
        let with = |regions| Traits { regions, ..PURE };
        match self {
            Unary(_) | Binary(_) | Fma | Compare { .. } | Select | Clamp | Convert => ELEMENTWISE,
            ReducePrecision { .. } | Reshard | PropagationBarrier { .. } => ELEMENTWISE,
            // A constraint without uses still constrains its operand.
            ShardingConstraint => Traits { pure: false, ..ELEMENTWISE },
            Map => Traits { regions: Scalar(1), ..ELEMENTWISE },

            Constant(_) | Iota { .. } | GetDimensionSize { .. } | PartitionId | ReplicaId => PURE,
            BitcastConvert | BroadcastInDim { .. } | Reshape | Transpose { .. } => PURE,
            Reverse { .. } | Slice(_) | Pad(_) | Concatenate { .. } | Gather(_) => PURE,
            DynamicSlice | DynamicUpdateSlice | Dynamic(_) => PURE,
            Dot(_) | RaggedDot(_) | Convolution(_) | TopK { .. } | Fft { .. } => PURE,
            Cholesky { .. } | TriangularSolve(_) | BatchNorm { .. } => PURE,
            Tuple | GetTupleElement { .. } | AfterAll | OptimizationBarrier => PURE,
            RngBitGenerator { .. } | SdyCollective(_) | AsyncDone => PURE,

            Reduce { .. } | ReduceWindow { .. } | Scatter(_) | Sort { .. } => with(Scalar(1)),
            SelectAndScatter { .. } => with(Scalar(2)),
            While | If => with(Tensor(2)),
            Case => with(Branches),
            ManualComputation(_) | NamedComputation { .. } | AsyncStart => with(Tensor(1)),

            // A callee may do anything.
            Call { .. } | Composite { .. } | RunParallel { .. } => IMPURE,
            Rng { .. } | Assert(_) | ShardingGroup { .. } => IMPURE,
            CustomCall(call) => Traits { pure: !call.has_side_effect, ..PURE },
            Unknown { .. } => Traits { regions: Regions::Unknown, ..IMPURE },

            Transfer(_) => COMMUNICATES,
            Collective(collective) if collective.reduces() => {
                Traits { regions: Scalar(1), ..COMMUNICATES }
            }
            Collective(_) => COMMUNICATES,
        }
    }

    /// Whether it does nothing but give its results, if the same holds for its regions' ops.
    pub fn is_pure(&self) -> bool {
        self.traits().pure
    }

    /// Whether each element of its result comes from the operands' elements at the same index.
    pub fn is_elementwise(&self) -> bool {
        self.traits().elementwise
    }

    /// Whether it exchanges one device's values with other devices, or with the host.
    pub fn communicates(&self) -> bool {
        self.traits().communicates
    }

    pub fn regions(&self) -> Regions {
        self.traits().regions
    }

    /// Whether its regions hold whole tensors, as opposed to the scalars of a reducer.
    pub fn has_tensor_regions(&self) -> bool {
        matches!(self.regions(), Regions::Tensor(_) | Regions::Branches)
    }
}

impl Collective {
    /// Whether it combines the devices' values with its region.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn reduces(&self) -> bool {
        match self {
            Self::AllReduce { .. } | Self::Reduce { .. } | Self::ReduceScatter { .. } => true,
            Self::AllGather { .. } | Self::AllToAll { .. } => false,
            Self::Broadcast { .. } | Self::Permute { .. } | Self::RaggedAllToAll { .. } => false,
        }
    }
}
