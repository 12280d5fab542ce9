//! Which devices take part in a collective.

use shardcheck_ir::Module;
use shardcheck_ir::ops::{Collective, ReplicaGroups};

use super::Grid;
use crate::layout::{Groups, groups_along};
use crate::ops::collective::{exchange, group_size};
use crate::ops::{Kernel, Site};

/// A collective on one grid.
pub(super) struct Exchange<'m> {
    pub(super) channel_id: i64,
    /// A permute's groups are its pairs, and a device's seat is the one at which it receives.
    pub(super) groups: Groups,
    /// For each result.
    pub(super) kernels: Vec<Option<Kernel<'m>>>,
}

/// The specification's `process_groups`, as device numbers.
fn process_groups(
    module: &Module,
    grid: Grid,
    collective: &Collective,
) -> Result<(i64, Vec<Vec<usize>>), String> {
    let (channel_id, global_ids, mut groups) = match (collective, collective.participants()) {
        (Collective::Permute { source_target_pairs, channel_id }, _) => (
            *channel_id,
            false,
            source_target_pairs.iter().map(|&(from, to)| vec![from, to]).collect(),
        ),
        (_, Some(participants)) => {
            let groups = match &participants.replica_groups {
                ReplicaGroups::Listed(groups) => groups.clone(),
                ReplicaGroups::MeshAxes { mesh, axes } => groups_along(module.mesh(*mesh), axes),
            };
            (participants.channel_id, participants.use_global_device_ids, groups)
        }
        _ => return Err("names no groups".into()),
    };
    let Grid { replicas, partitions } = grid;
    let across_partitions = channel_id > 0
        && matches!(
            collective,
            Collective::AllToAll { .. }
                | Collective::RaggedAllToAll { .. }
                | Collective::Broadcast { .. }
                | Collective::Reduce { .. }
                | Collective::Permute { .. }
        );
    let (kind, ids) = match () {
        () if global_ids => ("device", grid.devices()),
        () if across_partitions => ("partition", partitions),
        () => ("replica", replicas),
    };
    if groups.is_empty() && collective.participants().is_some() {
        groups.push((0..ids).collect());
    }
    groups.retain(|group| !group.is_empty());
    if let Some(id) = groups.iter().flatten().find(|&&id| id >= ids) {
        return Err(format!("names {kind} {id}, and the {kind} count is {ids}"));
    }
    let copies = |count: usize, device: &dyn Fn(usize, usize) -> usize| {
        let copy =
            |group: &Vec<usize>, other: usize| group.iter().map(|&id| device(id, other)).collect();
        groups
            .iter()
            .flat_map(|group| (0..count).map(move |other| copy(group, other)))
            .collect::<Vec<Vec<usize>>>()
    };
    let by_replica = |replica: usize, partition: usize| replica * partitions + partition;
    let devices = match () {
        () if global_ids => groups,
        () if across_partitions => {
            copies(replicas, &|partition, replica| by_replica(replica, partition))
        }
        () if channel_id > 0 => {
            copies(partitions, &by_replica).chunks(partitions).map(<[_]>::concat).collect()
        }
        () => copies(partitions, &by_replica),
    };
    Ok((channel_id, devices))
}

impl<'m> Exchange<'m> {
    pub(super) fn new(
        site: Site<'m>,
        collective: &Collective,
        module: &Module,
        grid: Grid,
    ) -> Result<Self, String> {
        let (channel_id, members) = process_groups(module, grid, collective)?;
        let results = 0..site.op.results.len();
        for size in results.clone().filter_map(|which| group_size(site, collective, which)) {
            if let Some(group) = members.iter().find(|group| group.len() != size) {
                return Err(format!(
                    "has types for groups of {size} devices, and a group of {}",
                    group.len()
                ));
            }
        }
        let mut groups = Groups::new(members, grid.devices());
        let kernels: Vec<_> = results.map(|which| exchange(site, collective, which)).collect();
        if let Collective::Permute { .. } = collective {
            groups.seats.fill(None);
            groups
                .members
                .iter()
                .enumerate()
                .for_each(|(pair, ends)| groups.seats[ends[1]] = Some((pair, 1)));
        } else if kernels.iter().any(Option::is_some)
            && !matches!(collective, Collective::Reduce { .. })
            && let Some(device) = groups.seats.iter().position(Option::is_none)
        {
            return Err(format!("has no group for device {device}"));
        }
        Ok(Self { channel_id, groups, kernels })
    }
}
