//! Sums and products that the source rounds to a narrower type and then folds further.
//!
//! Left open, such a total would let the devices round its terms instead, which loses all that
//! cancels between them. So it becomes an element, on both sides.

use shardcheck_ir::ops::BinaryOp;

use super::{Algebra, Side};
use crate::affine::Cut;
use crate::claim::{Claim, Kind, Monoid, Symbol, Term};
use crate::table::Window;

/// Rounding commutes with a maximum, and with a fold of one element.
fn is_total(claim: &Claim) -> bool {
    matches!(claim.kind, Kind::Fold(Monoid::Arithmetic(BinaryOp::Add | BinaryOp::Multiply, _)))
        && (claim.terms.len() > 1 || claim.terms.iter().any(|term| term.count() > 1))
}

/// The values that its terms are elements of, or should have been, in order.
fn values(claim: &Claim) -> Vec<u32> {
    let value = |term: &Term| match term.symbol {
        Symbol::Value(value) | Symbol::Lost { skeleton: Some(value), .. } => Some(value),
        _ => None,
    };
    let mut values: Vec<_> = claim.terms.iter().filter_map(value).collect();
    values.sort_unstable();
    values.dedup();
    values
}

fn is_narrowed(claim: &Claim) -> bool {
    claim.terms.iter().any(|term| !claim.precision.covers(term.combined))
}

impl Algebra {
    /// Whether `claim` enters a fold as it is, which can be told without a search.
    pub(super) fn is_ready(&self, claim: &Claim, monoid: Monoid) -> bool {
        let may_be_rounded = || {
            self.side == Side::Source && is_narrowed(claim)
                || !self.rounded_totals.is_empty() && self.rounded_totals.contains(&values(claim))
        };
        claim.kind == Kind::Element
            || claim.kind == Kind::Fold(monoid) && !(is_total(claim) && may_be_rounded())
    }

    /// `claim` as an element, or as a fold whose terms may be regrouped with others.
    pub(super) fn ready(
        &mut self,
        claim: Claim,
        monoid: Monoid,
        window: &Window,
    ) -> Result<Claim, Cut> {
        if self.is_ready(&claim, monoid) {
            return Ok(claim);
        }
        if claim.kind == Kind::Fold(monoid) && !is_narrowed(&claim) {
            // The devices need not round it at all.
            let name = self.first_name(&claim, window);
            if !name.is_some_and(|value| self.values[value as usize].is_rounded_total) {
                return Ok(claim);
            }
        } else if claim.kind == Kind::Fold(monoid) && self.side == Side::Source {
            self.rounded_totals.insert(values(&claim));
            let total = self.seal(claim, window)?;
            if let Some(Symbol::Value(value)) = total.symbol() {
                self.values[value as usize].is_rounded_total = true;
            }
            return Ok(total);
        }
        self.seal(claim, window)
    }
}
