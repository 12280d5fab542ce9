//! Integers as linear forms over symbols, and the question whether such a form can be zero.

use smallvec::SmallVec;

/// Stands for an integer in `0..count`: a loop's iteration, a tile's coordinate, or an unknown.
/// Symbols are numbered in program order, so those made inside a region exceed those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Symbol {
    pub number: u32,
    pub count: i64,
}

/// No buffer is longer, so this serves as the count of whatever has no known bound.
pub(super) const UNBOUNDED: i64 = shardcheck_ir::limits::MAX_ELEMENTS as i64;

/// With coefficients below this, no sum of products with counts overflows.
const MAX_COEFFICIENT: i128 = 1 << 56;

/// More symbols than this in one offset would make every form that follows slow to copy.
const MAX_TERMS: usize = 16;

pub(super) type Terms = SmallVec<[(Symbol, i64); 1]>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Linear {
    pub constant: i128,
    /// In order of symbol, without zeros.
    pub terms: Terms,
}

impl Linear {
    pub fn constant(value: i64) -> Self {
        Self { constant: value.into(), terms: Terms::new() }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then(|| self.constant.try_into().ok())?
    }

    /// `self + factor * other`, unless that is too large.
    pub fn plus(&self, factor: i64, other: &Linear) -> Option<Self> {
        let constant = self.constant.checked_add(other.constant.checked_mul(factor.into())?)?;
        let mut terms = self.terms.clone();
        for &(symbol, coefficient) in &other.terms {
            let position = terms.partition_point(|term| term.0 < symbol);
            if terms.get(position).is_none_or(|term| term.0 != symbol) {
                terms.insert(position, (symbol, 0));
            }
            let sum = i128::from(terms[position].1) + i128::from(factor) * i128::from(coefficient);
            terms[position].1 = (sum.abs() < MAX_COEFFICIENT).then_some(sum as i64)?;
        }
        terms.retain(|term| term.1 != 0);
        (constant.abs() < 1 << 110 && terms.len() <= MAX_TERMS).then_some(Self { constant, terms })
    }

    pub fn times(&self, other: &Linear) -> Option<Self> {
        match (self.as_constant(), other.as_constant()) {
            (Some(factor), _) => Self::default().plus(factor, other),
            (_, factor) => Self::default().plus(factor?, self),
        }
    }
}

/// `start + Σ stride·x`, where each `x` ranges over `0..count`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Lattice {
    pub start: i128,
    /// Each `(stride, count)`, with positive strides. [`Lattice::normalise`] sorts them.
    pub axes: SmallVec<[(i128, i128); 2]>,
}

impl Lattice {
    pub fn extend(&mut self, stride: i64, count: i64) {
        let stride = i128::from(stride);
        let count = i128::from(count.min(2 * UNBOUNDED));
        if stride != 0 && count > 1 {
            self.start += stride.min(0) * (count - 1);
            self.axes.push((stride.abs(), count));
        }
    }

    /// Sorts the axes, and merges each pair that together make one progression.
    pub fn normalise(&mut self) {
        self.axes.sort_unstable();
        self.axes.dedup_by(|&mut (stride, count), inner| {
            let merges = stride % inner.0 == 0 && stride / inner.0 <= inner.1;
            if merges {
                inner.1 += stride / inner.0 * (count - 1);
            }
            merges
        });
    }

    /// The distance from the least point to the greatest.
    pub fn span(&self) -> i128 {
        span(&self.axes)
    }

    /// Whether zero is one of the points. This is a bounded knapsack problem: the search is exact,
    /// but answers yes once it has made too many attempts.
    pub fn may_hold_zero(mut self) -> bool {
        self.normalise();
        reaches(&self.axes, -self.start, &mut 100_000)
    }
}

pub(super) fn span<'a>(axes: impl IntoIterator<Item = &'a (i128, i128)>) -> i128 {
    axes.into_iter().map(|(stride, count)| stride * (count - 1)).sum()
}

fn reaches(axes: &[(i128, i128)], target: i128, attempts: &mut u32) -> bool {
    let Some((&(stride, count), rest)) = axes.split_last() else { return target == 0 };
    if target < 0 || target > span(axes) {
        return false;
    } else if rest.is_empty() {
        return target % stride == 0;
    }
    if let [(1, _)] = rest {
        // The common case, of rows of neighbouring elements.
        return target - stride * (target / stride).min(count - 1) <= span(rest);
    }
    // What is left for the other axes must be within their span, and a multiple of their divisor.
    let divisor = rest.iter().fold(0, |divisor, axis| extended_gcd(divisor, axis.0).0);
    let (common, inverse) = extended_gcd(stride, divisor);
    if target % common != 0 {
        return false;
    }
    let period = divisor / common;
    let residue = target / common % period * inverse;
    let least = ((target - span(rest)).max(0) + stride - 1) / stride;
    let mut x = least + (residue - least).rem_euclid(period);
    while x <= (count - 1).min(target / stride) {
        *attempts = attempts.saturating_sub(1);
        if *attempts == 0 || reaches(rest, target - stride * x, attempts) {
            return true;
        }
        x += period;
    }
    false
}

/// The greatest common divisor `g`, and an `x` with `a·x ≡ g (mod b)`.
fn extended_gcd(mut a: i128, mut b: i128) -> (i128, i128) {
    let mut x = 1;
    let mut next = 0;
    while b != 0 {
        (x, next) = (next, x - a / b * next);
        (a, b) = (b, a % b);
    }
    (a, x)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Lattice;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn the_search_agrees_with_enumeration(
            start in -150i64..150,
            axes in prop::collection::vec((-30i64..30, 1i64..6), 0..5),
        ) {
            let mut lattice = Lattice { start: start.into(), ..Lattice::default() };
            let mut points = vec![start];
            for (stride, count) in axes {
                lattice.extend(stride, count);
                points = points.iter().flat_map(|p| (0..count).map(move |x| p + stride * x)).collect();
            }
            prop_assert_eq!(lattice.may_hold_zero(), points.contains(&0));
        }
    }
}
