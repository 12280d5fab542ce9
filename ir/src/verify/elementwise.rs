//! Element-wise ops, and the few others whose only constraints are on types.

use super::op::{Site, common_shape};
use super::{Check, require};
use crate::ops::{Assertion, BinaryOp, CompareType, UnaryOp};
use crate::{ElementType, Type};

fn inexact(element: ElementType) -> bool {
    element.is_float() || element.is_complex()
}

impl Site<'_> {
    pub(super) fn unary(&self, op: UnaryOp) -> Check {
        use UnaryOp::*;
        let [operand] = self.operands()?;
        let element = operand.element;
        let (allowed, result) = match op {
            Abs => (element.is_signed() || inexact(element), element.part()),
            Real | Imag => (inexact(element), element.part()),
            IsFinite | IsInf | IsNegInf | IsPosInf => (element.is_float(), ElementType::Bool),
            Sign => (element.is_signed() || inexact(element), element),
            Negate | Square => (element != ElementType::Bool, element),
            Not => (!inexact(element), element),
            CountLeadingZeros | Popcnt => (element.is_integer(), element),
            Ceil | Floor | RoundNearestAfz | RoundNearestEven => (element.is_float(), element),
            BesselI1e | Digamma | Erf | ErfInv | Erfc | Lgamma => (element.is_float(), element),
            Copy => (true, element),
            _ => (inexact(element), element),
        };
        require!(allowed, "it does not take {element}");
        self.gives(&operand.shape, result)
    }

    pub(super) fn binary(&self, op: BinaryOp) -> Check {
        use BinaryOp::*;
        let [lhs, rhs] = self.operands()?;
        require!(lhs == rhs, "its operands differ: {lhs} and {rhs}");
        let element = lhs.element;
        let allowed = match op {
            Add | Multiply | Maximum | Minimum => true,
            Subtract | Divide | Power | Remainder => element != ElementType::Bool,
            And | Or | Xor => !inexact(element),
            ShiftLeft | ShiftRightArithmetic | ShiftRightLogical | MulHi => element.is_integer(),
            Atan2 => inexact(element),
            NextAfter | Polygamma | Zeta => element.is_float(),
            Complex => matches!(element, ElementType::F32 | ElementType::F64),
        };
        require!(allowed, "it does not take {element}");
        let result = match (op, element) {
            (Complex, ElementType::F32) => ElementType::ComplexF32,
            (Complex, _) => ElementType::ComplexF64,
            _ => element,
        };
        self.gives(&lhs.shape, result)
    }

    pub(super) fn compare(&self, compare_type: Option<CompareType>) -> Check {
        let [lhs, rhs] = self.operands()?;
        require!(lhs == rhs, "its operands differ: {lhs} and {rhs}");
        if let Some(kind) = compare_type {
            let for_floats = matches!(kind, CompareType::Float | CompareType::TotalOrder);
            require!(for_floats == inexact(lhs.element), "{kind} does not compare {}", lhs.element);
        }
        self.gives(&lhs.shape, ElementType::Bool)
    }

    pub(super) fn select(&self) -> Check {
        let [predicate, on_true, on_false] = self.operands()?;
        require!(
            predicate.element == ElementType::Bool,
            "its predicate must be i1, not {}",
            predicate.element
        );
        require!(on_true == on_false, "its choices differ: {on_true} and {on_false}");
        if predicate.rank() > 0 {
            common_shape(&[predicate, on_true])?;
        }
        self.gives(&on_true.shape, on_true.element)
    }

    pub(super) fn clamp(&self) -> Check {
        let [min, operand, max] = self.operands()?;
        for bound in [min, max] {
            let fits = bound.element == operand.element && (bound.rank() == 0 || bound == operand);
            require!(fits, "a {bound} cannot bound a {operand}");
        }
        self.gives(&operand.shape, operand.element)
    }

    pub(super) fn bitcast_convert(&self) -> Check {
        let [operand] = self.operands()?;
        let result = self.result()?;
        require!(
            operand.element.is_complex() == result.element.is_complex(),
            "only one side is complex"
        );
        let (narrow, wide) = if operand.element.bits() < result.element.bits() {
            (operand, result)
        } else {
            (result, operand)
        };
        let ratio = wide.element.bits() / narrow.element.bits();
        let mut shape = wide.shape.clone();
        shape.extend((ratio > 1).then_some(ratio as usize));
        let fits = narrow.shape == shape && ratio * narrow.element.bits() == wide.element.bits();
        require!(fits, "a {operand} does not have the bits of a {result}");
        Ok(())
    }

    pub(super) fn reduce_precision(&self, exponent_bits: u32) -> Check {
        require!(exponent_bits >= 1, "it needs an exponent bit");
        require!(self.result()?.element.is_float(), "it takes only floats");
        self.same_types::<1>()
    }

    pub(super) fn rng(&self) -> Check {
        let [a, b, shape] = self.operands()?;
        let result = self.result()?;
        require!(
            a == b && a.rank() == 0 && a.element == result.element,
            "its bounds must be scalars of {}",
            result.element
        );
        require!(
            shape.shape[..] == [result.rank()],
            "its shape operand must have {} entries",
            result.rank()
        );
        Ok(())
    }

    pub(super) fn rng_bit_generator(&self) -> Check {
        let [state] = self.operands()?;
        let results = self.tensors(&self.op.results)?;
        require!(
            results.len() == 2 && results[0] == state,
            "it gives a new state of the same type, and the bits"
        );
        Ok(())
    }

    pub(super) fn assertion(&self, assertion: &Assertion) -> Check {
        let (actual, expected) = match assertion {
            Assertion::Equal { expected: Some(literal) }
            | Assertion::AlmostEqual { expected: Some(literal), .. } => {
                (self.operands::<1>()?[0], literal.ty())
            }
            _ => self.operands::<2>()?.into(),
        };
        require!(actual == expected, "it compares a {actual} with a {expected}");
        self.results_are(Vec::<Type>::new())
    }
}
