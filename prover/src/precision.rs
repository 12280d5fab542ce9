//! How much of a real number is sure to have survived the types that it passed through.

use shardcheck_ir::ops::Precision as DotPrecision;
use shardcheck_ir::{ElementType, FloatFormat};

/// The least of each measure over those types. The order of the fields only serves sorting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Precision {
    mantissa_bits: u8,
    /// The upper bits of the greatest finite value as an `f64`, which order as the values do.
    greatest: u16,
    /// How far below 1 the normal numbers reach, in binary orders.
    depth: u16,
    /// One for infinities and one for NaN.
    specials: u8,
    /// How closely a dot had to follow its operand's type.
    effort: u8,
}

impl Precision {
    pub const EXACT: Self = Self {
        mantissa_bits: u8::MAX,
        greatest: u16::MAX,
        depth: u16::MAX,
        specials: 3,
        effort: 2,
    };

    pub fn of(element: ElementType) -> Self {
        element.part().float_format().map_or(Self::EXACT, Self::of_format)
    }

    pub fn of_format(format: FloatFormat) -> Self {
        Self {
            mantissa_bits: format.mantissa_bits() as u8,
            greatest: (format.max().to_bits() >> 48) as u16,
            depth: 1023u16.saturating_sub((format.min_normal().to_bits() >> 52) as u16),
            specials: u8::from(format.has_infinity()) | u8::from(format.has_nan()) << 1,
            ..Self::EXACT
        }
    }

    pub fn of_dot(precision: DotPrecision) -> Self {
        let effort = match precision {
            DotPrecision::Default => 0,
            DotPrecision::High => 1,
            DotPrecision::Highest => 2,
        };
        Self { effort, ..Self::EXACT }
    }

    pub fn meet(self, other: Self) -> Self {
        let mantissa_bits = self.mantissa_bits.min(other.mantissa_bits);
        Self {
            mantissa_bits,
            greatest: self.greatest.min(other.greatest),
            depth: self.depth.min(other.depth),
            specials: self.specials & other.specials,
            // No dot rounds to less than bf16.
            effort: if mantissa_bits <= 7 { 2 } else { self.effort.min(other.effort) },
        }
    }

    /// Whether this keeps all that `other` does.
    pub fn covers(self, other: Self) -> bool {
        self.meet(other) == other
    }

    /// The widest of the usual float types that it keeps all of.
    pub fn float_type(self) -> Option<ElementType> {
        let any_dot = Self { effort: 2, ..self };
        let usual = [ElementType::F64, ElementType::F32, ElementType::F16, ElementType::BF16];
        usual.into_iter().find(|&element| any_dot.covers(Self::of(element)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_half_type_covers_the_other() {
        let [f32, f16, bf16] =
            [ElementType::F32, ElementType::F16, ElementType::BF16].map(Precision::of);
        assert!(f32.covers(f16) && f32.covers(bf16));
        assert!(!f16.covers(bf16) && !bf16.covers(f16) && !bf16.covers(f32));
        assert!(!f32.meet(Precision::of_dot(DotPrecision::Default)).covers(f32));
    }

    #[test]
    fn each_end_of_the_range_counts_and_so_do_infinities() {
        let [ieee, higher, deeper] =
            [ElementType::F8E4M3, ElementType::F8E4M3FN, ElementType::F8E4M3FNUZ]
                .map(Precision::of);
        assert!(!ieee.covers(higher) && !ieee.covers(deeper) && !higher.covers(ieee));
    }
}
