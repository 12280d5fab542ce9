//! Every binary float format, with one rounding routine for all of them.

/// What a format does with the bit patterns that IEEE 754 reserves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Specials {
    /// Infinities and NaN in the top exponent.
    Ieee,
    /// No infinity; only the pattern of all ones is NaN.
    NanOnly,
    /// No infinity and no negative zero, whose pattern is NaN.
    NanAtNegativeZero,
    /// Every pattern is a number.
    None,
    /// Powers of two without a sign or a zero; the pattern of all ones is NaN.
    Scale,
}

/// A float format no wider than f64. Values travel as the `f64` that they equal.
///
/// ```
/// let bf16 = shardcheck_ir::ElementType::BF16.float_format().unwrap();
/// assert_eq!(bf16.round(257.0), 256.0);
/// assert_eq!(bf16.decode(0x3F80), 1.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatFormat {
    exponent_bits: u32,
    mantissa_bits: u32,
    bias: i32,
    specials: Specials,
}

fn power_of_two(exponent: i32) -> f64 {
    match exponent {
        ..-1022 => f64::from_bits(1 << (exponent + 1074).max(0)),
        1024.. => f64::INFINITY,
        _ => f64::from_bits(((exponent + 1023) as u64) << 52),
    }
}

impl FloatFormat {
    pub(crate) const fn new(exponent: u32, mantissa: u32, bias: i32, specials: Specials) -> Self {
        Self { exponent_bits: exponent, mantissa_bits: mantissa, bias, specials }
    }

    /// The IEEE-like format with these widths, each cut down to f64's.
    pub fn ieee(exponent_bits: u32, mantissa_bits: u32) -> Self {
        let exponent_bits = exponent_bits.clamp(1, 11);
        let bias = (1 << (exponent_bits - 1)) - 1;
        Self::new(exponent_bits, mantissa_bits.min(52), bias, Specials::Ieee)
    }

    pub fn exponent_bits(self) -> u32 {
        self.exponent_bits
    }

    pub fn mantissa_bits(self) -> u32 {
        self.mantissa_bits
    }

    pub fn has_infinity(self) -> bool {
        self.specials == Specials::Ieee
    }

    pub fn has_nan(self) -> bool {
        self.specials != Specials::None
    }

    /// The largest finite value.
    pub fn max(self) -> f64 {
        self.magnitude(self.max_pattern())
    }

    /// The smallest positive normal value.
    pub fn min_normal(self) -> f64 {
        power_of_two(self.min_exponent())
    }

    fn min_exponent(self) -> i32 {
        i32::from(self.specials != Specials::Scale) - self.bias
    }

    fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.mantissa_bits)
    }

    fn max_pattern(self) -> u64 {
        let ones = self.sign_bit() - 1;
        match self.specials {
            Specials::Ieee => ones - (1 << self.mantissa_bits),
            Specials::NanOnly | Specials::Scale => ones - 1,
            Specials::NanAtNegativeZero | Specials::None => ones,
        }
    }

    fn magnitude(self, pattern: u64) -> f64 {
        let field = (pattern >> self.mantissa_bits) as i32;
        let fraction = pattern & ((1 << self.mantissa_bits) - 1);
        let normal = field > 0 || self.specials == Specials::Scale;
        let significand = fraction + (u64::from(normal) << self.mantissa_bits);
        let exponent = (field - self.bias).max(self.min_exponent());
        significand as f64 * power_of_two(exponent - self.mantissa_bits as i32)
    }

    /// The value of a bit pattern.
    pub fn decode(self, bits: u64) -> f64 {
        let negative = bits & self.sign_bit() != 0;
        let pattern = bits & (self.sign_bit() - 1);
        let magnitude = match self.specials {
            Specials::NanAtNegativeZero if negative && pattern == 0 => return f64::NAN,
            _ if pattern <= self.max_pattern() => self.magnitude(pattern),
            // The payload keeps its place, so that a NaN's bits survive `encode`.
            Specials::Ieee => {
                f64::from_bits(0x7FF << 52 | pattern << (64 - self.mantissa_bits).min(63) >> 12)
            }
            _ => f64::NAN,
        };
        if negative { -magnitude } else { magnitude }
    }

    /// The bit pattern of the nearest value, ties to even. Past the largest value this is
    /// infinity, else NaN, else that largest value, whichever the format has first.
    pub fn encode(self, value: f64) -> u64 {
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        let top = self.max_pattern();
        if value.is_nan() && self.specials == Specials::Ieee && self.mantissa_bits > 0 {
            let payload = (value.to_bits() & ((1 << 52) - 1)) >> (52 - self.mantissa_bits);
            let quiet = u64::from(payload == 0) << (self.mantissa_bits - 1);
            return sign | (top + 1) | payload | quiet;
        }
        let pattern = if value.is_finite() { self.nearest_pattern(value.abs()) } else { u64::MAX };
        match self.specials {
            Specials::Ieee | Specials::NanOnly => sign | pattern.min(top + 1),
            Specials::None => sign | pattern.min(top),
            Specials::NanAtNegativeZero if pattern > top => self.sign_bit(),
            Specials::NanAtNegativeZero if pattern == 0 => 0,
            Specials::NanAtNegativeZero => sign | pattern,
            Specials::Scale if value > 0.0 => pattern.min(top + 1),
            Specials::Scale => top + 1,
        }
    }

    /// Patterns rise with their values, so a carry out of the mantissa needs no special case.
    fn nearest_pattern(self, magnitude: f64) -> u64 {
        let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023).max(self.min_exponent());
        let step = power_of_two(exponent - self.mantissa_bits as i32);
        let steps = (magnitude / step).round_ties_even() as u64;
        let binades = (exponent - self.min_exponent()) as u64;
        let pattern = (binades << self.mantissa_bits) + steps;
        if self.specials == Specials::Scale { pattern.saturating_sub(1) } else { pattern }
    }

    /// The nearest value of this format.
    pub fn round(self, value: f64) -> f64 {
        // Well inside the normal range, rounding only drops the low bits of the f64.
        let bits = value.to_bits();
        let dropped = 52 - self.mantissa_bits;
        let field = (bits >> 52 & 0x7FF) as i32 - 1023 + self.bias;
        if (1..52).contains(&dropped) && (1..(1 << self.exponent_bits) - 2).contains(&field) {
            let below_half = (1 << (dropped - 1)) - 1;
            return f64::from_bits(
                (bits + below_half + (bits >> dropped & 1)) >> dropped << dropped,
            );
        }
        self.decode(self.encode(value))
    }
}

#[cfg(test)]
mod tests {
    use crate::ElementType;

    #[test]
    fn every_pattern_of_the_narrow_formats_survives() {
        for element in ElementType::ALL.iter().filter(|e| e.is_float() && e.bits() <= 16) {
            let format = element.float_format().unwrap();
            for bits in 0..1 << element.bits() {
                assert_eq!(format.encode(format.decode(bits)), bits, "{element}");
            }
        }
    }

    #[test]
    fn f32_and_f64_round_as_the_hardware_does() {
        let [single, double] =
            [ElementType::F32, ElementType::F64].map(|e| e.float_format().unwrap());
        let mut bits = 1u64;
        for _ in 0..50_000 {
            bits = bits.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            assert_eq!(double.encode(double.decode(bits)), bits);
            let value = (bits as i64) as f64 * 2f64.powi((bits >> 20) as i32 % 150 - 70);
            assert_eq!(single.encode(value), u64::from((value as f32).to_bits()), "{value}");
        }
        assert_eq!(double.round(5e-324), 5e-324);
    }

    #[test]
    fn rounding_is_encoding_and_decoding() {
        for format in ElementType::ALL.iter().filter_map(|element| element.float_format()) {
            for step in -3000..3000 {
                let value = f64::from(step % 600) * 2f64.powi(step / 20);
                assert_eq!(
                    format.round(value).to_bits(),
                    format.decode(format.encode(value)).to_bits()
                );
            }
        }
    }

    #[test]
    fn rounding_at_ties_and_past_the_largest_value() {
        let round = |element: ElementType, value| element.float_format().unwrap().round(value);
        assert_eq!(round(ElementType::F16, 2049.0), 2048.0);
        assert_eq!(round(ElementType::F16, 2049.000000001), 2050.0);
        assert_eq!(round(ElementType::F8E5M2, 1e9), f64::INFINITY);
        assert_eq!(round(ElementType::F8E4M3FN, 464.0), 448.0);
        assert!(round(ElementType::F8E4M3FN, 465.0).is_nan());
        assert_eq!(round(ElementType::F4E2M1FN, -100.0), -6.0);
        assert_eq!(round(ElementType::F8E8M0FNU, 5.0), 4.0);
    }
}
