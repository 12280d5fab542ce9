//! Integer arithmetic, as the arith and affine dialects define it.

use shardcheck_ir::buffer::{AffineExpr, AffineOperator, IntegerOp, Predicate, Type};

/// An integer, held sign-extended from its type's width.
#[derive(Clone, Copy)]
pub(super) struct Integer {
    pub value: i64,
    pub basis: Basis,
}

/// What an integer's value rests on. That of a result is the greatest of its operands'.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Basis {
    Known,
    /// It comes from an input, which was given a small value.
    Guessed,
    /// The op on this line made it, and the checker cannot say what that gives.
    Undefined(u32),
}

/// The width of an integer type.
pub(super) fn width(ty: &Type) -> Option<u32> {
    match ty {
        Type::Index => Some(64),
        Type::Scalar(element) => element.integer_range().map(|_| element.bits()),
        _ => None,
    }
}

pub(super) fn wrap(value: i64, bits: u32) -> i64 {
    value << (64 - bits) >> (64 - bits)
}

pub(super) fn unsigned(value: i64, bits: u32) -> u64 {
    value.cast_unsigned() << (64 - bits) >> (64 - bits)
}

fn floor_div(a: i64, b: i64) -> Option<i64> {
    Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)))
}

fn ceil_div(a: i64, b: i64) -> Option<i64> {
    Some(floor_div(a, b)? + i64::from(a % b != 0))
}

/// `None` where the result is undefined.
pub(super) fn binary(op: IntegerOp, a: i64, b: i64, bits: u32) -> Option<i64> {
    let ua = unsigned(a, bits);
    let ub = unsigned(b, bits);
    let shift = (ub < bits.into()).then_some(ub);
    Some(match op {
        IntegerOp::Add => a.wrapping_add(b),
        IntegerOp::Sub => a.wrapping_sub(b),
        IntegerOp::Mul => a.wrapping_mul(b),
        IntegerOp::DivS => a.checked_div(b)?,
        IntegerOp::DivU => ua.checked_div(ub)?.cast_signed(),
        IntegerOp::RemS => a.checked_rem(b)?,
        IntegerOp::RemU => ua.checked_rem(ub)?.cast_signed(),
        IntegerOp::CeilDivS => ceil_div(a, b)?,
        IntegerOp::CeilDivU => (ub != 0).then(|| ua.div_ceil(ub))?.cast_signed(),
        IntegerOp::FloorDivS => floor_div(a, b)?,
        IntegerOp::MinS => a.min(b),
        IntegerOp::MinU => ua.min(ub).cast_signed(),
        IntegerOp::MaxS => a.max(b),
        IntegerOp::MaxU => ua.max(ub).cast_signed(),
        IntegerOp::And => a & b,
        IntegerOp::Or => a | b,
        IntegerOp::Xor => a ^ b,
        IntegerOp::Shl => a << shift?,
        IntegerOp::ShrS => a >> shift?,
        IntegerOp::ShrU => (ua >> shift?).cast_signed(),
    })
}

pub(super) fn compare(predicate: Predicate, a: i64, b: i64) -> bool {
    // Sign extension keeps the unsigned order.
    let ua = a.cast_unsigned();
    let ub = b.cast_unsigned();
    match predicate {
        Predicate::Eq => a == b,
        Predicate::Ne => a != b,
        Predicate::Slt => a < b,
        Predicate::Sle => a <= b,
        Predicate::Sgt => a > b,
        Predicate::Sge => a >= b,
        Predicate::Ult => ua < ub,
        Predicate::Ule => ua <= ub,
        Predicate::Ugt => ua > ub,
        Predicate::Uge => ua >= ub,
    }
}

pub(super) fn affine(expression: &AffineExpr, operands: &[i64]) -> Option<i64> {
    let (operator, sides) = match expression {
        AffineExpr::Constant(value) => return Some(*value),
        AffineExpr::Operand(position) => return operands.get(*position).copied(),
        AffineExpr::Binary(operator, sides) => (operator, sides),
    };
    let a = affine(&sides.0, operands)?;
    let b = affine(&sides.1, operands)?;
    match operator {
        AffineOperator::Add => a.checked_add(b),
        AffineOperator::Subtract => a.checked_sub(b),
        AffineOperator::Multiply => a.checked_mul(b),
        AffineOperator::FloorDiv => floor_div(a, b),
        AffineOperator::CeilDiv => ceil_div(a, b),
        AffineOperator::Mod => (b > 0).then(|| a.rem_euclid(b)),
    }
}

/// The digits of `linear` in a mixed base, of which the first is unbounded.
pub(super) fn delinearize(mut linear: i64, basis: &[i64], count: usize) -> Option<Vec<i64>> {
    let mut digits = Vec::new();
    for &base in basis.iter().rev().take(count.checked_sub(1)?) {
        digits.push(linear.checked_rem_euclid(base)?);
        linear = floor_div(linear, base)?;
    }
    digits.push(linear);
    digits.reverse();
    Some(digits)
}
