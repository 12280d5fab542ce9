//! Which devices of a mesh hold which shard.

use shardcheck_ir::{Axes, AxisRef, Mesh};

use crate::axes;

#[derive(Clone, Copy)]
pub(crate) struct Grid<'a>(pub &'a Mesh);

impl Grid<'_> {
    fn device(self, position: usize) -> usize {
        self.0.device_ids.get(position).copied().unwrap_or(position)
    }

    /// How many positions apart two neighbours along `part` are.
    fn stride(self, part: AxisRef) -> usize {
        let from_here: usize =
            self.0.axes[part.axis as usize..].iter().map(|axis| axis.size).product();
        from_here / (part.pre_size * part.size) as usize
    }

    /// For each position, its shard along `parts` and the first position of its group.
    fn coordinates(self, parts: &[AxisRef]) -> impl Iterator<Item = (usize, usize)> {
        let steps: Vec<_> =
            parts.iter().map(|&part| (self.stride(part), part.size as usize)).collect();
        (0..self.0.size()).map(move |position| {
            steps.iter().fold((0, position), |(shard, first), &(stride, size)| {
                let coordinate = position / stride % size;
                (shard * size + coordinate, first - coordinate * stride)
            })
        })
    }

    /// For each device, its shard along `parts`.
    pub(crate) fn shards(self, parts: &[AxisRef]) -> Vec<usize> {
        let mut shards = vec![0; self.0.size()];
        self.coordinates(parts)
            .enumerate()
            .for_each(|(position, (shard, _))| shards[self.device(position)] = shard);
        shards
    }

    /// The sets of devices that differ only along `parts`, each in the order of its shards.
    pub(crate) fn groups(self, parts: &[AxisRef]) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new(); self.0.size()];
        for (position, (shard, first)) in self.coordinates(parts).enumerate() {
            groups[first].resize(axes::count(parts), 0);
            groups[first][shard] = self.device(position);
        }
        groups.retain(|group| !group.is_empty());
        groups
    }

    /// The axes of this mesh that split its positions as `parts` split those of `other`.
    pub(crate) fn translate(self, parts: &[AxisRef], other: Grid) -> Option<Axes> {
        let mut translated = Axes::new();
        for &part in parts {
            let low = other.stride(part);
            let high = other.stride(part) * part.size as usize;
            for whole in (0..self.0.axes.len()).map(|axis| self.0.axis(axis)) {
                let own_low = self.stride(whole);
                let own_high = self.stride(whole) * whole.size as usize;
                let from = low.max(own_low);
                let to = high.min(own_high);
                if from < to {
                    let aligned =
                        [(low, from), (own_low, from), (from, to), (to, own_high), (to, high)];
                    aligned
                        .iter()
                        .all(|&(small, large)| large.is_multiple_of(small))
                        .then_some(())?;
                    axes::push(
                        &mut translated,
                        AxisRef {
                            axis: whole.axis,
                            pre_size: (own_high / to) as u32,
                            size: (to / from) as u32,
                        },
                    );
                }
            }
        }
        Some(translated)
    }
}
