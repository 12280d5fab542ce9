//! Undoes cuts and digits that made no difference.

use std::cmp::Ordering;
use std::mem::replace;

use super::{Cell, Table};
use crate::affine::{Affine, Int};
use crate::claim::{Kind, Symbol, Term};

/// Which neighbours become one box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merging {
    /// Those with the same claim.
    Equal,
    /// Those whose indices go on at the same pace. Two constants stay apart, since rules tell a
    /// constant from a ramp.
    Aligned,
    /// Constants too.
    Ramps,
}

/// Makes `first` cover `second`, which follows it along `variable`.
fn join(first: &mut Cell, second: &Cell, variable: usize, merging: Merging) -> bool {
    let same_elsewhere = (0..first.starts.len()).filter(|&other| other != variable).all(|other| {
        first.starts[other] == second.starts[other] && first.counts[other] == second.counts[other]
    });
    if !same_elsewhere
        || first.end(variable) != second.starts[variable]
        || !first.claim.is_like(&second.claim)
    {
        return false;
    }
    let lengths = [first.counts[variable], second.counts[variable]];
    let pace = |a: &Affine, b: &Affine| {
        let step = if lengths[0] > 1 { a.step(variable) } else { b.base - a.base };
        let mut others = (0..a.steps().len().max(b.steps().len())).filter(|&it| it != variable);
        let fits = b.base - a.base == step * lengths[0]
            && (lengths[1] == 1 || b.step(variable) == step)
            && (step == 0 || merging != Merging::Equal)
            && others.all(|other| a.step(other) == b.step(other));
        fits.then_some(step)
    };
    let paces = first.claim.forms().zip(second.claim.forms()).map(|(a, b)| pace(a, b));
    let Some(steps) = paces.collect::<Option<Vec<Int>>>() else { return false };
    let mut terms = first.claim.terms.iter().zip(&second.claim.terms);
    let makes_ramp = terms.any(|(a, b)| {
        a.symbol == Symbol::Integer
            && a.index().steps().is_empty()
            && b.index().steps().is_empty()
            && a.index() != b.index()
    });
    // Any two slabs lie on a line. That means nothing if it makes like terms drift apart.
    let drifts = lengths == [1, 1] && matches!(first.claim.kind, Kind::Fold(_)) && {
        let gaps = |(a, b): (&Term, &Term)| {
            (a.symbol, Vec::from_iter(a.forms.iter().zip(&b.forms).map(|(a, b)| b.base - a.base)))
        };
        let gaps: Vec<_> = first.claim.terms.iter().zip(&second.claim.terms).map(gaps).collect();
        gaps.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1)
    };
    if drifts || (makes_ramp && merging != Merging::Ramps) {
        return false;
    }
    first.claim.forms_mut().zip(steps).for_each(|(form, step)| form.set_step(variable, step));
    first.counts[variable] += lengths[1];
    true
}

/// Puts side by side the cells that differ only along `variable`.
fn order_along(a: &Cell, b: &Cell, variable: usize) -> Ordering {
    let ([a_starts, a_counts], [b_starts, b_counts]) =
        ([&a.starts[..], &a.counts[..]], [&b.starts[..], &b.counts[..]]);
    for at in (0..a_starts.len()).filter(|&at| at != variable) {
        if a_starts[at] != b_starts[at] || a_counts[at] != b_counts[at] {
            return (a_starts[at], a_counts[at]).cmp(&(b_starts[at], b_counts[at]));
        }
    }
    a_starts[variable].cmp(&b_starts[variable])
}

impl Table {
    pub fn merge_cells(&mut self, merging: Merging) {
        if self.cells.len() < 2 {
            return;
        }
        // A cell is large, so only references are sorted.
        let mut cells = Vec::from_iter(&mut self.cells);
        let variables = (0..self.radices.len()).rev();
        let cut =
            Vec::from_iter(variables.filter(|&it| cells.iter().any(|cell| cell.starts[it] > 0)));
        let mut idle = 0;
        for &variable in cut.iter().cycle() {
            let count = cells.len();
            cells.sort_unstable_by(|a, b| order_along(a, b, variable));
            cells.dedup_by(|second, first| join(first, second, variable, merging));
            idle = if cells.len() == count { idle + 1 } else { 0 };
            if idle == cut.len() || cells.len() == 1 {
                break;
            }
        }
        cells.sort_unstable_by(|a, b| order_along(a, b, cut[cut.len() - 1]));
        self.cells = cells.into_iter().map(|cell| replace(cell, Cell::whole(&[]))).collect();
    }

    /// Makes one digit of two wherever no claim tells them apart.
    pub fn merge_digits(&mut self) {
        for major in (0..self.radices.len().saturating_sub(1)).rev() {
            let radix = self.radices[major + 1];
            let is_seamless = |cell: &Cell| {
                let continues = |form: &Affine| form.step(major) == form.step(major + 1) * radix;
                cell.counts[major + 1] == radix
                    && (cell.counts[major] == 1 || cell.claim.forms().all(continues))
            };
            if !self.cells.iter().all(is_seamless) {
                continue;
            }
            for cell in &mut self.cells {
                cell.starts[major + 1] = cell.starts[major] * radix;
                cell.counts[major + 1] *= cell.counts[major];
                cell.starts.remove(major);
                cell.counts.remove(major);
                cell.claim.forms_mut().for_each(|form| _ = form.remove(major));
            }
            self.radices[major + 1] *= self.radices[major];
            self.radices.remove(major);
        }
    }
}
