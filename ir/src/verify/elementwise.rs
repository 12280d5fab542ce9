//! Element-wise ops, and the few others whose only constraints are on types.

use super::op::{OpVerifier, common_shape};
use super::{Check, require};
use crate::ops::{Assertion, BinaryOp, CompareType, UnaryOp};
use crate::{ElementType, TensorType, Type};

fn inexact(element: ElementType) -> bool {
    element.is_float() || element.is_complex()
}

impl OpVerifier<'_> {
    pub(super) fn unary(&self, op: UnaryOp) -> Check {
        let [operand] = self.operands()?;
        self.applies_to(operand, op.result_type(operand.element))
    }

    pub(super) fn binary(&self, op: BinaryOp) -> Check {
        let [lhs, rhs] = self.operands()?;
        require!(lhs == rhs, "its operands differ: {lhs} and {rhs}");
        self.applies_to(lhs, op.result_type(lhs.element))
    }

    fn applies_to(&self, operand: &TensorType, result: Option<ElementType>) -> Check {
        let result = result.ok_or_else(|| format!("it does not take {}", operand.element))?;
        self.gives(&operand.shape, result)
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
