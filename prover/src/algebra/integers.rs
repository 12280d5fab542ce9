//! Integers that are data, followed through the clamps, offsets and comparisons that a
//! partitioner puts round an index.

use shardcheck_ir::ElementType;
use shardcheck_ir::ops::BinaryOp;

use super::{Algebra, Side};
use crate::affine::{Affine, Cut, Int};
use crate::claim::{Claim, Kind, Monoid, Symbol, Term};
use crate::guard::Guard;
use crate::number;
use crate::table::Window;

/// `clamp(low, x, high) + shift`, where `x` is an element of a value.
pub(super) struct Shifted {
    pub symbol: Symbol,
    pub index: Affine,
    pub low: Affine,
    pub high: Affine,
    pub shift: Affine,
    /// The type that it wraps into, if it can leave that type's range.
    pub wraps: Option<ElementType>,
}

impl Shifted {
    pub(super) fn range(&self, counts: &[Int]) -> (Int, Int) {
        (self.low.plus(&self.shift).range(counts).0, self.high.plus(&self.shift).range(counts).1)
    }

    pub(super) fn fits(&self, element: ElementType, counts: &[Int]) -> bool {
        let (least, greatest) = number::exact_range(element);
        let (low, high) = self.range(counts);
        least <= low && high <= greatest
    }

    /// Where it lies between two bounds, neither of which need be given. `None` is nowhere.
    pub(super) fn within(
        &self,
        bounds: [Option<Affine>; 2],
        range: (Int, Int),
        counts: &[Int],
    ) -> Result<Option<Guard>, Cut> {
        let mut guard = Guard {
            symbol: self.symbol,
            index: self.index.clone(),
            low: Affine::constant(range.0),
            high: Affine::constant(range.1),
        };
        let [low, high] = bounds.map(|bound| Some(bound?.minus(&self.shift)));
        if let Some(low) = low {
            if !self.high.is_at_least(&low, counts)? {
                return Ok(None);
            }
            if !self.low.is_at_least(&low, counts)? {
                guard.low = low;
            }
        }
        if let Some(high) = high {
            if !high.is_at_least(&self.low, counts)? {
                return Ok(None);
            }
            if !high.is_at_least(&self.high, counts)? {
                guard.high = high;
            }
        }
        Ok(Some(guard))
    }
}

impl Algebra {
    pub(super) fn as_shifted(&self, claim: &Claim, counts: &[Int]) -> Option<Shifted> {
        let term = claim.terms.first().filter(|term| matches!(term.symbol, Symbol::Value(_)))?;
        let (least, greatest) = self.ranges()(term.symbol);
        let [low, high, shift] = match claim.kind {
            Kind::Element => [least, greatest, 0].map(Affine::constant),
            Kind::Shifted(_) => [1, 2, 3].map(|which| term.forms[which].clone()),
            _ => return None,
        };
        let mut shifted = Shifted {
            symbol: term.symbol,
            index: term.index().clone(),
            low,
            high,
            shift,
            wraps: None,
        };
        if let Kind::Shifted(element) = claim.kind {
            shifted.wraps = (!shifted.fits(element, counts)).then_some(element);
        }
        Some(shifted)
    }

    pub(super) fn claim_for(&self, shifted: Shifted, element: ElementType) -> Claim {
        let Shifted { symbol, index, low, high, shift, .. } = shifted;
        let (least, greatest) = self.ranges()(symbol);
        if [&low, &high, &shift].map(Affine::as_constant) == [least, greatest, 0].map(Some) {
            return Claim::element(symbol, index);
        }
        let mut term = Term::new(symbol, index);
        term.forms.extend([low, high, shift]);
        Claim::new(Kind::Shifted(element), [term])
    }

    /// An integer in the form in which it can be clamped and compared. A sum that may wrap is
    /// a value of its own if the source computes it.
    pub fn index(&mut self, claim: Claim, window: &Window) -> Result<Claim, Cut> {
        match (claim.kind, self.as_shifted(&claim, window.counts)) {
            (Kind::Shifted(_), Some(Shifted { wraps: None, .. })) | (Kind::PartlyShifted(_), _) => {
                Ok(claim)
            }
            (Kind::Shifted(_), _) if self.side == Side::Devices => {
                Ok(self.recall(&claim, window.counts).unwrap_or(claim))
            }
            _ => self.seal(claim, window),
        }
    }

    /// The same integer in another type, if that holds it.
    pub(super) fn retype(
        &mut self,
        claim: Claim,
        to: ElementType,
        window: &Window,
    ) -> Result<Option<Claim>, Cut> {
        let claim = self.index(claim, window)?;
        if let Some(ramp) = claim.as_affine() {
            return self.wrapped(ramp.clone(), to, window);
        }
        let shifted = self.as_shifted(&claim, window.counts);
        let same = shifted.filter(|it| it.wraps.is_none() && it.fits(to, window.counts));
        Ok(same.map(|shifted| self.claim_for(shifted, to)))
    }

    pub(super) fn integer_binary(
        &mut self,
        op: BinaryOp,
        a: &Claim,
        b: &Claim,
        element: ElementType,
        window: &Window,
    ) -> Result<Option<Claim>, Cut> {
        if let Some(known) = self.ramp_binary(op, a, b, element, window)? {
            return Ok(Some(known));
        }
        let monoid = Monoid::of(op, element);
        let absorbing = match monoid {
            Some(Monoid::Arithmetic(BinaryOp::And | BinaryOp::Multiply, _)) => Some(0),
            Some(Monoid::Arithmetic(BinaryOp::Or, ElementType::Bool)) => Some(1),
            _ => None,
        };
        if absorbing.is_some() && [a, b].iter().any(|it| it.whole_number() == absorbing) {
            return Ok(absorbing.map(Claim::integer));
        }
        if element == ElementType::Bool {
            return absorbing
                .map_or(Ok(None), |absorbing| self.join_tests(a, b, absorbing == 0, window));
        }
        let is_test = |claim: &Claim| matches!(claim.kind, Kind::Test { .. });
        if op == BinaryOp::Multiply && (is_test(a) || is_test(b)) {
            let [test, value] = if is_test(a) { [a, b] } else { [b, a] };
            return self
                .select([test.clone(), value.clone(), Claim::integer(0)], element, window)
                .map(Some);
        }
        let (data, ramp) = match (a.as_affine(), b.as_affine(), op) {
            (None, Some(ramp), _) => (a, ramp),
            (Some(ramp), None, BinaryOp::Add | BinaryOp::Maximum | BinaryOp::Minimum) => (b, ramp),
            _ => return Ok(None),
        };
        let is_followed = matches!(
            op,
            BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Maximum | BinaryOp::Minimum
        );
        if !is_followed || matches!(data.kind, Kind::Fold(_)) {
            return Ok(None);
        }
        let counts = window.counts;
        // A compiler joins the constants that are added, and subtracts its own offsets.
        let is_joined = op == BinaryOp::Add && matches!(data.kind, Kind::Shifted(_));
        let data = if is_joined { data.clone() } else { self.index(data.clone(), window)? };
        let Some(mut shifted) = self.as_shifted(&data, counts) else { return Ok(None) };
        let bound = ramp.minus(&shifted.shift);
        match op {
            BinaryOp::Add => shifted.shift.add_scaled(ramp, 1),
            BinaryOp::Subtract => shifted.shift.add_scaled(ramp, -1),
            _ if shifted.wraps.is_some() => return Ok(None),
            BinaryOp::Maximum if bound.is_at_least(&shifted.high, counts)? => {
                return Ok(Some(Claim::affine(ramp.clone())));
            }
            BinaryOp::Maximum => shifted.low = Affine::max(&shifted.low, &bound, counts)?,
            _ if shifted.low.is_at_least(&bound, counts)? => {
                return Ok(Some(Claim::affine(ramp.clone())));
            }
            _ => shifted.high = Affine::min(&shifted.high, &bound, counts)?,
        }
        Ok(Some(self.claim_for(shifted, element)))
    }

    /// An index as what it is counted from, and the offset. Only an offset that cannot wrap is
    /// taken off, unless `may_wrap`.
    pub fn without_offset(
        &mut self,
        index: Claim,
        may_wrap: bool,
        window: &Window,
    ) -> Result<[Claim; 2], Cut> {
        let index = self.index(index, window)?;
        let shifted =
            self.as_shifted(&index, window.counts).filter(|it| may_wrap || it.wraps.is_none());
        let (Some(mut shifted), Kind::Shifted(element)) = (shifted, index.kind) else {
            return Ok([index, Claim::integer(0)]);
        };
        let offset = Claim::affine(std::mem::take(&mut shifted.shift));
        Ok(if shifted.fits(element, window.counts) {
            [self.claim_for(shifted, element), offset]
        } else {
            [index, Claim::integer(0)]
        })
    }

    /// A start index as gathers and dynamic slices clamp it.
    pub fn clamp_start(
        &mut self,
        index: Claim,
        last: Int,
        element: ElementType,
        window: &Window,
    ) -> Result<Claim, Cut> {
        let [low, high] = [0, last.min(number::exact_range(element).1)].map(Affine::constant);
        if let Some(ramp) = index.as_affine() {
            return Ok(Claim::affine(Affine::min(
                &Affine::max(ramp, &low, window.counts)?,
                &high,
                window.counts,
            )?));
        }
        if let (Kind::PartlyShifted(_), [_, first, end, shift, default]) =
            (index.kind, &index.terms[0].forms[..])
        {
            let ends = [first.plus(shift), end.plus(shift), default.clone()];
            if ends.iter().all(|end| end.stays_within((0, last), window.counts)) {
                return Ok(index);
            }
        }
        let clamped =
            self.clamp([Claim::affine(low), index, Claim::affine(high)], element, window)?;
        self.index(clamped, window)
    }
}
