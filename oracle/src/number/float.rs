//! Functions of real floats. Each is computed in f64 and rounded once.

use std::cmp::Ordering;

use shardcheck_ir::FloatFormat;
use shardcheck_ir::ops::{BinaryOp, UnaryOp};

use super::reals::float;
use super::{Domain, Reals, VERIFIED, field, functions};

pub(super) fn unary(reals: Reals, op: UnaryOp, a: u64) -> u64 {
    let class = reals.class(a);
    match op {
        UnaryOp::Negate => reals.negate(a),
        UnaryOp::Abs if class.is_sign_negative() => reals.negate(a),
        UnaryOp::Abs | UnaryOp::Real | UnaryOp::Conj => a,
        UnaryOp::Imag => 0,
        UnaryOp::Sign if class == 0.0 || class.is_nan() => a,
        UnaryOp::Sign => reals.number(class.signum()),
        UnaryOp::IsFinite => class.is_finite().into(),
        UnaryOp::IsInf => class.is_infinite().into(),
        UnaryOp::IsPosInf => (class == f64::INFINITY).into(),
        UnaryOp::IsNegInf => (class == f64::NEG_INFINITY).into(),
        UnaryOp::Ceil | UnaryOp::Floor | UnaryOp::RoundNearestAfz | UnaryOp::RoundNearestEven => {
            match reals {
                Reals::Field(_) if field::small_integer(a).is_some() || !class.is_finite() => a,
                Reals::Field(_) => reals.hash(op as u64, &[a]),
                _ => reals.number(function(op, class)),
            }
        }
        // Masks and paddings rely on values such as exp(-inf) and tanh(0).
        _ if reals.is_field() && (a == 0 || !class.is_finite()) => {
            reals.number(function(op, class))
        }
        _ if reals.is_field() => reals.hash(op as u64, &[a]),
        _ => reals.approximation(function(op, class)),
    }
}

fn function(op: UnaryOp, x: f64) -> f64 {
    functions::unary(op).real.expect(VERIFIED)(x)
}

#[inline]
pub(super) fn binary(domain: &Domain, op: BinaryOp, a: u64, b: u64) -> u64 {
    let reals = domain.reals;
    match op {
        BinaryOp::Add => reals.add(a, b),
        BinaryOp::Subtract => reals.subtract(a, b),
        BinaryOp::Multiply => reals.multiply(a, b),
        BinaryOp::Divide => reals.divide(a, b),
        BinaryOp::Maximum => reals.extreme(Ordering::Greater, a, b),
        BinaryOp::Minimum => reals.extreme(Ordering::Less, a, b),
        _ => irrational(domain, op, a, b),
    }
}

fn irrational(domain: &Domain, op: BinaryOp, a: u64, b: u64) -> u64 {
    let reals = domain.reals;
    if reals.is_field() {
        return match field::small_integer(b) {
            Some(exponent) if op == BinaryOp::Power => {
                let base = if exponent < 0 { field::invert(a) } else { a };
                field::power(base, exponent.unsigned_abs())
            }
            _ if a == field::NAN || b == field::NAN => field::NAN,
            _ => reals.hash(!(op as u64), &[a, b]),
        };
    }
    let x = float(a);
    let y = float(b);
    match (op, domain.element.float_format()) {
        (BinaryOp::Remainder, _) => reals.number(x % y),
        (BinaryOp::NextAfter, Some(format)) => reals.number(next_after(format, x, y)),
        _ => reals.approximation(functions::binary(op).real.expect(VERIFIED)(x, y)),
    }
}

fn next_after(format: FloatFormat, from: f64, towards: f64) -> f64 {
    let from = format.round(from);
    let towards = format.round(towards);
    match from.partial_cmp(&towards) {
        None => f64::NAN,
        Some(Ordering::Equal) => towards,
        Some(_) if from == 0.0 => format.decode(1).copysign(towards),
        Some(order) => {
            let outwards = order.is_lt() == (from > 0.0);
            let pattern = format.encode(from.abs());
            format.decode(if outwards { pattern + 1 } else { pattern - 1 }).copysign(from)
        }
    }
}
