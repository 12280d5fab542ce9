//! Element-wise ops on tensors.

use shardcheck_ir::ops::{BinaryOp, CompareType};
use shardcheck_ir::{ElementType, FloatFormat, OpKind};

use super::{Frame, Machine, Step};
use crate::affine::{Cut, Int};
use crate::algebra::{Algebra, Side};
use crate::claim::{Claim, domain};
use crate::precision::Precision;
use crate::stop::Stop;
use crate::table::Window;
use crate::tensor::Tensor;

impl<'m> Machine<'m> {
    /// A scalar repeated to `shape`; anything else as it is.
    pub(super) fn splat(&mut self, tensor: &Tensor, shape: &[Int]) -> Result<Tensor, Stop> {
        if tensor.shape[..] == *shape {
            return Ok(tensor.clone());
        }
        let flat = [shape[0], shape[1..].iter().product()];
        Ok(self.algebra.rearrange(tensor, &flat, |at| at[..1].into())?.reshaped(shape))
    }

    /// Applies `function` at each position of tensors of one shape.
    pub(super) fn zip<const N: usize>(
        &mut self,
        operands: [&Tensor; N],
        function: impl Fn(&mut Algebra, [Claim; N], &Window) -> Result<Claim, Cut>,
    ) -> Result<Tensor, Stop> {
        let finest =
            operands.iter().max_by_key(|tensor| tensor.table.radices.len()).unwrap_or(&operands[0]);
        self.algebra.tabulate_like(finest, |algebra, window| {
            let mut claims = [const { None }; N];
            for (claim, operand) in claims.iter_mut().zip(operands) {
                *claim = Some(operand.under(window)?);
            }
            let result =
                function(algebra, claims.map(|claim| claim.expect("it was just read")), window)?;
            algebra.settle(result, window)
        })
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        operands: [&Tensor; 2],
        element: ElementType,
    ) -> Result<Tensor, Stop> {
        self.zip(operands, |algebra, claims, window| algebra.binary(op, claims, element, window))
    }

    pub(super) fn convert(
        &mut self,
        tensor: &Tensor,
        types: [ElementType; 2],
    ) -> Result<Tensor, Stop> {
        if types[0] == types[1] {
            return Ok(tensor.clone());
        }
        self.zip([tensor], |algebra, [claim], window| algebra.convert(claim, types, window))
    }

    pub(super) fn select(
        &mut self,
        [condition, a, b]: [&Tensor; 3],
        element: ElementType,
    ) -> Result<Tensor, Stop> {
        let condition = self.splat(condition, &a.shape)?;
        // A branch that is not taken must not cut the result.
        self.algebra.tabulate_like(a, |algebra, window| {
            let condition = condition.under(window)?;
            if let Some(known) = condition.whole_number() {
                return if known == 0 { b } else { a }.under(window);
            }
            let result =
                algebra.select([condition, a.under(window)?, b.under(window)?], element, window)?;
            algebra.settle(result, window)
        })
    }

    pub(super) fn elementwise(
        &mut self,
        step: Step<'m>,
        frame: &Frame<'m>,
        operands: &[Tensor],
    ) -> Result<Tensor, Stop> {
        let shape = self.result_shape(step, 0);
        let result = step.result_element(0);
        let element = step.operand_element(0);
        let operands =
            operands.iter().map(|it| self.splat(it, &shape)).collect::<Result<Vec<_>, _>>()?;
        // Only a select's and a clamp's types may differ without the op saying so.
        let is_mixed = (1..operands.len())
            .any(|at| step.operand_element(at) != step.operand_element(operands.len() - 1))
            || (step.op.kind != OpKind::Select
                && step.operand_element(operands.len() - 1) != element);
        match (&step.op.kind, &operands[..]) {
            _ if is_mixed || step.op.unmodelled_attribute().is_some() => {}
            (&OpKind::Unary(op), [a]) if op.result_type(element) == Some(result) => {
                return self.zip([a], |algebra, [a], window| algebra.unary(op, a, element, window));
            }
            (&OpKind::Binary(op), [a, b]) if op.result_type(element) == Some(result) => {
                return self.binary(op, [a, b], element);
            }
            (OpKind::Fma, [a, b, c]) if element == result => {
                let product = self.binary(BinaryOp::Multiply, [a, b], element)?;
                return self.binary(BinaryOp::Add, [&product, c], element);
            }
            (&OpKind::Compare { comparison_direction: direction, compare_type }, [a, b]) => {
                let total_order = compare_type == Some(CompareType::TotalOrder);
                let is_own_order = match compare_type {
                    Some(CompareType::Signed) => !element.is_unsigned(),
                    Some(CompareType::Unsigned) => !element.is_signed(),
                    _ => true,
                };
                if is_own_order {
                    return self.zip([a, b], |algebra, pair, window| {
                        algebra.compare(direction, total_order, pair, element, window)
                    });
                }
            }
            (OpKind::Select, [condition, a, b]) if step.operand_element(1) == result => {
                return self.select([condition, a, b], result);
            }
            (OpKind::Clamp, [low, a, high]) if element == result => {
                return self.zip([low, a, high], |algebra, claims, window| {
                    algebra.clamp(claims, element, window)
                });
            }
            (OpKind::Convert, [a]) => return self.convert(a, [element, result]),
            (&OpKind::ReducePrecision { exponent_bits, mantissa_bits }, [a])
                if element.is_float() && element == result =>
            {
                let format = FloatFormat::ieee(exponent_bits, mantissa_bits);
                let text = format!("reduce precision to {format:?}");
                // Unlike a conversion it may not be dropped, so the source's is a function of its own.
                if step.side == Side::Source
                    && !Precision::of_format(format).covers(Precision::of(element))
                {
                    self.functions.entry(text.clone()).or_default();
                }
                // With fewer exponent bits it also flushes what a conversion keeps as subnormal.
                let flushes =
                    element.float_format().is_some_and(|own| exponent_bits < own.exponent_bits());
                if flushes || self.functions.contains_key(&text) {
                    return self.algebra.call_on(&text, &shape, &operands, domain(element));
                }
                return self.zip([a], |algebra, [a], window| algebra.round(a, format, window));
            }
            _ => {}
        }
        let types: Vec<_> = (0..operands.len()).map(|at| step.operand_element(at)).collect();
        let text = format!("{} {types:?}", self.describe(step, frame)?);
        self.algebra.call_on(&text, &shape, &operands, result)
    }
}
