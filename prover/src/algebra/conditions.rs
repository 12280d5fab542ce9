//! Conditions on an integer that is data, as guards.

use shardcheck_ir::ops::Comparison;

use super::integers::Shifted;
use super::{Algebra, Side, ramps};
use crate::affine::{Affine, Cut, Int};
use crate::claim::{Claim, Kind, Symbol, Term};
use crate::guard::{self, Guard};
use crate::number;
use crate::table::Window;

impl Algebra {
    /// "And" of two tests, or without `both` "or", if that is one test again.
    pub(super) fn join_tests(
        &mut self,
        a: &Claim,
        b: &Claim,
        both: bool,
        window: &Window,
    ) -> Result<Option<Claim>, Cut> {
        if ![a, b].iter().all(|claim| matches!(claim.kind, Kind::Test { .. })) {
            return Ok(None);
        }
        let ranges = self.ranges();
        let narrow = |cases, test| guard::where_is(test, both, cases, window.counts, &ranges);
        let cases = [a, b].into_iter().try_fold(guard::truth(), narrow)?;
        guard::any_of(cases, !both, window.counts, &ranges)
    }

    /// Whether the value lies between the bounds that are given, or with `negated` outside them.
    fn between(
        &self,
        shifted: &Shifted,
        mut bounds: [Option<Affine>; 2],
        negated: bool,
        counts: &[Int],
    ) -> Result<Option<Claim>, Cut> {
        let ranges = self.ranges();
        let mut laps = vec![0];
        // A value that wraps is between them also where it is a whole period away.
        if let Some(element) = shifted.wraps {
            let (least, greatest) = number::exact_range(element);
            let period = greatest - least + 1;
            let (low, high) = shifted.range(counts);
            if low < least - period || high > greatest + period {
                return Ok(None);
            }
            let [least, greatest] = [least, greatest].map(Affine::constant);
            bounds[0] = Some(Affine::max(bounds[0].as_ref().unwrap_or(&least), &least, counts)?);
            bounds[1] =
                Some(Affine::min(bounds[1].as_ref().unwrap_or(&greatest), &greatest, counts)?);
            laps.extend([-period, period]);
        }
        let mut cases = Vec::new();
        for lap in laps {
            let bounds = bounds.clone().map(|bound| Some(bound?.offset(lap)));
            if let Some(guard) = shifted.within(bounds, ranges(shifted.symbol), counts)? {
                cases.extend(guard::where_all(&[guard], guard::truth(), counts, &ranges)?);
            }
        }
        guard::any_of(cases, negated, counts, &ranges)
    }

    /// A comparison of data with a known integer, as a guard. `Gt` and `Ge` must have been turned round.
    pub(super) fn test(
        &mut self,
        comparison: Comparison,
        a: &Claim,
        b: &Claim,
        window: &Window,
    ) -> Result<Option<Claim>, Cut> {
        let counts = window.counts;
        let (data, ramp, data_is_left) = match (a.as_affine(), b.as_affine()) {
            (None, Some(ramp)) => (a, ramp, true),
            (Some(ramp), None) => (b, ramp, false),
            _ => return Ok(None),
        };
        let data = self.index(data.clone(), window)?;
        let Some(shifted) = self.as_shifted(&data, counts) else { return Ok(None) };
        let strict = Int::from(comparison == Comparison::Lt);
        let bounds = match (comparison, data_is_left) {
            (Comparison::Eq | Comparison::Ne, _) => [Some(ramp.clone()), Some(ramp.clone())],
            (_, true) => [None, Some(ramp.offset(-strict))],
            (_, false) => [Some(ramp.offset(strict)), None],
        };
        self.between(&shifted, bounds, comparison == Comparison::Ne, counts)
    }

    /// Whether an index lies in `low..=high`, which need not fit its type. The answer is a constant,
    /// a test, or lost.
    pub fn lies_in(
        &mut self,
        index: &Claim,
        [low, high]: [Affine; 2],
        window: &Window,
    ) -> Result<Claim, Cut> {
        let counts = window.counts;
        if let Some(ramp) = index.as_affine() {
            let holds = ramps::compare(Comparison::Ge, ramp, &low, counts)?
                && high.is_at_least(ramp, counts)?;
            return Ok(Claim::integer(holds.into()));
        }
        if let Kind::PartlyShifted(_) = index.kind {
            return Ok(self
                .partly_lies_in(&index.terms[0], [low, high], counts)?
                .unwrap_or_else(|| Claim::of(Symbol::UNKNOWN)));
        }
        let lost = Claim::of(index.symbol().map_or(Symbol::UNKNOWN, Symbol::without_skeleton));
        let Some(shifted) = self.as_shifted(index, counts) else { return Ok(lost) };
        Ok(self.between(&shifted, [Some(low), Some(high)], false, counts)?.unwrap_or(lost))
    }

    fn partly_lies_in(
        &self,
        term: &Term,
        [low, high]: [Affine; 2],
        counts: &[Int],
    ) -> Result<Option<Claim>, Cut> {
        let ranges = self.ranges();
        let [index, first, last, shift, default] =
            [0, 1, 2, 3, 4].map(|which| term.forms[which].clone());
        let own = Guard { symbol: term.symbol, index, low: first, high: last };
        let wanted = Guard { low: low.minus(&shift), high: high.minus(&shift), ..own.clone() };
        let mut cases = guard::where_all(&[own.clone(), wanted], guard::truth(), counts, &ranges)?;
        if default.is_at_least(&low, counts)? && high.is_at_least(&default, counts)? {
            cases.extend(guard::where_not_all(&[own], &guard::truth(), counts, &ranges)?);
        }
        guard::any_of(cases, false, counts, &ranges)
    }

    /// An offset index that the source lacks, where `guard` holds of the same element, and elsewhere
    /// `default`. A partitioner writes what is there already at that place.
    pub(super) fn only_shifted_within(
        &mut self,
        claim: &Claim,
        guard: &Guard,
        default: Int,
        counts: &[Int],
    ) -> Result<Option<Claim>, Cut> {
        let (Side::Devices, Kind::Shifted(element), Some(mut shifted)) =
            (self.side, claim.kind, self.as_shifted(claim, counts))
        else {
            return Ok(None);
        };
        if (shifted.symbol, &shifted.index) != (guard.symbol, &guard.index)
            || self.recall(claim, counts).is_some()
        {
            return Ok(None);
        }
        let is_unclamped = guard.low.is_at_least(&shifted.low, counts)?
            && shifted.high.is_at_least(&guard.high, counts)?;
        shifted.low = guard.low.clone();
        shifted.high = guard.high.clone();
        let is_exact = is_unclamped && shifted.fits(element, counts);
        let mut term = Term::new(shifted.symbol, shifted.index);
        term.forms.extend([shifted.low, shifted.high, shifted.shift, Affine::constant(default)]);
        Ok(is_exact.then(|| Claim::new(Kind::PartlyShifted(element), [term])))
    }

    /// An index in a form that is exact where a test holds, and that test. It fails where the index wraps.
    pub fn unwrapped(&mut self, index: Claim, window: &Window) -> Result<[Claim; 2], Cut> {
        let index = self.index(index, window)?;
        let wrapping = self.as_shifted(&index, window.counts).and_then(|it| Some((it.wraps?, it)));
        let Some((element, mut shifted)) = wrapping else { return Ok([index, Claim::integer(1)]) };
        let (least, greatest) = number::exact_range(element);
        let [least, greatest] = [least, greatest].map(Affine::constant);
        shifted.wraps = None;
        let bounds = [Some(least.clone()), Some(greatest.clone())];
        let stays = self
            .between(&shifted, bounds, false, window.counts)?
            .unwrap_or_else(|| Claim::integer(0));
        if stays.whole_number() == Some(0) {
            return Ok([Claim::integer(0), stays]);
        }
        shifted.low = Affine::max(&shifted.low, &least.minus(&shifted.shift), window.counts)?;
        shifted.high = Affine::min(&shifted.high, &greatest.minus(&shifted.shift), window.counts)?;
        Ok([self.claim_for(shifted, element), stays])
    }
}
