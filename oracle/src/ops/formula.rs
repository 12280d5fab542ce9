//! An element-wise op on single elements.

use shardcheck_ir::ops::{BinaryOp, CompareType, Comparison, Routine, UnaryOp};
use shardcheck_ir::{ElementType, OpKind};

use super::Site;
use crate::number::{Domain, Element, Mode};
use crate::tensor::Tensor;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Function {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Fma,
    Compare {
        direction: Comparison,
        total: bool,
    },
    Select,
    Clamp,
    Convert,
    /// Between types of one width.
    Bitcast,
    ReducePrecision {
        exponent_bits: u32,
        mantissa_bits: u32,
    },
}

/// An element-wise op, apart from its shape.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Formula {
    pub(crate) function: Function,
    pub(crate) from: ElementType,
    pub(crate) to: ElementType,
}

/// A [`Formula`] in one arithmetic.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bound {
    pub(crate) function: Function,
    pub(crate) from: Domain,
    pub(crate) to: Domain,
}

impl Formula {
    pub(crate) fn of(site: Site) -> Option<Self> {
        let function = match site.op.kind {
            OpKind::Unary(op) => Function::Unary(op),
            OpKind::Binary(op) => Function::Binary(op),
            OpKind::Fma => Function::Fma,
            OpKind::Compare { comparison_direction, compare_type } => Function::Compare {
                direction: comparison_direction,
                total: compare_type == Some(CompareType::TotalOrder),
            },
            OpKind::Select => Function::Select,
            OpKind::Clamp => Function::Clamp,
            OpKind::Convert => Function::Convert,
            OpKind::BitcastConvert if site.elements().all(|element| !element.is_complex()) => {
                (site.operand(0).shape == site.result(0).shape).then_some(Function::Bitcast)?
            }
            OpKind::ReducePrecision { exponent_bits, mantissa_bits } => {
                Function::ReducePrecision { exponent_bits, mantissa_bits }
            }
            OpKind::CustomCall(_) => match site.routine()? {
                Routine::Unary(op) => Function::Unary(op),
                _ => return None,
            },
            _ => return None,
        };
        let from = site.function.ty(*site.op.operands.last()?).as_tensor()?.element;
        Some(Self { function, from, to: site.result(0).element })
    }

    pub(crate) fn bind(self, mode: Mode) -> Bound {
        Bound { function: self.function, from: mode.domain(self.from), to: mode.domain(self.to) }
    }
}

impl Bound {
    #[inline]
    pub(crate) fn apply(&self, operand: impl Fn(usize) -> Element) -> Element {
        let Self { from, to, .. } = self;
        let first = operand(0);
        match self.function {
            Function::Unary(op) => from.unary(op, first),
            Function::Binary(op) => from.binary(op, first, operand(1)),
            Function::Fma => from.fma(first, operand(1), operand(2)),
            Function::Compare { direction, total } => {
                from.compare(direction, total, first, operand(1))
            }
            Function::Select => operand(if first.re != 0 { 1 } else { 2 }).marked(first.taint),
            Function::Clamp => {
                let raised = from.binary(BinaryOp::Maximum, operand(1), first);
                from.binary(BinaryOp::Minimum, raised, operand(2))
            }
            Function::Convert => from.convert(to, first),
            Function::Bitcast if from.element == to.element => first,
            Function::Bitcast => {
                let pattern = from.encode(first.re);
                Element::new(to.decode(pattern.re)).marked(first.taint | pattern.taint)
            }
            Function::ReducePrecision { exponent_bits, mantissa_bits } => {
                from.reduce_precision(exponent_bits, mantissa_bits, first)
            }
        }
    }

    /// The definition. An operand of one element stands for all, as in `select` and `clamp`.
    pub(crate) fn plain(&self, length: usize, operands: &[&Tensor]) -> Tensor {
        Tensor::from_fn(self.to.is_complex(), length, |index| {
            self.apply(|which| {
                operands[which].get(if operands[which].len() == 1 { 0 } else { index })
            })
        })
    }
}
