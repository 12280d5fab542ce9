//! Conditions on integers that are data.
//!
//! A gather is the sum, over all rows, of each row guarded by "the index is this row". A mask
//! narrows those guards, and shards that share the rows out add up like any other partial sum.

use crate::affine::{Affine, Cut, Int, Ints};
use crate::claim::{Claim, Kind, Symbol, Term};

/// That an element of `symbol` lies in `low..=high`.
#[derive(Clone, Debug, PartialEq)]
pub struct Guard {
    pub symbol: Symbol,
    pub index: Affine,
    pub low: Affine,
    pub high: Affine,
}

/// The least and the greatest value of an integer symbol.
pub type Ranges<'a> = &'a dyn Fn(Symbol) -> (Int, Int);

impl Guard {
    /// The guards of a term without runs.
    pub fn all_of(term: &Term) -> Vec<Self> {
        let guard = |(&symbol, forms): (&Symbol, &[Affine])| Self {
            symbol,
            index: forms[0].clone(),
            low: forms[1].clone(),
            high: forms[2].clone(),
        };
        term.guards.iter().zip(term.forms[1..].chunks(3)).map(guard).collect()
    }

    /// The two ways to fail it, either of which may be empty.
    pub fn complement(&self, ranges: Ranges) -> [Self; 2] {
        let (least, greatest) = ranges(self.symbol);
        [
            Self { low: Affine::constant(least), high: self.low.offset(-1), ..self.clone() },
            Self { low: self.high.offset(1), high: Affine::constant(greatest), ..self.clone() },
        ]
    }

    /// Adds to `kept` what is left of `term` under this guard.
    pub fn restrict(
        &self,
        mut term: Term,
        counts: &[Int],
        ranges: Ranges,
        kept: &mut Vec<Term>,
    ) -> Result<(), Cut> {
        let is_same = |&slot: &usize| {
            term.guards[slot] == self.symbol
                && term.forms[1 + 3 * slot] == self.index
                && term.runs.iter().all(|run| run.steps[1 + 3 * slot] == 0)
        };
        let slot = (0..term.guards.len()).find(is_same);
        let slot = slot.unwrap_or_else(|| self.open_slot(&mut term, ranges));
        let mut pending = vec![term];
        while let Some(mut term) = pending.pop() {
            match self.tighten(&mut term, slot, counts) {
                Ok(true) => kept.push(without_idle_guards(term, ranges)),
                Ok(false) => {}
                Err(cut) if cut.variable < counts.len() => return Err(cut),
                Err(cut) => pending.extend(part_run(term, cut.variable - counts.len(), cut.at)),
            }
        }
        Ok(())
    }

    /// Gives the term a guard on this element that always holds.
    fn open_slot(&self, term: &mut Term, ranges: Ranges) -> usize {
        let before = |&slot: &usize| {
            (term.guards[slot], term.forms[1 + 3 * slot].base) < (self.symbol, self.index.base)
        };
        let slot = (0..term.guards.len()).take_while(before).count();
        let (least, greatest) = ranges(self.symbol);
        let forms = [self.index.clone(), Affine::constant(least), Affine::constant(greatest)];
        term.guards.insert(slot, self.symbol);
        term.forms.insert_many(1 + 3 * slot, forms);
        term.runs.iter_mut().for_each(|run| run.steps.insert_many(1 + 3 * slot, [0; 3]));
        slot
    }

    /// Whether anything is left.
    fn tighten(&self, term: &mut Term, slot: usize, counts: &[Int]) -> Result<bool, Cut> {
        let variables = counts.len();
        let counts: Ints =
            counts.iter().copied().chain(term.runs.iter().map(|run| run.count)).collect();
        let [low, high] = [2, 3].map(|which| term.form_with_runs(which + 3 * slot, variables));
        if !self.high.is_at_least(&low, &counts)? || !high.is_at_least(&self.low, &counts)? {
            return Ok(false);
        }
        let bounds =
            [Affine::max(&low, &self.low, &counts)?, Affine::min(&high, &self.high, &counts)?];
        if !bounds[1].is_at_least(&bounds[0], &counts)? {
            return Ok(false);
        }
        for (which, mut bound) in (2 + 3 * slot..).zip(bounds) {
            term.runs.iter_mut().for_each(|run| run.steps[which] = bound.remove(variables));
            term.forms[which] = bound;
        }
        Ok(true)
    }
}

fn part_run(term: Term, run: usize, at: Int) -> [Term; 2] {
    let mut parts = [term.clone(), term];
    parts[0].runs[run].count = at;
    let second = &mut parts[1];
    second.runs[run].count -= at;
    second
        .forms
        .iter_mut()
        .zip(&second.runs[run].steps)
        .for_each(|(form, step)| form.base += step * at);
    for part in &mut parts {
        if part.runs[run].count == 1 {
            part.runs.remove(run);
        }
    }
    parts
}

fn without_idle_guards(mut term: Term, ranges: Ranges) -> Term {
    for slot in (0..term.guards.len()).rev() {
        let (least, greatest) = ranges(term.guards[slot]);
        let is = |which: usize, value: Int| {
            term.forms[which].as_constant() == Some(value)
                && term.runs.iter().all(|run| run.steps[which] == 0)
        };
        if is(2 + 3 * slot, least) && is(3 + 3 * slot, greatest) {
            let forms = 1 + 3 * slot..4 + 3 * slot;
            term.guards.remove(slot);
            term.forms.drain(forms.clone());
            term.runs.iter_mut().for_each(|run| drop(run.steps.drain(forms.clone())));
        }
    }
    term
}

/// The slot in which `second` goes on where `first` stops, if they are otherwise the same.
fn adjoining_slot(first: &Term, second: &Term) -> Option<usize> {
    if !first.is_like(second) || (first.alone, first.combined) != (second.alone, second.combined) {
        return None;
    }
    (0..first.guards.len()).find(|slot| {
        let [low, high] = [2 + 3 * slot, 3 + 3 * slot];
        let mut others = (0..first.forms.len()).filter(|which| ![low, high].contains(which));
        first.forms[high].offset(1) == second.forms[low]
            && first.runs.iter().all(|run| run.steps[low] == run.steps[high])
            && others.all(|which| first.forms[which] == second.forms[which])
    })
}

/// Makes one term of those that differ only in adjoining intervals of one guard.
pub fn join_intervals(mut terms: Vec<Term>, ranges: Ranges) -> Vec<Term> {
    const MAX_FAMILY: usize = 64;
    if terms.iter().filter(|term| !term.guards.is_empty()).count() < 2 {
        return terms;
    }
    terms.sort_unstable_by(|a, b| (a.symbol, &a.forms).cmp(&(b.symbol, &b.forms)));
    let mut joined = Vec::with_capacity(terms.len());
    for family in terms.chunk_by(|a, b| a.symbol == b.symbol && a.index() == b.index()) {
        let mut family = family.to_vec();
        while (2..=MAX_FAMILY).contains(&family.len()) {
            let mut pairs = (0..family.len()).flat_map(|a| (0..family.len()).map(move |b| (a, b)));
            let found =
                pairs.find_map(|(a, b)| Some((a, b, adjoining_slot(&family[a], &family[b])?)));
            let Some((a, b, slot)) = found else { break };
            family[a].forms[3 + 3 * slot] = family[b].forms[3 + 3 * slot].clone();
            family[a] = without_idle_guards(family[a].clone(), ranges);
            family.remove(b);
        }
        joined.append(&mut family);
    }
    joined
}

/// What is left of `terms` where all `guards` hold.
pub fn where_all(
    guards: &[Guard],
    mut terms: Vec<Term>,
    counts: &[Int],
    ranges: Ranges,
) -> Result<Vec<Term>, Cut> {
    for guard in guards {
        for term in std::mem::take(&mut terms) {
            guard.restrict(term, counts, ranges, &mut terms)?;
        }
    }
    Ok(terms)
}

/// What is left of `terms` where some guard fails, in parts that exclude each other.
pub fn where_not_all(
    guards: &[Guard],
    terms: &[Term],
    counts: &[Int],
    ranges: Ranges,
) -> Result<Vec<Term>, Cut> {
    let mut kept = Vec::new();
    for (at, failing) in guards.iter().enumerate() {
        for outside in failing.complement(ranges) {
            let rest = where_all(&[outside], terms.to_vec(), counts, ranges)?;
            kept.extend(where_all(&guards[..at], rest, counts, ranges)?);
        }
    }
    Ok(kept)
}

/// The claim that all `guards` hold, or that they do not.
pub fn test(guards: &[Guard], negated: bool, counts: &[Int], ranges: Ranges) -> Result<Claim, Cut> {
    let Some(term) = where_all(guards, truth(), counts, ranges)?.pop() else {
        return Ok(Claim::integer(negated.into()));
    };
    if term.guards.is_empty() {
        return Ok(Claim::integer((!negated).into()));
    }
    // The negation of a half-line is another, and one spelling is enough.
    if negated && term.guards.len() == 1 {
        let outside = where_not_all(&Guard::all_of(&term), &truth(), counts, ranges)?;
        if outside.len() == 1 {
            return Ok(Claim::new(Kind::Test { negated: false }, outside));
        }
    }
    Ok(Claim::new(Kind::Test { negated }, [term]))
}

/// What is left of `terms` where a test is `truth`.
pub fn where_is(
    test: &Claim,
    truth: bool,
    terms: Vec<Term>,
    counts: &[Int],
    ranges: Ranges,
) -> Result<Vec<Term>, Cut> {
    let guards = Guard::all_of(&test.terms[0]);
    if test.kind == (Kind::Test { negated: truth }) {
        return where_not_all(&guards, &terms, counts, ranges);
    }
    where_all(&guards, terms, counts, ranges)
}

pub fn truth() -> Vec<Term> {
    vec![Term::new(Symbol::Integer, Affine::constant(1))]
}

/// The claim that one of `cases` holds, or that none does, if that is one test.
pub fn any_of(
    cases: Vec<Term>,
    negated: bool,
    counts: &[Int],
    ranges: Ranges,
) -> Result<Option<Claim>, Cut> {
    let mut sides = [join_intervals(cases, ranges), truth()];
    for (side, negated) in [negated, !negated].into_iter().enumerate() {
        match &sides[side][..] {
            [] => return Ok(Some(Claim::integer(negated.into()))),
            [only] => return test(&Guard::all_of(only), negated, counts, ranges).map(Some),
            cases if side == 0 && cases.len() <= 8 => {
                let outside = |rest: Vec<Term>, case| {
                    where_not_all(&Guard::all_of(case), &rest, counts, ranges)
                };
                sides[1] = join_intervals(cases.iter().try_fold(truth(), outside)?, ranges);
            }
            _ => break,
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guard_and_its_complement_share_out_the_range() {
        let between = |low, high| Guard {
            symbol: Symbol::Value(0),
            index: Affine::default(),
            low: Affine::constant(low),
            high: Affine::constant(high),
        };
        assert_eq!(between(2, 5).complement(&|_| (-3, 9)), [between(-3, 1), between(6, 9)]);
    }
}
