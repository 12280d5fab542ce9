//! What each element-wise function gives on integers, reals and complex numbers.
//!
//! The two tables have no wildcard, so a new op does not compile until it has its row. A column is
//! empty where the op refuses such numbers, or where `float` and `complex` need no f64 to do it.

use num_complex::Complex64;
use shardcheck_ir::ops::{BinaryOp, UnaryOp};

use super::special;
use super::width::Width;

const ONE: Complex64 = Complex64::ONE;
const I: Complex64 = Complex64::I;

#[derive(Clone, Copy, Default)]
pub(crate) struct Unary {
    /// Its result is wrapped afterwards.
    pub(super) integer: Option<fn(Width, u64) -> u64>,
    pub(super) real: Option<fn(f64) -> f64>,
    pub(super) complex: Option<fn(Complex64) -> Complex64>,
    /// Whether it has no jump and no corner.
    pub(crate) smooth: bool,
}

#[deny(clippy::wildcard_enum_match_arm)]
pub(crate) fn unary(op: UnaryOp) -> Unary {
    use UnaryOp::*;
    let none = Unary::default();
    let integer = |integer| Unary { integer: Some(integer), ..none };
    let step = |real| Unary { real: Some(real), ..none };
    let real = |real| Unary { smooth: true, ..step(real) };
    let analytic = |on_reals, complex| Unary { complex: Some(complex), ..real(on_reals) };
    match op {
        Copy | Square | Real | Imag | Conj => Unary { smooth: true, ..none },
        IsFinite | IsInf | IsNegInf | IsPosInf => none,
        Abs => integer(|width, a| width.value(a).unsigned_abs() as u64),
        Negate => Unary { smooth: true, ..integer(|_, a| a.wrapping_neg()) },
        Sign => Unary {
            complex: Some(|z| if z == Complex64::ZERO { z } else { z / z.norm() }),
            ..integer(|width, a| width.value(a).signum() as u64)
        },
        Not => integer(|_, a| !a),
        Popcnt => integer(|width, a| width.pattern(a).count_ones().into()),
        CountLeadingZeros => {
            integer(|width, a| (width.pattern(a).leading_zeros() + width.bits - 64).into())
        }
        Ceil => step(f64::ceil),
        Floor => step(f64::floor),
        RoundNearestAfz => step(f64::round),
        RoundNearestEven => step(f64::round_ties_even),
        BesselI1e => real(special::bessel_i1e),
        Digamma => real(special::digamma),
        Erf => real(libm::erf),
        ErfInv => real(special::erf_inv),
        Erfc => real(libm::erfc),
        Lgamma => real(libm::lgamma),
        Acos => analytic(f64::acos, Complex64::acos),
        Acosh => analytic(|x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }, Complex64::acosh),
        Asin => analytic(f64::asin, Complex64::asin),
        Asinh => analytic(libm::asinh, Complex64::asinh),
        Atan => analytic(f64::atan, Complex64::atan),
        Atanh => analytic(libm::atanh, Complex64::atanh),
        Cbrt => analytic(f64::cbrt, Complex64::cbrt),
        Cosh => analytic(f64::cosh, Complex64::cosh),
        Cosine => analytic(f64::cos, Complex64::cos),
        Exp2 => analytic(f64::exp2, Complex64::exp2),
        Exponential => analytic(f64::exp, Complex64::exp),
        ExponentialMinusOne => analytic(f64::exp_m1, exp_m1),
        Log => analytic(f64::ln, Complex64::ln),
        Log2 => analytic(f64::log2, Complex64::log2),
        LogPlusOne => analytic(f64::ln_1p, ln_1p),
        Logistic => analytic(|x| 1.0 / (1.0 + (-x).exp()), |z| divide(ONE, ONE + (-z).exp())),
        Rsqrt => analytic(|x| 1.0 / x.sqrt(), |z| divide(ONE, z.sqrt())),
        Sine => analytic(f64::sin, Complex64::sin),
        Sinh => analytic(f64::sinh, Complex64::sinh),
        Sqrt => analytic(f64::sqrt, Complex64::sqrt),
        Tan => analytic(f64::tan, |z| -I * tanh(I * z)),
        Tanh => analytic(f64::tanh, tanh),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Binary {
    pub(super) integer: Option<fn(Width, u64, u64) -> u64>,
    pub(super) real: Option<fn(f64, f64) -> f64>,
    pub(super) complex: Option<fn(Complex64, Complex64) -> Complex64>,
}

// Inlined with a known `op`, an integer function is a few instructions.
#[inline(always)]
#[deny(clippy::wildcard_enum_match_arm)]
pub(super) fn binary(op: BinaryOp) -> Binary {
    use BinaryOp::*;
    let none = Binary { integer: None, real: None, complex: None };
    let integer = |integer| Binary { integer: Some(integer), ..none };
    match op {
        Complex | NextAfter => none,
        Add => integer(|width, a, b| if width.bits == 1 { a | b } else { a.wrapping_add(b) }),
        Subtract => integer(|_, a, b| a.wrapping_sub(b)),
        Multiply => integer(|_, a, b| a.wrapping_mul(b)),
        Maximum => integer(|width, a, b| width.value(a).max(width.value(b)) as u64),
        Minimum => integer(|width, a, b| width.value(a).min(width.value(b)) as u64),
        And => integer(|_, a, b| a & b),
        Or => integer(|_, a, b| a | b),
        Xor => integer(|_, a, b| a ^ b),
        ShiftLeft => integer(|width, a, b| a.checked_shl(shift(width, b)).unwrap_or(0)),
        ShiftRightLogical => {
            integer(|width, a, b| width.pattern(a).checked_shr(shift(width, b)).unwrap_or(0))
        }
        ShiftRightArithmetic => integer(|width, a, b| {
            (Width { signed: true, ..width }.wrap(a) as i64 >> shift(width, b).min(63)) as u64
        }),
        MulHi => integer(|width, a, b| {
            (width.value(a).wrapping_mul(width.value(b)) >> width.bits) as u64
        }),
        Divide => Binary {
            complex: Some(divide),
            ..integer(|width, a, b| width.value(a).checked_div(width.value(b)).unwrap_or(-1) as u64)
        },
        Remainder => Binary {
            integer: Some(|width, a, b| {
                width.value(a).checked_rem(width.value(b)).map_or(a, |it| it as u64)
            }),
            real: Some(|x, y| x % y),
            complex: Some(|x, y| x % y),
        },
        Power => {
            Binary { integer: Some(power), real: Some(f64::powf), complex: Some(Complex64::powc) }
        }
        Atan2 => Binary {
            integer: None,
            real: Some(f64::atan2),
            complex: Some(|x, y| -I * divide(y + I * x, (x * x + y * y).sqrt()).ln()),
        },
        Polygamma => Binary { real: Some(special::polygamma), ..none },
        Zeta => Binary { real: Some(special::zeta), ..none },
    }
}

#[inline]
fn shift(width: Width, amount: u64) -> u32 {
    width.pattern(amount).min(64) as u32
}

fn power(width: Width, base: u64, exponent: u64) -> u64 {
    if width.value(exponent) < 0 && width.value(base).abs() != 1 {
        return 0;
    }
    let exponent = width.value(exponent).unsigned_abs() as u64;
    (0..64 - exponent.leading_zeros()).rev().fold(1u64, |result, bit| {
        result.wrapping_mul(result).wrapping_mul(if exponent >> bit & 1 == 1 { base } else { 1 })
    })
}

fn exp_m1(z: Complex64) -> Complex64 {
    Complex64::new(z.re.exp_m1() * z.im.cos() - 2.0 * (z.im / 2.0).sin().powi(2), z.exp().im)
}

fn ln_1p(z: Complex64) -> Complex64 {
    match z.norm() < 0.5 {
        true => Complex64::new((2.0 * z.re + z.norm_sqr()).ln_1p() / 2.0, (z + ONE).arg()),
        false => (z + 1.0).ln(),
    }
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

#[cfg(test)]
mod tests {
    use shardcheck_ir::ElementType;

    use super::*;
    use crate::number::{Arithmetic, Mode};

    #[test]
    fn every_op_has_a_function_for_each_type_that_it_takes() {
        for &element in ElementType::ALL {
            let domain = Mode::new(Arithmetic::Wide, 0).domain(element);
            let one = domain.integer(1);
            for &op in UnaryOp::ALL.iter().filter(|op| op.result_type(element).is_some()) {
                assert_eq!(domain.unary(op, one).taint, 0);
            }
            for &op in BinaryOp::ALL.iter().filter(|op| op.result_type(element).is_some()) {
                assert_eq!(domain.binary(op, one, one).taint, 0);
            }
        }
    }
}
