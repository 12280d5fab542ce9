//! The factors of a reshape.
//!
//! A shape cuts the range from 1 to the number of elements at the products of its leading
//! dimensions: `2x3x4` at 2 and 6, and `6x4` at 6. A factor is a stretch of that range with no cut
//! inside, and its size is the ratio of its ends. A stretch of both shapes passes through.

use shardcheck_ir::FactorKind::{NeedReplication, PassThrough, Permutation};

use super::RuleBuilder;
use crate::axes::gcd;

/// Where each dimension starts, and where the last one ends.
fn cuts(shape: &[usize]) -> Vec<usize> {
    (0..=shape.len()).map(|dim| shape[..dim].iter().product()).collect()
}

/// The next stretch of the operand and of the result, which are covered up to `at` and have their
/// next cuts `ahead` times further on. It is 1 for a shape that waits.
fn stretch(at: [usize; 2], ahead: [usize; 2]) -> [usize; 2] {
    let common = gcd(ahead[0], ahead[1]);
    if at[0] == at[1] {
        // With nothing in common, as in 2x3 to 3x2, the shapes part here.
        return if common > 1 { [common; 2] } else { ahead };
    }
    // The shape that lags catches up if it can. Else it leaves what the two might yet share.
    let lagging = usize::from(at[1] < at[0]);
    let own = at[lagging];
    let other = at[1 - lagging];
    let mut sizes = [1; 2];
    sizes[lagging] = match ahead[lagging] {
        rest if other.is_multiple_of(own) && rest.is_multiple_of(other / own) => other / own,
        rest if rest > common => rest / common,
        rest => rest,
    };
    sizes
}

impl RuleBuilder<'_> {
    pub(super) fn reshape(&mut self) -> Option<()> {
        if self.result().contains(&0) {
            return None;
        }
        let cuts = [self.operand(0), self.result()].map(cuts);
        // A halo exchange can realign one pair of whole dimensions, and no more.
        let mut may_exchange = true;
        let mut at = [1; 2];
        let mut moved = vec![0, 1];
        loop {
            // A dimension of size 1 is no stretch, but Shardy numbers a factor for it on arrival.
            for &side in &moved {
                for dim in
                    (1..cuts[side].len()).filter(|&end| cuts[side][end - 1..=end] == [at[side]; 2])
                {
                    self.factors.add(1, NeedReplication, [(side, dim - 1)]);
                }
            }
            let dims = [0, 1].map(|side| cuts[side].partition_point(|&cut| cut <= at[side]) - 1);
            let ahead =
                [0, 1].map(|side| cuts[side].get(dims[side] + 1).map_or(1, |cut| cut / at[side]));
            let sizes = stretch(at, ahead);
            moved = (0..2).filter(|&side| sizes[side] > 1).collect();
            let kind = match moved[..] {
                [] => return Some(()),
                [_] => NeedReplication,
                _ if sizes[0] == sizes[1] => PassThrough,
                _ if !self.partitioning() => Permutation,
                _ if at == [0, 1].map(|side| cuts[side][dims[side]]) && may_exchange => {
                    may_exchange = false;
                    Permutation
                }
                _ => NeedReplication,
            };
            self.factors.add(sizes[moved[0]], kind, moved.iter().map(|&side| (side, dims[side])));
            at = [0, 1].map(|side| at[side] * sizes[side]);
        }
    }
}
