//! The attributes of ops that communicate.

use crate::sharding::{Axes, MeshId, Reduction};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ReplicaGroups {
    /// Without the -1 that fills short rows. No groups means one group of all.
    Listed(Vec<Vec<usize>>),
    /// A group is the devices that differ only along `axes`, in the order of those axes.
    MeshAxes { mesh: MeshId, axes: Axes },
}

/// Who takes part in a StableHLO collective.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Participants {
    pub replica_groups: ReplicaGroups,
    /// 0 where the op has no channel handle.
    pub channel_id: i64,
    pub use_global_device_ids: bool,
}

/// StableHLO's collectives, which act on one device's values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Collective {
    AllGather {
        all_gather_dim: usize,
        participants: Participants,
    },
    AllReduce {
        participants: Participants,
    },
    AllToAll {
        split_dimension: usize,
        concat_dimension: usize,
        split_count: usize,
        participants: Participants,
    },
    Broadcast {
        participants: Participants,
    },
    Permute {
        source_target_pairs: Vec<(usize, usize)>,
        channel_id: i64,
    },
    /// Its operands are the input, the output to write into, and for each slice to send: where it
    /// starts, its rows, where it lands, and the rows of the slice that comes back.
    RaggedAllToAll {
        participants: Participants,
    },
    /// Only each group's root gets the result.
    Reduce {
        participants: Participants,
    },
    ReduceScatter {
        scatter_dimension: usize,
        participants: Participants,
    },
}

/// Axes that an `sdy.all_to_all` moves between two dimensions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AxisMove {
    pub axes: Axes,
    pub from: usize,
    pub to: usize,
}

/// Shardy's collectives, which act on whole tensors and change only their sharding.
/// A `Vec<Axes>` has an entry for each dimension. The axes are those of the result's mesh.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SdyCollective {
    AllGather(Vec<Axes>),
    AllSlice(Vec<Axes>),
    AllToAll(Vec<AxisMove>),
    Permute,
    AllReduce(Reduction, Axes),
    ReduceScatter(Reduction, Vec<Axes>),
    ShardedToUnreduced(Vec<Axes>),
    ReplicatedToUnreduced(Axes),
}

impl Collective {
    pub fn name(&self) -> &'static str {
        match self {
            Self::AllGather { .. } => "stablehlo.all_gather",
            Self::AllReduce { .. } => "stablehlo.all_reduce",
            Self::AllToAll { .. } => "stablehlo.all_to_all",
            Self::RaggedAllToAll { .. } => "ragged_all_to_all",
            Self::Broadcast { .. } => "stablehlo.collective_broadcast",
            Self::Reduce { .. } => "stablehlo.collective_reduce",
            Self::Permute { .. } => "stablehlo.collective_permute",
            Self::ReduceScatter { .. } => "stablehlo.reduce_scatter",
        }
    }

    /// `None` for a permute, which names pairs.
    pub fn participants(&self) -> Option<&Participants> {
        match self {
            Self::AllGather { participants, .. }
            | Self::AllReduce { participants }
            | Self::AllToAll { participants, .. }
            | Self::RaggedAllToAll { participants }
            | Self::Broadcast { participants }
            | Self::Reduce { participants }
            | Self::ReduceScatter { participants, .. } => Some(participants),
            Self::Permute { .. } => None,
        }
    }

    pub fn participants_mut(&mut self) -> Option<&mut Participants> {
        match self {
            Self::AllGather { participants, .. }
            | Self::AllReduce { participants }
            | Self::AllToAll { participants, .. }
            | Self::RaggedAllToAll { participants }
            | Self::Broadcast { participants }
            | Self::Reduce { participants }
            | Self::ReduceScatter { participants, .. } => Some(participants),
            Self::Permute { .. } => None,
        }
    }
}

impl SdyCollective {
    pub fn name(&self) -> &'static str {
        match self {
            Self::AllGather(_) => "sdy.all_gather",
            Self::AllSlice(_) => "sdy.all_slice",
            Self::AllToAll(_) => "sdy.all_to_all",
            Self::Permute => "sdy.collective_permute",
            Self::AllReduce(..) => "sdy.all_reduce",
            Self::ReduceScatter(..) => "sdy.reduce_scatter",
            Self::ShardedToUnreduced(_) => "sdy.sharded_to_unreduced",
            Self::ReplicatedToUnreduced(_) => "sdy.replicated_to_unreduced",
        }
    }
}
