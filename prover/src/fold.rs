//! Brings the terms of a fold to a normal form, in which partial results that adjoin are one term.
//!
//! Every step keeps the multiset of elements, or for an idempotent monoid their set.

use std::cmp::Ordering;

use smallvec::SmallVec;

use crate::affine::{Affine, Int};
use crate::claim::{Claim, Kind, Monoid, Run, Symbol, Term};

/// Past this many turns a run is given up, before its count can overflow.
const MAX_TURNS: Int = 1 << 62;
/// How many terms back a term looks for one that it continues.
const REACH: usize = 24;

/// A finished fold is taken apart before it is compared, if that gives no more than these.
const MAX_ELEMENTS: Int = 64;
const MAX_ROWS: Int = 1024;
/// Each pairing finds one more dimension of a lattice.
const MAX_PAIRINGS: usize = 12;

type Steps = SmallVec<[Int; 1]>;

#[derive(Clone, Copy)]
pub struct Folder {
    pub monoid: Monoid,
    /// Whether elements stay apart, so that only equal ones merge.
    pub pointwise: bool,
}

/// Terms that are equal here can merge.
fn compare_families(a: &Term, b: &Term) -> Ordering {
    (a.symbol, a.negated, &a.guards, a.alone, a.combined)
        .cmp(&(b.symbol, b.negated, &b.guards, b.alone, b.combined))
        .then_with(|| a.forms.iter().map(Affine::steps).cmp(b.forms.iter().map(Affine::steps)))
}

fn bases(term: &Term) -> impl Iterator<Item = Int> {
    term.forms.iter().map(|form| form.base)
}

fn distance(from: &Term, to: &Term) -> Steps {
    bases(to).zip(bases(from)).map(|(to, from)| to - from).collect()
}

fn is_apart(from: &Term, to: &Term, gap: &[Int]) -> bool {
    bases(to).zip(bases(from)).map(|(to, from)| to - from).eq(gap.iter().copied())
}

fn is_multiple(long: &[Int], short: &[Int], factor: Int) -> bool {
    long.iter().zip(short).all(|(&long, short)| short.checked_mul(factor) == Some(long))
}

/// The turns of the run with these steps, and the other runs.
fn without_run<'a>(
    term: &'a Term,
    steps: &[Int],
) -> (Int, impl Iterator<Item = &'a Run> + use<'a>) {
    let found = term.runs.iter().position(|run| run.steps[..] == *steps);
    let others = term.runs.iter().enumerate().filter(move |(at, _)| Some(*at) != found);
    (found.map_or(1, |at| term.runs[at].count), others.map(|(_, run)| run))
}

fn moves(run: &Run) -> bool {
    run.steps.iter().any(|&step| step != 0)
}

/// A term for each turn of all runs that move, but for the first `kept` of them.
fn unroll(mut term: Term, kept: usize) -> Vec<Term> {
    let Some(at) = (0..term.runs.len()).filter(|&at| moves(&term.runs[at])).nth(kept) else {
        return vec![term];
    };
    let run = term.runs.remove(at);
    let turn = |turn: Int| {
        let mut moved = term.clone();
        moved.forms.iter_mut().zip(&run.steps).for_each(|(form, step)| form.base += step * turn);
        unroll(moved, kept)
    };
    (0..run.count).flat_map(turn).collect()
}

/// Takes terms apart into elements, or else into rows, which join up in the same way whatever
/// lattices they came in.
fn scatter(family: &[Term]) -> Vec<Term> {
    let parts = |kept: usize| {
        let of = |term: &Term| {
            term.runs
                .iter()
                .filter(|run| moves(run))
                .skip(kept)
                .map(|run| run.count)
                .fold(1, Int::saturating_mul)
        };
        family.iter().map(of).fold(0, Int::saturating_add)
    };
    let kept = match family {
        _ if parts(0) <= MAX_ELEMENTS => 0,
        [_, _, ..] if parts(1) <= MAX_ROWS => 1,
        _ => return family.into(),
    };
    family.iter().flat_map(|term| unroll(term.clone(), kept)).collect()
}

impl Folder {
    /// Runs go forwards, in order of their steps, and none continues another.
    fn straighten(self, term: &mut Term) {
        // The elements of a lost value differ, though their indices do not.
        let absorbs = self.monoid.is_idempotent() && !matches!(term.symbol, Symbol::Lost { .. });
        term.runs.retain(|run| run.count > 1 && (moves(run) || !absorbs));
        for run in &mut term.runs {
            if run.steps.iter().find(|&&step| step != 0).is_some_and(|&step| step < 0) {
                for (form, step) in term.forms.iter_mut().zip(&mut run.steps) {
                    form.base += *step * (run.count - 1);
                    *step = -*step;
                }
            }
        }
        term.runs.sort_unstable();
        let mut inner = 0;
        while inner < term.runs.len() {
            let run = &term.runs[inner];
            let continues =
                |outer: &usize| is_multiple(&term.runs[*outer].steps, &run.steps, run.count);
            let Some(outer) = (inner + 1..term.runs.len()).find(continues) else {
                inner += 1;
                continue;
            };
            let turns = term.runs.remove(outer).count;
            term.runs[inner].count = term.runs[inner].count.saturating_mul(turns);
        }
        if term.runs.iter().any(|run| run.count > MAX_TURNS) {
            *term = Term::new(Symbol::UNKNOWN, Affine::default());
        }
    }

    /// Makes `first` stand for `second` too, if that starts where one of the runs ends.
    fn extend(self, first: &mut Term, second: &Term) -> bool {
        let has_runs = !first.runs.is_empty() || !second.runs.is_empty();
        if first.symbol != second.symbol || !has_runs && !bases(first).eq(bases(second)) {
            return false;
        }
        let gap = distance(first, second);
        let still: Steps = gap.iter().map(|_| 0).collect();
        let directions =
            first.runs.iter().chain(&second.runs).map(|run| &run.steps).chain([&still]);
        let lengthened = directions.into_iter().find_map(|steps| {
            let (turns, others) = without_run(first, steps);
            let (more, rest) = without_run(second, steps);
            (is_multiple(&gap, steps, turns) && others.eq(rest)).then(|| {
                let run = Run { steps: steps.clone(), count: turns + more };
                without_run(first, steps).1.cloned().chain([run]).collect()
            })
        });
        let Some(runs) = lengthened else { return false };
        first.runs = runs;
        self.straighten(first);
        true
    }

    fn merge(self, mut terms: Vec<Term>) -> Vec<Term> {
        while terms.len() > 1 {
            terms.sort_unstable_by(|a, b| {
                compare_families(a, b).then_with(|| bases(a).cmp(bases(b)))
            });
            let before = terms.len();
            let mut kept: Vec<Term> = Vec::with_capacity(before);
            let mut family = 0;
            for term in terms {
                if kept.last().is_none_or(|last| compare_families(last, &term).is_ne()) {
                    family = kept.len();
                }
                let reach = if self.pointwise { 1 } else { REACH };
                let mut near = kept[family..].iter_mut().rev().take(reach);
                if !near.any(|earlier| self.extend(earlier, &term)) {
                    kept.push(term);
                }
            }
            terms = kept;
            if terms.len() == before {
                break;
            }
        }
        terms
    }

    pub fn is_identity(self, term: &Term) -> bool {
        let Some(identity) = self.monoid.identity() else { return false };
        match term.whole_number() {
            Some(value) => identity.whole_number() == Some(value),
            None => term.number().is_some() && term.number() == identity.number(),
        }
    }

    pub fn normalise(self, mut terms: Vec<Term>) -> Vec<Term> {
        terms.iter_mut().for_each(|term| self.straighten(term));
        terms.retain(|term| !self.is_identity(term));
        self.merge(terms)
    }

    /// The claim for normalised terms.
    pub fn claim(self, mut terms: Vec<Term>) -> Claim {
        let is_always = |value: &Int| {
            terms.iter().any(|term| term.guards.is_empty() && term.whole_number() == Some(*value))
        };
        if let Some(value) = self.monoid.absorbing().filter(is_always) {
            return Claim::integer(value);
        }
        match (&terms[..], self.monoid.identity()) {
            ([], Some(identity)) => identity,
            ([only], Some(_))
                if only.runs.is_empty() && only.guards.is_empty() && !only.negated =>
            {
                let Term { symbol, mut forms, alone, combined, .. } = terms.swap_remove(0);
                Claim::element(symbol, forms.swap_remove(0)).rounded(alone.meet(combined))
            }
            _ => Claim::new(Kind::Fold(self.monoid), terms),
        }
    }

    /// Also joins terms that no run leads between, the nearest first. That is only for a finished
    /// fold: in a partial one it could pair terms that a missing one belongs between.
    pub fn close(self, mut terms: Vec<Term>) -> Vec<Term> {
        if self.pointwise {
            return terms;
        }
        terms.sort_unstable_by(compare_families);
        let families = terms.chunk_by(|a, b| compare_families(a, b).is_eq());
        terms = self.merge(families.flat_map(scatter).collect());
        for _ in 0..MAX_PAIRINGS {
            let pairs = |a: &Term, b: &Term| a.runs == b.runs && compare_families(a, b).is_eq();
            let partner = |at: usize| {
                (at + 1..terms.len()).take(REACH).find(|&it| pairs(&terms[at], &terms[it]))
            };
            let gaps =
                (0..terms.len()).filter_map(|at| Some(distance(&terms[at], &terms[partner(at)?])));
            let Some(gap) = gaps.min() else { break };
            let mut kept: Vec<Term> = Vec::new();
            for term in terms {
                let mut near = kept.iter_mut().rev().take(REACH);
                match near.find(|it| is_apart(it, &term, &gap) && pairs(it, &term)) {
                    Some(earlier) => {
                        earlier.runs.push(Run { steps: gap.clone(), count: 2 });
                        self.straighten(earlier);
                    }
                    None => kept.push(term),
                }
            }
            terms = self.merge(kept);
        }
        terms
    }
}

#[cfg(test)]
mod tests {
    use shardcheck_ir::ElementType;

    use super::*;

    fn block(start: Int, runs: &[(Int, Int)]) -> Term {
        let runs = runs.iter().map(|&(count, step)| Run { steps: [step].into(), count }).collect();
        Term { runs, ..Term::new(Symbol::Value(0), Affine::constant(start)) }
    }

    fn elements(terms: &[Term]) -> Vec<Int> {
        let of = |term: &Term| {
            term.runs.iter().fold(vec![term.index().base], |starts, run| {
                let along = |start| (0..run.count).map(move |turn| start + turn * run.steps[0]);
                starts.into_iter().flat_map(along).collect()
            })
        };
        let mut all: Vec<_> = terms.iter().flat_map(of).collect();
        all.sort_unstable();
        all
    }

    const SUM: Folder = Folder {
        monoid: Monoid::Arithmetic(shardcheck_ir::ops::BinaryOp::Add, ElementType::F64),
        pointwise: false,
    };

    #[test]
    fn uneven_blocks_of_a_matrix_become_the_matrix() {
        let blocks = vec![
            block(18, &[(2, 5), (2, 1)]),
            block(0, &[(3, 5), (3, 1)]),
            block(3, &[(3, 5), (2, 1)]),
            block(15, &[(2, 5), (3, 1)]),
        ];
        assert_eq!(SUM.normalise(blocks), [block(0, &[(25, 1)])]);
    }

    #[test]
    fn no_element_is_lost_or_doubled() {
        let mut state = 7u64;
        let mut draw = |below: u64| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            ((state >> 33) % below) as Int
        };
        for _ in 0..5000 {
            let mut term = || block(draw(8), &[(1 + draw(3), draw(7) - 2), (1 + draw(3), draw(4))]);
            let terms = vec![term(), term(), term(), term()];
            assert_eq!(elements(&SUM.close(SUM.normalise(terms.clone()))), elements(&terms));
        }
    }
}
