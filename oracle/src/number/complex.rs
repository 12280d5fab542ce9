//! Complex numbers, as pairs of reals.

use std::cmp::Ordering;

use num_complex::Complex64;
use shardcheck_ir::ops::{BinaryOp, UnaryOp};

use super::reals::float;
use super::{Reals, VERIFIED, functions};

type Pair = (u64, u64);

fn value((re, im): Pair) -> Complex64 {
    Complex64::new(float(re), float(im))
}

fn approximation(reals: Reals, z: Complex64) -> Pair {
    let part = |x: f64| reals.result(x, z.norm(), || false);
    (part(z.re), part(z.im))
}

fn hash(reals: Reals, name: u64, arguments: &[u64]) -> Pair {
    (reals.hash(name << 8, arguments), reals.hash((name << 8) + 1, arguments))
}

pub(super) fn unary(reals: Reals, op: UnaryOp, a: Pair) -> Pair {
    match op {
        UnaryOp::Negate => (reals.negate(a.0), reals.negate(a.1)),
        UnaryOp::Conj => (a.0, reals.negate(a.1)),
        UnaryOp::Real => (a.0, 0),
        UnaryOp::Imag => (a.1, 0),
        UnaryOp::Abs if reals.is_field() => (hash(reals, op as u64, &[a.0, a.1]).0, 0),
        UnaryOp::Abs => (reals.approximation(value(a).norm()), 0),
        _ if reals.is_field() => hash(reals, op as u64, &[a.0, a.1]),
        _ => approximation(reals, functions::unary(op).complex.expect(VERIFIED)(value(a))),
    }
}

/// By real part, then by imaginary part.
pub(super) fn compare(reals: Reals, a: Pair, b: Pair) -> Option<Ordering> {
    match reals.compare(a.0, b.0)? {
        Ordering::Equal => reals.compare(a.1, b.1),
        order => Some(order),
    }
}

fn multiply(reals: Reals, a: Pair, b: Pair) -> Pair {
    (
        reals.subtract(reals.multiply(a.0, b.0), reals.multiply(a.1, b.1)),
        reals.add(reals.multiply(a.0, b.1), reals.multiply(a.1, b.0)),
    )
}

pub(super) fn binary(reals: Reals, op: BinaryOp, a: Pair, b: Pair) -> Pair {
    match op {
        BinaryOp::Add => (reals.add(a.0, b.0), reals.add(a.1, b.1)),
        BinaryOp::Subtract => (reals.subtract(a.0, b.0), reals.subtract(a.1, b.1)),
        BinaryOp::Multiply => multiply(reals, a, b),
        BinaryOp::Maximum | BinaryOp::Minimum => {
            let side = if op == BinaryOp::Maximum { Ordering::Greater } else { Ordering::Less };
            let a_is_nan = compare(reals, a, a).is_none();
            if compare(reals, a, b).map_or(a_is_nan, |order| order == side) { a } else { b }
        }
        BinaryOp::Divide if reals.is_field() => {
            let conjugate = (b.0, reals.negate(b.1));
            let product = multiply(reals, a, conjugate);
            let norm = multiply(reals, b, conjugate).0;
            (reals.divide(product.0, norm), reals.divide(product.1, norm))
        }
        _ if reals.is_field() => hash(reals, !(op as u64), &[a.0, a.1, b.0, b.1]),
        _ => {
            approximation(reals, functions::binary(op).complex.expect(VERIFIED)(value(a), value(b)))
        }
    }
}
