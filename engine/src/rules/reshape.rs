//! The factors of a reshape.
//!
//! Both shapes are walked from the major end. While the two have covered equally many elements,
//! what their next dimensions have in common is a factor of both. Where they have nothing in
//! common, as in 2x3 to 3x2, each side has factors of its own until they meet again.

use shardcheck_ir::FactorKind::{NeedReplication, PassThrough, Permutation};

use super::Site;
use crate::axes::gcd;

/// How far one of the two shapes is covered by factors.
struct Side<'a> {
    tensor: usize,
    shape: &'a [usize],
    dim: usize,
    /// What is left of dimension `dim`.
    left: usize,
    covered: usize,
}

impl<'a> Side<'a> {
    fn new(tensor: usize, shape: &'a [usize]) -> Self {
        Self { tensor, shape, dim: 0, left: shape.first().copied().unwrap_or(0), covered: 1 }
    }

    /// Covers `size` more, and gives the place of that factor.
    fn take(&mut self, size: usize) -> (usize, usize) {
        let place = (self.tensor, self.dim);
        self.covered *= size;
        self.left /= size;
        if self.left == 1 {
            self.dim += 1;
            self.left = self.shape.get(self.dim).copied().unwrap_or(0);
        }
        place
    }
}

impl Site<'_> {
    pub(super) fn reshape(&mut self) -> Option<()> {
        if self.result().contains(&0) {
            return None;
        }
        let mut from = Side::new(0, self.operand(0));
        let mut to = Side::new(1, self.result());
        let mut realigned = 0;
        while from.left > 0 || to.left > 0 {
            let shared = gcd(from.left, to.left);
            if let Some(unit) = [&mut from, &mut to].into_iter().find(|side| side.left == 1) {
                self.builder.factor(1, NeedReplication, [unit.take(1)]);
            } else if from.covered != to.covered {
                let (behind, ahead) =
                    if from.covered < to.covered { (&mut from, &to) } else { (&mut to, &from) };
                let gap = ahead.covered / behind.covered;
                let size =
                    if gap * behind.covered == ahead.covered && behind.left.is_multiple_of(gap) {
                        gap
                    } else {
                        Some(behind.left / shared).filter(|&own| own > 1).unwrap_or(behind.left)
                    };
                self.builder.factor(size, NeedReplication, [behind.take(size)]);
            } else if shared > 1 {
                self.builder.factor(shared, PassThrough, [from.take(shared), to.take(shared)]);
            } else {
                // Only one pair of whole dimensions can be realigned by a halo exchange.
                let whole = from.left == from.shape[from.dim] && to.left == to.shape[to.dim];
                realigned += usize::from(whole);
                let kind = if whole && realigned == 1 || !self.partitioning() {
                    Permutation
                } else {
                    NeedReplication
                };
                self.builder.factor(from.left, kind, [from.take(from.left), to.take(to.left)]);
            }
        }
        Some(())
    }
}
