//! The equations that the source program gives: "this op of these elements is that element of
//! that value", for all points of a box.
//!
//! A per-device op is followed by finding the points of a rule that it is an instance of. The search
//! may guess, since whatever it finds is checked as an identity of affine functions.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use crate::affine::{Affine, Cut, Int, Ints};
use crate::claim::{Claim, Term};
use crate::solver::Solver;

#[derive(Debug)]
pub struct Rule {
    pub counts: Ints,
    pub pattern: Claim,
    pub value: u32,
    pub index: Affine,
    solver: Solver,
}

pub enum Match {
    Whole(u32, Affine),
    /// The first corner is an instance of a rule, and the whole box is not.
    Part(Cut),
    None,
}

impl Rule {
    /// Variables that the pattern ignores are dropped, and neighbours that it treats as one are joined.
    pub fn new(mut pattern: Claim, counts: &[Int], value: u32, mut index: Affine) -> Self {
        let mut counts = Ints::from(counts);
        for variable in (0..counts.len()).rev() {
            let inner = counts.get(variable + 1).copied();
            let continues = |form: &Affine| {
                inner.is_some_and(|it| form.step(variable) == form.step(variable + 1) * it)
            };
            if pattern.forms().all(|form| form.step(variable) == 0) {
                counts.remove(variable);
            } else if pattern.forms().chain([&index]).all(continues) {
                let outer = counts.remove(variable);
                counts[variable] *= outer;
            } else {
                continue;
            }
            pattern.forms_mut().chain([&mut index]).for_each(|form| _ = form.remove(variable));
        }
        let solver = Solver::new(&Vec::from_iter(pattern.forms()), &counts);
        Self { counts, pattern, value, index, solver }
    }

    fn instance(&self, claim: &Claim, counts: &[Int]) -> Match {
        let own = Vec::from_iter(self.pattern.forms());
        let point_for = |values: &[Int]| {
            let point = self.solver.solve(&own, values, self.counts.len());
            own.iter().zip(values).all(|(form, &value)| form.at(&point) == value).then_some(point)
        };
        let bases: Ints = claim.forms().map(|form| form.base).collect();
        let in_range = |(form, &base): (&&Affine, &Int)| {
            let (low, high) = form.range(&self.counts);
            low <= base && base <= high
        };
        let inside = |point: &Ints| {
            point.iter().zip(&self.counts).all(|(at, &count)| (0..count).contains(at))
        };
        if !own.iter().zip(&bases).all(in_range) {
            return Match::None;
        }
        let Some(corner) = point_for(&bases).filter(inside) else { return Match::None };
        let mut point: Vec<_> = corner.iter().map(|&at| Affine::constant(at)).collect();
        for variable in (0..counts.len()).filter(|&it| claim.forms().any(|form| form.step(it) != 0))
        {
            let values: Ints = claim.forms().map(|form| form.base + form.step(variable)).collect();
            let Some(next) = point_for(&values).filter(inside) else {
                return Match::Part(Cut::at(variable, 1));
            };
            point
                .iter_mut()
                .zip(next)
                .for_each(|(form, at)| form.set_step(variable, at - form.base));
        }
        for (form, &count) in point.iter().zip(&self.counts) {
            if let Err(cut) = form.is_index(count, counts) {
                return Match::Part(form.divide(count, counts).err().unwrap_or(cut));
            }
        }
        Match::Whole(self.value, self.index.substitute(&point))
    }
}

/// Rules are filed by their structure, and then by the forms that are constant in them.
#[derive(Default)]
pub struct Rules {
    pub all: Vec<Rule>,
    masks: FxHashMap<u64, Vec<Vec<bool>>>,
    files: FxHashMap<u64, Vec<u32>>,
}

fn structure(claim: &Claim) -> u64 {
    let mut hasher = FxHasher::default();
    claim.kind.hash(&mut hasher);
    claim
        .terms
        .iter()
        .for_each(|term| (term.symbol, term.negated, &term.guards, &term.runs).hash(&mut hasher));
    hasher.finish()
}

fn file(structure: u64, mask: &[bool], claim: &Claim) -> u64 {
    let mut hasher = FxHasher::default();
    structure.hash(&mut hasher);
    claim.forms().zip(mask).for_each(|(form, fixed)| fixed.then_some(form.base).hash(&mut hasher));
    hasher.finish()
}

impl Rules {
    pub fn add(&mut self, rule: Rule) {
        let structure = structure(&rule.pattern);
        let mask: Vec<_> = rule.pattern.forms().map(|form| form.steps().is_empty()).collect();
        let number = self.all.len() as u32;
        self.files.entry(file(structure, &mask, &rule.pattern)).or_default().push(number);
        let masks = self.masks.entry(structure).or_default();
        if !masks.contains(&mask) {
            masks.push(mask);
        }
        self.all.push(rule);
    }

    /// Those that may have `claim` as an instance, earliest first.
    fn candidates(&self, claim: &Claim) -> impl Iterator<Item = &Rule> {
        let structure = structure(claim);
        let masks = self.masks.get(&structure).into_iter().flatten();
        let files = masks.filter_map(|mask| self.files.get(&file(structure, mask, claim)));
        let mut numbers: Vec<_> = files.flatten().copied().collect();
        numbers.sort_unstable();
        numbers.into_iter().map(|number| &self.all[number as usize]).filter(|rule| {
            let terms = &rule.pattern.terms;
            rule.pattern.kind == claim.kind
                && terms.len() == claim.terms.len()
                && terms.iter().zip(&claim.terms).all(|(a, b)| a.is_like(b))
        })
    }

    /// Every element that a claim without variables is.
    pub fn names(&self, claim: &Claim) -> Vec<(u32, Int)> {
        let name = |rule: &Rule| match rule.instance(claim, &[]) {
            Match::Whole(value, index) => Some((value, index.base)),
            _ => None,
        };
        self.candidates(claim).filter_map(name).collect()
    }

    /// The earliest rule that `claim` is an instance of. With `finer`, the claim may have more
    /// precision than the rule. Adds the terms compared to `work`.
    pub fn find(&self, claim: &Claim, counts: &[Int], finer: bool, work: &mut usize) -> Match {
        let fits = |(own, wanted): (&Term, &Term)| {
            own.is_as_precise_as(wanted) && (finer || wanted.is_as_precise_as(own))
        };
        let mut best = Match::None;
        for rule in self.candidates(claim) {
            *work += claim.terms.len();
            if !claim.terms.iter().zip(&rule.pattern.terms).all(fits) {
                continue;
            }
            match (rule.instance(claim, counts), &best) {
                (whole @ Match::Whole(..), _) => return whole,
                (Match::Part(cut), Match::Part(earlier)) if cut.at <= earlier.at => {}
                (part @ Match::Part(_), _) => best = part,
                (Match::None, _) => {}
            }
        }
        best
    }
}
