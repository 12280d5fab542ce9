//! StableHLO's collectives over mesh axes, and the halo exchange that is built of them.

use shardcheck_ir::ops::{Collective, Participants};
use shardcheck_ir::{Builder, OpKind, TensorType, Value};

use super::emit::Emitter;
use super::network::Split;
use crate::halo::{Footprint, Transfer};
use crate::rewrite::Combiner;

impl Emitter<'_, '_> {
    fn collective(
        &mut self,
        collective: Collective,
        split: Option<Split>,
        value: Value,
        ty: TensorType,
        combiner: Option<Combiner>,
    ) -> Value {
        let name = collective.name();
        let region = combiner.map(|combiner| self.combining(combiner, ty.element));
        let result = self.op(OpKind::Collective(collective), &[value], ty);
        if let Some(op) = self.block.ops.last_mut() {
            op.regions.extend(region);
        }
        let along = split.map(|split| (split.mesh, split.axes.into()));
        self.network.written.push((result, name, along));
        result
    }

    pub(super) fn all_gather(&mut self, value: Value, dim: usize, split: Split) -> Value {
        let ty = self.resized(value, dim, self.ty(value).shape[dim] * split.count());
        let participants = self.network.participants(Some(split));
        let kind = Collective::AllGather { all_gather_dim: dim, participants };
        self.collective(kind, Some(split), value, ty, None)
    }

    /// Among all devices, without a split.
    pub(super) fn all_reduce(
        &mut self,
        value: Value,
        split: Option<Split>,
        combiner: Combiner,
    ) -> Value {
        let participants = self.network.participants(split);
        let kind = Collective::AllReduce { participants };
        self.collective(kind, split, value, self.ty(value), Some(combiner))
    }

    pub(super) fn reduce_scatter(
        &mut self,
        value: Value,
        dim: usize,
        split: Split,
        combiner: Combiner,
    ) -> Value {
        let ty = self.resized(value, dim, self.ty(value).shape[dim] / split.count());
        let participants = self.network.participants(Some(split));
        let kind = Collective::ReduceScatter { scatter_dimension: dim, participants };
        self.collective(kind, Some(split), value, ty, Some(combiner))
    }

    pub(super) fn all_to_all(
        &mut self,
        value: Value,
        split_dimension: usize,
        concat_dimension: usize,
        split: Split,
    ) -> Value {
        let mut ty = self.ty(value);
        let split_count = split.count();
        ty.shape[split_dimension] /= split_count;
        ty.shape[concat_dimension] *= split_count;
        let participants =
            Participants { use_global_device_ids: false, ..self.network.participants(Some(split)) };
        let kind =
            Collective::AllToAll { split_dimension, concat_dimension, split_count, participants };
        self.collective(kind, Some(split), value, ty, None)
    }

    pub(super) fn permute(
        &mut self,
        value: Value,
        source_target_pairs: Vec<(usize, usize)>,
        along: Option<Split>,
    ) -> Value {
        let permute =
            Collective::Permute { source_target_pairs, channel_id: self.network.channel() };
        self.collective(permute, along, value, self.ty(value), None)
    }

    fn send<'t>(
        &mut self,
        value: Value,
        split: Split,
        transfers: impl Iterator<Item = &'t Transfer> + Clone,
    ) -> Value {
        let groups = self.network.groups(split).iter();
        let pairs = groups
            .flat_map(|group| {
                transfers.clone().map(|transfer| (group[transfer.from], group[transfer.to]))
            })
            .collect();
        self.permute(value, pairs, Some(split))
    }

    /// What each shard needs of `value` along `dim`. Places outside the whole dimension, which has
    /// `size` elements, and the holes of a dilation hold `fill`, if there is one.
    pub(super) fn exchange(
        &mut self,
        value: Value,
        dim: usize,
        split: Split,
        need: &Footprint,
        size: usize,
        fill: Option<Value>,
    ) -> Value {
        let mut window = if need.is_uniform() {
            self.exchange_alike(value, dim, split, need)
        } else {
            self.exchange_by_tables(value, dim, split, need)
        };
        if let Some(fill) = fill {
            let ranges: Vec<_> =
                need.starts.iter().map(|start| (-start, size as i64 - start)).collect();
            window = self.within(window, dim, split, &ranges, fill);
        }
        let Some(spread) = &need.spread else { return window };
        let dilated = self.pad(window, dim, [0, 0], spread.dilation - 1, fill);
        self.shifted(dilated, dim, split, &spread.phases, spread.length, fill)
    }

    /// Every shard takes the same part of the neighbour at each distance, so the parts are simply joined.
    fn exchange_alike(
        &mut self,
        value: Value,
        dim: usize,
        split: Split,
        need: &Footprint,
    ) -> Value {
        let transfers = need.transfers();
        let held = need.held as i64;
        let mut distances: Vec<_> =
            transfers.iter().map(|transfer| transfer.from as i64 - transfer.to as i64).collect();
        distances.sort_unstable();
        distances.dedup();
        let mut parts = Vec::new();
        let mut joined = 0;
        for distance in distances {
            let own = transfers
                .iter()
                .filter(|transfer| transfer.from as i64 - transfer.to as i64 == distance);
            let (start, end) = own.clone().fold((held, 0), |(start, end), own| {
                (own.source.min(start), (own.source + own.length as i64).max(end))
            });
            let part = self.slice(value, dim, start as usize, (end - start) as usize);
            let part = if distance == 0 { part } else { self.send(part, split, own) };
            let place = distance * held + start - need.starts[0];
            parts.push(self.pad(part, dim, [(place - joined) as usize, 0], 0, None));
            joined = place + end - start;
        }
        if parts.is_empty() {
            return self.shifted(value, dim, split, &[0], need.length, None);
        }
        let window = self.concatenate(&parts, dim);
        self.pad(window, dim, [0, need.length - joined as usize], 0, None)
    }

    /// Each shard starts from what it holds itself, and lays each round's delivery over it.
    fn exchange_by_tables(
        &mut self,
        value: Value,
        dim: usize,
        split: Split,
        need: &Footprint,
    ) -> Value {
        let own: Vec<_> = need
            .starts
            .iter()
            .zip(split.multiples(need.held))
            .map(|(start, first)| start - first)
            .collect();
        let mut window = self.shifted(value, dim, split, &own, need.length, None);
        for round in need.rounds() {
            let length = round[0].length;
            let cut = |transfer: &Transfer| transfer.source.min((need.held - length) as i64);
            let placed = |transfer: &Transfer| transfer.source - cut(transfer) - transfer.target;
            let mut cuts = vec![cut(&round[0]); split.count()];
            let mut offsets = vec![placed(&round[0]); split.count()];
            let mut ranges = vec![(0, 0); split.count()];
            for transfer in &round {
                (cuts[transfer.from], offsets[transfer.to]) = (cut(transfer), placed(transfer));
                ranges[transfer.to] = (transfer.target, transfer.target + transfer.length as i64);
            }
            let parcel = self.shifted(value, dim, split, &cuts, length, None);
            let parcel = self.send(parcel, split, round.iter());
            let aligned = self.shifted(parcel, dim, split, &offsets, need.length, None);
            window = self.within(aligned, dim, split, &ranges, window);
        }
        window
    }
}
