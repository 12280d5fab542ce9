//! Writes the ops of one per-device function.

use rustc_hash::FxHashMap;
use shardcheck_ir::ops::{BinaryOp, Comparison, Pad};
use shardcheck_ir::{
    AxisRef, Builder, Dims, ElementType, Function, Literal, MeshId, Op, OpKind, Origin, Region,
    TensorType, Value,
};

use super::network::{Network, Split};
use crate::rewrite::Combiner;

/// The ops of one region, and the helper values that it has so far. None comes from an outer
/// region, since XLA lets a reducer capture nothing.
#[derive(Default)]
pub(super) struct Block {
    pub ops: Vec<Op>,
    constants: FxHashMap<Literal, Value>,
    tables: FxHashMap<(MeshId, Vec<AxisRef>, Vec<i64>), Value>,
    device: Option<Value>,
}

pub(super) struct Emitter<'a, 'm> {
    pub function: Function,
    pub block: Block,
    /// The source of all that is being written.
    pub origin: Origin,
    /// The type of computed indices.
    pub index: ElementType,
    pub network: &'a mut Network<'m>,
}

impl Builder for Emitter<'_, '_> {
    fn function(&self) -> &Function {
        &self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    fn ops(&mut self) -> &mut Vec<Op> {
        &mut self.block.ops
    }

    fn origin(&self) -> Origin {
        self.origin
    }

    fn constant(&mut self, literal: Literal) -> Value {
        self.block.constants.get(&literal).copied().unwrap_or_else(|| {
            let value = self.op(OpKind::Constant(literal.clone()), &[], literal.ty().clone());
            self.block.constants.insert(literal, value);
            value
        })
    }
}

impl Emitter<'_, '_> {
    /// A scalar for places whose value does not matter. Nothing divides by it or takes it for an error.
    pub(super) fn filler(&mut self, element: ElementType) -> Value {
        self.scalar(element, 1)
    }

    pub(super) fn identity(&mut self, combiner: Combiner, element: ElementType) -> Value {
        let literal = combiner
            .identity(element)
            .unwrap_or_else(|| Literal::from_integers(TensorType::new(&[], element), [0]));
        self.constant(literal)
    }

    /// `edges` are the low and the high padding. Without `fill`, the new elements' values do not matter.
    pub(super) fn pad(
        &mut self,
        value: Value,
        dim: usize,
        edges: [usize; 2],
        interior: usize,
        fill: Option<Value>,
    ) -> Value {
        let ty = self.ty(value);
        let length = ty.shape[dim] + (ty.shape[dim] - 1) * interior + edges[0] + edges[1];
        if length == ty.shape[dim] {
            return value;
        }
        let mut pad = Pad {
            edge_padding_low: vec![0; ty.rank()],
            edge_padding_high: vec![0; ty.rank()],
            interior_padding: Dims::from_elem(0, ty.rank()),
        };
        (pad.edge_padding_low[dim], pad.edge_padding_high[dim], pad.interior_padding[dim]) =
            (edges[0] as i64, edges[1] as i64, interior);
        let fill = fill.unwrap_or_else(|| self.filler(ty.element));
        self.op(OpKind::Pad(Box::new(pad)), &[value, fill], self.resized(value, dim, length))
    }

    /// Start indices that are 0 but along `dim`.
    pub(super) fn starts(&mut self, rank: usize, dim: usize, start: Value) -> Vec<Value> {
        (0..rank).map(|own| if own == dim { start } else { self.scalar(self.index, 0) }).collect()
    }

    pub(super) fn device(&mut self) -> Value {
        self.block.device.unwrap_or_else(|| {
            let device = self.op(OpKind::PartitionId, &[], TensorType::new(&[], ElementType::U32));
            *self.block.device.insert(device)
        })
    }

    /// This device's entry of a list that has one for each shard.
    pub(super) fn look_up(&mut self, split: Split, by_shard: Vec<i64>) -> Value {
        if by_shard.iter().all(|&entry| entry == by_shard[0]) {
            return self.scalar(self.index, by_shard[0].into());
        }
        let key = (split.mesh, split.axes.to_vec(), by_shard);
        self.block.tables.get(&key).copied().unwrap_or_else(|| {
            let shards = self.network.grid(split.mesh).shards(split.axes);
            let table = Literal::from_integers(
                TensorType::new(&[shards.len()], self.index),
                shards.iter().map(|&shard| key.2[shard].into()),
            );
            let operands = [self.constant(table), self.device()];
            let entry = self.op(OpKind::DynamicSlice, &operands, TensorType::new(&[1], self.index));
            let entry = self.reshape(entry, &[]);
            self.block.tables.insert(key, entry);
            entry
        })
    }

    /// `value` on the first shard, and `rest` on the others.
    pub(super) fn only_on_first(&mut self, split: Split, value: Value, rest: Value) -> Value {
        let shard = self.look_up(split, split.multiples(1));
        let zero = self.scalar(self.index, 0);
        let is_first = self.compare(Comparison::Eq, shard, zero);
        self.select(is_first, value, rest)
    }

    /// `length` elements along `dim`, from each shard's own offset, which may lie outside `value`.
    pub(super) fn shifted(
        &mut self,
        value: Value,
        dim: usize,
        split: Split,
        offsets: &[i64],
        length: usize,
        fill: Option<Value>,
    ) -> Value {
        let held = self.ty(value).shape[dim] as i64;
        let offsets: Vec<_> =
            offsets.iter().map(|&offset| offset.clamp(-(length as i64), held)).collect();
        let (least, greatest) =
            offsets.iter().fold((i64::MAX, i64::MIN), |(least, greatest), &offset| {
                (least.min(offset), greatest.max(offset))
            });
        let low = (-least).max(0);
        let padded = self.pad(
            value,
            dim,
            [low as usize, (greatest + length as i64 - held).max(0) as usize],
            0,
            fill,
        );
        if least == greatest {
            return self.slice(padded, dim, (least + low) as usize, length);
        }
        let start = self.look_up(split, offsets.iter().map(|offset| offset + low).collect());
        let ty = self.resized(value, dim, length);
        let operands = [vec![padded], self.starts(ty.rank(), dim, start)].concat();
        self.op(OpKind::DynamicSlice, &operands, ty)
    }

    /// `value` within each shard's own range along `dim`, and `outside` elsewhere.
    pub(super) fn within(
        &mut self,
        value: Value,
        dim: usize,
        split: Split,
        ranges: &[(i64, i64)],
        outside: Value,
    ) -> Value {
        let shape = self.ty(value).shape;
        let length = shape[dim] as i64;
        let (lows, highs): (Vec<_>, Vec<_>) =
            ranges.iter().map(|&(low, high)| (low.clamp(0, length), high.clamp(0, length))).unzip();
        let bounds = [(Comparison::Ge, lows, 0), (Comparison::Lt, highs, length)];
        let mut places = None;
        let mut inside = None;
        for (comparison, by_shard, _) in bounds
            .into_iter()
            .filter(|(_, by_shard, loose)| by_shard.iter().any(|bound| bound != loose))
        {
            let iota = TensorType::new(&[shape[dim]], self.index);
            let places = *places
                .get_or_insert_with(|| self.op(OpKind::Iota { iota_dimension: 0 }, &[], iota));
            let bound = self.look_up(split, by_shard);
            let holds = self.compare(comparison, places, bound);
            inside =
                Some(inside.map_or(holds, |earlier| self.binary(BinaryOp::And, earlier, holds)));
        }
        let Some(inside) = inside else { return value };
        let inside = self.broadcast(inside, &shape, &[dim]);
        self.select(inside, value, outside)
    }

    /// A piece of a dimension of `size` elements, with `fill` in place of its padding.
    pub(super) fn mask_padding(
        &mut self,
        value: Value,
        dim: usize,
        split: Split,
        size: usize,
        fill: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        if size.is_multiple_of(split.count()) {
            return value;
        }
        let ranges: Vec<_> = split
            .multiples(size.div_ceil(split.count()))
            .iter()
            .map(|start| (0, size as i64 - start))
            .collect();
        let fill = fill(self);
        self.within(value, dim, split, &ranges, fill)
    }

    /// A region that applies `combiner` to two scalars.
    pub(super) fn combining(&mut self, combiner: Combiner, element: ElementType) -> Region {
        // XLA's collectives know booleans only as `or` and `and`.
        let op = match combiner.0 {
            BinaryOp::Add | BinaryOp::Maximum if element == ElementType::Bool => BinaryOp::Or,
            BinaryOp::Multiply | BinaryOp::Minimum if element == ElementType::Bool => BinaryOp::And,
            other => other,
        };
        self.reducer(&[op], &[element])
    }
}
