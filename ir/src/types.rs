//! The types of values.

use std::fmt;

use smallvec::SmallVec;

use crate::float::{FloatFormat, Specials};
use crate::keywords::keywords;

/// A shape, or a list of dimension numbers.
pub type Dims = SmallVec<[usize; 4]>;

keywords! {
    /// The type of a tensor's elements. `I` is signed and `U` unsigned.
    ElementType {
        Bool = "i1",
        I2 = "i2", I4 = "i4", I8 = "i8", I16 = "i16", I32 = "i32", I64 = "i64",
        U2 = "ui2", U4 = "ui4", U8 = "ui8", U16 = "ui16", U32 = "ui32", U64 = "ui64",
        F4E2M1FN = "f4E2M1FN", F6E2M3FN = "f6E2M3FN", F6E3M2FN = "f6E3M2FN",
        F8E3M4 = "f8E3M4", F8E4M3 = "f8E4M3", F8E4M3FN = "f8E4M3FN", F8E4M3FNUZ = "f8E4M3FNUZ",
        F8E4M3B11FNUZ = "f8E4M3B11FNUZ", F8E5M2 = "f8E5M2", F8E5M2FNUZ = "f8E5M2FNUZ",
        F8E8M0FNU = "f8E8M0FNU",
        BF16 = "bf16", F16 = "f16", F32 = "f32", F64 = "f64",
        ComplexF32 = "complex<f32>", ComplexF64 = "complex<f64>",
    }
}

impl ElementType {
    /// The width of one element; of both parts for a complex one.
    pub fn bits(self) -> u32 {
        use ElementType::*;
        match self {
            Bool => 1,
            I2 | U2 => 2,
            I4 | U4 | F4E2M1FN => 4,
            F6E2M3FN | F6E3M2FN => 6,
            I8 | U8 | F8E3M4 | F8E4M3 | F8E4M3FN | F8E4M3FNUZ | F8E4M3B11FNUZ | F8E5M2
            | F8E5M2FNUZ | F8E8M0FNU => 8,
            I16 | U16 | BF16 | F16 => 16,
            I32 | U32 | F32 => 32,
            I64 | U64 | F64 | ComplexF32 => 64,
            ComplexF64 => 128,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I2 | Self::I4 | Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U2 | Self::U4 | Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// Signed or unsigned; a boolean is not an integer.
    pub fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    /// A real float; a complex number is not.
    pub fn is_float(self) -> bool {
        self.float_format().is_some()
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Self::ComplexF32 | Self::ComplexF64)
    }

    /// The type of a complex number's parts; any other type is its own.
    pub fn part(self) -> Self {
        match self {
            Self::ComplexF32 => Self::F32,
            Self::ComplexF64 => Self::F64,
            other => other,
        }
    }

    /// The least and greatest value of an integer or boolean type.
    pub fn integer_range(self) -> Option<(i128, i128)> {
        if self.is_signed() {
            Some((-(1 << (self.bits() - 1)), (1 << (self.bits() - 1)) - 1))
        } else {
            (self.is_unsigned() || self == Self::Bool).then(|| (0, (1 << self.bits()) - 1))
        }
    }

    pub fn float_format(self) -> Option<FloatFormat> {
        let (exponent, mantissa, bias, specials) = match self {
            Self::F4E2M1FN => (2, 1, 1, Specials::None),
            Self::F6E2M3FN => (2, 3, 1, Specials::None),
            Self::F6E3M2FN => (3, 2, 3, Specials::None),
            Self::F8E3M4 => (3, 4, 3, Specials::Ieee),
            Self::F8E4M3 => (4, 3, 7, Specials::Ieee),
            Self::F8E4M3FN => (4, 3, 7, Specials::NanOnly),
            Self::F8E4M3FNUZ => (4, 3, 8, Specials::NanAtNegativeZero),
            Self::F8E4M3B11FNUZ => (4, 3, 11, Specials::NanAtNegativeZero),
            Self::F8E5M2 => (5, 2, 15, Specials::Ieee),
            Self::F8E5M2FNUZ => (5, 2, 16, Specials::NanAtNegativeZero),
            Self::F8E8M0FNU => (8, 0, 127, Specials::Scale),
            Self::BF16 => (8, 7, 127, Specials::Ieee),
            Self::F16 => (5, 10, 15, Specials::Ieee),
            Self::F32 => (8, 23, 127, Specials::Ieee),
            Self::F64 => (11, 52, 1023, Specials::Ieee),
            _ => return None,
        };
        Some(FloatFormat::new(exponent, mantissa, bias, specials))
    }
}

/// A tensor type whose shape is static.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TensorType {
    pub shape: Dims,
    pub element: ElementType,
}

impl TensorType {
    pub fn new(shape: &[usize], element: ElementType) -> Self {
        Self { shape: Dims::from_slice(shape), element }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn elements(&self) -> usize {
        self.shape.iter().product()
    }

    /// The size in a device's memory, where an element takes at least a byte.
    pub fn bytes(&self) -> usize {
        self.elements() * self.element.bits().div_ceil(8) as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Tensor(TensorType),
    Token,
    Tuple(Vec<Type>),
    /// What `async_start` will give.
    Future(Box<Type>),
    /// Anything else, as written: a dynamic shape, a quantised tensor, another dialect's type.
    Opaque(String),
}

impl Type {
    pub fn tensor(shape: &[usize], element: ElementType) -> Self {
        Self::Tensor(TensorType::new(shape, element))
    }

    pub fn as_tensor(&self) -> Option<&TensorType> {
        match self {
            Self::Tensor(tensor) => Some(tensor),
            _ => None,
        }
    }

    /// Empty for anything but a tensor.
    pub fn shape(&self) -> &[usize] {
        self.as_tensor().map_or(&[], |tensor| &tensor.shape)
    }

    /// Whether this type, or a part of it, is opaque.
    pub fn is_opaque(&self) -> bool {
        match self {
            Self::Tuple(parts) => parts.iter().any(Self::is_opaque),
            Self::Future(value) => value.is_opaque(),
            other => matches!(other, Self::Opaque(_)),
        }
    }
}

impl From<TensorType> for Type {
    fn from(tensor: TensorType) -> Self {
        Self::Tensor(tensor)
    }
}

impl fmt::Display for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("tensor<")?;
        self.shape.iter().try_for_each(|size| write!(f, "{size}x"))?;
        f.write_str(self.element.name())?;
        f.write_str(">")
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tensor(tensor) => tensor.fmt(f),
            Self::Token => f.write_str("!stablehlo.token"),
            Self::Tuple(parts) => {
                let parts: Vec<_> = parts.iter().map(Self::to_string).collect();
                write!(f, "tuple<{}>", parts.join(", "))
            }
            Self::Future(value) => write!(f, "!stablehlo.future<{value}>"),
            Self::Opaque(text) => f.write_str(text),
        }
    }
}
