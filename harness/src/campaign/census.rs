//! How many ordinary programs run each of the compiler's blocks, and so how much it says that two
//! failing programs both do.

use crate::drivers::Trace;

/// With fewer, faults in one rare op, such as a manual computation, look alike.
const PROGRAMS: u32 = 256;
/// With fewer than these, nothing is compared.
const FEWEST: u32 = 48;
/// A block that more than one program in so many runs says nothing.
const COMMON: u32 = 8;

#[derive(Clone, Default)]
pub(super) struct Census {
    asked: u32,
    counted: u32,
    /// By block. Those past its end have 0.
    runs: Vec<u32>,
}

/// The weights of what two traces have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Overlap {
    pub both: f64,
    pub only_first: f64,
    pub only_second: f64,
}

impl Overlap {
    /// From 0 to 1. Traces that have nothing rare are alike.
    pub(super) fn likeness(self) -> f64 {
        let all = self.both + self.only_first + self.only_second;
        if all == 0.0 { 1.0 } else { self.both / all }
    }
}

impl Census {
    /// The index of a program that is still to be counted.
    pub(super) fn ask(&mut self) -> Option<u64> {
        let index = (self.asked < PROGRAMS).then_some(self.asked)?;
        self.asked += 1;
        Some(index.into())
    }

    fn runs(&self, block: usize) -> u32 {
        self.runs.get(block).copied().unwrap_or(0)
    }

    /// Whether one more run of the block could change its weight.
    pub(super) fn is_open(&self, block: usize) -> bool {
        self.runs(block) <= PROGRAMS / COMMON
    }

    pub(super) fn count(&mut self, trace: &Trace) {
        self.counted += 1;
        self.runs.resize(trace.last().map_or(0, |last| last + 1).max(self.runs.len()), 0);
        trace.iter().for_each(|&block| self.runs[block] += 1);
    }

    /// 1 for a block that no program ran, and a quarter for one that one in 128 did.
    fn weight(&self, block: usize) -> f64 {
        match self.runs(block) {
            runs if runs * COMMON > self.counted => 0.0,
            runs => (1.0 + 128.0 * f64::from(runs) / f64::from(self.counted)).powi(-2),
        }
    }

    /// `None` while too few programs are counted.
    pub(super) fn overlap(&self, first: &[usize], second: &[usize]) -> Option<Overlap> {
        let weigh = |own: &[usize], other: &[usize], is_shared: bool| {
            let chosen = own.iter().filter(|it| other.binary_search(it).is_ok() == is_shared);
            chosen.map(|&block| self.weight(block)).sum()
        };
        (self.counted >= FEWEST).then(|| Overlap {
            both: weigh(first, second, true),
            only_first: weigh(first, second, false),
            only_second: weigh(second, first, false),
        })
    }

    /// Those of the blocks that no program ran. `None` while too few are counted.
    pub(super) fn unseen(&self, blocks: &[usize]) -> Option<Vec<usize>> {
        let unseen = blocks.iter().copied().filter(|&block| self.runs(block) == 0);
        (self.counted >= FEWEST).then(|| unseen.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn traces_are_alike_by_their_rare_blocks_alone() {
        let mut census = Census::default();
        census.count(&vec![0, 1, 2]);
        census.count(&vec![0, 1, 2]);
        assert_eq!((census.overlap(&[0], &[0]), census.unseen(&[5])), (None, None));
        (2..PROGRAMS).for_each(|_| census.count(&vec![0, 1]));
        let overlap = |first: &[usize], second: &[usize]| census.overlap(first, second).unwrap();
        assert_eq!(
            overlap(&[0, 1, 2, 3], &[0, 2, 4, 5]),
            Overlap { both: 0.25, only_first: 1.0, only_second: 2.0 }
        );
        assert_eq!(overlap(&[0, 3], &[1, 3]).likeness(), 1.0);
        assert_eq!(overlap(&[0, 1, 3], &[0, 1, 4]).likeness(), 0.0);
        assert_eq!(census.unseen(&[1, 2, 3]), Some(vec![3]));
    }
}
