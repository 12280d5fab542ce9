//! A tensor as boxes of elements, each with one claim.
//!
//! The flat index is written in mixed radix, and a box is a range of each digit. Digits need not be
//! dimensions: a sharded dimension is two, and so a reshape changes nothing here.

mod locate;
mod overlay;
mod tidy;

use std::cell::OnceCell;

use smallvec::SmallVec;

use crate::affine::{Affine, Cut, Int, Ints, floor_div};
use crate::claim::{Claim, Symbol};
use crate::stop::{Budget, Stop};
use locate::Tree;
pub use tidy::Merging;

/// The most boxes in one table, which bounds its memory.
const MAX_CELLS: usize = 300_000;

#[derive(Clone, Debug)]
pub struct Cell {
    pub starts: Ints,
    pub counts: Ints,
    /// Its variables count from the box's first corner.
    pub claim: Claim,
}

impl Cell {
    fn whole(radices: &[Int]) -> Self {
        let starts = radices.iter().map(|_| 0).collect();
        Self { starts, counts: radices.into(), claim: Claim::of(Symbol::UNKNOWN) }
    }

    fn end(&self, variable: usize) -> Int {
        self.starts[variable] + self.counts[variable]
    }

    fn narrow(&mut self, variable: usize, skipped: Int, count: Int) {
        self.starts[variable] += skipped;
        self.counts[variable] = count;
        self.claim.forms_mut().for_each(|form| form.narrow(variable, skipped, count));
    }

    /// Keeps the first `at` along `variable`, and gives the rest.
    fn split_off(&mut self, variable: usize, at: Int) -> Self {
        let [starts, counts] = [&self.starts, &self.counts].map(|it| Ints::from_slice(it));
        let mut rest = Self { starts, counts, claim: self.claim.clone() };
        rest.narrow(variable, at, self.counts[variable] - at);
        self.narrow(variable, 0, at);
        rest
    }

    /// The same elements once `variable` is two digits: a ragged start, whole rows, a ragged end.
    fn refine(mut self, variable: usize, factor: Int, refined: &mut Vec<Self>) {
        let start = self.starts[variable];
        let count = self.counts[variable];
        let within = start % factor;
        let length = if within > 0 || count < factor {
            count.min(factor - within)
        } else {
            count - count % factor
        };
        if length < count {
            self.split_off(variable, length).refine(variable, factor, refined);
        }
        self.starts[variable] = within;
        self.starts.insert(variable, start / factor);
        self.counts[variable] = length.min(factor);
        self.counts.insert(variable, (length / factor).max(1));
        for form in self.claim.forms_mut() {
            form.split(variable, factor);
            form.narrow(variable, 0, self.counts[variable]);
        }
        refined.push(self);
    }

    /// The flat index.
    pub fn position(&self, radices: &[Int]) -> Affine {
        let mut position = Affine::default();
        let mut weight = 1;
        for variable in (0..radices.len()).rev() {
            position.base += self.starts[variable] * weight;
            if self.counts[variable] > 1 {
                position.set_step(variable, weight);
            }
            weight *= radices[variable];
        }
        position
    }
}

/// A box whose claim is being worked out.
pub struct Window<'a> {
    pub radices: &'a [Int],
    pub counts: &'a [Int],
    pub position: Affine,
}

impl Window<'_> {
    pub fn coordinates(&self, shape: &[Int]) -> Result<Vec<Affine>, Cut> {
        self.position.digits(shape, self.counts)
    }

    /// Whether following `cut` costs one more digit, and no more boxes.
    pub fn can_refine(&self, cut: Cut) -> bool {
        refinement(self.radices, cut).is_some()
    }
}

fn refinement(radices: &[Int], cut: Cut) -> Option<Int> {
    let radix = radices[cut.variable];
    cut.period.filter(|&factor| 1 < factor && factor < radix && radix % factor == 0)
}

#[derive(Debug)]
pub struct Table {
    pub radices: Ints,
    /// They cover every element once.
    pub cells: Vec<Cell>,
    tree: OnceCell<Tree>,
}

impl Table {
    fn new(radices: Ints, cells: Vec<Cell>) -> Self {
        Self { radices, cells, tree: OnceCell::new() }
    }

    /// Asks `claim_of` about ever smaller boxes until it has answered for all elements.
    pub fn build(
        radices: &[Int],
        budget: &Budget,
        mut claim_of: impl FnMut(&Window) -> Result<Claim, Cut>,
    ) -> Result<Self, Stop> {
        let mut radices: Ints = radices.iter().copied().filter(|&radix| radix != 1).collect();
        let mut pending = Vec::from_iter((!radices.contains(&0)).then(|| Cell::whole(&radices)));
        let mut cells = Vec::new();
        while let Some(mut cell) = pending.pop() {
            budget.spend(1)?;
            let position = cell.position(&radices);
            match claim_of(&Window { radices: &radices, counts: &cell.counts, position }) {
                Ok(claim) => {
                    budget.spend(claim.terms.len())?;
                    cells.push(Cell { claim, ..cell });
                }
                Err(cut) => {
                    if let Some(factor) = refinement(&radices, cut) {
                        pending.push(cell);
                        for list in [&mut pending, &mut cells] {
                            for cell in std::mem::take(list) {
                                cell.refine(cut.variable, factor, list);
                            }
                        }
                        radices[cut.variable] /= factor;
                        radices.insert(cut.variable + 1, factor);
                    } else {
                        debug_assert!((1..cell.counts[cut.variable]).contains(&cut.at));
                        pending.push(cell.split_off(cut.variable, cut.at));
                        pending.push(cell);
                    }
                }
            }
            if cells.len() + pending.len() > MAX_CELLS {
                return Err(Stop::Budget);
            }
        }
        Ok(Self::new(radices, cells))
    }

    /// The claim at a flat index that moves over a box with these `counts`.
    pub fn read(&self, index: &Affine, counts: &[Int]) -> Result<Claim, Cut> {
        if let [only] = &self.cells[..]
            && only.claim.forms().all(|form| form.steps().is_empty())
        {
            return Ok(only.claim.clone());
        }
        if let Some(index) = index.as_constant() {
            return Ok(self.element(index));
        }
        let mut digits = SmallVec::<[Affine; 8]>::new();
        self.radices.iter().for_each(|_| digits.push(Affine::default()));
        index.write_digits(&self.radices, counts, &mut digits)?;
        let corner: Ints = digits.iter().map(|digit| digit.base).collect();
        let Some(cell) = self.cell_at(&corner) else { return Ok(Claim::of(Symbol::UNKNOWN)) };
        for (variable, digit) in digits.iter_mut().enumerate() {
            digit.base -= cell.starts[variable];
            digit.is_index(cell.counts[variable], counts)?;
        }
        let mut claim = cell.claim.clone();
        claim.forms_mut().for_each(|form| *form = form.substitute(&digits));
        Ok(claim)
    }

    /// Most reads are of one element, which needs no functions.
    fn element(&self, mut index: Int) -> Claim {
        let mut point = Ints::from_slice(&self.radices);
        for digit in point.iter_mut().skip(1).rev().filter(|radix| **radix > 0) {
            let rest = floor_div(index, *digit);
            (*digit, index) = (index - rest * *digit, rest);
        }
        point.iter_mut().take(1).for_each(|first| *first = index);
        let Some(cell) = self.cell_at(&point) else { return Claim::of(Symbol::UNKNOWN) };
        point.iter_mut().zip(&cell.starts).for_each(|(digit, start)| *digit -= start);
        let mut claim = cell.claim.clone();
        claim.forms_mut().for_each(|form| *form = Affine::constant(form.at(&point)));
        claim
    }

    fn cell_at(&self, point: &[Int]) -> Option<&Cell> {
        let holds = |cell: &&Cell| {
            point
                .iter()
                .enumerate()
                .all(|(at, digit)| (cell.starts[at]..cell.end(at)).contains(digit))
        };
        if self.cells.len() <= locate::LEAF {
            return self.cells.iter().find(holds);
        }
        let near = self.tree.get_or_init(|| Tree::of(&self.cells)).near(point);
        near.iter().map(|&at| &self.cells[at as usize]).find(holds)
    }

    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.cells.iter().map(|cell| &cell.claim)
    }
}
