//! Arithmetic on known integers that are affine in the position: iotas, device numbers, offsets.
//!
//! It is done outright where that takes few cuts. A causal mask would take one for each row, so
//! there the source gives the op a rule like any other.

use shardcheck_ir::ElementType;
use shardcheck_ir::ops::{BinaryOp, Comparison};

use super::{Algebra, Function, Side};
use crate::affine::{Affine, Cut, Int};
use crate::claim::{Claim, Kind, Symbol};
use crate::number;
use crate::table::Window;

/// So many cuts or points count as few in the source, unless there are more devices.
const FEW: Int = 32;
/// The per-device program has no rule to fall back on, so it goes further.
const MANY: Int = 4096;

/// The sum, difference or multiple, before it wraps.
pub fn linear(op: BinaryOp, a: &Claim, b: &Claim) -> Option<Affine> {
    let [a, b] = [a.as_affine()?, b.as_affine()?];
    let scale = |ramp: &Affine, factor: Int| {
        let size = ramp.steps().iter().fold(ramp.base.abs(), |size, step| size.max(step.abs()));
        size.checked_mul(factor.abs()).filter(|&size| size < 1 << 64).map(|_| ramp.times(factor))
    };
    match (op, a.as_constant(), b.as_constant()) {
        (BinaryOp::Add, ..) => Some(a.plus(b)),
        (BinaryOp::Subtract, ..) => Some(a.minus(b)),
        (BinaryOp::Multiply, Some(factor), _) => scale(b, factor),
        (BinaryOp::Multiply, _, Some(factor)) => scale(a, factor),
        _ => None,
    }
}

pub fn compare(
    comparison: Comparison,
    a: &Affine,
    b: &Affine,
    counts: &[Int],
) -> Result<bool, Cut> {
    let at_least = || a.is_at_least(b, counts);
    let at_most = || b.is_at_least(a, counts);
    Ok(match comparison {
        Comparison::Eq => at_least()? && at_most()?,
        Comparison::Ne => !(at_least()? && at_most()?),
        Comparison::Ge => at_least()?,
        Comparison::Gt => !at_most()?,
        Comparison::Le => at_most()?,
        Comparison::Lt => !at_least()?,
    })
}

impl Algebra {
    fn few(&self) -> Int {
        if self.side == Side::Source { FEW.max(self.shape[0]) } else { MANY.max(self.shape[0]) }
    }

    /// `None` if it would take many cuts.
    fn divide(
        &self,
        ramp: &Affine,
        divisor: Int,
        window: &Window,
    ) -> Result<Option<(Affine, Affine)>, Cut> {
        let (low, high) = ramp.range(window.counts);
        let cuts = ((high - low) / divisor + 1).saturating_mul(1 + ramp.slant(window.counts));
        match ramp.divide(divisor, window.counts) {
            Err(cut) if cuts > self.few() && !window.can_refine(cut) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    pub(super) fn wrapped(
        &self,
        ramp: Affine,
        element: ElementType,
        window: &Window,
    ) -> Result<Option<Claim>, Cut> {
        let (least, greatest) = number::exact_range(element);
        let parts = self.divide(&ramp.offset(-least), greatest - least + 1, window)?;
        Ok(parts.map(|(_, rest)| Claim::affine(rest.offset(least))))
    }

    /// An integer op of two ramps, if it gives a third.
    pub(super) fn ramp_binary(
        &self,
        op: BinaryOp,
        a: &Claim,
        b: &Claim,
        element: ElementType,
        window: &Window,
    ) -> Result<Option<Claim>, Cut> {
        let (Some(left), Some(right)) = (a.as_affine(), b.as_affine()) else { return Ok(None) };
        let counts = window.counts;
        if let (Some(a), Some(b)) = (left.as_constant(), right.as_constant()) {
            return Ok(number::integer_binary(op, a, b, element).map(Claim::integer));
        }
        if element != ElementType::Bool
            && let Some(ramp) = linear(op, a, b)
        {
            return self.wrapped(ramp, element, window);
        }
        let power = right
            .as_constant()
            .filter(|it| (0..element.bits().into()).contains(it))
            .map(|it| 1 << it);
        let positive = right.as_constant().filter(|&it| it > 0);
        let mask = positive.filter(|mask| mask & (mask + 1) == 0);
        let is_natural = left.range(counts).0 >= 0;
        let is_simple = left.minus(right).slant(counts) <= self.few();
        let ramp = match (op, power, positive, mask) {
            (BinaryOp::Maximum, ..) if is_simple => Some(Affine::max(left, right, counts)?),
            (BinaryOp::Minimum, ..) if is_simple => Some(Affine::min(left, right, counts)?),
            (BinaryOp::ShiftLeft, Some(power), ..) => {
                let product = linear(BinaryOp::Multiply, a, &Claim::integer(power));
                return product.map_or(Ok(None), |ramp| self.wrapped(ramp, element, window));
            }
            (BinaryOp::ShiftRightLogical, Some(divisor), ..)
            | (BinaryOp::Divide, _, Some(divisor), _)
                if is_natural =>
            {
                self.divide(left, divisor, window)?.map(|parts| parts.0)
            }
            (BinaryOp::Remainder, _, Some(divisor), _) if is_natural => {
                self.divide(left, divisor, window)?.map(|parts| parts.1)
            }
            (BinaryOp::And, .., Some(mask)) => {
                self.divide(left, mask + 1, window)?.map(|parts| parts.1)
            }
            _ => None,
        };
        match ramp {
            Some(ramp) => Ok(Some(Claim::affine(ramp))),
            None => self.to_points(&[left, right], counts).map(|()| None),
        }
    }

    /// Asks for single points, if there are few.
    fn to_points(&self, ramps: &[&Affine], counts: &[Int]) -> Result<(), Cut> {
        let moving = || (0..counts.len()).filter(|&it| ramps.iter().any(|ramp| ramp.step(it) != 0));
        let points = moving().fold(1, |points: Int, it| points.saturating_mul(counts[it]));
        // Both sides have the same bound here, or one would fold what the other names.
        let is_few = points <= FEW.max(self.shape[0]);
        moving().next().filter(|_| is_few).map_or(Ok(()), |variable| Err(Cut::at(variable, 1)))
    }

    /// Settles a comparison of two ramps, unless the source has, or should get, a rule for it.
    pub(super) fn of_ramps(&mut self, claim: Claim, window: &Window) -> Result<Claim, Cut> {
        let Kind::Apply(operator) = claim.kind else { return Ok(claim) };
        let Function::Compare { comparison, .. } = self.operators[operator as usize].function
        else {
            return Ok(claim);
        };
        let is_real = !self.operators[operator as usize].operand.is_complex();
        if !is_real || claim.terms.iter().any(|term| term.symbol != Symbol::Integer) {
            return Ok(claim);
        }
        let [a, b] = [0, 1].map(|at| claim.terms[at].index());
        let both_move = a.as_constant().is_none() && b.as_constant().is_none();
        let slant = a.minus(b).slant(window.counts);
        let is_steep = slant > if both_move { 0 } else { FEW };
        if self.side == Side::Devices
            && (both_move || is_steep)
            && let Some(known) = self.recall(&claim, window.counts)
        {
            return Ok(known);
        }
        match compare(comparison, a, b, window.counts) {
            Err(_) if is_steep && (self.side == Side::Source || slant > MANY) => Ok(claim),
            outcome => outcome.map(|holds| Claim::integer(holds.into())),
        }
    }
}
