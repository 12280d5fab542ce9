//! Complex numbers, as pairs of reals.

use std::cmp::Ordering;

use num_complex::Complex64;
use shardcheck_ir::ops::{BinaryOp, UnaryOp};

use super::Reals;
use super::reals::float;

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

/// Smith's division, which squares nothing and so does not overflow early.
fn divide(a: Complex64, b: Complex64) -> Complex64 {
    if b.re == 0.0 && b.im == 0.0 {
        return a / b.re;
    }
    if b.re.abs() >= b.im.abs() {
        let ratio = b.im / b.re;
        Complex64::new(a.re + a.im * ratio, a.im - a.re * ratio) / (b.re + b.im * ratio)
    } else {
        let ratio = b.re / b.im;
        Complex64::new(a.re * ratio + a.im, a.im * ratio - a.re) / (b.re * ratio + b.im)
    }
}

fn tanh(z: Complex64) -> Complex64 {
    // Further out the hyperbolic functions overflow, and their ratio is 1 to the last bit.
    if z.re.abs() > 300.0 {
        return Complex64::new(z.re.signum(), 0.0);
    }
    let denominator = z.re.sinh().powi(2) + z.im.cos().powi(2);
    Complex64::new(z.re.sinh() * z.re.cosh(), z.im.sin() * z.im.cos()) / denominator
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
        _ => approximation(reals, function(op, value(a))),
    }
}

fn function(op: UnaryOp, z: Complex64) -> Complex64 {
    let one = Complex64::ONE;
    let i = Complex64::I;
    match op {
        UnaryOp::Acos => z.acos(),
        UnaryOp::Acosh => z.acosh(),
        UnaryOp::Asin => z.asin(),
        UnaryOp::Asinh => z.asinh(),
        UnaryOp::Atan => z.atan(),
        UnaryOp::Atanh => z.atanh(),
        UnaryOp::Cbrt => z.cbrt(),
        UnaryOp::Cosh => z.cosh(),
        UnaryOp::Cosine => z.cos(),
        UnaryOp::Exp2 => z.exp2(),
        UnaryOp::Exponential => z.exp(),
        UnaryOp::ExponentialMinusOne => {
            let re = z.re.exp_m1() * z.im.cos() - 2.0 * (z.im / 2.0).sin().powi(2);
            Complex64::new(re, z.exp().im)
        }
        UnaryOp::Log => z.ln(),
        UnaryOp::Log2 => z.log2(),
        UnaryOp::LogPlusOne if z.norm() < 0.5 => {
            Complex64::new((2.0 * z.re + z.norm_sqr()).ln_1p() / 2.0, (z + one).arg())
        }
        UnaryOp::LogPlusOne => (z + 1.0).ln(),
        UnaryOp::Logistic => divide(one, one + (-z).exp()),
        UnaryOp::Rsqrt => divide(one, z.sqrt()),
        UnaryOp::Sign if z == Complex64::ZERO => z,
        UnaryOp::Sign => z / z.norm(),
        UnaryOp::Sine => z.sin(),
        UnaryOp::Sinh => z.sinh(),
        UnaryOp::Sqrt => z.sqrt(),
        UnaryOp::Tan => -i * tanh(i * z),
        UnaryOp::Tanh => tanh(z),
        _ => unreachable!("the verifier refuses {op} on complex numbers"),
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
            let x = value(a);
            let y = value(b);
            let i = Complex64::I;
            let result = match op {
                BinaryOp::Divide => divide(x, y),
                BinaryOp::Power => x.powc(y),
                BinaryOp::Atan2 => -i * divide(y + i * x, (x * x + y * y).sqrt()).ln(),
                BinaryOp::Remainder => x % y,
                _ => unreachable!("the verifier refuses {op} on complex numbers"),
            };
            approximation(reals, result)
        }
    }
}
