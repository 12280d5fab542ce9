//! Sets of a buffer's elements, and whether two of them meet.

use super::linear::{Lattice, Linear, Symbol, Terms, UNBOUNDED};

/// The elements at `terms + lattice`, counted from the start of the root buffer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Region {
    pub terms: Terms,
    pub lattice: Lattice,
}

impl Region {
    /// `axes` are strides with their sizes.
    pub fn new(offset: Linear, axes: impl IntoIterator<Item = (i64, i64)>) -> Self {
        let mut lattice = Lattice { start: offset.constant, ..Lattice::default() };
        axes.into_iter().for_each(|(stride, size)| lattice.extend(stride, size));
        lattice.normalise();
        Self { terms: offset.terms, lattice }
    }

    pub fn whole() -> Self {
        Self::new(Linear::constant(-UNBOUNDED), [(1, 2 * UNBOUNDED)])
    }

    fn is_dense(&self) -> bool {
        matches!(self.lattice.axes[..], [] | [(1, _)])
    }

    fn is_whole(&self) -> bool {
        let reach = i128::from(UNBOUNDED);
        let Lattice { start, .. } = self.lattice;
        self.is_dense()
            && start <= -reach
            && start + self.lattice.span() >= reach - 1
            && self.terms.is_empty()
    }

    /// The number of elements, if it is known.
    pub fn size(&self) -> Option<u64> {
        let size = self.lattice.axes.iter().try_fold(1i128, |size, axis| size.checked_mul(axis.1));
        size.filter(|&size| size < UNBOUNDED.into()).map(|size| size as u64)
    }

    /// The union over all values of the symbols numbered `first` and above.
    pub fn over_all(&self, first: u32) -> Self {
        let mut region = self.clone();
        let kept = self.terms.partition_point(|term| term.0.number < first);
        for (symbol, coefficient) in region.terms.drain(kept..) {
            region.lattice.extend(coefficient, symbol.count);
        }
        region.lattice.normalise();
        region
    }

    /// Whether all of `other` is certainly within this region.
    pub fn covers(&self, other: &Self) -> bool {
        let outer = &self.lattice;
        let inner = &other.lattice;
        let encloses = self.is_dense()
            && outer.start <= inner.start
            && inner.start + inner.span() <= outer.start + outer.span();
        self == other || self.is_whole() || (encloses && self.terms == other.terms)
    }

    /// Whether the two may share an element, each symbol having the same value in both.
    pub fn meets(&self, other: &Self) -> bool {
        self == other || self.difference(other, u32::MAX, None).may_hold_zero()
    }

    /// Whether this region may share an element with `later` in a later iteration of the loop that
    /// counts `iteration`. The symbols made after that one may differ between iterations.
    pub fn meets_later(&self, later: &Self, iteration: Symbol) -> bool {
        self.difference(later, iteration.number, Some(iteration)).may_hold_zero()
    }

    /// All `a - b`, where the symbols from `private` on take a value for each side.
    fn difference(&self, other: &Self, private: u32, iteration: Option<Symbol>) -> Lattice {
        let mut difference = self.lattice.clone();
        difference.start -= other.lattice.start + other.lattice.span();
        difference.axes.extend_from_slice(&other.lattice.axes);
        let coefficient = |region: &Self, symbol| {
            region.terms.iter().find(|term| term.0 == symbol).map_or(0, |term| term.1)
        };
        let only_other = other.terms.iter().filter(|term| coefficient(self, term.0) == 0);
        for &(symbol, _) in self.terms.iter().chain(only_other) {
            let a = coefficient(self, symbol);
            let b = coefficient(other, symbol);
            if Some(symbol) == iteration {
                // a·i - b·(i + 1 + gap)
                difference.start -= i128::from(b);
                difference.extend(a - b, symbol.count - 1);
                difference.extend(-b, symbol.count - 1);
            } else if symbol.number >= private {
                difference.extend(a, symbol.count);
                difference.extend(-b, symbol.count);
            } else {
                difference.extend(a - b, symbol.count);
            }
        }
        difference
    }
}
