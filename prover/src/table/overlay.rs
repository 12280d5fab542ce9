//! Folds away a table's minor digits.

use super::{Cell, MAX_CELLS, Table};
use crate::affine::{Int, Ints};
use crate::claim::{Claim, Run};
use crate::stop::{Budget, Stop};

/// Turns the variables from `kept` on into further runs of each term, from minor to major.
fn project(cell: &Cell, kept: usize) -> Cell {
    let mut claim = cell.claim.clone();
    for variable in (kept..cell.counts.len()).rev().filter(|&it| cell.counts[it] > 1) {
        for term in &mut claim.terms {
            let steps = term.forms.iter_mut().map(|form| form.remove(variable)).collect();
            term.runs.push(Run { steps, count: cell.counts[variable] });
        }
    }
    Cell { starts: cell.starts[..kept].into(), counts: cell.counts[..kept].into(), claim }
}

impl Table {
    /// How many digits are left when stretches of `length` elements are folded. The table must have
    /// been built from radices that part there.
    pub fn kept_digits(&self, length: Int) -> usize {
        let is_minor = |kept: &usize| self.radices[*kept..].iter().product::<Int>() == length;
        (0..=self.radices.len()).find(is_minor).expect("the stretch is a whole number of digits")
    }

    /// Whether no box has a gap within a stretch, so that the boxes' order is the elements' order.
    pub fn is_sequential(&self, kept: usize) -> bool {
        self.cells.iter().all(|cell| {
            let minor = (kept..self.radices.len()).skip_while(|&it| cell.counts[it] == 1).skip(1);
            minor.into_iter().all(|it| cell.counts[it] == self.radices[it])
        })
    }

    /// Gives `combine` the claims along the digits from `kept` on, in order, but for those of the
    /// boxes that it `ignores`.
    pub fn fold(
        &self,
        kept: usize,
        budget: &Budget,
        ignores: impl Fn(&Claim) -> bool,
        mut combine: impl FnMut(Vec<Claim>) -> Claim,
    ) -> Result<Self, Stop> {
        let radices = Ints::from(&self.radices[..kept]);
        let mut cells: Vec<_> = self.cells.iter().filter(|cell| !ignores(&cell.claim)).collect();
        cells.sort_by_key(|cell| &cell.starts[kept..]);
        let layers: Vec<_> = cells.into_iter().map(|cell| project(cell, kept)).collect();
        let mut pending = vec![(Cell::whole(&radices), Vec::from_iter(&layers))];
        let mut cells = Vec::new();
        while let Some((mut cell, over)) = pending.pop() {
            budget.spend(1 + over.len() / 8)?;
            if let Some((variable, edge)) = inner_edge(&cell, &over) {
                let rest = cell.split_off(variable, edge - cell.starts[variable]);
                let above = over.iter().copied().filter(|layer| layer.end(variable) > edge);
                pending.push((rest, above.collect()));
                let below = over.into_iter().filter(|layer| layer.starts[variable] < edge);
                pending.push((cell, below.collect()));
                continue;
            }
            let mut claims = Vec::new();
            for layer in over {
                let mut claim = layer.claim.clone();
                for variable in 0..kept {
                    let skipped = cell.starts[variable] - layer.starts[variable];
                    claim
                        .forms_mut()
                        .for_each(|form| form.narrow(variable, skipped, cell.counts[variable]));
                }
                budget.spend(claim.terms.len())?;
                claims.push(claim);
            }
            cells.push(Cell { claim: combine(claims), ..cell });
            if cells.len() > MAX_CELLS {
                return Err(Stop::Budget);
            }
        }
        Ok(Self::new(radices, cells))
    }
}

/// The middle one of the layers' edges that cross `cell`, along the first variable that has any.
fn inner_edge(cell: &Cell, layers: &[&Cell]) -> Option<(usize, Int)> {
    (0..cell.starts.len()).find_map(|variable| {
        let edges = layers.iter().flat_map(|layer| [layer.starts[variable], layer.end(variable)]);
        let mut inner: Vec<_> = edges
            .filter(|&edge| cell.starts[variable] < edge && edge < cell.end(variable))
            .collect();
        let middle = inner.len() / 2;
        (!inner.is_empty()).then(|| (variable, *inner.select_nth_unstable(middle).1))
    })
}
