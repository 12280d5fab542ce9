//! Which device has which shard, and which devices make a group, from the definitions of Shardy
//! and StableHLO.

use shardcheck_ir::ops::{Collective, ReplicaGroups};
use shardcheck_ir::{AxisRef, Mesh, Module};

use crate::stop::Stop;

pub fn size(axes: &[AxisRef]) -> usize {
    axes.iter().map(|axis| axis.size as usize).product()
}

/// A mesh that has each device once.
pub struct Grid<'m> {
    mesh: &'m Mesh,
    positions: Vec<usize>,
}

impl<'m> Grid<'m> {
    pub fn new(mesh: &'m Mesh, devices: usize) -> Result<Self, Stop> {
        let mut grid = Self { mesh, positions: vec![usize::MAX; devices] };
        for position in (0..devices).filter(|_| mesh.size() == devices) {
            let device = grid.device(position);
            grid.positions.get_mut(device).into_iter().for_each(|slot| *slot = position);
        }
        let spans = !grid.positions.contains(&usize::MAX);
        spans
            .then_some(grid)
            .ok_or(Stop::Unsupported("is on a mesh that does not span all devices"))
    }

    fn device(&self, position: usize) -> usize {
        self.mesh.device_ids.get(position).copied().unwrap_or(position)
    }

    fn weight(&self, axis: AxisRef) -> usize {
        let sizes = self.mesh.axes[axis.axis as usize..].iter().map(|it| it.size);
        sizes.product::<usize>() / axis.pre_size as usize / axis.size as usize
    }

    fn digit(&self, position: usize, axis: AxisRef) -> usize {
        position / self.weight(axis) % axis.size as usize
    }

    /// A device's number among those that differ from it only along `axes`.
    pub fn rank(&self, device: usize, axes: &[AxisRef]) -> usize {
        let position = self.positions[device];
        axes.iter().fold(0, |rank, &axis| rank * axis.size as usize + self.digit(position, axis))
    }

    /// The one among those that has this number.
    pub fn peer(&self, device: usize, axes: &[AxisRef], mut rank: usize) -> usize {
        let mut position = self.positions[device];
        for &axis in axes.iter().rev() {
            position -= self.digit(position, axis) * self.weight(axis);
            position += rank % axis.size as usize * self.weight(axis);
            rank /= axis.size as usize;
        }
        self.device(position)
    }

    pub fn groups(&self, axes: &[AxisRef]) -> Vec<Vec<usize>> {
        let firsts = (0..self.positions.len()).filter(|&device| self.rank(device, axes) == 0);
        firsts
            .map(|first| (0..size(axes)).map(|rank| self.peer(first, axes, rank)).collect())
            .collect()
    }
}

/// All partitions of all replicas. The partition is the minor part of a device's number.
#[derive(Clone, Copy, Debug)]
pub struct Processes {
    pub replicas: usize,
    pub partitions: usize,
}

impl Processes {
    pub fn count(self) -> usize {
        self.replicas * self.partitions
    }

    /// A collective's groups of devices. Those of a permute are its pairs.
    pub fn groups(self, module: &Module, collective: &Collective) -> Result<Vec<Vec<usize>>, Stop> {
        let (channel_id, global, mut listed) = match (collective, collective.participants()) {
            (Collective::Permute { source_target_pairs: pairs, channel_id }, _) => {
                (*channel_id, false, pairs.iter().map(|&(from, to)| vec![from, to]).collect())
            }
            (_, Some(it)) => {
                let listed = match &it.replica_groups {
                    ReplicaGroups::Listed(groups) => groups.clone(),
                    ReplicaGroups::MeshAxes { mesh, axes } => {
                        let mesh = module.mesh(*mesh);
                        Grid::new(mesh, mesh.size())?.groups(axes)
                    }
                };
                (it.channel_id, it.use_global_device_ids, listed)
            }
            _ => return Err(Stop::IllFormed("names no groups")),
        };
        let combines = matches!(
            collective,
            Collective::AllGather { .. }
                | Collective::AllReduce { .. }
                | Collective::ReduceScatter { .. }
        );
        let by_partition = channel_id > 0 && !combines;
        let ids = match (global, by_partition) {
            (true, _) => self.count(),
            (_, true) => self.partitions,
            _ => self.replicas,
        };
        if listed.is_empty() && collective.participants().is_some() {
            listed.push((0..ids).collect());
        }
        listed.retain(|group| !group.is_empty());
        if listed.iter().flatten().any(|&id| id >= ids) {
            return Err(Stop::IllFormed("names a device that does not exist"));
        }
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for group in listed {
            let in_partition =
                |partition| group.iter().map(move |replica| replica * self.partitions + partition);
            let in_replica = |replica: usize| {
                group.iter().map(|partition| replica * self.partitions + partition).collect()
            };
            match (global, by_partition) {
                (true, _) => groups.push(group),
                (_, true) => groups.extend((0..self.replicas).map(in_replica)),
                _ if channel_id > 0 => {
                    groups.push((0..self.partitions).flat_map(in_partition).collect())
                }
                _ => groups.extend((0..self.partitions).map(|it| in_partition(it).collect())),
            }
        }
        Ok(groups)
    }
}
