//! The ops that compute each element from the operands' elements at the same index.

use shardcheck_ir::ops::{BinaryOp, CompareType, Comparison, UnaryOp};
use shardcheck_ir::{ElementType, OpKind};

use super::{Kernel, Site, fast, simple};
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

    pub(crate) fn map(&self, length: usize, operands: &[&Tensor]) -> Tensor {
        fast::elementwise(self, length, operands).unwrap_or_else(|| self.plain(length, operands))
    }
}

/// `op` on two tensors of one type.
pub(crate) fn combine(domain: Domain, op: BinaryOp, lhs: &Tensor, rhs: &Tensor) -> Tensor {
    Bound { function: Function::Binary(op), from: domain, to: domain }.map(lhs.len(), &[lhs, rhs])
}

pub(super) fn kernel(site: Site) -> Kernel {
    let formula = Formula::of(site).expect("the op is element-wise");
    let length = site.result(0).elements();
    simple(move |context, operands| formula.bind(context.mode).map(length, operands))
}

/// Between types of different widths. The lowest bits come first, as on every XLA back end.
pub(super) fn bitcast_convert(site: Site) -> Kernel {
    simple(move |context, operands| {
        let from = context.domain(site.operand(0));
        let to = context.domain(site.result(0));
        if from.element == to.element {
            return operands[0].clone();
        }
        let [from_bits, to_bits] = [from, to].map(|domain| domain.element.part().bits() as usize);
        let from_parts = 1 + usize::from(from.is_complex());
        let part = |index: usize| {
            let mut part = Element::default();
            for bit in (index * to_bits..(index + 1) * to_bits).step_by(from_bits.min(to_bits)) {
                let word = bit / from_bits;
                let pattern = from.encode(operands[0].words()[word]);
                part.re |= pattern.re >> (bit % from_bits) << (bit % to_bits);
                part.taint |= pattern.taint | operands[0].get(word / from_parts).taint;
            }
            Element { re: to.decode(part.re & (u64::MAX >> (64 - to_bits))), ..part }
        };
        Tensor::from_fn(to.is_complex(), site.result(0).elements(), |index| {
            if !to.is_complex() {
                return part(index);
            }
            let re = part(2 * index);
            let im = part(2 * index + 1);
            Element::pair((re.re, im.re)).marked(re.taint | im.taint)
        })
    })
}
