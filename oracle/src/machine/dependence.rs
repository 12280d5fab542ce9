//! How a run's values depend on its inputs. That decides what agreement in the exact
//! arithmetic is worth, and which further input rounds could show anything new.

use shardcheck_ir::ops::{BinaryOp, Collective, DynamicOp, UnaryOp};
use shardcheck_ir::{Op, OpKind};

use super::cost;
use crate::number::functions;
use crate::ops::Site;
use crate::ops::combiner::commutative_op;

/// The hardest thing that a run did with its inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Dependence {
    /// It moved them, added them and subtracted them.
    #[default]
    Additive,
    /// It multiplied or divided them.
    Rational,
    /// It applied smooth functions that the field hashes, or integer arithmetic.
    Opaque,
    /// An integer input steered an index, a comparison or a branch.
    Indexed,
    /// A float input did.
    Steered,
}

/// Bounds on the degrees of each element, as a quotient of polynomials in the inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Degree {
    numerator: f32,
    denominator: f32,
}

impl Degree {
    pub(crate) const CONSTANT: Self = Self { numerator: 0.0, denominator: 0.0 };
    pub(crate) const INPUT: Self = Self { numerator: 1.0, denominator: 0.0 };

    #[inline]
    pub(crate) fn varies(self) -> bool {
        self != Self::CONSTANT
    }

    pub(crate) fn total(self) -> f64 {
        f64::from(self.numerator) + f64::from(self.denominator)
    }

    pub(crate) fn of_any(degrees: impl IntoIterator<Item = Self>) -> Self {
        degrees.into_iter().fold(Self::CONSTANT, |a, b| Self {
            numerator: a.numerator.max(b.numerator),
            denominator: a.denominator.max(b.denominator),
        })
    }

    /// Of a sum of this many such terms, over their common denominator.
    pub(crate) fn of_sum(self, terms: f32) -> Self {
        let others = if terms > 1.0 { self.denominator * (terms - 1.0) } else { 0.0 };
        Self { numerator: self.numerator + others, denominator: self.denominator + others }
    }

    fn times(self, other: Self) -> Self {
        Self {
            numerator: self.numerator + other.numerator,
            denominator: self.denominator + other.denominator,
        }
    }

    fn power(self, exponent: f32) -> Self {
        Self { numerator: self.numerator * exponent, denominator: self.denominator * exponent }
    }
}

/// Whether no regrouping of the op's work can turn an infinity into NaN, or the reverse.
pub(super) fn only_adds_or_picks(op: &Op) -> bool {
    use BinaryOp::{Add, Maximum, Minimum, Subtract};
    use OpKind::*;
    let listed = matches!(
        op.kind,
        Binary(Add | Subtract | Maximum | Minimum)
            | Unary(UnaryOp::Negate)
            | Compare { .. }
            | Select
            | Clamp
            | Convert
            | Constant(_)
            | BroadcastInDim { .. }
            | Transpose { .. }
            | Reverse { .. }
            | Slice(_)
            | Pad(_)
            | Concatenate { .. }
            | DynamicSlice
            | DynamicUpdateSlice
            | Gather(_)
            | Scatter(_)
            | Reduce { .. }
            | ReduceWindow { .. }
            | SelectAndScatter { .. }
            | Sort { .. }
            | TopK { .. }
    );
    listed && op.regions.iter().flat_map(|region| &region.ops).all(only_adds_or_picks)
}

/// Whether the field has only a hash for what the op does to floats.
pub(crate) fn is_hashed(site: Site) -> bool {
    use {BinaryOp as B, UnaryOp as U};
    site.elements().any(|element| element.integer_range().is_none())
        && match site.op.kind {
            OpKind::Unary(op) => {
                !matches!(op, U::Negate | U::Copy | U::Square | U::Real | U::Imag | U::Conj)
            }
            OpKind::Binary(op) => matches!(op, B::Power | B::Atan2 | B::Remainder),
            OpKind::Cholesky { .. } | OpKind::TriangularSolve(_) | OpKind::Fft { .. } => true,
            OpKind::BatchNorm { .. } | OpKind::BitcastConvert => true,
            OpKind::CustomCall(_) => !super::forwards(site),
            _ => false,
        }
}

/// The degree of an op's results, and what it does to inputs. `operands` ends with what its regions
/// capture. A collective's group has at most `devices` members.
pub(super) fn classify(site: Site, operands: &[Degree], devices: usize) -> (Degree, Dependence) {
    use BinaryOp as B;
    use UnaryOp as U;
    let any = Degree::of_any(operands.iter().copied());
    let varies =
        |which: std::ops::Range<usize>| operands[which].iter().any(|degree| degree.varies());
    let is_float = |which: usize| site.operand(which).element.integer_range().is_none();
    let count = site.op.operands.len();
    let indexed_by =
        |which| (any, if varies(which) { Dependence::Indexed } else { Dependence::Additive });
    let floats = || site.elements().any(|element| element.integer_range().is_none());
    let steered = || (any, if floats() { Dependence::Steered } else { Dependence::Indexed });
    // Integers wrap and booleans saturate, so neither is a field.
    let arithmetic = |degree, dependence| match site.result(0).element {
        element if element.integer_range().is_none() => (degree, dependence),
        element if element.is_integer() => (any, Dependence::Opaque),
        _ => (any, Dependence::Indexed),
    };
    let folded = |terms: f32| match commutative_op(&site.op.regions[0]) {
        Some(B::Add) => arithmetic(any.of_sum(terms), Dependence::Additive),
        Some(B::Multiply) => arithmetic(any.power(terms), Dependence::Rational),
        _ => steered(),
    };
    let terms = || cost::terms(site) as f32 + 1.0;
    match &site.op.kind {
        OpKind::Unary(U::Negate | U::Real | U::Imag | U::Conj | U::Not)
        | OpKind::Binary(B::Complex) => (any, Dependence::Additive),
        OpKind::Binary(B::Add | B::Subtract) => arithmetic(any.of_sum(2.0), Dependence::Additive),
        OpKind::Binary(B::Multiply) => {
            arithmetic(operands[0].times(operands[1]), Dependence::Rational)
        }
        OpKind::Binary(B::Divide) if is_float(0) => {
            let inverse =
                Degree { numerator: operands[1].denominator, denominator: operands[1].numerator };
            let parts = if site.result(0).element.is_complex() { 4.0 } else { 1.0 };
            (operands[0].times(inverse).of_sum(parts).power(parts), Dependence::Rational)
        }
        OpKind::Unary(U::Square) => arithmetic(any.power(2.0), Dependence::Rational),
        OpKind::Fma => arithmetic(any.power(2.0).of_sum(2.0), Dependence::Rational),
        OpKind::Dot(_) | OpKind::Convolution(_) | OpKind::Dynamic(DynamicOp::Conv(_)) => {
            arithmetic(operands[0].times(operands[1]).of_sum(terms()), Dependence::Rational)
        }
        OpKind::Reduce { .. } | OpKind::ReduceWindow { .. } => folded(terms()),
        OpKind::Collective(Collective::AllReduce { .. } | Collective::ReduceScatter { .. }) => {
            folded(devices as f32)
        }
        OpKind::Scatter(_) => {
            let region = &site.op.regions[0];
            let overwrites = region.returns.iter().all(|value| region.arguments.contains(value));
            let updates = site.operand(count - 1).elements() as f32 + 1.0;
            let (degree, dependence) =
                if overwrites { (any, Dependence::Additive) } else { folded(updates) };
            (degree, dependence.max(indexed_by(count / 2..count / 2 + 1).1))
        }
        OpKind::Convert => match (is_float(0), site.result(0).element.integer_range().is_none()) {
            (true, true) => (any, Dependence::Additive),
            (true, false) => steered(),
            (false, true) => (any, Dependence::Opaque),
            (false, false) => (any, Dependence::Indexed),
        },
        OpKind::Select => indexed_by(0..1),
        OpKind::DynamicSlice | OpKind::Gather(_) | OpKind::Dynamic(DynamicOp::Gather(_)) => {
            indexed_by(1..count)
        }
        OpKind::DynamicUpdateSlice => indexed_by(2..count),
        OpKind::Collective(Collective::RaggedAllToAll { .. }) => indexed_by(2..count),
        OpKind::Collective(Collective::Reduce { .. }) => steered(),
        OpKind::Collective(Collective::Broadcast { .. }) => {
            indexed_by(site.op.results.len()..count)
        }
        OpKind::Collective(_)
        | OpKind::BroadcastInDim { .. }
        | OpKind::Transpose { .. }
        | OpKind::Reverse { .. }
        | OpKind::Slice(_)
        | OpKind::Pad(_)
        | OpKind::Concatenate { .. }
        | OpKind::GetDimensionSize { .. }
        | OpKind::Assert(_) => (any, Dependence::Additive),
        OpKind::Unary(op) if !functions::unary(*op).smooth => steered(),
        OpKind::Unary(_) | OpKind::Binary(B::Power) if is_float(0) => (any, Dependence::Opaque),
        OpKind::Cholesky { .. }
        | OpKind::TriangularSolve(_)
        | OpKind::Fft { .. }
        | OpKind::BatchNorm { .. } => (any, Dependence::Opaque),
        _ => steered(),
    }
}
