//! The element-wise ops that differ only in the function that they apply.
//!
//! A new one is a row here, and its function in the oracle.

use crate::keywords::keywords;
use crate::types::ElementType;

// The classes of element types.
const BOOL: u8 = 1;
const SIGNED: u8 = 2;
const UNSIGNED: u8 = 4;
const FLOAT: u8 = 8;
const COMPLEX: u8 = 16;
const INTEGER: u8 = SIGNED | UNSIGNED;
const INEXACT: u8 = FLOAT | COMPLEX;
const NUMBER: u8 = INTEGER | INEXACT;

fn class(element: ElementType) -> u8 {
    match element {
        ElementType::Bool => BOOL,
        _ if element.is_signed() => SIGNED,
        _ if element.is_unsigned() => UNSIGNED,
        _ if element.is_complex() => COMPLEX,
        _ => FLOAT,
    }
}

// The result's element type, from the operands'.
const SAME: fn(ElementType) -> Option<ElementType> = Some;
const PART: fn(ElementType) -> Option<ElementType> = |element| Some(element.part());
const TRUTH: fn(ElementType) -> Option<ElementType> = |_| Some(ElementType::Bool);
const PAIR: fn(ElementType) -> Option<ElementType> = |element| match element {
    ElementType::F32 => Some(ElementType::ComplexF32),
    ElementType::F64 => Some(ElementType::ComplexF64),
    _ => None,
};

/// Each row has an op's name in MLIR and in HLO, the classes that it takes, and what it gives.
macro_rules! functions {
    ($enum:ident { $($case:ident = $name:literal, $hlo:literal, $takes:expr => $gives:ident;)* }) => {
        keywords! { $enum { $($case = $name,)* } }

        impl $enum {
            /// `None` if it does not take operands of that type.
            pub fn result_type(self, operands: ElementType) -> Option<ElementType> {
                match self {
                    $(Self::$case => $gives(operands).filter(|_| class(operands) & ($takes) != 0),)*
                }
            }

            pub fn from_hlo(opcode: &str) -> Option<Self> {
                match opcode {
                    $($hlo => Some(Self::$case),)*
                    _ => None,
                }
            }
        }
    };
}

functions! {
    UnaryOp {
        Abs = "stablehlo.abs", "abs", SIGNED | INEXACT => PART;
        Cbrt = "stablehlo.cbrt", "cbrt", INEXACT => SAME;
        Ceil = "stablehlo.ceil", "ceil", FLOAT => SAME;
        Cosine = "stablehlo.cosine", "cosine", INEXACT => SAME;
        CountLeadingZeros = "stablehlo.count_leading_zeros", "count-leading-zeros", INTEGER => SAME;
        Exp2 = "stablehlo.exp2", "exp2", INEXACT => SAME;
        Exponential = "stablehlo.exponential", "exponential", INEXACT => SAME;
        ExponentialMinusOne = "stablehlo.exponential_minus_one", "exponential-minus-one", INEXACT => SAME;
        Floor = "stablehlo.floor", "floor", FLOAT => SAME;
        Imag = "stablehlo.imag", "imag", INEXACT => PART;
        IsFinite = "stablehlo.is_finite", "is-finite", FLOAT => TRUTH;
        Log = "stablehlo.log", "log", INEXACT => SAME;
        Log2 = "stablehlo.log2", "log2", INEXACT => SAME;
        LogPlusOne = "stablehlo.log_plus_one", "log-plus-one", INEXACT => SAME;
        Logistic = "stablehlo.logistic", "logistic", INEXACT => SAME;
        Negate = "stablehlo.negate", "negate", NUMBER => SAME;
        Not = "stablehlo.not", "not", BOOL | INTEGER => SAME;
        Popcnt = "stablehlo.popcnt", "popcnt", INTEGER => SAME;
        Real = "stablehlo.real", "real", INEXACT => PART;
        RoundNearestAfz = "stablehlo.round_nearest_afz", "round-nearest-afz", FLOAT => SAME;
        RoundNearestEven = "stablehlo.round_nearest_even", "round-nearest-even", FLOAT => SAME;
        Rsqrt = "stablehlo.rsqrt", "rsqrt", INEXACT => SAME;
        Sign = "stablehlo.sign", "sign", SIGNED | INEXACT => SAME;
        Sine = "stablehlo.sine", "sine", INEXACT => SAME;
        Sqrt = "stablehlo.sqrt", "sqrt", INEXACT => SAME;
        Tan = "stablehlo.tan", "tan", INEXACT => SAME;
        Tanh = "stablehlo.tanh", "tanh", INEXACT => SAME;
        Acos = "chlo.acos", "acos", INEXACT => SAME;
        Acosh = "chlo.acosh", "acosh", INEXACT => SAME;
        Asin = "chlo.asin", "asin", INEXACT => SAME;
        Asinh = "chlo.asinh", "asinh", INEXACT => SAME;
        Atan = "chlo.atan", "atan", INEXACT => SAME;
        Atanh = "chlo.atanh", "atanh", INEXACT => SAME;
        BesselI1e = "chlo.bessel_i1e", "bessel-i1e", FLOAT => SAME;
        Conj = "chlo.conj", "conj", INEXACT => SAME;
        Cosh = "chlo.cosh", "cosh", INEXACT => SAME;
        Digamma = "chlo.digamma", "digamma", FLOAT => SAME;
        Erf = "chlo.erf", "erf", FLOAT => SAME;
        ErfInv = "chlo.erf_inv", "erf-inv", FLOAT => SAME;
        Erfc = "chlo.erfc", "erfc", FLOAT => SAME;
        IsInf = "chlo.is_inf", "is-inf", FLOAT => TRUTH;
        IsNegInf = "chlo.is_neg_inf", "is-neg-inf", FLOAT => TRUTH;
        IsPosInf = "chlo.is_pos_inf", "is-pos-inf", FLOAT => TRUTH;
        Lgamma = "chlo.lgamma", "lgamma", FLOAT => SAME;
        Sinh = "chlo.sinh", "sinh", INEXACT => SAME;
        Square = "chlo.square", "square", NUMBER => SAME;
        Copy = "mhlo.copy", "copy", BOOL | NUMBER => SAME;
    }
}

functions! {
    BinaryOp {
        Add = "stablehlo.add", "add", BOOL | NUMBER => SAME;
        And = "stablehlo.and", "and", BOOL | INTEGER => SAME;
        Atan2 = "stablehlo.atan2", "atan2", INEXACT => SAME;
        Complex = "stablehlo.complex", "complex", FLOAT => PAIR;
        Divide = "stablehlo.divide", "divide", NUMBER => SAME;
        Maximum = "stablehlo.maximum", "maximum", BOOL | NUMBER => SAME;
        Minimum = "stablehlo.minimum", "minimum", BOOL | NUMBER => SAME;
        Multiply = "stablehlo.multiply", "multiply", BOOL | NUMBER => SAME;
        Or = "stablehlo.or", "or", BOOL | INTEGER => SAME;
        Power = "stablehlo.power", "power", NUMBER => SAME;
        Remainder = "stablehlo.remainder", "remainder", NUMBER => SAME;
        ShiftLeft = "stablehlo.shift_left", "shift-left", INTEGER => SAME;
        ShiftRightArithmetic = "stablehlo.shift_right_arithmetic", "shift-right-arithmetic", INTEGER => SAME;
        ShiftRightLogical = "stablehlo.shift_right_logical", "shift-right-logical", INTEGER => SAME;
        Subtract = "stablehlo.subtract", "subtract", NUMBER => SAME;
        Xor = "stablehlo.xor", "xor", BOOL | INTEGER => SAME;
        MulHi = "chlo.mulhi", "mulhi", INTEGER => SAME;
        NextAfter = "chlo.next_after", "next-after", FLOAT => SAME;
        Polygamma = "chlo.polygamma", "polygamma", FLOAT => SAME;
        Zeta = "chlo.zeta", "zeta", FLOAT => SAME;
    }
}

keywords! {
    Comparison { Eq = "EQ", Ne = "NE", Ge = "GE", Gt = "GT", Le = "LE", Lt = "LT", }
}

keywords! {
    CompareType {
        Float = "FLOAT", TotalOrder = "TOTALORDER", Signed = "SIGNED", Unsigned = "UNSIGNED",
    }
}
