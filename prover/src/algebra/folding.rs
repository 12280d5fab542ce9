//! Reductions of tensors, whose results stay open to further terms.

use rustc_hash::FxHashSet;
use shardcheck_ir::ElementType;

use super::{Algebra, Side};
use crate::affine::{Affine, Cut, Int};
use crate::claim::{Claim, Kind, Monoid, Run, Symbol, Term};
use crate::fold::Folder;
use crate::guard;
use crate::precision::Precision;
use crate::stop::Stop;
use crate::table::{Table, Window};
use crate::tensor::Tensor;

/// A fold of more different values is not regrouped with what is added to it.
const MAX_OPEN_VALUES: usize = 24;

/// The terms of an element, or of a fold, as they enter an op that works in `precision`.
fn entering(claim: Claim, precision: Precision) -> impl Iterator<Item = Term> {
    let is_element = claim.kind == Kind::Element;
    claim.terms.into_iter().map(move |mut term| {
        if is_element {
            term.alone = claim.precision;
        } else {
            term.combined = term.combined.meet(claim.precision);
        }
        if let Symbol::Value(_) = term.symbol {
            term.alone = term.alone.meet(precision);
        }
        term.combined = term.combined.meet(precision);
        term
    })
}

/// Whether the terms' keys, which are their second forms, increase. Two folds of the same terms
/// then have them in the same order.
fn is_in_order(terms: &[Term]) -> bool {
    let last = |term: &Term| {
        let reach = |span: Int, run: &Run| {
            (run.steps[1] > span).then(|| span + run.steps[1] * (run.count - 1))
        };
        Some(term.forms.get(1)?.offset(term.runs.iter().try_fold(0, reach)?))
    };
    let follows = |pair: &[Term]| {
        let gap = last(&pair[0]).and_then(|end| pair[1].forms[1].minus(&end).as_constant());
        gap.is_some_and(|gap| gap > 0)
    };
    terms.iter().all(|term| last(term).is_some()) && terms.windows(2).all(follows)
}

impl Algebra {
    pub(super) fn folder(&self, monoid: Monoid) -> Folder {
        Folder { monoid, pointwise: self.pointwise }
    }

    pub(super) fn terms(
        &mut self,
        claim: Claim,
        monoid: Monoid,
        precision: Precision,
        window: &Window,
    ) -> Result<Vec<Term>, Cut> {
        Ok(entering(self.ready(claim, monoid, window)?, precision).collect())
    }

    pub(super) fn combine(&self, monoid: Monoid, terms: Vec<Term>, precision: Precision) -> Claim {
        let folder = self.folder(monoid);
        let mut terms = folder.normalise(terms);
        let before = terms.len();
        terms = guard::join_intervals(terms, &self.ranges());
        if terms.len() < before {
            terms = folder.normalise(terms);
        }
        folder.claim(terms).rounded(precision)
    }

    /// Two claims as one fold.
    pub fn join(
        &mut self,
        monoid: Monoid,
        [a, b]: [Claim; 2],
        precision: Precision,
        window: &Window,
    ) -> Result<Claim, Cut> {
        let is_identity = |claim: &Claim| {
            claim.as_element().is_some_and(|it| self.folder(monoid).is_identity(it))
        };
        if is_identity(&a) || is_identity(&b) {
            return Ok(if is_identity(&a) { b } else { a });
        }
        // A residual stream would else carry every earlier layer's terms into each later one.
        let mut shortened = |claim: Claim| {
            let values = {
                // A lost value counts as the one that it should have been.
                let own = |term: &Term| match term.symbol {
                    Symbol::Lost { skeleton: Some(value), .. } => Symbol::Value(value),
                    symbol => symbol,
                };
                FxHashSet::from_iter(claim.terms.iter().map(own)).len()
            };
            let is_long = !self.pointwise && values > MAX_OPEN_VALUES;
            if is_long && (!claim.is_definite() || self.is_named(&claim, window.counts)) {
                self.seal(claim, window)
            } else {
                Ok(claim)
            }
        };
        let [a, b] = [shortened(a)?, shortened(b)?];
        let mut terms = self.terms(a, monoid, precision, window)?;
        terms.extend(self.terms(b, monoid, precision, window)?);
        Ok(self.combine(monoid, terms, precision))
    }

    /// `claim` as a part of a fold that counts only where all `tests` hold.
    pub fn only_where(
        &mut self,
        tests: &[Claim],
        claim: Claim,
        monoid: Monoid,
        precision: Precision,
        window: &Window,
    ) -> Result<Claim, Cut> {
        // A choice that only the partitioner makes stays open to further guards.
        let is_choice = self.side == Side::Devices
            && claim.kind == Kind::Fold(monoid)
            && claim.terms.iter().all(|term| !term.guards.is_empty());
        let is_own = is_choice
            && tests.iter().any(|test| {
                test.terms[0]
                    .guards
                    .iter()
                    .any(|it| claim.terms.iter().any(|term| term.guards.contains(it)))
            })
            && !self.is_named(&claim, window.counts);
        let claim = if is_own { claim } else { self.seal(claim, window)? };
        let mut terms = self.terms(claim, monoid, precision, window)?;
        terms.retain(|term| !self.folder(monoid).is_identity(term));
        for test in tests {
            match (test.kind, test.whole_number(), test.symbol()) {
                (_, Some(0), _) => terms.clear(),
                (_, Some(_), _) => {}
                (Kind::Test { .. }, ..) => {
                    terms = guard::where_is(test, true, terms, window.counts, &self.ranges())?
                }
                (.., lost) => {
                    let lost =
                        lost.filter(|symbol| !symbol.is_definite()).unwrap_or(Symbol::UNKNOWN);
                    terms.iter_mut().for_each(|term| *term = Term::new(lost, Affine::default()));
                }
            }
        }
        Ok(self.combine(monoid, terms, precision))
    }

    /// The operands of a reducer at one place, as a term of its fold. The `key` tells that term's
    /// place among the others; without one, its index does.
    pub fn in_sequence(
        &mut self,
        operator: u32,
        operands: Vec<Claim>,
        key: Option<Affine>,
        window: &Window,
    ) -> Result<Claim, Cut> {
        let tuple = self.apply(operator, operands, window)?;
        let mut term = self.name(tuple, window)?.into_term();
        term.forms.push(key.unwrap_or_else(|| term.index().clone()));
        Ok(Claim::new(Kind::Fold(Monoid::Reducer { operator, result: 0 }), [term]))
    }

    /// Where each result comes from one element and the rest are identities, that element as it is.
    /// Partitioners move data by summing it with zeros.
    fn lone_elements(
        &self,
        joint: &Table,
        kept: usize,
        monoid: Monoid,
    ) -> Result<Option<Table>, Stop> {
        let Some(identity) = monoid.identity() else { return Ok(None) };
        let folder = self.folder(monoid);
        let is_identity =
            |claim: &Claim| claim.as_element().is_some_and(|term| folder.is_identity(term));
        let mut real = joint.cells.iter().filter(|cell| !is_identity(&cell.claim));
        if real.any(|cell| cell.counts[kept..].iter().any(|&count| count > 1)) {
            return Ok(None);
        }
        let mut are_alone = true;
        let table = joint.fold(kept, &self.budget, is_identity, |mut claims| {
            are_alone &= claims.len() < 2;
            claims.pop().unwrap_or_else(|| identity.clone())
        })?;
        Ok(are_alone.then_some(table))
    }

    /// Combines, over all but the first `rank` dimensions of `shape`, what `claim_of` gives.
    pub fn fold(
        &mut self,
        shape: &[Int],
        rank: usize,
        monoid: Monoid,
        precision: Precision,
        claim_of: impl FnMut(&mut Self, &Window) -> Result<Claim, Cut>,
    ) -> Result<Tensor, Stop> {
        let (result, folded) = shape.split_at(rank);
        if shape.contains(&0) {
            return self.fill(result, &self.folder(monoid).claim(Vec::new()));
        }
        let joint = self.build(shape, shape, claim_of)?;
        let length = folded.iter().product();
        let mut table = match self.lone_elements(&joint, joint.kept_digits(length), monoid)? {
            Some(table) => table,
            None => self.fold_table(joint, length, monoid, precision)?,
        };
        table.merge_cells(self.merging());
        Ok(Self::finish(result, table))
    }

    fn fold_table(
        &mut self,
        mut joint: Table,
        length: Int,
        monoid: Monoid,
        precision: Precision,
    ) -> Result<Table, Stop> {
        if !joint.claims().all(|claim| self.is_ready(claim, monoid)) {
            joint = self.build(&self.shape.clone(), &joint.radices, |algebra, window| {
                algebra.ready(joint.read(&window.position, window.counts)?, monoid, window)
            })?;
        }
        let kept = joint.kept_digits(length);
        // A reducer of the program's own need not commute.
        let is_ordered = matches!(monoid, Monoid::Reducer { .. });
        let is_sequential = joint.is_sequential(kept);
        let combine = |claims: Vec<Claim>| {
            let terms: Vec<_> = claims
                .into_iter()
                .flat_map(|mut claim| {
                    if is_ordered {
                        claim.terms.sort_by_key(|term| term.forms.get(1).map(|key| key.base));
                    }
                    entering(claim, precision)
                })
                .collect();
            let is_definite = terms.iter().all(|term| term.symbol.is_definite());
            if is_ordered && is_definite && !(is_sequential && is_in_order(&terms)) {
                return Claim::of(Symbol::UNKNOWN);
            }
            self.combine(monoid, terms, precision)
        };
        joint.fold(kept, &self.budget, |claim| claim.terms.is_empty(), combine)
    }

    /// The sum of what `claim_of` gives, in `element`.
    pub fn sum(
        &mut self,
        shape: &[Int],
        rank: usize,
        element: ElementType,
        claim_of: impl FnMut(&mut Self, &Window) -> Result<Claim, Cut>,
    ) -> Result<Tensor, Stop> {
        self.fold(shape, rank, Monoid::sum(element), Precision::of(element), claim_of)
    }
}
