//! The attributes of dots, and how precisely a dot or a convolution must compute.

use crate::float::FloatFormat;
use crate::keywords::keywords;
use crate::types::{Dims, ElementType};

keywords! {
    /// How closely a back end must follow an operand's own type.
    #[derive(Default)]
    Precision { #[default] Default = "DEFAULT", High = "HIGH", Highest = "HIGHEST", }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PrecisionType {
    /// The range of f32 with the digits of f16.
    Tf32,
    Element(ElementType),
}

impl PrecisionType {
    pub fn from_name(name: &str) -> Option<Self> {
        let float = ElementType::from_name(name).filter(|element| element.is_float());
        float.map(Self::Element).or((name == "tf32").then_some(Self::Tf32))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Tf32 => "tf32",
            Self::Element(element) => element.name(),
        }
    }

    pub fn format(self) -> Option<FloatFormat> {
        match self {
            Self::Tf32 => Some(FloatFormat::ieee(8, 10)),
            Self::Element(element) => element.float_format(),
        }
    }
}

/// The types that a dot rounds its operands to and sums in. Pairs are of the left and the right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DotAlgorithm {
    pub precision_types: [PrecisionType; 2],
    pub accumulation_type: PrecisionType,
    pub component_counts: [u32; 2],
    pub num_primitive_operations: u32,
    pub allow_imprecise_accumulation: bool,
}

impl DotAlgorithm {
    /// What is left of an operand, counting the digits of all its components.
    pub fn operand_format(&self, side: usize) -> Option<FloatFormat> {
        let format = self.precision_types[side].format()?;
        // JAX states only the products: 3 of two components, and 6 or 9 of three.
        let implied = match self.num_primitive_operations {
            0..3 => 1,
            3..6 => 2,
            _ => 3,
        };
        Some(match self.component_counts[side].max(implied) {
            1 => format,
            count => FloatFormat::ieee(
                format.exponent_bits(),
                (count.saturating_mul(format.mantissa_bits() + 1) - 1).min(52),
            ),
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dot {
    pub lhs_batching_dimensions: Dims,
    pub rhs_batching_dimensions: Dims,
    pub lhs_contracting_dimensions: Dims,
    pub rhs_contracting_dimensions: Dims,
    pub precision_config: [Precision; 2],
    pub algorithm: Option<DotAlgorithm>,
    /// Whether it is spelt `stablehlo.dot`, which means the same for vectors and matrices.
    pub short_form: bool,
}

/// A dot in which a third operand cuts one dimension of the left operand into groups.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RaggedDot {
    pub dot: Dot,
    pub lhs_ragged_dimension: usize,
    /// Only where the ragged dimension is neither batching nor contracting.
    pub rhs_group_dimension: Option<usize>,
}
