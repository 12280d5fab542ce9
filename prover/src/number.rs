//! Ops on constants. `None` wherever a back end is free to give something else.

use std::cmp::Ordering;

use shardcheck_ir::ElementType;
use shardcheck_ir::ops::{BinaryOp, Comparison, UnaryOp};

use crate::affine::Int;

/// The whole numbers that a type holds without a gap.
pub fn exact_range(element: ElementType) -> (Int, Int) {
    let Some(format) = element.part().float_format() else {
        return element.integer_range().unwrap_or((0, 0));
    };
    let greatest = ((1 as Int) << (format.mantissa_bits() + 1)).min(format.max() as Int);
    // One format has neither a sign nor a zero.
    if format.round(-1.0) == -1.0 { (-greatest, greatest) } else { (1, greatest) }
}

pub fn wrap(value: Int, element: ElementType) -> Int {
    let (least, greatest) = exact_range(element);
    (value.wrapping_sub(least) & (greatest - least)) + least
}

pub fn round(value: f64, element: ElementType) -> f64 {
    element.part().float_format().map_or(value, |format| format.round(value))
}

pub fn holds(comparison: Comparison, order: Option<Ordering>) -> bool {
    match comparison {
        Comparison::Eq => order.is_some_and(Ordering::is_eq),
        Comparison::Ne => !order.is_some_and(Ordering::is_eq),
        Comparison::Ge => order.is_some_and(Ordering::is_ge),
        Comparison::Gt => order.is_some_and(Ordering::is_gt),
        Comparison::Le => order.is_some_and(Ordering::is_le),
        Comparison::Lt => order.is_some_and(Ordering::is_lt),
    }
}

pub fn integer_unary(op: UnaryOp, a: Int, element: ElementType) -> Option<Int> {
    let value = match op {
        UnaryOp::Abs => a.abs(),
        UnaryOp::Negate => -a,
        UnaryOp::Not => !a,
        UnaryOp::Sign => a.signum(),
        _ => return None,
    };
    Some(wrap(value, element))
}

pub fn integer_binary(op: BinaryOp, a: Int, b: Int, element: ElementType) -> Option<Int> {
    let bits = Int::from(element.bits());
    let shift = (0..bits).contains(&b).then_some(b as u32);
    let (least, greatest) = exact_range(element);
    let divides = b != 0 && (a, b) != (least, -1);
    let value = match op {
        BinaryOp::Add if element == ElementType::Bool => a | b,
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a.wrapping_mul(b),
        BinaryOp::Divide if divides => a / b,
        BinaryOp::Remainder if divides => a % b,
        BinaryOp::Maximum => a.max(b),
        BinaryOp::Minimum => a.min(b),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::ShiftLeft => a << shift?,
        BinaryOp::ShiftRightLogical => (a & (greatest - least)) >> shift?,
        BinaryOp::ShiftRightArithmetic if element.is_signed() => a >> shift?,
        _ => return None,
    };
    Some(wrap(value, element))
}

pub fn float_unary(op: UnaryOp, a: f64) -> Option<f64> {
    Some(match op {
        UnaryOp::Abs => a.abs(),
        UnaryOp::Ceil => a.ceil(),
        UnaryOp::Exponential => a.exp(),
        UnaryOp::Floor => a.floor(),
        UnaryOp::IsFinite => a.is_finite().into(),
        UnaryOp::Log => a.ln(),
        UnaryOp::Negate => -a,
        UnaryOp::Rsqrt => a.sqrt().recip(),
        UnaryOp::Sqrt => a.sqrt(),
        _ => return None,
    })
}

pub fn float_binary(op: BinaryOp, a: f64, b: f64) -> Option<f64> {
    Some(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide => a / b,
        BinaryOp::Maximum | BinaryOp::Minimum if a.is_nan() || b.is_nan() => f64::NAN,
        BinaryOp::Maximum => a.max(b),
        BinaryOp::Minimum => a.min(b),
        BinaryOp::Power => a.powf(b),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use ElementType::*;

    use super::*;

    #[test]
    fn integers_wrap_in_their_own_width() {
        assert_eq!(integer_binary(BinaryOp::Add, 127, 1, I8), Some(-128));
        assert_eq!(integer_binary(BinaryOp::Subtract, 0, 1, U64), Some(u64::MAX.into()));
        assert_eq!(
            integer_binary(BinaryOp::Multiply, u64::MAX.into(), u64::MAX.into(), U64),
            Some(1)
        );
        assert_eq!(integer_binary(BinaryOp::ShiftRightLogical, -1, 4, I8), Some(15));
        assert_eq!(integer_unary(UnaryOp::Not, 1, Bool), Some(0));
        assert_eq!(integer_binary(BinaryOp::Divide, -128, -1, I8), None);
        assert_eq!(integer_binary(BinaryOp::Remainder, 1, 0, I8), None);
    }

    #[test]
    fn floats_count_exactly_only_so_far() {
        assert_eq!(exact_range(BF16), (-256, 256));
        assert_eq!(exact_range(F4E2M1FN), (-4, 4));
    }
}
