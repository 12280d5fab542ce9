//! Values that lose digits or range on their way.

use shardcheck_ir::ElementType::{self, *};
use shardcheck_ir::ops::{DotAlgorithm, Precision, PrecisionType};
use shardcheck_ir::{Builder, Op, OpKind, TensorType, Value, Values};

use super::editor::{Editor, combiner, only};

fn narrower(element: ElementType) -> &'static [ElementType] {
    match element {
        F64 => &[F32, BF16],
        F32 => &[BF16, F16],
        BF16 => &[F16, F8E5M2],
        F16 => &[BF16, F8E4M3FN],
        I64 => &[I32, I16],
        I32 => &[I16, I8, U16],
        I16 => &[I8],
        U64 => &[U32],
        U32 => &[U16, U8],
        U16 => &[U8],
        _ => &[],
    }
}

fn any_narrower(b: &mut Editor, element: ElementType) -> Option<ElementType> {
    b.dice.any(narrower(element).iter().copied())
}

fn through(b: &mut Editor, value: Value, other: ElementType) -> Value {
    let own = b.ty(value).element;
    let sent = b.convert(value, other);
    b.convert(sent, own)
}

pub(super) fn narrow_float(b: &mut Editor, op: &Op) -> Option<Values> {
    b.after(op, ElementType::is_float, |b, value| {
        let other = any_narrower(b, b.ty(value).element)?;
        if b.dice.chance(70) {
            return Some(through(b, value, other));
        }
        let format = other.float_format()?;
        let (exponent_bits, mantissa_bits) = (format.exponent_bits(), format.mantissa_bits());
        Some(b.like(OpKind::ReducePrecision { exponent_bits, mantissa_bits }, &[value]))
    })
}

pub(super) fn narrow_integer(b: &mut Editor, op: &Op) -> Option<Values> {
    b.after(op, ElementType::is_integer, |b, value| {
        any_narrower(b, b.ty(value).element).map(|other| through(b, value, other))
    })
}

pub(super) fn integer_as_float(b: &mut Editor, op: &Op) -> Option<Values> {
    b.after(op, ElementType::is_integer, |b, value| {
        let other = b.dice.pick(&[BF16, F16, F32]);
        Some(through(b, value, other))
    })
}

/// Runs `op`, whose region if it has one is a simple reducer, in a narrower type.
fn narrowed(b: &mut Editor, op: &Op) -> Option<Values> {
    let ty = b.result(op)?;
    let element = any_narrower(b, ty.element).filter(|_| !b.is_in_scalar_region(op))?;
    let mut operands = op.operands.clone();
    for operand in &mut operands {
        if b.tensor(*operand)?.element == ty.element {
            *operand = b.convert(*operand, element);
        }
    }
    let regions = Vec::from_iter(combiner(op).map(|it| b.reducer(&[it], &[element])));
    let narrow = TensorType { element, ..ty.clone() };
    let value = b.op_with(op.kind.clone(), &operands, regions, [narrow])[0];
    only(b.convert(value, ty.element))
}

pub(super) fn narrow_op(b: &mut Editor, op: &Op) -> Option<Values> {
    use OpKind::{Binary, Convolution, Dot, Iota, Unary};
    matches!(op.kind, Unary(_) | Binary(_) | Dot(_) | Convolution(_) | Iota { .. })
        .then(|| narrowed(b, op))?
}

pub(super) fn narrow_sum(b: &mut Editor, op: &Op) -> Option<Values> {
    combiner(op).filter(|_| op.regions.len() == 1).and_then(|_| narrowed(b, op))
}

pub(super) fn lower_dot(b: &mut Editor, op: &Op) -> Option<Values> {
    let element = b.tensor(*op.operands.first()?)?.element;
    matches!(element, F32 | F64).then_some(())?;
    b.changed(op, |b, op| {
        let usual = [Precision::Default; 2];
        match &mut op.kind {
            OpKind::Convolution(convolution) => convolution.precision_config = usual,
            OpKind::Dot(dot) if dot.precision_config != usual => dot.precision_config = usual,
            OpKind::Dot(dot) => {
                dot.short_form = false;
                dot.algorithm = Some(DotAlgorithm {
                    precision_types: [PrecisionType::Element(b.dice.pick(&[BF16, F16])); 2],
                    accumulation_type: PrecisionType::Element(F32),
                    component_counts: [1; 2],
                    num_primitive_operations: 1,
                    allow_imprecise_accumulation: false,
                });
            }
            _ => return None,
        }
        Some(())
    })
}
