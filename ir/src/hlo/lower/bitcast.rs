//! `bitcast`, which reads the same memory under another shape and layout.

use super::reading::Reading;
use super::{Lowered, Lowering, unmodelled};
use crate::hlo::shape::Leaf;
use crate::{Builder, Dims, OpKind, TensorType, Value, Values};

impl Lowering<'_, '_> {
    /// Elements that are in the order of memory, as a tensor with the shape and layout of `leaf`.
    pub(super) fn read_as(&mut self, memory: Value, leaf: &Leaf) -> Value {
        let order = leaf.major_to_minor();
        let lengths: Dims = order.iter().map(|&dim| leaf.ty.shape()[dim]).collect();
        let mut back: Dims = (0..order.len()).collect();
        back.sort_by_key(|&at| order[at]);
        let laid_out = self.reshape(memory, &lengths);
        self.transpose(laid_out, &back)
    }

    pub(super) fn bitcast(&mut self, reading: &Reading) -> Lowered {
        let (operand, from) = reading.array(0)?;
        let to = reading.result()?;
        let source = reading.operand_shapes[0].leaves()[0];
        let target = reading.result_leaf()?;
        let [from_bits, to_bits] = [from, to].map(|ty| ty.element.bits() as usize);
        // Tiles reorder the last dimensions, so only those before them can be regrouped.
        let tiled = |leaf: &Leaf| {
            let lengths = leaf.minor_to_major.iter().map(|&dim| leaf.ty.shape()[dim]);
            let count = leaf.tiles.split(')').next().map_or(0, |first| first.split(',').count());
            (!leaf.tiles.is_empty())
                .then(|| (leaf.tiles.to_owned(), Dims::from_iter(lengths.take(count))))
        };
        if tiled(source) != tiled(target) && from.elements() > 1 {
            return unmodelled("layouts with different tiles");
        }
        let reinterprets = from.element != to.element;
        // A collective sends narrow integers as the bytes that they are packed into.
        let is_plain = |ty: &TensorType| ty.element.bits() >= 8 || ty.element.is_integer();
        if from.elements() * from_bits != to.elements() * to_bits
            || reinterprets && from_bits != to_bits && !(is_plain(from) && is_plain(to))
            || reinterprets && (from.element.is_complex() || to.element.is_complex())
        {
            return unmodelled("an operand whose bits are packed in another way");
        }
        let mut memory = self.transpose(operand, &source.major_to_minor());
        if reinterprets {
            let mut shape = self.ty(memory).shape;
            if from_bits < to_bits {
                shape = [to.elements()][..].into();
                memory = self.reshape(memory, &[to.elements(), to_bits / from_bits]);
            } else if from_bits > to_bits {
                shape.push(from_bits / to_bits);
            }
            memory = self.op(OpKind::BitcastConvert, &[memory], TensorType { shape, ..*to });
        }
        Ok(Values::from_elem(self.read_as(memory, target), 1))
    }
}
