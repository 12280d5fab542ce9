//! Looks for inputs on which a wrong step shows in a result.

use super::inputs::Inputs;
use super::sample;
use crate::affine::Int;
use crate::algebra::{Algebra, Miss};
use crate::claim::{Claim, Symbol};
use crate::machine::Doubt;

/// How many inputs are tried on the results, and on two operands, which may both be zero on most.
const SEEDS: u64 = 30;
const OPERAND_SEEDS: u64 = 1000;
/// How many boxes of the results are tried on each.
const BOXES: usize = 24;

pub enum Shown {
    /// In this result.
    Wrong(usize),
    /// Every element that was tried is right.
    Right,
    /// Some could not be computed.
    Unknown,
}

fn differ(inputs: &mut Inputs, [actual, expected]: [&Claim; 2]) -> Option<bool> {
    let wanted = inputs.claim(expected)?;
    Some(inputs.claim(actual)?.differs_from(wanted))
}

/// `false` if two elements of a large program are the same number on all inputs that are tried.
pub fn can_differ(algebra: &Algebra, claims: [&Claim; 2]) -> bool {
    let mut inputs = Inputs::new(algebra, true);
    (0..OPERAND_SEEDS).any(|seed| differ(inputs.draw(seed), claims) != Some(false))
}

/// One of a box's points.
fn point(miss: &Miss, seed: u64) -> Vec<Int> {
    let coordinate = |(variable, &count): (usize, &Int)| match seed {
        0 => 0,
        _ => Int::from(sample::hash((seed, variable)) >> 8) % count,
    };
    miss.counts.iter().enumerate().map(coordinate).collect()
}

/// The walk must have named every step. `frees` is as for [`Inputs::new`].
pub fn results(algebra: &Algebra, doubts: &[Doubt], frees: bool) -> Shown {
    let compared = |doubt: &Doubt| {
        let Symbol::Lost { miss, .. } = doubt.held else { return None };
        let miss = algebra.misses.get(miss as usize)?;
        Some((doubt.result, miss, miss.expected.as_ref()?))
    };
    let boxes = Vec::from_iter(doubts.iter().filter_map(compared));
    let stride = boxes.len().div_ceil(BOXES).max(1);
    let mut shown = if boxes.len() < doubts.len() { Shown::Unknown } else { Shown::Right };
    let mut inputs = Inputs::new(algebra, frees);
    for seed in 0..SEEDS {
        inputs.draw(seed);
        for (result, miss, expected) in boxes.iter().skip(seed as usize % stride).step_by(stride) {
            let point = point(miss, seed);
            let claims = [&miss.claim, expected].map(|claim| sample::at(claim, &point));
            match differ(&mut inputs, claims.each_ref()) {
                Some(true) => return Shown::Wrong(*result),
                Some(false) => {}
                None => shown = Shown::Unknown,
            }
        }
    }
    shown
}
