//! Turns a claim into one element of a value of the source.

use shardcheck_ir::ElementType;
use shardcheck_ir::ops::BinaryOp;

use super::{Algebra, FLAT, KEPT, Side, constants};
use crate::affine::{Affine, Cut, Int};
use crate::claim::{Claim, Kind, Monoid, Symbol, Term};
use crate::rules::{Match, Rule};
use crate::stop::Stop;
use crate::table::Window;
use crate::tensor::Tensor;

/// In a fold of up to so many terms, neighbours that look alike are also tried the other way round.
const MAX_SWAPPED: usize = 6;

fn sort(terms: &mut [Term]) {
    terms.sort_by(|a, b| {
        (a.symbol, a.negated, &a.guards, &a.runs)
            .cmp(&(b.symbol, b.negated, &b.guards, &b.runs))
            .then_with(|| a.forms.iter().map(|it| it.base).cmp(b.forms.iter().map(|it| it.base)))
            .then_with(|| a.cmp(b))
    });
}

/// Asks for a cut where like terms pass each other, as those of a tensor plus its mirror image do.
/// Both halves then get one name.
fn keep_order(terms: &[Term], counts: &[Int]) -> Result<(), Cut> {
    for pair in terms.windows(2).filter(|pair| pair[0].is_like(&pair[1])) {
        let gap = pair[1].index().minus(pair[0].index());
        if gap.slant(counts) == 0 {
            gap.is_non_negative(counts)?;
        }
    }
    Ok(())
}

impl Algebra {
    /// An operand as an element.
    pub fn seal(&mut self, claim: Claim, window: &Window) -> Result<Claim, Cut> {
        self.identify(claim, window, false)
    }

    /// The result of the op at hand as an element. It must be the last thing done with the window:
    /// all windows share one value, in which this one defines its own positions.
    pub fn name(&mut self, claim: Claim, window: &Window) -> Result<Claim, Cut> {
        self.identify(claim, window, true)
    }

    pub fn sealed(&mut self, tensor: &Tensor) -> Result<Tensor, Stop> {
        if tensor.all(|claim| claim.kind == Kind::Element) {
            return Ok(tensor.clone());
        }
        self.tabulate_like(tensor, |algebra, window| algebra.name(tensor.under(window)?, window))
    }

    /// The ways to write a claim. The source files a new one under the first two.
    fn spellings(&self, mut claim: Claim) -> (Vec<Claim>, usize) {
        let Kind::Fold(monoid) = claim.kind else { return (vec![claim], 1) };
        sort(&mut claim.terms);
        let mut spellings = vec![claim];
        let terms = &spellings[0].terms;
        if terms.windows(2).any(|pair| pair[0].symbol == pair[1].symbol) {
            let mut closed = self.folder(monoid).close(terms.to_vec());
            sort(&mut closed);
            if closed[..] != terms[..] {
                spellings.push(Claim { terms: closed.into(), ..spellings[0].clone() });
            }
        }
        let filed = spellings.len();
        let terms = spellings[0].terms.len();
        for at in (1..terms).filter(|_| terms <= MAX_SWAPPED && !self.pointwise) {
            if spellings[0].terms[at - 1].is_like(&spellings[0].terms[at]) {
                spellings.push(spellings[0].clone());
                spellings.last_mut().into_iter().for_each(|it| it.terms.swap(at - 1, at));
            }
        }
        (spellings, filed)
    }

    fn search(&mut self, spellings: &[Claim], counts: &[Int]) -> Match {
        let mut best = Match::None;
        // The source must not take a coarser op for its own, or it would allow that one everywhere.
        for finer in [false, true].into_iter().take(1 + usize::from(self.side == Side::Devices)) {
            for claim in spellings {
                match (self.rules.find(claim, counts, finer, &mut self.searched), &best) {
                    (whole @ Match::Whole(..), _) => return whole,
                    (part, Match::None) => best = part,
                    _ => {}
                }
            }
        }
        best
    }

    /// Whether the source has a name for the first element of the box.
    pub(super) fn is_named(&mut self, claim: &Claim, counts: &[Int]) -> bool {
        let (spellings, _) = self.spellings(claim.clone());
        !matches!(self.search(&spellings, counts), Match::None)
    }

    /// The element that the whole box is known to be, without a cut or a new rule.
    pub fn recall(&mut self, claim: &Claim, counts: &[Int]) -> Option<Claim> {
        match self.search(std::slice::from_ref(claim), counts) {
            Match::Whole(value, index) => {
                Some(Claim::element(Symbol::Value(value), index).rounded(claim.precision))
            }
            _ => None,
        }
    }

    /// The value that the first element of the box belongs to.
    pub(super) fn first_name(&mut self, claim: &Claim, window: &Window) -> Option<u32> {
        let (spellings, _) = self.spellings(self.tidy(claim.clone(), window));
        match self.search(&spellings, &[]) {
            Match::Whole(value, _) => Some(value),
            _ => None,
        }
    }

    fn tidy(&self, mut claim: Claim, window: &Window) -> Claim {
        let Kind::Fold(monoid) = claim.kind else { return claim };
        let precision = claim.precision;
        // Terms that moved apart in a larger box may adjoin in this one.
        let may_merge = claim.terms.windows(2).any(|pair| pair[0].symbol == pair[1].symbol);
        if constants::gather_constants(monoid, &mut claim, window.counts) || may_merge {
            return self.combine(monoid, claim.terms.into_vec(), precision);
        }
        claim
    }

    fn identify(&mut self, claim: Claim, window: &Window, is_result: bool) -> Result<Claim, Cut> {
        let precision = claim.precision;
        let claim = self.tidy(claim, window);
        if claim.kind == Kind::Element {
            return Ok(claim);
        }
        let names_misses = self.names_misses && self.side == Side::Devices;
        let is_known = |term: &Term| {
            term.symbol.is_definite() || names_misses && term.symbol == Symbol::Padding
        };
        if !claim.terms.iter().all(is_known) {
            return Ok(Claim::of(self.inherit(claim, window)));
        }
        let (mut spellings, filed) = self.spellings(claim);
        if let Kind::Fold(_) = spellings[0].kind {
            keep_order(&spellings[0].terms, window.counts)?;
        }
        let (value, index) = match (self.search(&spellings, window.counts), self.side) {
            (Match::Whole(value, index), _) => (value, index),
            (Match::Part(cut), side) if side == Side::Devices || !is_result => return Err(cut),
            (_, Side::Source) => {
                spellings.truncate(filed);
                self.define(spellings, window, is_result)
            }
            (_, Side::Devices) => {
                self.cut_from_far_corner(&spellings, window.counts)?;
                self.cut_where_terms_part(&spellings[0], window.counts)?;
                if !names_misses {
                    return Ok(Claim::of(self.miss(spellings.swap_remove(0), None, window)));
                }
                spellings.truncate(1);
                self.define(spellings, window, is_result)
            }
        };
        Ok(Claim::element(Symbol::Value(value), index).rounded(precision))
    }

    /// A box may start with elements that nothing reads, and go on with ones that the source has.
    fn cut_from_far_corner(&mut self, spellings: &[Claim], counts: &[Int]) -> Result<(), Cut> {
        let mut mirrored = spellings.to_vec();
        for form in mirrored.iter_mut().flat_map(Claim::forms_mut) {
            for (variable, count) in counts.iter().enumerate() {
                form.base += form.step(variable) * (count - 1);
                form.set_step(variable, -form.step(variable));
            }
        }
        match self.search(&mirrored, counts) {
            Match::Part(cut) => Err(Cut { at: counts[cut.variable] - cut.at, ..cut }),
            _ => Ok(()),
        }
    }

    /// Round a ring each device adds the same blocks in another order. They make one lattice only
    /// in a box that does not span those devices.
    fn cut_where_terms_part(&self, claim: &Claim, counts: &[Int]) -> Result<(), Cut> {
        let parts = |&variable: &usize| {
            let part = |pair: &[Term]| {
                pair[0].symbol == pair[1].symbol
                    && pair[0].index().step(variable) != pair[1].index().step(variable)
            };
            counts[variable] <= self.shape[0] && claim.terms.windows(2).any(part)
        };
        let is_sum =
            matches!(claim.kind, Kind::Fold(Monoid::Arithmetic(op, _)) if op != BinaryOp::Multiply);
        (0..counts.len())
            .find(parts)
            .filter(|_| is_sum)
            .map_or(Ok(()), |variable| Err(Cut::at(variable, 1)))
    }

    /// Records that the source's `claim` is `element`, which it has computed in another way.
    pub fn equate(&mut self, claim: Claim, element: &Claim, window: &Window) {
        if let (Some(Symbol::Value(value)), true) =
            (element.symbol(), claim.is_definite() && claim.kind != Kind::Element)
        {
            let (spellings, filed) = self.spellings(claim);
            for pattern in spellings.into_iter().take(filed) {
                self.rules.add(Rule::new(
                    pattern,
                    window.counts,
                    value,
                    element.terms[0].index().clone(),
                ));
            }
        }
    }

    fn define(&mut self, spellings: Vec<Claim>, window: &Window, is_result: bool) -> (u32, Affine) {
        let claim = &spellings[0];
        let element = match claim.kind {
            Kind::Fold(Monoid::Arithmetic(_, element))
            | Kind::Shifted(element)
            | Kind::PartlyShifted(element) => element,
            Kind::Fold(Monoid::Reducer { operator, result }) => {
                self.operators[operator as usize].results[result as usize]
            }
            Kind::Apply(operator) => self.operators[operator as usize].results[0],
            Kind::Test { .. } | Kind::Fold(Monoid::Collection) | Kind::Element => ElementType::Bool,
        };
        let range = element.integer_range().unwrap_or((0, 0));
        let is_special = self.is_special(claim);
        let is_flat = is_special || self.is_flat(claim);
        let is_result = is_result && !is_flat;
        let shared =
            self.shared.filter(|&value| is_result && self.values[value as usize].range == range);
        let value = shared.unwrap_or_else(|| self.new_value(&self.shape.clone(), element));
        self.shared = self.shared.or(is_result.then_some(value));
        let mut index = window.position.clone();
        for variable in 0..window.counts.len() {
            if claim.forms().all(|form| form.step(variable) == 0) {
                index.set_step(variable, 0);
            }
        }
        self.searched += KEPT;
        let number = self.rules.all.len() as u32;
        if is_flat {
            self.values[value as usize].skeleton = FLAT;
            self.values[value as usize].is_special = is_special;
        } else {
            self.file_outline(claim, value, shared.is_none());
        }
        self.values[value as usize].rules.push(number);
        for pattern in spellings {
            self.rules.add(Rule::new(pattern, window.counts, value, index.clone()));
        }
        (value, index)
    }

    /// An operator of `operands`, which is still to be named.
    pub fn apply(
        &mut self,
        operator: u32,
        operands: impl IntoIterator<Item = Claim>,
        window: &Window,
    ) -> Result<Claim, Cut> {
        let mut claim = Claim::new(Kind::Apply(operator), []);
        for operand in operands {
            claim.terms.push(self.seal(operand, window)?.into_term());
        }
        Ok(claim)
    }

    /// Names the result of the op at hand, unless a tensor can hold it as it is.
    pub fn settle(&mut self, claim: Claim, window: &Window) -> Result<Claim, Cut> {
        if let Kind::Apply(_) = claim.kind { self.name(claim, window) } else { Ok(claim) }
    }
}
