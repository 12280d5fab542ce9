//! Flaws that show only at one place, or on few inputs.

use shardcheck_ir::ops::{BinaryOp, Comparison};
use shardcheck_ir::{Builder, ElementType, Op, OpKind, TensorType, Values};

use super::editor::Editor;

/// One element, on one device, becomes zero.
pub(super) fn lose_element(b: &mut Editor, op: &Op) -> Option<Values> {
    b.after(
        op,
        |_| true,
        |b, value| {
            let ty = b.ty(value);
            let flat = TensorType::new(&[ty.elements()], ElementType::U32);
            let places = b.op(OpKind::Iota { iota_dimension: 0 }, &[], flat);
            let device = b.op(OpKind::PartitionId, &[], TensorType::new(&[], ElementType::U32));
            let [at_place, on_device] =
                [(places, ty.elements()), (device, b.device_count())].map(|(all, count)| {
                    let chosen = b.dice.range(0..=count - 1);
                    let chosen = b.scalar(ElementType::U32, chosen as i128);
                    b.compare(Comparison::Ne, all, chosen)
                });
            let stays = b.binary(BinaryOp::Or, at_place, on_device);
            let stays = b.reshape(stays, &ty.shape);
            let zero = b.scalar(ty.element, 0);
            Some(b.select(stays, value, zero))
        },
    )
}

pub(super) fn saturate(b: &mut Editor, op: &Op) -> Option<Values> {
    let fits = |it: ElementType| it.bits() >= 16 && (it.is_float() || it.is_signed());
    b.after(op, fits, |b, value| {
        let (combiner, sign) = b.dice.pick(&[(BinaryOp::Minimum, 1), (BinaryOp::Maximum, -1)]);
        let bound = sign * b.dice.pick(&[50, 1000, 30_000]);
        let bound = b.scalar(b.ty(value).element, bound);
        Some(b.binary(combiner, value, bound))
    })
}

pub(super) fn lose_nan(b: &mut Editor, op: &Op) -> Option<Values> {
    b.after(op, ElementType::is_float, |b, value| {
        let is_number = b.compare(Comparison::Eq, value, value);
        let zero = b.float(b.ty(value).element, 0.0);
        Some(b.select(is_number, value, zero))
    })
}

pub(super) fn miss_one_value(b: &mut Editor, op: &Op) -> Option<Values> {
    b.after(op, ElementType::is_integer, |b, value| {
        let rare = b.dice.pick(&[7, -1, 37, -100, 1000]);
        let rare = b.scalar(b.ty(value).element, rare);
        let is_usual = b.compare(Comparison::Ne, value, rare);
        let wrong = b.one_off(value);
        Some(b.select(is_usual, value, wrong))
    })
}
