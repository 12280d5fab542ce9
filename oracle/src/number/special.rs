//! The special functions of CHLO that `libm` lacks.

use std::f64::consts::PI;

/// `B(2k) / (2k)!` for the Bernoulli numbers `B`, from `k = 1`.
const BERNOULLI: [f64; 6] = [
    1.0 / 12.0,
    -1.0 / 720.0,
    1.0 / 30240.0,
    -1.0 / 1209600.0,
    1.0 / 47900160.0,
    -691.0 / 1307674368000.0,
];

/// Where the asymptotic series below reach full precision.
const FAR: f64 = 24.0;

/// The Euler-Maclaurin corrections to the sum of `x^-s` over `x = q, q + 1, ...`.
fn tail_correction(s: f64, q: f64) -> f64 {
    let mut derivative = s * q.powf(-s - 1.0);
    let mut sum = q.powf(-s) / 2.0;
    for (k, coefficient) in BERNOULLI.iter().enumerate() {
        sum += coefficient * derivative;
        let order = s + 2.0 * k as f64;
        derivative *= (order + 1.0) * (order + 2.0) / (q * q);
    }
    sum
}

pub(super) fn digamma(mut x: f64) -> f64 {
    if x <= 0.0 {
        let pole = x == x.floor();
        return if pole { f64::NAN } else { digamma(1.0 - x) - PI / (PI * x.fract()).tan() };
    }
    let mut sum = 0.0;
    while x < FAR {
        sum -= x.recip();
        x += 1.0;
    }
    sum + x.ln() - tail_correction(1.0, x)
}

/// The Hurwitz zeta function.
pub(super) fn zeta(s: f64, q: f64) -> f64 {
    if s == 1.0 {
        return f64::INFINITY;
    }
    if s < 1.0 || (q <= 0.0 && s != s.floor()) {
        return f64::NAN;
    }
    if q <= 0.0 && q == q.floor() {
        return if s % 2.0 == 0.0 { f64::INFINITY } else { f64::NAN };
    }
    let terms = (FAR - q).ceil().clamp(0.0, 1e5) as u32;
    let head: f64 = (0..terms).map(|k| (q + f64::from(k)).powf(-s)).sum();
    let far = q + f64::from(terms);
    head + far.powf(1.0 - s) / (s - 1.0) + tail_correction(s, far)
}

pub(super) fn polygamma(n: f64, x: f64) -> f64 {
    if n == 0.0 {
        digamma(x)
    } else if n < 0.0 || n != n.floor() {
        f64::NAN
    } else {
        let sign = if n % 2.0 == 0.0 { -1.0 } else { 1.0 };
        sign * libm::tgamma(n + 1.0) * zeta(n + 1.0, x)
    }
}

pub(super) fn erf_inv(y: f64) -> f64 {
    let size = y.abs();
    if size >= 1.0 || size == 0.0 || y.is_nan() {
        return if size > 1.0 { f64::NAN } else { y / (1.0 - size) };
    }
    // Newton's method. In the tail, `erfc` keeps the digits that `erf` rounds away.
    let mut x = (-(-size * size).ln_1p()).sqrt() * 0.92;
    for _ in 0..40 {
        let excess = if size < 0.5 { libm::erf(x) - size } else { 1.0 - size - libm::erfc(x) };
        let step = excess * (x * x).exp() * PI.sqrt() / 2.0;
        x -= step;
        if step.abs() <= x * f64::EPSILON {
            break;
        }
    }
    x.copysign(y)
}

/// `exp(-|x|)` times the modified Bessel function of order one.
pub(super) fn bessel_i1e(x: f64) -> f64 {
    let size = x.abs();
    let series = |terms: u32, ratio: &dyn Fn(f64) -> f64| {
        (1..terms).rev().fold(1.0, |sum, k| 1.0 + sum * ratio(f64::from(k)))
    };
    let magnitude = if size < FAR {
        series(60, &|k| size * size / (4.0 * k * (k + 1.0))) * size / 2.0 * (-size).exp()
    } else {
        let ratio = |k: f64| ((2.0 * k - 1.0).powi(2) - 4.0) / (8.0 * k * size);
        series(30, &ratio) / (2.0 * PI * size).sqrt()
    };
    magnitude.copysign(x)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_values() {
        let pairs = [
            (digamma(1.0), -0.577_215_664_901_532_9),
            (digamma(-0.5), 0.036_489_973_978_576_52),
            (zeta(2.0, 1.0), PI * PI / 6.0),
            (polygamma(1.0, 0.5), PI * PI / 2.0),
            (erf_inv(libm::erf(-0.3)), -0.3),
            (erf_inv(libm::erf(2.0)), 2.0),
            (bessel_i1e(1.0), 0.207_910_415_349_708_4),
            (bessel_i1e(FAR - 1e-13), bessel_i1e(FAR)),
        ];
        for (got, expected) in pairs {
            assert!((got - expected).abs() < 1e-13, "{got} is not {expected}");
        }
    }
}
