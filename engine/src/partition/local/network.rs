//! The devices' groups along mesh axes, and the channels between them.

use rustc_hash::FxHashMap;
use shardcheck_ir::ops::{Participants, ReplicaGroups};
use shardcheck_ir::{Axes, AxisRef, Mesh, MeshId, Value};

use crate::axes;
use crate::grid::Grid;

const MAX_LISTED_DEVICES: usize = 64;

/// A collective's result, its name, and the axes that it runs along.
type WrittenCollective = (Value, &'static str, Option<(MeshId, Axes)>);

/// Some axes of a mesh, which number each device's shard.
#[derive(Clone, Copy)]
pub(super) struct Split<'a> {
    pub mesh: MeshId,
    pub axes: &'a [AxisRef],
}

impl Split<'_> {
    pub(super) fn count(self) -> usize {
        axes::count(self.axes)
    }

    /// For each shard, its number times `step`.
    pub(super) fn multiples(self, step: usize) -> Vec<i64> {
        (0..self.count()).map(|shard| (shard * step) as i64).collect()
    }
}

/// What all functions of a module share.
pub(super) struct Network<'m> {
    pub meshes: &'m [Mesh],
    pub device_count: usize,
    pub last_channel: i64,
    pub groups: FxHashMap<(MeshId, Axes), Vec<Vec<usize>>>,
    /// The collectives written since this was last emptied.
    pub written: Vec<WrittenCollective>,
}

impl<'m> Network<'m> {
    pub(super) fn grid(&self, mesh: MeshId) -> Grid<'m> {
        Grid(&self.meshes[mesh.0 as usize])
    }

    pub(super) fn groups(&mut self, split: Split) -> &Vec<Vec<usize>> {
        let grid = self.grid(split.mesh);
        self.groups
            .entry((split.mesh, split.axes.into()))
            .or_insert_with(|| grid.groups(split.axes))
    }

    pub(super) fn channel(&mut self) -> i64 {
        self.last_channel += 1;
        self.last_channel
    }

    /// All devices, without a split.
    pub(super) fn participants(&mut self, split: Option<Split>) -> Participants {
        let replica_groups = match split {
            None => ReplicaGroups::Listed(vec![(0..self.device_count).collect()]),
            Some(Split { mesh, axes }) if self.names_axes() => {
                ReplicaGroups::MeshAxes { mesh, axes: axes.into() }
            }
            Some(split) => ReplicaGroups::Listed(self.groups(split).clone()),
        };
        Participants { replica_groups, channel_id: self.channel(), use_global_device_ids: true }
    }

    /// Whether groups are given by mesh axes. Every reader takes lists, but those of many devices
    /// would be most of the text.
    pub(super) fn names_axes(&self) -> bool {
        self.device_count > MAX_LISTED_DEVICES
            && self.meshes.iter().all(|mesh| mesh.device_ids.is_empty())
    }
}
