//! Steps that match nothing, and what is still known of the values that come of them.

use rustc_hash::{FxHashMap, FxHashSet};
use shardcheck_ir::ElementType;
use shardcheck_ir::ops::{BinaryOp, UnaryOp};

use super::{Algebra, FLAT, Function, KEPT, Operator};
use crate::affine::{Affine, Int, Ints};
use crate::claim::{Claim, Kind, Monoid, Symbol, Term};
use crate::precision::Precision;
use crate::rules::{Match, Rule};
use crate::table::Window;

/// A box of the per-device program whose first corner is nothing that the source computes.
#[derive(Debug)]
pub struct Miss {
    pub step: u32,
    pub claim: Claim,
    /// Where the source says what it should have been.
    pub expected: Option<Claim>,
    pub position: Affine,
    pub counts: Ints,
    /// The elements on one device, by which a position tells its device.
    pub size: Int,
    /// The integers whose values decide whether it counts.
    guards: FxHashSet<Symbol>,
}

/// An op with the set of what it reads, and no indices.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Outline(Kind, Vec<(Symbol, Option<Int>, bool)>);

#[derive(Debug)]
pub struct Skeleton {
    number: u32,
    /// The most elements that the source combines in this way.
    most: Int,
    pub rules: Vec<u32>,
}

pub type Skeletons = FxHashMap<Outline, Skeleton>;

fn elements(claim: &Claim) -> Int {
    let unguarded = claim.terms.iter().filter(|term| term.guards.is_empty());
    unguarded.fold(0, |count: Int, term| count.saturating_add(term.count()))
}

impl Algebra {
    /// Notes that the next rule has this claim's outline. A new value takes the skeleton of that.
    pub(super) fn file_outline(&mut self, claim: &Claim, value: u32, is_new: bool) {
        let Some(outline) = self.outline(claim) else { return };
        let value = &mut self.values[value as usize];
        let first = Skeleton { number: value.skeleton, most: 0, rules: Vec::new() };
        let skeleton = self.skeletons.entry(outline).or_insert(first);
        skeleton.most = skeleton.most.max(elements(claim));
        skeleton.rules.push(self.rules.all.len() as u32);
        if is_new {
            value.skeleton = skeleton.number;
        }
    }

    pub fn skeleton_of(&self, symbol: Symbol) -> Option<u32> {
        match symbol {
            Symbol::Value(value) => Some(self.values[value as usize].skeleton),
            Symbol::Lost { skeleton, .. } => skeleton,
            _ => None,
        }
    }

    /// Whether a term can show in a result that is finite.
    pub fn counts(&self, symbol: Symbol) -> bool {
        symbol != Symbol::Padding && self.skeleton_of(symbol) != Some(FLAT)
    }

    /// Whether the source has raised a value to `bound` or more.
    fn is_at_least(&self, symbol: Symbol, bound: f64) -> bool {
        let Symbol::Value(value) = symbol else { return false };
        self.values[value as usize].rules.iter().any(|&number| {
            let Claim { kind, terms, .. } = &self.rules.all[number as usize].pattern;
            matches!(kind, Kind::Fold(Monoid::Arithmetic(BinaryOp::Maximum, _)))
                && terms.iter().filter_map(Term::number).any(|floor| floor >= bound)
        })
    }

    /// Whether it is a sum or a product with an infinite constant in it, which swallows the rest.
    pub(super) fn is_special(&self, claim: &Claim) -> bool {
        let is_special = |term: &Term| match term.symbol {
            Symbol::Value(value) => self.values[value as usize].is_special,
            _ => term.number().is_some_and(|it| !it.is_finite()),
        };
        matches!(claim.kind, Kind::Fold(Monoid::Arithmetic(BinaryOp::Add | BinaryOp::Multiply, _)))
            && claim.terms.iter().any(|term| term.guards.is_empty() && is_special(term))
    }

    /// Whether its operands may well make no difference to what a claim is.
    pub(super) fn is_flat(&self, claim: &Claim) -> bool {
        let values = || claim.terms.iter().filter(|term| matches!(term.symbol, Symbol::Value(_)));
        let is_flat = |term: &Term| !self.counts(term.symbol);
        let cancels = |term: &Term| {
            let is_opposite = |other: &Term| {
                (other.symbol, &other.forms, &other.runs) == (term.symbol, &term.forms, &term.runs)
                    && other.negated != term.negated
            };
            claim.terms.iter().any(is_opposite)
        };
        match (claim.kind, &claim.terms[..]) {
            _ if values().next().is_none() => false,
            _ if values().all(is_flat) => true,
            (Kind::Fold(Monoid::Arithmetic(BinaryOp::Add, _)), terms) => {
                terms.iter().any(|term| term.negated)
                    && values().all(|it| is_flat(it) || cancels(it))
            }
            (Kind::Fold(Monoid::Arithmetic(BinaryOp::Multiply | BinaryOp::And, _)), terms) => {
                terms.iter().any(|term| is_flat(term) || term.number() == Some(0.0))
            }
            (Kind::Fold(Monoid::Arithmetic(BinaryOp::Minimum, _)), terms) => {
                let ceiling = terms.iter().filter_map(Term::number).reduce(f64::min);
                ceiling.is_some_and(|it| values().all(|term| self.is_at_least(term.symbol, it)))
            }
            // The arg-max of one element.
            (Kind::Fold(Monoid::Reducer { result: 1.., .. }), [only]) => only.count() == 1,
            (Kind::Apply(operator), [a, b]) => {
                let function = &self.operators[operator as usize].function;
                !matches!(function, Function::Opaque(_))
                    && (a == b
                        || (is_flat(a) || a.number() == Some(0.0))
                            && matches!(function, Function::Binary(op) if *op != BinaryOp::Subtract))
            }
            _ => false,
        }
    }

    /// Padding is left out.
    pub fn outline(&self, claim: &Claim) -> Option<Outline> {
        let part = |term: &Term| match term.symbol {
            Symbol::Integer | Symbol::Float(_) => Some((term.symbol, term.whole_number(), false)),
            symbol => Some((Symbol::Value(self.skeleton_of(symbol)?), None, term.negated)),
        };
        let real = claim.terms.iter().filter(|term| self.counts(term.symbol));
        let mut parts = real.map(part).collect::<Option<Vec<_>>>()?;
        if let Kind::Fold(_) = claim.kind {
            parts.sort_unstable();
            parts.dedup();
        }
        Some(Outline(claim.kind, parts))
    }

    /// Records a step that matches nothing, and gives what its result is from then on.
    pub fn miss(&mut self, claim: Claim, expected: Option<Claim>, window: &Window) -> Symbol {
        let skeleton = match &expected {
            Some(expected) => self.skeleton_of(expected.terms[0].symbol),
            None => self
                .outline(&claim)
                .filter(|_| self.shows_changes(&claim))
                .and_then(|outline| Some(self.skeletons.get(&outline)?.number)),
        };
        self.searched += KEPT;
        let size = self.shape[1..].iter().product();
        let position = window.position.clone();
        self.misses.push(Miss {
            step: self.step,
            guards: claim.terms.iter().flat_map(|term| term.guards.clone()).collect(),
            claim,
            expected,
            position,
            counts: window.counts.into(),
            size,
        });
        Symbol::Lost { miss: self.misses.len() as u32 - 1, skeleton }
    }

    /// Whether precision is all that a miss lacks.
    pub fn is_coarser(&self, miss: &Miss) -> bool {
        if let Some(expected) = &miss.expected {
            return expected.terms == miss.claim.terms;
        }
        let mut exact = miss.claim.clone();
        for term in &mut exact.terms {
            term.alone = Precision::EXACT;
            term.combined = Precision::EXACT;
        }
        !matches!(self.rules.find(&exact, &miss.counts, true, &mut 0), Match::None)
    }

    /// Whether a miss holds only for some values of an integer on which the source decides
    /// nothing. A compiler may write a division, a shift or a sign with tests.
    pub fn decides_alone(&self, miss: &Miss) -> bool {
        let is_tested = |symbol: &Symbol| {
            self.rules.all.iter().any(|Rule { pattern, .. }| {
                let tests = match pattern.kind {
                    Kind::Fold(monoid) => monoid.is_idempotent(),
                    Kind::Apply(operator) => matches!(
                        self.operators[operator as usize].function,
                        Function::Compare { .. } | Function::Binary(_) | Function::Unary(_)
                    ),
                    _ => true,
                };
                let has =
                    |term: &Term| term.guards.contains(symbol) || tests && term.symbol == *symbol;
                pattern.terms.iter().any(has)
            })
        };
        !miss.guards.iter().all(is_tested)
    }

    /// Whether other operands are likely to give another result. An arg-max or an unknown function
    /// of slices may well give the same.
    fn shows_changes(&self, claim: &Claim) -> bool {
        match claim.kind {
            Kind::Fold(Monoid::Arithmetic(_, element)) => element != ElementType::Bool,
            Kind::Apply(operator) => {
                let Operator { function, results, .. } = &self.operators[operator as usize];
                !matches!(function, Function::Opaque(_))
                    || (results.len() == 1 && results[0] != ElementType::Bool)
            }
            kind => matches!(kind, Kind::Shifted(_)),
        }
    }

    /// Whether a NaN among the operands is sure to give one.
    fn spreads_nan(&self, claim: &Claim) -> bool {
        use BinaryOp::{Divide, Subtract};
        match claim.kind {
            Kind::Fold(Monoid::Arithmetic(_, element)) => {
                let is_bare_padding =
                    |term: &Term| term.symbol == Symbol::Padding && term.guards.is_empty();
                element.part().is_float() && claim.terms.iter().any(is_bare_padding)
            }
            Kind::Apply(operator) => {
                let operator = &self.operators[operator as usize];
                let is_arithmetic = matches!(
                    operator.function,
                    Function::Unary(_) | Function::Binary(Divide | Subtract)
                );
                is_arithmetic
                    && operator.function != Function::Unary(UnaryOp::Imag)
                    && operator.results[0].is_float()
                    && claim.terms.iter().any(|term| term.symbol == Symbol::Padding)
            }
            _ => false,
        }
    }

    /// What comes of operands that are padding or already lost.
    pub(super) fn inherit(&mut self, claim: Claim, window: &Window) -> Symbol {
        let miss_of = |term: &Term| match term.symbol {
            Symbol::Lost { miss, .. } => Some(miss),
            _ => None,
        };
        let has_padding = claim.terms.iter().any(|term| term.symbol == Symbol::Padding);
        let first_miss = claim.terms.iter().filter_map(miss_of).min();
        if self.spreads_nan(&claim) {
            // Padding that joins a reduction of real elements has found the step to blame.
            let reduces = claim
                .terms
                .iter()
                .any(|term| matches!(term.symbol, Symbol::Value(_)) && term.count() > 1);
            return if reduces && first_miss.is_none() {
                self.miss(claim, None, window)
            } else {
                Symbol::Padding
            };
        }
        let Some(miss) = first_miss else { return Symbol::UNKNOWN };
        if let Some(first) = self.misses.get_mut(miss as usize) {
            let is_own = |term: &&Term| miss_of(term) == Some(miss);
            first.guards.extend(claim.terms.iter().filter(is_own).flat_map(|it| it.guards.clone()));
        }
        // A later sum of more terms than the source's could make up for a partial one.
        let known = self
            .outline(&claim)
            .filter(|_| self.shows_changes(&claim))
            .and_then(|outline| self.skeletons.get(&outline));
        let skeleton =
            known.filter(|it| !has_padding && elements(&claim) <= it.most).map(|it| it.number);
        Symbol::Lost { miss, skeleton }
    }
}
