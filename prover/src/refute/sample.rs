//! Concrete values for one step, whose operands are taken for fresh arguments.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use crate::affine::{Affine, Int, Ints};
use crate::algebra::Algebra;
use crate::claim::{Claim, Kind, Symbol, Term};
use crate::solver::Solver;

/// How many ops deep two elements are compared before they count as unrelated.
const DEPTH: usize = 3;
const BREADTH: usize = 8;

/// A claim at one point of its box.
pub fn at(claim: &Claim, point: &[Int]) -> Claim {
    let mut fixed = claim.clone();
    fixed.forms_mut().for_each(|form| *form = Affine::constant(form.at(point)));
    fixed
}

pub fn hash(value: impl Hash) -> u64 {
    let hash = FxBuildHasher.hash_one(value);
    (hash ^ hash >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// How the source computes an element.
pub fn definition(algebra: &Algebra, symbol: Symbol, index: Int) -> Option<Claim> {
    let Symbol::Value(value) = symbol else { return None };
    algebra.values[value as usize].rules.iter().find_map(|&number| {
        let rule = &algebra.rules.all[number as usize];
        let (low, high) = rule.index.range(&rule.counts);
        (low..=high).contains(&index).then_some(())?;
        let point = Solver::new(&[&rule.index], &rule.counts).solve(
            &[&rule.index],
            &[index],
            rule.counts.len(),
        );
        let inside = point.iter().zip(&rule.counts).all(|(at, &count)| (0..count).contains(at));
        (inside && rule.index.at(&point) == index).then(|| at(&rule.pattern, &point))
    })
}

/// Whether no other element of the source is computed in the same way, and could stand in for this one.
pub fn has_one_name(algebra: &Algebra, symbol: Symbol, index: Int) -> bool {
    let Some(claim) = definition(algebra, symbol, index) else { return true };
    let mut mirrored = claim.clone();
    if let Kind::Fold(_) = claim.kind {
        mirrored.terms.reverse();
    }
    let mut names = [&claim, &mirrored].into_iter().flat_map(|claim| algebra.rules.names(claim));
    names.all(|(value, at)| (Symbol::Value(value), at) == (symbol, index))
}

fn unfolded(algebra: &Algebra, symbol: Symbol, index: Int, depth: usize) -> u64 {
    let Some(claim) = definition(algebra, symbol, index).filter(|_| depth > 0) else {
        return hash((symbol, index));
    };
    let part = |(place, term): (usize, &Term)| {
        let place = if let Kind::Fold(_) = claim.kind { 0 } else { place };
        let rest = Vec::from_iter(term.forms[1..].iter().map(|form| form.base));
        hash((
            place,
            term.negated,
            term.count(),
            rest,
            unfolded(algebra, term.symbol, term.index().base, depth - 1),
        ))
    };
    hash((
        claim.kind,
        claim.terms.iter().take(BREADTH).enumerate().map(part).fold(0, u64::wrapping_add),
    ))
}

/// Two elements that the source computes in the same way get the same, as the two halves of a
/// symmetric product do.
pub fn fingerprint(algebra: &Algebra, symbol: Symbol, index: Int) -> u64 {
    unfolded(algebra, symbol, index, DEPTH)
}

/// The point that is `turn`th in a box.
pub fn digits(mut turn: Int, counts: &[Int]) -> Ints {
    let digit = |count: &Int| {
        let digit = turn % count;
        turn /= count;
        digit
    };
    counts.iter().map(digit).collect()
}

/// A value for an element.
pub fn value(algebra: &Algebra, symbol: Symbol, index: Int) -> f64 {
    match symbol {
        Symbol::Integer => index as f64,
        Symbol::Float(bits) => f64::from_bits(bits),
        Symbol::Padding | Symbol::Lost { .. } => f64::NAN,
        Symbol::Value(_) => (1 + (fingerprint(algebra, symbol, index) >> 32) % 9973) as f64,
    }
}

/// One element that stands out from the rest, and values for the indices that guard it.
#[derive(Debug)]
pub struct Probe {
    pub symbol: Symbol,
    pub index: Int,
    pub indices: Vec<(Symbol, Int, Int)>,
}

impl Probe {
    /// The ends of each run of a term, and what lies just past them.
    pub fn around(term: &Term) -> Vec<Self> {
        let mut turns = vec![
            Ints::from_elem(0, term.runs.len()),
            term.runs.iter().map(|run| run.count - 1).collect(),
        ];
        for (which, run) in term.runs.iter().enumerate() {
            for turn in [run.count, -1, run.count - 1] {
                turns.push(turns[0].clone());
                turns.last_mut().into_iter().for_each(|point| point[which] = turn);
            }
        }
        let probes = |point: Ints| {
            let form = |which: usize| term.form_with_runs(which, 0).at(&point);
            [2, 3].map(|bound| {
                let guard = |(slot, &symbol): (usize, &Symbol)| {
                    (symbol, form(1 + 3 * slot), form(bound + 3 * slot))
                };
                Self {
                    symbol: term.symbol,
                    index: form(0),
                    indices: term.guards.iter().enumerate().map(guard).collect(),
                }
            })
        };
        turns.into_iter().flat_map(probes).collect()
    }

    /// How often a fold takes the element in. `None` where that cannot be counted.
    pub fn count_in(&self, claim: &Claim) -> Option<Int> {
        let count = |term: &Term| {
            let forms: Vec<_> =
                (0..term.forms.len()).map(|which| term.form_with_runs(which, 0)).collect();
            let counts: Ints = term.runs.iter().map(|run| run.count).collect();
            // The element and the indices that guard it tell the turn.
            let mut known = vec![(&forms[0], self.index)];
            for (slot, symbol) in term.guards.iter().enumerate() {
                let own = self.indices.iter().find(|(other, ..)| other == symbol)?;
                known.push((&forms[1 + 3 * slot], own.1));
            }
            let (known, values): (Vec<_>, Vec<_>) = known.into_iter().unzip();
            let solver = Solver::new(&known, &counts);
            let point = solver.solve(&known, &values, counts.len());
            let is_free = |&run: &usize| known.iter().all(|form| form.step(run) == 0);
            let free = || (0..counts.len()).filter(is_free);
            if solver.guesses || free().any(|run| forms.iter().any(|form| form.step(run) != 0)) {
                return None;
            }
            let passes = |(slot, &symbol): (usize, &Symbol)| {
                let [index, low, high] = [1, 2, 3].map(|which| forms[which + 3 * slot].at(&point));
                self.indices
                    .iter()
                    .any(|it| (it.0, it.1) == (symbol, index) && (low..=high).contains(&it.2))
            };
            let is_taken = forms[0].at(&point) == self.index
                && point.iter().zip(&counts).all(|(at, &count)| (0..count).contains(at))
                && term.guards.iter().enumerate().all(passes);
            Some(if is_taken {
                free().fold(1, |all: Int, run| all.saturating_mul(counts[run]))
            } else {
                0
            })
        };
        let mut own = claim.terms.iter().filter(|term| term.symbol == self.symbol);
        own.try_fold(0, |all: Int, term| {
            Some(all.saturating_add(if term.negated { -count(term)? } else { count(term)? }))
        })
    }
}

/// The values of all elements of a short fold, in increasing order.
pub fn values(algebra: &Algebra, claim: &Claim) -> Option<Vec<f64>> {
    const MOST: Int = 64;
    if claim.terms.iter().any(|term| term.count() > MOST || !term.guards.is_empty())
        || claim.terms.len() > MOST as usize
    {
        return None;
    }
    let mut values = Vec::new();
    for term in &claim.terms {
        let along = |starts: Vec<Int>, run: &crate::claim::Run| {
            starts
                .into_iter()
                .flat_map(|start| (0..run.count).map(move |turn| start + turn * run.steps[0]))
                .collect()
        };
        let indices = term.runs.iter().fold(vec![term.index().base], along);
        values.extend(indices.into_iter().map(|index| {
            value(algebra, term.symbol, index) * if term.negated { -1.0 } else { 1.0 }
        }));
    }
    values.sort_by(f64::total_cmp);
    Some(values)
}
