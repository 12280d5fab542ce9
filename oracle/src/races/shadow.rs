//! For each address of each buffer: its last write, and the reads since.

use std::collections::BTreeMap;

use super::trace::{Axes, Memref};

/// An index into the trace's accesses.
pub(super) type AccessId = u32;

/// Neighbouring addresses with one history. Addresses outside every cell are untouched.
#[derive(Clone, Copy)]
struct Cell {
    end: i64,
    write: Option<AccessId>,
    /// The head of a list in [`Shadow::reads`].
    reads: Option<u32>,
}

pub(super) struct Shadow {
    /// By copy of a buffer, then by first address.
    cells: Vec<BTreeMap<i64, Cell>>,
    /// Linked lists, whose tails the halves of a split cell share.
    reads: Vec<(AccessId, Option<u32>)>,
    /// Cells and reads looked at that have not yet been charged to the budget.
    pub work: u64,
}

/// A memref's addresses as contiguous runs of one length.
pub(super) struct Runs {
    pub length: i64,
    next: Option<i64>,
    /// Innermost first, each with its current index.
    outer: Vec<(i64, i64, i64)>,
}

impl Runs {
    pub fn of(memref: &Memref) -> Self {
        let moving = memref.axes.iter().filter(|&&(size, stride)| size > 1 && stride != 0);
        let mut axes: Axes = moving.map(|&(size, stride)| (size, stride.abs())).collect();
        axes.sort_unstable_by_key(|axis| axis.1);
        let mut length = 1;
        let mut outer = Vec::new();
        for (size, stride) in axes {
            match stride <= length {
                true => length += stride * (size - 1),
                false => outer.push((size, stride, 0)),
            }
        }
        Self { length, next: Some(memref.bounds()[0]), outer }
    }

    pub fn total(&self) -> u64 {
        self.outer.iter().fold(1, |count, axis| count.saturating_mul(axis.0 as u64))
    }
}

impl Iterator for Runs {
    type Item = i64;

    fn next(&mut self) -> Option<i64> {
        let current = self.next.take()?;
        let mut address = current;
        for (size, stride, index) in &mut self.outer {
            if *index + 1 < *size {
                (*index, self.next) = (*index + 1, Some(address + *stride));
                break;
            }
            (address, *index) = (address - *index * *stride, 0);
        }
        Some(current)
    }
}

impl Shadow {
    pub fn new(copies: usize) -> Self {
        Self { cells: vec![BTreeMap::new(); copies], reads: Vec::new(), work: 0 }
    }

    /// Records an access to `start..end`, and adds to `conflicts` each earlier access that must
    /// come before it, with an address that they share.
    pub fn record(
        &mut self,
        copy: usize,
        (start, end): (i64, i64),
        (access, writes): (AccessId, bool),
        conflicts: &mut Vec<(AccessId, i64)>,
    ) {
        let Self { cells, reads, work } = self;
        let cells = &mut cells[copy];
        let mut visit = |cell: &mut Cell, address| {
            let mut conflict = |earlier| {
                *work += 1;
                if conflicts.last().is_none_or(|last| last.0 != earlier) {
                    conflicts.push((earlier, address));
                }
            };
            cell.write.into_iter().for_each(&mut conflict);
            if writes {
                let list = std::iter::successors(cell.reads, |&link| reads[link as usize].1);
                list.for_each(|link| conflict(reads[link as usize].0));
                (cell.write, cell.reads) = (Some(access), None);
            } else {
                if reads.last() != Some(&(access, cell.reads)) {
                    reads.push((access, cell.reads));
                }
                cell.reads = Some(reads.len() as u32 - 1);
            }
        };
        if let Some(cell) = cells.get_mut(&start).filter(|cell| cell.end == end) {
            return visit(cell, start);
        }
        for cut in [start, end] {
            if let Some((_, cell)) =
                cells.range_mut(..cut).next_back().filter(|(_, cell)| cell.end > cut)
            {
                let rest = *cell;
                cell.end = cut;
                cells.insert(cut, rest);
            }
        }
        let mut at = start;
        while at < end {
            let next = cells.range(at..end).next().map_or(end, |(&next, _)| next);
            let cell = cells.entry(at).or_insert(Cell { end: next, write: None, reads: None });
            visit(cell, at);
            let after = cell.end;
            if writes {
                cells.remove(&at);
            }
            at = after;
        }
        if writes {
            cells.insert(start, Cell { end, write: Some(access), reads: None });
        }
        // A new cell costs memory as well as time.
        self.work += 4;
    }
}
