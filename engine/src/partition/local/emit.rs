//! Writes the ops of one per-device function.

use rustc_hash::FxHashMap;
use shardcheck_ir::ops::{BinaryOp, Comparison, Pad, Slice};
use shardcheck_ir::{
    AxisRef, Dims, ElementType, Function, Literal, MeshId, Op, OpKind, Origin, Region, TensorType,
    Value,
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

impl Emitter<'_, '_> {
    pub(super) fn ty(&self, value: Value) -> TensorType {
        self.function.ty(value).as_tensor().expect("only tensors are split").clone()
    }

    /// The type of `value` with another length along `dim`.
    pub(super) fn resized(&self, value: Value, dim: usize, length: usize) -> TensorType {
        let mut ty = self.ty(value);
        ty.shape[dim] = length;
        ty
    }

    pub(super) fn op(&mut self, kind: OpKind, operands: &[Value], ty: TensorType) -> Value {
        let result = self.function.new_value(ty.into(), None);
        let mut op = Op::new(kind, operands, &[result]);
        op.origin = self.origin;
        self.block.ops.push(op);
        result
    }

    pub(super) fn constant(&mut self, literal: Literal) -> Value {
        self.block.constants.get(&literal).copied().unwrap_or_else(|| {
            let value = self.op(OpKind::Constant(literal.clone()), &[], literal.ty().clone());
            self.block.constants.insert(literal, value);
            value
        })
    }

    pub(super) fn integer(&mut self, element: ElementType, value: i128) -> Value {
        self.constant(Literal::from_integers(TensorType::new(&[], element), [value]))
    }

    /// A scalar for places whose value does not matter. Nothing divides by it or takes it for an error.
    pub(super) fn filler(&mut self, element: ElementType) -> Value {
        self.integer(element, 1)
    }

    pub(super) fn identity(&mut self, combiner: Combiner, element: ElementType) -> Value {
        let literal = combiner
            .identity(element)
            .unwrap_or_else(|| Literal::from_integers(TensorType::new(&[], element), [0]));
        self.constant(literal)
    }

    pub(super) fn broadcast(&mut self, value: Value, shape: &[usize], dims: &[usize]) -> Value {
        let ty = self.ty(value);
        if ty.shape[..] == *shape {
            return value;
        }
        self.op(
            OpKind::BroadcastInDim { broadcast_dimensions: dims.into() },
            &[value],
            TensorType::new(shape, ty.element),
        )
    }

    pub(super) fn reshape(&mut self, value: Value, shape: &[usize]) -> Value {
        let ty = self.ty(value);
        if ty.shape[..] == *shape {
            value
        } else {
            self.op(OpKind::Reshape, &[value], TensorType::new(shape, ty.element))
        }
    }

    pub(super) fn convert(&mut self, value: Value, element: ElementType) -> Value {
        let ty = self.ty(value);
        if ty.element == element {
            value
        } else {
            self.op(OpKind::Convert, &[value], TensorType { element, ..ty })
        }
    }

    /// `rhs` may be a scalar, here and in the next two.
    pub(super) fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        let ty = self.ty(lhs);
        let rhs = self.broadcast(rhs, &ty.shape, &[]);
        self.op(OpKind::Binary(op), &[lhs, rhs], ty)
    }

    pub(super) fn compare(
        &mut self,
        comparison_direction: Comparison,
        lhs: Value,
        rhs: Value,
    ) -> Value {
        let shape = self.ty(lhs).shape;
        let rhs = self.broadcast(rhs, &shape, &[]);
        self.op(
            OpKind::Compare { comparison_direction, compare_type: None },
            &[lhs, rhs],
            TensorType { shape, element: ElementType::Bool },
        )
    }

    pub(super) fn select(&mut self, predicate: Value, lhs: Value, rhs: Value) -> Value {
        let ty = self.ty(lhs);
        let rhs = self.broadcast(rhs, &ty.shape, &[]);
        self.op(OpKind::Select, &[predicate, lhs, rhs], ty)
    }

    pub(super) fn concatenate(&mut self, parts: &[Value], dimension: usize) -> Value {
        let length = parts.iter().map(|&part| self.ty(part).shape[dimension]).sum();
        if let [only] = parts {
            *only
        } else {
            self.op(
                OpKind::Concatenate { dimension },
                parts,
                self.resized(parts[0], dimension, length),
            )
        }
    }

    pub(super) fn slice(&mut self, value: Value, dim: usize, start: usize, length: usize) -> Value {
        let whole = self.ty(value).shape;
        let ty = self.resized(value, dim, length);
        if whole == ty.shape {
            return value;
        }
        let mut slice = Slice {
            start_indices: Dims::from_elem(0, whole.len()),
            strides: Dims::from_elem(1, whole.len()),
            limit_indices: whole,
        };
        (slice.start_indices[dim], slice.limit_indices[dim]) = (start, start + length);
        self.op(OpKind::Slice(Box::new(slice)), &[value], ty)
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
        (0..rank).map(|own| if own == dim { start } else { self.integer(self.index, 0) }).collect()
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
            return self.integer(self.index, by_shard[0].into());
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
        let zero = self.integer(self.index, 0);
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
        let [lhs, rhs, result] =
            [(); 3].map(|()| self.function.new_value(TensorType::new(&[], element).into(), None));
        Region {
            arguments: vec![lhs, rhs],
            ops: vec![Op::new(OpKind::Binary(op), &[lhs, rhs], &[result])],
            returns: vec![result],
        }
    }
}
