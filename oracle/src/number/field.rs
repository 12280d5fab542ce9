//! The exact arithmetic: a prime field, with infinities and NaN as tags.

/// A safe prime, so every element but ±1 has order at least `(P - 1) / 2`, and no small power
/// of two is 1. It is 3 modulo 4, so pairs form a field too and can stand for complex numbers.
pub(crate) const P: u64 = (1 << 62) - FOLD;
const FOLD: u64 = 10565;

pub(crate) const INFINITY: u64 = P;
pub(crate) const NEGATIVE_INFINITY: u64 = P + 1;
pub(crate) const NAN: u64 = P + 2;

pub(crate) fn is_finite(a: u64) -> bool {
    a < P
}

/// `x` modulo `P`, from `2^62 = FOLD`.
#[inline]
pub(crate) fn reduce(x: u128) -> u64 {
    let fold = |x: u128| (x & ((1 << 62) - 1)) + (x >> 62) * u128::from(FOLD);
    let folded = fold(fold(x)) as u64;
    if folded >= P { folded - P } else { folded }
}

pub(crate) fn from_integer(value: i128) -> u64 {
    let magnitude = reduce(value.unsigned_abs());
    if value < 0 { negate(magnitude) } else { magnitude }
}

/// The rational number that `value` is exactly.
pub(crate) fn from_float(value: f64) -> u64 {
    if !value.is_finite() || value == 0.0 {
        return from_sign(value);
    }
    let biased = (value.to_bits() >> 52) & 0x7ff;
    let fraction = value.to_bits() & ((1 << 52) - 1);
    let significand = if biased == 0 { fraction } else { fraction | 1 << 52 };
    let zeros = significand.trailing_zeros();
    let exponent = biased.max(1) as i64 - 1075 + i64::from(zeros);
    let base = if exponent < 0 { P.div_ceil(2) } else { 2 };
    let magnitude = multiply(significand >> zeros, power(base, exponent.unsigned_abs()));
    if value < 0.0 { negate(magnitude) } else { magnitude }
}

/// The representative of a finite element that is nearest to zero.
pub(crate) fn signed(a: u64) -> i64 {
    if a > P / 2 { a as i64 - P as i64 } else { a as i64 }
}

/// The element's value if it is an integer too small to be met by chance.
pub(crate) fn small_integer(a: u64) -> Option<i64> {
    (is_finite(a) && signed(a).unsigned_abs() <= 1 << 32).then(|| signed(a))
}

/// A key that orders the signed representatives between the infinities. NaN is last.
pub(crate) fn rank(a: u64) -> i64 {
    match a {
        NAN => i64::MAX,
        INFINITY => i64::MAX - 1,
        NEGATIVE_INFINITY => i64::MIN,
        _ => signed(a),
    }
}

/// A float of the same sign and class. An operation that meets a tag is done on these.
pub(crate) fn sign(a: u64) -> f64 {
    match a {
        NAN => f64::NAN,
        INFINITY => f64::INFINITY,
        NEGATIVE_INFINITY => f64::NEG_INFINITY,
        _ => signed(a).signum() as f64,
    }
}

/// The element for a zero, an infinity or NaN.
fn from_sign(value: f64) -> u64 {
    match value {
        0.0 => 0,
        f64::INFINITY => INFINITY,
        f64::NEG_INFINITY => NEGATIVE_INFINITY,
        _ => NAN,
    }
}

#[inline]
pub(crate) fn negate(a: u64) -> u64 {
    match a {
        1..P => P - a,
        _ => from_sign(-sign(a)),
    }
}

#[inline]
pub(crate) fn add(a: u64, b: u64) -> u64 {
    if !is_finite(a.max(b)) {
        return from_sign(sign(a) + sign(b));
    }
    if a + b >= P { a + b - P } else { a + b }
}

#[inline]
pub(crate) fn multiply(a: u64, b: u64) -> u64 {
    if !is_finite(a.max(b)) {
        return from_sign(sign(a) * sign(b));
    }
    reduce(u128::from(a) * u128::from(b))
}

pub(crate) fn power(mut base: u64, mut exponent: u64) -> u64 {
    let mut result = 1;
    while exponent > 0 {
        if exponent & 1 == 1 {
            result = multiply(result, base);
        }
        base = multiply(base, base);
        exponent >>= 1;
    }
    result
}

pub(crate) fn invert(a: u64) -> u64 {
    match a {
        1..P => power(a, P - 2),
        _ => from_sign(sign(a).recip()),
    }
}

/// Every inverse, for the price of one inversion and three products each.
pub(crate) fn invert_all(elements: &[u64]) -> Vec<u64> {
    let is_unit = |a: u64| (1..P).contains(&a);
    let mut product = 1;
    let mut inverses = Vec::with_capacity(elements.len());
    for &a in elements {
        inverses.push(product);
        if is_unit(a) {
            product = multiply(product, a);
        }
    }
    let mut rest = invert(product);
    for (inverse, &a) in inverses.iter_mut().zip(elements).rev() {
        if is_unit(a) {
            *inverse = multiply(*inverse, rest);
            rest = multiply(rest, a);
        } else {
            *inverse = invert(a);
        }
    }
    inverses
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn reduction_is_the_remainder() {
        let mut random = Random::new(1);
        for _ in 0..10_000 {
            let x = u128::from(random.bits()) << 64 | u128::from(random.bits());
            assert_eq!(u128::from(reduce(x)), x % u128::from(P));
        }
        assert_eq!(u128::from(reduce(u128::MAX)), u128::MAX % u128::from(P));
    }

    #[test]
    fn no_two_powers_of_two_in_a_float_collide() {
        assert_eq!(power(2, P - 1), 1);
        assert!((1..5000).all(|exponent| power(2, exponent) != 1));
    }

    #[test]
    fn floats_are_their_rational_values() {
        assert_eq!(multiply(from_float(-0.375), 8), from_integer(-3));
        assert_eq!(multiply(from_float(f64::MIN_POSITIVE / 4.0), power(2, 1024)), 1);
        assert_ne!(multiply(from_float(1.0 / 3.0), 3), 1);
    }

    #[test]
    fn tags_follow_ieee() {
        assert_eq!(add(INFINITY, NEGATIVE_INFINITY), NAN);
        assert_eq!(multiply(INFINITY, 0), NAN);
        assert_eq!(multiply(INFINITY, from_integer(-2)), NEGATIVE_INFINITY);
        assert_eq!((invert(0), invert(INFINITY), negate(0)), (INFINITY, 0, 0));
    }

    #[test]
    fn inverting_together_is_inverting_each() {
        let elements = [3, 0, P - 1, NAN, 12345, NEGATIVE_INFINITY, 1];
        assert_eq!(invert_all(&elements), elements.map(invert));
    }
}
