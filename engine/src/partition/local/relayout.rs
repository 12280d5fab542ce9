//! Shardy's collectives on whole tensors, as operations on pieces.

use rustc_hash::FxHashMap;
use shardcheck_ir::ops::{BinaryOp, Comparison, SdyCollective};
use shardcheck_ir::{
    Axes, Builder, Dims, ElementType, Literal, MeshId, OpKind, Reduction, Sharding, TensorType,
    Value,
};

use super::Lowering;
use super::network::Split;
use crate::axes;
use crate::rewrite::Combiner;

/// The dimensions that have axes in a collective's list.
fn each_split(mesh: MeshId, dims: &[Axes]) -> impl Iterator<Item = (usize, Split<'_>)> + Clone {
    dims.iter()
        .map(move |axes| Split { mesh, axes })
        .enumerate()
        .filter(|(_, split)| !split.axes.is_empty())
}

impl Lowering<'_, '_> {
    /// A reshard that needs no collective of Shardy's.
    pub(super) fn rename(&mut self, operand: Value, result: Value) -> Value {
        let piece = self.piece(operand);
        let ty = self.emit.ty(result);
        if ty.elements() == 0 {
            return self.emit.constant(Literal::from_integers(ty, [0]));
        }
        let mesh = self.sharding(operand).map(|sharding| self.emit.network.grid(sharding.mesh).0);
        let Some(owner) =
            mesh.filter(|mesh| mesh.is_maximal() && self.emit.network.device_count > 1)
        else {
            return piece;
        };
        // XLA's CPU back end has no collective broadcast.
        let combiner = if Combiner::SUM.identity(ty.element).is_some() {
            Combiner::SUM
        } else {
            Combiner(BinaryOp::Minimum)
        };
        let device = self.emit.device();
        let owner = self.emit.scalar(ElementType::U32, owner.device_ids[0] as i128);
        let owns = self.emit.compare(Comparison::Eq, device, owner);
        let nothing = self.emit.identity(combiner, ty.element);
        let share = self.emit.select(owns, piece, nothing);
        self.emit.all_reduce(share, None, combiner)
    }

    pub(super) fn relayout(
        &mut self,
        collective: &SdyCollective,
        operand: Value,
        result: Value,
    ) -> Value {
        let mut piece = self.piece(operand);
        let ty = self.emit.ty(result);
        let from = self.sharding(operand).filter(|from| {
            !from.unreduced.is_empty() || from.dims.iter().any(|dim| !dim.axes.is_empty())
        });
        let to = self.sharding(result).expect("a collective has a sharding");
        let mesh = from.unwrap_or(to).mesh;
        // The last shard may be short: padding is added before a split, and cut off after a join.
        let room = |this: &mut Self, piece: Value, dim: usize, split: Split| {
            let missing = ty.shape[dim] * split.count() - this.emit.ty(piece).shape[dim];
            this.emit.pad(piece, dim, [0, missing], 0, None)
        };
        match collective {
            SdyCollective::AllSlice(dims) => {
                for (dim, split) in each_split(mesh, dims) {
                    piece = self.emit.shifted(
                        piece,
                        dim,
                        split,
                        &split.multiples(ty.shape[dim]),
                        ty.shape[dim],
                        None,
                    );
                }
            }
            SdyCollective::AllGather(dims) => piece = self.gather(piece, mesh, dims),
            SdyCollective::AllToAll(moves) => {
                for each in moves {
                    let split = Split { mesh, axes: &each.axes };
                    piece = room(self, piece, each.to, split);
                    piece = self.emit.all_to_all(piece, each.to, each.from, split);
                }
            }
            SdyCollective::AllReduce(reduction, axes) => {
                piece = self.emit.all_reduce(piece, Some(Split { mesh, axes }), (*reduction).into())
            }
            SdyCollective::ReduceScatter(reduction, dims) => {
                for (dim, split) in each_split(mesh, dims) {
                    piece = room(self, piece, dim, split);
                    piece = self.emit.reduce_scatter(piece, dim, split, (*reduction).into());
                }
            }
            SdyCollective::ShardedToUnreduced(dims) => {
                let nothing = self.emit.identity(to.reduction.into(), ty.element);
                for (dim, split) in each_split(mesh, dims) {
                    let offsets: Vec<_> = split
                        .multiples(self.emit.ty(piece).shape[dim])
                        .iter()
                        .map(|first| -first)
                        .collect();
                    piece = self.emit.shifted(
                        piece,
                        dim,
                        split,
                        &offsets,
                        ty.shape[dim],
                        Some(nothing),
                    );
                }
            }
            SdyCollective::ReplicatedToUnreduced(axes) if to.reduction == Reduction::Sum => {
                let nothing = self.emit.identity(Combiner::SUM, ty.element);
                piece = self.emit.only_on_first(Split { mesh, axes }, piece, nothing);
            }
            SdyCollective::Permute => piece = self.permute(piece, from.unwrap_or(to), to),
            // The greatest or least of equal values is that value.
            _ => {}
        }
        ty.shape
            .iter()
            .enumerate()
            .fold(piece, |piece, (dim, &length)| self.emit.slice(piece, dim, 0, length))
    }

    /// Several dimensions are gathered at once along a new one, and then put in their places.
    fn gather(&mut self, piece: Value, mesh: MeshId, dims: &[Axes]) -> Value {
        let splits: Vec<_> = each_split(mesh, dims).collect();
        if let [(dim, split)] = splits[..] {
            return self.emit.all_gather(piece, dim, split);
        }
        let TensorType { shape, element } = self.emit.ty(piece);
        let all = axes::joined(dims.iter().flatten().copied());
        let row = self.emit.reshape(piece, &[&[1], &shape[..]].concat());
        let rows = self.emit.all_gather(row, 0, Split { mesh, axes: &all });
        let blocked: Dims =
            splits.iter().map(|(_, split)| split.count()).chain(shape.iter().copied()).collect();
        let blocks = self.emit.reshape(rows, &blocked);
        let with_shards = |dim: usize| {
            splits.iter().position(|&(own, _)| own == dim).into_iter().chain([splits.len() + dim])
        };
        let permutation: Dims = (0..shape.len()).flat_map(with_shards).collect();
        let ty =
            TensorType { shape: permutation.iter().map(|&dim| blocked[dim]).collect(), element };
        let ordered = self.emit.op(OpKind::Transpose { permutation }, &[blocks], ty);
        self.emit.reshape(
            ordered,
            &shape
                .iter()
                .zip(dims)
                .map(|(length, axes)| length * axes::count(axes))
                .collect::<Dims>(),
        )
    }

    /// Each device gets its piece from one that holds it: itself, if it does.
    fn permute(&mut self, piece: Value, from: &Sharding, to: &Sharding) -> Value {
        let named = |sharding: &Sharding| {
            sharding
                .dims
                .iter()
                .flat_map(|dim| &dim.axes)
                .chain(&sharding.unreduced)
                .copied()
                .collect::<Axes>()
        };
        let grid = self.emit.network.grid(from.mesh);
        let involved = [&named(from)[..], &named(to)].concat();
        // Along the other axes nothing may move: they could be manual.
        let others = (0..grid.0.axes.len()).filter(|&axis| {
            from.mesh == to.mesh && involved.iter().all(|part| part.axis as usize != axis)
        });
        let others: Axes = others.map(|axis| grid.0.axis(axis)).collect();
        let [held, wanted] = [from, to].map(|sharding| {
            self.emit.network.grid(sharding.mesh).shards(&[&named(sharding)[..], &others].concat())
        });
        let mut holders = FxHashMap::<usize, Vec<usize>>::default();
        (0..held.len())
            .rev()
            .filter(|&device| held[device] != wanted[device])
            .for_each(|device| holders.entry(held[device]).or_default().push(device));
        if holders.is_empty() {
            return piece;
        }
        let mut source = |device: usize| {
            holders
                .get_mut(&wanted[device])
                .filter(|_| held[device] != wanted[device])
                .and_then(Vec::pop)
                .unwrap_or(device)
        };
        let pairs = (0..held.len()).map(|device| (source(device), device)).collect();
        let along = named(from);
        self.emit.permute(piece, pairs, Some(Split { mesh: from.mesh, axes: &along }))
    }
}
